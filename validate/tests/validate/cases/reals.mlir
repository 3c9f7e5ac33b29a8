// ===== Horner's form
func.func @f(%a: vector<4xf64>) -> vector<4xf64> {
  %v0 = arith.constant dense<3.0> : vector<4xf64>
  %v1 = arith.mulf %v0, %a fastmath<fast> : vector<4xf64>
  %v2 = arith.mulf %v1, %a fastmath<fast> : vector<4xf64>
  %v3 = arith.mulf %v2, %a fastmath<fast> : vector<4xf64>
  %v4 = arith.constant dense<7.0> : vector<4xf64>
  %v5 = arith.mulf %v4, %a fastmath<fast> : vector<4xf64>
  %v6 = arith.mulf %v5, %a fastmath<fast> : vector<4xf64>
  %v7 = arith.subf %v3, %v6 fastmath<fast> : vector<4xf64>
  %v8 = arith.constant dense<0.1> : vector<4xf64>
  %v9 = arith.mulf %v8, %a fastmath<fast> : vector<4xf64>
  %v10 = arith.addf %v7, %v9 fastmath<fast> : vector<4xf64>
  %v11 = arith.constant dense<1.0> : vector<4xf64>
  %v12 = arith.addf %v10, %v11 fastmath<fast> : vector<4xf64>
  return %v12 : vector<4xf64>
}
// ----- licensed
func.func @f(%a: vector<4xf64>) -> vector<4xf64> {
  %v0 = arith.constant dense<3.0> : vector<4xf64>
  %v1 = arith.mulf %v0, %a fastmath<fast> : vector<4xf64>
  %v2 = arith.constant dense<7.0> : vector<4xf64>
  %v3 = arith.subf %v1, %v2 fastmath<fast> : vector<4xf64>
  %v4 = arith.mulf %v3, %a fastmath<fast> : vector<4xf64>
  %v5 = arith.constant dense<0.1> : vector<4xf64>
  %v6 = arith.addf %v4, %v5 fastmath<fast> : vector<4xf64>
  %v7 = arith.mulf %v6, %a fastmath<fast> : vector<4xf64>
  %v8 = arith.constant dense<1.0> : vector<4xf64>
  %v9 = arith.addf %v7, %v8 fastmath<fast> : vector<4xf64>
  return %v9 : vector<4xf64>
}
// ----- refuted value
func.func @f(%a: vector<4xf64>) -> vector<4xf64> {
  %v0 = arith.constant dense<3.0> : vector<4xf64>
  %v1 = arith.mulf %v0, %a fastmath<fast> : vector<4xf64>
  %v2 = arith.constant dense<7.0> : vector<4xf64>
  %v3 = arith.subf %v1, %v2 fastmath<fast> : vector<4xf64>
  %v4 = arith.mulf %v3, %a fastmath<fast> : vector<4xf64>
  %v5 = arith.constant dense<0.11> : vector<4xf64>
  %v6 = arith.addf %v4, %v5 fastmath<fast> : vector<4xf64>
  %v7 = arith.mulf %v6, %a fastmath<fast> : vector<4xf64>
  %v8 = arith.constant dense<1.0> : vector<4xf64>
  %v9 = arith.addf %v7, %v8 fastmath<fast> : vector<4xf64>
  return %v9 : vector<4xf64>
}
// ===== a factored sum
func.func @f(%a: f32, %b: f32, %c: f32, %d: f32) -> f32 {
  %v0 = arith.mulf %a, %c fastmath<reassoc> : f32
  %v1 = arith.mulf %a, %d fastmath<reassoc> : f32
  %v2 = arith.addf %v0, %v1 fastmath<reassoc> : f32
  %v3 = arith.mulf %b, %c fastmath<reassoc> : f32
  %v4 = arith.addf %v2, %v3 fastmath<reassoc> : f32
  %v5 = arith.mulf %b, %d fastmath<reassoc> : f32
  %v6 = arith.addf %v4, %v5 fastmath<reassoc> : f32
  return %v6 : f32
}
// ----- licensed
func.func @f(%a: f32, %b: f32, %c: f32, %d: f32) -> f32 {
  %v0 = arith.addf %a, %b fastmath<reassoc> : f32
  %v1 = arith.addf %c, %d fastmath<reassoc> : f32
  %v2 = arith.mulf %v0, %v1 fastmath<reassoc> : f32
  return %v2 : f32
}
// ----- refuted value
func.func @f(%a: f32, %b: f32, %c: f32, %d: f32) -> f32 {
  %v0 = arith.addf %a, %b fastmath<reassoc> : f32
  %v1 = arith.subf %c, %d fastmath<reassoc> : f32
  %v2 = arith.mulf %v0, %v1 fastmath<reassoc> : f32
  return %v2 : f32
}
// ===== new ops gain nothing
func.func @f(%a: f32, %b: f32, %c: f32) -> f32 {
  %v0 = arith.addf %a, %b fastmath<reassoc,nnan> : f32
  %v1 = arith.addf %v0, %c fastmath<reassoc,nnan> : f32
  return %v1 : f32
}
// ----- licensed
func.func @f(%a: f32, %b: f32, %c: f32) -> f32 {
  %v0 = arith.addf %b, %c : f32
  %v1 = arith.addf %a, %v0 : f32
  return %v1 : f32
}
// ----- undecided
func.func @f(%a: f32, %b: f32, %c: f32) -> f32 {
  %v0 = arith.addf %b, %c fastmath<reassoc,ninf> : f32
  %v1 = arith.addf %a, %v0 fastmath<reassoc,ninf> : f32
  return %v1 : f32
}
// ----- undecided: grants `afn`
func.func @f(%a: f32, %b: f32, %c: f32) -> f32 {
  %v0 = arith.addf %b, %c fastmath<reassoc,afn> : f32
  %v1 = arith.addf %a, %v0 fastmath<reassoc,afn> : f32
  return %v1 : f32
}
// ===== an op without the flag is not regrouped
func.func @f(%a: f32, %b: f32, %c: f32) -> f32 {
  %v0 = arith.addf %a, %b : f32
  %v1 = arith.addf %v0, %c fastmath<reassoc> : f32
  return %v1 : f32
}
// ----- undecided
func.func @f(%a: f32, %b: f32, %c: f32) -> f32 {
  %v0 = arith.addf %b, %c fastmath<reassoc> : f32
  %v1 = arith.addf %a, %v0 fastmath<reassoc> : f32
  return %v1 : f32
}
// ===== exact ops between licensed ones
func.func @f(%a: f32, %b: f32, %c: f32) -> f32 {
  %v0 = arith.mulf %a, %b fastmath<reassoc> : f32
  %v1 = arith.mulf %a, %c fastmath<reassoc> : f32
  %v2 = arith.addf %v0, %v1 fastmath<reassoc> : f32
  %v3 = math.exp %v2 : f32
  %v4 = arith.mulf %v3, %c fastmath<reassoc> : f32
  %v5 = arith.addf %v4, %c fastmath<reassoc> : f32
  return %v5 : f32
}
// ----- licensed
func.func @f(%a: f32, %b: f32, %c: f32) -> f32 {
  %v0 = arith.addf %b, %c fastmath<reassoc> : f32
  %v1 = arith.mulf %a, %v0 fastmath<reassoc> : f32
  %v2 = math.exp %v1 : f32
  %v3 = arith.constant 1.0 : f32
  %v4 = arith.addf %v2, %v3 fastmath<reassoc> : f32
  %v5 = arith.mulf %v4, %c fastmath<reassoc> : f32
  return %v5 : f32
}
// ===== a product of constants rounds
func.func @f(%a: f32) -> f32 {
  %v0 = arith.constant 0.1 : f32
  %v1 = arith.mulf %a, %v0 fastmath<reassoc> : f32
  %v2 = arith.constant 3.0 : f32
  %v3 = arith.mulf %v1, %v2 fastmath<reassoc> : f32
  return %v3 : f32
}
// ----- licensed
func.func @f(%a: f32) -> f32 {
  %v0 = arith.constant 0.3 : f32
  %v1 = arith.mulf %a, %v0 fastmath<reassoc> : f32
  return %v1 : f32
}
// ----- refuted value
func.func @f(%a: f32) -> f32 {
  %v0 = arith.constant 0.31 : f32
  %v1 = arith.mulf %a, %v0 fastmath<reassoc> : f32
  return %v1 : f32
}
// ===== `contract` fuses, and regroups nothing
func.func @f(%a: f32, %b: f32, %c: f32, %d: f32) -> f32 {
  %v0 = arith.mulf %a, %b fastmath<contract> : f32
  %v1 = arith.mulf %c, %d fastmath<contract> : f32
  %v2 = arith.addf %v0, %v1 fastmath<contract> : f32
  %v3 = arith.addf %v2, %a fastmath<contract> : f32
  return %v3 : f32
}
// ----- licensed
func.func @f(%a: f32, %b: f32, %c: f32, %d: f32) -> f32 {
  %v0 = arith.mulf %c, %d fastmath<contract> : f32
  %v1 = math.fma %a, %b, %v0 fastmath<contract> : f32
  %v2 = arith.addf %v1, %a fastmath<contract> : f32
  return %v2 : f32
}
// ----- undecided
func.func @f(%a: f32, %b: f32, %c: f32, %d: f32) -> f32 {
  %v0 = math.fma %c, %d, %a fastmath<contract> : f32
  %v1 = math.fma %a, %b, %v0 fastmath<contract> : f32
  return %v1 : f32
}
// ===== quotients
func.func @f(%a: f32, %b: f32, %c: f32) -> f32 {
  %v0 = arith.divf %a, %b fastmath<reassoc,arcp> : f32
  %v1 = arith.divf %v0, %c fastmath<reassoc,arcp> : f32
  return %v1 : f32
}
// ----- licensed
func.func @f(%a: f32, %b: f32, %c: f32) -> f32 {
  %v0 = arith.mulf %b, %c fastmath<reassoc,arcp> : f32
  %v1 = arith.divf %a, %v0 fastmath<reassoc,arcp> : f32
  return %v1 : f32
}
// ----- undecided
func.func @f(%a: f32, %b: f32, %c: f32) -> f32 {
  %v0 = arith.mulf %a, %a fastmath<reassoc,arcp> : f32
  %v1 = arith.mulf %a, %b fastmath<reassoc,arcp> : f32
  %v2 = arith.mulf %v1, %c fastmath<reassoc,arcp> : f32
  %v3 = arith.divf %v0, %v2 fastmath<reassoc,arcp> : f32
  return %v3 : f32
}
// ===== an exact rewrite needs no licence
func.func @f(%a: f16, %b: f16, %c: f16) -> f16 {
  %v0 = arith.negf %a fastmath<reassoc> : f16
  %v1 = arith.negf %b fastmath<reassoc> : f16
  %v2 = arith.mulf %v0, %v1 fastmath<reassoc> : f16
  %v3 = arith.addf %v2, %c fastmath<reassoc> : f16
  return %v3 : f16
}
// ----- proved
func.func @f(%a: f16, %b: f16, %c: f16) -> f16 {
  %v0 = arith.mulf %b, %a fastmath<reassoc> : f16
  %v1 = arith.addf %c, %v0 fastmath<reassoc> : f16
  return %v1 : f16
}
// ===== integers beside them are still compared bit for bit
func.func @f(%n: i32, %b: f32, %c: f32) -> i32 {
  %twice = arith.addi %n, %n : i32
  %a = arith.sitofp %twice : i32 to f32
  %s = arith.addf %a, %b fastmath<reassoc> : f32
  %t = arith.addf %s, %c fastmath<reassoc> : f32
  %i = arith.fptosi %t : f32 to i32
  return %i : i32
}
// ----- licensed
func.func @f(%n: i32, %b: f32, %c: f32) -> i32 {
  %one = arith.constant 1 : i32
  %twice = arith.shli %n, %one : i32
  %a = arith.sitofp %twice : i32 to f32
  %s = arith.addf %b, %c fastmath<reassoc> : f32
  %t = arith.addf %a, %s fastmath<reassoc> : f32
  %i = arith.fptosi %t : f32 to i32
  return %i : i32
}
// ----- undecided
func.func @f(%n: i32, %b: f32, %c: f32) -> i32 {
  %twice = arith.addi %n, %n overflow<nsw> : i32
  %a = arith.sitofp %twice : i32 to f32
  %s = arith.addf %b, %c fastmath<reassoc> : f32
  %t = arith.addf %a, %s fastmath<reassoc> : f32
  %i = arith.fptosi %t : f32 to i32
  return %i : i32
}
// ===== a product of constants that is exact may be fused
func.func @f(%a: f32, %b: f32) -> f32 {
  %v0 = arith.constant 3.0 : f32
  %v1 = arith.constant 2.0 : f32
  %v2 = arith.mulf %v0, %v1 fastmath<contract> : f32
  %v3 = arith.addf %v2, %a fastmath<contract> : f32
  %v4 = arith.mulf %v3, %b fastmath<contract> : f32
  %v5 = arith.addf %v4, %a fastmath<contract> : f32
  return %v5 : f32
}
// ----- licensed
func.func @f(%a: f32, %b: f32) -> f32 {
  %v0 = arith.constant 3.0 : f32
  %v1 = arith.constant 2.0 : f32
  %v2 = math.fma %v0, %v1, %a fastmath<contract> : f32
  %v3 = math.fma %v2, %b, %a fastmath<contract> : f32
  return %v3 : f32
}
// ===== `arcp` changes no sum or product
func.func @f(%a: f32, %b: f32) -> f32 {
  %z = arith.constant 0.0 : f32
  %0 = arith.mulf %a, %z fastmath<arcp> : f32
  %1 = arith.addf %0, %b fastmath<arcp> : f32
  return %1 : f32
}
// ----- undecided
func.func @f(%a: f32, %b: f32) -> f32 {
  %z = arith.constant 0.0 : f32
  %0 = arith.mulf %b, %z : f32
  %1 = arith.addf %0, %b : f32
  return %1 : f32
}
// ===== an op is regrouped with one that stays
func.func @f(%a: f32, %b: f32) -> (f32, f32) {
  %0 = arith.subf %b, %b fastmath<reassoc> : f32
  %1 = arith.mulf %0, %a fastmath<reassoc> : f32
  return %0, %1 : f32, f32
}
// ----- licensed
func.func @f(%a: f32, %b: f32) -> (f32, f32) {
  %0 = arith.subf %b, %b fastmath<reassoc> : f32
  return %0, %0 : f32, f32
}
// ===== an op that stays makes no regrouping of a lone one
func.func @f(%a: f32, %b: f32) -> f32 {
  %z = arith.constant 0.0 : f32
  %0 = arith.mulf %a, %b fastmath<reassoc> : f32
  %1 = arith.addf %0, %z fastmath<reassoc> : f32
  return %1 : f32
}
// ----- undecided
func.func @f(%a: f32, %b: f32) -> f32 {
  %0 = arith.mulf %a, %b fastmath<reassoc> : f32
  return %0 : f32
}
// ===== an infinity is an input like any other
func.func @f(%a: f32, %b: f32) -> f32 {
  %k = arith.constant 0x7f800000 : f32
  %0 = arith.addf %a, %k fastmath<reassoc> : f32
  %1 = arith.addf %0, %b fastmath<reassoc> : f32
  %2 = arith.subf %1, %0 fastmath<reassoc> : f32
  return %2 : f32
}
// ----- licensed
func.func @f(%a: f32, %b: f32) -> f32 {
  return %b : f32
}
