//! Control flow without loops. Every block is executed once, under the condition that it is reached.

use super::pinned::Pins;
use super::signature::Boundary;
use super::{rearrange, retyped, syntax};
use crate::execute::{Code, Executor, Source, Step, Stop, Symbolic};
use crate::graph;
use crate::walk::{foreign_uses, regions};
use plumb_ir::{Block, ForeignOp, Op, Piece, Region, Scalar, Term, Text, Value, Word};
use plumb_mlir::{Parts, Token};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Control {
    Return,
    /// Ends a region of `If`, `Cases` or `Scope`.
    Yield,
    Unreachable,
    Branch,
    Conditional,
    Switch,
    If,
    Cases,
    Scope,
}

fn control_of(code: Code, op: &ForeignOp) -> Result<Control, Stop> {
    Ok(match op.name.as_str() {
        "func.return" | "llvm.return" | "gpu.return" | "spirv.Return" | "spirv.ReturnValue" => {
            Control::Return
        }
        "scf.yield" | "spirv.mlir.merge" => Control::Yield,
        "llvm.unreachable" | "spirv.Unreachable" | "ub.unreachable" => Control::Unreachable,
        "cf.br" | "llvm.br" | "spirv.Branch" => Control::Branch,
        "cf.cond_br" | "llvm.cond_br" | "spirv.BranchConditional" => Control::Conditional,
        "cf.switch" | "llvm.switch" | "spirv.Switch" => Control::Switch,
        "scf.if" => Control::If,
        "scf.index_switch" => Control::Cases,
        "scf.execute_region" | "spirv.mlir.selection" => Control::Scope,
        "scf.for" | "scf.while" | "scf.parallel" | "scf.forall" | "affine.for"
        | "affine.parallel" | "spirv.mlir.loop" => {
            return Err(Stop::unsupported("loops are not modelled"));
        }
        _ => return Err(syntax::undefined(code, op)),
    })
}

/// Control passes on, with some values, where `path` holds.
pub(super) struct Exit {
    pub path: Term,
    pub values: Vec<Value>,
    pub results: Vec<Symbolic>,
    pub origin: Text,
}

/// Executes the body of a function, whose arguments have values. `None` if it never returns.
pub(super) fn run<'a>(
    executor: &mut Executor<'a, '_>,
    body: &'a Region,
    boundary: &Boundary,
) -> Result<Option<Exit>, Stop> {
    let always = executor.terms().bool(true);
    let pins = Pins::new(boundary.mode.as_ref());
    let mut flow = Flow { executor, boundary, pins, returns: Vec::new(), stops: 0 };
    if !flow.region(body, always)?.is_empty() {
        return Err(Stop::invalid("a block of its body does not end in a return or a branch"));
    }
    let returns = std::mem::take(&mut flow.returns);
    let exit = flow.merge(returns)?;
    flow.pins.finish(flow.executor).map(|()| exit)
}

struct Flow<'e, 'a, 'r> {
    executor: &'e mut Executor<'a, 'r>,
    boundary: &'e Boundary,
    pins: Pins<'e>,
    returns: Vec<Exit>,
    /// How many paths have ended for good.
    stops: usize,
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
            let tokens = reader.parts(op).unwrap_or_default().tokens;
            let named = tokens.iter().filter_map(|token| match token {
                Token::Successor(label) => Some(&label[..]),
                _ => None,
            });
            let missing =
                |label| self.blame(op, Stop::invalid(format!("there is no block {label}")));
            named.map(|label| labels.get(label).copied().ok_or_else(|| missing(label))).collect()
        };
        region.blocks.iter().map(of_block).collect()
    }

    /// The blocks that the first one leads to, each after all that branch to it.
    fn order(&self, region: &Region, successors: &[Vec<usize>]) -> Result<Vec<usize>, Stop> {
        let (mut order, mut stack) = (Vec::new(), vec![(0, successors[0].iter().rev())]);
        let mut is_done = FxHashMap::from_iter([(0, false)]);
        while let Some((block, rest)) = stack.last_mut() {
            let (block, next) = (*block, rest.next());
            match (next.map(|next| (*next, is_done.get(next))), region.blocks[block].ops.last()) {
                (Some((next, None)), _) => {
                    is_done.insert(next, false);
                    stack.push((next, successors[next].iter().rev()));
                }
                (Some((_, Some(false))), Some(Op::Foreign(op))) => {
                    return Err(self.blame(
                        op,
                        Stop::unsupported("it closes a loop, and loops are not modelled"),
                    ));
                }
                (Some(_), _) => {}
                (None, _) => {
                    is_done.insert(block, true);
                    order.push(block);
                    stack.pop();
                }
            }
        }
        order.reverse();
        Ok(order)
    }

    /// Executes a region, and gives the exits that yield. A block that just ends yields nothing.
    fn region(&mut self, region: &'a Region, path: Term) -> Result<Vec<Exit>, Stop> {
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
                self.executor.define(*value, symbolic, Source::Said("block argument"), path);
            }
            for (position, op) in block.ops.iter().enumerate() {
                let foreign = match op {
                    Op::Foreign(foreign) => foreign,
                    Op::Known(known) => {
                        self.pins.execute(self.executor, op, known, path)?;
                        continue;
                    }
                };
                let is_last = position + 1 == block.ops.len();
                let targets = Targets {
                    region,
                    blocks: &successors[at],
                    edges: &mut edges,
                    yields: &mut yields,
                };
                match self.foreign(op, foreign, path, is_last.then_some(targets)) {
                    Ok(Some(next)) => path = next,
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
        targets: Option<Targets>,
    ) -> Result<Option<Term>, Stop> {
        self.executor.current = (&foreign.name, foreign.origin);
        let moved = rearrange::results(self.executor, foreign, self.boundary.is_little_endian);
        if let Some(results) = moved.or_else(|| retyped::results(self.executor, foreign)) {
            self.define(op, foreign, results?, path)?;
            return Ok(Some(path));
        }
        let control = control_of(self.executor.code, foreign)?;
        let is_switch = matches!(control, Control::Switch | Control::Cases);
        let parts =
            &syntax::read(self.executor.code, foreign, if is_switch { &CASES } else { &[] })?;
        if foreign.pieces.iter().any(|piece| matches!(piece, Piece::Argument(_))) {
            return Err(Stop::unsupported("it uses a value that is written below it"));
        }
        let used = foreign_uses(foreign);
        match (control, targets) {
            (Control::If | Control::Cases | Control::Scope, _) => {
                return self.structured(op, foreign, (control, parts), path);
            }
            (_, None) => return Err(Stop::invalid("it must be the last op of its block")),
            (Control::Return, _) => {
                let exit = self.exit(foreign, &used, path)?;
                self.returns.push(exit);
                self.stops += 1;
            }
            (Control::Yield, Some(targets)) => {
                targets.yields.push(self.exit(foreign, &used, path)?)
            }
            (Control::Unreachable, _) => {
                let always = self.executor.terms().bool(true);
                self.undefined(op, foreign, path, always);
                self.stops += 1;
            }
            (_, Some(targets)) => {
                let paths =
                    self.paths(op, foreign, (control, parts), path, targets.blocks.len())?;
                let mut rest = &used[usize::from(control != Control::Branch)..];
                for (block, path) in targets.blocks.iter().zip(paths) {
                    let count = targets.region.blocks[*block].args.len();
                    let (own, others) = rest.split_at_checked(count).ok_or_else(wrong_count)?;
                    targets.edges[*block].push(self.exit(foreign, own, path)?);
                    rest = others;
                }
                if !rest.is_empty() {
                    return Err(wrong_count());
                }
            }
        }
        Ok(None)
    }

    fn undefined(&mut self, op: &'a Op, foreign: &ForeignOp, path: Term, condition: Term) {
        self.executor.undefined(foreign.origin, path, &[condition]);
        let step = Step { source: Source::Op(op), result: None, path, ub: vec![condition] };
        self.executor.run.steps.push(step);
    }

    /// The path to each of `count` blocks or regions. To choose by poison or undef is undefined behaviour.
    fn paths(
        &mut self,
        op: &'a Op,
        foreign: &ForeignOp,
        (control, parts): (Control, &Parts),
        path: Term,
        count: usize,
    ) -> Result<Vec<Term>, Stop> {
        if matches!(control, Control::Branch | Control::Scope) {
            return if count == 1 { Ok(vec![path]) } else { Err(wrong_count()) };
        }
        let chooser =
            self.executor.value(*foreign_uses(foreign).first().ok_or_else(wrong_count)?)?;
        let is_binary = matches!(control, Control::If | Control::Conditional);
        let elem = chooser.ty.elem();
        if !chooser.ty.is_scalar() || !elem.is_int() || is_binary && elem != Scalar::BOOL {
            return Err(Stop::invalid(format!(
                "it cannot choose by a value of type {}",
                chooser.ty
            )));
        }
        let lane = self.executor.branched_on(chooser.lanes[0])?;
        self.undefined(op, foreign, path, lane.poison);
        let width = self.executor.terms().width(lane.bits);
        let cases = if is_binary {
            vec![Word::ONE]
        } else {
            cases(parts, count, width).ok_or_else(syntax::unreadable)?
        };
        if cases.len() + 1 != count {
            return Err(wrong_count());
        }

        let terms = self.executor.terms();
        let (mut paths, mut otherwise) = (Vec::new(), path);
        for case in cases {
            let is_case = terms.is(lane.bits, case);
            let is_other = terms.not(is_case);
            paths.push(terms.and(otherwise, is_case));
            otherwise = terms.and(otherwise, is_other);
        }
        let is_default_last = is_binary || control == Control::Cases && !parts.is_generic;
        paths.insert(if is_default_last { paths.len() } else { 0 }, otherwise);
        Ok(paths)
    }

    /// An op that runs one of its regions, and gives what that yields.
    fn structured(
        &mut self,
        op: &'a Op,
        foreign: &'a ForeignOp,
        (control, parts): (Control, &Parts),
        path: Term,
    ) -> Result<Option<Term>, Stop> {
        const EMPTY: &Region = &Region { blocks: Vec::new() };
        let mut regions: Vec<_> = regions(foreign).collect();
        if control == Control::If && regions.len() == 1 {
            regions.push(EMPTY);
        }
        let (stops, mut yields) = (self.stops, Vec::new());
        for (path, region) in
            self.paths(op, foreign, (control, parts), path, regions.len())?.into_iter().zip(regions)
        {
            yields.extend(self.region(region, path)?);
        }
        let paths: Vec<_> = yields.iter().map(|exit| exit.path).collect();
        let Some(exit) = self.merge(yields)? else { return Ok(None) };
        let path =
            if stops == self.stops { path } else { graph::any(self.executor.terms(), paths) };
        self.define(op, foreign, exit.results, path)?;
        Ok(Some(path))
    }

    fn define(
        &mut self,
        op: &'a Op,
        foreign: &ForeignOp,
        results: Vec<Symbolic>,
        path: Term,
    ) -> Result<(), Stop> {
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
struct Targets<'t> {
    region: &'t Region,
    blocks: &'t [usize],
    edges: &'t mut [Vec<Exit>],
    yields: &'t mut Vec<Exit>,
}

fn wrong_count() -> Stop {
    Stop::invalid("its operands, cases, successors and results do not fit together")
}

/// The names that the switches give their values in generic form.
const CASES: [&str; 3] = ["case_values", "literals", "cases"];

/// The values that a switch with `count` ways, on `width` bits, tells apart.
fn cases(parts: &Parts, count: usize, width: u32) -> Option<Vec<Word>> {
    match (
        &Vec::from_iter(CASES.iter().filter_map(|name| parts.attributes.get(*name)))[..],
        parts.is_generic,
    ) {
        ([list], true) => list.integers(count),
        ([], _) => {
            let cases = parts.tokens.windows(2).filter_map(|pair| match pair {
                [Token::Keyword(word), Token::Literal(case)] if word == "case" => Some(case),
                [Token::Literal(case), Token::Mark(':')] => Some(case),
                _ => None,
            });
            // A literal has 64 bits, and the ops differ in how they extend it.
            cases
                .map(|case| {
                    case.integer().filter(|it| width <= 64 || it.leading_zeros() > Word::BITS - 64)
                })
                .collect()
        }
        _ => None,
    }
}
