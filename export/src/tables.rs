//! `Tables.h` and `Tables.cpp`: what the support code knows of ops, types and targets.

use crate::interface::is_on;
use crate::ops;
use crate::support::guard_prefix;
use crate::symbols::Symbols;
use crate::text::{Code, quoted};
use itertools::Itertools;
use plumb_codegen::ShapeKind;
use plumb_dsl::Program;
use plumb_ir::{
    Container, DEFAULT_TARGET, Elem, Expr, OpKey, OptionDef, OptionKind, Role, ShapeClass,
    ShapeSet, TargetDef, TypeDef, TypePiece,
};
use std::collections::HashMap;

/// Constant arrays, each defined once.
#[derive(Default)]
pub struct Arrays {
    pub code: Code,
    names: HashMap<(&'static str, Vec<String>), String>,
    counts: HashMap<&'static str, usize>,
}

impl Arrays {
    /// An expression for an `ArrayRef` of `rows`.
    pub fn add(
        &mut self,
        ty: &'static str,
        stem: &'static str,
        rows: impl IntoIterator<Item = String>,
    ) -> String {
        let rows = Vec::from_iter(rows);
        if rows.is_empty() {
            return "{}".into();
        }
        let name = self.names.entry((ty, rows)).or_insert_with_key(|(_, rows)| {
            let count = self.counts.entry(stem).or_default();
            let name = format!("{stem}{count}");
            *count += 1;
            let (head, line) = (format!("constexpr {ty} {name}[] ="), rows.join(", "));
            if self.code.fits(&format!("{head} {{{line}}};")) {
                self.code.line(format!("{head} {{{line}}};"));
            } else {
                self.code.open(head);
                rows.iter().for_each(|row| self.code.line(format!("{row},")));
                self.code.close(";");
            }
            name
        });
        name.clone()
    }

    pub fn strings(&mut self, texts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
        self.add("StringRef", "names", texts.into_iter().map(|text| quoted(text.as_ref())))
    }
}

/// The mask of those enumerators of `scope` that are set.
pub fn traits(scope: &str, flags: &[(&str, bool)]) -> String {
    let set =
        flags.iter().filter(|(_, is_set)| *is_set).map(|(name, _)| format!("{scope}::{name}"));
    set.reduce(|all, next| format!("{all} | {next}")).unwrap_or("0".into())
}

pub fn shape_set(set: &ShapeSet, symbols: &mut Symbols<'_>, arrays: &mut Arrays) -> String {
    use ShapeKind::*;
    let kinds = set.0.iter().flat_map(|class| match class {
        ShapeClass::Scalar => &[Scalar][..],
        ShapeClass::Vector => {
            &[Vector0d, Vector1d, UnitVectorNd, VectorNd, Scalable1d, ScalableRows, ScalableNd]
        }
        ShapeClass::Vector0d => &[Vector0d],
        ShapeClass::Vector1d => &[Vector1d],
        ShapeClass::VectorNd => &[UnitVectorNd, VectorNd],
        ShapeClass::Length(_) => &[],
        ShapeClass::Scalable1d => &[Scalable1d],
        ShapeClass::ScalableNd => &[ScalableRows, ScalableNd],
        ShapeClass::Tensor => {
            &[SingleTensor, UnitTensor, EmptyTensor, StaticTensor, DynamicTensor, UnrankedTensor]
        }
        ShapeClass::RankedTensor => {
            &[SingleTensor, UnitTensor, EmptyTensor, StaticTensor, DynamicTensor]
        }
        ShapeClass::StaticTensor => &[SingleTensor, UnitTensor, EmptyTensor, StaticTensor],
        ShapeClass::LlvmArray => &[LlvmArray],
        ShapeClass::SpirvArray => &[SpirvArray],
    });
    let lengths = set.0.iter().filter_map(|class| match class {
        ShapeClass::Length(length) => i64::try_from(*length).ok().map(|it| it.to_string()),
        _ => None,
    });
    format!("{{{}, {}}}", symbols.shapes(kinds.copied()), arrays.add("int64_t", "lengths", lengths))
}

/// `options`, and that of `target` for the width of `index`.
pub fn option_rows<'a>(
    options: impl Iterator<Item = &'a OptionDef>,
    target: &TargetDef,
    arrays: &mut Arrays,
) -> String {
    let row = |option: &OptionDef| {
        let default = quoted(&option.default);
        let rest = match &option.kind {
            OptionKind::Flag => format!("Flag, \"{}\"", is_on(option)),
            OptionKind::OneOf(cases) => format!("OneOf, {default}, {}", arrays.strings(cases)),
            OptionKind::List(cases) => format!("List, {default}, {}", arrays.strings(cases)),
            OptionKind::Value(ty) => format!("Value, {default}, {{}}, {}", ty.bits(64)),
        };
        format!("{{{}, OptionInfo::{rest}}}", quoted(&option.name))
    };
    let index = target
        .index_option
        .iter()
        .map(|it| format!("{{{}, OptionInfo::IndexWidth, \"0\"}}", quoted(it)));
    let rows = Vec::from_iter(options.map(row).chain(index));
    arrays.add("OptionInfo", "options", rows)
}

fn line_condition(
    target: &TargetDef,
    condition: &Option<Expr>,
    symbols: &mut Symbols<'_>,
) -> String {
    let cases = plumb_codegen::line_conditions(symbols.registry, target, condition);
    if cases.iter().any(Vec::is_empty) {
        return "nullptr".into();
    }
    let mut test = |(name, has): &(String, bool)| {
        format!("{}p.has({})", if *has { "" } else { "!" }, symbols.feature(name))
    };
    match cases
        .iter()
        .map(|case| format!("({})", case.iter().map(&mut test).join(" && ")))
        .join(" || ")
    {
        none if none.is_empty() => "[](const Platform &) { return false; }".into(),
        any => format!("[](const Platform &p) {{ return {any}; }}"),
    }
}

fn target(target: &TargetDef, symbols: &mut Symbols<'_>, arrays: &mut Arrays) -> String {
    let mut types = Vec::new();
    for line in &target.types {
        let (container, fixed, parts) = match line.container {
            Container::Itself => ("Itself", None, 1),
            Container::Int => ("Int", None, 1),
            Container::Storage => ("Storage", None, 1),
            Container::Fixed(fixed) => ("Fixed", Some(fixed), 1),
            Container::Parts(part, count) => ("Parts", Some(part), count),
        };
        let fixed = quoted(&fixed.map(|it| it.to_string()).unwrap_or_default());
        let (set, condition) =
            (symbols.types(&line.set), line_condition(target, &line.condition, symbols));
        types.push(format!("{{{set}, TypeLine::{container}, {fixed}, {parts}, {condition}}}"));
    }
    let mut shapes = Vec::new();
    for line in &target.shapes {
        let (set, condition) = (
            shape_set(&line.set, symbols, arrays),
            line_condition(target, &line.condition, symbols),
        );
        shapes.push(format!("{{{set}, ShapeLine::{:?}, {condition}}}", line.form));
    }
    let ops = |name: &str, ops: Option<Vec<OpKey>>| {
        ops.map_or("{}".into(), |ops| {
            format!("{name}{{{}}}", ops.iter().map(|it| symbols.op(*it)).join(", "))
        })
    };
    let moves = |of: Option<plumb_ir::MoveOps>| {
        ops("MoveOps", of.map(|it| vec![it.extract, it.insert, it.start]))
    };
    let implications = target
        .implications
        .iter()
        .map(|(from, to)| format!("{{{}, {}}}", quoted(from), quoted(to)));
    let cells = [
        quoted(target.attribute.as_deref().unwrap_or_default()),
        arrays.strings(&target.default_features),
        arrays.add("Implication", "implications", implications),
        option_rows(target.options.iter(), target, arrays),
        target.index_bits.unwrap_or(0).to_string(),
        arrays.add("TypeLine", "typeLines", types),
        arrays.add("ShapeLine", "shapeLines", shapes),
        moves(target.lanes),
        moves(target.rows),
        target.splat.map_or("{}".into(), |op| symbols.op(op)),
        ops(
            "PartOps",
            target.parts.map(|it| vec![it.extract, it.construct, it.shuffle, it.reshape]),
        ),
    ];
    format!("{{{}}}", cells.join(", "))
}

fn declared_type(def: &TypeDef, symbols: &mut Symbols<'_>, arrays: &mut Arrays) -> String {
    let pieces = def.syntax.iter().map(|piece| match piece {
        TypePiece::Literal(text) => format!("{{TypePiece::Literal, 0, {}}}", quoted(text)),
        TypePiece::Space => "{TypePiece::Literal, 0, \" \"}".into(),
        TypePiece::Type(index) => format!("{{TypePiece::Type, {index}}}"),
        TypePiece::Width(index) => format!("{{TypePiece::Width, {index}}}"),
        TypePiece::Value(index) => format!("{{TypePiece::Value, {index}}}"),
        TypePiece::Bare(index) => format!("{{TypePiece::BareValue, {index}}}"),
    });
    let slot = |(_, elem): &(String, Elem)| match elem {
        Elem::Var(var) => format!("{{{var}}}"),
        Elem::Fixed(scalar) => format!("{{-1, {}}}", quoted(&scalar.to_string())),
    };
    let cells = [
        quoted(&def.head()),
        arrays.add("TypePiece", "syntax", pieces),
        arrays.add("Types", "types", def.types.iter().map(|(_, set)| symbols.types(set))),
        arrays.add("TypeSlot", "slots", def.values.iter().map(slot)),
        arrays.add("TypeSlot", "slots", def.storage.iter().map(slot)),
    ];
    format!("{{{}}}", cells.join(", "))
}

fn structures(program: &Program) -> impl Iterator<Item = String> {
    program.structure_names.iter().sorted().dedup().filter_map(|name| {
        let (it, role) = (program.registry.structure(name), program.registry.role(name));
        let flags = [
            ("Function", it.function),
            ("Pure", it.pure),
            ("Sealed", it.sealed),
            ("Affine", it.affine),
            ("Converts", it.converts),
            ("Exits", role.is_some_and(|it| matches!(it.role, Role::Return | Role::Yield))),
        ];
        let takes = it.takes.iter().map(|it| format!("Carried::{it:?}")).join(", ");
        let carried = if it.converts {
            format!("{{{takes}}}, Carried::{:?}", it.gives)
        } else {
            "{}, {}".into()
        };
        let row = format!("{{{}, {}, {carried}}}", quoted(name), traits("StructureInfo", &flags));
        flags.iter().any(|(_, is_set)| *is_set).then_some(row)
    })
}

/// It comes after all else that names a set or a feature.
pub fn print(
    program: &Program,
    symbols: &mut Symbols<'_>,
    namespace: &str,
) -> [(String, String); 2] {
    let (registry, mut arrays) = (symbols.registry, Arrays::default());
    let ops =
        Vec::from_iter(symbols.defs.clone().iter().map(|def| ops::row(def, symbols, &mut arrays)));
    let declared = symbols.declared.clone();
    let declared =
        Vec::from_iter(declared.iter().map(|def| declared_type(def, symbols, &mut arrays)));
    let targets = Vec::from_iter(registry.targets().map(|it| target(it, symbols, &mut arrays)));
    let sets = Vec::from_iter(symbols.type_sets.entries.iter().map(|(set, ..)| {
        arrays.add("TypeClass", "classes", set.0.iter().map(|class| symbols.class(*class)))
    }));
    let cells = [
        arrays.add("OpInfo", "ops", ops),
        arrays.add("StructureInfo", "structures", structures(program)),
        arrays.add("ArrayRef<TypeClass>", "typeSets", sets),
        arrays.add("DeclaredType", "declaredTypes", declared),
        arrays.add("TargetInfo", "targets", targets),
        arrays.strings(symbols.features.entries.iter().map(|(name, ..)| name)),
        symbols.op(registry.cast()),
        symbols.target(DEFAULT_TARGET),
    ];
    let source = format!(
        "#include \"Tables.h\"
#include \"Host.h\"
#include \"Platform.h\"

namespace {namespace}::support {{

// clang-format off
{}
const Library library = {{
  {},
}};
// clang-format on

}} // namespace {namespace}::support
",
        arrays.code.text(),
        cells.join(",\n  ")
    );

    let mut enums = Code::default();
    symbols.ops.print(&mut enums, |_| None);
    enums.blank();
    symbols.targets.print(&mut enums, |_| None);
    enums.blank();
    symbols.features.print(&mut enums, |_| None);
    enums.blank();
    symbols.type_sets.print(&mut enums, |_| None);
    enums.blank();
    symbols.shape_sets.print(&mut enums, |mask| Some(format!("{mask:#x}")));
    let guard = format!("{}TABLES_H", guard_prefix(namespace));
    let header = format!(
        "// The names of the entries of the tables in Tables.cpp.

#ifndef {guard}
#define {guard}

#include \"Definitions.h\"

namespace {namespace}::support {{

{}
}} // namespace {namespace}::support

#endif // {guard}
",
        enums.text()
    );
    [("Tables.h".into(), header), ("Tables.cpp".into(), source)]
}
