//! From the verdicts on a thread's blocks to tallies.

use super::table::Table;
use super::weigh::{squared_weight_of, weight_of};
use crate::judge::{Stage, Verdicts};
use crate::simd::count_ones;
use crate::{Amount, Detail, Rule, Sum, Tally};

/// Counts one task at a time.
///
/// Weights are added up for each task, so that the order of their additions is fixed. Rows add up
/// in any order, so their pairs stay in one table until the thread is done.
pub(crate) struct Counter<'a> {
    rule: &'a Rule,
    rows: Table<u16>,
}

/// The counts of a task so far.
pub(crate) struct Counting<'a> {
    rule: &'a Rule,
    tally: Tally,
    rows: &'a mut Table<u16>,
    weights: Table<Sum>,
}

impl<'a> Counter<'a> {
    /// For a thread that will count about this many rows.
    pub fn new(rule: &'a Rule, rows: usize) -> Self {
        Self { rule, rows: Table::new(rule.options.detail, rows) }
    }

    pub fn start(&mut self, rows: usize) -> Counting<'_> {
        let Self { rule, rows: table } = self;
        let weights = Table::new(rule.options.detail, rows);
        Counting { rule, tally: Tally::new(&rule.options.k), rows: table, weights }
    }

    /// Adds the pairs that the tasks' tallies left out.
    pub fn finish(self, tally: &mut Tally) {
        if self.rule.needs_predictions() && !tally.weighted {
            self.rows.drain_into(&mut tally.pairs);
        }
    }
}

impl Counting<'_> {
    pub fn count(&mut self, stage: &Stage<'_>, verdicts: &Verdicts<'_>) {
        let (Verdicts { marks, weights, .. }, tally) = (verdicts, &mut self.tally);
        let amount = |set| {
            let rows = count_ones(stage.level, set);
            let weight = weights.map_or(rows as f64, |weights| weight_of(stage, set, weights));
            Amount { rows, weight: weight.into() }
        };
        let counted = amount(&marks.counted);
        tally.weighted = weights.is_some();
        tally.counted.add(counted);
        tally.ignored += verdicts.rows as u64 - counted.rows;
        for (total, hits) in tally.top_k.iter_mut().zip(marks.hits()) {
            total.add(amount(hits));
        }
        if self.rule.options.detail == Detail::Totals {
            return;
        }
        tally.correct.add(amount(&marks.correct));
        tally.nan_rows += marks.nan_rows;
        if let Some(weights) = weights {
            tally.squared_weight += squared_weight_of(stage, &marks.counted, weights);
            self.weights.count(stage, verdicts);
        } else {
            tally.squared_weight += counted.rows as f64;
            self.rows.count(stage, verdicts);
        }
    }

    pub fn finish(mut self) -> Tally {
        if self.tally.weighted {
            self.weights.drain_into(&mut self.tally.pairs);
        }
        self.tally
    }
}
