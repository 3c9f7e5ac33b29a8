//! Executes an op that has no definition: by its role, or else as an unknown op.

use super::branches::{Results, wrong_count};
use super::regions::Successors;
use super::{rearrange, retyped, syntax};
use crate::attributes::is_of_another_dialect;
use crate::execute::{Executor, Layout, Source, Stop, StopKind, untyped};
use crate::reading::{self, Reading};
use crate::roles;
use crate::walk::{foreign_uses, regions};
use plumb_ir::{ForeignOp, Op, Role, RoleDef};

impl<'a> Executor<'a, '_> {
    /// Executes `op`, which may pass control to `next` if it is the last of its block.
    pub(super) fn foreign(
        &mut self,
        source: &'a Op,
        op: &'a ForeignOp,
        mut next: Option<Successors>,
    ) -> Result<(), Stop> {
        self.step()?;
        (self.current, self.source) = ((&op.name[..], op.origin), Some(source));
        let mark = self.mark();
        let results = match self.code.mlir.registry.role(&op.name) {
            Some(def) => self.role(op, def, next.as_mut()),
            None => Err(syntax::undefined(self.code, op)),
        };
        let results = match results {
            Err(stop) if self.is_refusal(&stop) && self.rewind(mark) => {
                (self.current, self.source) = ((&op.name[..], op.origin), Some(source));
                // Its regions do not see the counters of a nest around it.
                let position = std::mem::take(&mut self.position);
                let results = self.unknown_op(op, stop, next);
                self.position = position;
                results?
            }
            results => results?,
        };
        match results {
            Some(results) if !op.results.is_empty() && op.results.len() != results.len() => {
                Err(wrong_count())
            }
            Some(results) => self.bind(&op.results, results, Source::Op(source)),
            None => {
                self.end_path();
                Ok(())
            }
        }
    }

    /// Whether `stop` says only that the current op has no meaning as it stands, in any layout.
    pub(super) fn is_refusal(&self, stop: &Stop) -> bool {
        let is_last = self.workspace.layout == Layout::Indexed;
        stop.place.is_none_or(|(_, origin)| origin == self.current.1)
            && (stop.kind == StopKind::Unsupported || stop.kind == StopKind::NeedsLanes && is_last)
    }

    fn role(
        &mut self,
        op: &'a ForeignOp,
        def: &'a RoleDef,
        next: Option<&mut Successors>,
    ) -> Results {
        use Role::*;
        let has_successors = next.as_ref().is_some_and(|it| !it.blocks.is_empty());
        match def.role {
            Return | Yield | Unreachable | Branch | If | Switch => {
                self.control((op, def, &*syntax::read(self.code, op, def)?), next)
            }
            Loop => Err(Stop::unsupported("its structure does not say how it loops")),
            _ if def.name == "frame" => Err(Stop::unsupported("what it gives is not modelled")),
            _ if has_successors => Err(syntax::unreadable()),
            Constant | Bitcast | Extract | Insert | ExtractSlice | InsertSlice | Transpose
            | Interleave | Deinterleave | Elements => self.positional(op, def),
            _ => {
                let reading = reading::read(self.code, op, def)?;
                let registry = self.code.mlir.registry;
                if let Some(name) =
                    reading.discardable.keys().find(|it| !is_of_another_dialect(registry, it))
                {
                    return Err(Stop::unsupported(format!(
                        "its attribute `{name}` is not modelled"
                    )));
                }
                self.with_operands(&reading, |executor| executor.read_role(&reading, next))
            }
        }
    }

    fn positional(&mut self, op: &ForeignOp, def: &RoleDef) -> Results {
        match def.role {
            _ if regions(op).next().is_some() => Err(syntax::unreadable()),
            Role::Bitcast if !self.frame.is_little_endian => {
                Err(Stop::unsupported("the module is not known to be little-endian"))
            }
            Role::Constant => {
                let constant =
                    retyped::constant(&*syntax::read(self.code, op, def)?, &def.attrs[0]);
                let constant = constant.filter(|_| foreign_uses(op).is_empty());
                Ok(Some(vec![self.constant(&constant.ok_or_else(syntax::unreadable)?)?]))
            }
            _ => rearrange::results(self, op, def).map(Some),
        }
    }

    /// Runs `role` with the operands at the types that the op's text gives them.
    pub fn with_operands(
        &mut self,
        op: &Reading<'a>,
        role: impl FnOnce(&mut Self) -> Results,
    ) -> Results {
        let mut handles = Vec::new();
        for field in &op.def.fields {
            for (value, ty) in op.values(&field.name).iter().zip(op.types(&field.name)) {
                if self.values.get(value).is_some_and(|it| it.ty == untyped()) {
                    let typed = self.value_as(*value, *ty)?;
                    handles
                        .extend(self.values.insert(*value, typed).map(|handle| (*value, handle)));
                }
            }
        }
        let operands =
            foreign_uses(op.op).into_iter().filter_map(|it| self.values.get(&it).cloned());
        let inner = regions(op.op).flat_map(|region| self.captured_by(region).into_values());
        self.captured = operands.chain(inner).collect();
        let results = role(self);
        self.values.extend(handles);
        results
    }

    fn read_role(&mut self, op: &Reading<'a>, next: Option<&mut Successors>) -> Results {
        match op.def.role {
            Role::For => self.for_loop(op),
            Role::While => self.while_loop(op),
            Role::Parallel => self.parallel(op),
            Role::Forall => self.forall(op),
            Role::AffineFor => self.affine_for(op),
            Role::AffineParallel => self.affine_parallel(op),
            Role::AffineIf => self.affine_if(op),
            Role::Call => self.call(op),
            Role::Assert => self.assert(op),
            Role::Print => self.print(op),
            Role::Scope | Role::InParallel => {
                let region = op.regions.first().ok_or_else(wrong_count)?;
                self.with_stack(|executor| executor.call_region(op.op, region, Vec::new()))
            }
            Role::Condition | Role::Reduce => {
                let next =
                    next.ok_or_else(|| Stop::invalid("it must be the last op of its block"))?;
                let mut exit = self.exit(&[op.values("args"), op.values("operands")].concat())?;
                if let Some(condition) = op.optional("condition") {
                    let bits = self.truth(condition)?;
                    let lane = plumb_semantics::Lane::defined(self.terms(), bits);
                    exit.results.insert(0, self.scalar(lane, plumb_ir::Scalar::BOOL));
                }
                next.yields.push(exit);
                Ok(None)
            }
            Role::ParallelInsertSlice => {
                let inserted = roles::results(self, op)?.pop().ok_or_else(wrong_count)?;
                self.values.insert(op.value("dest")?, inserted);
                Ok(Some(Vec::new()))
            }
            _ => roles::results(self, op).map(Some),
        }
    }
}
