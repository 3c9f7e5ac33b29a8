//! The passes of one run.

use super::{Args, schedule};
use plumb::pipeline::Rewrite;
use plumb_ir::Registry;
use plumb_mlir::{Diagnostic, Enclosing, Mlir, Module};

pub struct Passes {
    registry: Registry,
}

pub struct Rewriter;

impl Rewrite for Rewriter {
    fn rewrite(&mut self, _: Mlir, _: &mut Module, _: &[Enclosing], _: &mut Vec<Diagnostic>) {}
}

impl Passes {
    pub fn new(args: &Args) -> Result<Passes, String> {
        let mut requests: Vec<_> =
            args.passes.iter().map(|flag| schedule::from_flag(flag)).collect();
        requests.extend(schedule::from_pipeline(args.pass_pipeline.as_deref().unwrap_or(""))?);
        if let Some(request) = requests.first() {
            return Err(format!("error: there is no pass '{}'", request.name));
        }
        let imports =
            plumb_dsl::BUILTIN_DIALECTS.iter().map(|(name, _)| format!("import {name}\n"));
        Ok(Passes {
            registry: plumb_dsl::load_text("all.rules", &imports.collect::<String>()).registry,
        })
    }

    pub fn registry(&self) -> &Registry {
        &self.registry
    }

    pub fn listing(&self) -> String {
        String::new()
    }

    pub fn rewriter(&self) -> Rewriter {
        Rewriter
    }
}
