//! The passes of one trial, and the machine that its program is for.

use crate::generate::dice::Dice;
use crate::generate::write::Case;
use plumb_engine::{Engine, Rewriter, Settings};
use plumb_ir::{Answers, Features, Setting};
use plumb_mlir::{Mlir, Module, PrintOptions};
use std::collections::BTreeSet;

/// Generated rules may undo each other, and a few rounds of that show all that many would.
const MAX_REWRITES: u32 = 12;

pub struct Pipeline {
    /// Each with its options.
    passes: Vec<(String, Vec<(String, String)>)>,
    worst_cost: bool,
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
        Pipeline { passes, worst_cost: dice.chance(25), stated, settings }
    }

    /// `function`, in a module that states the machine's features.
    pub fn module(&self, case: &Case, function: &str) -> String {
        let attribute = self.stated.as_ref().map_or(String::new(), |features| {
            format!(" attributes {{{0}.env = #{0}.env<[{1}]>}}", case.name, features.join(", "))
        });
        format!("module{attribute} {{\n{function}}}\n")
    }

    /// The output, and the names of the rules that fired.
    pub fn run(&self, engine: &Engine, mlir: Mlir, mut module: Module) -> (String, Vec<String>) {
        let settings = Settings {
            worst_cost: self.worst_cost,
            count_firings: true,
            max_rewrites: MAX_REWRITES,
            ..Settings::default()
        };
        let mut fired = Vec::new();
        for (name, options) in &self.passes {
            let pass = engine.pass(name, options).expect("the case has this pass");
            let report = Rewriter::new(engine, &pass, &settings).run(&mut module.body, &[]);
            fired.extend(report.fired.into_keys());
        }
        mlir.declare_externs(&mut module).expect("no name in the module is an extern's");
        (mlir.print(&module, PrintOptions::default()), fired)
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
        let worst_cost = self.worst_cost.then(|| "--worst-cost".to_owned());
        self.passes.iter().map(flag).chain(worst_cost).collect::<Vec<_>>().join(" ")
    }
}
