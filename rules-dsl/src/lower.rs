//! From syntax trees to the rule IR: tables are expanded and names are resolved.

mod both_ways;
mod call;
mod classes;
mod declared;
mod expr;
mod helper;
mod inspect;
mod library;
mod mode;
mod named_loops;
mod names;
mod op;
mod op_syntax;
mod options;
mod pass;
mod pattern;
mod rests;
mod role;
mod rule;
mod sets;
mod signature;
mod signature_checks;
mod structure;
mod table;
mod target;

use crate::syntax::{self, Kind, Node};
use crate::{Assumption, DefinitionKind, Diagnostic, Example, Program, Sources};
use library::Defined;
use names::Names;
use plumb_ir::{FnKey, OpKey, OptionDef, Registry, Span};
use rustc_hash::{FxHashMap, FxHashSet};
use table::Item;

/// The fault has been reported.
#[derive(Clone, Copy, Debug)]
struct Reported;

type Result<T> = std::result::Result<T, Reported>;

struct Lowerer<'t, 's> {
    names: Names<'t, 's>,
    diagnostics: Vec<Diagnostic>,
    /// Each helper that has been begun, by the span of its name: its key and depth, once it is done.
    helpers: FxHashMap<Span, Option<Result<(FnKey, usize)>>>,
    /// The ops, and the types after a `!`, whose definitions have faults, which their users need not report again.
    faulty_ops: FxHashSet<String>,
    /// The cases of every enum.
    cases: FxHashSet<String>,
    /// The options that the expression being lowered can name.
    options: Vec<OptionDef>,
    defined: Defined,
    examples: Vec<Example>,
    structure_names: Vec<String>,
}

/// `imports` lists, for each file, those that it imports.
pub(crate) fn lower(
    sources: Sources,
    imports: Vec<Vec<u32>>,
    mut diagnostics: Vec<Diagnostic>,
) -> Program {
    let mut items = Vec::new();
    for (file, source) in sources.0.iter().enumerate() {
        match syntax::parse(file as u32, &source.text) {
            Ok(tree) => table::collect(tree.children, &mut items, &mut diagnostics),
            Err(first) => diagnostics.extend(syntax::all_errors(&source.text, first)),
        }
    }
    let mut lowerer = Lowerer {
        names: Names::new(&sources, &imports),
        diagnostics: Vec::new(),
        helpers: FxHashMap::default(),
        faulty_ops: FxHashSet::default(),
        cases: FxHashSet::default(),
        options: Vec::new(),
        defined: Defined::default(),
        examples: Vec::new(),
        structure_names: Vec::new(),
    };
    lowerer.lower_items(&items);
    // With a file unread, most other faults would be its missing names.
    if diagnostics.is_empty() {
        diagnostics = lowerer.diagnostics;
    }
    diagnostics.sort();
    diagnostics.dedup();
    let (library, fingerprints) = lowerer.defined.into_library();
    let assumptions = items.iter().filter(|item| item.node.kind == Kind::assumption);
    Program {
        registry: Registry::of(library.clone()),
        library,
        fingerprints,
        assumptions: assumptions.map(|item| assumption(&item.node)).collect(),
        examples: lowerer.examples,
        structure_names: lowerer.structure_names,
        definitions: lowerer.names.definitions,
        references: lowerer.names.references,
        diagnostics,
        imports,
        sources,
    }
}

fn assumption(node: &Node<'_>) -> Assumption {
    let (name, reason) = (node.get(Kind::name), node.get(Kind::string).unquoted());
    let reason = reason.split_whitespace().collect::<Vec<_>>().join(" ");
    Assumption { name: name.text.to_owned(), reason, span: name.span }
}

impl<'t, 's> Lowerer<'t, 's> {
    fn report(&mut self, diagnostic: Diagnostic) -> Reported {
        self.diagnostics.push(diagnostic);
        Reported
    }

    fn fail<T>(&mut self, span: Span, message: impl Into<String>) -> Result<T> {
        Err(self.report(Diagnostic::error(span, message)))
    }

    fn advise(
        &mut self,
        span: Span,
        message: impl Into<String>,
        help: impl Into<Option<String>>,
    ) -> Reported {
        self.report(Diagnostic::error(span, message).with_help(help))
    }

    /// The one clause that starts with `keyword`, if there is one.
    fn only_clause<'n>(
        &mut self,
        node: &'n Node<'s>,
        keyword: Kind,
    ) -> Result<Option<&'n Node<'s>>> {
        let mut found = node.clauses(keyword);
        let first = found.next();
        match found.next() {
            Some(second) => {
                self.fail(second.span, format!("`{}` is given twice", second.children[0].text))
            }
            None => Ok(first),
        }
    }

    /// Lowers each node, and reports the faults of all of them.
    fn each<'n, T>(
        &mut self,
        nodes: impl IntoIterator<Item = &'n Node<'s>>,
        mut lower: impl FnMut(&mut Self, &'n Node<'s>) -> Result<T>,
    ) -> Result<Vec<T>>
    where
        's: 'n,
    {
        nodes.into_iter().map(|node| lower(self, node)).collect::<Vec<_>>().into_iter().collect()
    }

    /// Each step needs only the results of those before it.
    fn lower_items(&mut self, items: &'t [Item<'s>]) {
        let of_kind = |kinds: &'static [Kind]| {
            items.iter().filter(move |item| kinds.contains(&item.node.kind))
        };
        items.iter().for_each(|item| self.declare(item));
        of_kind(&[Kind::type_def]).for_each(|item| self.define_type(item));
        let ops: Vec<_> = of_kind(&[Kind::op, Kind::extern_op])
            .filter(|item| self.declare_op(item, items))
            .collect();
        ops.iter().for_each(|item| self.define_op(item, items));
        for item in of_kind(&[Kind::function, Kind::lemma]) {
            let _ = self.helper(&item.node);
        }
        self.drop_users_of_faulty_ops();
        of_kind(&[Kind::structure]).for_each(|item| _ = self.structure(item));
        of_kind(&[Kind::target]).for_each(|item| self.target(&item.node));
        if self.defined.targets.iter().any(|target| target.name == plumb_ir::DEFAULT_TARGET) {
            of_kind(&[Kind::pass, Kind::pass_line]).for_each(|item| self.pass_item(item));
            of_kind(&[Kind::rule, Kind::transfer]).for_each(|item| self.add_rule(item));
        } else {
            self.defined.ops.clear();
            self.report(Diagnostic::error(
                None,
                "the built-in dialects do not define the target `builtin`",
            ));
        }
    }

    fn declare(&mut self, item: &'t Item<'s>) {
        let kind = match item.node.kind {
            Kind::function => DefinitionKind::Helper,
            Kind::lemma => DefinitionKind::Lemma,
            Kind::type_def => DefinitionKind::Type,
            Kind::type_alias => DefinitionKind::TypeSet,
            Kind::assumption => DefinitionKind::Assumption,
            Kind::mode => DefinitionKind::Mode,
            Kind::target => DefinitionKind::Target,
            _ => return,
        };
        let name = item.node.get(Kind::name).text;
        let name = match kind {
            DefinitionKind::Mode => format!("{}.{name}", item.owner),
            DefinitionKind::Type => declared::type_name(item),
            _ => name.to_owned(),
        };
        if item.node.has(Kind::ENUM) {
            let cases = item.node.find(Kind::cases).into_iter().flat_map(|cases| &cases.children);
            self.cases.extend(cases.map(|case| case.get(Kind::name).text.to_owned()));
        }
        if let Err(diagnostic) = self.names.define(kind, name, &item.node) {
            self.report(diagnostic);
        }
    }

    /// Keeps the library closed: nothing in it names an op that was left out.
    fn drop_users_of_faulty_ops(&mut self) {
        if self.faulty_ops.is_empty() {
            return;
        }
        let faulty: FxHashSet<_> = self.faulty_ops.iter().map(|name| OpKey::of(name)).collect();
        self.defined.ops.retain(|_, def| !faulty.contains(&def.key()));
        for def in self.defined.ops.values_mut() {
            def.constants.retain(|constant| !faulty.contains(constant));
            def.packed = def.packed.filter(|(_, by)| !faulty.contains(by));
        }
        let builds_faulty = |(key, _): &(FnKey, usize)| {
            inspect::builds_any(&self.defined.functions, &self.defined.functions[key].body, &|op| {
                faulty.contains(&op)
            })
        };
        for state in self
            .helpers
            .values_mut()
            .filter(|state| matches!(state, Some(Ok(done)) if builds_faulty(done)))
        {
            *state = Some(Err(Reported));
        }
    }
}
