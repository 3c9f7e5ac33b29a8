//! Members of a rule's instances, from which the search for sites starts.

use crate::setup::Setup;
use crate::sketch::Sketch;
use crate::subject::Subject;
use itertools::Itertools;
use plumb_ir::{FloatKind, MAX_OPEN_WIDTH, Scalar, Shape, Signedness};
use plumb_semantics::{Instance, domain_of, widths_in};
use std::rc::Rc;

/// Besides the ends of each run, a rule that computes is tested where a machine word ends.
pub(crate) const CORNER_WIDTHS: [u32; 4] = [1, 64, 65, MAX_OPEN_WIDTH];

/// The pattern at the ends of each run of widths that an instance has, and in its middle.
pub(crate) fn seeds(subject: &Subject<'_>, instance: &Instance) -> Vec<Sketch> {
    let Some(setup) = subject.setups.answering(&instance.answers) else { return Vec::new() };
    let (widths, setup) = (
        &instance.answers.widths,
        Rc::new(Setup { forces_optional: subject.rule.optional, ..setup }),
    );
    let nearest = |wanted: [u32; 3]| {
        let mut wanted = wanted.into_iter().cycle();
        widths.pick(|domain| {
            let wanted = wanted.next().unwrap_or_default();
            widths_in(domain).min_by_key(|it| it.abs_diff(wanted)).expect("no domain is empty")
        })
    };
    let mut members = Vec::from_iter(
        [[16, 8, 32], [16, 32, 8], [32, 16, 8], [8, 16, 32]].into_iter().filter_map(nearest),
    );
    members.extend([widths.narrowest(), widths.wide_member()]);
    for var in widths.vars() {
        let ends = widths.ranges(var).into_iter().flat_map(|run| [*run.start(), *run.end()]);
        let corners = ends.map(i32::cast_unsigned).chain(CORNER_WIDTHS).unique();
        for within in corners.filter_map(|width| widths.within(var, domain_of([width]))) {
            members.extend([within.narrowest(), within.wide_member()]);
        }
    }
    let sketch = |member: Vec<u32>| {
        let types = instance.plan.types.iter().map(|ty| ty.with_elem(ty.elem().at_widths(&member)));
        let mut sketch = Sketch::new(subject.registry, subject.rule, setup.clone(), types);
        sketch.license(subject);
        if subject.is_fold() && subject.rule.moves_lanes {
            sketch.slots[1].ty = sketch.slots[1].ty.with_shape(&Shape::vector(&[2]));
        }
        sketch
    };
    members.into_iter().unique().map(sketch).collect()
}

/// Least for the types that show most and read best: of middling and different widths.
pub(crate) fn oddness(sketch: &Sketch) -> (u32, usize) {
    let of_elem = |elem: Scalar| match elem.storage() {
        Scalar::Int(width, sign) => {
            let size = width.max(1).ilog2();
            2 * size.abs_diff(size.clamp(3, 5))
                + u32::from(!width.is_power_of_two())
                + 4 * u32::from(sign != Signedness::Signless)
        }
        Scalar::Number(width) => u32::from(width == 1),
        Scalar::Float(FloatKind::F32) => 0,
        Scalar::Float(FloatKind::F16 | FloatKind::F64) => 1,
        _ => 5,
    };
    let elems = Vec::from_iter(sketch.slots.iter().map(|slot| slot.ty.elem()));
    let repeats = elems.len() - elems.iter().unique().count();
    let setup = sketch.setup.options.len() + sketch.setup.features.iter().flatten().count();
    (elems.into_iter().map(of_elem).sum::<u32>() + repeats as u32, setup)
}
