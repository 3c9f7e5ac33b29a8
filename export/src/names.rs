//! Identifiers for the names in rule files, whatever those are.

use std::collections::BTreeSet;

/// The words of C++, and the macros in lower case that a compiler or its library may define.
const RESERVED: &str = "alignas alignof and and_eq asm assert auto bitand bitor bool break case catch char char8_t \
    char16_t char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr constinit \
    continue decltype default delete do double dynamic_cast else enum errno explicit export extern false float for \
    friend goto i386 if inline int linux long mutable namespace new noexcept not not_eq nullptr operator or or_eq \
    private protected public register reinterpret_cast requires return short signed sizeof static static_assert \
    static_cast stderr stdin stdout struct switch template this thread_local throw true try typedef typeid typename \
    typeof union unix unsigned using virtual void volatile wchar_t while xor xor_eq";

const MAX_NAMESPACE: usize = 32;

fn is_reserved(word: &str) -> bool {
    RESERVED.split(' ').any(|it| it == word)
}

pub fn check_namespace(namespace: &str) -> Result<(), String> {
    let is_name = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_alphabetic())
            && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
            && !is_reserved(word)
    };
    // The code names these from inside its own namespace.
    let hides = |(at, word): (usize, &str)| {
        ["std", "support"].contains(&word)
            || ["llvm", "mlir"].contains(&word) && (at > 0 || word == namespace)
    };
    let words = || namespace.split("::");
    if words().all(is_name) && !words().enumerate().any(hides) && namespace.len() <= MAX_NAMESPACE {
        return Ok(());
    }
    Err(format!(
        "`{namespace}` cannot be the namespace: give one of your own, of up to {MAX_NAMESPACE} characters, as in `my::rules`"
    ))
}

/// `ArithAddi` for `arith.addi`. It may be empty, or start with a digit.
pub fn camel(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.map(|word| word[..1].to_ascii_uppercase() + &word[1..]).collect()
}

/// The identifiers of one scope. They differ in more than case, since some are names of files.
#[derive(Default)]
pub struct Names(BTreeSet<String>);

impl Names {
    pub fn avoiding<'a>(taken: impl IntoIterator<Item = &'a str>) -> Names {
        Names(taken.into_iter().map(str::to_ascii_lowercase).collect())
    }

    /// A new identifier: the first `limit` characters of `stem`, a number if need be, and `suffix`.
    pub fn fresh(&mut self, stem: &str, limit: usize, suffix: &str) -> String {
        let start = if stem.starts_with(|c: char| c.is_ascii_alphabetic()) { "" } else { "N" };
        let stem = format!("{start}{}", &stem[..stem.len().min(limit)]);
        let numbered = (2..).map(|number| format!("{stem}{number}{suffix}"));
        std::iter::once(format!("{stem}{suffix}"))
            .chain(numbered)
            .find(|name| !is_reserved(name) && self.0.insert(name.to_ascii_lowercase()))
            .expect("there is no end of numbers")
    }

    /// An enumerator. One with no lower-case letter could be a macro, so it starts with `prefix`.
    pub fn enumerator(&mut self, name: &str, limit: usize, prefix: &str) -> String {
        let stem = camel(name);
        let is_safe = stem.contains(|c: char| c.is_ascii_lowercase());
        self.fresh(&format!("{}{stem}", if is_safe { "" } else { prefix }), limit, "")
    }
}
