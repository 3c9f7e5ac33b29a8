use crate::PLUMB;
use plumb_testkit::{Folder, page};
use rayon::prelude::*;
use std::path::{Path, PathBuf};

fn pages() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let all = [root.to_owned(), root.join("docs")]
        .into_iter()
        .flat_map(|folder| folder.read_dir().unwrap());
    let all = all.map(|entry| entry.unwrap().path());
    all.filter(|path| path.extension().is_some_and(|extension| extension == "md")).collect()
}

#[test]
fn every_example_runs_as_shown() {
    // That page compiles C++, so tests/downstream alone follows it.
    let pages = pages().into_par_iter().filter(|path| !path.ends_with("cpp.md"));
    pages.for_each(|path| drop(page::follow(&path, PLUMB, Folder::empty().root())));
}

#[test]
#[should_panic(expected = "`plumb check` prints")]
fn a_false_transcript_is_caught() {
    let project = Folder::empty();
    project.write("page.md", "```console\n$ plumb check\n...\nno errors\n```\n");
    page::follow(&project.path("page.md"), PLUMB, project.root());
}

#[test]
fn the_grammar_highlights_every_keyword() {
    let grammar = include_str!("../../editors/vscode/syntaxes/plumb.tmLanguage.json");
    let grammar: serde_json::Value = serde_json::from_str(grammar).unwrap();
    let scopes = grammar["patterns"].as_array().unwrap().iter().filter_map(|pattern| {
        let name = pattern["name"]
            .as_str()
            .filter(|name| name.starts_with("keyword") || name.contains("support.type"));
        name.map(|_| regex_lite::Regex::new(pattern["match"].as_str().unwrap()).unwrap())
    });
    let scopes: Vec<_> = scopes.collect();
    for word in plumb_dsl::syntax::keywords() {
        assert!(scopes.iter().any(|scope| scope.is_match(word)), "{word}");
    }
}
