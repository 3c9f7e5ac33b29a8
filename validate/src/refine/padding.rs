//! What a container holds above its value. A lowering leaves out a mask or a sign extension where it knows.

use super::cuts::Cuts;
use super::solver::Solver;
use crate::replacement::{Claim, Decision, Padding, Replacement, Value};
use plumb_ir::{Term, Terms};
use rustc_hash::FxHashMap;

/// Through how many ops a padding is traced, which bounds the stack.
const MAX_DEPTH: usize = 128;

/// The most operands of one op whose paddings are tried in every combination.
const MAX_OPERANDS: usize = 3;

/// Bits of the new side whose lowest `width` hold a lane of the old, which is poison where `poison` holds.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Container {
    pub bits: Term,
    pub width: u32,
    pub poison: Term,
}

impl Container {
    /// That it holds a value, and has something other than `padding` above it.
    pub fn lacks(self, terms: &mut Terms, padding: Padding) -> Term {
        terms.build([self.bits, self.poison], |[bits, poison]| {
            let value = bits.resize(self.width);
            let zeros = bits.equals(value.resize(bits.width()));
            let signs = bits.equals(value.sext(bits.width()));
            match padding {
                Padding::Any => poison.like(0u8),
                Padding::Zeros => !poison & !zeros,
                Padding::Signs => !poison & !signs,
                Padding::Both => !poison & !(zeros & signs),
            }
        })
    }
}

/// A replacement at one place.
#[derive(Clone)]
pub(super) struct Site {
    pub replacement: Replacement,
    /// Those of its linked values that have bits to spare, by number.
    pub containers: Vec<(usize, Container)>,
    /// The new side's applications in it.
    pub applications: Vec<usize>,
}

impl Site {
    /// Each choice of a padding for every container, weakest first.
    fn premises(&self) -> impl Iterator<Item = Vec<Padding>> + use<> {
        let count = self.containers.len().min(MAX_OPERANDS);
        (0..1usize << (2 * count)).map(move |digits| {
            Vec::from_iter((0..count).map(|at| Padding::ALL[digits >> (2 * at) & 3]))
        })
    }

    /// The decision under the weakest premises that `has` grants. The first is that nothing is known.
    fn decide(
        &self,
        solver: Solver,
        claim: Claim,
        mut has: impl FnMut(Container, Padding) -> bool,
    ) -> Decision {
        let mut lacking = Vec::<Vec<Padding>>::new();
        for premises in self.premises() {
            let is_implied = |weaker: &Vec<Padding>| {
                premises.iter().zip(weaker).all(|(own, weaker)| own.implies(*weaker))
            };
            if lacking.iter().any(is_implied) {
                continue;
            }
            let mut replacement = Replacement { claim, ..self.replacement.clone() };
            for ((number, _), premise) in self.containers.iter().zip(&premises) {
                if let Value::Linked(_, padding) = &mut replacement.values[*number] {
                    *padding = *premise;
                }
            }
            if premises.iter().any(|it| *it != Padding::Any) {
                if !replacement.is_plausible(solver) {
                    continue;
                }
                // Each is asked, since what one is found to have may serve a lemma about the result.
                let granted =
                    self.containers.iter().zip(&premises).map(|(it, own)| has(it.1, *own));
                if granted.filter(|is_granted| !is_granted).count() > 0 {
                    lacking.push(premises);
                    continue;
                }
            }
            if let Some(proof) = replacement.decide(solver)? {
                return Ok(Some(proof));
            }
        }
        Ok(None)
    }
}

/// The paddings of containers, each proved when it is first needed.
#[derive(Default)]
pub(super) struct Paddings {
    /// The replacement that made each container.
    sources: FxHashMap<Container, Site>,
    traced: FxHashMap<(Container, Padding), bool>,
    /// Those for which tracing failed, and a lemma has been tried.
    lemmas: FxHashMap<(Container, Padding), bool>,
}

impl Paddings {
    pub fn record(&mut self, result: Container, site: Site) {
        self.sources.entry(result).or_insert(site);
    }

    /// Whether the replacement holds, given the paddings that its operands are proved to have.
    pub fn decide(&mut self, terms: &mut Terms, cuts: &mut Cuts, site: &Site) -> Decision {
        site.decide(cuts.solver, site.replacement.claim, |container, padding| {
            padding.parts().all(|padding| self.has(terms, cuts, container, padding))
        })
    }

    /// Tells `cuts` the paddings that tracing shows a container to have.
    pub fn learn(&mut self, terms: &mut Terms, cuts: &mut Cuts, container: Container) {
        for padding in Padding::Both.parts() {
            self.trace(terms, cuts, (container, padding), 0);
        }
    }

    fn has(&mut self, terms: &mut Terms, cuts: &mut Cuts, it: Container, padding: Padding) -> bool {
        if self.trace(terms, cuts, (it, padding), 0) {
            return true;
        } else if let Some(known) = self.lemmas.get(&(it, padding)) {
            return *known;
        }
        // A sum of two small values fits, for instance, which their paddings do not show.
        let lacks = it.lacks(terms, padding);
        let has = cuts.is_distant_lemma(terms, lacks);
        if has {
            cuts.exclude(it.bits, lacks);
            self.traced.insert((it, padding), true);
        }
        *self.lemmas.entry((it, padding)).or_insert(has)
    }

    /// Whether a padding follows from those of the operands, op by op.
    fn trace(
        &mut self,
        terms: &mut Terms,
        cuts: &mut Cuts,
        (container, padding): (Container, Padding),
        depth: usize,
    ) -> bool {
        if let Some(known) = self.traced.get(&(container, padding)) {
            return *known;
        }
        self.traced.insert((container, padding), false);
        let lacks = container.lacks(terms, padding);
        let source = self.sources.get(&container).filter(|_| depth < MAX_DEPTH).cloned();
        let has = terms.as_bool(lacks) == Some(false)
            || source.is_some_and(|site| {
                let decision =
                    site.decide(cuts.solver, Claim::HasPadding(padding), |operand, premise| {
                        premise.parts().all(|it| self.trace(terms, cuts, (operand, it), depth + 1))
                    });
                matches!(decision, Ok(Some(_)))
            });
        if has {
            cuts.exclude(container.bits, lacks);
            self.traced.insert((container, padding), true);
        }
        has
    }
}
