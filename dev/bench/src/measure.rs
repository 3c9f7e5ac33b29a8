//! Timing a command, and sizing its output.

use std::error::Error;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Command;
use std::time::Instant;
use wait4::Wait4;

pub type Result<T> = std::result::Result<T, Box<dyn Error>>;

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// The seconds and the peak MiB of one run.
pub fn measure(program: &Path, flags: &str, input: &Path, output: &Path) -> Result<[f64; 2]> {
    let _ = std::fs::remove_file(output);
    let messages = output.with_extension("messages");
    let mut command = Command::new(program);
    command
        .args(flags.split(' '))
        .arg(input)
        .arg("-o")
        .arg(output)
        .stderr(File::create(&messages)?);
    let start = Instant::now();
    let usage = command.spawn()?.wait4()?;
    if !usage.status.success() {
        let messages = std::fs::read_to_string(messages)?;
        return Err(format!("{} {flags} failed:\n{messages}", program.display()).into());
    }
    Ok([start.elapsed().as_secs_f64(), usage.rusage.maxrss as f64 / f64::from(1 << 20)])
}

/// How many ops of a file have a result.
pub fn ops_in(path: &Path) -> Result<usize> {
    let lines = BufReader::new(File::open(path)?).lines().map_while(std::io::Result::ok);
    Ok(lines.filter(|line| line.trim_start().starts_with('%')).count())
}
