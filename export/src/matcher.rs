//! A rule's checked tree of tests, as nested `if`s.

use crate::symbols::Symbols;
use crate::text::Code;
use itertools::Itertools;
use plumb_codegen::{Binding, Leaf, Matcher, Place, Test, Want};
use plumb_ir::{Modes, OpKey, PatternKind, Rule};
use std::collections::BTreeMap;

/// The variables that a place in the tree sees.
#[derive(Clone, Default)]
struct Scope {
    ops: BTreeMap<Place, (String, OpKey)>,
    chains: BTreeMap<Place, (String, Vec<Want>)>,
    values: BTreeMap<Place, String>,
}

struct Printer<'a> {
    symbols: &'a Symbols<'a>,
    rule: &'a Rule,
    nodes: &'a [String],
    code: Code,
    ops: usize,
    values: usize,
}

/// Prints into `code` the body of a function of the `Match` `m`.
pub fn print(
    symbols: &Symbols<'_>,
    rule: &Rule,
    nodes: &[String],
    code: Code,
) -> Result<Code, String> {
    let tree = Matcher::new(symbols.registry, &[(0, rule)]).map_err(|error| error.to_string())?;
    let mut printer = Printer { symbols, rule, nodes, code, ops: 0, values: 0 };
    printer.tree(&tree, Scope::default());
    Ok(printer.code)
}

impl Printer<'_> {
    fn tree(&mut self, tree: &Matcher, mut scope: Scope) {
        tree.leaves.iter().for_each(|leaf| self.leaf(leaf, &mut scope));
        for (test, below) in &tree.branches {
            let (head, inner) = self.test(test, &mut scope);
            head.iter().for_each(|head| self.code.open(head));
            self.tree(below, inner);
            head.iter().for_each(|_| self.code.close(""));
        }
    }

    /// The value at a place, if the op or the chain above it has been matched.
    fn expression(scope: &Scope, place: &[usize]) -> Option<String> {
        let Some((operand, above)) = place.split_last() else {
            return Some(format!("{}.value()", scope.ops.get(place)?.0));
        };
        let user =
            scope.chains.get(above).map(|it| &it.0).or(scope.ops.get(above).map(|it| &it.0))?;
        Some(format!("{user}.operand({operand})"))
    }

    fn value(&mut self, scope: &mut Scope, place: &Place) -> String {
        if !scope.values.contains_key(place) {
            let expression = Self::expression(scope, place).expect("the tree was checked");
            self.code.line(format!("Value v{} = {expression};", self.values));
            scope.values.insert(place.clone(), format!("v{}", self.values));
            self.values += 1;
        }
        scope.values[place].clone()
    }

    /// Declares what a test needs. Returns the statement that makes it, and the scope inside that.
    fn test(&mut self, test: &Test, scope: &mut Scope) -> (Option<String>, Scope) {
        let condition = match test {
            Test::Op(place, op) => {
                let name = format!("op{}", self.ops);
                self.ops += 1;
                // A pattern is tried only on the op that it names as its root.
                let found = match place.is_empty() {
                    true => "m.root()".to_owned(),
                    false => format!(
                        "m.definedBy({}, {})",
                        self.value(scope, place),
                        self.symbols.op(*op)
                    ),
                };
                self.code.line(format!("MatchedOp {name} = {found};"));
                let mut inner = scope.clone();
                inner.ops.insert(place.clone(), (name.clone(), *op));
                return ((!place.is_empty()).then(|| format!("if ({name})")), inner);
            }
            Test::Operands(place, wants) => return self.chain(place, wants, scope),
            Test::Modes { place, mask, value } => {
                let (name, op) = &scope.ops[place];
                self.code.comment("//", &self.spell_modes(*op, *mask, *value));
                format!("{name}.hasModes({mask:#x}, {value:#x})")
            }
            Test::Result(place, result) => format!("{}.result == {result}", scope.ops[place].0),
            Test::Constant(place) => format!("m.isConstant({})", self.value(scope, place)),
            Test::Same(one, other) => {
                format!("m.isSame({}, {})", self.value(scope, one), self.value(scope, other))
            }
        };
        (Some(format!("if ({condition})")), scope.clone())
    }

    fn spell_modes(&self, op: OpKey, mask: Modes, value: Modes) -> String {
        let tested = self.symbols.registry.op(op).fields.iter().filter(|it| it.mask() & mask != 0);
        let mut words = tested.map(|field| match field.get(value).checked_sub(1) {
            Some(case) => field.cases.get(case as usize).unwrap_or(&field.name).clone(),
            None => format!("!{}", field.name),
        });
        format!("[{}]", words.join(", "))
    }

    fn chain(
        &mut self,
        place: &Place,
        wants: &[Want],
        scope: &mut Scope,
    ) -> (Option<String>, Scope) {
        let op = scope.ops[place].0.clone();
        let name = format!("chain{}", self.ops);
        self.ops += 1;
        self.code.line(format!("Chain {name}(m, {op});"));
        for want in wants {
            let call = match want {
                Want::Op(op) => format!("wantOp({})", self.symbols.op(*op)),
                Want::Constant => "wantConstant()".into(),
                Want::Same(first) => match first.split_last() {
                    Some((earlier, above)) if above == place => {
                        format!("wantSameAsWant({earlier})")
                    }
                    Some((_, above)) if self.is_known(scope, above) => {
                        format!("wantSame({})", self.value(scope, first))
                    }
                    _ => "wantCertain()".into(),
                },
                Want::Certain => "wantCertain()".into(),
                Want::Any => "wantAny()".into(),
                Want::Rest => "wantRest()".into(),
            };
            self.code.line(format!("{name}.{call};"));
        }
        let mut inner = scope.clone();
        inner.chains.insert(place.clone(), (name.clone(), wants.to_vec()));
        (Some(format!("while ({name}.next())")), inner)
    }

    /// Whether the operands of the op at `place` have their places yet.
    fn is_known(&self, scope: &Scope, place: &[usize]) -> bool {
        let is_plain = |(_, op): &(String, OpKey)| !self.symbols.registry.op(*op).is_chain();
        scope.chains.contains_key(place) || scope.ops.get(place).is_some_and(is_plain)
    }

    fn leaf(&mut self, leaf: &Leaf, scope: &mut Scope) {
        let (rule, registry) = (self.rule, self.symbols.registry);
        for (node, binding) in leaf.bindings.iter().enumerate() {
            let (method, arguments) = match binding {
                Binding::Op(place) => match rule.attr_at(registry, node) {
                    Some(attr) => ("bindAttribute", format!("{}, {attr}", scope.ops[place].0)),
                    None => ("bindOp", scope.ops[place].0.clone()),
                },
                Binding::Prefix(place, wants) => {
                    ("bindPrefix", format!("{}, {wants}", scope.chains[place].0))
                }
                Binding::Value(place) => {
                    let is_container = (rule.pattern.iter())
                        .any(|it| matches!(it.kind, PatternKind::Narrow(inner) if inner == node));
                    let rest = place.split_last().and_then(|(want, above)| {
                        let (name, wants) = scope.chains.get(above)?;
                        (wants[*want] == Want::Rest).then(|| format!("{name}, {want}"))
                    });
                    let value = scope.values.get(place).cloned().or(Self::expression(scope, place));
                    let value = value.expect("the tree was checked");
                    match rest {
                        Some(rest) => ("bindRest", rest),
                        None if is_container => ("bindContainer", value),
                        None => ("bindValue", value),
                    }
                }
            };
            self.code.line(format!("m.{method}({}, {arguments});", self.nodes[node]));
        }
        self.code.line(format!("m.offer(/*swaps=*/{:#x});", leaf.swaps));
    }
}
