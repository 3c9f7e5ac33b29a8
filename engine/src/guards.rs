//! Whether a match may fire, and the constants and modes that its right side then has.

use crate::approximate;
use crate::builder::Builder;
use crate::instance::{Instance, Instances};
use crate::known_bits::{Analysis, KnownBits};
use crate::matches::Match;
use crate::platform::Platform;
use crate::run::PassRun;
use crate::variant::{Column, Variant};
use egg::Id;
use plumb_ir::{Word, low_mask};
use std::rc::Rc;

/// Why a match may not fire.
pub(crate) enum Declined {
    /// The rule does not apply to these types, modes and features, for this reason.
    Instance(Rc<str>),
    Approximate,
    OutOfRange,
    Guard,
}

/// A match that may fire.
pub(crate) struct Admitted {
    pub instance: Rc<Instance>,
    /// One for each of [`Variant::outputs`].
    pub columns: Vec<Column>,
}

pub(crate) struct Guards<'e> {
    instances: Instances<'e>,
    /// The same from the elaborator, once they are asked for.
    reference: Option<Instances<'e>>,
    pub known_bits: KnownBits,
}

impl<'e> Guards<'e> {
    pub fn new(run: PassRun<'e>, platform: Rc<Platform>) -> Guards<'e> {
        let instances = Instances::new(run, platform, false);
        Guards { instances, reference: None, known_bits: KnownBits::default() }
    }

    /// The elaborator's instance. Unlike a compiled one, it has the rule's range, or the reason why there is none.
    #[cold]
    fn reference(
        &mut self,
        builder: &mut Builder<'e>,
        found: &Match,
    ) -> Result<Rc<Instance>, Declined> {
        let platform = &self.instances.platform;
        let reference = self
            .reference
            .get_or_insert_with(|| Instances::new(builder.run, platform.clone(), true));
        reference.of(builder, found).map_err(Declined::Instance)
    }

    /// Why a match may not fire, if it may not.
    pub fn objection(&mut self, builder: &mut Builder<'e>, found: &Match) -> Option<Declined> {
        self.reference(builder, found).err().or_else(|| self.admit(builder, found).err())
    }

    #[inline]
    pub fn admit(
        &mut self,
        builder: &mut Builder<'e>,
        found: &Match,
    ) -> Result<Admitted, Declined> {
        let instance = self.instances.of(builder, found).map_err(Declined::Instance)?;
        if found.swaps != 0 && !instance.may_swap {
            return Err(Declined::Instance(
                "its op is not proved to commute at these types".into(),
            ));
        }
        let columns = match instance.is_trivial {
            true => Vec::new(),
            false => self.evaluate(builder, &instance, &found.bound).ok_or(Declined::Guard)?,
        };
        if instance.is_approximate {
            let (run, graph) = (builder.run, &builder.graph);
            let rule = run.engine.rule(found.rule);
            if !run.settings.allow_approximate
                && !approximate::is_granted(graph, rule, &found.bound)
            {
                return Err(Declined::Approximate);
            }
            if approximate::may_be_out_of_range(graph, rule, &instance, &found.bound) {
                let reference = self.reference(builder, found)?;
                if approximate::is_out_of_range(
                    run.registry(),
                    &builder.graph,
                    &reference,
                    &found.bound,
                ) {
                    return Err(Declined::OutOfRange);
                }
            }
        }
        Ok(Admitted { instance, columns })
    }

    /// The outputs in each lane, if the guard holds in all of them at every width that `index` may have.
    #[inline(never)]
    fn evaluate(
        &mut self,
        builder: &mut Builder<'e>,
        instance: &Instance,
        bound: &[Id],
    ) -> Option<Vec<Column>> {
        let main = &instance.main;
        let columns = self.columns(builder, instance, main, bound, main.index_bits)?;
        // Even a value that is no `index` may be computed from one, and have other known bits at 32.
        let asks_facts = builder.graph.has_index && !main.facts.is_empty();
        let same_plan =
            (asks_facts && self.instances.platform.index_bits.is_none()).then_some(main);
        if let Some(narrow) = instance.narrow.as_deref().or(same_plan) {
            let outputs = self
                .columns(builder, instance, narrow, bound, 32)?
                .into_iter()
                .zip(&narrow.outputs);
            for (wide, (narrow, (_, is_index))) in columns.iter().zip(outputs) {
                let mask = if *is_index { low_mask(32) } else { Word::MAX };
                // Either may have one value for all lanes.
                let lanes = wide.iter().cycle().zip(narrow.iter().cycle());
                let mut lanes = lanes.take(wide.len().max(narrow.len()));
                lanes.all(|(wide, narrow)| wide & mask == *narrow).then_some(())?;
            }
        }
        Some(columns)
    }

    fn columns(
        &mut self,
        builder: &mut Builder<'e>,
        instance: &Instance,
        variant: &Variant,
        bound: &[Id],
        index_bits: u32,
    ) -> Option<Vec<Column>> {
        let (known, instances) = (&mut self.known_bits, &mut self.instances);
        let masks =
            Analysis { known, instances, builder, index_bits }.masks(instance, variant, bound, 0);
        let (mut columns, mut lane) = (Vec::new(), 0);
        variant.for_each_lane(&builder.graph, bound, &masks, |routine| {
            columns.resize_with(variant.outputs.len(), Column::new);
            for (column, (term, _)) in columns.iter_mut().zip(&variant.outputs) {
                match (&column[..], routine.get(*term)) {
                    (&[only], word) if word == only => {}
                    (&[only], word) => {
                        column.resize(lane, only);
                        column.push(word);
                    }
                    (_, word) => column.push(word),
                }
            }
            lane += 1;
        })?;
        Some(columns)
    }
}
