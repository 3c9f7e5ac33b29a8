//! Builds a function: the ops that feed a matched op, and those that use it.

use super::evaluate::is_dynamic;
use crate::generate::dice::Dice;
use plumb_generator::{Instruction, Node, Program, Use};
use plumb_ir::{
    Constant, Meaning, Modes, OpDef, Param, Registry, Scalar, Signedness, Type, Word, low_mask,
};

/// An operand, or the value of an `attr`.
#[derive(Clone)]
pub enum Argument {
    Value(Use),
    Attr(Constant),
}

/// Each method gives `None` where its random choices turn out ill typed.
pub struct MatchBuilder<'a> {
    pub dice: &'a Dice,
    pub registry: &'a Registry,
    /// The case's own dialect.
    dialect: &'a str,
    /// The ops that may use the matched ones, and those that may feed them.
    users: &'a [&'a OpDef],
    producers: &'a [&'a OpDef],
    /// How often, in percent, a value that could be anything is a constant.
    constant_percent: usize,
    program: Program,
}

impl<'a> MatchBuilder<'a> {
    pub fn new(
        dice: &'a Dice,
        registry: &'a Registry,
        dialect: &'a str,
        users: &'a [&'a OpDef],
        producers: &'a [&'a OpDef],
    ) -> Self {
        let (constant_percent, program) = (dice.pick(&[0, 0, 0, 20, 100]), Program::default());
        MatchBuilder { dice, registry, dialect, users, producers, constant_percent, program }
    }

    /// Adds some users of the values to be `returned`. Gives the function's text, and the types of its arguments.
    pub fn finish(mut self, mut returned: Vec<Use>) -> (String, Vec<Type>) {
        for _ in 0..self.dice.below(4) {
            let used = self.dice.pick(&returned);
            let added = if self.dice.chance(35) { self.duplicate() } else { self.user(used) };
            returned.extend(added.into_iter().flatten());
        }
        if self.dice.chance(20) {
            let is_op = |at: &usize| self.program.nodes[*at].instruction().is_some();
            let node = self.dice.choose((0..self.program.nodes.len()).filter(is_op));
            returned.extend(node.map(|node| (node, 0)));
        }
        (self.program.text(self.registry, "f", &returned), self.program.argument_types())
    }

    fn type_of(&self, value: Use) -> Type {
        self.program.type_of(self.registry, value)
    }

    /// A constant whose lanes are random where `word` has none.
    pub fn constant(&self, ty: Type, word: impl Fn(usize) -> Option<Word>) -> Constant {
        let count = ty.shape().lanes().unwrap_or(1).max(1) as usize;
        let lane = |lane| word(lane).unwrap_or_else(|| self.dice.word(ty.elem(), 64));
        let mask = low_mask(ty.elem().bits(64));
        Constant::from_words(ty, (0..count).map(|index| lane(index) & mask).collect())
    }

    /// The op `name` of the case's dialect, or else that of `builtin`.
    fn own_or(&self, builtin: &str, name: &str, own_odds: usize) -> &'a OpDef {
        let dialect = if self.dice.chance(own_odds) { self.dialect } else { builtin };
        self.registry.find_op(&format!("{dialect}.{name}")).expect("both dialects have it")
    }

    pub fn constant_op(&mut self, constant: Constant) -> Option<Use> {
        let ty = constant.ty;
        let is_signless =
            !matches!(ty.elem(), Scalar::Int(_, sign) if sign != Signedness::Signless);
        let def = self.own_or("arith", "constant", if is_signless { 30 } else { 100 });
        ty.shape().has_constants().then_some(())?;
        Some(self.push(def, 0, &[Argument::Attr(constant)], vec![ty])?[0])
    }

    /// A value where any will do.
    pub fn leaf(&mut self, ty: Type) -> Use {
        let made = match self.dice.below(100) {
            roll if roll < self.constant_percent => self.constant_op(self.constant(ty, |_| None)),
            94 | 95 => {
                let poison = self.own_or("ub", "poison", 30);
                self.push(poison, 0, &[], vec![ty]).map(|results| results[0])
            }
            96.. => self.known_value(ty),
            _ if self.dice.chance(if self.producers.is_empty() { 10 } else { 60 }) => {
                let ops = if self.producers.is_empty() { self.users } else { self.producers };
                let (def, input) = (self.dice.pick(ops), self.argument(ty));
                let results = self.apply(def, input).unwrap_or_default();
                results.into_iter().find(|result| self.type_of(*result) == ty)
            }
            _ => None,
        };
        made.unwrap_or_else(|| self.argument(ty))
    }

    fn argument(&mut self, ty: Type) -> Use {
        self.program.push(Node::Argument(ty))
    }

    fn known_value(&self, ty: Type) -> Option<Use> {
        let values = self.program.values(self.registry);
        self.dice.choose(values.filter(|(_, other)| *other == ty).map(|(value, _)| value))
    }

    fn user(&mut self, used: Use) -> Option<Vec<Use>> {
        self.apply(self.dice.pick(self.users), used)
    }

    /// Adds an op with `used` for one operand, and mostly constants for the rest.
    fn apply(&mut self, def: &OpDef, used: Use) -> Option<Vec<Use>> {
        let ty = self.type_of(used);
        (matches!(def.meaning, Meaning::Lanewise(_)) && ty.fields().is_none()).then_some(())?;
        let types =
            plumb_semantics::uniform_types(def, &vec![ty.elem(); def.type_vars.len()], ty.shape());
        plumb_semantics::verify_op(self.registry, def, &[], &types).ok()?;
        let fitting =
            (0..def.params.len()).filter(|at| types[*at] == ty && !def.params[*at].is_attr);
        let place = self.dice.choose(fitting)?;
        let argument = |(at, (param, &ty)): (usize, (&Param, &Type))| {
            let constant = self.constant(ty, |_| None);
            if param.is_attr {
                return Argument::Attr(constant);
            }
            let value = match self.dice.chance(60) {
                _ if at == place => Some(used),
                true => self.constant_op(constant),
                false => self.known_value(ty),
            };
            Argument::Value(value.unwrap_or_else(|| self.argument(ty)))
        };
        let arguments: Vec<_> = def.params.iter().zip(&types).enumerate().map(argument).collect();
        self.push(def, self.random_modes(def), &arguments, types[def.params.len()..].to_vec())
    }

    /// Repeats an op, with its operands swapped or with other modes. Merging the two is seldom right.
    fn duplicate(&mut self) -> Option<Vec<Use>> {
        let is_lanewise =
            |op: &&Instruction| matches!(self.registry.op(op.op).meaning, Meaning::Lanewise(_));
        let mut op = self.dice.choose(self.program.instructions().filter(is_lanewise))?.clone();
        match op.operands[..] {
            [one, other, ..]
                if self.type_of(one) == self.type_of(other) && self.dice.chance(70) =>
            {
                op.operands.swap(0, 1)
            }
            _ => op.modes = self.random_modes(self.registry.op(op.op)),
        }
        Some(self.add(op))
    }

    fn random_modes(&self, def: &OpDef) -> Modes {
        let flags = def.fields.iter().filter(|field| field.is_flag() && self.dice.chance(30));
        let enums = def.fields.iter().filter(|field| !field.is_flag());
        let cases =
            enums.map(|field| field.set(0, self.dice.pick(&Vec::from_iter(field.values()))));
        flags.map(|flag| flag.mask()).chain(cases).sum()
    }

    /// `modes`, with a case for each enum that holds none.
    pub fn valid(&self, def: &OpDef, modes: Modes) -> Modes {
        let wrong = def.fields.iter().filter(|field| !field.values().contains(&field.get(modes)));
        wrong.fold(modes, |modes, field| {
            field.set(modes, self.dice.pick(&Vec::from_iter(field.values())))
        })
    }

    /// Adds an op, and gives its results. Those of a packed op are taken out of its struct.
    pub fn push(
        &mut self,
        def: &OpDef,
        modes: Modes,
        arguments: &[Argument],
        results: Vec<Type>,
    ) -> Option<Vec<Use>> {
        let (mut operands, mut constants, mut types) = (Vec::new(), Vec::new(), Vec::new());
        for argument in arguments {
            types.push(match argument {
                Argument::Value(value) => self.type_of(*operands.push_mut(*value)),
                Argument::Attr(constant) => constants.push_mut(constant.clone()).ty,
            });
        }
        // Only an operand can give an op a dynamic size.
        (!operands.is_empty() || !is_dynamic(results[0])).then_some(())?;
        let mut op = Instruction::new(def, modes, [&types[..], &results].concat(), operands);
        op.attributes.constants = constants.into();
        let values = op.is_valid(self.registry).then(|| self.add(op))?;
        let Some((_, extract)) = def.packed else { return Some(values) };
        let (extract, packed) = (self.registry.op(extract), self.type_of(values[0]));
        let field = |(at, ty)| {
            let mut op = Instruction::new(extract, 0, vec![packed, ty], values.clone());
            op.attributes.position = vec![at];
            self.add(op)[0]
        };
        Some((0..).zip(results).map(field).collect())
    }

    fn add(&mut self, op: Instruction) -> Vec<Use> {
        let (node, _) = self.program.push(Node::Op(op));
        let count = self.program.nodes[node].results(self.registry).len();
        (0..count).map(|result| (node, result)).collect()
    }
}
