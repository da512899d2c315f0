//! Counts pairs in dense cells where that pays, and in a map where it does not.

use std::sync::Arc;

use super::layout::{Layout, MAX_COPIED_CELLS, Shape};
use super::margins::Margins;
use super::square::{CARRY, Square};
use super::{Pair, Pairs};
use crate::simd::{WORD, table};
use crate::{Detail, Sum};

/// A table may take this many bytes for each row that it will count. Clearing and reading that many
/// still takes less time than adding the row to a map.
const BYTES_PER_ROW: usize = 64;

/// The most cells that have [`Table::recent`] ones beside them, which then stay in L2.
const MAX_RECENT_CELLS: usize = 1 << 17;

/// Rows, or their weight.
pub(super) trait Cell: Copy + Default + PartialEq {
    const WEIGHTED: bool;

    /// Adds a row, and returns whether the cell wrapped round.
    fn add_row(&mut self, weight: f64) -> bool;
    /// Adds rows without weights, and returns how often the cell wrapped round.
    fn add_rows(&mut self, rows: u32) -> u32;
    fn sum(self) -> Sum;
    /// The cells as numbers of rows, unless they are weighted.
    fn into_rows(cells: Vec<Self>) -> Vec<u16>;
}

impl Cell for u16 {
    const WEIGHTED: bool = false;

    #[cfg_attr(optimized, inline(always))]
    fn add_row(&mut self, _: f64) -> bool {
        *self = self.wrapping_add(1);
        *self == 0
    }

    #[cfg_attr(optimized, inline(always))]
    fn add_rows(&mut self, rows: u32) -> u32 {
        let sum = u64::from(*self) + u64::from(rows);
        *self = sum as u16;
        (sum >> u16::BITS) as u32
    }

    fn sum(self) -> Sum {
        f64::from(self).into()
    }

    fn into_rows(cells: Vec<Self>) -> Vec<u16> {
        cells
    }
}

impl Cell for Sum {
    const WEIGHTED: bool = true;

    #[cfg_attr(optimized, inline(always))]
    fn add_row(&mut self, weight: f64) -> bool {
        *self += weight;
        false
    }

    fn add_rows(&mut self, rows: u32) -> u32 {
        *self += f64::from(rows);
        0
    }

    fn sum(self) -> Sum {
        self
    }

    fn into_rows(_: Vec<Self>) -> Vec<u16> {
        unreachable!("weights are never kept dense")
    }
}

pub(super) struct Table<C> {
    pub layout: Layout,
    /// Each copy's cells, and then a spare one for each row of a word, where the rows that are left
    /// out go. That saves a branch for each row.
    pub cells: Vec<C>,
    /// Further rows for each of those, or nothing. Adding to 32 bits needs no test for a carry, and
    /// some processors do it twice as fast, so a small table of many rows counts here.
    pub recent: Vec<u32>,
    recent_rows: u32,
    pub overflow: Overflow,
    most_cells: usize,
}

/// The pairs that have no cell, and what the cells could not hold.
pub(super) struct Overflow {
    confusion: bool,
    pairs: Pairs,
}

impl<C: Cell> Table<C> {
    /// For about this many rows. It has no cells until it knows the classes.
    pub fn new(detail: Detail, rows: usize) -> Self {
        let overflow = Overflow { confusion: detail == Detail::Confusion, pairs: Pairs::default() };
        let most_cells = rows.saturating_mul(BYTES_PER_ROW / size_of::<C>());
        let (cells, recent) = (Vec::new(), Vec::new());
        Self { layout: Layout::EMPTY, cells, recent, recent_rows: 0, overflow, most_cells }
    }

    /// Whether a square of this side would cost next to nothing for each row.
    pub fn has_room_for_square(&self, side: usize) -> bool {
        side * side * BYTES_PER_ROW * 4 <= self.most_cells
    }

    /// Makes room for this many classes.
    pub fn fit(&mut self, classes: usize, may_grow: bool, in_runs: bool) {
        if classes <= self.layout.side {
            return;
        }
        // Rounding up bounds how often ids that rise through the data start a new table.
        let step = if may_grow { classes.next_power_of_two().div_ceil(16) } else { 1 };
        let side = classes.next_multiple_of(step);
        let layout = Layout::new(side, self.overflow.confusion, in_runs, self.most_cells);
        let len = layout.cells() * layout.copies + WORD;
        if [self.layout, layout].iter().all(|it| it.shape == Shape::Margins && it.copies == 1) {
            // Rising ids fill too little of each table for it to stay dense, so its counts move on.
            self.settle_recent();
            let before = std::mem::replace(&mut self.cells, table(len));
            let lines = before[..self.layout.cells()].chunks_exact(self.layout.side);
            for (line, before) in self.cells.chunks_exact_mut(side).zip(lines) {
                line[..before.len()].copy_from_slice(before);
            }
        } else {
            self.empty_cells();
            self.cells = table(len);
        }
        (self.layout, self.recent) = (layout, Vec::new());
        if !C::WEIGHTED && len <= MAX_RECENT_CELLS.min(self.most_cells / BYTES_PER_ROW) {
            self.recent = vec![0; len];
        }
    }

    /// Makes sure that no recent cell can wrap round within this many rows.
    pub fn expect(&mut self, rows: u32) {
        self.recent_rows = self.recent_rows.checked_add(rows).unwrap_or_else(|| {
            self.settle_recent();
            rows
        });
    }

    fn settle_recent(&mut self) {
        for (at, (cell, rows)) in self.cells.iter_mut().zip(&mut self.recent).enumerate() {
            let carries = cell.add_rows(std::mem::take(rows));
            if carries > 0 {
                self.overflow.carry(&self.layout, at, carries);
            }
        }
    }

    pub fn drain_into(&mut self, pairs: &mut Pairs) {
        self.empty_cells();
        pairs.absorb(std::mem::take(&mut self.overflow.pairs));
    }

    fn empty_cells(&mut self) {
        self.settle_recent();
        self.recent = Vec::new();
        let layout = std::mem::replace(&mut self.layout, Layout::EMPTY);
        let (mut cells, len) = (std::mem::take(&mut self.cells), layout.cells());
        cells.truncate(len * layout.copies);
        let may_stay_dense = len > MAX_COPIED_CELLS && !C::WEIGHTED;
        let is_kept = may_stay_dense && layout.shape == Shape::Square && self.overflow.confusion;
        let kept = if is_kept { layout.side * (layout.side + 1) } else { 0 };
        let used = cells[kept..len].iter().filter(|&&cell| cell != C::default()).count();
        if may_stay_dense && layout.shape == Shape::Margins && Margins::pay(len, used) {
            return self.overflow.pairs.add_margins(Arc::new(Margins(C::into_rows(cells))));
        }
        self.overflow.pairs.reserve(used);
        for cell in kept..len {
            let copies = || cells[cell..].iter().step_by(len);
            if layout.copies == 1 && cells[cell] == C::default() {
                continue;
            }
            let sum: Sum = copies().map(|copy| copy.sum()).sum();
            if sum.rounded > 0.0 {
                self.overflow.add(layout.pair(cell), sum);
            }
        }
        if is_kept {
            cells.truncate(kept);
            let square = Square { side: layout.side, cells: C::into_rows(cells) };
            self.overflow.pairs.add_square(Arc::new(square));
        }
    }
}

impl Overflow {
    pub fn add(&mut self, pair: Pair, weight: Sum) {
        self.pairs.add_as(self.confusion, pair, weight);
    }

    /// Takes what a cell lost by wrapping round, unless it is a spare one.
    #[cold]
    #[inline(never)]
    pub fn carry(&mut self, layout: &Layout, cell: usize, times: u32) {
        if cell < layout.cells() * layout.copies {
            self.add(layout.pair(cell % layout.cells()), (CARRY * f64::from(times)).into());
        }
    }
}
