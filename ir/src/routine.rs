//! Terms laid out to be evaluated many times over.

use crate::{Prim, Term, TermKind, Terms, Word, low_mask};

/// Evaluates as [`Terms::eval`] does, but loads each constant once, and computes in machine words where it can.
#[derive(Clone, Debug)]
pub struct Routine {
    code: Vec<Instruction>,
    /// By [`Term::index`].
    values: Vec<Word>,
}

#[derive(Clone, Debug)]
struct Instruction {
    prim: Prim,
    result: u32,
    /// The last operand fills the places that are left over.
    args: [u32; 4],
    count: u8,
    /// Whether the result and every operand fit in 64 bits.
    is_narrow: bool,
    width: u32,
}

/// Some consecutive instructions of a [`Routine`].
#[derive(Clone, Debug)]
pub struct Stage(std::ops::Range<usize>);

impl Routine {
    pub fn new(terms: &Terms) -> Routine {
        let values = terms.all().map(|term| terms.as_const(term).unwrap_or_default()).collect();
        Routine { code: Vec::new(), values }
    }

    /// Adds the instructions that compute `order`, in which each term comes after those of its operands that no
    /// earlier stage computes.
    pub fn add_stage(&mut self, terms: &Terms, order: &[Term]) -> Stage {
        let start = self.code.len();
        for term in order {
            let TermKind::Apply(prim, args) = terms.kind(*term) else { continue };
            self.code.push(Instruction {
                prim: *prim,
                result: term.index() as u32,
                args: [0, 1, 2, 3].map(|at| args[at.min(args.len() - 1)].index() as u32),
                count: args.len() as u8,
                is_narrow: args.iter().chain([term]).all(|part| terms.width(*part) <= u64::BITS),
                width: terms.width(args[0]),
            });
        }
        Stage(start..self.code.len())
    }

    /// Gives the variable `var`, which has `width` bits, the low bits of `word`.
    #[inline]
    pub fn set(&mut self, var: Term, width: u32, word: Word) {
        self.values[var.index()] = word & low_mask(width);
    }

    #[inline]
    pub fn get(&self, term: Term) -> Word {
        self.values[term.index()]
    }

    pub fn run(&mut self, stage: &Stage) {
        let values = &mut self.values[..];
        for instruction in &self.code[stage.0.clone()] {
            let Instruction { prim, result, args, count, is_narrow, width } = instruction;
            let arg = |at: usize| &values[args[at] as usize];
            let narrow = || prim.eval_narrow(*width, |at| arg(at).as_u64());
            values[*result as usize] = match is_narrow.then(narrow).flatten() {
                Some(bits) => bits.into(),
                None => {
                    let args = [0, 1, 2, 3].map(|at| *arg(at));
                    prim.eval(*width, &args[..usize::from(*count)])
                }
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Prim::*;

    /// Every width of a machine word and one beyond, at the corners of each and the shift amounts near it.
    #[test]
    fn it_agrees_with_the_reference_evaluator() {
        for width in 1..=65 {
            let mut terms = Terms::default();
            let [a, b, condition] = [width, width, 1].map(|width| terms.var(width));
            let binary = [And, Or, Xor, Add, Sub, Mul, UDiv, Shl, LShr, AShr, Eq, Ult, Slt];
            let mut roots = binary.map(|prim| terms.apply(prim, &[a, b])).to_vec();
            let wider = [width + 1, 64.max(width), 70].map(|to| [ZExt(to), SExt(to)]);
            let narrower = [Trunc(1), Trunc(width.div_ceil(2))];
            let unary = [Not, ReverseBits, Clz].iter().chain(wider.as_flattened()).chain(&narrower);
            roots.extend(unary.map(|prim| terms.apply(*prim, &[a])));
            roots.push(terms.ite(condition, a, b));

            let (order, mut routine) = (terms.reachable(&roots), Routine::new(&terms));
            let stage = routine.add_stage(&terms, &order);
            let (all, pattern) = (low_mask(width), Word::from(0x1_9E37_79B9_7F4A_7C15u128));
            let small = [0, 1, 2, width - 1, width, width + 1, 64].map(Word::from);
            let words = [&small[..], &[all, all - Word::ONE, all >> 1u32, !(all >> 1u32), pattern]]
                .concat();
            for (x, y) in words.iter().flat_map(|x| words.iter().map(move |y| (*x, *y))) {
                let mut expected = vec![Word::ZERO; terms.len()];
                for (var, word) in [(a, x), (b, y), (condition, x ^ y)] {
                    expected[var.index()] = word;
                    routine.set(var, terms.width(var), word);
                }
                terms.eval(&order, &mut expected);
                routine.run(&stage);
                for root in &roots {
                    let kind = terms.kind(*root);
                    assert_eq!(
                        routine.get(*root),
                        expected[root.index()],
                        "{kind:?} i{width} {x} {y}"
                    );
                }
            }
        }
    }
}
