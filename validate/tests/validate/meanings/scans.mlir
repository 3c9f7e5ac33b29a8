// first: func.func(test-vector-scan-lowering)

func.func @exclusive() -> (vector<2x3xi32>, vector<2xi32>) {
  %v = arith.constant dense<[[1, 2, 4], [8, 16, 32]]> : vector<2x3xi32>
  %start = arith.constant dense<[100, 200]> : vector<2xi32>
  %r:2 = vector.scan <add>, %v, %start {inclusive = false, reduction_dim = 1 : i64} : vector<2x3xi32>, vector<2xi32>
  return %r#0, %r#1 : vector<2x3xi32>, vector<2xi32>
}

func.func @inclusive() -> (vector<2x3xi32>, vector<3xi32>) {
  %v = arith.constant dense<[[2, 3, 5], [7, 11, 13]]> : vector<2x3xi32>
  %start = arith.constant dense<1> : vector<3xi32>
  %r:2 = vector.scan <mul>, %v, %start {inclusive = true, reduction_dim = 0 : i64} : vector<2x3xi32>, vector<3xi32>
  return %r#0, %r#1 : vector<2x3xi32>, vector<3xi32>
}
