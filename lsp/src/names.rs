//! Hover, definitions and completion: what the names in a program stand for.

use crate::positions;
use lsp_types::{self as lsp, CompletionItemKind as ItemKind};
use plumb_dsl::{BUILTIN_DIALECTS, Definition, DefinitionKind, Program, syntax};
use plumb_ir::{Builtin, Span};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// The name at an offset in a file, and what it stands for. In a table, that is the first row's.
pub fn definition_at(program: &Program, file: u32, offset: u32) -> Option<(Span, &Definition)> {
    let own = program.definitions.iter().map(|definition| (definition.span, definition.span));
    let names = program.references.iter().copied().chain(own);
    let (name, target) = names
        .filter(|(name, _)| name.file == file && (name.start..=name.end).contains(&offset))
        .min_by_key(|(name, _)| name.end - name.start)?;
    Some((name, program.definitions.iter().find(|definition| definition.span == target)?))
}

/// A definition's text and its documentation.
pub fn describe(program: &Program, definition: &Definition) -> lsp::MarkupContent {
    let margin = " ".repeat(program.sources.line_column(definition.whole).1 - 1);
    let text = program.sources.text(definition.whole);
    let lines: Vec<_> =
        text.lines().map(|line| line.strip_prefix(&margin).unwrap_or(line)).collect();
    let longest = text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let (fence, name) = ("`".repeat(longest.max(2) + 1), definition.name.trim_start_matches('@'));
    let value =
        format!("`{name}`\n\n{fence}rules\n{}\n{fence}\n\n{}", lines.join("\n"), definition.doc);
    lsp::MarkupContent { kind: lsp::MarkupKind::Markdown, value }
}

/// The file that holds `span`. An editor needs one on disk, so the built-in files are copied to the cache.
pub fn file_of(program: &Program, span: Span) -> Option<PathBuf> {
    let file = program.sources.file(span);
    if !file.is_embedded {
        return Some(file.path.clone());
    }
    let named = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let cache = named.filter(|path| path.is_absolute());
    let cache = cache.or_else(|| Some(std::env::home_dir()?.join(".cache")))?;
    let folder = cache.join("plumb").join(env!("CARGO_PKG_VERSION")).join("dialects");
    for (name, text) in BUILTIN_DIALECTS {
        let path = folder.join(format!("{name}.rules"));
        if !std::fs::read(&path).is_ok_and(|old| old == text.as_bytes()) {
            plumb_files::replace(&path, text).ok()?;
        }
    }
    Some(folder.join(file.path.file_name()?))
}

/// What may replace the dotted word that ends at `offset` in `text`.
pub fn complete(program: &Program, text: &str, offset: usize) -> Vec<lsp::CompletionItem> {
    let is_word = |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '_' | '.');
    let before = text[..offset].trim_end_matches(is_word);
    let typed = &text[before.len()..offset];
    let mut found: BTreeMap<&str, (ItemKind, Option<&Definition>)> = BTreeMap::new();
    if before.trim_end().ends_with("import") {
        found.extend(BUILTIN_DIALECTS.iter().map(|(name, _)| (*name, (ItemKind::MODULE, None))));
    } else if let Some(def) = op_of_open_modes(program, before) {
        let words = def.fields.iter().flat_map(|field| field.cases.iter().chain([&field.name]));
        found.extend(words.map(|word| (&word[..], (ItemKind::ENUM_MEMBER, None))));
    } else {
        found.extend(syntax::keywords().map(|word| (word, (ItemKind::KEYWORD, None))));
        found.extend(Builtin::ALL.iter().map(|it| (it.name(), (ItemKind::FUNCTION, None))));
        for definition in &program.definitions {
            let kind = match definition.kind {
                DefinitionKind::Op => ItemKind::OPERATOR,
                DefinitionKind::Helper | DefinitionKind::Lemma => ItemKind::FUNCTION,
                DefinitionKind::Type | DefinitionKind::TypeSet => ItemKind::CLASS,
                DefinitionKind::Assumption | DefinitionKind::Target => ItemKind::CONSTANT,
                DefinitionKind::Mode | DefinitionKind::Rule => continue,
            };
            found.insert(definition.name.trim_start_matches('@'), (kind, Some(definition)));
        }
    }
    let [start, end] = [before.len(), offset].map(|at| positions::position(text, at));
    let item = |(name, (kind, definition)): (&str, (ItemKind, Option<&Definition>))| {
        let documentation = definition.map(|definition| describe(program, definition));
        lsp::CompletionItem {
            label: name.to_owned(),
            kind: Some(kind),
            documentation: documentation.map(lsp::Documentation::MarkupContent),
            text_edit: Some(lsp::TextEdit::new(lsp::Range::new(start, end), name.into()).into()),
            ..Default::default()
        }
    };
    // The editor narrows the list as the word grows, but a dialect's name is settled.
    let dialect = &typed[..typed.rfind('.').map_or(0, |dot| dot + 1)];
    found.into_iter().filter(|(name, _)| name.starts_with(dialect)).map(item).collect()
}

/// The op in whose brackets `before` ends, where a mode's name may come next.
fn op_of_open_modes<'a>(program: &'a Program, before: &str) -> Option<&'a plumb_ir::OpDef> {
    let (head, modes) = before.rsplit_once('[')?;
    let name =
        head.rsplit(|letter: char| letter.is_whitespace() || "({,".contains(letter)).next()?;
    let is_open = !modes.contains(']') && !modes.rsplit(',').next()?.contains('=');
    program.registry.find_op(name).filter(|_| is_open)
}
