//! Runs a function on values, lane by lane. It knows op definitions, and nothing of rules or proofs.

use super::kernel::{Bits, Choices, Kernel, Possible, Undefined};
use crate::generate::write::{IN_RANGE, NEAR};
use plumb_ir::{
    Body, Constant, Dim, Extent, ForeignOp, KnownOp, Meaning, Op, OpDef, OpKey, Piece, Region,
    Registry, Shape, Type, Value, low_mask,
};
use plumb_semantics::{APPROXIMATE_FUNCTIONS, Machine, Setting};
use std::collections::hash_map::{Entry, HashMap};

/// A value with the sizes that it has at run time. A scalar has none.
#[derive(Clone, Debug)]
pub struct Data {
    pub sizes: Vec<usize>,
    pub lanes: Vec<Possible>,
}

impl Data {
    /// Lets each lane also hold what that of `other` may.
    fn admit(&mut self, other: Data) {
        for (own, other) in self.lanes.iter_mut().zip(other.lanes) {
            *own = own.take().zip(other).map(|(own, other)| [own, other].concat());
        }
    }
}

pub enum Stop {
    Undefined,
    /// The function holds something that has no meaning here.
    Unreadable(String),
}

impl From<Undefined> for Stop {
    fn from(_: Undefined) -> Stop {
        Stop::Undefined
    }
}

/// The sizes of a value of `ty`, where a scalable vector has its least.
pub fn sizes_of(ty: Type, mut dynamic: impl FnMut() -> usize) -> Vec<usize> {
    let size = |dim| match dim {
        Dim::Fixed(size) | Dim::Scalable(size) => size as usize,
        Dim::Dynamic => dynamic(),
    };
    ty.shape().dims().unwrap_or_default().into_iter().map(size).collect()
}

/// The only function in `region`, at any depth.
pub fn function_in(region: &Region) -> Option<&ForeignOp> {
    region.blocks.iter().flat_map(|block| &block.ops).find_map(|op| match op {
        Op::Foreign(op) if op.name.as_str() == "func.func" => Some(&**op),
        Op::Foreign(op) => op.regions().find_map(function_in),
        Op::Known(_) => None,
    })
}

pub fn ops_of(body: &Body) -> impl Iterator<Item = &Op> {
    let regions = function_in(&body.region).into_iter().flat_map(ForeignOp::regions);
    regions.flat_map(|region| &region.blocks).flat_map(|block| &block.ops)
}

pub struct Evaluator<'a> {
    pub registry: &'a Registry,
    /// Whether an approximate rule may fire on an op that lacks `afn`.
    pub allows_approximate: bool,
    kernels: HashMap<(OpKey, Vec<Type>, Setting), Kernel>,
}

impl<'a> Evaluator<'a> {
    pub fn new(registry: &'a Registry) -> Self {
        Evaluator { registry, allows_approximate: false, kernels: HashMap::new() }
    }

    /// What the function in `body` returns.
    pub fn call(
        &mut self,
        body: &Body,
        arguments: &[Data],
        setting: &Setting,
        how: Choices,
    ) -> Result<Vec<Data>, Stop> {
        let pieces = function_in(&body.region).into_iter().flat_map(|function| &function.pieces);
        let names =
            pieces.filter_map(|it| if let Piece::Argument(it) = it { Some(*it) } else { None });
        // A struct has one `Data` for each field, and any other value has one in all.
        let mut values: HashMap<Value, Vec<Data>> =
            names.zip(arguments.iter().map(|data| vec![data.clone()])).collect();
        let mut constants = Vec::new();
        for op in ops_of(body) {
            let mut operands = Vec::new();
            op.for_each_operand(|value| operands.push(values.get(&value)));
            let operands: Vec<_> = operands
                .into_iter()
                .collect::<Option<_>>()
                .ok_or_else(|| Stop::Unreadable("a value is used before it is defined".into()))?;
            let operands: Vec<_> = operands.into_iter().flatten().collect();
            match op {
                Op::Known(op) => {
                    let mut results = self.op(body, op, &operands, setting, how)?;
                    let is_constant = op.operands.iter().all(|it| constants.contains(it));
                    if matches!(how, Choices::All)
                        && let Some(near) =
                            self.approximation(body, op, &operands, is_constant, setting)?
                    {
                        results[0].admit(near);
                    }
                    if let Meaning::Constant = self.registry.op(op.op).meaning {
                        constants.push(op.results[0]);
                    }
                    let fields = results.chunks(results.len() / op.results.len());
                    values.extend(op.results.iter().copied().zip(fields.map(<[_]>::to_vec)));
                }
                Op::Foreign(op) if op.name.as_str() == "func.return" => {
                    return Ok(operands.into_iter().cloned().collect());
                }
                Op::Foreign(op) => return Err(Stop::Unreadable(format!("it has a `{}`", op.name))),
            }
        }
        Err(Stop::Unreadable("it does not return".into()))
    }

    /// What `op` may give instead of its own result. `is_constant` is said of its operand.
    fn approximation(
        &mut self,
        body: &Body,
        op: &KnownOp,
        operands: &[&Data],
        is_constant: bool,
        setting: &Setting,
    ) -> Result<Option<Data>, Stop> {
        let (registry, def) = (self.registry, self.registry.op(op.op));
        let companion = |suffix| {
            let def = registry.find_op(&format!("{}{suffix}", def.name))?;
            Some(KnownOp { op: def.key(), modes: 0, ..op.clone() })
        };
        let has_afn = def.field(APPROXIMATE_FUNCTIONS).is_some_and(|afn| afn.get(op.modes) == 1);
        if !has_afn && !self.allows_approximate {
            return Ok(None);
        }
        let (Some(near), Some(in_range)) = (companion(NEAR), companion(IN_RANGE)) else {
            return Ok(None);
        };
        let mut run = |op| self.op(body, op, operands, setting, Choices::All);
        if is_constant && matches!(run(&in_range), Err(Stop::Undefined)) {
            return Ok(None);
        }
        Ok(run(&near)?.pop())
    }

    /// The results of one op. Those of a packed op are the fields of its struct.
    fn op(
        &mut self,
        body: &Body,
        op: &KnownOp,
        operands: &[&Data],
        setting: &Setting,
        how: Choices,
    ) -> Result<Vec<Data>, Stop> {
        let (def, machine) = (self.registry.op(op.op), Machine::plain(self.registry, setting));
        let type_of = |value: &Value| body.type_of(*value).expect("a known op's values have types");
        let position = op.attributes.as_ref().map_or(&[][..], |it| &it.position);
        if op.operands.first().is_some_and(|whole| type_of(whole).fields().is_some()) {
            return Ok(vec![operands[position[0] as usize].clone()]);
        }
        let results = match type_of(&op.results[0]).fields() {
            Some((_, fields)) => fields.to_vec(),
            None => op.results.iter().map(type_of).collect(),
        };
        let result = results[0];
        let constants = op.attributes.iter().flat_map(|attributes| &attributes.constants);
        let attrs: Vec<_> =
            constants.map(|it| Ok((data_of(it, machine)?, it.ty))).collect::<Result<_, Stop>>()?;
        let mut attrs = attrs.iter().map(|(data, ty)| (data, *ty));
        let mut operands = operands.iter().copied().zip(op.operands.iter().map(type_of));
        let declared =
            def.params.iter().map(|it| if it.is_attr { attrs.next() } else { operands.next() });
        let declared: Vec<_> = declared.flatten().collect();
        let (args, mut types): (Vec<_>, Vec<_>) = declared.into_iter().chain(operands).unzip();
        types.extend(&results);

        let sizes = match def.meaning {
            Meaning::Lanewise(_) => run_time_sizes(def, &args, &types)?,
            _ => sizes_of(result, || 0),
        };
        let count = sizes.iter().product();
        let lanes = match def.meaning {
            Meaning::Constant => args[0].lanes.clone(),
            Meaning::Poison if is_dynamic(result) => return Err(unsized_op(def)),
            Meaning::Poison => vec![Some(vec![Bits::Poison]); count],
            Meaning::Move(kind) => {
                let least: Vec<_> = types.iter().map(|ty| at_least_size(*ty)).collect();
                let sources = plumb_semantics::lane_sources(kind, position, &least);
                let lane = |source: plumb_semantics::LaneSource| {
                    source
                        .map_or(Some(vec![Bits::Poison]), |(at, lane)| args[at].lanes[lane].clone())
                };
                sources.ok_or_else(|| unsized_op(def))?.into_iter().map(lane).collect()
            }
            _ => {
                let is_cast = matches!(def.meaning, Meaning::Cast);
                let sizes =
                    if is_cast && is_dynamic(result) { args[0].sizes.clone() } else { sizes };
                let elems = types.iter().map(|ty| Type::scalar(ty.elem())).collect();
                let kernel = match self.kernels.entry((op.op, elems, setting.clone())) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(new) => {
                        new.insert(Kernel::new(machine, def, &types).map_err(Stop::Unreadable)?)
                    }
                };
                kernel.set_modes(def, op.modes);
                let mut results = vec![Data { sizes, lanes: Vec::new() }; results.len()];
                for lane in 0..results[0].sizes.iter().product() {
                    let at = |arg: &Data| {
                        if is_cast { lane } else { source(arg, &results[0].sizes, lane) }
                    };
                    let args: Vec<_> = args.iter().map(|arg| &arg.lanes[at(arg)]).collect();
                    let lanes = kernel.run(&args, how)?;
                    results
                        .iter_mut()
                        .zip(lanes)
                        .for_each(|(result, lane)| result.lanes.push(lane));
                }
                return Ok(results);
            }
        };
        Ok(vec![Data { sizes, lanes }])
    }
}

pub fn is_dynamic(ty: Type) -> bool {
    ty.shape().dims().is_some_and(|dims| dims.contains(&Dim::Dynamic))
}

fn unsized_op(def: &OpDef) -> Stop {
    Stop::Unreadable(format!("nothing gives the size of its `{}`", def.name))
}

fn at_least_size(ty: Type) -> Type {
    let sizes: Vec<_> = sizes_of(ty, || 0).into_iter().map(|size| size as u64).collect();
    if let Shape::Vector(_) = ty.shape() { ty.with_shape(&Shape::vector(&sizes)) } else { ty }
}

fn data_of(constant: &Constant, machine: Machine<'_>) -> Result<Data, Stop> {
    let (sizes, mask) = (sizes_of(constant.ty, || 0), low_mask(machine.bits(constant.ty.elem())));
    let lane = |index| Some(Some(vec![Bits::Word(constant.lane(index)? & mask)]));
    let lanes = (0..sizes.iter().product()).map(lane).collect::<Option<_>>();
    Ok(Data { lanes: lanes.ok_or(Stop::Unreadable("a constant is opaque".into()))?, sizes })
}

/// The sizes of a lanewise op's results. Operands that do not agree on them are undefined behaviour.
fn run_time_sizes(def: &OpDef, args: &[&Data], types: &[Type]) -> Result<Vec<usize>, Stop> {
    let dims = types[args.len()].shape().dims().unwrap_or_default();
    let size = |(axis, dim): (usize, &Dim)| {
        let stated = (*dim != Dim::Dynamic).then(|| sizes_of(types[args.len()], || 0)[axis]);
        let (mut size, mut is_given) = (stated, stated.is_some());
        for (param, arg) in def.params.iter().zip(args) {
            let Some(&own) = arg.sizes.get(axis).filter(|_| param.extent != Extent::Scalar) else {
                continue;
            };
            is_given = true;
            let stretches = param.extent == Extent::Broadcast && own == 1;
            if !stretches && *size.get_or_insert(own) != own {
                return Err(Stop::Undefined);
            }
        }
        if is_given { Ok(size.unwrap_or(1)) } else { Err(unsized_op(def)) }
    };
    dims.iter().enumerate().map(size).collect()
}

/// The lane of `arg` that lane `lane` of a result of these `sizes` reads.
fn source(arg: &Data, sizes: &[usize], mut lane: usize) -> usize {
    let (mut source, mut stride) = (0, 1);
    for (own, size) in arg.sizes.iter().rev().zip(sizes.iter().rev()) {
        source += lane % size % own * stride;
        (lane, stride) = (lane / size, stride * own);
    }
    source
}
