//! The C++ of `plumb export`, compiled into a plugin for `mlir-opt-22`.
//!
//! What is compiled is kept under `target/tmp` by its contents, so a file that has not changed is compiled once.

use crate::tool::{self, output_of};
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Output;
use std::sync::{Mutex, OnceLock};

const COMPILER: &str = "clang++-22";
pub const INCLUDE: &str = "/usr/lib/llvm-22/include";
/// Every warning is an error, but for those in MLIR's own headers.
pub const FLAGS: [&str; 7] =
    ["-std=c++17", "-fPIC", "-Wall", "-Wextra", "-Werror", "-isystem", INCLUDE];

/// Most of the time that a file takes is that of these headers.
const PRECOMPILED: [&str; 3] =
    ["mlir/IR/BuiltinTypes.h", "mlir/Pass/Pass.h", "mlir/Transforms/DialectConversion.h"];

fn cache() -> PathBuf {
    let folder = tool::checkout().join("target/tmp/plugins");
    fs::create_dir_all(&folder).expect("the cache can be made");
    folder
}

fn text(path: &Path) -> &str {
    path.to_str().expect("the path is UTF-8")
}

/// The file in the cache for `key`, which the compiler makes from `args` unless it is there.
fn compiled(key: impl Hash, extension: &str, args: &[&str]) -> PathBuf {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    let path = cache().join(format!("{:016x}.{extension}", hasher.finish()));
    // Another test may want the same file.
    let lock = File::create(path.with_extension("lock")).expect("the cache can be written");
    lock.lock().expect("the lock can be taken");
    if !path.exists() {
        let draft = path.with_extension("draft");
        output_of(COMPILER, &[args, &["-o", text(&draft)]].concat(), "");
        fs::rename(draft, &path).expect("the cache can be written");
    }
    path
}

fn precompiled_header() -> PathBuf {
    let changed =
        |name| fs::metadata(Path::new(INCLUDE).join(name)).and_then(|it| it.modified()).ok();
    let key = (output_of(COMPILER, &["--version"], ""), FLAGS, PRECOMPILED.map(changed));
    let includes = PRECOMPILED.into_iter().flat_map(|name| ["-include", name]);
    let own = ["-fpch-instantiate-templates", "-x", "c++-header", "-"];
    compiled(key, "pch", &Vec::from_iter(FLAGS.into_iter().chain(includes).chain(own)))
}

/// Adds the text of a file, and that of each header beside it that it includes.
fn read_with_headers(path: &Path, texts: &mut BTreeMap<PathBuf, String>) {
    let Ok(source) = fs::read_to_string(path) else { return };
    if texts.insert(path.to_owned(), source.clone()).is_none() {
        let names =
            source.lines().filter_map(|line| line.strip_prefix("#include \"")?.strip_suffix('"'));
        names.for_each(|name| read_with_headers(&path.with_file_name(name), texts));
    }
}

/// The `.cpp` files in a folder.
pub fn sources(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).expect("the folder can be read").flatten();
    let mut paths = Vec::from_iter(entries.map(|entry| entry.path()));
    paths.retain(|path| path.extension().is_some_and(|it| it == "cpp"));
    paths.sort();
    paths
}

/// One shared library of these sources, with no optimisation.
pub fn build(sources: &[PathBuf]) -> PathBuf {
    let header = precompiled_header();
    let (pending, objects) = (Mutex::new(sources.iter()), Mutex::new(Vec::new()));
    let next = || pending.lock().expect("no thread has failed").next();
    let work = || {
        while let Some(source) = next() {
            let mut texts = BTreeMap::new();
            read_with_headers(source, &mut texts);
            let args = [&FLAGS[..], &["-include-pch", text(&header), "-c", text(source)]].concat();
            let object = compiled((&header, Vec::from_iter(texts.values())), "o", &args);
            objects.lock().expect("no thread has failed").push(object);
        }
    };
    let jobs = std::thread::available_parallelism().map_or(1, usize::from);
    std::thread::scope(|scope| (0..jobs).for_each(|_| drop(scope.spawn(work))));
    let mut objects = objects.into_inner().expect("no thread has failed");
    objects.sort();
    let args = ["-shared"].into_iter().chain(objects.iter().map(|it| text(it)));
    compiled(&objects, "so", &Vec::from_iter(args))
}

/// The folder that the program `plumb` has exported the built-in passes to.
pub fn library_folder(plumb: &str) -> &'static Path {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    FOLDER.get_or_init(|| {
        let folder = cache().join("library");
        output_of(plumb, &["export", "--no-tests", "--cpp", text(&folder)], "");
        folder
    })
}

/// The plugin of the built-in passes. `PLUMB_PLUGIN` names one that is built already.
pub fn library(plumb: &str) -> &'static Path {
    static PLUGIN: OnceLock<PathBuf> = OnceLock::new();
    let given = || std::path::absolute(std::env::var_os("PLUMB_PLUGIN")?).ok();
    PLUGIN.get_or_init(|| given().unwrap_or_else(|| build(&sources(library_folder(plumb)))))
}

/// Runs `mlir-opt-22` with a plugin, on a pipeline such as `plumb-canonicalize{allow-approximate=true}`.
pub fn run(plugin: &Path, pipeline: &str, flags: &[&str], input: &str) -> Output {
    let load = format!("--load-pass-plugin={}", plugin.display());
    let pipeline = format!("--pass-pipeline=builtin.module({pipeline})");
    tool::run("mlir-opt-22", &[&[&load[..], &pipeline], flags].concat(), input)
}
