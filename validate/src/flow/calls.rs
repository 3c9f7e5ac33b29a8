//! Calls, globals, and the other ops by which a function reaches outside itself.

use super::branches::{Results, wrong_count};
use crate::execute::{Effect, Executor, Source, Stop, Symbolic};
use crate::functions::Symbol;
use crate::reading::{self, Reading};
use plumb_ir::{Role, Type};
use plumb_mlir::Attribute;

/// How many calls deep functions are inlined.
const MAX_DEPTH: usize = 32;

impl<'a> Executor<'a, '_> {
    /// What `name` is beside the function, on this side and in the original.
    fn symbols(&self, name: &str) -> [Option<Symbol<'a>>; 2] {
        self.frame.functions.map_or([None, None], |both| both.map(|it| it.beside(name)))
    }

    pub(super) fn call(&mut self, op: &Reading<'a>) -> Results {
        if !op.values("bundle_operands").is_empty() {
            return Err(reading::unreadable());
        }
        let (name, operands) = (op.symbol("callee")?, self.exit(op.values("operands"))?.results);
        let [own, original] = self.symbols(name).map(|it| it.and_then(Symbol::plain_function));
        let calls = &self.frame.calls;
        let is_inlined = |it: &crate::functions::Function| {
            !it.region.blocks.is_empty()
                && !calls.contains(&it.op.origin)
                && calls.len() < MAX_DEPTH
        };
        if let Some(callee) = own.as_ref().filter(|it| is_inlined(it)) {
            let arguments = callee.arguments();
            (arguments.len() == operands.len()).then_some(()).ok_or_else(wrong_count)?;
            let outer = (self.current, self.source);
            self.bind(&arguments, operands, Source::Label("argument"))?;
            self.nesting += 1;
            let returned = self.with_stack(|executor| super::run(executor, callee));
            self.nesting -= 1;
            (self.current, self.source) = outer;
            return self.resume(Vec::from_iter(returned?.map(|it| it.exit)));
        }
        // A function that is only declared may do anything, so whatever it is taken to do can happen.
        let is_declared =
            [own, original].iter().flatten().filter(|it| it.region.blocks.is_empty()).count() == 2;
        let doubt =
            (!is_declared).then(|| self.why_unknown(&format!("what @{name} does is not known")));
        let (identity, name) = (format!("call {name:?}"), format!("the call of @{name}"));
        let effect =
            Effect { identity, name, operands, uses_memory: true, ways: 0, may_stop: true };
        let call = self.effect(effect, doubt)?;
        let result = |(at, ty): (usize, &Type)| self.given_by(&call, &at.to_string(), *ty);
        op.results.iter().enumerate().map(result).collect::<Result<_, _>>().map(Some)
    }

    /// An op that the world sees, with the attributes `names`, and that touches no memory.
    fn report(
        &mut self,
        op: &Reading,
        operands: Vec<Symbolic>,
        names: &[&str],
        may_stop: bool,
    ) -> Result<(), Stop> {
        let attributes = Vec::from_iter(names.iter().map(|name| op.attribute(name)));
        let (identity, name) =
            (format!("{} {attributes:?}", op.def.name), format!("`{}`", op.op.name));
        self.effect(
            Effect { identity, name, operands, uses_memory: false, ways: 0, may_stop },
            None,
        )
        .map(drop)
    }

    pub(super) fn print(&mut self, op: &Reading) -> Results {
        let operands = self.exit(op.values("source"))?.results;
        self.report(op, operands, &["punctuation", "string_literal"], false)
            .map(|()| Some(Vec::new()))
    }

    pub(super) fn assert(&mut self, op: &Reading) -> Results {
        let holds = self.truth(op.value("arg")?)?;
        let (fails, goes_on) = (self.terms().not(holds), self.narrowed(holds));
        self.state = self.narrowed(fails);
        if !self.is_dead(self.state) {
            self.report(op, Vec::new(), &["msg"], false)?;
        }
        self.state = goes_on;
        Ok(Some(Vec::new()))
    }

    /// The global called `name`. One that is not constant may hold anything, and overlap any argument.
    pub fn global(&mut self, name: &str, ty: Type) -> Result<Symbolic, Stop> {
        let unknown = || Stop::unsupported(format!("@{name} is not a global beside the function"));
        let op = self.symbols(name)[0].as_ref().ok_or_else(unknown)?.op;
        let def = self.code.mlir.registry.role(&op.name).filter(|def| def.role == Role::Global);
        let global = reading::read(self.code, op, def.ok_or_else(unknown)?)?;
        self.memref_type(ty)?;
        match global.attribute("initial_value").filter(|_| global.flag("constant")) {
            Some(Attribute::Constant(contents)) => {
                let tensor = self.constant(contents)?;
                return self.constant_buffer(name, ty, tensor);
            }
            _ if global.flag("constant") => self.doubt(&format!("@{name} is constant")),
            _ => {}
        }
        self.given_buffer(format!("@{name}"), ty)
    }
}
