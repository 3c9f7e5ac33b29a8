//! Rules that are loaded while a program runs: those of `plumb opt --rules`, and of the library's `Prover`.

use super::project::Project;
use super::{Session, Trusted, Verify, Voice};
use crate::{Format, LimitFlags, Status, terminal};
use plumb_dsl::{Program, Uses};
use plumb_ir::{Claim, Library, Registry};
use plumb_verify::in_pool;
use plumb_verify::report::Report;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

pub struct OwnRules(Vec<Project>);

/// A library, and what is proved of each of its rules.
type Proved = (Arc<Library>, Vec<Option<Claim>>);

/// How [`OwnRules::prove_all`] goes about it.
#[derive(Clone, Debug, Default)]
pub struct Proving {
    pub limits: LimitFlags,
    pub jobs: Option<NonZeroUsize>,
    /// Whether to prove even what the lock has a proof of.
    pub is_afresh: bool,
    /// Whether new proofs are written to the lock.
    pub records: bool,
}

fn rules_of<'a>(library: &'a Library, passes: &'a [String]) -> impl Iterator<Item = usize> {
    let wanted = library.passes.iter().filter(|pass| passes.contains(&pass.name));
    wanted.flat_map(|pass| pass.rules.iter().copied())
}

fn reads_known_bits(registry: &Registry, passes: &[String]) -> bool {
    registry.libraries().iter().any(|library| {
        rules_of(library, passes)
            .any(|index| Uses::of(registry, &library.rules[index].def).reads_known_bits)
    })
}

impl OwnRules {
    pub fn load(paths: &[PathBuf]) -> Result<OwnRules, String> {
        let options = Verify { paths: paths.to_vec(), ..Verify::default() };
        in_pool(None, || Project::all(&options, &[])).map(OwnRules)
    }

    /// One file that is not on disk, and has no lock.
    pub fn of_text(name: &str, text: &str) -> Result<OwnRules, String> {
        Ok(OwnRules(vec![Project::of_texts(&[(name, text)])?]))
    }

    /// One for the files of each lock.
    pub fn programs(&self) -> impl Iterator<Item = &Program> {
        self.0.iter().map(|project| &project.program)
    }

    pub fn pass_names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().flat_map(|project| &project.program.library.passes).map(|pass| &pass.name[..])
    }

    /// Proves, where the lock does not, the rules of `passes` and each op's obligations. The transfer functions
    /// are proved if any rule of those passes reads known bits, here or in `builtin`.
    pub fn prove(self, passes: &[String], builtin: &Registry) -> Result<Vec<Proved>, String> {
        let needs_transfers = self.programs().any(|program| !program.library.transfers.is_empty())
            && (reads_known_bits(builtin, passes)
                || self.programs().any(|it| reads_known_bits(&it.registry, passes)));
        let choose = |library: &Library| {
            let transfers = library.transfers.iter().copied().filter(|_| needs_transfers);
            rules_of(library, passes).chain(transfers).collect()
        };
        let (report, proved) = self.verify(&Proving::default(), Voice::Logging, choose)?;
        if Status::of(&report) == Status::Proved {
            return Ok(proved);
        }
        let verdicts = Format::Text.render(&report, terminal::wants_colour(&std::io::stderr()));
        Err(format!("only proved rules can run\n\n{}", verdicts.trim_end()))
    }

    /// Proves every rule and obligation, and prints nothing.
    pub fn prove_all(self, proving: &Proving) -> Result<(Report, Vec<Proved>), String> {
        self.verify(proving, Voice::Silent, |library| (0..library.rules.len()).collect())
    }

    fn verify(
        self,
        proving: &Proving,
        voice: Voice,
        choose: impl Fn(&Library) -> Vec<usize> + Sync,
    ) -> Result<(Report, Vec<Proved>), String> {
        let options = Verify { limits: proving.limits.clone(), ..Verify::default() };
        let session = Session { is_afresh: proving.is_afresh, ..Session::new(&options, voice) };
        let mut report = Report { noun: "rule", ..Report::default() };
        let prove = |project| {
            let project = Project { records: proving.records, ..project };
            let library = project.program.library.clone();
            let claims =
                project.verify(&session, choose(&library), &mut report, &mut Trusted::default())?;
            Ok((library, claims))
        };
        let proved = in_pool(proving.jobs, || self.0.into_iter().map(prove).collect())?;
        Ok((report, proved))
    }
}
