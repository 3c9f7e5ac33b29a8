//! An op's definition as an `OpInfo`.

use crate::passes::Unit;
use crate::signature;
use crate::symbols::Symbols;
use crate::tables::{Arrays, shape_set, traits};
use crate::text::quoted;
use itertools::Itertools;
use plumb_ir::{
    Aggregate, BinaryOp, COMMON_WIDTHS, Elem, Expr, ExprKind, Meaning, ModeKind, Move, OpDef,
    Param, Registry, Scalar, Shape, SyntaxPiece, Type, TypeClass, TypeSet,
};
use plumb_semantics::{APPROXIMATE_FUNCTIONS, LICENCES, granting_value};

/// What stands before the `$` or `#` of a template, which of them it has, and what stands after.
fn split_template(template: &str) -> (&str, &'static str, &str) {
    let is_hole = |&(at, mark): &(usize, &str)| {
        mark == "$" || !template[at + 1..].starts_with(|c: char| c.is_ascii_alphabetic())
    };
    match template.match_indices(['$', '#']).find(is_hole) {
        Some((at, mark)) => {
            (&template[..at], if mark == "$" { "Names" } else { "Number" }, &template[at + 1..])
        }
        None => (template, "None", ""),
    }
}

fn has_mode(syntax: &[SyntaxPiece], mode: usize) -> bool {
    syntax.iter().any(|piece| match piece {
        SyntaxPiece::Optional(inner) => has_mode(inner, mode),
        piece => *piece == SyntaxPiece::Mode(mode),
    })
}

/// Whether the op without a flag refines the op with it, because the flag can only make a condition of poison,
/// undefined behaviour or a further result true.
fn is_droppable(def: &OpDef, field: usize) -> bool {
    fn reads(expr: &Expr, slot: usize) -> bool {
        let mut reads = false;
        expr.walk(&mut |part| reads |= matches!(part.kind, ExprKind::Local(it) if it == slot));
        reads
    }
    fn only_grows(expr: &Expr, slot: usize) -> bool {
        match &expr.kind {
            ExprKind::Local(_) => true,
            ExprKind::Binary(BinaryOp::And | BinaryOp::Or, sides) => {
                sides.iter().all(|it| only_grows(it, slot))
            }
            _ => !reads(expr, slot),
        }
    }
    let Meaning::Lanewise(body) = &def.meaning else { return false };
    let slot = def.type_vars.len() + def.params.len() + def.results.len() + field;
    let mut computed =
        body.lets.iter().map(|it| &it.value).chain(&body.values).chain(&body.ensures);
    def.fields[field].is_flag()
        && def.fields[field].forbids.is_empty()
        && !computed.any(|expr| reads(expr, slot))
        && body.poison.iter().chain(&body.ub).chain(&body.allow).all(|it| only_grows(it, slot))
}

fn fields(def: &OpDef) -> impl Iterator<Item = String> {
    let read = if let Meaning::Lanewise(body) = &def.meaning { body.read_modes } else { 0 };
    def.fields.iter().enumerate().map(move |(at, field)| {
        let afn = granting_value(field, APPROXIMATE_FUNCTIONS);
        let is_licence = LICENCES.iter().any(|it| granting_value(field, it).is_some());
        let flags = [
            ("Required", !field.optional),
            ("Droppable", is_droppable(def, at)),
            ("GrantsAfn", afn == Some(true)),
            ("ForbidsAfn", afn == Some(false)),
            ("Meaningful", is_licence || read & field.mask() != 0),
        ];
        format!(
            "{{{}, {}, {}, {}}}",
            quoted(&field.name),
            field.offset,
            field.width(),
            traits("FieldInfo", &flags)
        )
    })
}

fn modes(def: &OpDef, arrays: &mut Arrays) -> Vec<String> {
    let mode = |(at, mode): (usize, &plumb_ir::ModeDef)| {
        let fields = &def.fields[mode.fields.clone()];
        let flags = || Vec::from_iter(fields.iter().map(|field| field.name.clone()));
        let (kind, names, numbers, all) = match &mode.kind {
            ModeKind::Flag => ("Flag", flags(), &[1][..], None),
            ModeKind::Flags { masks, all } => ("Flags", flags(), &masks[..], all.as_deref()),
            ModeKind::Enum { numbers } => ("Enum", fields[0].cases.clone(), &numbers[..], None),
        };
        let (prefix, hole, suffix) = split_template(&mode.spelling.generic);
        format!(
            "{{{}, ModeInfo::{kind}, ModeInfo::{hole}, {}, {}, {}, {}, {}, {}, {}}}",
            quoted(&mode.spelling.property),
            quoted(prefix),
            quoted(suffix),
            mode.fields.start,
            arrays.strings(names),
            arrays.add("uint64_t", "numbers", numbers.iter().map(|it| format!("{it}u"))),
            quoted(all.unwrap_or_default()),
            def.syntax.as_ref().is_some_and(|syntax| has_mode(syntax, at)),
        )
    };
    def.modes.iter().enumerate().map(mode).collect()
}

fn set_of(def: &OpDef, param: &Param) -> TypeSet {
    match param.elem {
        Elem::Var(var) => def.type_vars[var].set.clone(),
        Elem::Fixed(scalar) => TypeSet(vec![TypeClass::One(scalar)]),
    }
}

fn params(def: &OpDef, params: &[Param], symbols: &mut Symbols<'_>, arrays: &mut Arrays) -> String {
    let row = |param: &Param| {
        let variable = if let Elem::Var(var) = param.elem { var as i64 } else { -1 };
        let name = param.is_attr.then(|| param.name.clone());
        let texts = name.into_iter().chain(param.number.map(|ty| ty.to_string()));
        let texts = texts.map(|text| format!(", {}", quoted(&text))).join("");
        format!(
            "{{{}, {variable}, Extent::{:?}{texts}}}",
            symbols.types(&set_of(def, param)),
            param.extent
        )
    };
    arrays.add("ParamInfo", "params", params.iter().map(row))
}

/// The types of which a constant op makes a value of this shape.
fn made_in(registry: &Registry, def: &OpDef, shape: Option<&Shape>) -> TypeSet {
    let makes = |class: &TypeClass| {
        let members = TypeSet(vec![*class]).members(false);
        let types = members.into_iter().map(|elem| Some(Type::new(shape?.clone(), elem)));
        let is_made = |ty| plumb_semantics::constant_op(registry, &[def.key()], ty).is_some();
        *class != TypeClass::Opaque && types.into_iter().all(|ty| ty.is_some_and(is_made))
    };
    TypeSet(set_of(def, &def.results[0]).0.into_iter().filter(makes).collect())
}

fn sums_widths(registry: &Registry, def: &OpDef) -> bool {
    let int = |width| Type::scalar(Scalar::int(width));
    def.conditions.is_empty()
        && COMMON_WIDTHS.into_iter().cartesian_product(COMMON_WIDTHS).all(|(left, right)| {
            let steps = plumb_semantics::chain_steps(registry, def, &[int(left), int(right)]);
            left + right > 128 || steps.is_ok_and(|steps| steps[0][2] == int(left + right))
        })
}

/// What the C++ does not take from the definitions of the ops.
pub fn warnings(registry: &Registry, units: &[Unit<'_>]) -> Vec<String> {
    let mut warnings = Vec::new();
    for def in registry.ops().sorted_by_key(|def| &def.name) {
        let OpDef { name, cost, .. } = def;
        if def.computed_cost.is_some() && units.iter().any(|unit| unit.has_rule_with(def.key())) {
            warnings
                .push(format!("the cost of `{name}` depends on its types, and is {cost} in C++"));
        }
        if !crate::tests_every_clause(registry, def) {
            warnings.push(format!(
                "the C++ cannot test a `where` or a computed type of `{name}`, so only rules may rewrite it"
            ));
        }
    }
    warnings
}

pub fn row(def: &OpDef, symbols: &mut Symbols<'_>, arrays: &mut Arrays) -> String {
    let registry = symbols.registry;
    let meaning = match &def.meaning {
        Meaning::Lanewise(_) => "Lanewise",
        Meaning::Constant => "Constant",
        Meaning::Poison => "Poison",
        Meaning::Undef => "Undef",
        Meaning::Cast => "Cast",
        Meaning::Reduce(_) => "Reduce",
        Meaning::Move(Move::Extract) => "Extract",
        Meaning::Move(Move::Insert { .. }) => "Insert",
        Meaning::Move(Move::Broadcast) => "Broadcast",
        Meaning::Move(Move::Construct) => "Construct",
        Meaning::Move(Move::Shuffle { .. }) => "Shuffle",
        Meaning::Move(Move::Reshape) => "Reshape",
    };
    let is_free =
        || def.conditions.is_empty() && def.type_vars.iter().all(|var| var.computed.is_none());
    let keeps_type = def.is_chain()
        && def.params[0].elem == def.results[0].elem
        && (def.params[0].elem == def.params[1].elem || is_free());
    let aggregate = def.packed.map(|(aggregate, _)| aggregate);
    let test = signature::test(registry, def);
    let flags = [
        ("Variadic", def.variadic),
        ("Commutative", def.commutative),
        ("Associative", def.associative),
        ("ObservesPoison", matches!(&def.meaning, Meaning::Lanewise(body) if body.observes_poison)),
        ("NamesIndex", def.names_index()),
        ("PartIsSecond", matches!(def.meaning, Meaning::Move(Move::Insert { part: 1 }))),
        ("KeepsType", keeps_type),
        ("SumsWidths", def.is_chain() && !keeps_type && sums_widths(registry, def)),
        ("PackedForLlvm", aggregate == Some(Aggregate::LlvmStruct)),
        ("PackedForSpirv", aggregate == Some(Aggregate::SpirvStruct)),
        ("HasUntestedClause", !test.is_complete),
        ("Partial", def.partial && !test.is_complete),
    ];
    let position = def.position.as_ref().map_or("nullptr".to_owned(), |spelling| {
        let [whole, each] = [&spelling.generic, &spelling.each].map(|it| split_template(it));
        let texts = [&spelling.property[..], whole.0, whole.2, each.0, each.2].map(quoted);
        arrays.add("PositionInfo", "position", [format!("{{{}}}", texts.join(", "))])
    });
    let modes = modes(def, arrays);
    let mut cells = vec![
        quoted(&def.name),
        format!("Meaning::{meaning}"),
        traits("OpInfo", &flags),
        def.cost.to_string(),
        params(def, &def.params, symbols, arrays),
        params(def, &def.results, symbols, arrays),
        shape_set(&def.shapes, symbols, arrays),
        arrays.add("ModeInfo", "modes", modes),
        arrays.add("FieldInfo", "fields", fields(def)),
        position,
        arrays.add("OpId", "constants", def.constants.iter().map(|op| symbols.op(*op))),
        test.function,
    ];
    cells.extend(def.packed.map(|(_, op)| symbols.op(op)));
    if matches!(def.meaning, Meaning::Constant) {
        let samples = def.shapes.samples();
        let shapes =
            [true, false].map(|scalar| samples.iter().find(|it| (**it == Shape::Scalar) == scalar));
        let sets = shapes.map(|shape| symbols.types(&made_in(registry, def, shape)));
        cells.extend(["{}".to_owned(), arrays.add("Types", "types", sets)]);
    }
    format!("{{{}}}", cells.join(", "))
}
