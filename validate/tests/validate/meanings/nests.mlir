func.func @reductions_run_in_order() -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = arith.constant dense<[[[-5, 21, 31], [21, -4, 13]], [[-5, 17, 0], [-8, 9, 18]]]> : tensor<2x2x3xi32>
  %o = arith.constant dense<[40, 17]> : tensor<2xi32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (j)>], iterator_types = ["reduction", "parallel", "reduction"]}
      ins(%a : tensor<2x2x3xi32>) outs(%o : tensor<2xi32>) {
  ^bb0(%x: i32, %s: i32):
    %d = arith.addi %s, %s : i32
    %n = arith.subi %x, %d : i32
    linalg.yield %n : i32
  } -> tensor<2xi32>
  %e0 = tensor.extract %r[%c0] : tensor<2xi32>
  %e1 = tensor.extract %r[%c1] : tensor<2xi32>
  return %e0, %e1 : i32, i32
}

func.func @index_and_maps() -> (index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %a = arith.constant dense<[10, 20, 30, 40, 50]> : tensor<5xindex>
  %o = tensor.empty() : tensor<3x2xindex>
  %b = tensor.empty() : tensor<2xi1>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> ((i + j * 2) mod 3)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (j, i)>], iterator_types = ["parallel", "parallel"]}
      ins(%a, %b : tensor<5xindex>, tensor<2xi1>) outs(%o : tensor<3x2xindex>) {
  ^bb0(%x: index, %y: i1, %s: index):
    %j = linalg.index 1 : index
    %n = arith.addi %x, %j : index
    linalg.yield %n : index
  } -> tensor<3x2xindex>
  %e0 = tensor.extract %r[%c2, %c1] : tensor<3x2xindex>
  %e1 = tensor.extract %r[%c1, %c0] : tensor<3x2xindex>
  return %e0, %e1 : index, index
}

func.func @diagonal_output() -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = arith.constant dense<[-2, -7]> : tensor<2xi32>
  %o = arith.constant dense<[[29, 30], [39, -7]]> : tensor<2x2xi32>
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i, i)>], iterator_types = ["parallel"]}
      ins(%a : tensor<2xi32>) outs(%o : tensor<2x2xi32>) {
  ^bb0(%x: i32, %s: i32):
    %y = arith.subi %x, %s : i32
    linalg.yield %y : i32
  } -> tensor<2x2xi32>
  %e0 = tensor.extract %r[%c1, %c1] : tensor<2x2xi32>
  %e1 = tensor.extract %r[%c1, %c0] : tensor<2x2xi32>
  return %e0, %e1 : i32, i32
}

func.func @buffers_that_overlap() -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %t = arith.constant dense<[[15, 36], [28, 12]]> : tensor<2x2xi32>
  %m = memref.alloc() : memref<2x2xi32>
  bufferization.materialize_in_destination %t in writable %m : (tensor<2x2xi32>, memref<2x2xi32>) -> ()
  linalg.transpose ins(%m : memref<2x2xi32>) outs(%m : memref<2x2xi32>) permutation = [1, 0]
  %r = bufferization.to_tensor %m restrict : memref<2x2xi32> to tensor<2x2xi32>
  %e0 = tensor.extract %r[%c0, %c1] : tensor<2x2xi32>
  %e1 = tensor.extract %r[%c1, %c0] : tensor<2x2xi32>
  return %e0, %e1 : i32, i32
}

func.func @map() -> (i32) {
  %c1 = arith.constant 1 : index
  %a = arith.constant dense<[26, 8]> : tensor<2xi32>
  %b = arith.constant dense<[23, 6]> : tensor<2xi32>
  %r = linalg.map { arith.subi } ins(%a, %b : tensor<2xi32>, tensor<2xi32>) outs(%a : tensor<2xi32>)
  %e0 = tensor.extract %r[%c1] : tensor<2xi32>
  return %e0 : i32
}

func.func @reduce() -> (i32) {
  %c2 = arith.constant 2 : index
  %a = arith.constant dense<[[-7, 10, -9], [-5, -3, 29]]> : tensor<2x3xi32>
  %o = arith.constant dense<[25, -7, 3]> : tensor<3xi32>
  %r = linalg.reduce { arith.subi } ins(%a : tensor<2x3xi32>) outs(%o : tensor<3xi32>) dimensions = [0]
  %e0 = tensor.extract %r[%c2] : tensor<3xi32>
  return %e0 : i32
}

func.func @transpose() -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %a = arith.constant dense<[[[17, 9], [30, 7], [0, 35]], [[-7, 12], [11, 14], [-1, 15]]]> : tensor<2x3x2xi32>
  %o = tensor.empty() : tensor<3x2x2xi32>
  %r = linalg.transpose ins(%a : tensor<2x3x2xi32>) outs(%o : tensor<3x2x2xi32>) permutation = [1, 2, 0]
  %e0 = tensor.extract %r[%c2, %c0, %c1] : tensor<3x2x2xi32>
  %e1 = tensor.extract %r[%c1, %c1, %c0] : tensor<3x2x2xi32>
  return %e0, %e1 : i32, i32
}

func.func @broadcast() -> (i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = arith.constant dense<[15, 20]> : tensor<2xi32>
  %o = tensor.empty() : tensor<2x2xi32>
  %r = linalg.broadcast ins(%a : tensor<2xi32>) outs(%o : tensor<2x2xi32>) dimensions = [1]
  %e0 = tensor.extract %r[%c1, %c0] : tensor<2x2xi32>
  return %e0 : i32
}

func.func @fill() -> (index) {
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c7 = arith.constant 7 : index
  %o = tensor.empty(%c3) : tensor<?xindex>
  %r = linalg.fill ins(%c7 : index) outs(%o : tensor<?xindex>) -> tensor<?xindex>
  %e0 = tensor.extract %r[%c2] : tensor<?xindex>
  return %e0 : index
}

func.func @matmul() -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = arith.constant dense<[[24, 15, 32], [29, 34, 26]]> : tensor<2x3xi8>
  %b = arith.constant dense<[[-3, 30], [23, 8], [18, 31]]> : tensor<3x2xi8>
  %o = arith.constant dense<[[37, 36], [6, 10]]> : tensor<2x2xi32>
  %r = linalg.matmul {cast = #linalg.type_fn<cast_unsigned>} ins(%a, %b : tensor<2x3xi8>, tensor<3x2xi8>) outs(%o : tensor<2x2xi32>) -> tensor<2x2xi32>
  %e0 = tensor.extract %r[%c0, %c1] : tensor<2x2xi32>
  %e1 = tensor.extract %r[%c1, %c0] : tensor<2x2xi32>
  return %e0, %e1 : i32, i32
}

func.func @convolution() -> (f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = arith.constant dense<[[[18.0], [7.0], [24.0], [10.0], [26.0], [12.0]]]> : tensor<1x6x1xf32>
  %b = arith.constant dense<[[[-9.0]], [[17.0]]]> : tensor<2x1x1xf32>
  %o = arith.constant dense<[[[28.0], [11.0]]]> : tensor<1x2x1xf32>
  %r = linalg.conv_1d_nwc_wcf {strides = dense<2> : tensor<1xi64>, dilations = dense<3> : tensor<1xi64>}
      ins(%a, %b : tensor<1x6x1xf32>, tensor<2x1x1xf32>) outs(%o : tensor<1x2x1xf32>) -> tensor<1x2x1xf32>
  %e0 = tensor.extract %r[%c0, %c1, %c0] : tensor<1x2x1xf32>
  return %e0 : f32
}
