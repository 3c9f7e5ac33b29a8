//! `plumb new`.

use super::common::Exit;
use plumb_commands::Verify;
use plumb_commands::{Status, terminal};
use std::fs;
use std::path::{Path, PathBuf};

/// Each file of a new crate. In its text, `{{name}}` and the like are filled in.
const CRATE: [(&str, &str); 7] = [
    (".github/workflows/ci.yml", include_str!("new/ci.yml.in")),
    (".gitignore", "/target\n"),
    ("Cargo.toml", include_str!("new/Cargo.toml.in")),
    ("build.rs", include_str!("new/build.rs.in")),
    ("rules/demo.rules", include_str!("new/demo.rules")),
    ("src/lib.rs", include_str!("new/lib.rs.in")),
    ("tests/rules.rs", include_str!("new/test.rs.in")),
];

/// Those of a C++ project, apart from its export.
const CPP_PROJECT: [(&str, &str); 5] = [
    (".github/workflows/ci.yml", include_str!("new/cpp/ci.yml.in")),
    (".gitignore", "/build\n"),
    ("CMakeLists.txt", include_str!("new/cpp/CMakeLists.txt.in")),
    ("README.md", include_str!("new/cpp/README.md.in")),
    ("rules/demo.rules", include_str!("new/cpp/demo.rules")),
];
const EXPORT_FOLDER: &str = "passes";

const LOCAL_SOURCE: &str = "installs Plumb from a local path, which a hosted runner does not have";

/// Names that Rust, or the crate's own code, has taken.
const RESERVED: &str = "abstract alloc as async await become box break const continue core crate do dyn \
    else enum extern false final fn for gen if impl in let loop macro match mod move mut override plumb \
    plumb_rules priv proc_macro pub ref return self static std struct super test trait true try type typeof \
    unsafe unsized use virtual where while yield";

/// Make a crate or a C++ project, with a proved rule, tests and a CI workflow
#[derive(clap::Args)]
#[command(
    after_help = "By default, Plumb is taken from the source that this binary was built from."
)]
pub struct Args {
    /// A folder that is empty, or does not exist
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Make a CMake project with the rules exported as C++, in place of a crate
    #[arg(long)]
    cpp: bool,
    /// The project's name [default: the folder's]
    #[arg(long)]
    name: Option<String>,
    /// Depend on Plumb in this git repository
    #[arg(long, value_name = "URL", conflicts_with = "plumb_path")]
    plumb_git: Option<String>,
    /// Depend on Plumb in this checkout
    #[arg(long, value_name = "DIR")]
    plumb_path: Option<PathBuf>,
}

impl Args {
    fn kind(&self) -> &'static str {
        if self.cpp { "project" } else { "crate" }
    }
}

/// Where Plumb comes from: keys and values that both `Cargo.toml` and `cargo install` take.
fn source(args: &Args) -> Result<Vec<(&'static str, String)>, String> {
    let built_from = option_env!("PLUMB_SOURCE_GIT").filter(|_| args.plumb_path.is_none());
    match (&args.plumb_git, built_from) {
        (Some(url), _) if !url.contains("://") => {
            return Err(format!("`{url}` is not a URL, such as https://HOST/PATH or file:///PATH"));
        }
        (Some(url), _) => return Ok(vec![("git", url.clone())]),
        (None, Some(url)) => {
            let revision = option_env!("PLUMB_SOURCE_REV").map(|it| ("rev", it.to_owned()));
            return Ok([("git", url.to_owned())].into_iter().chain(revision).collect());
        }
        (None, None) => {}
    }
    let path = args.plumb_path.as_deref().unwrap_or(Path::new(env!("CARGO_MANIFEST_DIR")));
    let manifest = fs::read_to_string(path.join("Cargo.toml")).unwrap_or_default();
    let found = path.canonicalize().ok().filter(|_| manifest.contains(env!("CARGO_PKG_NAME")));
    let found =
        found.and_then(|path| path.into_os_string().into_string().ok()).ok_or_else(|| {
            format!(
                "Plumb's source is not in {}; name it with --plumb-git or --plumb-path",
                path.display()
            )
        })?;
    Ok(vec![("path", found)])
}

fn name(args: &Args) -> Result<String, String> {
    let folder = args.folder.canonicalize().unwrap_or_else(|_| args.folder.clone());
    let own = || folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let name = args.name.clone().unwrap_or_else(own);
    let is_word = name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter));
    let is_reserved = !args.cpp && RESERVED.split(' ').any(|word| word == name.replace('-', "_"));
    if !is_word || is_reserved {
        let kind = args.kind();
        return Err(format!("`{name}` cannot be the name of a {kind}; choose one with --name"));
    }
    Ok(name)
}

/// Fills in each `{{key}}`, in one pass, so that a value is never read as a key.
fn fill(template: &str, values: &[(&str, String)]) -> String {
    let mut pieces = template.split("{{");
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |done, piece| {
        let (key, rest) = piece.split_once("}}").expect("every key of a template is closed");
        let value = values.iter().find(|(known, _)| *known == key).expect("every key has a value");
        done + &value.1 + rest
    })
}

pub fn run(args: &Args) -> Exit {
    let (folder, name, source) = (&args.folder, name(args)?, source(args)?);
    // A workflow would expand `${{`, and neither file can hold a control character.
    let is_unsafe = |text: &str| text.contains("${{") || text.contains(char::is_control);
    if let Some((_, text)) = source.iter().find(|(_, text)| is_unsafe(text)) {
        return Err(format!("{text:?} cannot be written into a workflow"));
    }
    plumb_verify::solver_library().map_err(|error| error.to_string())?;

    let in_toml = |(key, text): &(&str, String)| {
        format!("{key} = \"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
    };
    let in_shell =
        |(key, text): &(&str, String)| format!("--{key} '{}'", text.replace('\'', "'\\''"));
    let is_local = match &source[0] {
        ("git", url) => !url.contains(':') || url.to_lowercase().starts_with("file:"),
        _ => true,
    };
    let flags = source.iter().map(in_shell).collect::<Vec<_>>().join(" ");
    let mut install = format!("cargo install --locked {flags} plumb-rules");
    if is_local {
        install = format!("# This {LOCAL_SOURCE}: give --git URL.\n          {install}");
    }
    let values = [
        ("library", name.replace('-', "_")),
        ("name", name.clone()),
        ("dependency", source.iter().map(in_toml).collect::<Vec<_>>().join(", ")),
        ("install", install),
        ("z3", plumb_verify::PINNED_SOLVER.to_owned()),
    ];

    let mut made = Vec::from_iter(folder.ancestors());
    made.reverse();
    made.retain(|path| fs::create_dir(path).is_ok());
    let status = write(args, &values);
    if status != Ok(Status::Proved) {
        made.iter().rev().for_each(|path| _ = fs::remove_dir(path));
        return status.map(|status| status as u8);
    }
    if is_local {
        terminal::note(&format!(
            "warning: .github/workflows/ci.yml {LOCAL_SOURCE}: {}\n  \
             help: name a repository there before you push, or start again with --plumb-git URL",
            source[0].1
        ));
    }
    terminal::print(&format!("made the {} `{name}` in {}\n", args.kind(), folder.display()))?;
    Ok(0)
}

/// Fills the folder if it is empty. If that fails, it is left empty.
fn write(args: &Args, values: &[(&str, String)]) -> Result<Status, String> {
    let (folder, templates) = (&args.folder, if args.cpp { &CPP_PROJECT[..] } else { &CRATE });
    let is_free =
        |entry: std::io::Result<fs::DirEntry>| entry.is_ok_and(|it| it.file_name() == ".git");
    if folder.exists() && !fs::read_dir(folder).is_ok_and(|mut entries| entries.all(is_free)) {
        return Err(format!("{} exists, and is not an empty folder", folder.display()));
    }
    let attempt = || {
        for (path, template) in templates {
            plumb_files::replace(&folder.join(path), &fill(template, values))?;
        }
        let rules = [folder.join("rules")];
        let status = Verify { paths: rules.to_vec(), ..Verify::default() }.run(&[]);
        if args.cpp && status == Status::Proved {
            super::export::write_cpp(&rules, &folder.join(EXPORT_FOLDER))?;
        }
        Ok(status)
    };
    let status = attempt();
    if status != Ok(Status::Proved) {
        let written = templates.iter().filter_map(|(path, _)| path.split('/').next());
        for path in written.chain(["rules.lock", EXPORT_FOLDER]).map(|name| folder.join(name)) {
            _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
        }
    }
    status
}
