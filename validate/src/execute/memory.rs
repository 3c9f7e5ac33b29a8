//! Memory, as the list of all that has been done to it.
//!
//! The arguments and globals are all in block 0, where they may overlap in any way that keeps each element
//! aligned to its size. Each allocation is a block of its own. It becomes *public* when an effect or the
//! caller is handed it, and the two sides' public blocks correspond in that order.

mod allocations;

use super::executor::Executor;
use super::memref::{Memref, row_major};
use super::sharing::{Shared, Use};
use super::stop::{Side, Stop, StopKind};
use super::unknowns::{Function, choose};
use super::value::Symbolic;
use allocations::{Block, blocks_in};
use plumb_ir::{Prim, Scalar, Term};
use plumb_semantics::Lane;
use rustc_hash::FxHashMap;

/// Memory at one point: a position in [`Memory::changes`], counted from one.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Version(usize);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Address {
    pub block: Term,
    /// In elements of type `elem`.
    pub cell: Term,
    pub elem: Scalar,
}

#[derive(Clone)]
enum Change {
    Store(Address, Lane),
    Fill(Box<(Memref, Symbolic)>),
    /// The effect of this number has left anything in block 0 and so many public ones.
    Havoc {
        effect: Function,
        number: Term,
        public: usize,
    },
    /// The other version holds where the condition does.
    Merge(Term, Version),
}

#[derive(Default)]
pub(super) struct Memory {
    /// Each with the version that it changes.
    changes: Vec<(Change, Version)>,
    /// The allocations, from block 1.
    blocks: Vec<Block>,
    public: Vec<usize>,
    /// When each buffer has been freed, with its block and base.
    freed: Vec<(Term, [Term; 2])>,
    read: FxHashMap<(Version, Address), Lane>,
    pub constants: FxHashMap<String, Symbolic>,
    /// Each address that a store has written.
    pub written: Vec<Address>,
    pub shared: Vec<Shared>,
}

impl Memory {
    fn changed(&mut self, version: Version, change: Change) -> Version {
        self.changes.push((change, version));
        Version(self.changes.len())
    }

    /// How many changes there have been.
    pub fn len(&self) -> usize {
        self.changes.len()
    }

    pub fn merged(&mut self, condition: Term, taken: Version, other: Version) -> Version {
        if taken == other { taken } else { self.changed(other, Change::Merge(condition, taken)) }
    }
}

/// Whether elements of this width fill whole bytes, and so have one layout. Others overlap only their like.
fn is_addressable(width: u32) -> bool {
    width >= 8 && width.is_power_of_two()
}

impl Executor<'_, '_> {
    /// Has memory of this type compared.
    fn compare(&self, elem: Scalar) -> Result<(), Stop> {
        let is_compared = self.workspace.plan.stored.contains(&elem);
        is_compared
            .then_some(())
            .ok_or_else(|| Stop::new(StopKind::Stores(elem), "memory of this type is not compared"))
    }

    /// Whether memory but `variables` has been changed or freed since it had this [`Memory::len`], and so many buffers.
    pub(super) fn has_changed(
        &self,
        (length, [allocated, freed]): (usize, [usize; 2]),
        variables: &[Address],
    ) -> bool {
        let is_seen = |block: Term| {
            let is_local = |it: usize| it > allocated && !self.memory.public.contains(&it);
            variables.iter().all(|it| it.block != block)
                && !blocks_in(&self.workspace.terms, block).into_iter().all(is_local)
        };
        let is_change = |(change, _): &(Change, Version)| match change {
            Change::Store(address, _) => is_seen(address.block),
            Change::Fill(fill) => is_seen(fill.0.block),
            Change::Havoc { .. } => true,
            Change::Merge(..) => false,
        };
        self.memory.changes[length..].iter().any(is_change) || self.has_freed([allocated, freed])
    }

    fn change(&mut self, (block, elem): (Term, Scalar), change: Change) -> Result<(), Stop> {
        self.compare(elem)?;
        let is_constant = self.is_block(block, |it| it.contents.is_some());
        let is_mutable = self.terms().not(is_constant);
        self.require(is_mutable);
        self.note_use(block, Use::Store);
        self.state.memory = self.memory.changed(self.state.memory, change);
        Ok(())
    }

    pub(super) fn write(&mut self, address: Address, lane: Lane) -> Result<(), Stop> {
        if self.has_undef(lane) {
            return Err(Stop::unsupported("what memory makes of undef is not modelled"));
        }
        self.memory.written.push(address);
        self.change((address.block, address.elem), Change::Store(address, lane))
    }

    pub(super) fn write_all(&mut self, memref: &Memref, tensor: &Symbolic) -> Result<(), Stop> {
        self.index_at(memref, memref.base)?;
        let fill = Change::Fill(Box::new((memref.clone(), tensor.clone())));
        self.change((memref.block, memref.elem), fill)
    }

    /// Lets the effect of this `number` leave anything in public memory.
    pub(super) fn havoc(&mut self, effect: Function, number: Term) {
        let given = self.number(0);
        self.note_use(given, Use::Effect);
        let change = Change::Havoc { effect, number, public: self.memory.public.len() };
        self.state.memory = self.memory.changed(self.state.memory, change);
    }

    /// What memory that nothing has written holds. It is poison, but a counterexample must not rest on that.
    pub fn uninitialized(&mut self, elem: Scalar) -> Result<Lane, Stop> {
        let function = self.function(format!("uninitialized {elem}"));
        let width = self.width(elem)?;
        let Lane { bits, poison } =
            self.workspace.unknowns.apply(&mut self.workspace.terms, function, &[], (width, 0));
        if self.side == Side::Before {
            return Ok(Lane { bits, poison: self.terms().bool(true) });
        }
        self.workspace.uninitialized.insert(poison);
        Ok(Lane { bits, poison })
    }

    pub(super) fn read(&mut self, version: Version, address: Address) -> Result<Lane, Stop> {
        let mut pending = vec![version];
        while let Some(&version) = pending.last() {
            if self.memory.read.contains_key(&(version, address)) {
                pending.pop();
                continue;
            }
            match self.read_after(version, address)? {
                Ok(lane) => drop(self.memory.read.insert((version, address), lane)),
                Err(needed) => pending.push(needed),
            }
        }
        Ok(self.memory.read[&(version, address)])
    }

    /// What `version` holds at `address`, or an earlier version that must be read first.
    fn read_after(
        &mut self,
        version: Version,
        address: Address,
    ) -> Result<Result<Lane, Version>, Stop> {
        let Some(at) = version.0.checked_sub(1) else { return self.initial(address).map(Ok) };
        self.step()?;
        let (change, earlier) = self.memory.changes[at].clone();
        let known =
            |executor: &Self, version| executor.memory.read.get(&(version, address)).copied();
        let (is_changed, changed) = match change {
            Change::Merge(condition, taken) => match known(self, taken) {
                Some(lane) => (condition, Some(lane)),
                None => return Ok(Err(taken)),
            },
            Change::Store(written, lane)
                if self.width(written.elem)? < self.width(address.elem)? =>
            {
                let Some(rest) = known(self, earlier) else { return Ok(Err(earlier)) };
                self.with_part(written, lane, address, rest)?
            }
            Change::Store(written, lane) => self.part_of(written, lane, address)?,
            Change::Fill(fill) => self.filled(&fill.0, &fill.1, address)?,
            Change::Havoc { effect, number, public } => {
                let block = self.public_number(address.block, public);
                let is_constant = self.is_block(address.block, |it| it.contents.is_some());
                let is_public = self.terms().build([block, is_constant], |[block, is_constant]| {
                    !block.is_negative() & !is_constant
                });
                let args = [number, block, address.cell];
                let width = self.width(address.elem)?;
                let function = self.function(format!("memory {effect:?} {width}"));
                let is_private = self.terms().as_bool(is_public) == Some(false);
                (is_public, (!is_private).then(|| self.unknown(function, &args, width)))
            }
        };
        Ok(match (changed, self.terms().as_bool(is_changed), known(self, earlier)) {
            (Some(lane), Some(true), _) => Ok(lane),
            (.., None) => Err(earlier),
            (Some(lane), _, Some(rest)) => Ok(choose(self.terms(), is_changed, lane, rest)),
            (None, _, Some(rest)) => Ok(rest),
        })
    }

    fn initial(&mut self, address: Address) -> Result<Lane, Stop> {
        let (mut lane, width) = (None, self.width(address.elem)?);
        for block in blocks_in(&self.workspace.terms, address.block) {
            let contents = block.checked_sub(1).map(|at| self.memory.blocks[at].contents.clone());
            let held = match contents {
                None => {
                    Some(self.workspace.given_at(address.cell, width, self.frame.may_be_poison))
                }
                Some(Some((memref, tensor))) => self.filled(&memref, &tensor, address)?.1,
                Some(None) => None,
            };
            let held = held.map_or_else(|| self.uninitialized(address.elem), Ok)?;
            let is_it = self.terms().is(address.block, block as u64);
            lane = Some(lane.map_or(held, |other| self.choose(is_it, held, other)));
        }
        lane.map_or_else(|| self.uninitialized(address.elem), Ok)
    }

    /// That two elements share a byte.
    pub(super) fn overlap(&mut self, one: Address, other: Address) -> Result<Term, Stop> {
        let is_wider = self.width(one.elem)? > self.width(other.elem)?;
        Ok(if is_wider { self.holds(one, other)? } else { self.holds(other, one)? }.0)
    }

    /// That the element at `wide` holds the one at `narrow`, and how many of its bits lie below that.
    /// A big-endian machine has other bits there, so nothing is concluded from where they lie.
    fn holds(&mut self, wide: Address, narrow: Address) -> Result<(Term, Option<Term>), Stop> {
        let widths = [self.width(wide.elem)?, self.width(narrow.elem)?];
        let in_block = self.same(wide.block, narrow.block);
        if widths[0] == widths[1] {
            let in_cell = self.same(wide.cell, narrow.cell);
            return Ok((self.terms().and(in_block, in_cell), None));
        } else if !widths.into_iter().all(is_addressable) {
            return Ok((self.terms().bool(false), None));
        } else if self.terms().as_bool(in_block) != Some(false) && !self.frame.is_little_endian {
            return Err(Stop::unsupported("the module is not known to be little-endian"));
        }
        let ratio = widths[0] / widths[1];
        let holds =
            self.terms().build([in_block, wide.cell, narrow.cell], |[same, wide, narrow]| {
                same & narrow.down(ratio.ilog2()).equals(wide)
            });
        let below = self.terms().build([narrow.cell], |[cell]| {
            (cell & cell.like(ratio - 1)).resize(widths[0]).up(widths[1].ilog2())
        });
        Ok((holds, Some(below)))
    }

    /// What a store of `lane` puts at an `address` that is no wider.
    fn part_of(
        &mut self,
        written: Address,
        lane: Lane,
        address: Address,
    ) -> Result<(Term, Option<Lane>), Stop> {
        let ((holds, below), width) = (self.holds(written, address)?, self.width(address.elem)?);
        let terms = self.terms();
        let bits = below.map_or(lane.bits, |below| terms.apply(Prim::LShr, &[lane.bits, below]));
        let is_apart = terms.as_bool(holds) == Some(false);
        Ok((holds, (!is_apart).then(|| Lane { bits: terms.resize(bits, width), ..lane })))
    }

    /// What a store of `lane` makes of a wider element, which held `rest`.
    fn with_part(
        &mut self,
        written: Address,
        lane: Lane,
        address: Address,
        rest: Lane,
    ) -> Result<(Term, Option<Lane>), Stop> {
        let (holds, below) = self.holds(address, written)?;
        let terms = self.terms();
        let changed = below.map(|below| {
            let bits = terms.build([rest.bits, lane.bits, below], |[rest, part, below]| {
                let [mask, part] =
                    [part.ones(), part].map(|it| it.resize(rest.width()).with(Prim::Shl, below));
                rest & !mask | part
            });
            Lane { bits, poison: terms.or(rest.poison, lane.poison) }
        });
        Ok((holds, changed))
    }

    fn filled(
        &mut self,
        memref: &Memref,
        tensor: &Symbolic,
        address: Address,
    ) -> Result<(Term, Option<Lane>), Stop> {
        let widths = [self.width(memref.elem)?, self.width(address.elem)?];
        let in_block = self.same(memref.block, address.block);
        let is_apart = widths[0] != widths[1] && !widths.into_iter().all(is_addressable);
        if is_apart || self.terms().as_bool(in_block) == Some(false) {
            return Ok((in_block, None));
        } else if widths[0] != widths[1] {
            let message =
                "it reads what a buffer of wider or narrower elements may have been filled with";
            return Err(Stop::unsupported(message));
        }
        let (index, is_element) = self.index_at(memref, address.cell)?;
        Ok((self.terms().and(in_block, is_element), Some(self.element(tensor, &index)?)))
    }

    /// The index of the element of `memref` at `cell`, and that it has one there.
    fn index_at(&mut self, memref: &Memref, cell: Term) -> Result<(Vec<Term>, Term), Stop> {
        let one = self.number(1);
        let terms = &mut self.workspace.terms;
        let mut axes: Vec<_> = (0..memref.sizes.len()).collect();
        if row_major(terms, one, &memref.sizes) != memref.strides {
            // Each stride must step over all that the smaller ones reach.
            let number = |term: Term| u128::try_from(terms.as_const(term)?).ok();
            axes.retain(|axis| number(memref.sizes[*axis]) != Some(1));
            axes.sort_by_key(|axis| std::cmp::Reverse(number(memref.strides[*axis])));
            let strides = axes.iter().map(|axis| number(memref.strides[*axis]));
            let reaches = axes
                .iter()
                .skip(1)
                .map(|axis| Some(number(memref.strides[*axis])? * number(memref.sizes[*axis])?));
            let fits = strides.zip(reaches.chain([Some(1)])).all(|(stride, reach)| {
                stride.zip(reach).is_some_and(|(it, reach)| it >= reach && it < 1 << 31)
            });
            fits.then_some(()).ok_or_else(|| {
                Stop::unsupported("it fills a large memref whose strides are not fixed")
            })?;
        }
        let start = memref.cell(terms, &[]);
        let distance = terms.apply(Prim::Sub, &[cell, start]);
        let (mut left, zero) = (self.normal(distance), self.number(0));
        let mut index = vec![zero; memref.sizes.len()];
        for axis in axes {
            let (stride, terms) = (memref.strides[axis], self.terms());
            (index[axis], left) = match stride == one {
                true => (left, zero),
                false => [Prim::UDiv, Prim::URem].map(|it| terms.apply(it, &[left, stride])).into(),
            };
        }
        let (is_inside, is_exact) = (self.within(&index, &memref.sizes), self.same(left, zero));
        Ok((index, self.terms().and(is_inside, is_exact)))
    }
}
