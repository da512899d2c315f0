//! From a job's tasks to what is wanted of its samples: all their sums, or only the spreads.
//!
//! Where each sample's rows follow each other, spreads need no table of all samples. A stretch of
//! rows is folded into them as soon as it is counted, but for the two samples that its ends may cut.

use std::ops::Range;

use super::samples::{SampleCounter, Sampling, Term};
use crate::judge::{Stage, Verdicts};
use crate::{Error, Quantity, SampleSums, Spreads};

/// The samples in a stretch, whose sums then stay in a cache.
const STRETCH: usize = 2048;

/// What a job is to find for its samples, which are the entries of the rows' first axis.
#[derive(Clone, Copy, Debug, Default)]
pub enum PerSample<'a> {
    /// Nothing.
    #[default]
    Nothing,
    /// The [`SampleSums`].
    Sums,
    /// Only the [`Spreads`] of these quantities.
    Spreads(&'a [Quantity]),
}

/// What was found for the samples, as [`PerSample`] asked.
#[derive(Clone, Debug, Default, PartialEq)]
#[expect(missing_docs, reason = "each answers the variant of that name")]
pub enum Sampled {
    #[default]
    Nothing,
    Sums(SampleSums),
    Spreads(Spreads),
}

/// How one job's samples are counted.
#[derive(Clone, Copy)]
pub(crate) struct SamplePlan<'a> {
    wanted: PerSample<'a>,
    sampling: Sampling,
    terms: usize,
    /// The quantities, if stretches are folded.
    folded: Option<&'a [Quantity]>,
}

/// Counts one task.
pub(crate) struct Sampler<'a> {
    plan: SamplePlan<'a>,
    /// The rows that the counter has had, and where it must stop.
    rows: Range<usize>,
    last: usize,
    counter: SampleCounter,
    fold: Option<Fold>,
}

/// Adds up the tasks, in order.
pub(crate) struct SampleTotal<'a> {
    plan: SamplePlan<'a>,
    sums: Option<SampleSums>,
    fold: Option<Fold>,
}

/// A stretch of rows. Those of two neighbours join into one.
struct Fold {
    /// The sums of the first sample that ends in it, which may have started earlier.
    head: Option<Vec<f64>>,
    /// Of the others that end in it.
    spreads: Spreads,
    /// The sums of the rows after those.
    tail: Vec<f64>,
}

impl<'a> SamplePlan<'a> {
    /// For a job of this many `rows`.
    #[inline]
    pub fn new(
        wanted: PerSample<'a>,
        sampling: Sampling,
        terms: usize,
        rows: usize,
    ) -> Result<Option<Self>, Error> {
        let folded = match wanted {
            PerSample::Nothing => return Ok(None),
            PerSample::Sums => None,
            PerSample::Spreads(quantities) => {
                SampleSums::zeros(terms, 0).check_terms(quantities)?;
                (rows > 0 && sampling.samples * sampling.run == rows).then_some(quantities)
            }
        };
        Ok(Some(Self { wanted, sampling, terms, folded }))
    }

    pub fn start(self, task: &Range<usize>) -> Sampler<'a> {
        let stretch = self.folded.map_or(task.len(), |_| STRETCH.saturating_mul(self.sampling.run));
        self.sampler(task.start..task.start + stretch.min(task.len()))
    }

    pub fn total(self) -> SampleTotal<'a> {
        let zeros = || SampleSums::zeros(self.terms, self.sampling.samples);
        SampleTotal { plan: self, sums: self.folded.is_none().then(zeros), fold: None }
    }

    fn sampler(self, rows: Range<usize>) -> Sampler<'a> {
        let counter = SampleCounter::new(self.sampling, self.terms, &rows);
        Sampler { plan: self, rows: rows.start..rows.start, last: rows.end, counter, fold: None }
    }
}

impl Sampler<'_> {
    pub fn count<'v>(
        &mut self,
        stage: &Stage<'_>,
        verdicts: &Verdicts<'_>,
        terms: impl Iterator<Item = Term<'v>>,
    ) {
        if stage.rows.end > self.last {
            let Sampling { samples, run } = self.plan.sampling;
            let end = stage.rows.start.saturating_add(STRETCH.saturating_mul(run));
            let next =
                self.plan.sampler(stage.rows.start..end.clamp(stage.rows.end, samples * run));
            self.fold = std::mem::replace(self, next).into_fold();
        }
        self.counter.count(stage, verdicts, terms);
        self.rows.end = stage.rows.end;
    }

    fn into_fold(self) -> Option<Fold> {
        let (quantities, run, sums) =
            (self.plan.folded?, self.plan.sampling.run, self.counter.into_sums());
        let ended = self.rows.end / run - self.rows.start / run;
        let column = |at: usize| {
            (0..self.plan.terms)
                .map(|term| sums.term(term).get(at).copied().unwrap_or(0.0))
                .collect()
        };
        let head = (ended > 0).then(|| column(0));
        let spreads = sums.spreads_in(ended.min(1)..ended, quantities);
        Some(Fold::joined(self.fold, Fold { head, spreads, tail: column(ended) }, quantities))
    }
}

impl SampleTotal<'_> {
    pub fn add(&mut self, task: Sampler<'_>) {
        match (&mut self.sums, self.plan.folded) {
            (Some(sums), _) => task.counter.add_to(sums),
            (None, quantities) => {
                let next = task.into_fold().zip(quantities);
                self.fold = next.map(|(next, each)| Fold::joined(self.fold.take(), next, each));
            }
        }
    }

    pub fn finish(self) -> Sampled {
        match (self.plan.wanted, self.sums, self.fold) {
            (
                PerSample::Spreads(quantities),
                _,
                Some(Fold { head: Some(head), mut spreads, .. }),
            ) => {
                spreads.add(&spreads_of_one(head, quantities));
                Sampled::Spreads(spreads)
            }
            (PerSample::Spreads(quantities), Some(sums), _) => {
                Sampled::Spreads(sums.spreads_in(0..sums.shape()[1], quantities))
            }
            (_, sums, _) => sums.map_or(Sampled::Nothing, Sampled::Sums),
        }
    }
}

impl Fold {
    fn joined(first: Option<Self>, mut next: Self, quantities: &[Quantity]) -> Self {
        let Some(Self { head, mut spreads, tail }) = first else { return next };
        let across = next.head.as_mut().unwrap_or(&mut next.tail);
        across.iter_mut().zip(tail).for_each(|(sum, earlier)| *sum += earlier);
        spreads.add(&next.spreads);
        let mut ended = head.into_iter().chain(next.head);
        let head = ended.next();
        ended.for_each(|sample| spreads.add(&spreads_of_one(sample, quantities)));
        Self { head, spreads, tail: next.tail }
    }
}

fn spreads_of_one(sample: Vec<f64>, quantities: &[Quantity]) -> Spreads {
    SampleSums::new(sample.len(), sample).expect("it has terms").spreads_in(0..1, quantities)
}
