//! The passes of one trial, and the machine that its program is for.

use super::evaluate::ops_of;
use crate::generate::admit::Admitted;
use crate::generate::dice::Dice;
use crate::generate::write::Case;
use plumb_engine::{Engine, Rewriter, Settings};
use plumb_ir::{Features, Op};
use plumb_mlir::{Mlir, Module, PrintOptions};
use plumb_semantics::{Answers, Setting};
use std::collections::BTreeSet;

/// Generated rules may undo each other, and a few rounds of that show all that many would.
const MAX_REWRITES: u32 = 12;

/// What the engine made of a program, as far as it got.
#[derive(Default)]
pub struct Rewritten {
    pub output: String,
    /// The names of the rules that fired.
    pub fired: Vec<String>,
}

pub struct Pipeline {
    /// Each with its options.
    passes: Vec<(String, Vec<(String, String)>)>,
    worst_cost: bool,
    pub allows_approximate: bool,
    /// The features that the module's attribute names, if it has one.
    stated: Option<Vec<String>>,
    /// Each machine on which the output must be right.
    pub settings: Vec<Setting>,
}

impl Pipeline {
    /// Runs `pass`, mostly on a machine that a rule was `proved` for.
    pub fn random(dice: &Dice, engine: &Engine, case: &Case, pass: &str, proved: &Answers) -> Self {
        let follows = dice.chance(70);
        let has = |feature: &&String| match proved.setting.features.0.contains(*feature) {
            true if follows => true,
            _ => !(follows && proved.absent.contains(feature)) && dice.chance(50),
        };
        let stated =
            dice.chance(90).then(|| Vec::from_iter(case.features.iter().filter(has).cloned()));
        let target = engine.registry().target(&case.name);
        let mut features =
            BTreeSet::from_iter(stated.clone().unwrap_or(target.default_features.clone()));
        target.close(&mut features);

        let (mut options, mut widths) = (Vec::new(), vec![32, 64]);
        if pass.ends_with("lower") {
            let is_native = follows && proved.setting.features.0.contains("native");
            options.push(("native".to_owned(), is_native.to_string()));
            if let Some(option) = &target.index_option {
                let is_fixed = follows && proved.uses_index;
                widths =
                    vec![if is_fixed { proved.setting.index_bits } else { dice.pick(&widths) }];
                options.push((option.clone(), widths[0].to_string()));
            } else if let Some(bits) = target.index_bits {
                widths = vec![bits];
            }
        }
        let mut passes = vec![(pass.to_owned(), options)];
        if dice.chance(40) {
            passes.insert(usize::from(dice.chance(75)), (case.tidy_pass(), Vec::new()));
        }
        let setting = |index_bits| Setting { features: Features(features.clone()), index_bits };
        let settings = widths.into_iter().map(setting).collect();
        let (worst_cost, allows_approximate) = (dice.chance(25), dice.chance(25));
        Pipeline { passes, worst_cost, allows_approximate, stated, settings }
    }

    /// `function`, in a module that states the machine's features.
    pub fn module(&self, case: &Case, function: &str) -> String {
        let attribute = self.stated.as_ref().map_or(String::new(), |features| {
            format!(" attributes {{{0}.env = #{0}.env<[{1}]>}}", case.name, features.join(", "))
        });
        format!("module{attribute} {{\n{function}}}\n")
    }

    /// Fails if a pass reports an illegal op and leaves none, or the reverse.
    pub fn run(
        &self,
        Admitted { engine, program, .. }: &Admitted,
        mlir: Mlir,
        mut module: Module,
        rewritten: &mut Rewritten,
    ) -> Result<(), String> {
        let settings = Settings {
            worst_cost: self.worst_cost,
            allow_approximate: self.allows_approximate,
            count_firings: true,
            max_rewrites: MAX_REWRITES,
            ..Settings::default()
        };
        let mut outcome = Ok(());
        for (name, options) in &self.passes {
            let pass = engine.pass(name, options).expect("the case has this pass");
            let report = Rewriter::new(engine, &pass, &settings).run(&mut module.body, &[]);
            rewritten.fired.extend(report.fired.into_keys());
            let def = program.library.passes.iter().find(|def| def.name == *name);
            let def = def.expect("the case has this pass");
            let is_illegal = |op: &&Op| match op {
                Op::Known(op) => def.is_illegal(&engine.registry().op(op.op).name),
                Op::Foreign(_) => false,
            };
            let (left, errors) =
                (ops_of(&module.body).filter(is_illegal).count(), report.errors.len());
            if (left == 0) != (errors == 0) {
                outcome =
                    Err(format!("`{name}` left {left} illegal ops, and gave {errors} errors"));
            }
        }
        mlir.declare_externs(&mut module).expect("no name in the module is an extern's");
        rewritten.output = mlir.print(&module, PrintOptions::default());
        outcome
    }

    /// The same run, as flags of `plumb opt`.
    pub fn flags(&self) -> String {
        let flag = |(name, options): &(String, Vec<(String, String)>)| {
            let options: Vec<_> =
                options.iter().map(|(name, value)| format!("{name}={value}")).collect();
            if options.is_empty() {
                format!("--{name}")
            } else {
                format!("--{name}='{}'", options.join(" "))
            }
        };
        let switches =
            [(self.worst_cost, "--worst-cost"), (self.allows_approximate, "--allow-approximate")];
        let switches =
            switches.into_iter().filter(|(is_on, _)| *is_on).map(|(_, it)| it.to_owned());
        self.passes.iter().map(flag).chain(switches).collect::<Vec<_>>().join(" ")
    }
}
