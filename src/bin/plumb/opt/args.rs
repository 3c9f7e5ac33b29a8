//! The flags of `plumb opt`.

use super::expected::Level;
use clap::{Command, CommandFactory, FromArgMatches, Parser};
use std::ffi::OsString;
use std::num::NonZero;
use std::path::PathBuf;

/// Rewrite MLIR, with the flags of mlir-opt
#[derive(Parser)]
#[command(
    args_override_self = true,
    override_usage = "plumb opt [FILE] [--PASS[=OPTIONS]]... [FLAGS]",
    after_help = "Any other flag names a pass; they run in order. A flag may have one dash or two."
)]
pub struct Args {
    /// The MLIR to read [default: standard input]
    #[arg(value_name = "FILE")]
    pub input: Option<PathBuf>,

    /// The file to write [default: standard output]
    #[arg(short, value_name = "FILE")]
    pub output: Option<PathBuf>,

    /// What `respell` makes of each `--PASS[=OPTIONS]`.
    #[arg(long = "pass", hide = true)]
    pub passes: Vec<String>,

    /// The passes to run, as in 'builtin.module(func.func(canonicalize))'
    #[arg(long, short = 'p', value_name = "PIPELINE")]
    pub pass_pipeline: Option<String>,

    /// List the passes
    #[arg(long)]
    pub list_passes: bool,

    /// Prove these rules, and add their dialects and passes
    #[cfg(feature = "verify")]
    #[arg(long, value_name = "PATH")]
    rules: Vec<PathBuf>,

    /// Prove that each rewritten block refines its input, and write nothing if one does not
    #[cfg(feature = "verify")]
    #[arg(long)]
    pub validate: bool,

    #[cfg(feature = "verify")]
    #[command(flatten)]
    pub limits: plumb_commands::LimitFlags,

    /// Let rules fire that are only close, on ops without `afn` too
    #[arg(long)]
    pub allow_approximate: bool,

    /// Treat the parts between `// -----` lines as separate files
    #[arg(
        long,
        value_name = "MARKER",
        num_args = 0..=1,
        require_equals = true,
        default_missing_value = plumb_mlir::SPLIT_MARKER
    )]
    pub split_input_file: Option<String>,

    /// Check the diagnostics against the `expected-error` comments
    #[arg(long, value_name = "LEVEL", num_args = 0..=1, require_equals = true, default_missing_value = "all")]
    pub verify_diagnostics: Option<Level>,

    /// Write the ops that Plumb defines in generic form
    #[arg(long)]
    pub mlir_print_op_generic: bool,

    /// Keep the input's comments
    #[arg(long)]
    pub keep_comments: bool,

    /// Say which rules made each op, and why none fired on an op that stayed
    #[arg(long)]
    pub explain: bool,

    /// Write the e-graphs to this file, for Graphviz
    #[arg(long, value_name = "FILE")]
    pub dump_egraph: Option<PathBuf>,

    /// Report the time that each pass took
    #[arg(long, alias = "mlir-timing")]
    pub timing: bool,

    /// Report how often each rule fired
    #[arg(long, alias = "mlir-pass-statistics")]
    pub stats: bool,

    /// The most threads to use [default: one for each core]
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZero<usize>>,

    /// Use one thread
    #[arg(long)]
    pub mlir_disable_threading: bool,

    /// Flags of `mlir-opt` that ask for what Plumb always does.
    #[arg(
        long,
        hide = true,
        aliases = ["mlir-print-debuginfo", "mlir-print-local-scope", "verify-each"]
    )]
    allow_unregistered_dialect: bool,

    /// Extracts the dearest term, which exposes an unsound union.
    #[arg(long, hide = true)]
    pub worst_cost: bool,

    /// Runs the interpreter in place of the compiled rules.
    #[arg(long, hide = true)]
    pub interpret: bool,
}

impl Args {
    /// Reads what follows `plumb opt`, or exits with a message. `passes` are the names of all passes.
    pub fn from_words(words: Vec<OsString>, passes: &[&str]) -> Args {
        let command = Args::command().name("plumb opt").no_binary_name(true);
        let words = respell(&command, words.into_iter(), passes);
        let mut matches = command.get_matches_from(words);
        Args::from_arg_matches_mut(&mut matches).unwrap_or_else(|error| error.exit())
    }
}

/// What `--rules` names, which must be known before the other flags can be told from passes.
pub fn rule_paths(words: &[OsString]) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    let mut words = words.iter().take_while(|word| *word != "--");
    while let Some(word) = words.next() {
        let text = word.to_string_lossy();
        match text.strip_prefix('-').and_then(|it| it.trim_start_matches('-').strip_prefix("rules"))
        {
            Some("") => paths.extend(words.next().map(PathBuf::from)),
            Some(value) => paths.extend(value.strip_prefix('=').map(PathBuf::from)),
            None => {}
        }
    }
    paths
}

/// Rewrites the command line of `plumb opt` from LLVM's conventions to clap's: one dash becomes two,
/// `--flag=false` goes, and a flag that is not one of [`Args`] becomes a `--pass`. Where one of
/// `passes` has a flag's name, two dashes mean the pass and one the flag.
fn respell(
    command: &Command,
    mut words: impl Iterator<Item = OsString>,
    passes: &[&str],
) -> Vec<OsString> {
    let mut out = Vec::new();
    while let Some(word) = words.next() {
        let text = word.to_str().filter(|text| text.starts_with('-') && text.len() > 1);
        let Some(flag) = text.map(|text| text.trim_start_matches('-')) else {
            out.push(word);
            continue;
        };
        let (name, value) =
            flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
        let is_pass = text.is_some_and(|text| text.starts_with("--"))
            && passes.contains(&name)
            && name != "rules";
        let known = command.get_arguments().filter(|arg| arg.get_id() != "passes").find(|arg| {
            arg.get_long() == Some(name)
                || arg.get_all_aliases().is_some_and(|aliases| aliases.contains(&name))
                || arg.get_short().is_some_and(|short| name.chars().eq([short]))
        });
        let dashes = if name.len() == 1 { "-" } else { "--" };
        match (
            known.map(|arg| (arg.get_action().takes_values(), arg.is_require_equals_set())),
            value,
        ) {
            _ if flag.is_empty() => out.extend([word.clone()].into_iter().chain(words.by_ref())),
            (Some(_), _) if is_pass && name.len() > 1 => {
                super::output::report(&format!(
                    "note: --{name} runs the pass; the flag of that name is -{name}\n"
                ));
                out.push(format!("--pass={flag}").into());
            }
            _ if is_pass => out.push(format!("--pass={flag}").into()),
            (None, _) if matches!(name, "h" | "help") => out.push(format!("{dashes}{name}").into()),
            (None, _) => out.push(format!("--pass={flag}").into()),
            (Some((false, _)), Some("false" | "0")) => {}
            (Some((false, _)), Some("true" | "1")) => out.push(format!("{dashes}{name}").into()),
            (Some((true, false)), None) => {
                out.push(format!("{dashes}{name}").into());
                out.extend(words.next());
            }
            _ => out.push(format!("{dashes}{flag}").into()),
        }
    }
    out
}
