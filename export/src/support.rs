//! The files in `cpp/`, which every export has.

use crate::names::camel;

macro_rules! embedded {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("../cpp/", $name)))),*] };
}

const FILES: &[(&str, &str)] = embedded!(
    ".clang-format" "Definitions.h" "Draft.cpp" "Draft.h" "Driver.cpp" "Driver.h" "Expansion.cpp" "Expect.cpp" "Folds.cpp"
    "FullConversion.cpp" "Host.cpp" "Host.h" "Match.cpp" "Match.h" "Moves.cpp" "Moves.h" "PassOptions.h"
    "Patterns.cpp" "Patterns.h" "Plan.cpp" "Plan.h" "Platform.cpp" "Platform.h" "Plugin.cpp" "Primitives.cpp"
    "Primitives.h" "RulePass.cpp" "RulePass.h" "RuleSet.cpp" "RuleSet.h" "Session.cpp" "Session.h"
    "TypeTable.cpp" "TypeTable.h"
);

/// What the plugin has, and a tool that links the passes does not.
const PLUGIN_ONLY: &[&str] = &["Expect.cpp", "Plugin.cpp"];

pub fn stems() -> impl Iterator<Item = &'static str> {
    FILES
        .iter()
        .map(|(name, _)| *name)
        .chain(PLUGIN_ONLY.iter().copied())
        .filter_map(|name| name.split('.').next())
}

/// What the macro that guards a header starts with.
pub fn guard_prefix(namespace: &str) -> String {
    format!("{}_", namespace.replace("::", "_").to_uppercase())
}

pub fn files(namespace: &str) -> impl Iterator<Item = (String, String)> {
    FILES.iter().map(move |(name, text)| {
        let text = text.replace("namespace plumb", &format!("namespace {namespace}"));
        (name.to_string(), text.replace("PLUMB_", &guard_prefix(namespace)))
    })
}

/// A source whose `support` namespace has hidden visibility. Otherwise a plugin would use the tables and the code of
/// one that was loaded before it. MLIR's own symbols must stay visible, since its type ids are among them.
pub fn hidden(text: &str, namespace: &str) -> String {
    let (open, close) = (
        format!("\nnamespace {namespace}::support {{\n"),
        format!("\n}} // namespace {namespace}::support\n"),
    );
    text.replace(&open, &format!("\n#pragma GCC visibility push(hidden){open}"))
        .replace(&close, &format!("{close}#pragma GCC visibility pop\n"))
}

pub fn cmake<'a>(namespace: &str, files: impl Iterator<Item = &'a String>) -> String {
    let mut sources = Vec::from_iter(files.map(String::as_str).filter(|it| it.ends_with(".cpp")));
    sources.sort_unstable();
    let (plugin, passes): (Vec<_>, Vec<_>) =
        sources.into_iter().partition(|name| PLUGIN_ONLY.contains(name));
    include_str!("../cpp/CMakeLists.txt")
        .replace("@NAME@", &camel(namespace))
        .replace("@SOURCES@", &passes.join("\n  "))
        .replace("@PLUGIN_SOURCES@", &plugin.join(" "))
}
