// ===== an element that was just inserted
func.func @f(%t: tensor<?xi32>, %v: i32, %i: index, %j: index) -> i32 {
  %u = tensor.insert %v into %t[%i] : tensor<?xi32>
  %r = tensor.extract %u[%j] : tensor<?xi32>
  return %r : i32
}
// ----- proved
func.func @f(%t: tensor<?xi32>, %v: i32, %i: index, %j: index) -> i32 {
  %o = tensor.extract %t[%j] : tensor<?xi32>
  %s = arith.cmpi eq, %i, %j : index
  %r = arith.select %s, %v, %o : i32
  return %r : i32
}
// ----- refuted value
func.func @f(%t: tensor<?xi32>, %v: i32, %i: index, %j: index) -> i32 {
  return %v : i32
}
// ===== an index out of bounds is undefined behaviour
func.func @f(%t: tensor<?xi32>, %i: index) -> index {
  %c0 = arith.constant 0 : index
  %v = tensor.extract %t[%i] : tensor<?xi32>
  %d = tensor.dim %t, %c0 : tensor<?xi32>
  %r = arith.minui %i, %d : index
  return %r : index
}
// ----- proved
func.func @f(%t: tensor<?xi32>, %i: index) -> index {
  return %i : index
}
// ----- refuted ub
func.func @f(%t: tensor<?xi32>, %i: index) -> index {
  %c1 = arith.constant 1 : index
  %j = arith.addi %i, %c1 : index
  %v = tensor.extract %t[%j] : tensor<?xi32>
  return %i : index
}
// ===== a cast must not state a wrong size
func.func @f(%t: tensor<?xi32>) -> tensor<?xi32> {
  return %t : tensor<?xi32>
}
// ----- refuted ub
func.func @f(%t: tensor<?xi32>) -> tensor<?xi32> {
  %s = tensor.cast %t : tensor<?xi32> to tensor<4xi32>
  %r = tensor.cast %s : tensor<4xi32> to tensor<?xi32>
  return %r : tensor<?xi32>
}
// ===== an empty tensor has only a shape
func.func @f(%n: index, %v: i32) -> tensor<?xi32> {
  %r = tensor.empty(%n) : tensor<?xi32>
  return %r : tensor<?xi32>
}
// ----- proved
func.func @f(%n: index, %v: i32) -> tensor<?xi32> {
  %r = tensor.splat %v[%n] : tensor<?xi32>
  return %r : tensor<?xi32>
}
// ----- refuted value
func.func @f(%n: index, %v: i32) -> tensor<?xi32> {
  %c1 = arith.constant 1 : index
  %r = tensor.empty(%c1) : tensor<?xi32>
  return %r : tensor<?xi32>
}
// ===== what an empty tensor holds is not relied on
func.func @f(%n: index, %v: i32) -> tensor<?xi32> {
  %r = tensor.splat %v[%n] : tensor<?xi32>
  return %r : tensor<?xi32>
}
// ----- refuted
func.func @f(%n: index, %v: i32) -> tensor<?xi32> {
  %r = tensor.empty(%n) : tensor<?xi32>
  return %r : tensor<?xi32>
}
// ===== a generated tensor
func.func @f(%n: index) -> tensor<?x2xindex> {
  %r = tensor.generate %n {
  ^bb0(%i: index, %j: index):
    %v = arith.addi %i, %j : index
    tensor.yield %v : index
  } : tensor<?x2xindex>
  return %r : tensor<?x2xindex>
}
// ----- proved
func.func @f(%n: index) -> tensor<?x2xindex> {
  %r = tensor.generate %n {
  ^bb0(%i: index, %j: index):
    %v = arith.addi %j, %i : index
    tensor.yield %v : index
  } : tensor<?x2xindex>
  return %r : tensor<?x2xindex>
}
// ----- refuted value
func.func @f(%n: index) -> tensor<?x2xindex> {
  %r = tensor.generate %n {
  ^bb0(%i: index, %j: index):
    %v = arith.ori %j, %i : index
    tensor.yield %v : index
  } : tensor<?x2xindex>
  return %r : tensor<?x2xindex>
}
// ===== elements are in row-major order
func.func @f(%a: i8, %b: i8, %c: i8) -> i8 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %t = tensor.from_elements %a, %b, %c, %a : tensor<2x2xi8>
  %r = tensor.extract %t[%c1, %c0] : tensor<2x2xi8>
  return %r : i8
}
// ----- proved
func.func @f(%a: i8, %b: i8, %c: i8) -> i8 {
  return %c : i8
}
// ----- refuted value
func.func @f(%a: i8, %b: i8, %c: i8) -> i8 {
  return %b : i8
}
// ===== a bitcast
func.func @f(%t: tensor<?xf32>) -> tensor<?xi32> {
  %r = tensor.bitcast %t : tensor<?xf32> to tensor<?xi32>
  return %r : tensor<?xi32>
}
// ----- proved
func.func @f(%t: tensor<?xf32>) -> tensor<?xi32> {
  %r = arith.bitcast %t : tensor<?xf32> to tensor<?xi32>
  return %r : tensor<?xi32>
}
// ----- refuted
func.func @f(%t: tensor<?xf32>) -> tensor<?xi32> {
  %r = arith.fptosi %t : tensor<?xf32> to tensor<?xi32>
  return %r : tensor<?xi32>
}
// ===== a slice of a slice
func.func @f(%t: tensor<?x?xi32>, %i: index) -> tensor<3xi32> {
  %s = tensor.extract_slice %t[%i, 1] [2, 8] [1, 2] : tensor<?x?xi32> to tensor<2x8xi32>
  %r = tensor.extract_slice %s[0, 2] [1, 3] [1, 2] : tensor<2x8xi32> to tensor<3xi32>
  return %r : tensor<3xi32>
}
// ----- proved
func.func @f(%t: tensor<?x?xi32>, %i: index) -> tensor<3xi32> {
  %r = tensor.extract_slice %t[%i, 5] [1, 3] [1, 4] : tensor<?x?xi32> to tensor<3xi32>
  return %r : tensor<3xi32>
}
// ----- refuted value
func.func @f(%t: tensor<?x?xi32>, %i: index) -> tensor<3xi32> {
  %r = tensor.extract_slice %t[%i, 3] [1, 3] [1, 4] : tensor<?x?xi32> to tensor<3xi32>
  return %r : tensor<3xi32>
}
// ----- refuted
func.func @f(%t: tensor<?x?xi32>, %i: index) -> tensor<3xi32> {
  %r = tensor.extract_slice %t[%i, 8] [1, 3] [1, 4] : tensor<?x?xi32> to tensor<3xi32>
  return %r : tensor<3xi32>
}
// ===== a slice that is put back
func.func @f(%t: tensor<?xi32>, %i: index, %n: index) -> tensor<?xi32> {
  %s = tensor.extract_slice %t[%i] [%n] [1] : tensor<?xi32> to tensor<?xi32>
  %r = tensor.insert_slice %s into %t[%i] [%n] [1] : tensor<?xi32> into tensor<?xi32>
  return %r : tensor<?xi32>
}
// ----- proved
func.func @f(%t: tensor<?xi32>, %i: index, %n: index) -> tensor<?xi32> {
  return %t : tensor<?xi32>
}
// ----- refuted value
func.func @f(%t: tensor<?xi32>, %i: index, %n: index) -> tensor<?xi32> {
  %s = tensor.extract_slice %t[%i] [%n] [1] : tensor<?xi32> to tensor<?xi32>
  %r = tensor.insert_slice %s into %t[0] [%n] [1] : tensor<?xi32> into tensor<?xi32>
  return %r : tensor<?xi32>
}
// ===== a strided insertion leaves the gaps
func.func @f(%t: tensor<1000xi32>, %s: tensor<300xi32>) -> tensor<300xi32> {
  %u = tensor.insert_slice %s into %t[1] [300] [3] : tensor<300xi32> into tensor<1000xi32>
  %r = tensor.extract_slice %u[2] [300] [3] : tensor<1000xi32> to tensor<300xi32>
  return %r : tensor<300xi32>
}
// ----- proved
func.func @f(%t: tensor<1000xi32>, %s: tensor<300xi32>) -> tensor<300xi32> {
  %r = tensor.extract_slice %t[2] [300] [3] : tensor<1000xi32> to tensor<300xi32>
  return %r : tensor<300xi32>
}
// ----- refuted value
func.func @f(%t: tensor<1000xi32>, %s: tensor<300xi32>) -> tensor<300xi32> {
  return %s : tensor<300xi32>
}
// ===== a collapse undoes an expansion
func.func @f(%t: tensor<?xi32>, %n: index, %m: index) -> tensor<?xi32> {
  %e = tensor.expand_shape %t [[0, 1]] output_shape [%n, %m] : tensor<?xi32> into tensor<?x?xi32>
  %r = tensor.collapse_shape %e [[0, 1]] : tensor<?x?xi32> into tensor<?xi32>
  return %r : tensor<?xi32>
}
// ----- proved
func.func @f(%t: tensor<?xi32>, %n: index, %m: index) -> tensor<?xi32> {
  return %t : tensor<?xi32>
}
// ===== a reshape is no transposition
func.func @f(%t: tensor<30x50xi32>) -> tensor<50x30xi32> {
  %s = arith.constant dense<[50, 30]> : tensor<2xi32>
  %r = tensor.reshape %t(%s) : (tensor<30x50xi32>, tensor<2xi32>) -> tensor<50x30xi32>
  return %r : tensor<50x30xi32>
}
// ----- proved
func.func @f(%t: tensor<30x50xi32>) -> tensor<50x30xi32> {
  %c = tensor.collapse_shape %t [[0, 1]] : tensor<30x50xi32> into tensor<1500xi32>
  %r = tensor.expand_shape %c [[0, 1]] output_shape [50, 30] : tensor<1500xi32> into tensor<50x30xi32>
  return %r : tensor<50x30xi32>
}
// ----- refuted value
func.func @f(%t: tensor<30x50xi32>) -> tensor<50x30xi32> {
  %r = tosa.transpose %t {perms = array<i32: 1, 0>} : (tensor<30x50xi32>) -> tensor<50x30xi32>
  return %r : tensor<50x30xi32>
}
// ===== padding is a concatenation
func.func @f(%t: tensor<?xi32>, %v: i32) -> tensor<?xi32> {
  %r = tensor.pad %t low[2] high[1] {
  ^bb0(%i: index):
    tensor.yield %v : i32
  } : tensor<?xi32> to tensor<?xi32>
  return %r : tensor<?xi32>
}
// ----- proved
func.func @f(%t: tensor<?xi32>, %v: i32) -> tensor<?xi32> {
  %a = tensor.splat %v : tensor<2xi32>
  %b = tensor.splat %v : tensor<1xi32>
  %r = tensor.concat dim(0) %a, %t, %b : (tensor<2xi32>, tensor<?xi32>, tensor<1xi32>) -> tensor<?xi32>
  return %r : tensor<?xi32>
}
// ----- refuted value
func.func @f(%t: tensor<?xi32>, %v: i32) -> tensor<?xi32> {
  %a = tensor.splat %v : tensor<1xi32>
  %b = tensor.splat %v : tensor<2xi32>
  %r = tensor.concat dim(0) %a, %t, %b : (tensor<1xi32>, tensor<?xi32>, tensor<2xi32>) -> tensor<?xi32>
  return %r : tensor<?xi32>
}
// ===== a tensor keeps what its buffer held
func.func @f(%m: memref<?xi32>, %i: index, %j: index) -> i32 {
  %t = bufferization.to_tensor %m : memref<?xi32> to tensor<?xi32>
  %r = tensor.extract %t[%i] : tensor<?xi32>
  return %r : i32
}
// ----- proved
func.func @f(%m: memref<?xi32>, %i: index, %j: index) -> i32 {
  %r = memref.load %m[%i] : memref<?xi32>
  return %r : i32
}
// ----- refuted
func.func @f(%m: memref<?xi32>, %i: index, %j: index) -> i32 {
  %r = memref.load %m[%j] : memref<?xi32>
  return %r : i32
}
// ===== a tensor's buffer must not be written
func.func @f(%t: tensor<?xi32>, %i: index, %v: i32) -> i32 {
  %r = tensor.extract %t[%i] : tensor<?xi32>
  return %r : i32
}
// ----- proved
func.func @f(%t: tensor<?xi32>, %i: index, %v: i32) -> i32 {
  %m = bufferization.to_buffer %t : tensor<?xi32> to memref<?xi32>
  %r = memref.load %m[%i] : memref<?xi32>
  return %r : i32
}
// ----- undecided
func.func @f(%t: tensor<?xi32>, %i: index, %v: i32) -> i32 {
  %m = bufferization.to_buffer %t : tensor<?xi32> to memref<?xi32>
  %r = memref.load %m[%i] : memref<?xi32>
  memref.store %v, %m[%i] : memref<?xi32>
  return %r : i32
}
// ===== a clone may be its operand
func.func @f(%m: memref<4xi32>, %i: index) -> i32 {
  %c = bufferization.clone %m : memref<4xi32> to memref<4xi32>
  %r = memref.load %c[%i] : memref<4xi32>
  memref.dealloc %c : memref<4xi32>
  return %r : i32
}
// ----- proved
func.func @f(%m: memref<4xi32>, %i: index) -> i32 {
  %r = memref.load %m[%i] : memref<4xi32>
  return %r : i32
}
// ===== a bitcast, which MLIR cannot lower
func.func @f(%t: tensor<?xf32>) -> tensor<?xi32> {
  %r = tensor.bitcast %t : tensor<?xf32> to tensor<?xi32>
  return %r : tensor<?xi32>
}
// ----- proved
func.func @f(%t: tensor<?xf32>) -> tensor<?xi32> {
  %r = arith.bitcast %t : tensor<?xf32> to tensor<?xi32>
  return %r : tensor<?xi32>
}
// ----- refuted
func.func @f(%t: tensor<?xf32>) -> tensor<?xi32> {
  %r = arith.fptosi %t : tensor<?xf32> to tensor<?xi32>
  return %r : tensor<?xi32>
}
