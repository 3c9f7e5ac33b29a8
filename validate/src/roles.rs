//! The roles that compute, or that access memory. Which op has which is declared in `rules/dialects/`.

pub(crate) mod affine;
mod base;
mod combiner;
mod gather;
mod mask;
mod memory;
mod nest;
mod operators;
mod reduction;
mod shapes;
mod tensor;
mod transfer;
mod view;

pub(crate) use reduction::defined_reduction;

use crate::execute::{Executor, Stop, Symbolic};
use crate::reading::Reading;

/// The results of `op`. If its role refuses it, it is an unknown op.
const ANY_ORDER: &str = "it may combine floats in any order";

pub(crate) fn results<'a>(
    executor: &mut Executor<'a, '_>,
    op: &Reading<'a>,
) -> Result<Vec<Symbolic>, Stop> {
    let families = [tensor::run, nest::run, operators::run];
    if let Some(results) = families.iter().find_map(|run| run(executor, op)) {
        return results;
    }
    match &op.def.name[..] {
        "affine_apply" => affine::apply(executor, op),
        "affine_min" => affine::extreme(executor, op, true),
        "affine_max" => affine::extreme(executor, op, false),
        "delinearize_index" => affine::delinearize(executor, op),
        "linearize_index" => affine::linearize(executor, op),

        "alloc" => memory::allocate(executor, op, false),
        "alloca" => memory::allocate(executor, op, true),
        "dealloc" => memory::free(executor, op),
        "load" | "affine_load" => memory::load(executor, op),
        "store" | "affine_store" => memory::store(executor, op),
        "atomic_rmw" => memory::update(executor, op),
        "copy" => memory::copy(executor, op),
        "get_global" => memory::get_global(executor, op),
        "assume_alignment" => memory::assume_alignment(executor, op),
        "memref_dim" => view::dim(executor, op),
        "memref_rank" => view::rank(executor, op),
        "memref_cast" => view::cast(executor, op),
        "memref_expand_shape" => view::expand(executor, op),
        "memref_collapse_shape" => view::collapse(executor, op),
        "memref_transpose" => view::transpose(executor, op),
        "subview" => view::subview(executor, op),
        "reinterpret_cast" => view::reinterpret(executor, op),
        "extract_strided_metadata" => view::metadata(executor, op),

        "vector_load" | "affine_vector_load" | "masked_load" => transfer::load(executor, op),
        "vector_store" | "affine_vector_store" | "masked_store" => transfer::store(executor, op),
        "expand_load" => gather::expand(executor, op),
        "compress_store" => gather::compress(executor, op),
        "vector_scatter" => gather::scatter(executor, op),
        "create_mask" => mask::create(executor, op),
        "constant_mask" => mask::constant(executor, op),
        "step" => mask::step(executor, op),
        "vscale" => mask::vscale(executor),
        "mask" => mask::masked(executor, op),
        "scan" => reduction::scan(executor, op),
        _ => mask::maskable(executor, op, None),
    }
}
