//! What `--timing`, `--stats` and `--dump-egraph` report, summed over threads and chunks.

use plumb::pipeline::Timing;
use plumb_mlir::Printed;
use std::collections::BTreeMap;
use std::time::Duration;

/// What one pass did.
#[derive(Clone, Default)]
pub struct Tally {
    pub time: Duration,
    pub fired: BTreeMap<String, u64>,
    /// Each graph, with where the part of the file that it is of starts.
    pub graphs: Vec<(u32, String)>,
}

impl Tally {
    pub fn add(&mut self, other: Tally) {
        self.time += other.time;
        self.graphs.extend(other.graphs);
        for (rule, count) in other.fired {
            *self.fired.entry(rule).or_default() += count;
        }
    }
}

#[derive(Default)]
pub struct Totals {
    text: Timing,
    passes: Vec<Tally>,
}

impl Totals {
    pub fn add(&mut self, text: Timing, threads: Vec<Vec<Tally>>) {
        self.text.parse += text.parse;
        self.text.print += text.print;
        for tallies in threads {
            self.passes.resize(tallies.len(), Tally::default());
            self.passes.iter_mut().zip(tallies).for_each(|(total, tally)| total.add(tally));
        }
    }

    /// Pass by pass, in the order of the file.
    pub fn graphs(&mut self) -> Vec<Printed> {
        self.passes.iter_mut().for_each(|pass| pass.graphs.sort_by_key(|(at, _)| *at));
        self.passes
            .iter_mut()
            .flat_map(|pass| pass.graphs.drain(..))
            .map(|(_, graph)| graph.into())
            .collect()
    }

    pub fn stats(&self, names: &[&str]) -> String {
        let mut text = String::new();
        for (name, pass) in names.iter().zip(&self.passes) {
            let mut fired: Vec<_> = pass.fired.iter().collect();
            fired.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
            text += &format!("{name}: {} rewrites\n", pass.fired.values().sum::<u64>());
            text.extend(fired.iter().map(|(rule, count)| format!("{count:>10}  {rule}\n")));
        }
        text
    }

    pub fn timing(&self, names: &[&str], wall: Duration) -> String {
        let passes = names.iter().copied().zip(self.passes.iter().map(|pass| pass.time));
        let rows = [("parse", self.text.parse)].into_iter().chain(passes);
        let rows = rows.chain([("print", self.text.print), ("whole run (wall time)", wall)]);
        rows.map(|(name, time)| format!("{:>10.3} ms  {name}\n", time.as_secs_f64() * 1e3))
            .collect()
    }
}
