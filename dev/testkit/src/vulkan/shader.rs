//! A compute shader that runs several jobs, with one invocation for each row.
//!
//! It sets no float execution mode and adds no decoration, as the passes set none.
//! Its buffer holds a record for each invocation. A lane takes one word of it, or two if it has 64 bits.

use super::Job;
use plumb_ir::{Scalar, Type, Word};
use std::collections::HashMap;
use std::fmt::Write;

const GROUP_SIZE: usize = 64;
const BUFFER: &str =
    "!spirv.ptr<!spirv.struct<(!spirv.rtarray<i32, stride=4> [0]), Block>, StorageBuffer>";

pub struct Shader<'a> {
    jobs: &'a [Job],
    body: String,
    values: usize,
    /// The words in a record.
    stride: usize,
    /// Where each job's arguments and results start in a record.
    places: Vec<(usize, usize)>,
}

impl<'a> Shader<'a> {
    pub fn new(jobs: &'a [Job]) -> Self {
        let mut shader =
            Shader { jobs, body: String::new(), values: 0, stride: 0, places: Vec::new() };
        let (mut arguments_at, mut arguments) = (0, Vec::new());
        for (index, job) in jobs.iter().enumerate() {
            let same_inputs = |last: &Job| last.arguments == job.arguments && last.rows == job.rows;
            if !jobs[..index].last().is_some_and(same_inputs) {
                arguments_at = shader.stride;
                arguments = job.arguments.iter().map(|ty| shader.load(*ty)).collect();
            }
            shader.places.push((arguments_at, shader.stride));
            let results = shader.inline(&job.function, &arguments);
            assert_eq!(results.len(), job.results.len(), "{}", job.function);
            results.iter().zip(&job.results).for_each(|(value, ty)| shader.store(value, *ty));
        }
        shader
    }

    pub fn text(&self) -> String {
        let Shader { body, stride, .. } = self;
        format!(
            r#"spirv.module Logical GLSL450 requires #spirv.vce<v1.4,
    [Shader, Int8, Int16, Int64, Float16, Float64], []> {{
spirv.GlobalVariable @id built_in("GlobalInvocationId") : !spirv.ptr<vector<3xi32>, Input>
spirv.GlobalVariable @buffer bind(0, 0) : {BUFFER}
spirv.func @main() "None" {{
%id_at = spirv.mlir.addressof @id : !spirv.ptr<vector<3xi32>, Input>
%id = spirv.Load "Input" %id_at : vector<3xi32>
%row = spirv.CompositeExtract %id[0 : i32] : vector<3xi32>
%stride = spirv.Constant {stride} : i32
%record = spirv.IMul %row, %stride : i32
%buffer = spirv.mlir.addressof @buffer : {BUFFER}
%zero = spirv.Constant 0 : i32
%one = spirv.Constant 1 : i32
{body}spirv.Return
}}
spirv.EntryPoint "GLCompute" @main, @id, @buffer
spirv.ExecutionMode @main "LocalSize", {GROUP_SIZE}, 1, 1
}}
"#
        )
    }

    pub fn groups(&self) -> u32 {
        let rows = self.jobs.iter().map(|job| job.rows.len()).max().unwrap_or(0);
        rows.div_ceil(GROUP_SIZE).max(1) as u32
    }

    /// The buffer before the run. A job with fewer rows than there are invocations repeats them.
    pub fn inputs(&self) -> Vec<u32> {
        let mut buffer = vec![0; self.groups() as usize * GROUP_SIZE * self.stride];
        for (job, (start, _)) in self.jobs.iter().zip(&self.places) {
            let sizes = lane_sizes(&job.arguments);
            for (record, row) in buffer.chunks_mut(self.stride).zip(job.rows.iter().cycle()) {
                assert_eq!(row.len(), sizes.len(), "a row holds every lane of {:?}", job.arguments);
                let words = row.iter().zip(&sizes).flat_map(|(lane, size)| {
                    (0..*size as u32).map(move |word| (lane >> (32 * word)).as_u32())
                });
                record[*start..].iter_mut().zip(words).for_each(|(slot, word)| *slot = word);
            }
        }
        buffer
    }

    pub fn outputs(&self, buffer: &[u32]) -> Vec<Vec<Vec<Word>>> {
        let read = |(job, (_, start)): (&Job, &(usize, usize))| {
            let sizes = lane_sizes(&job.results);
            let row = |record: &[u32]| {
                let mut words = record[*start..].iter().map(|word| Word::from(*word));
                let lane = |size: &usize| {
                    let parts = words.by_ref().take(*size).zip([0u32, 32]);
                    parts.map(|(word, shift)| word << shift).sum()
                };
                sizes.iter().map(lane).collect()
            };
            buffer.chunks(self.stride).take(job.rows.len()).map(row).collect()
        };
        self.jobs.iter().zip(&self.places).map(read).collect()
    }

    /// Adds an op, and gives its result's name.
    fn emit(&mut self, op: String) -> String {
        self.values += 1;
        let name = format!("%{}", self.values);
        writeln!(self.body, "{name} = {op}").expect("a string takes any text");
        name
    }

    /// Copies the ops of `function` without its boundary casts, and gives the values that it returns.
    fn inline(&mut self, function: &str, arguments: &[String]) -> Vec<String> {
        let mut lines = function.lines().map(str::trim).filter(|line| !line.is_empty());
        let header = lines.next().expect("a function has a header");
        let mut renamed: HashMap<&str, String> =
            value_names(header).zip(arguments.iter().cloned()).collect();
        for line in lines {
            let Some((name, op)) = line.split_once(" = ") else {
                return value_names(line).map(|name| renamed[name].clone()).collect();
            };
            let value = if op.contains("unrealized_conversion_cast") {
                renamed[value_names(op).next().expect("a cast has an operand")].clone()
            } else {
                let mut parts = op.split('%');
                let mut text = parts.next().unwrap_or_default().to_owned();
                for (part, name) in parts.zip(value_names(op)) {
                    text += &renamed[name];
                    text += &part[name.len()..];
                }
                self.emit(text)
            };
            renamed.insert(&name[1..], value);
        }
        panic!("no return in {function}")
    }

    /// A pointer to the record's next word.
    fn next_word(&mut self) -> String {
        let offset = self.emit(format!("spirv.Constant {} : i32", self.stride));
        self.stride += 1;
        let at = self.emit(format!("spirv.IAdd %record, {offset} : i32"));
        self.emit(format!(
            "spirv.AccessChain %buffer[%zero, {at}] : {BUFFER}, i32, i32 -> !spirv.ptr<i32, StorageBuffer>"
        ))
    }

    fn load(&mut self, ty: Type) -> String {
        let elem = ty.elem();
        if !ty.is_scalar() {
            let lanes: Vec<_> = (0..lanes(ty)).map(|_| self.load(Type::scalar(elem))).collect();
            let (values, types) =
                (lanes.join(", "), vec![elem.to_string(); lanes.len()].join(", "));
            return self.emit(format!("spirv.CompositeConstruct {values} : ({types}) -> {ty}"));
        }
        let mut word = || {
            let at = self.next_word();
            self.emit(format!(r#"spirv.Load "StorageBuffer" {at} : i32"#))
        };
        let (low, width) = (word(), elem.bits(32));
        let bits = match width {
            1 => self.emit(format!("spirv.INotEqual {low}, %zero : i32")),
            32 => low,
            64 => {
                let high = word();
                let pair = self.emit(format!(
                    "spirv.CompositeConstruct {low}, {high} : (i32, i32) -> vector<2xi32>"
                ));
                self.emit(format!("spirv.Bitcast {pair} : vector<2xi32> to i64"))
            }
            _ => self.emit(format!("spirv.UConvert {low} : i32 to i{width}")),
        };
        self.bitcast(bits, Scalar::int(width), elem)
    }

    fn store(&mut self, value: &str, ty: Type) {
        let (elem, width) = (ty.elem(), ty.elem().bits(32));
        if !ty.is_scalar() {
            for lane in 0..lanes(ty) {
                let lane =
                    self.emit(format!("spirv.CompositeExtract {value}[{lane} : i32] : {ty}"));
                self.store(&lane, Type::scalar(elem));
            }
            return;
        }
        let bits = self.bitcast(value.to_owned(), elem, Scalar::int(width));
        let word = match width {
            1 => self.emit(format!("spirv.Select {bits}, %one, %zero : i1, i32")),
            32 => bits,
            64 => {
                let pair = self.emit(format!("spirv.Bitcast {bits} : i64 to vector<2xi32>"));
                return self
                    .store(&pair, Type::new(plumb_ir::Shape::vector(&[2]), Scalar::int(32)));
            }
            _ => self.emit(format!("spirv.UConvert {bits} : i{width} to i32")),
        };
        let at = self.next_word();
        writeln!(self.body, r#"spirv.Store "StorageBuffer" {at}, {word} : i32"#)
            .expect("a string takes any text");
    }

    fn bitcast(&mut self, value: String, from: Scalar, to: Scalar) -> String {
        if from == to {
            value
        } else {
            self.emit(format!("spirv.Bitcast {value} : {from} to {to}"))
        }
    }
}

/// The names after each `%` in `text`.
fn value_names(text: &str) -> impl Iterator<Item = &str> {
    let ends_name = |c: char| !(c.is_ascii_alphanumeric() || "_$.-".contains(c));
    text.split('%').skip(1).filter_map(move |part| part.split(ends_name).next())
}

fn lanes(ty: Type) -> usize {
    ty.shape().lanes().expect("the device holds only scalars and fixed vectors") as usize
}

/// The words that each lane of `types` takes.
fn lane_sizes(types: &[Type]) -> Vec<usize> {
    let sizes = |ty: &Type| vec![ty.elem().bits(32).div_ceil(32) as usize; lanes(*ty)];
    types.iter().flat_map(sizes).collect()
}
