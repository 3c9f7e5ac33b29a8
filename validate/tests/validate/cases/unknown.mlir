// ===== arithmetic between unknown ops
func.func @f(%a: i8) -> i8 {
  %two = arith.constant 2 : i8
  %x = "my.read"(%a) : (i8) -> i8
  %y = arith.muli %x, %two : i8
  "my.write"(%y) {port = 1} : (i8) -> ()
  return %y : i8
}
// ----- proved
func.func @f(%a: i8) -> i8 {
  %x = "my.read"(%a) : (i8) -> i8
  %y = arith.addi %x, %x : i8
  "my.write"(%y) {port = 1} : (i8) -> ()
  return %y : i8
}
// ----- unsupported: `my.
func.func @f(%a: i8) -> i8 {
  %x = "my.read"(%a) : (i8) -> i8
  %y = arith.addi %x, %x : i8
  "my.write"(%x) {port = 1} : (i8) -> ()
  return %y : i8
}
// ----- unsupported: `my.write`
func.func @f(%a: i8) -> i8 {
  %x = "my.read"(%a) : (i8) -> i8
  %y = arith.addi %x, %x : i8
  "my.write"(%y) {port = 2} : (i8) -> ()
  return %y : i8
}
// ----- unsupported: `my.write`
func.func @f(%a: i8) -> i8 {
  %x = "my.read"(%a) : (i8) -> i8
  %y = arith.addi %x, %x : i8
  return %y : i8
}
// ===== the order of effects
func.func @f(%a: i8) {
  "my.first"(%a) : (i8) -> ()
  "my.second"(%a) : (i8) -> ()
  return
}
// ----- unsupported
func.func @f(%a: i8) {
  "my.second"(%a) : (i8) -> ()
  "my.first"(%a) : (i8) -> ()
  return
}
// ===== two equal unknown ops need not give one value
func.func @f() -> i8 {
  %x = "my.next"() : () -> i8
  %y = "my.next"() : () -> i8
  %r = arith.subi %x, %y : i8
  return %r : i8
}
// ----- unsupported
func.func @f() -> i8 {
  %x = "my.next"() : () -> i8
  %y = "my.next"() : () -> i8
  %r = arith.constant 0 : i8
  return %r : i8
}
// ===== an unknown op may not return
func.func @f(%a: i8, %b: i8) -> i8 {
  "my.check"(%b) : (i8) -> ()
  %r = arith.divui %a, %b : i8
  return %r : i8
}
// ----- unsupported
func.func @f(%a: i8, %b: i8) -> i8 {
  %r = arith.divui %a, %b : i8
  "my.check"(%b) : (i8) -> ()
  return %r : i8
}
// ===== an effect in both branches
func.func @f(%c: i1, %a: i8, %b: i8) {
  scf.if %c {
    "my.write"(%a) : (i8) -> ()
  } else {
    "my.write"(%b) : (i8) -> ()
  }
  return
}
// ----- proved
func.func @f(%c: i1, %a: i8, %b: i8) {
  %x = arith.select %c, %a, %b : i8
  "my.write"(%x) : (i8) -> ()
  return
}
// ----- unsupported
func.func @f(%c: i1, %a: i8, %b: i8) {
  %x = arith.select %c, %b, %a : i8
  "my.write"(%x) : (i8) -> ()
  return
}
// ===== the region of an unknown op
func.func @f(%a: i8) -> i8 {
  %r = "my.each"(%a) ({
  ^body(%x: i8):
    %zero = arith.constant 0 : i8
    %y = arith.addi %x, %zero : i8
    %z = arith.muli %y, %a : i8
    "my.end"(%z) : (i8) -> ()
  }) : (i8) -> i8
  return %r : i8
}
// ----- proved
func.func @f(%a: i8) -> i8 {
  %r = "my.each"(%a) ({
  ^body(%x: i8):
    %z = arith.muli %a, %x : i8
    "my.end"(%z) : (i8) -> ()
  }) : (i8) -> i8
  return %r : i8
}
// ----- unsupported
func.func @f(%a: i8) -> i8 {
  %r = "my.each"(%a) ({
  ^body(%x: i8):
    %z = arith.muli %a, %a : i8
    "my.end"(%z) : (i8) -> ()
  }) : (i8) -> i8
  return %r : i8
}
// ===== a region may never be entered
func.func @f(%a: i8, %b: i8) {
  "my.maybe"() ({
    %q = arith.divui %a, %b : i8
    "my.end"(%q) : (i8) -> ()
  }) : () -> ()
  return
}
// ----- unsupported
func.func @f(%a: i8, %b: i8) {
  %q = arith.divui %a, %b : i8
  "my.maybe"() ({
    "my.end"(%q) : (i8) -> ()
  }) : () -> ()
  return
}
// ===== a difference that no unknown op has a part in
func.func @f(%c: i1, %a: i8) -> i8 {
  scf.if %c {
    "my.log"(%a) : (i8) -> ()
  }
  return %a : i8
}
// ----- refuted value
func.func @f(%c: i1, %a: i8) -> i8 {
  scf.if %c {
    "my.log"(%a) : (i8) -> ()
  }
  %r = arith.muli %a, %a : i8
  return %r : i8
}
// ===== an unknown op may write any buffer that it can reach
func.func @f(%m: memref<i8>, %a: i8) -> (i8, i8) {
  %own = memref.alloca() : memref<i8>
  memref.store %a, %own[] : memref<i8>
  memref.store %a, %m[] : memref<i8>
  "my.anything"() : () -> ()
  %x = memref.load %own[] : memref<i8>
  %y = memref.load %m[] : memref<i8>
  return %x, %y : i8, i8
}
// ----- proved
func.func @f(%m: memref<i8>, %a: i8) -> (i8, i8) {
  memref.store %a, %m[] : memref<i8>
  "my.anything"() : () -> ()
  %y = memref.load %m[] : memref<i8>
  return %a, %y : i8, i8
}
// ----- unsupported
func.func @f(%m: memref<i8>, %a: i8) -> (i8, i8) {
  memref.store %a, %m[] : memref<i8>
  "my.anything"() : () -> ()
  return %a, %a : i8, i8
}
// ===== a buffer that was handed on stays in reach
func.func @f(%a: i8) -> i8 {
  %own = memref.alloca() : memref<i8>
  "my.keep"(%own) : (memref<i8>) -> ()
  memref.store %a, %own[] : memref<i8>
  "my.anything"() : () -> ()
  %x = memref.load %own[] : memref<i8>
  return %x : i8
}
// ----- unsupported
func.func @f(%a: i8) -> i8 {
  %own = memref.alloca() : memref<i8>
  "my.keep"(%own) : (memref<i8>) -> ()
  memref.store %a, %own[] : memref<i8>
  "my.anything"() : () -> ()
  return %a : i8
}
// ===== an unknown op may read what was stored before it
func.func @f(%m: memref<i8>, %a: i8, %b: i8) {
  memref.store %a, %m[] : memref<i8>
  "my.anything"() : () -> ()
  memref.store %b, %m[] : memref<i8>
  return
}
// ----- unsupported
func.func @f(%m: memref<i8>, %a: i8, %b: i8) {
  "my.anything"() : () -> ()
  memref.store %b, %m[] : memref<i8>
  return
}
