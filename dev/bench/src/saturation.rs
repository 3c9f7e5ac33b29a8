//! The saturating driver against a plain egg runner on hidden expressions, and against itself on ten times the ops.

use crate::measure::{Result, measure, ops_in};
use crate::workload::Workload;
use egg::{AstSize, Extractor, Pattern, RecExpr, Rewrite, Runner, SymbolLang};
use plumb_testkit::ring::{self, Expr, LAWS};
use std::path::Path;
use std::time::Instant;

const EXPRESSIONS: u64 = 100;

/// The ops of the smallest tree that egg finds with its default limits, with equal ones counted once.
fn by_egg(rules: &[Rewrite<SymbolLang, ()>], hidden: &Expr) -> Result<usize> {
    let runner = Runner::default().with_expr(&hidden.to_string().parse::<RecExpr<_>>()?).run(rules);
    let (_, best) = Extractor::new(&runner.egraph, AstSize).find_best(runner.roots[0]);
    let is_variable = |node: &&SymbolLang| node.op.as_str().starts_with(char::is_alphabetic);
    Ok(best.len() - best.iter().filter(is_variable).count())
}

pub fn report(plumb: &Path, seed: u64) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let [input, output, rules] =
        ["in.mlir", "out.mlir", "ring.rules"].map(|it| folder.path().join(it));
    let seeds = (0..EXPRESSIONS).map(|at| seed.wrapping_mul(EXPRESSIONS).wrapping_add(at));
    let pairs = Vec::from_iter(seeds.map(Expr::hidden));
    let functions =
        pairs.iter().enumerate().map(|(at, [_, it])| it.function(&format!("f{at}"), "i32"));
    std::fs::write(&input, String::from_iter(functions))?;
    std::fs::write(&rules, ring::rules("i32"))?;
    let proof = std::process::Command::new(plumb).arg("verify").arg(&rules).output()?;
    proof.status.success().then_some(()).ok_or("the laws are not proved")?;
    let found = |sizes: &[usize]| {
        pairs.iter().zip(sizes).filter(|(it, size)| **size <= it[0].size()).count()
    };

    println!("| {EXPRESSIONS} hidden expressions | No larger | Time |\n|---|---|---|");
    let with_laws = format!("--rules {} --ring", rules.display());
    for (name, flags) in
        [("`--saturate-arith`", "--saturate-arith"), ("The twelve laws, by `--rules`", &with_laws)]
    {
        let [time, _] = measure(plumb, &format!("opt --threads 1 {flags}"), &input, &output)?;
        let text = std::fs::read_to_string(&output)?;
        let sizes =
            Vec::from_iter(text.split("func.func").skip(1).map(|it| it.matches(" = ").count()));
        println!("| {name} | {} | {time:.2} s |", found(&sizes));
    }
    let mut laws = Vec::new();
    for law @ (name, left, right) in LAWS {
        let [left, right]: [Pattern<_>; 2] = [left.parse()?, right.parse()?];
        laws.push(Rewrite::new(name, left.clone(), right.clone())?);
        laws.extend(
            ring::goes_both_ways(law)
                .then(|| Rewrite::new(format!("{name}-back"), right, left))
                .transpose()?,
        );
    }
    let start = Instant::now();
    let sizes =
        pairs.iter().map(|[_, hidden]| by_egg(&laws, hidden)).collect::<Result<Vec<_>>>()?;
    println!(
        "| The twelve laws, by egg's `Runner` | {} | {:.2} s |",
        found(&sizes),
        start.elapsed().as_secs_f64()
    );

    println!("\n| `--saturate-arith` | Time | Ops left |\n|---|---|---|");
    let engine = plumb::__private::engine(plumb::Plumb::new());
    for ops_each in [1000, 10_000, 100_000] {
        std::fs::write(
            &input,
            Workload { functions: 1, ops_each, is_gpu: false }.text(engine.registry()),
        )?;
        let [time, _] = measure(plumb, "opt --saturate-arith", &input, &output)?;
        println!("| One function of {ops_each} | {time:.2} s | {} |", ops_in(&output)?);
    }
    Ok(())
}
