// Each step triples its value and adds the counter, so a result shows which iterations ran, and in what order.
func.func private @mix(%value: i32, %counter: i32) -> i32 {
  %three = arith.constant 3 : i32
  %tripled = arith.muli %value, %three : i32
  %r = arith.addi %tripled, %counter : i32
  return %r : i32
}

func.func private @mix_index(%value: i32, %counter: index) -> i32 {
  %narrow = arith.index_cast %counter : index to i32
  %r = call @mix(%value, %narrow) : (i32, i32) -> i32
  return %r : i32
}

func.func private @signed(%lower: i8, %upper: i8, %step: i8) -> i32 {
  %one = arith.constant 1 : i32
  %r = scf.for %i = %lower to %upper step %step iter_args(%a = %one) -> i32 : i8 {
    %wide = arith.extsi %i : i8 to i32
    %next = func.call @mix(%a, %wide) : (i32, i32) -> i32
    scf.yield %next : i32
  }
  return %r : i32
}

func.func private @unsigned(%lower: i8, %upper: i8, %step: i8) -> i32 {
  %one = arith.constant 1 : i32
  %r = scf.for unsigned %i = %lower to %upper step %step iter_args(%a = %one) -> i32 : i8 {
    %wide = arith.extui %i : i8 to i32
    %next = func.call @mix(%a, %wide) : (i32, i32) -> i32
    scf.yield %next : i32
  }
  return %r : i32
}

func.func @for_compares_as_signed() -> (i32, i32, i32, i32) {
  %low = arith.constant -7 : i8
  %high = arith.constant 5 : i8
  %four = arith.constant 4 : i8
  %exact = call @signed(%low, %high, %four) : (i8, i8, i8) -> i32
  %partial = call @signed(%low, %high, %high) : (i8, i8, i8) -> i32
  %backwards = call @signed(%high, %low, %four) : (i8, i8, i8) -> i32
  %empty = call @signed(%high, %high, %four) : (i8, i8, i8) -> i32
  return %exact, %partial, %backwards, %empty : i32, i32, i32, i32
}

func.func @for_compares_as_unsigned() -> (i32, i32) {
  %low = arith.constant 20 : i8
  %high = arith.constant 200 : i8
  %step = arith.constant 50 : i8
  %across = call @unsigned(%low, %high, %step) : (i8, i8, i8) -> i32
  %backwards = call @unsigned(%high, %low, %step) : (i8, i8, i8) -> i32
  return %across, %backwards : i32, i32
}

func.func @for_hands_on_its_values_at_once() -> (index, index) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %ten = arith.constant 10 : index
  %r:2 = scf.for %i = %zero to %ten step %one iter_args(%a = %zero, %b = %one) -> (index, index) {
    %sum = arith.addi %a, %b : index
    scf.yield %b, %sum : index, index
  }
  return %r#0, %r#1 : index, index
}

func.func @an_inner_bound_is_the_outer_counter() -> i32 {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %four = arith.constant 4 : index
  %start = arith.constant 1 : i32
  %r = scf.for %i = %zero to %four step %one iter_args(%a = %start) -> i32 {
    %inner = scf.for %j = %zero to %i step %one iter_args(%b = %a) -> i32 {
      %next = func.call @mix_index(%b, %j) : (i32, index) -> i32
      scf.yield %next : i32
    }
    scf.yield %inner : i32
  }
  return %r : i32
}

func.func private @count_to_three(%start: i32) -> (i32, i64) {
  %one = arith.constant 1 : i32
  %three = arith.constant 3 : i32
  %r:3 = scf.while (%i = %start, %a = %one) : (i32, i32) -> (i32, i64, i32) {
    %more = arith.cmpi slt, %i, %three : i32
    %next = func.call @mix(%a, %i) : (i32, i32) -> i32
    %wide = arith.extsi %i : i32 to i64
    scf.condition(%more) %next, %wide, %i : i32, i64, i32
  } do {
  ^bb0(%b: i32, %unused: i64, %j: i32):
    %up = arith.addi %j, %one : i32
    scf.yield %up, %b : i32, i32
  }
  return %r#0, %r#1 : i32, i64
}

func.func @while_gives_what_its_last_condition_forwards() -> (i32, i64, i32, i64) {
  %low = arith.constant -1 : i32
  %high = arith.constant 9 : i32
  %some:2 = call @count_to_three(%low) : (i32) -> (i32, i64)
  %none:2 = call @count_to_three(%high) : (i32) -> (i32, i64)
  return %some#0, %some#1, %none#0, %none#1 : i32, i64, i32, i64
}

func.func @affine_for_has_constant_bounds() -> (i32, i32) {
  %one = arith.constant 1 : i32
  %some = affine.for %i = -3 to 8 step 4 iter_args(%a = %one) -> i32 {
    %next = func.call @mix_index(%a, %i) : (i32, index) -> i32
    affine.yield %next : i32
  }
  %none = affine.for %i = 3 to -8 iter_args(%a = %one) -> i32 {
    %next = func.call @mix_index(%a, %i) : (i32, index) -> i32
    affine.yield %next : i32
  }
  return %some, %none : i32, i32
}

func.func @affine_for_runs_from_the_greatest_to_the_least() -> i32 {
  %one = arith.constant 1 : i32
  %n = arith.constant -5 : index
  %m = arith.constant 2 : index
  %r = affine.for %i = max affine_map<(d)[s] -> (d floordiv 2, s - 9)>(%n)[%m]
      to min affine_map<()[s, t] -> (7, t - s - 4, s mod 6 + 9)>()[%n, %m] step 2 iter_args(%a = %one) -> i32 {
    %next = func.call @mix_index(%a, %i) : (i32, index) -> i32
    affine.yield %next : i32
  }
  return %r : i32
}

func.func @a_cycle_of_blocks_has_two_exits() -> (i32, i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %nine = arith.constant 9 : i32
  %limit = arith.constant 50 : i32
  cf.br ^head(%zero, %one : i32, i32)
^head(%i: i32, %a: i32):
  %more = arith.cmpi slt, %i, %nine : i32
  cf.cond_br %more, ^body, ^end(%zero : i32)
^body:
  %next = call @mix(%a, %i) : (i32, i32) -> i32
  %up = arith.addi %i, %one : i32
  %over = arith.cmpi sgt, %next, %limit : i32
  cf.cond_br %over, ^end(%next : i32), ^head(%up, %next : i32, i32)
^end(%r: i32):
  return %r, %i : i32, i32
}

func.func private @mix_above_one(%n: i32) -> i32 {
  %one = arith.constant 1 : i32
  %is_last = arith.cmpi sle, %n, %one : i32
  %r = scf.if %is_last -> i32 {
    scf.yield %one : i32
  } else {
    %less = arith.subi %n, %one : i32
    %rest = func.call @mix(%less, %n) : (i32, i32) -> i32
    scf.yield %rest : i32
  }
  return %r : i32
}

func.func @a_call_runs_the_path_that_its_operands_choose() -> (i32, i32) {
  %zero = arith.constant 0 : i32
  %five = arith.constant 5 : i32
  %a = call @mix_above_one(%zero) : (i32) -> i32
  %b = call @mix_above_one(%five) : (i32) -> i32
  return %a, %b : i32, i32
}
