// ===== adding zero
func.func @f(%x: f32) -> f32 {
  %z = arith.constant 0.0 : f32
  %r = arith.addf %x, %z : f32
  return %r : f32
}
// ----- refuted value: -0.0
func.func @f(%x: f32) -> f32 {
  return %x : f32
}
// ===== subtracting zero
func.func @f(%x: f64) -> f64 {
  %z = arith.constant 0.0 : f64
  %r = arith.subf %x, %z : f64
  return %r : f64
}
// ----- proved
func.func @f(%x: f64) -> f64 {
  return %x : f64
}
// ===== multiplying by zero, with only one of the flags that it needs
func.func @f(%x: f32) -> f32 {
  %z = arith.constant 0.0 : f32
  %r = arith.mulf %x, %z fastmath<nnan> : f32
  return %r : f32
}
// ----- refuted value
func.func @f(%x: f32) -> f32 {
  %z = arith.constant 0.0 : f32
  return %z : f32
}
// ----- proved
func.func @f(%x: f32) -> f32 {
  %z = arith.constant 0.0 : f32
  %r = math.copysign %z, %x : f32
  return %r : f32
}
// ===== negation is not subtraction from zero
func.func @f(%x: f32) -> f32 {
  %z = arith.constant 0.0 : f32
  %r = arith.subf %z, %x : f32
  return %r : f32
}
// ----- refuted value
func.func @f(%x: f32) -> f32 {
  %r = arith.negf %x : f32
  return %r : f32
}
// ===== a division by a constant
func.func @f(%x: f32) -> (f32, f32) {
  %c4 = arith.constant 4.0 : f32
  %c3 = arith.constant 3.0 : f32
  %a = arith.divf %x, %c4 : f32
  %b = arith.divf %x, %c3 : f32
  return %a, %b : f32, f32
}
// ----- refuted value
func.func @f(%x: f32) -> (f32, f32) {
  %c4 = arith.constant 0.25 : f32
  %c3 = arith.constant 0.333333343 : f32
  %a = arith.mulf %x, %c4 : f32
  %b = arith.mulf %x, %c3 : f32
  return %a, %b : f32, f32
}
// ----- proved
func.func @f(%x: f32) -> (f32, f32) {
  %c4 = arith.constant 0.25 : f32
  %c3 = arith.constant 3.0 : f32
  %a = arith.mulf %x, %c4 : f32
  %b = arith.divf %x, %c3 : f32
  return %a, %b : f32, f32
}
// ===== a fused multiply-add
func.func @f(%a: f32, %b: f32, %c: f32) -> f32 {
  %r = math.fma %a, %b, %c : f32
  return %r : f32
}
// ----- refuted value
func.func @f(%a: f32, %b: f32, %c: f32) -> f32 {
  %p = arith.mulf %a, %b : f32
  %r = arith.addf %p, %c : f32
  return %r : f32
}
// ----- refuted value
func.func @f(%a: f32, %b: f32, %c: f32) -> f32 {
  %r = llvm.intr.fmuladd(%a, %b, %c) : (f32, f32, f32) -> f32
  return %r : f32
}
// ----- proved
llvm.func @__nv_fmaf(f32, f32, f32) -> f32
llvm.func @f(%a: f32, %b: f32, %c: f32) -> f32 {
  %r = llvm.call @__nv_fmaf(%b, %a, %c) : (f32, f32, f32) -> f32
  llvm.return %r : f32
}
// ===== a half-precision fused multiply-add rounds once
func.func @f(%a: f16, %b: f16, %c: f16) -> f16 {
  %r = math.fma %a, %b, %c : f16
  return %r : f16
}
// ----- refuted value
func.func @f(%a: f16, %b: f16, %c: f16) -> f16 {
  %x = arith.extf %a : f16 to f32
  %y = arith.extf %b : f16 to f32
  %z = arith.extf %c : f16 to f32
  %w = math.fma %x, %y, %z : f32
  %r = arith.truncf %w : f32 to f16
  return %r : f16
}
// ===== two half-precision ops, done in single precision
func.func @f(%a: bf16, %b: bf16) -> bf16 {
  %s = arith.addf %a, %b : bf16
  %r = arith.mulf %s, %b : bf16
  return %r : bf16
}
// ----- refuted value
func.func @f(%a: bf16, %b: bf16) -> bf16 {
  %x = arith.extf %a : bf16 to f32
  %y = arith.extf %b : bf16 to f32
  %s = arith.addf %x, %y : f32
  %p = arith.mulf %s, %y : f32
  %r = arith.truncf %p : f32 to bf16
  return %r : bf16
}
// ----- proved
func.func @f(%a: bf16, %b: bf16) -> bf16 {
  %x = arith.extf %a : bf16 to f32
  %y = arith.extf %b : bf16 to f32
  %s = arith.addf %x, %y : f32
  %n = arith.truncf %s : f32 to bf16
  %w = arith.extf %n : bf16 to f32
  %p = arith.mulf %w, %y : f32
  %r = arith.truncf %p : f32 to bf16
  return %r : bf16
}
// ===== rounding to bf16 with integer ops
func.func @f(%x: f32) -> bf16 {
  %r = arith.truncf %x : f32 to bf16
  return %r : bf16
}
// ----- refuted value
func.func @f(%x: f32) -> bf16 {
  %c1 = arith.constant 1 : i32
  %c16 = arith.constant 16 : i32
  %half = arith.constant 32767 : i32
  %b = arith.bitcast %x : f32 to i32
  %top = arith.shrui %b, %c16 : i32
  %odd = arith.andi %top, %c1 : i32
  %bias = arith.addi %odd, %half : i32
  %sum = arith.addi %b, %bias : i32
  %high = arith.shrui %sum, %c16 : i32
  %t = arith.trunci %high : i32 to i16
  %r = arith.bitcast %t : i16 to bf16
  return %r : bf16
}
// ----- proved
func.func @f(%x: f32) -> bf16 {
  %c1 = arith.constant 1 : i32
  %c16 = arith.constant 16 : i32
  %half = arith.constant 32767 : i32
  %quiet = arith.constant 32704 : i16
  %b = arith.bitcast %x : f32 to i32
  %top = arith.shrui %b, %c16 : i32
  %odd = arith.andi %top, %c1 : i32
  %bias = arith.addi %odd, %half : i32
  %sum = arith.addi %b, %bias : i32
  %high = arith.shrui %sum, %c16 : i32
  %t = arith.trunci %high : i32 to i16
  %nan = arith.cmpf une, %x, %x : f32
  %s = arith.select %nan, %quiet, %t : i16
  %r = arith.bitcast %s : i16 to bf16
  return %r : bf16
}
// ===== two truncations round twice
func.func @f(%x: f64) -> f16 {
  %t = arith.truncf %x : f64 to f32
  %r = arith.truncf %t : f32 to f16
  return %r : f16
}
// ----- refuted value
func.func @f(%x: f64) -> f16 {
  %r = arith.truncf %x : f64 to f16
  return %r : f16
}
// ===== a truncation keeps its rounding mode
func.func @f(%x: f32) -> f16 {
  %r = arith.truncf %x toward_zero : f32 to f16
  return %r : f16
}
// ----- refuted value
func.func @f(%x: f32) -> f16 {
  %r = spirv.FConvert %x : f32 to f16
  return %r : f16
}
// ----- proved
func.func @f(%x: f32) -> f16 {
  %r = spirv.FConvert %x {fp_rounding_mode = #spirv.fp_rounding_mode<RTZ>} : f32 to f16
  return %r : f16
}
// ----- unsupported: llvm.intr.experimental.constrained.fptrunc
func.func @f(%x: f32) -> f16 {
  %r = llvm.intr.experimental.constrained.fptrunc %x towardzero ignore : f32 to f16
  return %r : f16
}
// ===== rounding half away from zero
func.func @f(%x: f32) -> f32 {
  %r = math.round %x : f32
  return %r : f32
}
// ----- refuted value
func.func @f(%x: f32) -> f32 {
  %half = arith.constant 0.5 : f32
  %a = math.absf %x : f32
  %s = arith.addf %a, %half : f32
  %w = math.floor %s : f32
  %r = math.copysign %w, %x : f32
  return %r : f32
}
// ----- refuted value
func.func @f(%x: f32) -> f32 {
  %r = spirv.GL.Round %x : f32
  return %r : f32
}
// ----- proved
func.func @f(%x: f32) -> f32 {
  %zero = spirv.Constant 0.0 : f32
  %half = spirv.Constant 0.5 : f32
  %one = spirv.Constant 1.0 : f32
  %a = math.absf %x : f32
  %w = math.floor %a : f32
  %d = spirv.FSub %a, %w {no_contraction} : f32
  %up = spirv.FOrdGreaterThanEqual %d, %half : f32
  %by = spirv.Select %up, %one, %zero : i1, f32
  %s = spirv.FAdd %w, %by {no_contraction} : f32
  %r = math.copysign %s, %x : f32
  return %r : f32
}
// ===== a floor through an integer
func.func @f(%x: f32) -> f32 {
  %r = math.floor %x : f32
  return %r : f32
}
// ----- proved
func.func @f(%x: f32) -> f32 {
  %one = arith.constant 1.0 : f32
  %limit = arith.constant 8388608.0 : f32
  %i = arith.fptosi %x : f32 to i64
  %t = arith.sitofp %i : i64 to f32
  %over = arith.cmpf ogt, %t, %x : f32
  %down = arith.subf %t, %one : f32
  %near = arith.select %over, %down, %t : f32
  %signed = math.copysign %near, %x : f32
  %a = math.absf %x : f32
  %small = arith.cmpf olt, %a, %limit : f32
  %r = arith.select %small, %signed, %x : f32
  return %r : f32
}
// ===== a maximum that ignores NaN
func.func @f(%a: f32, %b: f32) -> f32 {
  %r = arith.maxnumf %a, %b : f32
  return %r : f32
}
// ----- refuted value
func.func @f(%a: f32, %b: f32) -> f32 {
  %r = spirv.GL.FMax %a, %b : f32
  return %r : f32
}
// ----- refuted value
func.func @f(%a: f32, %b: f32) -> f32 {
  %m = spirv.GL.FMax %a, %b : f32
  %an = spirv.IsNan %a : f32
  %bn = spirv.IsNan %b : f32
  %t = spirv.Select %an, %b, %m : i1, f32
  %r = spirv.Select %bn, %a, %t : i1, f32
  return %r : f32
}
// ----- proved
func.func @f(%a: f32, %b: f32) -> f32 {
  %gt = arith.cmpf ugt, %a, %b : f32
  %m = arith.select %gt, %a, %b : f32
  %keep = arith.cmpf uno, %b, %b : f32
  %t = arith.select %keep, %a, %m : f32
  %an = arith.cmpf uno, %a, %a : f32
  %r = arith.select %an, %b, %t : f32
  return %r : f32
}
// ===== a minimum that keeps NaN
func.func @f(%a: f16, %b: f16) -> f16 {
  %r = arith.minimumf %a, %b : f16
  return %r : f16
}
// ----- refuted value
func.func @f(%a: f16, %b: f16) -> f16 {
  %r = llvm.intr.minnum(%a, %b) : (f16, f16) -> f16
  return %r : f16
}
// ----- proved
func.func @f(%a: f16, %b: f16) -> f16 {
  %x = llvm.fneg %a : f16
  %y = llvm.fneg %b : f16
  %m = llvm.intr.maximum(%x, %y) : (f16, f16) -> f16
  %r = llvm.fneg %m : f16
  return %r : f16
}
// ===== a comparison of a converted integer with a constant
func.func @f(%a: i32) -> i1 {
  %c = arith.constant 16777216.0 : f32
  %x = arith.sitofp %a : i32 to f32
  %r = arith.cmpf ogt, %x, %c : f32
  return %r : i1
}
// ----- refuted value: 16777217
func.func @f(%a: i32) -> i1 {
  %c = arith.constant 16777216 : i32
  %r = arith.cmpi sgt, %a, %c : i32
  return %r : i1
}
// ----- proved
func.func @f(%a: i32) -> i1 {
  %c = arith.constant 16777217 : i32
  %r = arith.cmpi sgt, %a, %c : i32
  return %r : i1
}
// ===== a remainder has the sign of its dividend
func.func @f(%a: f32, %b: f32) -> f32 {
  %r = arith.remf %a, %b : f32
  return %r : f32
}
// ----- refuted
func.func @f(%a: f32, %b: f32) -> f32 {
  %r = spirv.FMod %a, %b : f32
  return %r : f32
}
// ----- proved
func.func @f(%a: f32, %b: f32) -> f32 {
  %m = llvm.intr.fabs(%b) : (f32) -> f32
  %r = llvm.frem %a, %m : f32
  return %r : f32
}
// ===== a folded remainder
func.func @f() -> f32 {
  %a = arith.constant 5.5 : f32
  %b = arith.constant 2.0 : f32
  %r = arith.remf %a, %b : f32
  return %r : f32
}
// ----- refuted value
func.func @f() -> f32 {
  %r = arith.constant -0.5 : f32
  return %r : f32
}
// ----- proved
func.func @f() -> f32 {
  %r = arith.constant 1.5 : f32
  return %r : f32
}
// ===== a test for a finite value
func.func @f(%x: f32) -> i1 {
  %r = math.isfinite %x : f32
  return %r : i1
}
// ----- refuted value
llvm.func @__nv_isinff(f32) -> i32
llvm.func @f(%x: f32) -> i1 {
  %z = llvm.mlir.constant(0 : i32) : i32
  %t = llvm.call @__nv_isinff(%x) : (f32) -> i32
  %r = llvm.icmp "eq" %t, %z : i32
  llvm.return %r : i1
}
// ----- refuted value
llvm.func @__nv_finitef(f32) -> i32
llvm.func @f(%x: f32) -> i1 {
  %t = llvm.call @__nv_finitef(%x) : (f32) -> i32
  %r = llvm.trunc %t : i32 to i1
  llvm.return %r : i1
}
// ----- proved
llvm.func @f(%x: f32) -> i1 {
  %r = "llvm.intr.is.fpclass"(%x) <{bit = 504 : i32}> : (f32) -> i1
  llvm.return %r : i1
}
// ===== a true bit is minus one
func.func @f(%b: i1) -> f32 {
  %r = arith.sitofp %b : i1 to f32
  return %r : f32
}
// ----- refuted value
func.func @f(%b: i1) -> f32 {
  %zero = spirv.Constant 0.0 : f32
  %one = spirv.Constant 1.0 : f32
  %r = spirv.Select %b, %one, %zero : i1, f32
  return %r : f32
}
// ===== widening a scale
func.func @f(%s: f8E8M0FNU) -> f32 {
  %r = arith.extf %s : f8E8M0FNU to f32
  return %r : f32
}
// ----- refuted value
func.func @f(%s: f8E8M0FNU) -> f32 {
  %c23 = arith.constant 23 : i32
  %b = arith.bitcast %s : f8E8M0FNU to i8
  %w = arith.extui %b : i8 to i32
  %e = arith.shli %w, %c23 : i32
  %r = arith.bitcast %e : i32 to f32
  return %r : f32
}
// ===== the least scale, as MLIR prints it
func.func @f() -> f32 {
  %s = arith.constant 5.877470e-39 : f8E8M0FNU
  %r = arith.extf %s : f8E8M0FNU to f32
  return %r : f32
}
// ----- proved
func.func @f() -> f32 {
  %r = arith.constant 0x00400000 : f32
  return %r : f32
}
// ===== a clamp, lowered
func.func @f(%x: f32, %lo: f32, %hi: f32) -> f32 {
  %r = spirv.GL.FClamp %x, %lo, %hi : f32
  return %r : f32
}
// ----- proved
func.func @f(%x: f32, %lo: f32, %hi: f32) -> f32 {
  %t = llvm.intr.maxnum(%x, %lo) : (f32, f32) -> f32
  %r = llvm.intr.minnum(%t, %hi) : (f32, f32) -> f32
  return %r : f32
}
// ===== a floor through an integer, in f64
func.func @f(%a: f64) -> f64 {
  %r = math.floor %a : f64
  return %r : f64
}
// ----- proved
func.func @f(%a: f64) -> f64 {
  %one = arith.constant 1.0 : f64
  %limit = arith.constant 4503599627370496.0 : f64
  %i = arith.fptosi %a : f64 to i64
  %t = arith.sitofp %i : i64 to f64
  %s = math.copysign %t, %a : f64
  %high = arith.cmpf ogt, %s, %a : f64
  %d = arith.subf %s, %one : f64
  %n = arith.select %high, %d, %s : f64
  %m = math.absf %a : f64
  %small = arith.cmpf olt, %m, %limit : f64
  %r = arith.select %small, %n, %a : f64
  return %r : f64
}
