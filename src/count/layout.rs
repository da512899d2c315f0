//! Which cell of a dense table each pair is counted in.

use super::{Pair, margins};
use crate::NO_CLASS;

/// Neighbouring rows add to different copies of a small table, so that they need not wait for each
/// other.
pub(super) const COPIES: usize = 4;
/// A table with more cells than this has one copy, since several would not stay in L1.
pub(super) const MAX_COPIED_CELLS: usize = 2048;
/// The most classes in a square, which is then 34 MB for each thread.
const MAX_SIDE: usize = 4096;
/// Where only each class's sums are wanted, a square of up to this many classes is still quicker:
/// it takes one addition for a row, and margins take two.
const MAX_FOLDED_SIDE: usize = 64;
/// The same for runs, which leave most cells empty.
const MAX_FOLDED_SIDE_IN_RUNS: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    /// A cell for each pair, as in a [`Square`](super::square::Square). Hits may go to a further
    /// line instead, where they share cache lines and pages.
    Square,
    /// A line of each class's hits, one of its misses, and one of its wrong predictions.
    Margins,
    /// Only each class's hits. The misses go to a map.
    Diagonal,
    /// No cells. Every row goes to a map.
    Sparse,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Layout {
    pub shape: Shape,
    /// The classes that it has room for.
    pub side: usize,
    pub copies: usize,
}

impl Layout {
    pub const EMPTY: Self = Self { shape: Shape::Sparse, side: 0, copies: 1 };

    /// The quickest one of at most `most_cells` cells.
    pub fn new(side: usize, confusion: bool, in_runs: bool, most_cells: usize) -> Self {
        let folded = if in_runs { MAX_FOLDED_SIDE_IN_RUNS } else { MAX_FOLDED_SIDE };
        let square = side <= if confusion { MAX_SIDE } else { folded };
        let lines = if confusion { Shape::Diagonal } else { Shape::Margins };
        let shapes = [Shape::Square, lines].into_iter().skip(usize::from(!square));
        let sparse = Self { side, ..Self::EMPTY };
        let mut layouts = shapes.map(|shape| Self { shape, ..sparse });
        let layout = layouts.find(|layout| layout.cells() <= most_cells).unwrap_or(sparse);
        let is_small = layout.cells() <= MAX_COPIED_CELLS.min(most_cells / (8 * COPIES));
        Self { copies: if is_small { COPIES } else { 1 }, ..layout }
    }

    /// The cells in one copy.
    pub fn cells(self) -> usize {
        match self.shape {
            Shape::Square => self.side * (self.side + 2),
            Shape::Margins => 3 * self.side,
            Shape::Diagonal => self.side,
            Shape::Sparse => 0,
        }
    }

    /// The pair that a cell of the first copy counts.
    pub fn pair(self, cell: usize) -> Pair {
        let width = self.side + usize::from(self.shape == Shape::Square);
        let (line, class) = ((cell / width) as i32, (cell % width) as i32);
        match (self.shape, line) {
            (Shape::Square, _) if line as usize == self.side => (class, class),
            (Shape::Square, _) if class as usize == self.side => (line, NO_CLASS),
            (Shape::Square, _) => (line, class),
            _ => margins::pair(line as usize, class),
        }
    }
}
