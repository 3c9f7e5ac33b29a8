//! Whether a rewritten function does only what the original could.

use super::evaluate::{Data, Evaluator, Stop, ops_of, sizes_of};
use super::kernel::{Bits, Choices, Possible, is_nan};
use crate::generate::dice::Dice;
use plumb_ir::{Body, Op, Registry, Terms, Type};
use plumb_semantics::{LICENCES, Setting};

/// Values for arguments of these types. Dynamic sizes agree, but for some that are 1.
pub fn random_arguments(dice: &Dice, types: &[Type], index_bits: u32) -> Vec<Data> {
    let (size, ones, poison) =
        (dice.pick(&[0, 1, 2, 3]), dice.pick(&[0, 40]), dice.pick(&[0, 0, 25]));
    let argument = |ty: &Type| {
        let sizes = sizes_of(*ty, || if dice.chance(ones) { 1 } else { size });
        let lane = |_| match dice.chance(poison) {
            true => Some(vec![Bits::Poison]),
            false => Some(vec![Bits::Word(dice.word(ty.elem(), index_bits))]),
        };
        Data { lanes: (0..sizes.iter().product()).map(lane).collect(), sizes }
    };
    types.iter().map(argument).collect()
}

/// Holds one run of `after` to every run of `before`. Says whether `before` has a value to hold it to.
pub fn compare(
    evaluator: &mut Evaluator,
    dice: &Dice,
    [before, after]: [&Body; 2],
    arguments: &[Data],
    setting: &Setting,
) -> Result<bool, String> {
    let allowed = match evaluator.call(before, arguments, setting, Choices::All) {
        Ok(allowed) => allowed,
        Err(Stop::Undefined) => return Ok(false),
        Err(Stop::Unreadable(why)) => return Err(format!("the input cannot be run: {why}")),
    };
    let fault = match evaluator.call(after, arguments, setting, Choices::One(dice)) {
        Err(Stop::Undefined) => "the output is undefined".to_owned(),
        Err(Stop::Unreadable(why)) => format!("the output cannot be run: {why}"),
        Ok(found) => match allowed.iter().zip(&found).position(|(it, found)| !admits(it, found)) {
            Some(at) => {
                format!("result {at} was {}, and is {}", show(&allowed[at]), show(&found[at]))
            }
            None => {
                let mut lanes = allowed.iter().flat_map(|data| &data.lanes);
                return Ok(lanes.any(|lane| !is_open(lane)));
            }
        },
    };
    let arguments: Vec<_> = arguments.iter().map(show).collect();
    Err(format!("{fault}, on ({}) with a {}-bit index", arguments.join(", "), setting.index_bits))
}

/// Whether any value at all may stand for this lane.
fn is_open(lane: &Possible) -> bool {
    lane.as_ref().is_none_or(|options| options.contains(&Bits::Poison))
}

fn admits(allowed: &Data, found: &Data) -> bool {
    let covers = |option: &Bits, found: &Bits| match (option, found) {
        (Bits::AnyNan(kind), Bits::Word(word)) => is_nan(*kind, *word),
        _ => option == found,
    };
    let admits_lane = |(allowed, found): (&Possible, &Possible)| {
        let is_allowed = |found| allowed.iter().flatten().any(|option| covers(option, found));
        is_open(allowed) || found.as_ref().is_some_and(|found| found.iter().all(is_allowed))
    };
    allowed.sizes == found.sizes && allowed.lanes.iter().zip(&found.lanes).all(admits_lane)
}

fn show(data: &Data) -> String {
    let bits = |bits: &Bits| match bits {
        Bits::Word(word) => format!("{word:#x}"),
        Bits::AnyNan(_) => "NaN".into(),
        Bits::Poison => "poison".into(),
    };
    let lane = |lane: &Possible| match lane {
        Some(options) => options.iter().map(bits).collect::<Vec<_>>().join(" or "),
        None => "anything".into(),
    };
    let lanes = data.lanes.iter().map(lane).collect::<Vec<_>>().join(", ");
    if data.sizes.is_empty() { lanes } else { format!("[{lanes}] of size {:?}", data.sizes) }
}

/// A fast-math licence that some op of `after` grants, and no op of `before`.
pub fn new_licence(registry: &Registry, [before, after]: [&Body; 2]) -> Option<&'static str> {
    let mut terms = Terms::default();
    let mut grants = |body, licence| {
        ops_of(body).any(|op| {
            let Op::Known(op) = op else { return false };
            let def = registry.op(op.op);
            let modes = plumb_semantics::mode_terms(&mut terms, def, op.modes);
            let granted = plumb_semantics::grants(&mut terms, def, &modes, licence);
            terms.as_bool(granted) == Some(true)
        })
    };
    LICENCES.into_iter().find(|licence| grants(after, licence) && !grants(before, licence))
}
