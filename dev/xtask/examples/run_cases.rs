//! `run_cases RULES [NAME...]` lists those of the named rules, or of all, that fail a case with the Rust in the file
//! `PLUMB_GENERATED`.

use plumb_cases::{Runner, suites};
use plumb_dsl::Lock;
use plumb_engine::RuleSet;
use std::error::Error;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

#[allow(warnings, clippy::all)]
mod generated {
    use plumb_engine::prelude::*;
    include!(env!("PLUMB_GENERATED"));
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut args = std::env::args().skip(1);
    let (rules, names) =
        (PathBuf::from(args.next().ok_or("name the rules")?), Vec::from_iter(args));
    let program = plumb_dsl::load(std::slice::from_ref(&rules));
    let claims = program.claims(&Lock::read(&Lock::path_for(&rules))?).map_err(|it| it.summary)?;
    let (claims, native) = (claims.into_iter().map(Some).collect(), Some(generated::NATIVE));
    let set = RuleSet { library: program.library, claims, native };
    let runner = Runner::new(&set, false)?;
    std::panic::set_hook(Box::new(|_| {}));
    for suite in suites(&set, |name| names.is_empty() || names.iter().any(|it| it == name))? {
        let passes = catch_unwind(AssertUnwindSafe(|| runner.failures_of(&suite).is_empty()));
        if !passes.unwrap_or(false) {
            println!("{}", suite.name);
        }
    }
    Ok(())
}
