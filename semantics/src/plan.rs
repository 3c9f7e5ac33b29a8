//! A rule at given types: its guard, and the ops that it builds.

use crate::Lemma;
use plumb_ir::{
    Fact, Layout, Modes, OpKey, PatternKind, Registry, Rule, Scalar, Span, Term, TermKind, Terms,
    Type,
};

#[derive(Clone, Debug)]
pub struct Plan {
    pub terms: Terms,
    /// The value of each of the rule's type variables.
    pub vars: Vec<Scalar>,
    /// The type of each pattern node.
    pub types: Vec<Type>,
    pub layout: Layout,
    /// The variables that stand for what was matched.
    pub inputs: Vec<(Input, Term)>,
    /// The fields of each pattern node that is an op.
    pub modes: Vec<Vec<Term>>,
    /// The guards, the pattern's literals, and that each symbolic enum holds one of its cases.
    pub guard: Term,
    /// The right side, operands first. Its types have the shape [`Layout::piece`], or that of an operand.
    pub steps: Vec<Step>,
    /// What replaces the root: one operand, or one for each result.
    pub results: Vec<Operand>,
    /// A transfer function's masks.
    pub facts: Vec<(Fact, Term)>,
    /// The inputs on which an approximate rule's error holds; true for any other rule.
    pub range: Term,
    pub lemmas: Vec<Lemma>,
    /// What the lemmas say of the matched values.
    pub hint: Term,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    /// A lane of the value at this pattern node. Outside [`Plan::range`] and [`Plan::hint`], only constants are read.
    Bits(usize),
    Fact(usize, Fact),
    /// How many uses the value at this node has. This and those below are `i32`.
    Uses(usize),
    /// Which lane of the result is looked at.
    Lane,
    /// How many lanes the value at this node has.
    Lanes(usize),
    /// The first lane that the extract or insert at this node moves.
    Position(usize),
    /// The lane of its operands that the shuffle or broadcast at this node has at a place; -1 if there is none.
    Entry(usize, Term),
}

impl Input {
    /// The terms of an entry of [`Plan::inputs`].
    pub(crate) fn terms((input, var): &mut (Input, Term)) -> impl Iterator<Item = &mut Term> {
        let place = if let Input::Entry(_, place) = input { Some(place) } else { None };
        place.into_iter().chain([var])
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// The value at this pattern node, which is never a `Same` node.
    Matched(usize),
    /// A step, and which of its results.
    Step(usize, usize),
}

impl Operand {
    /// Another result of the same step.
    pub fn result(self, index: usize) -> Operand {
        if let Operand::Step(step, _) = self { Operand::Step(step, index) } else { self }
    }
}

/// The value of an `attr`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Immediate {
    /// The constant at this pattern node, which may be opaque.
    Matched(usize),
    Computed(Term),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    pub kind: StepKind,
    pub operands: Vec<Operand>,
    /// The types of its params, then of its results.
    pub types: Vec<Type>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StepKind {
    Op {
        op: OpKey,
        modes: Vec<Term>,
        attrs: Vec<Immediate>,
    },
    /// An op that moves or reduces lanes. Its position is as [`Input::Position`] or [`Input::Entry`] has it.
    Move {
        op: OpKey,
        modes: Vec<Term>,
        position: Option<Term>,
    },
    /// One operand of a matched op that `is construct`, by its lane.
    Element(Term),
    /// Its operand, which is a chain that may hand its own operands to the chain that uses it.
    Spread,
    /// One part of the container of a value.
    Part(u32),
    /// A boundary cast from a container, or from its parts, to the type that it holds.
    Narrow,
    /// A scalar in every lane, by the target's op.
    Splat,
}

impl Immediate {
    pub(crate) fn term(&mut self) -> Option<&mut Term> {
        if let Immediate::Computed(term) = self { Some(term) } else { None }
    }
}

impl StepKind {
    /// The op that it builds, if it is one of the rule's own.
    pub fn op(&self) -> Option<OpKey> {
        if let StepKind::Op { op, .. } | StepKind::Move { op, .. } = self {
            Some(*op)
        } else {
            None
        }
    }

    pub(crate) fn terms(&mut self) -> Vec<&mut Term> {
        match self {
            StepKind::Op { modes, attrs, .. } => {
                modes.iter_mut().chain(attrs.iter_mut().filter_map(Immediate::term)).collect()
            }
            StepKind::Move { modes, position, .. } => modes.iter_mut().chain(position).collect(),
            StepKind::Element(place) => vec![place],
            _ => Vec::new(),
        }
    }
}

impl Step {
    pub fn result(&self, registry: &Registry, result: usize) -> Type {
        match self.kind {
            StepKind::Op { op, .. } => self.types[registry.op(op).params.len() + result],
            _ => self.types[self.types.len() - 1],
        }
    }
}

impl Plan {
    /// One with no guard and no step yet, where the pattern's nodes have these types.
    pub fn empty(rule: &Rule, types: Vec<Type>, layout: Layout) -> Plan {
        let (mut terms, (inputs, modes, steps, results, facts, lemmas)) =
            (Terms::default(), Default::default());
        let (guard, vars) =
            (terms.bool(true), rule.var_nodes().iter().map(|it| types[*it].elem()).collect());
        Plan {
            terms,
            vars,
            types,
            layout,
            inputs,
            modes,
            guard,
            steps,
            results,
            facts,
            range: guard,
            lemmas,
            hint: guard,
        }
    }

    /// The type in which the right side sees the value at a pattern node.
    pub fn piece(&self, node: usize) -> Type {
        crate::matched::piece(&self.types, &self.layout, node)
    }

    /// The variable of `input`, if the rule reads it.
    pub fn input(&self, input: Input) -> Option<Term> {
        self.inputs.iter().find(|(known, _)| *known == input).map(|(_, var)| *var)
    }

    /// Gives each open width's variable its entry in `widths`.
    pub(crate) fn fix_widths(&mut self, widths: &[u32]) {
        self.vars.iter_mut().for_each(|scalar| *scalar = scalar.at_widths(widths));
        for ty in
            self.types.iter_mut().chain(self.steps.iter_mut().flat_map(|step| &mut step.types))
        {
            *ty = ty.with_elem(ty.elem().at_widths(widths));
        }
        for (.., ty) in self.lemmas.iter_mut().flat_map(|lemma| &mut lemma.params) {
            *ty = ty.at_widths(widths);
        }
        self.terms = std::mem::take(&mut self.terms).at_widths(self.roots(), widths);
    }

    /// Whether any value on either side is an `index`.
    pub fn mentions_index(&self) -> bool {
        self.types
            .iter()
            .chain(self.steps.iter().flat_map(|step| &step.types))
            .any(|ty| ty.elem() == Scalar::Index)
    }

    /// Puts the modes of each matched op in the place of their variables. Nothing is elaborated again,
    /// so a known mode cannot make the rule mean something that was not proved.
    pub(crate) fn fix_modes(&mut self, registry: &Registry, rule: &Rule, modes: &[Modes]) {
        let mut known = vec![None; self.terms.vars().len()];
        for ((node, terms), modes) in rule.pattern.iter().zip(&self.modes).zip(modes) {
            let PatternKind::Op(op) = &node.kind else { continue };
            for (field, term) in registry.op(op.op).fields.iter().zip(terms) {
                if let TermKind::Var(number) = self.terms.kind(*term) {
                    known[*number] = Some(field.get(*modes));
                }
            }
        }
        if known.iter().all(Option::is_none) {
            return;
        }
        let symbolic = std::mem::take(&mut self.terms);
        let values = symbolic.vars().iter().zip(known).map(|(var, known)| match known {
            Some(value) => self.terms.constant(symbolic.width(*var), value),
            None => self.terms.var(symbolic.width(*var)),
        });
        let values: Vec<_> = values.collect();
        let roots: Vec<_> = self.roots().into_iter().map(|root| *root).collect();
        let fixed = self.terms.import(&symbolic, &roots, &values);
        self.roots().into_iter().zip(fixed).for_each(|(root, fixed)| *root = fixed);
    }

    fn roots(&mut self) -> Vec<&mut Term> {
        let mut roots = vec![&mut self.guard, &mut self.range, &mut self.hint];
        roots.extend(self.inputs.iter_mut().flat_map(Input::terms));
        roots.extend(self.lemmas.iter_mut().flat_map(Lemma::terms));
        roots.extend(self.modes.iter_mut().flatten());
        roots.extend(self.facts.iter_mut().map(|(_, mask)| mask));
        roots.extend(self.steps.iter_mut().flat_map(|step| step.kind.terms()));
        roots
    }
}
