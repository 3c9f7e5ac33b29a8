// ===== a reversal
func.func @f(%t: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %a = tosa.reverse %t {axis = 0 : i32} : (tensor<?x?xi32>) -> tensor<?x?xi32>
  %b = tosa.transpose %a {perms = array<i32: 1, 0>} : (tensor<?x?xi32>) -> tensor<?x?xi32>
  %r = tosa.reverse %b {axis = 1 : i32} : (tensor<?x?xi32>) -> tensor<?x?xi32>
  return %r : tensor<?x?xi32>
}
// ----- proved
func.func @f(%t: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %r = tosa.transpose %t {perms = array<i32: 1, 0>} : (tensor<?x?xi32>) -> tensor<?x?xi32>
  return %r : tensor<?x?xi32>
}
// ----- refuted value
func.func @f(%t: tensor<?x?xi32>) -> tensor<?x?xi32> {
  return %t : tensor<?x?xi32>
}
// ===== tiles are copies of the whole
func.func @f(%t: tensor<200xi32>) -> tensor<400xi32> {
  %s = tosa.const_shape {values = dense<[2]> : tensor<1xindex>} : () -> !tosa.shape<1>
  %r = tosa.tile %t, %s : (tensor<200xi32>, !tosa.shape<1>) -> tensor<400xi32>
  return %r : tensor<400xi32>
}
// ----- proved
func.func @f(%t: tensor<200xi32>) -> tensor<400xi32> {
  %r = tosa.concat %t, %t {axis = 0 : i32} : (tensor<200xi32>, tensor<200xi32>) -> tensor<400xi32>
  return %r : tensor<400xi32>
}
// ----- refuted value
func.func @f(%t: tensor<200xi32>) -> tensor<400xi32> {
  %e = tensor.empty() : tensor<200x2xi32>
  %b = linalg.broadcast ins(%t : tensor<200xi32>) outs(%e : tensor<200x2xi32>) dimensions = [1]
  %s = tosa.const_shape {values = dense<[-1]> : tensor<1xindex>} : () -> !tosa.shape<1>
  %r = tosa.reshape %b, %s : (tensor<200x2xi32>, !tosa.shape<1>) -> tensor<400xi32>
  return %r : tensor<400xi32>
}
// ===== a slice undoes padding
func.func @f(%t: tensor<4xi32>, %v: tensor<1xi32>) -> tensor<4xi32> {
  return %t : tensor<4xi32>
}
// ----- proved
func.func @f(%t: tensor<4xi32>, %v: tensor<1xi32>) -> tensor<4xi32> {
  %p = tosa.const_shape {values = dense<[2, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %s = tosa.const_shape {values = dense<[2]> : tensor<1xindex>} : () -> !tosa.shape<1>
  %n = tosa.const_shape {values = dense<[4]> : tensor<1xindex>} : () -> !tosa.shape<1>
  %w = tosa.pad %t, %p, %v : (tensor<4xi32>, !tosa.shape<2>, tensor<1xi32>) -> tensor<7xi32>
  %r = tosa.slice %w, %s, %n : (tensor<7xi32>, !tosa.shape<1>, !tosa.shape<1>) -> tensor<4xi32>
  return %r : tensor<4xi32>
}
// ----- refuted
func.func @f(%t: tensor<4xi32>, %v: tensor<1xi32>) -> tensor<4xi32> {
  %p = tosa.const_shape {values = dense<[2, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %s = tosa.const_shape {values = dense<[1]> : tensor<1xindex>} : () -> !tosa.shape<1>
  %n = tosa.const_shape {values = dense<[4]> : tensor<1xindex>} : () -> !tosa.shape<1>
  %w = tosa.pad %t, %p, %v : (tensor<4xi32>, !tosa.shape<2>, tensor<1xi32>) -> tensor<7xi32>
  %r = tosa.slice %w, %s, %n : (tensor<7xi32>, !tosa.shape<1>, !tosa.shape<1>) -> tensor<4xi32>
  return %r : tensor<4xi32>
}
// ===== a gathered row must exist
func.func @f(%t: tensor<1x1x2xi32>, %i: tensor<1x1xi32>) -> tensor<1x1x2xi32> {
  %r = tosa.gather %t, %i : (tensor<1x1x2xi32>, tensor<1x1xi32>) -> tensor<1x1x2xi32>
  return %r : tensor<1x1x2xi32>
}
// ----- proved
func.func @f(%t: tensor<1x1x2xi32>, %i: tensor<1x1xi32>) -> tensor<1x1x2xi32> {
  return %t : tensor<1x1x2xi32>
}
// ===== so a gather may not be added
func.func @f(%t: tensor<1x1x2xi32>, %i: tensor<1x1xi32>) -> tensor<1x1x2xi32> {
  return %t : tensor<1x1x2xi32>
}
// ----- refuted ub
func.func @f(%t: tensor<1x1x2xi32>, %i: tensor<1x1xi32>) -> tensor<1x1x2xi32> {
  %r = tosa.gather %t, %i : (tensor<1x1x2xi32>, tensor<1x1xi32>) -> tensor<1x1x2xi32>
  return %r : tensor<1x1x2xi32>
}
// ===== floats are summed in any order
func.func @f(%x: tensor<3x2xf32>) -> tensor<1x2xf32> {
  %r = tosa.reduce_sum %x {axis = 0 : i32} : (tensor<3x2xf32>) -> tensor<1x2xf32>
  return %r : tensor<1x2xf32>
}
// ----- proved
func.func @f(%x: tensor<3x2xf32>) -> tensor<1x2xf32> {
  %z = arith.constant dense<0.0> : tensor<2xf32>
  %s = linalg.reduce { arith.addf } ins(%x : tensor<3x2xf32>) outs(%z : tensor<2xf32>) dimensions = [0]
  %r = tensor.expand_shape %s [[0, 1]] output_shape [1, 2] : tensor<2xf32> into tensor<1x2xf32>
  return %r : tensor<1x2xf32>
}
// ----- undecided
func.func @f(%x: tensor<3x2xf32>) -> tensor<1x2xf32> {
  %y = tosa.reverse %x {axis = 0 : i32} : (tensor<3x2xf32>) -> tensor<3x2xf32>
  %r = tosa.reduce_sum %y {axis = 0 : i32} : (tensor<3x2xf32>) -> tensor<1x2xf32>
  return %r : tensor<1x2xf32>
}
// ----- refuted value
func.func @f(%x: tensor<3x2xf32>) -> tensor<1x2xf32> {
  %z = arith.constant dense<1.0> : tensor<2xf32>
  %s = linalg.reduce { arith.addf } ins(%x : tensor<3x2xf32>) outs(%z : tensor<2xf32>) dimensions = [0]
  %r = tensor.expand_shape %s [[0, 1]] output_shape [1, 2] : tensor<2xf32> into tensor<1x2xf32>
  return %r : tensor<1x2xf32>
}
// ===== so a fixed order may not be given up
func.func @f(%x: tensor<3x2xf32>) -> tensor<1x2xf32> {
  %z = arith.constant dense<0.0> : tensor<2xf32>
  %s = linalg.reduce { arith.addf } ins(%x : tensor<3x2xf32>) outs(%z : tensor<2xf32>) dimensions = [0]
  %r = tensor.expand_shape %s [[0, 1]] output_shape [1, 2] : tensor<2xf32> into tensor<1x2xf32>
  return %r : tensor<1x2xf32>
}
// ----- undecided: any order
func.func @f(%x: tensor<3x2xf32>) -> tensor<1x2xf32> {
  %r = tosa.reduce_sum %x {axis = 0 : i32} : (tensor<3x2xf32>) -> tensor<1x2xf32>
  return %r : tensor<1x2xf32>
}
// ===== a sum of integers must not overflow
func.func @f(%x: tensor<2xi32>) -> tensor<1xi32> {
  %a = tensor.extract_slice %x[0] [1] [1] : tensor<2xi32> to tensor<1xi32>
  %b = tensor.extract_slice %x[1] [1] [1] : tensor<2xi32> to tensor<1xi32>
  %r = arith.addi %a, %b : tensor<1xi32>
  return %r : tensor<1xi32>
}
// ----- refuted ub
func.func @f(%x: tensor<2xi32>) -> tensor<1xi32> {
  %r = tosa.reduce_sum %x {axis = 0 : i32} : (tensor<2xi32>) -> tensor<1xi32>
  return %r : tensor<1xi32>
}
// ===== a maximum may be minus infinity
func.func @f(%x: tensor<3x2xf32>) -> tensor<1x2xf32> {
  %r = tosa.reduce_max %x {axis = 0 : i32} : (tensor<3x2xf32>) -> tensor<1x2xf32>
  return %r : tensor<1x2xf32>
}
// ----- proved
func.func @f(%x: tensor<3x2xf32>) -> tensor<1x2xf32> {
  %z = arith.constant dense<0xFF800000> : tensor<2xf32>
  %s = linalg.reduce { arith.maximumf } ins(%x : tensor<3x2xf32>) outs(%z : tensor<2xf32>) dimensions = [0]
  %r = tensor.expand_shape %s [[0, 1]] output_shape [1, 2] : tensor<2xf32> into tensor<1x2xf32>
  return %r : tensor<1x2xf32>
}
// ----- refuted value
func.func @f(%x: tensor<3x2xf32>) -> tensor<1x2xf32> {
  %z = arith.constant dense<-3.40282347E+38> : tensor<2xf32>
  %s = linalg.reduce { arith.maximumf } ins(%x : tensor<3x2xf32>) outs(%z : tensor<2xf32>) dimensions = [0]
  %r = tensor.expand_shape %s [[0, 1]] output_shape [1, 2] : tensor<2xf32> into tensor<1x2xf32>
  return %r : tensor<1x2xf32>
}
// ===== padding counts as the zero point
func.func @f(%x: tensor<1x1x1x1xi8>, %w: tensor<1x1x2x1xi8>, %b: tensor<1xi32>, %p: tensor<1xi8>) -> tensor<1x1x1x1xi32> {
  %r = tosa.conv2d %x, %w, %b, %p, %p {pad = array<i64: 0, 0, 1, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>, acc_type = i32}
    : (tensor<1x1x1x1xi8>, tensor<1x1x2x1xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x1x1xi32>
  return %r : tensor<1x1x1x1xi32>
}
// ----- proved
func.func @f(%x: tensor<1x1x1x1xi8>, %w: tensor<1x1x2x1xi8>, %b: tensor<1xi32>, %p: tensor<1xi8>) -> tensor<1x1x1x1xi32> {
  %s = tosa.const_shape {values = dense<[0, 0, 0, 0, 1, 0, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %y = tosa.pad %x, %s, %p : (tensor<1x1x1x1xi8>, !tosa.shape<8>, tensor<1xi8>) -> tensor<1x1x2x1xi8>
  %r = tosa.conv2d %y, %w, %b, %p, %p {pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>, acc_type = i32}
    : (tensor<1x1x2x1xi8>, tensor<1x1x2x1xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x1x1xi32>
  return %r : tensor<1x1x1x1xi32>
}
// ----- refuted
func.func @f(%x: tensor<1x1x1x1xi8>, %w: tensor<1x1x2x1xi8>, %b: tensor<1xi32>, %p: tensor<1xi8>) -> tensor<1x1x1x1xi32> {
  %s = tosa.const_shape {values = dense<[0, 0, 0, 0, 1, 0, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %z = arith.constant dense<0> : tensor<1xi8>
  %y = tosa.pad %x, %s, %z : (tensor<1x1x1x1xi8>, !tosa.shape<8>, tensor<1xi8>) -> tensor<1x1x2x1xi8>
  %r = tosa.conv2d %y, %w, %b, %p, %p {pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>, acc_type = i32}
    : (tensor<1x1x2x1xi8>, tensor<1x1x2x1xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x1x1xi32>
  return %r : tensor<1x1x1x1xi32>
}
