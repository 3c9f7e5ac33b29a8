// ===== arguments may alias
func.func @f(%p: memref<4xi32>, %q: memref<4xi32>, %a: i32, %b: i32) -> i32 {
  affine.store %a, %p[0] : memref<4xi32>
  affine.store %b, %q[1] : memref<4xi32>
  %r = affine.load %p[0] : memref<4xi32>
  return %r : i32
}
// ----- refuted: %q[1] is %p[0]
func.func @f(%p: memref<4xi32>, %q: memref<4xi32>, %a: i32, %b: i32) -> i32 {
  affine.store %a, %p[0] : memref<4xi32>
  affine.store %b, %q[1] : memref<4xi32>
  return %a : i32
}
// ----- proved --no-alias-args
func.func @f(%p: memref<4xi32>, %q: memref<4xi32>, %a: i32, %b: i32) -> i32 {
  affine.store %b, %q[1] : memref<4xi32>
  affine.store %a, %p[0] : memref<4xi32>
  return %a : i32
}
// ----- refuted --no-alias-args
func.func @f(%p: memref<4xi32>, %q: memref<4xi32>, %a: i32, %b: i32) -> i32 {
  affine.store %b, %q[1] : memref<4xi32>
  return %a : i32
}
// ===== an allocation aliases nothing
func.func @f(%q: memref<4xi32>, %a: i32, %b: i32) -> i32 {
  %p = memref.alloc() : memref<4xi32>
  affine.store %a, %p[0] : memref<4xi32>
  affine.store %b, %q[1] : memref<4xi32>
  %r = affine.load %p[0] : memref<4xi32>
  memref.dealloc %p : memref<4xi32>
  return %r : i32
}
// ----- proved
func.func @f(%q: memref<4xi32>, %a: i32, %b: i32) -> i32 {
  affine.store %b, %q[1] : memref<4xi32>
  return %a : i32
}
// ----- refuted: %q[1]
func.func @f(%q: memref<4xi32>, %a: i32, %b: i32) -> i32 {
  return %a : i32
}
// ----- refuted ub
func.func @f(%q: memref<4xi32>, %a: i32, %b: i32) -> i32 {
  %p = memref.alloc() : memref<4xi32>
  affine.store %a, %p[0] : memref<4xi32>
  affine.store %b, %q[1] : memref<4xi32>
  memref.dealloc %p : memref<4xi32>
  %r = affine.load %p[0] : memref<4xi32>
  return %r : i32
}
// ===== a load may be out of bounds
func.func @f(%m: memref<?xi8>, %i: index, %c: i1, %a: i8) -> i8 {
  %r = scf.if %c -> i8 {
    %x = memref.load %m[%i] : memref<?xi8>
    scf.yield %x : i8
  } else {
    scf.yield %a : i8
  }
  return %r : i8
}
// ----- refuted ub
func.func @f(%m: memref<?xi8>, %i: index, %c: i1, %a: i8) -> i8 {
  %x = memref.load %m[%i] : memref<?xi8>
  %r = arith.select %c, %x, %a : i8
  return %r : i8
}
// ===== a buffer that is returned
func.func @f(%a: i8) -> (memref<2xi8>, memref<2xi8>) {
  %p = memref.alloc() : memref<2xi8>
  %q = memref.alloc() : memref<2xi8>
  affine.store %a, %p[0] : memref<2xi8>
  affine.store %a, %q[0] : memref<2xi8>
  return %p, %q : memref<2xi8>, memref<2xi8>
}
// ----- proved
func.func @f(%a: i8) -> (memref<2xi8>, memref<2xi8>) {
  %q = memref.alloc() : memref<2xi8>
  %p = memref.alloc() : memref<2xi8>
  affine.store %a, %q[0] : memref<2xi8>
  affine.store %a, %p[0] : memref<2xi8>
  return %p, %q : memref<2xi8>, memref<2xi8>
}
// ----- refuted: the allocation
func.func @f(%a: i8) -> (memref<2xi8>, memref<2xi8>) {
  %p = memref.alloc() : memref<2xi8>
  affine.store %a, %p[0] : memref<2xi8>
  return %p, %p : memref<2xi8>, memref<2xi8>
}
// ----- refuted
func.func @f(%a: i8) -> (memref<2xi8>, memref<2xi8>) {
  %p = memref.alloc() : memref<2xi8>
  %q = memref.alloc() : memref<2xi8>
  %b = arith.addi %a, %a : i8
  affine.store %a, %p[0] : memref<2xi8>
  affine.store %b, %q[0] : memref<2xi8>
  return %p, %q : memref<2xi8>, memref<2xi8>
}
// ----- refuted
func.func @f(%a: i8) -> (memref<2xi8>, memref<2xi8>) {
  %p = memref.alloc() : memref<2xi8>
  %q = memref.alloca() : memref<2xi8>
  affine.store %a, %p[0] : memref<2xi8>
  affine.store %a, %q[0] : memref<2xi8>
  return %p, %q : memref<2xi8>, memref<2xi8>
}
// ----- refuted
func.func @f(%a: i8) -> (memref<2xi8>, memref<2xi8>) {
  %p = memref.alloc() : memref<2xi8>
  %q = memref.alloc() : memref<2xi8>
  affine.store %a, %p[0] : memref<2xi8>
  affine.store %a, %q[0] : memref<2xi8>
  memref.dealloc %q : memref<2xi8>
  return %p, %q : memref<2xi8>, memref<2xi8>
}
// ===== the size of a buffer that is returned
func.func @f() -> memref<2xi8, strided<[1], offset: ?>> {
  %p = memref.alloc() : memref<4xi8>
  %r = memref.reinterpret_cast %p to offset: [0], sizes: [2], strides: [1] : memref<4xi8> to memref<2xi8, strided<[1]>>
  %s = memref.cast %r : memref<2xi8, strided<[1]>> to memref<2xi8, strided<[1], offset: ?>>
  return %s : memref<2xi8, strided<[1], offset: ?>>
}
// ----- refuted
func.func @f() -> memref<2xi8, strided<[1], offset: ?>> {
  %p = memref.alloc() : memref<4xi8>
  %r = memref.subview %p[1] [2] [1] : memref<4xi8> to memref<2xi8, strided<[1], offset: 1>>
  %s = memref.cast %r : memref<2xi8, strided<[1], offset: 1>> to memref<2xi8, strided<[1], offset: ?>>
  return %s : memref<2xi8, strided<[1], offset: ?>>
}
// ===== globals
memref.global "private" constant @table : memref<3xi8> = dense<[3, 5, 8]>
memref.global @state : memref<i8> = dense<0>
func.func @f(%m: memref<i8>, %a: i8) -> (i8, i8) {
  %table = memref.get_global @table : memref<3xi8>
  %state = memref.get_global @state : memref<i8>
  memref.store %a, %m[] : memref<i8>
  %x = affine.load %table[2] : memref<3xi8>
  %y = memref.load %state[] : memref<i8>
  return %x, %y : i8, i8
}
// ----- proved
memref.global @state : memref<i8> = dense<0>
func.func @f(%m: memref<i8>, %a: i8) -> (i8, i8) {
  %state = memref.get_global @state : memref<i8>
  memref.store %a, %m[] : memref<i8>
  %x = arith.constant 8 : i8
  %y = memref.load %state[] : memref<i8>
  return %x, %y : i8, i8
}
// ----- refuted
memref.global @state : memref<i8> = dense<0>
func.func @f(%m: memref<i8>, %a: i8) -> (i8, i8) {
  %state = memref.get_global @state : memref<i8>
  %y = memref.load %state[] : memref<i8>
  memref.store %a, %m[] : memref<i8>
  %x = arith.constant 8 : i8
  return %x, %y : i8, i8
}
// ===== a private global that changes between calls
memref.global "private" @count : memref<i8> = dense<0>
func.func @f() -> i8 {
  %count = memref.get_global @count : memref<i8>
  %x = memref.load %count[] : memref<i8>
  return %x : i8
}
// ----- unsupported
memref.global "private" @count : memref<i8> = dense<1>
func.func @f() -> i8 {
  %count = memref.get_global @count : memref<i8>
  %x = memref.load %count[] : memref<i8>
  return %x : i8
}
// ===== the alignment of a buffer that is returned
func.func @f() -> memref<2xi8> {
  %p = memref.alloc() {alignment = 16} : memref<2xi8>
  return %p : memref<2xi8>
}
// ----- proved
func.func @f() -> memref<2xi8> {
  %p = memref.alloc() {alignment = 64} : memref<2xi8>
  return %p : memref<2xi8>
}
// ----- refuted: the alignment
func.func @f() -> memref<2xi8> {
  %p = memref.alloc() : memref<2xi8>
  return %p : memref<2xi8>
}
