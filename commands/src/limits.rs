//! The flags that bound the prover.

use plumb_verify::Limits;
use std::path::PathBuf;
use std::time::Duration;

#[derive(Clone, Debug, clap::Args)]
pub struct LimitFlags {
    /// The work that the solver may spend on one query, in Z3's resource units
    #[arg(long, value_name = "UNITS", default_value_t = Limits::BUDGET, value_parser = clap::value_parser!(u32).range(1..))]
    pub budget: u32,
    /// Also give up on a query after this long; verdicts then depend on the machine
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    pub timeout: Option<Duration>,
    /// Write each query into DIR as standalone SMT-LIB
    #[arg(long, value_name = "DIR")]
    pub emit_smt: Option<PathBuf>,
}

impl Default for LimitFlags {
    fn default() -> LimitFlags {
        let Limits { budget, timeout, emit_smt } = Limits::default();
        LimitFlags { budget, timeout, emit_smt }
    }
}

impl LimitFlags {
    pub fn limits(&self) -> Limits {
        Limits { budget: self.budget, timeout: self.timeout, emit_smt: self.emit_smt.clone() }
    }
}

/// Reads a flag's value.
pub fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a positive number of seconds")
}
