//! `indexes` and `yields`: the loop nest that a named op stands for.

use super::{Lowerer, Result};
use crate::syntax::{Kind, Node, parse_inner};
use plumb_ir::{Payload, RoleDef};

fn subscripts(text: &str) -> std::result::Result<Vec<Vec<Vec<usize>>>, String> {
    let node = parse_inner(Kind::subscripts, text)
        .ok_or("expected loops and each operand's index, as in `w, x -> [w + x], [x], [w]`")?;
    let loops = node.names();
    let number = |name: &Node| {
        let found = loops.iter().position(|it| it.text == name.text);
        found.ok_or_else(|| format!("`{}` is not one of the loops", name.text))
    };
    let axis = |sum: &Node| sum.children.iter().map(number).collect();
    let operands = node.all(Kind::subscript).map(|it| it.children.iter().map(axis).collect());
    let operands: Vec<Vec<Vec<_>>> = operands.collect::<std::result::Result<_, _>>()?;
    match (0..loops.len()).find(|at| !operands.iter().flatten().any(|sum| sum == &[*at])) {
        Some(at) => Err(format!("no axis gives the size of the loop `{}`", loops[at].text)),
        None => Ok(operands),
    }
}

fn payload(node: &Node, def: &RoleDef) -> std::result::Result<Payload, String> {
    let first = node.children[0].text;
    let not_whole = |_| format!("`{first}` is not a whole number");
    if node.text.starts_with('$') {
        first.parse().map(Payload::Operand).map_err(not_whole)
    } else if node.has(Kind::number) {
        first.parse().map(Payload::Number).map_err(not_whole)
    } else if def.ops_for(first).is_empty() {
        Err(format!("no `using` names an op for `{first}`"))
    } else {
        let operands = node.all(Kind::payload).map(|it| payload(it, def));
        Ok(Payload::Call(first.to_owned(), operands.collect::<std::result::Result<_, _>>()?))
    }
}

impl<'s> Lowerer<'_, 's> {
    pub(super) fn named_loops(&mut self, node: &Node<'s>, def: &mut RoleDef) -> Result<()> {
        for clause in node.all(Kind::role_indexes).chain(node.all(Kind::role_yields)) {
            let string = clause.get(Kind::role_text);
            let text = string.children[0].unquoted();
            if def.name != "named_loops" {
                return self.fail(clause.span, format!("`is {}` has no use for this", def.name));
            } else if node.all(clause.kind).count() > 1 {
                let word = clause.children[0].text;
                return self.fail(clause.span, format!("`{word}` is given twice"));
            } else if clause.kind == Kind::role_indexes {
                def.subscripts = subscripts(&text).or_else(|why| self.fail(string.span, why))?;
            } else {
                let read = parse_inner(Kind::whole_payload, &text)
                    .ok_or_else(|| "expected a formula such as `add($2, mul($0, $1))`".to_owned())
                    .and_then(|whole| payload(whole.get(Kind::payload), def));
                def.payload = Some(read.or_else(|why| self.fail(string.span, why))?);
            }
        }
        Ok(())
    }
}
