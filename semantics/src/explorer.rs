//! Every machine, and every set of widths, that a definition can tell apart, found by noting what it asks.

use crate::{Environment, Number, Setting, Widths};
use plumb_ir::{Features, TargetDef};
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::fmt::{self, Display};

/// One answer to each question that a definition asked.
#[derive(Clone, Debug)]
pub struct Answers {
    pub setting: Setting,
    /// Whether it asked for [`Setting::index_bits`].
    pub uses_index: bool,
    /// The features that it asked about and was denied.
    pub absent: Vec<String>,
    /// The choices of widths that give these answers.
    pub widths: Widths,
    of_widths: FxHashMap<Number, bool>,
}

impl Answers {
    /// Each feature that is known, and whether it is present.
    pub fn features(&self) -> Vec<(String, bool)> {
        let present = self.setting.features.0.iter().map(|it| (it.clone(), true));
        present.chain(self.absent.iter().map(|it| (it.clone(), false))).collect()
    }

    pub fn are_alike(&self, other: &Answers) -> bool {
        (&self.setting, self.uses_index, &self.absent, &self.widths)
            == (&other.setting, other.uses_index, &other.absent, &other.widths)
    }

    fn of_features(&self) -> Vec<(String, bool)> {
        let index = self.uses_index.then(|| (WIDE_INDEX.into(), self.setting.index_bits == 64));
        self.features().into_iter().chain(index).collect()
    }

    /// The same, for a definition in which no width is open.
    pub(crate) fn closed(&self) -> Answers {
        let (setting, absent) = (self.setting.clone(), self.absent.clone());
        let (widths, of_widths) = Default::default();
        Answers { setting, uses_index: self.uses_index, absent, widths, of_widths }
    }
}

impl Environment for Answers {
    fn has(&self, feature: &str) -> bool {
        self.setting.has(feature)
    }

    fn index_bits(&self) -> u32 {
        self.setting.index_bits
    }

    fn holds(&self, question: &Number) -> bool {
        *self.of_widths.get(question).expect("exploring asks all that elaborating does")
    }
}

/// Each answer about the machine after a comma, to follow a list of types.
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

type Parts = Vec<(Widths, Option<bool>)>;

/// Walks depth first through the answers to whatever is asked. The asker starts again for each walk.
pub(crate) struct Explorer<'a> {
    target: &'a TargetDef,
    /// What each walk starts with.
    all_widths: Widths,
    given: Option<&'a Answers>,
    /// Whether this walk takes the second way at each fork, and how many forks it has passed.
    forks: RefCell<Vec<bool>>,
    depth: Cell<usize>,
    features: RefCell<Vec<(String, bool)>>,
    widths: RefCell<Widths>,
    of_widths: RefCell<FxHashMap<Number, bool>>,
    /// Each walk repeats most of the splits of the last.
    splits: RefCell<FxHashMap<(Widths, Number), Parts>>,
}

impl Environment for Explorer<'_> {
    fn has(&self, feature: &str) -> bool {
        if let Some((_, answer)) = self.features.borrow().iter().find(|(asked, _)| asked == feature)
        {
            return *answer;
        }
        let mut present = self.present();
        let is_implied = !present.insert(feature.to_owned());
        self.target.close(&mut present);
        let is_ruled_out = self.answered(false).iter().any(|absent| present.contains(absent));
        let answer = is_implied || !is_ruled_out && self.fork();
        self.features.borrow_mut().push((feature.to_owned(), answer));
        answer
    }

    fn index_bits(&self) -> u32 {
        match (self.target.index_bits, &self.target.index_option) {
            (Some(bits), None) => bits,
            _ if self.has(WIDE_INDEX) => 64,
            _ => 32,
        }
    }

    fn holds(&self, question: &Number) -> bool {
        if let Some(answer) = self.given.and_then(|given| given.of_widths.get(question)) {
            return *answer;
        }
        *self.of_widths.borrow_mut().entry(question.clone()).or_insert_with(|| {
            loop {
                let mut splits = self.splits.borrow_mut();
                let parts = (splits.entry((self.widths.take(), question.clone())))
                    .or_insert_with_key(|(widths, question)| widths.split(question));
                let (widths, answer) = &parts[usize::from(parts.len() > 1 && self.fork())];
                self.widths.replace(widths.clone());
                if let Some(answer) = answer {
                    return *answer;
                }
            }
        })
    }
}

impl<'a> Explorer<'a> {
    pub fn new(target: &'a TargetDef, widths: Widths) -> Self {
        Explorer {
            target,
            widths: widths.clone().into(),
            all_widths: widths,
            given: None,
            forks: RefCell::default(),
            depth: Cell::new(0),
            features: RefCell::default(),
            of_widths: RefCell::default(),
            splits: RefCell::default(),
        }
    }

    /// One that goes on from the answers of a walk.
    pub fn after(target: &'a TargetDef, given: &'a Answers) -> Self {
        let explorer = Explorer::new(target, given.widths.clone());
        explorer.features.replace(given.of_features());
        Explorer { given: Some(given), ..explorer }
    }

    fn fork(&self) -> bool {
        let (mut forks, depth) =
            (self.forks.borrow_mut(), self.depth.replace(self.depth.get() + 1));
        if depth == forks.len() {
            forks.push(false);
        }
        forks[depth]
    }

    fn answered(&self, wanted: bool) -> Vec<String> {
        let features = self.features.borrow();
        let answered = features.iter().filter(|(_, answer)| *answer == wanted);
        answered.map(|(asked, _)| asked.clone()).collect()
    }

    fn present(&self) -> BTreeSet<String> {
        let mut present = self.answered(true).into_iter().collect();
        self.target.close(&mut present);
        present
    }

    /// Moves on to the next walk if there is one, and otherwise back to the first.
    pub fn advance(&mut self) -> bool {
        let forks = self.forks.get_mut();
        let last = forks.iter().rposition(|is_second| !is_second);
        forks.splice(last.unwrap_or(0).., last.map(|_| true));
        self.depth.set(0);
        self.features.replace(self.given.map(Answers::of_features).unwrap_or_default());
        self.of_widths.take();
        self.widths.replace(self.all_widths.clone());
        last.is_some()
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
            widths: self.widths.borrow().clone(),
            of_widths: self.of_widths.borrow().clone(),
        }
    }
}
