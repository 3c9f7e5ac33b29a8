// ===== a comparison of emulated bytes
func.func @f(%a: i8, %b: i8) -> i1 {
  %r = arith.cmpi slt, %a, %b : i8
  return %r : i1
}
// ----- refuted value
func.func @f(%a: i8, %b: i8) -> i1 {
  %x = builtin.unrealized_conversion_cast %a : i8 to i32
  %y = builtin.unrealized_conversion_cast %b : i8 to i32
  %r = spirv.SLessThan %x, %y : i32
  return %r : i1
}
// ----- refuted value
spirv.func @f(%x: i32, %y: i32) -> i1 "None" {
  %r = spirv.SLessThan %x, %y : i32
  spirv.ReturnValue %r : i1
}
// ----- proved
spirv.func @f(%x: i32, %y: i32) -> i1 "None" {
  %c = spirv.Constant 24 : i32
  %a = spirv.ShiftLeftLogical %x, %c : i32, i32
  %b = spirv.ShiftLeftLogical %y, %c : i32, i32
  %r = spirv.SLessThan %a, %b : i32
  spirv.ReturnValue %r : i1
}
// ----- invalid: (i64, i64) -> (i1)
func.func @f(%x: i64, %y: i64) -> i1 {
  %r = arith.cmpi slt, %x, %y : i64
  return %r : i1
}
// ----- invalid: (i8) -> (i1)
func.func @f(%x: i8) -> i1 {
  %r = arith.constant true
  return %r : i1
}
// ----- invalid: does not define
func.func private @f(i8, i8) -> i1
// ===== a result may have garbage above it, and one lane is a scalar
func.func @f(%a: vector<1xi16>, %b: vector<1xi16>) -> vector<1xi16> {
  %r = arith.muli %a, %b : vector<1xi16>
  return %r : vector<1xi16>
}
// ----- proved
spirv.func @f(%x: i32, %y: i32) -> i32 "None" {
  %r = spirv.IMul %x, %y : i32
  spirv.ReturnValue %r : i32
}
// ===== a float container holds the value
func.func @f(%a: f16, %b: f16) -> (f16, f16) {
  %n = arith.negf %a : f16
  %s = arith.addf %a, %b : f16
  return %n, %s : f16, f16
}
// ----- refuted poison: result 1
func.func @f(%a: f32, %b: f32) -> (f32, f32) {
  %n = llvm.fneg %a : f32
  %s = spirv.FAdd %a, %b : f32
  return %n, %s : f32, f32
}
// ===== several results in a struct
func.func @f(%a: index, %b: index) -> (index, i1) {
  %s, %c = arith.addui_extended %a, %b : index, i1
  return %s, %c : index, i1
}
// ----- proved
llvm.func @f(%a: i32, %b: i32) -> !llvm.struct<(i32, i1)> {
  %r = "llvm.intr.uadd.with.overflow"(%a, %b) : (i32, i32) -> !llvm.struct<(i32, i1)>
  llvm.return %r : !llvm.struct<(i32, i1)>
}
// ----- refuted value: index has 64 bits
llvm.func @f(%a: i64, %b: i64) -> !llvm.struct<(i64, i1)> {
  %p = "llvm.intr.sadd.with.overflow"(%a, %b) : (i64, i64) -> !llvm.struct<(i64, i1)>
  %s = llvm.extractvalue %p[0] : !llvm.struct<(i64, i1)>
  %c = llvm.extractvalue %p[1] : !llvm.struct<(i64, i1)>
  %u = llvm.mlir.undef : !llvm.struct<(i64, i1)>
  %t = llvm.insertvalue %s, %u[0] : !llvm.struct<(i64, i1)>
  %r = llvm.insertvalue %c, %t[1] : !llvm.struct<(i64, i1)>
  llvm.return %r : !llvm.struct<(i64, i1)>
}
// ----- invalid --index-bitwidth=64
llvm.func @f(%a: i32, %b: i32) -> !llvm.struct<(i32, i1)> {
  %r = "llvm.intr.uadd.with.overflow"(%a, %b) : (i32, i32) -> !llvm.struct<(i32, i1)>
  llvm.return %r : !llvm.struct<(i32, i1)>
}
// ===== the width of index comes from the casts
func.func @f(%a: index) -> index {
  %c = arith.constant 1 : index
  %r = arith.shrui %a, %c : index
  return %r : index
}
// ----- proved
func.func @f(%a: index) -> index {
  %c = spirv.Constant 1 : i32
  %x = builtin.unrealized_conversion_cast %a : index to i32
  %y = spirv.ShiftRightLogical %x, %c : i32, i32
  %r = builtin.unrealized_conversion_cast %y : i32 to index
  return %r : index
}
// ----- refuted value --index-bitwidth=64
func.func @f(%a: index) -> index {
  %c = spirv.Constant 1 : i32
  %x = builtin.unrealized_conversion_cast %a : index to i32
  %y = spirv.ShiftRightLogical %x, %c : i32, i32
  %r = builtin.unrealized_conversion_cast %y : i32 to index
  return %r : index
}
// ----- invalid: both i32 and i64
func.func @f(%a: index) -> index {
  %x = builtin.unrealized_conversion_cast %a : index to i32
  %y = llvm.zext %x : i32 to i64
  %r = builtin.unrealized_conversion_cast %y : i64 to index
  return %r : index
}
// ===== rows of a matrix
func.func @f(%a: vector<2x3xi32>) -> vector<2x3xi32> {
  %r = arith.addi %a, %a : vector<2x3xi32>
  return %r : vector<2x3xi32>
}
// ----- proved
llvm.func @f(%a: !llvm.array<2 x vector<3xi32>>) -> !llvm.array<2 x vector<3xi32>> {
  %p = llvm.mlir.poison : !llvm.array<2 x vector<3xi32>>
  %a0 = llvm.extractvalue %a[0] : !llvm.array<2 x vector<3xi32>>
  %s0 = llvm.add %a0, %a0 : vector<3xi32>
  %t = llvm.insertvalue %s0, %p[0] : !llvm.array<2 x vector<3xi32>>
  %a1 = llvm.extractvalue %a[1] : !llvm.array<2 x vector<3xi32>>
  %s1 = llvm.add %a1, %a1 : vector<3xi32>
  %r = llvm.insertvalue %s1, %t[1] : !llvm.array<2 x vector<3xi32>>
  llvm.return %r : !llvm.array<2 x vector<3xi32>>
}
// ----- refuted poison: lane 3
llvm.func @f(%a: !llvm.array<2 x vector<3xi32>>) -> !llvm.array<2 x vector<3xi32>> {
  %p = llvm.mlir.poison : !llvm.array<2 x vector<3xi32>>
  %a0 = llvm.extractvalue %a[0] : !llvm.array<2 x vector<3xi32>>
  %s0 = llvm.add %a0, %a0 : vector<3xi32>
  %r = llvm.insertvalue %s0, %p[0] : !llvm.array<2 x vector<3xi32>>
  llvm.return %r : !llvm.array<2 x vector<3xi32>>
}
// ===== attributes that limit a function's values
llvm.func @f(%c: i1, %x: i1 {llvm.noundef}) -> i1 {
  %no = llvm.mlir.constant(false) : i1
  %r = llvm.select %c, %x, %no : i1, i1
  llvm.return %r : i1
}
// ----- undecided: `llvm.noundef` of argument 1 rules that out
llvm.func @f(%c: i1, %x: i1 {llvm.noundef}) -> i1 {
  %r = llvm.and %c, %x : i1
  llvm.return %r : i1
}
// ----- unsupported: llvm.noundef
llvm.func @f(%c: i1 {llvm.noundef}, %x: i1) -> i1 {
  %no = llvm.mlir.constant(false) : i1
  %r = llvm.select %c, %x, %no : i1, i1
  llvm.return %r : i1
}
// ===== memory
func.func @f(%m: memref<f32>) -> f32 {
  %r = memref.load %m[] : memref<f32>
  return %r : f32
}
// ----- proved
func.func @f(%m: memref<f32>) -> f32 {
  %r = memref.load %m[] : memref<f32>
  return %r : f32
}
// ===== a float with no model
func.func @f(%x: f128) -> f128 {
  %r = arith.addf %x, %x : f128
  return %r : f128
}
// ----- unsupported: arith.addf
func.func @f(%x: f128) -> f128 {
  return %x : f128
}
// ===== an integer that is too wide
func.func @f(%x: i512) -> i512 {
  return %x : i512
}
// ----- unsupported: limit
func.func @f(%x: i512) -> i512 {
  return %x : i512
}
// ===== constants whose attribute has another type
func.func @f() -> (index, vector<2x2xi32>, tensor<2xf32>) {
  %i = arith.constant -3 : index
  %v = arith.constant dense<[[1, 2], [3, 4]]> : vector<2x2xi32>
  %t = arith.constant dense<[0.5, 2.0]> : tensor<2xf32>
  return %i, %v, %t : index, vector<2x2xi32>, tensor<2xf32>
}
// ----- proved
func.func @f() -> (i32, !llvm.array<2 x vector<2xi32>>, !spirv.array<2 x f32>) {
  %i = llvm.mlir.constant(-3 : index) : i32
  %v = llvm.mlir.constant(dense<[[1, 2], [3, 4]]> : vector<2x2xi32>) : !llvm.array<2 x vector<2xi32>>
  %t = spirv.Constant dense<[0.5, 2.0]> : tensor<2xf32> : !spirv.array<2 x f32>
  return %i, %v, %t : i32, !llvm.array<2 x vector<2xi32>>, !spirv.array<2 x f32>
}
// ----- refuted value: lane 1 of result 1
func.func @f() -> (i32, !llvm.array<2 x vector<2xi32>>, !spirv.array<2 x f32>) {
  %i = llvm.mlir.constant(-3 : index) : i32
  %v = llvm.mlir.constant(dense<[[1, 3], [2, 4]]> : vector<2x2xi32>) : !llvm.array<2 x vector<2xi32>>
  %t = spirv.Constant dense<[0.5, 2.0]> : tensor<2xf32> : !spirv.array<2 x f32>
  return %i, %v, %t : i32, !llvm.array<2 x vector<2xi32>>, !spirv.array<2 x f32>
}
// ===== halves of any integer, and then an array of them
func.func @f(%x: vector<2xui8>, %y: vector<2xui8>) -> vector<2xui8> {
  return %y : vector<2xui8>
}
// ----- proved
llvm.func @f(%x: !llvm.array<2 x vector<2xi4>>, %y: !llvm.array<2 x vector<2xi4>>) -> !llvm.array<2 x vector<2xi4>> {
  llvm.return %y : !llvm.array<2 x vector<2xi4>>
}
// ----- refuted
llvm.func @f(%x: !llvm.array<2 x vector<2xi4>>, %y: !llvm.array<2 x vector<2xi4>>) -> !llvm.array<2 x vector<2xi4>> {
  llvm.return %x : !llvm.array<2 x vector<2xi4>>
}
// ===== halves in a tensor
func.func @f(%x: tensor<3xi64>, %y: tensor<3xi64>) -> tensor<3xi64> {
  %r = arith.xori %x, %y : tensor<3xi64>
  return %r : tensor<3xi64>
}
// ----- proved
func.func @f(%x: tensor<3x2xi32>, %y: tensor<3x2xi32>) -> tensor<3x2xi32> {
  %r = arith.xori %x, %y : tensor<3x2xi32>
  return %r : tensor<3x2xi32>
}
// ===== a sum is not that of the halves
func.func @f(%x: tensor<3xi64>, %y: tensor<3xi64>) -> tensor<3xi64> {
  %r = arith.addi %x, %y : tensor<3xi64>
  return %r : tensor<3xi64>
}
// ----- refuted value
func.func @f(%x: tensor<3x2xi32>, %y: tensor<3x2xi32>) -> tensor<3x2xi32> {
  %r = arith.addi %x, %y : tensor<3x2xi32>
  return %r : tensor<3x2xi32>
}
// ===== a container keeps the signedness
func.func @f(%x: ui8) -> ui8 {
  return %x : ui8
}
// ----- proved
spirv.func @f(%x: ui32) -> ui32 "None" {
  spirv.ReturnValue %x : ui32
}
