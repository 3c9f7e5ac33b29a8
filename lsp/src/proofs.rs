//! Proves rules in the background. It reads the lock, and leaves writing it to `plumb verify`.

use crate::event::{Event, Failure, Job};
use plumb_dsl::{Lock, OpObligation};
use plumb_verify::report::Verdict;
use plumb_verify::{Judgement, Limits, Prover};
use std::sync::atomic::Ordering;
use std::sync::{Arc, mpsc};

pub struct Worker(mpsc::Sender<Arc<Job>>);

impl Worker {
    pub fn start(events: mpsc::Sender<Event>) -> Worker {
        let (jobs, queue) = mpsc::channel::<Arc<Job>>();
        std::thread::spawn(move || {
            if let Err(message) = plumb_verify::in_pool(None, || work(queue, &events)) {
                let _ = events.send(Event::NoSolver(message));
            }
        });
        Worker(jobs)
    }

    pub fn prove(&self, job: Arc<Job>) {
        // A worker that has stopped has said why.
        let _ = self.0.send(job);
    }
}

fn work(queue: mpsc::Receiver<Arc<Job>>, events: &mpsc::Sender<Event>) -> Result<(), String> {
    for job in queue {
        let prover = Prover::new(Limits::default()).map_err(|error| error.to_string())?;
        let lock = Lock::read(&Lock::path_for(&job.root)).unwrap_or_default();
        let program = &job.program;
        let unproved = program
            .rule_indices()
            .filter(|index| program.proof(*index, &lock).is_none())
            .take_while(|_| !job.is_stale.load(Ordering::Relaxed));
        let obligations = program.obligations();
        let obligations = obligations.iter().filter(|it| it.proof(&lock).is_none());
        let of_ops = obligations.filter_map(|it| judge_op(&prover, &job, it));
        for failure in of_ops.chain(unproved.filter_map(|index| judge(&prover, &job, index))) {
            let _ = events.send(Event::Failure(failure));
        }
    }
    Ok(())
}

fn judge_op(prover: &Prover, job: &Arc<Job>, it: &OpObligation<'_>) -> Option<Failure> {
    let verdict = prover.prove_op(&job.program.registry, it.def, it.obligation).err()?;
    let message = match &verdict {
        Verdict::Refuted(counterexample) => format!("refuted: {}\n{counterexample}", it.name),
        other => format!("{}: {}: {}", other.word(), it.name, other.message()?),
    };
    let is_wrong = !matches!(verdict, Verdict::Undecided(_));
    Some(Failure { job: job.clone(), span: it.def.span, is_wrong, message, repair: None })
}

/// The checker's errors are reported apart, as the text is typed.
fn judge(prover: &Prover, job: &Arc<Job>, index: usize) -> Option<Failure> {
    let (program, rule) = (&job.program, job.program.rule(index));
    let instances = program.check_rule(rule).ok()?;
    let (name, mut repair) = (&rule.name, None);
    let (is_wrong, message) = match prover.prove_instances(&program.registry, rule, &instances) {
        Judgement::Holds(..) => return None,
        Judgement::Undecided(reason) | Judgement::Interrupted(reason) => {
            (false, format!("undecided: {name}: {reason}"))
        }
        Judgement::Invalid(reason) => (true, format!("invalid: {name}: {reason}")),
        Judgement::Refuted(refutation) => {
            repair = prover.repair(program, index);
            let help = repair.as_ref().map_or(String::new(), ToString::to_string);
            (true, format!("refuted: {name}\n{}{help}", refutation.counterexample))
        }
    };
    Some(Failure { job: job.clone(), span: rule.span, is_wrong, message, repair })
}
