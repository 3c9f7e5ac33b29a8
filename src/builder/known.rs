//! Adding the ops that the rules define, with their types inferred.

use super::{FunctionBuilder, refuse};
use crate::{Constant, Error, Type, Value, modes};
use plumb_ir::{Attributes, KnownOp, Modes, Op, OpDef, Text};
use std::sync::Arc;

impl FunctionBuilder {
    /// Adds an `arith.constant` with `value` in every lane. It must fit the type, as signed or as unsigned.
    pub fn integer(&mut self, value: i128, ty: &str) -> Result<Value, Error> {
        let ty = self.parse_type(ty)?;
        self.constant_of_type(Constant::integer(value, Type(ty))?, ty)
    }

    /// Adds an `arith.constant` with `value`, rounded to nearest, in every lane.
    pub fn float(&mut self, value: f64, ty: &str) -> Result<Value, Error> {
        let ty = self.parse_type(ty)?;
        self.constant_of_type(Constant::float(value, Type(ty))?, ty)
    }

    /// Adds an `arith.constant`.
    pub fn constant(&mut self, value: Constant) -> Result<Value, Error> {
        let ty = value.0.ty;
        self.constant_of_type(value, ty)
    }

    fn constant_of_type(&mut self, value: Constant, ty: plumb_ir::Type) -> Result<Value, Error> {
        let plumb = self.module.plumb.clone();
        let def = plumb.engine.registry().find_op("arith.constant").filter(|_| value.0.ty == ty);
        let Some(def) = def else {
            return refuse(format!("there is no `arith.constant` of the type {ty}"));
        };
        Ok(self.push(def, 0, vec![value.0], Vec::new(), &[ty, ty])?[0])
    }

    /// Adds an op that has one result, whose type follows from its operands.
    pub fn op(&mut self, name: &str, operands: &[Value]) -> Result<Value, Error> {
        match self.module.mlir().registry.find_op(name).map(|def| def.results.len()) {
            Some(count @ 2..) => {
                refuse(format!("'{name}' has {count} results: add it with `op_with`"))
            }
            _ => Ok(self.op_with(name, &[], operands, &[])?[0]),
        }
    }

    /// Adds an op with flags and cases, such as `nsw` or `slt`, and returns its results. Their `types`
    /// may be left out where they follow from the operands. An `attr` is given as a constant in its place.
    pub fn op_with(
        &mut self,
        name: &str,
        modes: &[&str],
        operands: &[Value],
        types: &[&str],
    ) -> Result<Vec<Value>, Error> {
        let plumb = self.module.plumb.clone();
        let (registry, fault) =
            (plumb.engine.registry(), |why: &str| Error::Build(format!("'{name}' {why}")));
        let def = registry
            .find_op(name)
            .ok_or_else(|| fault("is not an op that the rules define: add it with `create`"))?;
        let has_number = def.params.iter().any(|param| param.number.is_some());
        if def.position.is_some() || def.packed.is_some() || def.callee().is_some() || has_number {
            return Err(fault("needs its attributes and types spelled out: add it with `create`"));
        }
        let least = if def.is_chain() { 1 } else { def.params.len() };
        if operands.len() < least || operands.len() > def.params.len() && !def.variadic {
            return Err(fault(&format!(
                "takes {} operands, not {}",
                def.params.len(),
                operands.len()
            )));
        }
        if !types.is_empty() && types.len() != def.results.len() {
            return Err(fault(&format!("has {} results, not {}", def.results.len(), types.len())));
        }
        let stated = types.iter().map(|ty| self.parse_type(ty)).collect::<Result<Vec<_>, _>>()?;
        let results = (0..def.results.len()).map(|index| stated.get(index).copied());
        let mut types: Vec<_> = operands.iter().map(|operand| operand.ty).chain(results).collect();
        let values = self.own(operands)?;
        plumb_semantics::complete_types(registry, def, &[], &mut types);
        let types: Option<Vec<_>> = types.into_iter().collect();
        let types =
            types.ok_or_else(|| fault("needs the type of its result: add it with `op_with`"))?;

        let is_attr = |(index, _): &(usize, plumb_ir::Value)| {
            def.params.get(*index).is_some_and(|param| param.is_attr)
        };
        let (attrs, values): (Vec<_>, Vec<_>) = values.into_iter().enumerate().partition(is_attr);
        let constants: Option<_> =
            attrs.iter().map(|(_, value)| self.constants.get(value).cloned()).collect();
        let constants = constants.ok_or_else(|| fault("takes a constant for each `attr`"))?;
        let modes = modes::encode(def, modes.iter().copied()).map_err(|why| fault(&why))?;
        self.push(
            def,
            modes,
            constants,
            values.into_iter().map(|(_, value)| value).collect(),
            &types,
        )
    }

    fn push(
        &mut self,
        def: &OpDef,
        modes: Modes,
        constants: Vec<plumb_ir::Constant>,
        operands: Vec<plumb_ir::Value>,
        types: &[plumb_ir::Type],
    ) -> Result<Vec<Value>, Error> {
        plumb_semantics::verify_op(self.module.mlir().registry, def, &[], types)
            .or_else(|fault| refuse(format!("'{}' op {fault}", def.name)))?;
        let results: Vec<_> =
            types[types.len() - def.results.len()..].iter().map(|ty| self.new_value(*ty)).collect();
        self.append(Op::Known(KnownOp {
            op: def.key(),
            modes,
            attributes: (!constants.is_empty()).then(|| {
                Arc::new(Attributes { constants: constants.into(), ..Attributes::default() })
            }),
            operands: operands.into_iter().collect(),
            results: results.iter().map(|result| result.value).collect(),
            origin: Text::default(),
            location: Text::default(),
            is_new: true,
        }))?;
        Ok(results)
    }
}
