//! The attributes of a function, of its arguments and results, and of the ops around it.
//!
//! None is modelled. So the two sides must have the same ones, and the tables here say only what follows
//! from that. An attribute that is in no table gets the most caution.

use plumb_ir::{ForeignOp, Registry};
use plumb_mlir::{Attribute, Dictionary, Parts, Reader, Token};
use std::collections::BTreeMap;
use std::fmt;
use std::sync::LazyLock;

/// What an attribute that both sides have may do to a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Bearing {
    /// It says how the function is named, called or compiled, or belongs to another dialect.
    None,
    /// It rules some values out. A proof still holds, but a counterexample may be among them.
    Limits,
    /// It may also set a floating-point mode.
    Unknown,
}

const WITHOUT_BEARING: &str = "sym_visibility linkage CConv visibility_ unnamed_addr dso_local comdat \
    section alignment no_inline always_inline inline_hint optimize_none no_unwind will_return convergent \
    memory_effects frame_pointer uwtable_kind target_cpu tune_cpu function_control function_entry_count \
    known_block_size known_grid_size addressing_model memory_model llvm.emit_c_interface llvm.readnone \
    llvm.signext llvm.zeroext llvm.inreg llvm.data_layout llvm.target_triple llvm.ident \
    spirv.entry_point_abi spirv.interface_var_abi tosa.target_env";

const LIMITS: &str = "vscale_range llvm.noundef llvm.range llvm.nofpclass llvm.nonnull llvm.align \
    llvm.dereferenceable llvm.dereferenceable_or_null llvm.noalias llvm.nocapture llvm.readonly \
    llvm.writeonly";

/// These concern memory alone, and a function has them only once it is in a SPIR-V module.
const MEMORY_MODEL: [&str; 2] = ["addressing_model", "memory_model"];

const LINKAGES: &str = "private internal available_externally linkonce weak common appending \
    extern_weak linkonce_odr weak_odr external";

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

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Owner {
    Module,
    /// The name is that of an op around or beside the function, which may say anything of it.
    Neighbour,
    Function,
    Argument(usize),
    Result(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Name(pub Owner, pub String);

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
#[derive(Clone, Debug, Default)]
pub(crate) struct Attributes(pub BTreeMap<Name, Vec<Attribute>>);

impl Attributes {
    pub fn add(&mut self, owner: Owner, name: &str, value: Attribute) {
        // A lowering renames these.
        let (name, value) = match (name, text(&value)) {
            ("llvm.linkage", _) => ("linkage", value),
            (_, Some("#spirv.function_control < Inline >")) => ("always_inline", Attribute::Unit),
            (_, Some("#spirv.function_control < DontInline >")) => ("no_inline", Attribute::Unit),
            _ => (name, value),
        };
        if !is_default(name, &value) {
            self.0.entry(Name(owner, name.to_owned())).or_default().push(value);
        }
    }

    fn add_all(&mut self, owner: Owner, entries: Dictionary) {
        entries.into_iter().for_each(|(name, value)| self.add(owner, &name, value));
    }

    /// Adds those that the custom form spells as `words`.
    fn add_spelled(&mut self, owner: Owner, words: &str) -> Option<()> {
        self.add_all(owner, Reader::default().entries(words)?);
        Some(())
    }

    pub fn get(&self, owner: Owner, name: &str) -> Option<&Attribute> {
        self.0.get(&Name(owner, name.to_owned()))?.last()
    }

    /// Drops those that name a target, since each side is read under its own.
    pub fn without_targets(mut self, registry: &Registry) -> Attributes {
        let mut names: Vec<_> =
            registry.targets().filter_map(|it| it.attribute.as_deref()).collect();
        names.push("vce_triple");
        self.0
            .retain(|Name(owner, name), _| *owner > Owner::Function || !names.contains(&&name[..]));
        self
    }

    /// The first attribute that the two sides do not have alike.
    pub fn difference<'s>(&'s self, other: &'s Attributes) -> Option<&'s Name> {
        self.0.keys().chain(other.0.keys()).find(|name| {
            match (self.0.get(name), other.0.get(name)) {
                (Some(one), Some(other)) => one != other,
                _ => name.0 != Owner::Module || !MEMORY_MODEL.contains(&&name.1[..]),
            }
        })
    }

    /// The first attribute that has at least this `bearing`.
    pub fn with_bearing(&self, registry: &Registry, bearing: Bearing) -> Option<&Name> {
        let of = |Name(owner, name): &Name, values: &[Attribute]| match &name[..] {
            _ if *owner == Owner::Neighbour => Bearing::Unknown,
            // A GPU target's flags may flush subnormals.
            "targets" if !format!("{values:?}").contains("flags") => Bearing::None,
            _ if is_listed(LIMITS, name) => Bearing::Limits,
            _ if is_listed(WITHOUT_BEARING, name) || is_of_another_dialect(registry, name) => {
                Bearing::None
            }
            _ => Bearing::Unknown,
        };
        self.0.iter().find(|(name, values)| of(name, values) >= bearing).map(|(name, _)| name)
    }

    /// Adds those of a module. `None` if they cannot be read.
    pub fn add_module(&mut self, reader: &Reader, op: &ForeignOp) -> Option<()> {
        let Parts { is_generic, mut attributes, tokens } = reader.parts(op)?;
        attributes.remove("sym_name");
        self.add_all(Owner::Module, attributes);
        let mut tokens = if is_generic { &[][..] } else { &tokens[..] };
        loop {
            tokens = match tokens {
                [] | [Token::Region] => return Some(()),
                [Token::Literal(name), rest @ ..] if text(name)?.starts_with('@') => rest,
                [Token::Keyword(word), Token::Literal(triple), rest @ ..] if word == "requires" => {
                    self.add(Owner::Module, "vce_triple", triple.clone());
                    rest
                }
                [Token::Keyword(addressing), Token::Keyword(memory), rest @ ..] => {
                    for (name, case) in MEMORY_MODEL.into_iter().zip([addressing, memory]) {
                        self.add_spelled(
                            Owner::Module,
                            &format!("{name} = #spirv.{name}<{case}>"),
                        )?;
                    }
                    rest
                }
                [Token::Mark('['), list @ .., Token::Mark(']'), Token::Region] => {
                    let target = |tokens: &[Token]| match tokens {
                        [Token::Literal(target)] => Some(target.clone()),
                        _ => None,
                    };
                    let targets: Option<_> =
                        list.split(|it| *it == Token::Mark(',')).map(target).collect();
                    self.add(Owner::Module, "targets", Attribute::Array(targets?));
                    &[]
                }
                [Token::Mark('<'), Token::Literal(handler), Token::Mark('>'), rest @ ..] => {
                    self.add(Owner::Module, "offloadingHandler", handler.clone());
                    rest
                }
                _ => return None,
            };
        }
    }

    /// Adds those of a function, its arguments and its results. `None` if they cannot be read.
    pub fn add_function(&mut self, reader: &Reader, op: &ForeignOp) -> Option<()> {
        let Parts { is_generic, mut attributes, tokens } = reader.parts(op)?;
        let owners: [fn(usize) -> Owner; 2] = [Owner::Argument, Owner::Result];
        for (name, owner) in ["arg_attrs", "res_attrs"].into_iter().zip(owners) {
            let Some(list) = attributes.remove(name) else { continue };
            let Attribute::Array(list) = list else { return None };
            for (at, entries) in list.into_iter().enumerate() {
                let Attribute::Dictionary(entries) = entries else { return None };
                self.add_all(owner(at), entries);
            }
        }
        if attributes.contains_key("gpu.kernel") {
            attributes.retain(|name, _| !["nvvm.kernel", "rocdl.kernel"].contains(&&name[..]));
        }
        attributes.retain(|name, _| !["sym_name", "function_type"].contains(&&name[..]));
        self.add_all(Owner::Function, attributes);
        if is_generic {
            return Some(());
        }

        let symbol = tokens.iter().position(|it| matches!(it, Token::Literal(_)))?;
        for token in &tokens[..symbol] {
            let Token::Keyword(word) = token else { return None };
            self.add_spelled(Owner::Function, &leading_keyword(op, word))?;
        }
        let mut rest = self.add_listed(&tokens[symbol + 1..], Owner::Argument)?;
        match rest {
            [Token::Mark('-'), Token::Mark('('), ..] => {
                rest = self.add_listed(&rest[1..], Owner::Result)?
            }
            [Token::Mark('-'), _, tail @ ..] => rest = tail,
            _ => {}
        }
        loop {
            rest = match rest {
                [] | [Token::Region] => return Some(()),
                [Token::Literal(control), tail @ ..] => {
                    let control = text(control)?.strip_prefix('"')?.strip_suffix('"')?;
                    let words = format!("function_control = #spirv.function_control<{control}>");
                    self.add_spelled(Owner::Function, &words)?;
                    tail
                }
                [Token::Keyword(word), tail @ ..] if word == "kernel" => {
                    self.add(Owner::Function, "gpu.kernel", Attribute::Unit);
                    tail
                }
                [Token::Keyword(word), tail @ ..] => {
                    let (inside, tail) = parenthesised(tail).unwrap_or((&[], tail));
                    self.add(Owner::Function, word, Attribute::Other(format!("{inside:?}")));
                    tail
                }
                _ => return None,
            };
        }
    }

    /// Adds the dictionaries in the list that `tokens` start with, and gives what follows it.
    fn add_listed<'t>(
        &mut self,
        tokens: &'t [Token],
        owner: fn(usize) -> Owner,
    ) -> Option<&'t [Token]> {
        let ((inside, rest), mut at, mut depth) = (parenthesised(tokens)?, 0, 0);
        for token in inside {
            match token {
                Token::Mark('(') => depth += 1,
                Token::Mark(')') => depth -= 1,
                Token::Mark(',') if depth == 0 => at += 1,
                Token::Dictionary(entries) => self.add_all(owner(at), entries.clone()),
                _ => {}
            }
        }
        Some(rest)
    }
}

pub(crate) fn text(attribute: &Attribute) -> Option<&str> {
    if let Attribute::Other(text) = attribute { Some(text) } else { None }
}

/// What is inside the parentheses that `tokens` start with, and what follows them.
fn parenthesised(tokens: &[Token]) -> Option<(&[Token], &[Token])> {
    let mut depth = 0;
    let end = tokens.iter().position(|token| {
        depth += i32::from(*token == Token::Mark('(')) - i32::from(*token == Token::Mark(')'));
        depth <= 0
    })?;
    (end > 0).then(|| (&tokens[1..end], &tokens[end + 1..]))
}

/// The attribute that a word before a function's name stands for.
fn leading_keyword(op: &ForeignOp, word: &str) -> String {
    match word {
        _ if !op.name.starts_with("llvm.") => format!("sym_visibility = \"{word}\""),
        "hidden" => "visibility_ = 1".into(),
        "protected" => "visibility_ = 2".into(),
        "local_unnamed_addr" => "unnamed_addr = 1".into(),
        "unnamed_addr" => "unnamed_addr = 2".into(),
        _ if is_listed(LINKAGES, word) => format!("linkage = #llvm.linkage<{word}>"),
        _ => format!("CConv = #llvm.cconv<{word}>"),
    }
}
