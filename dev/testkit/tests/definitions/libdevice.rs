//! The externs, against NVIDIA's own libdevice.

use plumb_ir::{Elem, FloatKind, OpDef, Param, Scalar};
use plumb_testkit::{dialects, nvptx, tool};

fn llvm_type(param: &Param) -> String {
    match param.elem {
        Elem::Fixed(Scalar::Float(FloatKind::F32)) => "float".into(),
        Elem::Fixed(Scalar::Float(FloatKind::F64)) => "double".into(),
        Elem::Fixed(scalar) => scalar.to_string(),
        Elem::Var(_) => panic!("`{}` of an extern has no fixed type", param.name),
    }
}

fn signature(def: &OpDef) -> String {
    let params: Vec<String> = def.params.iter().map(llvm_type).collect();
    format!("{} {}({})", llvm_type(&def.results[0]), def.name, params.join(", "))
}

#[test]
fn every_extern_has_the_signature_that_libdevice_gives_it() {
    let library = tool::output_of("llvm-dis-22", &[], std::fs::read(nvptx::libdevice()).unwrap());
    let without_names = |line: &str| {
        let (head, params) = line.strip_prefix("define ")?.split_once(')')?.0.split_once('(')?;
        let types: Vec<&str> =
            params.split(", ").filter_map(|param| param.split(' ').next()).collect();
        Some(format!("{head}({})", types.join(", ")))
    };
    let real: Vec<String> = library.lines().filter_map(without_names).collect();
    let ours: Vec<String> =
        dialects().ops().filter(|def| def.name.starts_with("@__nv_")).map(signature).collect();
    assert!(!ours.is_empty());
    let missing: Vec<&String> = ours.iter().filter(|signature| !real.contains(signature)).collect();
    assert!(missing.is_empty(), "libdevice has no {missing:#?}");
}
