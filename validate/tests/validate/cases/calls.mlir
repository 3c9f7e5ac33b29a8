// ===== inlining
func.func private @twice(%x: i8) -> i8 {
  %r = arith.addi %x, %x : i8
  return %r : i8
}
func.func @f(%a: i8) -> i8 {
  %x = call @twice(%a) : (i8) -> i8
  %y = call @twice(%x) : (i8) -> i8
  return %y : i8
}
// ----- proved
func.func @f(%a: i8) -> i8 {
  %four = arith.constant 4 : i8
  %y = arith.muli %a, %four : i8
  return %y : i8
}
// ----- refuted value
func.func @f(%a: i8) -> i8 {
  %y = arith.addi %a, %a : i8
  return %y : i8
}
// ===== a public function may not go
func.func @unused() {
  return
}
func.func @f() {
  return
}
// ----- invalid: does not define this function
func.func @f() {
  return
}
// ===== a private function that changes for the arguments it never gets
func.func private @scale(%x: i8, %by: i8) -> i8 {
  %r = arith.muli %x, %by : i8
  return %r : i8
}
func.func @f(%a: i8) -> i8 {
  %one = arith.constant 1 : i8
  %r = call @scale(%a, %one) : (i8, i8) -> i8
  return %r : i8
}
// ----- undecided: it is private
func.func private @scale(%x: i8, %by: i8) -> i8 {
  return %x : i8
}
func.func @f(%a: i8) -> i8 {
  %one = arith.constant 1 : i8
  %r = call @scale(%a, %one) : (i8, i8) -> i8
  return %r : i8
}
// ===== declared functions
func.func private @one(i8) -> i8
func.func private @other(i8) -> i8
func.func @f(%a: i8) -> (i8, i8) {
  %zero = arith.constant 0 : i8
  %b = arith.ori %a, %zero : i8
  %x = call @one(%b) : (i8) -> i8
  %y = call @other(%b) : (i8) -> i8
  return %x, %y : i8, i8
}
// ----- proved
func.func private @one(i8) -> i8
func.func private @other(i8) -> i8
func.func @f(%a: i8) -> (i8, i8) {
  %x = call @one(%a) : (i8) -> i8
  %y = call @other(%a) : (i8) -> i8
  return %x, %y : i8, i8
}
// ----- refuted: the call of @one
func.func private @one(i8) -> i8
func.func @f(%a: i8) -> (i8, i8) {
  %x = call @one(%a) : (i8) -> i8
  %y = call @one(%a) : (i8) -> i8
  return %x, %y : i8, i8
}
// ----- refuted value: operand 0 of the call of @other
func.func private @one(i8) -> i8
func.func private @other(i8) -> i8
func.func @f(%a: i8) -> (i8, i8) {
  %x = call @one(%a) : (i8) -> i8
  %y = call @other(%x) : (i8) -> i8
  return %x, %y : i8, i8
}
// ===== recursion
func.func @f(%n: i8) -> i8 {
  %zero = arith.constant 0 : i8
  %one = arith.constant 1 : i8
  %done = arith.cmpi eq, %n, %zero : i8
  %r = scf.if %done -> i8 {
    scf.yield %one : i8
  } else {
    %m = arith.subi %n, %one : i8
    %rest = func.call @f(%m) : (i8) -> i8
    %p = arith.muli %rest, %n : i8
    scf.yield %p : i8
  }
  return %r : i8
}
// ----- proved
func.func @f(%n: i8) -> i8 {
  %zero = arith.constant 0 : i8
  %one = arith.constant 1 : i8
  %less = arith.constant -1 : i8
  %done = arith.cmpi eq, %n, %zero : i8
  cf.cond_br %done, ^base, ^step
^base:
  return %one : i8
^step:
  %m = arith.addi %n, %less : i8
  %rest = call @f(%m) : (i8) -> i8
  %p = arith.muli %n, %rest : i8
  return %p : i8
}
// ----- unsupported
func.func @f(%n: i8) -> i8 {
  %r = call @f(%n) : (i8) -> i8
  return %r : i8
}
// ===== assertions
func.func @f(%a: i8, %b: i8) -> i8 {
  %zero = arith.constant 0 : i8
  %true = arith.constant true
  %ok = arith.cmpi ne, %b, %zero : i8
  cf.assert %true, "never"
  cf.assert %ok, "zero"
  %r = arith.divui %a, %b : i8
  return %r : i8
}
// ----- proved
func.func @f(%a: i8, %b: i8) -> i8 {
  %zero = arith.constant 0 : i8
  %ok = arith.cmpi ugt, %b, %zero : i8
  cf.assert %ok, "zero"
  %r = arith.divui %a, %b : i8
  return %r : i8
}
// ----- refuted
func.func @f(%a: i8, %b: i8) -> i8 {
  %r = arith.divui %a, %b : i8
  return %r : i8
}
// ===== a frame is not outlined
llvm.func @f(%arg0: i32) -> i32 {
  %0 = llvm.alloca %arg0 x i32 : (i32) -> !llvm.ptr
  llvm.store %arg0, %0 : i32, !llvm.ptr
  %1 = llvm.load %0 : !llvm.ptr -> i32
  llvm.return %1 : i32
}
// ----- unsupported
llvm.func internal @g(%arg0: i32) -> !llvm.ptr {
  %0 = llvm.alloca %arg0 x i32 : (i32) -> !llvm.ptr
  llvm.return %0 : !llvm.ptr
}
llvm.func @f(%arg0: i32) -> i32 {
  %0 = llvm.call @g(%arg0) : (i32) -> !llvm.ptr
  llvm.store %arg0, %0 : i32, !llvm.ptr
  %1 = llvm.load %0 : !llvm.ptr -> i32
  llvm.return %1 : i32
}
// ===== a call of another convention is not inlined
llvm.func internal fastcc @g(%arg0: i32) -> i32 {
  llvm.return %arg0 : i32
}
llvm.func @f(%arg0: i32) -> i32 {
  llvm.return %arg0 : i32
}
// ----- unsupported
llvm.func internal fastcc @g(%arg0: i32) -> i32 {
  llvm.return %arg0 : i32
}
llvm.func @f(%arg0: i32) -> i32 {
  %0 = llvm.call @g(%arg0) : (i32) -> i32
  llvm.return %0 : i32
}
// ===== a function is returned
func.func private @g(i32) -> i32
func.func @f() -> ((i32) -> i32) {
  %f = constant @g : (i32) -> i32
  return %f : (i32) -> i32
}
// ----- proved --one-form
func.func private @g(i32) -> i32
func.func @f() -> ((i32) -> i32) {
  %f = constant @g : (i32) -> i32
  return %f : (i32) -> i32
}
