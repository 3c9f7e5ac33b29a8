//! Declaring the externs that rewrites call, once in each symbol table.

use crate::cursor::Cursor;
use crate::made::foreign;
use crate::symbols::Symbols;
use crate::{Diagnostic, Mlir, Module, Severity, Signature};
use plumb_ir::{Aggregate, Elem, Op, OpDef, OpKey, Param, Piece, Region, Text, Type};
use rustc_hash::FxHashSet;
use std::sync::Arc;

pub(crate) const CALL: &str = "llvm.call";
const FUNCTION: &str = "llvm.func";

/// An extern, and the op whose rewrite first called it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Call {
    callee: OpKey,
    origin: Text,
}

/// A symbol table, and the externs that it is known to declare.
pub(crate) struct SymbolTable {
    symbols: Arc<Symbols>,
    settled: FxHashSet<OpKey>,
}

impl SymbolTable {
    pub fn with(symbols: Arc<Symbols>) -> SymbolTable {
        SymbolTable { symbols, settled: FxHashSet::default() }
    }

    /// The declaration that `call` needs, unless the table has it.
    pub fn declare(
        &mut self,
        mlir: Mlir,
        module: &Module,
        call: Call,
    ) -> Result<Option<String>, Diagnostic> {
        if !self.settled.insert(call.callee) {
            return Ok(None);
        }
        let def = mlir.registry.op(call.callee);
        let (signature, declaration) = (signature_of(def), declaration_of(def));

        let Some((name, origin)) = def.callee().and_then(|it| self.symbols.find(mlir, it)) else {
            return Ok(Some(declaration));
        };
        let other =
            if name.as_str() != FUNCTION || mlir.signature_in(module, origin) != Some(signature) {
                format!("a different '{name}'")
            } else if has_body(Cursor::over(mlir.source, origin)) {
                "a function that the module defines".to_owned()
            } else {
                return Ok(None);
            };
        let message = format!(
            "this op needs '{declaration}', but the name '{}' is taken by {other}",
            def.name
        );
        Err(Diagnostic::on_op(Severity::Error, mlir.source, call.origin, message))
    }
}

fn declaration_of(def: &OpDef) -> String {
    let signature = signature_of(def);
    let arguments: Vec<_> = signature.arguments.iter().map(|ty| ty.text()).collect();
    let result = signature.results.first().map(|ty| format!(" -> {ty}")).unwrap_or_default();
    format!("{FUNCTION} {}({}){result}", def.name, arguments.join(", "))
}

/// Whether the function at `cursor` is more than a declaration.
fn has_body(mut cursor: Cursor) -> bool {
    let is_generic = cursor.peek() == b'"';
    loop {
        let mut ahead = cursor;
        if (!is_generic || ahead.eat(b'(')) && ahead.eat(b'{') {
            return ahead.peek() != b'}';
        }
        let is_bracket =
            matches!(cursor.peek(), b'(' | b'<' | b'{') || cursor.eat_token("attributes");
        if (if is_bracket { cursor.skip_brackets() } else { cursor.skip_token() }).is_err() {
            return false;
        }
    }
}

fn signature_of(def: &OpDef) -> Signature {
    let types = |params: &[Param]| -> Vec<Type> {
        let fixed = |param: &Param| match param.elem {
            Elem::Fixed(scalar) => Some(Type::scalar(scalar)),
            Elem::Var(_) => None,
        };
        params.iter().filter_map(fixed).collect()
    };
    let mut results = types(&def.results);
    if results.len() > 1 {
        results = vec![Type::aggregate(Aggregate::LlvmStruct, results)];
    }
    Signature { arguments: types(&def.params), results }
}

/// Walks a module, and puts each declaration before the first op in its table that needs it.
pub(crate) struct Declarer<'a, 's> {
    pub mlir: Mlir<'s>,
    /// For its aliases.
    pub module: &'a Module,
    pub errors: Vec<Diagnostic>,
}

impl Declarer<'_, '_> {
    /// Declares the externs of a region that is a symbol table.
    pub fn table(&mut self, region: &mut Region) {
        let mut table = SymbolTable::with(Symbols::of(region));
        let ops = region.blocks.iter().flat_map(|block| &block.ops);
        table.settled.extend(ops.filter_map(|op| self.declared_earlier(op)));
        for block in &mut region.blocks {
            let mut declarations = Vec::new();
            for (index, op) in block.ops.iter_mut().enumerate() {
                let mut calls = Vec::new();
                self.op(op, &mut calls);
                for call in calls {
                    match table.declare(self.mlir, self.module, call) {
                        Ok(text) => declarations.extend(text.map(|text| (index, text))),
                        Err(error) => self.errors.push(error),
                    }
                }
            }
            for (index, text) in declarations.into_iter().rev() {
                let structure = self.mlir.registry.structure(FUNCTION);
                block
                    .ops
                    .insert(index, foreign(FUNCTION, structure, vec![Piece::Made(text.into())]));
            }
        }
    }

    /// The extern that `op` declares, if an earlier pass made it for that.
    fn declared_earlier(&self, op: &Op) -> Option<OpKey> {
        let Op::Foreign(op) = op else { return None };
        let [Piece::Made(text)] = &op.pieces[..] else { return None };
        let def = self.mlir.registry.find_op(&format!("@{}", self.mlir.symbol(op)?))?;
        (**text == declaration_of(def)).then(|| def.key())
    }

    /// Adds to `calls` the new calls in `region` that belong to a symbol table around it.
    pub fn region(&mut self, region: &mut Region, calls: &mut Vec<Call>) {
        for op in region.blocks.iter_mut().flat_map(|block| &mut block.ops) {
            self.op(op, calls);
        }
    }

    #[inline]
    fn op(&mut self, op: &mut Op, calls: &mut Vec<Call>) {
        match op {
            Op::Known(op) => {
                if op.is_new
                    && self.mlir.registry.op(op.op).callee().is_some()
                    && calls.iter().all(|call| call.callee != op.op)
                {
                    calls.push(Call { callee: op.op, origin: op.origin });
                }
            }
            Op::Foreign(op) => {
                for piece in &mut op.pieces {
                    match piece {
                        Piece::Region(region) if op.structure.symbol_table => self.table(region),
                        Piece::Region(region) => self.region(region, calls),
                        _ => {}
                    }
                }
            }
        }
    }
}

impl Mlir<'_> {
    /// Declares the externs that rewrites have called.
    pub fn declare_externs(self, module: &mut Module) -> Result<(), Vec<Diagnostic>> {
        let mut region = std::mem::take(&mut module.body.region);
        let mut declarer = Declarer { mlir: self, module, errors: Vec::new() };
        declarer.table(&mut region);
        let errors = declarer.errors;
        module.body.region = region;
        if errors.is_empty() { Ok(()) } else { Err(errors) }
    }
}
