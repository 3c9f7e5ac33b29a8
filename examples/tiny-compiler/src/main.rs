//! `tiny-compiler FILE ARGUMENT...` compiles a program, prints it, and runs its last function.

use std::error::Error;
use std::process::ExitCode;
use tiny_compiler::{Compiler, Machine, Program};

fn run() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let path = arguments.next().ok_or("usage: tiny-compiler FILE ARGUMENT...")?;
    let arguments = arguments.map(|it| it.parse()).collect::<Result<Vec<u32>, _>>()?;
    let text =
        std::fs::read_to_string(&path).map_err(|error| format!("cannot read {path}: {error}"))?;

    let source = Program::parse(&text)?;
    let mut compiled = source.clone();
    Compiler::new(Machine { multiply_cycles: 3 })?.compile(&mut compiled)?;
    print!("{compiled}");

    let (before, after) =
        source.functions.last().zip(compiled.functions.last()).ok_or("there is no function")?;
    if arguments.len() != before.parameters {
        return Err(format!("`{}` takes {} arguments", before.name, before.parameters).into());
    }
    let (expected, found) = (source.run(before, &arguments), compiled.run(after, &arguments));
    if (expected.result, &expected.printed) != (found.result, &found.printed) {
        return Err(
            format!("the source gives {expected:?}, and the compiled program {found:?}").into()
        );
    }
    println!("it prints {:?} and gives {}, as the source does", found.printed, found.result);
    Ok(())
}

fn main() -> ExitCode {
    run()
        .inspect_err(|error| eprintln!("error: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
