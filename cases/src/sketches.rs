//! All the sketches of one rule: those at each site, and the near misses of the first.

use crate::draw::plain_word;
use crate::reading::{Reading, Source};
use crate::sites::{Site, sites};
use crate::sketch::Sketch;
use crate::subject::Subject;
use crate::values::{Depth, Search};
use crate::write::write;
use crate::{flaws, moves};
use fastrand::Rng;
use plumb_ir::{OpKey, PatternKind, Scalar, Type};
use plumb_semantics::Input;

/// How many shapes and positions are tried for a move of constants, and how many of those are kept.
const MOVE_DRAWS: usize = 200;
const MOVE_CASES: usize = 10;

/// Every sketch that is worth a case, with its purpose.
pub(crate) fn sketches(subject: &Subject<'_>) -> Vec<(Sketch, String)> {
    let mut search = Search { subject, rng: Rng::with_seed(OpKey::of(&subject.rule.name).0) };
    let (mut found, mut has_bad_lane, mut has_index) = (Vec::new(), false, false);
    for (at, Site { witness, reading, depth, purpose }) in
        sites(subject, &mut search).into_iter().enumerate()
    {
        let Some(reading) = reading else {
            found.push((witness, purpose));
            continue;
        };
        let [varied, bad_lane] = search.by_lane(&reading, &witness);
        found.push((varied.unwrap_or_else(|| witness.clone()), purpose.clone()));
        if let Some(bad_lane) = bad_lane.filter(|_| !has_bad_lane) {
            found.push((bad_lane, "a last lane that fails the guard".into()));
            has_bad_lane = true;
        }
        if at == 0 {
            found.extend(flaws::variations(subject, &witness));
            if subject.rule.moves_lanes {
                found.extend(
                    moves::at_limits(subject, &witness)
                        .into_iter()
                        .map(|(it, why)| (it, why.into())),
                );
            }
        }
        if !has_index && subject.readings(&witness).is_some_and(|it| it.narrow.is_some()) {
            found.extend(flaws::high_index_bits(subject, &witness));
            has_index = true;
        }
        let range = (depth >= Depth::Values
            && reading.plan.terms.as_bool(reading.plan.range).is_none())
        .then(|| reading.clone().with_range());
        // A near miss at 64 bits may be refused at 32, whatever the code does with the term that it is about.
        let narrow = subject.readings(&witness).and_then(|it| it.narrow.clone()?);
        if let Some(narrow) = narrow.filter(|_| depth >= Depth::Values) {
            let near = search.telling(narrow, &witness, Depth::Values);
            found.extend(near.into_iter().map(|it| (it, "other values, for 32 bits".into())));
        }
        if depth > Depth::Witness {
            found.extend(
                search
                    .telling(reading, &witness, depth)
                    .into_iter()
                    .map(|it| (it, "other values".into())),
            );
        }
        if let Some(range) = range
            && let Some(inside) = search.witness(&range, &as_constants(subject, &range, &witness))
        {
            let near = search.telling(range, &inside, Depth::Values);
            found.extend(
                [inside]
                    .into_iter()
                    .chain(near)
                    .map(|it| (it, "constants near the tested range".into())),
            );
        }
    }
    if subject.rule.moves_lanes {
        found.extend(other_moves(subject, found.first().map(|it| it.0.clone()), &mut search.rng));
    }
    found
}

/// `sketch` with a constant for each value that `reading` reads.
fn as_constants(subject: &Subject<'_>, reading: &Reading, sketch: &Sketch) -> Sketch {
    let mut changed = sketch.clone();
    for (var, source) in reading.read_sources() {
        if let Source::Input(Input::Bits(node)) = source
            && !matches!(subject.rule.pattern[node].kind, PatternKind::Constant(_))
        {
            reading.assign(subject, &mut changed, var, 0u8.into());
        }
    }
    changed
}

/// Moves in random shapes: some for each way in which they fare, since a plan's terms do not tell of those.
fn other_moves(
    subject: &Subject<'_>,
    home: Option<Sketch>,
    rng: &mut Rng,
) -> Vec<(Sketch, String)> {
    let (registry, rule) = (subject.registry, subject.rule);
    let of_any = || {
        let elem = |node: &plumb_ir::PatternNode| {
            Type::scalar(node.elem.resolve(&vec![Scalar::int(32); rule.type_vars.len()]))
        };
        Sketch::new(registry, rule, Default::default(), rule.pattern.iter().map(elem))
    };
    let (home, mut found) = (home.unwrap_or_else(of_any), Vec::<(_, _)>::new());
    for _ in 0..MOVE_DRAWS {
        let mut drawn = moves::draw(subject, &home, rng);
        for (slot, node) in drawn.slots.iter_mut().zip(&rule.pattern) {
            if matches!(node.kind, PatternKind::Constant(None)) {
                let lanes = slot.ty.shape().lanes().filter(|_| rng.u8(..4) > 0).unwrap_or(1);
                slot.lanes = (0..lanes).map(|_| plain_word(slot.ty.elem(), rng)).collect();
            }
        }
        if write(subject, &drawn).is_some() {
            let readings = subject.readings(&drawn);
            let passes = readings.map(|it| it.main.passes(&it.main.rows(subject, &drawn)));
            let fate = (passes, subject.must_fire(&drawn));
            let room = if subject.is_fold() { MOVE_CASES } else { MOVE_CASES / 3 };
            if found.iter().filter(|it| it.1 == fate).count() < room {
                found.push((drawn, fate));
            }
        }
    }
    let misses = found
        .first()
        .filter(|_| subject.compiled.clauses.is_empty())
        .map(|it| flaws::variations(subject, &it.0));
    found
        .into_iter()
        .map(|(it, _)| (it, "other shapes".into()))
        .chain(misses.into_iter().flatten())
        .collect()
}
