// ===== a guarded division
func.func @f(%a: i32, %b: i32) -> i32 {
  %z = arith.constant 0 : i32
  %ok = arith.cmpi ne, %b, %z : i32
  %r = scf.if %ok -> (i32) {
    %q = arith.divui %a, %b : i32
    scf.yield %q : i32
  } else {
    scf.yield %z : i32
  }
  return %r : i32
}
// ----- refuted ub
func.func @f(%a: i32, %b: i32) -> i32 {
  %z = arith.constant 0 : i32
  %ok = arith.cmpi ne, %b, %z : i32
  %q = arith.divui %a, %b : i32
  %r = arith.select %ok, %q, %z : i32
  return %r : i32
}
// ----- proved
func.func @f(%a: i32, %b: i32) -> i32 {
  %z = arith.constant 0 : i32
  %bad = arith.cmpi eq, %b, %z : i32
  cf.cond_br %bad, ^end(%z : i32), ^divide
^end(%r: i32):  // ^divide comes later
  return %r : i32
^divide:
  %q = arith.divui %a, %b : i32
  cf.br ^end(%q : i32)
}
// ----- proved
llvm.func @f(%a: i32, %b: i32) -> i32 {
  %z = llvm.mlir.constant(0 : i32) : i32
  %ok = llvm.icmp "ne" %b, %z : i32
  llvm.cond_br %ok weights([9, 1]), ^divide, ^zero
^divide:
  %q = llvm.udiv %a, %b : i32
  llvm.return %q : i32
^zero:
  llvm.return %z : i32
}
// ----- proved
spirv.func @f(%a: i32, %b: i32) -> i32 "None" {
  %z = spirv.Constant 0 : i32
  %ok = spirv.INotEqual %b, %z : i32
  spirv.mlir.selection {
    spirv.BranchConditional %ok, ^divide, ^merge
  ^divide:
    %q = spirv.UDiv %a, %b : i32
    spirv.ReturnValue %q : i32
  ^merge:
    spirv.mlir.merge
  }
  spirv.ReturnValue %z : i32
}
// ===== to branch on poison is undefined
func.func @f(%c: i1, %a: i32, %b: i32) -> i32 {
  %r = arith.select %c, %a, %b : i32
  return %r : i32
}
// ----- refuted ub: cf.cond_br(%c, %a, %b)
func.func @f(%c: i1, %a: i32, %b: i32) -> i32 {
  cf.cond_br %c, ^end(%a : i32), ^end(%b : i32)
^end(%r: i32):
  return %r : i32
}
// ----- proved --no-poison-args
func.func @f(%c: i1, %a: i32, %b: i32) -> i32 {
  cf.cond_br %c, ^end(%a : i32), ^end(%b : i32)
^end(%r: i32):
  return %r : i32
}
// ----- refuted value --no-poison-args
func.func @f(%c: i1, %a: i32, %b: i32) -> i32 {
  cf.cond_br %c, ^end(%b : i32), ^end(%a : i32)
^end(%r: i32):
  return %r : i32
}
// ===== nested conditions, and one with no else
func.func @f(%c: i1, %d: i1, %a: i8) -> (i8, i1) {
  %one = arith.constant 1 : i8
  scf.if %c {
    %unused = arith.divui %one, %a : i8
  }
  %r:2 = scf.if %c -> (i8, i1) {
    %s = scf.if %d -> (i8) {
      scf.yield %a : i8
    } else {
      scf.yield %one : i8
    }
    scf.yield %s, %c : i8, i1
  } else {
    scf.yield %one, %c : i8, i1
  }
  return %r#0, %r#1 : i8, i1
}
// ----- proved
func.func @f(%c: i1, %d: i1, %a: i8) -> (i8, i1) {
  %one = arith.constant 1 : i8
  %s = arith.select %d, %a, %one : i8
  %r = arith.select %c, %s, %one : i8
  return %r, %c : i8, i1
}
// ----- refuted poison
func.func @f(%c: i1, %d: i1, %a: i8) -> (i8, i1) {
  %one = arith.constant 1 : i8
  %both = arith.andi %c, %d : i1
  %r = arith.select %both, %a, %one : i8
  return %r, %c : i8, i1
}
// ===== switches
func.func @f(%i: index, %a: i32, %b: i32, %c: i32) -> i32 {
  %r = scf.index_switch %i -> i32
  case 2 {
    scf.yield %a : i32
  }
  case -5 {
    scf.yield %b : i32
  }
  default {
    scf.yield %c : i32
  }
  return %r : i32
}
// ----- proved
func.func @f(%i: index, %a: i32, %b: i32, %c: i32) -> i32 {
  %n = arith.index_cast %i : index to i64
  cf.switch %n : i64, [
    default: ^end(%c : i32),
    -5: ^end(%b : i32),
    2: ^end(%a : i32)
  ]
^end(%r: i32):
  return %r : i32
}
// ----- refuted value
llvm.func @f(%i: i64, %a: i32, %b: i32, %c: i32) -> i32 {
  %n = llvm.trunc %i : i64 to i32
  llvm.switch %n : i32, ^end(%c : i32) [
    2: ^end(%a : i32),
    -5: ^end(%b : i32)
  ]
^end(%r: i32):
  llvm.return %r : i32
}
// ===== a path that cannot be taken
llvm.func @f(%c: i1, %a: i32) -> i32 {
  llvm.cond_br %c, ^yes, ^no
^yes:
  llvm.return %a : i32
^no:
  llvm.unreachable
}
// ----- proved
llvm.func @f(%c: i1, %a: i32) -> i32 {
  llvm.return %a : i32
}
// ----- refuted ub
llvm.func @f(%c: i1, %a: i32) -> i32 {
  llvm.unreachable
}
// ===== loops
func.func @f(%c: i1) {
  return
}
// ----- refuted ub
func.func @f(%c: i1) {
  cf.br ^again
^again:
  cf.cond_br %c, ^again, ^end
^end:
  return
}
// ----- proved
func.func @f(%c: i1) {
  %n = arith.constant 1 : index
  scf.for %i = %n to %n step %n {
  }
  return
}
// ----- refuted: cf.assert
func.func @f(%c: i1) {
  cf.assert %c, "no ^block is named here"
  return
}
// ===== an empty first region
func.func @f(%c: i1, %a: i8, %b: i8) -> i8 {
  scf.if %c {
  } else {
    %q = arith.remui %a, %b : i8
  }
  return %a : i8
}
// ----- refuted ub
func.func @f(%c: i1, %a: i8, %b: i8) -> i8 {
  scf.if %c {
    %q = arith.remui %a, %b : i8
  }
  return %a : i8
}
// ----- proved
func.func @f(%c: i1, %a: i8, %b: i8) -> i8 {
  cf.cond_br %c, ^end, ^divide
^divide:
  %q = arith.remui %a, %b : i8
  cf.br ^end
^end:
  return %a : i8
}
// ----- proved
func.func @f(%c: i1, %a: i8, %b: i8) -> i8 {
  scf.if %c {
  }
  return %a : i8
}
