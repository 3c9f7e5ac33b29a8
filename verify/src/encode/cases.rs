//! Splits a goal by the value of one of its terms. A shift or a product by a constant is little more than wires.

use crate::Query;
use crate::encode::Hidden;
use plumb_ir::{Prim, Term, Terms, Word, low_mask};

/// A term of a query with no open width, and the values of it that get a case of their own.
pub(crate) struct Split {
    term: Term,
    values: Vec<Word>,
}

pub(crate) fn is_shift(prim: Prim) -> bool {
    matches!(prim, Prim::Shl | Prim::LShr | Prim::AShr)
}

/// The last operands of the `wanted` primitives under `goal` that are not constants, variables first.
fn operands(terms: &Terms, goal: Term, is_wanted: impl Fn(Prim) -> bool) -> Vec<Term> {
    let users = terms
        .reachable(&[goal])
        .into_iter()
        .filter(|term| terms.prim(*term).is_some_and(&is_wanted));
    let mut operands = Vec::from_iter(users.flat_map(|user| {
        let first = usize::from(!terms.prim(user).is_some_and(Prim::is_commutative));
        terms.args(user)[first..].to_vec()
    }));
    operands.retain(|operand| terms.as_const(*operand).is_none());
    operands.sort_by_key(|operand| (!terms.is_var(*operand), *operand));
    operands.dedup();
    operands
}

impl Split {
    /// One for each amount that `goal` shifts by.
    pub fn by_amounts(terms: &Terms, goal: Term) -> Vec<Split> {
        let split = |term| Split { term, values: (0..terms.width(term)).map(Word::from).collect() };
        operands(terms, goal, is_shift).into_iter().map(split).collect()
    }

    /// Some for each variable that is a factor or a divisor: by the powers of two, and by what multiplying
    /// turns into one shift and one sum.
    pub fn by_powers(terms: &Terms, goal: Term) -> Vec<Split> {
        let families: [fn(Word) -> Word; 4] =
            [|it| it, Word::wrapping_neg, |it| it - 1, |it| it + 1];
        let mut factors = operands(terms, goal, |prim| Hidden::Arithmetic.hides(prim));
        factors.retain(|term| terms.is_var(*term));
        let shifts = !Split::by_amounts(terms, goal).is_empty();
        let families = families.into_iter().take(if shifts { usize::MAX } else { 1 });
        let split = |(family, term): (fn(Word) -> Word, Term)| {
            let width = terms.width(term);
            let values = (0..width).map(|it| family(Word::ONE << it) & low_mask(width));
            Split { term, values: values.collect() }
        };
        families
            .flat_map(|family| factors.iter().map(move |term| (family, *term)))
            .map(split)
            .collect()
    }

    /// `goal` where the term has none of the values, and then where it has each.
    fn case(&self, terms: &mut Terms, goal: Term, at: usize) -> Term {
        let Some(at) = at.checked_sub(1) else {
            let each = Vec::from_iter(self.values.iter().map(|value| terms.is(self.term, *value)));
            let any = terms.any_of(each);
            return terms.and_not(goal, any);
        };
        let value = terms.constant(terms.width(self.term), self.values[at]);
        let (has_value, there) =
            (terms.eq(self.term, value), terms.substitute(goal, &[(self.term, value)]));
        terms.and(has_value, there)
    }

    /// Queries on the same variables that between them have each solution of `query`. The first has the values
    /// that get no case. In the others, a shift that remains is split too, within the one query.
    pub fn cases(&self, query: &Query) -> impl Iterator<Item = Query> {
        (0..=self.values.len()).map(|at| {
            let mut terms = query.terms.clone();
            // What the value makes a constant must be one, for the encoding in integers.
            terms.is_verbatim = false;
            let mut goal = self.case(&mut terms, query.goal, at);
            if let Some(inner) =
                Split::by_amounts(&terms, goal).first().filter(|it| at > 0 && terms.is_var(it.term))
            {
                let each = Vec::from_iter(
                    (0..=inner.values.len()).map(|at| inner.case(&mut terms, goal, at)),
                );
                goal = terms.any_of(each);
            }
            Query::within(terms, goal)
        })
    }
}
