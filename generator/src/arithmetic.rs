//! The plain arithmetic that counts, compares and bounds in a program with loops. Its ops are found by what
//! they compute.

use crate::forms::{Form, Forms};
use crate::modes;
use crate::values::INDEX_BITS;
use plumb_ir::{Meaning, Modes, OpDef, Registry, Rounding, Scalar, Shape, Terms, Word, low_mask};
use plumb_semantics::{Lane, Machine, Setting, behaviour, mode_terms, total};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Basic {
    Add,
    Subtract,
    Multiply,
    And,
    Xor,
    Least,
    Greatest,
    Less,
    Equal,
    Select,
    /// Between integer types, as signed.
    Convert,
}

type Evaluate = fn([i64; 3]) -> i64;

/// Each with its number of operands, and what it gives.
const BASICS: [(Basic, usize, Evaluate); 11] = [
    (Basic::Add, 2, |[a, b, _]| a + b),
    (Basic::Subtract, 2, |[a, b, _]| a - b),
    (Basic::Multiply, 2, |[a, b, _]| a * b),
    (Basic::And, 2, |[a, b, _]| a & b),
    (Basic::Xor, 2, |[a, b, _]| a ^ b),
    (Basic::Least, 2, |[a, b, _]| a.min(b)),
    (Basic::Greatest, 2, |[a, b, _]| a.max(b)),
    (Basic::Less, 2, |[a, b, _]| (a < b).into()),
    (Basic::Equal, 2, |[a, b, _]| (a == b).into()),
    (Basic::Select, 3, |[a, b, c]| if a & 1 == 1 { b } else { c }),
    (Basic::Convert, 1, |[a, ..]| a),
];

const PROBES: [[i64; 3]; 5] = [[5, 3, 1], [-3, 6, 2], [3, 5, -9], [4, 4, 7], [2, -7, 8]];

/// The bits of a small number.
pub(crate) fn word_of(elem: Scalar, number: i64) -> Word {
    match elem.float() {
        Some(kind) => kind.round_f64(number as f64, Rounding::NearestEven),
        None => Word::from(number.cast_unsigned()) & low_mask(elem.bits(INDEX_BITS)),
    }
}

/// Which basic op a total one is, if any.
fn recognize(machine: Machine, form: &Form, modes: Modes) -> Option<Basic> {
    let (terms, count) = (&mut Terms::default(), form.types.len() - 1);
    total(machine, form.def, &form.types, modes, &vec![None; count])?;
    let fields = mode_terms(terms, form.def, modes);
    let given = PROBES.map(|probe| {
        let lanes = form.operands().zip(probe).map(|(ty, number)| {
            let bits = terms.constant(machine.bits(ty.elem()), word_of(ty.elem(), number));
            Lane::defined(terms, bits)
        });
        let lanes: Vec<_> = lanes.collect();
        let value =
            behaviour(machine, terms, form.def, &form.types, &fields, &lanes).ok()?.values[0];
        terms.as_const(value)
    });
    let expected =
        |f: fn([i64; 3]) -> i64| PROBES.map(|it| Some(word_of(form.result().elem(), f(it))));
    BASICS.into_iter().find(|(_, arity, f)| *arity == count && expected(*f) == given).map(|it| it.0)
}

pub(crate) struct Arithmetic<'r> {
    /// The first op that adds both `index`es and other integers. All the others are of its dialect.
    pub home: &'r OpDef,
    /// By the types of the last operand and of the result.
    ops: FxHashMap<(Basic, Scalar, Scalar), (Form<'r>, Modes)>,
}

impl<'r> Arithmetic<'r> {
    pub fn new(registry: &'r Registry, elems: &[Scalar]) -> Option<Arithmetic<'r>> {
        let setting = Setting::plain(INDEX_BITS);
        let machine = Machine::plain(registry, &setting);
        let is_lanewise = |def: &&OpDef| matches!(def.meaning, Meaning::Lanewise(_));
        let forms = |ops: &mut dyn Iterator<Item = &'r OpDef>, elems: &[Scalar]| {
            let forms =
                Forms::new(registry, ops.filter(is_lanewise), elems, &[Shape::Scalar], |_| true);
            Vec::from_iter(forms.ops.into_iter().flat_map(|op| op.forms))
        };
        let adds = |def: &&'r OpDef| {
            let is_add = |it: &&Form| recognize(machine, it, modes::plain(def)) == Some(Basic::Add);
            forms(&mut [*def].into_iter(), &[Scalar::Index, Scalar::int(8)])
                .iter()
                .filter(is_add)
                .count()
                == 2
        };
        let home = registry.ops().find(adds)?;
        let mut ops = FxHashMap::default();
        for form in forms(&mut registry.ops().filter(|def| def.dialect() == home.dialect()), elems)
        {
            let Some(operand) = form.operands().last().map(|ty| ty.elem()) else { continue };
            let result = form.result().elem();
            if operand == Scalar::BOOL || result.float().is_some() && operand != result {
                continue;
            }
            for modes in modes::each(form.def, false) {
                if let Some(basic) = recognize(machine, &form, modes) {
                    ops.entry((basic, operand, result)).or_insert_with(|| (form.clone(), modes));
                }
            }
        }
        Some(Arithmetic { home, ops })
    }

    /// The form of the op in `shape`, and its modes.
    pub fn find(&self, key: (Basic, Scalar, Scalar), shape: &Shape) -> Option<(Form<'r>, Modes)> {
        let (mut form, modes) = self.ops.get(&key)?.clone();
        form.types.iter_mut().for_each(|ty| *ty = ty.with_shape(shape));
        Some((form, modes))
    }
}
