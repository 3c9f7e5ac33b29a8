// Each custom form that a built-in structure declares. `reading::tests` reads them.

#twice = affine_map<(d0)[s0] -> (d0 * 2, s0 - 1)>
#inside = affine_set<(d0)[s0] : (d0 - 1 >= 0, -d0 + s0 == 0)>
#all = affine_map<(i, j) -> (i, j)>
#dot = {
  indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> ()>],
  iterator_types = ["reduction"]
}

memref.global "private" constant @table : memref<2x2xi32> = dense<[[1, -2], [3, 4]]> {alignment = 16 : i64}
memref.global @scale : memref<2xf32> = dense<-1.5>
memref.global @scratch : memref<4xf32> = uninitialized
memref.global "private" @elsewhere : memref<f32>

func.func private @callee(i32, f32) -> (i32, i1)
llvm.func @plain(i32) -> i32

func.func @calls(%a: i32, %x: f32, %c: i1) {
  %r:2 = call @callee(%a, %x) : (i32, f32) -> (i32, i1)
  %s = llvm.call @plain(%r#0) : (i32) -> i32
  cf.assert %r#1, "it holds"
  vector.print %s : i32
  vector.print %x : f32 punctuation <comma>
  vector.print str "done"
  return
}

spirv.module Logical GLSL450 {
  spirv.func @same(%a: i32) -> i32 "None" {
    %r = spirv.FunctionCall @same(%a) : (i32) -> i32
    spirv.ReturnValue %r : i32
  }
}

func.func @loops(%lb: index, %ub: index, %n: i32, %x: f32, %t: tensor<8xf32>, %m: memref<8xf32>) {
  %r:2 = scf.for %i = %lb to %ub step %lb iter_args(%a = %x, %b = %ub) -> (f32, index) {
    %next = arith.addi %i, %b : index
    scf.yield %a, %next : f32, index
  }
  scf.for unsigned %i = %n to %n step %n : i32 {
    vector.print %i : i32
  } {test.tag}
  scf.for %i = %lb to %ub step %ub {
  }
  %w = scf.while (%a = %n, %b = %x) : (i32, f32) -> f32 {
    %c = arith.cmpi slt, %a, %n : i32
    scf.condition(%c) %b : f32
  } do {
  ^bb0(%a: f32):
    scf.yield %n, %a : i32, f32
  } attributes {test.tag}
  scf.while : () -> () {
    %c = arith.constant false
    scf.condition(%c)
  } do {
    scf.yield
  }
  %p:2 = scf.parallel (%i, %j) = (%lb, %ub) to (%ub, %r#1) step (%lb, %lb) init (%x, %n) -> (f32, i32) {
    %v = memref.load %m[%j] : memref<8xf32>
    scf.reduce(%v, %n : f32, i32) {
    ^bb0(%a: f32, %b: f32):
      scf.reduce.return %b : f32
    }, {
    ^bb0(%a: i32, %b: i32):
      scf.reduce.return %a : i32
    }
  }
  scf.parallel (%i) = (%lb) to (%ub) step (%lb) {
    scf.reduce
  }
  %f = scf.forall (%i, %j) in (4, %ub) shared_outs(%o = %t) -> (tensor<8xf32>) {
    %s = tensor.extract_slice %o[%i] [1] [1] : tensor<8xf32> to tensor<1xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%j] [1] [1] : tensor<1xf32> into tensor<8xf32>
    }
  }
  scf.forall (%i) = (%lb) to (8) step (2) {
    memref.store %x, %m[%i] : memref<8xf32>
  } {mapping = [#gpu.thread<x>]}
  %s = memref.alloca_scope -> (f32) {
    memref.alloca_scope.return %x : f32
  }
  return
}

func.func @affine(%a: index, %b: index, %x: f32, %m: memref<?x8xf32>) {
  %0 = affine.apply affine_map<(d0)[s0] -> (d0 mod 3 + s0)>(%a)[%b]
  %1 = affine.min #twice(%a)[%b]
  %2 = affine.max affine_map<()[s0] -> (s0, 4)>()[%b]
  %3:2 = affine.delinearize_index %a into (%b, 4) : index, index
  %4 = affine.linearize_index disjoint [%a, %b] by (2, %b) : index
  %r = affine.for %i = max #twice(%a)[%b] to min #twice(%b)[%a] step 3 iter_args(%s = %x) -> f32 {
    affine.for %j = -2 to %b {
      %v = affine.load %m[%j - 4 floordiv 2 - %i * 3, -%i + (%j + symbol(%a)) ceildiv 4] : memref<?x8xf32>
      affine.store %v, %m[symbol(%b) - 1, %j mod 8] : memref<?x8xf32>
      %w = affine.vector_load %m[%i, 0] : memref<?x8xf32>, vector<4xf32>
      affine.vector_store %w, %m[%i, %i] : memref<?x8xf32>, vector<4xf32>
    }
    %c = affine.if #inside(%i)[%a] -> f32 {
      affine.yield %s : f32
    } else {
      affine.yield %x : f32
    }
    affine.if #inside(%i)[%b] {
      vector.print %s : f32
    }
    affine.if #inside(%i)[%a] {
    } else {
    }
    affine.for %j = 0 to min #twice(%a)[%b] {
    }
    affine.yield %c : f32
  }
  %p = affine.parallel (%i, %j) = (0, max(%a, 2)) to (min(symbol(%b), 9, %a + 1), 8) step (2, 1) reduce ("mulf") -> f32 {
    %v = affine.load %m[%i, %j] : memref<?x8xf32>
    affine.yield %v : f32
  }
  affine.parallel (%i) = (0) to (4) {
    affine.store %x, %m[%i, 0] : memref<?x8xf32>
  }
  return
}

func.func @memory(%i: index, %n: index, %x: f32, %bytes: memref<64xi8>) {
  %m = memref.alloc(%n) {alignment = 8 : i64} : memref<?x8xf32>
  %s = memref.alloca()[%i] : memref<4xf32, strided<[1], offset: ?>>
  %g = memref.get_global @table : memref<2x2xi32>
  %v = memref.load %m[%i, %n] {nontemporal = true} : memref<?x8xf32>
  memref.store %v, %s[%i] : memref<4xf32, strided<[1], offset: ?>>
  %old = memref.atomic_rmw maximumf %x, %m[%n, %i] : (f32, memref<?x8xf32>) -> f32
  %aligned = memref.assume_alignment %m, 16 : memref<?x8xf32>
  %d = memref.dim %m, %i : memref<?x8xf32>
  %rank = memref.rank %m : memref<?x8xf32>
  %c = memref.cast %m : memref<?x8xf32> to memref<4x8xf32>
  memref.copy %c, %m : memref<4x8xf32> to memref<?x8xf32>
  %sub = memref.subview %m[%i, 2] [1, %n] [1, 2] : memref<?x8xf32> to memref<?xf32, strided<[2], offset: ?>>
  %re = memref.reinterpret_cast %m to offset: [1], sizes: [%n], strides: [%i] : memref<?x8xf32> to memref<?xf32, strided<[?], offset: 1>>
  %flat = memref.collapse_shape %m [[0, 1]] : memref<?x8xf32> into memref<?xf32>
  %deep = memref.expand_shape %flat [[0, 1]] output_shape [%n, 2] : memref<?xf32> into memref<?x2xf32>
  %t = memref.transpose %c (i, j) -> (j, i) : memref<4x8xf32> to memref<8x4xf32, strided<[1, 8]>>
  %meta:4 = memref.extract_strided_metadata %flat : memref<?xf32> -> memref<f32>, index, index, index
  memref.dealloc %m : memref<?x8xf32>
  return
}

func.func @vectors(%i: index, %x: f32, %v: vector<4xf32>, %at: vector<4xi32>, %m: memref<?xf32>, %t: tensor<?xf32>) {
  %k = vector.create_mask %i : vector<4xi1>
  %fixed = vector.constant_mask [2, 3] : vector<4x4xi1>
  %steps = vector.step : vector<4xindex>
  %scale = vector.vscale
  %0 = vector.transfer_read %m[%i], %x, %k {in_bounds = [true]} : memref<?xf32>, vector<4xf32>
  vector.transfer_write %0, %m[%i], %k : vector<4xf32>, memref<?xf32>
  %1 = vector.transfer_write %0, %t[%i] : vector<4xf32>, tensor<?xf32>
  %2 = vector.load %m[%i] : memref<?xf32>, vector<4xf32>
  vector.store %2, %m[%i] {alignment = 4 : i64} : memref<?xf32>, vector<4xf32>
  %3 = vector.maskedload %m[%i], %k, %v : memref<?xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  %4 = vector.expandload %m[%i], %k, %v : memref<?xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.maskedstore %m[%i], %k, %3 : memref<?xf32>, vector<4xi1>, vector<4xf32>
  vector.compressstore %m[%i], %k, %4 : memref<?xf32>, vector<4xi1>, vector<4xf32>
  %5 = vector.gather %m[%i] [%at], %k, %v : memref<?xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.scatter %m[%i] [%at], %k, %5 : memref<?xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32>
  %6 = vector.reduction <maxnumf>, %v, %x fastmath<nnan,ninf> : vector<4xf32> into f32
  %7 = vector.mask %k { vector.reduction <add>, %v : vector<4xf32> into f32 } : vector<4xi1> -> f32
  %8 = vector.mask %k, %v { vector.transfer_read %m[%i], %x : memref<?xf32>, vector<4xf32> } : vector<4xi1> -> vector<4xf32>
  vector.mask %k { vector.transfer_write %v, %m[%i] : vector<4xf32>, memref<?xf32> } : vector<4xi1>
  %9 = vector.outerproduct %v, %8 : vector<4xf32>, vector<4xf32>
  %10 = vector.outerproduct %v, %8, %9 {kind = #vector.kind<mul>} : vector<4xf32>, vector<4xf32>
  %11 = vector.multi_reduction <mul>, %10, %v [1] : vector<4x4xf32> to vector<4xf32>
  %12 = vector.contract #dot %v, %11, %x : vector<4xf32>, vector<4xf32> into f32
  %13:2 = vector.scan <add>, %9, %v {inclusive = true, reduction_dim = 1 : i64} : vector<4x4xf32>, vector<4xf32>
  return
}

func.func @tensors(%i: index, %n: index, %x: f32, %t: tensor<?x4xf32>, %at: tensor<2x1xindex>) {
  %e = tensor.empty(%n) : tensor<?x4xf32>
  %s = tensor.splat %x[%n] : tensor<?xf32>
  %shape = tensor.from_elements %i, %n : tensor<2xindex>
  %g = tensor.generate %n {
  ^bb0(%j: index):
    tensor.yield %j : index
  } : tensor<?xindex>
  %p = tensor.pad %t nofold low[%i, 1] high[0, 2] {
  ^bb0(%j: index, %k: index):
    tensor.yield %x : f32
  } : tensor<?x4xf32> to tensor<?x7xf32>
  %bits = tensor.bitcast %s : tensor<?xf32> to tensor<?xi32>
  %c = tensor.cast %t : tensor<?x4xf32> to tensor<4x4xf32>
  %d = tensor.dim %t, %i : tensor<?x4xf32>
  %rank = tensor.rank %t : tensor<?x4xf32>
  %flat = tensor.collapse_shape %t [[0, 1]] : tensor<?x4xf32> into tensor<?xf32>
  %deep = tensor.expand_shape %flat [[0, 1]] output_shape [2, %n] : tensor<?xf32> into tensor<2x?xf32>
  %re = tensor.reshape %flat(%shape) : (tensor<?xf32>, tensor<2xindex>) -> tensor<?x?xf32>
  %both = tensor.concat dim(0) %t, %c : (tensor<?x4xf32>, tensor<4x4xf32>) -> tensor<?x4xf32>
  %one = tensor.extract %t[%i, %n] : tensor<?x4xf32>
  %with = tensor.insert %one into %t[%n, %i] : tensor<?x4xf32>
  %row = tensor.extract_slice %t[%i, 0] [1, 4] [%n, 1] : tensor<?x4xf32> to tensor<4xf32>
  %back = tensor.insert_slice %row into %e[0, %i] [4, 1] [1, 1] : tensor<4xf32> into tensor<?x4xf32>
  %rows = tensor.gather %c[%at] gather_dims([0]) unique : (tensor<4x4xf32>, tensor<2x1xindex>) -> tensor<2x1x4xf32>
  %put = tensor.scatter %rows into %c[%at] scatter_dims([0]) unique : (tensor<2x1x4xf32>, tensor<4x4xf32>, tensor<2x1xindex>) -> tensor<4x4xf32>

  %m = bufferization.to_buffer %c read_only : tensor<4x4xf32> to memref<4x4xf32>
  %copy = bufferization.clone %m : memref<4x4xf32> to memref<4x4xf32>
  %again = bufferization.to_tensor %copy restrict writable : memref<4x4xf32> to tensor<4x4xf32>
  %new = bufferization.alloc_tensor(%n) size_hint=%i : tensor<?xf32>
  %twin = bufferization.alloc_tensor() copy(%s) : tensor<?xf32>
  %in = bufferization.materialize_in_destination %s in %new : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  bufferization.materialize_in_destination %c in writable %copy : (tensor<4x4xf32>, memref<4x4xf32>) -> ()
  return
}

func.func @nests(%t: tensor<4x4xf32>, %row: tensor<4xf32>, %m: memref<4x4xf32>) {
  %0 = linalg.generic {indexing_maps = [#all, #all], iterator_types = ["parallel", "parallel"]}
      ins(%t : tensor<4x4xf32>) outs(%t : tensor<4x4xf32>) attrs = {test.tag} {
  ^bb0(%a: f32, %b: f32):
    %j = linalg.index 1 : index
    linalg.yield %a : f32
  } -> tensor<4x4xf32>
  %1 = linalg.map { arith.addf {fastmath = #arith.fastmath<nnan>} } ins(%t, %0 : tensor<4x4xf32>, tensor<4x4xf32>) outs(%t : tensor<4x4xf32>)
  linalg.map ins(%m : memref<4x4xf32>) outs(%m : memref<4x4xf32>) (%a: f32, %unused: f32) {
    %b = arith.negf %a : f32
    %c = arith.mulf %a, %b : f32
    linalg.yield %c : f32
  }
  %2 = linalg.reduce { arith.mulf } ins(%1 : tensor<4x4xf32>) outs(%row : tensor<4xf32>) dimensions = [1]
  %3:2 = linalg.reduce ins(%t, %0 : tensor<4x4xf32>, tensor<4x4xf32>) outs(%row, %2 : tensor<4xf32>, tensor<4xf32>) dimensions = [0]
      (%a: f32, %b: f32, %s: f32, %p: f32) {
    %c = arith.addf %a, %s : f32
    %d = arith.mulf %b, %p : f32
    linalg.yield %c, %d : f32, f32
  }
  %4 = linalg.transpose ins(%t : tensor<4x4xf32>) outs(%0 : tensor<4x4xf32>) permutation = [1, 0]
  %5 = linalg.broadcast ins(%row : tensor<4xf32>) outs(%t : tensor<4x4xf32>) dimensions = [0]
  return
}

// The loops use values that are defined below them, and bind the names of others.
func.func @late(%m: memref<8xindex>) {
  cf.br ^define
^use(%step: index):
  %r = scf.for %other = %low to %low step %step iter_args(%sum = %pair#1) -> index {
    scf.parallel (%i) = (%high) to (%other) step (%sum) {
      memref.store %high, %m[%low] : memref<8xindex>
    }
    scf.yield %other : index
  }
  return
^define:
  %low = arith.constant 1 : index
  %pair:2 = affine.delinearize_index %low into (2, 2) : index, index
  %other = arith.constant 2 : index
  cf.br ^more(%other : index)
^more(%high: index):
  cf.br ^use(%low : index)
}
