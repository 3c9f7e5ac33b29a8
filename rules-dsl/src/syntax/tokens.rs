//! Splits any text into tokens, with no grammar.

/// How deep brackets and conditions may nest.
pub(super) const MAX_NESTING: usize = 48;

/// The tokens of a file with their offsets, comments included. It accepts any text.
pub fn tokens(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let rest = text[at..].trim_start_matches([' ', '\t', '\r', '\n', '\u{FEFF}']);
        let start = text.len() - rest.len();
        let token =
            if rest.starts_with("//") { rest.lines().next()? } else { token_at(text, start) };
        at = start + token.len();
        (!token.is_empty()).then_some((start, token))
    })
}

/// The token that starts at `at`: a word, a number, a string, an operator, or one character.
pub(super) fn token_at(text: &str, at: usize) -> &str {
    let rest = &text[at..];
    let is_word = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    let operator = ["...", "<=>", "=>", "->", "==", "!=", "<=", ">=", "&&", "||", ".."]
        .into_iter()
        .find(|operator| rest.starts_with(operator));
    let length = match rest.chars().next() {
        Some(first) if is_word(first) => rest.find(|letter| !is_word(letter)).unwrap_or(rest.len()),
        Some('"') => string_length(rest).unwrap_or(1),
        first => operator.map_or(first.map_or(0, char::len_utf8), str::len),
    };
    &rest[..length]
}

fn string_length(text: &str) -> Option<usize> {
    if let Some(rest) = text.strip_prefix("\"\"\"") {
        return rest.find("\"\"\"").map(|end| end + 6);
    }
    let mut letters = text.char_indices().skip(1);
    loop {
        match letters.next()? {
            (at, '"') => return Some(at + 1),
            (_, '\\') => drop(letters.next().filter(|(_, escaped)| matches!(escaped, '"' | '\\'))?),
            (_, '\n') => return None,
            _ => {}
        }
    }
}

/// Where the text nests so deep that parsing it could exhaust the stack.
pub(super) fn too_deep(text: &str) -> Option<usize> {
    let (mut outer, mut depth, mut previous) = (Vec::new(), 0, "");
    for (at, token) in tokens(text).filter(|(_, token)| !token.starts_with("//")) {
        // After a finished expression `if` starts a guard, and after `else` it goes on a chain.
        let is_operand = matches!(previous, "if" | "match")
            || previous
                .ends_with(['=', '>', '<', '|', '&', '^', '+', '-', '*', '/', '%', '!', '~']);
        match token {
            "(" | "[" | "{" => {
                outer.push(depth);
                depth += 1;
            }
            ")" | "]" | "}" => depth = outer.pop().unwrap_or(0),
            "if" | "match" if is_operand => depth += 1,
            "," | "let" | "fn" | "value" | "poison" | "ub" | "allow" if !is_operand => {
                depth = outer.last().map_or(0, |outer| outer + 1)
            }
            _ => {}
        }
        if depth > MAX_NESTING {
            return Some(at);
        }
        previous = token;
    }
    None
}
