//! Dropping the type aliases that a conversion has left without a use.

use super::Printed;
use crate::cursor::{Cursor, comments};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// Each `!name` of `text` that is outside its comments, and where it starts.
fn names(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let (cursor, mut comments) = (Cursor { text, at: 0, last: 0 }, comments(text).peekable());
    memchr::memchr_iter(b'!', text.as_bytes()).filter_map(move |at| {
        while comments.next_if(|comment| comment.end <= at).is_some() {}
        let is_code = comments.peek().is_none_or(|comment| at < comment.start);
        Some((at, cursor.name_at(at).filter(|_| is_code)?.of(text)))
    })
}

/// The lines that define an alias at `at`, if they do, with the comment that ends them.
fn definition(text: &str, at: usize) -> Option<Range<usize>> {
    let mut cursor = Cursor { text, at, last: at };
    (at == 0 || text.as_bytes()[at - 1] == b'\n').then(|| cursor.name(b'!'))??;
    cursor.eat(b'=').then(|| cursor.skip_type().ok())??;
    let rest = text[cursor.last..].split_inclusive('\n').next().unwrap_or_default();
    let ends_line = rest.trim().is_empty() || rest.trim().starts_with("//");
    Some(at..cursor.last + if ends_line { rest.len() } else { 0 })
}

/// A printed file without the type aliases that nothing in it uses.
pub fn without_unused_aliases(text: Printed) -> Printed {
    let (mut mentions, mut definitions) = (FxHashMap::<&str, usize>::default(), Vec::new());
    for (at, name) in names(&text).filter(|(_, name)| !name.contains('.')) {
        *mentions.entry(name).or_default() += 1;
        definitions.extend(definition(&text, at).map(|range| (name, range)));
    }
    let mut unused = Vec::new();
    for (name, range) in definitions.into_iter().rev() {
        if mentions[name] == 1 {
            for (_, inner) in names(&text[range.clone()]) {
                mentions.entry(inner).and_modify(|count| *count -= 1);
            }
            unused.push(range);
        }
    }
    if unused.is_empty() {
        return text;
    }
    let (mut kept, mut from) = (Printed::from(String::with_capacity(text.len())), 0);
    for range in unused.into_iter().rev() {
        kept.append(&text, from..range.start);
        from = range.end;
    }
    kept.append(&text, from..text.len());
    kept
}
