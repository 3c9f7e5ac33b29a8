//! From syntax trees to the rule IR: tables are expanded and names are resolved.

mod expr;
mod names;
mod op;
mod op_syntax;
mod pattern;
mod rule;
mod sets;
mod table;
mod target;

use crate::syntax::{self, Kind, Node};
use crate::{
    Assumption, DefinitionKind, Diagnostic, Example, Fingerprint, Program, Sources, parametric,
};
use names::Names;
use plumb_ir::{
    Entry, FnDef, FnKey, Library, OpDef, OpKey, Outcome, PassDef, Registry, Rule, Span, Structure,
    TargetDef,
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use std::sync::Arc;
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
    functions: BTreeMap<FnKey, FnDef>,
    ops: BTreeMap<String, OpDef>,
    /// The ops whose definitions have faults, which their users need not report again.
    faulty_ops: FxHashSet<String>,
    cases: FxHashSet<String>,
    structures: Vec<(OpKey, Structure)>,
    targets: Vec<TargetDef>,
    passes: Vec<PassDef>,
    rules: Vec<Rule>,
    examples: Vec<Example>,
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
    // With a file unread, most other faults would be its missing names.
    let unread = diagnostics.len();
    let mut lowerer = Lowerer::new(Names::new(&sources, &imports), diagnostics);
    let assumptions = lowerer.lower_items(&items);
    let Lowerer {
        names,
        mut diagnostics,
        functions,
        ops,
        structures,
        targets,
        passes,
        rules,
        examples,
        ..
    } = lowerer;
    if unread > 0 {
        diagnostics.truncate(unread);
    }
    diagnostics.sort();
    diagnostics.dedup();
    let (definitions, references) = (names.definitions, names.references);

    let mut ops: Vec<_> = ops.into_values().collect();
    ops.sort_by_key(|def| def.span);
    let digests: FxHashMap<_, _> =
        ops.iter().map(|def| (def.key(), Fingerprint::of_op(def))).collect();
    let target_entry = |def: TargetDef| Entry {
        key: def.name.clone(),
        digest: Fingerprint::of(&def).short(),
        def: def.into(),
    };
    let definitions_only = Arc::new(Library {
        ops: ops
            .into_iter()
            .map(|def| Entry {
                key: def.key(),
                digest: digests[&def.key()].short(),
                def: def.into(),
            })
            .collect(),
        functions: functions
            .into_iter()
            .map(|(key, def)| Entry { key, digest: key.0, def: def.into() })
            .collect(),
        targets: targets.into_iter().map(target_entry).collect(),
        structures,
        passes,
        ..Library::default()
    });
    let (library, fingerprints) = add_rules(definitions_only, rules, &digests);
    let registry = Registry::of(library.clone());
    Program {
        sources,
        imports,
        diagnostics,
        library,
        registry,
        fingerprints,
        assumptions,
        examples,
        definitions,
        references,
    }
}

fn add_rules(
    library: Arc<Library>,
    mut rules: Vec<Rule>,
    ops: &FxHashMap<OpKey, Fingerprint>,
) -> (Arc<Library>, Vec<Fingerprint>) {
    let registry = Registry::of(library.clone());
    let fingerprint = |rule: &mut Rule| {
        rule.parametric = parametric::is_parametric(&registry, rule);
        let target = library
            .targets
            .iter()
            .find(|target| target.key == rule.target)
            .map_or(0, |target| target.digest);
        Fingerprint::of_rule(&registry, ops, target, rule)
    };
    let fingerprints: Vec<_> = rules.iter_mut().map(fingerprint).collect();
    drop(registry);
    let mut library = Arc::into_inner(library).expect("the registry is gone");
    library.transfers = (0..rules.len())
        .filter(|&index| matches!(rules[index].outcome, Outcome::Facts(_)))
        .collect();
    let entry = |(rule, fingerprint): (Rule, &Fingerprint)| Entry {
        key: rule.root().op,
        digest: fingerprint.short(),
        def: rule.into(),
    };
    library.rules = rules.into_iter().zip(&fingerprints).map(entry).collect();
    (Arc::new(library), fingerprints)
}

impl<'t, 's> Lowerer<'t, 's> {
    fn new(names: Names<'t, 's>, diagnostics: Vec<Diagnostic>) -> Self {
        let (
            helpers,
            functions,
            ops,
            faulty_ops,
            cases,
            structures,
            targets,
            passes,
            rules,
            examples,
        ) = Default::default();
        Lowerer {
            names,
            diagnostics,
            helpers,
            functions,
            ops,
            faulty_ops,
            cases,
            structures,
            targets,
            passes,
            rules,
            examples,
        }
    }

    fn report(&mut self, diagnostic: Diagnostic) -> Reported {
        self.diagnostics.push(diagnostic);
        Reported
    }

    fn fail<T>(&mut self, span: Span, message: impl Into<String>) -> Result<T> {
        Err(self.report(Diagnostic::error(span, message)))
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
    fn lower_items(&mut self, items: &'t [Item<'s>]) -> Vec<Assumption> {
        let of_kind = |kinds: &'static [Kind]| {
            items.iter().filter(move |item| kinds.contains(&item.node.kind))
        };
        items.iter().for_each(|item| self.declare(item));
        let ops: Vec<_> = of_kind(&[Kind::op, Kind::extern_op])
            .filter(|item| self.declare_op(item, items))
            .collect();
        ops.iter().for_each(|item| self.define_op(item, items));
        for item in of_kind(&[Kind::function]) {
            let _ = self.helper(&item.node);
        }
        self.drop_users_of_faulty_ops();
        of_kind(&[Kind::structure]).for_each(|item| self.structure(item));
        of_kind(&[Kind::target]).for_each(|item| self.target(&item.node));
        if self.targets.iter().any(|target| target.name == plumb_ir::DEFAULT_TARGET) {
            of_kind(&[Kind::pass, Kind::pass_line]).for_each(|item| self.pass_item(item));
            of_kind(&[Kind::rule, Kind::transfer]).for_each(|item| self.add_rule(item));
        } else {
            self.ops.clear();
            self.report(Diagnostic::error(
                None,
                "the built-in dialects do not define the target `builtin`",
            ));
        }
        let assumption = |item: &Item<'_>| {
            let (name, reason) =
                (item.node.get(Kind::name), item.node.get(Kind::string).unquoted());
            Assumption {
                name: name.text.to_owned(),
                reason: reason.split_whitespace().collect::<Vec<_>>().join(" "),
                span: name.span,
            }
        };
        of_kind(&[Kind::assumption]).map(assumption).collect()
    }

    fn declare(&mut self, item: &'t Item<'s>) {
        let kind = match item.node.kind {
            Kind::function => DefinitionKind::Helper,
            Kind::type_alias => DefinitionKind::TypeSet,
            Kind::assumption => DefinitionKind::Assumption,
            Kind::mode => DefinitionKind::Mode,
            Kind::target => DefinitionKind::Target,
            _ => return,
        };
        let name = item.node.get(Kind::name).text;
        let name = if kind == DefinitionKind::Mode {
            format!("{}.{name}", item.owner)
        } else {
            name.to_owned()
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
        self.ops.retain(|_, def| !faulty.contains(&def.key()));
        for def in self.ops.values_mut() {
            def.constants.retain(|constant| !faulty.contains(constant));
            def.packed = def.packed.filter(|(_, by)| !faulty.contains(by));
        }
        let builds_faulty = |(key, _): &(FnKey, usize)| {
            expr::builds_any(&self.functions, &self.functions[key].body, &|op| faulty.contains(&op))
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
