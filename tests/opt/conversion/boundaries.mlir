// An op that computes with a value, or is not known to hand it on, sees it at its old type.

// CHECK-LABEL: @conditions(%c: i32, %x: i32) -> i32
// CHECK-DAG: %[[C:.*]] = builtin.unrealized_conversion_cast %c : i32 to i1
// CHECK-DAG: %[[X:.*]] = builtin.unrealized_conversion_cast %x : i32 to i8
// CHECK: scf.if %[[C]] -> (i32)
// CHECK: scf.for %i = %[[X]] to %[[X]] step %[[X]] iter_args(%acc = %a) -> (i32) : i8
// CHECK-NEXT: %[[I:.*]] = builtin.unrealized_conversion_cast %i : i8 to i32
// CHECK-NEXT: scf.yield %[[I]] : i32
// CHECK: scf.while (%v = %b) : (i32) -> i32
// CHECK-NEXT: scf.condition(%[[C]]) %v : i32
// CHECK: ^bb0(%w: i32):
// CHECK: cf.cond_br %[[C]], ^one(%d : i32), ^two
// CHECK: cf.switch %[[X]] : i8, [
// CHECK-NEXT: default: ^one(%x : i32)
func.func @conditions(%c: i1, %x: i8) -> i8 {
  %a = scf.if %c -> (i8) {
    scf.yield %x : i8
  } else {
    scf.yield %x : i8
  }
  %b = scf.for %i = %x to %x step %x iter_args(%acc = %a) -> (i8) : i8 {
    scf.yield %i : i8
  }
  %d = scf.while (%v = %b) : (i8) -> i8 {
    scf.condition(%c) %v : i8
  } do {
  ^bb0(%w: i8):
    scf.yield %w : i8
  }
  cf.cond_br %c, ^one(%d : i8), ^two
^one(%r: i8):
  return %r : i8
^two:
  cf.switch %x : i8, [
    default: ^one(%x : i8)
  ]
}

// CHECK-LABEL: @unknown(%m: memref<4xi8>, %r: !my.box<i8>, %i: index) -> i32
// CHECK-NEXT: %x = memref.load %m[%i] : memref<4xi8>
// CHECK-NEXT: %[[X:.*]] = builtin.unrealized_conversion_cast %x : i8 to i32
// CHECK-NEXT: %t = tensor.splat %[[X]] : tensor<2xi32>
// CHECK-NEXT: %e = tensor.extract %t[%i] : tensor<2xi32>
// CHECK-NEXT: %[[E:.*]] = builtin.unrealized_conversion_cast %e : i32 to i8
// CHECK-NEXT: vector.print %[[E]] : i8
func.func @unknown(%m: memref<4xi8>, %r: !my.box<i8>, %i: index) -> i8 {
  %x = memref.load %m[%i] : memref<4xi8>
  %t = tensor.splat %x : tensor<2xi8>
  %e = tensor.extract %t[%i] : tensor<2xi8>
  vector.print %e : i8
  return %e : i8
}

// CHECK-LABEL: @other_branch(%x: i32)
// CHECK: llvm.br ^next(%{{.*}} : i8)
// CHECK: ^next(%y: i8):
// CHECK: cf.br ^next(%y : i8)
func.func @other_branch(%x: i8) {
  llvm.br ^next(%x : i8)
^next(%y: i8):
  cf.br ^next(%y : i8)
}

// CHECK-LABEL: @other_parent(%x: i32) -> i32
// CHECK: affine.yield %{{.*}} : i8
func.func @other_parent(%x: i8) -> i8 {
  %r = affine.parallel (%i) = (0) to (4) reduce ("addi") -> i8 {
    affine.yield %x : i8
  }
  return %r : i8
}
