//! Makes one body of those that differ only in their types and literals.

use crate::form::*;
use plumb_ir::{Word, low_mask};
use rustc_hash::FxHashMap;
use std::hash::Hash;

/// A place in a body that may vary.
enum Slot<'a> {
    Word(&'a mut Vec<Word>),
    Width(&'a mut Vec<Width>),
    Elem(&'a mut Vec<Elem>),
}

fn slots(body: &mut Body) -> Vec<Slot<'_>> {
    let mut slots = Vec::new();
    for value in &mut body.values {
        match value {
            Value::Literal(word, width) => slots.extend([Slot::Word(word), Slot::Width(width)]),
            Value::Resize { width, .. } => slots.push(Slot::Width(width)),
            Value::Float { format, to, .. } => {
                slots.extend([format].into_iter().chain(to).map(Slot::Elem))
            }
            Value::Input(_) | Value::Apply(..) => {}
        }
    }
    for step in &mut body.steps {
        if let StepKind::Op { attrs, .. } = &mut step.kind {
            slots.extend(attrs.iter_mut().map(|(_, ty)| Slot::Elem(&mut ty.elem)));
        }
        slots.extend(step.results.iter_mut().map(|ty| Slot::Elem(&mut ty.elem)));
    }
    slots
}

/// What was in the slots of a body, by kind.
#[derive(Default)]
struct Contents {
    words: Vec<Vec<Word>>,
    widths: Vec<Vec<Width>>,
    elems: Vec<Vec<Elem>>,
}

/// Empties the slots. A literal of a fixed width may also be written with ones above that, as -1 is.
fn take(body: &mut Body) -> Contents {
    for value in &mut body.values {
        if let Value::Literal(words, widths) = value
            && widths[0].factors.is_empty()
        {
            words.push(words[0] | !low_mask(widths[0].offset as u32));
        }
    }
    let mut contents = Contents::default();
    for slot in slots(body) {
        match slot {
            Slot::Word(it) => contents.words.push(std::mem::take(it)),
            Slot::Width(it) => contents.widths.push(std::mem::take(it)),
            Slot::Elem(it) => contents.elems.push(std::mem::take(it)),
        }
    }
    contents
}

/// For each slot, the first way that all the members have, or else the best of each.
fn common<T: Clone + PartialEq>(members: Vec<&Vec<Vec<T>>>) -> Vec<Vec<T>> {
    let at = |slot: usize| {
        let is_shared = |way: &&T| members.iter().all(|member| member[slot].contains(way));
        match members[0][slot].iter().find(is_shared) {
            Some(way) => vec![way.clone()],
            None => members.iter().map(|member| member[slot][0].clone()).collect(),
        }
    };
    (0..members[0].len()).map(at).collect()
}

fn entries<T>(slots: &[Vec<T>], member: usize) -> Vec<&T> {
    slots.iter().filter(|slot| slot.len() > 1).map(|slot| &slot[member]).collect()
}

/// Numbers `items` by the first that is equal, and lists where each number was first met.
fn numbered<T: Hash + Eq>(items: impl Iterator<Item = T>) -> (Vec<usize>, Vec<usize>) {
    let (mut known, mut firsts) = (FxHashMap::default(), Vec::new());
    let numbers = items.enumerate().map(|(at, item)| {
        *known.entry(item).or_insert_with(|| {
            firsts.push(at);
            firsts.len() - 1
        })
    });
    (numbers.collect(), firsts)
}

/// The bodies that are left, and for each that was given, which of those and which variant it became.
pub(crate) fn unify(mut bodies: Vec<Body>) -> (Vec<Body>, Vec<(usize, usize)>) {
    let contents = Vec::from_iter(bodies.iter_mut().map(take));
    let (groups, firsts) = numbered(bodies.iter());
    let mut places = vec![(0, 0); bodies.len()];
    let unified = firsts.into_iter().enumerate().map(|(group, first)| {
        let members = Vec::from_iter((0..groups.len()).filter(|at| groups[*at] == group));
        let words = common(members.iter().map(|it| &contents[*it].words).collect());
        let widths = common(members.iter().map(|it| &contents[*it].widths).collect());
        let elems = common(members.iter().map(|it| &contents[*it].elems).collect());
        let varying = |at| (entries(&words, at), entries(&widths, at), entries(&elems, at));
        let (variants, kept) = numbered((0..members.len()).map(varying));
        members.iter().zip(variants).for_each(|(at, variant)| places[*at] = (group, variant));

        let (mut words, mut widths, mut elems) = (words.iter(), widths.iter(), elems.iter());
        let mut body = bodies[first].clone();
        for slot in slots(&mut body) {
            match slot {
                Slot::Word(it) => *it = only(words.next(), &kept),
                Slot::Width(it) => *it = only(widths.next(), &kept),
                Slot::Elem(it) => *it = only(elems.next(), &kept),
            }
        }
        share_values(&mut body);
        body
    });
    (unified.collect(), places)
}

fn only<T: Clone>(slot: Option<&Vec<T>>, kept: &[usize]) -> Vec<T> {
    match slot.map_or(&[][..], |slot| slot) {
        [shared] => vec![shared.clone()],
        each => kept.iter().map(|at| each[*at].clone()).collect(),
    }
}

/// Makes equal values one.
fn share_values(body: &mut Body) {
    let (mut known, mut numbers) = (FxHashMap::default(), Vec::<ValueId>::new());
    for mut value in std::mem::take(&mut body.values) {
        value.operands_mut().iter_mut().for_each(|operand| *operand = numbers[*operand]);
        numbers.push(*known.entry(value).or_insert_with_key(|value| {
            body.values.push(value.clone());
            body.values.len() - 1
        }));
    }
    let of_steps = body.steps.iter_mut().flat_map(|step| step.kind.values_mut());
    let facts = body.facts.iter_mut().map(|(_, mask)| mask);
    let uses = of_steps.chain(&mut body.guards).chain(facts).chain(&mut body.range);
    uses.for_each(|value| *value = numbers[*value]);
}
