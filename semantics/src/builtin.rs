//! The language's own functions, in terms of the primitives.

use crate::value::{Val, expected, needs_widths};
use crate::{Elaborator, Number, Refusal, Result};
use plumb_ir::{
    BinaryOp, Builtin, Fact, FloatKind, FloatPrim, LibmFn, Prim, Rounding, Scalar, Signedness,
    Span, Term, WORD_BITS,
};

type Args<'a> = [(Val<'a>, Span)];

impl<'a> Elaborator<'a, '_> {
    /// `None` if the result's type is not known yet.
    pub(crate) fn builtin(
        &mut self,
        builtin: Builtin,
        args: &Args<'a>,
        want: Option<Scalar>,
        span: Span,
    ) -> Result<Option<Val<'a>>> {
        use Builtin::*;
        if let Uses | Lane | Lanes | Element = builtin {
            return self.about_match(builtin, args, span).map(Some);
        }
        let (first, at) = (&args[0].0, args[0].1);
        let (held, want) = (want, want.map(Scalar::storage));
        match builtin {
            Uses | Lane | Lanes | Element => unreachable!("these were taken above"),
            Bits | TypeOf | IsInt | IsFloat | IsIndex | IsUnsigned | IsSigned | Precision
            | MaxExponent | Container | IsNative | Storage => {
                self.of_type(builtin, self.type_in(first, at)?, span).map(Some)
            }
            IntType => {
                let number = match self.is_deciding {
                    true => self.small_number(&args[0], 0, Scalar::MAX_WIDTH)?,
                    false => self.small_number(&args[0], 1, WORD_BITS)?,
                };
                let width = number.as_width().ok_or_else(|| needs_widths(span, &number))?;
                Ok(Some(Val::Type(Scalar::int(width))))
            }
            Pow2 => Ok(Some(Val::Int(self.small_number(&args[0], 0, WORD_BITS - 2)?.pow2()))),
            Wrap => match (first, want.filter(|scalar| scalar.is_int())) {
                (Val::Int(number), Some(scalar)) => {
                    let width = self.width(scalar, span)?;
                    Ok(Some(Val::Bits(self.low_bits(number, width, span)?, scalar)))
                }
                (Val::Int(_), None) => Ok(None),
                _ => Err(expected(at, "a static number", first)),
            },
            IsScalar | SameShape => match (first, &args[args.len() - 1].0) {
                (Val::Param(None, one), Val::Param(None, other)) => {
                    Ok(Some(self.truth(if builtin == IsScalar {
                        one.is_scalar()
                    } else {
                        one.shape() == other.shape()
                    })))
                }
                _ => Err(Refusal::error(
                    span,
                    "only `where` and `requires` may ask about the shapes of an op's operands",
                )),
            },
            IsPoison => match first {
                Val::Param(Some(lane), _) => {
                    self.observed.push(lane.poison);
                    Ok(Some(Val::Bits(lane.poison, Scalar::BOOL)))
                }
                _ => Err(Refusal::error(
                    span,
                    "only an op's definition may ask whether its operands are poison",
                )),
            },
            KnownZeros => self.fact(first, Fact::Zeros, at).map(Some),
            KnownOnes => self.fact(first, Fact::Ones, at).map(Some),
            SignCopies => self.fact(first, Fact::SignCopies, at).map(Some),
            UDiv => self.int_prim(Prim::UDiv, args, want),
            SDiv => self.int_prim(Prim::SDiv, args, want),
            URem => self.int_prim(Prim::URem, args, want),
            SRem => self.int_prim(Prim::SRem, args, want),
            Pow => self.int_prim(Prim::Pow, args, want),
            Shl => self.int_prim(Prim::Shl, args, want),
            LShr => self.int_prim(Prim::LShr, args, want),
            AShr => self.int_prim(Prim::AShr, args, want),
            Ult => self.int_prim(Prim::Ult, args, want),
            Slt => self.int_prim(Prim::Slt, args, want),
            UMulOverflows => self.int_prim(Prim::UMulOverflows, args, want),
            SMulOverflows => self.int_prim(Prim::SMulOverflows, args, want),
            Clz => self.int_prim(Prim::Clz, args, want),
            Ctz => self.int_prim(Prim::Ctz, args, want),
            Popcount => self.int_prim(Prim::Popcount, args, want),
            ReverseBits => self.int_prim(Prim::ReverseBits, args, want),
            ZExt | SExt | Trunc | Bitcast | FConvert | SIToFP | UIToFP | FPToSI | FPToUI => {
                self.convert(builtin, args, want, span)
            }
            FAdd => self.float_prim(FloatPrim::Add, 2, args, want),
            FSub => self.float_prim(FloatPrim::Sub, 2, args, want),
            FMul => self.float_prim(FloatPrim::Mul, 2, args, want),
            FDiv => self.float_prim(FloatPrim::Div, 2, args, want),
            Fma => self.float_prim(FloatPrim::Fma, 3, args, want),
            RoundIntegral => self.float_prim(FloatPrim::RoundIntegral, 1, args, want),
            Sqrt => self.float_prim(FloatPrim::Sqrt, 1, args, want),
            FEq => self.float_prim(FloatPrim::Eq, 2, args, None),
            FLt => self.float_prim(FloatPrim::Lt, 2, args, None),
            IsNan => self.float_prim(FloatPrim::IsNan, 1, args, None),
            IsInf => self.float_prim(FloatPrim::IsInf, 1, args, None),
            Libm => self.libm(args, want, span),
            Narrow => self.narrow(&args[0], held, span),
            Splat => self.splat(&args[0], span).map(Some),
        }
    }

    fn of_type(&mut self, builtin: Builtin, scalar: Scalar, span: Span) -> Result<Val<'a>> {
        let float =
            || scalar.float().ok_or_else(|| expected(span, "a float type", &Val::Type(scalar)));
        if matches!(builtin, Builtin::Container | Builtin::IsNative) && self.draft.is_none() {
            return Err(Refusal::error(span, format!("only a rule may use `{}`", builtin.name())));
        }
        Ok(match builtin {
            Builtin::Bits if matches!(scalar, Scalar::Opaque(_)) => {
                return Err(Refusal::error(span, "an opaque type has no width"));
            }
            Builtin::Bits => Val::Int(Number::of_width(self.machine.bits(scalar))),
            Builtin::IsInt => self.truth(scalar.is_int()),
            Builtin::IsFloat => self.truth(scalar.float().is_some()),
            Builtin::IsIndex => self.truth(scalar == Scalar::Index),
            Builtin::IsUnsigned => {
                self.truth(matches!(scalar, Scalar::Int(_, Signedness::Unsigned)))
            }
            Builtin::IsSigned => self.truth(matches!(scalar, Scalar::Int(_, Signedness::Signed))),
            Builtin::Precision => Val::Int(Number::Fixed(float()?.precision().into())),
            Builtin::MaxExponent => Val::Int(Number::Fixed(float()?.max_exponent().into())),
            Builtin::Container => Val::Type(self.container(scalar, span)?),
            Builtin::IsNative => self.truth(self.machine.is_native(scalar)),
            Builtin::Storage if scalar.storage() == scalar => {
                return Err(expected(
                    span,
                    "a declared type with one storage type",
                    &Val::Type(scalar),
                ));
            }
            Builtin::Storage => Val::Type(scalar.storage()),
            _ => Val::Type(scalar),
        })
    }

    fn rounding(&mut self, arg: Option<&(Val<'a>, Span)>) -> Result<Term> {
        let number = |name: &str| {
            Rounding::ALL.iter().find(|mode| mode.name() == name).map(|mode| *mode as u32)
        };
        match arg {
            Some((value, span)) => self.renumber(value, Rounding::BITS, &number, *span),
            None => Ok(self.terms.constant(Rounding::BITS, Rounding::NearestEven as u32)),
        }
    }

    fn float_prim(
        &mut self,
        prim: FloatPrim,
        arity: usize,
        args: &Args<'a>,
        want: Option<Scalar>,
    ) -> Result<Option<Val<'a>>> {
        let Some((mut terms, scalar)) = self.alike(&args[..arity], want)? else {
            return Ok(None);
        };
        let tests =
            matches!(prim, FloatPrim::Eq | FloatPrim::Lt | FloatPrim::IsNan | FloatPrim::IsInf);
        let kind = modelled(scalar, args[0].1)?;
        if !tests && (kind.is_scale() || !kind.has_nan()) {
            return Err(Refusal::error(
                args[0].1,
                format!("{scalar} can be converted and compared, but has no arithmetic"),
            ));
        }
        if tests || kind.has_arithmetic() {
            if prim.rounds() {
                terms.push(self.rounding(args.get(arity))?);
            }
            let result = self.terms.apply(Prim::Float(prim, kind), &terms);
            return Ok(Some(Val::Bits(result, if tests { Scalar::BOOL } else { scalar })));
        }
        // An 8-bit float computes in a format so much wider that rounding twice is as rounding once.
        let wide = if prim == FloatPrim::Fma { FloatKind::F64 } else { FloatKind::F32 };
        let rounding = self.rounding(args.get(arity))?;
        terms.iter_mut().for_each(|it| *it = crate::cast::convert(self.terms, *it, kind, wide));
        terms.extend(prim.rounds().then_some(rounding));
        let result = self.terms.apply(Prim::Float(prim, wide), &terms);
        let narrow = Prim::Float(FloatPrim::Convert(kind), wide);
        Ok(Some(Val::Bits(self.terms.apply(narrow, &[result, rounding]), scalar)))
    }

    fn convert(
        &mut self,
        builtin: Builtin,
        args: &Args<'a>,
        want: Option<Scalar>,
        span: Span,
    ) -> Result<Option<Val<'a>>> {
        let to = match (args.get(1), want) {
            (Some((stated, at)), _) => self.type_in(stated, *at)?.storage(),
            (None, Some(wanted)) => wanted,
            (None, None) => return Ok(None),
        };
        let (source, from) = self.bits_of(args[0].0.clone(), args[0].1)?;
        let (from_bits, to_bits) = (self.width(from, span)?, self.width(to, span)?);
        let ints = from.is_int() && to.is_int();
        let opaque = matches!(from, Scalar::Opaque(_)) || matches!(to, Scalar::Opaque(_));
        let is = |op| self.machine.compare(from_bits, op, to_bits);
        let prim = match builtin {
            Builtin::ZExt if ints && is(BinaryOp::LessEqual) => Prim::ZExt(to_bits),
            Builtin::SExt if ints && is(BinaryOp::LessEqual) => Prim::SExt(to_bits),
            Builtin::Trunc if ints && is(BinaryOp::GreaterEqual) => Prim::Trunc(to_bits),
            Builtin::Bitcast if from_bits == to_bits && !opaque => {
                return Ok(Some(Val::Bits(source, to)));
            }
            // Two open widths may be one.
            Builtin::Bitcast if ints && is(BinaryOp::Equal) => Prim::ZExt(to_bits),
            Builtin::FConvert => {
                Prim::Float(FloatPrim::Convert(modelled(to, span)?), modelled(from, span)?)
            }
            Builtin::SIToFP if from.is_int() => {
                Prim::Float(FloatPrim::FromSigned, modelled(to, span)?)
            }
            Builtin::UIToFP if from.is_int() => {
                Prim::Float(FloatPrim::FromUnsigned, modelled(to, span)?)
            }
            Builtin::FPToSI if to.is_int() => {
                Prim::Float(FloatPrim::ToSigned(to_bits), modelled(from, span)?)
            }
            Builtin::FPToUI if to.is_int() => {
                Prim::Float(FloatPrim::ToUnsigned(to_bits), modelled(from, span)?)
            }
            _ => {
                return Err(Refusal::error(
                    span,
                    format!("`{}` cannot convert {from} to {to}", builtin.name()),
                ));
            }
        };
        let mut terms = vec![source];
        if matches!(prim, Prim::Float(float, _) if float.rounds()) {
            terms.push(self.rounding(args.get(2))?);
        }
        Ok(Some(Val::Bits(self.terms.apply(prim, &terms), to)))
    }

    fn libm(
        &mut self,
        args: &Args<'a>,
        want: Option<Scalar>,
        span: Span,
    ) -> Result<Option<Val<'a>>> {
        let named =
            |function: &&LibmFn| matches!(args[0].0, Val::Text(name) if name == function.name());
        let Some(&function) = LibmFn::ALL.iter().find(named) else {
            let names: Vec<_> = LibmFn::ALL.iter().map(|function| function.name()).collect();
            return Err(Refusal::error(
                args[0].1,
                format!("expected one of these, in quotes: {}", names.join(", ")),
            ));
        };
        if args.len() != function.arity() + 1 {
            return Err(Refusal::error(
                span,
                format!("`{}` takes {} operands", function.name(), function.arity()),
            ));
        }
        let floats = if function == LibmFn::Powi { &args[1..2] } else { &args[1..] };
        let Some((mut terms, scalar)) = self.alike(floats, want)? else {
            return Ok(None);
        };
        let Scalar::Float(kind @ (FloatKind::F32 | FloatKind::F64)) = scalar else {
            return Err(Refusal::error(
                span,
                format!("C's maths library works on f32 and f64, not on {scalar}"),
            ));
        };
        if function == LibmFn::Powi {
            terms.push(self.bits_as(args[2].0.clone(), Scalar::int(32), args[2].1)?);
        }
        Ok(Some(Val::Bits(
            self.terms.apply(Prim::Float(FloatPrim::Libm(function), kind), &terms),
            scalar,
        )))
    }

    fn small_number(&self, (value, span): &(Val<'_>, Span), low: u32, high: u32) -> Result<Number> {
        match value {
            Val::Int(number) if self.machine.ask(&number.clone().within(low, high)) => {
                Ok(number.clone())
            }
            _ => Err(expected(*span, &format!("a static number from {low} to {high}"), value)),
        }
    }
}

fn modelled(scalar: Scalar, span: Span) -> Result<FloatKind> {
    match scalar.float() {
        Some(kind) if kind.is_modelled() => Ok(kind),
        Some(_) => Err(Refusal::error(
            span,
            format!("{scalar} can be moved around, but not computed with"),
        )),
        None => Err(Refusal::error(span, format!("this works on floats, not on {scalar}"))),
    }
}
