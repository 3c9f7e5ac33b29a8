//! What an approximate rule may make of an op, and where it may not fire.

use super::evaluate::{Data, Evaluator, Stop};
use super::kernel::Choices;
use crate::generate::write::{IN_RANGE, NEAR};
use plumb_ir::{Body, KnownOp};
use plumb_semantics::{APPROXIMATE_FUNCTIONS, Setting};

impl Evaluator<'_> {
    /// What `op` may give instead of its own result. `is_constant` is said of its operand.
    pub fn approximation(
        &mut self,
        body: &Body,
        op: &KnownOp,
        operands: &[&Data],
        is_constant: bool,
        setting: &Setting,
    ) -> Result<Option<Data>, Stop> {
        let (registry, def) = (self.registry, self.registry.op(op.op));
        let companion = |suffix| {
            let def = registry.find_op(&format!("{}{suffix}", def.name))?;
            Some(KnownOp { op: def.key(), modes: 0, ..op.clone() })
        };
        let has_afn = def.field(APPROXIMATE_FUNCTIONS).is_some_and(|afn| afn.get(op.modes) == 1);
        if !has_afn && !self.allows_approximate {
            return Ok(None);
        }
        let (Some(near), Some(in_range)) = (companion(NEAR), companion(IN_RANGE)) else {
            return Ok(None);
        };
        let mut run = |op| self.op(body, op, operands, setting, Choices::All);
        if is_constant && matches!(run(&in_range), Err(Stop::Undefined)) {
            return Ok(None);
        }
        Ok(run(&near)?.pop())
    }
}

impl Data {
    /// Lets each lane also hold what that of `other` may.
    pub fn admit(&mut self, other: Data) {
        for (own, other) in self.lanes.iter_mut().zip(other.lanes) {
            *own = own.take().zip(other).map(|(own, other)| [own, other].concat());
        }
    }
}
