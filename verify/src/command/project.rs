//! Proves the rules that share one lock.

use super::ledger::Ledger;
use super::{Session, Trusted};
use crate::report::{self, Entry, Place, Report, Verdict, Warning};
use crate::{DOUBLE_ROUNDING, Judgement, Prover, files};
use indicatif::{ProgressBar, ProgressStyle};
use plumb_dsl::{Diagnostic, Lock, Program, Proof, Severity};
use plumb_ir::{Relation, Span};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

pub(super) struct Project {
    pub program: Program,
    /// `None` for the built-in rules.
    pub lock: Option<PathBuf>,
    /// Whether these are all the rules that the lock is for.
    pub is_whole: bool,
}

/// What became of one rule.
struct Outcome {
    entry: Entry,
    proof: Option<Proof>,
    diagnostic: Option<Diagnostic>,
    mlir: Option<[String; 2]>,
}

impl Project {
    fn place(&self, span: Span) -> Place {
        let (line, column) = self.program.sources.line_column(span);
        Place { file: self.program.sources.file(span).path.display().to_string(), line, column }
    }

    fn entry(&self, index: usize, verdict: Verdict) -> Entry {
        let rule = self.program.rule(index);
        Entry {
            name: rule.name.clone(),
            place: Some(self.place(rule.span)),
            verdict,
            notes: Vec::new(),
        }
    }

    fn show(&self, diagnostics: &[Diagnostic]) {
        if !diagnostics.is_empty() {
            report::note(
                &self.program.render(diagnostics, report::wants_colour(&std::io::stderr())),
            );
        }
    }

    /// Shows faults that belong to no rule, and adds the errors to `report`. Says whether there is any.
    fn reject(&self, diagnostics: &[Diagnostic], report: &mut Report) -> bool {
        self.show(diagnostics);
        let before = report.entries.len();
        for error in diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error)
        {
            let place = error.span.map(|span| self.place(span));
            let name = place.as_ref().map_or("input".into(), |place| place.file.clone());
            let verdict = Verdict::Invalid(error.message.clone());
            report.entries.push(Entry { name, place, verdict, notes: Vec::new() });
        }
        report.entries.len() > before
    }

    pub fn verify(
        &self,
        session: &Session<'_>,
        report: &mut Report,
        trusted: &mut Trusted,
    ) -> Result<(), String> {
        let (program, options) = (&self.program, session.options);
        if self.reject(&program.diagnostics, report) {
            return Ok(());
        }
        let lock = self.lock.as_deref().map_or_else(|| Ok(Lock::default()), Lock::read);
        let lock = lock.map_err(|error| error.to_string())?;
        let recorded =
            |index: usize| lock.proof(&program.rule(index).name, program.fingerprints[index]);

        let (shard, shards) = options.shard.unwrap_or((1, 1));
        let named = (0..program.fingerprints.len())
            .filter(|index| options.is_named(&program.rule(*index).name));
        let chosen: Vec<usize> = named.skip(shard - 1).step_by(shards).collect();
        let is_afresh = options.locked || options.limits.emit_smt.is_some();
        let stale: BTreeSet<usize> = chosen
            .iter()
            .copied()
            .filter(|index| is_afresh || recorded(*index).is_none())
            .collect();
        let ledger =
            self.lock.as_deref().filter(|_| !options.locked).map(Ledger::new).map(Mutex::new);

        let mut outcomes = BTreeMap::new();
        if !stale.is_empty() || chosen.is_empty() {
            let (faults, proved) = rayon::join(
                || program.check_ops(),
                || self.prove_all(session, &stale, ledger.as_ref()),
            );
            self.reject(&faults, report);
            outcomes = proved?;
        }
        if !stale.is_empty() {
            let is_wanted = |index| {
                outcomes.get(&index).is_some_and(|outcome: &Outcome| outcome.proof.is_some())
            };
            let faults = crate::lint::lint(
                session.prover()?,
                &program.registry,
                &program.library,
                is_wanted,
            );
            let warning = |(rule, message): (&plumb_ir::Rule, _)| Warning {
                place: Some(self.place(rule.span)),
                message,
            };
            report.warnings.extend(faults.into_iter().map(warning));
        }

        let mut ledger =
            ledger.map(|ledger| ledger.into_inner().unwrap_or_else(PoisonError::into_inner));
        let mut written = Ok(());
        for index in chosen {
            let rule = program.rule(index);
            let mut outcome = outcomes.remove(&index).unwrap_or_else(|| {
                let proof = recorded(index).expect("a rule with no proof is proved").clone();
                ledger.iter_mut().for_each(|ledger| {
                    ledger.keep(&rule.name, program.fingerprints[index], proof.clone())
                });
                let verdict = if proof.relation == Relation::Approximate {
                    Verdict::Tested
                } else {
                    Verdict::Proved
                };
                Outcome {
                    entry: self.entry(index, verdict),
                    proof: Some(proof),
                    diagnostic: None,
                    mlir: None,
                }
            });
            self.show(outcome.diagnostic.as_slice());
            if let (Some(folder), Some(texts)) = (&options.emit_mlir, &outcome.mlir) {
                let folder = folder.join(format!(
                    "{}-{}",
                    files::safe_name(&rule.name),
                    files::short_hash(&rule.name)
                ));
                let mut pair = ["before.mlir", "after.mlir"].iter().zip(texts);
                written = written
                    .and(pair.try_for_each(|(name, text)| files::write(&folder.join(name), text)));
                outcome
                    .entry
                    .notes
                    .push(format!("before.mlir and after.mlir are in {}", folder.display()));
            }
            if options.locked
                && self.lock.is_some()
                && outcome.proof.is_some()
                && outcome.proof.as_ref() != recorded(index)
            {
                let fault = if recorded(index).is_some() {
                    "records another result"
                } else {
                    "has no current proof of it"
                };
                outcome.entry.verdict = Verdict::Invalid(format!(
                    "it holds, but rules.lock {fault}; run without `--locked`{}",
                    if recorded(index).is_some() { ", after deleting its line" } else { "" }
                ));
            }
            if options.trusted {
                trusted.add(program, rule, outcome.proof.as_ref());
            }
            report.entries.push(outcome.entry);
        }

        let names: BTreeSet<&str> = program.rules().map(|rule| &rule.name[..]).collect();
        if options.locked && self.is_whole && options.filter.is_empty() && shard == 1 {
            for (name, _) in lock.0.keys().filter(|(name, _)| !names.contains(&name[..])) {
                let why = "rules.lock has a proof of it, but there is no such rule; run without `--locked`";
                report.entries.push(Entry {
                    name: name.clone(),
                    place: None,
                    verdict: Verdict::Invalid(why.into()),
                    notes: Vec::new(),
                });
            }
        }
        let saved = ledger.map_or(Ok(()), |ledger| ledger.save(self.is_whole.then_some(&names)));
        saved.map_err(|error| error.to_string()).and(written)
    }

    fn prove_all<'a>(
        &'a self,
        session: &Session<'_>,
        rules: &BTreeSet<usize>,
        ledger: Option<&Mutex<Ledger<'a>>>,
    ) -> Result<BTreeMap<usize, Outcome>, String> {
        if rules.is_empty() {
            return Ok(BTreeMap::new());
        }
        let prover = session.prover()?;
        let style = ProgressStyle::with_template("proving [{bar:30}] {pos}/{len} {wide_msg}");
        let style = style.expect("the template is valid").progress_chars("=> ");
        let progress = ProgressBar::new(rules.len() as u64).with_style(style);
        let outcomes = rules.par_iter().map(|&index| {
            let (rule, started) = (self.program.rule(index), Instant::now());
            progress.set_message(rule.name.clone());
            let (outcome, how) = self.prove(prover, index, session.options.emit_mlir.is_some());
            let is_decided = !matches!(outcome.entry.verdict, Verdict::Undecided(_));
            if let Some(ledger) = ledger.filter(|_| is_decided) {
                let mut ledger = ledger.lock().unwrap_or_else(PoisonError::into_inner);
                ledger.record(&rule.name, self.program.fingerprints[index], outcome.proof.clone());
            }
            if session.options.verbose {
                let seconds = started.elapsed().as_secs_f64();
                progress
                    .suspend(|| report::note(&format!("{seconds:7.2} s  {}: {how}", rule.name)));
            }
            progress.inc(1);
            (index, outcome)
        });
        let outcomes = outcomes.collect();
        progress.finish_and_clear();
        Ok(outcomes)
    }

    /// Checks and proves one rule, and says how.
    fn prove(&self, prover: &Prover, index: usize, wants_mlir: bool) -> (Outcome, String) {
        let (program, rule) = (&self.program, self.program.rule(index));
        let instances = match program.check_rule(rule) {
            Ok(instances) => instances,
            Err(diagnostic) => {
                let mut entry = self.entry(index, Verdict::Invalid(diagnostic.message.clone()));
                entry.place = diagnostic.span.map(|span| self.place(span)).or(entry.place);
                return (
                    Outcome { entry, proof: None, diagnostic: Some(diagnostic), mlir: None },
                    "invalid".into(),
                );
            }
        };
        let judgement = prover.prove_instances(&program.registry, rule, &instances);
        let (mut proof, mut mlir, mut how) = (None, None, None);
        match &judgement {
            Judgement::Holds(relation, found) => {
                let mut assumptions = program.uses(rule).assumptions;
                assumptions.extend(found.double_rounding.then(|| DOUBLE_ROUNDING.to_owned()));
                proof = Some(Proof { relation: *relation, assumptions });
                how = Some(
                    format!("{relation:?} at {} instances, by {:?}", instances.len(), found.method)
                        .to_lowercase(),
                );
            }
            Judgement::Refuted(refutation) if wants_mlir => {
                mlir = Some(refutation.to_mlir(&program.registry, rule))
            }
            _ => {}
        }
        let entry = self.entry(index, judgement.into());
        let how = how.unwrap_or_else(|| entry.verdict.word().into());
        (Outcome { entry, proof, diagnostic: None, mlir }, how)
    }
}
