//! Targets.

use super::expr::Scope;
use super::inspect::builds_any;
use super::{Lowerer, Result};
use crate::syntax::{Kind, Node};
use plumb_ir::{
    Container, Expr, Meaning, Move, MoveOps, Scalar, ShapeForm, ShapeLine, TargetDef, TypeLine,
};

impl<'s> Lowerer<'_, 's> {
    pub(super) fn target(&mut self, node: &Node<'s>) {
        let mut target =
            TargetDef { name: node.get(Kind::name).text.to_owned(), ..TargetDef::default() };
        // A faulty line is left out, so that the passes that name the target can still be checked.
        let _ = self.each(node.all(Kind::target_line), |lowerer, line| {
            lowerer.target_line(&mut target, line)
        });
        if self.defined.targets.iter().all(|other| other.name != target.name) {
            self.defined.targets.push(target);
        }
    }

    fn target_line(&mut self, target: &mut TargetDef, line: &Node<'s>) -> Result<()> {
        let (keyword, first) = (line.children[0].kind, &line.children[1]);
        let features = |names: &Node<'_>| {
            names.children.iter().map(|name| name.text.replace('.', "_")).collect::<Vec<_>>()
        };
        match keyword {
            Kind::ATTRIBUTE => target.attribute = Some(first.unquoted()),
            Kind::DEFAULT => target.default_features.extend(features(first)),
            Kind::IMPLIES => {
                for from in features(first) {
                    target.implications.extend(
                        features(&line.children[2]).into_iter().map(|to| (from.clone(), to)),
                    );
                }
            }
            Kind::OPTION => match line.children[2].text.parse() {
                Ok(default) => target.options.push((first.text.to_owned(), default)),
                Err(_) => {
                    return self.fail(line.children[2].span, "an option is `true` or `false`");
                }
            },
            Kind::INDEX => match self.count(first)? {
                bits @ (32 | 64) => {
                    (target.index_bits, target.index_option) =
                        (Some(bits), line.after(Kind::OPTION).map(Node::unquoted))
                }
                _ => return self.fail(first.span, "`index` has 32 or 64 bits"),
            },
            Kind::TYPE => {
                let container = match line.after(Kind::IN) {
                    None => Container::Itself,
                    Some(name) if name.text == "int" => Container::Int,
                    Some(name) => Container::Fixed(
                        Scalar::from_name(name.text).ok_or_else(|| self.unknown_type(name))?,
                    ),
                };
                target.types.push(TypeLine {
                    set: self.type_set(first)?,
                    container,
                    condition: self.line_condition(line)?,
                });
            }
            Kind::SHAPE => {
                let form = match line.after(Kind::AS).map(|name| (name.text, name.span)) {
                    None => ShapeForm::Native,
                    Some(("scalar", _)) => ShapeForm::Scalar,
                    Some(("vector1d", _)) => ShapeForm::Vector1d,
                    Some(("rows", _)) => ShapeForm::Rows,
                    Some(("spirv_array", _)) => ShapeForm::SpirvArray,
                    Some((_, span)) => {
                        return self.fail(
                            span,
                            "a shape is held as `scalar`, `vector1d`, `rows` or `spirv_array`",
                        );
                    }
                };
                target.shapes.push(ShapeLine {
                    set: self.shape_set(first)?,
                    form,
                    condition: self.line_condition(line)?,
                });
            }
            Kind::LANES => target.lanes = Some(self.move_ops(first)?),
            Kind::ROWS => target.rows = Some(self.move_ops(first)?),
            _ => {
                let repeats = |meaning: &Meaning| {
                    matches!(meaning, Meaning::Move(Move::Broadcast | Move::Construct))
                };
                target.splat = Some(self.op_that(
                    &first.children[0],
                    "is broadcast` or `is construct",
                    repeats,
                )?);
            }
        }
        Ok(())
    }

    fn line_condition(&mut self, line: &Node<'s>) -> Result<Option<Expr>> {
        match line
            .after(Kind::IF)
            .map(|condition| self.expr(condition, &mut Scope::default()))
            .transpose()?
        {
            Some(condition) if builds_any(&self.defined.functions, &condition, &|_| true) => {
                self.fail(condition.span, "only a rule may build an op")
            }
            condition => Ok(condition),
        }
    }

    fn move_ops(&mut self, names: &Node<'s>) -> Result<MoveOps> {
        let [extract, insert, start] = &names.children[..] else {
            return self.fail(names.span, "expected three ops: one that extracts, one that inserts, and one that makes poison");
        };
        Ok(MoveOps {
            extract: self.op_that(extract, "is extract", |meaning| {
                matches!(meaning, Meaning::Move(Move::Extract))
            })?,
            insert: self.op_that(insert, "is insert", |meaning| {
                matches!(meaning, Meaning::Move(Move::Insert { .. }))
            })?,
            start: self.op_that(start, "is poison", |meaning| {
                matches!(meaning, Meaning::Poison | Meaning::Undef)
            })?,
        })
    }
}
