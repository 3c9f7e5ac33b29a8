//! Proves the rules that share one lock.

use super::ledger::Ledger;
use super::outcome::{Outcome, summary};
use super::progress::with_progress;
use super::trusted::tested_claim;
use super::{Session, Trusted, Verify};
use crate::terminal;
use plumb_dsl::{
    Diagnostic, Loader, Lock, OpObligation, Program, Proof, group_by_lock, nearest_rules,
};
use plumb_ir::{Claim, Reach, Relation, Span};
use plumb_semantics::Obligation;
use plumb_verify::report::{Entry, Place, Report, Verdict, Warning};
use plumb_verify::{Judgement, Prover};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Instant;

/// How many refuted rules get a search for a repair. More than these most likely share one cause.
const MAX_REPAIRS: usize = 5;

pub(super) struct Project {
    pub program: Program,
    /// `None` for the built-in rules.
    pub lock: Option<PathBuf>,
    /// Whether these are all the rules that the lock is for. Only then can a run tell which are gone.
    pub is_whole: bool,
    /// Whether new proofs are written to the lock.
    pub records: bool,
}

fn invalid(name: &str, place: Option<Place>, why: &str) -> Entry {
    Entry { name: name.into(), place, verdict: Verdict::Invalid(why.into()), notes: Vec::new() }
}

fn lock_entry(
    claim: Claim,
    proof: &plumb_verify::Proof,
    mut assumptions: BTreeSet<String>,
) -> Proof {
    assumptions.extend(proof.theorems.iter().map(|&name| name.to_owned()));
    Proof { claim, methods: proof.methods.iter().map(|it| it.name().into()).collect(), assumptions }
}

/// Whether `path` holds every rule that `lock` is for.
fn holds_all(path: &Path, lock: &Path) -> bool {
    let is_all =
        |path: PathBuf| Some(&*path) == lock.parent() || path == lock.with_file_name("rules");
    path.is_dir() && path.canonicalize().is_ok_and(is_all)
}

impl Project {
    /// Loads the paths, those that share a lock together; or the project's rules; or else `builtin`.
    pub fn all(options: &Verify, builtin: &[(&str, &str)]) -> Result<Vec<Project>, String> {
        let named = options.paths.clone();
        let paths = if named.is_empty() { Vec::from_iter(nearest_rules()) } else { named };
        if paths.is_empty() {
            return Project::of_texts(builtin).map(|project| vec![project]);
        }
        let project = |(lock, paths): (PathBuf, Vec<PathBuf>)| Project {
            program: plumb_dsl::load(&paths),
            is_whole: paths.iter().any(|path| holds_all(path, &lock)),
            lock: Some(lock),
            records: !options.locked,
        };
        Ok(group_by_lock(paths).into_iter().map(project).collect())
    }

    pub fn of_texts(files: &[(&str, &str)]) -> Result<Project, String> {
        if files.is_empty() {
            return Err("there is no rules/ folder here; name the files to prove".into());
        }
        let loader =
            files.iter().fold(Loader::default(), |all, (path, text)| all.with_text(path, text));
        let paths: Vec<PathBuf> = files.iter().map(|(path, _)| path.into()).collect();
        Ok(Project { program: loader.load(&paths), lock: None, is_whole: false, records: false })
    }

    fn place(&self, span: Span) -> Place {
        let (line, column) = self.program.sources.line_column(span);
        Place { file: self.program.sources.file(span).path.display().to_string(), line, column }
    }

    fn entry(&self, index: usize, verdict: Verdict) -> Entry {
        let rule = self.program.rule(index);
        let tested = tested_claim(rule).filter(|_| verdict == Verdict::Tested);
        let (name, place) = (rule.name.clone(), Some(self.place(rule.span)));
        Entry { name, place, verdict, notes: Vec::from_iter(tested) }
    }

    /// Shows faults that belong to no rule, and adds the errors to `report`. Says whether there is any.
    fn reject(
        &self,
        session: &Session<'_>,
        diagnostics: &[Diagnostic],
        report: &mut Report,
    ) -> bool {
        let is_shown = session.show(diagnostics, &self.program.sources);
        let before = report.entries.len();
        for error in diagnostics.iter().filter(|diagnostic| diagnostic.is_error()) {
            let place = error.span.map(|span| self.place(span));
            let name = place.as_ref().map_or("input".into(), |place| place.file.clone());
            report.entries.push(invalid(&name, place, &error.message));
        }
        report.shown.extend((before..report.entries.len()).filter(|_| is_shown));
        report.entries.len() > before
    }

    /// Proves the `chosen` rules. Gives what is proved of each rule, which is nothing for any other.
    pub fn verify(
        &self,
        session: &Session<'_>,
        chosen: Vec<usize>,
        report: &mut Report,
        trusted: &mut Trusted,
    ) -> Result<Vec<Option<Claim>>, String> {
        let (program, options) = (&self.program, session.options);
        if self.reject(session, &program.diagnostics, report) {
            return Ok(Vec::new());
        }
        let lock = self.lock.as_deref().map_or_else(|| Ok(Lock::default()), Lock::read);
        let lock = lock.map_err(|error| error.to_string())?;
        let recorded = |index: usize| program.proof(index, &lock);

        let (shard, shards) = options.shard.unwrap_or((1, 1));
        let is_afresh = session.is_afresh;
        let may_widen = |proof: &plumb_dsl::Proof| {
            proof.claim.reach == Reach::DefaultWidths
                && options.limits.budget > plumb_verify::Limits::BUDGET
        };
        let is_stale = |index: &usize| is_afresh || recorded(*index).is_none_or(may_widen);
        let stale: BTreeSet<usize> = chosen.iter().copied().filter(is_stale).collect();
        let obligations = program.obligations();
        let ledger = Ledger::new(self.lock.as_deref().filter(|_| self.records));
        let named = obligations.iter().filter(|it| options.is_named(&it.name));
        let (unproved, proved): (Vec<_>, _) = (named.skip(shard - 1).step_by(shards))
            .partition(|it| is_afresh || it.proof(&lock).is_none());
        // An op that a current proof uses was checked before that proof was recorded.
        let mut is_checked = BTreeSet::new();
        for index in program.rule_indices().filter(|index| !is_afresh && recorded(*index).is_some())
        {
            is_checked.extend(program.uses(program.rule(index)).ops);
        }
        let unchecked: Vec<_> =
            program.own_ops().filter(|def| !is_checked.contains(&def.key())).collect();
        let faults: Vec<_> =
            unchecked.par_iter().filter_map(|def| program.check_op(def).err()).collect();
        if self.reject(session, &faults, report) {
            return Ok(Vec::new());
        }
        for it in proved {
            ledger.record(&it.name, it.fingerprint, it.proof(&lock).cloned());
        }
        for it in &unproved {
            let mut outcome = self.prove_obligation(session.prover()?, it, &ledger);
            if options.locked && self.lock.is_some() {
                outcome.hold_to(it.proof(&lock));
            }
            // The counts are of rules, so an obligation is listed only if it fails.
            report.entries.extend(Some(outcome.entry).filter(|it| it.verdict != Verdict::Proved));
        }

        let mut outcomes = ledger.saving(|| self.prove_all(session, &stale, &ledger))?;
        if !outcomes.is_empty() {
            report.warnings.extend(self.lint(session.prover()?, &outcomes, &lock));
        }

        let (mut written, mut claims) = (Ok(()), vec![None; program.rule_indices().len()]);
        let mut repairs = 0..MAX_REPAIRS;
        for index in chosen {
            let (rule, recorded) = (program.rule(index), recorded(index));
            let mut outcome = outcomes.remove(&index).unwrap_or_else(|| {
                // Recording it again drops the rule's other lines, which a merge may have left.
                ledger.record(&rule.name, program.fingerprints[index], recorded.cloned());
                let verdict = recorded.map_or(Verdict::Proved, |it| it.claim.relation.into());
                Outcome::new(self.entry(index, verdict), recorded.cloned())
            });
            let is_shown = session.show(outcome.diagnostic.as_slice(), &program.sources);
            report.shown.extend(is_shown.then_some(report.entries.len()));
            if matches!(outcome.entry.verdict, Verdict::Refuted(_)) && repairs.next().is_some() {
                let repair = session.prover()?.repair(program, index);
                outcome.entry.notes.extend(repair.map(|repair| repair.to_string()));
            }
            if matches!(outcome.entry.verdict, Verdict::Undecided(_)) {
                let repair = session.prover()?.licensing_repair(program, index);
                outcome.entry.notes.extend(repair.map(|repair| repair.to_string()));
            }
            if let Some(folder) = &options.emit_mlir {
                written = written.and(outcome.write_mlir(folder));
            }
            if options.locked && self.lock.is_some() {
                outcome.hold_to(recorded);
            }
            if options.trusted {
                trusted.add(program, rule, outcome.proof.as_ref());
            }
            if let Some(proof) = &outcome.proof {
                claims[index] = Some(proof.claim);
                let (summary, is_narrow) =
                    (summary(rule, proof), proof.claim.reach == Reach::DefaultWidths);
                if is_narrow {
                    let why = outcome.obstacle.map_or(String::new(), |why| format!(": {why}"));
                    let message = format!(
                        "`{}` is proved only for the default widths, and fires at no other{why}",
                        rule.name
                    );
                    report.warnings.push(Warning { place: outcome.entry.place.clone(), message });
                }
                report.proofs.insert(report.entries.len(), summary);
            }
            report.entries.push(outcome.entry);
        }

        let rules = program.rules().map(|rule| &rule.name[..]);
        let names: BTreeSet<_> = rules.chain(obligations.iter().map(|it| &it.name[..])).collect();
        if options.locked && self.is_whole && options.filter.is_empty() && shard == 1 {
            let gone = lock.0.keys().filter(|(name, _)| !names.contains(&name[..]));
            let why =
                "rules.lock has a proof of it, but there is no such rule; run without `--locked`";
            report.entries.extend(gone.map(|(name, _)| invalid(name, None, why)));
        }
        ledger.save(self.is_whole.then_some(&names)).map_err(|error| error.to_string())?;
        written.map(|()| claims)
    }

    fn prove_obligation<'a>(
        &self,
        prover: &Prover,
        it: &'a OpObligation<'_>,
        ledger: &Ledger<'a>,
    ) -> Outcome {
        let found = prover.prove_op(&self.program.registry, it.def, it.obligation);
        let relation = match it.obligation {
            Obligation::Commutative | Obligation::Associative => Relation::Equivalence,
            Obligation::Monotone | Obligation::Ensures => Relation::Refinement,
        };
        let claim = Claim { relation, reach: Reach::AllWidths };
        let proof = found.as_ref().ok().map(|found| lock_entry(claim, found, BTreeSet::new()));
        let verdict = found.err().unwrap_or(Verdict::Proved);
        if !matches!(verdict, Verdict::Undecided(_)) {
            ledger.record(&it.name, it.fingerprint, proof.clone());
        }
        let (name, place) = (it.name.clone(), Some(self.place(it.def.span)));
        Outcome::new(Entry { name, place, verdict, notes: Vec::new() }, proof)
    }

    /// The warnings on the rules that have just been proved.
    fn lint(
        &self,
        prover: &Prover,
        outcomes: &BTreeMap<usize, Outcome>,
        lock: &Lock,
    ) -> Vec<Warning> {
        let is_wanted = |index| outcomes.get(&index).is_some_and(|outcome| outcome.proof.is_some());
        let claim = |index| {
            let proof = outcomes
                .get(&index)
                .map_or(self.program.proof(index, lock), |it| it.proof.as_ref());
            proof.map(|proof| proof.claim)
        };
        let faults = prover.lint(&self.program.library, claim, is_wanted);
        faults
            .into_iter()
            .map(|(rule, message)| Warning { place: Some(self.place(rule.span)), message })
            .collect()
    }

    fn prove_all<'a>(
        &'a self,
        session: &Session<'_>,
        rules: &BTreeSet<usize>,
        ledger: &Ledger<'a>,
    ) -> Result<BTreeMap<usize, Outcome>, String> {
        if rules.is_empty() {
            return Ok(BTreeMap::new());
        }
        let prover = session.prover()?;
        Ok(with_progress(rules.len(), session.voice, |progress| {
            let outcomes = rules.par_iter().map(|&index| {
                let (rule, started) = (self.program.rule(index), Instant::now());
                progress.set_message(rule.name.clone());
                let outcome = self.prove(prover, index, session.options.emit_mlir.is_some());
                if !matches!(outcome.entry.verdict, Verdict::Undecided(_)) {
                    ledger.record(
                        &rule.name,
                        self.program.fingerprints[index],
                        outcome.proof.clone(),
                    );
                }
                if session.options.verbose {
                    let (seconds, word) =
                        (started.elapsed().as_secs_f64(), outcome.entry.verdict.word());
                    let how = outcome
                        .proof
                        .as_ref()
                        .map_or(word.into(), |it| summary(rule, it).to_string());
                    progress.suspend(|| {
                        terminal::note(&format!("{seconds:7.2} s  {}: {how}", rule.name))
                    });
                }
                progress.inc(1);
                (index, outcome)
            });
            outcomes.collect()
        }))
    }

    /// Checks and proves one rule.
    fn prove(&self, prover: &Prover, index: usize, wants_mlir: bool) -> Outcome {
        let (program, rule) = (&self.program, self.program.rule(index));
        let instances = match program.check_rule(rule) {
            Ok(instances) => instances,
            Err(diagnostic) => {
                let mut entry = self.entry(index, Verdict::Invalid(diagnostic.message.clone()));
                entry.place = diagnostic.span.map(|span| self.place(span)).or(entry.place);
                return Outcome { diagnostic: Some(diagnostic), ..Outcome::new(entry, None) };
            }
        };
        let judgement = prover.prove_instances(&program.registry, rule, &instances);
        let (mut proof, mut mlir, mut obstacle) = (None, None, None);
        match &judgement {
            Judgement::Holds(held) => {
                proof = Some(lock_entry(held.claim, &held.proof, program.uses(rule).assumptions));
                obstacle.clone_from(&held.obstacle);
            }
            Judgement::Refuted(refutation) if wants_mlir => {
                mlir = refutation.to_mlir(&program.registry, rule)
            }
            _ => {}
        }
        let entry = self.entry(index, judgement.into());
        Outcome { mlir, obstacle, ..Outcome::new(entry, proof) }
    }
}
