//! SMT-LIB text, and Z3 to solve it. Nothing outside this folder knows either.

mod bit_vectors;
mod integers;
mod locate;
mod z3;

pub use locate::{MissingSolver, PINNED_SOLVER, solver_library};
pub(crate) use z3::Solver;

use plumb_ir::{Term, TermKind, Terms, Word};

/// A standalone query. Its names are all made here, so no text of a user's is in it.
pub(crate) struct Script {
    pub text: String,
    /// The numbers of the variables that it declares.
    declared: Vec<usize>,
    var_count: usize,
}

pub(crate) enum Outcome {
    Unsat,
    /// A value for each variable.
    Sat(Vec<Word>),
    Unknown,
}

impl Script {
    fn new(terms: &Terms, order: &[Term], text: String) -> Script {
        let number = |term: &Term| match terms.kind(*term) {
            TermKind::Var(number) => Some(*number),
            _ => None,
        };
        Script {
            text,
            declared: order.iter().filter_map(number).collect(),
            var_count: terms.vars().len(),
        }
    }

    fn model_request(&self) -> String {
        let names: Vec<_> = self.declared.iter().map(|number| format!("v{number}")).collect();
        format!("(get-value ({}))", names.join(" "))
    }

    /// Reads the reply to [`Script::model_request`].
    fn read_model(&self, reply: &str) -> Option<Vec<Word>> {
        let words = reply.split(|c: char| c.is_whitespace() || c == '(' || c == ')');
        let mut words = words.filter(|word| !word.is_empty());
        let mut values = vec![Word::ZERO; self.var_count];
        for number in &self.declared {
            values[*number] = match words.nth(1)? {
                "true" => Word::ONE,
                "false" => Word::ZERO,
                word => match word.split_at_checked(2) {
                    Some(("#x", digits)) => Word::from_str_radix(digits, 16).ok()?,
                    Some(("#b", digits)) => Word::from_str_radix(digits, 2).ok()?,
                    _ => word.parse().ok()?,
                },
            };
        }
        Some(values)
    }
}

/// The symbol for a term that is not a constant.
fn symbol(terms: &Terms, term: Term) -> String {
    match terms.kind(term) {
        TermKind::Var(number) => format!("v{number}"),
        _ => format!("t{}", term.index()),
    }
}
