//! Any bytes as MLIR: no panic, and whatever is read prints as text that can be read again.

#![no_main]

use plumb_ir::{Registry, Text};
use plumb_mlir::{
    Form, Lines, Mlir, Outline, ParseOptions, Parser, PrintCache, PrintOptions,
    without_unused_aliases,
};
use std::sync::LazyLock;

static REGISTRY: LazyLock<Registry> = LazyLock::new(|| {
    let imports = plumb_dsl::BUILTIN_DIALECTS.iter().map(|(name, _)| format!("import {name}\n"));
    plumb_dsl::load_text("all.rules", &imports.collect::<String>()).registry
});

const OPTIONS: ParseOptions = ParseOptions { externs: true };

/// Reads and prints the file as `plumb opt` does, one unit at a time.
fn by_units(mlir: Mlir) {
    let mut parser = Parser::new(mlir, OPTIONS);
    let whole = Text { start: 0, end: mlir.source.len() as u32 };
    let Some(outline) = Outline::of(mlir, &mut parser, whole) else { return };
    let options = PrintOptions { keep_comments: true, ..PrintOptions::default() };
    let (mut frame, mut memory) = (outline.frame(options), PrintCache::default());
    for (index, unit) in outline.units().iter().enumerate() {
        let Ok(mut module) = outline.parse(&mut parser, unit) else { return };
        let callees = outline.callees(&mut module).expect("nothing was rewritten");
        let mut text = frame.before(index, &callees).expect("nothing was rewritten");
        outline.print(unit, &module, options, &mut memory, &mut text);
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(source) = &plumb_mlir::decode(bytes.into()) else { return };
    let mlir = Mlir::shared(source, &REGISTRY);
    by_units(mlir);
    let module = match mlir.parse(OPTIONS) {
        Ok(module) => module,
        Err(error) => return drop(error.render("input", &Lines::of(source))),
    };
    for op in &module.body.region.blocks[0].ops {
        if let plumb_ir::Op::Foreign(op) = op {
            let _ = (mlir.symbol(op), mlir.signature(&module, op));
        }
    }
    for (form, keep_comments) in
        [(Form::AsWritten, true), (Form::Custom, false), (Form::Generic, false)]
    {
        let print = || mlir.print_shared(&module, PrintOptions { form, keep_comments });
        let text = print().into_string();
        assert_eq!(
            without_unused_aliases(print()).into_string(),
            without_unused_aliases(text.clone().into()).into_string()
        );
        if let Err(error) = Mlir::new(&text, &REGISTRY).parse(OPTIONS) {
            panic!("{}\n{text}", error.render("output", &Lines::of(&text)));
        }
    }
});
