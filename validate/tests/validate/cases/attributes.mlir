// ===== a position in any spelling
func.func @f(%v: vector<4xi8>) -> vector<2xi8> {
  %r = vector.shuffle %v, %v [1, 2] : vector<4xi8>, vector<4xi8>
  return %r : vector<2xi8>
}
// ----- proved
func.func @f(%v: vector<4xi8>) -> vector<2xi8> {
  %r = vector.extract_strided_slice %v {offsets = [0x1], sizes = [2], strides = [1]} : vector<4xi8> to vector<2xi8>
  return %r : vector<2xi8>
}
// ----- proved
#one = 1 : i64
#at = [#one]
func.func @f(%v: vector<4xi8>) -> vector<2xi8> {
  %r = vector.extract_strided_slice %v {offsets = #at, sizes = [2], strides = [1]} : vector<4xi8> to vector<2xi8>
  return %r : vector<2xi8>
}
// ----- refuted value
#at = [0]
func.func @f(%v: vector<4xi8>) -> vector<2xi8> {
  %r = vector.extract_strided_slice %v {offsets = #at, sizes = [2], strides = [1]} : vector<4xi8> to vector<2xi8>
  return %r : vector<2xi8>
}
// ----- refuted value
func.func @f(%v: vector<4xi8>) -> vector<2xi8> {
  %r = vector.extract_strided_slice %v {offsets = [0x2 : i64], sizes = [2], strides = [1]} : vector<4xi8> to vector<2xi8>
  return %r : vector<2xi8>
}
// ----- unsupported: `my.reversed`
func.func @f(%v: vector<4xi8>) -> vector<2xi8> {
  %r = vector.extract_strided_slice %v {offsets = [1], my.reversed, sizes = [2], strides = [1]} : vector<4xi8> to vector<2xi8>
  return %r : vector<2xi8>
}
// ===== the cases of a switch in any spelling
func.func @f(%n: i8, %a: i8, %b: i8) -> i8 {
  cf.switch %n : i8, [default: ^end(%a : i8), 0x10: ^end(%b : i8)]
^end(%r: i8):
  return %r : i8
}
// ----- proved
func.func @f(%n: i8, %a: i8, %b: i8) -> i8 {
  "cf.switch"(%n, %a, %b)[^end, ^end] <{case_operand_segments = array<i32: 1>, case_values = dense<"0x10"> : vector<1xi8>, operandSegmentSizes = array<i32: 1, 1, 1>}> : (i8, i8, i8) -> ()
^end(%r: i8):
  return %r : i8
}
// ----- refuted value
#cases = dense<10> : vector<1xi8>
func.func @f(%n: i8, %a: i8, %b: i8) -> i8 {
  "cf.switch"(%n, %a, %b)[^end, ^end] <{case_operand_segments = array<i32: 1>, case_values = #cases, operandSegmentSizes = array<i32: 1, 1, 1>}> : (i8, i8, i8) -> ()
^end(%r: i8):
  return %r : i8
}
// ----- unsupported: `my.never`
func.func @f(%n: i8, %a: i8, %b: i8) -> i8 {
  cf.switch %n : i8, [default: ^end(%a : i8), 16: ^end(%b : i8)] {my.never}
^end(%r: i8):
  return %r : i8
}
// ===== a constant is extended as its type says
llvm.func @f() -> i16 {
  %r = llvm.mlir.constant(130 : i16) : i16
  llvm.return %r : i16
}
// ----- proved
llvm.func @f() -> i16 {
  %r = llvm.mlir.constant(130 : ui8) : i16
  llvm.return %r : i16
}
// ----- refuted value
llvm.func @f() -> i16 {
  %r = llvm.mlir.constant(130 : i8) : i16
  llvm.return %r : i16
}
// ----- proved
#c = 0x82 : index
llvm.func @f() -> i16 {
  %r = llvm.mlir.constant(#c) : i16
  llvm.return %r : i16
}
// ===== an op with an unknown attribute must stay
func.func @f(%a: i32) -> i8 {
  %t = spirv.IAdd %a, %a : i32
  %r = spirv.SConvert %t {my.saturates} : i32 to i8
  return %r : i8
}
// ----- proved
func.func @f(%a: i32) -> i8 {
  %one = spirv.Constant 1 : i32
  %t = spirv.ShiftLeftLogical %a, %one : i32, i32
  %r = spirv.SConvert %t {my.saturates} : i32 to i8
  return %r : i8
}
// ----- unsupported: `my.saturates`
func.func @f(%a: i32) -> i8 {
  %t = spirv.IAdd %a, %a : i32
  %r = spirv.SConvert %t : i32 to i8
  return %r : i8
}
// ----- unsupported: `my.saturates`
func.func @f(%a: i32) -> i8 {
  %t = spirv.IAdd %a, %a : i32
  %r = spirv.SConvert %t {my.saturates = 0} : i32 to i8
  return %r : i8
}
// ----- unsupported: `my.saturates`
func.func @f(%a: i32) -> i8 {
  %c = spirv.Constant 258 : i32
  %t = spirv.IMul %a, %c : i32
  %r = spirv.SConvert %t {my.saturates} : i32 to i8
  return %r : i8
}
// ===== nor may one be added
func.func @f(%a: i32) -> i8 {
  %t = spirv.IAdd %a, %a : i32
  %r = spirv.SConvert %t : i32 to i8
  return %r : i8
}
// ----- unsupported: `saturated_conversion`
func.func @f(%a: i32) -> i8 {
  %t = spirv.IAdd %a, %a : i32
  %r = spirv.SConvert %t {saturated_conversion} : i32 to i8
  return %r : i8
}
// ----- unsupported: `my.note`
func.func @f(%a: i32) -> i8 {
  %t = spirv.IAdd %a, %a : i32
  %r = spirv.SConvert %t : i32 to i8
  return {my.note} %r : i8
}
// ===== nor moved to another op
func.func @f(%a: i8, %b: i8) -> i8 {
  %s = arith.addi %a, %a {my.clamp = 16} : i8
  %r = arith.addi %s, %b : i8
  return %r : i8
}
// ----- proved
#limit = 0x10 : i64
func.func @f(%a: i8, %b: i8) -> i8 {
  %s = arith.addi %a, %a {my.clamp = #limit} : i8
  %r = arith.addi %b, %s : i8
  return %r : i8
}
// ----- unsupported: `my.clamp`
func.func @f(%a: i8, %b: i8) -> i8 {
  %s = arith.addi %a, %a : i8
  %r = arith.addi %s, %b {my.clamp = 16} : i8
  return %r : i8
}
// ===== nor run on another path
func.func @f(%c: i1, %a: i8) -> i8 {
  %r = scf.if %c -> i8 {
    %s = arith.addi %a, %a {my.traps} : i8
    scf.yield %s : i8
  } else {
    scf.yield %a : i8
  }
  return %r : i8
}
// ----- unsupported: `my.traps`
func.func @f(%c: i1, %a: i8) -> i8 {
  %s = arith.addi %a, %a {my.traps} : i8
  %r = arith.select %c, %s, %a : i8
  return %r : i8
}
// ===== a lowered function keeps its attributes
func.func private @f(%a: i8 {llvm.signext}, %b: i8) -> i8 attributes {llvm.linkage = #llvm.linkage<internal>, no_inline} {
  %r = arith.addi %a, %a : i8
  return %r : i8
}
// ----- proved
llvm.func internal @f(%a: i8 {llvm.signext}, %b: i8) -> i8 attributes {no_inline, sym_visibility = "private"} {
  %r = llvm.add %a, %a : i8
  llvm.return %r : i8
}
// ----- refuted value
llvm.func internal @f(%a: i8 {llvm.signext}, %b: i8) -> i8 attributes {no_inline, sym_visibility = "private"} {
  %r = llvm.add %a, %b : i8
  llvm.return %r : i8
}
// ----- unsupported: `linkage`
llvm.func weak @f(%a: i8 {llvm.signext}, %b: i8) -> i8 attributes {no_inline, sym_visibility = "private"} {
  %r = llvm.add %a, %a : i8
  llvm.return %r : i8
}
// ----- unsupported: `CConv`
llvm.func internal fastcc @f(%a: i8 {llvm.signext}, %b: i8) -> i8 attributes {no_inline, sym_visibility = "private"} {
  %r = llvm.add %a, %a : i8
  llvm.return %r : i8
}
// ----- unsupported: `unnamed_addr`
llvm.func internal unnamed_addr @f(%a: i8 {llvm.signext}, %b: i8) -> i8 attributes {no_inline, sym_visibility = "private"} {
  %r = llvm.add %a, %a : i8
  llvm.return %r : i8
}
// ----- unsupported: `sym_visibility`
llvm.func internal @f(%a: i8 {llvm.signext}, %b: i8) -> i8 attributes {no_inline} {
  %r = llvm.add %a, %a : i8
  llvm.return %r : i8
}
// ----- unsupported: `llvm.signext` of argument 0
llvm.func internal @f(%a: i8, %b: i8) -> i8 attributes {no_inline, sym_visibility = "private"} {
  %r = llvm.add %a, %a : i8
  llvm.return %r : i8
}
// ----- unsupported: `llvm.signext` of argument
llvm.func internal @f(%a: i8, %b: i8 {llvm.signext}) -> i8 attributes {no_inline, sym_visibility = "private"} {
  %r = llvm.add %a, %a : i8
  llvm.return %r : i8
}
// ----- unsupported: `llvm.noundef` of result 0
llvm.func internal @f(%a: i8 {llvm.signext}, %b: i8) -> (i8 {llvm.noundef}) attributes {no_inline, sym_visibility = "private"} {
  %r = llvm.add %a, %a : i8
  llvm.return %r : i8
}
// ----- unsupported: `vscale_range`
llvm.func internal @f(%a: i8 {llvm.signext}, %b: i8) -> i8 vscale_range(1, 2) attributes {no_inline, sym_visibility = "private"} {
  %r = llvm.add %a, %a : i8
  llvm.return %r : i8
}
// ===== an alias stands for its definition
#r = #llvm.constant_range<i8, 0, 9>
llvm.func @f(%a: i8 {llvm.range = #r}, %b: i8) -> i8 {
  %r = llvm.add %a, %a : i8
  llvm.return %r : i8
}
// ----- proved
#other = #llvm.constant_range<i8, 0, 9>
llvm.func @f(%a: i8 {llvm.range = #other}, %b: i8) -> i8 {
  %r = llvm.add %a, %a : i8
  llvm.return %r : i8
}
// ----- unsupported: `llvm.range`
#r = #llvm.constant_range<i8, 0, 5>
llvm.func @f(%a: i8 {llvm.range = #r}, %b: i8) -> i8 {
  %r = llvm.add %a, %a : i8
  llvm.return %r : i8
}
// ===== in a type too
#map = affine_map<(d0) -> (d0 + 1)>
func.func @f(%r: memref<4xi8, #map>) -> memref<4xi8, #map> {
  return %r : memref<4xi8, #map>
}
// ----- proved
#map = affine_map<(d0) -> (d0 + 1)>
func.func @f(%r: memref<4xi8, #map>) -> memref<4xi8, #map> {
  return %r : memref<4xi8, #map>
}
// ----- unsupported: alias
#map = affine_map<(d0) -> (d0 + 2)>
func.func @f(%r: memref<4xi8, #map>) -> memref<4xi8, #map> {
  return %r : memref<4xi8, #map>
}
// ===== an unknown attribute of both sides may set a floating-point mode
llvm.func @f(%a: f32, %n: i32) -> f32 attributes {denormal_fp_math_f32 = "preserve-sign,preserve-sign"} {
  %z = llvm.sub %n, %n : i32
  %zero = llvm.bitcast %z : i32 to f32
  %r = llvm.fadd %a, %zero : f32
  llvm.return %r : f32
}
// ----- proved
llvm.func @f(%a: f32, %n: i32) -> f32 attributes {denormal_fp_math_f32 = "preserve-sign,preserve-sign"} {
  %z = llvm.xor %n, %n : i32
  %zero = llvm.bitcast %z : i32 to f32
  %r = llvm.fadd %a, %zero : f32
  llvm.return %r : f32
}
// ----- unsupported: `denormal_fp_math_f32`
llvm.func @f(%a: f32, %n: i32) -> f32 attributes {denormal_fp_math_f32 = "preserve-sign,preserve-sign"} {
  %zero = llvm.mlir.constant(-0.0 : f32) : f32
  %r = llvm.fsub %a, %zero : f32
  llvm.return %r : f32
}
// ===== but not one of another dialect
llvm.func @f(%a: f32, %n: i32) -> f32 attributes {my.origin = "model.py"} {
  %r = llvm.fadd %a, %a : f32
  llvm.return %r : f32
}
// ----- proved
llvm.func @f(%a: f32, %n: i32) -> f32 attributes {my.origin = "model.py"} {
  %two = llvm.mlir.constant(2.0 : f32) : f32
  %r = llvm.fmul %a, %two : f32
  llvm.return %r : f32
}
// ----- unsupported: `my.origin`
llvm.func @f(%a: f32, %n: i32) -> f32 {
  %r = llvm.fadd %a, %a : f32
  llvm.return %r : f32
}
// ===== locations say nothing
func.func @f(%a: i8) -> i8 {
  %r = arith.addi %a, %a : i8
  return %r : i8
}
// ----- proved
#here = loc("a.py":1:2)
func.func @f(%a: i8 loc(#here)) -> i8 {
  %r = arith.addi %a, %a : i8 loc(#here)
  return %r : i8 loc(unknown)
} loc(fused[#here, "case"])
// ===== a resource is its contents
func.func @f(%a: tensor<2xi8>) -> tensor<2xi8> {
  %c = arith.constant dense_resource<weights> : tensor<2xi8>
  %r = arith.addi %a, %c : tensor<2xi8>
  return %r : tensor<2xi8>
}
{-# dialect_resources: { builtin: { weights: "0x010000000102" } } #-}
// ----- proved
func.func @f(%a: tensor<2xi8>) -> tensor<2xi8> {
  %c = arith.constant dense_resource<weights> : tensor<2xi8>
  %r = arith.addi %c, %a : tensor<2xi8>
  return %r : tensor<2xi8>
}
{-# dialect_resources: { builtin: { weights: "0x010000000102" } } #-}
// ----- unsupported: dense_resource<weights
func.func @f(%a: tensor<2xi8>) -> tensor<2xi8> {
  %c = arith.constant dense_resource<weights> : tensor<2xi8>
  %r = arith.addi %a, %c : tensor<2xi8>
  return %r : tensor<2xi8>
}
{-# dialect_resources: { builtin: { weights: "0x010000000103" } } #-}
// ===== signext does not carry over to a wider result
func.func @f(%a: i16) -> (i16 {llvm.signext}) {
  return %a : i16
}
// ----- unsupported: `llvm.signext` of result 0
func.func @f(%a: i32) -> (i32 {llvm.signext}) {
  return %a : i32
}
// ===== zeroext does not carry over to a wider result
func.func @f(%a: i16) -> (i16 {llvm.zeroext}) {
  return %a : i16
}
// ----- unsupported: `llvm.zeroext` of result 0
func.func @f(%a: i32) -> (i32 {llvm.zeroext}) {
  return %a : i32
}
// ===== nor to a wider argument
func.func @f(%a: i16 {llvm.signext}) -> i32 {
  %r = arith.extsi %a : i16 to i32
  return %r : i32
}
// ----- unsupported: `llvm.signext` of argument 0
func.func @f(%a: i32 {llvm.signext}) -> i32 {
  return %a : i32
}
// ===== an attribute of one result is not the struct's
func.func @f(%a: i8, %b: i8) -> (i8 {llvm.noundef}, i8) {
  return %a, %b : i8, i8
}
// ----- unsupported: `llvm.noundef` of result 0
llvm.func @f(%a: i8, %b: i8) -> (!llvm.struct<(i8, i8)> {llvm.noundef}) {
  %p = llvm.mlir.poison : !llvm.struct<(i8, i8)>
  %q = llvm.insertvalue %a, %p[0] : !llvm.struct<(i8, i8)>
  %r = llvm.insertvalue %b, %q[1] : !llvm.struct<(i8, i8)>
  llvm.return %r : !llvm.struct<(i8, i8)>
}
// ===== a kernel's calling convention and linkage
llvm.func internal @f() attributes {gpu.kernel, nvvm.kernel} { llvm.return }
// ----- unsupported: nvvm.kernel
llvm.func internal @f() attributes {gpu.kernel} { llvm.return }
// ----- unsupported: linkage
llvm.func @f() attributes {gpu.kernel, nvvm.kernel, llvm.linkage = #llvm.linkage<internal>} { llvm.return }
