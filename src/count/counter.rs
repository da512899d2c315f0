//! From the verdicts on a thread's blocks to tallies.

use super::table::Table;
use super::weigh::sum_of;
use crate::judge::{Stage, Verdicts};
use crate::simd::count_ones;
use crate::{Amount, LossSums, Rule, Sum, Tally};

/// Counts one task at a time, into that task's tally.
pub(crate) struct Counter(Option<Box<PairTable>>);

/// Where a rule that wants pairs counts them.
enum PairTable {
    /// Rows add up in any order, so they stay in one table until the thread is done.
    Rows(Table<u16>),
    /// Weights are added up for each task, so that the order of their additions is fixed.
    Weights(Table<Sum>),
}

impl Counter {
    /// For a thread that will count about this many rows.
    #[inline]
    pub fn new(rule: &Rule, rows: usize) -> Self {
        let table = || Box::new(PairTable::Rows(Table::new(rule.options.detail, rows)));
        Self(rule.counts_pairs().then(table))
    }

    /// Starts a task of this many rows, and returns its tally.
    #[inline]
    pub fn start(&mut self, rule: &Rule, rows: usize, weighted: bool) -> Tally {
        if let Some(table) = self.0.as_deref_mut().filter(|_| weighted) {
            *table = PairTable::Weights(Table::new(rule.options.detail, rows));
        }
        Tally { weighted, ..Tally::new(&rule.options.k) }
    }

    pub fn count(&mut self, stage: &Stage<'_>, verdicts: &Verdicts<'_>, tally: &mut Tally) {
        let Verdicts { marks, weights, .. } = verdicts;
        let amount = |set| {
            let rows = count_ones(stage.level, set);
            let weight = weights.map_or(rows as f64, |weights| sum_of(stage, set, &[weights]));
            Amount { rows, weight: weight.into() }
        };
        let (counted, mut correct) = (amount(&marks.counted), None);
        tally.counted.add(counted);
        tally.ignored += verdicts.rows as u64 - counted.rows;
        for ((total, hits), &k) in tally.top_k.iter_mut().zip(marks.hits()).zip(&stage.job.rule.k) {
            let hits = amount(hits);
            total.add(hits);
            correct = correct.or(stage.job.rule.hits_are_correct_rows(k).then_some(hits));
        }
        if let Some(fits) = &verdicts.fits {
            LossSums::of(tally, stage.job.rule).count(stage, verdicts, fits);
        }
        let Some(table) = self.0.as_deref_mut() else { return };
        tally.correct.add(correct.unwrap_or_else(|| amount(&marks.correct)));
        tally.nan_rows += marks.nan_rows;
        tally.squared_weight += match weights {
            Some(weights) => sum_of(stage, &marks.counted, &[weights, weights]),
            None => counted.rows as f64,
        };
        match table {
            PairTable::Rows(table) => table.count(stage, verdicts),
            PairTable::Weights(table) => table.count(stage, verdicts),
        }
    }

    /// Adds the pairs that belong in a task's tally.
    #[inline]
    pub fn end_task(&mut self, tally: &mut Tally) {
        if let Some(PairTable::Weights(table)) = self.0.as_deref_mut() {
            table.drain_into(&mut tally.pairs);
        }
    }

    /// Adds the pairs that the tasks' tallies left out.
    #[inline]
    pub fn finish(mut self, total: &mut Tally) {
        if let Some(PairTable::Rows(table)) = self.0.as_deref_mut().filter(|_| !total.weighted) {
            table.drain_into(&mut total.pairs);
        }
    }
}
