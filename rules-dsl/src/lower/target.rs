//! Targets.

use super::expr::Scope;
use super::inspect::builds_any;
use super::{Lowerer, Result};
use crate::syntax::{Kind, Node};
use plumb_ir::{
    Container, Expr, Meaning, Move, MoveOps, OptionKind, PartOps, Scalar, ShapeForm, ShapeLine,
    TargetDef, TypeClass, TypeLine,
};

impl<'s> Lowerer<'_, 's> {
    pub(super) fn target(&mut self, node: &Node<'s>) {
        let mut target =
            TargetDef { name: node.get(Kind::name).text.to_owned(), ..TargetDef::default() };
        // A faulty line is left out, so that the passes that name the target can still be checked.
        let _ = self.each(node.all(Kind::target_line), |lowerer, line| {
            lowerer.target_line(&mut target, line)
        });
        self.options.clear();
        let is_in_parts = |line: &TypeLine| match line.container {
            Container::Parts(..) => true,
            Container::Storage => line
                .set
                .0
                .iter()
                .any(|it| matches!(it, TypeClass::Declared(def) if def.storage.len() > 1)),
            _ => false,
        };
        if target.parts.is_none() && target.types.iter().any(is_in_parts) {
            let help = "add `parts vector.extract, vector.from_elements, vector.shuffle, vector.shape_cast`";
            self.advise(
                node.get(Kind::name).span,
                "this target holds a type in parts, and names no ops to move them",
                help.to_owned(),
            );
        }
        if self.defined.targets.iter().all(|other| other.name != target.name) {
            self.defined.targets.push(target);
        }
    }

    fn target_line(&mut self, target: &mut TargetDef, line: &Node<'s>) -> Result<()> {
        if let Some(option) = line.find(Kind::option) {
            target.options.push(self.option(option, &target.options)?);
            self.options.clone_from(&target.options);
            self.options.retain(|option| !matches!(option.kind, OptionKind::Value(_)));
            return Ok(());
        }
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
                    Some(name) if name.text == "storage" => Container::Storage,
                    Some(parts) if parts.kind == Kind::names => {
                        let (first, count) = (&parts.children[0], parts.children.len());
                        let is_uniform = parts.children.iter().all(|it| it.text == first.text);
                        match Scalar::from_name(first.text) {
                            Some(part @ Scalar::Int(1..=128, _))
                                if is_uniform && (2..=16).contains(&count) =>
                            {
                                Container::Parts(part, count as u32)
                            }
                            _ => {
                                return self.fail(
                                    parts.span,
                                    "a container has 2 to 16 parts of one integer type",
                                );
                            }
                        }
                    }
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
            Kind::PARTS => target.parts = Some(self.part_ops(first)?),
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

    fn part_ops(&mut self, names: &Node<'s>) -> Result<PartOps> {
        let [extract, construct, shuffle, reshape] = &names.children[..] else {
            return self.fail(names.span, "expected four ops: one that extracts, one that constructs, one that shuffles and one that reshapes");
        };
        let mut op = |name, what, kind| {
            self.op_that(name, what, |it| matches!(it, Meaning::Move(own) if *own == kind))
        };
        Ok(PartOps {
            extract: op(extract, "is extract", Move::Extract)?,
            construct: op(construct, "is construct", Move::Construct)?,
            shuffle: op(shuffle, "is shuffle", Move::Shuffle { undef: false })?,
            reshape: op(reshape, "is reshape", Move::Reshape)?,
        })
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
