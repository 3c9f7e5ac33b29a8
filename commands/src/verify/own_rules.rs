//! The files of `plumb opt --rules`. What the requested passes need of them is proved, and no file is written.

use super::project::Project;
use super::{Session, Trusted, Verify};
use crate::{Format, Status, terminal};
use plumb_dsl::Uses;
use plumb_ir::{Claim, Library, Registry};
use plumb_verify::in_pool;
use plumb_verify::report::Report;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

pub struct OwnRules(Vec<Project>);

/// A library, and what is proved of each of its rules.
type Proved = (Arc<Library>, Vec<Option<Claim>>);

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

    pub fn pass_names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().flat_map(|project| &project.program.library.passes).map(|pass| &pass.name[..])
    }

    /// Proves, where the lock does not, the rules of `passes` and each op's obligations. The transfer functions
    /// are proved if any rule of those passes reads known bits, here or in `builtin`.
    pub fn prove(self, passes: &[String], builtin: &Registry) -> Result<Vec<Proved>, String> {
        let options = Verify::default();
        let session = Session { options: &options, prover: OnceLock::new(), logs_progress: true };
        let mut report = Report { noun: "rule", ..Report::default() };
        let proved = in_pool(None, || {
            let programs = || self.0.iter().map(|project| &project.program);
            let needs_transfers = programs().any(|program| !program.library.transfers.is_empty())
                && (reads_known_bits(builtin, passes)
                    || programs().any(|it| reads_known_bits(&it.registry, passes)));
            let prove = |project| {
                let project = Project { records: false, ..project };
                let library = project.program.library.clone();
                let transfers = library.transfers.iter().copied().filter(|_| needs_transfers);
                let chosen = rules_of(&library, passes).chain(transfers).collect();
                let claims =
                    project.verify(&session, chosen, &mut report, &mut Trusted::default())?;
                Ok((library, claims))
            };
            self.0.into_iter().map(prove).collect()
        })?;
        if Status::of(&report) == Status::Proved {
            return Ok(proved);
        }
        let verdicts = Format::Text.render(&report, terminal::wants_colour(&std::io::stderr()));
        Err(format!("only proved rules can run\n\n{}", verdicts.trim_end()))
    }
}
