// ===== one function in every library
func.func @f(%x: f16) -> f16 {
  %r = math.exp %x : f16
  return %r : f16
}
// ----- proved
llvm.func @__nv_expf(f32) -> f32
llvm.func @f(%x: f16) -> f16 {
  %w = llvm.fpext %x : f16 to f32
  %e = llvm.call @__nv_expf(%w) : (f32) -> f32
  %r = llvm.fptrunc %e : f32 to f16
  llvm.return %r : f16
}
// ----- refuted value
func.func @f(%x: f16) -> f16 {
  %r = math.exp2 %x : f16
  return %r : f16
}
// ----- refuted value
llvm.func @__nv_expf(%x: f32) -> f32 {
  llvm.return %x : f32
}
llvm.func @f(%x: f16) -> f16 {
  %w = llvm.fpext %x : f16 to f32
  %e = llvm.call @__nv_expf(%w) : (f32) -> f32
  %r = llvm.fptrunc %e : f32 to f16
  llvm.return %r : f16
}
// ===== an identity that holds but for rounding
func.func @f(%x: f32) -> f32 {
  %r = math.exp2 %x : f32
  return %r : f32
}
// ----- undecided
func.func @f(%x: f32) -> f32 {
  %ln2 = arith.constant 0.693147182 : f32
  %y = arith.mulf %x, %ln2 : f32
  %r = math.exp %y : f32
  return %r : f32
}
// ----- refuted value
func.func @f(%x: f32) -> f32 {
  %log2e = arith.constant 1.44269502 : f32
  %y = arith.mulf %x, %log2e : f32
  %r = math.exp %y : f32
  return %r : f32
}
// ===== a formula that overflows
func.func @f(%x: f32) -> f32 {
  %r = math.tanh %x : f32
  return %r : f32
}
// ----- refuted value: NaN
func.func @f(%x: f32) -> f32 {
  %s = math.sinh %x : f32
  %c = math.cosh %x : f32
  %r = arith.divf %s, %c : f32
  return %r : f32
}
// ----- undecided
func.func @f(%x: f32) -> f32 {
  %one = arith.constant 1.0 : f32
  %m2 = arith.constant -2.0 : f32
  %a = math.absf %x : f32
  %y = arith.mulf %a, %m2 : f32
  %e = math.exp %y : f32
  %n = arith.subf %one, %e : f32
  %d = arith.addf %one, %e : f32
  %q = arith.divf %n, %d : f32
  %r = math.copysign %q, %x : f32
  return %r : f32
}
// ===== a square
func.func @f(%x: f32) -> f32 {
  %c = arith.constant 2.0 : f32
  %r = math.powf %x, %c : f32
  return %r : f32
}
// ----- undecided
func.func @f(%x: f32) -> f32 {
  %r = arith.mulf %x, %x : f32
  return %r : f32
}
// ----- refuted
func.func @f(%x: f32) -> f32 {
  %c = spirv.Constant 2.0 : f32
  %r = spirv.GL.Pow %x, %c : f32
  return %r : f32
}
// ===== a power of one half is not a square root
func.func @f(%x: f64) -> f64 {
  %c = arith.constant 0.5 : f64
  %r = math.powf %x, %c : f64
  return %r : f64
}
// ----- refuted value
func.func @f(%x: f64) -> f64 {
  %r = math.sqrt %x : f64
  return %r : f64
}
// ===== a power through a logarithm
func.func @f(%x: f32, %y: f32) -> f32 {
  %r = math.powf %x, %y : f32
  return %r : f32
}
// ----- refuted value
func.func @f(%x: f32, %y: f32) -> f32 {
  %l = math.log %x : f32
  %p = arith.mulf %l, %y : f32
  %r = math.exp %p : f32
  return %r : f32
}
// ===== a power of zero
func.func @f(%x: f32) -> f32 {
  %c = arith.constant 0 : i32
  %r = math.fpowi %x, %c : f32, i32
  return %r : f32
}
// ----- proved
func.func @f(%x: f32) -> f32 {
  %r = arith.constant 1.0 : f32
  return %r : f32
}
// ===== a sign symmetry
func.func @f(%x: f32) -> f32 {
  %n = arith.negf %x : f32
  %r = math.cos %n : f32
  return %r : f32
}
// ----- proved
func.func @f(%x: f32) -> f32 {
  %r = spirv.CL.cos %x : f32
  return %r : f32
}
// ===== a small error beside the same call is no matter of libraries
func.func @f(%x: f32) -> f32 {
  %c = arith.constant 3.0 : f32
  %s = math.sin %x : f32
  %r = arith.mulf %s, %c : f32
  return %r : f32
}
// ----- refuted value
func.func @f(%x: f32) -> f32 {
  %c = arith.constant 3.0001 : f32
  %s = math.sin %x : f32
  %r = arith.mulf %s, %c : f32
  return %r : f32
}
// ===== a last bit that decides a floor
func.func @f(%x: f32) -> f32 {
  %l = math.log2 %x : f32
  %r = math.floor %l : f32
  return %r : f32
}
// ----- undecided
func.func @f(%x: f32) -> f32 {
  %c = arith.constant 1.44269502 : f32
  %n = math.log %x : f32
  %l = arith.mulf %n, %c : f32
  %r = math.floor %l : f32
  return %r : f32
}
// ===== a folded call
func.func @f() -> f32 {
  %c = arith.constant 1.0 : f32
  %r = math.exp %c : f32
  return %r : f32
}
// ----- undecided
func.func @f() -> f32 {
  %r = arith.constant 2.71828175 : f32
  return %r : f32
}
// ----- refuted value
func.func @f() -> f32 {
  %r = arith.constant 2.0 : f32
  return %r : f32
}
// ===== an approximation under afn
func.func @f(%x: f32) -> f32 {
  %r = math.exp %x fastmath<afn> : f32
  return %r : f32
}
// ----- undecided: afn
llvm.func @__nv_fast_expf(f32) -> f32
llvm.func @f(%x: f32) -> f32 {
  %r = llvm.call @__nv_fast_expf(%x) : (f32) -> f32
  llvm.return %r : f32
}
// ===== an approximation that nothing admits
func.func @f(%x: f32) -> f32 {
  %r = math.exp %x : f32
  return %r : f32
}
// ----- refuted value
llvm.func @__nv_fast_expf(f32) -> f32
llvm.func @f(%x: f32) -> f32 {
  %r = llvm.call @__nv_fast_expf(%x) : (f32) -> f32
  llvm.return %r : f32
}
