// ===== the data layout gives the width of index
module attributes {dlti.dl_spec = #dlti.dl_spec<index = 16 : i32>} {
  func.func @f(%a: i64) -> i64 {
    %i = arith.index_cast %a : i64 to index
    %r = arith.index_cast %i : index to i64
    return %r : i64
  }
}
// ----- proved
module attributes {dlti.dl_spec = #dlti.dl_spec<index = 16 : i32>} {
  func.func @f(%a: i64) -> i64 {
    %t = arith.trunci %a : i64 to i16
    %r = arith.extsi %t : i16 to i64
    return %r : i64
  }
}
// ----- refuted value: index has 16 bits
module attributes {dlti.dl_spec = #dlti.dl_spec<index = 16 : i32>} {
  func.func @f(%r: i64) -> i64 {
    return %r : i64
  }
}
// ----- proved --index-bitwidth=64
module attributes {dlti.dl_spec = #dlti.dl_spec<index = 16 : i32>} {
  func.func @f(%r: i64) -> i64 {
    return %r : i64
  }
}
// ----- unsupported: `dlti.dl_spec`
func.func @f(%a: i64) -> i64 {
  %t = arith.trunci %a : i64 to i16
  %r = arith.extsi %t : i16 to i64
  return %r : i64
}
// ----- unsupported: is cast to i64
module attributes {dlti.dl_spec = #dlti.dl_spec<index = 16 : i32>} {
  func.func @f(%r: i64) -> i64 {
    %i = builtin.unrealized_conversion_cast %r : i64 to index
    return %r : i64
  }
}
// ===== from any module around
#entry = #dlti.dl_entry<index, 16>
module attributes {dlti.dl_spec = #dlti.dl_spec<#entry>} {
  module @inner {
    func.func @f(%a: i64) -> i64 {
      %i = arith.index_cast %a : i64 to index
      %r = arith.index_cast %i : index to i64
      return %r : i64
    }
  }
}
// ----- refuted value
#entry = #dlti.dl_entry<index, 16>
module attributes {dlti.dl_spec = #dlti.dl_spec<#entry>} {
  module @inner {
    func.func @f(%r: i64) -> i64 {
      return %r : i64
    }
  }
}
// ===== a pointer may give it too
module attributes {llvm.data_layout = "e-p:32:32"} {
  func.func @f(%a: i64) -> i64 {
    %i = arith.index_cast %a : i64 to index
    %r = arith.index_cast %i : index to i64
    return %r : i64
  }
}
// ----- unsupported: `llvm.data_layout`
module attributes {llvm.data_layout = "e-p:32:32"} {
  func.func @f(%r: i64) -> i64 {
    return %r : i64
  }
}
// ===== the order of bytes
module attributes {llvm.data_layout = "E"} {
  llvm.func @f(%a: i16) -> i8 {
    %r = llvm.trunc %a : i16 to i8
    llvm.return %r : i8
  }
}
// ----- unsupported: little-endian
module attributes {llvm.data_layout = "E"} {
  llvm.func @f(%a: i16) -> i8 {
    %v = llvm.bitcast %a : i16 to vector<2xi8>
    %z = llvm.mlir.constant(0 : i32) : i32
    %r = llvm.extractelement %v[%z : i32] : vector<2xi8>
    llvm.return %r : i8
  }
}
// ===== each side has its own target
module attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.0, [Kernel], []>, #spirv.resource_limits<>>} {
  func.func @f(%a: i32, %b: i32) -> i32 {
    %r = spirv.SRem %a, %b : i32
    return %r : i32
  }
}
// ----- proved
#needs = #spirv.vce<v1.0, [Kernel], []>
spirv.module Logical GLSL450 requires #needs {
  spirv.func @f(%a: i32, %b: i32) -> i32 "None" {
    %r = spirv.SRem %a, %b : i32
    spirv.ReturnValue %r : i32
  }
}
// ----- refuted
#needs = #spirv.vce<v1.0, [Shader], []>
spirv.module Logical GLSL450 requires #needs {
  spirv.func @f(%a: i32, %b: i32) -> i32 "None" {
    %r = spirv.SRem %a, %b : i32
    spirv.ReturnValue %r : i32
  }
}
// ----- refuted
module attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.0, [Shader], []>, #spirv.resource_limits<>>} {
  func.func @f(%a: i32, %b: i32) -> i32 {
    %r = spirv.SRem %a, %b : i32
    return %r : i32
  }
}
// ----- refuted: the new target lacks Kernel
func.func @f(%a: i32, %b: i32) -> i32 {
  %r = spirv.SRem %a, %b : i32
  return %r : i32
}
// ===== and one that names none may have any
func.func @f(%a: i32, %b: i32) -> i32 {
  %r = spirv.SRem %a, %b : i32
  return %r : i32
}
// ----- proved
module attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.0, [Kernel], []>, #spirv.resource_limits<>>} {
  func.func @f(%a: i32, %b: i32) -> i32 {
    %r = spirv.SRem %a, %b : i32
    return %r : i32
  }
}
// ----- refuted: the original's target has Kernel
module attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.0, [Shader], []>, #spirv.resource_limits<>>} {
  func.func @f(%a: i32, %b: i32) -> i32 {
    %r = spirv.SRem %a, %b : i32
    return %r : i32
  }
}
// ===== all else in the file must stay
memref.global "private" constant @g : memref<1xf32> = dense<1.5>
func.func private @h(i8) -> i8
func.func @f(%r: i8) -> i8 {
  return %r : i8
}
// ----- proved --one-form
func.func @f(%r: i8) -> i8 {
  return %r : i8
}
llvm.func @__nv_expf(f32) -> f32
llvm.func @h(i8) -> i8 attributes {sym_visibility = "private"}
memref.global "private" constant @g : memref<1xf32> = dense<1.500000e+00>
// ----- unsupported: `memref.global`
memref.global "private" constant @g : memref<1xf32> = dense<2.5>
func.func private @h(i8) -> i8
func.func @f(%r: i8) -> i8 {
  return %r : i8
}
// ----- proved
func.func private @h(i8) -> i8
func.func @f(%r: i8) -> i8 {
  return %r : i8
}
// ----- proved
memref.global "private" constant @g : memref<1xf32> = dense<1.5>
func.func @f(%r: i8) -> i8 {
  return %r : i8
}
// ----- unsupported: `llvm.noundef`
memref.global "private" constant @g : memref<1xf32> = dense<1.5>
func.func private @h(i8 {llvm.noundef}) -> i8
func.func @f(%r: i8) -> i8 {
  return %r : i8
}
// ----- unsupported: it is not in before
memref.global "private" constant @g : memref<1xf32> = dense<1.5>
func.func private @h(i8) -> i8
func.func @f(%r: i8) -> i8 {
  return %r : i8
}
func.func @added(%r: i8) -> i8 {
  return %r : i8
}
// ----- unsupported: `my.version`
module attributes {my.version = 2} {
  memref.global "private" constant @g : memref<1xf32> = dense<1.5>
  func.func private @h(i8) -> i8
  func.func @f(%r: i8) -> i8 {
    return %r : i8
  }
}
// ===== an extern means what its plain declaration does
func.func @f(%a: f32) -> f32 {
  %r = math.exp %a : f32
  return %r : f32
}
// ----- unsupported: the op `llvm.func`
llvm.func @__nv_expf(f32 {llvm.noundef}) -> f32
llvm.func @f(%a: f32) -> f32 {
  %r = llvm.call @__nv_expf(%a) : (f32) -> f32
  llvm.return %r : f32
}
// ===== an execution mode
spirv.module Logical GLSL450 {
  spirv.func @f(%a: i32) -> f32 "None" {
    %c = spirv.Constant 16777219 : i32
    %r = spirv.ConvertSToF %c : i32 to f32
    spirv.ReturnValue %r : f32
  }
  spirv.ExecutionMode @f "RoundingModeRTZ", 32
}
// ----- proved --one-form
spirv.module Logical GLSL450 {
  spirv.func @f(%a: i32) -> f32 "None" {
    %c = spirv.Constant 16777219 : i32
    %r = spirv.ConvertSToF %c : i32 to f32
    spirv.ReturnValue %r : f32
  }
  spirv.ExecutionMode @f "RoundingModeRTZ", 32
}
// ----- unsupported: `spirv.ExecutionMode`
spirv.module Logical GLSL450 {
  spirv.func @f(%a: i32) -> f32 "None" {
    %c = spirv.Constant 16777219 : i32
    %r = spirv.ConvertSToF %c : i32 to f32
    spirv.ReturnValue %r : f32
  }
  spirv.ExecutionMode @f "RoundingModeRTE", 32
}
// ----- unsupported: `spirv.ExecutionMode`
spirv.module Logical GLSL450 {
  spirv.func @f(%a: i32) -> f32 "None" {
    %r = spirv.Constant 16777220.0 : f32
    spirv.ReturnValue %r : f32
  }
  spirv.ExecutionMode @f "RoundingModeRTZ", 32
}
// ===== a target inside another attribute is not the module's
module attributes {my.host = {spirv.target_env = #spirv.target_env<#spirv.vce<v1.0, [Kernel], []>, #spirv.resource_limits<>>}} {
  func.func @f(%a: i32, %b: i32) -> i32 {
    %r = arith.remsi %a, %b : i32
    return %r : i32
  }
}
// ----- refuted: the target lacks Kernel
module attributes {my.host = {spirv.target_env = #spirv.target_env<#spirv.vce<v1.0, [Kernel], []>, #spirv.resource_limits<>>}} {
  func.func @f(%a: i32, %b: i32) -> i32 {
    %r = spirv.SRem %a, %b : i32
    return %r : i32
  }
}
// ===== a module with no function must stay
func.func @f(%r: i8) -> i8 {
  return %r : i8
}
gpu.module @k [#nvvm.target<chip = "sm_80">] {
}
// ----- proved
gpu.module @k [#nvvm.target<chip = "sm_80">] {
}
func.func @f(%r: i8) -> i8 {
  return %r : i8
}
// ----- unsupported: `gpu.module`
func.func @f(%r: i8) -> i8 {
  return %r : i8
}
gpu.module @k [#nvvm.target<chip = "sm_90">] {
}
// ----- unsupported: `gpu.module`
func.func @f(%r: i8) -> i8 {
  return %r : i8
}
// ----- unsupported: `gpu.module`
func.func @f(%r: i8) -> i8 {
  return %r : i8
}
module @k {
}
// ===== and keep what it holds
func.func @f(%r: i8) -> i8 {
  return %r : i8
}
module attributes {llvm.data_layout = "e"} {
  llvm.mlir.global @g(2 : i8) : i8
}
module attributes {llvm.data_layout = "E"} {
}
// ----- proved --one-form
func.func @f(%r: i8) -> i8 {
  return %r : i8
}
module attributes {llvm.data_layout = "e"} {
  llvm.mlir.global @g(2 : i8) : i8
}
module attributes {llvm.data_layout = "E"} {
}
// ----- unsupported: `llvm.mlir.global`
func.func @f(%r: i8) -> i8 {
  return %r : i8
}
module attributes {llvm.data_layout = "e"} {
}
module attributes {llvm.data_layout = "E"} {
  llvm.mlir.global @g(2 : i8) : i8
}
// ===== a function stays in its module
module @one {
  func.func @f(%r: i8) -> i8 {
    return %r : i8
  }
}
module @two {
}
// ----- proved
module @two {
}
module @one {
  module {
    func.func @f(%r: i8) -> i8 {
      return %r : i8
    }
  }
}
// ----- unsupported: it is now @two::@f
module @one {
}
module @two {
  func.func @f(%r: i8) -> i8 {
    return %r : i8
  }
}
// ----- unsupported: it is now @three::@f
module @three {
  func.func @f(%r: i8) -> i8 {
    return %r : i8
  }
}
module @two {
}
// ===== a target's limits are no features
func.func @f(%r: i8) -> i8 attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.0, [Shader], []>, #spirv.resource_limits<subgroup_size = 16>>} {
  return %r : i8
}
// ----- proved
func.func @f(%r: i8) -> i8 attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.0, [Kernel], []>, #spirv.resource_limits<subgroup_size = 16>>} {
  return %r : i8
}
// ----- unsupported: `resource_limits`
func.func @f(%r: i8) -> i8 attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.0, [Shader], []>, #spirv.resource_limits<subgroup_size = 8>>} {
  return %r : i8
}
// ===== a variadic declaration
llvm.func @log(i8, ...) -> i32
func.func @f(%r: i8) -> i8 {
  return %r : i8
}
// ----- proved --one-form
llvm.func @log(i8, ...) -> i32
func.func @f(%r: i8) -> i8 {
  return %r : i8
}
// ----- unsupported: declares it otherwise
llvm.func @log(i16, ...) -> i32
func.func @f(%r: i8) -> i8 {
  return %r : i8
}
// ----- unsupported: declares it otherwise
llvm.func @log(i8) -> i32
func.func @f(%r: i8) -> i8 {
  return %r : i8
}
