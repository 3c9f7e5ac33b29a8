//! An op's signature: its operands, results, type variables and shapes.

use super::expr::Scope;
use super::op::dialect_default;
use super::{Item, Lowerer, Result};
use crate::syntax::{Kind, Node};
use plumb_ir::{
    Builtin, Elem, Expr, ExprKind, Extent, MAX_OPEN_VARS, Meaning, Move, OpDef, Param, Scalar,
    ShapeSet, Signedness, TypeClass, TypeSet, TypeVar,
};

const DEFAULT_COST: u32 = 10;

/// The type variables of an op: those after `for`, and one for each static number and each computed type.
struct Variables<'n, 's> {
    list: Vec<TypeVar>,
    computed: Vec<(usize, &'n Node<'s>)>,
}

impl Variables<'_, '_> {
    fn add(&mut self, name: &str, set: TypeSet) -> Elem {
        self.list.push(TypeVar { name: name.to_owned(), set, description: None, computed: None });
        Elem::Var(self.list.len() - 1)
    }
}

/// The types that a computed one can be, going by its form.
fn possible_types(expr: &Expr, vars: &[TypeVar]) -> Option<TypeSet> {
    let of_declared = |var: &Expr, elem: &dyn Fn(&plumb_ir::TypeDef) -> Option<Elem>| {
        let ExprKind::Local(var) = var.kind else { return None };
        let classes = vars.get(var)?.set.0.iter().map(|class| {
            let TypeClass::Declared(def) = class else { return None };
            Some(match elem(def)? {
                Elem::Fixed(scalar) => vec![TypeClass::One(scalar)],
                Elem::Var(param) => def.types[param].1.0.clone(),
            })
        });
        Some(TypeSet(classes.collect::<Option<Vec<_>>>()?.concat()))
    };
    match &expr.kind {
        ExprKind::Builtin(Builtin::IntType, _) => {
            Some(TypeSet(vec![TypeClass::Ints(Signedness::Signless)]))
        }
        ExprKind::Construct(def, _) => Some(TypeSet(vec![TypeClass::Declared(*def)])),
        ExprKind::Builtin(Builtin::Storage, args) => {
            of_declared(&args[0], &|def| (def.storage.len() == 1).then(|| def.storage[0].1))
        }
        ExprKind::Member(var, name) => {
            of_declared(var, &|def| def.types.iter().position(|it| it.0 == *name).map(Elem::Var))
        }
        _ => None,
    }
}

impl<'s> Lowerer<'_, 's> {
    pub(super) fn signature(
        &mut self,
        name: String,
        item: &Item<'s>,
        items: &[Item<'s>],
    ) -> Result<OpDef> {
        let node = &item.node;
        let mut vars = Variables { list: self.type_variables(node)?, computed: Vec::new() };
        let mut lists = node.all(Kind::params);
        let operands = lists.next().map_or(&[][..], |params| &params.children);
        let params = self.each(operands, |lowerer, param| lowerer.param(param, &mut vars));
        let results = match lists.next() {
            Some(results) if results.children.is_empty() => {
                self.fail(results.span, "an op needs a result")
            }
            Some(results) => {
                self.each(&results.children, |lowerer, result| lowerer.param(result, &mut vars))
            }
            None => self
                .param_type("result", node.get(Kind::param_type), &mut vars)
                .map(|result| vec![result]),
        };
        let (params, results) = (params?, results?);
        let type_vars = self.compute(vars, &params, node)?;
        let shapes = self
            .only_clause(node, Kind::SHAPES)?
            .or_else(|| dialect_default(item, item.owner, items, Kind::SHAPES));
        let mut def = OpDef {
            name,
            span: node.get(Kind::name).span,
            params,
            results,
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
            associative: node.clauses(Kind::ASSOCIATIVE).count() > 0,
            in_bounds: node.clauses(Kind::IN_BOUNDS).count() > 0,
            partial: node.clauses(Kind::PARTIAL).count() > 0,
            packed: None,
            cost: DEFAULT_COST,
            computed_cost: None,
            constants: Vec::new(),
            assumes: Vec::new(),
        };
        self.each(node.names(), |lowerer, mode| lowerer.add_mode(&mut def, mode))?;
        if let Some(clause) = self.only_clause(node, Kind::IS)? {
            def.meaning = match (&clause.children[1], clause.names()) {
                (name, lanes) if name.text == "reduce" => self.reduction(&def, name, lanes)?,
                (name, []) => self.special_meaning(&def, name)?,
                (_, names) => return self.fail(names[0].span, "only `is reduce` names lanes"),
            };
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
        self.settle_extents(&mut def, operands)?;
        self.check_chain(&def)?;
        self.check_signature(&def)?;
        Ok(def)
    }

    /// The variables after `for`.
    pub(super) fn type_variables(&mut self, node: &Node<'s>) -> Result<Vec<TypeVar>> {
        let bounds = node.find(Kind::bounds).into_iter().flat_map(|bounds| bounds.all(Kind::bound));
        self.each(bounds, |lowerer, bound| {
            Ok(TypeVar {
                name: bound.get(Kind::name).text.to_owned(),
                set: lowerer.type_set(bound.get(Kind::type_set))?,
                description: bound.find(Kind::string).map(Node::unquoted),
                computed: None,
            })
        })
    }

    fn param<'n>(&mut self, node: &'n Node<'s>, vars: &mut Variables<'n, 's>) -> Result<Param> {
        let mut param =
            self.param_type(node.get(Kind::name).text, node.get(Kind::param_type), vars)?;
        param.is_attr = node.has(Kind::ATTR);
        if param.number.is_some() && !param.is_attr {
            return self.fail(node.span, "only an `attr` can be a static number");
        }
        if node.has(Kind::BROADCAST) {
            param.extent = Extent::Broadcast;
        } else if param.is_attr || node.has(Kind::SINGLE) {
            param.extent = Extent::Scalar;
        }
        Ok(param)
    }

    pub(super) fn elem(&mut self, name: &Node<'s>, vars: &[TypeVar]) -> Result<Elem> {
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

    fn param_type<'n>(
        &mut self,
        name: &str,
        node: &'n Node<'s>,
        vars: &mut Variables<'n, 's>,
    ) -> Result<Param> {
        let (written, mut number) = (&node.children[0], None);
        let args = written.find(Kind::arguments).map(|arguments| &arguments.children[..]);
        let (elem, extent) = match (written.find(Kind::name).map_or("", |head| head.text), args) {
            ("bool_like", Some([model])) => {
                self.element(model, vars).map(|_| (Elem::Fixed(Scalar::BOOL), Extent::Same))?
            }
            ("like", Some([model, elem])) => {
                (self.element(model, vars).and(self.element(elem, vars))?, Extent::Same)
            }
            ("number", None | Some([_])) if vars.list.iter().all(|var| var.name != "number") => {
                number = args.map_or(Some(Scalar::int(64)), |it| Scalar::from_name(it[0].text));
                if !number.is_some_and(|ty| ty.is_int() && (32..=64).contains(&ty.bits(64))) {
                    return self.fail(node.span, "a number is written with an integer type of 32 to 64 bits, as in `number(i32)`");
                }
                (
                    vars.add(name, TypeSet(vec![TypeClass::Numbers(Scalar::MAX_WIDTH)])),
                    Extent::Scalar,
                )
            }
            _ => self.element(written, vars).map(|elem| {
                (elem, if let Elem::Var(_) = elem { Extent::Same } else { Extent::Scalar })
            })?,
        };
        let extent = match node.find(Kind::or_scalar) {
            Some(scalar) if self.elem(&scalar.children[0], &vars.list)? == elem => {
                Extent::SameOrScalar
            }
            Some(scalar) => {
                return self.fail(scalar.span, "the scalar must have the same element type");
            }
            None => extent,
        };
        Ok(Param { name: name.to_owned(), elem, extent, is_attr: false, number, span: node.span })
    }

    /// A type, a variable, or a computed type, which gets a variable of its own.
    fn element<'n>(&mut self, written: &'n Node<'s>, vars: &mut Variables<'n, 's>) -> Result<Elem> {
        let written = written.innermost();
        if written.kind == Kind::name && !written.text.contains('.') {
            return self.elem(written, &vars.list);
        }
        if let Some((var, _)) = vars.computed.iter().find(|(_, known)| known.text == written.text) {
            return Ok(Elem::Var(*var));
        }
        vars.computed.push((vars.list.len(), written));
        Ok(vars.add(&format!("`{}`", written.text), TypeSet::default()))
    }

    /// Lowers the computed types, which see the stated variables and the static numbers.
    fn compute(
        &mut self,
        vars: Variables<'_, 's>,
        params: &[Param],
        node: &Node<'s>,
    ) -> Result<Vec<TypeVar>> {
        let Variables { mut list, computed } = vars;
        if list.len() > MAX_OPEN_VARS {
            return self.fail(
                node.get(Kind::name).span,
                format!("an op may have up to {MAX_OPEN_VARS} types that vary"),
            );
        }
        let numbers = params
            .iter()
            .map(|it| if it.number.is_some() { it.name.clone() } else { String::new() });
        let mut scope = Scope::of(list.iter().map(|var| var.name.clone()).chain(numbers));
        for (var, written) in computed {
            let expr = self.expr(written, &mut scope)?;
            let Some(set) = possible_types(&expr, &list).filter(|set| !set.0.is_empty()) else {
                let help = "the type functions are `bool_like(T)`, `like(T, ELEMENT)`, `int(WIDTH)`, `storage(T)`, \
                            `T.PARAMETER` and `dialect.type(...)`";
                return Err(self.advise(written.span, "this is no type", help.to_owned()));
            };
            (list[var].set, list[var].computed) = (set, Some(expr));
        }
        Ok(list)
    }
}
