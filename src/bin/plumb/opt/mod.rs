//! `plumb opt`: files, flags and messages around [`plumb::pipeline`].

mod args;
#[cfg(feature = "verify")]
mod checked;
mod expected;
mod huge_pages;
mod output;
mod passes;
#[cfg(feature = "verify")]
mod progress;
mod schedule;
mod totals;

pub use args::Args;

use output::{Output, report};
use passes::Passes;
use plumb::pipeline::{self, Settings, has_error};
use plumb_ir::Text;
use plumb_mlir::{Diagnostic, Form, Lines, Mlir, PrintOptions, Printed, Severity, limits};
use std::cell::LazyCell;
use std::ffi::OsString;
use std::io::{self, IsTerminal, Read};
use std::num::NonZero;
use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;
use totals::Totals;

/// How many errors of one file are shown.
const SHOWN_ERRORS: usize = 100;

/// Runs the command line that follows `plumb opt`.
pub fn run(words: Vec<OsString>) -> ExitCode {
    let started = Instant::now();
    // The rules come first, since their passes are flags too.
    let available = passes::Available::with(&args::rule_paths(&words));
    let args = Args::from_words(words, &available.as_ref().map_or(Vec::new(), |it| it.names()));
    let passes = available.and_then(|available| Passes::new(available, &args));
    let passes = passes.map_err(|message| format!("error: {message}"));
    match passes.and_then(|passes| rewrite(&args, &passes, started)) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(message) => {
            report(&format!("{message}\n"));
            ExitCode::FAILURE
        }
    }
}

/// Whether the run succeeded, or a message about something other than a place in the input.
fn rewrite(args: &Args, passes: &Passes, started: Instant) -> Result<bool, String> {
    let mut totals = Totals::default();
    if args.list_passes {
        let listed = Output::Stream(None).finish(&[passes.listing().into()], true);
        return listed.map(|()| true).map_err(|error| cannot_write(None, error));
    }
    let path = args.input.as_deref().filter(|path| *path != Path::new("-"));
    let name = path.map_or("<stdin>".into(), Path::to_string_lossy);
    let bytes = read(path).map_err(|error| format!("error: cannot read '{name}': {error}"))?;
    let source =
        &plumb_mlir::decode(bytes).map_err(|error| format!("{name}:1:1: error: {error}"))?;
    huge_pages::use_if_worthwhile(source);
    let lines = LazyCell::new(|| Lines::of(source));

    let failed_output = |error| cannot_write(args.output.as_deref(), error);
    let output = Output::open(args.output.as_deref()).map_err(failed_output)?;
    // With either flag, a part that fails need not fail the run, and its text must then be dropped.
    let is_all_or_nothing = args.split_input_file.is_none() && args.verify_diagnostics.is_none();
    let draft = output.draft().filter(|_| is_all_or_nothing);
    let chunks = match &args.split_input_file {
        Some(marker) => plumb_mlir::split(source, marker),
        None => vec![Text { start: 0, end: source.len() as u32 }],
    };

    let (mut held, mut succeeded) = (Vec::new(), true);
    for (index, &chunk) in chunks.iter().enumerate() {
        held.extend((index > 0).then(|| format!("{}\n", plumb_mlir::SPLIT_MARKER).into()));
        let kept = held.len();
        let mut sink = |text: Printed| match draft {
            Some(file) => output::write(file, &[text]),
            None => {
                held.push(text);
                Ok(())
            }
        };
        let mlir = Mlir::shared(source, passes.registry());
        let outcome =
            pipeline::run(mlir, chunk, settings(args, passes), || passes.rewriter(), &mut sink);
        let outcome = outcome.map_err(failed_output)?;
        totals.add(outcome.timing, outcome.summaries);
        let mut diagnostics = outcome.diagnostics;
        if has_error(&diagnostics) {
            held.truncate(kept);
        }
        if let Some(level) = args.verify_diagnostics {
            diagnostics = expected::mismatches(source, &lines, chunk, &diagnostics, level);
        }
        succeeded &= !has_error(&diagnostics);
        if !diagnostics.is_empty() {
            report(&rendered(&diagnostics, &name, &lines));
        }
    }
    // `mlir-opt` cannot split a file that starts with the marker, or with anything like it.
    let first = held.iter().find(|text| !text.is_empty());
    if args.split_input_file.is_some() && first.is_some_and(|text| text.starts_with("// ---")) {
        held.insert(0, String::from("\n").into());
    }
    #[cfg(feature = "verify")]
    if args.validate && !succeeded {
        held.clear();
    }
    output.finish(&held, succeeded).map_err(failed_output)?;
    if let Some(path) = args.dump_egraph.as_deref() {
        // The graphs of a pass that failed are the most wanted.
        let written = Output::open(Some(path)).and_then(|file| file.finish(&totals.graphs(), true));
        written.map_err(|error| cannot_write(Some(path), error))?;
    }
    if args.stats {
        report(&totals.stats(&passes.names()));
    }
    if args.timing {
        report(&totals.timing(&passes.names(), started.elapsed()));
    }
    Ok(succeeded)
}

fn cannot_write(path: Option<&Path>, error: io::Error) -> String {
    format!(
        "error: cannot write '{}': {error}",
        path.map_or("<stdout>".into(), Path::to_string_lossy)
    )
}

fn settings(args: &Args, passes: &Passes) -> Settings {
    let form = if args.mlir_print_op_generic { Form::Generic } else { Form::AsWritten };
    Settings {
        print: PrintOptions { form, keep_comments: args.keep_comments },
        drops_unused_aliases: passes.convert_fully(),
        threads: if args.mlir_disable_threading {
            Some(NonZero::<usize>::MIN)
        } else {
            args.threads
        },
        ..Settings::default()
    }
}

/// Reads up to one byte past the limit, so that an endless input is refused too.
pub fn read(path: Option<&Path>) -> io::Result<Vec<u8>> {
    let limit = limits::SOURCE_BYTES as u64;
    let mut bytes = Vec::new();
    let Some(path) = path else {
        if io::stdin().is_terminal() {
            report("(reading MLIR from standard input; end it with Ctrl-D)\n");
        }
        // Growing would copy a model. What is not used of this is never touched.
        bytes.reserve(64 << 20);
        return io::stdin().take(limit + 1).read_to_end(&mut bytes).map(|_| bytes);
    };
    let file = std::fs::File::open(path)?;
    match file.metadata()?.len() {
        size if size > limit => return Err(io::Error::other(plumb_mlir::NotText::TooLarge)),
        size => bytes.reserve_exact(size as usize + 1),
    }
    huge_pages::use_for_input(&mut bytes);
    file.take(limit + 1).read_to_end(&mut bytes).map(|_| bytes)
}

fn rendered(diagnostics: &[Diagnostic], name: &str, lines: &Lines) -> String {
    let (mut text, mut errors) = (String::new(), 0);
    for diagnostic in diagnostics {
        errors += usize::from(diagnostic.severity == Severity::Error);
        if errors <= SHOWN_ERRORS {
            text += &diagnostic.render(name, lines);
        }
    }
    if errors > SHOWN_ERRORS {
        text += &format!("{name}: and {} more errors\n", errors - SHOWN_ERRORS);
    }
    text
}
