//! An op with a role, as its generic form has it, whichever form it is written in.

mod affine;
mod attributes;
mod custom;
mod generic;
mod late;
#[cfg(test)]
mod tests;

pub(crate) use late::LateUses;

use crate::execute::{Code, Stop};
use plumb_dsl::{Directive, RolePattern, RolePiece};
use plumb_ir::{
    FieldKind, ForeignOp, OpDef, Piece, Region, Registry, RoleDef, Scalar, Type, Value,
};
use plumb_mlir::{Attribute, Dictionary, MemrefType, Reader};
use plumb_semantics::verify_op;
use std::rc::Rc;

/// The attribute that says how many operands each group has.
const SEGMENTS: &str = "operandSegmentSizes";

pub(crate) struct Reading<'a> {
    pub op: &'a ForeignOp,
    pub def: &'a RoleDef,
    /// Empty if the text does not give their types, and the structure does not say how they follow.
    pub results: Vec<Type>,
    pub regions: Vec<ReadRegion<'a>>,
    /// The op and the attributes of a region that is written `{ dialect.op {attributes} }`.
    pub payload: Option<(String, Dictionary)>,
    /// The attributes with a dialect's prefix that the structure does not name.
    pub discardable: Dictionary,
    /// One for each of the definition's fields.
    fields: Vec<Field>,
    reader: &'a Reader<'a>,
}

/// One that is left out, or holds only a terminator with no operand, may have no block and no argument.
#[derive(Clone)]
pub(crate) struct ReadRegion<'a> {
    pub region: &'a Region,
    /// Those of its entry block.
    pub arguments: Vec<Value>,
}

#[derive(Clone, Default)]
struct Field {
    values: Vec<Value>,
    /// Those of `values`, or none if the text does not give them.
    types: Vec<Type>,
    attribute: Option<Attribute>,
}

/// An entry of a list of indices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mixed {
    Static(i64),
    Dynamic(Value),
}

/// What the text of one form says.
#[derive(Clone, Default)]
struct Text<'a> {
    fields: Vec<Field>,
    results: Option<Vec<Type>>,
    regions: Vec<ReadRegion<'a>>,
    payload: Option<(String, Dictionary)>,
    /// The entries of its dictionaries.
    entries: Vec<(String, Attribute)>,
    /// The operands that the parser took for arguments; see [`LateUses`].
    late: Vec<Value>,
}

pub(crate) fn unreadable() -> Stop {
    Stop::unsupported("this form of it is not modelled")
}

fn lacks(name: &str) -> Stop {
    Stop::unsupported(format!("its `{name}` is missing, or is in a form that is not modelled"))
}

/// Reads `op`, unless its text has anything that `def` does not account for.
pub(crate) fn read<'a>(
    code: Code<'a>,
    op: &'a ForeignOp,
    def: &'a RoleDef,
) -> Result<Rc<Reading<'a>>, Stop> {
    let (is_generic, tokens) = code.reader.tokens(op).ok_or_else(unreadable)?;
    let text = match is_generic {
        true => generic::read(op, def, &tokens),
        false => custom::read(code, op, def, &tokens),
    };
    let Text { fields, results, regions, payload, entries, .. } =
        text.filter(|it| it.late.is_empty()).ok_or_else(unreadable)?;
    let mut reading = Reading {
        op,
        def,
        results: Vec::new(),
        regions,
        payload,
        discardable: Dictionary::new(),
        fields,
        reader: code.reader,
    };
    entries.into_iter().try_for_each(|(name, value)| reading.add_entry(name, value))?;
    reading.add_defaults()?;
    reading.results = results.or_else(|| reading.implied_results()).unwrap_or_default();
    let counts = [reading.results.len(), op.results.len()];
    if !counts.contains(&0) && counts[0] != counts[1] {
        return Err(Stop::invalid("it has more or fewer results than types for them"));
    }
    Ok(Rc::new(reading))
}

impl<'a> ReadRegion<'a> {
    fn of(region: &'a Region) -> Self {
        let arguments = region.blocks.first().map(|entry| entry.args.clone());
        ReadRegion { region, arguments: arguments.unwrap_or_default() }
    }
}

/// The operands, the names that it binds, and the regions of `op`, as they are written.
fn holes(op: &ForeignOp) -> impl Iterator<Item = &Piece> {
    op.pieces.iter().filter(|piece| !matches!(piece, Piece::Text(_) | Piece::Made(_)))
}

impl Reading<'_> {
    /// All its attributes, which are the same in either form.
    pub fn attributes(&self) -> Dictionary {
        let fields = self.def.fields.iter().zip(&self.fields);
        let own = fields.filter_map(|(def, it)| Some((def.name.clone(), it.attribute.clone()?)));
        own.chain(self.discardable.clone()).collect()
    }

    fn field(&self, name: &str) -> Option<&Field> {
        Some(&self.fields[self.def.fields.iter().position(|field| field.name == name)?])
    }

    /// Empty if the structure has no such group.
    pub fn values(&self, name: &str) -> &[Value] {
        self.field(name).map_or(&[], |field| &field.values)
    }

    pub fn optional(&self, name: &str) -> Option<Value> {
        self.values(name).first().copied()
    }

    pub fn value(&self, name: &str) -> Result<Value, Stop> {
        if let [value] = self.values(name) { Ok(*value) } else { Err(lacks(name)) }
    }

    /// The types of a group of operands. Empty if the text does not give them.
    pub fn types(&self, name: &str) -> &[Type] {
        self.field(name).map_or(&[], |field| &field.types)
    }

    /// The type of its only result.
    pub fn result(&self) -> Result<Type, Stop> {
        if let [ty] = self.results[..] { Ok(ty) } else { Err(unreadable()) }
    }

    /// The first op that the structure names by `word` and that has these `types`: its operands', then its result's.
    pub fn op_for<'r>(
        &self,
        registry: &'r Registry,
        word: &str,
        types: &[Type],
    ) -> Result<&'r OpDef, Stop> {
        let mut ops = self.def.ops_for(word).iter().filter_map(|name| registry.find_op(name));
        let fits = |def: &&OpDef| {
            def.signature().count() == types.len() && verify_op(registry, def, &[], types).is_ok()
        };
        ops.find(fits).ok_or_else(|| {
            let types = Vec::from_iter(types.iter().map(|ty| ty.text())).join(", ");
            Stop::unsupported(format!("its `{word}` is not modelled for {types}"))
        })
    }

    fn add_entry(&mut self, name: String, value: Attribute) -> Result<(), Stop> {
        let mut fields = self.def.fields.iter();
        let earlier = match fields.position(|it| it.written == name && !it.kind.is_operand()) {
            Some(at) => self.fields[at].attribute.replace(value),
            None if self.def.ignored.contains(&name) => None,
            None if name.contains('.') => self.discardable.insert(name, value),
            None => {
                return Err(Stop::unsupported(format!("its attribute `{name}` is not modelled")));
            }
        };
        earlier.map_or(Ok(()), |_| Err(Stop::invalid("it has an attribute twice")))
    }

    fn add_defaults(&mut self) -> Result<(), Stop> {
        for (def, field) in self.def.fields.iter().zip(&mut self.fields) {
            let (Some(text), name) = (&def.default, &def.written) else { continue };
            // The file's aliases have no part in it.
            let default = attributes::parse(&Reader::default(), text).ok_or_else(|| {
                Stop::unsupported(format!(
                    "its structure gives `{name}` a value that is no attribute"
                ))
            })?;
            if *field.attribute.get_or_insert_with(|| default.clone()) != default
                && def.kind == FieldKind::Fixed
            {
                return Err(Stop::unsupported(format!(
                    "its `{name}` is only modelled as `{text}`"
                )));
            }
        }
        Ok(())
    }

    /// An op that writes into its operand has a result for a tensor, and none for a memref.
    fn implied_results(&self) -> Option<Vec<Type>> {
        let pattern = RolePattern::parse(self.def.results.as_ref()?, &self.def.fields).ok()?;
        let shape = |ty| MemrefType::shape_of(self.reader, ty);
        let mut results = Vec::new();
        for piece in pattern.0 {
            match piece {
                RolePiece::Directive(Directive::Type, at) => {
                    let types = self.fields[at[0]].types.iter();
                    let is_result =
                        |ty: &&Type| shape(**ty).is_none() || !self.op.results.is_empty();
                    results.extend(types.filter(is_result));
                }
                RolePiece::Directive(_, at) => {
                    let ty = *self.fields[at[0]].types.first()?;
                    results.push(match shape(ty) {
                        Some((_, elem)) => elem,
                        None if ty.is_scalar() => return None,
                        None => plumb_mlir::parse_type(&ty.elem().to_string())
                            .ok()
                            .filter(|_| matches!(ty.elem(), Scalar::Opaque(_)))
                            .unwrap_or(Type::scalar(ty.elem())),
                    });
                }
                RolePiece::Literal(name) => {
                    results.extend(Scalar::from_name(name).map(Type::scalar))
                }
                _ => return None,
            }
        }
        Some(results)
    }
}
