//! Proves what the engine relies on about an op.

use crate::report::{Counterexample, Difference, Row, Value, Verdict, written_op};
use crate::widths::{Task, in_order};
use crate::{Answer, Effort, Model, Proof, Prover, Undecided};
use plumb_ir::{OpDef, Registry, Scalar, Term};
use plumb_semantics::{Breach, Lane, MAX_TYPE_CHOICES, Obligation, OpInstance};

impl Prover {
    /// Proves an obligation at each instance of the op. The failure is that of the narrowest.
    pub fn prove_op(
        &self,
        registry: &Registry,
        def: &OpDef,
        obligation: Obligation,
    ) -> Result<Proof, Verdict> {
        let instances = plumb_semantics::op_instances(registry, def, obligation)
            .map_err(|refusal| Verdict::Invalid(refusal.message))?;
        let label = format!("{} {}", def.name, obligation.name());
        let at_member = |instance: &OpInstance| {
            // Where the op has no meaning, nothing relies on one.
            let Ok(breach) = obligation.breach(registry, def, instance) else {
                return Ok(Proof::default());
            };
            match self.decide(&breach.terms, breach.goal, Effort::Full, &label) {
                Answer::Impossible(proof) => Ok(proof),
                Answer::Undecided(reason) => {
                    Err(Verdict::Undecided(format!("{reason}, where {}", setting(def, instance))))
                }
                Answer::Possible(model) => {
                    let failure = Failure { def, instance, breach, model };
                    Err(Verdict::Refuted(Box::new(failure.counterexample(obligation))))
                }
            }
        };
        in_order(&instances, |instance| {
            let widths = &instance.answers.widths;
            let mut breach =
                widths.is_open().then(|| obligation.breach(registry, def, instance).ok()).flatten();
            let open =
                breach.as_mut().map(|it| (&mut it.terms, vec![("any-width".into(), it.goal)]));
            let task = Task { widths, open, limit: MAX_TYPE_CHOICES, label: &label };
            Ok(self.prove_at_each(task, |member, _| at_member(&instance.at_widths(member)))?.0)
        })
    }
}

impl From<Undecided> for Verdict {
    fn from(reason: Undecided) -> Verdict {
        Verdict::Undecided(reason.to_string())
    }
}

fn setting(def: &OpDef, instance: &OpInstance) -> String {
    let vars = def.type_vars.iter().zip(&instance.vars);
    let mut facts: Vec<_> = vars.map(|(var, scalar)| format!("{} is {scalar}", var.name)).collect();
    if facts.is_empty() {
        facts.push(format!("the result is {}", instance.types[def.params.len()].elem()));
    }
    format!("{}{}", facts.join(", "), instance.answers)
}

struct Failure<'a> {
    def: &'a OpDef,
    instance: &'a OpInstance,
    breach: Breach,
    model: Model,
}

impl Failure<'_> {
    fn holds(&self, term: Term) -> bool {
        self.model.eval(&self.breach.terms, &[term])[0] != 0
    }

    fn value(&self, lane: Lane, elem: Scalar) -> Value {
        let word = self.model.eval(&self.breach.terms, &[lane.bits])[0];
        match self.holds(lane.poison) {
            true => Value::Poison,
            false => Value::Bits(elem, self.breach.terms.width(lane.bits), word),
        }
    }

    /// The results of one run, with its operands written in the call.
    fn rows(&self, run: usize) -> Vec<Row> {
        let Some(run) = self.breach.runs.get(run) else { return Vec::new() };
        let (params, results) = self.instance.types.split_at(self.def.params.len());
        let args =
            run.args.iter().zip(params).map(|(arg, ty)| self.value(*arg, ty.elem()).decimal());
        let modes = self.model.eval(&self.breach.terms, &self.breach.modes);
        let definition = written_op(self.def, &modes, &args.collect::<Vec<_>>());
        let rows =
            self.def.results.iter().zip(results).zip(&run.lanes).map(|((result, ty), lane)| {
                let is_undefined = self.holds(run.behaviour.may_be_ub);
                let value =
                    if is_undefined { Value::Undefined } else { self.value(*lane, ty.elem()) };
                let (name, definition) = (result.name.clone(), definition.clone());
                Row { name, definition, ty: ty.elem().to_string(), lanes: vec![value] }
            });
        rows.collect()
    }

    fn counterexample(&self, obligation: Obligation) -> Counterexample {
        let (name, before, after) = (&self.def.name, self.rows(0), self.rows(1));
        let summary = match obligation {
            Obligation::Commutative => format!("`{name}` is declared commutative, and is not"),
            Obligation::Associative => format!("`{name}` is declared associative, and is not"),
            Obligation::Ensures => format!("neither 0 nor 1 meets the `ensures` of `{name}`"),
            Obligation::Monotone => format!(
                "`{name}` tells poison from a value that a rewrite may put in its place: \
                 on poison it must allow all that it gives on any value"
            ),
        };
        let has = |value: Value| after.iter().any(|row| row.lanes[0] == value);
        let difference = match (has(Value::Undefined), has(Value::Poison)) {
            (true, _) => Difference::Ub,
            (_, true) => Difference::Poison,
            _ => Difference::Value,
        };
        let setting = setting(self.def, self.instance);
        Counterexample { difference, summary, setting, inputs: Vec::new(), before, after }
    }
}
