//! A file and what it holds: functions, and whatever else is in its modules.

use crate::attributes::{self, Attributes};
use crate::execute::Code;
use crate::reading::LateUses;
use crate::walk::{EMPTY, each_op, regions};
use plumb_dsl::Uses;
use plumb_ir::{ForeignOp, Op, Region, Registry, Symbol, Text, symbol};
use plumb_mlir::{
    Attribute, Diagnostic, Lines, Mlir, Module, Owner, ParseOptions, Properties, Reader,
    SPLIT_MARKER, Severity, Token, split,
};
use plumb_verify::report::{Entry, Place, Verdict};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

/// An MLIR file that has been read.
pub struct File<'s> {
    pub(super) name: &'s str,
    pub(super) mlir: Mlir<'s>,
    pub(super) module: Module,
    pub(super) reader: Reader<'s>,
    /// Those of the whole file, and where this part of it starts.
    lines: Arc<Lines<'s>>,
    start: u32,
}

pub(crate) struct Function<'a> {
    pub name: &'a str,
    pub op: &'a ForeignOp,
    /// Its body, which has no block if it is only declared.
    pub region: &'a Region,
    pub(super) around: Arc<Surroundings<'a>>,
    pub file: &'a File<'a>,
}

impl<'s> File<'s> {
    /// Reads `source`. The error is rendered, with `name` as its file.
    pub fn parse(name: &'s str, source: &'s str, registry: &'s Registry) -> Result<Self, String> {
        File::parse_part((name, Lines::of(source).into()), (0, source), registry)
    }

    /// Reads each part between the markers of `--split-input-file`.
    pub(crate) fn parse_parts(
        name: &'s str,
        source: &'s str,
        registry: &'s Registry,
    ) -> Result<Vec<Self>, String> {
        let (lines, parts) = (Arc::new(Lines::of(source)), split(source, SPLIT_MARKER).into_iter());
        parts
            .map(|part| {
                File::parse_part((name, lines.clone()), (part.start, part.of(source)), registry)
            })
            .collect()
    }

    fn parse_part(
        (name, lines): (&'s str, Arc<Lines<'s>>),
        (start, source): (u32, &'s str),
        registry: &'s Registry,
    ) -> Result<Self, String> {
        let mlir = Mlir::new(source, registry);
        let render =
            |error: Diagnostic| Diagnostic { at: start + error.at, ..error }.render(name, &lines);
        let parse = |externs| mlir.parse_unsealed(ParseOptions { externs }).map_err(render);
        let module = parse(true)?;
        let (reader, lines) = (Reader::new(source, &module), lines.clone());
        let mut file = File { name, mlir, reader, module, lines, start };
        // A file's own function is not the extern of that name.
        if file.functions().iter().any(|it| registry.find_op(&format!("@{}", it.name)).is_some()) {
            file.module = parse(false)?;
        }
        let late = LateUses::of(file.code());
        late.resolve(&mut file.module.body);
        Ok(file)
    }

    pub(crate) fn code(&self) -> Code<'_> {
        Code { mlir: self.mlir, body: &self.module.body, reader: &self.reader }
    }

    pub(super) fn place(&self, origin: Text) -> Place {
        let at = Diagnostic::on_op(Severity::Error, self.mlir.source, origin, String::new()).at;
        let (line, column) = self.lines.position(self.start + at);
        Place { file: self.name.to_owned(), line, column }
    }

    pub(crate) fn functions(&self) -> Vec<Function<'_>> {
        self.contents().functions
    }

    /// An entry for what is written at `origin`, and is not checked.
    pub(super) fn unchecked(&self, name: String, origin: Text, why: String) -> Entry {
        let (place, verdict) = (Some(self.place(origin)), Verdict::Unsupported(why));
        Entry { name, place, verdict, notes: Vec::new() }
    }
}

impl Function<'_> {
    pub(crate) fn arguments(&self) -> Vec<plumb_ir::Value> {
        let entry = self.region.blocks.iter().take(1).flat_map(|block| &block.args);
        crate::walk::arguments(self.op).into_iter().chain(entry.copied()).collect()
    }

    pub(super) fn full_name(&self) -> String {
        let names: Vec<_> =
            self.around.path.iter().chain([&self.name]).map(|it| format!("@{it}")).collect();
        names.join("::")
    }

    /// Whether two declarations are alike, even if their types are not modelled, as a variadic one is not.
    pub(super) fn is_written_as(&self, other: &Function) -> bool {
        let [own, theirs] = [self, other].map(|it| it.file.describe(it.op, false));
        own.is_some()
            && own == theirs
            && self.around.path == other.around.path
            && self.around.attributes == other.around.attributes
    }

    /// The assumptions that the definitions of its ops name.
    pub(super) fn add_assumptions(&self, uses: &mut Uses) {
        each_op(self.region, &mut |op| {
            if let Op::Known(op) = op {
                uses.add_op(self.file.mlir.registry, op.op);
            }
        });
    }

    pub(super) fn place(&self) -> Place {
        self.file.place(self.op.origin)
    }
}

#[derive(Default)]
pub(super) struct Contents<'a> {
    pub functions: Vec<Function<'a>>,
    /// The functions with no body, but for the plain declarations of externs.
    pub declarations: Vec<Function<'a>>,
    /// The other ops and the modules, each with all that it says if that can be read.
    pub others: Vec<(&'a ForeignOp, Option<Description<'a>>)>,
    /// The known ops that are in no function.
    pub strays: Vec<Text>,
}

/// What two ops outside the functions share only if they are the same, and in the same modules.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Description<'a> {
    path: Vec<&'a str>,
    attributes: Attributes,
    op: Attribute,
}

/// What the modules around an op say.
#[derive(Clone, Default)]
pub(super) struct Surroundings<'a> {
    /// Their names.
    pub path: Vec<&'a str>,
    /// Their attributes that name a target's features, outermost first.
    pub targets: Vec<(Symbol, Symbol)>,
    pub attributes: Attributes,
    /// The ops of the innermost that have a name.
    pub symbols: Arc<FxHashMap<&'a str, &'a ForeignOp>>,
    /// An op among or in them that cannot be read.
    pub unreadable: Option<&'a ForeignOp>,
}

impl<'a> Surroundings<'a> {
    fn add_neighbour(&mut self, op: &'a ForeignOp, description: Option<Attribute>) {
        match description {
            Some(value) => self.attributes.add(Owner::Neighbour, &op.name, value),
            None => self.unreadable = Some(op),
        }
    }

    fn locate(&self, registry: &Registry, op: Attribute) -> Description<'a> {
        let of_modules = self.attributes.0.iter().filter(|(name, _)| name.0 == Owner::Module);
        let attributes =
            Attributes(of_modules.map(|(name, it)| (name.clone(), it.clone())).collect());
        Description {
            path: self.path.clone(),
            attributes: attributes.without_lowered(registry),
            op,
        }
    }
}

fn holds_function(op: &ForeignOp) -> bool {
    let mut found = false;
    let mut visit = |op: &Op| found |= matches!(op, Op::Foreign(op) if op.structure.function);
    regions(op).for_each(|region| each_op(region, &mut visit));
    found
}

impl File<'_> {
    pub(super) fn contents(&self) -> Contents<'_> {
        let mut contents = Contents::default();
        let mut pending = vec![(&self.module.body.region, Surroundings::default())];
        while let Some((region, mut around)) = pending.pop() {
            let (mut functions, mut modules, mut others) = (Vec::new(), Vec::new(), Vec::new());
            for op in region.blocks.iter().flat_map(|block| &block.ops) {
                match op {
                    Op::Known(op) => contents.strays.push(op.origin),
                    Op::Foreign(op) => match self.mlir.symbol(op).filter(|_| op.structure.function)
                    {
                        Some(name) if regions(op).count() <= 1 => {
                            let body = regions(op).find(|region| !region.blocks.is_empty());
                            functions.push((name, &**op, body.unwrap_or(EMPTY)));
                        }
                        _ if op.structure.symbol_table || holds_function(op) => modules.push(&**op),
                        _ => others.push(&**op),
                    },
                }
            }
            let named = others.iter().filter_map(|op| Some((self.mlir.symbol(op)?, *op)));
            around.symbols =
                Arc::new(named.chain(functions.iter().map(|it| (it.0, it.1))).collect());
            let names: FxHashSet<_> = functions.iter().map(|(name, ..)| *name).collect();
            // An extern means what its definition says only if its declaration adds nothing.
            let is_extern = |(name, _, body): &mut (&str, _, &Region)| {
                body.blocks.is_empty() && self.mlir.registry.find_op(&format!("@{name}")).is_some()
            };
            let externs = functions.extract_if(.., is_extern).map(|(_, op, _)| op);
            others.extend(externs.filter(|op| !self.is_plain(op)));
            for op in others {
                let description = self.describe(op, true);
                // What defines no symbol of its own, such as an execution mode, may bear on any function.
                if self.mlir.symbol(op).is_none_or(|name| names.contains(name)) {
                    around.add_neighbour(op, description.clone());
                }
                contents
                    .others
                    .push((op, description.map(|it| around.locate(self.mlir.registry, it))));
            }
            for op in modules {
                let inner = self.inside(op, &around);
                contents.others.extend(self.describe_module(op, &inner).map(|it| (op, it)));
                pending.extend(regions(op).map(|region| (region, inner.clone())));
            }
            let around = Arc::new(around);
            for (name, op, region) in functions {
                let is_declaration = region.blocks.is_empty();
                let list = if is_declaration {
                    &mut contents.declarations
                } else {
                    &mut contents.functions
                };
                list.push(Function { name, op, region, around: around.clone(), file: self });
            }
        }
        contents.functions.sort_by_key(|function| function.op.origin);
        contents.declarations.sort_by_key(|function| function.op.origin);
        contents.others.sort_by_key(|(op, _)| op.origin);
        contents
    }

    /// The attributes of `op` itself that name a target, and not those of an argument or inside another.
    pub(super) fn targets_of(&self, op: &ForeignOp) -> Vec<(Symbol, Symbol)> {
        let mut targets = op.target_attributes.clone();
        let is_own =
            |name: &str| self.reader.parts(op).is_some_and(|it| it.attributes.contains_key(name));
        let is_alone =
            |name| op.target_attributes.iter().filter(|(it, _)| *it == name).count() == 1;
        targets.retain(|(name, _)| is_own(name) && is_alone(*name));
        targets
    }

    fn is_plain(&self, declaration: &ForeignOp) -> bool {
        Properties::of_function(&self.reader, declaration).is_some_and(|own| {
            Attributes::default().with(own).0.keys().all(|name| name.1 == "sym_visibility")
        })
    }

    fn inside<'a>(&'a self, op: &'a ForeignOp, around: &Surroundings<'a>) -> Surroundings<'a> {
        let mut inner = around.clone();
        inner.path.extend(self.mlir.symbol(op));
        let mut own = Properties::default();
        if !op.structure.symbol_table || own.add_module(&self.reader, op).is_none() {
            inner.add_neighbour(op, self.describe(op, false));
        }
        let own = Attributes::default().with(own);
        inner.targets.extend(self.targets_of(op));
        // A module of a target's own dialect is emitted with just the features that it requires.
        let mut targets = self.mlir.registry.targets();
        let target = targets.find(|target| op.name.split('.').next() == Some(&target.name));
        let required = own.get(Owner::Module, "vce_triple").and_then(Attribute::text);
        let named = target.and_then(|target| target.attribute.as_deref()).zip(required);
        inner.targets.extend(named.map(|(name, text)| (symbol(name), symbol(text))));
        for (name, values) in own.0 {
            inner.attributes.0.entry(name).or_default().extend(values);
        }
        inner
    }

    /// What the other file must have of a module. One with no name may come and go around functions, each
    /// of which is compared with the attributes that it gives them.
    fn describe_module<'a>(
        &self,
        op: &ForeignOp,
        inner: &Surroundings<'a>,
    ) -> Option<Option<Description<'a>>> {
        let (has_code, mut own) = (holds_function(op), Properties::default());
        let is_read = op.structure.symbol_table && own.add_module(&self.reader, op).is_some();
        let own = Attributes::default().with(own);
        if self.mlir.symbol(op).is_none() && (has_code || is_read && own.0.is_empty()) {
            return None;
        }
        // A lowering may move code between a builtin module and one of a target's own dialect.
        let is_target = |dialect| self.mlir.registry.targets().any(|it| it.name == dialect);
        let name = match op.name.split_once('.') {
            None | Some(("builtin", _)) => "",
            Some((dialect, _)) if has_code && is_target(dialect) => "",
            _ => &op.name,
        };
        let kind =
            if is_read { Some(Attribute::Other(name.into())) } else { self.describe(op, false) };
        Some(kind.map(|kind| match has_code {
            true => inner.locate(self.mlir.registry, kind),
            false => Description { path: inner.path.clone(), attributes: own, op: kind },
        }))
    }

    /// A value that two ops share only if they are the same.
    pub(super) fn describe(&self, op: &ForeignOp, with_regions: bool) -> Option<Attribute> {
        let whole = || self.reader.expand(op.origin.of(self.mlir.source)).map(Attribute::Other);
        if with_regions && regions(op).any(|region| !region.blocks.is_empty()) {
            return whole();
        }
        if let Some(global) = self.global(op) {
            // The two forms spell its name differently.
            let mut attributes = global.attributes();
            attributes.remove("sym_name");
            let name = Token::Keyword(format!("{} {:?}", op.name, self.mlir.symbol(op)));
            return Some(Token::spell(&[name, Token::Dictionary(attributes)]));
        }
        let Some(mut parts) = self.reader.parts(op).as_deref().cloned() else {
            return whole();
        };
        parts.attributes.retain(|name, value| !attributes::is_default(name, value));
        for token in &mut parts.tokens {
            match token {
                Token::Type(ty) => *token = Token::Keyword(self.reader.expand(ty.text())?),
                Token::Value => return whole(),
                _ => {}
            }
        }
        let name = if parts.is_generic { format!("\"{}\"", op.name) } else { op.name.to_string() };
        parts.tokens.extend([Token::Keyword(name), Token::Dictionary(parts.attributes)]);
        Some(Token::spell(&parts.tokens))
    }
}
