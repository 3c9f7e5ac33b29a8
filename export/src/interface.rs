//! `Passes.h`, which is all that a user's code includes, and its functions.

use crate::names::{Names, camel};
use crate::passes::Unit;
use crate::support::guard_prefix;
use crate::symbols::Symbols;
use crate::tables::{Arrays, option_rows, traits};
use crate::text::{Code, quoted};
use plumb_ir::{DEFAULT_TARGET, OpFilter, OptionDef, OptionKind, OptionValue, PassDef, TargetDef};

/// An option as a member of a struct.
struct Member {
    declaration: String,
    about: String,
    /// The statement that hands it to `settings`.
    setting: String,
}

fn members(pass: &PassDef, target: &TargetDef) -> Vec<Member> {
    let mut names = Names::avoiding(["allowApproximate", "enablePatterns", "disablePatterns"]);
    let mut fresh = |option: &str| {
        let mut stem = camel(option);
        stem.get_mut(..1).map(str::make_ascii_lowercase);
        names.fresh(&stem, 40, "")
    };
    let mut members = Vec::new();
    for option in options(pass, target) {
        let (name, key) = (fresh(&option.name), quoted(&option.name));
        let about = match &option.kind {
            OptionKind::Flag => {
                members.push(Member {
                    declaration: format!("bool {name} = {};", is_on(option)),
                    about: String::new(),
                    setting: format!("settings.setFlag({key}, options.{name});"),
                });
                continue;
            }
            OptionKind::OneOf(cases) => format!("One of {}.", cases.join(", ")),
            OptionKind::List(cases) => {
                format!("Some of {}, with commas between them. None means all.", cases.join(", "))
            }
            OptionKind::Value(ty) => format!("A number that fits in {ty}."),
        };
        let declaration = format!("std::string {name} = {};", quoted(&option.default));
        members.push(Member {
            declaration,
            about,
            setting: format!("settings.set({key}, options.{name});"),
        });
    }
    members.extend(target.index_option.iter().map(|option| {
        let name = fresh(option);
        Member {
            declaration: format!("unsigned {name} = 0;"),
            about: "32 or 64, or 0 for the width that the data layout or the target gives.".into(),
            setting: format!("settings.set({}, std::to_string(options.{name}));", quoted(option)),
        }
    }));
    members
}

/// The options of a pass, and those of its target that it does not declare again.
fn options<'a>(pass: &'a PassDef, target: &'a TargetDef) -> impl Iterator<Item = &'a OptionDef> {
    itertools::Itertools::unique_by(pass.options.iter().chain(&target.options), |it| &it.name)
}

pub fn is_on(flag: &OptionDef) -> bool {
    matches!(flag.parse(&flag.default), Ok(OptionValue::Features(on)) if !on.is_empty())
}

/// A function of the interface. Its last parameter may be the pass's options.
struct Function {
    about: &'static str,
    head: String,
    parameters: &'static [&'static str],
    takes_options: bool,
    statement: String,
}

fn functions(unit: &Unit<'_>, pass: &PassDef) -> Vec<Function> {
    const PATTERNS: &str = "mlir::RewritePatternSet &patterns";
    let (stem, info) = (&unit.stem, format!("support::infoOf{}", unit.stem));
    let function = |about, head: String, parameters, statement: String| Function {
        about,
        head,
        parameters,
        takes_options: statement.contains("(options)"),
        statement,
    };
    let populate = |converter| {
        format!("support::populatePatterns({info}, toSettings(options), {converter}, patterns);")
    };
    let mut all = vec![
        function(
            "",
            format!("std::unique_ptr<mlir::Pass> create{stem}Pass"),
            &[],
            format!("return support::createPass({info}, toSettings(options));"),
        ),
        function(
            "For the `getDependentDialects` of a pass that runs these patterns.",
            format!("void get{stem}DependentDialects"),
            &["mlir::DialectRegistry &registry"],
            format!("support::addDependentDialects({info}, registry);"),
        ),
    ];
    let head = format!("void populate{stem}Patterns");
    if pass.target == DEFAULT_TARGET {
        all.push(function("", head, &[PATTERNS], populate("nullptr")));
        return all;
    }
    all.push(function(
        "Converts types as the target does inside `scope`. Null if an option is wrong.",
        format!("std::unique_ptr<mlir::TypeConverter> create{stem}TypeConverter"),
        &["mlir::Operation *scope"],
        format!("return support::createTypeConverter({info}, toSettings(options), scope);"),
    ));
    all.push(function(
        "",
        head,
        &["const mlir::TypeConverter &converter", PATTERNS],
        populate("&converter"),
    ));
    all.extend(unit.has_later_patterns().then(|| {
        function(
            "These rewrite what the conversion builds, and must run after it: its results may be wrong without them.",
            format!("void populate{stem}PostConversionPatterns"),
            &[PATTERNS],
            populate("nullptr"),
        )
    }));
    all
}

impl Function {
    fn print_head(&self, code: &mut Code, stem: &str, default: &str, end: &str) {
        let options = self.takes_options.then(|| format!("const {stem}Options &options{default}"));
        let parameters =
            Vec::from_iter(self.parameters.iter().map(|it| it.to_string()).chain(options));
        code.line(format!("{}(", self.head));
        for (at, parameter) in parameters.iter().enumerate() {
            code.line(format!(
                "    {parameter}{}",
                if at + 1 < parameters.len() { "," } else { end }
            ));
        }
    }
}

fn pass_info(
    unit: &Unit<'_>,
    pass: &PassDef,
    symbols: &Symbols<'_>,
    arrays: &mut Arrays,
) -> Vec<String> {
    let target = symbols.registry.target(&pass.target);
    let options = option_rows(options(pass, target), target, arrays);
    let mut filters = |filters: &[OpFilter]| arrays.strings(filters.iter().map(|it| &it.0));
    let lists = [&pass.illegal, &pass.legal, &pass.legal_types, &pass.fold].map(|it| filters(it));
    let flags = [
        ("Cleanup", pass.cleanup),
        ("Reconcile", pass.reconcile),
        ("ConvertsFully", pass.converts_fully),
    ];
    vec![
        quoted(&format!("plumb-{}", pass.name)),
        quoted(&pass.summary),
        symbols.target(&pass.target),
        unit.function(),
        options,
        format!("/*illegal=*/{}, /*legal=*/{}", lists[0], lists[1]),
        format!("/*legalTypes=*/{}, /*folded=*/{}", lists[2], lists[3]),
        format!("/*builtDialects=*/{}", arrays.strings(unit.built_dialects(symbols.registry))),
        traits("PassInfo", &flags),
    ]
}

pub fn print(units: &[Unit<'_>], symbols: &Symbols<'_>, namespace: &str) -> [(String, String); 2] {
    let (mut declarations, mut infos, mut definitions) = <(Code, Code, Code)>::default();
    let (mut arrays, mut registrations) = (Arrays::default(), definitions.inner());
    for (unit, pass) in units.iter().filter_map(|unit| Some((unit, unit.pass?))) {
        let (stem, members) = (&unit.stem, members(pass, symbols.registry.target(&pass.target)));
        declarations.blank();
        declarations.comment("///", &format!("plumb-{}. {}", pass.name, pass.summary));
        declarations.open(format!("struct {stem}Options : PassOptions"));
        definitions
            .open(format!("static support::Settings toSettings(const {stem}Options &options)"));
        definitions.line("support::Settings settings(options);");
        for member in &members {
            declarations.comment("///", &member.about);
            declarations.line(&member.declaration);
            definitions.line(&member.setting);
        }
        declarations.close(";");
        definitions.line("return settings;");
        definitions.close("");
        definitions.blank();
        for function in functions(unit, pass) {
            declarations.comment("///", function.about);
            function.print_head(&mut declarations, stem, " = {}", ");");
            function.print_head(&mut definitions, stem, "", ") {");
            definitions.line(format!("  {}", function.statement));
            definitions.line("}");
            definitions.blank();
        }

        infos.blank();
        infos.line(format!("void {}(RuleList &rules);", unit.function()));
        infos.open(format!("constexpr PassInfo infoOf{stem} ="));
        pass_info(unit, pass, symbols, &mut arrays)
            .iter()
            .for_each(|it| infos.line(format!("{it},")));
        infos.close(";");
        registrations.line(format!("support::registerPass(support::infoOf{stem});"));
    }
    definitions.function("void registerPasses()", registrations);

    let guard = format!("{}PASSES_H", guard_prefix(namespace));
    let header = format!(
        "// The passes, and their patterns for a pass of your own.

#ifndef {guard}
#define {guard}

#include \"PassOptions.h\"
#include <memory>

namespace mlir {{
class DialectRegistry;
class Operation;
class Pass;
class RewritePatternSet;
class TypeConverter;
}} // namespace mlir

namespace {namespace} {{

/// Registers each pass as `plumb-NAME`.
void registerPasses();

// clang-format off{}// clang-format on

}} // namespace {namespace}

#endif // {guard}
",
        declarations.text()
    );
    let source = format!(
        "#include \"Passes.h\"
#include \"Patterns.h\"
#include \"RulePass.h\"
#include \"Tables.h\"

// clang-format off
namespace {namespace}::support {{

{}{}
}} // namespace {namespace}::support

namespace {namespace} {{

{}
}} // namespace {namespace}
// clang-format on
",
        arrays.code.text(),
        infos.text(),
        definitions.text()
    );
    [("Passes.h".into(), header), ("Passes.cpp".into(), source)]
}
