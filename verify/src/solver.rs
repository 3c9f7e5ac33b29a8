//! Z3, in processes of its own. One that crashes or is killed costs only its query.

mod build;
mod locate;

pub use locate::{MissingSolver, OWN_WORKER, PINNED_SOLVER, WORKER, solver_library};

use crate::Undecided;
use crate::encode::Script;
use plumb_ir::Word;
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

#[derive(Clone)]
pub(crate) enum Reply {
    Unsat,
    /// The value of each variable that has one, by its number.
    Sat(Vec<(usize, Word)>),
    Unknown,
}

pub(crate) struct Solver {
    program: PathBuf,
    library: PathBuf,
    version: Vec<u32>,
    idle: Mutex<Vec<Worker>>,
}

/// One running `src/bin/z3.rs`.
struct Worker {
    process: Child,
    input: ChildStdin,
    lines: Receiver<String>,
}

impl Worker {
    /// Gives its version too, which is empty if `library` is not a Z3 that it can run on.
    fn start(program: &Path, library: &Path) -> io::Result<(Worker, Vec<u32>)> {
        let mut command = Command::new(program);
        // The loader splits its list at spaces and colons, which a folder's name may have.
        match library.parent().filter(|folder| *folder != "").zip(library.file_name()) {
            Some((folder, file)) => {
                command.current_dir(folder).env("LD_PRELOAD", Path::new(".").join(file))
            }
            None => command.env("LD_PRELOAD", library),
        };
        let mut process =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let (input, output) =
            process.stdin.take().zip(process.stdout.take()).expect("both are piped");
        let (sender, lines) = mpsc::channel();
        std::thread::Builder::new().spawn(move || {
            BufReader::new(output)
                .lines()
                .map_while(Result::ok)
                .try_for_each(|line| sender.send(line))
        })?;
        let version =
            lines.recv().unwrap_or_default().split('.').take(3).flat_map(str::parse).collect();
        Ok((Worker { process, input, lines }, version))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // Both fail only if it has ended already.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

impl Solver {
    /// It is found once.
    pub fn get() -> Result<&'static Solver, MissingSolver> {
        static SOLVER: OnceLock<Result<Solver, MissingSolver>> = OnceLock::new();
        SOLVER.get_or_init(locate::find).as_ref().map_err(Clone::clone)
    }

    pub fn run(
        &self,
        script: &Script,
        budget: u32,
        deadline: Option<Instant>,
    ) -> Result<Reply, Undecided> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let ready = idle().pop();
        let mut worker = match ready {
            Some(worker) => worker,
            None => Worker::start(&self.program, &self.library).map_err(|_| Undecided::Crash)?.0,
        };
        let request = format!("{budget} {} {}\n{}", script.text.len(), script.tactic, script.text);
        worker.input.write_all(request.as_bytes()).map_err(|_| Undecided::Crash)?;
        let time =
            deadline.map_or(Duration::MAX, |it| it.saturating_duration_since(Instant::now()));
        let line = worker.lines.recv_timeout(time).map_err(|error| match error {
            RecvTimeoutError::Timeout => Undecided::Timeout,
            RecvTimeoutError::Disconnected => Undecided::Crash,
        })?;
        idle().push(worker);
        match Vec::from_iter(line.split(' '))[..] {
            ["unsat"] => Ok(Reply::Unsat),
            ["unknown"] => Ok(Reply::Unknown),
            ["sat", ref model @ ..] => {
                Ok(Reply::Sat(model.chunks_exact(2).filter_map(variable).collect()))
            }
            _ => Err(Undecided::Solver(line.trim_start_matches("error ").into())),
        }
    }
}

/// Reads a name and a value, if the name is that of a variable.
fn variable(pair: &[&str]) -> Option<(usize, Word)> {
    let value = match pair[1].split_at_checked(2) {
        Some(("#x", digits)) => Word::from_str_radix(digits, 16).ok()?,
        Some(("#b", digits)) => Word::from_str_radix(digits, 2).ok()?,
        _ => pair[1].parse().unwrap_or(Word::from(pair[1] == "true")),
    };
    Some((pair[0].strip_prefix('v')?.parse().ok()?, value))
}
