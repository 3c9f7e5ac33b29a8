//! An example's MLIR: a bare list of ops is made a function, and results are compared but for names.

use plumb_mlir::{Form, Mlir, Module, PrintOptions, without_unused_aliases};
use std::collections::HashMap;

/// The made-up ops that give a bare list of ops its inputs, and keep its results alive.
const INPUT: &str = "example.input";
pub const OUTPUT: &str = "example.output";

/// The words, names, strings and marks of MLIR text, without its comments.
fn tokens(text: &str) -> Vec<&str> {
    let pattern = regex_lite::Regex::new(r#"//.*|"(\\.|[^"\\])*"|[%^][\w$.-]+|[\w$.]+|\S"#);
    let pattern = pattern.expect("the pattern is valid");
    let all = pattern.find_iter(text).map(|token| token.as_str());
    all.filter(|token| !token.starts_with("//")).collect()
}

/// Whether the name at the start of `tokens` is among an op's results.
fn is_result(tokens: &[&str]) -> bool {
    let is_listed = |token: &&&str| {
        token.starts_with(|first: char| "%,:".contains(first) || first.is_ascii_digit())
    };
    let listed = tokens.iter().take_while(is_listed).count();
    // Two names with no comma between them are an op's last operand, and the next op's result.
    let is_one_list =
        tokens[..listed].windows(2).all(|pair| pair[0] == "," || !pair[1].starts_with('%'));
    tokens[0].starts_with('%') && tokens.get(listed) == Some(&"=") && is_one_list
}

/// The values that a list of ops uses and does not define.
fn free_values(text: &str) -> Vec<&str> {
    let tokens = tokens(text);
    let mut seen = Vec::new();
    let mut free = Vec::new();
    for (at, name) in tokens.iter().enumerate().filter(|(_, token)| token.starts_with('%')) {
        if !seen.contains(name) && !is_result(&tokens[at..]) {
            free.push(*name);
        }
        seen.push(*name);
    }
    free
}

/// `text` as a whole file, where it is a side of the example whose input is `input`.
/// A bare list of ops becomes a function of the input's free values.
pub fn complete(text: &str, input: &str) -> String {
    let all = tokens(text);
    if all.first().is_none_or(|first| !first.starts_with('%') && *first != "return") {
        return text.to_owned();
    }
    let end = all.iter().rfind(|token| **token == "return");
    let ops = end.map_or(text, |word| &text[..word.as_ptr().addr() - text.as_ptr().addr()]);
    let (own, wanted) = (given(&all), given(&tokens(input)));
    // Several ops may stand for one that has several results, and then go by its names.
    let goes_by_name = end.is_none()
        && own.len() < wanted.len()
        && wanted.iter().all(|name| all.contains(&&name[..]));
    let returned = if goes_by_name { wanted } else { own }.join(", ");
    let inputs: String =
        free_values(input).iter().map(|name| format!("{name} = {INPUT}\n")).collect();
    format!("func.func @example() {{\n{inputs}{ops}\n{OUTPUT} {returned}\n}}\n")
}

/// The values after a last `return`, or else the results of the last op.
fn given(tokens: &[&str]) -> Vec<String> {
    let is_comma = |token: &&str| *token == ",";
    if let Some(at) = tokens.iter().rposition(|token| *token == "return") {
        let values = tokens[at + 1..].split(|token| *token == ":").next().unwrap_or_default();
        return values.split(is_comma).map(<[&str]>::concat).collect();
    }
    let last = (0..tokens.len())
        .rfind(|at| is_result(&tokens[*at..]) && tokens[..*at].last() != Some(&","));
    let groups =
        tokens[last.unwrap_or(0)..].split(|token| *token == "=").next().unwrap_or_default();
    let values = groups.split(is_comma).flat_map(|group| match group {
        [name, ":", count] => {
            (0..count.parse::<u8>().unwrap_or(0)).map(|at| format!("{name}#{at}")).collect()
        }
        _ => vec![group.concat()],
    });
    values.collect()
}

/// Printed MLIR without what [`complete`] added.
pub fn shown(printed: &str) -> String {
    let is_bare = printed.contains(OUTPUT);
    let is_added = |line: &&str| is_bare && (line.ends_with(INPUT) || !line.starts_with(' '));
    let lines = printed.lines().filter(|line| !is_added(line));
    let lines = lines.map(|line| {
        format!("{}{}", if is_bare { "" } else { "  " }, line.replace(OUTPUT, "return"))
    });
    lines.collect::<Vec<_>>().join("\n")
}

/// The tokens of the generic form, with values and blocks numbered in the order of their definitions.
pub fn normal_form(mlir: Mlir<'_>, module: &Module) -> Vec<String> {
    let text = mlir.print(module, PrintOptions { form: Form::Generic, ..PrintOptions::default() });
    let text = without_unused_aliases(text.into()).into_string();
    let (tokens, mut numbers) = (tokens(&text), HashMap::new());
    let normal = |(at, token): (usize, &&str)| {
        if token.trim_matches('"').ends_with(".func") {
            numbers.clear();
        }
        if !token.starts_with(['%', '^']) {
            return (*token).to_owned();
        }
        let number = numbers.entry(tokens[at]).or_insert(at);
        if is_result(&tokens[at..]) {
            *number = at;
        }
        format!("%{number}")
    };
    tokens.iter().enumerate().map(normal).collect()
}
