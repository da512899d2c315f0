//! Each class's hits, misses and wrong predictions, kept dense where there are many classes.

use super::Pair;
use super::square::add_cells;
use crate::NO_CLASS;

/// A pair in a map takes the memory of this many cells.
const CELLS_PER_ENTRY: usize = 12;

/// The low 16 bits of three numbers of rows for each class, laid out as
/// [`Shape::Margins`](super::layout::Shape::Margins).
#[derive(Clone, Debug)]
pub(super) struct Margins(pub Vec<u16>);

impl Margins {
    /// Whether this many cells are smaller than a map of those that are `used`.
    pub fn pay(cells: usize, used: usize) -> bool {
        cells <= used * CELLS_PER_ENTRY
    }

    pub fn side(&self) -> usize {
        self.0.len() / 3
    }

    /// The hits, the misses and the wrong predictions.
    pub fn lines(&self) -> [&[u16]; 3] {
        [0, 1, 2].map(|line| &self.0[line * self.side()..][..self.side()])
    }

    /// The pairs whose cell is not 0, in order.
    pub fn iter(&self) -> impl Iterator<Item = (Pair, u16)> {
        let [hits, misses, wrong] = self.lines();
        let labelled = (0..).zip(hits.iter().zip(misses)).flat_map(|(class, (&hits, &misses))| {
            [((class, NO_CLASS), misses), ((class, class), hits)]
        });
        let predicted = (0..).zip(wrong).map(|(class, &rows)| ((NO_CLASS, class), rows));
        predicted.chain(labelled).filter(|&(_, rows)| rows != 0)
    }

    /// Adds margins that are no larger, and calls `carry` for each pair that wraps round.
    pub fn add(&mut self, other: &Self, mut carry: impl FnMut(Pair)) {
        let side = self.side();
        assert!(other.side() <= side);
        for (line, (cells, more)) in self.0.chunks_exact_mut(side).zip(other.lines()).enumerate() {
            add_cells(cells, more, |class| carry(pair(line, class)));
        }
    }

    /// These pairs, which are distinct and each of a kind that margins have, if that pays.
    pub fn of(pairs: &[(Pair, u16)]) -> Option<Self> {
        let class = |(label, prediction): Pair| label.max(prediction) as usize;
        let side = pairs.iter().map(|&(pair, _)| class(pair)).max()?.saturating_add(1);
        Self::pay(side.saturating_mul(3), pairs.len()).then(|| {
            let mut cells = vec![0; 3 * side];
            for &(pair, rows) in pairs {
                let line = usize::from(pair.1 == NO_CLASS) + 2 * usize::from(pair.0 == NO_CLASS);
                cells[line * side + class(pair)] = rows;
            }
            Self(cells)
        })
    }
}

/// The pair that a class's cell in one of the lines counts.
pub(super) fn pair(line: usize, class: i32) -> Pair {
    [(class, class), (class, NO_CLASS), (NO_CLASS, class)][line]
}
