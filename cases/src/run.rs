//! Runs one rule alone on a case.

use crate::{Case, Setup, Suite, Tested};
use itertools::Itertools;
use plumb_engine::{Engine, Rewriter, RuleSet, Settings};
use plumb_ir::{
    Claim, DEFAULT_TARGET, Library, OpFilter, PassDef, Reach, Registry, Relation, Rule,
};
use plumb_mlir::{Form, Mlir, ParseOptions, PrintOptions};
use rayon::prelude::*;
use std::fmt::{self, Display};
use std::sync::Arc;

/// The op that shows what the transfer functions know. The rule that replaces it is neither proved nor true.
pub(crate) const PROBE_OP: &str = "plumb.known_bits";
const PROBE: &str = include_str!("probe.rules");

/// Runs the rules of a set one at a time.
pub struct Runner {
    /// The set, whose passes do nothing but apply rules, and then the same with no rule optional.
    sets: [RuleSet; 2],
    probe: RuleSet,
    /// With the probe's definitions.
    registry: Registry,
    interprets: bool,
}

/// A case on which a rule gave the wrong output.
#[derive(Clone, Debug)]
pub struct Failure {
    pub name: String,
    pub case: Case,
    pub output: Option<String>,
}

/// What a function becomes, if it changes. An error is a fault in its text.
type Output = Result<Option<String>, String>;

impl Runner {
    /// With `interprets`, the set's compiled code is not used.
    pub fn new(set: &RuleSet, interprets: bool) -> Result<Runner, String> {
        // Definitions are decoded from these bytes as they are needed.
        let bytes = &*set.library.to_bytes().leak();
        let sets = [false, true].map(|forces_optional| {
            let mut library = Library::from_static(bytes);
            for pass in &mut library.passes {
                let PassDef { name, target, options, rules, .. } = std::mem::take(pass);
                *pass = PassDef { name, target, options, rules, ..PassDef::default() };
            }
            for (entry, old) in library.rules.iter_mut().zip(&set.library.rules) {
                if forces_optional && old.def.optional {
                    entry.def = Rule { optional: false, ..old.def.clone() }.into();
                }
            }
            RuleSet { library: library.into(), ..set.clone() }
        });
        let program = plumb_dsl::load_text("probe.rules", PROBE);
        assert!(!program.has_errors(), "{}", program.render(&program.diagnostics, false));
        let mut registry = Registry::of(set.library.clone());
        registry.add(program.library.clone()).map_err(|conflict| conflict.to_string())?;
        let claim = Claim { relation: Relation::Refinement, reach: Reach::AllTypes };
        Ok(Runner { sets, probe: interpreted(program.library, Some(claim)), registry, interprets })
    }

    /// Every case that fails, in order.
    pub fn failures(&self, suites: &[Suite]) -> Vec<Failure> {
        let all = || Ok(suites.par_iter().flat_map_iter(|suite| self.failures_of(suite)).collect());
        plumb_verify::in_pool(None, all).expect("threads can be started")
    }

    /// The same for one suite, on this thread. The engine has no compiled code for a fold.
    pub fn failures_of(&self, suite: &Suite) -> Vec<Failure> {
        if let Tested::Fold(_) = suite.tested {
            return Vec::new();
        }
        let inputs = Vec::from_iter(suite.cases.iter().map(|case| (&case.setup, &case.input[..])));
        let outputs = self.run((suite.tested, &suite.pass), None, &inputs);
        let failure = |(case, output): (&Case, Output)| {
            let output = output.unwrap_or_else(Some);
            (output != case.output).then(|| Failure {
                name: suite.name.clone(),
                case: case.clone(),
                output,
            })
        };
        suite.cases.iter().zip(outputs).filter_map(failure).collect()
    }

    pub(crate) fn registry(&self) -> &Registry {
        &self.registry
    }

    pub(crate) fn probe_pass(&self) -> &PassDef {
        &self.probe.library.passes[0]
    }

    /// Runs what is tested, as part of `pass`, with every transfer function but `without`.
    pub(crate) fn run(
        &self,
        (tested, pass): (Tested, &str),
        without: Option<usize>,
        inputs: &[(&Setup, &str)],
    ) -> Vec<Output> {
        let mut outputs = vec![Ok(None); inputs.len()];
        let but_features = |at: &usize| Setup { features: None, ..inputs[*at].0.clone() };
        for (setup, places) in (0..inputs.len()).into_group_map_by(but_features) {
            let engine = self.engine(
                &self.sets[usize::from(setup.forces_optional)],
                (tested, pass),
                without,
            );
            let pass =
                engine.pass(pass, &Vec::from_iter(setup.options)).expect("the options are its own");
            let (interpret, allow_approximate) = (self.interprets, setup.allows_approximate);
            let mut settings = Settings { interpret, allow_approximate, ..Settings::default() };
            // An optional rule may match its own result for ever.
            if setup.forces_optional {
                settings.max_rewrites = 1;
            }
            let mut rewriter = Rewriter::new(&engine, &pass, &settings);
            places.into_iter().for_each(|at| outputs[at] = self.rewrite(&mut rewriter, inputs[at]));
        }
        outputs
    }

    fn engine(
        &self,
        set: &RuleSet,
        (tested, pass): (Tested, &str),
        without: Option<usize>,
    ) -> Engine {
        let mut claims = vec![None; set.claims.len()];
        // As in `enable-patterns`, a name also stands for the rows after it: those of a rule without its rests.
        let name = |index: usize| &set.library.rules[index].def.name;
        let is_own = |index: &usize| {
            let Tested::Rule(own) = tested else { return false };
            name(*index)
                .strip_prefix(name(own))
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('['))
        };
        let passes = set.library.passes.iter().filter(|it| it.name == pass);
        let own = passes.flat_map(|it| &it.rules).copied().filter(is_own);
        for index in
            set.library.transfers.iter().copied().filter(|it| Some(*it) != without).chain(own)
        {
            claims[index] = set.claims[index];
        }
        let added = match tested {
            Tested::Rule(_) => None,
            Tested::Transfer(_) => Some(self.probe.clone()),
            Tested::Fold(op) => {
                let (fold, target) =
                    (vec![OpFilter(self.registry.op(op).name.clone())], DEFAULT_TARGET.into());
                let passes =
                    vec![PassDef { name: pass.into(), target, fold, ..PassDef::default() }];
                Some(interpreted(Library { passes, ..Library::default() }.into(), None))
            }
        };
        let mut engine = Engine::default();
        for set in [RuleSet { claims, ..set.clone() }].into_iter().chain(added) {
            engine.add(set).expect("they were found to agree");
        }
        engine
    }

    fn rewrite(&self, rewriter: &mut Rewriter<'_>, (setup, input): (&Setup, &str)) -> Output {
        let mlir = Mlir::new(input, &self.registry);
        let mut module = mlir.parse(ParseOptions::default()).map_err(|error| error.message)?;
        let options = PrintOptions { form: Form::Custom, ..PrintOptions::default() };
        let before = mlir.print(&module, options);
        rewriter.run(&mut module.body, &setup.attributes(&self.registry));
        mlir.declare_externs(&mut module).map_err(|errors| errors[0].message.clone())?;
        Ok(Some(mlir.print(&module, options)).filter(|after| *after != before))
    }
}

fn interpreted(library: Arc<Library>, claim: Option<Claim>) -> RuleSet {
    RuleSet { claims: vec![claim; library.rules.len()], library, native: None }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Failure { name, case: Case { purpose, setup, input, .. }, .. } = self;
        let [expected, found] =
            [&self.case.output, &self.output].map(|it| it.as_deref().unwrap_or("no change\n"));
        write!(f, "{name}: {purpose}\n{setup:?}\n{input}expected:\n{expected}found:\n{found}")
    }
}
