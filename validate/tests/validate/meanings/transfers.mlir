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

func.func @reads() -> (vector<3x2xi32>, vector<2x2xi32>, vector<3x2xi32>) {
  %m = memref.alloca() : memref<3x4xi32>
  call @number(%m) : (memref<3x4xi32>) -> ()
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %pad = arith.constant -1 : i32
  %mask = arith.constant dense<[[true, false, true], [true, true, false]]> : vector<2x3xi1>
  %0 = vector.transfer_read %m[%c1, %c2], %pad {permutation_map = affine_map<(i, j) -> (j, i)>} : memref<3x4xi32>, vector<3x2xi32>
  %1 = vector.transfer_read %m[%c2, %c1], %pad {in_bounds = [false, true], permutation_map = affine_map<(i, j) -> (i, 0)>} : memref<3x4xi32>, vector<2x2xi32>
  %2 = vector.transfer_read %m[%c0, %c1], %pad, %mask {permutation_map = affine_map<(i, j) -> (j, i)>} : memref<3x4xi32>, vector<3x2xi32>
  return %0, %1, %2 : vector<3x2xi32>, vector<2x2xi32>, vector<3x2xi32>
}

func.func @writes() -> vector<3x4xi32> {
  %m = memref.alloca() : memref<3x4xi32>
  call @number(%m) : (memref<3x4xi32>) -> ()
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %pad = arith.constant -1 : i32
  %v = arith.constant dense<[[1, 2], [3, 4], [5, 6]]> : vector<3x2xi32>
  %mask = arith.constant dense<[[true, false, true], [true, true, true]]> : vector<2x3xi1>
  vector.mask %mask { vector.transfer_write %v, %m[%c1, %c2] {permutation_map = affine_map<(i, j) -> (j, i)>} : vector<3x2xi32>, memref<3x4xi32> } : vector<2x3xi1>
  %r = vector.transfer_read %m[%c0, %c0], %pad : memref<3x4xi32>, vector<3x4xi32>
  return %r : vector<3x4xi32>
}

func.func @tensors() -> vector<2x3xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %pad = arith.constant -1 : i32
  %t = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %v = arith.constant dense<[7, 8]> : vector<2xi32>
  %u = vector.transfer_write %v, %t[%c1, %c1] {permutation_map = affine_map<(i, j) -> (i)>} : vector<2xi32>, tensor<2x3xi32>
  %r = vector.transfer_read %u[%c0, %c1], %pad : tensor<2x3xi32>, vector<2x3xi32>
  return %r : vector<2x3xi32>
}

func.func @loads() -> (vector<2xi32>, vector<3xi32>, vector<3xi32>, vector<3xi32>, vector<3xi32>) {
  %m = memref.alloca() : memref<3x4xi32>
  call @number(%m) : (memref<3x4xi32>) -> ()
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %mask = arith.constant dense<[true, false, true]> : vector<3xi1>
  %rest = arith.constant dense<[1, 2, 3]> : vector<3xi32>
  %at = arith.constant dense<[1, 99, -2]> : vector<3xi8>
  %0 = vector.load %m[%c1, %c2] : memref<3x4xi32>, vector<2xi32>
  %1 = affine.vector_load %m[%c1 + 1, 1] : memref<3x4xi32>, vector<3xi32>
  %2 = vector.maskedload %m[%c1, %c1], %mask, %rest : memref<3x4xi32>, vector<3xi1>, vector<3xi32> into vector<3xi32>
  %3 = vector.expandload %m[%c1, %c2], %mask, %rest : memref<3x4xi32>, vector<3xi1>, vector<3xi32> into vector<3xi32>
  %4 = vector.gather %m[%c2, %c2][%at], %mask, %rest : memref<3x4xi32>, vector<3xi8>, vector<3xi1>, vector<3xi32> into vector<3xi32>
  return %0, %1, %2, %3, %4 : vector<2xi32>, vector<3xi32>, vector<3xi32>, vector<3xi32>, vector<3xi32>
}

func.func @stores() -> vector<3x4xi32> {
  %m = memref.alloca() : memref<3x4xi32>
  call @number(%m) : (memref<3x4xi32>) -> ()
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %pad = arith.constant -1 : i32
  %v = arith.constant dense<[1, 2, 3]> : vector<3xi32>
  vector.store %v, %m[%c0, %c1] : memref<3x4xi32>, vector<3xi32>
  affine.vector_store %v, %m[%c1 * 2, 0] : memref<3x4xi32>, vector<3xi32>
  %r = vector.transfer_read %m[%c0, %c0], %pad : memref<3x4xi32>, vector<3x4xi32>
  return %r : vector<3x4xi32>
}

func.func @masked_stores() -> vector<3x4xi32> {
  %m = memref.alloca() : memref<3x4xi32>
  call @number(%m) : (memref<3x4xi32>) -> ()
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %pad = arith.constant -1 : i32
  %v = arith.constant dense<[1, 2, 3]> : vector<3xi32>
  %mask = arith.constant dense<[true, false, true]> : vector<3xi1>
  %at = arith.constant dense<[2, 2, -1]> : vector<3xi32>
  vector.maskedstore %m[%c0, %c1], %mask, %v : memref<3x4xi32>, vector<3xi1>, vector<3xi32>
  vector.compressstore %m[%c1, %c2], %mask, %v : memref<3x4xi32>, vector<3xi1>, vector<3xi32>
  vector.scatter %m[%c2, %c1][%at], %mask, %v : memref<3x4xi32>, vector<3xi32>, vector<3xi1>, vector<3xi32>
  %r = vector.transfer_read %m[%c0, %c0], %pad : memref<3x4xi32>, vector<3x4xi32>
  return %r : vector<3x4xi32>
}
