// ===== a read past the end gives padding
func.func @f(%m: memref<?xi8>, %i: index, %pad: i8) -> vector<4xi8> {
  %r = vector.transfer_read %m[%i], %pad : memref<?xi8>, vector<4xi8>
  return %r : vector<4xi8>
}
// ----- proved
func.func @f(%m: memref<?xi8>, %i: index, %pad: i8) -> vector<4xi8> {
  %c0 = arith.constant 0 : index
  %n = memref.dim %m, %c0 : memref<?xi8>
  %left = affine.apply affine_map<(d0, d1) -> (d0 - d1)>(%n, %i)
  %mask = vector.create_mask %left : vector<4xi1>
  %rest = vector.broadcast %pad : i8 to vector<4xi8>
  %r = vector.maskedload %m[%i], %mask, %rest : memref<?xi8>, vector<4xi1>, vector<4xi8> into vector<4xi8>
  return %r : vector<4xi8>
}
// ----- refuted value
func.func @f(%m: memref<?xi8>, %i: index, %pad: i8) -> vector<4xi8> {
  %c0 = arith.constant 0 : index
  %n = memref.dim %m, %c0 : memref<?xi8>
  %left = affine.apply affine_map<(d0, d1) -> (d0 - d1 - 1)>(%n, %i)
  %mask = vector.create_mask %left : vector<4xi1>
  %rest = vector.broadcast %pad : i8 to vector<4xi8>
  %r = vector.maskedload %m[%i], %mask, %rest : memref<?xi8>, vector<4xi1>, vector<4xi8> into vector<4xi8>
  return %r : vector<4xi8>
}
// ----- refuted ub
func.func @f(%m: memref<?xi8>, %i: index, %pad: i8) -> vector<4xi8> {
  %r = vector.transfer_read %m[%i], %pad {in_bounds = [true]} : memref<?xi8>, vector<4xi8>
  return %r : vector<4xi8>
}
// ===== a read in bounds is a load
func.func @f(%m: memref<?xi8>, %i: index, %pad: i8) -> vector<4xi8> {
  %r = vector.transfer_read %m[%i], %pad {in_bounds = [true]} : memref<?xi8>, vector<4xi8>
  return %r : vector<4xi8>
}
// ----- proved
func.func @f(%m: memref<?xi8>, %i: index, %pad: i8) -> vector<4xi8> {
  %r = vector.load %m[%i] : memref<?xi8>, vector<4xi8>
  return %r : vector<4xi8>
}
// ----- refuted
func.func @f(%m: memref<?xi8>, %i: index, %pad: i8) -> vector<4xi8> {
  %r = affine.vector_load %m[%i + 1] : memref<?xi8>, vector<4xi8>
  return %r : vector<4xi8>
}
// ===== a broadcast dimension
func.func @f(%m: memref<?xi8>, %i: index, %pad: i8) -> vector<4xi8> {
  %r = vector.transfer_read %m[%i], %pad {in_bounds = [true], permutation_map = affine_map<(i) -> (0)>} : memref<?xi8>, vector<4xi8>
  return %r : vector<4xi8>
}
// ----- proved
func.func @f(%m: memref<?xi8>, %i: index, %pad: i8) -> vector<4xi8> {
  %x = memref.load %m[%i] : memref<?xi8>
  %r = vector.broadcast %x : i8 to vector<4xi8>
  return %r : vector<4xi8>
}
// ----- refuted value
func.func @f(%m: memref<?xi8>, %i: index, %pad: i8) -> vector<4xi8> {
  %r = vector.transfer_read %m[%i], %pad : memref<?xi8>, vector<4xi8>
  return %r : vector<4xi8>
}
// ===== a mask is not permuted with its vector
func.func @f(%m: memref<4x4xi8>, %i: index, %v: vector<2x2xi8>, %mask: vector<2x2xi1>) {
  vector.transfer_write %v, %m[%i, %i], %mask {permutation_map = affine_map<(i, j) -> (j, i)>} : vector<2x2xi8>, memref<4x4xi8>
  return
}
// ----- proved
func.func @f(%m: memref<4x4xi8>, %i: index, %v: vector<2x2xi8>, %mask: vector<2x2xi1>) {
  %t = vector.transpose %v, [1, 0] : vector<2x2xi8> to vector<2x2xi8>
  vector.transfer_write %t, %m[%i, %i], %mask {in_bounds = [false, false]} : vector<2x2xi8>, memref<4x4xi8>
  return
}
// ----- proved
func.func @f(%m: memref<4x4xi8>, %i: index, %v: vector<2x2xi8>, %mask: vector<2x2xi1>) {
  vector.mask %mask { vector.transfer_write %v, %m[%i, %i] {permutation_map = affine_map<(i, j) -> (j, i)>} : vector<2x2xi8>, memref<4x4xi8> } : vector<2x2xi1>
  return
}
// ----- refuted
func.func @f(%m: memref<4x4xi8>, %i: index, %v: vector<2x2xi8>, %mask: vector<2x2xi1>) {
  %t = vector.transpose %v, [1, 0] : vector<2x2xi8> to vector<2x2xi8>
  %u = vector.transpose %mask, [1, 0] : vector<2x2xi1> to vector<2x2xi1>
  vector.transfer_write %t, %m[%i, %i], %u {in_bounds = [false, false]} : vector<2x2xi8>, memref<4x4xi8>
  return
}
// ===== a tensor gives back only what was in bounds
func.func @f(%t: tensor<?xi8>, %i: index, %v: vector<4xi8>, %pad: i8) -> vector<4xi8> {
  %u = vector.transfer_write %v, %t[%i] {in_bounds = [true]} : vector<4xi8>, tensor<?xi8>
  %r = vector.transfer_read %u[%i], %pad : tensor<?xi8>, vector<4xi8>
  return %r : vector<4xi8>
}
// ----- proved
func.func @f(%t: tensor<?xi8>, %i: index, %v: vector<4xi8>, %pad: i8) -> vector<4xi8> {
  return %v : vector<4xi8>
}
// ----- refuted value
func.func @f(%t: tensor<?xi8>, %i: index, %v: vector<4xi8>, %pad: i8) -> vector<4xi8> {
  %r = vector.transfer_read %t[%i], %pad : tensor<?xi8>, vector<4xi8>
  return %r : vector<4xi8>
}
// ===== a scalable vector may be longer than it looks
func.func @f(%m: memref<4xi8>, %v: vector<[4]xi8>) {
  %c0 = arith.constant 0 : index
  vector.transfer_write %v, %m[%c0] : vector<[4]xi8>, memref<4xi8>
  return
}
// ----- proved
func.func @f(%m: memref<4xi8>, %v: vector<[4]xi8>) {
  %c0 = arith.constant 0 : index
  vector.transfer_write %v, %m[%c0] {in_bounds = [false]} : vector<[4]xi8>, memref<4xi8>
  return
}
// ----- refuted ub
func.func @f(%m: memref<4xi8>, %v: vector<[4]xi8>) {
  %c0 = arith.constant 0 : index
  vector.transfer_write %v, %m[%c0] {in_bounds = [true]} : vector<[4]xi8>, memref<4xi8>
  return
}
// ===== a mask of every scalable lane
func.func @f() -> vector<[4]xi1> {
  %c4 = arith.constant 4 : index
  %scale = vector.vscale
  %n = arith.muli %scale, %c4 : index
  %r = vector.create_mask %n : vector<[4]xi1>
  return %r : vector<[4]xi1>
}
// ----- proved
func.func @f() -> vector<[4]xi1> {
  %r = vector.constant_mask [4] : vector<[4]xi1>
  return %r : vector<[4]xi1>
}
// ----- refuted value
func.func @f() -> vector<[4]xi1> {
  %c4 = arith.constant 4 : index
  %r = vector.create_mask %c4 : vector<[4]xi1>
  return %r : vector<[4]xi1>
}
// ===== a gather of steps is a masked load
func.func @f(%m: memref<?xi8>, %i: index, %mask: vector<4xi1>, %v: vector<4xi8>) -> vector<4xi8> {
  %at = vector.step : vector<4xindex>
  %r = vector.gather %m[%i][%at], %mask, %v : memref<?xi8>, vector<4xindex>, vector<4xi1>, vector<4xi8> into vector<4xi8>
  return %r : vector<4xi8>
}
// ----- proved
func.func @f(%m: memref<?xi8>, %i: index, %mask: vector<4xi1>, %v: vector<4xi8>) -> vector<4xi8> {
  %r = vector.maskedload %m[%i], %mask, %v : memref<?xi8>, vector<4xi1>, vector<4xi8> into vector<4xi8>
  return %r : vector<4xi8>
}
// ----- refuted
func.func @f(%m: memref<?xi8>, %i: index, %mask: vector<4xi1>, %v: vector<4xi8>) -> vector<4xi8> {
  %r = vector.expandload %m[%i], %mask, %v : memref<?xi8>, vector<4xi1>, vector<4xi8> into vector<4xi8>
  return %r : vector<4xi8>
}
// ===== a scatter of steps is a masked store
func.func @f(%m: memref<?xi8>, %i: index, %mask: vector<4xi1>, %v: vector<4xi8>) {
  %at = vector.step : vector<4xindex>
  vector.scatter %m[%i][%at], %mask, %v : memref<?xi8>, vector<4xindex>, vector<4xi1>, vector<4xi8>
  return
}
// ----- proved
func.func @f(%m: memref<?xi8>, %i: index, %mask: vector<4xi1>, %v: vector<4xi8>) {
  vector.maskedstore %m[%i], %mask, %v : memref<?xi8>, vector<4xi1>, vector<4xi8>
  return
}
// ----- refuted
func.func @f(%m: memref<?xi8>, %i: index, %mask: vector<4xi1>, %v: vector<4xi8>) {
  vector.compressstore %m[%i], %mask, %v : memref<?xi8>, vector<4xi1>, vector<4xi8>
  return
}
