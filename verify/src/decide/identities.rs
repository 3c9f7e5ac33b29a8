//! All that the abstraction knows of multiplication, division and float arithmetic.
//!
//! A *site* is a term that the abstraction replaces. Each identity makes terms that are true of
//! sites whatever their operands, and the tests check every one against the primitives.

use super::normalise::{blind_operands, by_magnitudes, is_widening};
use plumb_ir::Bits;
use plumb_ir::{FloatKind, FloatPrim, Prim, Rounding, Word};

/// The assumption, declared in the prelude, that no solver can check at real sizes.
pub const DOUBLE_ROUNDING: &str = "double_rounding";

/// A fact about the primitives that the prover uses without proving it each time.
pub struct Identity {
    pub name: &'static str,
    pub statement: &'static str,
    pub(super) form: Form,
}

pub(super) enum Form {
    /// Gives a site's value outright.
    Replaces(for<'a> fn(Bits<'a>) -> Option<Bits<'a>>),
    /// Gives a condition, and the value that the first site then has in terms of the second.
    Defines(for<'a> fn(Bits<'a>, Bits<'a>) -> Vec<(Bits<'a>, Bits<'a>)>),
    /// Gives conditions on a site's operands, each with the value that it then has.
    Cases(for<'a> fn(Bits<'a>) -> Vec<(Bits<'a>, Bits<'a>)>),
    Bounds(for<'a> fn(Bits<'a>) -> Vec<Bits<'a>>),
    Relates(for<'a> fn(Bits<'a>, Bits<'a>) -> Vec<Bits<'a>>),
}

macro_rules! identities {
    ($($form:ident $name:ident $statement:literal,)*) => {
        /// Those that are needed most often come first.
        pub const IDENTITIES: &[Identity] = &[
            $(Identity { name: stringify!($name), statement: $statement, form: Form::$form($name) },)*
        ];
    };
}

identities! {
    Replaces signed_division "sdiv and srem are udiv and urem of the magnitudes, with a sign",
    Replaces float_difference "a - b is a + -b",
    Defines congruence "equal operands give equal results, and all NaN operands are equal",
    Defines low_product "the low bits of a product are the product of the low bits",
    Defines narrow_division "a quotient or remainder does not depend on the width that holds its operands",
    Defines high_product "a product overflows when the full product does not fit",
    Defines double_rounding "one float operation in at least 2p + 2 bits, rounded to p, is the direct one",
    Bounds float_nan "a NaN result is the canonical one, and arithmetic on a NaN gives NaN",
    Relates exact_quotient "(a * b) / b is a, with no remainder, unless the product overflows",
    Relates quotient_times_divisor "a / b * b is a - a % b, and does not overflow",
    Relates regrouped_product "(a * b) * c overflows when a * (b * c) does, if the inner products do not",
    Relates nested_quotient "a / b / c is a / (b * c), or zero if that product overflows",
    Bounds division_bounds "a % b < b, a % b <= a and a / b <= a, with the cases b <= 1 and a <= b",
    Relates next_dividend "one more in the dividend is one more in the remainder, or in the quotient",
    Bounds small_factor "the products and powers of 0, 1 and -1",
    Bounds trailing_zeros "a product ends in at least as many zeros as each factor",
    Relates short_factors "the product of half-width factors is the same at every width",
    Relates long_product "a product is that of the low halves, plus those of a low and a high half moved up",
    Relates negated_factor "negating a factor negates the product",
    Relates signed_product "a full signed product is the unsigned one, less each factor where the other is negative",
    Cases float_neutral "adding a zero or a NaN, multiplying by a zero, and multiplying or dividing by one",
    Bounds float_sign "the sign of a product or quotient is the exclusive or of the signs",
    Relates float_magnitude "the magnitude of a product or quotient depends on the magnitudes and the rounding's direction",
    Relates float_order "converting integers to floats keeps their order, and gives no NaN",
}

fn factors<'a>(site: Bits<'a>) -> [(Bits<'a>, Bits<'a>); 2] {
    [(site.arg(0), site.arg(1)), (site.arg(1), site.arg(0))]
}

/// Whether `site` has the operands `a` and `b`, in either order.
fn has_factors<'a>(site: Bits<'a>, a: Bits<'a>, b: Bits<'a>) -> Bits<'a> {
    site.arena.any(factors(site).map(|(x, y)| x.equals(a) & y.equals(b)))
}

fn is_division(site: Bits<'_>) -> bool {
    matches!(site.prim(), Some(Prim::UDiv | Prim::URem | Prim::SDiv | Prim::SRem))
}

/// The quotient, remainder and overflow test that go with a division.
fn division_family(site: Bits<'_>) -> [Prim; 3] {
    match site.prim() {
        Some(Prim::UDiv | Prim::URem) => [Prim::UDiv, Prim::URem, Prim::UMulOverflows],
        _ => [Prim::SDiv, Prim::SRem, Prim::SMulOverflows],
    }
}

fn float_prim(site: Bits<'_>) -> Option<(FloatPrim, FloatKind)> {
    match site.prim()? {
        Prim::Float(prim, kind) => Some((prim, kind)),
        _ => None,
    }
}

fn float_operands(prim: FloatPrim, site: Bits<'_>) -> usize {
    blind_operands(prim, site.args().len())
}

fn same_float<'a>(a: Bits<'a>, b: Bits<'a>, kind: FloatKind) -> Bits<'a> {
    a.equals(b) | (a.is_nan(kind) & b.is_nan(kind))
}

fn signed_division(site: Bits<'_>) -> Option<Bits<'_>> {
    let prim = site.prim().filter(|prim| matches!(prim, Prim::SDiv | Prim::SRem))?;
    Some(by_magnitudes(prim, site.arg(0), site.arg(1)))
}

fn float_difference(site: Bits<'_>) -> Option<Bits<'_>> {
    let (FloatPrim::Sub, kind) = float_prim(site)? else { return None };
    let args = [site.arg(0), site.arg(1) ^ site.sign_mask(), site.arg(2)];
    Some(site.arena.apply(Prim::Float(FloatPrim::Add, kind), &args))
}

/// Whether `site` has the operands `others`, as far as it can tell them apart.
fn has_operands<'a>(site: Bits<'a>, mut others: plumb_ir::Operands<Bits<'a>>) -> Bits<'a> {
    let float = float_prim(site);
    let matches = |others: &[Bits<'a>]| {
        site.arena.all(site.args().iter().zip(others).enumerate().map(|(at, (a, b))| match float {
            Some((prim, kind)) if at < float_operands(prim, site) => same_float(*a, *b, kind),
            _ => a.equals(*b),
        }))
    };
    let straight = matches(&others);
    if !site.prim().is_some_and(Prim::is_commutative) {
        return straight;
    }
    others.swap(0, 1);
    straight | matches(&others)
}

fn congruence<'a>(site: Bits<'a>, other: Bits<'a>) -> Vec<(Bits<'a>, Bits<'a>)> {
    if site.prim() != other.prim() || site.arg(0).width() != other.arg(0).width() {
        return Vec::new();
    }
    vec![(has_operands(site, other.args()), other)]
}

fn low_product<'a>(site: Bits<'a>, wide: Bits<'a>) -> Vec<(Bits<'a>, Bits<'a>)> {
    let low = |x: Bits<'a>| x.resize(site.width());
    match wide.operands_of(Prim::Mul) {
        Some((a, b)) if site.prim() == Some(Prim::Mul) && site.width() < wide.width() => {
            vec![(has_factors(site, low(a), low(b)), low(wide))]
        }
        _ => Vec::new(),
    }
}

fn narrow_division<'a>(site: Bits<'a>, other: Bits<'a>) -> Vec<(Bits<'a>, Bits<'a>)> {
    let is_unsigned = matches!(site.prim(), Some(Prim::UDiv | Prim::URem));
    if !is_unsigned || site.prim() != other.prim() || site.width() == other.width() {
        return Vec::new();
    }
    let width = site.width().max(other.width());
    let same = |at| site.arg(at).resize(width).equals(other.arg(at).resize(width));
    vec![(same(0) & same(1) & !site.arg(1).is_zero(), other.resize(site.width()))]
}

fn high_product<'a>(site: Bits<'a>, full: Bits<'a>) -> Vec<(Bits<'a>, Bits<'a>)> {
    let width = site.arg(0).width();
    let extension = match site.prim() {
        Some(Prim::UMulOverflows) => Prim::ZExt(full.width()),
        Some(Prim::SMulOverflows) => Prim::SExt(full.width()),
        _ => return Vec::new(),
    };
    if full.prim() != Some(Prim::Mul) || full.width() < 2 * width {
        return Vec::new();
    }
    let when = has_factors(full, site.arg(0).unary(extension), site.arg(1).unary(extension));
    vec![(when, !full.resize(width).unary(extension).equals(full))]
}

fn double_rounding<'a>(site: Bits<'a>, wide: Bits<'a>) -> Vec<(Bits<'a>, Bits<'a>)> {
    use FloatPrim::{Add, Div, Mul, Sqrt};
    let (Some((prim @ (Add | Mul | Div | Sqrt), kind)), Some((same, wider))) =
        (float_prim(site), float_prim(wide))
    else {
        return Vec::new();
    };
    if prim != same || !is_widening(kind, wider) || wider.precision() < 2 * kind.precision() + 2 {
        return Vec::new();
    }
    let (mut args, floats) = (site.args(), float_operands(prim, site));
    args[..floats].iter_mut().for_each(|arg| *arg = arg.convert(kind, wider));
    let to_nearest = site.arena.all(args[floats..].iter().map(|r| r.equals(r.nearest_even())));
    vec![(to_nearest & has_operands(wide, args), wide.convert(wider, kind))]
}

fn float_nan(site: Bits<'_>) -> Vec<Bits<'_>> {
    use FloatPrim::{Add, Div, Fma, Libm, Mul, Sqrt, Sub};
    let Some((prim @ (Add | Sub | Mul | Div | Fma | Sqrt | Libm(_)), kind)) = float_prim(site)
    else {
        return Vec::new();
    };
    let spreads = if matches!(prim, Libm(_)) { 0 } else { float_operands(prim, site) };
    let any_nan = site.arena.any(site.args()[..spreads].iter().map(|arg| arg.is_nan(kind)));
    vec![(site.is_nan(kind) | any_nan).implies(site.is(kind.nan()))]
}

fn exact_quotient<'a>(site: Bits<'a>, product: Bits<'a>) -> Vec<Bits<'a>> {
    if !is_division(site) || product.prim() != Some(Prim::Mul) || product.width() != site.width() {
        return Vec::new();
    }
    let ([quotient, _, overflows], a, b) = (division_family(site), site.arg(0), site.arg(1));
    let facts = factors(product).map(|(x, y)| {
        let exact = a.equals(product) & b.equals(y) & !b.is_zero() & !x.with(overflows, y);
        exact.implies(if site.prim() == Some(quotient) { site.equals(x) } else { site.is_zero() })
    });
    facts.into()
}

fn quotient_times_divisor<'a>(site: Bits<'a>, product: Bits<'a>) -> Vec<Bits<'a>> {
    if !is_division(site) || product.arg(0).width() != site.width() {
        return Vec::new();
    }
    let ([quotient, remainder, overflows], a, b) =
        (division_family(site), site.arg(0), site.arg(1));
    let claim = match product.prim() {
        Some(Prim::Mul) => product.equals(a - a.with(remainder, b)),
        Some(prim) if prim == overflows && prim == Prim::UMulOverflows => !product,
        Some(prim) if prim == overflows => {
            !product | (a.equals(a.sign_mask()) & b.equals(b.ones()))
        }
        _ => return Vec::new(),
    };
    vec![has_factors(product, a.with(quotient, b), b).implies(claim)]
}

fn regrouped_product<'a>(site: Bits<'a>, inner: Bits<'a>) -> Vec<Bits<'a>> {
    let Some(prim @ (Prim::UMulOverflows | Prim::SMulOverflows | Prim::Mul)) = site.prim() else {
        return Vec::new();
    };
    let mut facts = Vec::new();
    for (_, c) in factors(site).into_iter().filter(|(x, _)| *x == inner) {
        for (a, b) in factors(inner).into_iter().filter(|_| inner.prim() == Some(Prim::Mul)) {
            let regrouped = a.with(prim, b * c);
            facts.push(match prim {
                Prim::Mul => site.equals(regrouped),
                Prim::UMulOverflows => (!a.with(prim, b) & !site).implies(!regrouped),
                _ => (!a.with(prim, b) & !b.with(prim, c) & !site).implies(!regrouped),
            });
        }
    }
    facts
}

fn nested_quotient<'a>(site: Bits<'a>, inner: Bits<'a>) -> Vec<Bits<'a>> {
    let (Some((first, c)), Some((a, b))) =
        (site.operands_of(Prim::UDiv), inner.operands_of(Prim::UDiv))
    else {
        return Vec::new();
    };
    if first != inner {
        return Vec::new();
    }
    let merged = b.with(Prim::UMulOverflows, c).select(a.like(0u8), a / (b * c));
    vec![(!b.is_zero() & !c.is_zero()).implies(site.equals(merged))]
}

fn division_bounds(site: Bits<'_>) -> Vec<Bits<'_>> {
    let (a, b) = (site.arg(0), site.arg(site.args().len() - 1));
    match site.prim() {
        Some(Prim::UDiv) => vec![
            b.is_zero().select(site.equals(site.ones()), site.ule(a)),
            b.is(1u8).implies(site.equals(a)),
            b.like(1u8).ult(b).implies(site.ule(a.down(1))),
            a.ult(b).equals(site.is_zero()),
            (a.equals(b) & !b.is_zero()).implies(site.is(1u8)),
        ],
        Some(Prim::URem) => vec![
            (!b.is_zero()).implies(site.ult(b)),
            (a.ult(b) | b.is_zero()).select(site.equals(a), site.ule(a - b)),
        ],
        _ => Vec::new(),
    }
}

fn next_dividend<'a>(site: Bits<'a>, other: Bits<'a>) -> Vec<Bits<'a>> {
    let is_unsigned = |x: Bits| matches!(x.prim(), Some(Prim::UDiv | Prim::URem));
    if !is_unsigned(site) || !is_unsigned(other) || site.width() != other.width() {
        return Vec::new();
    }
    let (a, before, b) = (site.arg(0), other.arg(0), site.arg(1));
    if a == before {
        return Vec::new();
    }
    let (one, by) = (a.like(1u8), other.arg(1));
    let follows = a.equals(before + one) & !a.is_zero() & b.equals(by) & !b.is_zero();
    let wraps = (a % b).is_zero();
    let quotient = (a / b).equals(before / by + wraps.resize(a.width()));
    let remainder = (before % by).equals(wraps.select(b, a % b) - one);
    vec![follows.implies(quotient), follows.implies(remainder)]
}

fn small_factor(site: Bits<'_>) -> Vec<Bits<'_>> {
    let mut facts = Vec::new();
    if let Some((a, n)) = site.operands_of(Prim::Pow) {
        let one = a.like(1u8);
        facts.push((n.is_zero() | a.equals(one)).implies(site.equals(one)));
        facts.push((n.equals(one) | (a.is_zero() & !n.is_zero())).implies(site.equals(a)));
        facts.push(a.equals(a.ones()).implies(site.equals(n.bit(0).select(a, one))));
    }
    if let Some(prim @ (Prim::Mul | Prim::UMulOverflows | Prim::SMulOverflows)) = site.prim() {
        for (a, b) in factors(site) {
            let (zero, one, minus_one) = (b.is_zero(), b.is(1u8), b.equals(b.ones()));
            facts.push(match prim {
                Prim::Mul => {
                    zero.implies(site.is_zero())
                        & one.implies(site.equals(a))
                        & minus_one.implies(site.equals(-a))
                }
                Prim::UMulOverflows => (zero | one).implies(!site),
                _ => minus_one
                    .select(site.equals(a.equals(a.sign_mask())), (zero | one).implies(!site)),
            });
        }
    }
    facts
}

fn trailing_zeros(site: Bits<'_>) -> Vec<Bits<'_>> {
    let Some((a, b)) = site.operands_of(Prim::Mul) else { return Vec::new() };
    [a, b].map(|factor| (site & !factor & (factor - factor.like(1u8))).is_zero()).into()
}

fn short_factors<'a>(site: Bits<'a>, wide: Bits<'a>) -> Vec<Bits<'a>> {
    let (narrow, width) = (site.width(), wide.width());
    if site.prim() != Some(Prim::Mul) || wide.prim() != site.prim() || !(2..width).contains(&narrow)
    {
        return Vec::new();
    }
    let facts = [Prim::ZExt as fn(u32) -> Prim, Prim::SExt].map(|extension| {
        let is_short = |x: Bits<'a>| x.resize(narrow / 2).unary(extension(narrow)).equals(x);
        let [a, b] = [0, 1].map(|at| site.arg(at));
        let widened = has_factors(wide, a.unary(extension(width)), b.unary(extension(width)));
        (is_short(a) & is_short(b) & widened).implies(wide.equals(site.unary(extension(width))))
    });
    facts.into()
}

fn long_product<'a>(site: Bits<'a>, part: Bits<'a>) -> Vec<Bits<'a>> {
    let (width, half) = (site.width(), part.width());
    let is_high =
        |x: &Bits| x.prim() == Some(Prim::Trunc(half)) && x.arg(0).prim() == Some(Prim::LShr);
    let is_part =
        part.prim() == site.prim() && 2 * half == width && part.args().iter().any(is_high);
    let Some((a, b)) = site.operands_of(Prim::Mul).filter(|_| is_part) else { return Vec::new() };
    let ([a, b], [high_a, high_b]) =
        ([a, b].map(|x| x.resize(half)), [a, b].map(|x| x.down(half).resize(half)));
    let crossed = (a * high_b + high_a * b).resize(width).up(half);
    vec![site.equals(a.resize(width) * b.resize(width) + crossed)]
}

/// The operands of the first of two products of one width.
fn like_products<'a>(site: Bits<'a>, other: Bits<'a>) -> Option<(Bits<'a>, Bits<'a>)> {
    let alike = other.prim() == site.prim() && other.width() == site.width();
    site.operands_of(Prim::Mul).filter(|_| alike)
}

fn negated_factor<'a>(site: Bits<'a>, other: Bits<'a>) -> Vec<Bits<'a>> {
    let Some((a, b)) = like_products(site, other).filter(|_| site.term < other.term) else {
        return Vec::new();
    };
    vec![
        (has_factors(other, -a, b) | has_factors(other, a, -b)).implies(other.equals(-site)),
        has_factors(other, -a, -b).implies(other.equals(site)),
    ]
}

fn signed_product<'a>(site: Bits<'a>, signed: Bits<'a>) -> Vec<Bits<'a>> {
    let (width, half) = (site.width(), site.width() / 2);
    let Some((a, b)) = like_products(site, signed).filter(|_| width.is_multiple_of(2)) else {
        return Vec::new();
    };
    let (x, y) = (a.resize(half), b.resize(half));
    let is_full = x.resize(width).equals(a) & y.resize(width).equals(b);
    let excess = x.is_negative().select(y, y.like(0u8)) + y.is_negative().select(x, x.like(0u8));
    let corrected = signed.equals(site - excess.resize(width).up(half));
    vec![(is_full & has_factors(signed, x.sext(width), y.sext(width))).implies(corrected)]
}

fn magnitude(x: Bits<'_>) -> Bits<'_> {
    x & !x.sign_mask()
}

fn float_neutral(site: Bits<'_>) -> Vec<(Bits<'_>, Bits<'_>)> {
    let Some((prim @ (FloatPrim::Add | FloatPrim::Mul | FloatPrim::Div), kind)) = float_prim(site)
    else {
        return Vec::new();
    };
    let (one, nan) = (kind.round_f64(1.0, Rounding::NearestEven), site.like(kind.nan()));
    let mut cases = Vec::new();
    for (a, b) in factors(site).into_iter().take(if prim == FloatPrim::Div { 1 } else { 2 }) {
        let (is_zero, scaled) = (magnitude(b).is_zero(), a ^ (b & b.sign_mask()));
        if prim == FloatPrim::Add {
            let zero = site.arg(2).is(Rounding::Downward as u8).select(a | b, a & b);
            cases.push((is_zero, magnitude(a).is_zero().select(zero, a.canonical(kind))));
            cases.push((b.is_nan(kind), nan));
            continue;
        }
        cases.push((magnitude(b).is(one), scaled.canonical(kind)));
        if prim == FloatPrim::Mul {
            let is_finite = magnitude(a).ult(a.like(kind.infinity().unwrap_or(Word::MAX)));
            cases.push((is_zero, is_finite.select(scaled & a.sign_mask(), nan)));
        }
    }
    cases
}

fn product_sign(site: Bits<'_>) -> Bits<'_> {
    (site.arg(0) ^ site.arg(1)).is_negative()
}

fn float_sign(site: Bits<'_>) -> Vec<Bits<'_>> {
    let Some((FloatPrim::Mul | FloatPrim::Div, kind)) = float_prim(site) else { return Vec::new() };
    vec![site.is_nan(kind) | site.is_negative().equals(product_sign(site))]
}

fn float_magnitude<'a>(site: Bits<'a>, other: Bits<'a>) -> Vec<Bits<'a>> {
    let Some((prim @ (FloatPrim::Mul | FloatPrim::Div), kind)) = float_prim(site) else {
        return Vec::new();
    };
    if other.prim() != site.prim() || other.term < site.term {
        return Vec::new();
    }
    let same = |a, b| same_float(magnitude(a), magnitude(b), kind);
    let orders = factors(other).into_iter().take(if prim == FloatPrim::Div { 1 } else { 2 });
    let operands = site.arena.any(orders.map(|(a, b)| same(site.arg(0), a) & same(site.arg(1), b)));
    let rounding = site.arg(2);
    let is_directed = rounding.is(Rounding::Downward as u8) | rounding.is(Rounding::Upward as u8);
    let direction = !is_directed | product_sign(site).equals(product_sign(other));
    let rounds_alike = rounding.equals(other.arg(2)) & direction;
    vec![(operands & rounds_alike).implies(magnitude(site).equals(magnitude(other)))]
}

fn float_order<'a>(site: Bits<'a>, other: Bits<'a>) -> Vec<Bits<'a>> {
    let Some((prim @ (FloatPrim::FromSigned | FloatPrim::FromUnsigned), kind)) = float_prim(site)
    else {
        return Vec::new();
    };
    let (a, b) = (site.arg(0), other.arg(0));
    if other.prim() != site.prim() || a.width() != b.width() || !kind.has_arithmetic() {
        return Vec::new();
    }
    let at_most = if prim == FloatPrim::FromSigned { !b.slt(a) } else { a.ule(b) };
    let exceeds = other.with(Prim::Float(FloatPrim::Lt, kind), site);
    vec![!site.is_nan(kind), (at_most & site.arg(1).equals(other.arg(1))).implies(!exceeds)]
}
