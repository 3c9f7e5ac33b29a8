//! The types of a [chain](OpDef::is_chain) from those of their steps.

use crate::typing::complete_on;
use crate::verifier::{TypeError, verify_on};
use crate::{Machine, Result};
use plumb_ir::{OpDef, Type};

/// The types of the step that combines `left` and `right`, if they follow from those.
fn step_types(machine: Machine<'_>, def: &OpDef, left: Type, right: Type) -> Option<[Type; 3]> {
    let mut types = [Some(left), Some(right), None];
    complete_on(machine, def, &[], &mut types);
    Some([left, right, types[2]?])
}

/// The types of each step of a chain with these operands.
pub(crate) fn steps_on(
    machine: Machine<'_>,
    def: &OpDef,
    operands: &[Type],
) -> Result<Vec<[Type; 3]>, TypeError> {
    let (mut steps, mut so_far) = (Vec::new(), operands[0]);
    for (index, next) in operands.iter().enumerate().skip(1) {
        let Some(types) = step_types(machine, def, so_far, *next) else {
            return Err(TypeError::new(None, format!("cannot combine '{so_far}' with '{next}'")));
        };
        if steps.last() != Some(&types) {
            verify_on(machine, def, &[], &types)
                .map_err(|error| TypeError { index: Some(index), ..error })?;
        }
        steps.push(types);
        so_far = types[2];
    }
    Ok(steps)
}

/// Fills in the types of a chain that has one operand, or more than two.
pub(crate) fn complete(machine: Machine<'_>, def: &OpDef, types: &mut [Option<Type>]) {
    if def.signature().all(|param| param.elem == def.results[0].elem) {
        let known = types.iter().flatten().next().copied();
        types.iter_mut().for_each(|ty| *ty = ty.or(known));
    } else if let [operands @ .., result @ None] = types {
        let combine = |left: Option<Type>, right: Option<Type>| {
            Some(step_types(machine, def, left?, right?)?[2])
        };
        *result = operands.iter().copied().reduce(combine).flatten();
    }
}

/// Checks the types of such a chain.
pub(crate) fn verify(machine: Machine<'_>, def: &OpDef, types: &[Type]) -> Result<(), TypeError> {
    let (result, operands) = types.split_last().expect("a chain has a result");
    crate::verifier::check_member(machine, def, &def.params[0], operands[0])
        .map_err(|message| TypeError::new(Some(0), message))?;
    match steps_on(machine, def, operands)?.last().map_or(operands[0], |step| step[2]) {
        wanted if wanted == *result => Ok(()),
        wanted => Err(TypeError::new(
            Some(operands.len()),
            format!("the result must be '{wanted}', but got '{result}'"),
        )),
    }
}
