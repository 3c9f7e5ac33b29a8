//! Random affine maps, and the ops that apply them.

use super::Composer;
use super::control::slots;
use super::draft::Draft;
use super::operands::{Affine, Range, Value, index};
use itertools::Itertools;
use plumb_ir::RoleDef;

/// The text of an affine expression, and its range.
pub(super) type Expr = (String, Option<Range>);

/// The furthest that a loop with bounded operands may count.
const MAX_SPAN: i64 = 9;

/// How often an expression is drawn before a plain one is taken.
const TRIES: usize = 8;

/// The operands of a map.
#[derive(Clone, Default)]
pub(super) struct Inputs {
    dimensions: Vec<Value>,
    symbols: Vec<Value>,
}

fn constant(number: i64) -> Expr {
    (number.to_string(), Some((number, number)))
}

/// `d0, d1` for a count of two.
pub(super) fn names(letter: char, count: usize) -> String {
    (0..count).map(|at| format!("{letter}{at}")).join(", ")
}

impl Inputs {
    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.dimensions.iter().chain(&self.symbols)
    }

    fn leaves(&self) -> Vec<Expr> {
        let named = |letter, values: &[Value]| {
            Vec::from_iter(
                values.iter().enumerate().map(|(at, it)| (format!("{letter}{at}"), it.range)),
            )
        };
        [named('d', &self.dimensions), named('s', &self.symbols)].concat()
    }

    fn head(&self) -> String {
        format!("({})[{}]", names('d', self.dimensions.len()), names('s', self.symbols.len()))
    }

    pub fn map(&self, results: &[Expr]) -> String {
        format!("affine_map<{} -> ({})>", self.head(), results.iter().map(|it| &it.0).join(", "))
    }
}

/// The range of the least or the greatest of `exprs`.
fn extreme(exprs: &[Expr], pick: fn(i64, i64) -> i64) -> Option<Range> {
    let ranges: Option<Vec<_>> = exprs.iter().map(|it| it.1).collect();
    ranges?.into_iter().reduce(|one, other| (pick(one.0, other.0), pick(one.1, other.1)))
}

impl Composer<'_> {
    /// Up to `most` indices with known ranges, each of which is at least `needed`.
    pub(super) fn inputs(&mut self, needed: Affine, most: usize) -> Option<Inputs> {
        let mut inputs = Inputs::default();
        for _ in 0..self.rng().usize(1..=most) {
            let is_new = |value: &Value| inputs.values().all(|it| it.at != value.at);
            let fits = |it: &Value| it.ty == index() && it.range.is_some() && it.affine >= needed;
            let value = match self.recent(|it| fits(it) && is_new(it)).filter(|_| !self.one_in(6)) {
                Some(value) => value,
                None if (needed == Affine::Invalid || self.scopes.len() == 1)
                    && !self.one_in(5) =>
                {
                    let (most, shift) = (self.pick(&[3, 3, 7, 15])?, self.pick(&[0, 0, -2, -5])?);
                    self.bounded(index(), most).and_then(|it| self.plus(&it, shift))?
                }
                None => {
                    let number = self.rng().i64(-3..=7);
                    self.number(index(), number)
                }
            };
            let is_symbol = value.affine == Affine::Symbol && self.rng().bool();
            if is_symbol { &mut inputs.symbols } else { &mut inputs.dimensions }.push(value);
        }
        Some(inputs)
    }

    /// Each part joins `parts`, so that a later one may repeat it.
    fn expr_of(&mut self, parts: &mut Vec<Expr>, depth: u32) -> Expr {
        if depth == 0 || self.one_in(5) {
            return self.pick(parts).unwrap_or_else(|| constant(0));
        }
        let (text, range) = self.expr_of(parts, depth - 1);
        let by = self.rng().i64(2..=4);
        let expr = match self.rng().u8(..8) {
            0 => {
                let factor = if self.one_in(3) { 1 - by } else { by };
                let scaled =
                    |(a, b): Range| ((a * factor).min(b * factor), (a * factor).max(b * factor));
                (format!("({text} * {factor})"), range.map(scaled))
            }
            1 => (format!("({text} mod {by})"), Some((0, by - 1))),
            2 => (
                format!("({text} floordiv {by})"),
                range.map(|(a, b)| (a.div_euclid(by), b.div_euclid(by))),
            ),
            3 => (
                format!("({text} ceildiv {by})"),
                range.map(|(a, b)| (-(-a).div_euclid(by), -(-b).div_euclid(by))),
            ),
            choice => {
                let (right, other) = match choice {
                    4 | 5 => constant(self.rng().i64(-3..=5)),
                    _ => self.expr_of(parts, depth - 1),
                };
                (
                    format!("({text} + {right})"),
                    range.zip(other).map(|(x, y)| (x.0 + y.0, x.1 + y.1)),
                )
            }
        };
        parts.push_mut(expr).clone()
    }

    fn expr(&mut self, inputs: &Inputs) -> Expr {
        let depth = self.rng().u32(0..=3);
        self.expr_of(&mut inputs.leaves(), depth)
    }

    /// An expression whose value is from `least` to `most`.
    pub(super) fn expr_within(&mut self, inputs: &Inputs, (least, most): Range) -> Expr {
        let fits = |expr: &Expr| expr.1.is_some_and(|(a, b)| a >= least && b <= most);
        let found = (0..TRIES).map(|_| self.expr(inputs)).find(fits);
        found
            .filter(|_| !self.one_in(4))
            .unwrap_or_else(|| constant(self.rng().i64(least.max(0)..=most)))
    }

    /// One bound of a loop: its operands, and one expression or two.
    fn bound(&mut self, range: Range) -> Option<(Inputs, Vec<Expr>)> {
        if self.rng().bool() {
            return Some((Inputs::default(), vec![constant(self.rng().i64(range.0..=range.1))]));
        }
        let inputs = self.inputs(Affine::Dimension, 2)?;
        let count = if self.one_in(4) { 2 } else { 1 };
        let exprs =
            (0..count).map(|_| self.expr_within(&inputs, (range.0.min(-1), range.1))).collect();
        Some((inputs, exprs))
    }
}

/// An op that gives the only result of its map, or the least, or the greatest.
pub(super) fn apply<'a>(this: &mut Composer<'a>, def: &'a RoleDef) -> Option<()> {
    let counter = this.scopes.iter().rev().find_map(|scope| scope.counter.clone());
    let (inputs, exprs) = match counter.filter(|_| def.name == "affine_min" && this.rng().bool()) {
        // The size of a tile, which loop passes simplify.
        Some(values) => {
            let inputs = Inputs { dimensions: values.to_vec(), symbols: Vec::new() };
            (inputs, vec![("d2".into(), None), ("d1 - d0".into(), None)])
        }
        None => {
            let inputs = this.inputs(Affine::Invalid, 3)?;
            let count = if def.name == "affine_apply" { 1 } else { this.rng().usize(1..=3) };
            let exprs = Vec::from_iter((0..count).map(|_| this.expr(&inputs)));
            (inputs, exprs)
        }
    };
    let range = extreme(&exprs, if def.name == "affine_min" { i64::min } else { i64::max });
    let is_valid =
        def.name == "affine_apply" && inputs.values().all(|it| it.affine > Affine::Invalid);
    let name = if def.name == "affine_apply" { "map_operands" } else { "operands" };
    let draft =
        Draft::new(def).operands(name, inputs.values()).attribute("map", inputs.map(&exprs));
    let describe = |value: &mut Value| {
        (value.range, value.affine) =
            (range, if is_valid { Affine::Dimension } else { Affine::Invalid });
    };
    this.emit_with(draft.result(index()), describe).map(drop)
}

pub(super) fn counted_loop<'a>(this: &mut Composer<'a>, def: &'a RoleDef) -> Option<()> {
    let from = if this.rng().bool() {
        (Inputs::default(), vec![constant(0)])
    } else {
        this.bound((-2, 3))?
    };
    let to = if this.scopes.len() == 1 && this.one_in(8) {
        let inputs = Inputs { dimensions: Vec::new(), symbols: vec![this.argument(index())] };
        (inputs.clone(), inputs.leaves())
    } else {
        let most = this.pick(&[2, 4, 4, MAX_SPAN - 2])?;
        this.bound((0, most))?
    };
    let (lower, upper) = (extreme(&from.1, i64::max), extreme(&to.1, i64::min));
    let range = lower.zip(upper).map(|(from, to)| (from.0, (to.1 - 1).max(from.0)));
    let (inits, terminator) = (this.carried(), this.companion(def, "yield")?);
    let draft = (Draft::new(def).operands("lower_bound_operands", from.0.values()))
        .operands("upper_bound_operands", to.0.values())
        .threaded("inits", &inits)
        .attribute("lower_bound_map", from.0.map(&from.1))
        .attribute("upper_bound_map", to.0.map(&to.1))
        .attribute("step", format!("{} : index", this.pick(&[1, 1, 1, 2, 3])?))
        .results(&slots(&inits));
    let arguments = [vec![(index(), None)], slots(&inits)].concat();
    let draft = this.region(draft, &arguments, |this, arguments| {
        this.define(Value { range, affine: Affine::Dimension, ..arguments[0].clone() });
        Some(terminator.threaded("", &this.trip(&inits, &arguments[1..])?))
    })?;
    this.emit(draft)
}

pub(super) fn choice<'a>(this: &mut Composer<'a>, def: &'a RoleDef) -> Option<()> {
    let (inputs, count) = (this.inputs(Affine::Dimension, 2)?, this.rng().usize(1..=2));
    let constraint = |_| {
        let (relation, number) = (if this.one_in(3) { "==" } else { ">=" }, this.rng().i64(0..=3));
        format!("{} - {number} {relation} 0", this.expr(&inputs).0)
    };
    let set =
        format!("affine_set<{} : ({})>", inputs.head(), (0..count).map(constraint).join(", "));
    this.two_ways(Draft::new(def).operands("operands", inputs.values()).attribute("condition", set))
}

fn basis(this: &mut Composer) -> Vec<i64> {
    (0..this.rng().usize(2..=3)).map(|_| this.rng().i64(1..=4)).collect()
}

pub(super) fn delinearize<'a>(this: &mut Composer<'a>, def: &'a RoleDef) -> Option<()> {
    let basis = basis(this);
    let linear = this.index_up_to(basis.iter().product::<i64>() - 1)?;
    let stated = &basis[usize::from(this.one_in(3))..];
    let draft = Draft::new(def).operand("linear_index", &linear).integers("static_basis", stated);
    let draft = draft.results(&vec![(index(), None); basis.len()]);
    this.emit_with(draft, |value| value.range = Some((0, basis[value.at.1] - 1))).map(drop)
}

pub(super) fn linearize<'a>(this: &mut Composer<'a>, def: &'a RoleDef) -> Option<()> {
    let basis = basis(this);
    let indices =
        basis.iter().map(|size| this.index_up_to(size - 1)).collect::<Option<Vec<_>>>()?;
    let stated = &basis[usize::from(this.one_in(3))..];
    let mut draft =
        Draft::new(def).operands("multi_index", &indices).integers("static_basis", stated);
    if draft.has("disjoint") && this.rng().bool() {
        draft = draft.attribute("disjoint", "unit");
    }
    let range = Some((0, basis.iter().product::<i64>() - 1));
    this.emit_with(draft.result(index()), |value| value.range = range).map(drop)
}
