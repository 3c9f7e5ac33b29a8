//! The macro's matchers against egg's `Pattern`s, on the same e-graphs.
//!
//! The patterns are the canonicalize rules that ask nothing of modes, `attr`s or results, in each order of
//! their commutative operands. The native matcher has the other rules to try as well.

use crate::workload::Workload;
use egg::{EGraph, Pattern, Searcher, SymbolLang};
use itertools::Itertools;
use plumb_engine::{Graph, Id, Matches, Rewriter, Settings};
use plumb_ir::{PatternKind, Registry, Rule};
use plumb_mlir::{Mlir, ParseOptions};
use std::hint::black_box;
use std::time::{Duration, Instant};

const GRAPHS: usize = 50;
const REPEATS: u32 = 20;

/// Each way to write the pattern below `node` as an s-expression, if egg can express it.
fn spellings(registry: &Registry, rule: &Rule, node: usize) -> Option<Vec<String>> {
    let op = match &rule.pattern[node].kind {
        PatternKind::Any => return Some(vec![format!("?v{node}")]),
        PatternKind::Same(first) if matches!(rule.pattern[*first].kind, PatternKind::Any) => {
            return Some(vec![format!("?v{first}")]);
        }
        PatternKind::Constant(_) if rule.attr_at(registry, node).is_none() => {
            return Some(vec![format!("(arith.constant ?v{node})")]);
        }
        PatternKind::Op(op)
            if op.mask == 0 && op.result_elems.len() == 1 && !op.params.is_empty() =>
        {
            op
        }
        _ => return None,
    };
    let params = op.params.iter().map(|param| spellings(registry, rule, *param));
    let params = params.collect::<Option<Vec<_>>>()?;
    let mut lists = params.into_iter().multi_cartesian_product().collect_vec();
    for at in (0..lists.len()).filter(|_| op.commutes) {
        lists.push_mut(lists[at].clone()).swap(0, 1);
    }
    let name = &registry.op(op.op).name;
    Some(lists.iter().map(|list| format!("({name} {})", list.join(" "))).collect())
}

/// The same graph in egg's own language. An op with no operands gets one that tells it from its like.
fn copy(registry: &Registry, graph: &Graph<'_>) -> EGraph<SymbolLang, ()> {
    let (mut copy, mut ids) = (EGraph::default(), Vec::new());
    for id in graph.ids() {
        let mut children: Vec<Id> = egg::Language::children(graph.node(id))
            .iter()
            .map(|child| ids[usize::from(*child)])
            .collect();
        if children.is_empty() {
            children.push(copy.add(SymbolLang::leaf(id.to_string())));
        }
        let op = graph.head(id).op;
        ids.push(copy.add(SymbolLang::new(
            if op == plumb_engine::Head::UNMATCHED { "input" } else { &registry.op(op).name },
            children,
        )));
    }
    copy.rebuild();
    copy
}

fn timed(work: impl Fn() -> usize) -> Duration {
    let start = Instant::now();
    (0..REPEATS).for_each(|_| _ = black_box(work()));
    start.elapsed() / REPEATS
}

pub fn report() {
    let engine = &plumb::__private::engine(plumb::Plumb::new());
    let (registry, set) = (engine.registry(), &engine.sets()[0]);
    let (position, pass) = set
        .library
        .passes
        .iter()
        .enumerate()
        .find(|(_, pass)| pass.name == "canonicalize")
        .expect("it is built in");
    let expressible: Vec<_> = pass
        .rules
        .iter()
        .filter_map(|index| Some((*index, spellings(registry, &set.library.rules[*index].def, 0)?)))
        .collect();
    let patterns: Vec<Pattern<SymbolLang>> = expressible
        .iter()
        .flat_map(|(_, texts)| texts)
        .map(|text| text.parse().expect("it is an s-expression"))
        .collect();

    let (cse, settings, matcher) = (
        engine.pass("cse", &[]).expect("it is built in"),
        Settings::default(),
        set.native.expect("it is compiled").search,
    );
    let (mut ratios, mut totals, mut nodes, mut counts) =
        (Vec::new(), [Duration::ZERO; 2], 0, [0; 2]);
    for seed in 0..GRAPHS {
        let source = Workload { functions: seed + 1, ops_each: 100, is_gpu: false }.text(registry);
        let mut module = Mlir::new(&source, registry)
            .parse(ParseOptions::default())
            .expect("the workload is valid");
        let mut rewriter = Rewriter::new(engine, &cse, &settings);
        rewriter.run(&mut module.body, &[]);
        let (graph, theirs) = (rewriter.last_graph(), copy(registry, rewriter.last_graph()));
        let native = |is_counted: &dyn Fn(usize) -> bool| {
            let mut found = Matches::default();
            let count = |id| {
                matcher(position, graph, id, &mut found);
                found.drain_rules().filter(|rule| is_counted(*rule)).count()
            };
            graph.ids().map(count).sum()
        };
        let stock = || {
            patterns
                .iter()
                .flat_map(|pattern| pattern.search(&theirs))
                .map(|matches| matches.substs.len())
                .sum()
        };
        counts = [
            counts[0] + native(&|rule| expressible.iter().any(|(index, _)| *index == rule)),
            counts[1] + stock(),
        ];
        let times = [timed(|| native(&|_| true)), timed(stock)];
        ratios.push(times[1].as_secs_f64() / times[0].as_secs_f64());
        (totals, nodes) =
            ([totals[0] + times[0], totals[1] + times[1]], nodes + graph.ids().count() as u32);
    }
    println!(
        "matching {} rules as {} patterns: native {:?} a node, egg {:?} a node, {:.1}x ({} and {} matches)",
        expressible.len(),
        patterns.len(),
        totals[0] / nodes,
        totals[1] / nodes,
        crate::measure::median(ratios),
        counts[0],
        counts[1],
    );
}
