//! The lemmas that a rule is `using`.

use crate::value::{Val, expected};
use crate::{Elaborator, Result};
use plumb_ir::{FnDef, Scalar, Span, Term};

/// A lemma at the types that it is called with. It must be proved before anything relies on the call.
#[derive(Clone, Debug)]
pub struct Lemma {
    pub name: String,
    /// Its statement.
    pub span: Span,
    /// The variable and the type of each argument that is a value, with its place among the arguments.
    pub params: Vec<(usize, Term, Scalar)>,
    /// That the statement is false, though the lemmas that it uses in turn hold. Those come before it in a list.
    pub goal: Term,
}

impl Lemma {
    pub(crate) fn terms(&mut self) -> impl Iterator<Item = &mut Term> {
        self.params.iter_mut().map(|(_, var, _)| var).chain([&mut self.goal])
    }
}

impl<'a> Elaborator<'a, '_> {
    /// Notes the lemma's goal, on variables of its own, and gives its statement about `args`.
    pub(crate) fn lemma(&mut self, def: &'a FnDef, args: &[(Val<'a>, Span)]) -> Result<Val<'a>> {
        let (mut env, mut params, mut pairs) = (Vec::new(), Vec::new(), Vec::new());
        for (place, (arg, span)) in args.iter().enumerate() {
            if arg.elem().is_none() {
                env.push(arg.clone());
                continue;
            }
            let (bits, scalar) = self.bits_of(arg.clone(), *span)?;
            let var = self.terms.var(self.terms.width(bits));
            env.push(Val::Bits(var, scalar));
            params.push((place, var, scalar));
            pairs.push((var, bits));
        }
        let (body, span) = (self.eval(&def.body, &env, None)?, def.body.span);
        let Val::Tuple(parts) = body else { return Err(expected(span, "a statement", &body)) };
        let parts = parts.iter().map(|part| self.bits_as(part.clone(), Scalar::BOOL, span));
        let parts = parts.collect::<Result<Vec<_>>>()?;
        let used = self.terms.all_of(parts[1..].iter().copied());
        let goal = self.terms.and_not(used, parts[0]);
        self.draft().lemmas.push(Lemma { name: def.name.clone(), span, params, goal });
        Ok(Val::Bits(self.terms.substitute(parts[0], &pairs), Scalar::BOOL))
    }
}
