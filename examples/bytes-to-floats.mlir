// This device has no 8-bit integers, so each byte is held in an i32.
module attributes {
  spirv.target_env = #spirv.target_env<#spirv.vce<v1.0, [Shader], []>, #spirv.resource_limits<>>
} {
  func.func @brightness(%a: i8, %b: i8) -> f32 {
    %sum = arith.addi %a, %b : i8
    %value = arith.uitofp %sum : i8 to f32
    return %value : f32
  }
}
