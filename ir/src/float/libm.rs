//! The functions of C's maths library, which the solver leaves uninterpreted.

macro_rules! libm_functions {
    ($($variant:ident $name:literal $arity:literal $eval:expr,)*) => {
        /// Every operand has the result's format, but for the `i32` exponent of `powi`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum LibmFn { $($variant,)* }

        impl LibmFn {
            pub const ALL: &[LibmFn] = &[$(LibmFn::$variant,)*];

            pub fn name(self) -> &'static str {
                match self { $(LibmFn::$variant => $name,)* }
            }

            pub fn arity(self) -> usize {
                match self { $(LibmFn::$variant => $arity,)* }
            }

            /// One library's answer, which is the same on every machine.
            pub fn eval(self, x: f64, y: f64) -> f64 {
                let function: fn(f64, f64) -> f64 = match self { $(LibmFn::$variant => $eval,)* };
                function(x, y)
            }
        }
    };
}

libm_functions! {
    Acos "acos" 1 |x, _| libm::acos(x), Acosh "acosh" 1 |x, _| libm::acosh(x),
    Asin "asin" 1 |x, _| libm::asin(x), Asinh "asinh" 1 |x, _| libm::asinh(x),
    Atan "atan" 1 |x, _| libm::atan(x), Atanh "atanh" 1 |x, _| libm::atanh(x),
    Cos "cos" 1 |x, _| libm::cos(x), Cosh "cosh" 1 |x, _| libm::cosh(x),
    Sin "sin" 1 |x, _| libm::sin(x), Sinh "sinh" 1 |x, _| libm::sinh(x),
    Tan "tan" 1 |x, _| libm::tan(x), Tanh "tanh" 1 |x, _| libm::tanh(x),
    Erf "erf" 1 |x, _| libm::erf(x), Erfc "erfc" 1 |x, _| libm::erfc(x),
    Exp "exp" 1 |x, _| libm::exp(x), Exp2 "exp2" 1 |x, _| libm::exp2(x),
    Exp10 "exp10" 1 |x, _| libm::exp10(x), Expm1 "expm1" 1 |x, _| libm::expm1(x),
    Log "log" 1 |x, _| libm::log(x), Log2 "log2" 1 |x, _| libm::log2(x),
    Log10 "log10" 1 |x, _| libm::log10(x), Log1p "log1p" 1 |x, _| libm::log1p(x),
    Cbrt "cbrt" 1 |x, _| libm::cbrt(x), Rsqrt "rsqrt" 1 |x, _| 1.0 / x.sqrt(),
    Atan2 "atan2" 2 libm::atan2, Pow "pow" 2 libm::pow, Powi "powi" 2 libm::pow, Fmod "fmod" 2 libm::fmod,
    Hypot "hypot" 2 libm::hypot,
    // Two that C lacks, for ops of no stated accuracy. The first is near its first operand; the second may be anything.
    Estimate "estimate" 2 |x, _| x, Unspecified "unspecified" 2 |x, _| x,
}

impl LibmFn {
    /// Whether every library gives the same answer.
    pub fn is_exact(self) -> bool {
        self == LibmFn::Fmod
    }
}
