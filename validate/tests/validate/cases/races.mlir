// ===== a scratch buffer that is filled whole
func.func private @other(%arg0: memref<4xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  return
}
func.func @f(%arg0: memref<300xi32>, %arg1: memref<300xi32>, %arg2: memref<2xi32>, %arg3: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %alloca = memref.alloca() : memref<300xi32>
  scf.parallel (%arg4) = (%c0) to (%c2) step (%c1) {
    %alloca_0 = memref.alloca() : memref<300xi32>
    %0 = arith.index_cast %arg4 : index to i32
    linalg.fill ins(%0 : i32) outs(%alloca_0 : memref<300xi32>)
    %1 = memref.load %alloca_0[%c0] : memref<300xi32>
    memref.store %1, %arg2[%arg4] : memref<2xi32>
    scf.reduce 
  }
  return
}
// ----- refuted ub
func.func private @other(%arg0: memref<4xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  return
}
func.func @f(%arg0: memref<300xi32>, %arg1: memref<300xi32>, %arg2: memref<2xi32>, %arg3: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %alloca = memref.alloca() : memref<300xi32>
  scf.parallel (%arg4) = (%c0) to (%c2) step (%c1) {
    %alloca_0 = memref.alloca() : memref<300xi32>
    %0 = arith.index_cast %arg4 : index to i32
    linalg.fill ins(%0 : i32) outs(%alloca : memref<300xi32>)
    %1 = memref.load %alloca[%c0] : memref<300xi32>
    memref.store %1, %arg2[%arg4] : memref<2xi32>
    scf.reduce 
  }
  return
}
// ===== a buffer that is read whole
func.func @f(%arg0: memref<8xi32>, %arg1: memref<8xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %alloca = memref.alloca() : memref<2xi32>
  scf.parallel (%arg2) = (%c0) to (%c2) step (%c1) {
    %0 = vector.load %arg0[%arg2] : memref<8xi32>, vector<1xi32>
    vector.store %0, %alloca[%arg2] : memref<2xi32>, vector<1xi32>
    scf.reduce 
  }
  scf.for %arg2 = %c0 to %c2 step %c1 {
    %0 = arith.addi %arg2, %c1 : index
    %1 = vector.load %arg0[%arg2] : memref<8xi32>, vector<1xi32>
    vector.store %1, %arg0[%0] : memref<8xi32>, vector<1xi32>
  }
  return
}
// ----- refuted ub
func.func @f(%arg0: memref<8xi32>, %arg1: memref<8xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  scf.parallel (%arg2) = (%c0) to (%c2) step (%c1) {
    %0 = arith.addi %arg2, %c1 : index
    %1 = vector.load %arg0[%arg2] : memref<8xi32>, vector<1xi32>
    vector.store %1, %arg0[%0] : memref<8xi32>, vector<1xi32>
    scf.reduce 
  }
  return
}
// ===== a vector load
func.func @f(%arg0: memref<8xi32>, %arg1: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  scf.parallel (%arg2) = (%c0) to (%c2) step (%c1) {
    %0 = vector.load %arg0[%arg2] : memref<8xi32>, vector<1xi32>
    %1 = vector.extract %0[0] : i32 from vector<1xi32>
    %2 = arith.addi %1, %arg1 : i32
    memref.store %2, %arg0[%arg2] : memref<8xi32>
    scf.reduce 
  }
  return
}
// ----- refuted ub
func.func @f(%arg0: memref<8xi32>, %arg1: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  scf.parallel (%arg2) = (%c0) to (%c2) step (%c1) {
    %0 = vector.load %arg0[%arg2] : memref<8xi32>, vector<2xi32>
    %1 = vector.extract %0[0] : i32 from vector<2xi32>
    %2 = arith.addi %1, %arg1 : i32
    memref.store %2, %arg0[%arg2] : memref<8xi32>
    scf.reduce 
  }
  return
}
// ===== vector accesses that do not race
func.func @f(%arg0: memref<8xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  scf.for %arg1 = %c0 to %c2 step %c1 {
    %0 = vector.load %arg0[%arg1] : memref<8xi32>, vector<1xi32>
    vector.store %0, %arg0[%arg1] : memref<8xi32>, vector<1xi32>
  }
  return
}
// ----- proved
func.func @f(%arg0: memref<8xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  scf.parallel (%arg1) = (%c0) to (%c2) step (%c1) {
    %0 = vector.load %arg0[%arg1] : memref<8xi32>, vector<1xi32>
    vector.store %0, %arg0[%arg1] : memref<8xi32>, vector<1xi32>
    scf.reduce 
  }
  return
}
// ===== a load beside an atomic update
func.func @f(%arg0: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %alloca = memref.alloca() : memref<i32>
  memref.store %arg0, %alloca[] : memref<i32>
  scf.parallel (%arg1) = (%c0) to (%c2) step (%c1) {
    %1 = memref.atomic_rmw addi %arg0, %alloca[] : (i32, memref<i32>) -> i32
    scf.reduce 
  }
  %0 = memref.load %alloca[] : memref<i32>
  return %0 : i32
}
// ----- undecided
func.func @f(%arg0: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %alloca = memref.alloca() : memref<i32>
  memref.store %arg0, %alloca[] : memref<i32>
  scf.parallel (%arg1) = (%c0) to (%c2) step (%c1) {
    %1 = memref.load %alloca[] : memref<i32>
    %2 = arith.addi %1, %arg0 : i32
    %3 = memref.atomic_rmw assign %2, %alloca[] : (i32, memref<i32>) -> i32
    scf.reduce 
  }
  %0 = memref.load %alloca[] : memref<i32>
  return %0 : i32
}
// ===== shared outputs
func.func @f(%arg0: tensor<4xi32>) -> tensor<4xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %0 = scf.for %arg1 = %c0 to %c3 step %c1 iter_args(%arg2 = %arg0) -> (tensor<4xi32>) {
    %1 = arith.addi %arg1, %c1 : index
    %extracted_slice = tensor.extract_slice %arg2[%arg1] [1] [1] : tensor<4xi32> to tensor<1xi32>
    %inserted_slice = tensor.insert_slice %extracted_slice into %arg2[%1] [1] [1] : tensor<1xi32> into tensor<4xi32>
    scf.yield %inserted_slice : tensor<4xi32>
  }
  return %0 : tensor<4xi32>
}
// ----- proved
func.func @f(%arg0: tensor<4xi32>) -> tensor<4xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %0 = scf.forall (%arg1) in (3) shared_outs(%arg2 = %arg0) -> (tensor<4xi32>) {
    %1 = arith.addi %arg1, %c1 : index
    %extracted_slice = tensor.extract_slice %arg2[%arg1] [1] [1] : tensor<4xi32> to tensor<1xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %extracted_slice into %arg2[%1] [1] [1] : tensor<1xi32> into tensor<4xi32>
    }
  }
  return %0 : tensor<4xi32>
}
// ===== two iterations insert into one element
func.func @f(%arg0: tensor<4xi32>) -> tensor<4xi32> {
  %0 = scf.forall (%arg1) in (3) shared_outs(%arg2 = %arg0) -> (tensor<4xi32>) {
    %1 = arith.index_cast %arg1 : index to i32
    %from_elements = tensor.from_elements %1 : tensor<1xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %from_elements into %arg2[%arg1] [1] [1] : tensor<1xi32> into tensor<4xi32>
    }
  }
  return %0 : tensor<4xi32>
}
// ----- refuted ub
func.func @f(%arg0: tensor<4xi32>) -> tensor<4xi32> {
  %0 = scf.forall (%arg1) in (3) shared_outs(%arg2 = %arg0) -> (tensor<4xi32>) {
    %1 = arith.index_cast %arg1 : index to i32
    %from_elements = tensor.from_elements %1 : tensor<1xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %from_elements into %arg2[2] [1] [1] : tensor<1xi32> into tensor<4xi32>
      tensor.parallel_insert_slice %from_elements into %arg2[%arg1] [1] [1] : tensor<1xi32> into tensor<4xi32>
    }
  }
  return %0 : tensor<4xi32>
}
// ===== another loop reduces in any order
func.func @f(%arg0: memref<3xi32>, %arg1: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %0 = scf.parallel (%arg2) = (%c0) to (%c3) step (%c1) init (%arg1) -> i32 {
    scf.reduce(%arg1 : i32) {
    ^bb0(%arg3: i32, %arg4: i32):
      scf.reduce.return %arg3 : i32
    }
  }
  %1 = scf.for %arg2 = %c0 to %c3 step %c1 iter_args(%arg3 = %arg1) -> (i32) {
    %2 = memref.load %arg0[%arg2] : memref<3xi32>
    scf.yield %2 : i32
  }
  return %1 : i32
}
// ----- undecided
func.func @f(%arg0: memref<3xi32>, %arg1: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %0 = scf.parallel (%arg2) = (%c0) to (%c3) step (%c1) init (%arg1) -> i32 {
    %1 = memref.load %arg0[%arg2] : memref<3xi32>
    scf.reduce(%1 : i32) {
    ^bb0(%arg3: i32, %arg4: i32):
      scf.reduce.return %arg4 : i32
    }
  }
  return %0 : i32
}
// ===== a parallel nest whose body stores
func.func @f(%arg0: tensor<4xi32>, %arg1: memref<i32>) -> tensor<4xi32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>], iterator_types = ["reduction"]} outs(%arg0 : tensor<4xi32>) {
  ^bb0(%out: i32):
    %1 = memref.load %arg1[] : memref<i32>
    memref.store %out, %arg1[] : memref<i32>
    linalg.yield %1 : i32
  } -> tensor<4xi32>
  return %0 : tensor<4xi32>
}
// ----- undecided
func.func @f(%arg0: tensor<4xi32>, %arg1: memref<i32>) -> tensor<4xi32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} outs(%arg0 : tensor<4xi32>) {
  ^bb0(%out: i32):
    %1 = memref.load %arg1[] : memref<i32>
    memref.store %out, %arg1[] : memref<i32>
    linalg.yield %1 : i32
  } -> tensor<4xi32>
  return %0 : tensor<4xi32>
}
// ===== a nest on buffers that overlap
func.func @f(%arg0: memref<5xi32>) {
  %subview = memref.subview %arg0[0] [4] [1] : memref<5xi32> to memref<4xi32, strided<[1]>>
  %subview_0 = memref.subview %arg0[1] [4] [1] : memref<5xi32> to memref<4xi32, strided<[1], offset: 1>>
  affine.for %arg1 = 0 to 4 {
    %0 = affine.load %subview[%arg1] : memref<4xi32, strided<[1]>>
    affine.store %0, %subview_0[%arg1] : memref<4xi32, strided<[1], offset: 1>>
  }
  return
}
// ----- refuted ub
func.func @f(%arg0: memref<5xi32>) {
  %subview = memref.subview %arg0[0] [4] [1] : memref<5xi32> to memref<4xi32, strided<[1]>>
  %subview_0 = memref.subview %arg0[1] [4] [1] : memref<5xi32> to memref<4xi32, strided<[1], offset: 1>>
  linalg.copy ins(%subview : memref<4xi32, strided<[1]>>) outs(%subview_0 : memref<4xi32, strided<[1], offset: 1>>)
  return
}
// ===== a copy between buffers that overlap
func.func @f(%arg0: memref<4xi32>, %arg1: memref<4xi32>) {
  %alloca = memref.alloca() : memref<4xi32>
  memref.copy %arg0, %alloca : memref<4xi32> to memref<4xi32>
  memref.copy %alloca, %arg1 : memref<4xi32> to memref<4xi32>
  return
}
// ----- refuted ub
func.func @f(%arg0: memref<4xi32>, %arg1: memref<4xi32>) {
  %alloca = memref.alloca() : memref<4xi32>
  memref.copy %arg0, %alloca : memref<4xi32> to memref<4xi32>
  memref.copy %arg0, %arg1 : memref<4xi32> to memref<4xi32>
  return
}
// ===== a nest becomes a parallel loop
func.func @f(%a: memref<?x?xf32>, %b: memref<?x?xf32>, %c: memref<?x?xf32>) {
  linalg.matmul ins(%a, %b : memref<?x?xf32>, memref<?x?xf32>) outs(%c : memref<?x?xf32>)
  return
}
// ----- proved
func.func @f(%arg0: memref<?x?xf32>, %arg1: memref<?x?xf32>, %arg2: memref<?x?xf32>) {
  %c1 = arith.constant 1 : index
  %c0 = arith.constant 0 : index
  %dim = memref.dim %arg0, %c0 : memref<?x?xf32>
  %dim_0 = memref.dim %arg0, %c1 : memref<?x?xf32>
  %dim_1 = memref.dim %arg1, %c1 : memref<?x?xf32>
  scf.parallel (%arg3, %arg4) = (%c0, %c0) to (%dim, %dim_1) step (%c1, %c1) {
    scf.for %arg5 = %c0 to %dim_0 step %c1 {
      %0 = memref.load %arg0[%arg3, %arg5] : memref<?x?xf32>
      %1 = memref.load %arg1[%arg5, %arg4] : memref<?x?xf32>
      %2 = memref.load %arg2[%arg3, %arg4] : memref<?x?xf32>
      %3 = arith.mulf %0, %1 : f32
      %4 = arith.addf %2, %3 : f32
      memref.store %4, %arg2[%arg3, %arg4] : memref<?x?xf32>
    }
    scf.reduce
  }
  return
}
