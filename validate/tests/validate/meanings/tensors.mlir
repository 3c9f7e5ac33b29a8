func.func @insert() -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %t = arith.constant dense<[[6, 28, 25], [-1, 14, 29]]> : tensor<2x3xi32>
  %v = arith.constant 77 : i32
  %r = tensor.insert %v into %t[%c1, %c0] : tensor<2x3xi32>
  %e0 = tensor.extract %r[%c1, %c0] : tensor<2x3xi32>
  %e1 = tensor.extract %r[%c0, %c1] : tensor<2x3xi32>
  return %e0, %e1 : i32, i32
}

func.func @from_elements() -> (index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %c5 = arith.constant 5 : index
  %r = tensor.from_elements %c0, %c1, %c2, %c3, %c4, %c5 : tensor<2x3xindex>
  %e0 = tensor.extract %r[%c1, %c0] : tensor<2x3xindex>
  %e1 = tensor.extract %r[%c0, %c2] : tensor<2x3xindex>
  return %e0, %e1 : index, index
}

func.func @dim_and_rank() -> (index, index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %c5 = arith.constant 5 : index
  %c7 = arith.constant 7 : index
  %v = arith.constant 1 : i8
  %s = tensor.splat %v[%c5, %c7] : tensor<?x2x?xi8>
  %e = tensor.empty(%c4) : tensor<3x?xi8>
  %a = tensor.dim %s, %c2 : tensor<?x2x?xi8>
  %b = tensor.dim %e, %c1 : tensor<3x?xi8>
  %n = tensor.rank %s : tensor<?x2x?xi8>
  %r = tensor.from_elements %a, %b, %n : tensor<3xindex>
  %e0 = tensor.extract %r[%c0] : tensor<3xindex>
  %e1 = tensor.extract %r[%c1] : tensor<3xindex>
  %e2 = tensor.extract %r[%c2] : tensor<3xindex>
  return %e0, %e1, %e2 : index, index, index
}

func.func @splat() -> (index) {
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c9 = arith.constant 9 : index
  %r = tensor.splat %c9[%c3] : tensor<?xindex>
  %e0 = tensor.extract %r[%c2] : tensor<?xindex>
  return %e0 : index
}

func.func @cast() -> (i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %t = arith.constant dense<[[21, 31], [28, -5]]> : tensor<2x2xi32>
  %r = tensor.cast %t : tensor<2x2xi32> to tensor<?x2xi32>
  %e0 = tensor.extract %r[%c1, %c0] : tensor<?x2xi32>
  return %e0 : i32
}

func.func @generate() -> (index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %r = tensor.generate %c3 {
  ^bb0(%i: index, %j: index):
    %v = arith.subi %i, %j : index
    tensor.yield %v : index
  } : tensor<2x?xindex>
  %e0 = tensor.extract %r[%c0, %c2] : tensor<2x?xindex>
  %e1 = tensor.extract %r[%c1, %c0] : tensor<2x?xindex>
  return %e0, %e1 : index, index
}

func.func @extract_slice() -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %t = arith.constant dense<[[[21, 7, 26, 5, 3], [36, 21, 25, 26, 21]], [[16, 31, 0, 5, 31], [0, 24, 15, 38, -9]], [[33, 40, -5, 1, 39], [28, -7, 10, 40, -8]]]> : tensor<3x2x5xi32>
  %r = tensor.extract_slice %t[1, %c1, 0] [2, 1, %c3] [1, 1, 2] : tensor<3x2x5xi32> to tensor<2x?xi32>
  %e0 = tensor.extract %r[%c0, %c1] : tensor<2x?xi32>
  %e1 = tensor.extract %r[%c1, %c2] : tensor<2x?xi32>
  return %e0, %e1 : i32, i32
}

func.func @insert_slice() -> (i32, i32, i32, i32) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %t = arith.constant dense<[[8, 21, 29, 37, 15, 36], [18, 16, 37, 27, 19, -1], [14, -3, -7, -1, 22, 4]]> : tensor<3x6xi32>
  %p = arith.constant dense<[7, 34]> : tensor<2xi32>
  %r = tensor.insert_slice %p into %t[%c2, 1] [1, 2] [1, %c3] : tensor<2xi32> into tensor<3x6xi32>
  %e0 = tensor.extract %r[%c2, %c1] : tensor<3x6xi32>
  %e1 = tensor.extract %r[%c2, %c2] : tensor<3x6xi32>
  %e2 = tensor.extract %r[%c2, %c4] : tensor<3x6xi32>
  %e3 = tensor.extract %r[%c1, %c4] : tensor<3x6xi32>
  return %e0, %e1, %e2, %e3 : i32, i32, i32, i32
}

func.func @collapse_shape() -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %t = arith.constant dense<[[[18, 40, 31], [10, 17, 23]], [[15, 27, 13], [25, 28, 17]]]> : tensor<2x2x3xi32>
  %r = tensor.collapse_shape %t [[0], [1, 2]] : tensor<2x2x3xi32> into tensor<2x6xi32>
  %e0 = tensor.extract %r[%c0, %c4] : tensor<2x6xi32>
  %e1 = tensor.extract %r[%c1, %c2] : tensor<2x6xi32>
  return %e0, %e1 : i32, i32
}

func.func @expand_shape() -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %t = arith.constant dense<[28, 5, 12, 34, -8, 8]> : tensor<6xi32>
  %d = tensor.cast %t : tensor<6xi32> to tensor<?xi32>
  %r = tensor.expand_shape %d [[0, 1]] output_shape [%c2, 3] : tensor<?xi32> into tensor<?x3xi32>
  %e0 = tensor.extract %r[%c0, %c2] : tensor<?x3xi32>
  %e1 = tensor.extract %r[%c1, %c0] : tensor<?x3xi32>
  return %e0, %e1 : i32, i32
}

func.func @reshape() -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %t = arith.constant dense<[[29, 33, 35], [1, 35, 11]]> : tensor<2x3xi32>
  %s = arith.constant dense<[3, 2]> : tensor<2xi32>
  %r = tensor.reshape %t(%s) : (tensor<2x3xi32>, tensor<2xi32>) -> tensor<?x?xi32>
  %e0 = tensor.extract %r[%c1, %c0] : tensor<?x?xi32>
  %e1 = tensor.extract %r[%c2, %c0] : tensor<?x?xi32>
  return %e0, %e1 : i32, i32
}

func.func @concat() -> (i32, i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %a = arith.constant dense<[[25], [27]]> : tensor<2x1xi32>
  %b = arith.constant dense<[[27, -3], [36, 32]]> : tensor<2x2xi32>
  %r = tensor.concat dim(1) %a, %b, %a : (tensor<2x1xi32>, tensor<2x2xi32>, tensor<2x1xi32>) -> tensor<2x4xi32>
  %e0 = tensor.extract %r[%c1, %c0] : tensor<2x4xi32>
  %e1 = tensor.extract %r[%c0, %c2] : tensor<2x4xi32>
  %e2 = tensor.extract %r[%c0, %c3] : tensor<2x4xi32>
  return %e0, %e1, %e2 : i32, i32, i32
}

func.func @pad_sees_the_index_of_the_result() -> (index, index, index) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %t = arith.constant dense<[50, 60]> : tensor<2xindex>
  %r = tensor.pad %t low[%c2] high[1] {
  ^bb0(%i: index):
    tensor.yield %i : index
  } : tensor<2xindex> to tensor<?xindex>
  %e0 = tensor.extract %r[%c1] : tensor<?xindex>
  %e1 = tensor.extract %r[%c2] : tensor<?xindex>
  %e2 = tensor.extract %r[%c4] : tensor<?xindex>
  return %e0, %e1, %e2 : index, index, index
}

func.func @alloc_tensor() -> (i32) {
  %c1 = arith.constant 1 : index
  %t = arith.constant dense<[4, 31]> : tensor<2xi32>
  %r = bufferization.alloc_tensor() copy(%t) : tensor<2xi32>
  %e0 = tensor.extract %r[%c1] : tensor<2xi32>
  return %e0 : i32
}

func.func @through_buffers() -> (i32) {
  %c1 = arith.constant 1 : index
  %t = arith.constant dense<[27, 8]> : tensor<2xi32>
  %m = bufferization.to_buffer %t read_only : tensor<2xi32> to memref<2xi32>
  %r = bufferization.to_tensor %m restrict : memref<2xi32> to tensor<2xi32>
  %e0 = tensor.extract %r[%c1] : tensor<2xi32>
  return %e0 : i32
}

func.func @materialize() -> (i32) {
  %c1 = arith.constant 1 : index
  %t = arith.constant dense<[9, -2]> : tensor<2xi32>
  %m = memref.alloc() : memref<2xi32>
  bufferization.materialize_in_destination %t in writable %m : (tensor<2xi32>, memref<2xi32>) -> ()
  %r = bufferization.to_tensor %m restrict : memref<2xi32> to tensor<2xi32>
  %e0 = tensor.extract %r[%c1] : tensor<2xi32>
  return %e0 : i32
}
