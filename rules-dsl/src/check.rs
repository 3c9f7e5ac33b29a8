//! Type checking, by elaborating every instance.

use crate::{Diagnostic, Program};
use plumb_ir::{Intern, Meaning, OpDef, Rule, Scalar, Terms, TypeDef, TypeVar, WORD_BITS};
use plumb_semantics::{Instances, Lane, Machine, Refusal, Setting};

/// How many choices of an op's type variables are checked. The rest are checked when they are used.
const OP_SAMPLES: usize = 300;

impl Program {
    /// Every fault: those of loading, or else the type errors in files that are not embedded.
    pub fn check(&self) -> Vec<Diagnostic> {
        self.check_where(|_| true)
    }

    /// The same, with only the rules whose index is wanted.
    pub fn check_where(&self, is_wanted: impl Fn(usize) -> bool + Sync) -> Vec<Diagnostic> {
        let wanted = self.rule_indices().filter(|index| is_wanted(*index));
        let rules = wanted.filter_map(|index| self.check_rule(self.rule(index)).err());
        let mut found = self.diagnostics.clone();
        crate::with_deep_stack(|| found.extend(self.check_ops().into_iter().chain(rules)));
        found.sort();
        found.dedup_by_key(|diagnostic| {
            (diagnostic.span.ok_or_else(|| diagnostic.message.clone()), diagnostic.severity)
        });
        found
    }

    /// Checks one rule in every instance and kind of shape, and returns its instances.
    pub fn check_rule(&self, rule: &Rule) -> Result<Instances, Diagnostic> {
        let instances = Instances::of(&self.registry, rule)?;
        instances.check_shapes(&self.registry, rule).map_err(|refusal| {
            let help = "to leave this shape out, list the others after `on`, as in `on scalar`";
            Diagnostic::from(refusal).with_help(help.to_owned())
        })?;
        Ok(instances)
    }

    /// The type errors in the declared types, and in the ops of files that are not embedded.
    pub fn check_ops(&self) -> Vec<Diagnostic> {
        let types = self.library.types.iter().filter_map(|def| self.check_type(*def).err());
        types.chain(self.own_ops().filter_map(|def| self.check_op(def).err())).collect()
    }

    fn check_type(&self, def: Intern<TypeDef>) -> Result<(), Diagnostic> {
        let (setting, members) = (Setting::plain(64), TypeDef::members(def));
        members.iter().step_by(members.len().div_ceil(OP_SAMPLES).max(1)).try_for_each(|member| {
            let checked =
                plumb_semantics::check_clauses(Machine::plain(&self.registry, &setting), *member);
            checked.map_err(|mut refusal| {
                refusal.message += &format!(" (in {member})");
                refusal.into()
            })
        })
    }

    pub fn check_op(&self, def: &OpDef) -> Result<(), Diagnostic> {
        if let Meaning::Reduce(step) = &def.meaning {
            return self.check_op(step);
        }
        let (Meaning::Lanewise(_), Some(shape)) =
            (&def.meaning, def.shapes.samples().into_iter().next())
        else {
            return Ok(());
        };
        let members = |var: &TypeVar| match var.computed {
            Some(_) => vec![Scalar::BOOL],
            None => var.set.members(false),
        };
        let members: Vec<_> = def.type_vars.iter().map(members).collect();
        let count =
            members.iter().fold(1usize, |count, members| count.saturating_mul(members.len()));
        // A computed type need not exist for every choice, as a difference of widths does not.
        let (mut is_usable, mut is_computed, mut uncomputed) = (count > OP_SAMPLES, false, None);
        for mut choice in (0..count).step_by(count.div_ceil(OP_SAMPLES).max(1) | 1) {
            let mut pick = |members: &Vec<Scalar>| {
                let member = members[choice % members.len()];
                choice /= members.len();
                member
            };
            let vars = members.iter().map(&mut pick).enumerate();
            let mut vars = Vec::from_iter(vars.map(|(var, scalar)| scalar.with_open_values(var)));
            if let Err(refusal) = plumb_semantics::compute_variables(&self.registry, def, &mut vars)
            {
                uncomputed.get_or_insert(refusal);
                continue;
            }
            is_computed = true;
            let types = plumb_semantics::uniform_types(def, &vars, &shape);
            let checked = match plumb_semantics::verify_op(&self.registry, def, &[], &types) {
                Ok(()) => self.check_body(def, &types).map(|()| is_usable = true),
                Err(error) => error.refusal.map_or(Ok(()), Err),
            };
            checked.map_err(|mut refusal| {
                let named: Vec<_> = def
                    .type_vars
                    .iter()
                    .zip(&vars)
                    .map(|(var, scalar)| format!("{} is {scalar}", var.name))
                    .collect();
                if !named.is_empty() {
                    refusal.message += &format!(" (where {})", named.join(", "));
                }
                refusal
            })?;
        }
        if let Some(refusal) = uncomputed.filter(|_| !is_computed) {
            Err(refusal.into())
        } else if is_usable {
            Ok(())
        } else {
            Err(Diagnostic::error(
                def.span,
                "no types satisfy this op's signature and `where` clauses",
            ))
        }
    }

    fn check_body(&self, def: &OpDef, types: &[plumb_ir::Type]) -> Result<(), Refusal> {
        let is_too_wide = |at: usize| {
            matches!(def.signature().nth(at).map(|it| it.elem), Some(plumb_ir::Elem::Var(var)) if def.type_vars[var].computed.is_some())
                && types[at].elem().bits(0) > WORD_BITS
        };
        if types.iter().any(|ty| ty.elem().float().is_some_and(|kind| !kind.is_modelled()))
            || (0..types.len()).any(is_too_wide)
        {
            return Ok(());
        }
        let (setting, mut terms) = (Setting::plain(64), Terms::default());
        let machine = Machine::plain(&self.registry, &setting);
        let args: Vec<_> = types[..def.params.len()]
            .iter()
            .map(|ty| Lane::free(&mut terms, machine.bits(ty.elem())))
            .collect();
        let (modes, _) = plumb_semantics::symbolic_modes(&mut terms, def, 0, 0);
        plumb_semantics::behaviour(machine, &mut terms, def, types, &modes, &args)?;
        plumb_semantics::cost(machine, def, types)?;
        plumb_semantics::requirements_hold(machine, def, types).map(drop)
    }
}
