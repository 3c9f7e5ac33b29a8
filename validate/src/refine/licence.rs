//! `reassoc`, `arcp`, `contract` and `afn`, which change no op's value but let a later pass change it.
//!
//! The new side may grant one only in the place of ops that did. And where the old side grants one, a
//! difference counts only on values that no rounding touches, or if it is larger than any rounding.

use super::check::Check;
use super::fault::Attempt;
use super::rounding::{Computed, differ_beyond_rounding};
use crate::execute::{Application, Run};
use crate::licences::{INHERITED_ACCURACY, Licences};
use plumb_ir::{FloatKind, FloatPrim, Prim, Scalar, Term, Terms, Text, low_mask};
use plumb_semantics::{LICENCES, is_real_arithmetic, may_grant};
use plumb_verify::report::Difference;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// Which applications of a run with open choices feed which.
struct DataFlow<'r> {
    applications: &'r [Application],
    sources: FxHashMap<Term, Vec<usize>>,
}

impl<'r> DataFlow<'r> {
    fn of(terms: &Terms, run: &'r Run) -> DataFlow<'r> {
        let mut sources = FxHashMap::<_, Vec<_>>::default();
        for (at, application) in run.applications.iter().enumerate() {
            let results = application.applied.lanes.iter();
            let results = results.flat_map(|it| [it.bits, terms.payload_aside(it.bits)]);
            for term in results.filter(|term| !is_operand(terms, application, *term)) {
                if terms.as_const(term).is_none() || application.template.licences.rounds() {
                    sources.entry(term).or_default().push(at);
                }
            }
        }
        DataFlow { applications: &run.applications, sources }
    }

    fn licences(&self, at: usize) -> &'r Licences {
        &self.applications[at].template.licences
    }

    fn operands(&self, at: usize) -> Vec<Term> {
        self.applications[at].args.iter().map(|arg| arg.bits).collect()
    }

    /// The applications that lead to `roots`, as far back as those that are `is_end`; and those ends.
    fn cone(
        &self,
        terms: &Terms,
        roots: Vec<Term>,
        is_end: impl Fn(usize) -> bool,
    ) -> [Vec<usize>; 2] {
        let (mut found, mut seen) = ([Vec::new(), Vec::new()], FxHashSet::default());
        let (mut pending, mut entered) = (roots, FxHashSet::default());
        while let Some(term) = pending.pop() {
            match self.sources.get(&term) {
                _ if !entered.insert(term) => {}
                None => pending.extend(terms.args(term)),
                Some(sources) => {
                    for &at in sources.iter().filter(|at| seen.insert(**at)) {
                        found[usize::from(is_end(at))].push(at);
                        pending.extend(if is_end(at) { Vec::new() } else { self.operands(at) });
                    }
                }
            }
        }
        found
    }
}

fn is_operand(terms: &Terms, application: &Application, term: Term) -> bool {
    application.args.iter().any(|arg| terms.payload_aside(arg.bits) == terms.payload_aside(term))
}

/// The terms by which an application's results are known on the other side.
fn values(terms: &Terms, application: &Application, holders: &FxHashMap<Term, Term>) -> Vec<Term> {
    let bits = application.applied.lanes.iter().map(|lane| lane.bits);
    let bits = bits.filter(|bits| !is_operand(terms, application, *bits));
    let held = bits.flat_map(|bits| [bits, *holders.get(&bits).unwrap_or(&bits)]);
    let plain = application.applied.plain.iter().copied();
    let plain = plain.filter(|plain| !is_operand(terms, application, *plain));
    held.chain(plain).map(|term| terms.payload_aside(term)).collect()
}

/// That a float is zero, or has so few digits and is so near 1 that any sum or product of two such is exact.
/// Constants that were folded under a licence are then exact too.
fn is_short(terms: &mut Terms, bits: Term, kind: FloatKind) -> Term {
    let (fraction, third) = (kind.precision() - 1, kind.precision() / 3);
    let [low, high] = [-1, 1].map(|sign| {
        let bound = 2f64.powi(sign * third.min(kind.max_exponent()) as i32);
        kind.round_f64(bound, plumb_ir::Rounding::NearestEven)
    });
    terms.build([bits], |[bits]| {
        let (size, tail) =
            (bits & !bits.sign_mask(), bits & bits.like(low_mask(fraction + 1 - third)));
        let is_outside = size.ult(bits.like(low)) | bits.like(high).ult(size);
        !is_outside & tail.is_zero() | size.is_zero()
    })
}

/// That an application is not reached, or is real arithmetic on short numbers.
fn is_unrounded(terms: &mut Terms, application: &Application) -> Term {
    let Application { template, args, applied, path, .. } = application;
    let operands: Vec<_> = args.iter().map(|arg| terms.payload_aside(arg.bits)).collect();
    let mut parts = vec![is_real_arithmetic(terms, &applied.plain, &operands)];
    let elems = template.params.iter().chain(&template.elems);
    for (bits, elem) in operands.iter().chain(&applied.plain).zip(elems) {
        // The floats in a value of several parts are not followed, so any of them may round.
        parts.extend(elem.parts().map(|_| terms.bool(false)));
        let kind = elem.storage().float().filter(|kind| kind.has_arithmetic());
        parts.extend(kind.map(|kind| is_short(terms, *bits, kind)));
    }
    let is_unrounded = terms.all_of(parts);
    terms.implies(*path, is_unrounded)
}

/// One of `made` that is only as accurate as the device, if none of `originals` may be.
fn lost_accuracy<'r>(
    mut originals: impl Iterator<Item = &'r Application>,
    mut made: impl Iterator<Item = &'r Application>,
) -> Option<(String, Text)> {
    let (name, origin) =
        made.find_map(|it| Some((it.template.licences.inexact.as_ref()?, it.origin)))?;
    let reason = format!(
        "the values agree if `{name}` is exact, but it is only as accurate as the device \
        (`{INHERITED_ACCURACY}`), and replaces no quotient, root or transcendental"
    );
    (!originals.any(|it| it.template.licences.roundings.has_function())).then_some((reason, origin))
}

impl<'a: 'p, 'p> Check<'a, 'p> {
    /// An op of the new side that grants more, or is less accurate, than those in whose place it stands. `run`
    /// follows the new side, so the values that the two share cut both into pieces that correspond.
    pub(super) fn added_licence(
        &self,
        run: &Run,
        holders: &FxHashMap<Term, Term>,
    ) -> Option<(String, Text)> {
        let is_loose = |it: &Licences| !it.granted.is_empty() || it.inexact.is_some();
        self.after.applications.iter().find(|it| is_loose(&it.template.licences))?;
        let terms = &self.workspace.terms;
        let (old, new) = (DataFlow::of(terms, &self.before), DataFlow::of(terms, &self.after));
        let none = FxHashMap::default();
        let [old_values, new_values] =
            [(run, holders), (&self.after, &none)].map(|(run, holders)| {
                run.applications.iter().map(|it| values(terms, it, holders)).collect::<Vec<_>>()
            });
        let in_new: FxHashSet<_> = new_values.iter().flatten().collect();
        let mut in_old = FxHashMap::<Term, Vec<usize>>::default();
        for (at, values) in old_values.iter().enumerate() {
            values.iter().for_each(|value| in_old.entry(*value).or_default().push(at));
        }
        let is_identity = |at: usize| {
            let application = &run.applications[at];
            application.applied.lanes.iter().all(|lane| is_operand(terms, application, lane.bits))
        };

        // A quotient that has the value of another op, as one of infinity may, is cut off from its piece or is
        // in none. It counts there too, unless the new side has more such functions than the old.
        let functions = |flow: &DataFlow| {
            (0..flow.applications.len())
                .filter(|at| flow.licences(*at).roundings.has_function())
                .collect::<Vec<_>>()
        };
        let has_spare = functions(&new).len() <= functions(&old).len();
        let idle = functions(&old).into_iter().find(|at| is_identity(*at));

        let lanes = self.before.observed_lanes().zip(self.after.observed_lanes());
        let mut pending: Vec<_> =
            lanes.map(|(old, new)| (None, vec![old.bits], vec![new.bits])).collect();
        let mut seen = FxHashSet::default();
        while let Some((pair, old_roots, new_roots)) = pending.pop() {
            let [mut originals, old_ends] = old
                .cone(terms, old_roots, |at| old_values[at].iter().any(|it| in_new.contains(it)));
            let [mut made, new_ends] = new.cone(terms, new_roots, |at| {
                new_values[at].iter().any(|it| in_old.contains_key(it))
            });
            let twins_among = |ends: &[usize], end: usize| {
                let is_twin =
                    |at: &usize| old_values[*at].iter().any(|it| new_values[end].contains(it));
                ends.iter().copied().filter(is_twin).collect::<Vec<_>>()
            };
            let mut compare = |twins: Vec<usize>, end: usize| {
                for twin in twins.into_iter().filter(|twin| seen.insert((*twin, end))) {
                    pending.push((Some((twin, end)), old.operands(twin), new.operands(end)));
                }
            };
            // Ops that only gave back an earlier value, as two negations do, have no counterpart.
            if let Some((_, end)) = pair
                && let earlier = twins_among(&old_ends, end)
                && !earlier.is_empty()
                && !new_ends
                    .iter()
                    .any(|it| new_values[*it].iter().any(|it| new_values[end].contains(it)))
            {
                compare(earlier, end);
                continue;
            }
            originals.extend(pair.map(|(old, _)| old));
            made.extend(pair.map(|(_, new)| new));
            let inexact = lost_accuracy(
                originals
                    .iter()
                    .chain(old_ends.iter().chain(&idle).filter(|_| has_spare))
                    .map(|at| &old.applications[*at]),
                made.iter().map(|at| &new.applications[*at]),
            );
            if inexact.is_some() {
                return inexact;
            }
            let rounds: Vec<_> = originals
                .iter()
                .map(|at| old.licences(*at).rounds() && !is_identity(*at))
                .collect();
            let allowed = LICENCES.map(|licence| {
                let grants = originals.iter().map(|at| old.licences(*at).has(licence));
                (licence, may_grant(false, grants.zip(rounds.iter().copied())))
            });
            // An op that stays keeps its own flags, whatever has become of the ops that gave its operands.
            let kept = pair.filter(|&(twin, at)| {
                let [before, after] = [&run.applications[twin], &new.applications[at]].map(|it| {
                    BTreeSet::from_iter(it.args.iter().map(|arg| terms.payload_aside(arg.bits)))
                });
                before == after
            });
            for at in made {
                let own = new.licences(at);
                let had =
                    |licence| kept.is_some_and(|it| it.1 == at && old.licences(it.0).has(licence));
                let added = allowed
                    .iter()
                    .filter(|(it, may)| own.has(it) && !may(own.rounds()) && !had(it));
                let added: Vec<_> = added.map(|(licence, _)| *licence).collect();
                if !added.is_empty() {
                    let reason = format!(
                        "the values agree, but {} where the original does not, so a later pass may change them",
                        own.describe(&added)
                    );
                    return Some((reason, new.applications[at].origin));
                }
            }
            for end in new_ends {
                let mut twins = twins_among(&old_ends, end);
                if twins.is_empty() {
                    twins.extend(new_values[end].iter().filter_map(|it| in_old.get(it)).flatten());
                }
                compare(twins, end);
            }
        }
        // An op that was folded into a constant, or bears only on poison, is in no piece.
        lost_accuracy(old.applications.iter(), new.applications.iter())
    }

    /// If the old side grants a licence on the way to `fault`: the condition under which that explains no
    /// difference, and what to say if no difference meets it.
    pub(super) fn licence(&mut self, first: &Attempt<'a>, fault: usize) -> Option<(Term, String)> {
        let bears = |it: &Licences| it.rounds() && !it.granted.is_empty();
        self.before.applications.iter().find(|it| bears(&it.template.licences))?;
        let (terms, fault) = (&mut self.workspace.terms, first.faults[fault]);
        let of_lane = |run| vec![fault.lane(run).bits, fault.lane(run).poison];
        let (mut old_roots, new_roots) = match fault.difference {
            Difference::Ub => (Vec::new(), vec![self.after.ubs[fault.index].0]),
            _ => (of_lane(&self.before), of_lane(&self.after)),
        };
        old_roots.extend(self.before.ub_terms());
        let (old, new) = (DataFlow::of(terms, &self.before), DataFlow::of(terms, &self.after));
        let [mut originals, _] = old.cone(terms, old_roots, |_| false);
        let [made, _] = new.cone(terms, new_roots, |_| false);
        originals.retain(|at| old.licences(*at).rounds());
        originals.sort_unstable();
        if matches!(originals[..], [only] if old.licences(only).roundings.is_one_sum_or_product()) {
            return None;
        }
        let (mut granting, mut strict): (Vec<_>, Vec<_>) =
            originals.into_iter().partition(|at| bears(old.licences(*at)));
        let plain = |at: &usize| &first.run.applications[*at].applied.plain;
        let made: Vec<_> = made.into_iter().map(|at| &self.after.applications[at]).collect();
        let kept: FxHashSet<_> = made.iter().map(|it| &it.applied.plain).collect();
        let is_approximated =
            |at: &&usize| old.licences(**at).approximates() && !kept.contains(plain(at));
        let approximation = granting.iter().find(is_approximated);
        let named = old.licences(*approximation.or(granting.first())?);
        let reason = format!(
            "the sides differ, but perhaps only as the original allows: {}",
            named.describe(&named.granted)
        );
        if approximation.is_some() {
            return Some((terms.bool(false), reason));
        }

        // LLVM asks for the flags on the outermost op of a pattern alone, so they cover the ops that feed it.
        let rewritten = granting.iter().filter(|at| !kept.contains(plain(at)));
        let operands = rewritten.flat_map(|at| old.operands(*at)).collect();
        let [feeding, _] = old.cone(terms, operands, |_| false);
        let feeding: FxHashSet<_> = feeding.into_iter().collect();
        granting.extend(strict.extract_if(.., |at| feeding.contains(at)));

        // No licence makes a library function of arithmetic, and one that stays explains nothing.
        granting.retain(|at| {
            !(old.licences(*at).roundings.calls_library() && kept.contains(plain(at)))
        });
        let strict: FxHashSet<_> = strict.iter().map(plain).collect();
        let made = made.into_iter().filter(|it| {
            let licences = &it.template.licences;
            licences.rounds()
                && !licences.roundings.calls_library()
                && !strict.contains(&it.applied.plain)
        });
        let applications = granting.iter().map(|at| &first.run.applications[*at]).chain(made);
        let mut parts: Vec<_> = applications.map(|it| is_unrounded(terms, it)).collect();
        let mut is_far = terms.bool(false);
        if fault.difference == Difference::Value
            && let Scalar::Float(kind) = fault.elem(&self.after, self.workspace.layout).storage()
            && kind.has_arithmetic()
        {
            let sides = [&first.run, &self.after].map(|run| fault.lane(run).bits);
            if granting.iter().any(|at| old.licences(*at).divides_roughly()) {
                parts.push(is_short(terms, sides[1], kind));
            } else {
                let at = |run| (run, fault.lane(run).bits);
                let old = Computed { open: at(&self.before), chosen: at(&first.run) };
                let new = Computed { open: at(&self.after), chosen: at(&self.after) };
                is_far = differ_beyond_rounding(terms, [old, new], kind);
            }
            let is_equal = terms.apply(Prim::Float(FloatPrim::Eq, kind), &sides);
            parts.push(terms.not(is_equal));
        }
        let is_exact = terms.all_of(parts);
        Some((terms.or(is_exact, is_far), reason))
    }
}
