//! Two models on the same labels.

use std::ops::AddAssign;

use crate::rule::Classes;
use crate::{Batch, Engine, Error, Joint, JointJob, PerSample, Predictions, Rule};

/// A [`JointJob`] of two models, which can also compare them with each other.
#[derive(Debug)]
pub struct PairedJob<'a>(JointJob<'a>);

/// The number of rows that each of two models got right.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub struct PairedHits {
    pub both: u64,
    pub only_a: u64,
    pub only_b: u64,
    pub neither: u64,
    pub ignored: u64,
}

impl<'a> PairedJob<'a> {
    /// Checks both batches' shapes. Here and later, a fault in either is an [`Error::Model`].
    pub fn new(rules: [&'a Rule; 2], batches: [&'a Batch<'a>; 2]) -> Result<Self, Error> {
        JointJob::new(&[(rules[0], batches[0]), (rules[1], batches[1])]).map(Self)
    }

    /// Whether the job is large enough to be shared among threads.
    pub fn is_parallel(&self) -> bool {
        self.0.is_parallel()
    }

    /// A measure of the work, as for [`Job::bytes`](crate::Job::bytes).
    pub fn bytes(&self) -> usize {
        self.0.bytes()
    }

    /// Counts the rows by which models hit them, each at its rule's first `k`.
    pub fn count(&self, engine: &Engine<'_>) -> Result<PairedHits, Error> {
        let Joint { tallies, hit_by_both, .. } = self.0.run(engine, PerSample::Nothing)?;
        let (in_a, both, in_b) = (hit_by_both[0], hit_by_both[1], hit_by_both[3]);
        let (neither, ignored) = (tallies[0].counted.rows + both - in_a - in_b, tallies[0].ignored);
        Ok(PairedHits { both, only_a: in_a - both, only_b: in_b - both, neither, ignored })
    }

    /// As [`JointJob::run`], and also finds [`Joint::agreement`] and [`Joint::divergence`].
    pub fn run(&self, engine: &Engine<'_>, per_sample: PerSample<'_>) -> Result<Joint, Error> {
        let [a, b] = [&self.0.jobs[0], &self.0.jobs[1]];
        if [a, b].iter().any(|job| matches!(*job.classes, Classes::Any)) {
            return Err(Error::Options("plain ids have no class positions"));
        }
        if let (Some(ours), Some(theirs)) = (a.rule.options.loss, b.rule.options.loss) {
            let [classes, columns] = [a, b].map(|job| job.classes.count().unwrap_or(0));
            if classes != columns {
                let error = Box::new(Error::ClassCount { columns, classes });
                return Err(Error::Model { model: 1, error });
            }
            let form =
                |rule: &Rule| std::mem::discriminant::<Predictions>(&rule.options.predictions);
            if ours.scale != theirs.scale || form(a.rule) != form(b.rule) {
                return Err(Error::Options("a divergence needs two models' scores in one form"));
            }
        }
        self.0.run_as(true, engine, per_sample)
    }
}

impl AddAssign for PairedHits {
    fn add_assign(&mut self, other: Self) {
        self.both += other.both;
        self.only_a += other.only_a;
        self.only_b += other.only_b;
        self.neither += other.neither;
        self.ignored += other.ignored;
    }
}
