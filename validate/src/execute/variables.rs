//! Private buffers of one element, which a loop carries as it does its values. So a loop that keeps a variable
//! in memory may stand for one that keeps it in an argument.

use super::executor::Executor;
use super::loops::Loop;
use super::memory::Address;
use super::stop::Stop;
use super::value::Symbolic;

impl Executor<'_, '_> {
    /// Takes the variables out of what `it` captures.
    pub(super) fn take_variables(&mut self, it: &mut Loop) -> Result<Vec<Address>, Stop> {
        // Only public memory is searched for races.
        if it.counter.is_some_and(|counter| counter.is_parallel) || self.place.is_some() {
            return Ok(Vec::new());
        }
        let (mut variables, mut others) = (Vec::new(), Vec::new());
        for (at, value) in it.inits.iter().chain(&it.captured).enumerate() {
            if self.is_memref(value.ty) {
                let (block, elem) = (value.lanes[0].bits, self.memref_type(value.ty)?.elem.elem());
                let address = Address { block, cell: self.number(0), elem };
                match at >= it.inits.len() && self.is_variable(block) {
                    true if variables.contains(&address) => {}
                    true => variables.push(address),
                    false => others.push(block),
                }
            }
        }
        variables.retain(|it| others.iter().all(|other| !self.may_be(*other, it.block)));
        let is_variable = |value: &Symbolic| {
            self.is_memref(value.ty) && variables.iter().any(|it| it.block == value.lanes[0].bits)
        };
        let are_variables = Vec::from_iter(it.captured.iter().map(is_variable));
        let mut are_variables = are_variables.into_iter();
        it.captured.retain(|_| are_variables.next() != Some(true));
        Ok(variables)
    }

    /// `values`, and then what each of `variables` holds.
    pub(super) fn with_variables(
        &mut self,
        mut values: Vec<Symbolic>,
        variables: &[Address],
    ) -> Result<Vec<Symbolic>, Stop> {
        for address in variables {
            let lane = self.read(self.state.memory, *address)?;
            values.push(self.scalar(lane, address.elem));
        }
        Ok(values)
    }

    /// The reverse: stores the last of `values`, and gives the others.
    pub(super) fn set_variables(
        &mut self,
        values: &[Symbolic],
        variables: &[Address],
    ) -> Result<Vec<Symbolic>, Stop> {
        let (own, held) = values.split_at(values.len() - variables.len());
        variables
            .iter()
            .zip(held)
            .try_for_each(|(address, it)| self.write(*address, it.lanes[0]))?;
        Ok(own.to_vec())
    }
}
