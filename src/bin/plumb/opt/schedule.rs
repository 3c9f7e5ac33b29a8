//! The passes that a command line asks for, in `mlir-opt`'s notation.

/// One pass, as it was asked for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Request {
    /// The ops that it runs inside, outermost first. Empty for the whole file.
    pub anchor: Vec<String>,
    pub name: String,
    /// Each option's name and value. A name alone means `true`.
    pub options: Vec<(String, String)>,
}

/// Reads `name` or `name=a=1 b`, which is a pass flag without its dashes.
pub fn from_flag(flag: &str) -> Request {
    let (name, options) = flag.split_once('=').unwrap_or((flag, ""));
    let options =
        options.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).unwrap_or(options);
    Request { anchor: Vec::new(), name: name.into(), options: read_options(options) }
}

fn read_options(text: &str) -> Vec<(String, String)> {
    let option = |word: &str| {
        let (name, value) = word.split_once('=').unwrap_or((word, "true"));
        (name.into(), value.trim_matches(['"', '\'', '{', '}']).into())
    };
    text.split_whitespace().map(option).collect()
}

/// Reads `builtin.module(func.func(a, b{option=1}), c)`.
pub fn from_pipeline(pipeline: &str) -> Result<Vec<Request>, String> {
    let (mut requests, mut anchor) = (Vec::new(), Vec::<String>::new());
    let mut rest = pipeline.trim();
    let unwrapped = || {
        format!(
            "expected the pass pipeline inside its anchor op, as in 'builtin.module({pipeline})'"
        )
    };
    while !rest.is_empty() {
        let (name, after) = rest.split_at(rest.find(['(', ')', '{', ',']).unwrap_or(rest.len()));
        let name = name.trim();
        rest = after;
        if let Some(inside) = rest.strip_prefix('(') {
            if anchor.is_empty() && !matches!(name, "builtin.module" | "any") {
                return Err(unwrapped());
            }
            anchor.push(name.into());
            rest = inside.trim_start();
            continue;
        } else if anchor.is_empty() {
            return Err(unwrapped());
        }
        let mut options = "";
        if rest.starts_with('{') {
            let mut depth = 0;
            let end = rest.find(|c| {
                depth += i32::from(c == '{') - i32::from(c == '}');
                depth == 0
            });
            let end = end.ok_or("the pass pipeline has a '{' with no '}'")?;
            (options, rest) = (&rest[1..end], rest[end + 1..].trim_start());
        }
        if !name.is_empty() {
            requests.push(Request {
                anchor: anchor.clone(),
                name: name.into(),
                options: read_options(options),
            });
        }
        while let Some(after) = rest.strip_prefix(')') {
            anchor.pop().ok_or("the pass pipeline has a ')' with no '('")?;
            rest = after.trim_start();
        }
        match rest.strip_prefix(',') {
            Some(after) if !anchor.is_empty() => rest = after.trim_start(),
            _ if rest.is_empty() => {}
            _ => return Err(format!("unexpected '{rest}' in the pass pipeline")),
        }
    }
    if anchor.is_empty() {
        Ok(requests)
    } else {
        Err("the pass pipeline has a '(' with no ')'".into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listed(pipeline: &str) -> Vec<String> {
        let show = |it: Request| format!("{} {} {:?}", it.anchor.join("/"), it.name, it.options);
        from_pipeline(pipeline).unwrap().into_iter().map(show).collect()
    }

    #[test]
    fn nested_pipelines_keep_their_order_and_anchors() {
        assert_eq!(
            listed(" builtin.module( a, gpu.module(any( b{x=1 y} , c)) ,d{} ) "),
            [
                "builtin.module a []",
                r#"builtin.module/gpu.module/any b [("x", "1"), ("y", "true")]"#,
                "builtin.module/gpu.module/any c []",
                "builtin.module d []",
            ]
        );
        assert!(listed("builtin.module()").is_empty());
    }

    #[test]
    fn a_malformed_pipeline_names_its_fault() {
        for (pipeline, fault) in [
            ("cse", "inside its anchor op"),
            ("func.func(cse)", "inside its anchor op"),
            ("builtin.module(cse", "'(' with no ')'"),
            ("builtin.module(cse))", "')' with no '('"),
            ("builtin.module(cse{a=1)", "'{' with no '}'"),
            ("builtin.module(cse),cse", "unexpected ',cse'"),
        ] {
            assert!(from_pipeline(pipeline).unwrap_err().contains(fault), "{pipeline}");
        }
    }
}
