//! `rules.lock`: the record of what has been proved.
//!
//! After `version 2`, each line is `NAME FINGERPRINT RELATION REACH by=METHOD,... [ASSUMPTION...]`, for a rule or for
//! an obligation of an op. A line of version 1 has no reach and no methods.
//!
//! Lines are sorted, with a blank one between them, so that changes to different rules merge. A merge may
//! leave a name several lines: the one with the current fingerprint counts.

use crate::Fingerprint;
use plumb_ir::{Claim, Reach, Relation};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

const FILE_NAME: &str = "rules.lock";
const VERSION: &str = "2";
const METHODS: &str = "by=";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Proof {
    pub claim: Claim,
    /// The forms in which Z3 was asked. They may differ with its release and its budget.
    pub methods: Vec<String>,
    /// The named assumptions and theorems that it rests on.
    pub assumptions: BTreeSet<String>,
}

impl Proof {
    fn parse(relation: &str, rest: &[&str]) -> Option<Proof> {
        let relation = Relation::ALL.into_iter().find(|it| it.name() == relation)?;
        let (reach, methods, assumptions) = match rest {
            [reach, methods, assumptions @ ..]
                if let Some(methods) = methods.strip_prefix(METHODS) =>
            {
                (Reach::ALL.into_iter().find(|it| it.name() == *reach)?, methods, assumptions)
            }
            _ => (Reach::DefaultWidths, "", rest),
        };
        Some(Proof {
            claim: Claim { relation, reach },
            methods: methods.split_terminator(',').map(String::from).collect(),
            assumptions: assumptions.iter().map(|&name| name.to_owned()).collect(),
        })
    }
}

/// The proofs, by rule name and fingerprint.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Lock(pub BTreeMap<(String, Fingerprint), Proof>);

#[derive(Debug, thiserror::Error)]
pub enum LockError {
    #[error("cannot read {}: {cause}", path.display())]
    Unread { path: PathBuf, cause: std::io::Error },
    #[error(transparent)]
    Unwritten(#[from] plumb_files::WriteError),
    #[error("{}:{line}: {message}", path.display())]
    Malformed { path: PathBuf, line: usize, message: String },
}

impl Lock {
    /// The lock of a rule file or folder: beside the nearest enclosing folder named `rules`, unless a nearer
    /// folder has a lock; or else beside the file, or in the folder. The search ends at a crate's top.
    pub fn path_for(rules: &Path) -> PathBuf {
        let start = if rules.is_dir() { rules } else { rules.parent().unwrap_or(Path::new("")) };
        for folder in start.ancestors() {
            if folder.file_name().is_some_and(|name| name == "rules") {
                return folder.with_file_name(FILE_NAME);
            }
            if folder.join(FILE_NAME).is_file() && folder == start
                || folder.join("Cargo.toml").is_file()
            {
                break;
            }
        }
        start.join(FILE_NAME)
    }

    /// A file that does not exist is an empty lock.
    pub fn read(path: &Path) -> Result<Lock, LockError> {
        let unread = |cause| LockError::Unread { path: path.to_owned(), cause };
        let file = match std::fs::File::open(path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Lock::default()),
            opened => opened.map_err(unread)?,
        };
        let text = crate::read_text(file).map_err(std::io::Error::other).map_err(unread)?;
        Lock::parse(&text).map_err(|(line, message)| LockError::Malformed {
            path: path.to_owned(),
            line,
            message,
        })
    }

    /// The marks of an unresolved merge are skipped, since the lines on both sides record real proofs.
    fn parse(text: &str) -> Result<Lock, (usize, String)> {
        let mut lock = Lock::default();
        for (index, line) in text.trim_start_matches('\u{FEFF}').lines().enumerate() {
            let fault = |message: &str| (index + 1, message.to_owned());
            let malformed = || {
                fault("this is not a record of a proof; delete the line, and run `plumb verify`")
            };
            match line.split_whitespace().collect::<Vec<_>>()[..] {
                _ if ["#", "<<<<<<<", "|||||||", "=======", ">>>>>>>"]
                    .iter()
                    .any(|mark| line.starts_with(mark)) => {}
                [] | ["version", "1" | VERSION] => {}
                ["version", _] => {
                    return Err(fault(
                        "this lock was written by a newer Plumb; upgrade to read it",
                    ));
                }
                [name, fingerprint, relation, ref rest @ ..] => {
                    let fingerprint = Fingerprint::parse(fingerprint).ok_or_else(malformed)?;
                    let proof = Proof::parse(relation, rest).ok_or_else(malformed)?;
                    lock.0.insert((name.to_owned(), fingerprint), proof);
                }
                _ => return Err(malformed()),
            }
        }
        Ok(lock)
    }

    pub fn proof(&self, rule: &str, fingerprint: Fingerprint) -> Option<&Proof> {
        self.0.get(&(rule.to_owned(), fingerprint))
    }

    /// Records a proof in place of the rule's older ones.
    pub fn record(&mut self, rule: &str, fingerprint: Fingerprint, proof: Proof) {
        let [first, last] = Fingerprint::BOUNDS.map(|bound| (rule.to_owned(), bound));
        self.0.extract_if(first..=last, |_, _| true).for_each(drop);
        self.0.insert((rule.to_owned(), fingerprint), proof);
    }

    /// Replaces the file atomically. One that is already right is not touched, so that nothing is rebuilt.
    pub fn write(&self, path: &Path) -> Result<(), LockError> {
        let text = self.to_string();
        if std::fs::read(path).is_ok_and(|old| old == text.as_bytes()) {
            return Ok(());
        }
        Ok(plumb_files::replace(path, &text)?)
    }
}

impl fmt::Display for Lock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "# What has been proved. `plumb verify` writes this file; commit it, and do not edit it.\nversion {VERSION}"
        )?;
        for ((name, fingerprint), proof) in &self.0 {
            let (relation, reach, methods) =
                (proof.claim.relation.name(), proof.claim.reach.name(), proof.methods.join(","));
            let assumptions: String =
                proof.assumptions.iter().map(|name| format!(" {name}")).collect();
            writeln!(
                f,
                "\n{name} {fingerprint} {relation} {reach} {METHODS}{methods}{assumptions}"
            )?;
        }
        Ok(())
    }
}
