// ===== a dynamic size may be 1, and broadcast
func.func @f(%x: tensor<?xi32>, %y: tensor<?xi32>) -> tensor<?xi32> {
  %d = tosa.bitwise_and %x, %y : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
  %r = tosa.bitwise_or %d, %x : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
  return %r : tensor<?xi32>
}
// ----- refuted value: size 0 of the result
func.func @f(%x: tensor<?xi32>, %y: tensor<?xi32>) -> tensor<?xi32> {
  return %x : tensor<?xi32>
}
// ----- proved
func.func @f(%x: tensor<?xi32>, %y: tensor<?xi32>) -> tensor<?xi32> {
  %d = tosa.bitwise_or %y, %x : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
  %r = tosa.bitwise_and %x, %d : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
  return %r : tensor<?xi32>
}
// ----- refuted ub
func.func @f(%x: tensor<?xi32>, %y: tensor<?xi32>) -> tensor<?xi32> {
  %d = arith.andi %x, %y : tensor<?xi32>
  %r = arith.ori %d, %x : tensor<?xi32>
  return %r : tensor<?xi32>
}
// ===== an elementwise op needs equal sizes
func.func @f(%x: tensor<?xi32>, %y: tensor<?xi32>) -> tensor<?xi32> {
  %d = arith.andi %x, %y : tensor<?xi32>
  %r = arith.ori %d, %x : tensor<?xi32>
  return %r : tensor<?xi32>
}
// ----- proved
func.func @f(%x: tensor<?xi32>, %y: tensor<?xi32>) -> tensor<?xi32> {
  return %x : tensor<?xi32>
}
// ===== equal lanes do not make equal sizes
func.func @f(%x: tensor<?xi32>, %y: tensor<?xi32>) -> tensor<?xi32> {
  %r = arith.xori %x, %x : tensor<?xi32>
  return %r : tensor<?xi32>
}
// ----- refuted value --no-poison-args: size 0
func.func @f(%x: tensor<?xi32>, %y: tensor<?xi32>) -> tensor<?xi32> {
  %r = arith.xori %y, %y : tensor<?xi32>
  return %r : tensor<?xi32>
}
// ===== a scalar chooses among tensors of any sizes
func.func @f(%c: i1, %x: tensor<?xi32>, %y: tensor<?xi32>) -> tensor<?xi32> {
  %s = arith.select %c, %x, %y : tensor<?xi32>
  %t = arith.xori %s, %s : tensor<?xi32>
  return %t : tensor<?xi32>
}
// ----- refuted value --no-poison-args: size 0
func.func @f(%c: i1, %x: tensor<?xi32>, %y: tensor<?xi32>) -> tensor<?xi32> {
  %r = arith.xori %x, %x : tensor<?xi32>
  return %r : tensor<?xi32>
}
// ----- proved
func.func @f(%c: i1, %x: tensor<?xi32>, %y: tensor<?xi32>) -> tensor<?xi32> {
  %a = arith.subi %x, %x : tensor<?xi32>
  %b = arith.subi %y, %y : tensor<?xi32>
  %r = arith.select %c, %a, %b : tensor<?xi32>
  return %r : tensor<?xi32>
}
// ===== nothing is divided in a tensor whose dynamic size is 0
func.func @f(%x: tensor<?xi32>, %a: i8) -> i8 {
  %z = arith.xori %x, %x : tensor<?xi32>
  %q = arith.divui %x, %z : tensor<?xi32>
  return %a : i8
}
// ----- refuted value
func.func @f(%x: tensor<?xi32>, %a: i8) -> i8 {
  %r = arith.addi %a, %a : i8
  return %r : i8
}
// ===== nothing is divided in a tensor whose static size is 0
func.func @f(%x: tensor<0xi32>, %a: i8) -> i8 {
  %z = arith.xori %x, %x : tensor<0xi32>
  %q = arith.divui %x, %z : tensor<0xi32>
  return %a : i8
}
// ----- refuted value
func.func @f(%x: tensor<0xi32>, %a: i8) -> i8 {
  %r = arith.addi %a, %a : i8
  return %r : i8
}
// ===== floats broadcast too
func.func @f(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %s = tosa.add %x, %x : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  %r = tosa.sub %s, %y : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}
// ----- proved
func.func @f(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %s = arith.addf %x, %x : tensor<?xf32>
  %r = tosa.sub %s, %y : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}
// ===== an unranked tensor
func.func @f(%x: tensor<*xi32>, %y: tensor<*xi32>) -> tensor<*xi32> {
  %d = tosa.add %x, %y : (tensor<*xi32>, tensor<*xi32>) -> tensor<*xi32>
  %r = tosa.sub %d, %y : (tensor<*xi32>, tensor<*xi32>) -> tensor<*xi32>
  return %r : tensor<*xi32>
}
// ----- unsupported: unranked
func.func @f(%x: tensor<*xi32>, %y: tensor<*xi32>) -> tensor<*xi32> {
  return %x : tensor<*xi32>
}
