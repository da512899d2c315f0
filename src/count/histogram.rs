//! The ways to count a block's pairs in a [`Table`]. What the rows are like picks one:
//!
//! | Way          | For                                  | Work                              |
//! |--------------|--------------------------------------|-----------------------------------|
//! | by runs      | long runs of one pair, as masks have | one addition for each run         |
//! | by sets      | a few classes                        | one for each pair, for 64 rows    |
//! | by cells     | anything else                        | one or two for each row           |

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::layout::Shape;
use super::runs::{Runs, has_long_runs};
use super::table::{Cell, Table};
use crate::array::{Cache, Pacer, prefetch};
use crate::judge::{Positions, Sides, Stage, Verdicts};
use crate::simd::{Lane, WORD, Word, bits, equal_to, has_bit, load, set_bits, store};
use crate::{NO_CLASS, Sum};

/// The most classes that are counted by sets.
const MAX_SET_CLASSES: usize = 4;
/// The cells of a larger table are asked for together, so that their waits for memory overlap.
const MAX_CACHED_TABLE: usize = 1 << 20;

impl Table<u16> {
    pub fn count(&mut self, stage: &Stage<'_>, verdicts: &Verdicts<'_>) {
        match verdicts.positions {
            Some(Positions::Bytes(sides)) => self.count_rows(stage, sides, verdicts),
            Some(Positions::Ints(sides)) => self.count_rows(stage, sides, verdicts),
            None => unreachable!("a rule that counts pairs asks for predictions"),
        }
    }

    fn count_rows<L: Lane>(
        &mut self,
        stage: &Stage<'_>,
        sides: Sides<'_, L>,
        verdicts: &Verdicts<'_>,
    ) {
        let counted = verdicts.marks.counted.as_slice();
        let in_runs = sides.classes > 2
            && dispatch!(stage.level, simd => has_long_runs(simd, sides, counted));
        // Runs touch so few cells that spare classes cost them less than finding the largest would.
        // Two classes are worth knowing about, though, since sets are quicker still.
        let stays_loose =
            in_runs && self.layout.side > 2 && self.has_room_for_square(sides.classes);
        let sides =
            if sides.is_loose() && !stays_loose { sides.tightened(stage, counted) } else { sides };
        self.fit(sides.classes, sides.may_grow, in_runs);
        self.expect((counted.len() * WORD) as u32);
        if sides.classes <= 2 {
            dispatch!(stage.level, simd => self.by_sets::<_, L, 2>(simd, stage.pacer, sides, counted));
        } else if in_runs {
            dispatch!(stage.level, simd => self.by_runs(simd, stage.pacer, sides, counted));
        } else if sides.classes <= MAX_SET_CLASSES {
            dispatch!(stage.level, simd => self.by_sets::<_, L, MAX_SET_CLASSES>(simd, stage.pacer, sides, counted));
        } else if let Some(Positions::Bytes(sides)) = verdicts.positions
            && self.layout.shape == Shape::Square
            && (1..=1 << u16::BITS).contains(&self.recent.len())
        {
            dispatch!(stage.level, simd => self.by_short_cells(simd, stage.pacer, sides, counted));
        } else {
            dispatch!(stage.level, simd => self.by_cells(simd, stage.pacer, sides, verdicts));
        }
    }

    /// As [`Self::by_cells`], for a square of recent cells that 16 bits can number. Widening bytes
    /// any further would take as long as the additions do.
    #[cfg_attr(optimized, inline(always))]
    fn by_short_cells<S: Simd>(
        &mut self,
        simd: S,
        pacer: &Pacer,
        sides: Sides<'_, i8>,
        counted: &[u64],
    ) {
        let (layout, lanes) = (self.layout, S::u16s::LEN);
        let (side, len) = (layout.side as u16, layout.cells() as u16);
        let copy_starts = S::u16s::from_fn(simd, |row| (row & (layout.copies - 1)) as u16 * len);
        let spares = S::u16s::from_fn(simd, |row| layout.copies as u16 * len + row as u16);
        let mut cells = [0u16; WORD];
        for ((labels, predictions), &counted) in pacer.paced(sides.words(counted), 170) {
            for at in (0..WORD).step_by(S::u8s::LEN) {
                let labels = load::<S, S::i8s>(simd, labels, at).bitcast::<S::u8s>().widen();
                let predictions =
                    load::<S, S::i8s>(simd, predictions, at).bitcast::<S::u8s>().widen();
                for (at, label, prediction) in
                    [(at, labels.0, predictions.0), (at + lanes, labels.1, predictions.1)]
                {
                    let line = label.simd_eq(prediction).select(S::u16s::splat(simd, side), label);
                    let mut cell = line * (side + 1) + prediction.min(side) + copy_starts;
                    if counted != u64::MAX {
                        cell = S::mask16s::from_bitmask(simd, counted >> at).select(cell, spares);
                    }
                    store(cell, &mut cells, at);
                }
            }
            count_in::<S, S::u16s>(simd, &mut self.recent, &mut cells);
        }
    }

    /// The rows of a pair are the intersection of a label's set and a prediction's.
    #[cfg_attr(optimized, inline(always))]
    fn by_sets<S: Simd, L: Lane, const CLASSES: usize>(
        &mut self,
        simd: S,
        pacer: &Pacer,
        sides: Sides<'_, L>,
        counted: &[u64],
    ) {
        // For each label, all of its rows, and those with each prediction.
        let mut counts = [(0, [0; CLASSES]); CLASSES];
        for ((labels, predictions), &counted) in
            pacer.paced(sides.words(counted), CLASSES * (12 * size_of::<L>() + 3 * CLASSES))
        {
            let mut predicted = [0; CLASSES];
            for (class, rows) in predicted.iter_mut().enumerate() {
                *rows = equal_to(simd, predictions, L::of(class as i64));
            }
            let mut left = counted;
            for (class, (all, counts)) in counts.iter_mut().enumerate() {
                let is_last = class + 1 == CLASSES;
                let rows =
                    if is_last { left } else { left & equal_to(simd, labels, L::of(class as i64)) };
                left &= !rows;
                *all += rows.count_ones();
                for (count, predicted) in counts.iter_mut().zip(predicted) {
                    *count += (rows & predicted).count_ones();
                }
            }
        }
        for (label, (all, predicted)) in (0..).zip(counts) {
            self.add_rows(label, u32::MAX, all - predicted.iter().sum::<u32>());
            (0..).zip(predicted).for_each(|(class, rows)| self.add_rows(label, class, rows));
        }
    }

    /// Finds the runs, and then adds each.
    #[cfg_attr(optimized, inline(always))]
    fn by_runs<S: Simd, L: Lane>(
        &mut self,
        simd: S,
        pacer: &Pacer,
        sides: Sides<'_, L>,
        counted: &[u64],
    ) {
        let mut runs = Runs::new();
        for first in (0..counted.len()).step_by(Runs::WORDS) {
            match runs.find(simd, pacer, sides, counted, first) {
                (borders, true) => self.add_runs(sides, borders, |_| true),
                (borders, false) => self.add_runs(sides, borders, |row| has_bit(counted, row)),
            }
        }
    }

    /// On its own, its loop has the registers that it needs.
    #[inline(never)]
    fn add_runs<L: Lane>(
        &mut self,
        sides: Sides<'_, L>,
        borders: &[u16],
        is_counted: impl Fn(usize) -> bool,
    ) {
        let (labels, side) = (sides.labels.as_flattened(), self.layout.side as u32);
        let predictions = &sides.predictions.as_flattened()[..labels.len()];
        let runs = borders.iter().zip(&borders[1..]).map(|(&start, &end)| {
            let row = usize::from(start);
            let rows = u32::from(end - start) * u32::from(is_counted(row));
            (labels[row].to_u32(), predictions[row].to_u32(), rows)
        });
        if self.layout.shape != Shape::Square || self.recent.is_empty() {
            return runs.for_each(|(label, class, rows)| self.add_rows(label, class, rows));
        }
        // The usual table, without a branch: a run that is not counted adds nothing.
        let cells = self.recent.as_mut_slice();
        for (label, prediction, rows) in runs {
            let at = label.wrapping_mul(side + 1).wrapping_add(prediction.min(side)) as usize;
            cells.get_mut(at).into_iter().for_each(|cell| *cell += rows);
        }
    }

    /// Adds rows of one pair, which are fewer than a cell holds.
    #[cfg_attr(optimized, inline(always))]
    fn add_rows(&mut self, label: u32, prediction: u32, rows: u32) {
        debug_assert!(rows <= u16::MAX.into());
        let side = self.layout.side as u32;
        let prediction = prediction.min(side);
        let cells = match self.layout.shape {
            _ if label >= side || rows == 0 => return,
            Shape::Square => [Some(label * (side + 1) + prediction), None],
            Shape::Margins | Shape::Diagonal if label == prediction => [Some(label), None],
            Shape::Margins => {
                [Some(side + label), Some(2 * side + prediction).filter(|_| prediction < side)]
            }
            _ => return self.add_to_map(label, prediction, rows.into()),
        };
        for cell in cells.into_iter().flatten().map(|cell| cell as usize) {
            if self.cells[cell].add_rows(rows) > 0 {
                self.overflow.carry(&self.layout, cell, 1);
            }
        }
    }
}

impl Table<Sum> {
    pub fn count(&mut self, stage: &Stage<'_>, verdicts: &Verdicts<'_>) {
        match verdicts.positions {
            Some(Positions::Bytes(sides)) => self.count_weights(stage, sides, verdicts),
            Some(Positions::Ints(sides)) => self.count_weights(stage, sides, verdicts),
            None => unreachable!("a rule that counts pairs asks for predictions"),
        }
    }

    fn count_weights<L: Lane>(
        &mut self,
        stage: &Stage<'_>,
        sides: Sides<'_, L>,
        verdicts: &Verdicts<'_>,
    ) {
        let sides =
            if sides.is_loose() { sides.tightened(stage, &verdicts.marks.counted) } else { sides };
        self.fit(sides.classes, sides.may_grow, false);
        dispatch!(stage.level, simd => self.by_cells(simd, stage.pacer, sides, verdicts));
    }
}

impl<C: Cell> Table<C> {
    /// Works out a word's cells in vectors, and then adds to them one by one.
    #[cfg_attr(optimized, inline(always))]
    fn by_cells<S: Simd, L: Lane>(
        &mut self,
        simd: S,
        pacer: &Pacer,
        sides: Sides<'_, L>,
        verdicts: &Verdicts<'_>,
    ) {
        let (layout, marks) = (self.layout, verdicts.marks);
        let (side, len) = (layout.side as u32, layout.cells() as u32);
        let copy_starts = S::u32s::from_fn(simd, |row| (row & (layout.copies - 1)) as u32 * len);
        let spares = S::u32s::from_fn(simd, |row| layout.copies as u32 * len + row as u32);
        let [mut cells, mut label_room, mut prediction_room] = [[0u32; WORD]; 3];
        // The cells that have been asked for, and not yet added to. At first, none is in the table.
        let mut awaited = [u32::MAX; WORD];
        let effort = if self.recent.is_empty() { 400 } else { 200 };
        for (at, (&counted, &correct)) in
            pacer.paced(marks.counted.iter().zip(&marks.correct).enumerate(), effort)
        {
            let weights =
                verdicts.weights.filter(|_| C::WEIGHTED).map_or(&[1.0; WORD], |all| &all[at]);
            let labels = widen(simd, &sides.labels[at], &mut label_room);
            let predictions = widen(simd, &sides.predictions[at], &mut prediction_room);
            // Adds each of `$rows` to its `$cell`.
            macro_rules! pass {
                ($rows:expr, |$label:ident, $prediction:ident| $cell:expr) => {{
                    let rows: u64 = $rows;
                    for vector in 0..WORD / S::u32s::LEN {
                        let row = vector * S::u32s::LEN;
                        let $label: S::u32s = load(simd, labels, row);
                        let $prediction = load::<S, S::u32s>(simd, predictions, row).min(side);
                        store($cell + copy_starts, &mut cells, row);
                    }
                    if rows != u64::MAX {
                        for vector in 0..WORD / S::u32s::LEN {
                            let row = vector * S::u32s::LEN;
                            let takes_part = S::mask32s::from_bitmask(simd, rows >> row);
                            store(
                                takes_part.select(load(simd, &cells, row), spares),
                                &mut cells,
                                row,
                            );
                        }
                    }
                    self.add_word(simd, &mut cells, &mut awaited, weights);
                }};
            }
            let mut without_cell = 0;
            match layout.shape {
                Shape::Square if layout.copies == 1 => pass!(counted, |label, prediction| {
                    label
                        .simd_eq(prediction)
                        .select(label + side * (side + 1), label * (side + 1) + prediction)
                }),
                Shape::Square => {
                    pass!(counted, |label, prediction| label * (side + 1) + prediction)
                }
                Shape::Margins => {
                    pass!(counted, |label, prediction| label
                        .simd_eq(prediction)
                        .select(label, label + side));
                    let has_class = bits!(row by S::u32s::LEN => load::<S, S::u32s>(simd, predictions, row).simd_lt(side));
                    pass!(counted & !correct & has_class, |_label, prediction| prediction
                        + 2 * side);
                }
                Shape::Diagonal => {
                    pass!(correct, |label, _prediction| label);
                    without_cell = counted & !correct;
                }
                Shape::Sparse => without_cell = counted,
            }
            for row in set_bits(without_cell) {
                self.add_to_map(labels[row], predictions[row], weights[row]);
            }
        }
        self.add_to_cells(&awaited, &[1.0; WORD]);
    }

    /// Adds a word's rows to their `cells`, which it may spoil, now or at the next call.
    #[cfg_attr(optimized, inline(always))]
    fn add_word<S: Simd>(
        &mut self,
        simd: S,
        cells: &mut Word<u32>,
        awaited: &mut Word<u32>,
        weights: &Word<f64>,
    ) {
        if !C::WEIGHTED && !self.recent.is_empty() {
            return count_in::<S, S::u32s>(simd, &mut self.recent, cells);
        }
        if size_of_val(self.cells.as_slice()) > MAX_CACHED_TABLE {
            for &cell in std::hint::black_box(&*cells) {
                prefetch(Cache::L2, self.cells.as_ptr().wrapping_add(cell as usize).addr());
            }
            // Rows all weigh the same, so they can wait a turn for their cells to arrive.
            if !C::WEIGHTED {
                std::mem::swap(cells, awaited);
            }
        }
        self.add_to_cells(cells, weights);
    }

    #[cfg_attr(optimized, inline(always))]
    fn add_to_cells(&mut self, cells: &Word<u32>, weights: &Word<f64>) {
        /// Rows between two tests of the loop's end.
        const ROUND: usize = 8;
        let table = self.cells.as_mut_slice();
        // Hidden from the compiler, which would pull each cell out of its vector and not load it.
        let cells = std::hint::black_box(cells);
        for (cells, weights) in
            cells.as_chunks::<ROUND>().0.iter().zip(weights.as_chunks::<ROUND>().0)
        {
            for (&cell, &weight) in cells.iter().zip(weights) {
                if table.get_mut(cell as usize).is_some_and(|sum| sum.add_row(weight)) {
                    self.overflow.carry(&self.layout, cell as usize, 1);
                }
            }
        }
    }

    fn add_to_map(&mut self, label: u32, prediction: u32, weight: f64) {
        let side = self.layout.side as u32;
        let prediction = if prediction < side { prediction as i32 } else { NO_CLASS };
        if label < side {
            self.overflow.add((label as i32, prediction), weight.into());
        }
    }
}

/// Adds 1 to each of these cells. Those beyond the table become its last, which is a spare one.
#[cfg_attr(optimized, inline(always))]
fn count_in<S: Simd, V: SimdBase<S>>(simd: S, table: &mut [u32], cells: &mut Word<V::Element>)
where
    V::Element: TryFrom<usize> + Into<u32>,
{
    let last: V::Element = (table[1..].len().try_into().ok()).expect("lanes can number the table");
    for at in (0..WORD).step_by(V::LEN) {
        store(load::<S, V>(simd, cells, at).min(last), cells, at);
    }
    // Hidden from the compiler, which would pull each cell out of its vector and not load it.
    for &cell in std::hint::black_box(&*cells) {
        // SAFETY: no cell is above `last`. A check here would be half of the loop.
        let count = unsafe { table.get_unchecked_mut(cell.into() as usize) };
        *count = count.wrapping_add(1);
    }
}

#[cfg_attr(optimized, inline(always))]
fn widen<'a, S: Simd, L: Lane>(
    simd: S,
    word: &'a Word<L>,
    room: &'a mut Word<u32>,
) -> &'a Word<u32> {
    if let Ok(word) = bytemuck::try_cast_ref(word) {
        return word;
    }
    let bytes: &Word<u8> = bytemuck::cast_ref(word);
    for at in (0..WORD).step_by(S::u8s::LEN) {
        let (low, high) = load::<S, S::u8s>(simd, bytes, at).widen();
        let ((first, second), (third, fourth)) = (low.widen(), high.widen());
        for (quarter, lanes) in [first, second, third, fourth].into_iter().enumerate() {
            store(lanes, room, at + quarter * S::u32s::LEN);
        }
    }
    room
}
