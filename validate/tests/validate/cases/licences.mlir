// ===== a licence may not be added
func.func @f(%a: f32, %b: f32, %c: f32) -> f32 {
  %s = arith.mulf %a, %b : f32
  %r = arith.addf %s, %c fastmath<nnan> : f32
  return %r : f32
}
// ----- undecided: `arith.mulf` grants `reassoc`
func.func @f(%a: f32, %b: f32, %c: f32) -> f32 {
  %s = arith.mulf %a, %b fastmath<reassoc> : f32
  %r = arith.addf %s, %c : f32
  return %r : f32
}
// ----- undecided: `arith.mulf` grants `arcp`
func.func @f(%a: f32, %b: f32, %c: f32) -> f32 {
  %s = arith.mulf %a, %b fastmath<arcp> : f32
  %r = arith.addf %s, %c : f32
  return %r : f32
}
// ----- undecided: `arith.mulf` grants `contract`
func.func @f(%a: f32, %b: f32, %c: f32) -> f32 {
  %s = arith.mulf %a, %b fastmath<contract> : f32
  %r = arith.addf %s, %c : f32
  return %r : f32
}
// ----- undecided: `arith.mulf` grants `afn`
func.func @f(%a: f32, %b: f32, %c: f32) -> f32 {
  %s = arith.mulf %a, %b fastmath<afn> : f32
  %r = arith.addf %s, %c : f32
  return %r : f32
}
// ----- refuted value
func.func @f(%a: f32, %b: f32, %c: f32) -> f32 {
  %s = arith.mulf %a, %b fastmath<contract> : f32
  %r = arith.subf %s, %c fastmath<contract> : f32
  return %r : f32
}
// ===== nor to an op that does not round
func.func @f(%a: f32, %b: f32, %c: f32) -> f32 {
  %r = arith.negf %a : f32
  return %r : f32
}
// ----- undecided: grants `reassoc`
func.func @f(%a: f32, %b: f32, %c: f32) -> f32 {
  %r = arith.negf %a fastmath<reassoc> : f32
  return %r : f32
}
// ===== nor moved
func.func @f(%a: f32, %b: f32, %c: f32) -> f32 {
  %s = arith.mulf %a, %b fastmath<contract> : f32
  %r = arith.addf %s, %c : f32
  return %r : f32
}
// ----- proved
func.func @f(%a: f32, %b: f32, %c: f32) -> f32 {
  %s = arith.mulf %a, %b fastmath<contract> : f32
  %r = arith.addf %s, %c : f32
  return %r : f32
}
// ----- proved
func.func @f(%a: f32, %b: f32, %c: f32) -> f32 {
  %s = arith.mulf %a, %b : f32
  %r = arith.addf %s, %c : f32
  return %r : f32
}
// ----- undecided: `arith.addf` grants
func.func @f(%a: f32, %b: f32, %c: f32) -> f32 {
  %s = arith.mulf %a, %b : f32
  %r = arith.addf %s, %c fastmath<contract> : f32
  return %r : f32
}
// ----- proved
llvm.func @f(%a: f32, %b: f32, %c: f32) -> f32 {
  %s = llvm.fmul %b, %a {fastmathFlags = #llvm.fastmath<contract>} : f32
  %r = llvm.fadd %s, %c : f32
  llvm.return %r : f32
}
// ===== nor gained by merging two ops
func.func @f(%a: f32, %b: f32, %c: f32) -> (f32, f32) {
  %s = arith.addf %a, %b fastmath<reassoc> : f32
  %t = arith.addf %a, %b : f32
  return %s, %t : f32, f32
}
// ----- proved
func.func @f(%a: f32, %b: f32, %c: f32) -> (f32, f32) {
  %t = arith.addf %a, %b : f32
  return %t, %t : f32, f32
}
// ----- proved
func.func @f(%a: f32, %b: f32, %c: f32) -> (f32, f32) {
  %t = arith.addf %a, %b : f32
  %s = arith.addf %a, %b fastmath<reassoc> : f32
  return %s, %t : f32, f32
}
// ----- undecided: grants `reassoc`
func.func @f(%a: f32, %b: f32, %c: f32) -> (f32, f32) {
  %s = arith.addf %a, %b fastmath<reassoc> : f32
  return %s, %s : f32, f32
}
// ===== an op that replaces another has its licences
func.func @f(%a: f32, %b: f32, %c: f32) -> f32 {
  %s = arith.addf %a, %a fastmath<reassoc> : f32
  %r = arith.subf %s, %c : f32
  return %r : f32
}
// ----- proved
func.func @f(%a: f32, %b: f32, %c: f32) -> f32 {
  %two = arith.constant 2.0 : f32
  %s = arith.mulf %a, %two fastmath<reassoc> : f32
  %r = arith.subf %s, %c : f32
  return %r : f32
}
// ===== a licensed rewrite is not refuted
func.func @f(%a: f32, %b: f32, %c: f32) -> f32 {
  %s = arith.mulf %a, %b fastmath<fast> : f32
  %r = arith.addf %s, %c fastmath<fast> : f32
  return %r : f32
}
// ----- licensed
func.func @f(%a: f32, %b: f32, %c: f32) -> f32 {
  %r = math.fma %a, %b, %c fastmath<fast> : f32
  return %r : f32
}
// ----- refuted value
func.func @f(%a: f32, %b: f32, %c: f32) -> f32 {
  %r = math.fma %a, %c, %b fastmath<fast> : f32
  return %r : f32
}
// ----- refuted value
func.func @f(%a: f32, %b: f32, %c: f32) -> f32 {
  %s = arith.mulf %a, %b fastmath<fast> : f32
  %r = arith.subf %s, %c fastmath<fast> : f32
  return %r : f32
}
// ===== nor is a sum in another order
func.func @f(%a: f32, %b: f32, %c: f32) -> f32 {
  %s = arith.addf %a, %b fastmath<reassoc,ninf> : f32
  %r = arith.addf %s, %c fastmath<reassoc,ninf> : f32
  return %r : f32
}
// ----- licensed
func.func @f(%a: f32, %b: f32, %c: f32) -> f32 {
  %s = arith.addf %b, %c fastmath<ninf> : f32
  %r = arith.addf %a, %s fastmath<ninf> : f32
  return %r : f32
}
// ----- refuted value
func.func @f(%a: f32, %b: f32, %c: f32) -> f32 {
  %r = arith.addf %a, %b : f32
  return %r : f32
}
// ===== nor constants that round when they are folded
func.func @f(%a: f32, %b: f32, %c: f32) -> f32 {
  %big = arith.constant 1.0e30 : f32
  %one = arith.constant 1.0 : f32
  %s = arith.addf %a, %big fastmath<reassoc> : f32
  %r = arith.addf %s, %one fastmath<reassoc> : f32
  return %r : f32
}
// ----- undecided: grants `reassoc`
func.func @f(%a: f32, %b: f32, %c: f32) -> f32 {
  %big = arith.constant 1.0e30 : f32
  %r = arith.addf %a, %big fastmath<reassoc> : f32
  return %r : f32
}
// ===== nor a product of constants that is fused
func.func @f(%a: f32, %b: f32, %c: f32) -> f32 {
  %k = arith.constant 0.1 : f32
  %s = arith.mulf %k, %k fastmath<contract> : f32
  %r = arith.addf %s, %c fastmath<contract> : f32
  return %r : f32
}
// ----- undecided: grants `contract`
func.func @f(%a: f32, %b: f32, %c: f32) -> f32 {
  %k = arith.constant 0.1 : f32
  %r = math.fma %k, %k, %c : f32
  return %r : f32
}
// ===== nor a reciprocal
func.func @f(%a: f32, %b: f32, %c: f32) -> f32 {
  %k = arith.constant 3.0 : f32
  %r = arith.divf %a, %k fastmath<arcp> : f32
  return %r : f32
}
// ----- licensed
func.func @f(%a: f32, %b: f32, %c: f32) -> f32 {
  %k = arith.constant 0.333333343 : f32
  %r = arith.mulf %a, %k : f32
  return %r : f32
}
// ----- refuted value
func.func @f(%a: f32, %b: f32, %c: f32) -> f32 {
  %k = arith.constant 0.5 : f32
  %r = arith.mulf %a, %k : f32
  return %r : f32
}
// ===== a lone sum gains nothing from them
func.func @f(%a: f32, %b: f32, %c: f32) -> f32 {
  %zero = arith.constant 0.0 : f32
  %r = arith.addf %a, %zero fastmath<reassoc> : f32
  return %r : f32
}
// ----- refuted value
func.func @f(%a: f32, %b: f32, %c: f32) -> f32 {
  return %a : f32
}
// ===== an op without them stays strict
func.func @f(%a: f32, %b: f32, %c: f32) -> (f32, f32) {
  %s = arith.addf %a, %b fastmath<fast> : f32
  %t = arith.addf %a, %b : f32
  %r = arith.subf %t, %b : f32
  return %s, %r : f32, f32
}
// ----- refuted value: result 1
func.func @f(%a: f32, %b: f32, %c: f32) -> (f32, f32) {
  %s = arith.addf %a, %b fastmath<fast> : f32
  return %s, %a : f32, f32
}
// ===== a function that stays excuses nothing
func.func @f(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  %e = math.exp %a fastmath<fast> : tensor<?xf32>
  %r = arith.divf %b, %e fastmath<fast> : tensor<?xf32>
  return %r : tensor<?xf32>
}
// ----- refuted value
func.func @f(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  %e = math.exp %a fastmath<fast> : tensor<?xf32>
  %r = arith.subf %b, %e fastmath<fast> : tensor<?xf32>
  return %r : tensor<?xf32>
}
// ----- undecided: as the original allows
func.func @f(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  %n = arith.negf %a : tensor<?xf32>
  %e = math.exp %n fastmath<fast> : tensor<?xf32>
  %r = arith.mulf %b, %e fastmath<fast> : tensor<?xf32>
  return %r : tensor<?xf32>
}
// ===== a SPIR-V op grants two unless it forbids them
func.func @f(%a: f32, %b: f32) -> f32 {
  %r = arith.addf %a, %b : f32
  return %r : f32
}
// ----- proved
func.func @f(%a: f32, %b: f32) -> f32 {
  %r = spirv.FAdd %a, %b {no_contraction} : f32
  return %r : f32
}
// ----- undecided: `spirv.FAdd` without `no_contraction` grants `reassoc, contract`
func.func @f(%a: f32, %b: f32) -> f32 {
  %r = spirv.FAdd %a, %b : f32
  return %r : f32
}
// ----- refuted value
func.func @f(%a: f32, %b: f32) -> f32 {
  %r = spirv.FSub %a, %b : f32
  return %r : f32
}
// ===== ops that cancel take no licence away
func.func @f(%a: f32, %b: f32) -> f32 {
  %s = arith.addf %a, %b fastmath<contract> : f32
  %n = arith.negf %s : f32
  %r = arith.negf %n : f32
  return %r : f32
}
// ----- proved
func.func @f(%a: f32, %b: f32) -> f32 {
  %s = arith.addf %a, %b fastmath<contract> : f32
  return %s : f32
}
// ----- undecided: grants `arcp`
func.func @f(%a: f32, %b: f32) -> f32 {
  %s = arith.addf %a, %b fastmath<contract,arcp> : f32
  return %s : f32
}
// ===== the flags of the outer op alone may excuse a sum
func.func @f(%a: f64, %b: f64) -> f64 {
  %s = arith.addf %a, %b : f64
  %r = arith.subf %s, %b fastmath<reassoc,nsz> : f64
  return %r : f64
}
// ----- undecided: as the original allows
func.func @f(%a: f64, %b: f64) -> f64 {
  return %a : f64
}
// ----- refuted value
func.func @f(%a: f64, %b: f64) -> f64 {
  return %b : f64
}
// ===== the flags of the outer op alone may excuse a quotient
func.func @f(%a: f64, %b: f64) -> f64 {
  %s = arith.divf %a, %b : f64
  %r = arith.mulf %s, %b fastmath<reassoc,nnan> : f64
  return %r : f64
}
// ----- undecided: as the original allows
func.func @f(%a: f64, %b: f64) -> f64 {
  return %a : f64
}
// ----- refuted value
func.func @f(%a: f64, %b: f64) -> f64 {
  return %b : f64
}
// ===== the flags of the outer op alone may excuse a root
func.func @f(%a: f64, %b: f64) -> f64 {
  %s = math.sqrt %a : f64
  %r = arith.mulf %s, %s fastmath<reassoc,nnan,nsz> : f64
  return %r : f64
}
// ----- undecided: as the original allows
func.func @f(%a: f64, %b: f64) -> f64 {
  return %a : f64
}
// ----- refuted value
func.func @f(%a: f64, %b: f64) -> f64 {
  return %b : f64
}
// ===== but not an op that uses it
func.func @f(%a: f64, %b: f64) -> f64 {
  %s = arith.addf %a, %b fastmath<reassoc,nsz> : f64
  %k = arith.constant 1.0e40 : f64
  %t = arith.addf %s, %k : f64
  %r = arith.subf %t, %k : f64
  return %r : f64
}
// ----- refuted value
func.func @f(%a: f64, %b: f64) -> f64 {
  %r = arith.addf %a, %b : f64
  return %r : f64
}
// ===== a shader's FDiv grants them too
func.func @f(%a: f64, %b: f64) -> f64 attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.0, [Shader], []>, #spirv.resource_limits<>>} {
  %r = spirv.FDiv %a, %b {no_contraction} : f64
  return %r : f64
}
// ----- undecided: `spirv.FDiv` without `no_contraction`
func.func @f(%a: f64, %b: f64) -> f64 attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.0, [Shader], []>, #spirv.resource_limits<>>} {
  %r = spirv.FDiv %a, %b : f64
  return %r : f64
}
// ===== a shader's FRem grants them too
func.func @f(%a: f64, %b: f64) -> f64 attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.0, [Shader], []>, #spirv.resource_limits<>>} {
  %r = spirv.FRem %a, %b {no_contraction} : f64
  return %r : f64
}
// ----- undecided: `spirv.FRem` without `no_contraction`
func.func @f(%a: f64, %b: f64) -> f64 attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.0, [Shader], []>, #spirv.resource_limits<>>} {
  %r = spirv.FRem %a, %b : f64
  return %r : f64
}
// ===== a shader's FMod grants them too
func.func @f(%a: f64, %b: f64) -> f64 attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.0, [Shader], []>, #spirv.resource_limits<>>} {
  %r = spirv.FMod %a, %b {no_contraction} : f64
  return %r : f64
}
// ----- undecided: `spirv.FMod` without `no_contraction`
func.func @f(%a: f64, %b: f64) -> f64 attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.0, [Shader], []>, #spirv.resource_limits<>>} {
  %r = spirv.FMod %a, %b : f64
  return %r : f64
}
// ===== a kernel's cannot forbid them
func.func @f(%a: f64, %b: f64) -> f64 {
  %r = arith.divf %a, %b : f64
  return %r : f64
}
// ----- proved
func.func @f(%a: f64, %b: f64) -> f64 attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.0, [Kernel], []>, #spirv.resource_limits<>>} {
  %r = spirv.FDiv %a, %b : f64
  return %r : f64
}
// ----- proved: assume device_accuracy
func.func @f(%a: f64, %b: f64) -> f64 {
  %r = spirv.FDiv %a, %b {no_contraction} : f64
  return %r : f64
}
// ----- undecided: without `no_contraction`
func.func @f(%a: f64, %b: f64) -> f64 {
  %r = spirv.FDiv %a, %b : f64
  return %r : f64
}
// ===== two quotients of a shader may be regrouped
func.func @f(%a: f64, %b: f64) -> f64 {
  %s = spirv.FDiv %a, %b : f64
  %r = spirv.FDiv %s, %a : f64
  return %r : f64
}
// ----- undecided: as the original allows
func.func @f(%a: f64, %b: f64) -> f64 {
  %s = spirv.FMul %a, %b : f64
  %r = spirv.FDiv %a, %s : f64
  return %r : f64
}
// ===== a device's quotient replaces no exact op
func.func @f(%a: f16, %b: f16) -> f16 {
  %k = arith.constant 0.25 : f16
  %s = arith.divf %a, %b : f16
  %r = arith.mulf %s, %k : f16
  return %r : f16
}
// ----- proved
func.func @f(%a: f16, %b: f16) -> f16 {
  %k = arith.constant 0.25 : f16
  %s = spirv.FDiv %a, %b {no_contraction} : f16
  %r = arith.mulf %s, %k : f16
  return %r : f16
}
// ----- undecided: if `spirv.FDiv` is exact
func.func @f(%a: f16, %b: f16) -> f16 {
  %k = arith.constant 4.0 : f16
  %s = arith.divf %a, %b : f16
  %r = spirv.FDiv %s, %k {no_contraction} : f16
  return %r : f16
}
// ===== nor a constant
func.func @f() -> i32 {
  %r = arith.constant 3 : i32
  return %r : i32
}
// ----- undecided: `device_accuracy`
func.func @f() -> i32 {
  %n = arith.constant 21.0 : f32
  %d = arith.constant 7.0 : f32
  %q = spirv.FDiv %n, %d {no_contraction} : f32
  %r = arith.fptosi %q : f32 to i32
  return %r : i32
}
