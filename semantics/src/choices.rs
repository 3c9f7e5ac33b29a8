//! Choices of types for a list of variables, in which a run of integer widths is one choice.

use crate::Widths;
use crate::widths::{Domain, domain_of};
use plumb_ir::{MAX_OPEN_VARS, MAX_OPEN_WIDTH, Scalar};
use std::collections::BTreeMap;

/// The most choices of types at which a rule or an obligation is proved one by one.
pub const MAX_TYPE_CHOICES: usize = 200_000;

/// A type, with the widths that it may have if it is open.
type Member = (Scalar, Option<Domain>);

/// Each choice of one type from each list, narrowest first; `None` if there are too many. The integers of one
/// signedness of which `is_open` holds count as one type, whose width is that of the list's variable.
pub(crate) fn choices(
    lists: &[Vec<Scalar>],
    is_open: impl Fn(usize, Scalar) -> bool,
) -> Option<Vec<(Vec<Scalar>, Widths)>> {
    let mut choices: Vec<Vec<Member>> = vec![Vec::new()];
    for (var, list) in lists.iter().enumerate() {
        let mut members = BTreeMap::<Scalar, Option<Domain>>::new();
        for scalar in list.iter().map(|scalar| scalar.with_open_values(var)) {
            match scalar.varying_width().filter(|_| var < MAX_OPEN_VARS) {
                Some(width @ 1..=MAX_OPEN_WIDTH) if is_open(var, scalar) => {
                    let domain = members.entry(scalar.opened(var)).or_default();
                    *domain.get_or_insert(0) |= domain_of([width]);
                }
                _ => drop(members.insert(scalar, None)),
            }
        }
        if choices.len() * members.len() > MAX_TYPE_CHOICES {
            return None;
        }
        let mut members = Vec::from_iter(members);
        members.sort_by_key(least_width);
        let extend = |known: &Vec<Member>| {
            members.iter().map(|member| [known, &[*member][..]].concat()).collect::<Vec<_>>()
        };
        choices = choices.iter().flat_map(extend).collect();
    }
    choices.sort_by_key(|members| members.iter().map(least_width).sum::<u32>());
    let choice = |members: Vec<Member>| {
        let domains = members.iter().enumerate().filter_map(|(var, it)| Some((var, it.1?)));
        (members.iter().map(|member| member.0).collect(), Widths::new(domains))
    };
    Some(choices.into_iter().map(choice).collect())
}

fn least_width((scalar, domain): &Member) -> u32 {
    domain.map_or_else(|| scalar.bits(64), |domain| domain.trailing_zeros() + 1)
}

/// What puts narrower instances first.
pub fn total_width(vars: &[Scalar], widths: &[u32]) -> u32 {
    vars.iter().map(|scalar| scalar.at_widths(widths).bits(64)).sum()
}
