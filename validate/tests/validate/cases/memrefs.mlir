// ===== a subview that drops a dimension
func.func @f(%m: memref<8x6xi32>, %i: index) -> i32 {
  %s = memref.subview %m[1, 4] [3, 1] [2, 1] : memref<8x6xi32> to memref<3xi32, strided<[12], offset: 10>>
  %r = memref.load %s[%i] : memref<3xi32, strided<[12], offset: 10>>
  return %r : i32
}
// ----- proved
func.func @f(%m: memref<8x6xi32>, %i: index) -> i32 {
  %r = affine.load %m[%i * 2 + 1, 4] : memref<8x6xi32>
  return %r : i32
}
// ----- refuted value
func.func @f(%m: memref<8x6xi32>, %i: index) -> i32 {
  %r = affine.load %m[%i + 1, 4] : memref<8x6xi32>
  return %r : i32
}
// ===== a subview has bounds of its own
func.func @f(%m: memref<8x6xi32>, %i: index) -> i32 {
  %r = affine.load %m[%i * 2 + 1, 4] : memref<8x6xi32>
  return %r : i32
}
// ----- refuted ub
func.func @f(%m: memref<8x6xi32>, %i: index) -> i32 {
  %s = memref.subview %m[1, 4] [3, 1] [2, 1] : memref<8x6xi32> to memref<3xi32, strided<[12], offset: 10>>
  %r = memref.load %s[%i] : memref<3xi32, strided<[12], offset: 10>>
  return %r : i32
}
// ===== a subview of dynamic strides
func.func @f(%m: memref<?x?xi32>, %i: index, %j: index) -> i32 {
  %s = memref.subview %m[%i, %j] [2, 2] [1, 1] : memref<?x?xi32> to memref<2x2xi32, strided<[?, 1], offset: ?>>
  %r = affine.load %s[1, 0] : memref<2x2xi32, strided<[?, 1], offset: ?>>
  return %r : i32
}
// ----- proved
func.func @f(%m: memref<?x?xi32>, %i: index, %j: index) -> i32 {
  %r = affine.load %m[%i + 1, %j] : memref<?x?xi32>
  return %r : i32
}
// ----- refuted value
func.func @f(%m: memref<?x?xi32>, %i: index, %j: index) -> i32 {
  %r = affine.load %m[%i, %j + 1] : memref<?x?xi32>
  return %r : i32
}
// ===== a collapsed shape
func.func @f(%m: memref<8x6xi32>, %i: index) -> i32 {
  %s = memref.collapse_shape %m [[0, 1]] : memref<8x6xi32> into memref<48xi32>
  %r = memref.load %s[%i] : memref<48xi32>
  return %r : i32
}
// ----- proved
func.func @f(%m: memref<8x6xi32>, %i: index) -> i32 {
  %r = affine.load %m[%i floordiv 6, %i mod 6] : memref<8x6xi32>
  return %r : i32
}
// ----- refuted value
func.func @f(%m: memref<8x6xi32>, %i: index) -> i32 {
  %r = affine.load %m[%i mod 8, %i floordiv 8] : memref<8x6xi32>
  return %r : i32
}
// ===== an expanded shape, transposed
func.func @f(%m: memref<8x6xi32>, %i: index) -> i32 {
  %e = memref.expand_shape %m [[0], [1, 2]] output_shape [8, 2, 3] : memref<8x6xi32> into memref<8x2x3xi32>
  %t = memref.transpose %e (a, b, c) -> (c, a, b) : memref<8x2x3xi32> to memref<3x8x2xi32, strided<[1, 6, 3]>>
  %r = affine.load %t[2, %i, 1] : memref<3x8x2xi32, strided<[1, 6, 3]>>
  return %r : i32
}
// ----- proved
func.func @f(%m: memref<8x6xi32>, %i: index) -> i32 {
  %r = affine.load %m[%i, 5] : memref<8x6xi32>
  return %r : i32
}
// ----- refuted value
func.func @f(%m: memref<8x6xi32>, %i: index) -> i32 {
  %r = affine.load %m[%i, 3] : memref<8x6xi32>
  return %r : i32
}
// ===== a memref is rebuilt from its numbers
func.func @f(%m: memref<?x?xi32>) -> memref<?x?xi32, strided<[?, ?], offset: ?>> {
  %r = memref.cast %m : memref<?x?xi32> to memref<?x?xi32, strided<[?, ?], offset: ?>>
  return %r : memref<?x?xi32, strided<[?, ?], offset: ?>>
}
// ----- proved
func.func @f(%m: memref<?x?xi32>) -> memref<?x?xi32, strided<[?, ?], offset: ?>> {
  %b, %o, %n:2, %s:2 = memref.extract_strided_metadata %m : memref<?x?xi32> -> memref<i32>, index, index, index, index, index
  %r = memref.reinterpret_cast %b to offset: [%o], sizes: [%n#0, %n#1], strides: [%s#0, %s#1] : memref<i32> to memref<?x?xi32, strided<[?, ?], offset: ?>>
  return %r : memref<?x?xi32, strided<[?, ?], offset: ?>>
}
// ----- refuted
func.func @f(%m: memref<?x?xi32>) -> memref<?x?xi32, strided<[?, ?], offset: ?>> {
  %b, %o, %n:2, %s:2 = memref.extract_strided_metadata %m : memref<?x?xi32> -> memref<i32>, index, index, index, index, index
  %r = memref.reinterpret_cast %b to offset: [%o], sizes: [%n#0, %n#1], strides: [%s#1, %s#0] : memref<i32> to memref<?x?xi32, strided<[?, ?], offset: ?>>
  return %r : memref<?x?xi32, strided<[?, ?], offset: ?>>
}
// ===== the size of an allocation
func.func @f(%a: index, %b: index) -> index {
  %c1 = arith.constant 1 : index
  %m = memref.alloc(%a, %b) : memref<?x?xi32>
  %r = memref.dim %m, %c1 : memref<?x?xi32>
  return %r : index
}
// ----- proved
func.func @f(%a: index, %b: index) -> index {
  return %b : index
}
// ----- refuted value
func.func @f(%a: index, %b: index) -> index {
  return %a : index
}
// ===== a cast asserts a size
func.func @f(%m: memref<?xi32>) {
  return
}
// ----- refuted ub
func.func @f(%m: memref<?xi32>) {
  %r = memref.cast %m : memref<?xi32> to memref<4xi32>
  %x = affine.load %r[0] : memref<4xi32>
  return
}
// ===== a copy into a temporary
func.func @f(%m: memref<8x6xi32>, %i: index) -> i32 {
  %t = memref.alloca() : memref<8x6xi32>
  memref.copy %m, %t : memref<8x6xi32> to memref<8x6xi32>
  %r = affine.load %t[%i, 2] : memref<8x6xi32>
  return %r : i32
}
// ----- proved
func.func @f(%m: memref<8x6xi32>, %i: index) -> i32 {
  %r = affine.load %m[%i, 2] : memref<8x6xi32>
  return %r : i32
}
// ----- refuted value
func.func @f(%m: memref<8x6xi32>, %i: index) -> i32 {
  %r = affine.load %m[%i, 3] : memref<8x6xi32>
  return %r : i32
}
// ===== an access may claim less alignment, but no more
func.func @f(%m: memref<8xi32>, %i: index) -> i32 {
  %r = memref.load %m[%i] {alignment = 8} : memref<8xi32>
  return %r : i32
}
// ----- proved
func.func @f(%m: memref<8xi32>, %i: index) -> i32 {
  %r = memref.load %m[%i] {alignment = 4} : memref<8xi32>
  return %r : i32
}
// ----- refuted ub
func.func @f(%m: memref<8xi32>, %i: index) -> i32 {
  %r = memref.load %m[%i] {alignment = 16} : memref<8xi32>
  return %r : i32
}
// ===== an update gives the old value
func.func @f(%a: i32, %b: i32) -> (i32, i32) {
  %m = memref.alloca() : memref<i32>
  memref.store %a, %m[] : memref<i32>
  %old = memref.atomic_rmw addi %b, %m[] : (i32, memref<i32>) -> i32
  %new = memref.load %m[] : memref<i32>
  return %old, %new : i32, i32
}
// ----- proved
func.func @f(%a: i32, %b: i32) -> (i32, i32) {
  %s = arith.addi %a, %b : i32
  return %a, %s : i32, i32
}
// ----- refuted value
func.func @f(%a: i32, %b: i32) -> (i32, i32) {
  %s = arith.addi %a, %b : i32
  return %s, %s : i32, i32
}
