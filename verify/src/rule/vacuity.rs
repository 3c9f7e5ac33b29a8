//! A rule that says nothing, because no instance matches a defined value.

use super::{Judgement, Proving};
use crate::widths::SOME;
use crate::{Answer, Effort};
use plumb_semantics::Instance;

impl Proving<'_> {
    pub(super) fn check_vacuity(&self, instances: &[Instance]) -> Result<(), Judgement> {
        let usable = instances.iter().flat_map(|instance| match self.case(instance) {
            Ok(_) => vec![instance.clone()],
            Err(_) => instance
                .answers
                .widths
                .members()
                .take(SOME)
                .map(|it| instance.at_widths(&it))
                .collect(),
        });
        let (mut matches, mut open) = (false, None);
        for instance in usable {
            let mut case = self.case(&instance)?;
            let matters = case.matters();
            match case.decide(matters, Effort::Full, "matters") {
                Answer::Possible(_) => return Ok(()),
                Answer::Undecided(reason) => open = open.or(Some(reason)),
                Answer::Impossible(_) if matches => {}
                Answer::Impossible(_) => {
                    let premise = case.decide(case.sides.premise, Effort::Quick, "matches");
                    matches = !matches!(premise, Answer::Impossible(_));
                }
            }
        }
        Err(match (open, matches) {
            (Some(reason), _) => {
                Judgement::open(&reason, format!("cannot tell whether it can match: {reason}"))
            }
            (None, true) => {
                Judgement::Invalid("its left side is always undefined or poison".into())
            }
            (None, false) => {
                Judgement::Invalid("it can never match: its guards contradict each other".into())
            }
        })
    }
}
