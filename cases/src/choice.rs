//! Values with known bits, made of real ops. A value that is one of two constants can have any known zeros and
//! ones, and which op gives such a value is found from the transfer functions.

use plumb_ir::{
    Elem, Fact, Library, OpKey, PatternKind, Reach, Registry, Rule, Scalar, Term, Terms, Type,
    Values, Word, low_mask,
};
use plumb_semantics::{Input, Machine, Setting, proved_plan};

/// An op that gives one of two operands, as a third says.
#[derive(Clone, Copy)]
pub(crate) struct Choice {
    pub op: OpKey,
    /// Which operand that third is, and its element type.
    pub selector: (usize, Scalar),
    /// Whether its transfer function tells of copies of the sign.
    pub knows_signs: bool,
    /// An op that keeps the known zeros and ones of its first operand if its second is zero, and loses the copies
    /// of the sign. Without it, those would always say all that the other two masks do of the sign.
    pub veil: Option<OpKey>,
}

/// The mask of `fact` for a constant.
fn exact(terms: &mut Terms, fact: Fact, bits: Term) -> Term {
    terms.build([bits], |[bits]| match fact {
        Fact::Zeros => !bits,
        Fact::Ones => bits,
        Fact::SignCopies => bits.is_negative().select(bits, !bits),
    })
}

/// The mask of `fact` for what the writer makes of two constants, with `choice` or else of the first alone.
/// `is_veiled` is a boolean.
pub(crate) fn mask(
    terms: &mut Terms,
    choice: Option<Choice>,
    fact: Fact,
    (either, is_veiled): ([Term; 2], Term),
) -> Term {
    let [one, other] = either.map(|bits| exact(terms, fact, bits));
    match choice {
        None => one,
        Some(it) if fact == Fact::SignCopies && !it.knows_signs => {
            terms.build([one], |[one]| one.sign_mask())
        }
        Some(it) if fact == Fact::SignCopies && it.veil.is_some() => terms
            .build([is_veiled, one, other], |[is_veiled, one, other]| {
                is_veiled.select(one.sign_mask(), one & other)
            }),
        Some(_) => terms.and(one, other),
    }
}

/// [`mask`] of two words.
pub(crate) fn known(
    choice: Option<Choice>,
    fact: Fact,
    (either, is_veiled): ([Word; 2], bool),
    width: u32,
) -> Word {
    let mut terms = Terms::default();
    let either = either.map(|word| terms.constant(width, word));
    let is_veiled = terms.bool(is_veiled);
    let mask = mask(&mut terms, choice, fact, (either, is_veiled));
    terms.as_const(mask).expect("constants fold")
}

fn samples(width: u32) -> [Word; 5] {
    [0, -1, 5, -4, 12].map(|it: i32| Word::from(it.cast_unsigned()) & low_mask(width))
}

/// Whether the op of this transfer function can be a [`Choice::veil`].
fn is_veil(registry: &Registry, rule: &Rule, elem: Scalar) -> bool {
    let kinds = Vec::from_iter(rule.pattern.iter().map(|it| &it.kind));
    let [_, PatternKind::Any, PatternKind::Constant(None)] = kinds[..] else { return false };
    let (setting, types) = (Setting::plain(64), [Type::scalar(elem); 3]);
    let machine = Machine::plain(registry, &setting);
    let Ok(plan) = proved_plan(machine, (rule, Reach::AllWidths), &types, &[]) else {
        return false;
    };
    let keeps = |mask: &Word| {
        let given = [(Input::Bits(2), Word::ZERO)]
            .into_iter()
            .chain([Fact::Zeros, Fact::Ones].map(|fact| (Input::Fact(1, fact), *mask)));
        let inputs =
            Values::from_iter(given.filter_map(|(it, word)| Some((plan.input(it)?, word))));
        plan.terms.holds(plan.guard, &inputs)
            && plan
                .facts
                .iter()
                .all(|(_, it)| plan.terms.values_under(&[*it], &inputs)[it] == *mask)
    };
    rule.root().mask == 0
        && rule.attr_at(registry, 2).is_none()
        && plan.facts.iter().map(|it| it.0).eq([Fact::Zeros, Fact::Ones])
        && samples(elem.bits(64)).iter().all(keeps)
}

impl Choice {
    pub fn find(registry: &Registry, library: &Library, elem: Scalar) -> Option<Choice> {
        let transfers = || library.transfers.iter().map(|it| &*library.rules[*it].def);
        let choice = transfers().find_map(|rule| Choice::of(registry, rule, elem))?;
        let is_alone =
            |rule: &&Rule| transfers().filter(|it| it.root().op == rule.root().op).count() == 1;
        let veil = transfers().filter(is_alone).find(|rule| is_veil(registry, rule, elem));
        Some(Choice { veil: veil.map(|rule| rule.root().op), ..choice })
    }

    fn of(registry: &Registry, rule: &Rule, elem: Scalar) -> Option<Choice> {
        let [root, operands @ ..] = &rule.pattern[..] else { return None };
        let are_free =
            operands.iter().all(|it| matches!(it.kind, PatternKind::Any) && !it.is_group);
        (operands.len() == 3 && are_free && rule.root().mask == 0).then_some(())?;
        let selector = operands.iter().enumerate().find_map(|(at, node)| match node.elem {
            Elem::Fixed(own) if node.elem != root.elem => Some((at, own)),
            _ => None,
        })?;
        let types = [0, 1, 2, 3].map(|it| if it == selector.0 + 1 { selector.1 } else { elem });
        let setting = Setting::plain(64);
        let (machine, types) = (Machine::plain(registry, &setting), types.map(Type::scalar));
        let plan = proved_plan(machine, (rule, Reach::AllWidths), &types, &[]).ok()?;
        let knows = |wanted| plan.facts.iter().any(|(fact, _)| *fact == wanted);
        let choice = Choice {
            op: rule.root().op,
            selector,
            knows_signs: knows(Fact::SignCopies),
            veil: None,
        };

        let (width, chosen) =
            (elem.bits(64), [1, 2, 3].into_iter().filter(|it| *it != selector.0 + 1));
        let samples = samples(width);
        let chooses = |(&one, &other): (&Word, &Word)| {
            let mut inputs = Values::default();
            for (node, word) in chosen.clone().zip([one, other]) {
                let read = |fact| {
                    Some((
                        plan.input(Input::Fact(node, fact))?,
                        known(None, fact, ([word; 2], false), width),
                    ))
                };
                inputs.extend(Fact::ALL.into_iter().filter_map(read));
            }
            plan.terms.holds(plan.guard, &inputs)
                && plan.facts.iter().all(|(fact, mask)| {
                    plan.terms.values_under(&[*mask], &inputs)[mask]
                        == known(Some(choice), *fact, ([one, other], false), width)
                })
        };
        let mut pairs = itertools::iproduct!(&samples, &samples);
        (knows(Fact::Zeros) && knows(Fact::Ones) && pairs.all(chooses)).then_some(choice)
    }
}
