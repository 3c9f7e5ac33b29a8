//! A user's text stays text in Rust.

use plumb_ir::Claim;

#[test]
fn names_and_comments_cannot_become_code() {
    let program = crate::load(
        "pass type { option fn = false
           rule self { arith.addi(crate, const mod) => arith.subi(crate, -mod)  if fn // */ } \" \u{202e} \\
           }
           for (ROW) in [(\"\\\"); panic!(\"), (\"名 a\"), (A)] { rule Self { arith.subi(_, 0) => 0 } }
         }",
    );
    let claims = Vec::from_iter(program.rules().map(Claim::unproved));
    let source = plumb_codegen::rust::source(&program, &claims).unwrap();
    let file = syn::parse_file(&source).unwrap();
    let code =
        String::from_iter(source.lines().filter(|line| !line.trim_start().starts_with("//")));
    assert!(
        code.is_ascii() && !code.contains("panic!") && !source.contains('\u{202e}'),
        "{source}"
    );
    let items = file.items.iter().flat_map(|item| match item {
        syn::Item::Mod(module) if module.ident != "search" => {
            &module.content.as_ref().unwrap().1[..]
        }
        _ => &[],
    });
    let names = items.filter_map(|item| {
        if let syn::Item::Fn(it) = item { Some(it.sig.ident.to_string()) } else { None }
    });
    let names = Vec::from_iter(names);
    assert_eq!(std::collections::BTreeSet::from_iter(&names).len(), names.len(), "{names:?}");
    assert!(names.len() >= program.rules().count());
}
