// Shared by the build scripts of the packages that build `src/bin/z3.rs`.

/// Links the executable `name` with Z3's functions left undefined, so that building needs no Z3,
/// and the one that is used is chosen when it runs.
fn link_without_z3(name: &str) -> std::io::Result<()> {
    let folder = std::path::PathBuf::from(std::env::var_os("OUT_DIR").unwrap_or_default());
    // `z3-sys` asks the linker for these by name, and an empty linker script satisfies it.
    for library in ["libz3.so", "libstdc++.so"] {
        std::fs::write(folder.join(library), "/* preloaded */")?;
    }
    for flag in [format!("-L{}", folder.display()), "-Wl,--unresolved-symbols=ignore-all".into()] {
        println!("cargo::rustc-link-arg-bin={name}={flag}");
    }
    Ok(())
}
