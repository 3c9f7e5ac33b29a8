// ===== a floor division whose expansion overflows
func.func @f(%a: i64, %b: i64) -> i64 {
  %r = arith.floordivsi %a, %b : i64
  return %r : i64
}
// ----- refuted ub
func.func @f(%a: i64, %b: i64) -> i64 {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %m1 = arith.constant -1 : i64
  %bn = arith.cmpi slt, %b, %c0 : i64
  %x = arith.select %bn, %c1, %m1 : i64
  %d = arith.subi %x, %a : i64
  %e = arith.divsi %d, %b : i64
  %neg = arith.subi %m1, %e : i64
  %pos = arith.divsi %a, %b : i64
  %s = arith.xori %a, %b : i64
  %differ = arith.cmpi slt, %s, %c0 : i64
  %nz = arith.cmpi ne, %a, %c0 : i64
  %both = arith.andi %differ, %nz : i1
  %r = arith.select %both, %neg, %pos : i64
  return %r : i64
}
// ----- proved
func.func @f(%a: i64, %b: i64) -> i64 {
  %c0 = arith.constant 0 : i64
  %q = arith.divsi %a, %b : i64
  %p = arith.muli %b, %q : i64
  %inexact = arith.cmpi ne, %a, %p : i64
  %an = arith.cmpi slt, %a, %c0 : i64
  %bn = arith.cmpi slt, %b, %c0 : i64
  %differ = arith.cmpi ne, %an, %bn : i1
  %fix = arith.andi %inexact, %differ : i1
  %by = arith.extsi %fix : i1 to i64
  %r = arith.addi %q, %by : i64
  return %r : i64
}
// ===== an unsigned ceiling division
func.func @f(%a: i32, %b: i32) -> i32 {
  %r = arith.ceildivui %a, %b : i32
  return %r : i32
}
// ----- refuted value
func.func @f(%a: i32, %b: i32) -> i32 {
  %c1 = arith.constant 1 : i32
  %s = arith.addi %a, %b : i32
  %t = arith.subi %s, %c1 : i32
  %r = arith.divui %t, %b : i32
  return %r : i32
}
// ----- proved
func.func @f(%a: i32, %b: i32) -> i32 {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %z = arith.cmpi eq, %a, %c0 : i32
  %m = arith.subi %a, %c1 : i32
  %q = arith.divui %m, %b : i32
  %p = arith.addi %q, %c1 : i32
  %r = arith.select %z, %c0, %p : i32
  return %r : i32
}
// ===== a signed ceiling division of indices, lowered to llvm
func.func @f(%n: index, %m: index) -> index {
  %r = index.ceildivs %n, %m
  return %r : index
}
// ----- refuted
llvm.func @f(%n: i64, %m: i64) -> i64 {
  %c0 = llvm.mlir.constant(0 : i64) : i64
  %c1 = llvm.mlir.constant(1 : i64) : i64
  %m1 = llvm.mlir.constant(-1 : i64) : i64
  %mp = llvm.icmp "sgt" %m, %c0 : i64
  %x = llvm.select %mp, %m1, %c1 : i1, i64
  %s = llvm.add %n, %x : i64
  %d = llvm.sdiv %s, %m : i64
  %pos = llvm.add %d, %c1 : i64
  %nn = llvm.sub %c0, %n : i64
  %e = llvm.sdiv %nn, %m : i64
  %neg = llvm.sub %c0, %e : i64
  %np = llvm.icmp "sgt" %n, %c0 : i64
  %same = llvm.icmp "eq" %np, %mp : i1
  %nz = llvm.icmp "ne" %n, %c0 : i64
  %c = llvm.and %same, %nz : i1
  %r = llvm.select %c, %pos, %neg : i1, i64
  llvm.return %r : i64
}
// ----- proved
llvm.func @f(%n: i64, %m: i64) -> i64 {
  %c0 = llvm.mlir.constant(0 : index) : i64
  %q = llvm.sdiv %n, %m : i64
  %rest = llvm.srem %n, %m : i64
  %inexact = llvm.icmp "ne" %rest, %c0 : i64
  %x = llvm.xor %rest, %m : i64
  %same = llvm.icmp "sge" %x, %c0 : i64
  %fix = llvm.and %inexact, %same : i1
  %by = llvm.zext %fix : i1 to i64
  %r = llvm.add %q, %by overflow<nsw> : i64
  llvm.return %r : i64
}
// ===== a product that is divided again
func.func @f(%a: i32, %b: i32) -> i32 {
  %p = arith.muli %a, %b overflow<nsw> : i32
  %r = arith.divsi %p, %b : i32
  return %r : i32
}
// ----- proved
func.func @f(%a: i32, %b: i32) -> i32 {
  return %a : i32
}
// ===== the same, with the flag of the other signedness
func.func @f(%a: i32, %b: i32) -> i32 {
  %p = arith.muli %a, %b overflow<nuw> : i32
  %r = arith.divsi %p, %b : i32
  return %r : i32
}
// ----- refuted value
func.func @f(%a: i32, %b: i32) -> i32 {
  return %a : i32
}
// ===== two multiplications by constants
func.func @f(%a: i32) -> i32 {
  %c = arith.constant 65536 : i32
  %d = arith.constant 32768 : i32
  %p = arith.muli %a, %c overflow<nsw> : i32
  %r = arith.muli %p, %d overflow<nsw> : i32
  return %r : i32
}
// ----- refuted poison
func.func @f(%a: i32) -> i32 {
  %c = arith.constant -2147483648 : i32
  %r = arith.muli %a, %c overflow<nsw> : i32
  return %r : i32
}
// ----- proved
func.func @f(%a: i32) -> i32 {
  %c = arith.constant 31 : i32
  %r = arith.shli %a, %c overflow<nsw> : i32
  return %r : i32
}
// ===== a division by a constant
func.func @f(%a: i32) -> i32 {
  %c = arith.constant 8 : i32
  %r = arith.divsi %a, %c : i32
  return %r : i32
}
// ----- refuted value
func.func @f(%a: i32) -> i32 {
  %c = arith.constant 3 : i32
  %r = arith.shrsi %a, %c : i32
  return %r : i32
}
// ----- proved
func.func @f(%a: i32) -> i32 {
  %c3 = arith.constant 3 : i32
  %c29 = arith.constant 29 : i32
  %c31 = arith.constant 31 : i32
  %sign = arith.shrsi %a, %c31 : i32
  %bias = arith.shrui %sign, %c29 : i32
  %s = arith.addi %a, %bias : i32
  %r = arith.shrsi %s, %c3 : i32
  return %r : i32
}
// ===== a remainder that range analysis makes unsigned
func.func @f(%x: i32, %y: i32) -> i32 {
  %m = arith.constant 1023 : i32
  %a = arith.andi %x, %m : i32
  %r = arith.remsi %a, %y : i32
  return %r : i32
}
// ----- refuted value
func.func @f(%x: i32, %y: i32) -> i32 {
  %m = arith.constant 1023 : i32
  %a = arith.andi %x, %m : i32
  %r = arith.remui %a, %y : i32
  return %r : i32
}
// ----- proved
func.func @f(%x: i32, %y: i32) -> i32 {
  %m = arith.constant 1023 : i32
  %a = arith.andi %x, %m : i32
  %b = math.absi %y : i32
  %r = arith.remui %a, %b : i32
  return %r : i32
}
// ===== a division that is narrowed
func.func @f(%x: i16, %y: i16) -> i64 {
  %a = arith.extsi %x : i16 to i64
  %b = arith.extsi %y : i16 to i64
  %r = arith.divsi %a, %b : i64
  return %r : i64
}
// ----- refuted ub
func.func @f(%x: i16, %y: i16) -> i64 {
  %q = arith.divsi %x, %y : i16
  %r = arith.extsi %q : i16 to i64
  return %r : i64
}
// ----- proved
func.func @f(%x: i16, %y: i16) -> i64 {
  %a = arith.extsi %x : i16 to i32
  %b = arith.extsi %y : i16 to i32
  %q = arith.divsi %a, %b : i32
  %r = arith.extsi %q : i32 to i64
  return %r : i64
}
// ===== the high half of a product
func.func @f(%x: i32, %y: i32) -> i32 {
  %c = arith.constant 32 : i64
  %a = arith.extsi %x : i32 to i64
  %b = arith.extsi %y : i32 to i64
  %p = arith.muli %a, %b : i64
  %s = arith.shrui %p, %c : i64
  %r = arith.trunci %s : i64 to i32
  return %r : i32
}
// ----- refuted value
func.func @f(%x: i32, %y: i32) -> i32 {
  %low, %high = arith.mului_extended %x, %y : i32
  return %high : i32
}
// ----- proved
func.func @f(%x: i32, %y: i32) -> i32 {
  %both:2 = arith.mulsi_extended %x, %y : i32
  return %both#1 : i32
}
// ===== a wide subtraction in two halves
func.func @f(%a: i64, %b: i64) -> i64 {
  %r = arith.subi %a, %b : i64
  return %r : i64
}
// ----- proved
func.func @f(%a: i64, %b: i64) -> i64 {
  %c = arith.constant 32 : i64
  %al = arith.trunci %a : i64 to i32
  %bl = arith.trunci %b : i64 to i32
  %as = arith.shrui %a, %c : i64
  %bs = arith.shrui %b, %c : i64
  %ah = arith.trunci %as : i64 to i32
  %bh = arith.trunci %bs : i64 to i32
  %l = arith.subi %al, %bl : i32
  %borrow = arith.cmpi ult, %al, %bl : i32
  %by = arith.extui %borrow : i1 to i32
  %h0 = arith.subi %ah, %by : i32
  %h = arith.subi %h0, %bh : i32
  %lw = arith.extui %l : i32 to i64
  %hw = arith.extui %h : i32 to i64
  %hs = arith.shli %hw, %c : i64
  %r = arith.ori %hs, %lw : i64
  return %r : i64
}
// ===== a count of leading zeros, lowered
func.func @f(%a: i32) -> i32 {
  %r = math.ctlz %a : i32
  return %r : i32
}
// ----- refuted poison
llvm.func @f(%a: i32) -> i32 {
  %r = "llvm.intr.ctlz"(%a) <{is_zero_poison = true}> : (i32) -> i32
  llvm.return %r : i32
}
// ----- proved
spirv.func @f(%a: i32) -> i32 "None" {
  %c = spirv.Constant 31 : i32
  %top = spirv.GL.FindUMsb %a : i32
  %r = spirv.ISub %c, %top : i32
  spirv.ReturnValue %r : i32
}
// ===== an integer power with a constant exponent
func.func @f(%a: i32) -> i32 {
  %c = arith.constant -1 : i32
  %r = math.ipowi %a, %c : i32
  return %r : i32
}
// ----- refuted ub
func.func @f(%a: i32) -> i32 {
  %c = arith.constant 1 : i32
  %r = arith.divsi %c, %a : i32
  return %r : i32
}
// ===== a cube
func.func @f(%a: i64) -> i64 {
  %c = arith.constant 3 : i64
  %r = math.ipowi %a, %c : i64
  return %r : i64
}
// ----- proved
func.func @f(%a: i64) -> i64 {
  %s = arith.muli %a, %a : i64
  %r = arith.muli %a, %s : i64
  return %r : i64
}
// ===== a comparison of a difference with zero
func.func @f(%a: index, %b: index) -> i1 {
  %z = index.constant 0
  %d = index.sub %a, %b
  %r = index.cmp slt(%d, %z)
  return %r : i1
}
// ----- refuted value
func.func @f(%a: index, %b: index) -> i1 {
  %r = index.cmp slt(%a, %b)
  return %r : i1
}
// ===== a cast through index, which is sound at one width only
func.func @f(%a: i64) -> i64 {
  %i = index.casts %a : i64 to index
  %r = index.casts %i : index to i64
  return %r : i64
}
// ----- proved
func.func @f(%a: i64) -> i64 {
  return %a : i64
}
// ----- refuted value --index-bitwidth=32
func.func @f(%a: i64) -> i64 {
  return %a : i64
}
// ===== a select of booleans
func.func @f(%c: i1, %x: i1) -> i1 {
  %no = arith.constant false
  %r = arith.select %c, %x, %no : i1
  return %r : i1
}
// ----- refuted poison
func.func @f(%c: i1, %x: i1) -> i1 {
  %r = arith.andi %c, %x : i1
  return %r : i1
}
// ----- proved --no-poison-args
func.func @f(%c: i1, %x: i1) -> i1 {
  %r = arith.andi %c, %x : i1
  return %r : i1
}
// ----- proved
func.func @f(%c: i1, %x: i1) -> i1 {
  %y = llvm.freeze %x : i1
  %r = llvm.and %c, %y : i1
  return %r : i1
}
// ===== a division whose result is not used may go, but may not come
func.func @f(%a: i8, %b: i8) -> i8 {
  %unused = arith.divui %a, %b : i8
  return %a : i8
}
// ----- proved
func.func @f(%a: i8, %b: i8) -> i8 {
  return %a : i8
}
// ----- refuted ub
func.func @f(%a: i8, %b: i8) -> i8 {
  %unused = arith.divui %b, %a : i8
  return %a : i8
}
// ===== a divisor that cannot be zero, unless it is poison
func.func @f(%a: i8, %b: i8) -> i8 {
  return %a : i8
}
// ----- refuted ub
func.func @f(%a: i8, %b: i8) -> i8 {
  %c = arith.constant 1 : i8
  %odd = arith.ori %b, %c : i8
  %unused = arith.divui %a, %odd : i8
  return %a : i8
}
// ===== an original that is always undefined allows anything
func.func @f(%a: i8, %b: i8) -> i8 {
  %z = arith.subi %b, %b : i8
  %unused = arith.remui %b, %z : i8
  return %a : i8
}
// ----- proved
func.func @f(%a: i8, %b: i8) -> i8 {
  %r = ub.poison : i8
  return %r : i8
}
// ===== a bit field of the whole width
func.func @f(%base: i32, %offset: i32, %count: i32) -> i32 {
  %r = spirv.BitFieldUExtract %base, %offset, %count : i32, i32, i32
  return %r : i32
}
// ----- refuted poison
llvm.func @f(%base: i32, %offset: i32, %count: i32) -> i32 {
  %m1 = llvm.mlir.constant(-1 : i32) : i32
  %high = llvm.shl %m1, %count : i32
  %mask = llvm.xor %high, %m1 : i32
  %moved = llvm.lshr %base, %offset : i32
  %r = llvm.and %moved, %mask : i32
  llvm.return %r : i32
}
// ----- proved
llvm.func @f(%base: i32, %offset: i32, %count: i32) -> i32 {
  %m1 = llvm.mlir.constant(-1 : i64) : i64
  %b = llvm.zext %base : i32 to i64
  %o = llvm.zext %offset : i32 to i64
  %n = llvm.zext %count : i32 to i64
  %high = llvm.shl %m1, %n : i64
  %mask = llvm.xor %high, %m1 : i64
  %moved = llvm.lshr %b, %o : i64
  %field = llvm.and %moved, %mask : i64
  %r = llvm.trunc %field : i64 to i32
  llvm.return %r : i32
}
// ===== a modulus of a modulus
func.func @f(%a: i32) -> i32 {
  %c12 = spirv.Constant 12 : i32
  %c4 = spirv.Constant 4 : i32
  %t = spirv.UMod %a, %c12 : i32
  %r = spirv.UMod %t, %c4 : i32
  return %r : i32
}
// ----- proved
func.func @f(%a: i32) -> i32 {
  %c4 = spirv.Constant 4 : i32
  %r = spirv.UMod %a, %c4 : i32
  return %r : i32
}
// ===== a modulus of a modulus that it does not divide
func.func @f(%a: i32) -> i32 {
  %c6 = spirv.Constant 6 : i32
  %c18 = spirv.Constant 18 : i32
  %t = spirv.UMod %a, %c6 : i32
  %r = spirv.UMod %t, %c18 : i32
  return %r : i32
}
// ----- refuted value
func.func @f(%a: i32) -> i32 {
  %c18 = spirv.Constant 18 : i32
  %r = spirv.UMod %a, %c18 : i32
  return %r : i32
}
// ----- proved
func.func @f(%a: i32) -> i32 {
  %c6 = spirv.Constant 6 : i32
  %r = spirv.UMod %a, %c6 : i32
  return %r : i32
}
// ===== a modulus of a modulus that it divides
func.func @f(%a: i32) -> i32 {
  %c6 = spirv.Constant 6 : i32
  %c18 = spirv.Constant 18 : i32
  %t = spirv.UMod %a, %c18 : i32
  %r = spirv.UMod %t, %c6 : i32
  return %r : i32
}
// ----- proved
func.func @f(%a: i32) -> i32 {
  %c6 = spirv.Constant 6 : i32
  %r = spirv.UMod %a, %c6 : i32
  return %r : i32
}
// ===== a signed modulus, in code that names no target
func.func @f(%a: i32, %b: i32) -> i32 {
  %r = spirv.SMod %a, %b : i32
  return %r : i32
}
// ----- refuted value: the target has Kernel
llvm.func @f(%a: i32, %b: i32) -> i32 {
  %r = llvm.srem %a, %b : i32
  llvm.return %r : i32
}
// ----- refuted value: the original's target has Kernel
module attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.0, [Shader], []>, #spirv.resource_limits<>>} {
  llvm.func @f(%a: i32, %b: i32) -> i32 {
    %r = llvm.srem %a, %b : i32
    llvm.return %r : i32
  }
}
// ===== a signed remainder, which Vulkan has only for numbers that are not negative
func.func @f(%a: i32, %b: i32) -> i32 {
  %r = arith.remsi %a, %b : i32
  return %r : i32
}
// ----- refuted poison: the target lacks Kernel
func.func @f(%a: i32, %b: i32) -> i32 {
  %r = spirv.SRem %a, %b : i32
  return %r : i32
}
// ----- proved
spirv.module Physical32 OpenCL requires #spirv.vce<v1.0, [Kernel, Addresses], []> {
  spirv.func @f(%a: i32, %b: i32) -> i32 "None" {
    %r = spirv.SRem %a, %b : i32
    spirv.ReturnValue %r : i32
  }
}
// ----- proved
func.func @f(%a: i32, %b: i32) -> i32 {
  %z = spirv.Constant 0 : i32
  %x = spirv.GL.SAbs %a : i32
  %y = spirv.GL.SAbs %b : i32
  %m = spirv.UMod %x, %y : i32
  %n = spirv.SNegate %m : i32
  %neg = spirv.SLessThan %a, %z : i32
  %r = spirv.Select %neg, %n, %m : i1, i32
  return %r : i32
}
// ===== overflow that is poison in arith, and undefined in SPIR-V
func.func @f(%a: i32, %b: i32) -> i32 {
  %r = arith.addi %a, %b overflow<nsw> : i32
  return %r : i32
}
// ----- refuted ub
func.func @f(%a: i32, %b: i32) -> i32 {
  %r = spirv.IAdd %a, %b {no_signed_wrap} : i32
  return %r : i32
}
// ===== a decorated sum with its operands swapped
func.func @f(%a: i32, %b: i32) -> i32 {
  %r = spirv.IAdd %a, %b {no_signed_wrap} : i32
  return %r : i32
}
// ----- proved
func.func @f(%a: i32, %b: i32) -> i32 {
  %r = spirv.IAdd %b, %a {no_signed_wrap} : i32
  return %r : i32
}
// ===== a carry that is folded into the wrong field
func.func @f(%a: i32) -> !spirv.struct<(i32, i32)> {
  %z = spirv.Constant 0 : i32
  %r = spirv.IAddCarry %a, %z : !spirv.struct<(i32, i32)>
  return %r : !spirv.struct<(i32, i32)>
}
// ----- refuted value
func.func @f(%a: i32) -> !spirv.struct<(i32, i32)> {
  %z = spirv.Constant 0 : i32
  %r = spirv.CompositeConstruct %z, %a : (i32, i32) -> !spirv.struct<(i32, i32)>
  return %r : !spirv.struct<(i32, i32)>
}
// ----- proved
func.func @f(%a: i32) -> !spirv.struct<(i32, i32)> {
  %z = spirv.Constant 0 : i32
  %u = spirv.Undef : !spirv.struct<(i32, i32)>
  %t = spirv.CompositeInsert %a, %u[0 : i32] : i32 into !spirv.struct<(i32, i32)>
  %r = spirv.CompositeInsert %z, %t[1 : i32] : i32 into !spirv.struct<(i32, i32)>
  return %r : !spirv.struct<(i32, i32)>
}
// ===== a shift whose amount has another width
func.func @f(%a: i32, %n: i8) -> i32 {
  %r = spirv.ShiftRightArithmetic %a, %n : i32, i8
  return %r : i32
}
// ----- proved
llvm.func @f(%a: i32, %n: i8) -> i32 {
  %m = llvm.sext %n : i8 to i32
  %r = llvm.ashr %a, %m : i32
  llvm.return %r : i32
}
// ===== a product from its halves
func.func @f(%a: i64, %b: i64) -> i64 {
  %r = arith.muli %a, %b : i64
  return %r : i64
}
// ----- proved
func.func @f(%a: i64, %b: i64) -> i64 {
  %x = llvm.bitcast %a : i64 to vector<2xi32>
  %y = llvm.bitcast %b : i64 to vector<2xi32>
  %x0, %x1 = vector.to_elements %x : vector<2xi32>
  %y0, %y1 = vector.to_elements %y : vector<2xi32>
  %low, %carry = arith.mului_extended %x0, %y0 : i32
  %p = arith.muli %x0, %y1 : i32
  %q = arith.muli %x1, %y0 : i32
  %s = arith.addi %carry, %p : i32
  %high = arith.addi %s, %q : i32
  %v = vector.from_elements %low, %high : vector<2xi32>
  %r = llvm.bitcast %v : vector<2xi32> to i64
  return %r : i64
}
