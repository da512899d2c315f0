//! A tally for each group of samples, from one pass.
//!
//! A block that lies within one sample is counted as any other job's is. In other blocks, each row
//! adds to a cell of its group's part of one dense table, or else straight to its group's tally.

use fearless_simd::dispatch;

use super::Counter;
use super::layout::{Layout, Shape};
use crate::array::Operand;
use crate::judge::{Positions, Sides, Stage, Verdicts};
use crate::simd::{Buffer, Lane, WORD, Word, has_bit, set_bits};
use crate::{Amount, Argument, Detail, Error, Fault, LossSums, NO_CLASS, Pair, Rule, Tally};

/// Groups are numbered below this.
pub const MAX_GROUPS: usize = 1 << 17;
/// The dense table has at most this many cells, and at most a few for each row that it will count.
const MAX_CELLS: usize = 1 << 20;
const CELLS_PER_ROW: usize = 2;
/// A table is emptied once it has this many rows, so that a further block still fits its cells.
const MAX_ADDED: usize = 1 << 31;

/// Tallies by their group's number.
#[derive(Default)]
pub(crate) struct Groups(Vec<Option<Box<Tally>>>);

/// Counts one thread's tasks.
pub(crate) struct GroupCounter {
    /// Those of the task, since floats must be added in the order of the tasks.
    tallies: Groups,
    table: GroupTable,
    /// The group that the last whole block belonged to, and its rows since.
    streak: Option<(usize, Counter, Tally)>,
    /// The rows that follow each other in one sample.
    run: usize,
    numbers: Buffer,
}

/// Each group has the cells of one layout.
struct GroupTable {
    layout: Layout,
    groups: usize,
    most_cells: usize,
    weighted: bool,
    rows: Vec<u32>,
    /// The rows since it was last empty, which no cell can exceed.
    added: usize,
    /// Each cell's sums of weights and of their squares, if there are weights.
    weights: Vec<[f64; 2]>,
}

impl Groups {
    pub fn add(&mut self, other: Self) -> Result<(), Error> {
        if self.0.len() < other.0.len() {
            self.0.resize(other.0.len(), None);
        }
        for (own, more) in self.0.iter_mut().zip(other.0) {
            match (own.as_mut(), more) {
                (Some(own), Some(more)) => own.add(&more)?,
                (None, more) => *own = more,
                (_, None) => {}
            }
        }
        Ok(())
    }

    pub fn into_tallies(self) -> impl Iterator<Item = (usize, Tally)> {
        self.0.into_iter().enumerate().filter_map(|(group, tally)| Some((group, *tally?)))
    }

    #[inline]
    fn tally(&mut self, group: usize, rule: &Rule, weighted: bool) -> &mut Tally {
        if self.0.len() <= group {
            self.0.resize(group + 1, None);
        }
        let new = || Box::new(Tally { weighted, ..Tally::new(&rule.options.k) });
        self.0[group].get_or_insert_with(new)
    }
}

impl GroupCounter {
    /// For a table that will count about this many `rows` before it is emptied.
    pub fn new(rule: &Rule, rows: usize, run: usize, weighted: bool) -> Self {
        debug_assert!(rule.counts_pairs());
        let most_cells = rows.saturating_mul(CELLS_PER_ROW).min(MAX_CELLS);
        let (layout, rows, weights) = (Layout::EMPTY, Vec::new(), Vec::new());
        let table = GroupTable { layout, groups: 0, most_cells, weighted, rows, added: 0, weights };
        Self { tallies: Groups::default(), table, streak: None, run, numbers: Buffer::default() }
    }

    pub fn count(
        &mut self,
        stage: &Stage<'_>,
        verdicts: &Verdicts<'_>,
        groups: &Operand<'_>,
    ) -> Result<(), Error> {
        let (rule, Stage { rows, .. }) = (stage.job.rule, stage);
        let refuse = |row| stage.refuse(Argument::Groups, groups, row, Fault::NotAGroup);
        if rows.start / self.run == (rows.end - 1) / self.run {
            let group = usize::try_from(groups.id_at(rows.start)).unwrap_or(MAX_GROUPS);
            let group = (group < MAX_GROUPS).then_some(group).ok_or_else(|| refuse(0))?;
            if self.streak.as_ref().is_some_and(|&(last, ..)| last != group) {
                self.end_streak(rule)?;
            }
            let (_, counter, tally) = self.streak.get_or_insert_with(|| {
                let mut counter = Counter::new(rule, self.run);
                let tally = counter.start(rule, self.run, self.table.weighted);
                (group, counter, tally)
            });
            counter.count(stage, verdicts, tally);
            return Ok(());
        }
        // A copy, since the numbers are used as indexes.
        let numbers = self.numbers.words::<i32>(rows.len());
        groups.convert(stage.level, stage.pacer, rows.clone(), numbers.as_flattened_mut());
        let numbers: &[Word<u32>] = bytemuck::cast_slice(numbers);
        let each = &numbers.as_flattened()[..rows.len()];
        let last = dispatch!(stage.level, _ => each.iter().copied().fold(0, u32::max)) as usize;
        if last >= MAX_GROUPS {
            return Err(refuse(each.iter().take_while(|&&at| (at as usize) < MAX_GROUPS).count()));
        }
        let (table, tallies) = (&mut self.table, &mut self.tallies);
        match verdicts.positions {
            Some(Positions::Bytes(sides)) => {
                table.count(stage, verdicts, sides, numbers, last, tallies)
            }
            Some(Positions::Ints(sides)) => {
                table.count(stage, verdicts, sides, numbers, last, tallies)
            }
            None => unreachable!("a rule that counts pairs asks for predictions"),
        }
        count_beside_pairs(rule, verdicts, each, tallies);
        Ok(())
    }

    /// The task's tallies.
    pub fn end_task(&mut self, rule: &Rule) -> Result<Groups, Error> {
        self.end_streak(rule)?;
        if self.table.weighted {
            self.table.drain_into(rule, &mut self.tallies);
        }
        Ok(std::mem::take(&mut self.tallies))
    }

    /// The rows that the tasks' tallies left out. They have no weights, so they add in any order.
    pub fn finish(mut self, rule: &Rule) -> Groups {
        self.table.drain_into(rule, &mut self.tallies);
        self.tallies
    }

    fn end_streak(&mut self, rule: &Rule) -> Result<(), Error> {
        let Some((group, mut counter, mut tally)) = self.streak.take() else { return Ok(()) };
        counter.end_task(&mut tally);
        counter.finish(&mut tally);
        self.tallies.tally(group, rule, tally.weighted).add(&tally)
    }
}

impl GroupTable {
    fn count<L: Lane>(
        &mut self,
        stage: &Stage<'_>,
        verdicts: &Verdicts<'_>,
        sides: Sides<'_, L>,
        groups: &[Word<u32>],
        last_group: usize,
        tallies: &mut Groups,
    ) {
        let (rule, marks) = (stage.job.rule, verdicts.marks);
        let sides = if sides.is_loose() { sides.tightened(stage, &marks.counted) } else { sides };
        self.fit(rule, sides.classes, last_group + 1, tallies);
        let Layout { shape, side, .. } = self.layout;
        let (side, width) = (side as u32, self.layout.cells() as u32);
        self.added += verdicts.rows;
        let mut cells = [0u32; WORD];
        let words = sides.words(&marks.counted).zip(&marks.correct).zip(groups).enumerate();
        dispatch!(stage.level, _ => for (word, ((((labels, predictions), &counted), &correct), groups)) in stage.pacer.paced(words, 400) {
            let weights = verdicts.weights.map(|all| &all[word]);
            // Adds each of `$rows` to its `$cell` in its group's part.
            macro_rules! pass {
                ($rows:expr, |$label:ident, $prediction:ident| $cell:expr) => {{
                    let rows: u64 = $rows;
                    for (row, cell) in cells.iter_mut().enumerate() {
                        let $label = labels[row].to_u32().min(side - 1);
                        let $prediction = predictions[row].to_u32().min(side);
                        *cell = groups[row].wrapping_mul(width).wrapping_add($cell);
                    }
                    self.add_to_cells(std::hint::black_box(&cells), rows, weights);
                }};
            }
            let mut without_cell = 0;
            match shape {
                Shape::Square => pass!(counted, |label, prediction| label * (side + 1) + prediction),
                Shape::Margins => {
                    pass!(counted, |label, prediction| label + side * u32::from(label != prediction));
                    let has_class = |&row: &usize| predictions[row].to_u32() < side;
                    let wrong = set_bits(counted & !correct).filter(has_class);
                    pass!(wrong.fold(0, |rows, row| rows | 1 << row), |_label, prediction| 2 * side + prediction);
                }
                Shape::Diagonal => {
                    pass!(correct, |label, _prediction| label);
                    without_cell = counted & !correct;
                }
                Shape::Sparse => without_cell = counted,
            }
            for row in set_bits(without_cell) {
                let (label, prediction) = (labels[row].to_u32().min(side - 1), predictions[row].to_u32());
                let pair = (label as i32, if prediction < side { prediction as i32 } else { NO_CLASS });
                let weight = weights.map_or(1.0, |weights| weights[row]);
                let tally = tallies.tally(groups[row] as usize, rule, self.weighted);
                add_pair(rule, tally, pair, 1, [weight, weight * weight]);
            }
        });
    }

    #[cfg_attr(optimized, inline(always))]
    fn add_to_cells(&mut self, cells: &Word<u32>, rows: u64, weights: Option<&Word<f64>>) {
        let counts = self.rows.as_mut_slice();
        if rows == u64::MAX {
            for round in cells.as_chunks::<8>().0 {
                round.iter().for_each(|&cell| counts[cell as usize] += 1);
            }
        } else {
            set_bits(rows).for_each(|row| counts[cells[row] as usize] += 1);
        }
        for (weights, row) in
            weights.iter().flat_map(|&all| set_bits(rows).map(move |row| (all, row)))
        {
            let [sum, squares] = &mut self.weights[cells[row] as usize];
            *sum += weights[row];
            *squares += weights[row] * weights[row];
        }
    }

    /// Makes room for this many classes and groups.
    fn fit(&mut self, rule: &Rule, classes: usize, groups: usize, tallies: &mut Groups) {
        if classes <= self.layout.side && groups <= self.groups && self.added < MAX_ADDED {
            return;
        }
        // Rounding up bounds how often numbers that rise through the data start a new table.
        let rounded = |count: usize| count.next_multiple_of(count.next_power_of_two().div_ceil(8));
        let side = rounded(classes.max(self.layout.side).max(1));
        let groups = rounded(groups.max(self.groups));
        self.drain_into(rule, tallies);
        let confusion = rule.options.detail == Detail::Confusion;
        let layout = Layout::new(side, confusion, false, self.most_cells / groups);
        (self.layout, self.groups) = (Layout { copies: 1, ..layout }, groups);
        self.rows = vec![0; groups * layout.cells()];
        self.weights = vec![[0.0; 2]; if self.weighted { self.rows.len() } else { 0 }];
    }

    fn drain_into(&mut self, rule: &Rule, tallies: &mut Groups) {
        let (layout, width) = (self.layout, self.layout.cells());
        for (group, cells) in self.rows.chunks(width.max(1)).take(self.groups).enumerate() {
            let used = cells.iter().filter(|&&rows| rows > 0).count();
            if used == 0 {
                continue;
            }
            let tally = tallies.tally(group, rule, self.weighted);
            tally.pairs.reserve(used.min(3 * layout.side));
            for (cell, &rows) in cells.iter().enumerate().filter(|&(_, &rows)| rows > 0) {
                let weights = self.weights.get(group * width + cell).copied();
                add_pair(
                    rule,
                    tally,
                    layout.pair(cell),
                    rows.into(),
                    weights.unwrap_or([rows.into(); 2]),
                );
            }
        }
        (self.layout, self.groups, self.added) = (Layout::EMPTY, 0, 0);
    }
}

/// Adds rows of one pair, or of the half of a miss that has only its prediction.
fn add_pair(rule: &Rule, tally: &mut Tally, pair: Pair, rows: u64, [weight, squares]: [f64; 2]) {
    let amount = Amount { rows, weight: weight.into() };
    tally.pairs.add_as(rule.options.detail == Detail::Confusion, pair, amount.weight);
    if pair.0 != NO_CLASS {
        tally.counted.add(amount);
        tally.squared_weight += squares;
    }
    if pair.0 == pair.1 {
        tally.correct.add(amount);
        let at_k = tally.top_k.iter_mut().zip(&rule.k);
        at_k.filter(|&(_, &k)| rule.hits_are_correct_rows(k))
            .for_each(|(hits, _)| hits.add(amount));
    }
}

/// Counts what the pairs do not show: ignored rows, NaNs, hits that are not top-1, and losses.
fn count_beside_pairs(rule: &Rule, verdicts: &Verdicts<'_>, groups: &[u32], tallies: &mut Groups) {
    let Verdicts { marks, weights, positions, .. } = *verdicts;
    let weight = |row: usize| weights.map_or(1.0, |all| all.as_flattened()[row]);
    let mut each = |set: &[u64], flip: u64, add: &dyn Fn(&mut Tally, usize)| {
        for (word, &rows) in set.iter().enumerate() {
            let rows = set_bits(rows ^ flip).map(|row| word * WORD + row);
            for row in rows.take_while(|&row| row < groups.len()) {
                add(tallies.tally(groups[row] as usize, rule, weights.is_some()), row);
            }
        }
    };
    each(&marks.counted, u64::MAX, &|tally, _| tally.ignored += 1);
    for (at, (hits, &k)) in marks.hits().zip(&rule.k).enumerate() {
        if !rule.hits_are_correct_rows(k) {
            each(hits, 0, &|tally, row| {
                tally.top_k[at].add(Amount { rows: 1, weight: weight(row).into() });
            });
        }
    }
    if marks.nan_rows > 0 {
        let has_nan = |row| match positions {
            Some(Positions::Bytes(sides)) => sides.at(row).1 as usize >= sides.classes,
            Some(Positions::Ints(sides)) => sides.at(row).1 as usize >= sides.classes,
            None => false,
        };
        each(&marks.counted, 0, &|tally, row| tally.nan_rows += u64::from(has_nan(row)));
    }
    if let Some(fits) = &verdicts.fits {
        each(&marks.counted, 0, &|tally, row| {
            LossSums::of(tally, rule).add_row(fits, row, weight(row), has_bit(&marks.correct, row));
        });
    }
}
