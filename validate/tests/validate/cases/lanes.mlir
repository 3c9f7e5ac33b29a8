// ===== an extraction from a shuffle
func.func @f(%a: vector<2xi32>, %b: vector<3xi32>) -> i32 {
  %s = vector.shuffle %a, %b [4, 2, -1, 0] : vector<2xi32>, vector<3xi32>
  %r = vector.extract %s[1] : i32 from vector<4xi32>
  return %r : i32
}
// ----- proved
func.func @f(%a: vector<2xi32>, %b: vector<3xi32>) -> i32 {
  %r = spirv.CompositeExtract %b[0 : i32] : vector<3xi32>
  return %r : i32
}
// ----- refuted value
func.func @f(%a: vector<2xi32>, %b: vector<3xi32>) -> i32 {
  %r = vector.extract %b[2] : i32 from vector<3xi32>
  return %r : i32
}
// ===== a broadcast is not a reshape
func.func @f(%a: vector<2xf32>) -> vector<2x2xf32> {
  %c = vector.shape_cast %a : vector<2xf32> to vector<2x1xf32>
  %r = vector.broadcast %c : vector<2x1xf32> to vector<2x2xf32>
  return %r : vector<2x2xf32>
}
// ----- refuted value
func.func @f(%a: vector<2xf32>) -> vector<2x2xf32> {
  %r = vector.broadcast %a : vector<2xf32> to vector<2x2xf32>
  return %r : vector<2x2xf32>
}
// ----- proved
func.func @f(%a: vector<2xf32>) -> vector<2x2xf32> {
  %x = vector.extract %a[0] : f32 from vector<2xf32>
  %y = vector.extract %a[1] : f32 from vector<2xf32>
  %r = vector.from_elements %x, %x, %y, %y : vector<2x2xf32>
  return %r : vector<2x2xf32>
}
// ===== a lane that is given by a value
func.func @f(%a: vector<4xi8>, %x: i8, %i: i32) -> i8 {
  %v = llvm.insertelement %x, %a[%i : i32] : vector<4xi8>
  %r = llvm.extractelement %v[%i : i32] : vector<4xi8>
  return %r : i8
}
// ----- proved
func.func @f(%a: vector<4xi8>, %x: i8, %i: i32) -> i8 {
  return %x : i8
}
// ----- refuted value
func.func @f(%a: vector<4xi8>, %x: i8, %i: i32) -> i8 {
  %r = spirv.VectorExtractDynamic %a[%i] : vector<4xi8>, i32
  return %r : i8
}
// ===== a splat
func.func @f(%x: f32) -> vector<3xf32> {
  %r = vector.broadcast %x : f32 to vector<3xf32>
  return %r : vector<3xf32>
}
// ----- proved
func.func @f(%x: f32) -> vector<3xf32> {
  %p = llvm.mlir.poison : vector<3xf32>
  %z = llvm.mlir.constant(0 : i32) : i32
  %v = llvm.insertelement %x, %p[%z : i32] : vector<3xf32>
  %r = llvm.shufflevector %v, %p [0, 0, 0] : vector<3xf32>
  return %r : vector<3xf32>
}
// ----- proved
func.func @f(%x: f32) -> vector<3xf32> {
  %r = spirv.CompositeConstruct %x, %x, %x : (f32, f32, f32) -> vector<3xf32>
  return %r : vector<3xf32>
}
// ===== a division of one lane must not divide the others
func.func @f(%a: vector<2xi32>, %b: vector<2xi32>) -> i32 {
  %x = vector.extract %a[0] : i32 from vector<2xi32>
  %y = vector.extract %b[0] : i32 from vector<2xi32>
  %r = arith.divui %x, %y : i32
  return %r : i32
}
// ----- refuted ub
func.func @f(%a: vector<2xi32>, %b: vector<2xi32>) -> i32 {
  %q = arith.divui %a, %b : vector<2xi32>
  %r = vector.extract %q[0] : i32 from vector<2xi32>
  return %r : i32
}
// ===== a counterexample in one lane leaves the others defined
func.func @f(%a: vector<3xi32>, %b: vector<3xi32>) -> i32 {
  %q = arith.divsi %a, %b : vector<3xi32>
  %r = vector.extract %q[2] : i32 from vector<3xi32>
  return %r : i32
}
// ----- refuted value
func.func @f(%a: vector<3xi32>, %b: vector<3xi32>) -> i32 {
  %q = arith.divui %a, %b : vector<3xi32>
  %r = vector.extract %q[2] : i32 from vector<3xi32>
  return %r : i32
}
// ===== a constant that is not a splat
func.func @f(%a: vector<3xi32>) -> vector<3xi32> {
  %c = arith.constant dense<[1, 1, 2]> : vector<3xi32>
  %r = arith.muli %a, %c : vector<3xi32>
  return %r : vector<3xi32>
}
// ----- refuted value: lane 2
func.func @f(%a: vector<3xi32>) -> vector<3xi32> {
  return %a : vector<3xi32>
}
// ===== a large tensor
func.func @f(%a: tensor<8x224x224x64xf32>) -> tensor<8x224x224x64xf32> {
  %r = tosa.clamp %a {min_val = 0.0 : f32, max_val = 6.0 : f32} : (tensor<8x224x224x64xf32>) -> tensor<8x224x224x64xf32>
  return %r : tensor<8x224x224x64xf32>
}
// ----- proved
func.func @f(%a: tensor<8x224x224x64xf32>) -> tensor<8x224x224x64xf32> {
  %lo = arith.constant dense<0.0> : tensor<8x224x224x64xf32>
  %hi = arith.constant dense<6.0> : tensor<8x224x224x64xf32>
  %t = arith.minimumf %a, %hi : tensor<8x224x224x64xf32>
  %r = arith.maximumf %t, %lo : tensor<8x224x224x64xf32>
  return %r : tensor<8x224x224x64xf32>
}
// ===== two clamps whose ranges do not meet
func.func @f(%a: tensor<4xi8>) -> tensor<4xi8> {
  %t = tosa.clamp %a {min_val = -5 : i8, max_val = -1 : i8} : (tensor<4xi8>) -> tensor<4xi8>
  %r = tosa.clamp %t {min_val = 1 : i8, max_val = 5 : i8} : (tensor<4xi8>) -> tensor<4xi8>
  return %r : tensor<4xi8>
}
// ----- refuted value
func.func @f(%a: tensor<4xi8>) -> tensor<4xi8> {
  %r = tosa.clamp %a {min_val = 1 : i8, max_val = 5 : i8} : (tensor<4xi8>) -> tensor<4xi8>
  return %r : tensor<4xi8>
}
// ----- proved
func.func @f(%a: tensor<4xi8>) -> tensor<4xi8> {
  %r = "tosa.const"() <{values = dense<1> : tensor<4xi8>}> : () -> tensor<4xi8>
  return %r : tensor<4xi8>
}
// ===== a clamp to the whole range that ignores NaN
func.func @f(%a: tensor<2xf32>) -> tensor<2xf32> {
  %r = tosa.clamp %a {min_val = 0xFF800000 : f32, max_val = 0x7F800000 : f32, nan_mode = IGNORE} : (tensor<2xf32>) -> tensor<2xf32>
  return %r : tensor<2xf32>
}
// ----- refuted value
func.func @f(%a: tensor<2xf32>) -> tensor<2xf32> {
  return %a : tensor<2xf32>
}
// ===== a clamp of unsigned bytes
func.func @f(%a: tensor<2xui8>) -> tensor<2xui8> {
  %r = tosa.clamp %a {min_val = 0 : ui8, max_val = 255 : ui8} : (tensor<2xui8>) -> tensor<2xui8>
  return %r : tensor<2xui8>
}
// ----- proved
func.func @f(%a: tensor<2xui8>) -> tensor<2xui8> {
  return %a : tensor<2xui8>
}
// ===== broadcasting
func.func @f(%a: tensor<2x1xi32>) -> tensor<2x2xi32> {
  %c = "tosa.const"() <{values = dense<[[1, 2]]> : tensor<1x2xi32>}> : () -> tensor<1x2xi32>
  %r = tosa.sub %a, %c : (tensor<2x1xi32>, tensor<1x2xi32>) -> tensor<2x2xi32>
  return %r : tensor<2x2xi32>
}
// ----- proved
func.func @f(%a: tensor<2x1xi32>) -> tensor<2x2xi32> {
  %c = "tosa.const"() <{values = dense<[[-1, -2], [-1, -2]]> : tensor<2x2xi32>}> : () -> tensor<2x2xi32>
  %r = tosa.add %c, %a : (tensor<2x2xi32>, tensor<2x1xi32>) -> tensor<2x2xi32>
  return %r : tensor<2x2xi32>
}
// ----- refuted value
func.func @f(%a: tensor<2x1xi32>) -> tensor<2x2xi32> {
  %c = "tosa.const"() <{values = dense<[[-1, -1], [-2, -2]]> : tensor<2x2xi32>}> : () -> tensor<2x2xi32>
  %r = tosa.add %c, %a : (tensor<2x2xi32>, tensor<2x1xi32>) -> tensor<2x2xi32>
  return %r : tensor<2x2xi32>
}
// ===== two negations saturate
func.func @f(%a: tensor<3xi8>) -> tensor<3xi8> {
  %z = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %n = tosa.negate %a, %z, %z : (tensor<3xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<3xi8>
  %r = tosa.negate %n, %z, %z : (tensor<3xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<3xi8>
  return %r : tensor<3xi8>
}
// ----- refuted value: -128
func.func @f(%a: tensor<3xi8>) -> tensor<3xi8> {
  return %a : tensor<3xi8>
}
// ===== a cast that saturates
func.func @f(%a: tensor<2xf32>) -> tensor<2xi32> {
  %r = tosa.cast %a : (tensor<2xf32>) -> tensor<2xi32>
  return %r : tensor<2xi32>
}
// ----- refuted poison
func.func @f(%a: tensor<2xf32>) -> tensor<2xi32> {
  %lo = arith.constant dense<-2147483648.0> : tensor<2xf32>
  %hi = arith.constant dense<2147483647.0> : tensor<2xf32>
  %w = math.roundeven %a : tensor<2xf32>
  %t = arith.minimumf %w, %hi : tensor<2xf32>
  %c = arith.maximumf %t, %lo : tensor<2xf32>
  %r = arith.fptosi %c : tensor<2xf32> to tensor<2xi32>
  return %r : tensor<2xi32>
}
// ----- proved
func.func @f(%a: tensor<2xf32>) -> tensor<2xi32> {
  %lo = arith.constant dense<-2147483648.0> : tensor<2xf32>
  %hi = arith.constant dense<2147483648.0> : tensor<2xf32>
  %max = arith.constant dense<2147483647> : tensor<2xi32>
  %w = math.roundeven %a : tensor<2xf32>
  %c = arith.maximumf %w, %lo : tensor<2xf32>
  %i = arith.fptosi %c : tensor<2xf32> to tensor<2xi32>
  %over = arith.cmpf uge, %w, %hi : tensor<2xf32>
  %r = arith.select %over, %max, %i : tensor<2xi1>, tensor<2xi32>
  return %r : tensor<2xi32>
}
// ===== a product with one, shifted
func.func @f(%a: tensor<2xi32>) -> tensor<2xi32> {
  %c = "tosa.const"() <{values = dense<16> : tensor<1xi32>}> : () -> tensor<1xi32>
  %s = "tosa.const"() <{values = dense<4> : tensor<1xi8>}> : () -> tensor<1xi8>
  %r = tosa.mul %a, %c, %s : (tensor<2xi32>, tensor<1xi32>, tensor<1xi8>) -> tensor<2xi32>
  return %r : tensor<2xi32>
}
// ----- proved
func.func @f(%a: tensor<2xi32>) -> tensor<2xi32> {
  return %a : tensor<2xi32>
}
// ===== a value equals itself, unless it is NaN
func.func @f(%a: tensor<f32>) -> tensor<i1> {
  %r = tosa.equal %a, %a : (tensor<f32>, tensor<f32>) -> tensor<i1>
  return %r : tensor<i1>
}
// ----- refuted value
func.func @f(%a: tensor<f32>) -> tensor<i1> {
  %r = "tosa.const"() <{values = dense<true> : tensor<i1>}> : () -> tensor<i1>
  return %r : tensor<i1>
}
// ===== an exponential of a logarithm
func.func @f(%a: tensor<2xf32>) -> tensor<2xf32> {
  %l = tosa.log %a : (tensor<2xf32>) -> tensor<2xf32>
  %r = tosa.exp %l : (tensor<2xf32>) -> tensor<2xf32>
  return %r : tensor<2xf32>
}
// ----- refuted value
func.func @f(%a: tensor<2xf32>) -> tensor<2xf32> {
  return %a : tensor<2xf32>
}
// ===== a select with a negated condition
func.func @f(%c: tensor<1x3xi1>, %a: tensor<2x3xf16>, %b: tensor<2x1xf16>) -> tensor<2x3xf16> {
  %n = tosa.logical_not %c : (tensor<1x3xi1>) -> tensor<1x3xi1>
  %r = tosa.select %n, %a, %b : (tensor<1x3xi1>, tensor<2x3xf16>, tensor<2x1xf16>) -> tensor<2x3xf16>
  return %r : tensor<2x3xf16>
}
// ----- proved
func.func @f(%c: tensor<1x3xi1>, %a: tensor<2x3xf16>, %b: tensor<2x1xf16>) -> tensor<2x3xf16> {
  %r = tosa.select %c, %b, %a : (tensor<1x3xi1>, tensor<2x1xf16>, tensor<2x3xf16>) -> tensor<2x3xf16>
  return %r : tensor<2x3xf16>
}
// ===== a lane of a scalable vector
func.func @f(%a: vector<[4]xi32>) -> i32 {
  %r = vector.extract %a[0] : i32 from vector<[4]xi32>
  return %r : i32
}
// ----- refuted value
func.func @f(%a: vector<[4]xi32>) -> i32 {
  %r = vector.extract %a[1] : i32 from vector<[4]xi32>
  return %r : i32
}
// ===== a transposition is not a reshape
func.func @f(%a: vector<2x3xi8>) -> vector<3x2xi8> {
  %r = vector.transpose %a, [1, 0] : vector<2x3xi8> to vector<3x2xi8>
  return %r : vector<3x2xi8>
}
// ----- refuted value
func.func @f(%a: vector<2x3xi8>) -> vector<3x2xi8> {
  %r = vector.shape_cast %a : vector<2x3xi8> to vector<3x2xi8>
  return %r : vector<3x2xi8>
}
// ----- proved
func.func @f(%a: vector<2x3xi8>) -> vector<3x2xi8> {
  %x = vector.extract %a[0] : vector<3xi8> from vector<2x3xi8>
  %y = vector.extract %a[1] : vector<3xi8> from vector<2x3xi8>
  %z = vector.interleave %x, %y : vector<3xi8> -> vector<6xi8>
  %r = vector.shape_cast %z : vector<6xi8> to vector<3x2xi8>
  return %r : vector<3x2xi8>
}
// ===== a lane of a rotated cube
func.func @f(%a: vector<2x3x4xi8>) -> i8 {
  %t = vector.transpose %a, [2, 0, 1] : vector<2x3x4xi8> to vector<4x2x3xi8>
  %r = vector.extract %t[3, 1, 0] : i8 from vector<4x2x3xi8>
  return %r : i8
}
// ----- proved
func.func @f(%a: vector<2x3x4xi8>) -> i8 {
  %r = vector.extract %a[1, 0, 3] : i8 from vector<2x3x4xi8>
  return %r : i8
}
// ===== slices
func.func @f(%a: vector<2x4xi8>, %b: vector<2xi8>) -> vector<1x2xi8> {
  %w = vector.insert_strided_slice %b, %a {offsets = [1, 1], strides = [1]} : vector<2xi8> into vector<2x4xi8>
  %r = vector.extract_strided_slice %w {offsets = [1, 2], sizes = [1, 2], strides = [1, 1]} : vector<2x4xi8> to vector<1x2xi8>
  return %r : vector<1x2xi8>
}
// ----- proved
func.func @f(%a: vector<2x4xi8>, %b: vector<2xi8>) -> vector<1x2xi8> {
  %even, %odd = vector.deinterleave %a : vector<2x4xi8> -> vector<2x2xi8>
  %x:2 = vector.to_elements %b : vector<2xi8>
  %y = vector.extract %odd[1, 1] : i8 from vector<2x2xi8>
  %r = vector.from_elements %x#1, %y : vector<1x2xi8>
  return %r : vector<1x2xi8>
}
// ----- refuted value
func.func @f(%a: vector<2x4xi8>, %b: vector<2xi8>) -> vector<1x2xi8> {
  %r = vector.broadcast %b : vector<2xi8> to vector<1x2xi8>
  return %r : vector<1x2xi8>
}
// ===== positions that are values
func.func @f(%a: vector<2x4xi8>, %x: i8, %i: index, %j: index) -> i8 {
  %w = vector.insert %x, %a[1, %i] : i8 into vector<2x4xi8>
  %r = vector.extract %w[1, %j] : i8 from vector<2x4xi8>
  return %r : i8
}
// ----- refuted value
func.func @f(%a: vector<2x4xi8>, %x: i8, %i: index, %j: index) -> i8 {
  return %x : i8
}
// ----- proved
func.func @f(%a: vector<2x4xi8>, %x: i8, %i: index, %j: index) -> i8 {
  %row = vector.extract %a[1] : vector<4xi8> from vector<2x4xi8>
  %m = builtin.unrealized_conversion_cast %i : index to i32
  %n = builtin.unrealized_conversion_cast %j : index to i32
  %w = llvm.insertelement %x, %row[%m : i32] : vector<4xi8>
  %r = llvm.extractelement %w[%n : i32] : vector<4xi8>
  return %r : i8
}
// ===== lanes that are split and joined
func.func @f(%a: vector<2xi32>) -> i16 {
  %b = vector.bitcast %a : vector<2xi32> to vector<4xi16>
  %r = vector.extract %b[3] : i16 from vector<4xi16>
  return %r : i16
}
// ----- proved --no-poison-args
func.func @f(%a: vector<2xi32>) -> i16 {
  %c = llvm.mlir.constant(48 : i64) : i64
  %w = llvm.bitcast %a : vector<2xi32> to i64
  %s = llvm.lshr %w, %c : i64
  %r = llvm.trunc %s : i64 to i16
  return %r : i16
}
// ----- refuted poison
func.func @f(%a: vector<2xi32>) -> i16 {
  %c = llvm.mlir.constant(48 : i64) : i64
  %w = spirv.Bitcast %a : vector<2xi32> to i64
  %s = llvm.lshr %w, %c : i64
  %r = llvm.trunc %s : i64 to i16
  return %r : i16
}
// ===== a vector times a scalar
func.func @f(%v: vector<2xf32>, %s: f32) -> vector<2xf32> {
  %r = spirv.VectorTimesScalar %v, %s : (vector<2xf32>, f32) -> vector<2xf32>
  return %r : vector<2xf32>
}
// ----- proved
func.func @f(%v: vector<2xf32>, %s: f32) -> vector<2xf32> {
  %w = vector.broadcast %s : f32 to vector<2xf32>
  %r = arith.mulf %v, %w : vector<2xf32>
  return %r : vector<2xf32>
}
