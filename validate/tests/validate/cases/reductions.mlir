// ===== masked lanes of a minimum count as infinity
func.func @f(%v: vector<3xf32>, %m: vector<3xi1>) -> f32 {
  %r = vector.mask %m { vector.reduction <minimumf>, %v : vector<3xf32> into f32 } : vector<3xi1> -> f32
  return %r : f32
}
// ----- proved
func.func @f(%v: vector<3xf32>, %m: vector<3xi1>) -> f32 {
  %fill = arith.constant dense<0x7F800000> : vector<3xf32>
  %s = arith.select %m, %v, %fill : vector<3xi1>, vector<3xf32>
  %r = llvm.intr.vector.reduce.fminimum(%s) : (vector<3xf32>) -> f32
  return %r : f32
}
// ----- refuted value
func.func @f(%v: vector<3xf32>, %m: vector<3xi1>) -> f32 {
  %fill = arith.constant dense<0x7F7FFFFF> : vector<3xf32>
  %s = arith.select %m, %v, %fill : vector<3xi1>, vector<3xf32>
  %r = llvm.intr.vector.reduce.fminimum(%s) : (vector<3xf32>) -> f32
  return %r : f32
}
// ===== a defined reduction is masked too
func.func @f(%v: vector<3xi8>, %m: vector<3xi1>) -> i8 {
  %r = vector.mask %m { vector.reduction <maxsi>, %v : vector<3xi8> into i8 } : vector<3xi1> -> i8
  return %r : i8
}
// ----- proved
func.func @f(%v: vector<3xi8>, %m: vector<3xi1>) -> i8 {
  %fill = arith.constant dense<-128> : vector<3xi8>
  %s = arith.select %m, %v, %fill : vector<3xi1>, vector<3xi8>
  %r = vector.reduction <maxsi>, %s : vector<3xi8> into i8
  return %r : i8
}
// ----- refuted value
func.func @f(%v: vector<3xi8>, %m: vector<3xi1>) -> i8 {
  %fill = arith.constant dense<0> : vector<3xi8>
  %s = arith.select %m, %v, %fill : vector<3xi1>, vector<3xi8>
  %r = vector.reduction <maxsi>, %s : vector<3xi8> into i8
  return %r : i8
}
// ----- refuted
func.func @f(%v: vector<3xi8>, %m: vector<3xi1>) -> i8 {
  %r = vector.reduction <maxsi>, %v : vector<3xi8> into i8
  return %r : i8
}
// ===== the order of a float sum is open
func.func @f(%v: vector<3xf32>, %acc: f32) -> f32 {
  %r = vector.reduction <add>, %v, %acc : vector<3xf32> into f32
  return %r : f32
}
// ----- proved
func.func @f(%v: vector<3xf32>, %acc: f32) -> f32 {
  %s = vector.shuffle %v, %v [0, 1, 2] : vector<3xf32>, vector<3xf32>
  %r = "llvm.intr.vector.reduce.fadd"(%acc, %s) : (f32, vector<3xf32>) -> f32
  return %r : f32
}
// ----- undecided: in which order
func.func @f(%v: vector<3xf32>, %acc: f32) -> f32 {
  %s = vector.shuffle %v, %v [2, 1, 0] : vector<3xf32>, vector<3xf32>
  %r = "llvm.intr.vector.reduce.fadd"(%acc, %s) : (f32, vector<3xf32>) -> f32
  return %r : f32
}
// ----- refuted value
func.func @f(%v: vector<3xf32>, %acc: f32) -> f32 {
  %s = vector.shuffle %v, %v [0, 1, 1] : vector<3xf32>, vector<3xf32>
  %r = "llvm.intr.vector.reduce.fadd"(%acc, %s) : (f32, vector<3xf32>) -> f32
  return %r : f32
}
// ===== the order of LLVM's is not
func.func @f(%v: vector<3xf32>, %acc: f32) -> f32 {
  %s = vector.shuffle %v, %v [0, 1, 2] : vector<3xf32>, vector<3xf32>
  %r = "llvm.intr.vector.reduce.fadd"(%acc, %s) : (f32, vector<3xf32>) -> f32
  return %r : f32
}
// ----- refuted value
func.func @f(%v: vector<3xf32>, %acc: f32) -> f32 {
  %s = vector.shuffle %v, %v [2, 1, 0] : vector<3xf32>, vector<3xf32>
  %r = "llvm.intr.vector.reduce.fadd"(%acc, %s) : (f32, vector<3xf32>) -> f32
  return %r : f32
}
// ===== a scalable reduction has more than one lane
func.func @f(%v: vector<[1]xi8>, %acc: i8) -> i8 {
  %r = vector.reduction <add>, %v, %acc : vector<[1]xi8> into i8
  return %r : i8
}
// ----- proved
func.func @f(%v: vector<[1]xi8>, %acc: i8) -> i8 {
  %r = vector.multi_reduction <add>, %v, %acc [0] : vector<[1]xi8> to i8
  return %r : i8
}
// ----- refuted value
func.func @f(%v: vector<[1]xi8>, %acc: i8) -> i8 {
  %x = vector.extract %v[0] : i8 from vector<[1]xi8>
  %r = arith.addi %x, %acc : i8
  return %r : i8
}
// ===== a contraction reduces products
func.func @f(%a: vector<2x2xi8>, %b: vector<2xi8>, %acc: vector<2xi8>) -> vector<2xi8> {
  %r = vector.contract {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>], iterator_types = ["parallel", "reduction"]} %a, %b, %acc : vector<2x2xi8>, vector<2xi8> into vector<2xi8>
  return %r : vector<2xi8>
}
// ----- proved
func.func @f(%a: vector<2x2xi8>, %b: vector<2xi8>, %acc: vector<2xi8>) -> vector<2xi8> {
  %w = vector.broadcast %b : vector<2xi8> to vector<2x2xi8>
  %p = arith.muli %a, %w : vector<2x2xi8>
  %r = vector.multi_reduction <add>, %p, %acc [1] : vector<2x2xi8> to vector<2xi8>
  return %r : vector<2xi8>
}
// ----- refuted value
func.func @f(%a: vector<2x2xi8>, %b: vector<2xi8>, %acc: vector<2xi8>) -> vector<2xi8> {
  %w = vector.broadcast %b : vector<2xi8> to vector<2x2xi8>
  %p = arith.muli %a, %w : vector<2x2xi8>
  %r = vector.multi_reduction <add>, %p, %acc [0] : vector<2x2xi8> to vector<2xi8>
  return %r : vector<2xi8>
}
// ===== a float contraction is wrong even on small integers
func.func @f(%a: vector<2x2xf32>, %b: vector<2xf32>, %acc: vector<2xf32>) -> vector<2xf32> {
  %r = vector.contract {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>], iterator_types = ["parallel", "reduction"]} %a, %b, %acc : vector<2x2xf32>, vector<2xf32> into vector<2xf32>
  return %r : vector<2xf32>
}
// ----- refuted value
func.func @f(%a: vector<2x2xf32>, %b: vector<2xf32>, %acc: vector<2xf32>) -> vector<2xf32> {
  %r = vector.contract {indexing_maps = [affine_map<(i, k) -> (k, i)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>], iterator_types = ["parallel", "reduction"]} %a, %b, %acc : vector<2x2xf32>, vector<2xf32> into vector<2xf32>
  return %r : vector<2xf32>
}
// ===== an outer product is fused
func.func @f(%v: vector<3xf32>, %x: f32, %acc: vector<3xf32>) -> vector<3xf32> {
  %r = vector.outerproduct %v, %x, %acc : vector<3xf32>, f32
  return %r : vector<3xf32>
}
// ----- proved
func.func @f(%v: vector<3xf32>, %x: f32, %acc: vector<3xf32>) -> vector<3xf32> {
  %w = vector.broadcast %x : f32 to vector<3xf32>
  %r = vector.fma %v, %w, %acc : vector<3xf32>
  return %r : vector<3xf32>
}
// ----- refuted value
func.func @f(%v: vector<3xf32>, %x: f32, %acc: vector<3xf32>) -> vector<3xf32> {
  %w = vector.broadcast %x : f32 to vector<3xf32>
  %p = arith.mulf %v, %w : vector<3xf32>
  %r = arith.addf %p, %acc : vector<3xf32>
  return %r : vector<3xf32>
}
// ===== an empty mask chooses its passthru
func.func @f(%v: vector<3xi8>, %w: vector<3xi8>, %m: vector<3xi1>) -> vector<3xi8> {
  %r = vector.mask %m, %w { vector.yield %v : vector<3xi8> } : vector<3xi1> -> vector<3xi8>
  return %r : vector<3xi8>
}
// ----- proved
func.func @f(%v: vector<3xi8>, %w: vector<3xi8>, %m: vector<3xi1>) -> vector<3xi8> {
  %r = arith.select %m, %v, %w : vector<3xi1>, vector<3xi8>
  return %r : vector<3xi8>
}
// ----- refuted
func.func @f(%v: vector<3xi8>, %w: vector<3xi8>, %m: vector<3xi1>) -> vector<3xi8> {
  return %v : vector<3xi8>
}
// ===== an exclusive scan leaves out the last lane
func.func @f(%v: vector<2xi8>, %start: vector<i8>) -> i8 {
  %r:2 = vector.scan <add>, %v, %start {inclusive = false, reduction_dim = 0 : i64} : vector<2xi8>, vector<i8>
  %x = vector.extract %r#1[] : i8 from vector<i8>
  return %x : i8
}
// ----- proved
func.func @f(%v: vector<2xi8>, %start: vector<i8>) -> i8 {
  %a = vector.extract %start[] : i8 from vector<i8>
  %b = vector.extract %v[0] : i8 from vector<2xi8>
  %r = arith.addi %a, %b : i8
  return %r : i8
}
// ----- refuted value
func.func @f(%v: vector<2xi8>, %start: vector<i8>) -> i8 {
  %a = vector.extract %start[] : i8 from vector<i8>
  %b = vector.extract %v[1] : i8 from vector<2xi8>
  %r = arith.addi %a, %b : i8
  return %r : i8
}
