//! Says in a few lines which of many thousand cases are not lowered.

use plumb_ir::{Scalar, Shape, Type};

pub const ALL_FLAGS: &str = "every flag";

const LINE_WIDTH: usize = 100;

/// How well a pass lowers one case, worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Support {
    None,
    /// Only where a guard on constants or known bits holds.
    Guarded,
    Approximate,
    Full,
}

/// One op at one choice of types, shape and form.
pub struct Case {
    pub vars: Vec<Scalar>,
    pub shape: Shape,
    /// Its modes and scalar operands, in words; empty for the plain op.
    pub form: String,
    pub support: Support,
}

/// The gaps among the cases of each op: first what all ops share, then what is left of each.
pub fn of(mut ops: Vec<(&str, Vec<Case>)>) -> String {
    let mut lines = Vec::new();
    let is_lowered = |case: &Case| case.support > Support::None;
    let unlowered = ops.extract_if(.., |(_, cases)| !cases.iter().any(is_lowered));
    let unlowered: Vec<_> = unlowered.map(|(name, _)| name).collect();
    if !unlowered.is_empty() {
        lines.push(format!("no rule for {}", unlowered.join(", ")));
    }

    let cases = || ops.iter().flat_map(|(_, cases)| cases);
    let mut elems = never_lowered(cases(), |case| case.vars.clone());
    elems.sort_by_key(|elem| (elem.float().is_some(), *elem));
    let shapes = never_lowered(cases(), |case| vec![case.shape.clone()]);
    if !elems.is_empty() {
        lines.push(format!("no rule for any op on {}", list(&elems, elem_name)));
    }
    if !shapes.is_empty() {
        lines.push(format!("no rule for any op in {}", list(&shapes, shape_name)));
    }

    let gaps = ops.iter().flat_map(|(name, cases)| {
        let is_open = |case: &&Case| {
            !shapes.contains(&case.shape) && !case.vars.iter().any(|var| elems.contains(var))
        };
        gaps(cases.iter().filter(is_open).collect()).into_iter().map(|gap| (gap, *name))
    });
    let mut gaps = grouped(gaps);
    gaps.sort_by_key(|((support, _), names)| (*support, std::cmp::Reverse(names.len())));
    for ((support, place), names) in gaps {
        let verdict = match support {
            Support::Approximate => "only approximate rules",
            Support::Guarded => "only guarded rules",
            _ => "no rule",
        };
        lines.push(format!("{verdict}{place} for {}", names.join(", ")));
    }
    if lines.is_empty() {
        lines.push("every case is lowered".into());
    }
    lines.iter().map(|line| wrapped(line)).collect()
}

/// The values of `keys` that no lowered case has.
fn never_lowered<'a, K: PartialEq>(
    cases: impl Iterator<Item = &'a Case>,
    keys: impl Fn(&Case) -> Vec<K>,
) -> Vec<K> {
    let supports = cases.flat_map(|case| keys(case).into_iter().map(|key| (key, case.support)));
    let is_never = |supports: &[Support]| supports.iter().all(|support| *support == Support::None);
    grouped(supports).into_iter().filter(|(_, all)| is_never(all)).map(|(key, _)| key).collect()
}

/// One op's gaps. Each names its forms, shapes and types, but for those that it has all of.
fn gaps(mut cases: Vec<&Case>) -> Vec<(Support, String)> {
    let mut gaps = Vec::new();
    let shapes = never_lowered(cases.iter().copied(), |case| vec![case.shape.clone()]);
    if !shapes.is_empty() {
        gaps.push((Support::None, format!(" in {}", list(&shapes, shape_name))));
        cases.retain(|case| !shapes.contains(&case.shape));
    }
    let by_vars = grouped(cases.iter().map(|case| (&case.vars[..], *case)));
    let mut places = Vec::new();
    for (vars, cases) in &by_vars {
        let by_shape = grouped(cases.iter().map(|case| (&case.shape, *case)));
        let forms = by_shape.iter().flat_map(|(shape, cases)| {
            let short = cases.iter().filter(|case| case.support < Support::Full);
            let by_support = grouped(short.map(|case| (case.support, &case.form[..])));
            by_support.into_iter().map(|(support, forms)| {
                ((support, unless_all(&forms, cases.len(), " with", form_list)), *shape)
            })
        });
        for ((support, forms), shapes) in grouped(forms) {
            let shapes =
                unless_all(&shapes, by_shape.len(), " in", |all| list(all, |one| shape_name(one)));
            places.push(((support, shapes + &forms), *vars));
        }
    }
    for ((support, place), vars) in grouped(places.into_iter()) {
        gaps.push((support, unless_all(&vars, by_vars.len(), " on", vars_list) + &place));
    }
    gaps
}

fn unless_all<T>(some: &[T], total: usize, word: &str, spell: impl Fn(&[T]) -> String) -> String {
    if some.len() == total { String::new() } else { format!("{word} {}", spell(some)) }
}

/// A form that is listed without flags is not listed again with them.
fn form_list(forms: &[&str]) -> String {
    let repeats = |form: &str| {
        let plain = form.strip_suffix(ALL_FLAGS).and_then(|rest| rest.strip_suffix(" and "));
        plain.is_some_and(|plain| forms.contains(&plain))
    };
    let distinct: Vec<_> = forms.iter().filter(|form| !repeats(form)).collect();
    list(&distinct, |form| if form.is_empty() { "no mode".into() } else { form.to_string() })
}

/// Choices of type variables as products, such as `i1 | i8 to f16 | f32`.
fn vars_list(choices: &[&[Scalar]]) -> String {
    let split = choices.iter().filter_map(|vars| vars.split_first());
    let rests = grouped(split).into_iter().map(|(first, rests)| (vars_list(&rests), *first));
    let products = grouped(rests).into_iter().map(|(rest, firsts)| match &rest[..] {
        "" => list(&firsts, elem_name),
        _ => format!("{} to {rest}", list(&firsts, elem_name)),
    });
    products.collect::<Vec<_>>().join(", ")
}

fn elem_name(elem: &Scalar) -> String {
    if let Scalar::Opaque(_) = elem { "opaque".into() } else { elem.to_string() }
}

fn shape_name(shape: &Shape) -> String {
    match shape {
        Shape::Scalar => "scalar".into(),
        _ => Type::new(shape.clone(), Scalar::Index).text().replace("index", "_"),
    }
}

fn list<T>(items: &[T], name: impl Fn(&T) -> String) -> String {
    items.iter().map(name).collect::<Vec<_>>().join(" | ")
}

/// The values of each key, with the keys in the order first seen.
fn grouped<K: PartialEq, V>(pairs: impl Iterator<Item = (K, V)>) -> Vec<(K, Vec<V>)> {
    let mut groups: Vec<(K, Vec<V>)> = Vec::new();
    for (key, value) in pairs {
        match groups.iter_mut().rfind(|(known, _)| *known == key) {
            Some((_, values)) => values.push(value),
            None => groups.push((key, vec![value])),
        }
    }
    groups
}

/// One indented entry, broken at spaces.
fn wrapped(entry: &str) -> String {
    let (mut text, mut line) = (String::new(), String::from(" "));
    for word in entry.split(' ') {
        if line.len() + 1 + word.len() > LINE_WIDTH {
            text += &std::mem::replace(&mut line, String::from("     "));
            text.push('\n');
        }
        line.push(' ');
        line += word;
    }
    text + &line + "\n"
}
