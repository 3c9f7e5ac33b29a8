//! Pairs the functions of two files by name, and checks each pair.

mod control;
mod rearrange;
mod retyped;
mod signature;
mod tokens;

use crate::execute::{Code, Executor, Side, Stop, StopKind};
use crate::refine::{self, Outcome, Pair};
use crate::validator::Validator;
use crate::walk::{each_op, regions};
use plumb_ir::{Features, ForeignOp, Meaning, Op, Region, Registry, Scalar, Setting, Symbol, Text};
use plumb_mlir::{Diagnostic, Lines, Mlir, Module, ParseOptions, Severity};
use plumb_verify::report::{Difference, Entry, Place, Report, Verdict, Warning};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use signature::Boundary;
use std::collections::BTreeSet;

/// The width of `index` where nothing says otherwise.
pub(crate) const INDEX_BITS: u32 = 64;

/// The fast-math flags that grant nothing.
pub(crate) const UNMODELLED_FLAGS: [&str; 3] = ["reassoc", "arcp", "contract"];

// What a validation assumes.
#[derive(Clone, Copy, Debug, Default, clap::Args)]
pub struct Options {
    /// The width of `index` [default: that of a function's boundary casts, or else 64]
    #[arg(long, value_name = "BITS", value_parser = clap::value_parser!(u32).range(1..=64))]
    pub index_bitwidth: Option<u32>,
    /// Assume that no argument is poison
    #[arg(long)]
    pub no_poison_args: bool,
}

/// An MLIR file that has been read.
pub struct File<'s> {
    name: &'s str,
    mlir: Mlir<'s>,
    module: Module,
    lines: Lines<'s>,
}

/// A function that has a body.
pub(crate) struct Function<'a> {
    pub name: &'a str,
    /// The names of the modules around it.
    path: Vec<&'a str>,
    pub op: &'a ForeignOp,
    pub region: &'a Region,
    /// The attributes around it that name a target's features, outermost first.
    attributes: Vec<(Symbol, Symbol)>,
    pub file: &'a File<'a>,
}

impl<'s> File<'s> {
    /// Reads `source`. The error is rendered, with `name` as its file.
    pub fn parse(name: &'s str, source: &'s str, registry: &'s Registry) -> Result<Self, String> {
        let (mlir, lines) = (Mlir::new(source, registry), Lines::of(source));
        let parse = |externs| {
            mlir.parse(ParseOptions { externs }).map_err(|it| it.render(name, &Lines::of(source)))
        };
        let mut file = File { name, mlir, module: parse(true)?, lines };
        // A file's own function is not the extern of that name.
        if file.functions().iter().any(|it| registry.find_op(&format!("@{}", it.name)).is_some()) {
            file.module = parse(false)?;
        }
        Ok(file)
    }

    pub(crate) fn code(&self) -> Code<'_> {
        Code { mlir: self.mlir, body: &self.module.body }
    }

    fn place(&self, origin: Text) -> Place {
        let at = Diagnostic::on_op(Severity::Error, self.mlir.source, origin, String::new()).at;
        let (line, column) = self.lines.position(at);
        Place { file: self.name.to_owned(), line, column }
    }

    pub(crate) fn functions(&self) -> Vec<Function<'_>> {
        self.contents().0
    }

    /// The functions, and the known ops that are in none.
    fn contents(&self) -> (Vec<Function<'_>>, Vec<Text>) {
        let (mut functions, mut strays) = (Vec::new(), Vec::new());
        let mut pending = vec![(&self.module.body.region, Vec::new(), Vec::new())];
        while let Some((region, path, outer)) = pending.pop() {
            for op in region.blocks.iter().flat_map(|block| &block.ops) {
                let op = match op {
                    Op::Foreign(op) => op,
                    Op::Known(op) => {
                        strays.push(op.origin);
                        continue;
                    }
                };
                let attributes = [&outer[..], &self.target_attributes(op)].concat();
                let name = self.mlir.symbol(op);
                for region in regions(op).filter(|region| !region.blocks.is_empty()) {
                    let (path, attributes) = (path.clone(), attributes.clone());
                    match name.filter(|_| op.structure.function) {
                        Some(name) => functions.push(Function {
                            name,
                            path,
                            op,
                            region,
                            attributes,
                            file: self,
                        }),
                        None => pending.push((
                            region,
                            [path, Vec::from_iter(name)].concat(),
                            attributes,
                        )),
                    }
                }
            }
        }
        functions.sort_by_key(|function| function.op.origin);
        (functions, strays)
    }

    /// A module of a target's own dialect names the features in its header, after `requires`.
    fn target_attributes(&self, op: &ForeignOp) -> Vec<(Symbol, Symbol)> {
        let mut attributes = op.target_attributes.clone();
        let dialect = op.name.split('.').next().filter(|_| op.structure.symbol_table);
        let own = self.mlir.registry.targets().find(|target| Some(&target.name[..]) == dialect);
        if let Some(name) = own.and_then(|target| target.attribute.as_deref()) {
            let header = tokens::of(self.mlir.source, op);
            if header.iter().any(|token| ["requires", "vce_triple"].contains(token)) {
                attributes.insert(0, (plumb_ir::symbol(name), plumb_ir::symbol(&header.join(" "))));
            }
        }
        attributes
    }
}

/// The features of all targets. An attribute hides those of its name before it.
pub(crate) fn features(registry: &Registry, attributes: &[(Symbol, Symbol)]) -> Features {
    let of_targets = registry.targets().flat_map(|target| {
        let own = attributes.iter().rfind(|(name, _)| target.attribute.as_ref() == Some(&**name));
        target.features(own.map(|(_, text)| text.as_str()), |_| None).0
    });
    Features(of_targets.collect())
}

/// The widths of the integers that `region` casts to or from `index`.
pub(crate) fn index_widths(code: Code, region: &Region) -> BTreeSet<u32> {
    let mut widths = BTreeSet::new();
    each_op(region, &mut |op| {
        if let Op::Known(op) = op
            && matches!(code.mlir.registry.op(op.op).meaning, Meaning::Cast)
            && let [Some(from), Some(to)] =
                [op.operands[0], op.results[0]].map(|it| code.body.type_of(it))
            && let (Scalar::Index, Scalar::Int(width, _)) | (Scalar::Int(width, _), Scalar::Index) =
                (from.elem(), to.elem())
        {
            widths.insert(width);
        }
    });
    widths
}

impl Function<'_> {
    fn full_name(&self) -> String {
        let names: Vec<_> =
            self.path.iter().chain([&self.name]).map(|it| format!("@{it}")).collect();
        names.join("::")
    }

    fn place(&self) -> Place {
        self.file.place(self.op.origin)
    }
}

struct FunctionPair<'a> {
    before: &'a Function<'a>,
    after: &'a Function<'a>,
    boundary: Boundary,
}

impl<'a> Pair<'a> for FunctionPair<'a> {
    fn name(&self) -> &str {
        self.before.name
    }

    fn code(&self, side: Side) -> Code<'a> {
        if side == Side::Before { self.before } else { self.after }.file.code()
    }

    fn execute(&self, executor: &mut Executor<'a, '_>) -> Result<(), Stop> {
        let function = if executor.side == Side::Before { self.before } else { self.after };
        let blame = |stop: Stop, side| stop.at(side, &function.op.name, function.op.origin);
        let side = executor.side;
        self.boundary.enter(executor, self.before.file.code()).map_err(|it| blame(it, side))?;
        let exit = control::run(executor, function.region).map_err(|it| blame(it, side))?;
        self.boundary.leave(executor, exit).map_err(|it| blame(it, side))
    }

    fn shows_all(&self) -> bool {
        true
    }
}

/// For each function of `before`, the position of its namesake in `after`. Where several have the name,
/// one in the same modules is taken, or else the next.
fn counterparts(before: &[Function], after: &[Function]) -> Vec<Option<usize>> {
    let mut unpaired = FxHashMap::<&str, Vec<usize>>::default();
    for (at, function) in after.iter().enumerate() {
        unpaired.entry(function.name).or_default().push(at);
    }
    let mut pairs = vec![None; before.len()];
    for needs_same_path in [true, false] {
        for (pair, function) in pairs.iter_mut().zip(before).filter(|(pair, _)| pair.is_none()) {
            let Some(namesakes) = unpaired.get_mut(function.name) else { continue };
            let fits = |at: &usize| !needs_same_path || after[*at].path == function.path;
            *pair = namesakes.iter().position(fits).map(|at| namesakes.remove(at));
        }
    }
    pairs
}

impl Validator {
    /// Checks that each function of `before` is refined by the one of its name in `after`.
    pub fn files(&self, before: &File, after: &File, options: Options) -> Report {
        let ((old, old_strays), (new, new_strays)) = (before.contents(), after.contents());
        let pairs = counterparts(&old, &new);
        let entries = old.par_iter().zip(&pairs).map(|(function, pair)| match pair {
            Some(at) => self.function(function, &new[*at], options),
            None => Entry {
                name: function.full_name(),
                place: Some(function.place()),
                verdict: Verdict::Invalid(format!("{} does not define this function", after.name)),
                notes: Vec::new(),
            },
        });
        let mut entries: Vec<_> = entries.collect();
        let paired: BTreeSet<usize> = pairs.into_iter().flatten().collect();
        let added = new.iter().enumerate().filter(|(at, _)| !paired.contains(at));
        let warnings = added.map(|(_, function)| Warning {
            place: Some(function.place()),
            message: format!(
                "{} is not in {}, and is not checked",
                function.full_name(),
                before.name
            ),
        });
        for (file, strays) in [(before, old_strays), (after, new_strays)] {
            entries.extend(strays.iter().min().map(|first| Entry {
                name: file.name.to_owned(),
                place: Some(file.place(*first)),
                verdict: Verdict::Unsupported(
                    "this op is in no function, and is not checked".into(),
                ),
                notes: Vec::new(),
            }));
        }
        if old.is_empty() {
            let verdict = Verdict::Invalid("it defines no function".into());
            entries.push(Entry {
                name: before.name.to_owned(),
                place: None,
                verdict,
                notes: Vec::new(),
            });
        }
        Report { noun: "function", entries, warnings: warnings.collect() }
    }

    pub(crate) fn function(&self, before: &Function, after: &Function, options: Options) -> Entry {
        let mut notes = Vec::new();
        let outcome = self.outcome(before, after, options).unwrap_or_else(Outcome::Stopped);
        let (verdict, place) = match outcome {
            Outcome::Proved => (Verdict::Proved, after.place()),
            Outcome::Refuted(counterexample, origin) => {
                if counterexample.difference == Difference::Value {
                    notes.extend(unmodelled_flags(before));
                }
                (Verdict::Refuted(counterexample), after.file.place(origin))
            }
            Outcome::Undecided(reason, origin) => {
                (Verdict::Undecided(reason), after.file.place(origin))
            }
            Outcome::Stopped(Stop { kind, message, place }) => {
                let place = match place {
                    Some((Side::Before, origin)) => before.file.place(origin),
                    Some((Side::After, origin)) => after.file.place(origin),
                    None => after.place(),
                };
                let is_invalid = kind == StopKind::Invalid;
                (
                    if is_invalid {
                        Verdict::Invalid(message)
                    } else {
                        Verdict::Unsupported(message)
                    },
                    place,
                )
            }
        };
        Entry { name: before.full_name(), place: Some(place), verdict, notes }
    }

    fn outcome(
        &self,
        before: &Function,
        after: &Function,
        options: Options,
    ) -> Result<Outcome, Stop> {
        let boundary = Boundary::between(before, after, options)?;
        let attributes = [&before.attributes[..], &after.attributes].concat();
        let features = features(&self.registry, &attributes);
        let mut setting = Setting { features, index_bits: boundary.index_bits };
        let pair = FunctionPair { before, after, boundary };
        let (mut outcome, read) = refine::check(self, &pair, &setting);

        // Code that names no target may be compiled for any.
        let open: Vec<_> = read.difference(&setting.features.0).cloned().collect();
        if attributes.is_empty() && !open.is_empty() {
            let mut has = "lacks";
            if matches!(outcome, Outcome::Proved) {
                setting.features.0.extend(open.iter().cloned());
                (outcome, has) = (refine::check(self, &pair, &setting).0, "has");
            }
            if let Outcome::Refuted(counterexample, _) = &mut outcome {
                let joint = if counterexample.setting.is_empty() { "" } else { ", and " };
                counterexample.setting +=
                    &format!("{joint}the target {has} {}", open.join(" and "));
            }
        }
        match outcome {
            Outcome::Refuted(_, origin) if pair.boundary.is_constrained => Ok(Outcome::Undecided(
                "the sides differ, but perhaps only where the function's attributes rule that out"
                    .into(),
                origin,
            )),
            outcome => Ok(outcome),
        }
    }
}

/// A note on the fast-math flags of `function` that might be thought to excuse a difference.
fn unmodelled_flags(function: &Function) -> Option<String> {
    let mut found = BTreeSet::new();
    each_op(function.region, &mut |op| {
        if let Op::Known(op) = op {
            found.extend(crate::spell_modes(function.file.mlir.registry.op(op.op), op.modes));
        }
    });
    let flags: Vec<_> = UNMODELLED_FLAGS.into_iter().filter(|it| found.contains(*it)).collect();
    (!flags.is_empty())
        .then(|| format!("The original's `{}` grants nothing here.", flags.join(", ")))
}
