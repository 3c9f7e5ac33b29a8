//! An op's custom form.

use super::piece::param_name;
use crate::generate::dice::Dice;

/// A `syntax` clause for params and modes as they are declared, and for results of these names.
pub fn syntax(dice: &Dice, params: &[String], modes: &[&str], results: &[&str]) -> String {
    let (mut values, mut types) = (Vec::new(), Vec::new());
    for (at, param) in params.iter().enumerate() {
        let name = param_name(at);
        if !param.starts_with("attr") {
            values.push(format!("${name}"));
            types.push(format!("${name}.type"));
        } else if dice.chance(60) {
            values.push(format!("(${name})"));
        }
    }
    let own_modes = modes.iter().filter(|mode| !mode.contains('.') && dice.chance(70));
    let modes: String = own_modes.map(|mode| format!(" ${mode}")).collect();
    let results: Vec<_> = results.iter().map(|result| format!("${result}.type")).collect();
    let is_uniform = params.iter().all(|param| param.split(' ').count() == 2);
    let types = match is_uniform && results.len() == 1 && dice.chance(60) {
        true if dice.chance(50) => format!("$T -> {}", results[0]),
        true => format!("{} to $T", results[0]),
        false => format!("({}) -> {}", types.join(", "), results.join(", ")),
    };
    let (values, attrs) = (values.join(dice.pick(&[", ", " and "])), dice.pick(&["", " $attrs"]));
    format!("  syntax \"{values}{modes} : {types}{attrs}\"")
}
