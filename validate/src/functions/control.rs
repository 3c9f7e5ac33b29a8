//! Control flow without loops. Every block is executed once, under the condition that it is reached.

use super::pinned::Pins;
use super::{rearrange, retyped, syntax};
use crate::attributes::Name;
use crate::execute::{Executor, Source, Stop, Symbolic, TraceLine};
use crate::walk::{EMPTY, by_dependence, foreign_uses, regions};
use plumb_ir::{
    Block, ForeignOp, Op, Piece, Region, Role, RoleDef, Scalar, Term, Text, Value, Word, post_order,
};
use plumb_mlir::{Parts, Token};
use rustc_hash::FxHashMap;

/// Control passes on, with some values, where `path` holds.
pub(super) struct Exit {
    pub path: Term,
    pub values: Vec<Value>,
    pub results: Vec<Symbolic>,
    pub origin: Text,
}

/// Executes the body of a function, whose arguments have values. `None` if it never returns.
/// `mode` is an attribute around it that may set a floating-point mode.
pub(super) fn run<'a>(
    executor: &mut Executor<'a, '_>,
    (function, body): (&ForeignOp, &'a Region),
    mode: Option<&Name>,
    is_little_endian: bool,
) -> Result<Option<Exit>, Stop> {
    let always = executor.terms().bool(true);
    let pins = Pins::new(mode);
    let mut flow = Flow { executor, is_little_endian, pins, returns: Vec::new(), stops: 0 };
    if !flow.region(function, body, always)?.is_empty() {
        return Err(Stop::invalid("a block of its body does not end in a return or a branch"));
    }
    let returns = std::mem::take(&mut flow.returns);
    let exit = flow.merge(returns)?;
    flow.pins.finish(flow.executor).map(|()| exit)
}

struct Flow<'e, 'a, 'r> {
    executor: &'e mut Executor<'a, 'r>,
    is_little_endian: bool,
    pins: Pins<'e>,
    returns: Vec<Exit>,
    /// How many paths have ended for good.
    stops: usize,
}

/// An op with a declared role, which is reached where `path` holds.
#[derive(Clone, Copy)]
struct Reached<'a> {
    op: &'a Op,
    foreign: &'a ForeignOp,
    def: &'a RoleDef,
    path: Term,
}

impl<'a> Flow<'_, 'a, '_> {
    fn blame(&self, op: &ForeignOp, stop: Stop) -> Stop {
        stop.at(self.executor.side, &op.name, op.origin)
    }

    /// One exit that stands for several, whose paths exclude each other.
    fn merge(&mut self, mut exits: Vec<Exit>) -> Result<Option<Exit>, Stop> {
        let Some(mut merged) = exits.pop() else { return Ok(None) };
        for exit in exits.iter().rev() {
            if !exit.results.iter().map(|it| it.ty).eq(merged.results.iter().map(|it| it.ty)) {
                return Err(Stop::invalid("two paths that meet give values of different types"));
            }
            for (other, taken) in merged.results.iter_mut().zip(&exit.results) {
                *other = self.executor.select(exit.path, taken, other);
            }
            merged.path = self.executor.terms().or(exit.path, merged.path);
        }
        Ok(Some(merged))
    }

    fn exit(&mut self, op: &ForeignOp, values: &[Value], path: Term) -> Result<Exit, Stop> {
        let results = values.iter().map(|value| self.executor.value(*value));
        let results = results.collect::<Result<_, _>>()?;
        Ok(Exit { path, values: values.to_vec(), results, origin: op.origin })
    }

    /// For each block, the blocks that it branches to, in the order written.
    fn successors(&self, region: &Region) -> Result<Vec<Vec<usize>>, Stop> {
        let reader = self.executor.code.reader;
        let label = |(at, block)| Some((reader.label(block)?, at));
        let labels: FxHashMap<_, _> = region.blocks.iter().enumerate().filter_map(label).collect();
        let of_block = |block: &Block| {
            let Some(Op::Foreign(op)) = block.ops.last() else { return Ok(Vec::new()) };
            // An op that cannot be read is refused when it is reached.
            let parts = reader.parts(op).unwrap_or_default();
            let missing =
                |label| self.blame(op, Stop::invalid(format!("there is no block {label}")));
            parts
                .successors()
                .map(|label| labels.get(label).copied().ok_or_else(|| missing(label)))
                .collect()
        };
        region.blocks.iter().map(of_block).collect()
    }

    /// The blocks that the first one leads to, each after all that branch to it.
    fn order(&self, region: &Region, successors: &[Vec<usize>]) -> Result<Vec<usize>, Stop> {
        let mut order = post_order(0..1, |at| successors[at].iter().rev().copied());
        let mut is_later = vec![false; successors.len()];
        for &at in &order {
            if successors[at].iter().any(|next| !is_later[*next])
                && let Some(Op::Foreign(op)) = region.blocks[at].ops.last()
            {
                let stop = Stop::unsupported("it closes a loop, and loops are not modelled");
                return Err(self.blame(op, stop));
            }
            is_later[at] = true;
        }
        order.reverse();
        Ok(order)
    }

    /// The ops of a block in a region of `owner`, in the order to execute them.
    fn ops_of(&self, owner: &ForeignOp, block: &'a Block) -> Result<Vec<&'a Op>, Stop> {
        if !owner.structure.graph {
            return Ok(block.ops.iter().collect());
        }
        by_dependence(block).map_err(|op| {
            let stop =
                Stop::unsupported("it depends on its own result, and cycles are not modelled");
            match op {
                Op::Foreign(op) => self.blame(op, stop),
                Op::Known(op) => {
                    let name = &self.executor.validator.registry.op(op.op).name;
                    stop.at(self.executor.side, name, op.origin)
                }
            }
        })
    }

    /// Executes a region, and gives the exits that yield. A block that just ends yields nothing.
    fn region(
        &mut self,
        owner: &ForeignOp,
        region: &'a Region,
        path: Term,
    ) -> Result<Vec<Exit>, Stop> {
        let nothing =
            |path| Exit { path, values: Vec::new(), results: Vec::new(), origin: Text::default() };
        if region.blocks.is_empty() {
            return Ok(vec![nothing(path)]);
        }
        let successors = self.successors(region)?;
        let mut edges: Vec<Vec<Exit>> = region.blocks.iter().map(|_| Vec::new()).collect();
        edges[0].push(nothing(path));
        let mut yields = Vec::new();
        'blocks: for at in self.order(region, &successors)? {
            let Some(entry) = self.merge(std::mem::take(&mut edges[at]))? else { continue };
            let (block, mut path) = (&region.blocks[at], entry.path);
            for (value, symbolic) in block.args.iter().zip(entry.results) {
                self.executor.define(*value, symbolic, Source::Label("block argument"), path);
            }
            for (position, op) in self.ops_of(owner, block)?.into_iter().enumerate() {
                let foreign = match op {
                    Op::Foreign(foreign) => foreign,
                    Op::Known(known) => {
                        self.pins.execute(self.executor, op, known, path)?;
                        continue;
                    }
                };
                let is_last = position + 1 == block.ops.len();
                let (blocks, edges, yields) = (&successors[at], &mut edges, &mut yields);
                let next = Successors { region, blocks, edges, yields };
                match self.foreign(op, foreign, path, is_last.then_some(next)) {
                    Ok(Some(onward)) => path = onward,
                    Ok(None) => continue 'blocks,
                    Err(stop) => return Err(self.blame(foreign, stop)),
                }
            }
            yields.push(nothing(path));
        }
        Ok(yields)
    }

    /// Executes one op, and gives the path on which the next is reached, if it is.
    fn foreign(
        &mut self,
        op: &'a Op,
        foreign: &'a ForeignOp,
        path: Term,
        next: Option<Successors>,
    ) -> Result<Option<Term>, Stop> {
        self.executor.current = (&foreign.name, foreign.origin);
        let code = self.executor.code;
        let def = code.mlir.registry.role(&foreign.name);
        let def = def.ok_or_else(|| syntax::undefined(code, foreign))?;
        let op = Reached { op, foreign, def, path };
        let results = match def.role {
            Role::Return
            | Role::Yield
            | Role::Unreachable
            | Role::Branch
            | Role::If
            | Role::Switch => {
                return self.control(op, next);
            }
            Role::Loop => return Err(Stop::unsupported("loops are not modelled")),
            _ if regions(foreign).next().is_some()
                || next.is_some_and(|it| !it.blocks.is_empty()) =>
            {
                return Err(syntax::unreadable());
            }
            Role::Bitcast if !self.is_little_endian => {
                return Err(Stop::unsupported("the module is not known to be little-endian"));
            }
            Role::Constant => {
                let constant =
                    retyped::constant(&*syntax::read(code, foreign, def)?, &def.attrs[0]);
                let constant = constant.filter(|_| foreign_uses(foreign).is_empty());
                vec![self.executor.constant(&constant.ok_or_else(syntax::unreadable)?)?]
            }
            _ => rearrange::results(self.executor, foreign, def)?,
        };
        self.define(op, results).map(|()| Some(path))
    }

    /// The same, for an op that passes control.
    fn control(&mut self, op: Reached<'a>, next: Option<Successors>) -> Result<Option<Term>, Stop> {
        let Reached { foreign, def, path, .. } = op;
        let parts = &*syntax::read(self.executor.code, foreign, def)?;
        if foreign.pieces.iter().any(|piece| matches!(piece, Piece::Argument(_))) {
            return Err(Stop::unsupported("it uses a value that is written below it"));
        }
        let used = foreign_uses(foreign);
        let conditions = usize::from(def.role != Role::Branch);
        let has_successors = parts.successors().next().is_some();
        let is_hollow = matches!(def.role, Role::If | Role::Switch) && !has_successors;
        let ways = (is_hollow || regions(foreign).next().is_some(), has_successors);
        match (def.role, next) {
            (Role::Return | Role::Yield | Role::Unreachable, _) if ways != (false, false) => {
                return Err(wrong_count());
            }
            _ if ways.0 && (ways.1 || used.len() != conditions) => return Err(wrong_count()),
            _ if ways.0 => return self.structured(op, parts),
            (_, None) => return Err(Stop::invalid("it must be the last op of its block")),
            (Role::Return, _) => {
                let exit = self.exit(foreign, &used, path)?;
                self.returns.push(exit);
                self.stops += 1;
            }
            (Role::Yield, Some(next)) => next.yields.push(self.exit(foreign, &used, path)?),
            (Role::Unreachable, _) => {
                let always = self.executor.terms().bool(true);
                self.undefined(op, always);
                self.stops += 1;
            }
            (_, Some(next)) => {
                let paths = self.paths(op, parts, next.blocks.len())?;
                let mut rest = &used[conditions..];
                for (block, path) in next.blocks.iter().zip(paths) {
                    let count = next.region.blocks[*block].args.len();
                    let (own, others) = rest.split_at_checked(count).ok_or_else(wrong_count)?;
                    next.edges[*block].push(self.exit(foreign, own, path)?);
                    rest = others;
                }
                if !rest.is_empty() {
                    return Err(wrong_count());
                }
            }
        }
        Ok(None)
    }

    fn undefined(&mut self, op: Reached<'a>, condition: Term) {
        let Reached { op, foreign, path, .. } = op;
        self.executor.undefined(foreign.origin, path, &[condition]);
        let line = TraceLine { source: Source::Op(op), result: None, path, ub: vec![condition] };
        self.executor.run.trace.push(line);
    }

    /// The path to each of `count` blocks or regions. To choose by poison or undef is undefined behaviour.
    fn paths(&mut self, op: Reached<'a>, parts: &Parts, count: usize) -> Result<Vec<Term>, Stop> {
        let Reached { foreign, def, path, .. } = op;
        if def.role == Role::Branch {
            return if count == 1 { Ok(vec![path]) } else { Err(wrong_count()) };
        }
        let chooser =
            self.executor.value(*foreign_uses(foreign).first().ok_or_else(wrong_count)?)?;
        let is_binary = def.role == Role::If;
        let elem = chooser.ty.elem();
        if !chooser.ty.is_scalar() || !elem.is_int() || is_binary && elem != Scalar::BOOL {
            let message = format!("it cannot choose by a value of type {}", chooser.ty);
            return Err(Stop::invalid(message));
        }
        let lane = self.executor.branched_on(chooser.lanes[0])?;
        self.undefined(op, lane.poison);
        let width = self.executor.terms().width(lane.bits);
        let (cases, default) = if is_binary {
            (vec![Word::ONE], 1)
        } else {
            parts.cases(&def.attrs[0], count, width).ok_or_else(syntax::unreadable)?
        };
        if cases.len() + 1 != count {
            return Err(wrong_count());
        }

        let terms = self.executor.terms();
        let (mut paths, mut otherwise) = (Vec::new(), path);
        for case in cases {
            let is_case = terms.is(lane.bits, case);
            paths.push(terms.and(otherwise, is_case));
            otherwise = terms.and_not(otherwise, is_case);
        }
        (default < count).then(|| paths.insert(default, otherwise)).ok_or_else(wrong_count)?;
        Ok(paths)
    }

    /// An op that runs one of its regions, and gives what that yields.
    fn structured(&mut self, op: Reached<'a>, parts: &Parts) -> Result<Option<Term>, Stop> {
        let Reached { foreign, def, path, .. } = op;
        let mut regions: Vec<_> = regions(foreign).collect();
        for (earlier, at) in parts.empty_braces.iter().enumerate() {
            let written = parts.tokens[..*at].iter().filter(|it| **it == Token::Region).count();
            regions.insert(earlier + written, EMPTY);
        }
        let parts = &parts.with_empty_regions();
        if def.role == Role::If && regions.len() == 1 {
            regions.push(EMPTY);
        }
        let (stops, mut yields) = (self.stops, Vec::new());
        for (path, region) in self.paths(op, parts, regions.len())?.into_iter().zip(regions) {
            yields.extend(self.region(foreign, region, path)?);
        }
        let paths: Vec<_> = yields.iter().map(|exit| exit.path).collect();
        let Some(exit) = self.merge(yields)? else { return Ok(None) };
        let path = if stops == self.stops { path } else { self.executor.terms().any_of(paths) };
        self.define(Reached { path, ..op }, exit.results)?;
        Ok(Some(path))
    }

    fn define(&mut self, op: Reached<'a>, results: Vec<Symbolic>) -> Result<(), Stop> {
        let Reached { op, foreign, path, .. } = op;
        if !foreign.results.is_empty() && foreign.results.len() != results.len() {
            return Err(wrong_count());
        }
        for (value, symbolic) in foreign.results.iter().zip(results) {
            self.executor.define(*value, symbolic, Source::Op(op), path);
        }
        Ok(())
    }
}

/// Where the last op of a block may pass control.
struct Successors<'t> {
    region: &'t Region,
    blocks: &'t [usize],
    edges: &'t mut [Vec<Exit>],
    yields: &'t mut Vec<Exit>,
}

fn wrong_count() -> Stop {
    Stop::invalid("its operands, cases, successors and results do not fit together")
}
