//! The passes of one run, and what each thread does with them.

use super::Args;
#[cfg(feature = "verify")]
use super::checked::Checker;
use super::schedule::{self, Request};
use super::totals::Tally;
use plumb::__private::Foreign;
use plumb::pipeline::{Rewrite, has_error, within_anchor};
use plumb_engine::{Engine, Message, Pass, PassError, Settings};
use plumb_ir::{Body, Registry};
use plumb_mlir::{Diagnostic, Enclosing, Mlir, Module, Severity};
#[cfg(feature = "verify")]
use plumb_validate::Rewritten;
use std::path::PathBuf;
use std::time::Instant;

/// Options that steer MLIR's own pattern driver. They are accepted, and change nothing.
const DRIVER_OPTIONS: [&str; 5] =
    ["top-down", "region-simplify", "max-iterations", "max-num-rewrites", "test-convergence"];

pub struct Passes {
    engine: Engine,
    settings: Settings,
    /// Each pass, with the ops that it runs inside.
    steps: Vec<(Pass, Vec<String>)>,
    #[cfg(feature = "verify")]
    checker: Option<Checker>,
}

/// The built-in passes, and the files of `--rules`, of which nothing is proved yet.
pub struct Available {
    engine: Engine,
    #[cfg(feature = "verify")]
    own: Option<plumb_commands::OwnRules>,
}

impl Available {
    #[cfg_attr(not(feature = "verify"), expect(unused_variables))]
    pub fn with(paths: &[PathBuf]) -> Result<Available, String> {
        Ok(Available {
            engine: plumb::__private::engine(plumb::Plumb::new()),
            #[cfg(feature = "verify")]
            own: (!paths.is_empty()).then(|| plumb_commands::OwnRules::load(paths)).transpose()?,
        })
    }

    pub fn names(&self) -> Vec<&str> {
        let names = self.engine.passes().into_iter().map(|(name, _)| name);
        #[cfg(feature = "verify")]
        let names = names.chain(self.own.iter().flat_map(|own| own.pass_names()));
        names.collect()
    }

    /// An engine in which all that `requests` need is proved.
    #[cfg_attr(not(feature = "verify"), expect(unused_variables, unused_mut))]
    fn for_requests(mut self, requests: &[Request]) -> Result<Engine, String> {
        #[cfg(feature = "verify")]
        if let Some(own) = self.own {
            let passes: Vec<_> = requests.iter().map(|request| request.name.clone()).collect();
            for (library, claims) in own.prove(&passes, self.engine.registry())? {
                let set = plumb_engine::RuleSet { library, claims, native: None };
                self.engine.add(set).map_err(|conflict| conflict.to_string())?;
            }
        }
        Ok(self.engine)
    }
}

impl Passes {
    pub fn new(available: Available, args: &Args) -> Result<Passes, String> {
        let requests: Vec<_> = match &args.pass_pipeline {
            None => args.passes.iter().map(|flag| schedule::from_flag(flag)).collect(),
            Some(pipeline) if args.passes.is_empty() => schedule::from_pipeline(pipeline)?,
            Some(_) => {
                return Err(format!("give --pass-pipeline or --{}, not both", args.passes[0]));
            }
        };
        let engine = available.for_requests(&requests)?;
        let settings = Settings {
            allow_approximate: args.allow_approximate,
            interpret: args.interpret,
            worst_cost: args.worst_cost,
            explain: args.explain,
            count_firings: args.stats,
            dump_graphs: args.dump_egraph.is_some(),
            ..Settings::default()
        };
        let mut passes = Passes {
            engine,
            settings,
            steps: Vec::new(),
            #[cfg(feature = "verify")]
            checker: None,
        };
        #[cfg(feature = "verify")]
        {
            passes.checker = args
                .validate
                .then(|| Checker::new(passes.registry(), args.limits.limits()))
                .transpose()?;
        }
        for request in requests {
            passes.schedule(request)?;
        }
        Ok(passes)
    }

    fn schedule(&mut self, request: Request) -> Result<(), String> {
        let Request { anchor, name, mut options } = request;
        options
            .retain(|(option, _)| name != "canonicalize" || !DRIVER_OPTIONS.contains(&&option[..]));
        let pass = self.engine.pass(&name, &options).map_err(|error| match error {
            PassError::Unknown { known, .. } => format!(
                "there is no pass or flag '{name}'{}\nThe passes are:\n{}",
                advice(&name, &known),
                self.listing().trim_end()
            ),
            error => error.to_string(),
        })?;
        self.steps.push((pass, anchor));
        Ok(())
    }

    pub fn registry(&self) -> &Registry {
        self.engine.registry()
    }

    pub fn names(&self) -> Vec<&str> {
        self.steps.iter().map(|(pass, _)| pass.name()).collect()
    }

    /// Whether any of them is a full conversion.
    pub fn convert_fully(&self) -> bool {
        self.steps.iter().any(|(pass, _)| pass.converts_fully())
    }

    /// Every pass that could be run, one to a line.
    pub fn listing(&self) -> String {
        let line = |(name, summary): (&str, &str)| {
            format!("--{name:<28} {}", summary.replace('\n', " ")).trim_end().to_owned() + "\n"
        };
        self.engine.passes().into_iter().map(line).collect()
    }

    pub fn rewriter(&self) -> Rewriter<'_> {
        let steps = self.steps.iter().map(|(pass, anchor)| Step {
            rewriter: plumb_engine::Rewriter::new(&self.engine, pass, &self.settings),
            anchor,
            converts_a_part: pass.converts_fully() && anchor.len() > 1,
            #[cfg(feature = "verify")]
            check: self.checker.as_ref().map(|checker| (checker, pass)),
            tally: Tally::default(),
        });
        Rewriter { steps: steps.collect() }
    }
}

/// What to say of a `name` that is none of the `known` passes.
#[cfg(feature = "verify")]
fn advice(name: &str, known: &[String]) -> String {
    let nearest = plumb_dsl::did_you_mean(name, known.iter().map(String::as_str));
    format!("; {}", nearest.as_deref().unwrap_or("a pass of your own needs `--rules PATH`."))
}

#[cfg(not(feature = "verify"))]
fn advice(_: &str, _: &[String]) -> String {
    String::new()
}

fn diagnostic(
    mlir: Mlir,
    severity: Severity,
    Message { origin, text, notes }: Message,
) -> Diagnostic {
    Diagnostic { notes, ..Diagnostic::on_op(severity, mlir.source, origin, text) }
}

struct Step<'p> {
    rewriter: plumb_engine::Rewriter<'p>,
    anchor: &'p [String],
    /// Whether it is a full conversion that is nested below the outermost module.
    converts_a_part: bool,
    #[cfg(feature = "verify")]
    check: Option<(&'p Checker, &'p Pass)>,
    tally: Tally,
}

pub struct Rewriter<'p> {
    steps: Vec<Step<'p>>,
}

impl Rewrite for Rewriter<'_> {
    type Summary = Vec<Tally>;

    fn rewrite(
        &mut self,
        mlir: Mlir,
        module: &mut Module,
        enclosing: &[Enclosing],
        diagnostics: &mut Vec<Diagnostic>,
    ) {
        let (earlier, start) = (diagnostics.len(), module.range().start);
        for Step {
            rewriter,
            anchor,
            converts_a_part,
            #[cfg(feature = "verify")]
            check,
            tally,
        } in &mut self.steps
        {
            if *converts_a_part {
                let errors = Foreign::with(mlir, module, |body, foreign| {
                    foreign.check_anchor(rewriter, body, enclosing, anchor)
                });
                if !errors.is_empty() {
                    return diagnostics.extend(
                        errors.into_iter().map(|it| diagnostic(mlir, Severity::Error, it)),
                    );
                }
            }
            let mut run = |body: &mut Body, targets: &[_], foreign: &mut Foreign| {
                #[cfg(feature = "verify")]
                let original = check.map(|check| (check, body.clone()));
                let started = Instant::now();
                let report = rewriter.run_with(body, targets, Some(foreign));
                let graphs = report.graphs.into_iter().map(|graph| (start, graph)).collect();
                tally.add(Tally { time: started.elapsed(), fired: report.fired, graphs });
                #[cfg(feature = "verify")]
                if let Some(((checker, pass), original)) =
                    original.filter(|_| report.errors.is_empty())
                {
                    diagnostics.extend(checker.check(
                        mlir,
                        pass,
                        Rewritten {
                            before: &original,
                            after: body,
                            early_uses: &report.early_uses,
                        },
                        targets,
                    ));
                }
                for (severity, messages) in [
                    (Severity::Remark, report.explanations),
                    (Severity::Warning, report.warnings),
                    (Severity::Error, report.errors),
                ] {
                    diagnostics
                        .extend(messages.into_iter().map(|it| diagnostic(mlir, severity, it)));
                }
            };
            Foreign::with(mlir, module, |body, foreign| {
                within_anchor(body, enclosing, anchor, &mut |body, targets| {
                    run(body, targets, foreign)
                });
            });
            if has_error(&diagnostics[earlier..]) {
                break;
            }
        }
    }

    fn finish(self) -> Vec<Tally> {
        #[cfg(feature = "verify")]
        self.steps.iter().flat_map(|step| step.check).for_each(|(it, _)| it.finish_thread());
        self.steps.into_iter().map(|step| step.tally).collect()
    }
}
