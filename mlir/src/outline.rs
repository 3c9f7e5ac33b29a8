//! A file split into *units*: the ops in its modules, each of which can be read, rewritten, printed and
//! dropped on its own. That holds when the modules themselves define no value.

use crate::externs::{Call, Declarer, SymbolTable};
use crate::print::Printer;
use crate::symbols::Symbols;
use crate::{Diagnostic, Mlir, Module, Parser, PrintCache, PrintOptions, Printed};
use plumb_ir::{Body, Op, Region, Symbol, Text, symbol};
use std::ops::Range;
use std::sync::Arc;

/// An op in a module that is not a module itself: usually a function.
#[derive(Clone, Debug)]
pub struct Unit {
    pub range: Text,
    /// The modules around it, outermost first, with the one that the file only implies.
    pub enclosing: Arc<[Enclosing]>,
    /// How many of those are written.
    depth: usize,
    table: usize,
}

/// A module around a [`Unit`].
#[derive(Clone, Debug)]
pub struct Enclosing {
    pub name: Symbol,
    pub target_attributes: Vec<(Symbol, Symbol)>,
}

impl Enclosing {
    /// The module that MLIR wraps a file's ops in, unless they are one module already.
    pub fn of_file(body: &Body) -> Option<Enclosing> {
        let name = symbol("builtin.module");
        let ops = body.region.blocks.first().map_or(&[][..], |block| &block.ops);
        let is_module = matches!(ops, [Op::Foreign(op)] if op.name == name);
        (!is_module).then_some(Enclosing { name, target_attributes: Vec::new() })
    }
}

/// The externs that a unit's module must declare.
#[derive(Debug, Default)]
pub struct Callees(Vec<Call>);

pub struct Outline<'s> {
    mlir: Mlir<'s>,
    module: Module,
    units: Vec<Unit>,
    /// The ops of each module.
    tables: Vec<Arc<Symbols>>,
}

impl<'s> Outline<'s> {
    /// Skims `range`. `None` if it cannot be split or has an error; [`Parser::parse`] says which.
    pub fn of(mlir: Mlir<'s>, parser: &mut Parser<'s>, range: Text) -> Option<Outline<'s>> {
        let module = parser.parse_outline(range)?;
        let mut outline =
            Outline { mlir, module: Module::default(), units: Vec::new(), tables: Vec::new() };
        outline.collect(
            &module.body.region,
            Enclosing::of_file(&module.body).into_iter().collect(),
            0,
        );
        Some(Outline { module, ..outline })
    }

    fn collect(&mut self, region: &Region, enclosing: Arc<[Enclosing]>, depth: usize) {
        let table = self.tables.len();
        self.tables.push(Symbols::of(region));
        for op in region.blocks.iter().flat_map(|block| &block.ops) {
            let Op::Foreign(op) = op else { continue };
            if op.pieces.is_empty() {
                self.units.push(Unit {
                    range: op.origin,
                    enclosing: enclosing.clone(),
                    depth,
                    table,
                });
            }
            for region in op.regions() {
                let this =
                    Enclosing { name: op.name, target_attributes: op.target_attributes.clone() };
                self.collect(region, enclosing.iter().cloned().chain([this]).collect(), depth + 1);
            }
        }
    }

    /// The units, in the order written.
    pub fn units(&self) -> &[Unit] {
        &self.units
    }

    /// Reads a unit, as a module that holds it alone.
    pub fn parse(&self, parser: &mut Parser<'s>, unit: &Unit) -> Result<Module, Diagnostic> {
        let mut module = parser.parse_unit(unit.range, &self.module.aliases)?;
        module.neighbours = Some(self.tables[unit.table].clone());
        Ok(module)
    }

    /// Declares the externs that belong to a symbol table inside a rewritten unit, and gives the others.
    pub fn callees(&self, unit: &mut Module) -> Result<Callees, Vec<Diagnostic>> {
        let mut declarer = Declarer { mlir: self.mlir, module: &self.module, errors: Vec::new() };
        let mut calls = Vec::new();
        declarer.region(&mut unit.body.region, &mut calls);
        if declarer.errors.is_empty() { Ok(Callees(calls)) } else { Err(declarer.errors) }
    }

    /// Appends the text of `module`, which `unit` was read into.
    pub fn print(
        &self,
        unit: &Unit,
        module: &Module,
        options: PrintOptions,
        memory: &mut PrintCache,
        out: &mut Printed,
    ) {
        let mut printer = Printer::new(self.mlir, &module.body, options);
        (printer.out, printer.memory) = (std::mem::take(out), std::mem::take(memory));
        printer.module(module, unit.depth);
        (*out, *memory) = (printer.out, printer.memory);
    }

    /// The text around the units.
    pub fn frame(&self, options: PrintOptions) -> Frame<'_, 's> {
        let mut printer = Printer::new(self.mlir, &self.module.body, options);
        printer.module(&self.module, 0);
        let tables = self.tables.iter().cloned().map(SymbolTable::with).collect();
        Frame { outline: self, text: printer.out, gaps: printer.gaps, tables }
    }
}

/// The text of an [`Outline`] that lies between its units.
pub struct Frame<'o, 's> {
    outline: &'o Outline<'s>,
    text: Printed,
    gaps: Vec<usize>,
    tables: Vec<SymbolTable>,
}

impl Frame<'_, '_> {
    /// The text between the unit at `index` and the one before it, with the declarations that it is
    /// the first to need. Ask for the units in order.
    pub fn before(&mut self, index: usize, callees: &Callees) -> Result<Printed, Diagnostic> {
        let Outline { mlir, module, units, .. } = self.outline;
        let start = index.checked_sub(1).map_or(0, |previous| self.gaps[previous]);
        let mut text = self.part(start..self.gaps[index]);
        let unit = &units[index];
        for &call in &callees.0 {
            if let Some(declaration) = self.tables[unit.table].declare(*mlir, module, call)? {
                text.extend([&"  ".repeat(unit.depth), &declaration, "\n"]);
            }
        }
        Ok(text)
    }

    /// The text after the last unit.
    pub fn end(&self) -> Printed {
        self.part(self.gaps.last().map_or(0, |gap| *gap)..self.text.len())
    }

    fn part(&self, range: Range<usize>) -> Printed {
        let mut part = Printed::default();
        part.append(&self.text, range);
        part
    }
}
