//! Buffers that an op is taken to copy, though it may share them. What the copy cannot show is never relied on.

use super::executor::Executor;
use super::memref::Memref;
use super::run::Liberty;
use super::stop::Stop;
use plumb_ir::{Term, Text};

const SHARES: &str =
    "it may share a buffer that is changed or handed on later, which is not modelled";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sharing {
    /// A tensor was read from it, and may see a later store.
    Read,
    /// It may be the same as another buffer, so neither may be written.
    Cloned,
    /// It may be a tensor's, and may only be read here.
    Borrowed,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    Store,
    Free,
    Publish,
    /// An effect may store to it.
    Effect,
}

#[derive(Clone)]
pub(super) struct Shared {
    block: Term,
    sharing: Sharing,
    origin: Text,
    why: Stop,
}

impl Executor<'_, '_> {
    /// Notes that the current op may share the buffer of `memref`.
    pub fn share(&mut self, memref: &Memref, sharing: Sharing) {
        let (block, (name, origin)) = (memref.block, self.current);
        let why = Stop::undecided(SHARES).at(self.side, name, origin);
        if self.memory.shared.iter().all(|it| (it.block, it.origin) != (block, origin)) {
            self.memory.shared.push(Shared { block, sharing, origin, why });
        }
    }

    /// A use that tells a copy from the buffer itself leaves a difference in doubt. If it breaks what the op
    /// promised, the new side may make it only if the original does.
    pub(super) fn note_use(&mut self, block: Term, kind: Use) {
        for Shared { block: shared, sharing, origin, why } in self.memory.shared.clone() {
            let is_same = self.same(block, shared);
            let happens = self.workspace.terms.and(self.state.path, is_same);
            let is_breach = match sharing {
                Sharing::Borrowed => true,
                Sharing::Cloned => kind == Use::Store,
                Sharing::Read => matches!(kind, Use::Store | Use::Free),
            };
            let is_known =
                self.run.liberties.iter().any(|it| it.origin == origin && it.kind.0 == SHARES);
            if is_breach && !is_known && self.terms().as_bool(happens) != Some(false) {
                self.run.liberties.push(Liberty {
                    kind: (SHARES, Vec::new()),
                    origin,
                    why: why.clone(),
                });
            }
            if is_breach || kind != Use::Publish {
                self.add_doubt(happens, why);
            }
        }
    }
}
