//! What an op's `is` clause and its shapes demand of its signature.

use super::{Lowerer, Result};
use crate::did_you_mean;
use crate::syntax::{Kind, Node};
use plumb_ir::{
    Elem, Extent, Meaning, Move, OpDef, Param, Scalar, ShapeClass, ShapeSet, TypeClass, TypeSet,
};

impl<'s> Lowerer<'_, 's> {
    /// `is reduce(so_far, next)`. Its step gets its clauses later.
    pub(super) fn reduction(
        &mut self,
        def: &OpDef,
        name: &Node<'s>,
        lanes: &[Node<'s>],
    ) -> Result<Meaning> {
        let ([vector], [result], [_, _]) = (&def.params[..], &def.results[..], lanes) else {
            return self.fail(name.span, "a reduction has one operand and one result, and names two lanes, as in `is reduce(a, b)`");
        };
        if vector.is_attr || vector.elem != result.elem {
            return self.fail(name.span, "a reduction gives an element of its operand");
        }
        if lanes[0].text == lanes[1].text {
            return self.fail(lanes[1].span, "these two lanes need different names");
        }
        let extent = Extent::Same;
        let lane = |name: &Node<'_>| Param { name: name.text.to_owned(), extent, ..vector.clone() };
        Ok(Meaning::Reduce(Box::new(OpDef {
            params: lanes.iter().map(lane).collect(),
            results: vec![Param { extent, ..result.clone() }],
            shapes: ShapeSet(vec![ShapeClass::Scalar]),
            variadic: false,
            ..def.clone()
        })))
    }

    pub(super) fn check_chain(&mut self, def: &OpDef) -> Result<()> {
        let is_plain = |param: &Param| !param.is_attr && param.extent == Extent::Same;
        let set = |param: &Param| {
            if let Elem::Var(var) = param.elem { Some(&def.type_vars[var].set) } else { None }
        };
        let declared =
            |set: &TypeSet| set.0.iter().any(|class| matches!(class, TypeClass::Declared(_)));
        let is_literal = |it: &&Param| it.is_attr && set(it).is_some_and(declared);
        if let Some(attr) =
            def.params.iter().find(is_literal).filter(|_| !matches!(def.meaning, Meaning::Constant))
        {
            return self.fail(
                attr.span,
                "only a constant has an `attr` of a declared type: write `storage(T)`",
            );
        }
        match (&def.params[..], &def.results[..]) {
            _ if !def.is_chain() && !def.associative => Ok(()),
            _ if !def.is_chain() => self.fail(def.span, "only an op whose last operand repeats, as in `b: T...`, is `associative`"),
            ([a, b], [_]) if is_plain(a) && is_plain(b) && def.callee().is_none() => {
                let is_alike = a.elem == b.elem || set(a).is_some() && set(a) == set(b);
                match is_alike || !def.associative {
                    true => Ok(()),
                    false => self.fail(def.span, "both operands of an associative op take the same types"),
                }
            }
            _ => self.fail(def.span, "an op that takes any number of operands is defined on two, as in `(a: T, b: T...) -> T`"),
        }
    }

    pub(super) fn special_meaning(&mut self, def: &OpDef, name: &Node<'s>) -> Result<Meaning> {
        let part = usize::from(def.params.get(1).is_some_and(|param| param.name == "part"));
        let kinds = [
            ("constant", Meaning::Constant, 1..=1),
            ("poison", Meaning::Poison, 0..=0),
            ("undef", Meaning::Undef, 0..=0),
            ("cast", Meaning::Cast, 1..=1),
            ("extract", Meaning::Move(Move::Extract), 1..=2),
            ("insert", Meaning::Move(Move::Insert { part }), 2..=3),
            ("broadcast", Meaning::Move(Move::Broadcast), 1..=1),
            ("construct", Meaning::Move(Move::Construct), 1..=usize::MAX),
            ("shuffle", Meaning::Move(Move::Shuffle { undef: false }), 2..=2),
            ("reshape", Meaning::Move(Move::Reshape), 1..=1),
        ];
        let Some((_, meaning, operands)) = kinds.iter().find(|(known, ..)| *known == name.text)
        else {
            let help = did_you_mean(name.text, kinds.iter().map(|(known, ..)| *known));
            return Err(self.advise(name.span, format!("an op cannot be `{}`", name.text), help));
        };
        let is_constant = matches!(meaning, Meaning::Constant);
        let fits = operands.contains(&def.params.len())
            && def.results.len() == 1
            && def.params.iter().all(|param| param.is_attr == is_constant);
        if !fits || is_constant && def.params[0].elem != def.results[0].elem {
            return self.fail(
                name.span,
                format!("this signature does not fit an op that is `{}`", name.text),
            );
        }
        Ok(meaning.clone())
    }

    pub(super) fn settle_extents(&mut self, def: &mut OpDef, operands: &[Node<'s>]) -> Result<()> {
        let misplaced = operands.iter().enumerate().find(|(index, param)| {
            param.has(Kind::repeats)
                && (index + 1 < operands.len()
                    || !matches!(
                        def.meaning,
                        Meaning::Move(Move::Construct) | Meaning::Lanewise(_)
                    ))
        });
        if let Some((_, param)) = misplaced {
            return self.fail(
                param.span,
                "only the last operand may repeat, in an op that has a `value` or `is construct`",
            );
        }
        if def.callee().is_some() || def.signature().all(|param| param.extent == Extent::Scalar) {
            def.shapes = ShapeSet(vec![ShapeClass::Scalar]);
        }
        let is_scalar = def.shapes.0 == [ShapeClass::Scalar];
        for param in def.params.iter_mut().chain(&mut def.results) {
            param.extent = match def.meaning {
                Meaning::Cast | Meaning::Move(_) | Meaning::Reduce(_) => Extent::Free,
                Meaning::Constant => Extent::Same,
                _ if is_scalar => Extent::Same,
                _ => param.extent,
            };
        }
        Ok(())
    }

    pub(super) fn check_signature(&mut self, def: &OpDef) -> Result<()> {
        let shaped = def.signature().find(|param| param.extent != Extent::Scalar);
        for result in &def.results {
            if let (Extent::Scalar, Elem::Fixed(scalar), Some(shaped)) =
                (result.extent, result.elem, shaped)
            {
                let model = def.type_vars.first().map_or("T", |var| &var.name);
                let fix = if scalar == Scalar::BOOL {
                    format!("bool_like({model})")
                } else {
                    format!("like({model}, {scalar})")
                };
                let message = format!(
                    "the result is a scalar {scalar}, but `{}` may be a vector, with a result for each lane",
                    shaped.name
                );
                return Err(self.advise(
                    result.span,
                    message,
                    format!("write `{fix}`, or add `shapes scalar`"),
                ));
            }
            if result.is_attr || !matches!(result.extent, Extent::Same | Extent::Free) {
                return self.fail(result.span, "a result has the shape of its op");
            }
            if def.results.len() > 1
                && matches!(result.elem, Elem::Var(var) if def.type_vars[var].computed.is_none())
                && def.params.iter().all(|param| param.elem != result.elem)
            {
                return self.fail(
                    result.span,
                    "with several results, each one's type must follow from the operands",
                );
            }
        }
        for (index, param) in def.signature().enumerate() {
            if def.signature().take(index).any(|other| other.name == param.name) {
                return self.fail(
                    param.span,
                    format!("two operands or results are named `{}`", param.name),
                );
            }
        }
        if let Some((_, unused)) = def
            .type_vars
            .iter()
            .enumerate()
            .find(|(var, _)| def.signature().all(|param| param.elem != Elem::Var(*var)))
        {
            return self
                .fail(def.span, format!("no operand or result has the type `{}`", unused.name));
        }
        let takes_lane = matches!(def.meaning, Meaning::Move(Move::Extract | Move::Insert { .. }))
            && def.position.is_none();
        if def.in_bounds && !takes_lane {
            return self.fail(
                def.span,
                "only an extract or insert whose lane is an operand is `in_bounds`",
            );
        }
        match &def.params[..] {
            _ if def.type_vars.iter().any(|var| var.set == TypeSet::default()) => {
                self.fail(def.span, "a set of types is empty")
            }
            [one, other, ..]
                if (one.elem, one.extent) == (other.elem, other.extent)
                    && !one.is_attr
                    && !other.is_attr =>
            {
                Ok(())
            }
            _ if def.commutative => {
                self.fail(def.span, "a commutative op starts with two operands of one type")
            }
            _ => Ok(()),
        }
    }
}
