// ===== a format with one zero has no -0 to negate to
func.func @f(%x: f8E4M3FNUZ) -> f8E4M3FNUZ {
  %r = arith.negf %x : f8E4M3FNUZ
  return %r : f8E4M3FNUZ
}
// ----- refuted value
func.func @f(%x: f8E4M3FNUZ) -> f8E4M3FNUZ {
  %sign = arith.constant -128 : i8
  %b = arith.bitcast %x : f8E4M3FNUZ to i8
  %n = arith.xori %b, %sign : i8
  %r = arith.bitcast %n : i8 to f8E4M3FNUZ
  return %r : f8E4M3FNUZ
}
// ----- proved
func.func @f(%x: f8E4M3FNUZ) -> f8E4M3FNUZ {
  %w = arith.extf %x : f8E4M3FNUZ to f32
  %n = arith.negf %w : f32
  %r = arith.truncf %n : f32 to f8E4M3FNUZ
  return %r : f8E4M3FNUZ
}
// ===== its NaN is the sign bit alone
func.func @f(%x: f8E4M3B11FNUZ) -> i1 {
  %r = arith.cmpf uno, %x, %x : f8E4M3B11FNUZ
  return %r : i1
}
// ----- proved
func.func @f(%x: i8) -> i1 {
  %sign = arith.constant -128 : i8
  %r = arith.cmpi eq, %x, %sign : i8
  return %r : i1
}
// ----- refuted value
func.func @f(%x: i8) -> i1 {
  %ones = arith.constant 127 : i8
  %r = arith.cmpi eq, %x, %ones : i8
  return %r : i1
}
// ===== a format with no infinity or NaN saturates
func.func @f(%x: f16) -> f4E2M1FN {
  %r = arith.truncf %x : f16 to f4E2M1FN
  return %r : f4E2M1FN
}
// ----- proved
func.func @f(%x: f16) -> f4E2M1FN {
  %most = arith.constant 6.0 : f16
  %c = arith.minnumf %x, %most : f16
  %r = arith.truncf %c : f16 to f4E2M1FN
  return %r : f4E2M1FN
}
// ----- refuted value
func.func @f(%x: f16) -> f4E2M1FN {
  %r = arith.truncf %x toward_zero : f16 to f4E2M1FN
  return %r : f4E2M1FN
}
// ===== one with a NaN overflows to it
func.func @f(%x: f16) -> f8E4M3FNUZ {
  %r = arith.truncf %x : f16 to f8E4M3FNUZ
  return %r : f8E4M3FNUZ
}
// ----- refuted value
func.func @f(%x: f16) -> f8E4M3FNUZ {
  %most = arith.constant 240.0 : f16
  %c = arith.minimumf %x, %most : f16
  %r = arith.truncf %c : f16 to f8E4M3FNUZ
  return %r : f8E4M3FNUZ
}
// ===== arithmetic in 8 bits
func.func @f(%x: f8E3M4, %y: f8E3M4) -> f8E3M4 {
  %r = arith.mulf %x, %y : f8E3M4
  return %r : f8E3M4
}
// ----- proved
func.func @f(%x: f8E3M4, %y: f8E3M4) -> f8E3M4 {
  %a = arith.extf %x : f8E3M4 to f32
  %b = arith.extf %y : f8E3M4 to f32
  %p = arith.mulf %b, %a : f32
  %r = arith.truncf %p : f32 to f8E3M4
  return %r : f8E3M4
}
// ----- refuted value
func.func @f(%x: f8E3M4, %y: f8E3M4) -> f8E3M4 {
  %a = arith.extf %x : f8E3M4 to f32
  %b = arith.extf %y : f8E3M4 to f32
  %p = arith.mulf %b, %a : f32
  %r = arith.truncf %p upward : f32 to f8E3M4
  return %r : f8E3M4
}
// ===== scaling
func.func @f(%x: f6E3M2FN, %s: f8E8M0FNU) -> f32 {
  %r = arith.scaling_extf %x, %s : f6E3M2FN, f8E8M0FNU to f32
  return %r : f32
}
// ----- proved
func.func @f(%x: f6E3M2FN, %s: f8E8M0FNU) -> f32 {
  %a = arith.extf %x : f6E3M2FN to f32
  %b = arith.extf %s : f8E8M0FNU to f32
  %r = arith.mulf %a, %b : f32
  return %r : f32
}
// ----- refuted value
func.func @f(%x: f6E3M2FN, %s: f8E8M0FNU) -> f32 {
  %a = arith.extf %x : f6E3M2FN to f32
  %b = arith.extf %s : f8E8M0FNU to f32
  %r = arith.divf %a, %b : f32
  return %r : f32
}
