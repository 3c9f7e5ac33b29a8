// ===== a modulus is never negative
func.func @f(%x: f32) -> f32 {
  %zero = arith.constant 0.0 : f32
  %z = complex.create %x, %zero : complex<f32>
  %r = complex.abs %z : complex<f32>
  return %r : f32
}
// ----- proved
func.func @f(%x: f32) -> f32 {
  %r = math.absf %x : f32
  return %r : f32
}
// ----- refuted value
func.func @f(%x: f32) -> f32 {
  return %x : f32
}
// ===== a quotient is near the true one
func.func @f(%z: complex<f32>, %w: complex<f32>) -> complex<f32> {
  %r = complex.div %z, %w : complex<f32>
  return %r : complex<f32>
}
// ----- refuted value
func.func @f(%z: complex<f32>, %w: complex<f32>) -> complex<f32> {
  %r = complex.div %w, %z : complex<f32>
  return %r : complex<f32>
}
// ----- undecided
func.func @f(%z: complex<f32>, %w: complex<f32>) -> complex<f32> {
  %a = complex.neg %z : complex<f32>
  %b = complex.neg %w : complex<f32>
  %r = complex.div %a, %b : complex<f32>
  return %r : complex<f32>
}
// ===== each function is one function
func.func @f(%z: complex<f64>) -> complex<f64> {
  %a = complex.tanh %z : complex<f64>
  %b = complex.tanh %z : complex<f64>
  %r = complex.add %a, %b : complex<f64>
  return %r : complex<f64>
}
// ----- proved
func.func @f(%z: complex<f64>) -> complex<f64> {
  %a = complex.tanh %z : complex<f64>
  %r = complex.add %a, %a : complex<f64>
  return %r : complex<f64>
}
// ----- refuted value
func.func @f(%z: complex<f64>) -> complex<f64> {
  %a = complex.tan %z : complex<f64>
  %r = complex.add %a, %a : complex<f64>
  return %r : complex<f64>
}
// ===== no special value is claimed
func.func @f() -> complex<f32> {
  %z = complex.constant [0x7F800000 : f32, 0.0 : f32] : complex<f32>
  %r = complex.sqrt %z : complex<f32>
  return %r : complex<f32>
}
// ----- undecided
func.func @f() -> complex<f32> {
  %z = complex.constant [7.0 : f32, 7.0 : f32] : complex<f32>
  return %z : complex<f32>
}
