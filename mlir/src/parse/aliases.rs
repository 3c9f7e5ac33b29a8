//! Type and attribute aliases.

use crate::cursor::{Cursor, Parsed, invalid};
use crate::limits;
use plumb_ir::{Intern, Registry, Text, Type, TypeDef};
use rustc_hash::FxHashMap;

/// Each alias by its name, sigil included.
#[derive(Clone, Debug, Default)]
pub(crate) struct Aliases {
    pub types: FxHashMap<Box<str>, Type>,
    pub attributes: FxHashMap<Box<str>, Text>,
    /// The types that dialects declare, which are names for types too.
    pub declared: FxHashMap<Box<str>, Intern<TypeDef>>,
}

impl Aliases {
    pub fn of(registry: &Registry) -> Aliases {
        let declared = registry.types().map(|def| (def.head().into(), def)).collect();
        Aliases { declared, ..Aliases::default() }
    }

    /// The attribute that `value` stands for, which is `value` itself unless it is an alias.
    pub fn resolve(&self, source: &str, value: Text) -> Text {
        self.attributes.get(value.of(source)).copied().unwrap_or(value)
    }

    /// The text of `value` with every attribute alias in it replaced, and one space for any gap. The strings of
    /// an attribute that is nested in it are emptied: they are that attribute's data, and name no feature.
    pub fn expand(&self, source: &str, value: Text) -> Parsed<String> {
        let (mut out, mut depth) = (String::new(), 0);
        let mut open = vec![Cursor::over(source, value)];
        while let Some(cursor) = open.last_mut() {
            if cursor.peek() == 0 {
                open.pop();
                continue;
            }
            if !cursor.is_glued() {
                out.push(' ');
            }
            let start = cursor.at;
            cursor.skip_token()?;
            let token = cursor.since(start).of(source);
            match self.attributes.get(token).filter(|_| cursor.peek() != b'<') {
                Some(&text) => open.push(Cursor::over(source, text)),
                None if depth > 1 && token.starts_with('"') => out.push_str("\"\""),
                None => out.push_str(token),
            }
            depth += i32::from(token == "<") - i32::from(token == ">");
            if out.len() > limits::TARGET_BYTES || open.len() > limits::NESTING {
                let limit = limits::TARGET_BYTES >> 20;
                let message = format!("this attribute expands past the limit of {limit} MiB");
                return invalid(value.start as usize, message);
            }
        }
        Ok(out)
    }
}
