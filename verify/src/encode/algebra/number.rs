//! Unbounded integers, as SMT-LIB.

use super::polynomial::Polynomial;
use crate::encode::sizes::{Linear, numeral};
use ethnum::I256;
use plumb_ir::Word;
use std::fmt::{self, Display};

#[derive(Clone, Debug)]
pub(super) struct Number {
    pub text: String,
    /// What the text is likely to be, once it is multiplied out. Nothing may rest on that.
    pub form: Polynomial,
}

impl Number {
    pub fn atom(text: String) -> Number {
        Number::with_form(text, None)
    }

    fn with_form(text: String, form: Option<Polynomial>) -> Number {
        Number { form: form.unwrap_or_else(|| Polynomial::atom(text.clone())), text }
    }

    pub fn constant(number: impl Into<I256>) -> Number {
        let number = number.into();
        Number { text: numeral(number), form: Polynomial::constant(number) }
    }

    pub fn unsigned(word: Word) -> Number {
        Number::with_form(word.to_string(), word.try_into().ok().map(Polynomial::constant))
    }

    pub fn power_of_two(exponent: u32) -> Number {
        match Word::ONE.checked_shl(exponent) {
            Some(power) => Number::unsigned(power),
            None => {
                Number::power_of_two(exponent / 2) * &Number::power_of_two(exponent.div_ceil(2))
            }
        }
    }

    pub fn linear(sum: &Linear) -> Number {
        let multiples = sum
            .factors
            .iter()
            .map(|(name, it)| Number::constant(*it) * &Number::atom(name.clone()));
        let form = multiples.fold(Number::constant(sum.offset), |sum, next| sum + &next).form;
        Number { text: sum.to_string(), form }
    }

    pub fn plus(self, number: i32) -> Number {
        self + &Number::constant(number)
    }

    pub fn times(self, number: i32) -> Number {
        self * &Number::constant(number)
    }

    pub fn select(condition: &str, then: &Number, otherwise: &Number) -> Number {
        let indicator = Number::atom(format!("(ite {condition} 1 0)"));
        let form = ((then.clone() - otherwise) * &indicator + otherwise).form;
        Number { text: format!("(ite {condition} {then} {otherwise})"), form }
    }

    /// That it is at least `low`, and less than `high`.
    pub fn is_in(&self, low: &Number, high: &Number) -> String {
        format!("(and (<= {low} {self}) (< {self} {high}))")
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $symbol:literal $form:expr,)*) => {$(
        impl std::ops::$operator<&Number> for Number {
            type Output = Number;

            fn $method(self, other: &Number) -> Number {
                let form: fn(&Polynomial, &Polynomial) -> _ = $form;
                Number::with_form(format!("({} {self} {other})", $symbol), form(&self.form, &other.form))
            }
        }
    )*};
}

operators! {
    Add add "+" |a, b| a.plus(1, b),
    Sub sub "-" |a, b| a.plus(-1, b),
    Mul mul "*" Polynomial::times,
}

impl Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
