//! String literals.

pub fn quote(text: &str) -> String {
    let escaped = text.bytes().map(|byte| match byte {
        b' '..=b'~' if byte != b'"' && byte != b'\\' => char::from(byte).to_string(),
        _ => format!("\\{byte:02X}"),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

/// What the text between a literal's quotes stands for. `None` if that is not UTF-8, or the text is not all inside.
pub fn unescape(text: &str) -> Option<String> {
    let (mut bytes, mut rest) = (Vec::new(), text.bytes());
    let digit = |byte: u8| char::from(byte).to_digit(16);
    while let Some(byte) = rest.next() {
        bytes.push(match byte {
            b'"' => return None,
            b'\\' => match rest.next()? {
                b'n' => b'\n',
                b't' => b'\t',
                same @ (b'"' | b'\\') => same,
                high => (digit(high)? * 16 + digit(rest.next()?)?) as u8,
            },
            _ => byte,
        });
    }
    String::from_utf8(bytes).ok()
}
