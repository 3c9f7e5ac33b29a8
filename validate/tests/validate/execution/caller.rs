//! Calls a function that takes memrefs and tensors from one that takes and gives only numbers.
//!
//! A tensor is passed element by element. All memrefs view one buffer, so they may overlap. After the other
//! arguments come the start of each memref and the buffer's contents, and those contents are the last result.

use crate::registry;
use fastrand::Rng;
use plumb_generator::Program;
use plumb_ir::{Scalar, Shape, Type, Word, low_mask};
use plumb_testkit::values::{INDEX_BITS, mixed};
use plumb_testkit::{Job, lanes};
use plumb_verify::report::{Counterexample, Value};

#[derive(Clone)]
struct Operand {
    name: String,
    ty: Type,
    elem: Scalar,
    sizes: Vec<usize>,
}

impl Operand {
    fn new(name: &str, ty: Type) -> Operand {
        let inner = ty.text().split(['<', '>']).nth(1).unwrap_or(ty.text());
        let sizes: Vec<_> = inner.split('x').map_while(|size| size.parse().ok()).collect();
        let elem = Scalar::from_name(inner.splitn(sizes.len() + 1, 'x').last().unwrap()).unwrap();
        Operand { name: name.to_owned(), ty, elem, sizes }
    }

    fn len(&self) -> usize {
        self.sizes.iter().product()
    }

    fn is_memref(&self) -> bool {
        self.ty.text().starts_with("memref")
    }

    /// The types that pass it, if it is no memref.
    fn passed(&self) -> Vec<Type> {
        match self.ty.shape() {
            Shape::Tensor { .. } => vec![Type::scalar(self.elem); self.len()],
            _ => vec![self.ty],
        }
    }

    /// The place in row-major order of an element of it that is spelled as in `%a[1, 2]`.
    fn place_of(&self, element: &str) -> Option<usize> {
        let indices = element.strip_prefix(&self.name)?.strip_prefix('[')?.strip_suffix(']')?;
        let axes = indices.split(", ").zip(&self.sizes);
        Some(axes.fold(0, |place, (at, size)| place * size + at.parse::<usize>().unwrap()))
    }

    /// Writes the elements that a counterexample gives it.
    fn fill(&self, words: &mut [Word], found: &Counterexample) {
        for row in &found.inputs {
            let is_whole =
                row.name == self.name && !row.ty.ends_with("of size") && !self.is_memref();
            let Some(start) = self.place_of(&row.name).or(is_whole.then_some(0)) else { continue };
            let count =
                if is_whole && !row.lanes.is_empty() { self.len() } else { row.lanes.len() };
            for (word, lane) in words[start..].iter_mut().zip(row.lanes.iter().cycle()).take(count)
            {
                let Value::Bits(.., bits) = lane else { panic!("an input is poison:\n{found}") };
                *word = *bits;
            }
        }
    }
}

#[derive(Clone)]
pub struct Caller {
    arguments: Vec<Operand>,
    results: Vec<Operand>,
}

fn joined(items: impl IntoIterator<Item = impl ToString>) -> String {
    Vec::from_iter(items.into_iter().map(|it| it.to_string())).join(", ")
}

impl Caller {
    pub fn new(program: &Program, text: &str) -> Caller {
        let names = text.split(['(', ' ', ':']).filter(|word| word.starts_with('%'));
        let arguments =
            names.zip(program.argument_types()).map(|(name, ty)| Operand::new(name, ty));
        let returned = program.returned().unwrap().iter().enumerate();
        let results = returned
            .map(|(at, it)| Operand::new(&format!("%r#{at}"), program.type_of(registry(), *it)));
        Caller { arguments: arguments.collect(), results: results.collect() }
    }

    fn memrefs(&self) -> Vec<&Operand> {
        self.arguments.iter().filter(|it| it.is_memref()).collect()
    }

    fn values(&self) -> impl Iterator<Item = &Operand> {
        self.arguments.iter().filter(|it| !it.is_memref())
    }

    /// The buffer's contents, which has room for all memrefs side by side.
    fn contents(&self) -> Type {
        let cells: usize = self.memrefs().iter().map(|it| it.len()).sum();
        let elem = self.memrefs().first().map_or(Scalar::int(8), |it| it.elem);
        Type::new(Shape::vector(&[cells.max(1) as u64]), elem)
    }

    /// The function that calls `@callee`, with its inputs.
    pub fn job(&self, callee: &str, rows: Vec<Vec<Word>>) -> Job {
        let (contents, index) = (self.contents(), Type::scalar(Scalar::Index));
        let (cells, elem) = (lanes(&[contents]).len(), contents.elem());
        let width = elem.bits(INDEX_BITS) as usize / 8;
        let (bytes, whole) =
            (format!("memref<{}xi8>", cells * width), format!("memref<{cells}x{elem}>"));
        let mut body = format!(
            "%zero = arith.constant 0 : index
             %width = arith.constant {width} : index
             %bytes = memref.alloca() {{alignment = 64}} : {bytes}
             %whole = memref.view %bytes[%zero][] : {bytes} to {whole}
             vector.store %contents, %whole[%zero] : {whole}, {contents}\n"
        );
        let mut parameters = Vec::new();
        for operand @ Operand { name, ty, .. } in self.values() {
            let lane = |at| format!("%lane{at}_{}", &name[1..]);
            let names = Vec::from_iter((0..operand.passed().len()).map(lane));
            if operand.passed() == [*ty] {
                parameters.push((name.clone(), *ty));
            } else {
                body += &format!("{name} = tensor.from_elements {} : {ty}\n", names.join(", "));
                parameters.extend(names.into_iter().zip(operand.passed()));
            }
        }
        for Operand { name, ty, .. } in self.memrefs() {
            let [start, shift] = ["start", "shift"].map(|it| format!("%{it}_{}", &name[1..]));
            parameters.push((start.clone(), index));
            body += &format!(
                "{shift} = arith.muli {start}, %width : index
                 {name} = memref.view %bytes[{shift}][] : {bytes} to {ty}\n"
            );
        }
        parameters.push(("%contents".into(), contents));

        let [taken, given] =
            [&self.arguments, &self.results].map(|all| joined(all.iter().map(|it| it.ty)));
        body.extend((!self.results.is_empty()).then(|| format!("%r:{} = ", self.results.len())));
        let operands = joined(self.arguments.iter().map(|it| &it.name));
        body += &format!("call @{callee}({operands}) : ({taken}) -> ({given})\n");
        let mut returned = Vec::new();
        for operand @ Operand { name, ty, sizes, .. } in &self.results {
            if operand.passed() == [*ty] {
                returned.push((name.clone(), *ty));
                continue;
            }
            for (place, elem) in operand.passed().into_iter().enumerate() {
                let element = format!("%e{}", returned.len());
                for axis in 0..sizes.len() {
                    let at = place / sizes[axis + 1..].iter().product::<usize>() % sizes[axis];
                    body += &format!("{element}_{axis} = arith.constant {at} : index\n");
                }
                let indices = joined((0..sizes.len()).map(|axis| format!("{element}_{axis}")));
                body += &format!("{element} = tensor.extract {name}[{indices}] : {ty}\n");
                returned.push((element, elem));
            }
        }
        body += &format!("%left = vector.load %whole[%zero] : {whole}, {contents}\n");
        returned.push(("%left".into(), contents));

        let head = joined(parameters.iter().map(|(name, ty)| format!("{name}: {ty}")));
        let (names, results): (Vec<_>, Vec<_>) = returned.into_iter().unzip();
        let (names, types) = (names.join(", "), joined(&results));
        Job {
            function: format!(
                "func.func @call_{callee}({head}) -> ({types}) {{\n{body}return {names} : {types}\n}}\n"
            ),
            arguments: parameters.into_iter().map(|(_, ty)| ty).collect(),
            results,
            rows,
        }
    }

    /// Random inputs. A scalar integer is small, since it may be a loop's bound.
    pub fn sample(&self, rng: &mut Rng) -> Vec<Word> {
        let mut row = Vec::new();
        for Operand { ty, elem, sizes, .. } in self.values() {
            let is_small = ty.is_scalar() && elem.float().is_none();
            let small =
                Word::from(rng.i64(-4..=11).cast_unsigned()) & low_mask(elem.bits(INDEX_BITS));
            row.extend(
                (0..sizes.iter().product())
                    .map(|_: usize| if is_small { small } else { mixed(*elem, rng) }),
            );
        }
        let (overlaps, mut end) = (rng.bool(), 0);
        for memref in self.memrefs() {
            row.push(Word::from(if overlaps { rng.usize(..=end.min(2)) } else { end } as u64));
            end += memref.len();
        }
        row.extend(lanes(&[self.contents()]).into_iter().map(|elem| mixed(elem, rng)));
        row
    }

    /// Where each memref starts if those overlap that a counterexample says do, as in `%b[0] is %a[2]`.
    fn starts(&self, found: &Counterexample) -> Vec<usize> {
        let memrefs = self.memrefs();
        let find = |element: &str| {
            memrefs
                .iter()
                .enumerate()
                .find_map(|(at, it)| Some((at, it.place_of(element)? as isize)))
        };
        // Each memref's group of those that overlap, and its start relative to the others there.
        let mut places: Vec<_> = (0..memrefs.len()).map(|group| (group, 0)).collect();
        for (one, other) in found.setting.split(", and ").filter_map(|it| it.split_once(" is ")) {
            let Some((one, other)) = find(one).zip(find(other)) else { continue };
            let [from, to] = [one, other].map(|(at, place)| (places[at].0, places[at].1 + place));
            for place in places.iter_mut().filter(|it| it.0 == from.0) {
                *place = (to.0, place.1 + to.1 - from.1);
            }
        }
        let start = |&(group, start): &(usize, isize)| {
            let earlier = places.iter().zip(&memrefs).filter(|(it, _)| it.0 < group);
            let least = places.iter().filter(|it| it.0 == group).map(|it| it.1).min().unwrap();
            earlier.map(|(_, memref)| memref.len()).sum::<usize>() + start.abs_diff(least)
        };
        places.iter().map(start).collect()
    }

    /// The inputs that a counterexample shows. What it leaves out is zero.
    pub fn row_of(&self, found: &Counterexample) -> Vec<Word> {
        let mut row = Vec::new();
        for operand in self.values() {
            let start = row.len();
            row.resize(start + operand.len(), Word::ZERO);
            operand.fill(&mut row[start..], found);
        }
        let mut contents = vec![Word::ZERO; lanes(&[self.contents()]).len()];
        for (memref, start) in self.memrefs().into_iter().zip(self.starts(found)) {
            memref.fill(&mut contents[start..], found);
            row.push(Word::from(start as u64));
        }
        [row, contents].concat()
    }
}
