//! The engine on small rule sets, each proved first. `mlir-opt-22` must accept every output.

mod constants;
mod conversion;
mod limits;
mod traps;
mod windows;

use plumb_engine::{Engine, Report, Rewriter, RuleSet, Settings};
use plumb_ir::Relation;
use plumb_mlir::{Mlir, ParseOptions, PrintOptions};
use plumb_verify::{Judgement, Limits, Prover};

struct Rules {
    engine: Engine,
    relations: Vec<Relation>,
}

struct Run {
    text: String,
    report: Report,
}

fn proved(text: &str) -> Rules {
    let program = plumb_dsl::load_text("test.rules", text);
    assert!(!program.has_errors(), "{}", program.render(&program.diagnostics, false));
    let prover = Prover::new(Limits::default()).unwrap();
    let claim = |rule| match prover.prove(&program.registry, rule) {
        Judgement::Holds(held) => held.claim,
        _ => panic!("{} is not proved", rule.name),
    };
    let claims: Vec<_> = program.rules().map(claim).collect();
    let relations = claims.iter().map(|claim| claim.relation).collect();
    let (library, claims) = (program.library.clone(), claims.into_iter().map(Some).collect());
    let mut engine = Engine::default();
    engine.add(RuleSet { library, claims, native: None }).unwrap();
    Rules { engine, relations }
}

impl Rules {
    /// Runs the pass `p`.
    fn run_with(&self, settings: &Settings, source: &str) -> Run {
        let mlir = Mlir::new(source, self.engine.registry());
        let mut module = mlir.parse(ParseOptions::default()).unwrap();
        let pass = self.engine.pass("p", &[]).unwrap();
        let report = Rewriter::new(&self.engine, &pass, settings).run(&mut module.body, &[]);
        let text = mlir.print(&module, PrintOptions::default());
        plumb_testkit::tool::output_of("mlir-opt-22", &["--allow-unregistered-dialect"], &text);
        Run { text, report }
    }

    fn run(&self, source: &str) -> Run {
        self.run_with(&Settings::default(), source)
    }

    /// Extracts the dearest term, so that whatever a class wrongly holds comes out.
    fn run_worst(&self, source: &str) -> Run {
        self.run_with(&Settings { worst_cost: true, ..Settings::default() }, source)
    }
}

impl Run {
    fn count(&self, text: &str) -> usize {
        self.text.matches(text).count()
    }

    /// Asserts that each of `texts` occurs, in this order.
    #[track_caller]
    fn has_in_order(&self, texts: &[&str]) {
        let found =
            texts.iter().try_fold(self.text.as_str(), |rest, text| Some(rest.split_once(text)?.1));
        assert!(found.is_some(), "expected {texts:?} in order in\n{}", self.text);
    }
}
