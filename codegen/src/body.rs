//! One plan as a [`Body`], in which each type and width lists the ways to come by it, the best first.

use crate::form::*;
use plumb_ir::{
    Extent, FloatKind, FloatPrim, Meaning, Move, OpenWidth, Parameter, PatternKind, Prim, Registry,
    Rule, Scalar, Shape, Term, TermKind, Terms, Word,
};
use plumb_semantics::{self as semantics, Immediate, Operand, Plan};
use rustc_hash::FxHashMap;

/// A sum of the widths of variables as one of the widths of their nodes.
pub(crate) fn over_nodes(sum: &OpenWidth, var_nodes: &[usize]) -> Width {
    let add = |all: Width, &(var, factor)| all.plus(factor, &Width::var(var_nodes[var]));
    sum.factors.iter().fold(Width::fixed(sum.offset), add)
}

/// The shape of each of the types of each step.
pub(crate) type StepShapes = Vec<Vec<ShapeOf>>;

pub(crate) fn step_shapes(registry: &Registry, rule: &Rule, plan: &Plan) -> Option<StepShapes> {
    if rule.moves_lanes {
        return moved_shapes(registry, rule, plan);
    }
    let of = |ty: &plumb_ir::Type| {
        let forms = [ShapeOf::Piece, ShapeOf::Scalar, ShapeOf::SingleTensor];
        forms.into_iter().find(|form| is_shape(*form, plan, ty.shape()))
    };
    plan.steps.iter().map(|step| step.types.iter().map(of).collect()).collect()
}

pub(crate) fn is_shape(form: ShapeOf, plan: &Plan, shape: &Shape) -> bool {
    match form {
        ShapeOf::Piece | ShapeOf::Node(_) => *shape == plan.layout.piece,
        ShapeOf::Scalar => *shape == Shape::Scalar,
        ShapeOf::SingleTensor => ShapeKind::of(shape) == ShapeKind::SingleTensor,
    }
}

/// The plan of a rule that moves lanes is on scalars. A move has the shape that its kind gives it, any other op that
/// of its first operand that is no constant, and a constant that of its users.
fn moved_shapes(registry: &Registry, rule: &Rule, plan: &Plan) -> Option<StepShapes> {
    let is_constant = |operand: Operand| match operand {
        Operand::Matched(node) => matches!(rule.pattern[node].kind, PatternKind::Constant(_)),
        Operand::Step(step, _) => plan.steps[step].operands.is_empty(),
    };
    let (mut shapes, mut wanted) = (Vec::new(), FxHashMap::default());
    for step in &plan.steps {
        let of = |operand: Operand| match operand {
            Operand::Matched(node) => ShapeOf::Node(node),
            Operand::Step(step, _) => shapes[step],
        };
        let def = step.kind.op().map(|op| registry.op(op));
        let operands = || def.iter().flat_map(|def| def.operands()).zip(&step.operands);
        let shape = match (&step.kind, def.map(|def| &def.meaning)) {
            (semantics::StepKind::Element(_), _) | (_, Some(Meaning::Reduce(_))) => ShapeOf::Scalar,
            (_, Some(Meaning::Move(Move::Insert { part }))) => of(step.operands[1 - part]),
            (_, Some(Meaning::Move(_))) => ShapeOf::Piece,
            (_, None) => of(step.operands[0]),
            _ => operands()
                .find(|(param, it)| param.extent == Extent::Same && !is_constant(**it))
                .map_or(ShapeOf::Piece, |(_, operand)| of(*operand)),
        };
        for (param, operand) in operands().filter(|(_, it)| is_constant(**it)) {
            let shape = if param.extent == Extent::Scalar { ShapeOf::Scalar } else { shape };
            (*wanted.entry(*operand).or_insert(shape) == shape).then_some(())?;
        }
        shapes.push(shape);
    }
    let of_step = |(at, step): (usize, &semantics::Step)| {
        let shape = wanted.get(&Operand::Step(at, 0)).copied().unwrap_or(shapes[at]);
        let params = step.kind.op().map_or(&[][..], |op| &registry.op(op).params);
        let is_single =
            |at| params.get(at).is_some_and(|it: &plumb_ir::Param| it.extent == Extent::Scalar);
        (0..step.types.len())
            .map(|at| if is_single(at) { ShapeOf::Scalar } else { shape })
            .collect()
    };
    Some(plan.steps.iter().enumerate().map(of_step).collect())
}

pub(crate) struct BodyMaker<'a> {
    pub registry: &'a Registry,
    pub rule: &'a Rule,
    pub plan: &'a Plan,
    pub var_nodes: &'a [usize],
    pub index_bits: u32,
    pub values: Vec<Value>,
    pub made: FxHashMap<Term, ValueId>,
}

impl BodyMaker<'_> {
    /// `None` if it has a type or a value that the form cannot say.
    pub fn body(mut self, shapes: &StepShapes, asks_index: bool) -> Option<Body> {
        let (plan, registry) = (self.plan, self.registry);
        let guards =
            self.conjuncts().into_iter().map(|it| self.value(it)).collect::<Option<_>>()?;
        let steps = plan.steps.iter().zip(shapes).map(|(step, shapes)| self.step(step, shapes));
        let steps = steps.collect::<Option<_>>()?;
        let facts = plan.facts.iter().map(|(fact, mask)| Some((*fact, self.value(*mask)?)));
        let facts = facts.collect::<Option<_>>()?;
        let is_inexact = |value: &Value| matches!(value, Value::Float { prim: FloatPrim::Libm(it), .. } if !it.is_exact());
        (!self.values.iter().any(is_inexact)).then_some(())?;
        let range = match plan.terms.as_bool(plan.range) {
            Some(true) => None,
            _ => Some(self.value(plan.range)?),
        };
        let mut ops = plan.steps.iter().filter_map(|step| step.kind.op());
        let names_index =
            !plan.mentions_index() && (asks_index || ops.any(|op| registry.op(op).names_index()));
        let results = plan.results.clone();
        Some(Body { values: self.values, guards, steps, results, facts, range, names_index })
    }

    /// The parts of the guard, in the order written, with those that ask for known bits last.
    fn conjuncts(&self) -> Vec<Term> {
        let (terms, mut found, mut pending) = (&self.plan.terms, Vec::new(), vec![self.plan.guard]);
        while let Some(term) = pending.pop() {
            if terms.prim(term) == Some(Prim::And) {
                pending.extend(terms.args(term));
            } else if !found.contains(&term) && !self.always_holds(term) {
                found.push(term);
            }
        }
        let is_fact = |var: &Term| matches!(self.input_of(*var), Some(semantics::Input::Fact(..)));
        found.sort_by_cached_key(|term| (terms.reachable(&[*term]).iter().any(is_fact), *term));
        found
    }

    /// Whether it is true, or says only that an enum holds one of its cases.
    fn always_holds(&self, term: Term) -> bool {
        let (terms, order) = (&self.plan.terms, self.plan.terms.reachable(&[term]));
        let is_closed = order.iter().all(|it| !plumb_ir::is_open(terms.width(*it)));
        match Vec::from_iter(order.iter().filter(|it| terms.is_var(**it)))[..] {
            [var] if is_closed && let Some((node, field)) = self.mode_of(*var) => {
                let PatternKind::Op(op) = &self.rule.pattern[node].kind else { return false };
                let mut words = vec![Word::ZERO; terms.len()];
                self.registry.op(op.op).fields[field].values().all(|case| {
                    words[var.index()] = case.into();
                    terms.eval(&order, &mut words);
                    words[term.index()] != 0
                })
            }
            _ => terms.as_bool(term) == Some(true),
        }
    }

    fn input_of(&self, var: Term) -> Option<semantics::Input> {
        self.plan.inputs.iter().find(|(_, known)| *known == var).map(|(input, _)| *input)
    }

    fn mode_of(&self, var: Term) -> Option<(usize, usize)> {
        let mut nodes = self.plan.modes.iter().enumerate();
        nodes.find_map(|(node, fields)| Some((node, fields.iter().position(|it| *it == var)?)))
    }

    fn input(&mut self, var: Term) -> Option<Input> {
        let terms: &Terms = &self.plan.terms;
        if let Some((node, field)) = self.mode_of(var) {
            return Some(Input::Mode(node, field));
        }
        if let Some((parameter, _)) = terms.parameters().find(|(_, known)| *known == var) {
            return Some(match parameter {
                Parameter::OfType(of, index) => Input::Parameter(self.var_nodes[of], index),
                Parameter::Option(name) => Input::Option(name.to_string(), terms.width(var)),
            });
        }
        Some(match self.input_of(var)? {
            semantics::Input::Bits(node) => Input::Bits(node),
            semantics::Input::Fact(node, fact) => Input::Fact(node, fact),
            semantics::Input::Uses(node) => Input::Uses(node),
            semantics::Input::Lane => Input::Lane,
            semantics::Input::Lanes(node) => Input::Lanes(node),
            semantics::Input::Position(node) => Input::Position(node),
            semantics::Input::Entry(node, place) => Input::Entry(node, self.value(place)?),
        })
    }

    /// A literal is made for each use, since two that are equal at these types may differ at others.
    fn value(&mut self, root: Term) -> Option<ValueId> {
        let terms = &self.plan.terms;
        if let Some(word) = terms.as_const(root) {
            self.values.push(Value::Literal(vec![word], self.widths(terms.width(root))));
            return Some(self.values.len() - 1);
        }
        let is_done = |term| self.made.contains_key(&term) || terms.as_const(term).is_some();
        let mut order = terms.walk(&[root], is_done);
        order.retain(|term| !is_done(*term));
        for term in order {
            let value = match terms.kind(term) {
                TermKind::Apply(prim, args) => {
                    let args = args.iter().map(|arg| self.value(*arg)).collect::<Option<_>>()?;
                    self.applied(*prim, args, terms.width(term))
                }
                _ => Value::Input(self.input(term)?),
            };
            self.made.insert(term, self.values.len());
            self.values.push(value);
        }
        Some(self.made[&root])
    }

    fn applied(&self, prim: Prim, args: Vec<ValueId>, width: u32) -> Value {
        match prim {
            Prim::ZExt(_) | Prim::SExt(_) | Prim::Trunc(_) => {
                let is_signed = matches!(prim, Prim::SExt(_));
                Value::Resize { of: args[0], is_signed, width: self.widths(width) }
            }
            Prim::Float(prim, format) => {
                let (prim, to) = match prim {
                    FloatPrim::Convert(to) => {
                        (FloatPrim::Convert(FloatKind::F64), Some(Scalar::Float(to)))
                    }
                    FloatPrim::ToSigned(_) => (FloatPrim::ToSigned(0), Some(Scalar::int(width))),
                    FloatPrim::ToUnsigned(_) => {
                        (FloatPrim::ToUnsigned(0), Some(Scalar::int(width)))
                    }
                    prim => (prim, None),
                };
                let (format, to) = (self.elems(Scalar::Float(format)), to.map(|it| self.elems(it)));
                Value::Float { prim, format, to, args }
            }
            prim => Value::Apply(prim, args),
        }
    }

    /// The nodes that have type variables, or else are containers, each with its element type.
    fn subjects(&self) -> impl Iterator<Item = (usize, Scalar)> {
        self.var_nodes.iter().map(|node| (*node, self.plan.types[*node].elem()))
    }

    fn widths(&self, width: u32) -> Vec<Width> {
        let nodes = self.subjects().filter(|(_, elem)| elem.bits(self.index_bits) == width);
        let (nodes, own) =
            (nodes.map(|it| Width::var(it.0)), over_nodes(&OpenWidth::of(width), self.var_nodes));
        [own].into_iter().chain(nodes).collect()
    }

    fn elems(&self, scalar: Scalar) -> Vec<Elem> {
        let mut found = Vec::new();
        for (node, elem) in self.subjects() {
            found.extend((elem == scalar).then_some(Elem::Of(Subject::Node(node))));
            let params = elem.declared().map_or(&[][..], |declared| &declared.types);
            let params = (0..params.len()).filter(|at| params[*at] == scalar);
            found.extend(params.map(|at| Elem::Of(Subject::TypeParameter(node, at))));
        }
        match scalar {
            Scalar::Opaque(_) => {}
            Scalar::Declared(declared) if !declared.def.values.is_empty() => {}
            Scalar::Declared(declared) => {
                let params = declared.types.iter().map(|it| self.elems(*it).into_iter().next());
                let params = params.collect::<Option<_>>();
                found.extend(params.map(|params| Elem::Declared(declared.def, params)));
            }
            Scalar::Number(width) => found.extend(self.widths(width).into_iter().map(Elem::Number)),
            Scalar::Int(width, signedness) => {
                found.extend((!scalar.is_open()).then_some(Elem::Fixed(scalar)));
                let open = self.widths(width).into_iter().filter(|it| !it.factors.is_empty());
                found.extend(open.map(|width| Elem::Int(width, signedness)));
            }
            _ => found.push(Elem::Fixed(scalar)),
        }
        found
    }

    fn step(&mut self, step: &semantics::Step, shapes: &[ShapeOf]) -> Option<Step> {
        let ty = |maker: &Self, at: usize| {
            let elem = Some(maker.elems(step.types[at].elem())).filter(|it| !it.is_empty())?;
            Some(Ty { shape: shapes[at], elem })
        };
        let values = |maker: &mut Self, terms: &[Term]| {
            terms.iter().map(|term| maker.value(*term)).collect::<Option<Vec<_>>>()
        };
        let mut first_result = step.types.len() - 1;
        let kind = match &step.kind {
            semantics::StepKind::Op { op, modes, attrs } => {
                let (def, modes, mut typed) =
                    (self.registry.op(*op), values(self, modes)?, Vec::new());
                let places = (0..def.params.len()).filter(|at| def.params[*at].is_attr);
                for (attr, at) in attrs.iter().zip(places) {
                    let attr = match (attr, step.types[at].elem()) {
                        (_, Scalar::Opaque(_)) => return None,
                        (_, Scalar::Number(_)) => Attr::Number,
                        (Immediate::Matched(node), _) => Attr::Matched(*node),
                        (Immediate::Computed(term), _) => Attr::Computed(self.value(*term)?),
                    };
                    typed.push((attr, ty(self, at)?));
                }
                first_result = def.params.len();
                StepKind::Op { op: *op, modes, attrs: typed }
            }
            semantics::StepKind::Move { op, modes, position } => {
                let (modes, position) = (values(self, modes)?, values(self, position.as_slice())?);
                StepKind::Move { op: *op, modes, position: position.first().copied() }
            }
            semantics::StepKind::Element(place) => StepKind::Element(self.value(*place)?),
            semantics::StepKind::Spread => StepKind::Spread,
            semantics::StepKind::Part(index) => StepKind::Part(*index),
            semantics::StepKind::Narrow => StepKind::Narrow,
            semantics::StepKind::Splat => StepKind::Splat,
        };
        let results = (first_result..step.types.len()).map(|at| ty(self, at));
        Some(Step {
            kind,
            operands: step.operands.clone(),
            results: results.collect::<Option<_>>()?,
        })
    }
}
