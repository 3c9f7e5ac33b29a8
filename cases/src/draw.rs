//! Random constants and flags for a sketch, near those that its rule tests for.

use crate::reading::{Reading, Source};
use crate::sketch::{Sketch, ops_of, written_node};
use crate::subject::Subject;
use fastrand::Rng;
use plumb_generator::values;
use plumb_ir::{Fact, FloatKind, Parameter, PatternKind, Scalar, Word, low_mask, signed};
use plumb_semantics::Input;
use std::rc::Rc;

pub(crate) struct Drawer<'a> {
    subject: &'a Subject<'a>,
    reading: &'a Reading,
    /// The constants that the terms have.
    hints: Vec<Word>,
}

/// A value that is seldom special.
pub(crate) fn plain_word(elem: Scalar, rng: &mut Rng) -> Word {
    word_of(elem, &mut |elem| values::random(elem, rng))
}

fn word_of(elem: Scalar, draw: &mut impl FnMut(Scalar) -> Word) -> Word {
    match (elem.parts(), elem.storage()) {
        (Some(parts), _) => parts
            .iter()
            .rev()
            .fold(Word::ZERO, |high, part| high << part.bits(64) | word_of(*part, draw)),
        // Not all the bits of an f80 are a number that MLIR keeps as it is.
        (_, Scalar::Float(FloatKind::F80) | Scalar::Number(_) | Scalar::Opaque(_)) => Word::ZERO,
        (_, elem) if !(1..=plumb_ir::WORD_BITS).contains(&elem.bits(64)) => Word::ZERO,
        (_, Scalar::Float(kind)) if !kind.is_modelled() => draw(Scalar::int(kind.bits())),
        (_, elem) => draw(elem),
    }
}

impl<'a> Drawer<'a> {
    pub fn new(subject: &'a Subject<'a>, reading: &'a Reading) -> Self {
        let terms = &reading.plan.terms;
        let wide = terms.reachable(&reading.roots()).into_iter().filter(|it| terms.width(*it) > 1);
        let hints =
            wide.filter_map(|it| Some(signed(terms.as_const(it)?, terms.width(it)).as_u256()));
        Drawer { subject, reading, hints: hints.collect() }
    }

    fn word(&self, sketch: &Sketch, elem: Scalar, rng: &mut Rng) -> Word {
        let others =
            sketch.slots.iter().flat_map(|it| it.either.into_iter().flatten().chain([it.lanes[0]]));
        let near = match rng.u8(..8) {
            0 | 1 => rng.choice(&self.hints).copied(),
            2 => {
                rng.choice(Vec::from_iter(others)).map(|it| if rng.u8(..4) == 0 { !it } else { it })
            }
            _ => None,
        };
        let word = match near.filter(|_| elem != Scalar::Float(FloatKind::F80)) {
            Some(word) if rng.bool() => word,
            Some(word) => word.wrapping_add(rng.u8(..3).into()).wrapping_sub(Word::ONE),
            None if rng.u8(..3) == 0 => plain_word(elem, rng),
            None => word_of(elem, &mut |elem| values::for_folds(elem, rng)),
        };
        // An `index` that differs at 32 bits stops most rules.
        let bits = if elem == Scalar::Index && rng.u8(..8) > 0 { 32 } else { elem.bits(64) };
        signed(word, bits).as_u256()
    }

    /// `sketch` with one or all of the values that the terms read drawn again.
    pub fn values(&self, sketch: &Sketch, rng: &mut Rng) -> Sketch {
        let (subject, reading, mut drawn) = (self.subject, self.reading, sketch.clone());
        let mut sources =
            Vec::from_iter(reading.read_sources().filter(|(_, source)| match *source {
                Source::Mode(node, field) => self.is_required(node, field),
                _ => true,
            }));
        let reads_signs = sources
            .iter()
            .any(|it| matches!(it.1, Source::Input(Input::Fact(_, Fact::SignCopies))));
        if rng.bool() {
            sources = Vec::from_iter(rng.choice(sources));
        }
        for (var, source) in sources {
            let width = reading.plan.terms.width(var);
            let word = match source {
                Source::Mode(node, at) => {
                    let fields = ops_of(subject.registry, subject.rule).find(|it| it.0 == node);
                    fields.map_or(0, |(.., def)| rng.u32(def.fields[at].values())).into()
                }
                Source::Input(Input::Bits(node)) => {
                    self.word(&drawn, reading.plan.types[node].elem(), rng)
                }
                Source::Reduced(_) => self.word(&drawn, drawn.slots[1].ty.elem(), rng),
                Source::Parameter(Parameter::Option(_) | Parameter::OfType(..)) => {
                    self.word(&drawn, Scalar::int(width), rng)
                }
                Source::Input(Input::Uses(_)) => rng.u8(1..4).into(),
                Source::Input(Input::Fact(node, _)) if reading.can_feed(subject, node) => {
                    let node = written_node(subject.rule, node);
                    let [one, other] =
                        [(); 2].map(|()| self.word(&drawn, reading.plan.types[node].elem(), rng));
                    let other = match rng.u8(..3) {
                        0 => other,
                        1 => one ^ other & low_mask(rng.u32(..=width)),
                        _ => one ^ other & plain_word(Scalar::int(width), rng),
                    };
                    drawn.slots[node].either = Some([one, other]);
                    drawn.slots[node].is_veiled = reads_signs && rng.bool();
                    continue;
                }
                Source::Input(_) => continue,
            };
            reading.assign(subject, &mut drawn, var, word & low_mask(width));
        }
        drawn
    }

    fn is_required(&self, node: usize, field: usize) -> bool {
        let PatternKind::Op(op) = &self.subject.rule.pattern[node].kind else { return false };
        let field = &self.subject.registry.op(op.op).fields[field];
        !field.is_flag() && !field.optional
    }

    /// `sketch` with the fields of one mode drawn again. A host that lacks a mode then loses only the cases of that one.
    pub fn modes(&self, sketch: &Sketch, rng: &mut Rng) -> Sketch {
        let ops = || ops_of(self.subject.registry, self.subject.rule);
        let names = Vec::from_iter(ops().flat_map(|(.., def)| &def.modes).map(|mode| &mode.name));
        let (name, mut drawn) = (rng.choice(names), sketch.clone());
        let odds = rng.choice([2, 4, 4, 7]).unwrap_or(4);
        for (node, op, def) in ops() {
            let modes = def.modes.iter().filter(|mode| Some(&mode.name) == name);
            for field in modes
                .flat_map(|mode| &def.fields[mode.fields.clone()])
                .filter(|it| it.mask() & op.mask == 0)
            {
                let value = if field.is_flag() {
                    (rng.u8(..8) < odds).into()
                } else {
                    rng.u32(field.values())
                };
                drawn.slots[node].modes = field.set(drawn.slots[node].modes, value);
            }
        }
        drawn.license(self.subject);
        drawn
    }
}

impl Sketch {
    /// Lets an approximate rule fire: by a flag, or else by the pass's option.
    pub fn license(&mut self, subject: &Subject<'_>) {
        let licences = subject.licences();
        for (node, field, value) in &licences {
            self.slots[*node].modes = field.set(self.slots[*node].modes, (*value).into());
        }
        if subject.rule.approximate.is_some() && licences.first().is_none_or(|it| it.0 != 0) {
            Rc::make_mut(&mut self.setup).allows_approximate = true;
        }
    }
}
