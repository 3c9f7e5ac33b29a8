//! Text to text: each function is read, rewritten, printed and dropped on its own, in parallel, in order.
//!
//! How a file is split does not depend on the number of threads, so neither does the output.

mod anchor;

pub use anchor::within_anchor;

use plumb_ir::Text;
use plumb_mlir::{
    Callees, Diagnostic, Enclosing, Frame, Mlir, Module, Outline, ParseOptions, Parser, PrintCache,
    PrintOptions, Printed, Severity, Unit, without_unused_aliases,
};
use std::collections::BTreeMap;
use std::io;
use std::num::NonZero;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

/// How much source a thread takes at a time.
const BATCH_BYTES: u32 = 32 << 10;

/// Room is made for the output of this much source. It may all be weights, which need none.
const MOST_RESERVED: u32 = 16 << 20;

/// A thread starts with empty caches, so it must have this many batches to pay for itself.
const BATCHES_PER_THREAD: usize = 4;

/// Enough for the deepest regions that the parser admits.
const STACK_BYTES: usize = 16 << 20;

/// What is done to each part of a file. Each thread has its own.
pub trait Rewrite {
    /// What a thread has to say when it is done, such as its counts.
    type Summary: Send;

    /// Rewrites `module`, which stands inside `enclosing`. An error in `diagnostics` fails the run.
    fn rewrite(
        &mut self,
        mlir: Mlir,
        module: &mut Module,
        enclosing: &[Enclosing],
        diagnostics: &mut Vec<Diagnostic>,
    );

    fn finish(self) -> Self::Summary;
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    pub parse: ParseOptions,
    pub print: PrintOptions,
    /// Whether the type aliases that nothing uses are dropped. The whole output is then held until its end.
    pub drops_unused_aliases: bool,
    /// By default, one for each core.
    pub threads: Option<NonZero<usize>>,
}

/// Time spent outside the passes, summed over the threads.
#[derive(Clone, Copy, Debug, Default)]
pub struct Timing {
    pub parse: Duration,
    pub print: Duration,
}

pub struct Run<S> {
    /// In the order of the parts. If the text is wrong, only its first error.
    pub diagnostics: Vec<Diagnostic>,
    /// One for each thread.
    pub summaries: Vec<S>,
    pub timing: Timing,
}

pub fn has_error(diagnostics: &[Diagnostic]) -> bool {
    diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
}

/// Takes the output piece by piece. After an error, what it has taken is incomplete.
pub type Sink<'a> = &'a mut (dyn FnMut(Printed) -> io::Result<()> + Send);

/// Rewrites the file that is `range` of the source. Fails only if `sink` does.
pub fn run<R: Rewrite>(
    mlir: Mlir,
    range: Text,
    settings: Settings,
    rewriter: impl Fn() -> R + Sync,
    sink: Sink,
) -> io::Result<Run<R::Summary>> {
    if !settings.drops_unused_aliases {
        return stream(mlir, range, settings, rewriter, sink);
    }
    let mut output = Printed::default();
    let run = stream(mlir, range, settings, rewriter, &mut |text| {
        output.append(&text, 0..text.len());
        Ok(())
    })?;
    sink(without_unused_aliases(output)).map(|()| run)
}

fn stream<'s, R: Rewrite>(
    mlir: Mlir<'s>,
    range: Text,
    settings: Settings,
    rewriter: impl Fn() -> R + Sync,
    sink: Sink,
) -> io::Result<Run<R::Summary>> {
    let new_worker = || Worker {
        mlir,
        settings,
        parser: Parser::new(mlir, settings.parse),
        rewriter: rewriter(),
        printed: PrintCache::default(),
        timing: Timing::default(),
    };
    let mut first = new_worker();
    let outline = timed(&mut first.timing.parse, || Outline::of(mlir, &mut first.parser, range));
    let Some(outline) = outline else {
        let diagnostics = match first.whole_file(range) {
            Ok((text, diagnostics)) => sink(text).map(|()| diagnostics)?,
            Err(diagnostics) => diagnostics,
        };
        return Ok(Run {
            diagnostics,
            summaries: vec![first.rewriter.finish()],
            timing: first.timing,
        });
    };

    let batches = batches(outline.units());
    let useful = batches.len() / BATCHES_PER_THREAD;
    let cores = || settings.threads.or_else(|| std::thread::available_parallelism().ok());
    let threads = if useful > 1 { cores().map_or(1, NonZero::get).min(useful) } else { 1 };
    let collector = Mutex::new(Collector::new(outline.frame(settings.print), sink));
    let next = AtomicUsize::new(0);
    let work = |mut worker: Worker<'s, R>| {
        while let index = next.fetch_add(1, Ordering::Relaxed)
            && let Some(units) = batches.get(index)
        {
            let batch = worker.batch(&outline, units.clone());
            if !collector.lock().unwrap_or_else(PoisonError::into_inner).take(index, batch) {
                break;
            }
        }
        (worker.rewriter.finish(), worker.timing)
    };
    let finished: Vec<_> = std::thread::scope(|scope| {
        let builder = || std::thread::Builder::new().stack_size(STACK_BYTES);
        // A thread that the system refuses leaves its share to the others.
        let spawn = |_| builder().spawn_scoped(scope, || work(new_worker())).ok();
        let others: Vec<_> = (1..threads).filter_map(spawn).collect();
        let joined = others
            .into_iter()
            .map(|it| it.join().unwrap_or_else(|it| std::panic::resume_unwind(it)));
        [work(first)].into_iter().chain(joined).collect()
    });

    let diagnostics = collector.into_inner().unwrap_or_else(PoisonError::into_inner).finish()?;
    let timing = Timing {
        parse: finished.iter().map(|(_, timing)| timing.parse).sum(),
        print: finished.iter().map(|(_, timing)| timing.print).sum(),
    };
    Ok(Run { diagnostics, summaries: finished.into_iter().map(|(it, _)| it).collect(), timing })
}

fn timed<T>(total: &mut Duration, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    *total += start.elapsed();
    result
}

fn batches(units: &[Unit]) -> Vec<Range<usize>> {
    let mut batches = Vec::new();
    let mut first = 0;
    for (index, unit) in units.iter().enumerate() {
        if unit.range.end - units[first].range.start >= BATCH_BYTES || index + 1 == units.len() {
            batches.push(first..index + 1);
            first = index + 1;
        }
    }
    batches
}

/// The result of some consecutive units.
#[derive(Default)]
struct Batch {
    text: Printed,
    /// Each unit's index, the end of its text, and the externs that it calls.
    units: Vec<(usize, usize, Callees)>,
    diagnostics: Vec<Diagnostic>,
    syntax_error: Option<Diagnostic>,
}

struct Worker<'s, R> {
    mlir: Mlir<'s>,
    settings: Settings,
    parser: Parser<'s>,
    rewriter: R,
    printed: PrintCache,
    timing: Timing,
}

impl<'s, R: Rewrite> Worker<'s, R> {
    /// For a file that cannot be split. The diagnostics beside a text are not errors.
    fn whole_file(&mut self, range: Text) -> Result<(Printed, Vec<Diagnostic>), Vec<Diagnostic>> {
        let parsed = timed(&mut self.timing.parse, || self.parser.parse(range));
        let mut module = parsed.map_err(|error| vec![error])?;
        let mut diagnostics = Vec::new();
        let enclosing = Enclosing::of_file(&module.body);
        self.rewriter.rewrite(self.mlir, &mut module, enclosing.as_slice(), &mut diagnostics);
        diagnostics.extend(self.mlir.declare_externs(&mut module).err().into_iter().flatten());
        if has_error(&diagnostics) {
            return Err(diagnostics);
        }
        Ok((
            timed(&mut self.timing.print, || self.mlir.print_shared(&module, self.settings.print)),
            diagnostics,
        ))
    }

    fn batch(&mut self, outline: &Outline<'s>, indices: Range<usize>) -> Batch {
        let (mut batch, units) = (Batch::default(), &outline.units()[indices.clone()]);
        let read = units[units.len() - 1].range.end - units[0].range.start;
        batch.text.reserve(read.min(MOST_RESERVED) as usize * 3 / 2);
        for index in indices {
            let unit = &outline.units()[index];
            let mut module =
                match timed(&mut self.timing.parse, || outline.parse(&mut self.parser, unit)) {
                    Ok(module) => module,
                    Err(error) => return Batch { syntax_error: Some(error), ..batch },
                };
            self.rewriter.rewrite(self.mlir, &mut module, &unit.enclosing, &mut batch.diagnostics);
            timed(&mut self.timing.print, || match outline.callees(&mut module) {
                Ok(callees) => {
                    outline.print(
                        unit,
                        &module,
                        self.settings.print,
                        &mut self.printed,
                        &mut batch.text,
                    );
                    batch.units.push((index, batch.text.len(), callees));
                }
                Err(errors) => batch.diagnostics.extend(errors),
            });
        }
        batch
    }
}

/// Puts batches back in order.
struct Collector<'a, 's> {
    frame: Frame<'a, 's>,
    sink: Sink<'a>,
    early: BTreeMap<usize, Batch>,
    next: usize,
    diagnostics: Vec<Diagnostic>,
    has_failed: bool,
    /// Set once nothing that follows can change the outcome.
    end: Option<io::Result<()>>,
}

impl<'a, 's> Collector<'a, 's> {
    fn new(frame: Frame<'a, 's>, sink: Sink<'a>) -> Collector<'a, 's> {
        Collector {
            frame,
            sink,
            early: BTreeMap::new(),
            next: 0,
            diagnostics: Vec::new(),
            has_failed: false,
            end: None,
        }
    }

    /// Whether more batches are wanted.
    fn take(&mut self, index: usize, batch: Batch) -> bool {
        self.early.insert(index, batch);
        while self.end.is_none()
            && let Some(batch) = self.early.remove(&self.next)
        {
            self.next += 1;
            if let Some(error) = batch.syntax_error {
                (self.diagnostics, self.end) = (vec![error], Some(Ok(())));
            } else if let Err(error) = self.emit(batch) {
                self.end = Some(Err(error));
            }
        }
        self.end.is_none()
    }

    fn emit(&mut self, batch: Batch) -> io::Result<()> {
        let reported = self.diagnostics.len();
        self.diagnostics.extend(batch.diagnostics);
        let (mut text, mut copied, mut start) = (Printed::default(), 0, 0);
        for (index, end, callees) in batch.units {
            match self.frame.before(index, &callees) {
                Ok(between) if between.is_empty() => {}
                Ok(between) => {
                    text.append(&batch.text, copied..start);
                    text.append(&between, 0..between.len());
                    copied = start;
                }
                Err(error) => self.diagnostics.push(error),
            }
            start = end;
        }
        self.has_failed |= has_error(&self.diagnostics[reported..]);
        if self.has_failed {
            Ok(())
        } else if copied > 0 {
            text.append(&batch.text, copied..start);
            (self.sink)(text)
        } else {
            (self.sink)(text).and_then(|()| (self.sink)(batch.text))
        }
    }

    fn finish(self) -> io::Result<Vec<Diagnostic>> {
        match self.end {
            Some(end) => end?,
            None if self.has_failed => {}
            None => (self.sink)(self.frame.end())?,
        }
        Ok(self.diagnostics)
    }
}
