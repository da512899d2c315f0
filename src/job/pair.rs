//! Two models on the same labels, judged block by block so that the labels are read once.

use std::ops::Range;

use fearless_simd::dispatch;

use super::cut::Cut;
use crate::array::Pacer;
use crate::judge::{Block, Verdicts};
use crate::{Batch, Engine, Error, Job, Order, PairedHits, Rule};

/// Two jobs on the same rows. The rules may differ in anything but the rows that they ignore.
#[derive(Debug)]
pub struct PairedJob<'a> {
    jobs: [Job<'a>; 2],
    cut: Cut,
}

impl<'a> PairedJob<'a> {
    /// Checks both batches' shapes. Here and later, a fault in either is an [`Error::Model`].
    pub fn new(rules: [&'a Rule; 2], batches: [&'a Batch<'a>; 2]) -> Result<Self, Error> {
        let a = Job::new(rules[0], batches[0], Order::Memory).map_err(|error| blame(0, error))?;
        let b = a.beside(rules[1], batches[1]).map_err(|error| blame(1, error))?;
        Ok(Self { cut: a.cut.beside(b.cut), jobs: [a, b] })
    }

    /// Whether the job is large enough to be shared among threads.
    pub fn is_parallel(&self) -> bool {
        self.cut.is_parallel()
    }

    /// A measure of the work, as for [`Job::bytes`].
    pub fn bytes(&self) -> usize {
        self.cut.work()
    }

    /// Counts the rows by which models hit them, each at its rule's first `k`.
    pub fn count(&self, engine: &Engine<'_>) -> Result<PairedHits, Error> {
        let count_task = |pacer: &mut Pacer, rows: Range<usize>| {
            Block::borrowed(|a| Block::borrowed(|b| self.count_rows(engine, pacer, [a, b], rows)))
        };
        let mut total = PairedHits::default();
        let merge = |paired| {
            total += paired;
            Ok(())
        };
        let result =
            engine.run(self.cut.tasks(engine.threads()), Pacer::default, count_task, merge);
        result.map_err(|error| self.first_error(error, engine))?;
        Ok(total)
    }

    fn count_rows(
        &self,
        engine: &Engine<'_>,
        pacer: &mut Pacer,
        [block_a, block_b]: [&mut Block; 2],
        rows: Range<usize>,
    ) -> Result<PairedHits, Error> {
        let (mut paired, level) = (PairedHits::default(), engine.isa.level);
        for [rows, next] in self.cut.blocks(rows) {
            pacer.plan(rows.len(), self.jobs.iter().flat_map(|job| job.paced_spans(&next)));
            let a = block_a.judge(&self.jobs[0].stage(level, pacer, rows.clone(), false))?;
            let b = block_b.judge(&self.jobs[1].stage(level, pacer, rows, false))?;
            if a.marks.counted != b.marks.counted {
                return Err(Error::Options("the two rules ignore different rows"));
            }
            paired += dispatch!(level, _ => count_block(&a, &b));
        }
        Ok(paired)
    }

    /// The first model's first bad value, or else the second's, whichever block met one first.
    fn first_error(&self, error: Error, engine: &Engine<'_>) -> Error {
        if error == Error::Interrupted {
            return error;
        }
        let own_error = |(model, job): (_, &Job<'_>)| Some(blame(model, job.tally(engine).err()?));
        self.jobs.iter().enumerate().find_map(own_error).unwrap_or(error)
    }
}

#[cfg_attr(optimized, inline(always))]
fn count_block(a: &Verdicts<'_>, b: &Verdicts<'_>) -> PairedHits {
    let [hits_a, hits_b] = [a, b].map(|verdicts| verdicts.marks.hits().next().unwrap_or(&[]));
    let [mut all, mut in_a, mut in_b, mut both] = [0; 4];
    for ((counted, a), b) in a.marks.counted.iter().zip(hits_a).zip(hits_b) {
        all += u64::from(counted.count_ones());
        in_a += u64::from(a.count_ones());
        in_b += u64::from(b.count_ones());
        both += u64::from((a & b).count_ones());
    }
    let (neither, ignored) = (all + both - in_a - in_b, a.rows as u64 - all);
    PairedHits { both, only_a: in_a - both, only_b: in_b - both, neither, ignored }
}

fn blame(model: usize, error: Error) -> Error {
    match error {
        Error::Interrupted => error,
        error => Error::Model { model, error: Box::new(error) },
    }
}
