//! Memrefs, and the ops that read or write one element or one row of a memref or a tensor.

use super::Composer;
use super::affine::Inputs;
use super::draft::Draft;
use super::operands::{Affine, Value, index, tensor, vector};
use crate::program::Use;
use itertools::Itertools;
use plumb_ir::{RoleDef, Scalar, Type};

/// The sizes of a memref or a tensor that is an argument, and of a memref that is allocated.
const SIZES: [&[i64]; 6] = [&[4], &[4], &[8], &[2, 4], &[4, 3], &[2, 1, 3]];
const LOCAL_SIZES: [&[i64]; 5] = [&[], &[1], &[2], &[4], &[2, 2]];

/// What is known of a memref, beside its sizes.
#[derive(Clone)]
pub(super) struct Memory {
    pub elem: Scalar,
    /// The strides, and the offset if it is static, unless it has the identity layout.
    pub layout: Option<(Vec<i64>, Option<i64>)>,
    /// The allocation that it views, unless it views an argument, which any other may overlap.
    pub local: Option<Use>,
}

impl Memory {
    /// The type, with `None` for each size that it leaves dynamic.
    pub fn type_with(&self, sizes: impl Iterator<Item = Option<i64>>) -> Option<Type> {
        let spell = |number: Option<i64>| number.map_or("?".into(), |it| it.to_string());
        let sizes: String = sizes.map(|size| spell(size) + "x").collect();
        let layout = self.layout.as_ref().map_or(String::new(), |(strides, offset)| match offset {
            Some(0) => format!(", strided<{strides:?}>"),
            _ => format!(", strided<{strides:?}, offset: {}>", spell(*offset)),
        });
        plumb_mlir::parse_type(&format!("memref<{sizes}{}{layout}>", self.elem)).ok()
    }

    pub fn type_of(&self, sizes: &[i64]) -> Option<Type> {
        self.type_with(sizes.iter().copied().map(Some))
    }

    pub fn describe(&self, sizes: &[i64], value: &mut Value) {
        (value.memory, value.sizes) = (Some(self.clone()), sizes.to_vec());
    }
}

/// Where an op reads or writes.
#[derive(Clone)]
pub(super) struct Access {
    pub base: Value,
    pub indices: Vec<Value>,
    /// What an affine op applies to the indices.
    map: Option<String>,
    /// How many elements of each dimension are in bounds from there on, at least.
    room: Vec<i64>,
}

/// Whether a vector op can read a row of it.
pub(super) fn has_rows(value: &Value) -> bool {
    let layout = value.memory.as_ref().and_then(|memory| memory.layout.as_ref());
    !value.sizes.is_empty() && layout.is_none_or(|(strides, _)| strides.last() == Some(&1))
}

/// Whether its type has all of its sizes.
pub(super) fn is_static(value: &Value) -> bool {
    !value.ty.text().split(',').next().is_some_and(|sizes| sizes.contains('?'))
}

impl<'a> Composer<'a> {
    /// A memref or else a tensor that `fits`: one in scope, or else a new argument.
    pub(super) fn container(
        &mut self,
        is_memory: bool,
        fits: impl Fn(&Value) -> bool,
    ) -> Option<Value> {
        let is_kind = |it: &Value| if is_memory { it.memory.is_some() } else { it.is_tensor() };
        if let Some(earlier) = self.recent(|it| is_kind(it) && fits(it)).filter(|_| !self.one_in(8))
        {
            return Some(earlier);
        }
        let memory = Memory { elem: self.elem, layout: None, local: None };
        let candidate = |sizes: &&[i64]| {
            let ty = if is_memory { memory.type_of(sizes)? } else { tensor(sizes, memory.elem) };
            let memory = is_memory.then(|| memory.clone());
            Some(Value { sizes: sizes.to_vec(), memory, ..Value::new((0, 0), ty) }).filter(&fits)
        };
        let Value { ty, sizes, memory, .. } =
            self.pick(&Vec::from_iter(SIZES.iter().filter_map(candidate)))?;
        Some(self.argument_with(ty, |value| (value.sizes, value.memory) = (sizes, memory)))
    }

    /// A place in `base` with `room` after it. It is often that of an earlier access, as forwarding needs.
    pub(super) fn access(&mut self, base: &Value, room: &[i64], is_affine: bool) -> Option<Access> {
        let fits = |it: &&Access| {
            (it.base.sizes == base.sizes && it.map.is_some() == is_affine)
                && it.room.iter().zip(room).all(|(has, needs)| has >= needs)
        };
        let earlier = self.scopes.iter().flat_map(|scope| &scope.accesses).filter(fits);
        if let Some(earlier) =
            self.pick(&Vec::from_iter(earlier.cloned())).filter(|_| self.rng().bool())
        {
            return Some(Access { base: base.clone(), ..earlier });
        }
        let last = base.sizes.iter().zip(room).map(|(size, room)| size - room);
        let (indices, map) = if is_affine {
            let inputs = self.inputs(Affine::Dimension, 2)?;
            let exprs: Vec<_> = last.map(|last| self.expr_within(&inputs, (0, last))).collect();
            (inputs.values().cloned().collect(), Some(inputs.map(&exprs)))
        } else {
            (last.map(|last| self.index_up_to(last)).collect::<Option<_>>()?, None)
        };
        let access = Access { base: base.clone(), indices, map, room: room.to_vec() };
        Some(self.scopes.last_mut()?.accesses.push_mut(access).clone())
    }

    /// An access by `def` to the element at `position`.
    fn access_at(&mut self, def: &RoleDef, base: &Value, position: &[i64]) -> Access {
        let (base, room) = (base.clone(), vec![1; position.len()]);
        if def.name.starts_with("affine") {
            let exprs: Vec<_> = position.iter().map(|at| (at.to_string(), None)).collect();
            return Access {
                base,
                indices: Vec::new(),
                map: Some(Inputs::default().map(&exprs)),
                room,
            };
        }
        let indices = position.iter().map(|at| self.number(index(), *at)).collect();
        Access { base, indices, map: None, room }
    }

    /// A place for `def` to read or write, and the type of what it moves.
    fn place(&mut self, def: &RoleDef) -> Option<(Access, Type)> {
        let moves_row = def.name.contains("vector");
        let base =
            self.container(!def.name.starts_with("tensor"), |it| !moves_row || has_rows(it))?;
        let mut room = vec![1; base.sizes.len()];
        let mut lanes = Vec::new();
        if moves_row {
            lanes.push(self.rng().i64(2..=4).min(*base.sizes.last()?));
            *room.last_mut()? = lanes[0];
        }
        Some((
            self.access(&base, &room, def.name.starts_with("affine"))?,
            vector(&lanes, base.elem()),
        ))
    }

    fn allocate(&mut self, def: &RoleDef, sizes: &[i64], elem: Scalar) -> Option<Value> {
        let memory = Memory { elem, layout: None, local: None };
        let describe =
            |it: &mut Value| Memory { local: Some(it.at), ..memory.clone() }.describe(sizes, it);
        self.emit_with(Draft::new(def).result(memory.type_of(sizes)?), describe)?.pop()
    }

    /// Reads an element of each memref that the function allocates, so that what it wrote there matters.
    pub(super) fn read_locals(&mut self) -> Option<()> {
        let is_local =
            |it: &&Value| it.memory.as_ref().is_some_and(|memory| memory.local == Some(it.at));
        for base in Vec::from_iter(self.scopes[0].values.iter().filter(is_local).cloned()) {
            let def = self.op_for(&["load", "affine_load"])?;
            let access = self.access(&base, &vec![1; base.sizes.len()], def.name != "load")?;
            self.emit(access.draft(def).result(Type::scalar(base.elem())))?;
        }
        Some(())
    }
}

impl Access {
    fn draft<'a>(&self, def: &'a RoleDef) -> Draft<'a> {
        let draft = Draft::new(def);
        let name = ["memref", "tensor", "dest"].into_iter().find(|name| draft.has(name));
        let draft =
            draft.operand(name.unwrap_or("base"), &self.base).operands("indices", &self.indices);
        self.map.iter().fold(draft, |draft, map| draft.attribute("map", map))
    }
}

/// Finishes an op that gives a changed tensor, or else changes a memref.
pub(super) fn update(this: &mut Composer, draft: Draft, base: &Value) -> Option<()> {
    let draft = if base.is_tensor() { draft.result(base.ty) } else { draft.writing() };
    this.emit_with(draft, |value| value.sizes.clone_from(&base.sizes)).map(drop)
}

fn write(this: &mut Composer, def: &RoleDef, access: &Access, value: &Value) -> Option<()> {
    let draft = access.draft(def);
    let name = ["value", "scalar"].into_iter().find(|name| draft.has(name));
    update(this, draft.operand(name.unwrap_or("value_to_store"), value), &access.base)
}

pub(super) fn load<'a>(this: &mut Composer<'a>, def: &'a RoleDef) -> Option<()> {
    let (access, ty) = this.place(def)?;
    this.emit(access.draft(def).result(ty))
}

pub(super) fn store<'a>(this: &mut Composer<'a>, def: &'a RoleDef) -> Option<()> {
    let (access, ty) = this.place(def)?;
    let value = if this.rng().bool() { this.value(ty) } else { this.latest(ty) };
    let value = if this.one_in(3) { this.combined(&value) } else { value };
    write(this, def, &access, &value)
}

/// Every element is written at once, so that none is read before it has a value.
pub(super) fn allocation<'a>(this: &mut Composer<'a>, def: &'a RoleDef) -> Option<()> {
    let (sizes, store) = (this.pick(&LOCAL_SIZES)?, this.op_for(&["store", "affine_store"])?);
    let base = this.allocate(def, sizes, this.elem)?;
    for position in sizes.iter().map(|size| 0..*size).multi_cartesian_product() {
        let (access, value) = (this.access_at(store, &base, &position), this.scalar());
        write(this, store, &access, &value)?;
    }
    Some(())
}

/// Between an allocation and another memref, which cannot overlap.
pub(super) fn copy<'a>(this: &mut Composer<'a>, def: &'a RoleDef) -> Option<()> {
    let source = this.container(true, is_static)?;
    let local = |value: &Value| value.memory.as_ref().map(|memory| memory.local);
    let is_apart = |it: &Value| local(it).is_some() && local(it) != local(&source);
    let target = match this
        .recent(|it| is_apart(it) && it.sizes == source.sizes && it.elem() == source.elem())
    {
        Some(target) => target,
        None => {
            let allocation = this.op_for(&["alloc", "alloca"])?;
            this.allocate(allocation, &source.sizes, source.elem())?
        }
    };
    this.emit(Draft::new(def).operand("source", &source).operand("target", &target).writing())
}
