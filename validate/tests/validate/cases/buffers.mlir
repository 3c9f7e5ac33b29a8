// ===== a constant that is returned
memref.global "private" constant @a : memref<2xi32> = dense<[1, 2]>
memref.global "private" constant @b : memref<2xi32> = dense<[3, 4]>
func.func @f() -> memref<2xi32> {
  %0 = memref.get_global @a : memref<2xi32>
  return %0 : memref<2xi32>
}
// ----- refuted
memref.global "private" constant @a : memref<2xi32> = dense<[1, 2]>
memref.global "private" constant @b : memref<2xi32> = dense<[3, 4]>
func.func @f() -> memref<2xi32> {
  %0 = memref.get_global @b : memref<2xi32>
  return %0 : memref<2xi32>
}
// ===== a constant that is handed to a call
memref.global "private" constant @a : memref<2xi32> = dense<[1, 2]>
memref.global "private" constant @b : memref<2xi32> = dense<[3, 4]>
func.func private @ext(memref<2xi32>)
func.func @f() {
  %0 = memref.get_global @a : memref<2xi32>
  call @ext(%0) : (memref<2xi32>) -> ()
  return
}
// ----- refuted
memref.global "private" constant @a : memref<2xi32> = dense<[1, 2]>
memref.global "private" constant @b : memref<2xi32> = dense<[3, 4]>
func.func private @ext(memref<2xi32>)
func.func @f() {
  %0 = memref.get_global @b : memref<2xi32>
  call @ext(%0) : (memref<2xi32>) -> ()
  return
}
// ===== a constant that a loop yields
memref.global "private" constant @a : memref<2xi32> = dense<[1, 2]>
memref.global "private" constant @b : memref<2xi32> = dense<[3, 4]>
func.func @f(%arg0: index, %arg1: memref<2xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = scf.for %arg2 = %c0 to %arg0 step %c1 iter_args(%arg3 = %arg1) -> (memref<2xi32>) {
    %2 = memref.get_global @a : memref<2xi32>
    scf.yield %2 : memref<2xi32>
  }
  %1 = memref.load %0[%c0] : memref<2xi32>
  return %1 : i32
}
// ----- refuted
memref.global "private" constant @a : memref<2xi32> = dense<[1, 2]>
memref.global "private" constant @b : memref<2xi32> = dense<[3, 4]>
func.func @f(%arg0: index, %arg1: memref<2xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = scf.for %arg2 = %c0 to %arg0 step %c1 iter_args(%arg3 = %arg1) -> (memref<2xi32>) {
    %2 = memref.get_global @b : memref<2xi32>
    scf.yield %2 : memref<2xi32>
  }
  %1 = memref.load %0[%c0] : memref<2xi32>
  return %1 : i32
}
// ===== no call changes a constant
memref.global "private" constant @a : memref<2xi32> = dense<[1, 2]>
func.func private @ext(memref<2xi32>)
func.func @f() -> i32 {
  %c0 = arith.constant 0 : index
  %0 = memref.get_global @a : memref<2xi32>
  call @ext(%0) : (memref<2xi32>) -> ()
  %1 = memref.load %0[%c0] : memref<2xi32>
  return %1 : i32
}
// ----- proved
memref.global "private" constant @a : memref<2xi32> = dense<[1, 2]>
func.func private @ext(memref<2xi32>)
func.func @f() -> i32 {
  %c0 = arith.constant 0 : index
  %0 = memref.get_global @a : memref<2xi32>
  call @ext(%0) : (memref<2xi32>) -> ()
  %c1_i32 = arith.constant 1 : i32
  return %c1_i32 : i32
}
// ===== a copy of a constant may be written
memref.global "private" constant @a : memref<2xi32> = dense<[1, 2]>
memref.global "private" constant @b : memref<2xi32> = dense<[3, 4]>
func.func @f() -> memref<2xi32> {
  %0 = memref.get_global @a : memref<2xi32>
  %alloc = memref.alloc() : memref<2xi32>
  memref.copy %0, %alloc : memref<2xi32> to memref<2xi32>
  return %alloc : memref<2xi32>
}
// ----- refuted: writability
memref.global "private" constant @a : memref<2xi32> = dense<[1, 2]>
memref.global "private" constant @b : memref<2xi32> = dense<[3, 4]>
func.func @f() -> memref<2xi32> {
  %0 = memref.get_global @a : memref<2xi32>
  %alloc = memref.alloc() : memref<2xi32>
  memref.copy %0, %alloc : memref<2xi32> to memref<2xi32>
  return %0 : memref<2xi32>
}
// ===== a buffer that is kept outlives the function
func.func private @keep(memref<i32>)
func.func @f() {
  %alloc = memref.alloc() : memref<i32>
  call @keep(%alloc) : (memref<i32>) -> ()
  return
}
// ----- refuted
func.func private @keep(memref<i32>)
func.func @f() {
  %alloca = memref.alloca() : memref<i32>
  call @keep(%alloca) : (memref<i32>) -> ()
  return
}
// ===== a buffer that is kept outlives a scope
func.func private @keep(memref<i32>)
func.func private @use()
func.func @f(%arg0: i32) {
  %alloca = memref.alloca() : memref<i32>
  memref.store %arg0, %alloca[] : memref<i32>
  call @keep(%alloca) : (memref<i32>) -> ()
  call @use() : () -> ()
  return
}
// ----- refuted
func.func private @keep(memref<i32>)
func.func private @use()
func.func @f(%arg0: i32) {
  memref.alloca_scope  {
    %alloca = memref.alloca() : memref<i32>
    memref.store %arg0, %alloca[] : memref<i32>
    func.call @keep(%alloca) : (memref<i32>) -> ()
  }
  call @use() : () -> ()
  return
}
// ===== each iteration has a buffer of its own
func.func private @keep(memref<i32>)
func.func @f(%arg0: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %arg1 = %c0 to %arg0 step %c1 {
    %alloc = memref.alloc() : memref<i32>
    func.call @keep(%alloc) : (memref<i32>) -> ()
  }
  return
}
// ----- refuted
func.func private @keep(memref<i32>)
func.func @f(%arg0: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %alloc = memref.alloc() : memref<i32>
  scf.for %arg1 = %c0 to %arg0 step %c1 {
    func.call @keep(%alloc) : (memref<i32>) -> ()
  }
  return
}
// ===== a buffer that a loop yields outlives it
func.func @f(%arg0: index, %arg1: memref<i32>, %arg2: i32) -> memref<i32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = scf.for %arg3 = %c0 to %arg0 step %c1 iter_args(%arg4 = %arg1) -> (memref<i32>) {
    %alloc = memref.alloc() : memref<i32>
    memref.store %arg2, %alloc[] : memref<i32>
    scf.yield %alloc : memref<i32>
  }
  return %0 : memref<i32>
}
// ----- refuted
func.func @f(%arg0: index, %arg1: memref<i32>, %arg2: i32) -> memref<i32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = scf.for %arg3 = %c0 to %arg0 step %c1 iter_args(%arg4 = %arg1) -> (memref<i32>) {
    %alloca = memref.alloca() : memref<i32>
    memref.store %arg2, %alloca[] : memref<i32>
    scf.yield %alloca : memref<i32>
  }
  return %0 : memref<i32>
}
// ===== each run of an unknown region has a buffer of its own
func.func @f(%arg0: i32) {
  "my.par"() ({
    %alloca = memref.alloca() : memref<i32>
    "my.use"(%alloca) : (memref<i32>) -> ()
    "my.end"() : () -> ()
  }) : () -> ()
  return
}
// ----- unsupported
func.func @f(%arg0: i32) {
  %alloca = memref.alloca() : memref<i32>
  "my.par"() ({
    "my.use"(%alloca) : (memref<i32>) -> ()
    "my.end"() : () -> ()
  }) : () -> ()
  return
}
// ===== an unknown region frees a buffer
func.func @f(%arg0: i32, %arg1: i32) -> i32 {
  %alloc = memref.alloc() : memref<i32>
  "my.loop"() ({
    memref.dealloc %alloc : memref<i32>
    "my.end"() : () -> ()
  }) : () -> ()
  return %arg0 : i32
}
// ----- unsupported
func.func @f(%arg0: i32, %arg1: i32) -> i32 {
  %alloc = memref.alloc() : memref<i32>
  "my.loop"() ({
    memref.dealloc %alloc : memref<i32>
    "my.end"() : () -> ()
  }) : () -> ()
  %0 = memref.load %alloc[] : memref<i32>
  return %arg0 : i32
}
// ===== a loop that swaps two private buffers
func.func @f(%arg0: index, %arg1: i32, %arg2: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %alloca = memref.alloca() : memref<i32>
  %alloca_0 = memref.alloca() : memref<i32>
  memref.store %arg1, %alloca[] : memref<i32>
  memref.store %arg1, %alloca_0[] : memref<i32>
  %0:2 = scf.for %arg3 = %c0 to %arg0 step %c1 iter_args(%arg4 = %alloca, %arg5 = %alloca_0) -> (memref<i32>, memref<i32>) {
    scf.yield %arg5, %arg4 : memref<i32>, memref<i32>
  }
  %1 = memref.load %0#0[] : memref<i32>
  memref.store %arg2, %0#0[] : memref<i32>
  %2 = memref.load %alloca[] : memref<i32>
  memref.store %1, %0#0[] : memref<i32>
  return %2 : i32
}
// ----- refuted
func.func @f(%arg0: index, %arg1: i32, %arg2: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %0 = arith.cmpi sle, %arg0, %c0 : index
  %1 = arith.select %0, %arg2, %arg1 : i32
  return %1 : i32
}
// ===== a view may not reach beyond its allocation
func.func @f(%arg0: i32) {
  %alloca = memref.alloca() : memref<1000xi32>
  %reinterpret_cast = memref.reinterpret_cast %alloca to offset: [0], sizes: [1000], strides: [1] : memref<1000xi32> to memref<1000xi32>
  affine.store %arg0, %reinterpret_cast[999] : memref<1000xi32>
  return
}
// ----- refuted ub
func.func @f(%arg0: i32) {
  %alloca = memref.alloca() : memref<4xi32>
  %reinterpret_cast = memref.reinterpret_cast %alloca to offset: [0], sizes: [1000], strides: [1] : memref<4xi32> to memref<1000xi32>
  affine.store %arg0, %reinterpret_cast[999] : memref<1000xi32>
  return
}
// ===== nor is it known to fit an argument
func.func @f(%arg0: memref<4xi32>) {
  return
}
// ----- undecided: beyond its buffer
func.func @f(%arg0: memref<4xi32>) {
  %reinterpret_cast = memref.reinterpret_cast %arg0 to offset: [0], sizes: [1000], strides: [1] : memref<4xi32> to memref<1000xi32>
  %0 = affine.load %reinterpret_cast[999] : memref<1000xi32>
  return
}
// ===== a view that the original takes is in its buffer
func.func @f(%arg0: memref<?x?xf32>, %arg1: index, %arg2: index, %arg3: index) -> f32 {
  %subview = memref.subview %arg0[%arg1, %arg2] [%arg3, 4] [2, 1] : memref<?x?xf32> to memref<?x4xf32, strided<[?, 1], offset: ?>>
  %0 = memref.load %subview[%arg2, %arg1] : memref<?x4xf32, strided<[?, 1], offset: ?>>
  return %0 : f32
}
// ----- proved
func.func @f(%arg0: memref<?x?xf32>, %arg1: index, %arg2: index, %arg3: index) -> f32 {
  %0 = affine.apply affine_map<()[s0, s1] -> (s0 + s1 * 2)>()[%arg1, %arg2]
  %1 = affine.apply affine_map<()[s0, s1] -> (s0 + s1)>()[%arg2, %arg1]
  %2 = memref.load %arg0[%0, %1] : memref<?x?xf32>
  return %2 : f32
}
// ===== two globals lie apart
memref.global "private" @a : memref<1xi32> = dense<0>
memref.global "private" @b : memref<1xi32> = dense<0>
func.func @f(%arg0: i32, %arg1: i32) -> i32 {
  %0 = memref.get_global @a : memref<1xi32>
  %1 = memref.get_global @b : memref<1xi32>
  affine.store %arg0, %0[0] : memref<1xi32>
  affine.store %arg1, %1[0] : memref<1xi32>
  %2 = affine.load %0[0] : memref<1xi32>
  return %2 : i32
}
// ----- proved
memref.global "private" @a : memref<1xi32> = dense<0>
memref.global "private" @b : memref<1xi32> = dense<0>
func.func @f(%arg0: i32, %arg1: i32) -> i32 {
  %0 = memref.get_global @a : memref<1xi32>
  %1 = memref.get_global @b : memref<1xi32>
  affine.store %arg0, %0[0] : memref<1xi32>
  affine.store %arg1, %1[0] : memref<1xi32>
  %2 = affine.load %0[0] : memref<1xi32>
  return %arg0 : i32
}
// ===== a freed buffer is not copied onto itself
func.func @f(%arg0: i32) {
  %alloc = memref.alloc() : memref<4xi32>
  memref.dealloc %alloc : memref<4xi32>
  return
}
// ----- refuted ub
func.func @f(%arg0: i32) {
  %alloc = memref.alloc() : memref<4xi32>
  memref.dealloc %alloc : memref<4xi32>
  memref.copy %alloc, %alloc : memref<4xi32> to memref<4xi32>
  return
}
// ===== a tensor may share a buffer
func.func @f(%arg0: i32) -> tensor<4xi32> {
  %alloc = memref.alloc() : memref<4xi32>
  linalg.fill ins(%arg0 : i32) outs(%alloc : memref<4xi32>)
  %0 = bufferization.to_tensor %alloc restrict : memref<4xi32> to tensor<4xi32>
  return %0 : tensor<4xi32>
}
// ----- undecided
func.func @f(%arg0: i32) -> tensor<4xi32> {
  %alloc = memref.alloc() : memref<4xi32>
  linalg.fill ins(%arg0 : i32) outs(%alloc : memref<4xi32>)
  %0 = bufferization.to_tensor %alloc restrict : memref<4xi32> to tensor<4xi32>
  %c0_i32 = arith.constant 0 : i32
  linalg.fill ins(%c0_i32 : i32) outs(%alloc : memref<4xi32>)
  memref.dealloc %alloc : memref<4xi32>
  return %0 : tensor<4xi32>
}
// ===== `restrict` is a promise
func.func @f(%arg0: memref<4xi32>) -> tensor<4xi32> {
  %0 = bufferization.to_tensor %arg0 : memref<4xi32> to tensor<4xi32>
  return %0 : tensor<4xi32>
}
// ----- undecided
func.func @f(%arg0: memref<4xi32>) -> tensor<4xi32> {
  %0 = bufferization.to_tensor %arg0 restrict writable : memref<4xi32> to tensor<4xi32>
  return %0 : tensor<4xi32>
}
// ===== a variable in memory becomes an argument of a loop
func.func @f(%arg0: index, %arg1: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %alloca = memref.alloca() : memref<i32>
  memref.store %arg1, %alloca[] : memref<i32>
  cf.br ^bb1(%c0 : index)
^bb1(%0: index):
  %1 = arith.cmpi slt, %0, %arg0 : index
  cf.cond_br %1, ^bb2, ^bb3
^bb2:
  %2 = memref.load %alloca[] : memref<i32>
  %3 = arith.addi %2, %arg1 : i32
  memref.store %3, %alloca[] : memref<i32>
  %4 = arith.addi %0, %c1 : index
  cf.br ^bb1(%4 : index)
^bb3:
  %5 = memref.load %alloca[] : memref<i32>
  return %5 : i32
}
// ----- proved
func.func @f(%arg0: index, %arg1: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  cf.br ^bb1(%c0, %arg1 : index, i32)
^bb1(%0: index, %1: i32):
  %2 = arith.cmpi slt, %0, %arg0 : index
  cf.cond_br %2, ^bb2, ^bb3
^bb2:
  %3 = arith.addi %1, %arg1 : i32
  %4 = arith.addi %0, %c1 : index
  cf.br ^bb1(%4, %3 : index, i32)
^bb3:
  return %1 : i32
}
// ===== a variable in memory changes in each iteration
func.func @f(%n: index, %a: i8) -> i8 {
  %m = memref.alloca() : memref<i8>
  affine.store %a, %m[] : memref<i8>
  affine.for %i = 0 to %n {
    %x = affine.load %m[] : memref<i8>
    %y = arith.addi %x, %a : i8
    affine.store %y, %m[] : memref<i8>
  }
  %r = affine.load %m[] : memref<i8>
  return %r : i8
}
// ----- refuted value
func.func @f(%n: index, %a: i8) -> i8 {
  return %a : i8
}
// ----- refuted value
func.func @f(%n: index, %a: i8) -> i8 {
  %r = affine.for %i = 0 to %n iter_args(%x = %a) -> i8 {
    %y = arith.addi %a, %a : i8
    affine.yield %y : i8
  }
  return %r : i8
}
