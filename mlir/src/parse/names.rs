//! Value names and their scopes.

use super::name_map::{Key, NameMap};
use crate::cursor::{Parsed, ValueUse, invalid};
use crate::parse::types::may_be_one_type;
use plumb_ir::{Op, Piece, Region, Text, Type, Value, ValueInfo};
use rustc_hash::FxHashMap;

/// What defines a name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Definer {
    /// A rewrite may rename, move or remove its values.
    KnownOp,
    /// A function's header, whose names belong to the region that opens next.
    Header,
    /// The text of any other op, for its next region.
    Argument,
    /// The text of an op, which may bind the name for the region at hand, or may not. Nothing is known
    /// of the value, not even that it has one type.
    Unsure,
    Other,
}

#[derive(Clone, Copy)]
struct Binding {
    first: u32,
    count: u32,
    scope: u32,
    definer: Definer,
    /// The last to open of the scopes that have defined the name.
    last_scope: u32,
}

impl Binding {
    fn values(self) -> impl Iterator<Item = Value> {
        (self.first..self.first + self.count).map(Value)
    }
}

/// What it means that a name is used where no definition of it is visible.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Unbound {
    /// A definition must follow.
    Use,
    /// A definition may follow. If none does, the op declares the name, as a function's prototype can.
    MaybeUse,
    /// It is taken for an argument of the op's regions. In case it is a use, a later definition of
    /// that name is pinned.
    MaybeArgument,
}

struct Forward {
    placeholder: Value,
    kind: Unbound,
}

/// What [`Names::close`] needs to leave a scope.
pub(super) struct Scope {
    outer: u32,
    shadowed: usize,
    forwards: usize,
    values: u32,
    typed: usize,
}

#[derive(Default)]
pub(super) struct Names<'s> {
    source: &'s str,
    pub values: Vec<ValueInfo>,
    /// A binding stays here after its scope closes, to show that the name was once used there.
    bindings: NameMap<'s, Binding>,
    /// Scopes are numbered as they open.
    is_open: Vec<bool>,
    scope: u32,
    shadowed: Vec<(Key<'s>, Binding)>,
    forwards: Vec<Forward>,
    resolved: FxHashMap<Value, Value>,
    /// Results of known ops whose names are valid only while the op stays whole and in its place.
    pub fragile: Vec<Value>,
    /// See [`Module::reused`](crate::Module::reused).
    pub reused: Vec<Text>,
    /// See [`Body::pinned`](plumb_ir::Body::pinned).
    pub pinned: Vec<Value>,
    /// The values whose types were learned from a use.
    typed: Vec<Value>,
    /// The first value of the innermost open op that may be isolated from above. There, the name of an
    /// earlier value may be defined anew.
    pub barrier: u32,
}

impl<'s> Names<'s> {
    pub fn new(source: &'s str) -> Names<'s> {
        Names { source, ..Names::default() }
    }

    /// Forgets every name, to take about so many `values`.
    pub fn reset(&mut self, values: usize) {
        self.bindings.reset(values);
        self.values.clear();
        self.values.reserve(values);
        self.is_open.clear();
        self.shadowed.clear();
        self.forwards.clear();
        self.resolved.clear();
        self.fragile.clear();
        self.reused.clear();
        self.pinned.clear();
        self.typed.clear();
        self.barrier = 0;
    }

    pub fn open(&mut self) -> Scope {
        let outer = std::mem::replace(&mut self.scope, self.is_open.len() as u32);
        self.is_open.push(true);
        Scope {
            outer,
            shadowed: self.shadowed.len(),
            forwards: self.forwards.len(),
            values: self.values.len() as u32,
            typed: self.typed.len(),
        }
    }

    /// Leaves the scope of `region`, in an op whose own values start at `first_own`.
    pub fn close_region(
        &mut self,
        scope: Scope,
        region: &mut Region,
        first_own: u32,
    ) -> Parsed<()> {
        if self.shadowed.len() > scope.shadowed {
            self.separate_from_outside(&scope, region, first_own);
        }
        self.close(scope)
    }

    /// For a region that defines names which are visible outside it. A use before such a definition was
    /// taken for the outer value, but may mean the inner one.
    #[cold]
    fn separate_from_outside(&mut self, scope: &Scope, region: &mut Region, first_own: u32) {
        let (mut unsure, mut captures) = (FxHashMap::default(), false);
        for_each_use(region, &mut |value| {
            let info = self.values[value.0 as usize];
            if value.0 < scope.values && self.is_in_this_scope(info.name) {
                *value = *unsure.entry(*value).or_insert_with(|| self.new_value(info));
            }
            captures |= value.0 < first_own;
        });
        for value in &self.typed[scope.typed..] {
            if unsure.contains_key(value) {
                self.values[value.0 as usize].ty = None;
            }
        }
        for (key, outer) in &self.shadowed[scope.shadowed..] {
            let is_unsure = outer.values().any(|value| unsure.contains_key(&value));
            if is_unsure {
                self.pinned.extend(self.bindings.get(*key).into_iter().flat_map(Binding::values));
            }
            // A value that the region captures must not be replaced by one that it hides.
            if is_unsure || captures && outer.first < first_own {
                self.pinned.extend(outer.values());
            }
        }
        self.pinned.extend(unsure.into_values());
    }

    /// Leaves a scope. The uses in it that came before their definitions are resolved now.
    pub fn close(&mut self, scope: Scope) -> Parsed<()> {
        for forward in self.forwards.split_off(scope.forwards) {
            let info = self.values[forward.placeholder.0 as usize];
            let binding = self.bindings.get(Key::of(self.source, info.name));
            match binding.filter(|binding| binding.scope == self.scope) {
                None => self.forwards.push(forward),
                Some(binding) if forward.kind != Unbound::MaybeArgument => {
                    let used = ValueUse { name: info.name, member: info.member };
                    let value = member_of(binding, used)?;
                    if let Some(ty) = info.ty {
                        if self.type_of(value).is_none_or(|known| !may_be_one_type(known, ty)) {
                            self.check_type(value, used, ty)?;
                        }
                        self.values[value.0 as usize].ty.get_or_insert(ty);
                    }
                    self.resolved.insert(forward.placeholder, value);
                }
                Some(binding) => self.pinned.extend(binding.values()),
            }
        }
        self.is_open[self.scope as usize] = false;
        self.scope = scope.outer;
        for (key, outer) in self.shadowed.drain(scope.shadowed..).rev() {
            let last_scope = self.bindings.get(key).map_or(0, |inner| inner.last_scope);
            self.bindings.insert(key, Binding { last_scope, ..outer });
        }
        Ok(())
    }

    #[inline]
    pub fn new_value(&mut self, info: ValueInfo) -> Value {
        self.values.push(info);
        Value(self.values.len() as u32 - 1)
    }

    /// Defines `%name`, or the group `%name:count`, and gives its first value.
    #[inline(always)]
    pub fn define(&mut self, name: Text, count: u32, definer: Definer) -> Parsed<Value> {
        let first = self.values.len() as u32;
        match count {
            1 => self.values.push(ValueInfo { ty: None, name, member: None }),
            _ => self.values.extend((0..count).map(|at| ValueInfo {
                ty: None,
                name,
                member: Some(at),
            })),
        }
        let binding = Binding { first, count, scope: self.scope, definer, last_scope: self.scope };
        let key = Key::of(self.source, name);
        let mut is_fragile = count > 1;
        if let Some(old) = self.bindings.insert(key, binding) {
            is_fragile |= self.redefine(name, old, binding)?;
        }
        if is_fragile && definer == Definer::KnownOp {
            self.fragile.extend(binding.values());
        }
        Ok(Value(first))
    }

    /// Notes that `new` has taken `name` from `old`, and returns whether it is [reused](Names::reused).
    #[cold]
    fn redefine(&mut self, name: Text, old: Binding, new: Binding) -> Parsed<bool> {
        let is_guess = matches!(old.definer, Definer::Argument | Definer::Unsure);
        if !is_guess && old.scope + u32::from(old.definer == Definer::Header) == self.scope {
            let message = format!("redefinition of SSA value '{}'", name.of(self.source));
            return invalid(name.start as usize, message);
        }
        let key = Key::of(self.source, name);
        if self.is_open[old.scope as usize] {
            self.shadowed.push((key, old));
        }
        let is_reused = old.last_scope > self.scope;
        if is_reused {
            self.bindings.insert(key, Binding { last_scope: old.last_scope, ..new });
            self.reused.push(name);
        }
        Ok(is_reused)
    }

    /// The value that `used` names, if its definition is visible.
    #[inline(always)]
    pub fn find(&self, used: ValueUse) -> Parsed<Option<Value>> {
        match self.bindings.get(Key::of(self.source, used.name)) {
            Some(binding) if self.is_open[binding.scope as usize] => {
                match member_of(binding, used) {
                    Err(_) if binding.first < self.barrier => Ok(None),
                    value => value.map(Some),
                }
            }
            _ => Ok(None),
        }
    }

    /// What `used`, which names `value`, means at a type that `value` is not known to have. `None` if it
    /// can only mean a definition that is still to come.
    pub fn use_as(&mut self, value: Value, used: ValueUse, ty: Type) -> Parsed<Option<Value>> {
        let info = self.values[value.0 as usize];
        if info.ty.is_none() {
            self.set_type(value, ty);
            self.typed.push(value);
            Ok(Some(value))
        } else if self.binding_of(value).definer == Definer::Unsure {
            Ok(Some(self.new_value(ValueInfo { ty: Some(ty), ..info })))
        } else if value.0 < self.barrier {
            Ok(None)
        } else {
            self.check_type(value, used, ty).map(|()| Some(value))
        }
    }

    /// What the name of `value` is bound to now.
    fn binding_of(&self, value: Value) -> Binding {
        self.bindings
            .get(Key::of(self.source, self.values[value.0 as usize].name))
            .expect("it was found by its name")
    }

    /// Whether a visible value is surely defined inside every open op that may be isolated from above.
    pub fn is_within_barrier(&self, value: Value) -> bool {
        value.0 >= self.barrier && self.binding_of(value).definer != Definer::Unsure
    }

    /// Pins the values that go by the name of `value` here.
    pub fn pin(&mut self, value: Value) {
        self.pinned.extend(self.binding_of(value).values());
    }

    /// From here to the end of the scope, the name of `value` may mean it, or something else.
    pub fn doubt(&mut self, value: Value) -> Parsed<()> {
        let (name, binding) = (self.values[value.0 as usize].name, self.binding_of(value));
        if binding.scope == self.scope {
            let unsure = Binding { definer: Definer::Unsure, ..binding };
            self.bindings.insert(Key::of(self.source, name), unsure);
            return Ok(());
        }
        self.pin(value);
        self.define(name, binding.count, Definer::Unsure).map(drop)
    }

    pub fn is_in_this_scope(&self, name: Text) -> bool {
        self.bindings
            .get(Key::of(self.source, name))
            .is_some_and(|binding| binding.scope == self.scope)
    }

    /// A stand-in for a value whose definition has not been read.
    pub fn forward(&mut self, used: ValueUse, kind: Unbound) -> Value {
        let info = ValueInfo { ty: None, name: used.name, member: used.member };
        let placeholder = self.new_value(info);
        self.forwards.push(Forward { placeholder, kind });
        placeholder
    }

    #[inline]
    pub fn type_of(&self, value: Value) -> Option<Type> {
        self.values[value.0 as usize].ty
    }

    #[inline]
    pub fn set_type(&mut self, value: Value, ty: Type) {
        self.values[value.0 as usize].ty = Some(ty);
    }

    fn check_type(&self, value: Value, used: ValueUse, ty: Type) -> Parsed<()> {
        match self.type_of(value) {
            Some(known) if known != ty => self.wrong_type(used, ty, known),
            _ => Ok(()),
        }
    }

    #[cold]
    fn wrong_type(&self, used: ValueUse, ty: Type, known: Type) -> Parsed<()> {
        let name = used.name.of(self.source);
        let message = format!(
            "use of value '{name}' expects different type than prior uses: '{ty}' vs '{known}'"
        );
        invalid(used.name.start as usize, message)
    }

    /// Once every scope is closed, puts the real values in place of their stand-ins.
    pub fn finish(&mut self, region: &mut Region) -> Parsed<()> {
        if let Some(forward) = self.forwards.iter().find(|forward| forward.kind == Unbound::Use) {
            let name = self.values[forward.placeholder.0 as usize].name;
            let message = format!("use of undeclared SSA value name '{}'", name.of(self.source));
            return invalid(name.start as usize, message);
        }
        if !self.resolved.is_empty() {
            for_each_use(region, &mut |value| *value = *self.resolved.get(value).unwrap_or(value));
        }
        self.pinned.sort_unstable();
        self.pinned.dedup();
        self.fragile.retain(|value| self.pinned.binary_search(value).is_err());
        Ok(())
    }
}

fn for_each_use(region: &mut Region, visit: &mut impl FnMut(&mut Value)) {
    for op in region.blocks.iter_mut().flat_map(|block| &mut block.ops) {
        match op {
            Op::Known(op) => op.operands.iter_mut().for_each(&mut *visit),
            Op::Foreign(op) => {
                for piece in &mut op.pieces {
                    match piece {
                        Piece::Use(value) => visit(value),
                        Piece::Region(region) => for_each_use(region, visit),
                        _ => {}
                    }
                }
            }
        }
    }
}

#[inline]
fn member_of(binding: Binding, used: ValueUse) -> Parsed<Value> {
    match used.member.unwrap_or(0) {
        member if member < binding.count => Ok(Value(binding.first + member)),
        _ => invalid(used.name.start as usize, "reference to invalid result number"),
    }
}
