//! The ways to count a block's pairs in a [`Table`]. What the rows are like picks one:
//!
//! | Way          | For                                  | Work                              |
//! |--------------|--------------------------------------|-----------------------------------|
//! | by runs      | long runs of one pair, as masks have | one addition for each run         |
//! | by sets      | a few classes                        | one for each pair, for 64 rows    |
//! | by cells     | anything else                        | one or two for each row           |

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::layout::Shape;
use super::table::{Cell, Table};
use crate::judge::{Positions, Sides, Verdicts};
use crate::simd::{Lane, Lanes, Mask, WORD, Word, bits, equal_to, has_bit, load, set_bits, store};
use crate::{NO_CLASS, Sum};

/// The most classes that are counted by sets.
const MAX_SET_CLASSES: usize = 4;
/// Runs are counted whole if they have this many rows on average.
const MIN_RUN: usize = 8;
/// The words of a block that are looked at to tell.
const SAMPLED_WORDS: usize = 4;
/// The words whose runs are listed before they are added.
const LISTED_WORDS: usize = 16;

impl Table<u16> {
    pub fn count(&mut self, level: Level, verdicts: &Verdicts<'_>) {
        match verdicts.positions {
            Some(Positions::Bytes(sides)) => self.count_rows(level, sides, verdicts),
            Some(Positions::Ints(sides)) => self.count_rows(level, sides, verdicts),
            None => unreachable!("a rule that counts pairs asks for predictions"),
        }
    }

    fn count_rows<L: Lane>(&mut self, level: Level, sides: Sides<'_, L>, verdicts: &Verdicts<'_>) {
        self.fit(sides.classes, sides.may_grow);
        let counted = verdicts.marks.counted.as_slice();
        if sides.classes <= MAX_SET_CLASSES {
            dispatch!(level, simd => self.by_sets(simd, sides, counted));
        } else if dispatch!(level, simd => has_long_runs(simd, sides, counted)) {
            dispatch!(level, simd => self.by_runs(simd, sides, counted));
        } else {
            dispatch!(level, simd => self.by_cells(simd, sides, verdicts));
        }
    }

    /// The rows of a pair are the intersection of a label's set and a prediction's.
    #[cfg_attr(optimized, inline(always))]
    fn by_sets<S: Simd, L: Lane>(&mut self, simd: S, sides: Sides<'_, L>, counted: &[u64]) {
        // For each label, its rows with each prediction, and then all of its rows.
        let mut counts = [[0; MAX_SET_CLASSES + 1]; MAX_SET_CLASSES];
        let classes = sides.classes.min(MAX_SET_CLASSES);
        for ((labels, predictions), &counted) in
            sides.labels.iter().zip(sides.predictions).zip(counted)
        {
            let mut predicted = [0, 0, 0, 0, u64::MAX];
            for (class, rows) in predicted[..classes].iter_mut().enumerate() {
                *rows = equal_to(simd, predictions, L::of(class as i64));
            }
            let mut left = counted;
            for (class, counts) in counts[..classes].iter_mut().enumerate() {
                let is_last = class + 1 == classes;
                let rows =
                    if is_last { left } else { left & equal_to(simd, labels, L::of(class as i64)) };
                left &= !rows;
                for (count, predicted) in counts.iter_mut().zip(predicted) {
                    *count += (rows & predicted).count_ones();
                }
            }
        }
        for (label, [predicted @ .., all]) in (0..).zip(counts) {
            self.add_rows(label, u32::MAX, all - predicted.iter().sum::<u32>());
            (0..).zip(predicted).for_each(|(class, rows)| self.add_rows(label, class, rows));
        }
    }

    /// Lists where the runs start, and then adds each. Apart, neither loop has a branch that
    /// depends on each run.
    #[cfg_attr(optimized, inline(always))]
    fn by_runs<S: Simd, L: Lane>(&mut self, simd: S, sides: Sides<'_, L>, counted: &[u64]) {
        /// Starts that are written whether or not a word has as many.
        const BATCH: usize = 4;
        let mut starts = [0u32; LISTED_WORDS * WORD + BATCH];
        for first in (0..counted.len()).step_by(LISTED_WORDS) {
            let end = counted.len().min(first + LISTED_WORDS);
            let mut len = 0;
            for at in first..end {
                let mut changes = changes(simd, sides, counted, at) | u64::from(at == first);
                let listed = len + changes.count_ones() as usize;
                loop {
                    for start in &mut starts[len..len + BATCH] {
                        *start = (at * WORD) as u32 + changes.trailing_zeros();
                        changes &= changes.wrapping_sub(1);
                    }
                    len += BATCH;
                    if len >= listed {
                        break;
                    }
                }
                len = listed;
            }
            starts[len] = (end * WORD) as u32;
            for run in starts[..=len].windows(2) {
                let row = run[0] as usize;
                if has_bit(counted, row) {
                    let (label, prediction) = sides.at(row);
                    self.add_rows(label, prediction, run[1] - run[0]);
                }
            }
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
            let wrapped;
            (self.cells[cell], wrapped) = self.cells[cell].overflowing_add(rows as u16);
            if wrapped {
                self.overflow.carry(&self.layout, cell);
            }
        }
    }
}

impl Table<Sum> {
    pub fn count(&mut self, level: Level, verdicts: &Verdicts<'_>) {
        match verdicts.positions {
            Some(Positions::Bytes(sides)) => self.count_weights(level, sides, verdicts),
            Some(Positions::Ints(sides)) => self.count_weights(level, sides, verdicts),
            None => unreachable!("a rule that counts pairs asks for predictions"),
        }
    }

    fn count_weights<L: Lane>(
        &mut self,
        level: Level,
        sides: Sides<'_, L>,
        verdicts: &Verdicts<'_>,
    ) {
        self.fit(sides.classes, sides.may_grow);
        dispatch!(level, simd => self.by_cells(simd, sides, verdicts));
    }
}

impl<C: Cell> Table<C> {
    /// Works out a word's cells in vectors, and then adds to them one by one.
    #[cfg_attr(optimized, inline(always))]
    fn by_cells<S: Simd, L: Lane>(
        &mut self,
        simd: S,
        sides: Sides<'_, L>,
        verdicts: &Verdicts<'_>,
    ) {
        let (layout, marks) = (self.layout, verdicts.marks);
        let (side, len) = (layout.side as u32, layout.cells() as u32);
        let copy_starts = S::u32s::from_fn(simd, |row| (row & (layout.copies - 1)) as u32 * len);
        let spares = S::u32s::from_fn(simd, |row| layout.copies as u32 * len + row as u32);
        let mut cells = [0u32; WORD];
        for (at, (&counted, &correct)) in marks.counted.iter().zip(&marks.correct).enumerate() {
            let weights =
                verdicts.weights.filter(|_| C::WEIGHTED).map_or(&[1.0; WORD], |all| &all[at]);
            let (mut label_room, mut prediction_room) = (None, None);
            let labels = widen(&sides.labels[at], &mut label_room);
            let predictions = widen(&sides.predictions[at], &mut prediction_room);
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
                    self.add_to_cells(&cells, weights);
                }};
            }
            let mut without_cell = 0;
            match layout.shape {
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
                    self.overflow.carry(&self.layout, cell as usize);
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

#[cfg_attr(optimized, inline(always))]
fn widen<'a, L: Lane>(word: &'a Word<L>, room: &'a mut Option<Word<u32>>) -> &'a Word<u32> {
    if let Ok(word) = bytemuck::try_cast_ref(word) {
        return word;
    }
    let wide = room.insert([0; WORD]);
    for (wide, lane) in wide.iter_mut().zip(word) {
        *wide = lane.to_u32();
    }
    wide
}

#[cfg_attr(optimized, inline(always))]
fn has_long_runs<S: Simd, L: Lane>(simd: S, sides: Sides<'_, L>, counted: &[u64]) -> bool {
    let mut runs = 0;
    for sample in 0..SAMPLED_WORDS {
        runs += changes(simd, sides, counted, sample * counted.len() / SAMPLED_WORDS).count_ones();
    }
    counted.len() >= SAMPLED_WORDS && runs as usize * MIN_RUN <= SAMPLED_WORDS * WORD
}

/// The rows of a word that differ from the row before: in being counted or, if both are, in their
/// pair. What it says of a block's first row means nothing.
#[cfg_attr(optimized, inline(always))]
fn changes<S: Simd, L: Lane>(simd: S, sides: Sides<'_, L>, counted: &[u64], at: usize) -> u64 {
    // The first word has no row before it, so it is compared with the rows after and then shifted.
    let (first, shift) = if at == 0 { (0, 1) } else { (at * WORD - 1, 0) };
    let same = match [sides.labels, sides.predictions]
        .map(|side| side.as_flattened().get(first..=first + WORD))
    {
        [Some(labels), Some(predictions)] => bits!(row by Lanes::<S, L>::LEN => {
            same_as_next::<S, L>(simd, labels, row) & same_as_next::<S, L>(simd, predictions, row)
        }),
        _ => 0,
    };
    let counted_before = counted[at] << 1 | counted[at.saturating_sub(1)] >> (WORD - 1);
    !(same << shift) & counted[at] | counted[at] ^ counted_before
}

#[cfg_attr(optimized, inline(always))]
fn same_as_next<S: Simd, L: Lane>(simd: S, lanes: &[L], row: usize) -> Mask<S, L> {
    load::<S, Lanes<S, L>>(simd, lanes, row).simd_eq(load::<S, Lanes<S, L>>(simd, lanes, row + 1))
}
