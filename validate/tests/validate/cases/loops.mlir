// ===== a sum of any length
func.func @f(%n: index, %a: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %two = arith.constant 2 : i32
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%s = %a) -> i32 {
    %x = arith.index_cast %i : index to i32
    %k = arith.muli %a, %two : i32
    %y = arith.xori %x, %k : i32
    %t = arith.addi %s, %y : i32
    scf.yield %t : i32
  }
  return %r : i32
}
// ----- proved
func.func @f(%n: index, %a: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %k = arith.addi %a, %a : i32
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%s = %a) -> i32 {
    %x = arith.index_cast %i : index to i32
    %y = arith.xori %x, %k : i32
    %t = arith.addi %y, %s : i32
    scf.yield %t : i32
  }
  return %r : i32
}
// ----- proved
func.func @f(%n: index, %a: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %k = arith.addi %a, %a : i32
  cf.br ^head(%c0, %a : index, i32)
^head(%i: index, %s: i32):
  %more = arith.cmpi slt, %i, %n : index
  cf.cond_br %more, ^body, ^done
^body:
  %x = arith.index_cast %i : index to i32
  %y = arith.xori %x, %k : i32
  %t = arith.addi %y, %s : i32
  %j = arith.addi %i, %c1 : index
  cf.br ^head(%j, %t : index, i32)
^done:
  return %s : i32
}
// ----- refuted value
func.func @f(%n: index, %a: i32) -> i32 {
  %c1 = arith.constant 1 : index
  %k = arith.addi %a, %a : i32
  %r = scf.for %i = %c1 to %n step %c1 iter_args(%s = %a) -> i32 {
    %x = arith.index_cast %i : index to i32
    %y = arith.xori %x, %k : i32
    %t = arith.addi %y, %s : i32
    scf.yield %t : i32
  }
  return %r : i32
}
// ----- undecided: as long as it runs at most
func.func @f(%n: index, %a: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %late = arith.constant 1000 : index
  %k = arith.addi %a, %a : i32
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%s = %a) -> i32 {
    %x = arith.index_cast %i : index to i32
    %y = arith.xori %x, %k : i32
    %t = arith.addi %y, %s : i32
    %skips = arith.cmpi eq, %i, %late : index
    %u = arith.select %skips, %s, %t : i32
    scf.yield %u : i32
  }
  return %r : i32
}
// ===== a loop of known length
func.func @f(%a: i16) -> i16 {
  %r = affine.for %i = 0 to 300 step 3 iter_args(%s = %a) -> i16 {
    %x = arith.index_cast %i : index to i16
    %t = arith.addi %s, %x : i16
    affine.yield %t : i16
  }
  return %r : i16
}
// ----- proved
func.func @f(%a: i16) -> i16 {
  %sum = arith.constant 14850 : i16
  %r = arith.addi %a, %sum : i16
  return %r : i16
}
// ----- refuted value
func.func @f(%a: i16) -> i16 {
  %sum = arith.constant 15150 : i16
  %r = arith.addi %a, %sum : i16
  return %r : i16
}
// ===== a division may not leave a loop that may not run
func.func @f(%n: index, %a: i8, %b: i8) -> i8 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%s = %a) -> i8 {
    %q = arith.divui %a, %b : i8
    %t = arith.addi %s, %q : i8
    scf.yield %t : i8
  }
  return %r : i8
}
// ----- refuted ub
func.func @f(%n: index, %a: i8, %b: i8) -> i8 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %q = arith.divui %a, %b : i8
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%s = %a) -> i8 {
    %t = arith.addi %s, %q : i8
    scf.yield %t : i8
  }
  return %r : i8
}
// ===== values that a loop carries in vain
func.func @f(%n: index, %a: i8, %b: i8) -> (i8, i8) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r:3 = scf.for %i = %c0 to %n step %c1 iter_args(%kept = %b, %s = %a, %unused = %a) -> (i8, i8, i8) {
    %t = arith.muli %s, %kept : i8
    %u = arith.addi %unused, %t : i8
    scf.yield %kept, %t, %u : i8, i8, i8
  }
  return %r#0, %r#1 : i8, i8
}
// ----- proved
func.func @f(%n: index, %a: i8, %b: i8) -> (i8, i8) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%s = %a) -> i8 {
    %t = arith.muli %s, %b : i8
    scf.yield %t : i8
  }
  return %b, %r : i8, i8
}
// ===== a counted loop with no effect may go
func.func @f(%n: index, %a: i8) -> i8 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%s = %a) -> i8 {
    %t = arith.muli %s, %s : i8
    scf.yield %t : i8
  }
  return %a : i8
}
// ----- proved
func.func @f(%n: index, %a: i8) -> i8 {
  return %a : i8
}
// ===== a loop that may not end may not be added
func.func @f(%a: i8) -> i8 {
  return %a : i8
}
// ----- undecided
func.func @f(%a: i8) -> i8 {
  %zero = arith.constant 0 : i8
  %r = scf.while (%x = %a) : (i8) -> i8 {
    %more = arith.cmpi ne, %x, %zero : i8
    %frozen = llvm.freeze %more : i1
    scf.condition(%frozen) %x : i8
  } do {
  ^body(%x: i8):
    scf.yield %x : i8
  }
  return %a : i8
}
// ===== a while loop
func.func @f(%a: i32) -> i32 {
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %r:2 = scf.while (%x = %a, %n = %one) : (i32, i32) -> (i32, i32) {
    %more = arith.cmpi ugt, %x, %one : i32
    scf.condition(%more) %x, %n : i32, i32
  } do {
  ^body(%x: i32, %n: i32):
    %half = arith.divui %x, %two : i32
    %m = arith.addi %n, %one : i32
    scf.yield %half, %m : i32, i32
  }
  return %r#1 : i32
}
// ----- proved
func.func @f(%a: i32) -> i32 {
  %one = arith.constant 1 : i32
  %r:2 = scf.while (%n = %one, %x = %a) : (i32, i32) -> (i32, i32) {
    %more = arith.cmpi ugt, %x, %one : i32
    scf.condition(%more) %x, %n : i32, i32
  } do {
  ^body(%x: i32, %n: i32):
    %half = arith.shrui %x, %one : i32
    %m = arith.addi %n, %one : i32
    scf.yield %m, %half : i32, i32
  }
  return %r#1 : i32
}
// ----- refuted value
func.func @f(%a: i32) -> i32 {
  %one = arith.constant 1 : i32
  %r:2 = scf.while (%n = %one, %x = %a) : (i32, i32) -> (i32, i32) {
    %more = arith.cmpi uge, %x, %one : i32
    scf.condition(%more) %x, %n : i32, i32
  } do {
  ^body(%x: i32, %n: i32):
    %half = arith.shrui %x, %one : i32
    %m = arith.addi %n, %one : i32
    scf.yield %m, %half : i32, i32
  }
  return %r#1 : i32
}
// ===== a choice made before a loop is the same in each iteration
func.func private @use(i8)
func.func @f(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %poison = ub.poison : i8
  %x = llvm.freeze %poison : i8
  scf.for %i = %c0 to %n step %c1 {
    func.call @use(%x) : (i8) -> ()
  }
  return
}
// ----- refuted value
func.func private @use(i8)
func.func @f(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %poison = ub.poison : i8
  scf.for %i = %c0 to %n step %c1 {
    %x = llvm.freeze %poison : i8
    func.call @use(%x) : (i8) -> ()
  }
  return
}
// ===== nested loops over memory
func.func @f(%m: memref<?x?xf32>, %k: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = memref.dim %m, %c0 : memref<?x?xf32>
  affine.for %i = 0 to %rows {
    %columns = memref.dim %m, %c1 : memref<?x?xf32>
    affine.for %j = 0 to %columns {
      %x = affine.load %m[%i, %j] : memref<?x?xf32>
      %y = arith.mulf %x, %k : f32
      affine.store %y, %m[%i, %j] : memref<?x?xf32>
    }
  }
  return
}
// ----- proved
func.func @f(%m: memref<?x?xf32>, %k: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = memref.dim %m, %c0 : memref<?x?xf32>
  %columns = memref.dim %m, %c1 : memref<?x?xf32>
  scf.for %i = %c0 to %rows step %c1 {
    scf.for %j = %c0 to %columns step %c1 {
      %x = memref.load %m[%i, %j] : memref<?x?xf32>
      %y = arith.mulf %k, %x : f32
      memref.store %y, %m[%i, %j] : memref<?x?xf32>
    }
  }
  return
}
// ----- refuted
func.func @f(%m: memref<?x?xf32>, %k: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = memref.dim %m, %c0 : memref<?x?xf32>
  scf.for %i = %c0 to %rows step %c1 {
    scf.for %j = %c0 to %rows step %c1 {
      %x = memref.load %m[%i, %j] : memref<?x?xf32>
      %y = arith.mulf %k, %x : f32
      memref.store %y, %m[%i, %j] : memref<?x?xf32>
    }
  }
  return
}
// ===== a loop may run in parallel only if its iterations do not race
func.func @f(%m: memref<4xi8>) {
  affine.for %i = 0 to 3 {
    %x = affine.load %m[%i] : memref<4xi8>
    affine.store %x, %m[%i + 1] : memref<4xi8>
  }
  return
}
// ----- refuted ub
func.func @f(%m: memref<4xi8>) {
  affine.parallel (%i) = (0) to (3) {
    %x = affine.load %m[%i] : memref<4xi8>
    affine.store %x, %m[%i + 1] : memref<4xi8>
  }
  return
}
// ===== iterations that do not race
func.func @f(%m: memref<4xi8>) {
  affine.for %i = 0 to 4 {
    %x = affine.load %m[%i] : memref<4xi8>
    %y = arith.addi %x, %x : i8
    affine.store %y, %m[%i] : memref<4xi8>
  }
  return
}
// ----- proved
func.func @f(%m: memref<4xi8>) {
  affine.parallel (%i) = (0) to (4) {
    %x = affine.load %m[%i] : memref<4xi8>
    %y = arith.addi %x, %x : i8
    affine.store %y, %m[%i] : memref<4xi8>
  }
  return
}
// ===== a race that a rewrite adds to a long parallel loop
func.func @f(%m: memref<?xi8>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    %t = memref.alloca() : memref<i8>
    %x = memref.load %m[%i] : memref<?xi8>
    memref.store %x, %t[] : memref<i8>
    %y = memref.load %t[] : memref<i8>
    memref.store %y, %m[%i] : memref<?xi8>
  }
  return
}
// ----- refuted ub
func.func @f(%m: memref<?xi8>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %t = memref.alloca() : memref<i8>
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    %x = memref.load %m[%i] : memref<?xi8>
    memref.store %x, %t[] : memref<i8>
    %y = memref.load %t[] : memref<i8>
    memref.store %y, %m[%i] : memref<?xi8>
  }
  return
}
// ===== a store that changes nothing may still race
func.func @f(%m: memref<?xi8>, %n: index, %a: i8) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    memref.store %a, %m[%i] : memref<?xi8>
  }
  return
}
// ----- refuted ub
func.func @f(%m: memref<?xi8>, %n: index, %a: i8) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    %first = memref.load %m[%c0] : memref<?xi8>
    memref.store %first, %m[%c0] : memref<?xi8>
    memref.store %a, %m[%i] : memref<?xi8>
  }
  return
}
// ===== a buffer that a loop frees
func.func @f(%n: index, %a: i8) -> i8 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = memref.alloc() : memref<i8>
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%s = %a) -> i8 {
    memref.store %s, %m[] : memref<i8>
    %t = arith.addi %s, %s : i8
    scf.yield %t : i8
  }
  return %r : i8
}
// ----- refuted ub
func.func @f(%n: index, %a: i8) -> i8 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = memref.alloc() : memref<i8>
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%s = %a) -> i8 {
    memref.store %s, %m[] : memref<i8>
    memref.dealloc %m : memref<i8>
    %t = arith.addi %s, %s : i8
    scf.yield %t : i8
  }
  return %r : i8
}
// ===== a long parallel loop
func.func @f(%m: memref<?x?xi8>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    scf.for %j = %c0 to %n step %c1 {
      %x = memref.load %m[%i, %j] : memref<?x?xi8>
      %y = arith.addi %x, %x : i8
      memref.store %y, %m[%i, %j] : memref<?x?xi8>
    }
  }
  return
}
// ----- proved
func.func @f(%m: memref<?x?xi8>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.forall (%i) in (%n) {
    scf.for %j = %c0 to %n step %c1 {
      %x = memref.load %m[%i, %j] : memref<?x?xi8>
      %one = arith.constant 1 : i8
      %y = arith.shli %x, %one : i8
      memref.store %y, %m[%i, %j] : memref<?x?xi8>
    }
  }
  return
}
// ----- refuted ub
func.func @f(%m: memref<?x?xi8>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    scf.for %j = %c0 to %n step %c1 {
      %first = memref.load %m[%c0, %j] : memref<?x?xi8>
      %x = memref.load %m[%i, %j] : memref<?x?xi8>
      %y = arith.addi %x, %x : i8
      memref.store %y, %m[%i, %j] : memref<?x?xi8>
    }
  }
  return
}
// ===== a short loop around a long one may not become parallel
func.func @f(%m: memref<?xi8>, %n: index) {
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to %n {
      %x = affine.load %m[%j] : memref<?xi8>
      %y = arith.addi %x, %x : i8
      affine.store %y, %m[%j] : memref<?xi8>
    }
  }
  return
}
// ----- refuted ub
func.func @f(%m: memref<?xi8>, %n: index) {
  affine.parallel (%i) = (0) to (2) {
    affine.for %j = 0 to %n {
      %x = affine.load %m[%j] : memref<?xi8>
      %y = arith.addi %x, %x : i8
      affine.store %y, %m[%j] : memref<?xi8>
    }
  }
  return
}
