//! A dense table of pairs, small enough in bytes to stay near a cache.

use super::Pair;
use crate::NO_CLASS;

/// What a cell's count wraps round at. Whoever adds to it keeps the carry elsewhere.
pub(super) const CARRY: f64 = (u16::MAX as u32 + 1) as f64;

/// The low 16 bits of each pair's number of rows.
///
/// There is a line for each of `side` labels, with a cell for each class and a last one for rows
/// that predicted none.
#[derive(Clone, Debug)]
pub(super) struct Square {
    pub side: usize,
    pub cells: Vec<u16>,
}

impl Square {
    /// Each label's cells for the classes, and its cell for no class.
    pub fn lines(&self) -> impl Iterator<Item = (&[u16], u16)> {
        self.cells.chunks_exact(self.side + 1).map(|line| (&line[..self.side], line[self.side]))
    }

    /// The pairs whose cell is not 0, in order.
    pub fn iter(&self) -> impl Iterator<Item = (Pair, u16)> {
        (0..).zip(self.lines()).flat_map(|(label, (classes, none))| {
            let cells = std::iter::once(none).chain(classes.iter().copied());
            let cells = (NO_CLASS..).zip(cells).filter(|&(_, rows)| rows != 0);
            cells.map(move |(prediction, rows)| ((label, prediction), rows))
        })
    }

    /// Adds a square that is no larger, and calls `carry` for each pair that wraps round.
    pub fn add(&mut self, other: &Self, mut carry: impl FnMut(Pair)) {
        assert!(other.side <= self.side);
        let lines = self.cells.chunks_exact_mut(self.side + 1);
        for ((label, line), (more, more_none)) in (0..).zip(lines).zip(other.lines()) {
            let (classes, none) = line.split_at_mut(self.side);
            add_cells(classes, more, |class| carry((label, class)));
            add_cells(none, &[more_none], |_| carry((label, NO_CLASS)));
        }
    }
}

/// Adds `more` to the first cells, and calls `carry` with the position of each that wraps round.
#[inline]
pub(super) fn add_cells(cells: &mut [u16], more: &[u16], mut carry: impl FnMut(i32)) {
    // The pass that adds has no branch, so it vectorizes.
    let mut wrapped = false;
    for (cell, &more) in cells.iter_mut().zip(more) {
        *cell = cell.wrapping_add(more);
        wrapped |= *cell < more;
    }
    if wrapped {
        let cells = (0..).zip(cells.iter().zip(more));
        cells.filter(|(_, (cell, more))| cell < more).for_each(|(at, _)| carry(at));
    }
}
