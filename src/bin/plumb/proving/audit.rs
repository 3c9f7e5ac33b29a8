//! `plumb audit`.

use super::validate::Common;
use plumb_commands::{Status, parse_seconds, terminal};
use plumb_ir::Registry;
use plumb_validate::Search;
use plumb_verify::Effort;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;

/// How far a search goes without `--programs`.
const DEFAULT_PROGRAMS: u32 = 30_000;
const DEFAULT_TIME: Duration = Duration::from_secs(180);

static BUDGET: LazyLock<String> = LazyLock::new(|| Search::BUDGET.to_string());

/// Search a command that rewrites MLIR for miscompiles
#[derive(Clone, Debug, clap::Args)]
#[command(
    mut_arg("budget", |arg| arg.default_value(BUDGET.as_str())),
    after_help = "Exit status: 0 all proved, 1 some refuted, 2 bad usage, 3 some undecided or unsupported, or the command aborted, hung or refused every program."
)]
pub struct Audit {
    /// The command and its arguments. It reads MLIR on standard input and writes MLIR on standard output
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
    /// How many programs to generate [default: 30,000, or as many as fit in three minutes]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    programs: Option<u32>,
    /// The seed of the generator
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Generate only these dialects and ops, separated by commas [default: all]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    ops: Vec<String>,
    /// Generate the flags `reassoc`, `arcp` and `contract` too
    #[arg(long)]
    fast_math: bool,
    /// The op to put the functions in, as in 'gpu.module @kernels'
    #[arg(long, value_name = "OP")]
    within: Option<String>,
    /// The folder for the reproducers
    #[arg(long, value_name = "DIR", default_value = "plumb-audit")]
    out: PathBuf,
    /// How long one run of the command may take before it counts as a hang
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = parse_seconds)]
    command_timeout: Duration,
    #[command(flatten)]
    common: Common,
}

impl Audit {
    /// Runs the command, with `dialects` as the built-in ones.
    pub fn run(&self, dialects: Registry) -> Status {
        let search = Search {
            command: &self.command,
            command_timeout: self.command_timeout,
            programs: self.programs.unwrap_or(DEFAULT_PROGRAMS) as usize,
            time: self.programs.is_none().then_some(DEFAULT_TIME),
            seed: self.seed,
            ops: &self.ops,
            fast_math: self.fast_math,
            within: self.within.as_deref(),
            out: &self.out,
            options: self.common.options(),
        };
        self.common.run(dialects, Effort::Quick, |validator| {
            let found = search.run(validator, terminal::show_progress);
            terminal::show_progress("");
            let found = found.map_err(|error| format!("error: {error}"))?;
            if found.ran_out_of_time {
                terminal::note("stopped after three minutes; `--programs N` sets how far to go");
            }
            found.totals.iter().for_each(|totals| terminal::note(totals));
            Ok(found.report)
        })
    }
}
