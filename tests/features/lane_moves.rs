//! Rules over ops that move lanes.

use crate::{Project, refuted, rejected};

const VECTOR: &str = "import vector";

#[test]
fn a_rule_that_takes_the_wrong_lane_is_refuted() {
    for rule in [
        "vector.extract(vector.insert(part, _, _), _) => part",
        "vector.extract(vector.insert(_, whole, i), j) => vector.extract(whole, j)  if i != j",
        "vector.extract(vector.extract(v, i), _) => vector.extract(v, i)",
        "vector.extract(vector.broadcast(v), i) => vector.extract(v, i)",
        "vector.extract(b @ vector.broadcast(v), _) => v  if element(b, lanes(b)) == -1",
        "vector.shuffle(a, _, m) => a  if ult(element(m, lane()), lanes(a))",
        "vector.shuffle(a, b, m) => vector.shuffle(b, a, element(m, lane()))",
        "vector.insert(p, vector.insert(q, w, i), j) => vector.insert(q, vector.insert(p, w, j), i)",
        "vector.reduction[add](vector.broadcast(x)) => x  if lanes(x) == 1",
        "vector.reduction[xor](v @ vector.broadcast(x)) => x  if lanes(x) == 1 && lanes(v) != 2",
        // Poison in a lane that was not there before.
        "vector.shuffle(a, b, m) => vector.shuffle(a, b, if lane() == 70000 { -1 } else { element(m, lane()) })",
    ] {
        refuted(VECTOR, rule);
    }
}

#[test]
fn a_rule_mixes_moves_with_ops_on_each_lane() {
    let project = Project::proved(
        "import vector
        pass p {
          cleanup
          rule r { vector.extract(arith.addi(a, b), i) => arith.addi(vector.extract(a, i), vector.extract(b, i)) }
        }",
    );
    let ty = "vector<2x3xi8>";
    let body = format!(
        "%0 = arith.addi %a, %b : {ty}\n%r = vector.extract %0[1, 2] : i8 from {ty}\nreturn %r : i8"
    );
    let output = project.rewritten("--p", &format!("(%a: {ty}, %b: {ty}) -> i8"), &body);
    assert!(output.contains("vector.extract %b[1, 2]") && output.contains("%2 : i8"), "{output}");
}

#[test]
fn a_constant_by_lane_is_not_moved() {
    let rule = "vector.shuffle(a: i32, b, m) => arith.subi(
      vector.shuffle(arith.addi(a, lane()), arith.addi(b, lane()), element(m, lane())), lane())";
    rejected(&format!("{VECTOR} pass p {{ rule r {{ {rule} }} }}")).says("so no op may move it");
}

#[test]
fn a_float_reduction_chooses_its_nan_and_gains_no_licence() {
    let sums = "dialect d {
      for NAME in [sum, total] {
        op NAME(v: T) [arith.fastmath] -> T for T: f32 { is reduce(a, b)  value fadd(a, b) }
      }
    }";
    Project::proved(&format!("{sums} pass p {{ rule r {{ d.sum[..f](v) => d.total[..f](v) }} }}"));
    refuted(sums, "d.sum(v) => d.total[reassoc](v)").says("reassoc");
}

#[test]
fn a_scalar_is_no_vector_of_one_lane() {
    let body = "%0 = vector.broadcast %v : vector<f32> to vector<4xf32>
      %r = vector.extract %0[1] : f32 from vector<4xf32>
      return %r : f32";
    let output =
        Project::proved("pass p { }").rewritten("--canonicalize", "(%v: vector<f32>) -> f32", body);
    assert_eq!(output, "%r = vector.extract %v[] : f32 from vector<f32>\nreturn %r : f32");
}

#[test]
fn an_extract_sees_through_many_inserts() {
    let insert = |at: usize| {
        format!(
            "%{} = vector.insert %{}, %{at}[{at}] : i8 into vector<200xi8>\n",
            at + 1,
            ["x", "y"][at.min(1)]
        )
    };
    let inserts: String = (0..200).map(insert).collect();
    let body =
        format!("{inserts}%r = vector.extract %200[0] : i8 from vector<200xi8>\nreturn %r : i8");
    let signature = "(%0: vector<200xi8>, %x: i8, %y: i8) -> i8";
    assert_eq!(
        Project::proved("pass p { }").rewritten("--canonicalize", signature, &body),
        "return %x : i8"
    );
}

#[test]
fn a_scalable_vector_or_a_computed_position_is_left_alone() {
    let project = Project::proved("pass p { }");
    let body = "%0 = vector.insert %x, %v[1] : i8 into vector<[4]xi8>
      %1 = vector.extract %0[1] : i8 from vector<[4]xi8>
      %2 = vector.insert %x, %w[%i] : i8 into vector<4xi8>
      %3 = vector.extract %2[0] : i8 from vector<4xi8>
      %4 = vector.insert %x, %w[0] : i8 into vector<4xi8>
      %5 = vector.extract %4[%i] : i8 from vector<4xi8>
      return %1, %3, %5 : i8, i8, i8";
    let signature = "(%x: i8, %v: vector<[4]xi8>, %w: vector<4xi8>, %i: index) -> (i8, i8, i8)";
    assert!(
        project.rewritten("--canonicalize", signature, body).ends_with("%1, %3, %5 : i8, i8, i8")
    );
}
