//! A region that an op runs as a function, now or for an element that is read later.

use super::branches::{Results, wrong_count};
use crate::execute::{Executor, Source, Stop, Symbolic};
use crate::reading::ReadRegion;
use crate::walk::{each_op, uses};
use plumb_ir::{ForeignOp, Op, Region, Value};
use std::collections::BTreeMap;
use std::rc::Rc;

#[derive(Clone)]
pub(crate) struct Closure<'a> {
    owner: &'a ForeignOp,
    region: ReadRegion<'a>,
    captured: Rc<BTreeMap<Value, Symbolic>>,
}

impl<'a> Closure<'a> {
    /// A region of the current op, with the values that it sees now.
    pub fn of(
        executor: &mut Executor<'a, '_>,
        region: &ReadRegion<'a>,
    ) -> Result<Closure<'a>, Stop> {
        let Some(Op::Foreign(owner)) = executor.source else { return Err(wrong_count()) };
        let captured = executor.captured_by(region.region).into();
        Ok(Closure { owner, region: region.clone(), captured })
    }

    /// Whether it has no effect and touches no memory, so that it may be called at any time.
    pub fn is_pure(&self, executor: &Executor) -> bool {
        self.is_pure_but_for(executor, &["index"])
    }

    pub fn is_pure_but_for(&self, executor: &Executor, roles: &[&str]) -> bool {
        let (registry, mut is_pure) = (executor.code.mlir.registry, executor.frame.mode.is_none());
        each_op(self.region.region, &mut |op| {
            is_pure &= match op {
                Op::Known(op) => op.attributes.as_ref().is_none_or(|it| it.discardable.is_none()),
                Op::Foreign(op) => {
                    use plumb_ir::Role::{Branch, If, Switch, Yield};
                    let def = registry.role(&op.name);
                    op.structure.pure
                        || def.is_some_and(|def| {
                            matches!(def.role, Yield | If | Switch | Branch)
                                || roles.contains(&&def.name[..])
                        })
                }
            }
        });
        is_pure
    }

    /// What it yields.
    pub fn call(
        &self,
        executor: &mut Executor<'a, '_>,
        args: Vec<Symbolic>,
    ) -> Result<Vec<Symbolic>, Stop> {
        // An element may be read while another call of this region, or a later iteration, is under way.
        let hidden = executor.captured_by_all(self.region.region, &self.region.arguments);
        executor.values.extend(self.captured.iter().map(|(value, it)| (*value, it.clone())));
        let results = executor.call_region(self.owner, &self.region, args);
        executor.values.extend(hidden);
        results?.ok_or_else(|| Stop::unsupported("its region does not come to an end"))
    }
}

impl<'a> Executor<'a, '_> {
    /// The values from outside that `region` uses.
    pub(super) fn captured_by(&self, region: &Region) -> BTreeMap<Value, Symbolic> {
        let mut found = self.captured_by_all(region, &[]);
        let mut forget = |values: &[Value]| values.iter().for_each(|it| drop(found.remove(it)));
        crate::walk::each_definition(region, &mut forget);
        found
    }

    /// The values so far of `more`, and of all that `region` uses.
    fn captured_by_all(&self, region: &Region, more: &[Value]) -> BTreeMap<Value, Symbolic> {
        let mut used = more.to_vec();
        each_op(region, &mut |op| used.extend(uses(op)));
        used.into_iter().filter_map(|it| Some((it, self.values.get(&it)?.clone()))).collect()
    }

    /// Runs a region of `owner` on `args`, and goes on where it yields.
    pub(super) fn call_region(
        &mut self,
        owner: &'a ForeignOp,
        region: &ReadRegion<'a>,
        args: Vec<Symbolic>,
    ) -> Results {
        if !region.region.blocks.is_empty() && region.arguments.len() != args.len() {
            return Err(wrong_count());
        }
        let outer = (self.current, self.source, std::mem::take(&mut self.captured));
        self.bind(&region.arguments, args, Source::Label("block argument"))?;
        let exits = self.region(owner, region.region);
        (self.current, self.source, self.captured) = outer;
        self.resume(exits?)
    }
}
