//! The ops that pass control to a block, into one of their regions, or out of the region around them.

use super::regions::Successors;
use super::{Return, syntax};
use crate::execute::{Executor, Exit, Stop, Symbolic};
use crate::reading::Reading;
use crate::roles::affine;
use crate::walk::{EMPTY, foreign_uses, regions};
use plumb_ir::{ForeignOp, Piece, Prim, Region, Role, RoleDef, Scalar, Term, Type, Value, Word};
use plumb_mlir::{Parts, Token};

pub(super) type Results = Result<Option<Vec<Symbolic>>, Stop>;

pub(super) fn wrong_count() -> Stop {
    Stop::invalid("its operands, cases, successors and results do not fit together")
}

impl<'a> Executor<'a, '_> {
    pub(super) fn exit(&mut self, values: &[Value]) -> Result<Exit, Stop> {
        let results = values.iter().map(|value| self.value(*value)).collect::<Result<_, _>>()?;
        Ok(Exit { state: self.state, results })
    }

    /// Gives the op's results, unless control does not come back to it.
    pub(super) fn control(
        &mut self,
        (op, def, parts): (&'a ForeignOp, &RoleDef, &Parts),
        next: Option<&mut Successors>,
    ) -> Results {
        if op.pieces.iter().any(|piece| matches!(piece, Piece::Argument(_))) {
            return Err(Stop::unsupported("it uses a value that is written below it"));
        }
        let used = foreign_uses(op);
        let conditions = usize::from(def.role != Role::Branch);
        let has_successors = parts.successors().next().is_some();
        let is_hollow = matches!(def.role, Role::If | Role::Switch) && !has_successors;
        let ways = (is_hollow || regions(op).next().is_some(), has_successors);
        match (def.role, next) {
            (Role::Return | Role::Yield | Role::Unreachable, _) if ways != (false, false) => {
                return Err(wrong_count());
            }
            _ if ways.0 && (ways.1 || used.len() != conditions) => return Err(wrong_count()),
            _ if ways.0 => return self.structured(op, def, parts),
            (_, None) => return Err(Stop::invalid("it must be the last op of its block")),
            (Role::Return, _) => {
                let exit = self.listed_exit(&used, parts)?;
                self.frame.returns.push(Return { exit, values: used, origin: op.origin });
            }
            (Role::Yield, Some(next)) => next.yields.push(self.listed_exit(&used, parts)?),
            (Role::Unreachable, _) => {
                let never = self.terms().bool(false);
                self.require(never);
            }
            (_, Some(next)) => {
                let (before, mut rest) = (self.state, &used[conditions..]);
                for (block, condition) in
                    next.blocks.iter().zip(self.conditions(op, def, parts, next.blocks.len())?)
                {
                    let args = &next.region.blocks[*block].args;
                    let (own, others) =
                        rest.split_at_checked(args.len()).ok_or_else(wrong_count)?;
                    (self.state, rest) = (before, others);
                    condition.into_iter().for_each(|it| self.state = self.narrowed(it));
                    if !self.is_dead(self.state) {
                        next.edges[*block].push(self.exit(own)?);
                    }
                }
                rest.is_empty().then_some(()).ok_or_else(wrong_count)?;
            }
        }
        Ok(None)
    }

    /// An exit with `values`, whose types `parts` lists.
    fn listed_exit(&mut self, values: &[Value], parts: &Parts) -> Result<Exit, Stop> {
        let (mut exit, types) = (self.exit(values)?, Vec::from_iter(parts.types()));
        for (result, ty) in
            exit.results.iter_mut().zip(&types).filter(|_| types.len() == values.len())
        {
            *result = self.typed(result.clone(), *ty)?;
        }
        Ok(exit)
    }

    /// That `value`, an `i1`, is true. To choose by poison or undef is undefined behaviour.
    pub(super) fn truth(&mut self, value: Value) -> Result<Term, Stop> {
        let bits = self.chooser_of(value, true)?;
        Ok(self.terms().is(bits, 1u8))
    }

    fn chooser_of(&mut self, value: Value, is_binary: bool) -> Result<Term, Stop> {
        let chooser = match is_binary {
            true => self.value_as(value, Type::scalar(Scalar::BOOL))?,
            false => self.value(value)?,
        };
        let elem = chooser.ty.elem();
        if chooser.ty == crate::execute::untyped() {
            return Err(Stop::unsupported("the type that it chooses by is not known"));
        } else if !chooser.ty.is_scalar() || !elem.is_int() || is_binary && elem != Scalar::BOOL {
            let message = format!("it cannot choose by a value of type {}", chooser.ty);
            return Err(Stop::invalid(message));
        }
        let lane = self.branched_on(chooser.lanes[0])?;
        let is_defined = self.terms().not(lane.poison);
        self.require(is_defined);
        Ok(lane.bits)
    }

    /// For each of `count` blocks or regions, the conditions that lead to it.
    fn conditions(
        &mut self,
        op: &ForeignOp,
        def: &RoleDef,
        parts: &Parts,
        count: usize,
    ) -> Result<Vec<Vec<Term>>, Stop> {
        if def.role == Role::Branch {
            return if count == 1 { Ok(vec![Vec::new()]) } else { Err(wrong_count()) };
        }
        let is_binary = def.role == Role::If;
        let bits =
            self.chooser_of(*foreign_uses(op).first().ok_or_else(wrong_count)?, is_binary)?;
        let width = self.terms().width(bits);
        let (cases, default) = if is_binary {
            (vec![Word::ONE], 1)
        } else {
            parts.cases(&def.attrs[0], count, width).ok_or_else(syntax::unreadable)?
        };
        if cases.len() + 1 != count || default >= count {
            return Err(wrong_count());
        }
        let (terms, mut conditions) = (self.terms(), Vec::new());
        let mut otherwise = terms.bool(true);
        for case in cases {
            let is_case = terms.is(bits, case);
            conditions.push(vec![otherwise, is_case]);
            otherwise = terms.and_not(otherwise, is_case);
        }
        conditions.insert(default, vec![otherwise]);
        Ok(conditions)
    }

    /// An op that runs one of its regions, and gives what that yields.
    fn structured(&mut self, op: &'a ForeignOp, def: &RoleDef, parts: &Parts) -> Results {
        let mut regions: Vec<_> = regions(op).collect();
        for (earlier, at) in parts.empty_braces.iter().enumerate() {
            let written = parts.tokens[..*at].iter().filter(|it| **it == Token::Region).count();
            regions.insert(earlier + written, EMPTY);
        }
        let parts = &parts.with_empty_regions();
        if def.role == Role::If && regions.len() == 1 {
            regions.push(EMPTY);
        }
        let conditions = self.conditions(op, def, parts, regions.len())?;
        self.one_of(op, conditions.into_iter().zip(regions).collect())
    }

    /// Runs the region whose conditions hold. Those of exactly one do.
    fn one_of(&mut self, op: &'a ForeignOp, regions: Vec<(Vec<Term>, &'a Region)>) -> Results {
        let (before, mut yields, mut all_return) = (self.state, Vec::new(), true);
        for (conditions, region) in regions {
            self.state = before;
            conditions.into_iter().for_each(|it| self.state = self.narrowed(it));
            let entered = self.state;
            let exits = self.region(op, region)?;
            let exit = self.merge(exits)?;
            all_return &= self.is_dead(entered)
                || exit.as_ref().is_some_and(|it| it.state.path == entered.path);
            yields.extend(exit);
        }
        let results = self.resume(yields)?;
        if all_return {
            self.state.path = before.path;
        }
        Ok(results)
    }

    pub(super) fn affine_if(&mut self, op: &Reading<'a>) -> Results {
        let set = op.set("condition")?;
        let operands = op.values("operands").iter().map(|it| self.integer(*it, Scalar::Index));
        let operands = operands.collect::<Result<Vec<_>, _>>()?;
        let (dims, symbols) = operands.split_at_checked(set.dims).ok_or_else(wrong_count)?;
        let (mut holds, zero) = (self.terms().bool(true), self.number(0));
        for (expr, is_equation) in &set.constraints {
            let lane = affine::evaluate(self, expr, dims, symbols)?;
            let is_defined = self.terms().not(lane.poison);
            self.require(is_defined);
            let terms = self.terms();
            let fails = match is_equation {
                true => terms.build([lane.bits], |[value]| !value.is_zero()),
                false => terms.apply(Prim::Slt, &[lane.bits, zero]),
            };
            holds = terms.and_not(holds, fails);
        }
        let conditions = [vec![holds], vec![self.terms().not(holds)]];
        let regions = [0, 1].map(|at| op.regions.get(at).map_or(EMPTY, |it| it.region));
        self.one_of(op.op, conditions.into_iter().zip(regions).collect())
    }
}
