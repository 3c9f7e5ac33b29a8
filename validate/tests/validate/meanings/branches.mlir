func.func @if_takes_each_side() -> (i32, i32) {
  %yes = arith.constant true
  %no = arith.constant false
  %a = arith.constant 3 : i32
  %b = arith.constant 4 : i32
  %x = scf.if %yes -> i32 { scf.yield %a : i32 } else { scf.yield %b : i32 }
  %y = scf.if %no -> i32 { scf.yield %a : i32 } else { scf.yield %b : i32 }
  return %x, %y : i32, i32
}

func.func @switch_takes_a_case() -> vector<2x2xf32> {
  %i = arith.constant 5 : index
  %a = arith.constant dense<[[1.0, -0.0], [0x7FC00000, 4.0]]> : vector<2x2xf32>
  %b = arith.constant dense<7.0> : vector<2x2xf32>
  %r = scf.index_switch %i -> vector<2x2xf32>
  case 2 { scf.yield %b : vector<2x2xf32> }
  case 5 {
    %t = vector.transpose %a, [1, 0] : vector<2x2xf32> to vector<2x2xf32>
    scf.yield %t : vector<2x2xf32>
  }
  default { scf.yield %b : vector<2x2xf32> }
  return %r : vector<2x2xf32>
}

func.func @switch_takes_the_default() -> index {
  %flag = arith.constant -1 : i8
  %a = arith.constant 1 : index
  %b = arith.constant -2 : index
  cf.switch %flag : i8, [default: ^end(%b : index), 1: ^end(%a : index)]
^end(%r: index):
  return %r : index
}
