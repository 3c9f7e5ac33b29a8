//! The clauses that choose a rule's body, as `if`s.

use crate::symbols::Symbols;
use crate::text::Code;
use itertools::Itertools;
use plumb_codegen::{Clause, Compiled, Condition, Subject, Width};
use plumb_ir::{TypeClass, TypeSet};

/// A sum of the widths of nodes, as an `int`.
pub fn width(width: &Width, nodes: &[String]) -> String {
    let term = |&(node, factor): &(usize, i64)| match factor.abs() {
        1 => (factor, format!("d.width({})", nodes[node])),
        size => (factor, format!("{size} * d.width({})", nodes[node])),
    };
    let offset = (width.offset != 0 || width.factors.is_empty())
        .then(|| (width.offset, width.offset.abs().to_string()));
    let terms = width.factors.iter().map(term).chain(offset).sorted_by_key(|(sign, _)| *sign < 0);
    let signed = terms.enumerate().map(|(at, (sign, text))| match (at, sign < 0) {
        (0, false) => text,
        (0, true) => format!("-{text}"),
        (_, false) => format!(" + {text}"),
        (_, true) => format!(" - {text}"),
    });
    signed.collect()
}

/// A condition as any, or else all, of some tests.
struct Tests {
    is_any: bool,
    tests: Vec<String>,
}

struct Printer<'a, 'r> {
    symbols: &'a mut Symbols<'r>,
    nodes: &'a [String],
    call: &'a dyn Fn(&Clause) -> String,
    code: Code,
    variables: usize,
}

/// Prints into `code` the body of a function of the `Draft` `d`. `call` gives the call of a clause's body.
pub fn print(
    symbols: &mut Symbols<'_>,
    compiled: &Compiled,
    nodes: &[String],
    call: &dyn Fn(&Clause) -> String,
    code: Code,
) -> Code {
    let mut printer = Printer { symbols, nodes, call, code, variables: 0 };
    for condition in &compiled.common {
        let test = printer.condition(condition);
        let negated = match test.strip_prefix('!') {
            _ if !is_primary(test.trim_start_matches('!')) => format!("!({test})"),
            Some(positive) => positive.to_owned(),
            None => format!("!{test}"),
        };
        printer.code.when(&negated, "return false;");
    }
    let clauses = Vec::from_iter(compiled.clauses.iter().map(|it| (&it.conditions[..], it)));
    if !printer.choose(&clauses) {
        printer.code.line("return false;");
    }
    printer.code
}

/// Whether an expression has no operator outside its brackets.
fn is_primary(expression: &str) -> bool {
    let mut depth = 0;
    expression.chars().all(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        c != ' ' || depth > 0
    })
}

impl Printer<'_, '_> {
    /// Tests once each condition that several clauses start with. Returns whether every path returns.
    fn choose(&mut self, clauses: &[(&[Condition], &Clause)]) -> bool {
        if let Some((_, clause)) = clauses.iter().find(|(left, _)| left.is_empty()) {
            self.code.line(format!("return {};", (self.call)(clause)));
            return true;
        }
        for first in clauses.iter().map(|(left, _)| &left[0]).unique() {
            let group = clauses.iter().filter(|(left, _)| left[0] == *first);
            let mut group = Vec::from_iter(group.map(|(left, clause)| (&left[1..], *clause)));
            let mut test = self.condition(first);
            while let Ok(Some(next)) = group.iter().map(|(left, _)| left.first()).all_equal_value()
                && let [only] = &self.tests(next).tests[..]
                && !test.contains("||")
                && self.code.fits(&format!("if ({test} && {only}) {{"))
            {
                test = format!("{test} && {only}");
                group.iter_mut().for_each(|(left, _)| *left = &left[1..]);
            }
            match group.iter().find(|(left, _)| left.is_empty()) {
                Some((_, clause)) => {
                    self.code.when(&test, &format!("return {};", (self.call)(clause)))
                }
                None => {
                    self.code.open(format!("if ({test})"));
                    self.choose(&group);
                    self.code.close("");
                }
            }
        }
        false
    }

    /// An expression for a condition. One that is long is first gathered in a variable.
    fn condition(&mut self, condition: &Condition) -> String {
        let Tests { is_any, tests } = self.tests(condition);
        let joined = tests.join(if is_any { " || " } else { " && " });
        match &tests[..] {
            [] => (!is_any).to_string(),
            [_] => joined,
            _ if self.code.fits(&format!("if (!({joined})) {{")) => joined,
            [first, others @ ..] => {
                let name = format!("holds{}", self.variables);
                self.variables += 1;
                self.code.line(format!("bool {name} = {first};"));
                for test in others {
                    self.code.line(format!("{name} {}= {test};", if is_any { '|' } else { '&' }));
                }
                name
            }
        }
    }

    fn tests(&mut self, condition: &Condition) -> Tests {
        let (nodes, symbols) = (self.nodes, &mut *self.symbols);
        let not = |holds: &bool| if *holds { "" } else { "!" };
        let one = match condition {
            Condition::Elem(Subject::Node(node), set) => {
                format!("d.is({}, {})", nodes[*node], symbols.types(set))
            }
            Condition::Elem(Subject::TypeParameter(node, index), set) => {
                format!("d.isParameter({}, {index}, {})", nodes[*node], symbols.types(set))
            }
            Condition::Opaque(node, excluded) => {
                let mut tests = vec![format!("d.isOpaque({})", nodes[*node])];
                if !excluded.is_empty() {
                    let set = TypeSet(excluded.iter().copied().map(TypeClass::Declared).collect());
                    tests.push(format!("!d.is({}, {})", nodes[*node], symbols.types(&set)));
                }
                return Tests { is_any: false, tests };
            }
            Condition::SameElem(one, other) => {
                format!("d.sameElem({}, {})", nodes[*one], nodes[*other])
            }
            Condition::Widths(sum, ranges) => {
                let (sum, limit) = (width(sum, nodes), i64::from(i32::MAX));
                let tests = ranges.iter().map(|range| {
                    match [range.start(), range.end()].map(|end| (*end).clamp(-limit, limit)) {
                        [low, high] if low == high => format!("{sum} == {low}"),
                        [low, high] => format!("isWithin({sum}, {low}, {high})"),
                    }
                });
                return Tests { is_any: true, tests: tests.collect() };
            }
            Condition::Feature(name, holds) => {
                format!("{}d.has({})", not(holds), symbols.feature(name))
            }
            Condition::IndexBits(bits) => format!("d.hasIndexBits({bits})"),
            Condition::Shape(kinds) => {
                format!("d.hasShape({})", symbols.shapes(kinds.iter().copied()))
            }
            Condition::Length(lengths, holds) => {
                let tests =
                    lengths.iter().map(|length| format!("{}d.hasLength({length})", not(holds)));
                return Tests { is_any: *holds, tests: tests.collect() };
            }
            Condition::IsScalar(node, holds) => {
                format!("{}d.isScalar({})", not(holds), nodes[*node])
            }
            Condition::Unswapped => "d.isUnswapped()".into(),
        };
        Tests { is_any: false, tests: vec![one] }
    }
}
