//! Builds a rule's right side in the graph.

use crate::builder::{Builder, Driver};
use crate::chains;
use crate::graph::{Graph, Provenance};
use crate::guards::Admitted;
use crate::instance::Instance;
use crate::lanes::Mover;
use crate::matches::Match;
use crate::node::{AttrsId, HeadId, Ids, Node};
use crate::variant::{Column, stored};
use egg::Id;
use plumb_ir::{
    Attributes, Constant, Lanes, Meaning, Modes, OpDef, ShortList, Type, Word, Words, low_mask,
};
use plumb_semantics::{Immediate, Operand, Step, StepKind};
use smallvec::SmallVec;
use std::rc::Rc;

/// The class of a rule's result, unless it would contain the op itself, or a constant that cannot be made.
pub(crate) fn build<'e>(
    driver: &mut impl Driver<'e>,
    admitted: &Admitted,
    found: &Match,
) -> Option<Id> {
    let (instance, columns) = (&*admitted.instance, &admitted.columns[..]);
    let mut piece = Piece { instance, found, columns, parts: Vec::new(), index: 0, count: 1 };
    if instance.is_whole {
        return piece.build(driver);
    }
    let (layout, root) = (&instance.main.plan.layout, driver.builder().graph.ty(found.bound[0]));
    piece.count = piece.mover(driver).piece_count(layout, root)?;
    piece.parts = vec![None; found.bound.len()];
    let (mut pieces, fuel) = (Vec::with_capacity(piece.count), *driver.fuel());
    for index in 0..piece.count {
        (piece.index, *driver.fuel()) = (index, fuel);
        pieces.push(piece.build(driver)?);
    }
    piece.mover(driver).assemble(pieces, layout, (root, instance.container?))
}

/// One application of a plan to one piece of the matched values.
struct Piece<'a> {
    instance: &'a Instance,
    found: &'a Match,
    columns: &'a [Column],
    /// The pieces of each pattern node's value, once a step has asked for them.
    parts: Vec<Option<Rc<[Id]>>>,
    index: usize,
    count: usize,
}

impl Piece<'_> {
    fn mover<'d, 'e: 'd, D: Driver<'e>>(&self, driver: &'d mut D) -> Mover<'d, D> {
        let engine = driver.builder().run.engine;
        Mover { driver, target: engine.registry().target(&engine.rule(self.found.rule).target) }
    }

    fn build<'e>(&mut self, driver: &mut impl Driver<'e>) -> Option<Id> {
        let (instance, provenance) = (self.instance, Provenance::Rule(self.found.rule));
        let plan = &instance.main.plan;
        let mut built = SmallVec::<[Ids; 8]>::new();
        let mut columns = self.columns.iter();
        for (step, fixed) in plan.steps.iter().zip(&instance.fixed) {
            let mut children = Ids::default();
            for operand in &step.operands {
                children.push(self.operand(driver, &built, *operand)?);
            }
            let is_chain = instance.has_chains
                && step
                    .kind
                    .op()
                    .is_some_and(|op| driver.builder().run.registry().op(op).is_chain());
            if instance.has_chains && !is_chain && step.kind != StepKind::Spread {
                for child in children.iter_mut() {
                    *child = chains::realise(driver, *child, provenance)?;
                }
            }
            let (builder, mut results) = (driver.builder(), Ids::default());
            match &step.kind {
                StepKind::Spread => results = children,
                StepKind::Part(index) => {
                    results.push(self.mover(driver).part(children[0], step.types[1], *index)?)
                }
                StepKind::Narrow if children.len() > 1 => results
                    .push(self.mover(driver).join_parts(&children, step.types[children.len()])?),
                StepKind::Element(_) => {
                    results.push(self.element(&builder.graph, step, columns.next()?)?)
                }
                StepKind::Move { .. } => {
                    let node = moved(builder, step, children, &mut columns)?;
                    results.push(driver.add(node, provenance)?);
                }
                StepKind::Narrow => results.push(builder.add_cast(children[0], step.types[1])),
                StepKind::Splat => {
                    results.push(self.mover(driver).splat(children[0], step.types[1])?)
                }
                StepKind::Op { .. } => {
                    let (heads, attrs) = match fixed {
                        Some((heads, attrs)) => (
                            heads.clone(),
                            attrs.as_ref().map(|attrs| builder.graph.add_attrs(attrs)),
                        ),
                        None => self.varying_step(builder, step, &mut columns)?,
                    };
                    let is_spread = |at: usize| matches!(step.operands[at], Operand::Step(it, _) if plan.steps[it].kind == StepKind::Spread);
                    for head in &heads {
                        results.push(match is_chain {
                            true => chains::step(
                                driver,
                                *head,
                                [0, 1].map(|at| (children[at], is_spread(at))),
                                provenance,
                            )?,
                            false => {
                                driver.add(Node::new(*head, attrs, children.clone()), provenance)?
                            }
                        });
                    }
                }
            }
            built.push(results);
        }
        let result = match plan.results.len() {
            1 => 0,
            _ => driver.builder().graph.head(self.found.bound[0]).result as usize,
        };
        let result = self.operand(driver, &built, plan.results[result])?;
        if instance.has_chains { chains::realise(driver, result, provenance) } else { Some(result) }
    }

    /// The operand at one lane of a matched op that `is construct`, if each of its operands is one lane.
    fn element(&self, graph: &Graph<'_>, step: &Step, place: &Column) -> Option<Id> {
        let (Operand::Matched(node), [place]) = (step.operands[0], &place[..]) else { return None };
        let whole = self.found.bound[node];
        let (parts, is_construct) = (
            &graph.node(whole).children,
            matches!(graph.head(whole).meaning(), Some(Meaning::Move(plumb_ir::Move::Construct))),
        );
        let are_lanes = is_construct && parts.iter().all(|part| graph.ty(*part).is_scalar());
        parts.get(place.as_usize()).filter(|_| are_lanes).map(|part| graph.find(*part))
    }

    #[inline(always)]
    fn operand<'e>(
        &mut self,
        driver: &mut impl Driver<'e>,
        built: &[Ids],
        operand: Operand,
    ) -> Option<Id> {
        let node = match operand {
            Operand::Step(step, result) => return Some(built[step][result]),
            Operand::Matched(node) => node,
        };
        let (builder, plan) = (driver.builder(), &self.instance.main.plan);
        let value = self.instance.matched_value(builder, &self.found.bound, node);
        if self.instance.is_whole || plan.types[node].is_scalar() {
            return Some(builder.graph.find(value));
        }
        self.piece_of(driver, node, value)
    }

    #[inline(never)]
    fn piece_of<'e>(&mut self, driver: &mut impl Driver<'e>, node: usize, value: Id) -> Option<Id> {
        let plan = &self.instance.main.plan;
        if self.parts[node].is_none() {
            let value = chains::realise(driver, value, Provenance::Rule(self.found.rule))?;
            self.parts[node] = Some(self.mover(driver).split(value, &plan.layout)?);
        }
        Some(self.parts[node].as_ref()?[self.index])
    }

    /// The heads and attributes of a step that depends on what was matched.
    fn varying_step(
        &self,
        builder: &mut Builder<'_>,
        step: &Step,
        columns: &mut std::slice::Iter<'_, Column>,
    ) -> Option<(ShortList<HeadId>, Option<AttrsId>)> {
        let StepKind::Op { op, attrs, .. } = &step.kind else { return None };
        let (def, variant) = (builder.run.registry().op(*op), &self.instance.main);
        let modes = modes(def, columns)?;
        let heads = builder.result_heads(*op, modes, &step.types[def.params.len()..]);
        let types = def.params.iter().zip(&step.types).filter(|(param, _)| param.is_attr);
        if let ([Immediate::Matched(node)], Some((_, ty))) = (&attrs[..], types.clone().next())
            && let Some(attrs) = self.bare_constant(&builder.graph, *node, *ty)
        {
            return Some((heads, Some(attrs)));
        }
        let constants = attrs.iter().zip(types).map(|(attr, (_, ty))| match attr {
            Immediate::Computed(_) => {
                let column = columns.next()?;
                self.constant((column.len(), |lane| column[lane]), *ty, variant.index_bits)
            }
            Immediate::Matched(node) => match builder
                .graph
                .matched_constant(self.found.bound[*node], self.instance.attrs[*node])?
            {
                // A value that Plumb cannot read is handed on only by a rule that holds whatever it is.
                constant
                    if constant.ty == *ty
                        && (constant.words().is_some() || self.instance.is_for_any_value) =>
                {
                    Some(constant.clone())
                }
                Constant { ty: own, lanes: Lanes::Words(words) }
                    if words.len() == 1
                        || variant.plan.types[*node].shape() == variant.plan.types[0].shape() =>
                {
                    let is_whole = self.count == 1 && own.elem() == ty.elem();
                    match is_whole && self.is_piece(*ty, words.len()) {
                        true => Some(Constant::new(*ty, words.clone())),
                        false => self.constant((words.len(), |lane| words.at(lane)), *ty, 64),
                    }
                }
                _ => None,
            },
        });
        let constants: SmallVec<_> = constants.collect::<Option<_>>()?;
        let attrs = (!constants.is_empty())
            .then(|| builder.attrs(Attributes { constants, ..Attributes::default() }));
        Some((heads, attrs))
    }

    /// The attributes behind a pattern node, if they are one readable constant of type `ty` and nothing else.
    fn bare_constant(&self, graph: &Graph<'_>, node: usize, ty: Type) -> Option<AttrsId> {
        let id = graph.matched_attrs(self.found.bound[node], self.instance.attrs[node])?;
        let Attributes { constants, position, discardable } = &**graph.attrs(id);
        let is_bare = matches!(&constants[..], [only] if only.ty == ty && only.words().is_some());
        (is_bare && position.is_empty() && discardable.is_none()).then_some(id)
    }

    /// Whether `ty` is a piece's, and has so many `lanes`.
    fn is_piece(&self, ty: Type, lanes: usize) -> bool {
        *ty.shape() == self.instance.main.plan.layout.piece
            && ty.shape().lanes() == Some(lanes as u64)
    }

    /// This piece's share of so many `lanes`: one for each of the root's, or one for all.
    fn constant(
        &self,
        (lanes, word_at): (usize, impl Fn(usize) -> Word),
        ty: Type,
        index_bits: u32,
    ) -> Option<Constant> {
        let (elem, width) = (ty.elem(), ty.elem().bits(64));
        let store = |lane| stored(word_at(lane), elem, index_bits) & low_mask(width);
        if lanes == 1 {
            return Some(Constant::splat(ty, store(0)));
        }
        let share = Some(lanes / self.count).filter(|share| self.is_piece(ty, *share))?;
        let words =
            Words::try_from_fn(width, share, |lane| Some(store(self.index * share + lane)))?;
        Some(Constant::new(ty, words))
    }
}

fn modes(def: &OpDef, columns: &mut std::slice::Iter<'_, Column>) -> Option<Modes> {
    def.fields.iter().try_fold(0, |modes, field| {
        // Each lane was proved with its own modes, and an op has one set for all.
        let [value] = &columns.next()?[..] else { return None };
        Some(field.set(modes, value.as_u32()))
    })
}

/// The e-node of a step that moves lanes, if an op of its types can have the position that the rule gives.
fn moved(
    builder: &mut Builder<'_>,
    step: &Step,
    children: Ids,
    columns: &mut std::slice::Iter<'_, Column>,
) -> Option<Node> {
    let StepKind::Move { op, position, .. } = step.kind else { return None };
    let (registry, ty) = (builder.run.registry(), step.types[children.len()]);
    let (def, mut written) = (registry.op(op), Vec::new());
    let modes = modes(def, columns)?;
    if let (Some(_), Meaning::Move(kind)) = (position, &def.meaning) {
        let lanes = if let plumb_ir::Move::Shuffle { .. } = kind {
            ty.shape().lanes()? as usize
        } else {
            1
        };
        let column = columns.next().filter(|column| column.len() == 1 || column.len() == lanes)?;
        let flat = column.iter().cycle().take(lanes).map(|word| word.as_i32().into());
        written = plumb_semantics::written_position(*kind, &Vec::from_iter(flat), &step.types)?;
    }
    // A move of a scalar to a scalar is no op of MLIR's.
    (!step.types.iter().all(|ty| ty.is_scalar())).then_some(())?;
    plumb_semantics::verify_op(registry, def, &written, &step.types).ok()?;
    let attrs =
        position.map(|_| builder.attrs(Attributes { position: written, ..Attributes::default() }));
    Some(Node::new(builder.head(op, modes, 0, ty), attrs, children))
}
