//! The types that are tried for an op's type variables.

use crate::values::INDEX_BITS;
use itertools::Itertools;
use plumb_ir::{
    Declared, Intern, Parameters, Registry, Scalar, TypeClass, TypeDef, TypeSet, Word, low_mask,
};
use plumb_semantics::{Machine, Setting, type_fault};

/// The values of an `attr` that is a static number.
const NUMBERS: [u32; 4] = [0, 1, 3, 7];

/// The most instances of one declared type.
const MAX_INSTANCES: usize = 6;

/// Those of `elems` that are in `set`, and some of the numbers and declared types that it names.
pub(crate) fn members(registry: &Registry, set: &TypeSet, elems: &[Scalar]) -> Vec<Scalar> {
    let numbers = NUMBERS.into_iter().filter_map(Scalar::of_number);
    let mut members: Vec<_> =
        elems.iter().copied().chain(numbers).filter(|it| set.contains(*it)).collect();
    for class in &set.0 {
        if let TypeClass::Declared(def) = class {
            members.extend(instances(registry, *def, elems));
        }
    }
    // A user's op may take none of the usual types.
    if members.is_empty() {
        members.extend(set.members(false).into_iter().find(|it| it.declared().is_none()));
    }
    members
}

/// Valid choices of the parameters of `def`: for each choice of its types, a small value and a large one.
fn instances(registry: &Registry, def: Intern<TypeDef>, elems: &[Scalar]) -> Vec<Scalar> {
    let setting = Setting::plain(INDEX_BITS);
    let is_valid =
        |it: &Scalar| matches!(type_fault(Machine::plain(registry, &setting), *it), Ok(None));
    let types =
        def.types.iter().map(|(_, set)| members(registry, set, elems)).multi_cartesian_product();
    let of_types = |types: Vec<Scalar>| {
        let values = def.values.iter().map(|(_, elem)| {
            let mask = low_mask(elem.resolve(&types).bits(INDEX_BITS));
            [Word::from(7u8), Word::from(2u8), Word::ONE, Word::ZERO, mask, mask >> 2, mask >> 1]
                .map(|word| word & mask)
        });
        let instance = |words| {
            Declared { def, types: types.clone(), values: Parameters::Known(words) }.scalar()
        };
        let valid: Vec<_> =
            values.multi_cartesian_product().map(instance).filter(is_valid).collect();
        valid.first().into_iter().chain(valid.last()).copied().dedup().collect::<Vec<_>>()
    };
    types.flat_map(of_types).take(MAX_INSTANCES).collect()
}
