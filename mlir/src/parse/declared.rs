//! The types that dialects declare, read as their syntax says.

use super::constant;
use super::types::Types;
use crate::cursor::Cursor;
use plumb_ir::{Declared, Elem, Intern, Parameters, Scalar, Type, TypeDef, TypePiece};

impl<'s> Types<'s> {
    /// What follows the name of a type up to `end`. `None` for anything that the declaration does not cover.
    pub(super) fn declared(
        &mut self,
        def: Intern<TypeDef>,
        mut cursor: Cursor<'s>,
        end: usize,
    ) -> Option<Type> {
        let mut types = vec![None; def.types.len()];
        let mut settle = |param: usize, ty: Scalar| {
            (*types[param].get_or_insert(ty) == ty && def.types[param].1.contains(ty)).then_some(())
        };
        let mut literals = Vec::new();
        for piece in &def.syntax {
            match *piece {
                TypePiece::Space => {}
                TypePiece::Literal(ref token) => cursor.expect_token(token).ok()?,
                TypePiece::Type(param) => settle(param, self.read_scalar(&mut cursor)?)?,
                TypePiece::Width(param) => {
                    let width =
                        cursor.digits()?.parse().ok().filter(|it| *it <= Scalar::MAX_WIDTH)?;
                    settle(param, def.types[param].1.members(false)[0].with_width(width))?;
                }
                TypePiece::Value(value) | TypePiece::Bare(value) => {
                    let literal = cursor;
                    cursor.skip_literal().ok()?;
                    literals.push((value, literal));
                    if let TypePiece::Value(_) = piece {
                        let ty = match cursor.eat(b':') {
                            true => self.read_scalar(&mut cursor)?,
                            false => constant::default_type(literal).ok()?,
                        };
                        match def.values[value].1 {
                            Elem::Var(param) => settle(param, ty)?,
                            Elem::Fixed(fixed) => (fixed == ty).then_some(())?,
                        }
                    }
                }
            }
        }
        let types: Vec<_> = types.into_iter().collect::<Option<_>>()?;
        let mut words = vec![None; def.values.len()];
        for (value, mut literal) in literals {
            let word = constant::lane(&mut literal, def.values[value].1.resolve(&types)).ok()?;
            (*words[value].get_or_insert(word) == word).then_some(())?;
        }
        let values = Parameters::Known(words.into_iter().collect::<Option<_>>()?);
        (cursor.last == end).then(|| Type::scalar(Declared { def, types, values }.scalar()))
    }

    fn read_scalar(&mut self, cursor: &mut Cursor<'s>) -> Option<Scalar> {
        self.read(cursor).ok().filter(|ty| ty.is_scalar()).map(Type::elem)
    }
}
