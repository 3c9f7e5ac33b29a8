//! The attributes of arguments and results that do not hold at a converted type.

use super::text::{Token, Tokens, Written};
use super::walk::{Walk, is_stored};
use crate::cursor::Cursor;
use crate::{Attribute, Owner, Properties, Reader};
use plumb_ir::{ForeignOp, Scalar};

/// The attributes of known dialects that say the same of a value at any type.
const OF_ANY_TYPE: [&str; 3] = ["llvm.noundef", "llvm.inreg", "spirv.interface_var_abi"];

/// Where a call has the attributes of its arguments and of its results.
const LISTS: [&str; 2] = ["arg_attrs", "res_attrs"];

/// The names of the attributes of a call with so many inputs and results. An indirect callee has none.
fn of_call(reader: &Reader, op: &ForeignOp, counts: [usize; 2]) -> Vec<(Owner, String)> {
    let (parts, mut found) = (reader.parts(op), Vec::new());
    let owners: [fn(usize) -> Owner; 2] = [Owner::Argument, Owner::Result];
    for ((key, owner), count) in LISTS.into_iter().zip(owners).zip(counts) {
        let Some(Attribute::Array(list)) = parts.as_ref().and_then(|it| it.attributes.get(key))
        else {
            continue;
        };
        for (at, entries) in (count.saturating_sub(list.len())..).zip(list) {
            if let Attribute::Dictionary(entries) = entries {
                found.extend(entries.keys().map(|name| (owner(at), name.clone())));
            }
        }
    }
    found
}

impl Walk<'_, '_> {
    /// The arguments and the results of a function, or of a call that gives them attributes.
    fn attributed_signature(
        &mut self,
        op: &ForeignOp,
        tokens: &Tokens,
    ) -> Option<[Vec<Written>; 2]> {
        let whole = match op.structure.function {
            true if tokens.is_generic => tokens.written().next(),
            true => {
                let mut sides = tokens.list.split(|token| *token == Token::Mark(b'-'));
                return Some([(); 2].map(|()| {
                    sides.next().into_iter().flatten().filter_map(Token::written).collect()
                }));
            }
            false if tokens.keys.iter().any(|key| LISTS.contains(&&key[..])) => {
                tokens.written().last()
            }
            false => None,
        };
        self.text.signature(0, Cursor::new(whole?.ty.text()))
    }

    /// Refuses each attribute that speaks of the bits of an argument or a result, if those change.
    pub fn check_attributes(&mut self, op: &ForeignOp, tokens: &Tokens) {
        let Some([arguments, results]) = self.attributed_signature(op, tokens) else { return };
        if arguments.iter().chain(&results).all(|it| self.holder(it.ty) == it.ty) {
            return;
        }
        let reader = &Reader::new(self.text.mlir.source, self.text.module);
        let attributes = if op.structure.function {
            let properties = Properties::of_function(reader, op).unwrap_or_default();
            properties.0.into_iter().map(|(owner, name, _)| (owner, name)).collect()
        } else {
            of_call(reader, op, [arguments.len(), results.len()])
        };
        for (owner, name) in attributes {
            let (place, written) = match owner {
                Owner::Argument(at) => (format!("argument {at}"), arguments.get(at)),
                Owner::Result(at) => (format!("result {at}"), results.get(at)),
                _ => continue,
            };
            let Some((&Written { ty, .. }, (dialect, _))) = written.zip(name.split_once('.'))
            else {
                continue;
            };
            let held = self.holder(ty);
            // A memref or a function is a handle, whatever it leads to.
            if !is_stored(ty, held)
                && !matches!(ty.elem(), Scalar::Opaque(_))
                && !OF_ANY_TYPE.contains(&&name[..])
                && self.text.mlir.registry.ops().any(|def| def.dialect() == dialect)
            {
                let message = format!(
                    "{place} of '{}' cannot be converted from '{ty}' to '{held}', as it has the attribute `{name}`",
                    op.name
                );
                self.refuse(
                    op.origin,
                    message,
                    "remove the attribute, which is about the old type",
                );
            }
        }
    }
}
