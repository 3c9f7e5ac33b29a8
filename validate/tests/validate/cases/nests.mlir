// ===== elementwise ops fuse
func.func @f(%a: tensor<?xi32>, %b: tensor<?xi32>) -> tensor<?xi32> {
  %s = linalg.add ins(%a, %b : tensor<?xi32>, tensor<?xi32>) outs(%a : tensor<?xi32>) -> tensor<?xi32>
  %r = linalg.map { arith.subi } ins(%s, %a : tensor<?xi32>, tensor<?xi32>) outs(%a : tensor<?xi32>)
  return %r : tensor<?xi32>
}
// ----- proved
func.func @f(%a: tensor<?xi32>, %b: tensor<?xi32>) -> tensor<?xi32> {
  return %b : tensor<?xi32>
}
// ----- refuted value
func.func @f(%a: tensor<?xi32>, %b: tensor<?xi32>) -> tensor<?xi32> {
  return %a : tensor<?xi32>
}
// ===== shapes that do not agree are undefined behaviour
func.func @f(%a: tensor<?xi32>, %b: tensor<?xi32>) -> tensor<?xi32> {
  return %a : tensor<?xi32>
}
// ----- proved
func.func @f(%a: tensor<?xi32>, %b: tensor<?xi32>) -> tensor<?xi32> {
  %r = linalg.copy ins(%a : tensor<?xi32>) outs(%a : tensor<?xi32>) -> tensor<?xi32>
  return %r : tensor<?xi32>
}
// ----- refuted ub
func.func @f(%a: tensor<?xi32>, %b: tensor<?xi32>) -> tensor<?xi32> {
  %r = linalg.copy ins(%a : tensor<?xi32>) outs(%b : tensor<?xi32>) -> tensor<?xi32>
  return %r : tensor<?xi32>
}
// ===== the flags of a short body count
func.func @f(%a: tensor<2xi32>) -> tensor<2xi32> {
  %r = arith.addi %a, %a : tensor<2xi32>
  return %r : tensor<2xi32>
}
// ----- proved
func.func @f(%a: tensor<2xi32>) -> tensor<2xi32> {
  %r = linalg.map { arith.addi {overflowFlags = #arith.overflow<none>} } ins(%a, %a : tensor<2xi32>, tensor<2xi32>) outs(%a : tensor<2xi32>)
  return %r : tensor<2xi32>
}
// ----- refuted poison
func.func @f(%a: tensor<2xi32>) -> tensor<2xi32> {
  %r = linalg.map { arith.addi {overflowFlags = #arith.overflow<nsw>} } ins(%a, %a : tensor<2xi32>, tensor<2xi32>) outs(%a : tensor<2xi32>)
  return %r : tensor<2xi32>
}
// ===== several results
func.func @f(%a: tensor<?xi32>) -> (tensor<?xi32>, tensor<?xi32>) {
  %d = arith.addi %a, %a : tensor<?xi32>
  return %a, %d : tensor<?xi32>, tensor<?xi32>
}
// ----- proved
func.func @f(%a: tensor<?xi32>) -> (tensor<?xi32>, tensor<?xi32>) {
  %r:2 = linalg.generic {
    indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
    iterator_types = ["parallel"]
  } ins(%a : tensor<?xi32>) outs(%a, %a : tensor<?xi32>, tensor<?xi32>) {
  ^bb0(%x: i32, %y: i32, %z: i32):
    %d = arith.addi %x, %x : i32
    linalg.yield %x, %d : i32, i32
  } -> (tensor<?xi32>, tensor<?xi32>)
  return %r#0, %r#1 : tensor<?xi32>, tensor<?xi32>
}
// ----- refuted value
func.func @f(%a: tensor<?xi32>) -> (tensor<?xi32>, tensor<?xi32>) {
  %r:2 = linalg.generic {
    indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
    iterator_types = ["parallel"]
  } ins(%a : tensor<?xi32>) outs(%a, %a : tensor<?xi32>, tensor<?xi32>) {
  ^bb0(%x: i32, %y: i32, %z: i32):
    %d = arith.addi %x, %x : i32
    linalg.yield %d, %x : i32, i32
  } -> (tensor<?xi32>, tensor<?xi32>)
  return %r#0, %r#1 : tensor<?xi32>, tensor<?xi32>
}
// ===== the counter of a loop
func.func @f(%a: tensor<?x?xindex>) -> tensor<?x?xindex> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.dim %a, %c0 : tensor<?x?xindex>
  %m = tensor.dim %a, %c1 : tensor<?x?xindex>
  %r = tensor.generate %n, %m {
  ^bb0(%i: index, %j: index):
    tensor.yield %i : index
  } : tensor<?x?xindex>
  return %r : tensor<?x?xindex>
}
// ----- proved
func.func @f(%a: tensor<?x?xindex>) -> tensor<?x?xindex> {
  %r = linalg.generic {
    indexing_maps = [affine_map<(i, j) -> (j, i)>],
    iterator_types = ["parallel", "parallel"]
  } outs(%a : tensor<?x?xindex>) {
  ^bb0(%x: index):
    %i = linalg.index 1 : index
    linalg.yield %i : index
  } -> tensor<?x?xindex>
  return %r : tensor<?x?xindex>
}
// ----- refuted value
func.func @f(%a: tensor<?x?xindex>) -> tensor<?x?xindex> {
  %r = linalg.generic {
    indexing_maps = [affine_map<(i, j) -> (j, i)>],
    iterator_types = ["parallel", "parallel"]
  } outs(%a : tensor<?x?xindex>) {
  ^bb0(%x: index):
    %i = linalg.index 0 : index
    linalg.yield %i : index
  } -> tensor<?x?xindex>
  return %r : tensor<?x?xindex>
}
// ===== a product of any size
func.func @f(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>, %c: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<?x?xf32>, tensor<?x?xf32>) outs(%c : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}
// ----- proved
func.func @f(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>, %c: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %r = linalg.generic {
    indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
    iterator_types = ["parallel", "parallel", "reduction"]
  } ins(%a, %b : tensor<?x?xf32>, tensor<?x?xf32>) outs(%c : tensor<?x?xf32>) {
  ^bb0(%x: f32, %y: f32, %s: f32):
    %p = arith.mulf %x, %y : f32
    %n = arith.addf %s, %p : f32
    linalg.yield %n : f32
  } -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}
// ----- refuted
func.func @f(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>, %c: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %r = linalg.generic {
    indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>],
    iterator_types = ["parallel", "parallel", "reduction"]
  } ins(%a, %b : tensor<?x?xf32>, tensor<?x?xf32>) outs(%c : tensor<?x?xf32>) {
  ^bb0(%x: f32, %y: f32, %s: f32):
    %p = arith.mulf %x, %y : f32
    %n = arith.addf %s, %p : f32
    linalg.yield %n : f32
  } -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}
// ===== a reduction along the other axis
func.func @f(%a: tensor<3x3xi32>, %o: tensor<3xi32>) -> tensor<3xi32> {
  %t = linalg.transpose ins(%a : tensor<3x3xi32>) outs(%a : tensor<3x3xi32>) permutation = [1, 0]
  %r = linalg.reduce { arith.subi } ins(%t : tensor<3x3xi32>) outs(%o : tensor<3xi32>) dimensions = [0]
  return %r : tensor<3xi32>
}
// ----- proved
func.func @f(%a: tensor<3x3xi32>, %o: tensor<3xi32>) -> tensor<3xi32> {
  %r = linalg.reduce ins(%a : tensor<3x3xi32>) outs(%o : tensor<3xi32>) dimensions = [1]
    (%x: i32, %s: i32) {
      %n = arith.subi %s, %x : i32
      linalg.yield %n : i32
    }
  return %r : tensor<3xi32>
}
// ----- refuted value
func.func @f(%a: tensor<3x3xi32>, %o: tensor<3xi32>) -> tensor<3xi32> {
  %r = linalg.reduce ins(%a : tensor<3x3xi32>) outs(%o : tensor<3xi32>) dimensions = [0]
    (%x: i32, %s: i32) {
      %n = arith.subi %s, %x : i32
      linalg.yield %n : i32
    }
  return %r : tensor<3xi32>
}
// ===== a broadcast
func.func @f(%a: tensor<500xi32>, %o: tensor<500x500xi32>, %i: index, %j: index) -> i32 {
  %t = linalg.broadcast ins(%a : tensor<500xi32>) outs(%o : tensor<500x500xi32>) dimensions = [0]
  %r = tensor.extract %t[%i, %j] : tensor<500x500xi32>
  return %r : i32
}
// ----- proved
func.func @f(%a: tensor<500xi32>, %o: tensor<500x500xi32>, %i: index, %j: index) -> i32 {
  %r = tensor.extract %a[%j] : tensor<500xi32>
  return %r : i32
}
// ----- refuted value
func.func @f(%a: tensor<500xi32>, %o: tensor<500x500xi32>, %i: index, %j: index) -> i32 {
  %r = tensor.extract %a[%i] : tensor<500xi32>
  return %r : i32
}
// ===== a window must stay in its input
func.func @f(%a: tensor<?xi32>, %k: tensor<2xi32>, %o: tensor<3xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %t = linalg.conv_1d ins(%a, %k : tensor<?xi32>, tensor<2xi32>) outs(%o : tensor<3xi32>) -> tensor<3xi32>
  %r = tensor.extract %o[%c0] : tensor<3xi32>
  return %r : i32
}
// ----- proved
func.func @f(%a: tensor<?xi32>, %k: tensor<2xi32>, %o: tensor<3xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %x = tensor.extract %a[%c3] : tensor<?xi32>
  %r = tensor.extract %o[%c0] : tensor<3xi32>
  return %r : i32
}
// ----- refuted ub
func.func @f(%a: tensor<?xi32>, %k: tensor<2xi32>, %o: tensor<3xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %x = tensor.extract %a[%c4] : tensor<?xi32>
  %r = tensor.extract %o[%c0] : tensor<3xi32>
  return %r : i32
}
// ===== the buffers of a parallel nest are apart, or the same
func.func @f(%a: memref<3xi32>, %b: memref<3xi32>) {
  linalg.copy ins(%a : memref<3xi32>) outs(%b : memref<3xi32>)
  return
}
// ----- proved
func.func @f(%a: memref<3xi32>, %b: memref<3xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %c3 step %c1 {
    %x = memref.load %a[%i] : memref<3xi32>
    memref.store %x, %b[%i] : memref<3xi32>
  }
  return
}
// ----- proved
func.func @f(%a: memref<3xi32>, %b: memref<3xi32>) {
  %t = memref.alloca() : memref<3xi32>
  linalg.copy ins(%a : memref<3xi32>) outs(%t : memref<3xi32>)
  linalg.copy ins(%t : memref<3xi32>) outs(%b : memref<3xi32>)
  return
}
// ===== a buffer of any size is filled
func.func @f(%m: memref<?xi32>, %v: i32, %w: i32) {
  linalg.fill ins(%w : i32) outs(%m : memref<?xi32>)
  linalg.fill ins(%v : i32) outs(%m : memref<?xi32>)
  return
}
// ----- proved
func.func @f(%m: memref<?xi32>, %v: i32, %w: i32) {
  linalg.fill ins(%v : i32) outs(%m : memref<?xi32>)
  return
}
// ----- refuted
func.func @f(%m: memref<?xi32>, %v: i32, %w: i32) {
  linalg.fill ins(%w : i32) outs(%m : memref<?xi32>)
  return
}
// ===== a nest becomes a loop
func.func @f(%m: memref<?xi32>, %v: i32) {
  linalg.fill ins(%v : i32) outs(%m : memref<?xi32>)
  return
}
// ----- proved
func.func @f(%m: memref<?xi32>, %v: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %m, %c0 : memref<?xi32>
  scf.for %i = %c0 to %n step %c1 {
    memref.store %v, %m[%i] : memref<?xi32>
  }
  return
}
// ----- refuted
func.func @f(%m: memref<?xi32>, %v: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %m, %c0 : memref<?xi32>
  scf.for %i = %c1 to %n step %c1 {
    memref.store %v, %m[%i] : memref<?xi32>
  }
  return
}
// ===== parallel iterations must not write one element
func.func @f(%a: tensor<2xi32>, %o: tensor<i32>) -> tensor<i32> {
  %r = linalg.generic {
    indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>],
    iterator_types = ["reduction"]
  } ins(%a : tensor<2xi32>) outs(%o : tensor<i32>) {
  ^bb0(%x: i32, %s: i32):
    linalg.yield %x : i32
  } -> tensor<i32>
  return %r : tensor<i32>
}
// ----- unsupported
func.func @f(%a: tensor<2xi32>, %o: tensor<i32>) -> tensor<i32> {
  %r = linalg.generic {
    indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>],
    iterator_types = ["parallel"]
  } ins(%a : tensor<2xi32>) outs(%o : tensor<i32>) {
  ^bb0(%x: i32, %s: i32):
    linalg.yield %x : i32
  } -> tensor<i32>
  return %r : tensor<i32>
}
// ===== the NaN of an element follows it through a reshape
func.func @f(%arg0: tensor<1x200xf32>) -> tensor<1x200xf32> {
  %0 = arith.addf %arg0, %arg0 : tensor<1x200xf32>
  return %0 : tensor<1x200xf32>
}
// ----- proved
func.func @f(%arg0: tensor<1x200xf32>) -> tensor<1x200xf32> {
  %collapsed = tensor.collapse_shape %arg0 [[0, 1]] : tensor<1x200xf32> into tensor<200xf32>
  %collapsed_0 = tensor.collapse_shape %arg0 [[0, 1]] : tensor<1x200xf32> into tensor<200xf32>
  %collapsed_1 = tensor.collapse_shape %arg0 [[0, 1]] : tensor<1x200xf32> into tensor<200xf32>
  %0 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} ins(%collapsed, %collapsed_0 : tensor<200xf32>, tensor<200xf32>) outs(%collapsed_1 : tensor<200xf32>) {
  ^bb0(%in: f32, %in_2: f32, %out: f32):
    %1 = arith.addf %in, %in_2 : f32
    linalg.yield %1 : f32
  } -> tensor<200xf32>
  %expanded = tensor.expand_shape %0 [[0, 1]] output_shape [1, 200] : tensor<200xf32> into tensor<1x200xf32>
  return %expanded : tensor<1x200xf32>
}
