// Every value of a converted type is only handed on or added, so no cast remains.
!byte = i8
!bytes = tensor<4x!byte>
!kept = f32

func.func private @declared(!byte {my.tag = 1 : i8}, !kept) -> (i8 {my.out})

func.func @calls(%x: !byte {my.tag = 2 : i8}, %k: !kept) -> (i8, i8) attributes {my.type = i8} {
  %r = call @declared(%x, %k) : (i8, f32) -> i8
  %f = func.constant @declared : (i8, f32) -> i8
  %s = func.call_indirect %f(%r, %k) : (i8, f32) -> i8
  %both:2 = func.call @calls(%s, %k) {my.note = 3 : i8} : (!byte, f32) -> (i8, !byte)
  %sum = arith.addi %both#0, %both#1 : i8
  func.call @declared(%sum, %k) : (i8, f32) -> i8
  return %sum, // the sum
    %x : i8, i8
}

func.func @higher(%f: (i8) -> i8, %x: i8) -> ((i8) -> i8) {
  %g = call @higher(%f, %x) : ((i8) -> i8, i8) -> ((i8) -> i8)
  return %g : (i8) -> i8
}

func.func @branches(%x: i8, %n: i64, %v: vector<1xi8>) -> (i8, vector<1xi8>) {
  %c = arith.constant 0 : i64
  cf.switch %n : i64, [
    default: ^join(%x, %n : i8, i64),
    7: ^early
  ]
^join(%a: i8 loc("a":1:2), %m: i64):
  return %a, %v : i8, vector<1xi8>
^late:
  cf.br ^join(%twice, %c : i8, i64)
^early:
  %twice = arith.addi %x, %x : i8
  cf.br ^late
}

func.func @structured(%x: i8, %n: index, %t: !bytes) -> i8 {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %outer = arith.addi %x, %x : i8
  %sum, %count = scf.for %i = %zero to %n step %one iter_args(%acc = %x, %j = %n) -> (i8, index) {
    %e = tensor.extract %t[%i] : !bytes
    %more = arith.addi %e, %outer : i8
    %next = arith.addi %acc, %more : i8
    scf.yield %next, %j : i8, index
  }
  %picked = scf.index_switch %count -> i8
  case 1 { scf.yield %sum : i8 }
  default {
    %inner = scf.execute_region -> i8 { scf.yield %outer : i8 }
    scf.yield %inner : i8
  }
  %last = affine.for %i = 0 to %n iter_args(%acc = %picked) -> i8 {
    affine.yield %acc : i8
  }
  return %last : i8
}

func.func @elements(%x: i8, %t: tensor<4xi8>, %i: index, %shape: tensor<2xindex>) -> (tensor<2x4xi8>, index) {
  %pair = tensor.from_elements %x, %x : tensor<2xi8>
  %put = tensor.insert %x into %t[%i] : tensor<4xi8>
  %slice = tensor.insert_slice %pair into %put[%i] [2] [1] : tensor<2xi8> into tensor<4xi8>
  %both = tensor.concat dim(0) %slice, %t : (tensor<4xi8>, tensor<4xi8>) -> tensor<8xi8>
  %rows = tensor.reshape %both(%shape) : (tensor<8xi8>, tensor<2xindex>) -> tensor<2x4xi8>
  %some = tensor.empty(%i) : tensor<?xi8>
  %size = tensor.dim %some, %i : tensor<?xi8>
  return %rows, %size : tensor<2x4xi8>, index
}

func.func @memory(%m: memref<?xui16, 1>, %i: index) -> ui16 {
  %own = memref.alloca() : memref<4xui16>
  %x = memref.load %m[%i] : memref<?xui16, 1>
  memref.store %x, %own[%i] : memref<4xui16>
  return %x : ui16
}

func.func @generated(%x: i8, %n: index) -> tensor<?xi8> {
  %t = tensor.generate %n {
  ^bb0(%i: index):
    tensor.yield %x : i8
  } : tensor<?xi8>
  %p = tensor.pad %t low[%n] high[1] {
  ^bb0(%i: index):
    tensor.yield %x : i8
  } : tensor<?xi8> to tensor<?xi8>
  return %p : tensor<?xi8>
}
