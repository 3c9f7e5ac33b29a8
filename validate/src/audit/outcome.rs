//! What became of one program.

use plumb_ir::OpKey;
use plumb_verify::report::Verdict;

#[derive(Clone, Debug)]
pub(super) enum Outcome {
    /// The command gave an output, and this is the verdict on it.
    Validated {
        verdict: Verdict,
        /// Whether the output has other ops than the input.
        is_changed: bool,
        /// The ops with a role that the output has more or fewer of.
        rewritten: Vec<OpKey>,
        /// Whether the output holds some value in a container of another type.
        is_emulated: bool,
    },
    Refused(String),
    Aborted(String),
    Hung,
}

impl Outcome {
    /// The words for all outcomes, in the order that they are counted and reported.
    pub const WORDS: [&str; 8] =
        ["proved", "licensed", "refuted", "aborted", "hung", "undecided", "unsupported", "refused"];

    /// There is an output, but no function in it to validate.
    pub fn unsupported(why: String) -> Outcome {
        let verdict = Verdict::Unsupported(why);
        Outcome::Validated { verdict, is_changed: true, rewritten: Vec::new(), is_emulated: false }
    }

    /// Its position in [`Outcome::WORDS`].
    pub fn kind(&self) -> usize {
        match self {
            Outcome::Validated { verdict: Verdict::Proved | Verdict::Tested, .. } => 0,
            Outcome::Validated { verdict: Verdict::Licensed, .. } => 1,
            Outcome::Validated { verdict: Verdict::Refuted(_), .. } => 2,
            Outcome::Aborted(_) => 3,
            Outcome::Hung => 4,
            Outcome::Validated { verdict: Verdict::Undecided(_), .. } => 5,
            Outcome::Validated { .. } => 6,
            Outcome::Refused(_) => 7,
        }
    }

    /// `None` if the command gave no output.
    pub fn verdict(&self) -> Option<&Verdict> {
        if let Outcome::Validated { verdict, .. } = self { Some(verdict) } else { None }
    }

    /// Bit for bit, or as licensed.
    pub fn is_proved(&self) -> bool {
        self.kind() <= 1
    }
}
