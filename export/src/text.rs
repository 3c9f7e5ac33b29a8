//! C++ text, laid out as `clang-format` would in LLVM's style.

use std::fmt::Write;

const COLUMNS: usize = 80;

/// A string literal. A question mark is escaped, since it could start a trigraph.
pub fn quoted(text: &str) -> String {
    let mut literal = String::from('"');
    for byte in text.bytes() {
        let _ = match byte {
            b'"' | b'\\' | b'?' => write!(literal, "\\{}", char::from(byte)),
            b' '..=b'~' => write!(literal, "{}", char::from(byte)),
            _ => write!(literal, "\\{byte:03o}"),
        };
    }
    literal + "\""
}

/// Lines that stand at some depth of braces.
#[derive(Clone, Default)]
pub struct Code {
    lines: Vec<String>,
    depth: usize,
}

impl Code {
    /// Empty code that is to stand inside this.
    pub fn inner(&self) -> Code {
        Code { lines: Vec::new(), depth: self.depth + 1 }
    }

    pub fn len(&self) -> usize {
        self.lines.len()
    }

    pub fn fits(&self, line: &str) -> bool {
        2 * self.depth + line.len() <= COLUMNS
    }

    /// Whether a member of the variable `name` is used.
    pub fn mentions(&self, name: &str) -> bool {
        self.lines.iter().any(|line| line.contains(name))
    }

    pub fn line(&mut self, line: impl AsRef<str>) {
        self.lines
            .push(format!("{}{}", "  ".repeat(self.depth), line.as_ref()).trim_end().to_owned());
    }

    pub fn blank(&mut self) {
        self.lines.push(String::new());
    }

    pub fn open(&mut self, head: impl AsRef<str>) {
        self.line(format!("{} {{", head.as_ref()));
        self.depth += 1;
    }

    pub fn close(&mut self, tail: &str) {
        self.depth -= 1;
        self.line(format!("}}{tail}"));
    }

    /// An `if` with one statement.
    pub fn when(&mut self, condition: &str, statement: &str) {
        self.line(format!("if ({condition})"));
        self.line(format!("  {statement}"));
    }

    pub fn append(&mut self, code: Code) {
        self.lines.extend(code.lines);
    }

    /// A function whose `body` is [inner](Code::inner) code.
    pub fn function(&mut self, head: &str, body: Code) {
        match &body.lines[..] {
            [] => self.line(format!("{head} {{}}")),
            [only] if self.fits(&format!("{head} {{ {} }}", only.trim())) => {
                self.line(format!("{head} {{ {} }}", only.trim()))
            }
            _ => {
                self.open(head);
                self.append(body);
                self.close("");
            }
        }
    }

    /// Adds `code`, and keeps `clang-format` from it if a line is too long for its layout to be known here.
    pub fn append_guarded(&mut self, code: Code) {
        let is_long = code.lines.iter().any(|line| line.len() > COLUMNS);
        if is_long { self.append_unformatted(code) } else { self.append(code) }
    }

    pub fn append_unformatted(&mut self, code: Code) {
        self.line("// clang-format off");
        self.append(code);
        self.line("// clang-format on");
    }

    /// Any text as a comment, each line of which starts with `mark`.
    pub fn comment(&mut self, mark: &str, text: &str) {
        // What would join a line to the next gets an ending that does not.
        const END: &str = " //";
        let room = COLUMNS.saturating_sub(2 * self.depth + mark.len() + 1 + END.len()).max(24);
        for line in text.lines() {
            let shown = line.trim_end().chars().map(|c| match c {
                '\t' => "  ".to_owned(),
                _ if c.is_alphanumeric() || (' '..='~').contains(&c) => c.to_string(),
                _ => format!("<U+{:04X}>", u32::from(c)),
            });
            let shown: String = shown.collect();
            let mut rest = shown.trim_start();
            let mut indent = (shown.len() - rest.len()).min(room / 3);
            let hanging = if indent == 0 && !shown.contains(['{', '(']) { 0 } else { indent + 4 };
            loop {
                let limit = rest.floor_char_boundary(room - indent);
                let space = rest[..limit].rfind(' ').filter(|_| limit < rest.len());
                let (part, tail) = rest.split_at(space.unwrap_or(limit));
                let part = part.trim_end();
                let end = if part.ends_with('\\') || part.ends_with("??/") { END } else { "" };
                self.line(format!("{mark} {}{part}{end}", " ".repeat(indent)));
                (rest, indent) = (tail.trim_start(), hanging);
                if rest.is_empty() {
                    break;
                }
            }
        }
    }

    pub fn text(&self) -> String {
        self.lines.iter().flat_map(|line| [line, "\n"]).collect()
    }
}
