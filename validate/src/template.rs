//! What an op does to one lane, elaborated once and then copied wherever the op stands.

use crate::execute::Split;
use crate::licences::Licences;
use crate::validator::width_of;
use plumb_ir::{FloatPrim, Meaning, Modes, OpDef, Prim, Scalar, Term, Terms, Type};
use plumb_semantics::{
    Behaviour, Lane, Machine, behaviour, cast_lane, join_parts, mode_terms, split_parts,
};
use plumb_verify::reals::Arithmetic;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

/// A variable through which an op's freedom is used. A result becomes its choice if the op allows that
/// value, and is otherwise some value that the op does allow.
#[derive(Clone, Copy)]
pub(crate) struct Choice {
    variable: Term,
    pub width: u32,
    /// `None` if it stands for a poison operand, some value of which may be undefined behaviour.
    pub result: Option<usize>,
}

pub(crate) struct Template {
    terms: Terms,
    args: Vec<Lane>,
    chosen: Form,
    /// The same behaviours, with a variable for each thing that is left open. Those are often single bits.
    open: Form,
    pub choices: Vec<Choice>,
    pub is_cast: bool,
    /// The same op with no flag set, if it has any.
    pub unflagged: Option<Arc<Template>>,
    pub licences: Licences,
    /// The op as float arithmetic, if it is that, in an arena of its own.
    pub arithmetic: Option<(Terms, Arithmetic)>,
    pub params: Vec<Scalar>,
    /// The types of the results.
    pub elems: Vec<Scalar>,
    /// That the op's `ensures` fails of both 0 and 1, which must be impossible.
    unwitnessed: Term,
}

/// Results, and the terms that they are made of.
struct Form {
    applied: Applied,
    order: Vec<Term>,
}

impl Form {
    fn new(terms: &Terms, behaviour: &Behaviour, lanes: Vec<Lane>) -> Form {
        let applied = Applied { lanes, plain: behaviour.values.clone(), ub: behaviour.may_be_ub };
        let roots = applied.lanes.iter().flat_map(|lane| [lane.bits, lane.poison]);
        let roots: Vec<_> = roots.chain(applied.plain.clone()).chain([applied.ub]).collect();
        Form { order: terms.reachable(&roots), applied }
    }
}

/// Each template is made once, so two are equal only if they are one.
impl PartialEq for Template {
    fn eq(&self, other: &Template) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Template {}

impl Hash for Template {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self, state);
    }
}

/// A template at given operands and choices.
#[derive(Clone)]
pub(crate) struct Applied {
    pub lanes: Vec<Lane>,
    /// A value that each result may take, whatever is chosen.
    pub plain: Vec<Term>,
    pub ub: Term,
}

impl Template {
    /// `elems` has one type for each param, then one for each result.
    pub fn of_op(
        machine: Machine<'_>,
        def: &OpDef,
        elems: &[Scalar],
        modes: Modes,
    ) -> Result<Template, String> {
        let mut terms = Terms::default();
        let params = &elems[..def.params.len()];
        let free = |elem: &Scalar| {
            Ok(Lane::free(&mut terms, width_of(*elem, machine.bits(Scalar::Index))?))
        };
        let args = params.iter().map(free).collect::<Result<Vec<_>, String>>()?;
        // Every operand is so already. Saying it here lets a proof about any operands rely on it.
        let valid =
            args.iter().zip(params).map(|(arg, elem)| arg.of_type(machine, &mut terms, *elem));
        let valid = valid.collect::<Result<Vec<_>, _>>().map_err(|refusal| refusal.message)?;
        let types: Vec<_> = elems.iter().copied().map(Type::scalar).collect();
        let mut own = Terms::default();
        let own_modes = mode_terms(&mut own, def, modes);
        let is_lanewise = matches!(def.meaning, Meaning::Lanewise(_));
        let arithmetic =
            is_lanewise.then(|| Arithmetic::of(machine, &mut own, def, &types, &own_modes));
        let arithmetic = arithmetic.flatten().map(|it| (own, it));
        let modes = mode_terms(&mut terms, def, modes);
        let behaviour = behaviour(machine, &mut terms, def, &types, &modes, &valid)
            .map_err(|refusal| refusal.message)?;
        let lanes = behaviour.choose(&mut terms);
        let licences = Licences::of(machine.registry, &mut terms, def, &modes, &behaviour.values);
        Ok(Template {
            licences,
            arithmetic,
            ..Template::new(terms, args, &behaviour, lanes, elems)
        })
    }

    pub fn of_any(elem: Scalar, width: u32) -> Template {
        let mut terms = Terms::default();
        let bits = [terms.var(width), terms.constant(width, 0u8)];
        let [any, zero] = bits.map(|bits| Lane::defined(&mut terms, bits));
        let behaviour = Behaviour::exactly(&mut terms, zero);
        Template::new(terms, Vec::new(), &behaviour, vec![any], &[elem])
    }

    /// A boundary cast, unless it is opaque.
    pub fn of_cast(machine: Machine<'_>, from: Scalar, to: Scalar) -> Option<Template> {
        let mut terms = Terms::default();
        let arg = Lane::free(&mut terms, machine.bits(from));
        let lane = cast_lane(machine, &mut terms, arg, from, to)?;
        let zero = terms.constant(machine.bits(to), 0u8);
        let cleared: Vec<_> = terms.vars()[2..].iter().map(|garbage| (*garbage, zero)).collect();
        let plain = Lane { bits: terms.substitute(lane.bits, &cleared), ..lane };
        let behaviour = Behaviour::exactly(&mut terms, plain);
        let template = Template::new(terms, vec![arg], &behaviour, vec![lane], &[from, to]);
        Some(Template { is_cast: true, ..template })
    }

    pub fn of_part(machine: Machine<'_>, split: Split, index: u32) -> Template {
        let mut terms = Terms::default();
        let whole = Lane::free(&mut terms, machine.bits(split.whole));
        let widths = vec![machine.bits(split.part); split.count as usize];
        let part =
            Lane { bits: split_parts(&mut terms, whole.bits, &widths)[index as usize], ..whole };
        let behaviour = Behaviour::exactly(&mut terms, part);
        Template::new(terms, vec![whole], &behaviour, vec![part], &[split.whole, split.part])
    }

    /// The whole is poison if any part is.
    pub fn of_join(machine: Machine<'_>, split: Split) -> Result<Template, String> {
        let (mut terms, mut elems) = (Terms::default(), vec![split.part; split.count as usize]);
        let parts: Vec<_> =
            elems.iter().map(|it| Lane::free(&mut terms, machine.bits(*it))).collect();
        let bits = join_parts(&mut terms, &Vec::from_iter(parts.iter().map(|part| part.bits)));
        let whole = Lane { bits, poison: terms.any_of(parts.iter().map(|part| part.poison)) };
        let whole = whole.of_type(machine, &mut terms, split.whole).map_err(|it| it.message)?;
        let behaviour = Behaviour::exactly(&mut terms, whole);
        elems.push(split.whole);
        Ok(Template::new(terms, parts, &behaviour, vec![whole], &elems))
    }

    fn new(
        mut terms: Terms,
        args: Vec<Lane>,
        behaviour: &Behaviour,
        mut lanes: Vec<Lane>,
        elems: &[Scalar],
    ) -> Template {
        let open = Form::new(&terms, behaviour, lanes.clone());
        let variables = |terms: &Terms, root: Term| -> Vec<Term> {
            let is_arg = |term| args.iter().any(|arg| [arg.bits, arg.poison].contains(&term));
            let parts = terms.reachable(&[root]).into_iter();
            parts.filter(|term| terms.is_var(*term) && !is_arg(*term)).collect()
        };
        let mut choices = Vec::new();
        for (result, lane) in lanes.iter_mut().enumerate() {
            let width = terms.width(lane.bits);
            let variable = match variables(&terms, lane.bits)[..] {
                [] => continue,
                [only] if terms.width(only) == width => only,
                // One variable stands for all of a result's freedoms.
                _ => {
                    let choice = terms.var(width);
                    let is_allowed = behaviour.admits(&mut terms, result, choice);
                    lane.bits = terms.ite(is_allowed, choice, behaviour.values[result]);
                    choice
                }
            };
            choices.push(Choice { variable, width, result: Some(result) });
        }
        for variable in variables(&terms, behaviour.may_be_ub) {
            choices.push(Choice { variable, width: terms.width(variable), result: None });
        }
        let (chosen, unwitnessed) =
            (Form::new(&terms, behaviour, lanes), terms.not(behaviour.witnessed));
        let (params, elems) = (elems[..args.len()].to_vec(), elems[args.len()..].to_vec());
        Template {
            terms,
            args,
            chosen,
            open,
            choices,
            is_cast: false,
            unflagged: None,
            licences: Licences::default(),
            arithmetic: None,
            params,
            elems,
            unwitnessed,
        }
    }

    /// Whether it makes a value even of poison, and so makes one value of undef.
    pub fn freezes(&self) -> bool {
        self.terms.as_bool(self.open.applied.lanes[0].poison) == Some(false)
    }

    pub fn width_of_param(&self, at: usize) -> u32 {
        self.terms.width(self.args[at].bits)
    }

    pub fn width_of_result(&self, at: usize) -> u32 {
        self.terms.width(self.open.applied.lanes[at].bits)
    }

    /// The position of the choice for a result, if that is free at all.
    pub fn choice_on(&self, result: usize) -> Option<usize> {
        self.choices.iter().position(|choice| choice.result == Some(result))
    }

    /// A new variable for each choice.
    pub fn open_choices(&self, terms: &mut Terms) -> Vec<Term> {
        self.choices.iter().map(|choice| terms.var(choice.width)).collect()
    }

    /// The goal that must be impossible for the definition to be consistent.
    pub fn contradiction(&self) -> (&Terms, Term) {
        (&self.terms, self.unwitnessed)
    }

    pub fn apply(&self, terms: &mut Terms, args: &[Lane], choices: &[Term]) -> Applied {
        let given = self.choices.iter().map(|own| own.variable).zip(choices.iter().copied());
        self.copy(&self.chosen, terms, args, given)
    }

    /// All that the op may do, by the values of new variables.
    pub fn apply_freely(&self, terms: &mut Terms, args: &[Lane]) -> Applied {
        self.copy(&self.open, terms, args, std::iter::empty())
    }

    /// A variable that is neither an operand's nor `given` becomes a new one.
    fn copy(
        &self,
        form: &Form,
        terms: &mut Terms,
        args: &[Lane],
        given: impl Iterator<Item = (Term, Term)>,
    ) -> Applied {
        let lanes = self.args.iter().zip(args);
        let operands =
            lanes.flat_map(|(own, arg)| [(own.bits, arg.bits), (own.poison, arg.poison)]);
        let given: Vec<_> = operands.chain(given).collect();
        let copies = terms.copy(&self.terms, &form.order, |terms, term, parts| {
            match self.terms.prim(term) {
                Some(prim) => without_payload(terms, prim, parts),
                None => given.iter().rfind(|(own, _)| *own == term).map(|(_, given)| *given),
            }
        });
        let copy = |term: Term| copies[&term];
        let lane = |lane: &Lane| Lane { bits: copy(lane.bits), poison: copy(lane.poison) };
        Applied {
            lanes: form.applied.lanes.iter().map(lane).collect(),
            plain: form.applied.plain.iter().copied().map(copy).collect(),
            ub: copy(form.applied.ub),
        }
    }
}

/// A constant that is a number has no payload to choose.
fn without_payload(terms: &Terms, prim: Prim, parts: &[Term]) -> Option<Term> {
    let Prim::Float(FloatPrim::AnyNan, kind) = prim else { return None };
    let is_number = terms.as_const(parts[0]).is_some_and(|word| !kind.to_f64(word).is_nan());
    (is_number || parts[0] == parts[1]).then_some(parts[0])
}
