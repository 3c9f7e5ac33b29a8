//! Running functions on the CPU, with `mlir-runner-22`.

use crate::job::{Job, lanes};
use crate::tool;
use crate::values::INDEX_BITS;
use plumb_ir::{Scalar, Shape, Type, Word, low_mask};
use std::fmt::Write;

/// MLIR's own lowering of whatever is not yet in the llvm dialect.
const LOWERING: &[&str] = &["--convert-to-llvm", "--reconcile-unrealized-casts"];

/// The same for loops, memory, tensors and the dialects above them. It leaves out `canonicalize`, whose
/// rewrites are under test.
const WHOLE_LOWERING: &str = "\
    func.func(tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith,tosa-to-tensor,tosa-to-scf),\
    convert-elementwise-to-linalg,convert-tensor-to-linalg,empty-tensor-to-alloc-tensor,\
    one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops},\
    convert-bufferization-to-memref,memref-expand,convert-linalg-to-loops,convert-complex-to-standard,\
    func.func(affine-expand-index-ops,lower-affine,lower-vector-multi-reduction,lower-vector-mask),\
    convert-vector-to-scf{full-unroll},expand-strided-metadata,lower-affine,convert-vector-to-llvm,\
    convert-scf-to-cf,convert-to-llvm,reconcile-unrealized-casts";

/// This holds the conversions of `bf16`.
const LIBRARIES: &str = "--shared-libs=/usr/lib/llvm-22/lib/libmlir_c_runner_utils.so.22.1";

/// The oldest x86-64 processor. The runner has no `--mcpu`, and its `--mattr` only edits the host's
/// features, but a function's own attributes replace them all.
const PROCESSOR: &str = r#"target_cpu = "x86-64", tune_cpu = "generic", target_features = #llvm.target_features<["+sse2"]>"#;

/// The C library picks its maths functions by processor too.
const PLAIN_LIBM: &str = "GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX,-AVX2,-AVX512F,-FMA,-FMA4,-SSE4_1";

/// Calls a function once for each row that it reads, and writes the rows of results.
const DRIVER: &str = r#"
llvm.func @fdopen(i32, !llvm.ptr) -> !llvm.ptr
llvm.func @fread(!llvm.ptr, i64, i64, !llvm.ptr) -> i64
llvm.func @fwrite(!llvm.ptr, i64, i64, !llvm.ptr) -> i64
llvm.func @fflush(!llvm.ptr) -> i32
llvm.mlir.global private constant @reading("r\00")
llvm.mlir.global private constant @writing("w\00")
llvm.func @drive(%call: !llvm.ptr, %rows: i64, %taken: i64, %given: i64, %from: !llvm.ptr, %to: !llvm.ptr) {
  %zero = llvm.mlir.constant(0) : i64
  %one = llvm.mlir.constant(1) : i64
  %in = llvm.alloca %taken x i8 : (i64) -> !llvm.ptr
  %out = llvm.alloca %given x i8 : (i64) -> !llvm.ptr
  llvm.br ^test(%zero : i64)
^test(%row: i64):
  %more = llvm.icmp "ult" %row, %rows : i64
  llvm.cond_br %more, ^step, ^done
^step:
  %read = llvm.call @fread(%in, %taken, %one, %from) : (!llvm.ptr, i64, i64, !llvm.ptr) -> i64
  llvm.call %call(%in, %out) : !llvm.ptr, (!llvm.ptr, !llvm.ptr) -> ()
  %written = llvm.call @fwrite(%out, %given, %one, %to) : (!llvm.ptr, i64, i64, !llvm.ptr) -> i64
  %next = llvm.add %row, %one : i64
  llvm.br ^test(%next : i64)
^done:
  %flushed = llvm.call @fflush(%to) : (!llvm.ptr) -> i32
  llvm.return
}
llvm.func @main() {
  %stdin = llvm.mlir.constant(0 : i32) : i32
  %stdout = llvm.mlir.constant(1 : i32) : i32
  %reading = llvm.mlir.addressof @reading : !llvm.ptr
  %writing = llvm.mlir.addressof @writing : !llvm.ptr
  %from = llvm.call @fdopen(%stdin, %reading) : (i32, !llvm.ptr) -> !llvm.ptr
  %to = llvm.call @fdopen(%stdout, %writing) : (i32, !llvm.ptr) -> !llvm.ptr
"#;

/// For each job and each of its rows, the lanes of all the results. Arguments and results are scalars or
/// fixed vectors. A row must not be undefined behaviour: a division by zero ends the whole run.
pub fn run(jobs: &[Job]) -> Vec<Vec<Vec<Word>>> {
    run_after(&[], jobs)
}

/// The same, with `passes` of `mlir-opt-22` run first.
pub fn run_after(passes: &[&str], jobs: &[Job]) -> Vec<Vec<Vec<Word>>> {
    run_with(&[], passes, jobs)
}

/// The same for a whole `module`, whose functions may call each other and use any upstream dialect. A job's
/// `function` need only name one of them. `first` is a pipeline to run before the usual one, or is empty.
pub fn run_in(module: &str, first: &str, jobs: &[Job]) -> Vec<Vec<Vec<Word>>> {
    let comma = if first.is_empty() { "" } else { "," };
    let pipeline = format!("--pass-pipeline=builtin.module({first}{comma}{WHOLE_LOWERING})");
    let name = |job: &Job| {
        let name = job.function.split(['@', '(']).nth(1);
        name.expect("the function has a name").to_owned()
    };
    let names: Vec<_> = jobs.iter().map(name).collect();
    run_lowered(&[], &tool::output_of("mlir-opt-22", &[&pipeline], module), &names, jobs)
}

/// For each module, whether it is valid and [`run_in`] lowers all of it.
pub fn can_run(modules: &[String]) -> Vec<bool> {
    let pipeline = format!("--pass-pipeline=builtin.module({WHOLE_LOWERING})");
    let command = ["LLVM_DISABLE_SYMBOLIZATION=1", "mlir-opt-22", "--split-input-file", &pipeline];
    let output = tool::run("env", &command, modules.join("// -----\n"));
    if output.status.code().is_none() && modules.len() > 1 {
        return modules.chunks(modules.len().div_ceil(2)).flat_map(can_run).collect();
    }
    let is_lowered = |module: &str| {
        module.contains("llvm.func") && !module.contains(" vector.") && !module.contains("builtin.")
    };
    String::from_utf8_lossy(&output.stdout).split("// -----\n").map(is_lowered).collect()
}

fn run_with(options: &[&str], passes: &[&str], jobs: &[Job]) -> Vec<Vec<Vec<Word>>> {
    let names: Vec<_> = (0..jobs.len()).map(|number| format!("job{number}")).collect();
    let renamed = jobs.iter().zip(&names).map(|(job, name)| {
        let (_, rest) = job.function.split_once('(').expect("the function has a signature");
        format!("func.func @{name}({rest}\n")
    });
    let lowered =
        tool::output_of("mlir-opt-22", &[passes, LOWERING].concat(), renamed.collect::<String>());
    run_lowered(options, &lowered, &names, jobs)
}

/// `names` has the name of each job's function in the module `lowered`.
fn run_lowered(
    options: &[&str],
    lowered: &str,
    names: &[String],
    jobs: &[Job],
) -> Vec<Vec<Vec<Word>>> {
    let mut input = Vec::new();
    for job in jobs {
        let sizes: Vec<usize> = lanes(&job.arguments).into_iter().map(size).collect();
        for row in &job.rows {
            assert_eq!(row.len(), sizes.len(), "a row does not fit\n{}", job.function);
            for (word, size) in row.iter().zip(&sizes) {
                input.extend_from_slice(&word.to_le_bytes()[..*size]);
            }
        }
    }
    let program = tempfile::NamedTempFile::new().expect("a temporary file can be made");
    let text: String = program_text(lowered, names, jobs).lines().map(with_processor).collect();
    std::fs::write(&program, text).expect("the program can be written");
    let path = program.path().to_str().expect("the path is UTF-8");
    let command = [PLAIN_LIBM, "mlir-runner-22", path, "--entry-point-result=void", LIBRARIES];
    let output = tool::run("env", &[&command, options].concat(), input);
    let errors = String::from_utf8_lossy(&output.stderr);
    if !output.status.success() {
        let mut written = 0;
        let unfinished = jobs.iter().find(|job| {
            written += job.rows.len() * row_size(&job.results);
            written > output.stdout.len()
        });
        let function = unfinished.map_or("", |job| &job.function);
        panic!("mlir-runner-22 failed, {}, at or before\n{function}{errors}", output.status);
    }

    let mut rest = &output.stdout[..];
    let mut take = |elem: &Scalar| {
        let mut bytes = [0; 32];
        let taken = rest.split_off(..size(*elem)).expect("the runner wrote every row");
        bytes[..taken.len()].copy_from_slice(taken);
        Word::from_le_bytes(bytes) & low_mask(elem.bits(INDEX_BITS))
    };
    let results = jobs.iter().map(|job| {
        let elems = lanes(&job.results);
        job.rows.iter().map(|_| elems.iter().map(&mut take).collect()).collect()
    });
    results.collect()
}

/// A line of the program, which names the processor if it starts a function's body. The runner compiles a wrapper
/// for the host around each function that is not internal, and with AVX-512 LLVM aborts on that of a `vector<1xi1>`.
fn with_processor(line: &str) -> String {
    let is_function = cfg!(target_arch = "x86_64") && line.trim_start().starts_with("llvm.func ");
    let Some(head) = line.strip_suffix(" {").filter(|_| is_function) else {
        return format!("{line}\n");
    };
    let linkage = if head.contains("@main(") { "" } else { "internal " };
    let head = head.replacen("llvm.func @", &format!("llvm.func {linkage}@"), 1);
    match head.split_once(" attributes {") {
        Some((head, rest)) => format!("{head} attributes {{{PROCESSOR}, {rest} {{\n"),
        None => format!("{head} attributes {{{PROCESSOR}}} {{\n"),
    }
}

fn size(elem: Scalar) -> usize {
    elem.bits(INDEX_BITS).div_ceil(8) as usize
}

fn row_size(types: &[Type]) -> usize {
    lanes(types).into_iter().map(size).sum()
}

fn program_text(lowered: &str, names: &[String], jobs: &[Job]) -> String {
    let mut text = lowered.trim_end().strip_suffix('}').expect("a module was printed").to_owned();
    text.extend(
        jobs.iter().enumerate().map(|(number, job)| Caller::of(number, &names[number], job)),
    );
    text += DRIVER;
    for (number, job) in jobs.iter().enumerate() {
        let (rows, taken, given) =
            (job.rows.len(), row_size(&job.arguments), row_size(&job.results));
        let _ = writeln!(
            text,
            "%call{number} = llvm.mlir.addressof @call{number} : !llvm.ptr
            %rows{number} = llvm.mlir.constant({rows}) : i64
            %taken{number} = llvm.mlir.constant({taken}) : i64
            %given{number} = llvm.mlir.constant({given}) : i64
            llvm.call @drive(%call{number}, %rows{number}, %taken{number}, %given{number}, %from, %to)
              : (!llvm.ptr, i64, i64, i64, !llvm.ptr, !llvm.ptr) -> ()"
        );
    }
    text + "llvm.return\n}\n}\n"
}

/// The type that stands for `ty` in the llvm dialect.
fn lowered(ty: Type) -> Type {
    let elem = match ty.elem() {
        Scalar::Float(kind) if kind.bits() > 8 => ty.elem(),
        Scalar::Opaque(_) => return ty,
        other => Scalar::int(other.bits(INDEX_BITS)),
    };
    let Shape::Vector(dims) = ty.shape() else { return ty.with_elem(elem) };
    let mut sizes = dims.iter().rev().map(|dim| dim.fixed().expect("a fixed vector"));
    let row = Shape::vector(&[sizes.next().unwrap_or(1)]);
    Type::new(sizes.fold(row, |inner, size| Shape::LlvmArray(size, Box::new(inner))), elem)
}

/// Writes the function that loads one row, calls a job's function, and stores its results.
#[derive(Default)]
struct Caller {
    body: String,
    values: usize,
    offset: usize,
}

impl Caller {
    fn of(number: usize, name: &str, job: &Job) -> String {
        let mut caller = Caller::default();
        let arguments: Vec<Type> = job.arguments.iter().copied().map(lowered).collect();
        let results: Vec<Type> = job.results.iter().copied().map(lowered).collect();
        let operands: Vec<String> = arguments.iter().map(|ty| caller.load(*ty)).collect();
        let returned = match results[..] {
            [only] => only,
            _ => Type::aggregate(plumb_ir::Aggregate::LlvmStruct, results.clone()),
        };
        let types: Vec<&str> = arguments.iter().map(|ty| ty.text()).collect();
        let (operands, types) = (operands.join(", "), types.join(", "));
        let result = caller.op(format!("llvm.call @{name}({operands}) : ({types}) -> {returned}"));
        caller.offset = 0;
        caller.store(&result, returned);
        format!(
            "llvm.func @call{number}(%in: !llvm.ptr, %out: !llvm.ptr) {{\n{}llvm.return\n}}\n",
            caller.body
        )
    }

    fn op(&mut self, text: String) -> String {
        self.values += 1;
        let _ = writeln!(self.body, "%{} = {text}", self.values);
        format!("%{}", self.values)
    }

    fn next_address(&mut self, base: &str, elem: Scalar) -> String {
        let offset = self.offset;
        self.offset += size(elem);
        self.op(format!("llvm.getelementptr {base}[{offset}] : (!llvm.ptr) -> !llvm.ptr, i8"))
    }

    fn lane(&mut self, position: usize) -> String {
        self.op(format!("llvm.mlir.constant({position}) : i64"))
    }

    fn load(&mut self, ty: Type) -> String {
        let Some(parts) = parts(ty) else {
            let address = self.next_address("%in", ty.elem());
            return self.op(format!("llvm.load {address} {{alignment = 1}} : !llvm.ptr -> {ty}"));
        };
        let mut whole = self.op(format!("llvm.mlir.poison : {ty}"));
        for (position, part) in parts.into_iter().enumerate() {
            let part = self.load(part);
            whole = if matches!(ty.shape(), Shape::Vector(_)) {
                let lane = self.lane(position);
                self.op(format!("llvm.insertelement {part}, {whole}[{lane} : i64] : {ty}"))
            } else {
                self.op(format!("llvm.insertvalue {part}, {whole}[{position}] : {ty}"))
            };
        }
        whole
    }

    fn store(&mut self, value: &str, ty: Type) {
        let Some(parts) = parts(ty) else {
            let address = self.next_address("%out", ty.elem());
            let _ = writeln!(
                self.body,
                "llvm.store {value}, {address} {{alignment = 1}} : {ty}, !llvm.ptr"
            );
            return;
        };
        for (position, part_type) in parts.into_iter().enumerate() {
            let part = if matches!(ty.shape(), Shape::Vector(_)) {
                let lane = self.lane(position);
                self.op(format!("llvm.extractelement {value}[{lane} : i64] : {ty}"))
            } else {
                self.op(format!("llvm.extractvalue {value}[{position}] : {ty}"))
            };
            self.store(&part, part_type);
        }
    }
}

/// The fields, rows or lanes of a type of the llvm dialect; `None` for a scalar.
fn parts(ty: Type) -> Option<Vec<Type>> {
    match ty.shape() {
        Shape::Scalar => ty.fields().map(|(_, fields)| fields.to_vec()),
        Shape::LlvmArray(size, inner) => Some(vec![ty.with_shape(inner); *size as usize]),
        _ => Some(lanes(&[ty]).into_iter().map(Type::scalar).collect()),
    }
}

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use super::*;
    use crate::Folder;
    use plumb_ir::FloatKind;

    /// `--mattr` stands in for the host: with these features LLVM flushes a subnormal `bf16`.
    #[test]
    fn the_code_is_the_same_on_an_old_and_a_new_processor() {
        let float = |kind| Type::scalar(Scalar::Float(kind));
        let jobs = [Job {
            function: "func.func @f(%a: f32) -> (bf16, f16) {
                %fused = math.fma %a, %a, %a : f32
                %brain = arith.truncf %fused : f32 to bf16
                %half = arith.truncf %fused : f32 to f16
                return %brain, %half : bf16, f16
            }"
            .into(),
            arguments: vec![float(FloatKind::F32)],
            results: vec![float(FloatKind::BF16), float(FloatKind::F16)],
            rows: vec![vec![Word::from(0x3_0000u32)]],
        }];
        let folder = Folder::empty();
        let code_on = |features: &str| {
            let object = folder.path("program.o").display().to_string();
            let (features, dump) =
                (format!("--mattr={features}"), format!("--object-filename={object}"));
            let results = run_with(&[&features, "--dump-object-file", &dump], &[], &jobs);
            assert_eq!(results, [[[Word::from(3u8), Word::ZERO]]]);
            let symbols = tool::output_of("llvm-nm-22", &["--just-symbol-name", &object], "");
            let wrappers = symbols.lines().filter(|name| name.starts_with("_mlir_"));
            assert_eq!(Vec::from_iter(wrappers), ["_mlir_main"]);
            let only = "--disassemble-symbols=job0,call0,drive,main";
            tool::output_of("llvm-objdump-22", &[only, &object], "")
        };
        let old = code_on("-sse3");
        assert!(old.contains("<job0>:"), "{old}");
        assert_eq!(code_on("+avx512bf16,+avx512fp16,+avxneconvert,+avx10.2"), old);
    }
}
