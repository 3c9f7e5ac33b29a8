#include "Primitives.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/APSInt.h"
#include <cmath>

namespace plumb::support {
namespace {

using Word = const APInt &;
using llvm::RoundingMode;

constexpr RoundingMode nearest = RoundingMode::NearestTiesToEven;
constexpr int powerBias = 127;

APInt boolean(bool value) { return APInt(1, value); }

APInt quotient(Word a, Word b) {
  return b.isZero() ? APInt::getAllOnes(a.getBitWidth()) : a.udiv(b);
}

APInt remainder(Word a, Word b) { return b.isZero() ? a : a.urem(b); }

unsigned places(Word amount) {
  return amount.getLimitedValue(amount.getBitWidth());
}

RoundingMode toRounding(Word word) {
  constexpr RoundingMode modes[] = {
      nearest, RoundingMode::TowardNegative, RoundingMode::TowardPositive,
      RoundingMode::TowardZero, RoundingMode::NearestTiesToAway};
  return modes[word.getLimitedValue(4)];
}

bool isModelled(Elem format) {
  return format && format->kind == ElemKind::Float &&
         FloatKind(format->number) <= FloatKind::F4E2M1FN;
}

/// `f8E8M0FNU` has no sign, zero or infinity, and is not left to `APFloat`.
bool isPowerOfTwo(Elem format) {
  return FloatKind(format->number) == FloatKind::F8E8M0FNU;
}

const llvm::fltSemantics &getSemantics(Elem format) {
  switch (FloatKind(format->number)) {
  case FloatKind::F16:
    return APFloat::IEEEhalf();
  case FloatKind::BF16:
    return APFloat::BFloat();
  case FloatKind::F32:
    return APFloat::IEEEsingle();
  case FloatKind::F8E5M2:
    return APFloat::Float8E5M2();
  case FloatKind::F8E4M3FN:
    return APFloat::Float8E4M3FN();
  case FloatKind::F8E4M3:
    return APFloat::Float8E4M3();
  case FloatKind::F8E5M2FNUZ:
    return APFloat::Float8E5M2FNUZ();
  case FloatKind::F8E4M3FNUZ:
    return APFloat::Float8E4M3FNUZ();
  case FloatKind::F8E4M3B11FNUZ:
    return APFloat::Float8E4M3B11FNUZ();
  case FloatKind::F8E3M4:
    return APFloat::Float8E3M4();
  case FloatKind::F6E2M3FN:
    return APFloat::Float6E2M3FN();
  case FloatKind::F6E3M2FN:
    return APFloat::Float6E3M2FN();
  case FloatKind::F4E2M1FN:
    return APFloat::Float4E2M1FN();
  default:
    return APFloat::IEEEdouble();
  }
}

APFloat decode(Elem format, Word bits) {
  if (!isPowerOfTwo(format))
    return APFloat(getSemantics(format), bits);
  if (bits.isAllOnes())
    return APFloat::getQNaN(APFloat::IEEEdouble());
  return APFloat(std::ldexp(1.0, int(bits.getZExtValue()) - powerBias));
}

APFloat convert(APFloat value, const llvm::fltSemantics &to,
                RoundingMode rounding = nearest) {
  bool losesInfo;
  value.convert(to, rounding, &losesInfo);
  return value;
}

/// What it cannot hold is NaN, and what is too small is its least value. A
/// significand of one bit is never even, so ties go up.
APInt encodePowerOfTwo(const APFloat &value, RoundingMode rounding) {
  if (value.isZero())
    return APInt(8, 0);
  if (!value.isFinite() || value.isNegative())
    return APInt::getAllOnes(8);
  APInt fraction =
      convert(value, APFloat::IEEEquad()).bitcastToAPInt().trunc(112);
  bool isDown = rounding == RoundingMode::TowardNegative ||
                rounding == RoundingMode::TowardZero;
  bool isUp = rounding == RoundingMode::TowardPositive
                  ? !fraction.isZero()
                  : !isDown && fraction.isNegative();
  return APInt(
      8, std::clamp(ilogb(value) + isUp + powerBias, 0, isDown ? 254 : 255));
}

APInt encode(Elem format, const APFloat &value,
             RoundingMode rounding = nearest) {
  if (isPowerOfTwo(format))
    return encodePowerOfTwo(value, rounding);
  const llvm::fltSemantics &semantics = getSemantics(format);
  // The formats of fewer than 8 bits have no NaN or infinity.
  if (format->width < 8 && value.isNaN())
    return APInt(format->width, 0);
  if (format->width < 8 && value.isInfinity())
    return APFloat::getLargest(semantics, value.isNegative()).bitcastToAPInt();
  APFloat rounded = convert(value, semantics, rounding);
  if (rounded.isNaN())
    rounded = APFloat::getQNaN(semantics);
  return rounded.bitcastToAPInt();
}

double callLibrary(StringRef name, double x, double y) {
  using Function = std::pair<StringRef, double (*)(double)>;
  static const Function functions[] = {
      {"acos", ::acos},   {"acosh", ::acosh}, {"asin", ::asin},
      {"asinh", ::asinh}, {"atan", ::atan},   {"atanh", ::atanh},
      {"cos", ::cos},     {"cosh", ::cosh},   {"sin", ::sin},
      {"sinh", ::sinh},   {"tan", ::tan},     {"tanh", ::tanh},
      {"erf", ::erf},     {"erfc", ::erfc},   {"exp", ::exp},
      {"exp2", ::exp2},   {"expm1", ::expm1}, {"log", ::log},
      {"log2", ::log2},   {"log10", ::log10}, {"log1p", ::log1p},
      {"cbrt", ::cbrt}};
  for (const Function &function : functions)
    if (function.first == name)
      return function.second(x);
  if (name == "rsqrt")
    return 1 / std::sqrt(x);
  if (name == "atan2")
    return std::atan2(x, y);
  if (name == "hypot")
    return std::hypot(x, y);
  if (name == "estimate" || name == "unspecified")
    return x;
  return name == "exp10" ? std::pow(10.0, x) : std::pow(x, y);
}

} // namespace

Bits Primitives::push(APInt value) {
  if (value.getBitWidth() == 0)
    return unknown();
  values.push_back(std::move(value));
  return {unsigned(values.size() - 1)};
}

Bits Primitives::literal(int width, int64_t number) {
  if (width < 1)
    return unknown();
  return push(APInt(width, number, /*isSigned=*/true, /*implicitTrunc=*/true));
}

Bits Primitives::hexadecimal(int width, const char *digits) {
  if (width < 1)
    return unknown();
  return push(APInt(256, digits, 16).zextOrTrunc(width));
}

bool Primitives::holds(Bits condition) const {
  return isKnown(condition) && !get(condition).isZero();
}

template <typename Function> Bits Primitives::unary(Bits a, Function function) {
  return isKnown(a) ? push(function(get(a))) : unknown();
}

template <typename Function>
Bits Primitives::binary(Bits a, Bits b, Function function) {
  if (!isKnown(a) || !isKnown(b) ||
      get(a).getBitWidth() != get(b).getBitWidth())
    return unknown();
  return push(function(get(a), get(b)));
}

Bits Primitives::bitNot(Bits a) {
  return unary(a, [](Word x) { return ~x; });
}

Bits Primitives::bitAnd(Bits a, Bits b) {
  for (Bits side : {a, b})
    if (isKnown(side) && get(side).isZero())
      return side;
  return binary(a, b, [](Word x, Word y) { return x & y; });
}

Bits Primitives::bitOr(Bits a, Bits b) {
  for (Bits side : {a, b})
    if (isKnown(side) && get(side).isAllOnes())
      return side;
  return binary(a, b, [](Word x, Word y) { return x | y; });
}

Bits Primitives::bitXor(Bits a, Bits b) {
  return binary(a, b, [](Word x, Word y) { return x ^ y; });
}

Bits Primitives::add(Bits a, Bits b) {
  return binary(a, b, [](Word x, Word y) { return x + y; });
}

Bits Primitives::sub(Bits a, Bits b) {
  return binary(a, b, [](Word x, Word y) { return x - y; });
}

Bits Primitives::mul(Bits a, Bits b) {
  return binary(a, b, [](Word x, Word y) { return x * y; });
}

Bits Primitives::udiv(Bits a, Bits b) { return binary(a, b, quotient); }

Bits Primitives::urem(Bits a, Bits b) { return binary(a, b, remainder); }

Bits Primitives::sdiv(Bits a, Bits b) {
  return binary(a, b, [](Word x, Word y) {
    APInt size = quotient(x.abs(), y.abs());
    return x.isNegative() != y.isNegative() ? -size : size;
  });
}

Bits Primitives::srem(Bits a, Bits b) {
  return binary(a, b, [](Word x, Word y) {
    APInt size = remainder(x.abs(), y.abs());
    return x.isNegative() ? -size : size;
  });
}

Bits Primitives::shl(Bits a, Bits b) {
  return binary(a, b, [](Word x, Word y) { return x.shl(places(y)); });
}

Bits Primitives::lshr(Bits a, Bits b) {
  return binary(a, b, [](Word x, Word y) { return x.lshr(places(y)); });
}

Bits Primitives::ashr(Bits a, Bits b) {
  return binary(a, b, [](Word x, Word y) { return x.ashr(places(y)); });
}

Bits Primitives::pow(Bits a, Bits b) {
  return binary(a, b, [](Word x, Word y) {
    APInt power(x.getBitWidth(), 1);
    for (unsigned bit = y.getActiveBits(); bit-- > 0;)
      power = y[bit] ? power * power * x : power * power;
    return power;
  });
}

Bits Primitives::eq(Bits a, Bits b) {
  return binary(a, b, [](Word x, Word y) { return boolean(x == y); });
}

Bits Primitives::ult(Bits a, Bits b) {
  return binary(a, b, [](Word x, Word y) { return boolean(x.ult(y)); });
}

Bits Primitives::slt(Bits a, Bits b) {
  return binary(a, b, [](Word x, Word y) { return boolean(x.slt(y)); });
}

Bits Primitives::umulOverflows(Bits a, Bits b) {
  return binary(a, b, [](Word x, Word y) {
    unsigned width = x.getBitWidth();
    return boolean(!(x.zext(2 * width) * y.zext(2 * width)).isIntN(width));
  });
}

Bits Primitives::smulOverflows(Bits a, Bits b) {
  return binary(a, b, [](Word x, Word y) {
    unsigned width = x.getBitWidth();
    return boolean(
        !(x.sext(2 * width) * y.sext(2 * width)).isSignedIntN(width));
  });
}

Bits Primitives::select(Bits condition, Bits a, Bits b) {
  return !isKnown(condition) ? unknown() : holds(condition) ? a : b;
}

Bits Primitives::zextOrTrunc(Bits a, int width) {
  return unary(width < 1 ? unknown() : a,
               [=](Word x) { return x.zextOrTrunc(width); });
}

Bits Primitives::sextOrTrunc(Bits a, int width) {
  return unary(width < 1 ? unknown() : a,
               [=](Word x) { return x.sextOrTrunc(width); });
}

Bits Primitives::clz(Bits a) {
  return unary(a,
               [](Word x) { return APInt(x.getBitWidth(), x.countl_zero()); });
}

Bits Primitives::ctz(Bits a) {
  return unary(a,
               [](Word x) { return APInt(x.getBitWidth(), x.countr_zero()); });
}

Bits Primitives::popcount(Bits a) {
  return unary(a, [](Word x) { return APInt(x.getBitWidth(), x.popcount()); });
}

Bits Primitives::reverseBits(Bits a) {
  return unary(a, [](Word x) { return x.reverseBits(); });
}

bool Primitives::areFloats(Elem format, ArrayRef<Bits> operands) const {
  return isModelled(format) && llvm::all_of(operands, [&](Bits operand) {
           return isKnown(operand) &&
                  get(operand).getBitWidth() == format->width;
         });
}

/// `function` changes the first operand in place. The last one is a rounding.
template <typename Function>
Bits Primitives::arithmetic(Elem format, ArrayRef<Bits> operands,
                            Function function) {
  if (!areFloats(format, operands.drop_back()) || !isKnown(operands.back()) ||
      isPowerOfTwo(format))
    return unknown();
  SmallVector<APFloat, 3> x;
  for (Bits operand : operands.drop_back())
    x.push_back(decode(format, get(operand)));
  function(x.data(), toRounding(get(operands.back())));
  return push(encode(format, x[0]));
}

Bits Primitives::fadd(Elem format, Bits a, Bits b, Bits rounding) {
  return arithmetic(
      format, {a, b, rounding},
      [](APFloat *x, RoundingMode mode) { x[0].add(x[1], mode); });
}

Bits Primitives::fsub(Elem format, Bits a, Bits b, Bits rounding) {
  return arithmetic(
      format, {a, b, rounding},
      [](APFloat *x, RoundingMode mode) { x[0].subtract(x[1], mode); });
}

Bits Primitives::fmul(Elem format, Bits a, Bits b, Bits rounding) {
  return arithmetic(
      format, {a, b, rounding},
      [](APFloat *x, RoundingMode mode) { x[0].multiply(x[1], mode); });
}

Bits Primitives::fdiv(Elem format, Bits a, Bits b, Bits rounding) {
  return arithmetic(
      format, {a, b, rounding},
      [](APFloat *x, RoundingMode mode) { x[0].divide(x[1], mode); });
}

Bits Primitives::fma(Elem format, Bits a, Bits b, Bits c, Bits rounding) {
  return arithmetic(format, {a, b, c, rounding},
                    [](APFloat *x, RoundingMode mode) {
                      x[0].fusedMultiplyAdd(x[1], x[2], mode);
                    });
}

Bits Primitives::roundIntegral(Elem format, Bits a, Bits rounding) {
  return arithmetic(format, {a, rounding}, [](APFloat *x, RoundingMode mode) {
    x[0].roundToIntegral(mode);
  });
}

Bits Primitives::fmod(Elem format, Bits a, Bits b) {
  return arithmetic(format, {a, b, literal(3, 0)},
                    [](APFloat *x, RoundingMode) { x[0].mod(x[1]); });
}

/// Rounding twice is harmless here: a double has more than twice the bits.
Bits Primitives::sqrt(Elem format, Bits a) {
  if (!areFloats(format, a))
    return unknown();
  APFloat wide = convert(decode(format, get(a)), APFloat::IEEEdouble());
  return push(encode(format, APFloat(std::sqrt(wide.convertToDouble()))));
}

Bits Primitives::libm(Elem format, const char *name, Bits a, Bits b) {
  if (!areFloats(format, a))
    return unknown();
  auto widen = [&](Bits bits) {
    return convert(decode(format, get(bits)), APFloat::IEEEdouble())
        .convertToDouble();
  };
  double y = !isKnown(b)                 ? 0
             : StringRef(name) == "powi" ? get(b).signedRoundToDouble()
                                         : widen(b);
  return push(encode(format, APFloat(callLibrary(name, widen(a), y))));
}

Bits Primitives::feq(Elem format, Bits a, Bits b) {
  if (!areFloats(format, {a, b}))
    return unknown();
  return push(boolean(decode(format, get(a)) == decode(format, get(b))));
}

Bits Primitives::flt(Elem format, Bits a, Bits b) {
  if (!areFloats(format, {a, b}))
    return unknown();
  return push(boolean(decode(format, get(a)) < decode(format, get(b))));
}

Bits Primitives::isNan(Elem format, Bits a) {
  return areFloats(format, a) ? push(boolean(decode(format, get(a)).isNaN()))
                              : unknown();
}

Bits Primitives::isInf(Elem format, Bits a) {
  return areFloats(format, a)
             ? push(boolean(decode(format, get(a)).isInfinity()))
             : unknown();
}

Bits Primitives::anyNan(Elem format, Bits a, Bits b) {
  return select(bitAnd(isNan(format, a), isNan(format, b)), b, a);
}

Bits Primitives::fconvert(Elem format, Elem to, Bits a, Bits rounding) {
  if (!areFloats(format, a) || !isModelled(to) || !isKnown(rounding))
    return unknown();
  APFloat exact = convert(decode(format, get(a)), APFloat::IEEEquad());
  return push(encode(to, exact, toRounding(get(rounding))));
}

Bits Primitives::fromInteger(Elem format, Bits a, Bits rounding,
                             bool isSigned) {
  if (!isModelled(format) || !isKnown(a) || !isKnown(rounding))
    return unknown();
  // With a sticky last bit, rounding again is as rounding once.
  APFloat wide(APFloat::IEEEquad());
  if (wide.convertFromAPInt(get(a), isSigned, RoundingMode::TowardZero) &
      APFloat::opInexact)
    wide = APFloat(APFloat::IEEEquad(), wide.bitcastToAPInt() | 1);
  return push(encode(format, wide, toRounding(get(rounding))));
}

Bits Primitives::sitofp(Elem format, Bits a, Bits rounding) {
  return fromInteger(format, a, rounding, /*isSigned=*/true);
}

Bits Primitives::uitofp(Elem format, Bits a, Bits rounding) {
  return fromInteger(format, a, rounding, /*isSigned=*/false);
}

Bits Primitives::toInteger(Elem format, Elem to, Bits a, bool isUnsigned) {
  if (!areFloats(format, a) || !to || to->width == 0)
    return unknown();
  llvm::APSInt result(to->bits(indexBits), isUnsigned);
  bool isExact;
  decode(format, get(a))
      .convertToInteger(result, RoundingMode::TowardZero, &isExact);
  return push(result);
}

Bits Primitives::fptosi(Elem format, Elem to, Bits a) {
  return toInteger(format, to, a, /*isUnsigned=*/false);
}

Bits Primitives::fptoui(Elem format, Elem to, Bits a) {
  return toInteger(format, to, a, /*isUnsigned=*/true);
}

} // namespace plumb::support
