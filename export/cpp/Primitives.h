// The primitives that guards and constants are computed with.

#ifndef PLUMB_PRIMITIVES_H
#define PLUMB_PRIMITIVES_H

#include "TypeTable.h"

namespace plumb::support {

/// A bit-vector that a `Primitives` holds. A boolean has one bit, and a float
/// is its bits.
struct Bits {
  unsigned index;
};

/// Each primitive is total. Division and remainder by zero, and shifts by the
/// width or more, are as in SMT-LIB. A NaN result is positive and quiet, with
/// no payload. A rounding is 0 to 4: to nearest even, down, up, toward zero, or
/// to nearest away.
class Primitives {
public:
  /// The low bits of a number, which is extended with its sign.
  Bits literal(int width, int64_t number);
  Bits hexadecimal(int width, const char *digits);
  /// Whether a boolean is true.
  bool holds(Bits condition) const;

  Bits bitNot(Bits a);
  Bits bitAnd(Bits a, Bits b);
  Bits bitOr(Bits a, Bits b);
  Bits bitXor(Bits a, Bits b);
  Bits add(Bits a, Bits b);
  Bits sub(Bits a, Bits b);
  Bits mul(Bits a, Bits b);
  Bits udiv(Bits a, Bits b);
  Bits sdiv(Bits a, Bits b);
  Bits urem(Bits a, Bits b);
  Bits srem(Bits a, Bits b);
  Bits shl(Bits a, Bits b);
  Bits lshr(Bits a, Bits b);
  Bits ashr(Bits a, Bits b);
  Bits pow(Bits a, Bits b);
  Bits eq(Bits a, Bits b);
  Bits ult(Bits a, Bits b);
  Bits slt(Bits a, Bits b);
  Bits umulOverflows(Bits a, Bits b);
  Bits smulOverflows(Bits a, Bits b);
  Bits select(Bits condition, Bits a, Bits b);
  Bits zextOrTrunc(Bits a, int width);
  Bits sextOrTrunc(Bits a, int width);
  Bits clz(Bits a);
  Bits ctz(Bits a);
  Bits popcount(Bits a);
  Bits reverseBits(Bits a);

  Bits fadd(Elem format, Bits a, Bits b, Bits rounding);
  Bits fsub(Elem format, Bits a, Bits b, Bits rounding);
  Bits fmul(Elem format, Bits a, Bits b, Bits rounding);
  Bits fdiv(Elem format, Bits a, Bits b, Bits rounding);
  Bits fma(Elem format, Bits a, Bits b, Bits c, Bits rounding);
  Bits roundIntegral(Elem format, Bits a, Bits rounding);
  Bits sqrt(Elem format, Bits a);
  Bits fmod(Elem format, Bits a, Bits b);
  Bits feq(Elem format, Bits a, Bits b);
  Bits flt(Elem format, Bits a, Bits b);
  Bits isNan(Elem format, Bits a);
  Bits isInf(Elem format, Bits a);
  /// `b` if both are NaN, and otherwise `a`.
  Bits anyNan(Elem format, Bits a, Bits b);
  Bits fconvert(Elem format, Elem to, Bits a, Bits rounding);
  Bits sitofp(Elem format, Bits a, Bits rounding);
  Bits uitofp(Elem format, Bits a, Bits rounding);
  /// These round toward zero and saturate, and give zero for NaN.
  Bits fptosi(Elem format, Elem to, Bits a);
  Bits fptoui(Elem format, Elem to, Bits a);

  /// This machine's value of a function on which libraries differ. It only
  /// decides whether a constant is in the range of an approximate rule.
  Bits libm(Elem format, const char *name, Bits a, Bits b = {});

protected:
  /// A value that cannot be computed, such as one of no bits. What depends on
  /// it is unknown too, and no rule fires whose guard or constant is.
  Bits unknown() { return {0}; }
  Bits push(APInt value);
  bool isKnown(Bits a) const { return a.index != 0; }
  const APInt &get(Bits a) const { return values[a.index]; }
  void clearValues() { values.truncate(1); }

  /// The width of `index` at which the rule is being run.
  unsigned indexBits = 64;

private:
  template <typename Function> Bits unary(Bits a, Function function);
  template <typename Function> Bits binary(Bits a, Bits b, Function function);
  template <typename Function>
  Bits arithmetic(Elem format, ArrayRef<Bits> operands, Function function);
  Bits toInteger(Elem format, Elem to, Bits a, bool isUnsigned);
  Bits fromInteger(Elem format, Bits a, Bits rounding, bool isSigned);
  bool areFloats(Elem format, ArrayRef<Bits> operands) const;

  SmallVector<APInt, 48> values = {APInt()};
};

} // namespace plumb::support

#endif // PLUMB_PRIMITIVES_H
