// ===== a sum in another order
func.func @f(%a: index, %b: index) -> index {
  %r = affine.apply affine_map<(d0, d1) -> (d0 - d1 + 2 * d1)>(%a, %b)
  return %r : index
}
// ----- proved
func.func @f(%a: index, %b: index) -> index {
  %r = affine.apply affine_map<(d0, d1) -> (d1 + d0)>(%a, %b)
  return %r : index
}
// ----- proved
func.func @f(%a: index, %b: index) -> index {
  %r = arith.addi %a, %b : index
  return %r : index
}
// ----- refuted value
func.func @f(%a: index, %b: index) -> index {
  %r = affine.apply affine_map<(d0, d1) -> (d0 - d1)>(%a, %b)
  return %r : index
}
// ===== a division rounds down
func.func @f(%a: index, %b: index) -> index {
  %r = affine.apply affine_map<(d0, d1) -> (d0 floordiv 4)>(%a, %b)
  return %r : index
}
// ----- proved
func.func @f(%a: index, %b: index) -> index {
  %c = arith.constant 4 : index
  %r = arith.floordivsi %a, %c : index
  return %r : index
}
// ----- refuted value
func.func @f(%a: index, %b: index) -> index {
  %c = arith.constant 4 : index
  %r = arith.divsi %a, %c : index
  return %r : index
}
// ----- refuted value
func.func @f(%a: index, %b: index) -> index {
  %r = affine.apply affine_map<(d0, d1) -> (d0 ceildiv 4)>(%a, %b)
  return %r : index
}
// ===== a modulus is not negative
func.func @f(%a: index, %b: index) -> index {
  %r = affine.apply affine_map<(d0, d1) -> (d0 - (d0 floordiv 4) * 4)>(%a, %b)
  return %r : index
}
// ----- proved
func.func @f(%a: index, %b: index) -> index {
  %r = affine.apply affine_map<(d0, d1) -> (d0 mod 4)>(%a, %b)
  return %r : index
}
// ----- refuted value
func.func @f(%a: index, %b: index) -> index {
  %c = arith.constant 4 : index
  %r = arith.remsi %a, %c : index
  return %r : index
}
// ===== the original does not overflow
func.func @f(%a: index, %b: index) -> index {
  %r = affine.apply affine_map<(d0, d1) -> ((d0 * 8) floordiv 4)>(%a, %b)
  return %r : index
}
// ----- proved
func.func @f(%a: index, %b: index) -> index {
  %r = affine.apply affine_map<(d0, d1) -> (d0 * 2)>(%a, %b)
  return %r : index
}
// ----- refuted value
func.func @f(%a: index, %b: index) -> index {
  %r = affine.apply affine_map<(d0, d1) -> (d0 * 4)>(%a, %b)
  return %r : index
}
// ===== the new side may wrap only where that does no harm
func.func @f(%a: index, %b: index) -> index {
  %r = affine.apply affine_map<(d0, d1) -> (d0 * 2)>(%a, %b)
  return %r : index
}
// ----- proved
func.func @f(%a: index, %b: index) -> index {
  %r = affine.apply affine_map<(d0, d1) -> (d0 * 3 - d0)>(%a, %b)
  return %r : index
}
// ----- undecided: overflow
func.func @f(%a: index, %b: index) -> index {
  %p = affine.apply affine_map<(d0) -> (d0 * 8)>(%a)
  %r = affine.apply affine_map<(d0) -> (d0 floordiv 4)>(%p)
  return %r : index
}
// ===== a divisor must be positive
func.func @f(%a: index, %b: index) -> index {
  return %a : index
}
// ----- refuted ub
func.func @f(%a: index, %b: index) -> index {
  %r = affine.apply affine_map<(d0)[s0] -> (d0 mod s0)>(%a)[%b]
  return %a : index
}
// ===== a minimum is signed
func.func @f(%a: index, %b: index) -> index {
  %r = affine.min affine_map<(d0, d1) -> (d0, 7, d1)>(%a, %b)
  return %r : index
}
// ----- proved
func.func @f(%a: index, %b: index) -> index {
  %r = affine.min affine_map<(d0, d1) -> (d1, d0, 9, 7)>(%a, %b)
  return %r : index
}
// ----- refuted value
func.func @f(%a: index, %b: index) -> index {
  %r = affine.max affine_map<(d0, d1) -> (d0, 7, d1)>(%a, %b)
  return %r : index
}
// ----- refuted value
func.func @f(%a: index, %b: index) -> index {
  %r = affine.min affine_map<(d0, d1) -> (d0, d1)>(%a, %b)
  return %r : index
}
// ===== an index is taken apart and joined
func.func @f(%a: index, %b: index) -> index {
  %x:2 = affine.delinearize_index %a into (8) : index, index
  %r = affine.linearize_index [%x#0, %x#1] by (8) : index
  return %r : index
}
// ----- proved
func.func @f(%a: index, %b: index) -> index {
  return %a : index
}
// ----- refuted value
func.func @f(%a: index, %b: index) -> index {
  %x:2 = affine.delinearize_index %a into (8) : index, index
  %r = affine.linearize_index [%x#1, %x#0] by (8) : index
  return %r : index
}
// ===== only disjoint indices come back
func.func @f(%a: index, %b: index) -> index {
  %l = affine.linearize_index disjoint [%a, %b] by (8) : index
  %x:2 = affine.delinearize_index %l into (8) : index, index
  return %x#1 : index
}
// ----- proved
func.func @f(%a: index, %b: index) -> index {
  return %b : index
}
// ----- refuted value
func.func @f(%a: index, %b: index) -> index {
  return %a : index
}
// ===== indices that may overlap
func.func @f(%a: index, %b: index) -> index {
  %r = affine.linearize_index [%a, %b] by (8) : index
  return %r : index
}
// ----- proved
func.func @f(%a: index, %b: index) -> index {
  %r = affine.apply affine_map<(d0, d1) -> (d0 * 8 + d1)>(%a, %b)
  return %r : index
}
// ----- refuted poison
func.func @f(%a: index, %b: index) -> index {
  %r = affine.linearize_index disjoint [%a, %b] by (8) : index
  return %r : index
}
