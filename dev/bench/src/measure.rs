//! Timing a command.

use std::error::Error;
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
    let start = Instant::now();
    let usage = Command::new(program)
        .args(flags.split(' '))
        .arg(input)
        .arg("-o")
        .arg(output)
        .spawn()?
        .wait4()?;
    if !usage.status.success() {
        return Err(format!("{} {flags} failed", program.display()).into());
    }
    Ok([start.elapsed().as_secs_f64(), usage.rusage.maxrss as f64 / f64::from(1 << 20)])
}
