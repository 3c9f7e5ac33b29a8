use crate::{Folder, PLUMB, Run, SATURATING, assert_has, folder_with};

/// Audits `command` with `flags`, which are separated by spaces.
#[track_caller]
fn audit(folder: &Folder, flags: &str, command: &[&str], status: i32) -> Run {
    let flags: Vec<_> = flags.split(' ').collect();
    folder.run(PLUMB, &[&["audit"], &flags[..], &["--"], command].concat()).exits(status)
}

/// A compiler that runs `action` on any input that has an `arith.ori`, and otherwise changes nothing.
fn on_ori(action: &str) -> String {
    format!("text=$(cat); case $text in *arith.ori*) {action};; esac; printf '%s\\n' \"$text\"")
}

#[test]
fn a_miscompile_is_reduced_and_its_reproducer_is_refuted() {
    let folder = Folder::empty();
    let (flags, command) =
        ("--programs 150 --ops arith.andi,arith.maxsi", ["sed", "s/maxsi/maxui/"]);
    let report = audit(&folder, flags, &command, 1).stdout;
    assert_has(
        &report,
        &["refuted: arith.maxsi gives a wrong value", "2 groups: 1 proved, 1 refuted"],
    );
    assert_eq!(audit(&folder, &format!("{flags} --jobs 1"), &command, 1).stdout, report);

    let path = report.split_once("--> ").unwrap().1.split_once(':').unwrap().0;
    assert_has(
        &folder.read(path),
        &["sed s/maxsi/maxui/ < arith-maxsi", "// The output", "arith.maxui"],
    );
    folder.run(PLUMB, &["validate", path, &path.replace(".mlir", ".after.mlir")]).exits(1);
}

#[test]
fn aborts_hangs_and_refusals_are_reported_apart() {
    let flags = "--programs 12 --ops arith.andi,arith.xori,arith.ori --command-timeout 2";
    for (action, status, expected) in [
        ("kill -ABRT $$", 3, "arith.ori aborts the command"),
        ("exec sleep 60", 3, "hangs the command"),
        ("echo no ori here >&2; exit 1", 0, "Of `arith.ori` it said: no ori here"),
        ("echo '}'; exit 0", 3, "the output cannot be read"),
        ("exit 0", 3, "not in the output"),
    ] {
        let flags =
            if action.contains("sleep") { flags.replace("12", "4") } else { flags.to_owned() };
        let report = audit(&Folder::empty(), &flags, &["sh", "-c", &on_ori(action)], status).stdout;
        assert_has(&report, &[expected]);
        assert!(!report.contains("refuted"), "{report}");
    }
}

#[test]
fn a_command_that_never_works_is_not_passed() {
    let folder = Folder::empty();
    assert_has(
        &audit(&folder, "--ops ub", &["false"], 3).stdout,
        &["an empty function", "refused"],
    );
    // No shell reads the command.
    assert_has(&audit(&folder, "--ops ub", &["cat | cat"], 2).stderr, &["cannot run cat | cat"]);
    assert_has(&audit(&folder, "--ops arth", &["cat"], 2).stderr, &["`arith`"]);
}

#[test]
fn a_dialect_of_ones_own_is_generated_too() {
    let folder = folder_with(&[("sat.rules", SATURATING)]);
    let flags = "--programs 20 --rules sat.rules --ops sat";
    assert_has(
        &audit(&folder, flags, &["sed", "s/sat.add/arith.addi/"], 1).stdout,
        &["refuted: sat.add"],
    );
}

#[test]
fn known_miscompiles_of_mlir_are_found() {
    for (pass, ops, expected) in [
        (
            "--convert-arith-to-spirv",
            "arith.uitofp",
            "arith.uitofp on emulated types gives a wrong value",
        ),
        (
            "--convert-arith-to-spirv",
            "arith.cmpi",
            "arith.cmpi[slt] on emulated types gives a wrong value",
        ),
        ("--convert-arith-to-spirv", "arith.remsi", "arith.remsi gives a wrong value"),
        (
            "--canonicalize",
            "arith.addi",
            "arith.addi[nsw], arith.addi[nsw] with constants gives poison",
        ),
        ("--arith-expand", "arith.maximumf", "arith.maximumf gives a wrong value"),
    ] {
        // The first program shows this one, and chains of remainders are dear to prove.
        let count = if ops == "arith.remsi" { 2 } else { 160 };
        let (flags, command) = (
            format!("--programs {count} --ops {ops}"),
            ["mlir-opt-22", pass, "--split-input-file"],
        );
        assert_has(&audit(&Folder::empty(), &flags, &command, 1).stdout, &[expected]);
    }
}

#[test]
fn a_fault_in_a_loop_is_found_with_no_hint() {
    let command = ["mlir-opt-22", "--scf-for-loop-peeling=peel-front", "--split-input-file"];
    let report = audit(&Folder::empty(), "--programs 400", &command, 1).stdout;
    assert_has(&report, &["scf.for gives a wrong value"]);
}

/// `PLUMB_AUDIT_PROGRAMS` sets how many programs each pass gets.
#[test]
fn no_pass_of_plumb_miscompiles() {
    let folder = Folder::empty();
    let scaled = std::env::var("PLUMB_AUDIT_PROGRAMS").ok();
    let passes = folder.run(PLUMB, &["opt", "--list-passes"]).exits(0).stdout;
    let passes: Vec<_> = passes.lines().filter_map(|line| line.split(' ').next()).collect();
    assert!(passes.contains(&"--canonicalize"));
    for pass in passes {
        let ops = ["math", "arith"].into_iter().find(|dialect| pass.contains(dialect));
        let ops = ops.unwrap_or("arith,math,index,builtin,vector,tosa.cast");
        let count = scaled.as_deref().unwrap_or(if ops == "math" { "100" } else { "200" });
        // The lowering of `powf` on an emulated float is some eighty ops.
        let budget = if ops == "math" { 512_000_000 } else { 32_000_000 };
        for (seed, extraction) in [&[][..], &["--worst-cost"]].into_iter().enumerate() {
            let flags = format!("--programs {count} --seed {seed} --budget {budget} --ops {ops}");
            let flags: Vec<_> = flags.split(' ').collect();
            let args = [&["audit"], &flags[..], &["--", PLUMB, "opt", pass], extraction].concat();
            let run = folder.run(PLUMB, &args);
            // A chain of transcendentals may be beyond the prover, which knows none of their values.
            let is_excused = run.stdout.contains("the values of an uninterpreted function")
                && run.stdout.contains(" 1 undecided")
                && !run.stdout.contains("unsupported");
            run.exits(if is_excused { 3 } else { 0 });
        }
    }
}
