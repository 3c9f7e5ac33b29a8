//! Which of `reassoc`, `arcp`, `contract` and `afn` an op grants, and how accurate it is.

use plumb_dsl::Uses;
use plumb_ir::{OpDef, Registry, Term, Terms};
use plumb_semantics::{APPROXIMATE_FUNCTIONS, LICENCES, Roundings, grants};
use plumb_verify::reals::REWRITING;

/// The assumption under which a quotient, root or transcendental is defined as exact, and is not.
pub(crate) const INHERITED_ACCURACY: &str = "device_accuracy";

/// The feature of a target that has no flag to forbid a licence with.
pub(crate) const UNDECORATED: &str = "Kernel";

/// `def`, in which each flag forbids what its namesake in the dialect does. A dialect file leaves that out
/// for an op that an [`UNDECORATED`] target needs too.
pub(crate) fn decorated(registry: &Registry, def: &OpDef) -> OpDef {
    let mut def = def.clone();
    if def.fields.is_empty() {
        return def;
    }
    let ops = registry.libraries().iter().flat_map(|library| &library.ops);
    let siblings = ops.filter(|op| op.def.dialect() == def.dialect());
    let flags = siblings.flat_map(|op| &op.def.fields).filter(|it| !it.forbids.is_empty());
    for flag in flags.collect::<Vec<_>>() {
        let namesake =
            def.fields.iter_mut().find(|it| it.name == flag.name && it.forbids.is_empty());
        namesake.into_iter().for_each(|it| it.forbids.clone_from(&flag.forbids));
    }
    def
}

/// What one op grants, and what there is in it for that to bear on.
#[derive(Default)]
pub(crate) struct Licences {
    pub granted: Vec<&'static str>,
    /// How the op comes to grant them.
    cause: String,
    pub roundings: Roundings,
    /// The op's name, if it rests on [`INHERITED_ACCURACY`].
    pub inexact: Option<String>,
}

impl Licences {
    pub fn of(
        registry: &Registry,
        terms: &mut Terms,
        def: &OpDef,
        modes: &[Term],
        values: &[Term],
    ) -> Licences {
        let roundings = Roundings::of(terms, values, &[]);
        let mut granted = LICENCES.to_vec();
        granted.retain(|licence| {
            let is_granted = grants(terms, def, modes, licence);
            terms.as_bool(is_granted) == Some(true)
                && (def.field(licence).is_some() || !roundings.is_empty())
        });
        let is_lacking =
            |field: &&plumb_ir::Field| field.forbids.iter().any(|it| granted.contains(&&it[..]));
        let cause = match def.fields.iter().find(is_lacking) {
            Some(flag) => format!("`{}` without `{}`", def.name, flag.name),
            None => format!("`{}`", def.name),
        };
        let mut uses = Uses::default();
        uses.add_op(registry, def.key());
        let inexact = uses.assumptions.contains(INHERITED_ACCURACY).then(|| def.name.to_string());
        Licences { granted, cause, roundings, inexact }
    }

    pub fn rounds(&self) -> bool {
        !self.roundings.is_empty()
    }

    pub fn has(&self, licence: &str) -> bool {
        self.granted.contains(&licence)
    }

    /// Whether it rounds, and grants a licence that has a meaning over the reals.
    pub fn may_be_rewritten(&self) -> bool {
        self.rounds() && REWRITING.iter().any(|licence| self.has(licence))
    }

    /// Whether even a result that needs no rounding may be approximated.
    pub fn approximates(&self) -> bool {
        self.has(APPROXIMATE_FUNCTIONS)
            && (self.roundings.calls_library() || self.roundings.has_root())
    }

    /// Whether it may be replaced by a quotient that is a little off, and so has many digits.
    pub fn divides_roughly(&self) -> bool {
        self.has(APPROXIMATE_FUNCTIONS) && self.roundings.has_quotient()
    }

    pub fn describe(&self, licences: &[&str]) -> String {
        format!("{} grants `{}`", self.cause, licences.join(", "))
    }
}
