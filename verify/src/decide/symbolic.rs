//! Evaluates a term on every input at once, with a decision diagram for each bit.
//!
//! With the operands' bits interleaved, sums, comparisons, shifts and float conversions stay small
//! at any width. Products and quotients do not, and run out of steps.

use super::diagram::{Diagram, Edge, Exhausted, FALSE, TRUE};
use plumb_ir::{Arena, Bits};
use plumb_ir::{FloatPrim, Prim, Term, TermKind, WORD_BITS, Word};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cmp::Reverse;
use std::rc::Rc;

/// The most variable bits in one diagram, which bounds the stack.
const MAX_LEVELS: usize = 4096;

type Wires = Vec<Edge>;

/// The order in which a diagram tests bits: a variable's number and a bit's place, for each level.
#[derive(PartialEq)]
pub(super) struct Order(Vec<(usize, u32)>);

impl Order {
    /// The orders worth trying for `roots`. Flags come first, then each family, high bits first.
    /// All but the last put shift amounts, or their low bits, before the values that they move.
    pub fn candidates<'a>(arena: &'a Arena, roots: &[Bits<'a>]) -> Vec<Order> {
        let all = arena.reachable(roots);
        let is_shift = |x: &&Bits| matches!(x.prim(), Some(Prim::Shl | Prim::LShr | Prim::AShr));
        let amounts: Vec<Bits> = all.iter().filter(is_shift).map(|shift| shift.arg(1)).collect();
        let steering: FxHashSet<Term> = arena.reachable(&amounts).iter().map(|x| x.term).collect();
        let used: FxHashSet<Term> = all.iter().map(|x| x.term).collect();
        let family = families(&all);
        let terms = arena.terms();
        // A float and its conversion agree from the sign down, where integers agree from the last bit up.
        let converts = |term| {
            matches!(terms.kind(term), TermKind::Apply(Prim::Float(FloatPrim::Convert(_), _), _))
        };
        let from_top = terms.all().any(converts);
        let mut orders =
            [u32::MAX, if from_top { 0 } else { u8::BITS }, 0]
                .map(|early_bits| {
                    let mut places = Vec::new();
                    for (number, var) in
                        terms.vars().iter().enumerate().filter(|(_, v)| used.contains(v))
                    {
                        let width = terms.width(*var);
                        let group = |bit| match width {
                            1 => 0,
                            2..=3 => 1,
                            _ => 3 - u8::from(bit < early_bits && steering.contains(var)),
                        };
                        let height = |bit| if from_top { bit + WORD_BITS - width } else { bit };
                        places.extend((0..width).map(|bit| {
                            (group(bit), family[var], Reverse(height(bit)), number, bit)
                        }));
                    }
                    places.sort_unstable();
                    Order(places.into_iter().map(|(.., number, bit)| (number, bit)).collect())
                })
                .into_iter()
                .filter(|order| order.0.len() <= MAX_LEVELS)
                .collect::<Vec<_>>();
        orders.dedup();
        orders
    }
}

/// For each variable, the first of those whose bits are combined or compared with its own.
/// Only these need be interleaved, and keeping the others apart adds their costs instead of multiplying them.
fn families(all: &[Bits<'_>]) -> FxHashMap<Term, Term> {
    let mut parents: FxHashMap<Term, Term> = FxHashMap::default();
    fn root(parents: &mut FxHashMap<Term, Term>, start: Term) -> Term {
        let mut term = start;
        while let Some(parent) = parents.get(&term) {
            term = *parent;
        }
        if term != start {
            parents.insert(start, term);
        }
        term
    }
    for term in all {
        let mut joined = term.args();
        match term.prim() {
            Some(Prim::Trunc(_) | Prim::ZExt(_) | Prim::SExt(_)) => joined.push(*term),
            _ if joined.last().is_none_or(|last| last.width() == 1) => continue,
            Some(Prim::Ite) => joined[0] = *term,
            _ => joined.extend((term.width() > 1).then_some(*term)),
        }
        joined.retain(|x| x.as_const().is_none());
        for pair in joined.windows(2) {
            let (a, b) = (root(&mut parents, pair[0].term), root(&mut parents, pair[1].term));
            if a != b {
                parents.insert(a.max(b), a.min(b));
            }
        }
    }
    all.iter().filter(|x| x.is_var()).map(|var| (var.term, root(&mut parents, var.term))).collect()
}

/// The set of inputs that meet the conditions given so far.
pub(super) struct Solutions {
    diagram: Diagram,
    order: Order,
    var_count: usize,
    wires: FxHashMap<Term, Rc<Wires>>,
    set: Edge,
}

impl Solutions {
    pub fn new(arena: &Arena, order: Order, steps: u64) -> Solutions {
        let (terms, mut diagram) = (arena.terms(), Diagram::new(steps));
        let mut vars: FxHashMap<Term, Wires> = FxHashMap::default();
        for (level, (number, bit)) in order.0.iter().enumerate() {
            let var = terms.vars()[*number];
            let wires = vars.entry(var).or_insert_with(|| vec![FALSE; terms.width(var) as usize]);
            wires[*bit as usize] = diagram.var(level as u32);
        }
        let wires = vars.into_iter().map(|(var, wires)| (var, Rc::new(wires))).collect();
        Solutions { diagram, order, var_count: terms.vars().len(), wires, set: TRUE }
    }

    /// Keeps the inputs that meet `condition`, which is expanded and has no float arithmetic.
    pub fn require(&mut self, condition: Bits<'_>) -> Result<(), Exhausted> {
        // The last conjunct is the claim that fails, and is often false with no help from the others.
        for part in condition.conjuncts().into_iter().rev() {
            if self.set == FALSE {
                break;
            }
            for term in part.arena.reachable(&[part]) {
                if !self.wires.contains_key(&term.term) {
                    let wires = self.evaluate(term)?;
                    self.wires.insert(term.term, Rc::new(wires));
                }
            }
            self.set = self.diagram.and(self.set, self.wires[&part.term][0])?;
        }
        Ok(())
    }

    /// About how many inputs are left.
    pub fn count(&self) -> f64 {
        self.diagram.density(self.set) * (self.order.0.len() as f64).exp2()
    }

    /// A value for each variable, if any input is left.
    pub fn least(&self) -> Option<Vec<Word>> {
        let mut values = vec![Word::ZERO; self.var_count];
        for level in self.diagram.least_solution(self.set)? {
            let (number, bit) = self.order.0[level as usize];
            values[number] |= Word::ONE << bit;
        }
        Some(values)
    }

    fn evaluate(&mut self, term: Bits<'_>) -> Result<Wires, Exhausted> {
        let width = term.width() as usize;
        if let Some(word) = term.as_const() {
            return Ok((0..width as u32).map(|bit| Edge::of(word >> bit & 1 == 1)).collect());
        }
        let args: Vec<Rc<Wires>> =
            term.args().iter().map(|x| self.wires[&x.term].clone()).collect();
        let (a, b) = (&args[0][..], &args[args.len() - 1][..]);
        let circuit = &mut self.diagram;
        let sign = |wires: &[Edge]| wires[wires.len() - 1];
        Ok(match term.prim() {
            Some(Prim::Not) => complement(a),
            Some(Prim::And) => circuit.each(a, b, Diagram::and)?,
            Some(Prim::Or) => circuit.each(a, b, Diagram::or)?,
            Some(Prim::Xor) => circuit.each(a, b, Diagram::xor)?,
            Some(Prim::Add) => circuit.add(a, b, FALSE)?,
            Some(Prim::Sub) => circuit.add(a, &complement(b), TRUE)?,
            Some(Prim::Mul) => circuit.multiply(a, b)?,
            Some(Prim::UDiv) => circuit.divide(a, b)?.0,
            Some(Prim::URem) => circuit.divide(a, b)?.1,
            Some(prim @ (Prim::SDiv | Prim::SRem)) => {
                let (x, y) = (circuit.negate_if(a, sign(a))?, circuit.negate_if(b, sign(b))?);
                let (quotient, remainder) = circuit.divide(&x, &y)?;
                let differ = circuit.xor(sign(a), sign(b))?;
                match prim {
                    Prim::SDiv => circuit.negate_if(&quotient, differ)?,
                    _ => circuit.negate_if(&remainder, sign(a))?,
                }
            }
            Some(Prim::Shl) => reversed(&circuit.shift_down(&reversed(a), b, FALSE)?),
            Some(Prim::LShr) => circuit.shift_down(a, b, FALSE)?,
            Some(Prim::AShr) => circuit.shift_down(a, b, sign(a))?,
            Some(Prim::Eq) => vec![!circuit.differ(a, b)?],
            Some(Prim::Ult) => vec![circuit.less(a, b)?],
            Some(Prim::Slt) => {
                let (less, differ) = (circuit.less(a, b)?, circuit.xor(sign(a), sign(b))?);
                vec![circuit.xor(less, differ)?]
            }
            Some(prim @ (Prim::UMulOverflows | Prim::SMulOverflows)) => {
                let fill = |x: &[Edge]| if prim == Prim::SMulOverflows { sign(x) } else { FALSE };
                let double = |x: &[Edge]| resized(x, 2 * a.len(), fill(x));
                let product = circuit.multiply(&double(a), &double(b))?;
                vec![circuit.differ(&product, &double(&product[..a.len()]))?]
            }
            Some(Prim::Ite) => circuit.select(a[0], &args[1], b)?,
            Some(Prim::ZExt(_) | Prim::Trunc(_)) => resized(a, width, FALSE),
            Some(Prim::SExt(_)) => resized(a, width, sign(a)),
            _ => return Err(Exhausted),
        })
    }
}

fn complement(a: &[Edge]) -> Wires {
    a.iter().map(|bit| !*bit).collect()
}

fn reversed(a: &[Edge]) -> Wires {
    a.iter().rev().copied().collect()
}

fn resized(a: &[Edge], width: usize, fill: Edge) -> Wires {
    let mut wires = a.to_vec();
    wires.resize(width, fill);
    wires
}

/// Circuits on words, least significant bit first.
impl Diagram {
    fn each(
        &mut self,
        a: &[Edge],
        b: &[Edge],
        mut gate: impl FnMut(&mut Diagram, Edge, Edge) -> Result<Edge, Exhausted>,
    ) -> Result<Wires, Exhausted> {
        a.iter().zip(b).map(|(a, b)| gate(self, *a, *b)).collect()
    }

    fn select(&mut self, test: Edge, a: &[Edge], b: &[Edge]) -> Result<Wires, Exhausted> {
        self.each(a, b, |diagram, a, b| diagram.choose(test, a, b))
    }

    fn differ(&mut self, a: &[Edge], b: &[Edge]) -> Result<Edge, Exhausted> {
        self.each(a, b, Diagram::xor)?.into_iter().try_fold(FALSE, |any, bit| self.or(any, bit))
    }

    fn less(&mut self, a: &[Edge], b: &[Edge]) -> Result<Edge, Exhausted> {
        a.iter().zip(b).try_fold(FALSE, |below, (a, b)| {
            let differ = self.xor(*a, *b)?;
            self.choose(differ, *b, below)
        })
    }

    fn add(&mut self, a: &[Edge], b: &[Edge], mut carry: Edge) -> Result<Wires, Exhausted> {
        self.each(a, b, |diagram, a, b| {
            let differ = diagram.xor(a, b)?;
            let sum = diagram.xor(differ, carry)?;
            carry = diagram.choose(differ, carry, a)?;
            Ok(sum)
        })
    }

    fn negate_if(&mut self, a: &[Edge], test: Edge) -> Result<Wires, Exhausted> {
        let flipped = self.select(test, &complement(a), a)?;
        self.add(&flipped, &vec![FALSE; a.len()], test)
    }

    fn multiply(&mut self, a: &[Edge], b: &[Edge]) -> Result<Wires, Exhausted> {
        let mut product = vec![FALSE; a.len()];
        for (place, bit) in b.iter().enumerate().filter(|(_, bit)| **bit != FALSE) {
            let sum = self.add(&product[place..], a, FALSE)?;
            let high = self.select(*bit, &sum, &product[place..])?;
            product[place..].copy_from_slice(&high);
        }
        Ok(product)
    }

    /// The quotient and remainder, by long division.
    fn divide(&mut self, a: &[Edge], b: &[Edge]) -> Result<(Wires, Wires), Exhausted> {
        let (mut quotient, mut remainder) = (vec![FALSE; a.len()], vec![FALSE; a.len()]);
        for place in (0..a.len()).rev() {
            // The remainder has fewer bits than have been brought down, so none is lost here.
            remainder.pop();
            remainder.insert(0, a[place]);
            quotient[place] = !self.less(&remainder, b)?;
            let reduced = self.add(&remainder, &complement(b), TRUE)?;
            remainder = self.select(quotient[place], &reduced, &remainder)?;
        }
        Ok((quotient, remainder))
    }

    fn shift_down(&mut self, a: &[Edge], amount: &[Edge], fill: Edge) -> Result<Wires, Exhausted> {
        let (stages, beyond) = amount.split_at(a.len().next_power_of_two().ilog2() as usize);
        let too_far = beyond.iter().try_fold(FALSE, |any, bit| self.or(any, *bit))?;
        let mut value = a.to_vec();
        for (stage, bit) in stages.iter().enumerate() {
            let moved = resized(&value[1 << stage..], a.len(), fill);
            value = self.select(*bit, &moved, &value)?;
        }
        self.select(too_far, &vec![fill; a.len()], &value)
    }
}
