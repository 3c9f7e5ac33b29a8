//! Every machine that a definition can tell apart, found by noting what it asks.

use crate::{Environment, Machine, Setting};
use plumb_ir::{Features, Meaning, OpDef, Scalar, TargetDef};
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fmt::{self, Display};

/// One answer to each question that a definition asked of the machine.
#[derive(Clone, Debug)]
pub struct Answers {
    pub setting: Setting,
    /// Whether it asked for [`Setting::index_bits`].
    pub uses_index: bool,
    /// The features that it asked about and was denied.
    pub absent: Vec<String>,
}

/// Each answer after a comma, to follow a list of types.
impl Display for Answers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.uses_index {
            write!(f, ", index has {} bits", self.setting.index_bits)?;
        }
        let present: Vec<_> = self.setting.features.0.iter().cloned().collect();
        for (verb, features) in [("has", &present), ("lacks", &self.absent)] {
            if !features.is_empty() {
                write!(f, ", the target {verb} {}", features.join(" and "))?;
            }
        }
        Ok(())
    }
}

/// The question about the width of `index`, which no feature's name can be.
const WIDE_INDEX: &str = "index = 64";

/// Answers each new question with no, and then walks through the other answers depth first.
pub(crate) struct Explorer<'a> {
    target: &'a TargetDef,
    answers: RefCell<Vec<(String, bool)>>,
}

impl Environment for Explorer<'_> {
    fn has(&self, feature: &str) -> bool {
        if let Some((_, answer)) = self.answers.borrow().iter().find(|(asked, _)| asked == feature)
        {
            return *answer;
        }
        let implied = self.present().contains(feature);
        self.answers.borrow_mut().push((feature.to_owned(), implied));
        implied
    }

    fn index_bits(&self) -> u32 {
        match (self.target.index_bits, &self.target.index_option) {
            (Some(bits), None) => bits,
            _ if self.has(WIDE_INDEX) => 64,
            _ => 32,
        }
    }
}

impl<'a> Explorer<'a> {
    pub fn new(target: &'a TargetDef) -> Self {
        Explorer { target, answers: RefCell::default() }
    }

    fn answered(&self, wanted: bool) -> Vec<String> {
        self.answers
            .borrow()
            .iter()
            .filter(|(_, answer)| *answer == wanted)
            .map(|(asked, _)| asked.clone())
            .collect()
    }

    fn present(&self) -> BTreeSet<String> {
        let mut present = self.answered(true).into_iter().collect();
        self.target.close(&mut present);
        present
    }

    /// Moves on to the next answers that the target's implications allow.
    pub fn advance(&self) -> bool {
        loop {
            let Some((asked, answer)) = self.answers.borrow_mut().pop() else {
                return false;
            };
            if !answer {
                self.answers.borrow_mut().push((asked, true));
                let present = self.present();
                if !self.answered(false).iter().any(|absent| present.contains(absent)) {
                    return true;
                }
            }
        }
    }

    pub fn answers(&self) -> Answers {
        let (mut present, mut absent) = (self.present(), self.answered(false));
        let (wide, narrow) =
            (present.remove(WIDE_INDEX), absent.iter().any(|asked| asked == WIDE_INDEX));
        absent.retain(|asked| asked != WIDE_INDEX);
        let index_bits = if wide {
            64
        } else if narrow {
            32
        } else {
            self.target.index_bits.unwrap_or(64)
        };
        Answers {
            setting: Setting { features: Features(present), index_bits },
            uses_index: wide || narrow,
            absent,
        }
    }
}

/// Asks all that the meaning of an op with these element types could, without elaborating it.
pub(crate) fn ask_what_meaning_asks(
    machine: Machine<'_>,
    def: &OpDef,
    mut elems: impl Iterator<Item = Scalar>,
) {
    if elems.any(|elem| elem == Scalar::Index) {
        machine.environment.index_bits();
    }
    if let Meaning::Lanewise(body) = &def.meaning {
        if body.names_index {
            machine.environment.index_bits();
        }
        for feature in &body.features {
            machine.environment.has(feature);
        }
    }
}
