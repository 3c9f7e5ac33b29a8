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
// ----- undecided: as the original allows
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
// ----- undecided: grants `reassoc`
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
// ----- undecided: grants `arcp`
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
