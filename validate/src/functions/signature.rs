//! How the arguments and results of a lowered function stand to those of its original.

use super::control::Exit;
use super::{Function, INDEX_BITS, Options, index_widths, tokens};
use crate::execute::{Code, Executor, Observed, Side, Source, Stop, Symbolic};
use plumb_ir::{Container, Machine, Piece, Registry, Scalar, Setting, Type, Value};
use plumb_mlir::Signature;

/// Attributes of a function, an argument or a result that limit the values that it may see.
const CONSTRAINTS: [&str; 7] = [
    "llvm.noundef",
    "llvm.range",
    "llvm.nofpclass",
    "no_infs_fp_math",
    "no_nans_fp_math",
    "no_signed_zeros_fp_math",
    "denormal_fp_math",
];

struct Header {
    signature: Signature,
    arguments: Vec<Value>,
}

pub(super) struct Boundary {
    before: Header,
    after: Header,
    pub index_bits: u32,
    may_be_poison: bool,
    /// Whether both sides have the same [`CONSTRAINTS`]. A proof that ignores those still holds.
    pub is_constrained: bool,
}

impl Header {
    fn of(function: &Function, side: Side) -> Result<Header, Stop> {
        let Function { file, op, region, .. } = function;
        let argument =
            |piece: &Piece| if let Piece::Argument(it) = piece { Some(*it) } else { None };
        let mut arguments: Vec<_> = op.pieces.iter().filter_map(argument).collect();
        arguments.extend(&region.blocks[0].args);
        let stop = match file.mlir.signature(&file.module, op) {
            Some(signature) if signature.arguments.len() == arguments.len() => {
                return Ok(Header { signature, arguments });
            }
            Some(_) => Stop::invalid("its body does not take the arguments that its type lists"),
            None => Stop::unsupported("its type cannot be read"),
        };
        Err(stop.at(side, &op.name, op.origin))
    }
}

fn spell(signature: &Signature) -> String {
    let list = |types: &[Type]| types.iter().map(|ty| ty.text()).collect::<Vec<_>>().join(", ");
    format!("({}) -> ({})", list(&signature.arguments), list(&signature.results))
}

/// Whether some target holds a `ty` in a `held`.
fn is_held_in(registry: &Registry, ty: Type, held: Type, index_bits: u32) -> bool {
    let (elem, setting) = (ty.elem(), Setting::plain(index_bits));
    let mut lines = registry.targets().flat_map(|target| &target.types);
    let holds_elem = match elem {
        _ if elem == held.elem() => true,
        Scalar::Index => held.elem() == Scalar::int(index_bits),
        _ => lines.any(|line| {
            line.set.contains(elem)
                && match line.container {
                    Container::Itself => false,
                    Container::Fixed(container) => container == held.elem(),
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

/// Whether the two functions have [`CONSTRAINTS`], which must then be the same.
fn constraints(before: &Function, after: &Function) -> Result<bool, Stop> {
    let [old, new] = [before, after].map(|it| tokens::of(it.file.mlir.source, it.op));
    let is_constraint = |token: &&&str| CONSTRAINTS.contains(&token.trim_matches('"'));
    match old.iter().chain(&new).find(is_constraint) {
        Some(name) if old != new => Err(Stop::unsupported(format!(
            "the attribute `{name}` is not modelled, so both functions must have the same header"
        ))),
        found => Ok(found.is_some()),
    }
}

impl Boundary {
    pub fn between(old: &Function, new: &Function, options: Options) -> Result<Boundary, Stop> {
        let (before, after) = (Header::of(old, Side::Before)?, Header::of(new, Side::After)?);
        let (original, lowered) = (&before.signature, &after.signature);
        let results = unpacked(original, lowered);
        let arguments = original.arguments.iter().zip(&lowered.arguments);
        let pairs: Vec<_> = arguments.chain(original.results.iter().zip(results)).collect();

        let mut widths =
            &index_widths(old.file.code(), old.region) | &index_widths(new.file.code(), new.region);
        widths.extend(pairs.iter().filter_map(|(ty, held)| match (ty.elem(), held.elem()) {
            (Scalar::Index, Scalar::Int(width @ (32 | 64), _)) => Some(width),
            _ => None,
        }));
        let index_bits = match (options.index_bitwidth, &Vec::from_iter(widths)[..]) {
            (Some(bits), _) | (None, &[bits]) => bits,
            (None, []) => INDEX_BITS,
            (None, [one, other, ..]) => {
                return Err(Stop::invalid(format!(
                    "`index` is cast to both i{one} and i{other}; give its width with `--index-bitwidth`"
                )));
            }
        };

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
        let (may_be_poison, is_constrained) = (!options.no_poison_args, constraints(old, new)?);
        Ok(Boundary { before, after, index_bits, may_be_poison, is_constrained })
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
            let input = executor.workspace.input(before, original, ty, self.may_be_poison)?;
            let (value, held) =
                (own.arguments[at], executor.cast(&input, own.signature.arguments[at], always)?);
            if held.ty != ty || executor.code.name(value) != before.name(original) {
                executor.define(value, held, Source::Said("argument"), always);
            } else {
                executor.values.insert(value, held);
            }
        }
        Ok(())
    }

    /// Observes the results, at the original's types.
    pub fn leave(&self, executor: &mut Executor, exit: Option<Exit>) -> Result<(), Stop> {
        let (types, always) =
            (&self.header(executor.side).signature.results, executor.terms().bool(true));
        // A function that never returns is undefined on every path.
        let Exit { values, mut results, origin, .. } = match exit {
            Some(exit) => exit,
            None => Exit {
                path: always,
                values: vec![Value(0); types.len()],
                results: types.iter().map(|ty| executor.poison(*ty)).collect::<Result<_, _>>()?,
                origin: Default::default(),
            },
        };
        if !results.iter().map(|result| result.ty).eq(types.iter().copied()) {
            let stop = Stop::invalid("its operands do not have the function's result types");
            return Err(stop.at(executor.side, "return", origin));
        }
        let wanted = &self.before.signature.results;
        if results.len() < wanted.len() {
            let packed = results.remove(0);
            let mut lanes = &packed.lanes[..];
            for ty in unpacked(&self.before.signature, &self.after.signature) {
                let (own, rest) = lanes.split_at(executor.workspace.layout.leaves(*ty)?.len());
                results.push(Symbolic { ty: *ty, lanes: own.into() });
                lanes = rest;
            }
        }
        for (at, (result, ty)) in results.iter().zip(wanted).enumerate() {
            let (value, symbolic) =
                (values[at.min(values.len() - 1)], executor.cast(result, *ty, always)?);
            if result.ty != *ty && !origin.is_empty() {
                executor.define(value, symbolic.clone(), Source::Said("returned"), always);
            }
            let what = if wanted.len() == 1 { "the result".into() } else { format!("result {at}") };
            executor.run.observed.push(Observed { what, origin, value, symbolic, path: always });
        }
        Ok(())
    }
}
