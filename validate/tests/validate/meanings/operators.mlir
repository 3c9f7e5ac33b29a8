func.func @reshape() -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %a = arith.constant dense<[[-8, 15, 30], [28, 31, -1]]> : tensor<2x3xi32>
  %s = tosa.const_shape {values = dense<[3, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %r = tosa.reshape %a, %s : (tensor<2x3xi32>, !tosa.shape<2>) -> tensor<3x2xi32>
  %e0 = tensor.extract %r[%c1, %c0] : tensor<3x2xi32>
  %e1 = tensor.extract %r[%c2, %c0] : tensor<3x2xi32>
  return %e0, %e1 : i32, i32
}

func.func @transpose() -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %a = arith.constant dense<[[[-6, 31], [31, 12], [20, 13]], [[34, 13], [29, 36], [8, 38]]]> : tensor<2x3x2xi32>
  %r = tosa.transpose %a {perms = array<i32: 1, 2, 0>}
      : (tensor<2x3x2xi32>) -> tensor<3x2x2xi32>
  %e0 = tensor.extract %r[%c2, %c0, %c1] : tensor<3x2x2xi32>
  %e1 = tensor.extract %r[%c1, %c1, %c0] : tensor<3x2x2xi32>
  return %e0, %e1 : i32, i32
}

func.func @reverse() -> (i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = arith.constant dense<[[22, -8, 28], [-6, 34, -8]]> : tensor<2x3xi32>
  %r = tosa.reverse %a {axis = 1 : i32}
      : (tensor<2x3xi32>) -> tensor<2x3xi32>
  %e0 = tensor.extract %r[%c1, %c0] : tensor<2x3xi32>
  return %e0 : i32
}

func.func @tile() -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c5 = arith.constant 5 : index
  %a = arith.constant dense<[[14, 7], [31, 20]]> : tensor<2x2xi32>
  %s = tosa.const_shape {values = dense<[1, 3]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %r = tosa.tile %a, %s : (tensor<2x2xi32>, !tosa.shape<2>) -> tensor<2x6xi32>
  %e0 = tensor.extract %r[%c1, %c2] : tensor<2x6xi32>
  %e1 = tensor.extract %r[%c0, %c5] : tensor<2x6xi32>
  return %e0, %e1 : i32, i32
}

func.func @concat() -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %a = arith.constant dense<[[10, 28]]> : tensor<1x2xi32>
  %b = arith.constant dense<[[29, 11], [2, 14]]> : tensor<2x2xi32>
  %r = tosa.concat %a, %b {axis = 0 : i32}
      : (tensor<1x2xi32>, tensor<2x2xi32>) -> tensor<3x2xi32>
  %e0 = tensor.extract %r[%c0, %c1] : tensor<3x2xi32>
  %e1 = tensor.extract %r[%c2, %c0] : tensor<3x2xi32>
  return %e0, %e1 : i32, i32
}

func.func @slice() -> (i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = arith.constant dense<[[2, 11, 39], [14, 29, 7], [10, 15, -3]]> : tensor<3x3xi32>
  %s = tosa.const_shape {values = dense<[1, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %n = tosa.const_shape {values = dense<[2, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %r = tosa.slice %a, %s, %n : (tensor<3x3xi32>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<2x1xi32>
  %e0 = tensor.extract %r[%c1, %c0] : tensor<2x1xi32>
  return %e0 : i32
}

func.func @pad() -> (i32, i32, i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %a = arith.constant dense<[[40, -8], [27, 34]]> : tensor<2x2xi32>
  %v = arith.constant dense<99> : tensor<1xi32>
  %s = tosa.const_shape {values = dense<[1, 0, 0, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %r = tosa.pad %a, %s, %v : (tensor<2x2xi32>, !tosa.shape<4>, tensor<1xi32>) -> tensor<3x4xi32>
  %e0 = tensor.extract %r[%c0, %c1] : tensor<3x4xi32>
  %e1 = tensor.extract %r[%c1, %c0] : tensor<3x4xi32>
  %e2 = tensor.extract %r[%c2, %c1] : tensor<3x4xi32>
  %e3 = tensor.extract %r[%c1, %c2] : tensor<3x4xi32>
  return %e0, %e1, %e2, %e3 : i32, i32, i32, i32
}

func.func @gather() -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = arith.constant dense<[[[38, -1], [10, 23], [5, 32]], [[8, 6], [11, 2], [34, 18]]]> : tensor<2x3x2xi32>
  %i = arith.constant dense<[[2, 0], [1, 2]]> : tensor<2x2xi32>
  %r = tosa.gather %a, %i : (tensor<2x3x2xi32>, tensor<2x2xi32>) -> tensor<2x2x2xi32>
  %e0 = tensor.extract %r[%c0, %c0, %c1] : tensor<2x2x2xi32>
  %e1 = tensor.extract %r[%c1, %c0, %c0] : tensor<2x2x2xi32>
  return %e0, %e1 : i32, i32
}

func.func @reduce_sum() -> (i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = arith.constant dense<[[32, 35, -3], [-3, 29, 11]]> : tensor<2x3xi32>
  %r = tosa.reduce_sum %a {axis = 1 : i32}
      : (tensor<2x3xi32>) -> tensor<2x1xi32>
  %e0 = tensor.extract %r[%c1, %c0] : tensor<2x1xi32>
  return %e0 : i32
}

func.func @reduce_product() -> (i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = arith.constant dense<[[12, 34, 5], [19, 1, -4]]> : tensor<2x3xi32>
  %r = tosa.reduce_product %a {axis = 1 : i32}
      : (tensor<2x3xi32>) -> tensor<2x1xi32>
  %e0 = tensor.extract %r[%c1, %c0] : tensor<2x1xi32>
  return %e0 : i32
}

func.func @reduce_max() -> (i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = arith.constant dense<[[12, 38, 32], [4, 27, 19]]> : tensor<2x3xi32>
  %r = tosa.reduce_max %a {axis = 1 : i32}
      : (tensor<2x3xi32>) -> tensor<2x1xi32>
  %e0 = tensor.extract %r[%c1, %c0] : tensor<2x1xi32>
  return %e0 : i32
}

func.func @reduce_min() -> (i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = arith.constant dense<[[8, 5, -2], [-7, 24, 3]]> : tensor<2x3xi32>
  %r = tosa.reduce_min %a {axis = 1 : i32}
      : (tensor<2x3xi32>) -> tensor<2x1xi32>
  %e0 = tensor.extract %r[%c1, %c0] : tensor<2x1xi32>
  return %e0 : i32
}

func.func @reduce_sum_of_floats() -> (f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = arith.constant dense<[[11.0, 27.0], [2.0, 8.0], [12.0, 32.0]]> : tensor<3x2xf32>
  %r = tosa.reduce_sum %a {axis = 0 : i32}
      : (tensor<3x2xf32>) -> tensor<1x2xf32>
  %e0 = tensor.extract %r[%c0, %c1] : tensor<1x2xf32>
  return %e0 : f32
}

func.func @reduce_max_past_nan() -> (f32) {
  %c0 = arith.constant 0 : index
  %a = arith.constant dense<[-2.0, 0x7FC00000, -3.0]> : tensor<3xf32>
  %r = tosa.reduce_max %a {axis = 0 : i32, nan_mode = IGNORE}
      : (tensor<3xf32>) -> tensor<1xf32>
  %e0 = tensor.extract %r[%c0] : tensor<1xf32>
  return %e0 : f32
}

func.func @reduce_all() -> (i1, i1, i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %a = arith.constant dense<[[true, true], [true, false], [false, false]]> : tensor<3x2xi1>
  %r = tosa.reduce_all %a {axis = 1 : i32}
      : (tensor<3x2xi1>) -> tensor<3x1xi1>
  %e0 = tensor.extract %r[%c0, %c0] : tensor<3x1xi1>
  %e1 = tensor.extract %r[%c1, %c0] : tensor<3x1xi1>
  %e2 = tensor.extract %r[%c2, %c0] : tensor<3x1xi1>
  return %e0, %e1, %e2 : i1, i1, i1
}

func.func @reduce_any() -> (i1, i1, i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %a = arith.constant dense<[[true, true], [true, false], [false, false]]> : tensor<3x2xi1>
  %r = tosa.reduce_any %a {axis = 1 : i32}
      : (tensor<3x2xi1>) -> tensor<3x1xi1>
  %e0 = tensor.extract %r[%c0, %c0] : tensor<3x1xi1>
  %e1 = tensor.extract %r[%c1, %c0] : tensor<3x1xi1>
  %e2 = tensor.extract %r[%c2, %c0] : tensor<3x1xi1>
  return %e0, %e1, %e2 : i1, i1, i1
}

func.func @matmul() -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = arith.constant dense<[[[-4, 30, 13], [28, -1, 17]]]> : tensor<1x2x3xi8>
  %b = arith.constant dense<[[[9, 24], [8, 20], [13, 31]]]> : tensor<1x3x2xi8>
  %p = arith.constant dense<3> : tensor<1xi8>
  %q = arith.constant dense<-2> : tensor<1xi8>
  %r = tosa.matmul %a, %b, %p, %q : (tensor<1x2x3xi8>, tensor<1x3x2xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x2x2xi32>
  %e0 = tensor.extract %r[%c0, %c0, %c1] : tensor<1x2x2xi32>
  %e1 = tensor.extract %r[%c0, %c1, %c0] : tensor<1x2x2xi32>
  return %e0, %e1 : i32, i32
}

func.func @conv2d() -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = arith.constant dense<[[[[17, 9], [17, 27]], [[17, -7], [17, 0]], [[3, -9], [21, 30]], [[23, 18], [26, 36]]]]> : tensor<1x4x2x2xi8>
  %w = arith.constant dense<[[[[5, -7], [38, 20]], [[39, 33], [38, 24]]], [[[9, 25], [12, 5]], [[-5, 28], [9, -2]]]]> : tensor<2x2x2x2xi8>
  %b = arith.constant dense<[6, -7]> : tensor<2xi32>
  %p = arith.constant dense<3> : tensor<1xi8>
  %q = arith.constant dense<-2> : tensor<1xi8>
  %r = tosa.conv2d %a, %w, %b, %p, %q {pad = array<i64: 1, 0, 0, 1>, stride = array<i64: 2, 1>, dilation = array<i64: 2, 1>, acc_type = i32}
      : (tensor<1x4x2x2xi8>, tensor<2x2x2x2xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x2x2x2xi32>
  %e0 = tensor.extract %r[%c0, %c0, %c1, %c1] : tensor<1x2x2x2xi32>
  %e1 = tensor.extract %r[%c0, %c1, %c0, %c0] : tensor<1x2x2x2xi32>
  return %e0, %e1 : i32, i32
}

func.func @conv3d() -> (f32, f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = arith.constant dense<[[[[[-7.0], [35.0]]], [[[23.0], [3.0]]]]]> : tensor<1x2x1x2x1xf32>
  %w = arith.constant dense<[[[[[18.0], [27.0]]], [[[-6.0], [-9.0]]]], [[[[21.0], [38.0]]], [[[-2.0], [1.0]]]]]> : tensor<2x2x1x2x1xf32>
  %b = arith.constant dense<[23.0]> : tensor<1xf32>
  %z = arith.constant dense<0.0> : tensor<1xf32>
  %r = tosa.conv3d %a, %w, %b, %z, %z {pad = array<i64: 0, 1, 0, 0, 0, 0>, stride = array<i64: 1, 1, 1>, dilation = array<i64: 1, 1, 1>, acc_type = f32}
      : (tensor<1x2x1x2x1xf32>, tensor<2x2x1x2x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x1x1x2xf32>
  %e0 = tensor.extract %r[%c0, %c0, %c0, %c0, %c1] : tensor<1x2x1x1x2xf32>
  %e1 = tensor.extract %r[%c0, %c1, %c0, %c0, %c0] : tensor<1x2x1x1x2xf32>
  return %e0, %e1 : f32, f32
}

func.func @depthwise_conv2d() -> (f32, f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %a = arith.constant dense<[[[[10.0, 6.0], [33.0, -8.0]], [[24.0, 25.0], [17.0, -6.0]], [[30.0, -2.0], [12.0, -1.0]]]]> : tensor<1x3x2x2xf32>
  %w = arith.constant dense<[[[[7.0, 25.0], [21.0, -6.0]], [[13.0, 5.0], [3.0, -2.0]]], [[[25.0, -2.0], [1.0, 6.0]], [[8.0, -1.0], [-9.0, 22.0]]]]> : tensor<2x2x2x2xf32>
  %b = arith.constant dense<[31.0, 27.0, 16.0, -6.0]> : tensor<4xf32>
  %z = arith.constant dense<0.0> : tensor<1xf32>
  %r = tosa.depthwise_conv2d %a, %w, %b, %z, %z {pad = array<i64: 1, 0, 0, 1>, stride = array<i64: 2, 1>, dilation = array<i64: 1, 1>, acc_type = f32}
      : (tensor<1x3x2x2xf32>, tensor<2x2x2x2xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2x4xf32>
  %e0 = tensor.extract %r[%c0, %c0, %c1, %c1] : tensor<1x2x2x4xf32>
  %e1 = tensor.extract %r[%c0, %c1, %c0, %c2] : tensor<1x2x2x4xf32>
  return %e0, %e1 : f32, f32
}

func.func @max_pool2d() -> (i8, i8) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = arith.constant dense<[[[[-5], [-7]], [[4], [-1]], [[2], [9]]]]> : tensor<1x3x2x1xi8>
  %r = tosa.max_pool2d %a {pad = array<i64: 1, 0, 0, 1>, stride = array<i64: 2, 1>, kernel = array<i64: 2, 2>}
      : (tensor<1x3x2x1xi8>) -> tensor<1x2x2x1xi8>
  %e0 = tensor.extract %r[%c0, %c0, %c1, %c0] : tensor<1x2x2x1xi8>
  %e1 = tensor.extract %r[%c0, %c1, %c0, %c0] : tensor<1x2x2x1xi8>
  return %e0, %e1 : i8, i8
}

func.func @avg_pool2d() -> (f32, f32, f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = arith.constant dense<[[[[39.0], [8.0]], [[6.0], [8.0]], [[30.0], [24.0]]]]> : tensor<1x3x2x1xf32>
  %z = arith.constant dense<0.0> : tensor<1xf32>
  %r = tosa.avg_pool2d %a, %z, %z {pad = array<i64: 1, 0, 0, 1>, stride = array<i64: 2, 1>, kernel = array<i64: 2, 2>, acc_type = f32}
      : (tensor<1x3x2x1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2x1xf32>
  %e0 = tensor.extract %r[%c0, %c0, %c0, %c0] : tensor<1x2x2x1xf32>
  %e1 = tensor.extract %r[%c0, %c0, %c1, %c0] : tensor<1x2x2x1xf32>
  %e2 = tensor.extract %r[%c0, %c1, %c0, %c0] : tensor<1x2x2x1xf32>
  return %e0, %e1, %e2 : f32, f32, f32
}
