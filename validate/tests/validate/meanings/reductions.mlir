// first: func.func(lower-vector-multi-reduction),convert-vector-to-llvm{vector-contract-lowering=outerproduct}

func.func @integer_kinds() -> (i8, i8, i8, i8, i8, i8, i8, i8, i8) {
  %v = arith.constant dense<[-3, 21, 77]> : vector<3xi8>
  %acc = arith.constant 13 : i8
  %0 = vector.reduction <add>, %v, %acc : vector<3xi8> into i8
  %1 = vector.reduction <mul>, %v, %acc : vector<3xi8> into i8
  %2 = vector.reduction <and>, %v, %acc : vector<3xi8> into i8
  %3 = vector.reduction <or>, %v, %acc : vector<3xi8> into i8
  %4 = vector.reduction <xor>, %v, %acc : vector<3xi8> into i8
  %5 = vector.reduction <minui>, %v, %acc : vector<3xi8> into i8
  %6 = vector.reduction <minsi>, %v, %acc : vector<3xi8> into i8
  %7 = vector.reduction <maxui>, %v, %acc : vector<3xi8> into i8
  %8 = vector.reduction <maxsi>, %v, %acc : vector<3xi8> into i8
  return %0, %1, %2, %3, %4, %5, %6, %7, %8 : i8, i8, i8, i8, i8, i8, i8, i8, i8
}

func.func @float_kinds() -> (f32, f32, f32, f32, f32, f32) {
  %v = arith.constant dense<[-3.0, 2.0, 1.0]> : vector<3xf32>
  %nan = arith.constant dense<[-3.0, 0x7FC00000, 1.0]> : vector<3xf32>
  %acc = arith.constant 5.0 : f32
  %0 = vector.reduction <add>, %v, %acc : vector<3xf32> into f32
  %1 = vector.reduction <mul>, %v : vector<3xf32> into f32
  %2 = vector.reduction <minnumf>, %nan : vector<3xf32> into f32
  %3 = vector.reduction <maxnumf>, %nan : vector<3xf32> into f32
  %4 = vector.reduction <minimumf>, %v, %acc : vector<3xf32> into f32
  %5 = vector.reduction <maximumf>, %v : vector<3xf32> into f32
  return %0, %1, %2, %3, %4, %5 : f32, f32, f32, f32, f32, f32
}

func.func @llvm_integers() -> (i8, i8, i8, i8, i8, i8, i8, i8, i8) {
  %v = arith.constant dense<[-3, 21, 77]> : vector<3xi8>
  %0 = "llvm.intr.vector.reduce.add"(%v) : (vector<3xi8>) -> i8
  %1 = "llvm.intr.vector.reduce.mul"(%v) : (vector<3xi8>) -> i8
  %2 = "llvm.intr.vector.reduce.and"(%v) : (vector<3xi8>) -> i8
  %3 = "llvm.intr.vector.reduce.or"(%v) : (vector<3xi8>) -> i8
  %4 = "llvm.intr.vector.reduce.xor"(%v) : (vector<3xi8>) -> i8
  %5 = "llvm.intr.vector.reduce.umin"(%v) : (vector<3xi8>) -> i8
  %6 = "llvm.intr.vector.reduce.smin"(%v) : (vector<3xi8>) -> i8
  %7 = "llvm.intr.vector.reduce.umax"(%v) : (vector<3xi8>) -> i8
  %8 = "llvm.intr.vector.reduce.smax"(%v) : (vector<3xi8>) -> i8
  return %0, %1, %2, %3, %4, %5, %6, %7, %8 : i8, i8, i8, i8, i8, i8, i8, i8, i8
}

// In any other order, the sum would lose its last lane.
func.func @llvm_floats() -> (f32, f32, f32, f32, f32, f32) {
  %v = arith.constant dense<[3.0, -1.0e20, 0.3]> : vector<3xf32>
  %acc = arith.constant 1.0e20 : f32
  %small = arith.constant 0.7 : f32
  %0 = "llvm.intr.vector.reduce.fadd"(%acc, %v) : (f32, vector<3xf32>) -> f32
  %1 = "llvm.intr.vector.reduce.fmul"(%small, %v) : (f32, vector<3xf32>) -> f32
  %2 = llvm.intr.vector.reduce.fmin(%v) : (vector<3xf32>) -> f32
  %3 = llvm.intr.vector.reduce.fmax(%v) : (vector<3xf32>) -> f32
  %4 = llvm.intr.vector.reduce.fminimum(%v) : (vector<3xf32>) -> f32
  %5 = llvm.intr.vector.reduce.fmaximum(%v) : (vector<3xf32>) -> f32
  return %0, %1, %2, %3, %4, %5 : f32, f32, f32, f32, f32, f32
}

func.func @masked() -> (i8, i8, i8, i8, f32) {
  %v = arith.constant dense<[-3, 21, 77]> : vector<3xi8>
  %f = arith.constant dense<[-3.0, 2.5, 1.0]> : vector<3xf32>
  %some = arith.constant dense<[true, false, true]> : vector<3xi1>
  %none = vector.constant_mask [0] : vector<3xi1>
  %0 = vector.mask %some { vector.reduction <add>, %v : vector<3xi8> into i8 } : vector<3xi1> -> i8
  %1 = vector.mask %none { vector.reduction <minsi>, %v : vector<3xi8> into i8 } : vector<3xi1> -> i8
  %2 = vector.mask %none { vector.reduction <and>, %v : vector<3xi8> into i8 } : vector<3xi1> -> i8
  %3 = vector.mask %some { vector.reduction <minui>, %v, %1 : vector<3xi8> into i8 } : vector<3xi1> -> i8
  %4 = vector.mask %some { vector.reduction <add>, %f : vector<3xf32> into f32 } : vector<3xi1> -> f32
  return %0, %1, %2, %3, %4 : i8, i8, i8, i8, f32
}

func.func @masks() -> (vector<2x3xi1>, vector<3xi1>, vector<2x2xi1>, vector<3xindex>) {
  %c2 = arith.constant 2 : index
  %c9 = arith.constant 9 : index
  %minus = arith.constant -1 : index
  %0 = vector.create_mask %c9, %c2 : vector<2x3xi1>
  %1 = vector.create_mask %minus : vector<3xi1>
  %2 = vector.constant_mask [1, 2] : vector<2x2xi1>
  %3 = vector.step : vector<3xindex>
  return %0, %1, %2, %3 : vector<2x3xi1>, vector<3xi1>, vector<2x2xi1>, vector<3xindex>
}

func.func @multi_reduction() -> (vector<2xi32>, vector<2xi32>) {
  %v = arith.constant dense<[[[1, 2], [4, 8]], [[16, 32], [64, 128]]]> : vector<2x2x2xi32>
  %w = arith.constant dense<[[1, 2, 4], [8, 16, 32]]> : vector<2x3xi32>
  %acc = arith.constant dense<[1000, 2000]> : vector<2xi32>
  %mask = vector.constant_mask [1, 2] : vector<2x3xi1>
  %0 = vector.multi_reduction <add>, %v, %acc [0, 2] : vector<2x2x2xi32> to vector<2xi32>
  %1 = vector.mask %mask { vector.multi_reduction <add>, %w, %acc [1] : vector<2x3xi32> to vector<2xi32> } : vector<2x3xi1> -> vector<2xi32>
  return %0, %1 : vector<2xi32>, vector<2xi32>
}

#product = {
  indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>],
  iterator_types = ["parallel", "parallel", "reduction"]
}

func.func @contract() -> (vector<2x2xi32>, vector<2x2xf32>) {
  %a = arith.constant dense<[[1, -2, 3], [100, 5, 6]]> : vector<2x3xi8>
  %b = arith.constant dense<[[70, 8], [9, -10], [11, 12]]> : vector<3x2xi8>
  %acc = arith.constant dense<[[1000, 2000], [3000, 4000]]> : vector<2x2xi32>
  %0 = vector.contract #product %a, %b, %acc : vector<2x3xi8>, vector<3x2xi8> into vector<2x2xi32>
  %f = arith.constant dense<[[1.0, -2.0], [3.0, 5.0]]> : vector<2x2xf32>
  %1 = vector.contract #product %f, %f, %f : vector<2x2xf32>, vector<2x2xf32> into vector<2x2xf32>
  return %0, %1 : vector<2x2xi32>, vector<2x2xf32>
}

// The square of this float rounds, so the last result is zero unless the step is fused.
func.func @outer_product() -> (vector<2x3xi32>, vector<2xi32>, vector<1xf32>) {
  %a = arith.constant dense<[2, -3]> : vector<2xi32>
  %b = arith.constant dense<[5, 7, 11]> : vector<3xi32>
  %c = arith.constant 4 : i32
  %0 = vector.outerproduct %a, %b : vector<2xi32>, vector<3xi32>
  %1 = vector.outerproduct %a, %c, %a {kind = #vector.kind<maxsi>} : vector<2xi32>, i32
  %x = arith.constant 1.5 : f32
  %v = vector.broadcast %x : f32 to vector<1xf32>
  %acc = arith.constant dense<-1.0> : vector<1xf32>
  %2 = vector.outerproduct %v, %x, %acc : vector<1xf32>, f32
  return %0, %1, %2 : vector<2x3xi32>, vector<2xi32>, vector<1xf32>
}
