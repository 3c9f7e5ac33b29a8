//! An op at concrete types and modes: its text, and what its definition says of given operands.

use itertools::Itertools;
use plumb_ir::{
    Meaning, ModeDef, ModeKind, Modes, OpDef, Param, Registry, Scalar, Shape, Term, TermKind,
    Terms, Type, Word,
};
use plumb_semantics::{Lane, Machine, Setting};
use plumb_testkit::values::{self, INDEX_BITS};
use plumb_testkit::{Job, dialects};

pub use plumb_testkit::ops_of_mlir_22 as ops;

/// Whether MLIR 22 lacks the mode.
fn is_newer_mode(def: &OpDef, field: &str) -> bool {
    def.dialect() == "arith"
        && (field == "nneg" || field == "roundingmode" && !def.name.ends_with("truncf"))
        || field == "input_unsigned"
}

/// Every typing of `def` over `elems`.
pub fn typings(def: &OpDef, elems: &[Scalar], shape: &Shape) -> Vec<Vec<Type>> {
    let members = |var: &plumb_ir::TypeVar| {
        elems.iter().copied().filter(|elem| var.set.contains(*elem)).collect()
    };
    let choices = values::product(&Vec::from_iter(def.type_vars.iter().map(members))).into_iter();
    let typings = choices.filter_map(|mut vars| {
        plumb_semantics::compute_variables(dialects(), def, &mut vars).ok()?;
        Some(plumb_semantics::uniform_types(def, &vars, shape))
    });
    typings
        .unique()
        .filter(|types| plumb_semantics::verify_op(dialects(), def, &[], types).is_ok())
        .collect()
}

/// Every case of each enum, with no flag and with each of the flags that `wanted` picks.
pub fn modes(def: &OpDef, wanted: impl Fn(&str) -> bool) -> Vec<Modes> {
    let fields = || def.fields.iter().filter(|field| !is_newer_mode(def, &field.name));
    let enums = fields().filter(|field| !field.is_flag());
    let cases = enums.map(|field| field.values().map(|case| field.set(0, case)).collect());
    let flags = fields().filter(|field| field.is_flag() && wanted(&field.name));
    let flags = [0].into_iter().chain(flags.map(|field| field.set(0, 1))).collect();
    let settings: Vec<Vec<Modes>> = values::product(&Vec::from_iter(cases.chain([flags])));
    settings.iter().map(|parts| parts.iter().sum()).collect()
}

#[derive(Clone)]
pub struct Case {
    pub def: &'static OpDef,
    pub types: Vec<Type>,
    pub modes: Modes,
    /// The lane of each `attr`.
    pub attrs: Vec<Word>,
    pub position: Vec<i64>,
}

impl Case {
    /// `def` at these types, in each of `modes`, with corner values for its `attr`s.
    pub fn each(def: &'static OpDef, types: &[Type], modes: &[Modes]) -> Vec<Case> {
        let attrs = def.params.iter().zip(types).filter(|(param, _)| param.is_attr);
        let words = |(param, ty): (&Param, &Type)| match &param.name[..] {
            // LLVM takes only the ten classes of `is.fpclass`.
            "bit" => (0..10).map(|class| Word::ONE << class).collect(),
            _ => values::corners(ty.elem()),
        };
        let attrs = values::product(&attrs.map(words).collect::<Vec<_>>());
        let case = |modes: Modes, attrs: &Vec<Word>| Case {
            def,
            types: types.to_vec(),
            modes,
            attrs: attrs.clone(),
            position: Vec::new(),
        };
        modes.iter().flat_map(|modes| attrs.iter().map(|attrs| case(*modes, attrs))).collect()
    }

    fn params(&self, attrs: bool) -> Vec<Type> {
        let count = self.types.len();
        let params = self.types[..count - self.def.results.len()].iter().enumerate();
        let wanted = params
            .filter(|(at, _)| plumb_semantics::param_at(self.def, count, *at).is_attr == attrs);
        wanted.map(|(_, ty)| *ty).collect()
    }

    pub fn operands(&self) -> Vec<Type> {
        self.params(false)
    }

    /// The results as MLIR has them: one struct, if the op is packed.
    pub fn results(&self) -> Vec<Type> {
        let results = self.types[self.types.len() - self.def.results.len()..].to_vec();
        match self.def.packed {
            Some((kind, _)) => vec![Type::aggregate(kind, results)],
            None => results,
        }
    }

    fn property(&self, mode: &ModeDef) -> Option<String> {
        let fields = &self.def.fields[mode.fields.clone()];
        let value = fields[0].get(self.modes) as usize;
        let (names, number) = match &mode.kind {
            ModeKind::Flag => return (value != 0).then(|| mode.spelling.property.clone()),
            ModeKind::Enum { numbers } => {
                (fields[0].cases[value.checked_sub(1)?].clone(), numbers[value - 1])
            }
            ModeKind::Flags { masks, .. } => {
                let set = fields.iter().zip(masks).filter(|(field, _)| field.get(self.modes) != 0);
                let (names, masks): (Vec<&str>, Vec<u64>) =
                    set.map(|(field, mask)| (&field.name[..], *mask)).unzip();
                (Some(names.join(", ")).filter(|names| !names.is_empty())?, masks.iter().sum())
            }
        };
        let text = mode.spelling.generic.replace("# ", &format!("{number} ")).replace('$', &names);
        Some(format!("{} = {text}", mode.spelling.property))
    }

    /// A function of this one op, in generic form. It is written here so as not to rest on Plumb's printer.
    pub fn function(&self, name: &str) -> String {
        let mut properties: Vec<String> =
            self.def.modes.iter().filter_map(|mode| self.property(mode)).collect();
        for ((param, ty), word) in self.def.attrs().zip(self.params(true)).zip(&self.attrs) {
            properties.push(format!("{} = {}", param.name, values::splat(ty, *word)));
        }
        if let Some(spelling) = &self.def.position {
            let numbers =
                self.position.iter().map(|at| spelling.each.replace('#', &at.to_string()));
            let array = spelling.generic.replace('#', &list(numbers)).replace(": >", ">");
            properties.push(format!("{} = {array}", spelling.property));
        }
        let properties = match (list(properties), self.def.dialect()) {
            (listed, _) if listed.is_empty() => listed,
            // Decorations are no properties, and the dictionary takes those that are.
            (listed, "spirv") => format!("{{{listed}}}"),
            (listed, _) => format!("<{{{listed}}}>"),
        };
        let (operands, results) = (self.operands(), self.results());
        let names =
            |prefix: &str, count: usize| list((0..count).map(|at| format!("%{prefix}{at}")));
        let parameters = list(operands.iter().enumerate().map(|(at, ty)| format!("%a{at}: {ty}")));
        let (given, returned) = (names("a", operands.len()), names("r", results.len()));
        let (op, operands, results) = (&self.def.name, list(operands), list(results));
        format!(
            "func.func @{name}({parameters}) -> ({results}) {{\n  \
               {returned} = \"{op}\"({given}) {properties} : ({operands}) -> ({results})\n  \
               return {returned} : {results}\n}}\n"
        )
    }

    pub fn job(&self, rows: Vec<Vec<Word>>) -> Job {
        Job {
            function: self.function("f"),
            arguments: self.operands(),
            results: self.results(),
            rows,
        }
    }
}

fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// Whether an op's meaning is given lane by lane.
pub fn is_lanewise(def: &OpDef) -> bool {
    !matches!(def.meaning, Meaning::Cast | Meaning::Move(_))
}

/// Evaluates one lane of a case's definition.
pub struct Oracle {
    terms: Terms,
    operands: Vec<Lane>,
    candidates: Vec<Term>,
    values: Vec<Term>,
    /// Each question, and the terms to evaluate for it.
    unspecified: (Term, Vec<Term>),
    admitted: (Term, Vec<Term>),
    /// It is a part of `unspecified`.
    ub: Term,
    slots: Vec<Word>,
}

impl Oracle {
    /// Operands can be poison only if `with_poison`.
    pub fn new(case: &Case, with_poison: bool) -> Oracle {
        let registry: &Registry = dialects();
        let (setting, mut terms) = (Setting::plain(INDEX_BITS), Terms::default());
        let (mut operands, mut attrs) = (Vec::new(), case.attrs.iter());
        let mut args = Vec::new();
        for (param, ty) in case.def.params.iter().zip(&case.types) {
            let width = ty.elem().bits(INDEX_BITS);
            let lane = if param.is_attr {
                let bits = terms.constant(width, *attrs.next().expect("each attr has a value"));
                Lane::defined(&mut terms, bits)
            } else {
                let free = Lane::free(&mut terms, width);
                operands.push(free);
                if with_poison { free } else { Lane::defined(&mut terms, free.bits) }
            };
            args.push(lane);
        }
        let modes = plumb_semantics::mode_terms(&mut terms, case.def, case.modes);
        let machine = Machine::plain(registry, &setting);
        let behaviour =
            plumb_semantics::behaviour(machine, &mut terms, case.def, &case.types, &modes, &args)
                .unwrap_or_else(|refusal| panic!("{refusal}\n{}", case.function("f")));
        let (mut candidates, mut admitted) = (Vec::new(), terms.bool(true));
        for (index, value) in behaviour.values.iter().enumerate() {
            candidates.push(terms.var(terms.width(*value)));
            let admits = behaviour.admits(&mut terms, index, candidates[index]);
            admitted = terms.and(admitted, admits);
        }
        let unspecified = terms.or(behaviour.ub, behaviour.poison);
        Oracle {
            unspecified: (unspecified, terms.reachable(&[unspecified, behaviour.ub])),
            ub: behaviour.ub,
            admitted: (admitted, terms.reachable(&[&behaviour.values[..], &[admitted]].concat())),
            slots: vec![Word::ZERO; terms.len()],
            values: behaviour.values,
            terms,
            operands,
            candidates,
        }
    }

    /// Whether the definition has no transcendental in it.
    pub fn is_exact(&self) -> bool {
        let inexact = |term: &Term| matches!(self.terms.kind(*term), TermKind::Apply(prim, _) if !prim.is_exact());
        !self.admitted.1.iter().any(inexact)
    }

    /// Whether the op is undefined or poison. `None` is a poison operand.
    pub fn is_unspecified(&mut self, row: impl IntoIterator<Item = Option<Word>>) -> bool {
        for (lane, word) in self.operands.iter().zip(row) {
            self.slots[lane.bits.index()] = word.unwrap_or_default();
            self.slots[lane.poison.index()] = word.is_none().into();
        }
        self.terms.eval(&self.unspecified.1, &mut self.slots);
        self.slots[self.unspecified.0.index()] != 0
    }

    pub fn is_undefined(&mut self, row: &[Word]) -> bool {
        self.is_unspecified(row.iter().copied().map(Some)) && self.slots[self.ub.index()] != 0
    }

    /// `Ok` if the op may give `results`, or else the results that it does give.
    pub fn judge(&mut self, row: &[Word], results: &[Word]) -> Result<(), Vec<Word>> {
        for (at, lane) in self.operands.iter().enumerate() {
            self.slots[lane.bits.index()] = row[at];
        }
        for (at, candidate) in self.candidates.iter().enumerate() {
            self.slots[candidate.index()] = results[at];
        }
        self.terms.eval(&self.admitted.1, &mut self.slots);
        match self.slots[self.admitted.0.index()] != 0 {
            true => Ok(()),
            false => Err(self.values.iter().map(|value| self.slots[value.index()]).collect()),
        }
    }
}
