//! The attributes of a function, of its arguments and results, and of the ops around it.
//!
//! None is modelled. So the two sides must have the same ones, and the tables here say only what follows
//! from that. An attribute that is in no table gets the most caution.

use plumb_ir::Registry;
use plumb_mlir::{Attribute, Dictionary, MEMORY_MODEL, Owner, Properties, Reader};
use std::collections::BTreeMap;
use std::fmt;
use std::sync::LazyLock;

/// What an attribute that both sides have may do to a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Influence {
    /// It says how the function is named, called or compiled, or belongs to another dialect.
    None,
    /// It rules some values out. A proof still holds, but a counterexample may be among them.
    Limits,
    /// It may also set a floating-point mode.
    Unknown,
}

const WITHOUT_INFLUENCE: &str = "sym_visibility linkage CConv visibility_ unnamed_addr dso_local comdat \
    section alignment no_inline always_inline inline_hint optimize_none no_unwind will_return convergent \
    memory_effects frame_pointer uwtable_kind target_cpu tune_cpu function_control function_entry_count \
    known_block_size known_grid_size addressing_model memory_model llvm.emit_c_interface llvm.readnone \
    llvm.signext llvm.zeroext llvm.inreg llvm.data_layout llvm.target_triple llvm.ident \
    spirv.entry_point_abi spirv.interface_var_abi tosa.target_env function_type resource_limits";

const LIMITS: &str = "vscale_range llvm.noundef llvm.range llvm.nofpclass llvm.nonnull llvm.align \
    llvm.dereferenceable llvm.dereferenceable_or_null llvm.noalias llvm.nocapture llvm.readonly \
    llvm.writeonly";

/// The name for all that a SPIR-V target says besides its features.
const RESOURCE_LIMITS: &str = "resource_limits";

/// Attributes that say what their absence does.
static DEFAULTS: LazyLock<Dictionary> = LazyLock::new(|| {
    let text = r#"sym_visibility = "public", linkage = #llvm.linkage<external>, CConv = #llvm.cconv<ccc>,
        visibility_ = 0, unnamed_addr = 0, addr_space = 0 : i32, workgroup_attributions = 0,
        function_control = #spirv.function_control<None>, llvm.data_layout = """#;
    Reader::default().entries(text).expect("the table is a dictionary")
});

fn is_listed(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|listed| listed == name)
}

pub(crate) fn is_default(name: &str, value: &Attribute) -> bool {
    DEFAULTS.get(name) == Some(value)
}

/// Whether `name` has the prefix of a dialect none of whose ops is defined. MLIR lets any pass rewrite
/// ops without understanding such an attribute.
pub(crate) fn is_of_another_dialect(registry: &Registry, name: &str) -> bool {
    let ops = || registry.libraries().iter().flat_map(|library| &library.ops);
    name.split_once('.').is_some_and(|(dialect, _)| ops().all(|op| op.def.dialect() != dialect))
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Name(pub Owner, pub String);

impl Name {
    /// A function has a memory model only once it is in a SPIR-V module, and need not name a target.
    fn may_be_absent(&self) -> bool {
        self.0 == Owner::Module
            && (MEMORY_MODEL.contains(&&self.1[..]) || self.1 == RESOURCE_LIMITS)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Name(owner, name) = self;
        match owner {
            Owner::Neighbour => write!(f, "the op `{name}` outside the function"),
            Owner::Module => write!(f, "the module's attribute `{name}`"),
            Owner::Function => write!(f, "the function's attribute `{name}`"),
            Owner::Argument(at) => write!(f, "the attribute `{name}` of argument {at}"),
            Owner::Result(at) => write!(f, "the attribute `{name}` of result {at}"),
        }
    }
}

/// The values of each attribute, outermost first, as the generic form has them and without defaults.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Attributes(pub BTreeMap<Name, Vec<Attribute>>);

impl Attributes {
    pub fn add(&mut self, owner: Owner, name: &str, value: Attribute) {
        // A lowering renames these.
        let (name, value) = match (name, value.text()) {
            ("function_control", Some("#spirv.function_control < Inline >")) => {
                ("always_inline", Attribute::Unit)
            }
            ("function_control", Some("#spirv.function_control < DontInline >")) => {
                ("no_inline", Attribute::Unit)
            }
            _ => (name, value),
        };
        if !is_default(name, &value) {
            self.0.entry(Name(owner, name.to_owned())).or_default().push(value);
        }
    }

    pub fn with(mut self, properties: Properties) -> Attributes {
        properties.0.into_iter().for_each(|(owner, name, value)| self.add(owner, &name, value));
        self
    }

    pub fn get(&self, owner: Owner, name: &str) -> Option<&Attribute> {
        self.0.get(&Name(owner, name.to_owned()))?.last()
    }

    /// Drops the features of a target, since each side is read under its own.
    pub fn without_targets(mut self, registry: &Registry) -> Attributes {
        let mut names: Vec<_> =
            registry.targets().filter_map(|it| it.attribute.as_deref()).collect();
        names.push("vce_triple");
        let is_target = |Name(owner, name): &Name, _: &mut _| {
            *owner <= Owner::Function && names.contains(&&name[..])
        };
        let targets: Vec<_> = self.0.extract_if(.., is_target).flat_map(|(_, it)| it).collect();
        let mut environments =
            targets.iter().filter_map(|it| it.text()?.strip_prefix("#spirv.target_env"));
        if let Some(nearest) = environments.next_back() {
            let limits = nearest.split_once('>').map_or(nearest, |(_, after_triple)| after_triple);
            self.add(Owner::Module, RESOURCE_LIMITS, Attribute::Other(limits.into()));
        }
        self
    }

    /// Drops what a module may gain or lose in a lowering, and is compared for each function in it.
    pub fn without_lowered(self, registry: &Registry) -> Attributes {
        let mut kept = self.without_targets(registry);
        kept.0.retain(|name, _| !name.may_be_absent());
        kept
    }

    /// The first attribute that the two sides do not have alike.
    pub fn difference<'s>(&'s self, other: &'s Attributes) -> Option<&'s Name> {
        self.0.keys().chain(other.0.keys()).find(|name| {
            match (self.0.get(name), other.0.get(name)) {
                (Some(one), Some(other)) => one != other,
                _ => !name.may_be_absent(),
            }
        })
    }

    /// The first attribute that has at least this `influence`.
    pub fn with_influence(&self, registry: &Registry, influence: Influence) -> Option<&Name> {
        let of = |Name(owner, name): &Name, values: &[Attribute]| match &name[..] {
            _ if *owner == Owner::Neighbour => Influence::Unknown,
            // A GPU target's flags may flush subnormals.
            "targets" if !values.iter().any(may_have_flags) => Influence::None,
            _ if is_listed(LIMITS, name) => Influence::Limits,
            _ if is_listed(WITHOUT_INFLUENCE, name) || is_of_another_dialect(registry, name) => {
                Influence::None
            }
            _ => Influence::Unknown,
        };
        self.0.iter().find(|(name, values)| of(name, values) >= influence).map(|(name, _)| name)
    }
}

fn may_have_flags(targets: &Attribute) -> bool {
    match targets {
        Attribute::Array(targets) => targets.iter().any(may_have_flags),
        target => target.text().is_none_or(|it| it.split(' ').any(|word| word == "flags")),
    }
}
