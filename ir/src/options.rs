//! The options that a pass or a target declares.

use crate::{Scalar, Word};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OptionDef {
    /// As on the command line.
    pub name: String,
    pub kind: OptionKind,
    /// As it would be given there.
    pub default: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum OptionKind {
    Flag,
    OneOf(Vec<String>),
    /// Some of these, with commas between them. None means all.
    List(Vec<String>),
    /// Any value of an integer type.
    Value(Scalar),
}

/// What an option is set to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OptionValue {
    /// The features that are on. A proof covers each answer to each.
    Features(Vec<String>),
    /// A proof has a variable in its place.
    Value(Word),
}

impl OptionDef {
    /// Its name in a rule, which is also the feature of a flag.
    pub fn identifier(&self) -> String {
        self.name.replace('-', "_")
    }

    /// The feature that is on where it has `case`.
    pub fn feature(&self, case: &str) -> String {
        format!("{}={case}", self.name)
    }

    /// The error says what it takes.
    pub fn parse(&self, text: &str) -> Result<OptionValue, String> {
        let on = |cases: &[String], chosen: &[&str]| {
            let are_cases = chosen.iter().all(|it| cases.iter().any(|case| case == it));
            let features = chosen.iter().map(|case| self.feature(case));
            are_cases.then(|| OptionValue::Features(features.collect()))
        };
        match &self.kind {
            OptionKind::Flag => match text.to_lowercase().as_str() {
                "" | "true" | "1" => Ok(OptionValue::Features(vec![self.identifier()])),
                "false" | "0" => Ok(OptionValue::Features(Vec::new())),
                _ => Err("true or false".into()),
            },
            OptionKind::OneOf(cases) => {
                on(cases, &[text]).ok_or_else(|| format!("one of {}", cases.join(", ")))
            }
            OptionKind::List(cases) => {
                let chosen: Vec<_> = match text {
                    "" => cases.iter().map(String::as_str).collect(),
                    _ => text.split(',').map(str::trim).collect(),
                };
                on(cases, &chosen).ok_or_else(|| format!("some of {}", cases.join(", ")))
            }
            OptionKind::Value(ty) => {
                let (number, width) = (text.parse::<ethnum::I256>().ok(), ty.bits(64));
                let bits = number.filter(|number| crate::fits(*number, width));
                let bits = bits.map(|number| number.as_u256() & crate::low_mask(width));
                bits.map(OptionValue::Value).ok_or_else(|| format!("a number that fits in {ty}"))
            }
        }
    }
}
