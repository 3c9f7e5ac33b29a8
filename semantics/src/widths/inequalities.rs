//! Linear inequalities between widths. Each is a sum that may not be negative.

use plumb_ir::OpenWidth;
use std::collections::BTreeMap;

/// Past this many inequalities, or a factor this large, elimination gives no answer.
const MAX_DERIVED: usize = 400;
const MAX_FACTOR: i64 = 1 << 20;

/// The inequality that holds of just those integers of which `sum` does not.
pub(super) fn opposite(sum: &OpenWidth) -> OpenWidth {
    OpenWidth::fixed(-1).plus(-1, sum)
}

/// The same inequality between integers, with the least factors.
pub(super) fn reduced(mut sum: OpenWidth) -> OpenWidth {
    let gcd = |mut a: i64, mut b: i64| {
        while b != 0 {
            (a, b) = (b, a % b);
        }
        a.abs()
    };
    let divisor = sum.factors.iter().fold(0, |divisor, (_, factor)| gcd(divisor, *factor)).max(1);
    sum.factors.iter_mut().for_each(|(_, factor)| *factor /= divisor);
    sum.offset = sum.offset.div_euclid(divisor);
    sum
}

/// False only if no integers meet all of `sums`. It eliminates one variable after another, as Fourier did.
pub(super) fn may_hold(mut sums: Vec<OpenWidth>) -> bool {
    loop {
        let mut tightest = BTreeMap::new();
        for OpenWidth { factors, offset } in sums.into_iter().map(reduced) {
            if factors.is_empty() && offset < 0 {
                return false;
            }
            let least = tightest.entry(factors).or_insert(offset);
            *least = offset.min(*least);
        }
        sums =
            tightest.into_iter().map(|(factors, offset)| OpenWidth { factors, offset }).collect();
        let count = |var, sign| sums.iter().filter(|it| it.factor(var).signum() == sign).count();
        let vars = sums.iter().flat_map(OpenWidth::vars);
        let is_large = |sum: &OpenWidth| sum.factors.iter().any(|it| it.1.abs() > MAX_FACTOR);
        let var = match vars.min_by_key(|var| count(*var, 1) * count(*var, -1)) {
            Some(var) if sums.len() <= MAX_DERIVED && !sums.iter().any(is_large) => var,
            _ => return true,
        };
        let (with, mut rest): (Vec<_>, Vec<_>) =
            sums.into_iter().partition(|sum| sum.factor(var) != 0);
        for lower in with.iter().filter(|sum| sum.factor(var) > 0) {
            for upper in with.iter().filter(|sum| sum.factor(var) < 0) {
                let scaled = OpenWidth::fixed(0).plus(-upper.factor(var), lower);
                rest.push(scaled.plus(lower.factor(var), upper));
            }
        }
        sums = rest;
    }
}
