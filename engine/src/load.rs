//! Puts one window of ops into the graph, rewriting each as it goes in.

use crate::builder::Driver;
use crate::graph::Provenance;
use crate::greedy::Greedy;
use crate::node::{Head, Ids, Node};
use crate::report::Message;
use crate::values::{Finished, Values};
use egg::Id;
use plumb_ir::{KnownOp, Meaning, Op, Scalar, Type, Value};
use rustc_hash::FxHashSet;

/// How many ops behind a value from an earlier window a pattern can see.
const IMPORT_DEPTH: u32 = 3;

const AFFINE_SYMBOL: &str = "an affine op takes it as a symbol";
pub(crate) const NAME_IS_FIXED: &str =
    "the name of a result, or of the value that it equals, may mean something else in places";
const EQUALS_EARLY_VALUE: &str =
    "it equals a value that is used above its definition, as it is itself";

#[derive(Default)]
pub(crate) struct Loaded {
    /// The classes that something outside the window uses.
    pub roots: Vec<Id>,
    /// The classes that nothing used, which a pass that does not clean up leaves in place.
    pub kept: Vec<Id>,
    /// By position, the known ops that keep their results whatever the graph made of them.
    held: Vec<(u32, Held)>,
}

pub(crate) enum Held {
    /// It is emitted as it is, for this reason.
    AsWritten(String),
    /// It is emitted as a copy of the op that it turned out to equal.
    CopyOf(Id),
}

impl Loaded {
    pub fn held(&self, position: u32) -> Option<&Held> {
        let index = self.held.binary_search_by_key(&position, |(at, _)| *at).ok()?;
        Some(&self.held[index].1)
    }
}

struct Loader<'a, 'e, 'b> {
    driver: &'a mut Greedy<'e>,
    values: &'a mut Values<'b>,
    finished: &'a Finished,
    loaded: Loaded,
    /// The classes that will be emitted under the name of a pinned value.
    named: FxHashSet<Id>,
    /// The classes of the values that the window does not define.
    outside: Vec<Id>,
}

pub(crate) fn load(
    driver: &mut Greedy<'_>,
    ops: &[Op],
    values: &mut Values<'_>,
    finished: &Finished,
) -> Loaded {
    let settings = driver.builder.run.settings;
    let (loaded, named, outside) = Default::default();
    let mut loader = Loader { driver, values, finished, loaded, named, outside };
    for (position, op) in ops.iter().enumerate() {
        if let Op::Known(op) = op {
            (loader.driver.builder.position, loader.driver.origin) = (position as u32, op.origin);
            loader.op(op);
            if loader.driver.builder.graph.has_grown_by(settings.constant_slack)
                && !settings.dump_graphs
            {
                loader.free_dead_constants(ops.split_at(position + 1));
            }
        }
    }
    loader.loaded
}

impl Loader<'_, '_, '_> {
    fn ty(&self, value: Value) -> Type {
        self.values.infos[value.0 as usize].ty.expect("a known op gives the types of its values")
    }

    #[cold]
    fn free_dead_constants(&mut self, (loaded, waiting): (&[Op], &[Op])) {
        let mut roots = [&self.outside[..], &self.loaded.roots, &self.loaded.kept].concat();
        let mut keep = |value: Value| roots.extend(self.values.classes.get(value));
        waiting.iter().for_each(|op| op.for_each_operand(&mut keep));
        for op in
            loaded.iter().filter_map(|op| if let Op::Known(op) = op { Some(op) } else { None })
        {
            op.results
                .iter()
                .copied()
                .filter(|it| self.values.survey.usage(*it).escapes)
                .for_each(&mut keep);
        }
        let builder = &mut self.driver.builder;
        roots.extend(builder.parts.values().flat_map(|parts| parts.iter()));
        // A lowering may need to match an op that it has lowered.
        if builder.run.pass.def.illegal.is_empty() {
            builder.graph.forget_superseded();
        }
        builder.graph.free_dead_constants(roots);
    }

    /// A tag that no other e-node has.
    fn unique_tag(&self) -> u32 {
        self.driver.builder.graph.len() as u32 + 1
    }

    fn node(&mut self, op: &KnownOp, result: usize, ty: Type, children: Ids, tag: u32) -> Node {
        let attrs = op.attributes.as_ref().map(|attrs| self.driver.builder.graph.add_attrs(attrs));
        Node {
            tag,
            ..Node::new(
                self.driver.builder.head(op.op, op.modes, result as u32, ty),
                attrs,
                children,
            )
        }
    }

    fn add(&mut self, node: Node, provenance: Provenance) -> Id {
        *self.driver.fuel() = self.driver.builder.run.settings.max_rewrites;
        self.driver.add(node, provenance).expect("no rewrite is in progress")
    }

    fn op(&mut self, op: &KnownOp) {
        let children = op.operands.map(|operand| self.operand(operand, IMPORT_DEPTH));
        if let Some(width) = self.driver.contexts.current().platform.unproved_index
            && (op
                .operands
                .iter()
                .chain(&op.results)
                .any(|it| self.ty(*it).elem() == Scalar::Index)
                || self.driver.builder.run.registry().op(op.op).names_index())
        {
            // Nothing was proved at that width, so its results are leaves to its users.
            let reason =
                format!("the data layout gives `index` {width} bits, and this pass does not");
            return self.leave_alone(op, &children, reason);
        }
        let is_pinned = |result: &Value| self.values.survey.usage(*result).is_pinned;
        // Only a lone result hands its name on.
        if self.values.survey.has_pinned && op.results.len() > 1 && op.results.iter().any(is_pinned)
        {
            return self.leave_alone(op, &children, NAME_IS_FIXED.into());
        }
        let (pass, position) = (&self.driver.builder.run.pass.def, self.driver.builder.position);
        let tag = if pass.cleanup { 0 } else { self.unique_tag() };
        let (mut classes, mut meaning) = (Ids::default(), None);
        let first_new = Id::from(self.driver.builder.graph.len());
        for (index, result) in op.results.iter().enumerate() {
            let node = self.node(op, index, self.ty(*result), children.clone(), tag);
            meaning = self.driver.builder.graph.head_by_id(node.head).meaning();
            classes.push(self.add(node, Provenance::Input));
        }
        let (graph, meaning) =
            (&self.driver.builder.graph, meaning.expect("a known op has a definition"));
        let usage = |result: &Value| self.values.survey.usage(*result);
        // A value that is used before it is defined could end up standing for itself.
        let could_loop = op.results.iter().zip(&classes).any(|(result, class)| {
            let oldest = graph.members(*class)[0];
            usage(result).is_early
                && graph.head(oldest).def.is_none()
                && usage(&Value(graph.node(oldest).tag)).is_early
        });
        // An affine op takes a constant as a symbol, but not a cast of one.
        let is_symbol = matches!(meaning, Meaning::Constant)
            && usage(&op.results[0]).must_stay_constant()
            && self.ty(op.results[0]).elem() == Scalar::Index
            && self.driver.builder.graph.cast_source(classes[0]).is_some();
        let keeps_names =
            self.values.survey.has_pinned && self.keeps_names(op, &classes, first_new);
        let stays = could_loop || is_symbol || keeps_names;
        if could_loop {
            self.keep_results(op, &children, &classes, EQUALS_EARLY_VALUE);
        } else if is_symbol {
            let text = format!("this constant is not lowered, since {AFFINE_SYMBOL}");
            let notes = vec!["lower the affine ops first".into()];
            self.driver.report.warnings.push(Message { origin: op.origin, text, notes });
            self.loaded.held.push((position, Held::AsWritten(AFFINE_SYMBOL.into())));
        } else if keeps_names {
            self.keep_results(op, &children, &classes, NAME_IS_FIXED);
        } else if usage(&op.results[0]).is_pinned {
            self.named.insert(self.driver.builder.graph.find(classes[0]));
        }
        for (result, &class) in op.results.iter().zip(&classes) {
            let usage = self.values.survey.usage(*result);
            if could_loop {
                continue;
            }
            self.values.classes.insert(*result, class);
            self.driver.builder.graph.class_mut(class).uses += usage.count;
            let is_dropped = pass.cleanup || pass.reconcile && matches!(meaning, Meaning::Cast);
            if usage.escapes && !stays {
                self.loaded.roots.push(class);
            } else if usage.count == 0 && !is_dropped && !stays {
                self.loaded.kept.push(class);
            }
        }
    }

    /// Whether replacing the results of `op` by `classes` would take a pinned value's name away, or put it
    /// in a new place. A result hands its name on only to a class that is made in its place.
    fn keeps_names(&self, op: &KnownOp, classes: &[Id], first_new: Id) -> bool {
        let (graph, survey) = (&self.driver.builder.graph, &self.values.survey);
        op.results.iter().zip(classes).any(|(result, class)| {
            let (usage, oldest) = (survey.usage(*result), graph.members(*class)[0]);
            let is_pinned_class = match graph.head(oldest).def {
                None => survey.usage(Value(graph.node(oldest).tag)).is_pinned,
                Some(_) => self.named.contains(&graph.find(*class)),
            };
            usage.is_pinned && (oldest < first_new || !self.is_lone_result(*class))
                || usage.escapes && is_pinned_class
        })
    }

    /// Has the results of `op`, which equal `classes`, defined in its place.
    fn keep_results(&mut self, op: &KnownOp, children: &[Id], classes: &[Id], reason: &str) {
        match self.class_to_copy(op, classes) {
            Some(class) => {
                self.loaded.held.push((self.driver.builder.position, Held::CopyOf(class)));
                self.loaded.roots.push(class);
            }
            None => self.leave_alone(op, children, reason.into()),
        }
    }

    /// Has `op` emitted as it is, which is an error if it is illegal.
    fn leave_alone(&mut self, op: &KnownOp, children: &[Id], reason: String) {
        let run = self.driver.builder.run;
        if run.pass.def.is_illegal(&run.registry().op(op.op).name) {
            self.values.reasons.insert(op.results[0], vec![reason.clone()]);
        }
        self.loaded.held.push((self.driver.builder.position, Held::AsWritten(reason)));
        self.loaded.roots.extend(children);
    }

    /// A class whose op can define the name of the one result of `op`. If the result has become another value, and `op`
    /// may not stay, that is a cast to the same type.
    fn class_to_copy(&mut self, op: &KnownOp, classes: &[Id]) -> Option<Id> {
        let (&[mut class], run) = (classes, self.driver.builder.run) else { return None };
        if !self.is_lone_result(class) && run.pass.def.is_illegal(&run.registry().op(op.op).name) {
            let ty = self.ty(op.results[0]);
            class = self.driver.builder.add_cast(class, ty);
        }
        self.is_lone_result(class).then_some(class)
    }

    fn is_lone_result(&self, class: Id) -> bool {
        let graph = &self.driver.builder.graph;
        let is_lone = |id: &Id| graph.head(*id).def.is_some_and(|def| def.results.len() == 1);
        graph.members(class).iter().all(is_lone)
    }

    #[inline(always)]
    fn operand(&mut self, written: Value, depth: u32) -> Id {
        match self.values.classes.get(written) {
            Some(class) => self.driver.builder.graph.find(class),
            None => self.first_use(written, depth),
        }
    }

    #[inline(never)]
    fn first_use(&mut self, written: Value, depth: u32) -> Id {
        let value = self.values.resolve(written);
        let class = match self.values.classes.get(value) {
            Some(class) => self.driver.builder.graph.find(class),
            None => {
                let constants = &self.values.constants;
                let constant = constants.get(&written).or_else(|| constants.get(&value)).cloned();
                self.outside(value, constant.as_ref(), depth)
            }
        };
        self.outside.push(class);
        // An early use is a leaf, and must not hide the op that defines the value later on.
        if !self.values.survey.usage(value).is_early {
            self.values.classes.insert(value, class);
        }
        class
    }

    /// The class of a value that the window does not define, and that `constant` makes, if any.
    fn outside(&mut self, value: Value, constant: Option<&KnownOp>, depth: u32) -> Id {
        let ty = self.ty(value);
        if let Some(op) = constant.filter(|op| op.attributes.is_some()) {
            let node = self.node(op, 0, ty, Ids::default(), 0);
            let head = *self.driver.builder.graph.head_by_id(node.head);
            // Lowering the constant again here spares a cast of it.
            if head.is_illegal && head.has_rules {
                let class = self.add(node, Provenance::Engine);
                if self.driver.builder.graph.cast_source(class).is_some() {
                    return class;
                }
            }
        }
        let place = self.values.places.get(value).filter(|_| depth > 0);
        let definition = place.and_then(|place| self.finished.op_at(place));
        let children: Ids = definition
            .iter()
            .flat_map(|op| &op.operands)
            .map(|operand| self.operand(*operand, depth - 1))
            .collect();
        let leaf = Node {
            tag: value.0,
            ..Node::new(self.driver.builder.head(Head::UNMATCHED, 0, 0, ty), None, Ids::default())
        };
        let (leaf, is_new) = self.driver.builder.insert(leaf, Provenance::Input);
        if let Some(op) = definition.or(constant).filter(|_| is_new) {
            let result = op.results.iter().position(|result| *result == value).unwrap_or(0);
            let node = self.node(op, result, ty, children, self.unique_tag());
            let (imported, _) = self.driver.builder.insert(node, Provenance::Import);
            self.driver.builder.graph.union(leaf, imported);
        }
        let graph = &mut self.driver.builder.graph;
        graph.class_mut(leaf).uses = self.values.survey.usage(value).count;
        if let Some(attrs) = constant.and_then(|op| op.attributes.as_ref()) {
            graph.class_mut(leaf).constant = Some(graph.add_attrs(attrs));
        }
        graph.find(leaf)
    }
}
