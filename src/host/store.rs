//! From a rewritten body back to the host's ops. Its blocks change only once all the new ops are made.

use super::load::{Loaded, Original};
use super::{Host, HostOp, fault, number_of};
use crate::value::Replacements;
use crate::{Constant, Error, modes};
use plumb_ir::{KnownOp, Op, Region, Registry, Scalar, Type, Value};
use rustc_hash::FxHashMap;

/// Where ops stand: the length of each block, and then the number of each op, both in the order written.
#[derive(Default)]
struct Layout {
    lengths: Vec<usize>,
    ops: Vec<usize>,
}

struct Storer<'a, H: Host> {
    registry: &'a Registry,
    host: &'a mut H,
    loaded: &'a Loaded<H::Value>,
    /// The host's ops by number, with their regions emptied, and then the new ones.
    ops: Vec<Option<H::Op>>,
    values: Vec<Option<H::Value>>,
    is_live: Vec<bool>,
    layout: Layout,
    new_operands: Vec<(usize, Vec<H::Value>)>,
    live_out: Vec<H::Value>,
}

/// What each value of the host has become, unless that is itself.
type Replaced<V> = FxHashMap<V, Option<V>>;

pub(super) fn store<H: Host>(
    registry: &Registry,
    host: &mut H,
    blocks: &mut [Vec<H::Op>],
    loaded: &Loaded<H::Value>,
    replacements: &Replacements,
) -> Result<Replaced<H::Value>, Error> {
    let (mut ops, mut before, count) = (Vec::new(), Layout::default(), loaded.body.values.len());
    take::<H>(blocks, &mut ops, &mut before);
    let values = (0..count).map(|number| loaded.values.get(number).copied()).collect();
    let (layout, new_operands, live_out) = Default::default();
    let mut storer = Storer {
        registry,
        host,
        loaded,
        ops,
        values,
        is_live: vec![false; count],
        layout,
        new_operands,
        live_out,
    };
    let stored = storer.region(&loaded.body.region);
    let Storer { host, mut ops, values, is_live, layout, new_operands, live_out, .. } = storer;
    let Layout { lengths, ops: order } = if stored.is_ok() { layout } else { before };
    for (number, operands) in new_operands.into_iter().filter(|_| stored.is_ok()) {
        ops[number].iter_mut().for_each(|op| host.set_operands(op, &operands));
    }
    let mut order = order
        .into_iter()
        .filter_map(|number| Some((ops[number].take()?, number < loaded.ops.len())));
    fill::<H>(blocks, &mut lengths.into_iter(), &mut order);
    stored?;

    let ends = replacements.resolve(&is_live).into_iter().map(|end| values[end?.0 as usize]);
    let live_out = loaded.live_out.iter().zip(live_out.into_iter().map(Some));
    let all = loaded.values.iter().zip(ends).chain(live_out);
    Ok(all.filter(|(old, new)| Some(**old) != *new).map(|(old, new)| (*old, new)).collect())
}

fn take<H: Host>(blocks: &mut [Vec<H::Op>], ops: &mut Vec<Option<H::Op>>, layout: &mut Layout) {
    for block in blocks {
        layout.lengths.push(block.len());
        for mut op in block.drain(..) {
            let number = ops.len();
            layout.ops.push(number);
            ops.push(None);
            H::regions(&mut op).into_iter().for_each(|inner| take::<H>(inner, ops, layout));
            ops[number] = Some(op);
        }
    }
}

/// Each of `ops` comes with whether its regions were emptied.
fn fill<H: Host>(
    blocks: &mut [Vec<H::Op>],
    lengths: &mut impl Iterator<Item = usize>,
    ops: &mut impl Iterator<Item = (H::Op, bool)>,
) {
    for block in blocks {
        for _ in 0..lengths.next().unwrap_or(0) {
            let Some((mut op, was_emptied)) = ops.next() else { return };
            if was_emptied {
                H::regions(&mut op).into_iter().for_each(|inner| fill::<H>(inner, lengths, ops));
            }
            block.push(op);
        }
    }
}

impl<H: Host> Storer<'_, H> {
    fn values(&mut self, values: &[Value]) -> Result<Vec<H::Value>, String> {
        let mut own = |value: &Value| match &mut self.values[value.0 as usize] {
            Some(own) => Ok(*own),
            slot => {
                let ty = self.loaded.body.type_of(*value).expect("a new value has a type");
                let made = self.host.new_value(crate::Type(ty));
                Ok(*slot.insert(made.map_err(|why| {
                    format!("the host cannot make a value of the type '{ty}': {why}")
                })?))
            }
        };
        values.iter().map(&mut own).collect()
    }

    fn region(&mut self, region: &Region) -> Result<(), Error> {
        for block in &region.blocks {
            let at = self.layout.lengths.len();
            self.layout.lengths.push(0);
            block.args.iter().for_each(|argument| self.is_live[argument.0 as usize] = true);
            for op in &block.ops {
                let (origin, results) = match op {
                    Op::Known(op) => (op.origin, &op.results[..]),
                    Op::Foreign(op) => (op.origin, &op.results[..]),
                };
                results.iter().for_each(|result| self.is_live[result.0 as usize] = true);
                let mut operands = Vec::new();
                op.for_each_operand(|operand| operands.push(operand));
                let Some(origin) = number_of(origin) else {
                    self.live_out = self.values(&operands).map_err(|why| fault(0, why))?;
                    continue;
                };
                let number = self.op(op, origin, &operands).map_err(|why| fault(origin, why))?;
                self.layout.lengths[at] += 1;
                self.layout.ops.push(number);
                if let Op::Foreign(op) = op {
                    op.regions().try_for_each(|inner| self.region(inner))?;
                }
            }
        }
        Ok(())
    }

    /// The number of the host's op that stands for `op`, which is `origin` if only its operands have changed.
    fn op(&mut self, op: &Op, origin: usize, operands: &[Value]) -> Result<usize, String> {
        let is_same = |one: &KnownOp, other: &KnownOp| {
            (one.op, one.modes, &one.attributes, &one.results, one.operands.len())
                == (other.op, other.modes, &other.attributes, &other.results, other.operands.len())
        };
        let old_operands = match (op, &self.loaded.ops[origin]) {
            (Op::Known(op), Original::Known(old)) if is_same(op, old) => &old.operands,
            (Op::Known(op), _) => return self.create(op, origin),
            (
                Op::Foreign(_),
                Original::Unknown(operands) | Original::Known(KnownOp { operands, .. }),
            ) => operands,
        };
        if old_operands[..] != *operands {
            let operands = self.values(operands)?;
            self.new_operands.push((origin, operands));
        }
        Ok(origin)
    }

    fn create(&mut self, op: &KnownOp, origin: usize) -> Result<usize, String> {
        let def = self.registry.op(op.op);
        let mut described = HostOp::new(&def.name[..], &[], &[]);
        (described.operands, described.results) =
            (self.values(&op.operands)?, self.values(&op.results)?);
        described.modes.extend(modes::names(def, op.modes));
        if let Some(attributes) = &op.attributes {
            described.position.clone_from(&attributes.position);
            let constants =
                def.attrs().zip(&attributes.constants).map(|(param, constant)| {
                    match (param.number, constant.ty.elem()) {
                        (Some(ty), Scalar::Number(successor)) => {
                            plumb_ir::Constant::splat(Type::scalar(ty), (successor - 1).into())
                        }
                        _ => constant.clone(),
                    }
                });
            described.constants.extend(constants.map(Constant));
        }
        let origin = self.ops[origin].as_ref().expect("no op is handed back before all are made");
        let made = self.host.create(&described, origin);
        self.ops
            .push(Some(made.map_err(|why| format!("the host cannot make '{}': {why}", def.name))?));
        Ok(self.ops.len() - 1)
    }
}
