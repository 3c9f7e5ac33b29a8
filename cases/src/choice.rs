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
pub(crate) fn mask(
    terms: &mut Terms,
    choice: Option<Choice>,
    fact: Fact,
    either: [Term; 2],
) -> Term {
    let [one, other] = either.map(|bits| exact(terms, fact, bits));
    match choice {
        None => one,
        Some(it) if fact == Fact::SignCopies && !it.knows_signs => {
            terms.build([one], |[one]| one.sign_mask())
        }
        Some(_) => terms.and(one, other),
    }
}

/// [`mask`] of two words.
pub(crate) fn known(choice: Option<Choice>, fact: Fact, either: [Word; 2], width: u32) -> Word {
    let mut terms = Terms::default();
    let either = either.map(|word| terms.constant(width, word));
    let mask = mask(&mut terms, choice, fact, either);
    terms.as_const(mask).expect("constants fold")
}

impl Choice {
    pub fn find(registry: &Registry, library: &Library, elem: Scalar) -> Option<Choice> {
        library.transfers.iter().find_map(|it| Choice::of(registry, &library.rules[*it].def, elem))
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
        let choice = Choice { op: rule.root().op, selector, knows_signs: knows(Fact::SignCopies) };

        let (width, chosen) =
            (elem.bits(64), [1, 2, 3].into_iter().filter(|it| *it != selector.0 + 1));
        let samples =
            [0, -1, 5, -4, 12].map(|it: i32| Word::from(it.cast_unsigned()) & low_mask(width));
        let chooses = |(&one, &other): (&Word, &Word)| {
            let mut inputs = Values::default();
            for (node, word) in chosen.clone().zip([one, other]) {
                let read = |fact| {
                    Some((
                        plan.input(Input::Fact(node, fact))?,
                        known(None, fact, [word; 2], width),
                    ))
                };
                inputs.extend(Fact::ALL.into_iter().filter_map(read));
            }
            plan.terms.holds(plan.guard, &inputs)
                && plan.facts.iter().all(|(fact, mask)| {
                    plan.terms.values_under(&[*mask], &inputs)[mask]
                        == known(Some(choice), *fact, [one, other], width)
                })
        };
        let mut pairs = itertools::iproduct!(&samples, &samples);
        (knows(Fact::Zeros) && knows(Fact::Ones) && pairs.all(chooses)).then_some(choice)
    }
}
