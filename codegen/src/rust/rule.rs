//! A rule as a function that picks one of its bodies.

use super::body::BodyPrinter;
use super::values::{scalar, subject, sum};
use super::{Code, Names};
use crate::{Clause, Compiled, Condition, ShapeKind, Subject};
use plumb_ir::{Rule, Scalar, TypeClass};

const PARAMS: &str = "t: &Types, r: &mut Recorder<'_>";

pub(super) fn print(
    code: &mut Code,
    (names, index): (&Names<'_>, usize),
    rule: &Rule,
    compiled: &Compiled,
) {
    let name = &names.rules[index].function;
    code.line(format!("pub fn {name}({PARAMS}) -> Option<()> {{"));
    if compiled.is_partial {
        code.line("r.is_partial();");
    }
    for common in &compiled.common {
        code.line(format!("require({})?;", condition(common)));
    }
    let printer = |at: usize| {
        BodyPrinter::new(names, rule, &compiled.bodies[at], format!("{name}__case{at}"))
    };
    if let [only] = &compiled.clauses[..]
        && only.conditions.is_empty()
    {
        return printer(0).print(code);
    }
    for Clause { conditions, body, variant } in &compiled.clauses {
        let conditions = Vec::from_iter(conditions.iter().map(condition));
        let conditions =
            if conditions.is_empty() { "true".into() } else { conditions.join(" && ") };
        code.line(format!("if {conditions} {{"));
        code.line(format!("return {name}__case{body}(t, r, {variant});"));
        code.line("}");
    }
    code.line("None");
    code.line("}");
    for at in 0..compiled.bodies.len() {
        code.line("");
        code.line(format!("fn {name}__case{at}({PARAMS}, variant: usize) -> Option<()> {{"));
        printer(at).print(code);
    }
}

fn condition(condition: &Condition) -> String {
    let unless = |holds: bool| if holds { "" } else { "!" };
    match condition {
        Condition::Elem(Subject::Node(node), set) if let [TypeClass::Declared(def)] = set.0[..] => {
            format!("t.is_declared({node}, {:?})", def.name)
        }
        Condition::Elem(of, set) => {
            let classes = set.0.iter().filter_map(|class| match *class {
                TypeClass::One(one) => Some(scalar(one)),
                TypeClass::Widths(low, Scalar::MAX_WIDTH, sign) => {
                    Some(format!("Scalar::Int({low}.., {sign:?})"))
                }
                TypeClass::Widths(low, high, sign) => {
                    Some(format!("Scalar::Int({low}..={high}, {sign:?})"))
                }
                _ => None,
            });
            format!("matches!({}, {})", subject(*of), Vec::from_iter(classes).join(" | "))
        }
        Condition::Opaque(node, named) => {
            format!("r.is_opaque({node}, &{:?})", Vec::from_iter(named.iter().map(|def| &def.name)))
        }
        Condition::SameElem(one, other) => format!("t.elem({one}) == t.elem({other})"),
        Condition::Widths(width, ranges) => {
            let ranges = Vec::from_iter(ranges.iter().map(|range| format!("{range:?}")));
            format!("matches!({}, {})", sum(width), ranges.join(" | "))
        }
        Condition::Feature(name, is_present) => format!("{}t.has({name:?})", unless(*is_present)),
        Condition::IndexBits(bits) => format!("t.index_bits() == {bits}"),
        Condition::Shape(kinds) => {
            let are_few = 2 * kinds.len() <= ShapeKind::ALL.len();
            let listed = ShapeKind::ALL.iter().filter(|kind| kinds.contains(kind) == are_few);
            let listed = Vec::from_iter(listed.map(|kind| format!("ShapeKind::{kind:?}")));
            format!("{}matches!(t.shape(), {})", unless(are_few), listed.join(" | "))
        }
        Condition::Length(lengths, is_among) => {
            format!("{}t.has_length(&{lengths:?})", unless(*is_among))
        }
        Condition::IsScalar(node, is_scalar) => {
            format!("{}t.is_scalar({node})", unless(*is_scalar))
        }
        Condition::Unswapped => "r.is_unswapped()".into(),
    }
}
