//! The whole schedule, on random goals that are small enough to try on every input.

use super::*;
use crate::encode::Split;
use rayon::prelude::*;

struct Generator<'a> {
    arena: &'a Arena,
    rng: Rng,
    /// Earlier terms come back often, as lemmas look for repeats.
    made: Vec<Bits<'a>>,
}

impl<'a> Generator<'a> {
    fn new(arena: &'a Arena, seed: usize, widths: &[u32]) -> Self {
        let made = widths.iter().map(|width| arena.var(*width)).collect();
        Generator { arena, rng: Rng::with_seed(seed as u64), made }
    }

    fn integer(&mut self, width: u32, depth: u32) -> Bits<'a> {
        use Prim::*;
        let old = self.made[self.rng.usize(..self.made.len())];
        let operand = |this: &mut Self, width| this.integer(width, depth - 1);
        let term = match if depth == 0 { self.rng.u8(..4) } else { self.rng.u8(..16) } {
            0 => self.arena.constant(width, draw(&mut self.rng, width, None)),
            1 if old.width() < width => old.sext(width),
            1..=3 => old.resize(width),
            4 | 5 => {
                let from = self.rng.u32(1..=8);
                let inner = operand(self, from);
                if from < width && self.rng.bool() {
                    inner.sext(width)
                } else {
                    inner.resize(width)
                }
            }
            6 => operand(self, 1).select(operand(self, width), operand(self, width)),
            7 => operand(self, width).unary(self.rng.choice([Not, Not, Not, Clz, Ctz]).unwrap()),
            8..=13 if width == 1 => {
                let (prim, from) = (
                    self.rng.choice([Eq, Eq, Ult, Slt, UMulOverflows, SMulOverflows]),
                    self.rng.u32(1..=8),
                );
                operand(self, from).with(prim.unwrap(), operand(self, from))
            }
            _ => {
                let prims = [
                    And, Or, Xor, Add, Sub, Mul, Mul, UDiv, URem, SDiv, SRem, Shl, LShr, AShr, Pow,
                ];
                let prim = self.rng.choice(prims).unwrap();
                operand(self, width).with(prim, operand(self, width))
            }
        };
        self.made.push(term);
        term
    }

    fn goal(&mut self) -> Bits<'a> {
        let parts: Vec<_> = (0..self.rng.usize(1..4)).map(|_| self.integer(1, 4)).collect();
        let (mask, x) = (self.made[1], self.integer(self.made[1].width(), 2));
        let masked = (mask & x).is_zero() | self.arena.bool(self.rng.bool());
        let all = masked & self.arena.all(parts);
        if self.rng.u8(..4) == 0 { all | self.goal() } else { all }
    }
}

#[test]
fn the_schedule_agrees_with_trying_every_input() {
    let prover = Prover::new(Limits::default()).unwrap();
    let mut counts = [0; 2];
    for seed in 0..scaled(400) {
        let arena = Arena::default();
        let query = query_of(Generator::new(&arena, seed, &[1, 4, 5]).goal());
        let is_possible = has_solution(&query);
        counts[usize::from(is_possible)] += 1;
        match prover.decide(&query.terms, query.goal, Effort::Full, &"") {
            Answer::Possible(model) => assert!(query.holds(&model.0, &mut Vec::new())),
            Answer::Impossible(_) => assert!(!is_possible, "seed {seed}"),
            Answer::Undecided(reason) => panic!("seed {seed}: {reason}"),
        }
    }
    assert!(counts.iter().all(|count| *count > 60), "{counts:?}");
}

/// Equalities that hold of some values, which the goal only bounds. So Z3 can drop some wraps, and must keep others.
#[test]
fn what_is_proved_or_spelled_out_on_the_way_loses_no_solution() {
    let is_solved = |seed: usize| {
        let arena = Arena::default();
        let mut generator = Generator::new(&arena, seed, &[4, 5]);
        let vars = generator.made.clone();
        let terms = [4, 4, 5, 5, 8, 8].map(|width| generator.integer(width, 2));
        let values =
            Vec::from_iter(vars.iter().map(|it| draw(&mut generator.rng, it.width(), None)));
        let results = eval(&arena, &values, &terms);
        let bounds = vars.iter().zip(&values).map(|(var, value)| match generator.rng.bool() {
            true => var.ule(var.like(*value)),
            false => pinned(*var, *value),
        });
        let pairs = terms.chunks(2).zip(results.chunks(2));
        let equal = pairs.map(|(terms, results)| {
            terms[0].equals(terms[1] + terms[1].like(results[0].wrapping_sub(results[1])))
        });
        let query = query_of(arena.all(bounds.chain(equal)));
        assert!(query.holds(&values, &mut Vec::new()));
        [algebra(&query), Script::positions(&query)].map(|script| {
            let reply = Solver::get().unwrap().run(&script, 200_000, None).unwrap();
            assert!(!matches!(reply, Reply::Unsat), "seed {seed}");
            matches!(reply, Reply::Sat(_))
        })
    };
    let solved =
        (0..scaled(100)).into_par_iter().filter(|seed| is_solved(*seed) == [true; 2]).count();
    assert!(solved > scaled(80), "{solved}");
}

/// Random values find most solutions before Z3 is asked, so here it is asked for one that is known.
#[test]
fn no_encoding_loses_a_solution() {
    let (mut solved, mut split) = (0, 0);
    for seed in 0..scaled(80) {
        let arena = Arena::default();
        let mut generator = Generator::new(&arena, seed, &[4, 5]);
        let terms = [1, 4, 8].map(|width| generator.integer(width, 3));
        let vars: Vec<_> = arena.terms().vars().iter().map(|var| arena.get(*var)).collect();
        let values: Vec<_> =
            vars.iter().map(|var| draw(&mut generator.rng, var.width(), None)).collect();
        let results = eval(&arena, &values, &terms);
        let pinned = vars.iter().zip(&values).chain(terms.iter().zip(&results));
        let query = query_of(arena.all(pinned.map(|(term, value)| term.is(*value))));
        for script in [Script::integers(&query), Script::bit_vectors(&query, Hidden::Arithmetic)] {
            match Solver::get().unwrap().run(&script, 200_000, None).unwrap() {
                Reply::Unsat => panic!("seed {seed}"),
                Reply::Sat(_) => solved += 1,
                Reply::Unknown => {}
            }
        }
        for way in [Split::by_amounts, Split::by_powers]
            .into_iter()
            .flat_map(|by| by(&query.terms, query.goal))
        {
            assert!(
                way.cases(&query).any(|case| case.holds(&values, &mut Vec::new())),
                "seed {seed}"
            );
            split += 1;
        }
    }
    assert!(solved > scaled(120) && split > scaled(10), "{solved} {split}");
}
