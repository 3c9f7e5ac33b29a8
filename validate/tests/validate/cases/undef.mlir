// ===== each use of undef may differ
llvm.func @f(%x: i8) -> i8 {
  %r = llvm.mlir.constant(0 : i8) : i8
  llvm.return %r : i8
}
// ----- refuted value
llvm.func @f(%x: i8) -> i8 {
  %u = llvm.mlir.undef : i8
  %r = llvm.xor %u, %u : i8
  llvm.return %r : i8
}
// ----- refuted value --no-poison-args
llvm.func @f(%x: i8) -> i8 {
  %u = llvm.mlir.undef : i8
  %t = llvm.add %u, %x : i8
  %r = llvm.xor %t, %t : i8
  llvm.return %r : i8
}
// ----- refuted value
llvm.func @f(%x: i8) -> i8 {
  %v = llvm.mlir.undef : !llvm.array<2 x i8>
  %t = llvm.extractvalue %v[1] : !llvm.array<2 x i8>
  %r = llvm.xor %t, %t : i8
  llvm.return %r : i8
}
// ----- proved
llvm.func @f(%x: i8) -> i8 {
  %u = llvm.mlir.undef : i8
  %t = llvm.freeze %u : i8
  %r = llvm.xor %t, %t : i8
  llvm.return %r : i8
}
// ----- proved
llvm.func @f(%x: i8) -> i8 {
  %u = llvm.mlir.undef : i8
  %z = llvm.mlir.constant(0 : i8) : i8
  %r = llvm.and %u, %z : i8
  llvm.return %r : i8
}
// ----- refuted ub
llvm.func @f(%x: i8) -> i8 {
  %c = llvm.mlir.undef : i1
  %r = llvm.mlir.constant(0 : i8) : i8
  llvm.cond_br %c, ^end, ^end
^end:
  llvm.return %r : i8
}
// ===== undef is not poison
func.func @f(%x: i8) -> i8 {
  %u = spirv.Undef : i8
  %c = spirv.Constant 1 : i8
  %r = spirv.BitwiseOr %u, %c : i8
  return %r : i8
}
// ----- proved
llvm.func @f(%x: i8) -> i8 {
  %r = llvm.mlir.constant(7 : i8) : i8
  llvm.return %r : i8
}
// ----- refuted value
llvm.func @f(%x: i8) -> i8 {
  %r = llvm.mlir.constant(6 : i8) : i8
  llvm.return %r : i8
}
// ----- refuted poison
llvm.func @f(%x: i8) -> i8 {
  %r = llvm.mlir.poison : i8
  llvm.return %r : i8
}
// ----- proved
llvm.func @f(%x: i8) -> i8 {
  %u = llvm.mlir.undef : i8
  %c = llvm.mlir.constant(1 : i8) : i8
  %r = llvm.or %c, %u : i8
  llvm.return %r : i8
}
// ----- refuted value
llvm.func @f(%x: i8) -> i8 {
  %u = llvm.mlir.undef : i8
  llvm.return %u : i8
}
// ===== the original may use it so too
llvm.func @f(%x: i8) -> i8 {
  %u = llvm.mlir.undef : i8
  %r = llvm.sub %u, %u : i8
  llvm.return %r : i8
}
// ----- proved
llvm.func @f(%x: i8) -> i8 {
  %r = llvm.mlir.constant(5 : i8) : i8
  llvm.return %r : i8
}
// ----- proved
llvm.func @f(%x: i8) -> i8 {
  %u = llvm.mlir.undef : i8
  %r = llvm.sub %u, %u : i8
  llvm.return %r : i8
}
// ===== a value computed from it is given one choice, so a difference proves nothing
llvm.func @f(%x: i8) -> i8 {
  %u = llvm.mlir.undef : i8
  %c = llvm.mlir.constant(1 : i8) : i8
  %t = llvm.add %u, %c : i8
  %r = llvm.sub %t, %t : i8
  llvm.return %r : i8
}
// ----- proved
llvm.func @f(%x: i8) -> i8 {
  %r = llvm.mlir.constant(0 : i8) : i8
  llvm.return %r : i8
}
// ----- unsupported: computed from undef
llvm.func @f(%x: i8) -> i8 {
  %r = llvm.mlir.constant(5 : i8) : i8
  llvm.return %r : i8
}
// ===== a frozen one is the same at each use
llvm.func @f(%x: i8) -> i8 {
  %u = llvm.mlir.undef : i8
  %r = llvm.freeze %u : i8
  llvm.return %r : i8
}
// ----- proved
llvm.func @f(%x: i8) -> i8 {
  %u = llvm.mlir.undef : i8
  %r = llvm.freeze %u : i8
  llvm.return %r : i8
}
// ----- undecided: may differ at each use
llvm.func @f(%x: i8) -> i8 {
  %u = llvm.mlir.undef : i8
  llvm.return %u : i8
}
// ===== lanes are inserted into it
func.func @f(%x: i8) -> vector<2xi8> {
  %r = vector.broadcast %x : i8 to vector<2xi8>
  return %r : vector<2xi8>
}
// ----- proved
llvm.func @f(%x: i8) -> vector<2xi8> {
  %u = llvm.mlir.undef : vector<2xi8>
  %0 = llvm.mlir.constant(0 : i32) : i32
  %t = llvm.insertelement %x, %u[%0 : i32] : vector<2xi8>
  %r = llvm.shufflevector %t, %u [0, 0] : vector<2xi8>
  llvm.return %r : vector<2xi8>
}
// ----- refuted value: lane 1
llvm.func @f(%x: i8) -> vector<2xi8> {
  %u = llvm.mlir.undef : vector<2xi8>
  %0 = llvm.mlir.constant(0 : i32) : i32
  %t = llvm.insertelement %x, %u[%0 : i32] : vector<2xi8>
  llvm.return %t : vector<2xi8>
}
// ===== a lane out of range may be poison or undefined behaviour
func.func @f(%v: vector<2xi8>, %x: i8, %i: i32) -> vector<2xi8> {
  %r = llvm.insertelement %x, %v[%i : i32] : vector<2xi8>
  return %r : vector<2xi8>
}
// ----- refuted ub
func.func @f(%v: vector<2xi8>, %x: i8, %i: i32) -> vector<2xi8> {
  %r = spirv.VectorInsertDynamic %x, %v[%i] : vector<2xi8>, i32
  return %r : vector<2xi8>
}
// ----- proved --no-poison-args
func.func @f(%v: vector<2xi8>, %x: i8, %i: i32) -> vector<2xi8> {
  %c = spirv.Constant 1 : i32
  %j = spirv.BitwiseAnd %i, %c : i32
  %r = spirv.VectorInsertDynamic %x, %v[%j] : vector<2xi8>, i32
  return %r : vector<2xi8>
}

// ===== A SPIR-V shuffle gives undef where it names no component
func.func @f(%v: vector<2xi32>) -> vector<2xi32> {
  %r = spirv.VectorShuffle [0 : i32, -1 : i32] %v, %v : vector<2xi32>, vector<2xi32> -> vector<2xi32>
  return %r : vector<2xi32>
}
// ----- proved
func.func @f(%v: vector<2xi32>) -> vector<2xi32> {
  %r = spirv.VectorShuffle [0 : i32, -1 : i32] %v, %v : vector<2xi32>, vector<2xi32> -> vector<2xi32>
  return %r : vector<2xi32>
}
// ----- proved --no-poison-args
func.func @f(%v: vector<2xi32>) -> vector<2xi32> {
  %r = spirv.VectorShuffle [0 : i32, 0 : i32] %v, %v : vector<2xi32>, vector<2xi32> -> vector<2xi32>
  return %r : vector<2xi32>
}
// ----- refuted poison
func.func @f(%v: vector<2xi32>) -> vector<2xi32> {
  %r = vector.shuffle %v, %v [0, -1] : vector<2xi32>, vector<2xi32>
  return %r : vector<2xi32>
}

// ===== Poison may become the undef of a SPIR-V shuffle
func.func @f(%v: vector<2xi32>) -> vector<2xi32> {
  %r = vector.shuffle %v, %v [0, -1] : vector<2xi32>, vector<2xi32>
  return %r : vector<2xi32>
}
// ----- proved
func.func @f(%v: vector<2xi32>) -> vector<2xi32> {
  %r = spirv.VectorShuffle [0 : i32, -1 : i32] %v, %v : vector<2xi32>, vector<2xi32> -> vector<2xi32>
  return %r : vector<2xi32>
}

// ===== A component that is named may not become undef
func.func @f(%v: vector<2xi32>) -> vector<2xi32> {
  %r = spirv.VectorShuffle [0 : i32, 1 : i32] %v, %v : vector<2xi32>, vector<2xi32> -> vector<2xi32>
  return %r : vector<2xi32>
}
// ----- refuted value --no-poison-args
func.func @f(%v: vector<2xi32>) -> vector<2xi32> {
  %r = spirv.VectorShuffle [0 : i32, -1 : i32] %v, %v : vector<2xi32>, vector<2xi32> -> vector<2xi32>
  return %r : vector<2xi32>
}
