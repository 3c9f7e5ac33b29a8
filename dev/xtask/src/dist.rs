//! `cargo xtask dist`.

use plumb_verify::WORKER;
use std::env::consts::{ARCH, DLL_PREFIX, DLL_SUFFIX, OS};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fs, io};

/// Where each shell looks for completions, under a prefix such as `/usr/local`.
const COMPLETIONS: [(&str, &str); 3] = [
    ("bash", "share/bash-completion/completions/plumb"),
    ("fish", "share/fish/vendor_completions.d/plumb.fish"),
    ("zsh", "share/zsh/site-functions/_plumb"),
];

/// Build the release archive: the binary, Z3, completions and licences
#[derive(clap::Args)]
pub struct Dist {
    /// The repository that crates made by `plumb new` depend on [default: this checkout's origin]
    #[arg(long, value_name = "URL")]
    plumb_git: Option<String>,
    /// Pack this binary and the `plumb-z3` beside it, and build none
    #[arg(long, value_name = "FILE", conflicts_with = "plumb_git")]
    binary: Option<PathBuf>,
    /// The folder for the archive [default: target/dist]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("xtask is inside the workspace")
}

fn tool(program: &str, args: &[&str]) -> Command {
    let mut command = Command::new(program);
    command.args(args).current_dir(root());
    command
}

pub fn output(command: &mut Command) -> Result<String, String> {
    let done = command.stderr(Stdio::inherit()).output();
    let done = done.map_err(|error| format!("cannot run {command:?}: {error}"))?;
    if !done.status.success() {
        return Err(format!("{command:?} failed: {}", done.status));
    }
    Ok(String::from_utf8_lossy(&done.stdout).into_owned())
}

/// Makes the folder of `path`, and then the file.
fn put(path: &Path, make: impl FnOnce(&Path) -> io::Result<()>) -> Result<(), String> {
    let made = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| make(path));
    made.map_err(|error| format!("cannot write {}: {error}", path.display()))
}

impl Dist {
    /// Returns the archive's path.
    pub fn run(&self) -> Result<PathBuf, String> {
        let (z3, version) = plumb_verify::solver_library().map_err(|error| error.to_string())?;
        if !plumb_verify::PINNED_SOLVER.starts_with(&format!("{version}.")) {
            return Err(format!("{} is Z3 {version}; run scripts/install-z3", z3.display()));
        }
        let binary = self.binary.clone().map_or_else(|| self.build(), Ok)?;
        let out = self.out.clone().unwrap_or_else(|| root().join("target/dist"));
        let staging = fs::create_dir_all(&out).and_then(|()| tempfile::tempdir_in(&out));
        let staging =
            staging.map_err(|error| format!("cannot write in {}: {error}", out.display()))?;
        let name = format!("plumb-{}-{ARCH}-{OS}", env!("CARGO_PKG_VERSION"));
        let top = staging.path().join(&name);

        let library = format!("lib/plumb/{DLL_PREFIX}z3{DLL_SUFFIX}");
        for (from, to) in [
            (&*binary, "bin/plumb"),
            (&binary.with_file_name(WORKER), &format!("bin/{WORKER}")),
            (z3, &library),
            (&root().join("LICENSE"), "share/doc/plumb/LICENSE"),
            (&root().join("dev/xtask/z3-license.txt"), "share/doc/plumb/LICENSE-Z3"),
        ] {
            put(&top.join(to), |to| fs::copy(from, to).map(drop))?;
        }
        let licences = licences_of_crates()?;
        put(&top.join("share/doc/plumb/LICENSE-CRATES"), |to| fs::write(to, licences))?;
        for (shell, to) in COMPLETIONS {
            let script = output(Command::new(top.join("bin/plumb")).args(["completions", shell]))?;
            put(&top.join(to), |to| fs::write(to, script))?;
        }

        let file = format!("{name}.tar.gz");
        output(Command::new("tar").args(["-czf", &file, &name]).current_dir(&staging))?;
        put(&out.join(&file), |to| fs::rename(staging.path().join(&file), to))?;
        Ok(out.join(file))
    }

    fn build(&self) -> Result<PathBuf, String> {
        let git = |args| output(&mut tool("git", args)).map(|text| text.trim_end().to_owned());
        let url = self.plumb_git.clone().map_or_else(|| git(&["remote", "get-url", "origin"]), Ok);
        let url = url.map_err(|_| "this checkout has no origin; pass --plumb-git URL")?;
        let mut cargo = tool(
            env!("CARGO"),
            &["build", "--release", "--locked", "--bin", "plumb", "--bin", WORKER],
        );
        cargo
            .env("PLUMB_SOURCE_GIT", public_url(&url))
            .env("PLUMB_SOURCE_REV", git(&["rev-parse", "HEAD"])?);
        let messages = output(cargo.arg("--message-format=json-render-diagnostics"))?;
        let executable = |line| {
            serde_json::from_str::<serde_json::Value>(line).ok()?["executable"]
                .as_str()
                .map(PathBuf::from)
        };
        messages
            .lines()
            .filter_map(executable)
            .find(|path| path.ends_with("plumb"))
            .ok_or_else(|| "cargo built no binary".into())
    }
}

/// A git remote as a URL that cargo takes, without the token that a CI job's checkout may have in it.
fn public_url(remote: &str) -> String {
    match remote.split_once(':') {
        Some((scheme @ ("http" | "https"), rest)) => {
            let rest = rest.trim_start_matches('/');
            let login = rest.split('/').next().and_then(|authority| authority.rfind('@'));
            format!("{scheme}://{}", &rest[login.map_or(0, |at| at + 1)..])
        }
        Some((host, path)) if !path.starts_with("//") => format!("ssh://{host}/{path}"),
        Some(_) => remote.to_owned(),
        None => format!("file://{}", root().join(remote).display()),
    }
}

/// The licence files of every crate that the binary is built from.
fn licences_of_crates() -> Result<String, String> {
    let cargo = |args| output(tool(env!("CARGO"), args).arg("--locked"));
    let used =
        cargo(&["tree", "--package", "plumb-rules", "--edges", "normal", "--prefix", "none"])?;
    let metadata =
        cargo(&["metadata", "--format-version", "1", "--filter-platform", "host-tuple"])?;
    let metadata: serde_json::Value =
        serde_json::from_str(&metadata).map_err(|error| error.to_string())?;
    let mut text = String::new();
    for package in metadata["packages"].as_array().into_iter().flatten() {
        let field = |key: &str| package[key].as_str().unwrap_or_default();
        let title = format!("{} v{}", field("name"), field("version"));
        if field("source").is_empty() || !used.lines().any(|line| line.starts_with(&title)) {
            continue;
        }
        text += &format!("==== {title}: {} ====\n\n", field("license"));
        let folder = fs::read_dir(Path::new(field("manifest_path")).with_file_name(""));
        let mut files: Vec<_> =
            folder.into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        files.sort();
        let is_licence = |path: &&PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy().to_uppercase();
            ["LICEN", "COPYING", "NOTICE"].iter().any(|start| name.starts_with(start))
        };
        text.extend(
            files.iter().filter(is_licence).flat_map(fs::read_to_string).map(|it| it + "\n"),
        );
    }
    Ok(text)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_remote_becomes_a_url_with_no_secret() {
        for (remote, url) in [
            ("https://ci:token@example.com/a@b.git", "https://example.com/a@b.git"),
            ("https://example.com/a@b.git", "https://example.com/a@b.git"),
            ("git@example.com:a/b.git", "ssh://git@example.com/a/b.git"),
            ("ssh://git@example.com/b", "ssh://git@example.com/b"),
            ("/srv/b.git", "file:///srv/b.git"),
        ] {
            assert_eq!(super::public_url(remote), url);
        }
    }
}
