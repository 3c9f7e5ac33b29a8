func.func private @divisions(%a: index, %b: index) -> vector<3xindex> {
  %floor = affine.apply affine_map<(d0)[s0] -> (d0 floordiv s0)>(%a)[%b]
  %ceil = affine.apply affine_map<(d0)[s0] -> (d0 ceildiv s0)>(%a)[%b]
  %mod = affine.apply affine_map<(d0)[s0] -> (d0 mod s0)>(%a)[%b]
  %r = vector.from_elements %floor, %ceil, %mod : vector<3xindex>
  return %r : vector<3xindex>
}

func.func @divisions_round_as_named() -> (vector<3xindex>, vector<3xindex>, vector<3xindex>, vector<3xindex>, vector<3xindex>) {
  %minus = arith.constant -7 : index
  %plus = arith.constant 7 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %a = call @divisions(%minus, %c3) : (index, index) -> vector<3xindex>
  %b = call @divisions(%plus, %c3) : (index, index) -> vector<3xindex>
  %c = call @divisions(%minus, %c4) : (index, index) -> vector<3xindex>
  %d = call @divisions(%plus, %c4) : (index, index) -> vector<3xindex>
  %e = call @divisions(%minus, %plus) : (index, index) -> vector<3xindex>
  return %a, %b, %c, %d, %e : vector<3xindex>, vector<3xindex>, vector<3xindex>, vector<3xindex>, vector<3xindex>
}

func.func @extremes_are_signed() -> (index, index) {
  %a = arith.constant -5 : index
  %b = arith.constant 6 : index
  %min = affine.min affine_map<(d0)[s0] -> (2, d0 * 2 - s0, s0)>(%a)[%b]
  %max = affine.max affine_map<(d0)[s0] -> (2, d0, s0 * s0 - d0)>(%a)[%b]
  return %min, %max : index, index
}

func.func @delinearize() -> (index, index, index, index, index) {
  %a = arith.constant 53 : index
  %b = arith.constant -11 : index
  %c3 = arith.constant 3 : index
  %x:3 = affine.delinearize_index %a into (4, %c3, 5) : index, index, index
  %y:2 = affine.delinearize_index %b into (%c3) : index, index
  return %x#0, %x#1, %x#2, %y#0, %y#1 : index, index, index, index, index
}

func.func @linearize() -> (index, index) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c7 = arith.constant 7 : index
  %x = affine.linearize_index disjoint [%c2, %c1, %c7] by (3, %c2, 9) : index
  %y = affine.linearize_index [%c1, %c7, %c2] by (%c2, 5) : index
  return %x, %y : index, index
}
