//! Runs the command under audit, which may crash, hang or write without end.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::process::{self, ExitStatus};
use std::time::{Duration, Instant};

/// A command that writes more than this on one stream is taken never to stop.
const MAX_OUTPUT_BYTES: u64 = 64 << 20;

const LONGEST_SLEEP: Duration = Duration::from_millis(4);

pub(super) struct Command<'c> {
    /// The program, and then its arguments.
    pub words: &'c [OsString],
    pub timeout: Duration,
}

/// What one run of the command gave.
pub(super) struct Run {
    /// `None` if it had to be stopped.
    pub status: Option<ExitStatus>,
    pub output: String,
    pub errors: String,
}

impl Command<'_> {
    /// The command as one would type it.
    pub fn spelled(&self) -> String {
        shell_words::join(self.words.iter().map(|word| word.to_string_lossy()))
    }

    pub fn run(&self, input: &str, timeout: Duration) -> Result<Run, String> {
        self.try_run(input, timeout)
            .map_err(|error| format!("cannot run {}: {error}", self.words[0].display()))
    }

    /// Its streams are files, so that a child that it leaves behind cannot keep a pipe open.
    fn try_run(&self, input: &str, timeout: Duration) -> io::Result<Run> {
        let (mut stdin, stdout, stderr) =
            (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
        stdin.write_all(input.as_bytes())?;
        stdin.rewind()?;
        let mut child = process::Command::new(&self.words[0])
            .args(&self.words[1..])
            // An LLVM tool otherwise takes seconds over each abort, to name the frames of its stack.
            .env("LLVM_DISABLE_SYMBOLIZATION", "1")
            .stdin(stdin)
            .stdout(stdout.try_clone()?)
            .stderr(stderr.try_clone()?)
            .spawn()?;
        let started = Instant::now();
        let floods = |file: &File| file.metadata().is_ok_and(|it| it.len() > MAX_OUTPUT_BYTES);
        let status = loop {
            if let Some(status) = child.try_wait()? {
                break Some(status);
            } else if started.elapsed() > timeout || floods(&stdout) || floods(&stderr) {
                child.kill()?;
                child.wait()?;
                break None;
            }
            std::thread::sleep((started.elapsed() / 8).min(LONGEST_SLEEP));
        };
        let read = |mut file: File| -> io::Result<String> {
            let mut bytes = Vec::new();
            file.rewind()?;
            file.take(if status.is_some() { MAX_OUTPUT_BYTES } else { 0 })
                .read_to_end(&mut bytes)?;
            Ok(String::from_utf8_lossy(&bytes).into_owned())
        };
        Ok(Run { status, output: read(stdout)?, errors: read(stderr)? })
    }
}

impl Run {
    /// Whether it died of a signal, or says so by its status: Rust's for a panic, or a shell's.
    pub fn has_aborted(&self) -> bool {
        self.status.is_some_and(|status| {
            status.code().is_none_or(|code| !(0..=128).contains(&code) || code == 101)
        })
    }

    /// The line of the input and the message of each error in MLIR's format.
    pub fn located_errors(&self) -> impl Iterator<Item = (usize, &str)> {
        self.errors.lines().filter_map(|line| {
            let (place, message) = line.split_once(": error: ")?;
            // A part of a split input is "within split at <stdin>:START offset :LINE:COLUMN".
            let mut numbers =
                place.split([':', ' ']).filter_map(|part| part.parse::<usize>().ok()).rev();
            let (_column, line) = (numbers.next()?, numbers.next()?);
            let start = numbers.next().filter(|_| place.contains("within split")).unwrap_or(1);
            Some(((line + start).checked_sub(1)?, message))
        })
    }

    /// The first line of its errors, or else its status.
    pub fn first_error(&self) -> String {
        let line = self.errors.lines().find(|line| !line.trim().is_empty());
        let status = self.status.map_or(String::new(), |status| status.to_string());
        line.filter(|line| !line.starts_with("PLEASE submit"))
            .map_or(status, |line| line.trim().to_owned())
    }
}
