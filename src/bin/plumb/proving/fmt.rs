//! `plumb fmt`.

use super::common::{BAD_INPUT, Exit, or_project_rules};
use plumb_commands::terminal;
use plumb_dsl::{SourceFile, Sources};
use std::path::{Path, PathBuf};

/// Format rule files in place
#[derive(clap::Args)]
#[command(after_help = "Exit status: 0, 1 if --check finds a change, or 2 on an error.")]
pub struct Args {
    /// Rule files or folders; `-` formats standard input [default: the project's rules/]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Write nothing, and list the files that would change
    #[arg(long)]
    check: bool,
}

pub fn run(args: &Args) -> Exit {
    if args.paths == [Path::new("-")] {
        let text = plumb_dsl::read_text(std::io::stdin())
            .map_err(|cause| format!("cannot read standard input: {cause}"))?;
        let file = SourceFile { path: "<stdin>".into(), text, is_embedded: false };
        return match formatted(&file) {
            None => Ok(BAD_INPUT),
            Some(text) if args.check => Ok(u8::from(text != file.text)),
            Some(text) => terminal::print(&text).map(|()| 0),
        };
    }
    let (sources, unread) = plumb_dsl::read_files(&or_project_rules(&args.paths)?);
    terminal::show(&unread, &sources);
    let mut status = if unread.is_empty() { 0 } else { BAD_INPUT };
    for file in &sources.0 {
        status = status.max(match formatted(file) {
            None => BAD_INPUT,
            Some(text) if text == file.text => 0,
            Some(text) if args.check => {
                let same = text.lines().zip(file.text.lines()).take_while(|(new, old)| new == old);
                let place = format!("{}:{}", file.path.display(), same.count() + 1);
                terminal::print(&format!("{place}: not formatted\n")).map(|()| 1)?
            }
            Some(text) => plumb_files::replace(&file.path, &text).map(|()| 0)?,
        });
    }
    Ok(status)
}

/// Shows the syntax error, if there is one.
fn formatted(file: &SourceFile) -> Option<String> {
    let show = |error| terminal::show(&[error], &Sources(vec![file.clone()]));
    plumb_dsl::format(&file.text).map_err(show).ok()
}
