//! The attributes of functions and modules, named as in generic form whichever form they are written in.

use crate::attribute::{Attribute, Dictionary};
use crate::parts::{Parts, Token};
use crate::reader::Reader;
use plumb_ir::ForeignOp;

/// The attributes that the two words after a SPIR-V module's name stand for.
pub const MEMORY_MODEL: [&str; 2] = ["addressing_model", "memory_model"];

const LINKAGES: &str = "private internal available_externally linkonce weak common appending \
    extern_weak linkonce_odr weak_odr external";

/// What an attribute belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Owner {
    Module,
    /// The name is that of an op around or beside the function, which may say anything of it.
    Neighbour,
    Function,
    Argument(usize),
    Result(usize),
}

#[derive(Default)]
pub struct Properties(pub Vec<(Owner, String, Attribute)>);

impl Properties {
    /// Those of a function, its arguments and its results. `None` if they cannot be read.
    pub fn of_function(reader: &Reader, op: &ForeignOp) -> Option<Properties> {
        let mut properties = Properties::default();
        properties.add_function(reader, op).map(|()| properties)
    }

    fn add(&mut self, owner: Owner, name: &str, value: Attribute) {
        self.0.push((owner, name.to_owned(), value));
    }

    fn add_all(&mut self, owner: Owner, entries: Dictionary) {
        entries.into_iter().for_each(|(name, value)| self.add(owner, &name, value));
    }

    /// Adds those that the custom form spells as `words`.
    fn add_spelled(&mut self, reader: &Reader, owner: Owner, words: &str) -> Option<()> {
        self.add_all(owner, reader.outside_file().entries(words)?);
        Some(())
    }

    /// Adds those of a module. `None` if only some can be read.
    pub fn add_module(&mut self, reader: &Reader, op: &ForeignOp) -> Option<()> {
        let Parts { is_generic, mut attributes, tokens, .. } = Parts::clone(&*reader.parts(op)?);
        attributes.remove("sym_name");
        self.add_all(Owner::Module, attributes);
        let mut tokens = if is_generic { &[][..] } else { &tokens[..] };
        loop {
            tokens = match tokens {
                [] | [Token::Region] => return Some(()),
                [Token::Literal(name), rest @ ..] if name.text()?.starts_with('@') => rest,
                [Token::Keyword(word), Token::Literal(triple), rest @ ..] if word == "requires" => {
                    self.add(Owner::Module, "vce_triple", triple.clone());
                    rest
                }
                [Token::Keyword(addressing), Token::Keyword(memory), rest @ ..] => {
                    for (name, case) in MEMORY_MODEL.into_iter().zip([addressing, memory]) {
                        self.add_spelled(
                            reader,
                            Owner::Module,
                            &format!("{name} = #spirv.{name}<{case}>"),
                        )?;
                    }
                    rest
                }
                // Empty braces are no region.
                [Token::Mark('['), list @ .., Token::Mark(']'), Token::Region]
                | [Token::Mark('['), list @ .., Token::Mark(']')] => {
                    let target = |tokens: &[Token]| match tokens {
                        [Token::Literal(target)] => Some(target.clone()),
                        _ => None,
                    };
                    let targets: Option<_> =
                        list.split(|it| *it == Token::Mark(',')).map(target).collect();
                    self.add(Owner::Module, "targets", Attribute::Array(targets?));
                    &[]
                }
                [Token::Mark('<'), Token::Literal(handler), Token::Mark('>'), rest @ ..] => {
                    self.add(Owner::Module, "offloadingHandler", handler.clone());
                    rest
                }
                _ => return None,
            };
        }
    }

    fn add_function(&mut self, reader: &Reader, op: &ForeignOp) -> Option<()> {
        let Parts { is_generic, mut attributes, tokens, .. } = Parts::clone(&*reader.parts(op)?);
        let owners: [fn(usize) -> Owner; 2] = [Owner::Argument, Owner::Result];
        for (name, owner) in ["arg_attrs", "res_attrs"].into_iter().zip(owners) {
            let Some(list) = attributes.remove(name) else { continue };
            let Attribute::Array(list) = list else { return None };
            for (at, entries) in list.into_iter().enumerate() {
                let Attribute::Dictionary(entries) = entries else { return None };
                self.add_all(owner(at), entries);
            }
        }
        // It becomes the linkage when the function is lowered. On one that has a linkage it means nothing.
        if !op.name.starts_with("llvm.")
            && let Some(linkage) = attributes.remove("llvm.linkage")
        {
            attributes.insert("linkage".into(), linkage).is_none().then_some(())?;
        }
        attributes.retain(|name, _| !["sym_name", "function_type"].contains(&&name[..]));
        self.add_all(Owner::Function, attributes);
        if is_generic {
            return Some(());
        }

        let symbol = tokens.iter().position(|it| matches!(it, Token::Literal(_)))?;
        for token in &tokens[..symbol] {
            let Token::Keyword(word) = token else { return None };
            self.add_spelled(reader, Owner::Function, &leading_keyword(op, word))?;
        }
        let mut rest = self.add_listed(&tokens[symbol + 1..], Owner::Argument)?;
        match rest {
            [Token::Mark('-'), Token::Mark('('), ..] => {
                rest = self.add_listed(&rest[1..], Owner::Result)?
            }
            [Token::Mark('-'), _, tail @ ..] => rest = tail,
            _ => {}
        }
        loop {
            rest = match rest {
                [] | [Token::Region] => return Some(()),
                [Token::Literal(control), tail @ ..] => {
                    let control = control.text()?.strip_prefix('"')?.strip_suffix('"')?;
                    let words = format!("function_control = #spirv.function_control<{control}>");
                    self.add_spelled(reader, Owner::Function, &words)?;
                    tail
                }
                [Token::Keyword(word), tail @ ..] if word == "kernel" => {
                    self.add(Owner::Function, "gpu.kernel", Attribute::Unit);
                    tail
                }
                [Token::Keyword(word), tail @ ..] => {
                    let (inside, tail) = parenthesised(tail).unwrap_or((&[], tail));
                    self.add(Owner::Function, word, Token::spell(inside));
                    tail
                }
                _ => return None,
            };
        }
    }

    /// Adds the dictionaries in the list that `tokens` start with, and gives what follows it.
    fn add_listed<'t>(
        &mut self,
        tokens: &'t [Token],
        owner: fn(usize) -> Owner,
    ) -> Option<&'t [Token]> {
        let ((inside, rest), mut at, mut depth) = (parenthesised(tokens)?, 0, 0);
        for token in inside {
            match token {
                Token::Mark('(') => depth += 1,
                Token::Mark(')') => depth -= 1,
                Token::Mark(',') if depth == 0 => at += 1,
                Token::Dictionary(entries) => self.add_all(owner(at), entries.clone()),
                _ => {}
            }
        }
        Some(rest)
    }
}

/// What is inside the parentheses that `tokens` start with, and what follows them.
fn parenthesised(tokens: &[Token]) -> Option<(&[Token], &[Token])> {
    let mut depth = 0;
    let end = tokens.iter().position(|token| {
        depth += i32::from(*token == Token::Mark('(')) - i32::from(*token == Token::Mark(')'));
        depth <= 0
    })?;
    (end > 0).then(|| (&tokens[1..end], &tokens[end + 1..]))
}

/// The attribute that a word before a function's name stands for.
fn leading_keyword(op: &ForeignOp, word: &str) -> String {
    match word {
        _ if !op.name.starts_with("llvm.") => format!("sym_visibility = \"{word}\""),
        "hidden" => "visibility_ = 1".into(),
        "protected" => "visibility_ = 2".into(),
        "local_unnamed_addr" => "unnamed_addr = 1".into(),
        "unnamed_addr" => "unnamed_addr = 2".into(),
        _ if LINKAGES.split_whitespace().any(|it| it == word) => {
            format!("linkage = #llvm.linkage<{word}>")
        }
        _ => format!("CConv = #llvm.cconv<{word}>"),
    }
}
