//! The only executable that links Z3. Plumb starts it with the library preloaded, and kills it to stop a query.
//!
//! It first writes Z3's version on a line. A request is a line `BUDGET LENGTH TACTIC...` and then that many bytes
//! of SMT-LIB. The reply is a line: `unsat`, `unknown`, `error MESSAGE`, or `sat` and each constant's name and value.

use std::io::{self, BufRead, Read};
use std::sync::mpsc;
use z3::{Config, Params, SatResult, Tactic};

/// Z3 recurses over terms.
const STACK_BYTES: usize = 256 << 20;

/// Past this many megabytes a query is given up, before the machine swaps.
const MAX_MEMORY: &str = "4096";

struct Request {
    budget: u32,
    tactics: Vec<String>,
    script: Vec<u8>,
}

fn read(input: &mut impl BufRead) -> Option<Request> {
    let mut line = String::new();
    input.read_line(&mut line).ok()?;
    let mut words = line.split_whitespace();
    let (budget, length) = (words.next()?.parse().ok()?, words.next()?.parse().ok()?);
    let mut script = Vec::new();
    input.take(length).read_to_end(&mut script).ok()?;
    Some(Request { budget, tactics: words.map(String::from).collect(), script })
}

fn solve(request: Request) -> String {
    let tactics = request.tactics.iter().map(|name| Tactic::new(name));
    let solver = tactics.fold(Tactic::create_skip(), |all, next| all.and_then(&next)).solver();
    let mut params = Params::new();
    params.set_u32("rlimit", request.budget);
    solver.set_params(&params);
    solver.from_string(request.script);
    if solver.get_assertions().is_empty() {
        return "error it cannot read the query".into();
    }
    match (solver.check(), solver.get_model()) {
        (SatResult::Unsat, _) => "unsat".into(),
        (SatResult::Sat, Some(model)) => {
            let constants = model.iter().filter(|constant| constant.arity() == 0);
            let values = constants.filter_map(|constant| {
                let value = model.eval(&constant.apply(&[]), true)?.to_string();
                (!value.contains(char::is_whitespace))
                    .then(|| format!(" {} {value}", constant.name()))
            });
            format!("sat{}", values.collect::<String>())
        }
        _ => "unknown".into(),
    }
}

fn main() -> io::Result<()> {
    println!("{}", z3::full_version().trim_start_matches("Z3 "));
    for (name, value) in
        [("warning", "false"), ("ctrl_c", "false"), ("memory_max_size", MAX_MEMORY)]
    {
        z3::set_global_param(name, value);
    }
    let (requests, queue) = mpsc::channel();
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        // A fresh context keeps an answer from depending on what was solved before.
        let reply = |request| println!("{}", z3::with_z3_config(&Config::new(), || solve(request)));
        let served = std::panic::catch_unwind(move || queue.into_iter().for_each(reply));
        std::process::exit(served.is_err().into());
    })?;
    // This thread only reads, so that the process ends as soon as Plumb does, even in the middle of a query.
    let mut input = io::stdin().lock();
    while read(&mut input).is_some_and(|request| requests.send(request).is_ok()) {}
    Ok(())
}
