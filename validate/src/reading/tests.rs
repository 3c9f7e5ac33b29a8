//! An op reads alike in its custom and its generic form, as `mlir-opt` prints them.

use super::{Reading, attributes, read};
use crate::File;
use crate::execute::Code;
use crate::walk::{each_op, results, uses};
use plumb_ir::{ForeignOp, Op, Piece, Region, Role, Type, Value};
use plumb_mlir::{AffineExpr, AffineMap, AffineOp, Attribute, MemrefType};
use plumb_testkit::{dialects, tool};
use rustc_hash::FxHashMap;

/// Lists what each op of a file says, in words that do not depend on its form.
struct Lister<'a> {
    code: Code<'a>,
    /// Values are numbered as they are defined.
    numbers: FxHashMap<Value, i64>,
    ops: Vec<&'a ForeignOp>,
}

fn evaluate(expr: &AffineExpr, inputs: (&[i64], &[i64])) -> i64 {
    let (op, [left, right]) = match expr {
        AffineExpr::Constant(number) => return *number,
        AffineExpr::Dim(at) => return inputs.0[*at],
        AffineExpr::Symbol(at) => return inputs.1[*at],
        AffineExpr::Binary(op, left, right) => (op, [left, right].map(|it| evaluate(it, inputs))),
    };
    match op {
        AffineOp::Add => left.wrapping_add(right),
        AffineOp::Mul => left.wrapping_mul(right),
        AffineOp::Mod => left.checked_rem_euclid(right).unwrap_or(0),
        AffineOp::FloorDiv => left.checked_div_euclid(right).unwrap_or(0),
        AffineOp::CeilDiv => -(-left).checked_div_euclid(right).unwrap_or(0),
    }
}

impl<'a> Lister<'a> {
    fn reading(&self, op: &'a ForeignOp) -> Option<Result<std::rc::Rc<Reading<'a>>, String>> {
        let def = self.code.mlir.registry.role(&op.name).filter(|def| !def.syntax.is_empty())?;
        Some(read(self.code, op, def).map_err(|stop| stop.message))
    }

    fn is_implicit(&self, op: &Op) -> bool {
        let Op::Foreign(foreign) = op else { return false };
        let role = self.code.mlir.registry.role(&foreign.name).map(|def| def.role);
        matches!(role, Some(Role::Yield | Role::Reduce | Role::InParallel))
            && uses(op).is_empty()
            && foreign.regions().all(|region| self.is_hollow(region))
    }

    fn is_hollow(&self, region: &Region) -> bool {
        region.blocks.iter().flat_map(|block| &block.ops).all(|op| self.is_implicit(op))
    }

    /// Whether its custom form has no region, or leaves the results in it unnamed.
    fn has_short_body(reading: &Reading) -> bool {
        let count = |region: &Region| region.blocks.iter().map(|it| it.ops.len()).sum::<usize>();
        let may_be_short = reading.def.syntax[0].contains("payload") || reading.def.name == "mask";
        reading.op.structure.sealed || may_be_short && count(reading.regions[0].region) <= 2
    }

    fn define(&mut self, values: impl IntoIterator<Item = Value>) {
        for value in values {
            self.numbers.insert(value, self.numbers.len() as i64);
        }
    }

    fn region(&mut self, region: &'a Region, has_results: bool) {
        for (at, block) in region.blocks.iter().enumerate() {
            self.define(block.args.iter().copied().filter(|_| at > 0));
            for op in &block.ops {
                self.define(results(op).iter().copied().filter(|_| has_results));
                if let Op::Foreign(foreign) = op
                    && !self.is_implicit(op)
                {
                    self.foreign(foreign);
                }
            }
        }
    }

    fn foreign(&mut self, op: &'a ForeignOp) {
        self.ops.push(op);
        let Some(Ok(reading)) = self.reading(op) else {
            let bound =
                |piece: &Piece| if let Piece::Argument(it) = piece { Some(*it) } else { None };
            self.define(op.pieces.iter().filter_map(bound).filter(|_| op.regions().count() > 0));
            for region in op.regions() {
                self.define(region.blocks.iter().take(1).flat_map(|entry| entry.args.clone()));
                self.region(region, true);
            }
            return;
        };
        let is_short = Self::has_short_body(&reading);
        for region in &reading.regions {
            if !is_short && !self.is_hollow(region.region) {
                self.define(region.arguments.clone());
            }
            self.region(region.region, !is_short);
        }
    }

    fn number(&self, value: &Value) -> i64 {
        *self.numbers.get(value).unwrap_or(&-1)
    }

    fn ty(&self, ty: Type) -> String {
        let reader = self.code.reader;
        MemrefType::of(reader, ty)
            .map_or_else(|| format!("{:?}", reader.expand(ty.text())), |it| format!("{it:?}"))
    }

    /// A map that is written in place is listed by its values, since the order of its operands is lost.
    fn attribute(value: &Attribute, cases: &[String], inline: &mut Option<&[i64]>) -> String {
        let mut words = Vec::new();
        if let (Some(map), Some(inputs)) = (AffineMap::of(value), inline) {
            let inputs = inputs.split_off(..map.dims + map.symbols).unwrap().split_at(map.dims);
            format!("{:?}", Vec::from_iter(map.results.iter().map(|it| evaluate(it, inputs))))
        } else if cases.is_empty()
            && let Some(numbers) = attributes::integers(value)
        {
            format!("{numbers:?}")
        } else if cases.is_empty()
            && let Some(number) = attributes::integer(value)
        {
            number.to_string()
        } else if let Some(map) = AffineMap::of(value) {
            format!("{map:?}")
        } else if let Attribute::Array(parts) = value {
            format!(
                "{:?}",
                Vec::from_iter(parts.iter().map(|it| Self::attribute(it, cases, &mut None)))
            )
        } else if value.text().is_none_or(|it| !it.contains(['(', ':', '?']))
            && attributes::add_words(value, cases, &mut words).is_some()
        {
            words.join(" ")
        } else {
            format!("{value:?}")
        }
    }

    fn line(&self, reading: &Reading) -> String {
        let Reading { def, op, .. } = reading;
        let is_inline = ["subscripts(", "bounds("].iter().any(|it| def.syntax[0].contains(it));
        let last = def.fields.iter().rposition(|it| it.kind.is_operand()).filter(|_| is_inline);
        let inputs = last.map(|at| {
            Vec::from_iter(reading.fields[at].values.iter().map(|it| self.number(it) * 37 + 11))
        });
        let (mut line, mut inputs) = (op.name.to_string(), inputs.as_deref());
        for (at, (def, field)) in def.fields.iter().zip(&reading.fields).enumerate() {
            let said = match &field.attribute {
                _ if last == Some(at) || is_left_out(&def.name) => continue,
                Some(value) => Self::attribute(value, &def.cases, &mut inputs),
                None => {
                    format!("{:?}", Vec::from_iter(field.values.iter().map(|it| self.number(it))))
                }
            };
            line += &format!(" {}={said}", def.name);
        }
        let types = reading.results.iter().filter(|_| def.name != "outer_product");
        line += &format!(" -> {:?}", Vec::from_iter(types.map(|ty| self.ty(*ty))));
        for region in reading.regions.iter().filter(|_| !Self::has_short_body(reading)) {
            let mut used = Vec::new();
            each_op(region.region, &mut |op| {
                used.extend(uses(op).iter().map(|it| self.number(it)))
            });
            let arguments = Vec::from_iter(region.arguments.iter().map(|it| self.number(it)));
            let is_used = |it: &i64| *it >= 0 && used.contains(it);
            line += &format!(" {:?}", Vec::from_iter(arguments.into_iter().filter(is_used)));
        }
        line
    }
}

/// The attributes that a custom form may leave out, and whose defaults depend on the op's types. A symbol's name
/// is read from neither form by its structure.
fn is_left_out(name: &str) -> bool {
    ["permutation_map", "in_bounds", "sym_name"].contains(&name)
}

/// A line for each op with a declared syntax, or why it cannot be read.
fn lines(source: &str) -> Vec<Result<String, String>> {
    let file = File::parse("test.mlir", source, dialects()).unwrap();
    let code = file.code();
    let mut lister = Lister { code, numbers: FxHashMap::default(), ops: Vec::new() };
    lister.region(&code.body.region, true);
    let line = |op: &&'_ ForeignOp| {
        let text = op.origin.of(source).lines().next().unwrap_or_default();
        let def = code.mlir.registry.role(&op.name).filter(|def| !def.syntax.is_empty())?;
        let reading = read(code, op, def).map_err(|stop| format!("{}: {text}", stop.message));
        Some(reading.map(|it| lister.line(&it)))
    };
    lister.ops.iter().filter_map(line).collect()
}

fn printed(source: &str, flags: &[&str]) -> String {
    let flags = [flags, &["--allow-unregistered-dialect"]].concat();
    tool::output_of("mlir-opt-22", &flags, source)
}

#[test]
fn both_forms_read_alike() {
    let forms =
        &std::fs::read_to_string(tool::checkout().join("validate/tests/forms.mlir")).unwrap();
    let generic = lines(&printed(forms, &["--mlir-print-op-generic"]));
    let failures = Vec::from_iter(generic.iter().filter_map(|line| line.as_ref().err()));
    assert!(failures.is_empty(), "{failures:#?}");
    let with_locations = printed(forms, &["--mlir-print-debuginfo", "--mlir-print-local-scope"]);
    for custom in [&forms[..], &printed(forms, &[]), &with_locations].map(lines) {
        let differences =
            Vec::from_iter(custom.iter().zip(&generic).filter(|(one, other)| one != other));
        assert!(differences.is_empty(), "{differences:#?}");
        assert_eq!(custom.len(), generic.len());
    }
}

/// How the only op with a declared syntax in `body` is read.
fn line(body: &str) -> Result<String, String> {
    let source =
        format!("func.func @f(%a: index, %b: index, %m: memref<8xf32>) {{\n{body}\nreturn\n}}");
    lines(&source).remove(0)
}

#[test]
fn operands_and_attributes_have_their_names() {
    assert_eq!(
        line("%r = affine.load %m[%b - 7 floordiv 2 * 3 - symbol(%a) mod 4] : memref<8xf32>")
            .unwrap(),
        // Here `%a` counts as 11 and `%b` as 48.
        r#"affine.load memref=[2] map=[36] -> ["Some(\"f32\")"]"#
    );
    assert_eq!(
        line("scf.for unsigned %i = %b to %a step %b {\nvector.print %i : index\n}").unwrap(),
        "scf.for lower_bound=[1] upper_bound=[0] step=[1] init_args=[] unsigned_cmp=Unit -> [] [3]"
    );
}

#[test]
fn what_a_structure_does_not_account_for_is_refused() {
    for (body, why) in [
        ("%r = memref.load %m[%a] {volatile} : memref<8xf32>", "its attribute `volatile`"),
        ("%r = memref.load volatile %m[%a] : memref<8xf32>", "this form"),
        ("%r = memref.load %m[%a] : memref<8xf32>, 1", "this form"),
        ("%r = affine.load %m[d0 + %a] : memref<8xf32>", "this form"),
        ("%r = affine.apply affine_map<(i)[j] -> (i)>(%a, %b)", "this form"),
        ("scf.for %i = %a to %b step %b { gpu.barrier }", "this form"),
        ("%r = memref.assume_alignment %m, 4 {alignment = 8} : memref<8xf32>", "twice"),
        ("llvm.call @g() {CConv = #llvm.cconv<fastcc>} : () -> ()", "its `CConv` is only"),
        (r#"%r = "memref.dim"(%m) : (memref<8xf32>) -> index"#, "this form"),
        (
            r#"%r = "memref.alloc"(%a) <{operandSegmentSizes = array<i32: 2, 0>}> : (index) -> memref<?xf32>"#,
            "this form",
        ),
    ] {
        let found = line(body).expect_err(body);
        assert!(found.contains(why), "{body}: {found}");
    }
}
