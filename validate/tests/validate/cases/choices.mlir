// ===== an arithmetic NaN may have any payload
func.func @f(%x: f32) -> i32 {
  %one = arith.constant 1.0 : f32
  %p = arith.mulf %x, %one : f32
  %r = arith.bitcast %p : f32 to i32
  return %r : i32
}
// ----- proved
func.func @f(%x: f32) -> i32 {
  %r = arith.bitcast %x : f32 to i32
  return %r : i32
}
// ===== a payload that is given must be kept
func.func @f(%x: f32) -> f32 {
  return %x : f32
}
// ----- refuted value: NaN
func.func @f(%x: f32) -> f32 {
  %one = arith.constant 1.0 : f32
  %r = arith.mulf %x, %one : f32
  return %r : f32
}
// ===== a free payload behind a negation
func.func @f(%a: f32, %b: f32) -> f32 {
  %p = arith.mulf %a, %b : f32
  %r = arith.negf %p : f32
  return %r : f32
}
// ----- proved
func.func @f(%a: f32, %b: f32) -> f32 {
  %n = arith.negf %a : f32
  %r = arith.mulf %n, %b : f32
  return %r : f32
}
// ===== two equal ops may become one
func.func @f(%a: f32, %b: f32) -> (f32, f32) {
  %x = arith.addf %a, %b : f32
  %y = arith.addf %a, %b : f32
  return %x, %y : f32, f32
}
// ----- proved
func.func @f(%a: f32, %b: f32) -> (f32, f32) {
  %x = arith.addf %a, %b : f32
  return %x, %x : f32, f32
}
// ===== but one may not become two
func.func @f(%a: f32, %b: f32) -> (f32, f32) {
  %x = arith.addf %a, %b : f32
  return %x, %x : f32, f32
}
// ----- refuted value
func.func @f(%a: f32, %b: f32) -> (f32, f32) {
  %x = arith.addf %a, %b : f32
  %y = arith.addf %a, %b : f32
  return %x, %y : f32, f32
}
// ===== nsz frees the sign of a zero
func.func @f(%x: f32) -> f32 {
  %z = arith.constant 0.0 : f32
  %r = arith.addf %x, %z fastmath<nsz> : f32
  return %r : f32
}
// ----- proved
func.func @f(%x: f32) -> f32 {
  return %x : f32
}
// ===== a free sign that a division makes visible
func.func @f(%x: f32) -> f32 {
  %z = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %s = arith.addf %x, %z fastmath<nsz> : f32
  %r = arith.divf %one, %s : f32
  return %r : f32
}
// ----- proved
func.func @f(%x: f32) -> f32 {
  %one = arith.constant 1.0 : f32
  %r = arith.divf %one, %x : f32
  return %r : f32
}
// ----- refuted value
func.func @f(%x: f32) -> f32 {
  %one = arith.constant 1.0 : f32
  %a = math.absf %x : f32
  %r = arith.divf %one, %a : f32
  return %r : f32
}
// ===== nsz may be dropped, and not added
func.func @f(%a: f32, %b: f32) -> (f32, f32) {
  %x = arith.mulf %a, %b fastmath<nsz> : f32
  %y = arith.subf %a, %b : f32
  return %x, %y : f32, f32
}
// ----- proved
func.func @f(%a: f32, %b: f32) -> (f32, f32) {
  %x = llvm.fmul %a, %b : f32
  %y = llvm.fsub %a, %b : f32
  return %x, %y : f32, f32
}
// ----- refuted value: result 1
func.func @f(%a: f32, %b: f32) -> (f32, f32) {
  %x = llvm.fmul %a, %b {fastmathFlags = #llvm.fastmath<nsz>} : f32
  %y = llvm.fsub %a, %b {fastmathFlags = #llvm.fastmath<nsz>} : f32
  return %x, %y : f32, f32
}
// ===== a frozen value is any one value
func.func @f(%x: i8) -> i8 {
  %v = llvm.freeze %x : i8
  %r = llvm.add %v, %v : i8
  return %r : i8
}
// ----- proved
func.func @f(%x: i8) -> i8 {
  %one = llvm.mlir.constant(1 : i8) : i8
  %v = llvm.freeze %x : i8
  %r = llvm.shl %v, %one : i8
  return %r : i8
}
// ----- refuted value
func.func @f(%x: i8) -> i8 {
  %v = llvm.freeze %x : i8
  %w = llvm.freeze %x : i8
  %r = llvm.add %v, %w : i8
  return %r : i8
}
// ----- refuted poison
func.func @f(%x: i8) -> i8 {
  %r = llvm.add %x, %x : i8
  return %r : i8
}
// ===== a choice that only a search finds
func.func @f() -> i32 {
  %c = llvm.mlir.constant(7 : i32) : i32
  %u = llvm.mlir.undef : i32
  %r = llvm.xor %u, %c : i32
  return %r : i32
}
// ----- proved
func.func @f() -> i32 {
  %r = llvm.mlir.constant(12345 : i32) : i32
  return %r : i32
}
// ===== a choice that can make the original undefined
func.func @f(%x: i8) -> i8 {
  %u = llvm.mlir.undef : i8
  %r = llvm.udiv %x, %u : i8
  return %r : i8
}
// ----- proved
func.func @f(%x: i8) -> i8 {
  %r = llvm.mlir.poison : i8
  return %r : i8
}
// ===== one choice for every lane
func.func @f(%x: i8) -> vector<4xi8> {
  %v = llvm.freeze %x : i8
  %r = vector.broadcast %v : i8 to vector<4xi8>
  return %r : vector<4xi8>
}
// ----- refuted value
func.func @f(%x: i8) -> vector<4xi8> {
  %b = vector.broadcast %x : i8 to vector<4xi8>
  %r = llvm.freeze %b : vector<4xi8>
  return %r : vector<4xi8>
}
// ===== one choice for lanes that cannot be listed
func.func @f(%x: i8) -> vector<[4]xi8> {
  %v = llvm.freeze %x : i8
  %r = vector.broadcast %v : i8 to vector<[4]xi8>
  return %r : vector<[4]xi8>
}
// ----- unsupported: shared by lanes
func.func @f(%x: i8) -> vector<[4]xi8> {
  %b = vector.broadcast %x : i8 to vector<[4]xi8>
  %r = llvm.freeze %b : vector<[4]xi8>
  return %r : vector<[4]xi8>
}
// ----- proved
func.func @f(%x: i8) -> vector<[4]xi8> {
  %v = llvm.freeze %x : i8
  %r = vector.broadcast %v : i8 to vector<[4]xi8>
  return %r : vector<[4]xi8>
}
// ===== casts that cancel
func.func @f(%x: i32) -> i32 {
  %n = builtin.unrealized_conversion_cast %x : i32 to i8
  %w = builtin.unrealized_conversion_cast %n : i8 to i32
  %r = spirv.IMul %w, %w : i32
  return %r : i32
}
// ----- proved
func.func @f(%x: i32) -> i32 {
  %r = spirv.IMul %x, %x : i32
  return %r : i32
}
