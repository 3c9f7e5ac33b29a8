//! Programs with loops, memory, and the other ops that have a role.
//!
//! A *maker* writes one use of a role, for whichever op declares it. It keeps every access in bounds and every
//! loop finite, so a program has undefined behaviour only through the defined ops that are mixed into it.

mod affine;
mod control;
mod draft;
mod memory;
mod operands;
mod reductions;
mod slices;
mod tensors;
mod transfers;

use crate::arithmetic::Arithmetic;
use crate::builder::{Builder, Odds, weighted};
use crate::forms::Forms;
use crate::program::{Node, Program};
use crate::structured::Thread;
use fastrand::Rng;
use operands::Value;
use plumb_ir::{OpDef, Registry, RoleDef, Scalar};

/// `None` gives up on the program.
type Maker = for<'a> fn(&mut Composer<'a>, &'a RoleDef) -> Option<()>;

/// Each role that is generated, its maker, and the roles that passes look for beside it.
#[rustfmt::skip]
const MAKERS: &[(&str, Maker, &str)] = &[
    ("for", control::counted_loop, "if load store affine_min"),
    ("while", control::while_loop, "if"),
    ("if", control::choice, "store"),
    ("switch", control::switch, ""),
    ("affine_for", affine::counted_loop, "affine_load affine_store affine_apply"),
    ("affine_if", affine::choice, "affine_for affine_store"),
    ("affine_apply", affine::apply, "affine_min"),
    ("affine_min", affine::apply, "affine_apply for"),
    ("affine_max", affine::apply, "affine_apply affine_min"),
    ("delinearize_index", affine::delinearize, "linearize_index"),
    ("linearize_index", affine::linearize, "delinearize_index"),
    ("alloc", memory::allocation, "load store for"),
    ("alloca", memory::allocation, "load store for if"),
    ("copy", memory::copy, "load store"),
    ("load", memory::load, "store for"),
    ("store", memory::store, "load if"),
    ("affine_load", memory::load, "affine_store affine_for"),
    ("affine_store", memory::store, "affine_load affine_for alloca"),
    ("vector_load", memory::load, "vector_store subview"),
    ("vector_store", memory::store, "vector_load subview"),
    ("affine_vector_load", memory::load, "affine_vector_store affine_store"),
    ("affine_vector_store", memory::store, "affine_vector_load affine_load"),
    ("subview", slices::slice, "load store transfer_read"),
    ("memref_cast", slices::cast, "load subview memref_dim"),
    ("memref_dim", slices::dim, "memref_cast for"),
    ("memref_expand_shape", slices::expand, "load store memref_collapse_shape"),
    ("memref_collapse_shape", slices::collapse, "load store memref_expand_shape"),
    ("transfer_read", transfers::transfer, "transfer_write tensor_extract_slice"),
    ("transfer_write", transfers::transfer, "transfer_read tensor_insert_slice"),
    ("masked_load", transfers::masked_access, "masked_store"),
    ("masked_store", transfers::masked_access, "masked_load"),
    ("expand_load", transfers::masked_access, "compress_store"),
    ("compress_store", transfers::masked_access, "expand_load"),
    ("vector_gather", transfers::masked_access, ""),
    ("vector_scatter", transfers::masked_access, ""),
    ("create_mask", transfers::new_mask, "mask"),
    ("constant_mask", transfers::new_mask, "mask"),
    ("mask", reductions::masked, ""),
    ("reduction", reductions::reduction, ""),
    ("multi_reduction", reductions::multi_reduction, ""),
    ("scan", reductions::scan, ""),
    ("contract", reductions::contraction, ""),
    ("outer_product", reductions::outer_product, ""),
    ("tensor_extract", memory::load, "tensor_insert from_elements generate"),
    ("tensor_insert", memory::store, "tensor_extract for"),
    ("tensor_extract_slice", slices::slice, "tensor_insert_slice tensor_extract"),
    ("tensor_insert_slice", slices::insert_slice, "tensor_extract_slice for"),
    ("tensor_cast", slices::cast, "tensor_extract_slice tensor_dim"),
    ("tensor_dim", slices::dim, "tensor_cast"),
    ("tensor_expand_shape", slices::expand, "tensor_collapse_shape tensor_extract"),
    ("tensor_collapse_shape", slices::collapse, "tensor_expand_shape tensor_extract"),
    ("from_elements", tensors::from_elements, "tensor_extract"),
    ("splat", tensors::splat, "tensor_extract_slice"),
    ("generate", tensors::generate, "tensor_extract"),
    ("pad", tensors::pad, "tensor_extract_slice"),
    ("concat", tensors::concat, "tensor_extract_slice"),
    ("generic", tensors::generic, "tensor_extract_slice tensor_expand_shape"),
];

/// The most statements in a program, and the most regions around one.
const MAX_STATEMENTS: usize = 6;
const MAX_DEPTH: usize = 2;

/// The most values that a program returns.
const MAX_RETURNED: usize = 3;

/// The defined ops that may stand between the statements, and which of them do.
type Mixed<'a> = (&'a Forms<'a>, &'a dyn Fn(&OpDef) -> bool);

/// The ops that programs are composed of.
pub struct Roles<'r> {
    registry: &'r Registry,
    arithmetic: Arithmetic<'r>,
    /// The types of the data. One is drawn for each program.
    elems: Vec<Scalar>,
    /// Those that are wanted and have a maker. There is at least one.
    pub ops: Vec<&'r RoleDef>,
}

fn row(def: &RoleDef) -> Option<&'static (&'static str, Maker, &'static str)> {
    MAKERS.iter().find(|(name, ..)| *name == def.name)
}

impl<'r> Roles<'r> {
    /// `None` if no op that `is_wanted` can be generated.
    pub fn new(
        registry: &'r Registry,
        elems: &[Scalar],
        is_wanted: impl Fn(&RoleDef) -> bool,
    ) -> Option<Roles<'r>> {
        // An `if` or a `switch` that has no regions is a branch between blocks.
        let is_branch = |def: &RoleDef| {
            matches!(&def.name[..], "if" | "switch") && !registry.structure(&def.op).captures
        };
        // Nothing says what type such an attribute has.
        let has_other_axis =
            |def: &RoleDef| def.fields.iter().any(|it| it.name == "dim" && it.written != "dim");
        let is_made = |def: &&RoleDef| {
            row(def).is_some() && !is_branch(def) && !has_other_axis(def) && is_wanted(def)
        };
        let ops =
            Some(Vec::from_iter(registry.roles().filter(is_made))).filter(|it| !it.is_empty())?;
        let mut all = [elems, &[Scalar::BOOL, Scalar::Index], &control::COUNTERS].concat();
        all.sort_unstable();
        all.dedup();
        Some(Roles {
            registry,
            arithmetic: Arithmetic::new(registry, &all)?,
            elems: elems.to_vec(),
            ops,
        })
    }

    /// The dialect of the arithmetic that every program may have.
    pub fn arithmetic_dialect(&self) -> &'r str {
        self.arithmetic.home.dialect()
    }

    /// A program around one op, which is drawn by `weight`. An op of weight zero is left out. Now and then it
    /// has one of `mixed`'s forms whose op `may_mix`.
    pub fn compose(
        &self,
        rng: &mut Rng,
        weight: &dyn Fn(&RoleDef) -> u32,
        mixed: Option<Mixed>,
    ) -> Option<Program> {
        let ops: Vec<_> = self.ops.iter().copied().filter(|def| weight(def) > 0).collect();
        let mut chosen =
            vec![*weighted(rng, Some(&ops).filter(|it| !it.is_empty())?, |it| weight(it))];
        for name in row(chosen[0])?.2.split(' ') {
            let bearers: Vec<_> = ops.iter().filter(|def| def.name == name).collect();
            chosen.extend(rng.choice(bearers).filter(|_| rng.bool()));
        }
        chosen.extend((rng.u8(..4) == 0).then(|| *weighted(rng, &ops, |it| weight(it))));
        let (elem, statements) = (*rng.choice(&self.elems)?, rng.usize(1..=MAX_STATEMENTS));
        let composer = Composer {
            builder: Builder::new(self.registry, rng, Odds::default()),
            roles: self,
            mixed,
            ops,
            chosen,
            elem,
            statements,
            scopes: vec![Scope::default()],
            threads: 0,
            masking: None,
        };
        composer.finish()
    }
}

/// What a region adds to the regions around it.
#[derive(Default)]
struct Scope {
    values: Vec<Value>,
    accesses: Vec<memory::Access>,
    /// The counter, upper bound and step, if it is the body of a loop over indices.
    counter: Option<[Value; 3]>,
    writes: bool,
}

/// Writes one program.
struct Composer<'a> {
    builder: Builder<'a>,
    roles: &'a Roles<'a>,
    mixed: Option<Mixed<'a>>,
    /// The ops that it may have, and those that its statements are drawn from.
    ops: Vec<&'a RoleDef>,
    chosen: Vec<&'a RoleDef>,
    elem: Scalar,
    /// How many more it may have.
    statements: usize,
    /// The function's body, and each open region in it.
    scopes: Vec<Scope>,
    threads: Thread,
    /// The op that masks the next one that can be masked.
    masking: Option<&'a RoleDef>,
}

impl<'a> Composer<'a> {
    fn rng(&mut self) -> &mut Rng {
        self.builder.rng
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.rng().u32(..count) == 0
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> Option<T> {
        self.rng().choice(items).cloned()
    }

    /// An op that has one of these roles: one of the chosen, if there is one.
    fn op_for(&mut self, roles: &[&str]) -> Option<&'a RoleDef> {
        let [chosen, all] = [&self.chosen, &self.ops].map(|ops| {
            Vec::from_iter(ops.iter().copied().filter(|def| roles.contains(&&def.name[..])))
        });
        self.pick(&chosen).or_else(|| self.pick(&all))
    }

    fn make(&mut self, def: &'a RoleDef) -> Option<()> {
        row(def)?.1(self, def)
    }

    fn statement(&mut self) -> Option<()> {
        self.statements = self.statements.saturating_sub(1);
        let (registry, is_deep) = (self.roles.registry, self.scopes.len() > MAX_DEPTH);
        let fits = |def: &&RoleDef| !(is_deep && registry.structure(&def.op).captures);
        let ops: Vec<_> = self.chosen.iter().copied().filter(fits).collect();
        if self.one_in(4) {
            self.computation();
        }
        self.pick(&ops).map_or(Some(()), |def| self.make(def))
    }

    /// Some of the statements that are left.
    fn body(&mut self) -> Option<()> {
        while self.statements > 0 && !self.one_in(3) {
            self.statement()?;
        }
        Some(())
    }

    fn finish(mut self) -> Option<Program> {
        if self.statements > 2 && self.rng().bool() {
            self.statement()?;
        }
        self.statements -= self.statements.min(1);
        self.make(self.chosen[0])?;
        while self.statements > 0 {
            self.statement()?;
        }
        self.read_locals()?;
        let nodes = &self.builder.program.nodes;
        let is_result = |value: &&Value| {
            !matches!(nodes[value.at.0], Node::Argument(_))
                && value.memory.is_none()
                && value.ty.shape().lanes().is_some()
                && !nodes.iter().flat_map(Node::operands).any(|it| it == value.at)
        };
        let unused: Vec<_> =
            self.scopes[0].values.iter().filter(is_result).map(|it| it.at).collect();
        let mut returned: Vec<_> = unused.into_iter().rev().take(MAX_RETURNED).collect();
        // This leaves some results of a loop unused.
        if returned.len() > 1 && self.one_in(3) {
            returned.remove(self.rng().usize(..returned.len()));
        }
        self.builder.program.push(Node::Return(returned));
        Some(self.builder.program.pruned()).filter(|it| it.structured().next().is_some())
    }
}
