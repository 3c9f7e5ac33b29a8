//! Sets of proved rules, and the engine that holds them.

use crate::Error;
use crate::example::Example;
use plumb_engine::native::Native;
use plumb_engine::{Engine, RuleSet};
use plumb_ir::{Claim, Library};
use std::sync::{Arc, LazyLock};

/// Dialects and passes whose rules have all been proved. [`rules!`](crate::rules!) compiles them, and with the
/// `verify` feature a `Prover` loads them at run time.
#[derive(Clone, Debug)]
pub struct Rules {
    pub(crate) sets: Vec<RuleSet>,
    pub(crate) examples: Examples,
}

#[derive(Clone, Debug)]
pub(crate) enum Examples {
    /// Each after its place.
    Compiled(&'static [(&'static str, Example<'static>)]),
    #[cfg(feature = "verify")]
    Loaded(Arc<[(String, plumb_dsl::Example)]>),
}

impl Examples {
    fn list(&self) -> Vec<(&str, Example<'_>)> {
        match self {
            Examples::Compiled(examples) => examples.to_vec(),
            #[cfg(feature = "verify")]
            Examples::Loaded(examples) => Vec::from_iter(examples.iter().map(|(place, it)| {
                (
                    &place[..],
                    Example { rule: &it.rule, input: &it.input, output: it.output.as_deref() },
                )
            })),
        }
    }
}

impl Rules {
    /// The dialects and passes that come with Plumb.
    pub fn builtin() -> Rules {
        static BUILTIN: LazyLock<Rules> = LazyLock::new(|| crate::rules!("rules"));
        BUILTIN.clone()
    }

    /// Runs the `example` clauses beside these rules, as `plumb check` does, and says how many there are.
    ///
    /// # Errors
    ///
    /// [`Error::Examples`] if any fails.
    pub fn run_examples(&self) -> Result<usize, Error> {
        let alone = Plumb { engine: Arc::default() }.with_rules(self.clone())?;
        let failure = |(place, example): &(&str, Example<'_>)| {
            let failure = example.run(&alone.engine).err()?;
            Some(format!("{place}: {}\n{}", failure.message, failure.details))
        };
        let examples = self.examples.list();
        let failures: Vec<_> = examples.iter().filter_map(failure).collect();
        if failures.is_empty() { Ok(examples.len()) } else { Err(Error::Examples(failures)) }
    }
}

/// Opens what the macro emitted.
pub fn compiled(
    tables: &'static [u8],
    claims: &[Claim],
    native: Native,
    examples: &'static [(&'static str, Example<'static>)],
) -> Rules {
    let (library, claims) =
        (Arc::new(Library::from_static(tables)), claims.iter().copied().map(Some));
    let set = RuleSet { library, claims: claims.collect(), native: Some(native) };
    Rules { sets: vec![set], examples: Examples::Compiled(examples) }
}

/// The engine behind a `Plumb`.
pub fn engine(plumb: Plumb) -> Engine {
    Arc::unwrap_or_clone(plumb.engine)
}

/// The ops and passes that modules are read, built and rewritten with.
///
/// It is cheap to clone, and any number of threads may use it at once.
#[derive(Clone, Debug)]
pub struct Plumb {
    pub(crate) engine: Arc<Engine>,
}

impl Default for Plumb {
    fn default() -> Self {
        Plumb::new()
    }
}

impl Plumb {
    /// Has the built-in dialects and passes.
    pub fn new() -> Plumb {
        let empty = Plumb { engine: Arc::default() };
        empty.with_rules(Rules::builtin()).expect("nothing conflicts with the first rules")
    }

    /// Adds dialects and passes. Rules for a pass that exists already are tried before its own.
    ///
    /// # Errors
    ///
    /// [`Error::Conflict`] if they define an op or a target differently from the rules that are here.
    pub fn with_rules(mut self, rules: Rules) -> Result<Plumb, Error> {
        for set in rules.sets {
            Arc::make_mut(&mut self.engine)
                .add(set)
                .map_err(|conflict| Error::Conflict(conflict.0))?;
        }
        Ok(self)
    }

    /// The names of the passes, sorted.
    pub fn passes(&self) -> Vec<&str> {
        self.engine.passes().into_iter().map(|(name, _)| name).collect()
    }
}
