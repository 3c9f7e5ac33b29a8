memref.global "private" constant @table : memref<2x2xi32> = dense<[[5, 6], [7, 8]]>

// Element [i, j] is 10 * (i + 1) + j.
func.func private @number(%m: memref<3x4xi32>) {
  affine.for %i = 0 to 3 {
    affine.for %j = 0 to 4 {
      %n = affine.apply affine_map<(i, j) -> (10 * i + j + 10)>(%i, %j)
      %x = arith.index_cast %n : index to i32
      affine.store %x, %m[%i, %j] : memref<3x4xi32>
    }
  }
  return
}

func.func @subviews() -> (i32, i32, index, index, index) {
  %m = memref.alloca() : memref<3x4xi32>
  call @number(%m) : (memref<3x4xi32>) -> ()
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %s = memref.subview %m[%c1, 1] [2, %c2] [1, %c2] : memref<3x4xi32> to memref<2x?xi32, strided<[4, ?], offset: ?>>
  %column = memref.subview %m[0, 2] [3, 1] [1, 1] : memref<3x4xi32> to memref<3xi32, strided<[4], offset: 2>>
  %0 = memref.load %s[%c1, %c1] : memref<2x?xi32, strided<[4, ?], offset: ?>>
  %1 = memref.load %column[%c2] : memref<3xi32, strided<[4], offset: 2>>
  %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %s : memref<2x?xi32, strided<[4, ?], offset: ?>> -> memref<i32>, index, index, index, index, index
  return %0, %1, %offset, %sizes#1, %strides#1 : i32, i32, index, index, index
}

func.func @reshapes() -> (i32, i32, i32, i32) {
  %m = memref.alloca() : memref<3x4xi32>
  call @number(%m) : (memref<3x4xi32>) -> ()
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %flat = memref.collapse_shape %m [[0, 1]] : memref<3x4xi32> into memref<12xi32>
  %cube = memref.expand_shape %flat [[0, 1, 2]] output_shape [2, 3, 2] : memref<12xi32> into memref<2x3x2xi32>
  %turned = memref.transpose %m (i, j) -> (j, i) : memref<3x4xi32> to memref<4x3xi32, strided<[1, 4]>>
  %row = memref.subview %m[1, 0] [1, 4] [1, 1] : memref<3x4xi32> to memref<4xi32, strided<[1], offset: 4>>
  %other = memref.reinterpret_cast %row to offset: [1], sizes: [2, 2], strides: [5, 2] : memref<4xi32, strided<[1], offset: 4>> to memref<2x2xi32, strided<[5, 2], offset: 1>>
  %0 = affine.load %flat[%c2 * 3 + 1] : memref<12xi32>
  %1 = memref.load %cube[%c1, %c2, %c0] : memref<2x3x2xi32>
  %2 = memref.load %turned[%c1, %c2] : memref<4x3xi32, strided<[1, 4]>>
  %3 = memref.load %other[%c1, %c1] : memref<2x2xi32, strided<[5, 2], offset: 1>>
  return %0, %1, %2, %3 : i32, i32, i32, i32
}

func.func @copies() -> (i32, i32, index, index) {
  %m = memref.alloca() : memref<3x4xi32>
  call @number(%m) : (memref<3x4xi32>) -> ()
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %heap = memref.alloc(%c2) {alignment = 16} : memref<?x2xi32>
  %aligned = memref.assume_alignment %heap, 16 : memref<?x2xi32>
  %fixed = memref.cast %aligned : memref<?x2xi32> to memref<2x2xi32>
  %table = memref.get_global @table : memref<2x2xi32>
  %corner = memref.subview %m[1, 2] [2, 2] [1, 1] : memref<3x4xi32> to memref<2x2xi32, strided<[4, 1], offset: 6>>
  memref.copy %corner, %fixed : memref<2x2xi32, strided<[4, 1], offset: 6>> to memref<2x2xi32>
  memref.copy %table, %corner : memref<2x2xi32> to memref<2x2xi32, strided<[4, 1], offset: 6>>
  %0 = memref.load %heap[%c1, %c0] : memref<?x2xi32>
  %1 = memref.load %m[%c2, %c2] : memref<3x4xi32>
  %2 = memref.dim %heap, %c0 : memref<?x2xi32>
  %3 = memref.rank %m : memref<3x4xi32>
  memref.dealloc %heap : memref<?x2xi32>
  return %0, %1, %2, %3 : i32, i32, index, index
}

func.func @updates() -> (i32, i32, i32, i32, i32, i32, i32, i32, i32, i32, i32) {
  %m = memref.alloca() : memref<3x4xi32>
  call @number(%m) : (memref<3x4xi32>) -> ()
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %x = arith.constant -7 : i32
  %y = arith.constant 77 : i32
  %0 = memref.atomic_rmw addi %x, %m[%c1, %c2] : (i32, memref<3x4xi32>) -> i32
  %1 = memref.atomic_rmw mins %x, %m[%c1, %c2] : (i32, memref<3x4xi32>) -> i32
  %2 = memref.atomic_rmw maxs %y, %m[%c1, %c2] : (i32, memref<3x4xi32>) -> i32
  %3 = memref.atomic_rmw maxu %x, %m[%c1, %c2] : (i32, memref<3x4xi32>) -> i32
  %4 = memref.atomic_rmw minu %y, %m[%c1, %c2] : (i32, memref<3x4xi32>) -> i32
  %5 = memref.atomic_rmw addi %x, %m[%c1, %c2] : (i32, memref<3x4xi32>) -> i32
  %6 = memref.atomic_rmw andi %y, %m[%c1, %c2] : (i32, memref<3x4xi32>) -> i32
  %7 = memref.atomic_rmw xori %x, %m[%c1, %c2] : (i32, memref<3x4xi32>) -> i32
  %8 = memref.atomic_rmw ori %y, %m[%c1, %c2] : (i32, memref<3x4xi32>) -> i32
  %9 = memref.atomic_rmw assign %y, %m[%c1, %c2] : (i32, memref<3x4xi32>) -> i32
  %10 = memref.load %m[%c1, %c2] : memref<3x4xi32>
  return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10 : i32, i32, i32, i32, i32, i32, i32, i32, i32, i32, i32
}
