//! Executes the blocks of a region, each under the condition that it is reached.

use super::cycles::Graph;
use super::dominance::undominated_use;
use crate::execute::{Executor, Exit, Iteration, Loop, Source, Stop, Symbolic};
use crate::walk::{by_dependence, results};
use plumb_ir::{Block, ForeignOp, Op, Region, Value, post_order};
use rustc_hash::FxHashMap;

/// Where the last op of a block may pass control.
pub(super) struct Successors<'t> {
    pub region: &'t Region,
    pub blocks: &'t [usize],
    /// The exits into each block of the region.
    pub edges: &'t mut [Vec<Exit>],
    pub yields: &'t mut Vec<Exit>,
    /// Whether a block of the region must end in a terminator.
    pub needs_terminator: bool,
}

/// One execution of a region.
struct Walk<'a, 'g> {
    owner: &'a ForeignOp,
    region: &'a Region,
    graph: &'g Graph,
    edges: Vec<Vec<Exit>>,
    yields: Vec<Exit>,
}

impl<'a> Executor<'a, '_> {
    pub(super) fn blame(&self, op: &ForeignOp, stop: Stop) -> Stop {
        stop.at(self.side, &op.name, op.origin)
    }

    fn blame_any(&self, op: &Op, stop: Stop) -> Stop {
        match op {
            Op::Foreign(op) => self.blame(op, stop),
            Op::Known(op) => stop.at(self.side, &self.validator.registry.op(op.op).name, op.origin),
        }
    }

    /// Executes a region from the current state, and gives the exits that yield. A block that just ends yields nothing.
    pub(super) fn region(
        &mut self,
        owner: &'a ForeignOp,
        region: &'a Region,
    ) -> Result<Vec<Exit>, Stop> {
        let entry = Exit { state: self.state, results: Vec::new() };
        if region.blocks.is_empty() || self.is_dead(self.state) {
            return Ok(Vec::from_iter(Some(entry).filter(|it| !self.is_dead(it.state))));
        }
        let graph = &Graph::of(region, self.successors(region)?).map_err(|block| {
            let stop = Stop::unsupported("it closes a loop that has more than one entry");
            match region.blocks[block].ops.last() {
                Some(Op::Foreign(op)) => self.blame(op, stop),
                _ => stop,
            }
        })?;
        if let Some((op, value)) = undominated_use(region, graph, &|inner| self.reached(inner)) {
            let name = self.code.name(value);
            let stop =
                Stop::invalid(format!("the definition of {name} does not dominate this use"));
            return Err(self.blame_any(op, stop));
        }
        let mut edges = vec![Vec::new(); region.blocks.len()];
        edges[0].push(entry);
        let mut walk = Walk { owner, region, graph, edges, yields: Vec::new() };
        self.blocks(&mut walk, &graph.order)?;
        Ok(walk.yields)
    }

    fn successors(&self, region: &Region) -> Result<Vec<Vec<usize>>, Stop> {
        let reader = self.code.reader;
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

    /// The blocks that the first leads to. A region with a branch to no block is refused when it is executed.
    fn reached(&self, region: &Region) -> Vec<usize> {
        let successors = self.successors(region).unwrap_or_default();
        post_order(0..successors.len().min(1), |at| successors[at].iter().copied())
    }

    /// Executes each of `blocks` that has been branched to. A loop leaves none of its own so.
    fn blocks(&mut self, walk: &mut Walk<'a, '_>, blocks: &[usize]) -> Result<(), Stop> {
        for &at in blocks {
            let Some(entry) = self.merge(std::mem::take(&mut walk.edges[at]))? else { continue };
            self.state = entry.state;
            match walk.graph.cycles.contains_key(&at) {
                true => self.cycle(walk, at, entry.results)?,
                false => self.block(walk, at, entry.results)?,
            }
        }
        Ok(())
    }

    fn cycle(
        &mut self,
        walk: &mut Walk<'a, '_>,
        head: usize,
        inits: Vec<Symbolic>,
    ) -> Result<(), Stop> {
        let (cycle, origin) = (&walk.graph.cycles[&head], walk.region.blocks[head].header);
        let label = self.code.reader.label(&walk.region.blocks[head]).unwrap_or("^entry");
        let captured =
            cycle.captured.iter().filter_map(|it| self.values.get(it).cloned()).collect();
        // For each value that is used after the loop, what it is at each way out.
        let mut escaping = vec![Vec::new(); cycle.escaping.len()];
        self.current = (label, origin);
        self.run_loop(
            Loop { id: (origin, 0), inits, captured, counter: None },
            &mut |executor, values| {
                let counts: Vec<_> = walk.edges.iter().map(Vec::len).collect();
                let others = (walk.yields.len(), executor.frame.returns.len());
                executor.block(walk, head, values)?;
                executor.blocks(walk, &cycle.blocks[1..])?;
                let next = executor.merge(std::mem::take(&mut walk.edges[head]))?;
                let left = walk
                    .edges
                    .iter()
                    .zip(counts)
                    .flat_map(|(edges, count)| &edges[count.min(edges.len())..]);
                let left: Vec<_> = left.map(|exit| exit.state).collect();
                for (value, exits) in cycle.escaping.iter().zip(&mut escaping) {
                    let Some(held) = executor.values.get(value) else { continue };
                    exits.extend(
                        left.iter().map(|&state| Exit { state, results: vec![held.clone()] }),
                    );
                }
                let may_leave =
                    !left.is_empty() || others != (walk.yields.len(), executor.frame.returns.len());
                executor.state = next.as_ref().map_or(executor.state, |next| next.state);
                Ok(Iteration { next: next.map(|next| next.results), may_leave })
            },
        )?;
        for (value, exits) in cycle.escaping.iter().zip(escaping) {
            let merged = self.merge(exits)?;
            self.values.extend(merged.map(|mut exit| (*value, exit.results.remove(0))));
        }
        Ok(())
    }

    /// Gives `values` their `symbolics`, at the types that they are known to have.
    pub(super) fn bind(
        &mut self,
        values: &[Value],
        symbolics: Vec<Symbolic>,
        source: Source<'a>,
    ) -> Result<(), Stop> {
        for (value, symbolic) in values.iter().zip(symbolics) {
            let ty = self.code.body.type_of(*value).unwrap_or(symbolic.ty);
            let symbolic = self.typed(symbolic, ty)?;
            self.define(*value, symbolic, source, self.state.path);
        }
        Ok(())
    }

    fn block(
        &mut self,
        walk: &mut Walk<'a, '_>,
        at: usize,
        args: Vec<Symbolic>,
    ) -> Result<(), Stop> {
        let (block, region, owner) = (&walk.region.blocks[at], walk.region, walk.owner);
        // A use above its definition must not find the value of an earlier iteration.
        block.ops.iter().flat_map(results).for_each(|result| _ = self.values.remove(result));
        self.bind(&block.args, args, Source::Label("block argument"))?;
        for (position, op) in self.ops_of(owner, block)?.into_iter().enumerate() {
            match op {
                Op::Known(known) => self.defined(op, known)?,
                Op::Foreign(foreign) => {
                    let (blocks, edges, yields) =
                        (&walk.graph.successors[at], &mut walk.edges, &mut walk.yields);
                    let needs_terminator = owner.structure.function || region.blocks.len() > 1;
                    let next = Successors { region, blocks, edges, yields, needs_terminator };
                    let next = (position + 1 == block.ops.len()).then_some(next);
                    self.foreign(op, foreign, next).map_err(|stop| self.blame(foreign, stop))?;
                }
            }
            if self.is_dead(self.state) {
                return Ok(());
            }
        }
        walk.yields.push(Exit { state: self.state, results: Vec::new() });
        Ok(())
    }

    /// The ops of a block in a region of `owner`, in the order to execute them.
    fn ops_of(&self, owner: &ForeignOp, block: &'a Block) -> Result<Vec<&'a Op>, Stop> {
        if !owner.structure.graph {
            return Ok(block.ops.iter().collect());
        }
        by_dependence(block).map_err(|op| {
            let stop =
                Stop::unsupported("it depends on its own result, and cycles are not modelled");
            self.blame_any(op, stop)
        })
    }

    /// Notes that control does not reach the next op.
    pub(super) fn end_path(&mut self) {
        self.state.path = self.terms().bool(false);
    }

    /// Goes on where `exits` meet, and gives their values. `None` if there is no such place.
    pub(super) fn resume(&mut self, exits: Vec<Exit>) -> Result<Option<Vec<Symbolic>>, Stop> {
        let merged = self.merge(exits)?;
        match &merged {
            Some(exit) => self.state = exit.state,
            None => self.end_path(),
        }
        Ok(merged.map(|exit| exit.results))
    }
}
