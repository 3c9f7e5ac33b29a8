//! Reads the language straight into the IR.
//!
//! ```text
//! program    = { "fn" NAME "(" NAME, ... ")" "=" expression ";" }
//! expression = "let" NAME "=" expression "in" expression | expression OPERATOR expression
//!            | NUMBER | NAME | NAME "(" expression, ... ")" | "(" expression ")"
//! ```

use crate::{Function, Instruction, Opcode, Program, Register};

/// From the loosest to the tightest.
const OPERATORS: [&[(&str, Opcode)]; 5] = [
    &[("|", Opcode::Or)],
    &[("^", Opcode::Xor)],
    &[("&", Opcode::And)],
    &[("+", Opcode::Add), ("-", Opcode::Sub)],
    &[("*", Opcode::Mul)],
];

const BUILT_IN: [(&str, Opcode, usize); 3] =
    [("avg", Opcode::Avg, 2), ("dist", Opcode::Dist, 2), ("print", Opcode::Print, 1)];

const MAX_DEPTH: usize = 100;

type Parsed<T> = Result<T, String>;

struct Parser<'s> {
    /// The tokens still to read, each with its line, and the next one last.
    tokens: Vec<(&'s str, usize)>,
    /// The line of the last token that was read.
    line: usize,
    depth: usize,
    program: Program,
    scope: Vec<(&'s str, Register)>,
}

fn is_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

impl Program {
    /// The error names the line.
    pub fn parse(source: &str) -> Parsed<Program> {
        let mut tokens = Vec::new();
        for (line, text) in (1..).zip(source.lines()) {
            let mut rest = text.split('#').next().unwrap_or_default().trim();
            while let Some(first) = rest.chars().next() {
                let word = rest.find(|it| !is_word(it)).unwrap_or(rest.len());
                let (token, after) = rest.split_at(word.max(first.len_utf8()));
                tokens.push((token, line));
                rest = after.trim_start();
            }
        }
        tokens.reverse();
        let mut parser =
            Parser { tokens, line: 1, depth: 0, program: Program::default(), scope: Vec::new() };
        while !parser.tokens.is_empty() {
            parser.function().map_err(|fault| format!("line {}: {fault}", parser.line))?;
        }
        Ok(parser.program)
    }
}

impl<'s> Parser<'s> {
    fn next(&mut self) -> Parsed<&'s str> {
        let (token, line) = self.tokens.pop().ok_or("the text ends too early")?;
        self.line = line;
        Ok(token)
    }

    fn eat(&mut self, wanted: &str) -> bool {
        self.tokens.last().is_some_and(|(token, _)| *token == wanted) && self.next().is_ok()
    }

    fn expect(&mut self, wanted: &str) -> Parsed<()> {
        let token = self.next()?;
        if token == wanted { Ok(()) } else { Err(format!("expected `{wanted}`, not `{token}`")) }
    }

    fn name(&mut self) -> Parsed<&'s str> {
        let token = self.next()?;
        let is_name = token.starts_with(|first: char| first.is_ascii_alphabetic());
        if is_name { Ok(token) } else { Err(format!("expected a name, not `{token}`")) }
    }

    /// Reads items with commas between them, and then `)`.
    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(")") {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn function(&mut self) -> Parsed<()> {
        self.expect("fn")?;
        let name = self.name()?.to_owned();
        self.expect("(")?;
        self.scope = self.list(Self::name)?.into_iter().zip((0..).map(Register)).collect();
        self.expect("=")?;
        let (parameters, body, variables) = (self.scope.len(), Vec::new(), Vec::new());
        let mut function = Function {
            name,
            parameters,
            registers: parameters,
            body,
            result: Register(0),
            variables,
        };
        function.result = self.expression(&mut function)?;
        self.program.functions.push(function);
        self.expect(";")
    }

    fn emit(&self, function: &mut Function, opcode: Opcode, operands: Vec<Register>) -> Register {
        let result = function.new_register();
        function.body.push(Instruction { result, opcode, operands, line: self.line });
        result
    }

    fn expression(&mut self, function: &mut Function) -> Parsed<Register> {
        if self.depth == MAX_DEPTH {
            return Err(format!("expressions nest deeper than {MAX_DEPTH}"));
        }
        let outer = self.scope.len();
        self.depth += 1;
        while self.eat("let") {
            let name = self.name()?;
            self.expect("=")?;
            let value = self.expression(function)?;
            self.expect("in")?;
            self.scope.push((name, value));
            function.variables.push((name.to_owned(), Some(value)));
        }
        let value = self.operators(function, 0);
        self.depth -= 1;
        self.scope.truncate(outer);
        value
    }

    fn operators(&mut self, function: &mut Function, level: usize) -> Parsed<Register> {
        let Some(operators) = OPERATORS.get(level) else { return self.atom(function) };
        let mut left = self.operators(function, level + 1)?;
        while let Some((_, opcode)) = operators.iter().find(|(token, _)| self.eat(token)) {
            let right = self.operators(function, level + 1)?;
            left = self.emit(function, *opcode, vec![left, right]);
        }
        Ok(left)
    }

    fn atom(&mut self, function: &mut Function) -> Parsed<Register> {
        let token = self.next()?;
        if token == "(" {
            let value = self.expression(function)?;
            return self.expect(")").map(|()| value);
        } else if let Ok(number) = token.parse() {
            return Ok(self.emit(function, Opcode::Const(number), Vec::new()));
        } else if !self.eat("(") {
            let found = self.scope.iter().rfind(|(name, _)| *name == token);
            return found
                .map(|(_, value)| *value)
                .ok_or(format!("`{token}` is not a variable or a 32-bit number"));
        }
        let defined = self.program.functions.iter().enumerate().rev();
        let callees = defined.map(|(at, it)| (&it.name[..], Opcode::Call(at), it.parameters));
        let callee = callees.chain(BUILT_IN).find(|it| it.0 == token);
        let (_, opcode, count) = callee.ok_or(format!("`{token}` is not an earlier function"))?;
        let arguments = self.list(|parser| parser.expression(function))?;
        if arguments.len() != count {
            return Err(format!("`{token}` takes {count} arguments, not {}", arguments.len()));
        }
        Ok(self.emit(function, opcode, arguments))
    }
}
