//! Follows a page of the docs as its reader would.
//!
//! A block marked `title=PATH` is written to that file. Any other `rules` block must have no error, alone or
//! after the page's earlier ones. In a `console` block each `$ ` line is run, and must print what follows it,
//! where a line of `...` stands for any lines. No other block is touched.

use std::path::{Path, PathBuf};
use std::process::Command;

/// Starts in `folder` with the binary `plumb` on the `PATH`, and returns the folder that it ends in.
pub fn follow(page: &Path, plumb: &str, folder: &Path) -> PathBuf {
    let text = std::fs::read_to_string(page).unwrap();
    let (mut here, mut earlier) = (folder.to_owned(), String::new());
    let mut lines = text.lines().enumerate();
    while let Some((number, fence)) =
        lines.find_map(|(at, line)| Some((at + 1, line.strip_prefix("```")?)))
    {
        let body = lines.by_ref().map(|(_, line)| line).take_while(|line| *line != "```");
        let body: String = body.flat_map(|line| [line, "\n"]).collect();
        let place = format!("{}:{number}", page.display());
        if let Some((_, path)) = fence.split_once(" title=") {
            plumb_files::replace(&here.join(path), &body).unwrap();
        } else if fence == "rules" {
            earlier += &body;
            let errors = errors_in(&body);
            assert!(errors.is_empty() || errors_in(&earlier).is_empty(), "{place}:\n{errors}");
        } else if fence == "console" {
            assert!(body.starts_with("$ "), "{place}: a transcript starts with a command");
            for step in format!("\n{body}").split("\n$ ").skip(1) {
                let (command, expected) = step.split_once('\n').unwrap_or((step, ""));
                match command.strip_prefix("cd ") {
                    Some(inner) => here.push(inner),
                    None => run(command, expected, plumb, &here, &place),
                }
            }
        }
    }
    here
}

fn errors_in(text: &str) -> String {
    let program = plumb_dsl::load_text("block.rules", text);
    program.render(&program.check(), false)
}

fn run(command: &str, expected: &str, plumb: &str, folder: &Path, place: &str) {
    let bin = Path::new(plumb).parent().unwrap();
    let path = format!("{}:{}", bin.display(), std::env::var("PATH").unwrap());
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("exec 2>&1; {command}")]).env("PATH", path).current_dir(folder);
    let actual = String::from_utf8(shell.output().unwrap().stdout).unwrap();
    let [wanted, found] =
        [expected, &actual].map(|text| Vec::from_iter(text.trim_end().lines().map(str::trim_end)));
    assert!(matches(&wanted, &found), "{place}: `{command}` prints\n{actual}");
}

fn matches(expected: &[&str], actual: &[&str]) -> bool {
    match expected {
        [] => actual.is_empty(),
        [any, rest @ ..] if any.trim() == "..." => {
            (0..=actual.len()).any(|at| matches(rest, &actual[at..]))
        }
        [line, rest @ ..] => actual.first() == Some(line) && matches(rest, &actual[1..]),
    }
}
