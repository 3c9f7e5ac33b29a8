//! An op's signature: its operands, results, type variables and shapes.

use super::op::dialect_default;
use super::{Item, Lowerer, Result};
use crate::did_you_mean;
use crate::syntax::{Kind, Node};
use plumb_ir::{
    Elem, Extent, Meaning, Move, OpDef, Param, Scalar, ShapeClass, ShapeSet, TypeSet, TypeVar,
};

const DEFAULT_COST: u32 = 10;

impl<'s> Lowerer<'_, 's> {
    pub(super) fn signature(
        &mut self,
        name: String,
        item: &Item<'s>,
        items: &[Item<'s>],
    ) -> Result<OpDef> {
        let node = &item.node;
        let bounds = node.find(Kind::bounds).into_iter().flat_map(|bounds| bounds.all(Kind::bound));
        let type_vars = self.each(bounds, |lowerer, bound| {
            let (name, set) = (
                bound.get(Kind::name).text.to_owned(),
                lowerer.type_set(bound.get(Kind::type_set))?,
            );
            Ok(TypeVar { name, set, description: bound.find(Kind::string).map(Node::unquoted) })
        })?;
        let mut lists = node.all(Kind::params);
        let operands = lists.next().map_or(&[][..], |params| &params.children);
        let params = self.each(operands, |lowerer, param| lowerer.param(param, &type_vars));
        let results = match lists.next() {
            Some(results) if results.children.is_empty() => {
                self.fail(results.span, "an op needs a result")
            }
            Some(results) => {
                self.each(&results.children, |lowerer, result| lowerer.param(result, &type_vars))
            }
            None => self
                .param_type("result", node.get(Kind::param_type), &type_vars)
                .map(|result| vec![result]),
        };
        let shapes = self
            .only_clause(node, Kind::SHAPES)?
            .or_else(|| dialect_default(item, item.owner, items, Kind::SHAPES));
        let mut def = OpDef {
            name,
            span: node.get(Kind::name).span,
            params: params?,
            results: results?,
            type_vars,
            variadic: operands.iter().any(|param| param.has(Kind::repeats)),
            shapes: shapes.map_or(Ok(ShapeSet::builtin()), |shapes| {
                self.shape_set(shapes.get(Kind::shape_set))
            })?,
            modes: Vec::new(),
            fields: Vec::new(),
            position: None,
            syntax: None,
            conditions: Vec::new(),
            requires: Vec::new(),
            meaning: Meaning::Lanewise(Box::default()),
            commutative: node.clauses(Kind::COMMUTATIVE).count() > 0,
            in_bounds: node.clauses(Kind::IN_BOUNDS).count() > 0,
            partial: node.clauses(Kind::PARTIAL).count() > 0,
            packed: None,
            cost: DEFAULT_COST,
            constants: Vec::new(),
            assumes: Vec::new(),
        };
        if let Some(clause) = self.only_clause(node, Kind::IS)? {
            def.meaning = self.special_meaning(&def, &clause.children[1])?;
            match (&mut def.meaning, clause.after(Kind::ELSE)) {
                (_, None) => {}
                (Meaning::Move(Move::Shuffle { undef }), Some(word)) if word.text == "undef" => {
                    *undef = true
                }
                (_, Some(word)) => {
                    return self.fail(word.span, "only `is shuffle else undef` has an `else`");
                }
            }
        }
        self.each(node.names(), |lowerer, mode| lowerer.add_mode(&mut def, mode))?;
        self.settle_extents(&mut def, operands)?;
        self.check_signature(&def)?;
        Ok(def)
    }

    fn param(&mut self, node: &Node<'s>, vars: &[TypeVar]) -> Result<Param> {
        let mut param =
            self.param_type(node.get(Kind::name).text, node.get(Kind::param_type), vars)?;
        param.is_attr = node.has(Kind::ATTR);
        if node.has(Kind::BROADCAST) {
            param.extent = Extent::Broadcast;
        } else if param.is_attr || node.has(Kind::SINGLE) {
            param.extent = Extent::Scalar;
        }
        Ok(param)
    }

    fn elem(&mut self, name: &Node<'s>, vars: &[TypeVar]) -> Result<Elem> {
        let var = vars.iter().position(|var| var.name == name.text).map(Elem::Var);
        var.or_else(|| Scalar::from_name(name.text).map(Elem::Fixed)).ok_or_else(|| {
            match name.text.starts_with(char::is_uppercase) {
                true => {
                    let help =
                        format!("declare it after the result, as in `for {}: int`", name.text);
                    self.advise(
                        name.span,
                        format!("there is no type variable `{}`", name.text),
                        help,
                    )
                }
                false if self.named_set(name).is_some() => {
                    let help = format!("use a variable, as in `a: T` with `for T: {}`", name.text);
                    self.advise(name.span, "an operand has one type, not a set", help)
                }
                false => self.unknown_type(name),
            }
        })
    }

    fn param_type(&mut self, name: &str, node: &Node<'s>, vars: &[TypeVar]) -> Result<Param> {
        let head = &node.children[0];
        let (elem, extent) = match (head.text, node.names()) {
            (_, []) => self.elem(head, vars).map(|elem| {
                (elem, if let Elem::Var(_) = elem { Extent::Same } else { Extent::Scalar })
            })?,
            ("bool_like", [model]) => {
                self.elem(model, vars).map(|_| (Elem::Fixed(Scalar::BOOL), Extent::Same))?
            }
            ("like", [model, elem]) => {
                (self.elem(model, vars).and(self.elem(elem, vars))?, Extent::Same)
            }
            _ => {
                return self.fail(
                    node.span,
                    "the type functions are `bool_like(T)` and `like(T, ELEMENT)`",
                );
            }
        };
        let extent = match node.find(Kind::or_scalar) {
            Some(scalar) if self.elem(&scalar.children[0], vars)? == elem => Extent::SameOrScalar,
            Some(scalar) => {
                return self.fail(scalar.span, "the scalar must have the same element type");
            }
            None => extent,
        };
        Ok(Param { name: name.to_owned(), elem, extent, is_attr: false, span: node.span })
    }

    fn special_meaning(&mut self, def: &OpDef, name: &Node<'s>) -> Result<Meaning> {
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

    fn settle_extents(&mut self, def: &mut OpDef, operands: &[Node<'s>]) -> Result<()> {
        let misplaced = operands.iter().enumerate().find(|(index, param)| {
            param.has(Kind::repeats)
                && (index + 1 < operands.len()
                    || !matches!(def.meaning, Meaning::Move(Move::Construct)))
        });
        if let Some((_, param)) = misplaced {
            return self
                .fail(param.span, "only the last operand of an op that `is construct` may repeat");
        }
        if def.callee().is_some() || def.signature().all(|param| param.extent == Extent::Scalar) {
            def.shapes = ShapeSet(vec![ShapeClass::Scalar]);
        }
        let is_scalar = def.shapes.0 == [ShapeClass::Scalar];
        for param in def.params.iter_mut().chain(&mut def.results) {
            param.extent = match def.meaning {
                Meaning::Cast | Meaning::Move(_) => Extent::Free,
                Meaning::Constant => Extent::Same,
                _ if is_scalar => Extent::Same,
                _ => param.extent,
            };
        }
        Ok(())
    }

    fn check_signature(&mut self, def: &OpDef) -> Result<()> {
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
                && matches!(result.elem, Elem::Var(_))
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
