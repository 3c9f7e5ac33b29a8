//! The ways to match a pattern, and for each test of its matcher a near miss.

use crate::Setup;
use crate::sketch::{Flaw, Sketch, ops_of, written_node};
use crate::subject::Subject;
use plumb_ir::{Meaning, Move, PatternKind, Scalar, Word};

/// The most ops whose operands are swapped in every combination.
const MAX_SWAPPED_OPS: usize = 5;

/// How a purpose names a node.
fn place(subject: &Subject<'_>, node: usize) -> String {
    let pattern = &subject.rule.pattern[written_node(subject.rule, node)];
    match (&pattern.kind, &pattern.name) {
        (PatternKind::Op(op), _) => subject.registry.op(op.op).name.clone(),
        (_, Some(name)) => format!("`{name}`"),
        _ => "the literal".to_owned(),
    }
}

/// What differs from `witness` in its structure or its flags, each with its purpose.
pub(crate) fn variations(subject: &Subject<'_>, witness: &Sketch) -> Vec<(Sketch, String)> {
    let (rule, ops) = (subject.rule, || ops_of(subject.registry, subject.rule));
    let commuting = ops().filter(|(node, op, def)| {
        (op.commutes || def.is_chain() && def.commutative) && !rule.pattern[*node].is_group
    });
    let orders = commuting.take(MAX_SWAPPED_OPS).fold(vec![0u64], |all, (node, ..)| {
        all.iter().flat_map(|swaps| [*swaps, swaps | 1 << node]).collect()
    });
    let mut found = Vec::new();
    for swaps in orders {
        let swapped = Sketch { swaps, ..witness.clone() };
        found.extend((swaps != 0).then(|| (swapped.clone(), "swapped operands".to_owned())));
        let suffix = if swaps == 0 { "" } else { ", with swapped operands" };
        found.extend(misses(subject, &swapped).into_iter().map(|(it, why)| (it, why + suffix)));
    }
    if rule.pattern.iter().any(|node| node.is_group && matches!(node.kind, PatternKind::Any)) {
        found.push((Sketch { has_long_rests: true, ..witness.clone() }, "longer rests".into()));
    }
    found.extend(free_modes(subject, witness));
    if witness.setup.forces_optional {
        let setup = Setup { forces_optional: false, ..(*witness.setup).clone() };
        found.push((witness.with_setup(setup), "only if it pays".into()));
    }
    found
}

/// `witness` with each `index` constant changed, so that it is the same only at 32 bits.
pub(crate) fn high_index_bits(subject: &Subject<'_>, witness: &Sketch) -> Vec<(Sketch, String)> {
    let is_index = |node: &usize| {
        witness.slots[*node].ty.elem() == Scalar::Index
            && matches!(subject.rule.pattern[*node].kind, PatternKind::Constant(_))
    };
    let changed = |node: usize| {
        let mut changed = witness.clone();
        changed.slots[node].lanes.iter_mut().for_each(|word| *word ^= Word::ONE << 32u32);
        (changed, format!("{} has another bit 32", place(subject, node)))
    };
    (0..witness.slots.len()).filter(is_index).map(changed).collect()
}

/// Each mode that the pattern leaves free, with all its flags set.
fn free_modes(subject: &Subject<'_>, witness: &Sketch) -> Vec<(Sketch, String)> {
    let ops = || ops_of(subject.registry, subject.rule);
    let names =
        itertools::Itertools::unique(ops().flat_map(|(.., def)| &def.modes).map(|it| &it.name));
    let filled = |name: &String| {
        let mut filled = witness.clone();
        for (node, op, def) in ops() {
            let fields = def
                .modes
                .iter()
                .filter(|it| it.name == *name)
                .flat_map(|it| &def.fields[it.fields.clone()]);
            for field in fields.filter(|it| it.mask() & op.mask == 0) {
                filled.slots[node].modes = field.set(filled.slots[node].modes, field.largest());
            }
        }
        (filled, format!("any `{name}`"))
    };
    names.map(filled).collect()
}

fn misses(subject: &Subject<'_>, witness: &Sketch) -> Vec<(Sketch, String)> {
    let (rule, mut found) = (subject.rule, Vec::new());
    for (node, pattern) in rule.pattern.iter().enumerate() {
        let mut flaws = Vec::new();
        match &pattern.kind {
            _ if pattern.is_group => {}
            PatternKind::Op(op) => {
                let def = subject.registry.op(op.op);
                flaws.push((Flaw::OtherOp, "is another op"));
                flaws.extend((node > 0).then_some((Flaw::Argument, "is an argument")));
                if op.result.is_some() && op.result_elems.len() > 1 && node > 0 {
                    flaws.push((Flaw::OtherResult, "gives another result"));
                }
                if def.is_chain()
                    && !rule.operands_of(node).iter().any(|it| rule.pattern[*it].is_group)
                    && !subject.is_fold()
                {
                    flaws.push((Flaw::ExtraOperand, "has one more operand"));
                }
                for field in def.fields.iter().filter(|field| field.mask() & op.mask != 0) {
                    let own = field.get(op.value);
                    // An enum's neighbours differ from it in its low bits, and the rest in its high ones.
                    let others = field
                        .values()
                        .filter(|it| it.abs_diff(own) == 1 || (it ^ own).is_power_of_two());
                    for value in others {
                        let mut changed = witness.clone();
                        changed.slots[node].modes = field.set(changed.slots[node].modes, value);
                        found.push((changed, format!("{} has another `{}`", def.name, field.name)));
                    }
                }
            }
            PatternKind::Constant(_) if rule.attr_at(subject.registry, node).is_none() => {
                flaws.push((Flaw::Argument, "is no constant"));
                let is_whole = matches!(subject.root().meaning, Meaning::Move(Move::Construct));
                flaws.extend(
                    (subject.is_fold() && !is_whole).then_some((Flaw::Poison, "is poison")),
                );
            }
            PatternKind::Same(_) => flaws.push((Flaw::OtherValue, "is not repeated")),
            _ => {}
        }
        for (flaw, what) in flaws {
            let flawed = Sketch { flaw: Some((node, flaw)), ..witness.clone() };
            found.push((flawed, format!("{} {what}", place(subject, node))));
        }
    }
    if witness.swaps == 0 && subject.rule.approximate.is_some() {
        let mut bare = witness.clone();
        for (node, field, value) in subject.licences() {
            let mut changed = witness.clone();
            changed.slots[node].modes = field.set(changed.slots[node].modes, (!value).into());
            bare.slots[node].modes = field.set(bare.slots[node].modes, (!value).into());
            found.push((changed, format!("{} does not allow approximation", place(subject, node))));
        }
        let allows_approximate = !witness.setup.allows_approximate;
        let setup = Setup { allows_approximate, ..(*witness.setup).clone() };
        found.push((bare.with_setup(setup), "the option that allows approximation".into()));
    }
    found
}
