//! Pairs the functions of two files by name, and checks each pair.

mod data_layout;
mod file;
mod signature;
mod symbols;
mod targets;

pub(crate) use data_layout::{INDEX_BITS, index_widths};
pub use file::File;
pub(crate) use file::Function;
pub use signature::Options;
pub(crate) use symbols::Symbol;
pub(crate) use targets::features;

use crate::execute::{Code, Executor, Layout, Side, Stop};
use crate::flow;
use crate::refine::{self, Pair, PlacedVerdict};
use crate::validator::Validator;
use file::Contents;
use plumb_dsl::Uses;
use plumb_ir::Features;
use plumb_semantics::Setting;
use plumb_verify::report::{Entry, Report, Verdict};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use signature::Boundary;
use std::collections::BTreeSet;
use targets::Targets;

struct FunctionPair<'a> {
    before: &'a Function<'a>,
    after: &'a Function<'a>,
    boundary: &'a Boundary,
    features: [Features; 2],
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
        let (side, boundary) = (executor.side, self.boundary);
        executor.workspace.setting.features = self.features[side as usize].clone();
        let frame = &mut executor.frame;
        (frame.functions, frame.mode) =
            (Some([function, self.before]), boundary.mode.as_ref().map(ToString::to_string));
        (frame.is_little_endian, frame.may_be_poison) =
            (boundary.is_little_endian, boundary.may_be_poison);
        frame.has_distinct_buffers = boundary.has_distinct_buffers;
        boundary.enter(executor, self.before.file.code()).map_err(|it| blame(it, side))?;
        let exit = executor.with_stack(|executor| flow::run(executor, function));
        let exit = exit.map_err(|it| blame(it, side))?;
        boundary.leave(executor, exit).map_err(|it| blame(it, side))
    }

    fn layouts(&self) -> &[Layout] {
        &Layout::ALL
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
            let fits =
                |at: &usize| !needs_same_path || after[*at].around.path == function.around.path;
            *pair = namesakes.iter().position(fits).map(|at| namesakes.remove(at));
        }
    }
    pairs
}

/// An entry for each of the `functions` that is not among `paired`.
fn unpaired(functions: &[Function], paired: &[Option<usize>], other: &File) -> Vec<Entry> {
    let paired: BTreeSet<_> = paired.iter().flatten().collect();
    // A private one is checked where it is called.
    let added =
        functions.iter().enumerate().filter(|(at, it)| !paired.contains(at) && !it.is_private());
    let why = || format!("it is not in {}, and is not checked", other.name);
    added.map(|(_, it)| it.file.unchecked(it.full_name(), it.op.origin, why())).collect()
}

/// An entry for each op outside the functions that the other file lacks, or has otherwise.
fn unmatched(file: &File, own: &Contents, other: &File, theirs: &Contents) -> Vec<Entry> {
    let mut counts = FxHashMap::<_, usize>::default();
    for description in theirs.others.iter().filter_map(|(_, it)| it.as_ref()) {
        *counts.entry(description).or_default() += 1;
    }
    let mut entries = Vec::new();
    for (op, description) in &own.others {
        let why = match description.as_ref().map(|it| counts.get_mut(it)) {
            Some(Some(count @ 1..)) => {
                *count -= 1;
                continue;
            }
            _ if file.is_private_global(op)
                && file.mlir.symbol(op).is_some_and(|it| !other.mentions(it)) =>
            {
                continue;
            }
            Some(_) => format!("{} does not have the same op", other.name),
            None => "it cannot be read".into(),
        };
        let name = file.mlir.symbol(op).map_or(file.name.to_owned(), |it| format!("@{it}"));
        entries.push(file.unchecked(
            name,
            op.origin,
            format!("`{}` must stay as it is, and {why}", op.name),
        ));
    }
    let why = || "this op is in no function, and is not checked".into();
    entries
        .extend(own.strays.iter().min().map(|it| file.unchecked(file.name.to_owned(), *it, why())));
    entries
}

impl Validator {
    /// [`Validator::files`] on two names and texts. Two that have as many split markers are compared part by part.
    pub fn texts(&self, sides: [(&str, &str); 2], options: Options) -> Result<Report, String> {
        let counts = sides.map(|(_, text)| plumb_mlir::split(text, plumb_mlir::SPLIT_MARKER).len());
        let [before, after] = sides.map(|(name, text)| match counts[0] == counts[1] {
            true => File::parse_parts(name, text, &self.registry),
            false => File::parse(name, text, &self.registry).map(|whole| vec![whole]),
        });
        Ok(self.parts(&Vec::from_iter(before?.iter().zip(&after?)), options))
    }

    /// Checks that each function of `before` is refined by the one of its name in `after`.
    pub fn files(&self, before: &File, after: &File, options: Options) -> Report {
        self.parts(&[(before, after)], options)
    }

    fn parts(&self, parts: &[(&File, &File)], options: Options) -> Report {
        let entries = parts.par_iter().flat_map_iter(|(old, new)| self.entries(old, new, options));
        let mut entries: Vec<_> = entries.collect();
        if parts.iter().all(|(before, _)| before.functions().is_empty()) {
            let (name, verdict) =
                (parts[0].0.name.into(), Verdict::Invalid("it defines no function".into()));
            entries.push(Entry { name, place: None, verdict, notes: Vec::new() });
        }
        Report { noun: "function", entries, ..Report::default() }
    }

    fn entries(&self, before: &File, after: &File, options: Options) -> Vec<Entry> {
        let (old, new) = (before.contents(), after.contents());
        let pairs = counterparts(&old.functions, &new.functions);
        let entries = old.functions.par_iter().zip(&pairs).map(|(function, pair)| match pair {
            Some(at) => self.function(function, &new.functions[*at], options),
            None if function.is_private() && !after.mentions(function.name) => Entry {
                name: function.full_name(),
                place: Some(function.place()),
                verdict: Verdict::Proved,
                notes: vec!["it is private, and has gone with its last use".into()],
            },
            None => Entry {
                name: function.full_name(),
                place: Some(function.place()),
                verdict: Verdict::Invalid(format!("{} does not define this function", after.name)),
                notes: Vec::new(),
            },
        });
        let mut entries: Vec<_> = entries.collect();
        for (function, entry) in old.functions.iter().zip(&mut entries) {
            let is_called = || function.is_private() && function.is_used();
            match &entry.verdict {
                Verdict::Refuted(_) if is_called() => {
                    let why = "the sides differ, but it is private, and its callers may never give it such arguments";
                    entry.verdict = Verdict::Undecided(why.into());
                }
                Verdict::Invalid(why)
                    if after.mentions(function.name)
                        && why.starts_with("its type is")
                        && function.is_private() =>
                {
                    entry.verdict = Verdict::Unsupported(format!("it is private, and {why}"));
                }
                _ => {}
            }
        }
        entries.extend(unpaired(&new.functions, &pairs, before));

        let declared = counterparts(&old.declarations, &new.declarations);
        for (original, pair) in old.declarations.iter().zip(&declared) {
            let twin = pair.map(|at| &new.declarations[at]);
            if twin.is_some_and(|twin| original.is_written_as(twin)) {
                continue;
            }
            let why = match twin.map(|twin| Boundary::between(original, twin, options)) {
                Some(Ok(_)) => continue,
                Some(Err(stop)) => {
                    format!("{} declares it otherwise: {}", after.name, stop.message)
                }
                None if !after.mentions(original.name) => continue,
                None => format!("{} does not declare it", after.name),
            };
            entries.push(before.unchecked(original.full_name(), original.op.origin, why));
        }
        entries.extend(unpaired(&new.declarations, &declared, before));
        entries.extend(unmatched(before, &old, after, &new));
        entries.extend(unmatched(after, &new, before, &old));
        entries
    }

    pub(crate) fn function(&self, before: &Function, after: &Function, options: Options) -> Entry {
        let PlacedVerdict(verdict, place) =
            self.verdict(before, after, options).unwrap_or_else(Stop::into);
        let place = match place {
            Some((Side::Before, origin)) => before.file.place(origin),
            Some((Side::After, origin)) => after.file.place(origin),
            None => after.place(),
        };
        let mut uses = Uses::default();
        if matches!(verdict, Verdict::Proved | Verdict::Licensed) {
            [before, after].iter().for_each(|it| it.add_assumptions(&mut uses));
        }
        let names = Vec::from_iter(uses.assumptions).join(", ");
        let note =
            (!names.is_empty()).then(|| format!("the definitions of its ops assume {names}"));
        Entry { name: before.full_name(), place: Some(place), verdict, notes: Vec::from_iter(note) }
    }

    fn verdict(
        &self,
        before: &Function,
        after: &Function,
        options: Options,
    ) -> Result<PlacedVerdict, Stop> {
        let boundary = &Boundary::between(before, after, options)?;
        let targets = Targets::of(&self.registry, [before, after]);
        let check = |features| {
            let pair = FunctionPair { before, after, boundary, features };
            refine::check(self, &pair, &Setting::plain(boundary.index_bits))
        };
        let (mut found, read) = check(targets.stated());
        let mut variants = targets.variants(&read)?;
        variants.sort_by_key(|(features, _)| *features != targets.stated());
        let mut is_licensed = false;
        for (features, words) in variants {
            if features != targets.stated() {
                found = check(features).0;
            }
            if let Verdict::Refuted(counterexample) = &mut found.0 {
                let parts =
                    [&counterexample.setting[..], &words].into_iter().filter(|it| !it.is_empty());
                counterexample.setting = parts.collect::<Vec<_>>().join(", and ");
            }
            is_licensed |= found.0 == Verdict::Licensed;
            if found.0.message().is_some() {
                break;
            }
        }
        if is_licensed && found.0 == Verdict::Proved {
            found.0 = Verdict::Licensed;
        }
        if let (Verdict::Refuted(_), Some(name)) = (&found.0, &boundary.limit) {
            let reason = format!("the sides differ, but perhaps only where {name} rules that out");
            found.0 = Verdict::Undecided(reason);
        }
        Ok(found)
    }
}
