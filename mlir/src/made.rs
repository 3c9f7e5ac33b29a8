//! Ops that are built in code.

use crate::{Mlir, ParseOptions, Reader};
use plumb_ir::{
    Block, Body, ForeignOp, KnownOp, Op, Piece, Region, Structure, Text, Type, Value, symbol,
};

/// Names, each with the text of its attribute.
type Entries = [(String, String)];

/// A `func.func`. Its arguments are those of its first block.
pub struct Function<'a> {
    pub name: &'a str,
    pub results: &'a [Type],
    pub region: Region,
}

/// Any op, by the parts of its generic form.
#[derive(Debug, Default)]
pub struct Generic {
    pub name: String,
    pub operands: Vec<Value>,
    pub results: Vec<Value>,
    /// Each by its position in the region that holds the op.
    pub successors: Vec<usize>,
    pub attributes: Vec<(String, String)>,
    pub regions: Vec<Region>,
}

fn made(text: &str) -> Piece {
    Piece::Made(text.into())
}

fn type_of(body: &Body, value: Value) -> &'static str {
    body.type_of(value).expect("a value that is built has a type").text()
}

fn types_of(body: &Body, values: &[Value]) -> String {
    Vec::from_iter(values.iter().map(|value| type_of(body, *value))).join(", ")
}

/// Adds the pieces of each item, with commas between the items.
fn push_list<P: IntoIterator<Item = Piece>>(
    pieces: &mut Vec<Piece>,
    items: impl Iterator<Item = P>,
) {
    for (index, item) in items.enumerate() {
        pieces.extend((index > 0).then(|| made(", ")).into_iter().chain(item));
    }
}

/// `prefix {name = value}`, or nothing if there are no entries.
fn dictionary(prefix: &str, entries: &Entries) -> Result<String, String> {
    let mut written = Vec::new();
    for (index, (name, value)) in entries.iter().enumerate() {
        let entry = format!("{} = {value}", quote_if_needed(name));
        if entries[..index].iter().any(|(earlier, _)| earlier == name) {
            return Err(format!("has the attribute `{name}` twice"));
        } else if Reader::bare("").entries(&entry).is_none_or(|read| read.len() != 1) {
            return Err(format!("has `{entry}`, which is not an attribute"));
        }
        written.push(entry);
    }
    Ok(if entries.is_empty() {
        String::new()
    } else {
        format!("{prefix} {{{}}}", written.join(", "))
    })
}

impl Mlir<'_> {
    /// The last op of `text`, or of the region of its last op. It is verified as any op that is read.
    fn read_back(self, text: &str, is_inside: bool) -> Result<Op, String> {
        let module = Mlir::new(text, self.registry).parse(ParseOptions::default());
        let last = |region: &Region| region.blocks.last()?.ops.last().cloned();
        let op = match last(&module.map_err(|fault| fault.message)?.body.region) {
            Some(Op::Foreign(outer)) if is_inside => outer.regions().next().and_then(last),
            op => op,
        };
        op.ok_or_else(|| "cannot be read".to_owned())
    }
}

/// A `func.func` of one block that takes `arguments`, runs `ops` and returns `returned`, all typed values of `body`.
pub fn function(
    body: &Body,
    name: &str,
    arguments: &[Value],
    mut ops: Vec<Op>,
    returned: &[Value],
) -> Op {
    ops.push(Function::exit(body, returned));
    let results = &Vec::from_iter(returned.iter().filter_map(|value| body.type_of(*value)));
    let region =
        Region { blocks: vec![Block { args: arguments.to_vec(), ops, ..Block::default() }] };
    Function { name, results, region }.with_dictionary(body, "")
}

impl Function<'_> {
    /// The `func.return` of `values`.
    pub fn exit(body: &Body, values: &[Value]) -> Op {
        let mut pieces = vec![made(if values.is_empty() { "return" } else { "return " })];
        push_list(&mut pieces, values.iter().map(|value| [Piece::Use(*value)]));
        pieces
            .extend((!values.is_empty()).then(|| made(&format!(" : {}", types_of(body, values)))));
        foreign("func.return", Structure { converts: true, ..Structure::default() }, pieces)
    }

    /// The error says what is wrong with an attribute.
    pub fn build(self, mlir: Mlir, body: &Body, attributes: &Entries) -> Result<Op, String> {
        let attributes = dictionary(" attributes", attributes)?;
        let mut op = self.with_dictionary(body, &attributes);
        if let Op::Foreign(op) = &mut op
            && !attributes.is_empty()
            && let Op::Foreign(read) =
                mlir.read_back(&format!("func.func @f(){attributes}"), false)?
        {
            op.target_attributes = read.target_attributes;
        }
        Ok(op)
    }

    fn with_dictionary(mut self, body: &Body, attributes: &str) -> Op {
        let arguments = std::mem::take(&mut self.region.blocks[0].args);
        let mut pieces = vec![made(&format!("func.func @{}(", quote_if_needed(self.name)))];
        let argument =
            |it: &Value| [Piece::Argument(*it), made(&format!(": {}", type_of(body, *it)))];
        push_list(&mut pieces, arguments.iter().map(argument));
        let types = Vec::from_iter(self.results.iter().map(|ty| ty.text())).join(", ");
        let results = match self.results.len() {
            0 => String::new(),
            1 if !types.starts_with('(') => format!(" -> {types}"),
            _ => format!(" -> ({types})"),
        };
        pieces.extend([made(&format!("){results}{attributes} ")), Piece::Region(self.region)]);
        let structure =
            Structure { isolated: true, function: true, converts: true, ..Structure::default() };
        foreign("func.func", structure, pieces)
    }
}

impl Generic {
    /// Makes the op that the parser would make of its text, or says why there is none.
    pub fn build(self, mlir: Mlir, body: &Body) -> Result<Op, String> {
        let Generic { name, operands, results, successors, attributes, regions } = self;
        let refuse = |why: String| format!("'{name}' {why}");
        if quote_if_needed(&name) != name || !name.contains('.') {
            return Err(refuse("is not a name of the form `dialect.op`".into()));
        }
        let (inputs, outputs) = (types_of(body, &operands), types_of(body, &results));
        let attributes = dictionary("", &attributes).map_err(refuse)?;
        let tail = match results.len() {
            1 if !outputs.starts_with('(') => format!("{attributes} : ({inputs}) -> {outputs}"),
            _ => format!("{attributes} : ({inputs}) -> ({outputs})"),
        };

        // The op is read alone, without its regions, in a block whose arguments are its operands.
        let names = Vec::from_iter((0..operands.len()).map(|at| format!("%{at}")));
        let arguments =
            names.iter().zip(&operands).map(|(name, it)| format!("{name}: {}", type_of(body, *it)));
        let (arguments, names) = (Vec::from_iter(arguments).join(", "), names.join(", "));
        let text =
            format!("\"op\"() ({{ ^bb0({arguments}): \"{name}\"({names}){tail} }}) : () -> ()");
        let read = match mlir.read_back(&text, true) {
            Ok(Op::Known(_)) if !successors.is_empty() || !regions.is_empty() => {
                return Err(refuse("has no successors or regions".into()));
            }
            Ok(Op::Known(op)) => {
                let (operands, results) = (operands[..].into(), results[..].into());
                let (origin, is_new) = (Text::default(), true);
                return Ok(Op::Known(KnownOp { operands, results, origin, is_new, ..op }));
            }
            Ok(Op::Foreign(op)) => op,
            Err(why) if why.contains(&name) => return Err(why),
            Err(why) => return Err(refuse(format!("op: {why}"))),
        };

        let mut pieces = vec![made(&format!("\"{name}\"("))];
        push_list(&mut pieces, operands.iter().map(|value| [Piece::Use(*value)]));
        let mut text = String::from(")");
        if !successors.is_empty() {
            let labels = Vec::from_iter(successors.iter().map(|block| format!("^bb{block}")));
            text += &format!("[{}]", labels.join(", "));
        }
        if !regions.is_empty() {
            pieces.push(made(&(text + " (")));
            push_list(&mut pieces, regions.into_iter().map(|region| [Piece::Region(region)]));
            text = String::from(")");
        }
        pieces.push(made(&(text + &tail)));
        Ok(Op::Foreign(Box::new(ForeignOp { origin: Text::default(), results, pieces, ..*read })))
    }
}

/// An op that is not in the source.
pub(crate) fn foreign(name: &str, structure: Structure, pieces: Vec<Piece>) -> Op {
    Op::Foreign(Box::new(ForeignOp {
        name: symbol(name),
        structure,
        origin: Text::default(),
        results: Vec::new(),
        pieces,
        target_attributes: Vec::new(),
    }))
}

/// `name` as it is written after `@`, or as the name of an attribute.
pub fn quote_if_needed(name: &str) -> String {
    match crate::cursor::Cursor::new(name).word() == Some(name) {
        true => name.to_owned(),
        false => crate::strings::quote(name),
    }
}
