//! Sets of types and shapes.

use super::{Lowerer, Result};
use crate::syntax::{Kind, Node};
use crate::{DefinitionKind, did_you_mean};
use plumb_ir::{
    FloatKind, Scalar, ShapeClass, ShapeSet, Signedness, TypeClass, TypeSet, WORD_BITS,
};

const CLASSES: [(&str, TypeClass); 5] = [
    ("int", TypeClass::Ints(Signedness::Signless)),
    ("sint", TypeClass::Ints(Signedness::Signed)),
    ("uint", TypeClass::Ints(Signedness::Unsigned)),
    ("float", TypeClass::Floats),
    ("opaque", TypeClass::Opaque),
];

/// How many sets one set may be built from, so that one that names itself is an error.
const MAX_ALIASES: usize = 64;

impl<'s> Lowerer<'_, 's> {
    pub(super) fn type_set(&mut self, set: &Node<'s>) -> Result<TypeSet> {
        let (mut classes, mut aliases) = (Vec::new(), 0);
        self.add_classes(set, &mut classes, &mut aliases)?;
        Ok(TypeSet(classes))
    }

    /// The set that a lone name stands for, if it stands for one.
    pub(super) fn named_set(&mut self, name: &Node<'s>) -> Option<Result<TypeSet>> {
        match self.names.find(DefinitionKind::TypeSet, name.text, name.span) {
            Some(alias) => Some(self.type_set(alias.get(Kind::type_set))),
            None => self.plain_set(name),
        }
    }

    fn plain_set(&mut self, name: &Node<'s>) -> Option<Result<TypeSet>> {
        let declared = |def| TypeSet(vec![TypeClass::Declared(def)]);
        plain_set(name.text).map(Ok).or_else(|| Some(self.declared_type(name)?.map(declared)))
    }

    fn add_classes(
        &mut self,
        set: &Node<'s>,
        classes: &mut Vec<TypeClass>,
        aliases: &mut usize,
    ) -> Result<()> {
        for class in &set.children {
            let name = &class.children[0];
            if let Some(last) = class.children.get(1) {
                classes.push(self.widths(name, last)?);
            } else if let Some(alias) =
                self.names.find(DefinitionKind::TypeSet, name.text, name.span)
            {
                *aliases += 1;
                if *aliases > MAX_ALIASES {
                    return self
                        .fail(name.span, format!("the set `{}` is made of itself", name.text));
                }
                self.add_classes(alias.get(Kind::type_set), classes, aliases)?;
            } else {
                classes.extend(self.plain_set(name).ok_or_else(|| self.unknown_type(name))??.0);
            }
        }
        Ok(())
    }

    fn widths(&mut self, first: &Node<'s>, last: &Node<'s>) -> Result<TypeClass> {
        match (Scalar::from_name(first.text), Scalar::from_name(last.text)) {
            (Some(Scalar::Int(low, sign)), Some(Scalar::Int(high, other)))
                if sign == other && (1..=high).contains(&low) && high <= WORD_BITS =>
            {
                Ok(TypeClass::Widths(low, high, sign))
            }
            _ => {
                let message = format!(
                    "a range goes from an integer type to a wider one of the same kind, \
                     up to {WORD_BITS} bits, as in `i2..i64`"
                );
                self.fail(first.span.to(last.span), message)
            }
        }
    }

    pub(super) fn unknown_type(&mut self, name: &Node<'s>) -> super::Reported {
        let floats = FloatKind::ALL.iter().map(|kind| kind.name());
        let known = CLASSES
            .iter()
            .map(|(name, _)| *name)
            .chain(floats)
            .chain(["any", "index", "i1", "i8", "i16", "i32", "i64"]);
        let help = match (name.text, name.text.strip_prefix('u').map(str::parse::<u32>)) {
            ("bool", _) => Some("a boolean is an `i1`".to_owned()),
            (_, Some(Ok(bits))) => {
                Some(format!("write `i{bits}`, which arith's ops take, or `ui{bits}`"))
            }
            _ => self
                .names
                .advice(DefinitionKind::TypeSet, name.text, known)
                .or_else(|| self.names.advice(DefinitionKind::Type, name.text, [])),
        };
        self.advise(name.span, format!("there is no type or set of types `{}`", name.text), help)
    }

    pub(super) fn shape_set(&mut self, set: &Node<'s>) -> Result<ShapeSet> {
        let classes = self.each(&set.children, |lowerer, class| {
            let (name, lengths) = (&class.children[0], &class.children[1..]);
            match ShapeClass::NAMED.iter().find(|(known, _)| *known == name.text) {
                Some((_, class)) if lengths.is_empty() => Ok(vec![*class]),
                Some((_, ShapeClass::Vector)) => lowerer.each(lengths, |lowerer, length| {
                    Ok(ShapeClass::Length(lowerer.count(length)?.into()))
                }),
                Some(_) => lowerer.fail(class.span, "only `vector` takes lengths"),
                None => {
                    let help = did_you_mean(name.text, ShapeClass::NAMED.map(|(name, _)| name));
                    Err(lowerer.advise(
                        name.span,
                        format!("there is no shape `{}`", name.text),
                        help,
                    ))
                }
            }
        });
        Ok(ShapeSet(classes?.concat()))
    }
}

fn plain_set(name: &str) -> Option<TypeSet> {
    let class = CLASSES.iter().find(|(known, _)| *known == name).map(|(_, class)| *class);
    let class = class.or_else(|| Scalar::from_name(name).map(TypeClass::One));
    class.map(|class| TypeSet(vec![class])).or_else(|| (name == "any").then(TypeSet::any))
}

/// The types in both sets.
pub(super) fn intersection(left: &TypeSet, right: &TypeSet) -> TypeSet {
    use TypeClass::{Declared, Ints, One, Opaque, Widths};
    let common = |left: TypeClass, right: TypeClass| match (left, right) {
        (One(scalar), other) | (other, One(scalar)) => {
            other.contains(scalar).then_some(One(scalar))
        }
        (Widths(low, high, sign), Widths(from, to, other)) => (sign == other
            && low.max(from) <= high.min(to))
        .then(|| Widths(low.max(from), high.min(to), sign)),
        (range @ Widths(.., sign), Ints(other)) | (Ints(other), range @ Widths(.., sign)) => {
            (sign == other).then_some(range)
        }
        (declared @ Declared(_), Opaque) | (Opaque, declared @ Declared(_)) => Some(declared),
        _ => (left == right).then_some(left),
    };
    let mut classes = Vec::new();
    for class in
        left.0.iter().flat_map(|left| right.0.iter().filter_map(move |right| common(*left, *right)))
    {
        if !classes.contains(&class) {
            classes.push(class);
        }
    }
    TypeSet(classes)
}
