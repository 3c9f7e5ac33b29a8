//! Where MLIR 22 cannot be the judge as it stands. `docs/differences.md` has a witness of each fault.

use crate::case::Case;
use plumb_ir::Word;

/// The ops that it folds, but cannot lower.
pub const ONLY_FOLDED: &[&str] = &["math.isinf", "math.isnormal"];

fn has(case: &Case, ty: &str) -> bool {
    case.types.iter().any(|known| known.text() == ty)
}

/// The case's rounding mode, as `llvm.set.rounding` numbers them, unless it is the default.
fn rounding(case: &Case) -> Option<u32> {
    let field = case.def.fields.iter().find(|field| field.name.starts_with("rounding"))?;
    match &field.cases[(field.get(case.modes) as usize).checked_sub(1)?][..] {
        "toward_zero" => Some(0),
        "upward" => Some(2),
        "downward" => Some(3),
        "to_nearest_away" => Some(4),
        _ => None,
    }
}

pub fn can_run(case: &Case) -> bool {
    match &case.def.name[..] {
        name if ONLY_FOLDED.contains(&name) => false,
        name if name.ends_with("_extended") || name == "math.ipowi" => !has(case, "index"),
        // Its -1 has only 64 bits.
        "arith.floordivsi" => !has(case, "i128"),
        // The code generator rounds twice.
        "math.fma" | "llvm.intr.fma" => !has(case, "bf16"),
        // Processors have no ties-away mode, and `bf16` is rounded in software.
        _ => rounding(case).is_none_or(|mode| mode != 4 && !has(case, "bf16")),
    }
}

pub fn is_miscompiled(case: &Case, row: &[Word]) -> bool {
    let is_extreme = |word| plumb_ir::signed(word, 64).abs() >= i128::from(i64::MAX);
    match &case.def.name[..] {
        "index.ceildivs" | "index.floordivs" => is_extreme(row[0]),
        // The code generator does not yet put -0 below +0.
        "llvm.intr.minnum" | "llvm.intr.maxnum" => {
            let kind = case.types[0].elem().float().expect("these take floats");
            row[0] != row[1] && row.iter().all(|word| kind.to_f64(*word) == 0.0)
        }
        _ => false,
    }
}

/// The case's function, put so that MLIR 22 does what the op documents.
pub fn function(case: &Case) -> String {
    let function = case.function("f");
    if case.def.name == "math.clampf" {
        return function.replace("%a1, %a2)", "%a2, %a1)");
    }
    // Its lowering counts on the processor being in the op's rounding mode already.
    let Some(mode) = rounding(case) else { return function };
    let set = |mode: u32| {
        format!(
            "%mode{mode} = llvm.mlir.constant({mode} : i32) : i32 \
             llvm.call_intrinsic \"llvm.set.rounding\"(%mode{mode}) : (i32) -> ()"
        )
    };
    function
        .replacen('\n', &format!("{}\n", set(mode)), 1)
        .replace("return", &(set(1) + "\nreturn"))
}
