//! How the arguments and results of a lowered function stand to those of its original.

use super::data_layout::{DataLayout, INDEX_BITS, index_widths};
use super::file::Function;
use crate::attributes::{Attributes, Influence, Name};
use crate::execute::{Code, Executor, Observed, Side, Source, Split, Stop, Symbolic};
use crate::flow::Return;
use crate::walk::{each_op, uses};
use plumb_ir::{Container, ForeignOp, Op, Region, Registry, Role, Scalar, Type, Value};
use plumb_mlir::{Attribute, Owner, Properties, Signature, Token};
use plumb_semantics::{Machine, Setting};

/// The attributes that fix the bits above a value, as far as the target's calling convention says.
const EXTENSIONS: [&str; 2] = ["llvm.signext", "llvm.zeroext"];

/// What a validation assumes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// The width of `index`, in place of what the files say.
    pub index_bitwidth: Option<u32>,
    pub no_poison_args: bool,
    pub no_alias_args: bool,
}

struct Header {
    signature: Signature,
    arguments: Vec<Value>,
    attributes: Attributes,
}

pub(super) struct Boundary {
    before: Header,
    after: Header,
    pub index_bits: u32,
    pub may_be_poison: bool,
    pub has_distinct_buffers: bool,
    pub is_little_endian: bool,
    /// An attribute of both sides that may rule a counterexample out.
    pub limit: Option<Name>,
    /// One that may set a floating-point mode.
    pub mode: Option<Name>,
}

impl Header {
    fn of(function: &Function, side: Side) -> Result<Header, Stop> {
        let Function { file, op, region, around, .. } = function;
        let blame = |stop: Stop, op: &ForeignOp| stop.at(side, &op.name, op.origin);
        let unreadable = |op| blame(Stop::unsupported("its attributes cannot be read"), op);
        let own =
            around.unreadable.map_or(Properties::of_function(&file.reader, op).ok_or(*op), Err);
        let mut attributes = around.attributes.clone().with(own.map_err(unreadable)?);
        let arguments = function.arguments();
        let signature = file.mlir.signature(&file.module, op).or_else(|| {
            // A type in the op's own syntax is not modelled, so it must be the same on both sides.
            let is_type = |Name(owner, _): &Name, values: &mut Vec<Attribute>| {
                *owner == Owner::Function
                    && values.iter().all(|it| it.text().is_some_and(|it| it.starts_with('!')))
            };
            let types = attributes.0.extract_if(.., is_type);
            let types = types.map(|(name, values)| (name.1, Attribute::Array(values))).collect();
            let header = [&file.reader.parts(op)?.tokens[..], &[Token::Dictionary(types)]].concat();
            attributes.add(Owner::Function, "function_type", Token::spell(&header));
            signature_of_body(file.code(), region, &arguments)
        });
        let stop = match signature {
            Some(signature)
                if signature.arguments.len() == arguments.len() || region.blocks.is_empty() =>
            {
                let attributes = attributes.without_targets(file.mlir.registry);
                return Ok(Header { signature, arguments, attributes });
            }
            Some(_) => Stop::invalid("its body does not take the arguments that its type lists"),
            None => Stop::unsupported("its type cannot be read"),
        };
        Err(blame(stop, op))
    }
}

/// The types of `arguments`, and those that the first return of `body` lists.
fn signature_of_body(code: Code, body: &Region, arguments: &[Value]) -> Option<Signature> {
    let exit = body.blocks.iter().find_map(|block| match block.ops.last()? {
        Op::Foreign(op) if code.mlir.registry.role(&op.name)?.role == Role::Return => Some(op),
        _ => None,
    });
    let arguments = arguments.iter().map(|it| code.body.type_of(*it)).collect::<Option<_>>()?;
    Some(Signature { arguments, results: code.reader.parts(exit?)?.types().collect() })
}

fn spell(signature: &Signature) -> String {
    let list = |types: &[Type]| types.iter().map(|ty| ty.text()).collect::<Vec<_>>().join(", ");
    format!("({}) -> ({})", list(&signature.arguments), list(&signature.results))
}

/// Whether some target holds a `ty` in a `held`.
fn is_held_in(registry: &Registry, ty: Type, held: Type, index_bits: u32) -> bool {
    let (elem, setting) = (ty.elem(), Setting::plain(index_bits));
    let mut lines = registry.targets().flat_map(|target| &target.types);
    if let Some(Split { whole, part, count }) = Split::of(ty, held, index_bits) {
        let splits =
            |container| matches!(container, Container::Parts(it, n) if (it, n) == (part, count));
        // MLIR halves an integer of any width.
        return whole.parts().is_some()
            || count == 2
            || lines.any(|line| line.set.contains(whole) && splits(line.container));
    }
    // A container may keep the signedness of what it holds.
    let (elem, container) = match (elem.storage(), held.elem()) {
        (Scalar::Int(narrow, sign), Scalar::Int(wide, kept)) if sign == kept && narrow < wide => {
            (Scalar::int(narrow), Scalar::int(wide))
        }
        _ => (elem, held.elem()),
    };
    let holds_elem = match elem {
        _ if [elem, elem.storage()].contains(&held.elem()) => true,
        Scalar::Index => held.elem() == Scalar::int(index_bits),
        _ => lines.any(|line| {
            line.set.contains(elem)
                && match line.container {
                    Container::Itself | Container::Storage | Container::Parts(..) => false,
                    Container::Fixed(fixed) => fixed == container,
                    Container::Int => held.elem() == Scalar::int(elem.bits(index_bits)),
                }
        }),
    };
    let mut layouts = registry.targets().filter_map(|target| {
        Machine { registry, target, environment: &setting }.layout(ty.shape(), false, true)
    });
    holds_elem && (ty.shape() == held.shape() || layouts.any(|it| it.held == *held.shape()))
}

/// The results of `after`, with a struct taken apart if it stands for several.
fn unpacked<'s>(before: &Signature, after: &'s Signature) -> &'s [Type] {
    match after.results[..] {
        [packed] if before.results.len() > 1 => packed.fields().map_or(&after.results, |it| it.1),
        _ => &after.results,
    }
}

fn uses_index(function: &Function) -> bool {
    let (body, mut found) = (function.file.code().body, false);
    let is_index =
        |value: &Value| body.type_of(*value).is_some_and(|ty| ty.elem() == Scalar::Index);
    each_op(function.region, &mut |op: &Op| found |= uses(op).iter().any(is_index));
    found
}

/// The width that the data layout, the boundary casts and the `pairs` of types agree on.
fn index_bits(
    functions: [&Function; 2],
    pairs: &[(&Type, &Type)],
    layout: &DataLayout,
) -> Result<u32, Stop> {
    let [old, new] = functions.map(|it| index_widths(it.file.code(), it.region));
    let mut widths = &old | &new;
    widths.extend(pairs.iter().filter_map(|(ty, held)| match (ty.elem(), held.elem()) {
        (Scalar::Index, Scalar::Int(width @ (32 | 64), _)) => Some(width),
        _ => None,
    }));
    let advice = "give its width with `--index-bitwidth`";
    match (layout.index_bits, &Vec::from_iter(widths)[..]) {
        (_, [one, other, ..]) => {
            Err(Stop::invalid(format!("`index` is cast to both i{one} and i{other}; {advice}")))
        }
        (Some(stated), &[cast]) if stated != cast => Err(Stop::unsupported(format!(
            "`index` has {stated} bits in the data layout, and is cast to i{cast}; {advice}"
        ))),
        (Some(bits), _) | (None, &[bits]) => Ok(bits),
        (None, []) => match layout.pointer_bits {
            Some(bits) if bits != INDEX_BITS && functions.into_iter().any(uses_index) => {
                Err(Stop::unsupported(format!(
                    "a pointer has {bits} bits in `llvm.data_layout`, and `index` may have too; {advice}"
                )))
            }
            _ => Ok(INDEX_BITS),
        },
    }
}

impl Boundary {
    pub fn between(old: &Function, new: &Function, options: Options) -> Result<Boundary, Stop> {
        let (before, after) = (Header::of(old, Side::Before)?, Header::of(new, Side::After)?);
        if let Some(name) = before.attributes.difference(&after.attributes) {
            return Err(Stop::unsupported(format!(
                "{name} is not modelled, and differs between the sides"
            )));
        }
        if old.around.path != new.around.path {
            let message = format!("it is now {}, and a move is not modelled", new.full_name());
            return Err(Stop::unsupported(message));
        }
        let (original, lowered) = (&before.signature, &after.signature);
        let results = unpacked(original, lowered);
        let arguments = original.arguments.iter().zip(&lowered.arguments);
        let pairs: Vec<_> = arguments.chain(original.results.iter().zip(results)).collect();

        let layout = DataLayout::of(&before.attributes)?;
        let index_bits =
            options.index_bitwidth.map_or_else(|| index_bits([old, new], &pairs, &layout), Ok)?;

        let registry = old.file.mlir.registry;
        let has_arity = original.arguments.len() == lowered.arguments.len()
            && original.results.len() == results.len();
        if !has_arity
            || !pairs.iter().all(|(ty, held)| is_held_in(registry, **ty, **held, index_bits))
        {
            let mut types = original.arguments.iter().chain(&original.results);
            let is_opaque =
                |ty: &&Type| matches!(ty.elem(), Scalar::Opaque(_)) && ty.fields().is_none();
            let differs = format!(
                "its type is {}, and the original's is {}",
                spell(lowered),
                spell(original)
            );
            return Err(match types.find(is_opaque) {
                Some(ty) if !lowered.arguments.contains(ty) && !lowered.results.contains(ty) => {
                    Stop::unsupported(format!("{differs}; what holds a {ty} is not modelled"))
                }
                _ => Stop::invalid(differs),
            });
        }
        // Such an attribute is equal on both sides, but speaks of other bits on each.
        let is_resized = |at: usize| {
            pairs.get(at).is_some_and(|(ty, held)| {
                ty.elem().bits(index_bits) != held.elem().bits(index_bits)
            })
        };
        let is_displaced = |Name(owner, name): &&Name| match *owner {
            Owner::Result(_) if results.len() != lowered.results.len() => true,
            _ if !EXTENSIONS.contains(&&name[..]) => false,
            Owner::Argument(at) => is_resized(at),
            Owner::Result(at) => is_resized(original.arguments.len() + at),
            _ => false,
        };
        if let Some(name) = before.attributes.0.keys().find(is_displaced) {
            return Err(Stop::unsupported(format!(
                "{name} is not modelled where the type changes"
            )));
        }
        // A type that is only moved around keeps its text, and so the names of the aliases in it.
        for (ty, held) in pairs.into_iter().filter(|(ty, _)| ty.text().contains(['#', '!'])) {
            let meant = old.file.reader.expand(ty.text());
            if meant.is_none() || meant != new.file.reader.expand(ty.text()) {
                return Err(Stop::unsupported(format!(
                    "an alias in {held} differs between the sides"
                )));
            }
        }
        let [limit, mode] = [Influence::Limits, Influence::Unknown]
            .map(|influence| before.attributes.with_influence(registry, influence).cloned());
        let (may_be_poison, is_little_endian) = (!options.no_poison_args, layout.is_little_endian);
        Ok(Boundary {
            before,
            after,
            index_bits,
            may_be_poison,
            has_distinct_buffers: options.no_alias_args,
            is_little_endian,
            limit,
            mode,
        })
    }

    fn header(&self, side: Side) -> &Header {
        if side == Side::Before { &self.before } else { &self.after }
    }

    /// Gives the arguments their values. One that is emulated gets what a boundary cast would give it.
    pub fn enter(&self, executor: &mut Executor, before: Code) -> Result<(), Stop> {
        let (own, always) = (self.header(executor.side), executor.terms().bool(true));
        for (at, (&original, &ty)) in
            self.before.arguments.iter().zip(&self.before.signature.arguments).enumerate()
        {
            let input = executor.argument(before, original, ty, self.may_be_poison)?;
            if !self.may_be_poison && executor.side == Side::Before {
                // Nothing is claimed of an argument that breaks its type's invariant.
                let broken: Vec<_> = input.lanes.iter().map(|lane| lane.poison).collect();
                executor.undefined(Default::default(), always, &broken);
            }
            let (value, held) =
                (own.arguments[at], executor.cast(&input, own.signature.arguments[at], always)?);
            if held.ty != ty || executor.code.name(value) != before.name(original) {
                executor.define(value, held, Source::Label("argument"), always);
            } else {
                executor.values.insert(value, held);
            }
        }
        Ok(())
    }

    /// Observes the results, at the original's types.
    pub fn leave(&self, executor: &mut Executor, exit: Option<Return>) -> Result<(), Stop> {
        let (types, always) =
            (&self.header(executor.side).signature.results, executor.terms().bool(true));
        // A function that does not return has no results there, and is otherwise undefined.
        let (values, mut results, origin) = match exit {
            Some(Return { exit, values, origin }) => {
                executor.state = exit.state;
                (values, exit.results, origin)
            }
            None => {
                executor.state.path = executor.terms().bool(false);
                let results =
                    types.iter().map(|ty| executor.poison(*ty)).collect::<Result<_, _>>()?;
                (vec![Value(0); types.len()], results, Default::default())
            }
        };
        if executor.run.events.is_empty() && executor.run.unproved.is_empty() {
            executor.state.path = always;
        }
        for (result, ty) in results.iter_mut().zip(types) {
            *result = executor.typed(result.clone(), *ty)?;
        }
        if !results.iter().map(|result| result.ty).eq(types.iter().copied()) {
            let stop = Stop::invalid("its operands do not have the function's result types");
            return Err(stop.at(executor.side, "return", origin));
        }
        executor.current = ("return", origin);
        let wanted = &self.before.signature.results;
        if results.len() < wanted.len() {
            let packed = results.remove(0);
            let mut lanes = &packed.lanes[..];
            for ty in unpacked(&self.before.signature, &self.after.signature) {
                let (own, rest) = lanes.split_at(executor.workspace.layout.leaves(*ty)?.len());
                results.push(Symbolic::new(*ty, own));
                lanes = rest;
            }
        }
        for (at, (result, ty)) in results.iter().zip(wanted).enumerate() {
            let (value, symbolic) =
                (values[at.min(values.len() - 1)], executor.cast(result, *ty, always)?);
            if result.ty != *ty && !origin.is_empty() {
                executor.define(value, symbolic.clone(), Source::Label("returned"), always);
            }
            let what = if wanted.len() == 1 { "the result".into() } else { format!("result {at}") };
            executor.observe(Observed {
                value,
                ..Observed::new(what, origin, symbolic, executor.state.path)
            })?;
        }
        executor.observe_memory()
    }
}
