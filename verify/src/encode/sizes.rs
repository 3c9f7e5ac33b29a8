//! Open widths as variables of linear arithmetic.

use crate::Query;
use plumb_ir::OpenWidth;
use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::ops::{Add, Mul, RangeInclusive, Sub};

/// A sum of multiples of named integers, and a constant.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Linear {
    /// No factor is zero.
    pub factors: BTreeMap<String, i64>,
    pub offset: i64,
}

impl Linear {
    pub fn named(name: String) -> Linear {
        Linear { factors: [(name, 1)].into(), offset: 0 }
    }
}

impl From<i64> for Linear {
    fn from(offset: i64) -> Linear {
        Linear { offset, ..Linear::default() }
    }
}

impl Add<&Linear> for Linear {
    type Output = Linear;

    fn add(mut self, other: &Linear) -> Linear {
        for (name, factor) in &other.factors {
            *self.factors.entry(name.clone()).or_default() += factor;
        }
        self.factors.retain(|_, factor| *factor != 0);
        Linear { offset: self.offset + other.offset, ..self }
    }
}

impl Sub<&Linear> for Linear {
    type Output = Linear;

    fn sub(self, other: &Linear) -> Linear {
        self + &(other.clone() * -1)
    }
}

impl Mul<i64> for Linear {
    type Output = Linear;

    fn mul(mut self, by: i64) -> Linear {
        self.factors.values_mut().for_each(|factor| *factor *= by);
        self.factors.retain(|_, factor| *factor != 0);
        Linear { offset: self.offset * by, ..self }
    }
}

impl Display for Linear {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let multiples = self.factors.iter().map(|(name, factor)| match factor {
            1 => name.clone(),
            _ => format!("(* {} {name})", numeral(factor)),
        });
        let offset = (self.offset != 0).then(|| numeral(self.offset));
        f.write_str(&joined("+", "0", multiples.chain(offset)))
    }
}

/// SMT-LIB has no negative literals.
pub(super) fn numeral(number: impl Display) -> String {
    let digits = number.to_string();
    digits.strip_prefix('-').map(|magnitude| format!("(- {magnitude})")).unwrap_or(digits)
}

/// `operator` of any number of operands.
pub(super) fn joined(
    operator: &str,
    neutral: &str,
    operands: impl IntoIterator<Item = String>,
) -> String {
    match &Vec::from_iter(operands)[..] {
        [] => neutral.into(),
        [only] => only.clone(),
        several => format!("({operator} {})", several.join(" ")),
    }
}

/// A real or an open width of `query`, in the variables that [`declare`] declares.
pub(super) fn size(query: &Query, width: u32) -> Linear {
    in_variables(query, &OpenWidth::of(width))
}

fn in_variables(query: &Query, sum: &OpenWidth) -> Linear {
    sum.factors.iter().fold(sum.offset.into(), |sum: Linear, &(var, factor)| {
        let position = query.widths.vars().position(|it| it == var).expect("the variable is open");
        sum + &(Linear::named(format!("v{}", query.terms.vars().len() + position)) * factor)
    })
}

/// Declares the width of each open type variable, and says that together they are a member of the query's widths.
pub(super) fn declare(query: &Query) -> String {
    let of_var = |var| size(query, OpenWidth::of_var(var));
    let is_among = |number: Linear, runs: Vec<RangeInclusive<i32>>| {
        let within = |run: &RangeInclusive<i32>| {
            format!("(<= {} {number} {})", numeral(run.start()), numeral(run.end()))
        };
        format!("(assert {})\n", joined("or", "false", runs.iter().map(within)))
    };
    let domains = query.widths.vars().map(|var| {
        let in_domain = is_among(of_var(var), query.widths.ranges(var));
        format!("(declare-const {} Int)\n{in_domain}", of_var(var))
    });
    let gaps = query.widths.gaps().map(|((a, b), runs)| is_among(of_var(b) - &of_var(a), runs));
    let inequalities = query
        .widths
        .inequalities()
        .map(|sum| format!("(assert (<= 0 {}))\n", in_variables(query, sum)));
    domains.chain(gaps).chain(inequalities).collect()
}
