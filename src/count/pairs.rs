//! How often each label met each prediction.

use std::ops::AddAssign;
use std::sync::Arc;

use foldhash::HashMap;

use super::margins::Margins;
use super::square::{CARRY, Square};
use crate::{Engine, Error, NO_CLASS, Sum};

/// The lines of a matrix that a thread writes at a time.
const TASK_LINES: usize = 128;

/// A label and a prediction, as class positions. Either may be [`NO_CLASS`].
pub type Pair = (i32, i32);

/// The weight of each [`Pair`] that occurred. No cost grows with the number of classes alone.
///
/// Without a confusion matrix, a miss is kept as its two halves: `(label, NO_CLASS)` and
/// `(NO_CLASS, prediction)`.
#[derive(Clone, Debug, Default)]
pub struct Pairs {
    /// Rows without weights, once enough of them have come to pay for a table. Copies of a tally
    /// share it until one of them changes. A pair's weight is the sum of all the fields'.
    dense: Option<Arc<Square>>,
    margins: Option<Arc<Margins>>,
    sparse: HashMap<Pair, Sum>,
}

/// Weights for each class, up to the largest that occurred.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PerClass {
    /// Of the rows with this label.
    pub support: Vec<f64>,
    /// Of the rows with this prediction.
    pub predicted: Vec<f64>,
    /// Of the rows with both.
    pub correct: Vec<f64>,
}

impl Pairs {
    /// Each pair and its weight, in order.
    pub fn iter(&self) -> impl Iterator<Item = (Pair, Sum)> {
        let weighed = |(pair, rows): (Pair, u16)| (pair, Sum::from(f64::from(rows)));
        let dense = self.dense.iter().flat_map(|square| square.iter()).map(weighed);
        let margins = self.margins.iter().flat_map(|margins| margins.iter()).map(weighed);
        merged(dense, merged(margins, self.sorted_sparse().into_iter()))
    }

    /// The sums over each class's pairs.
    pub fn per_class(&self) -> PerClass {
        let mut sums = PerClass::default();
        if let Some(square) = &self.dense {
            // A side is at most 2^16, so the cells of a line or of a column add up within 32 bits.
            let mut predicted = vec![0u32; square.side];
            for (label, (cells, none)) in square.lines().enumerate() {
                predicted.iter_mut().zip(cells).for_each(|(sum, &rows)| *sum += u32::from(rows));
                let rows: u32 = cells.iter().map(|&rows| u32::from(rows)).sum();
                sums.support.push(f64::from(rows + u32::from(none)));
                sums.correct.push(cells[label].into());
            }
            sums.predicted = predicted.into_iter().map(f64::from).collect();
        }
        if let Some(margins) = &self.margins {
            sums.resize(sums.support.len().max(margins.side()));
            let [hits, misses, wrong] = margins.lines();
            let PerClass { support, predicted, correct } = &mut sums;
            for (sums, lines) in
                [(support, &[hits, misses][..]), (predicted, &[hits, wrong]), (correct, &[hits])]
            {
                for line in lines {
                    sums.iter_mut().zip(*line).for_each(|(sum, &rows)| *sum += f64::from(rows));
                }
            }
        }
        let occurred = |&at: &usize| sums.support[at] + sums.predicted[at] > 0.0;
        sums.resize((0..sums.support.len()).rfind(occurred).map_or(0, |last| last + 1));
        // Whole numbers add up to the same bits in any order. Other weights need a fixed one.
        let is_whole = |sum: &Sum| sum.value() == f64::from(sum.value() as u32);
        if self.sparse.values().all(is_whole) && self.sparse.len() < 1 << 20 {
            self.sparse.iter().for_each(|(&pair, sum)| sums.add(pair, sum.value()));
        } else {
            self.sorted_sparse().into_iter().for_each(|(pair, sum)| sums.add(pair, sum.value()));
        }
        sums
    }

    /// Writes the weights to a `matrix` of zeros, with `side` labels down and predictions across,
    /// each as `convert` gives it. Pairs with a class outside it are left out.
    ///
    /// # Panics
    ///
    /// If `matrix` does not have `side * side` elements.
    pub fn write_matrix<T: From<u16> + AddAssign + Send>(
        &self,
        engine: &Engine<'_>,
        matrix: &mut [T],
        side: usize,
        convert: impl Fn(f64) -> T,
    ) -> Result<(), Error> {
        assert_eq!(Some(matrix.len()), side.checked_mul(side), "the matrix is square");
        if let Some(square) = &self.dense {
            // Most of the time goes to the first touch of each page, which threads can share.
            let write = |_: &mut (), (task, lines): (usize, &mut [T])| {
                let cells = square.lines().skip(task * TASK_LINES);
                for (line, (cells, _)) in lines.chunks_exact_mut(side).zip(cells) {
                    line.iter_mut().zip(cells).for_each(|(out, &rows)| *out = rows.into());
                }
                Ok(())
            };
            engine.run(
                matrix.chunks_mut(TASK_LINES * side.max(1)).enumerate(),
                || (),
                write,
                Ok,
            )?;
        }
        if let Some(margins) = &self.margins {
            let diagonal = matrix.iter_mut().step_by(side + 1);
            diagonal.zip(margins.lines()[0]).for_each(|(out, &rows)| *out += rows.into());
        }
        for (&(label, prediction), sum) in &self.sparse {
            if (label as u32).max(prediction as u32) < side as u32 {
                matrix[label as usize * side + prediction as usize] += convert(sum.value());
            }
        }
        Ok(())
    }

    /// The same weights under other pairs, which must be distinct.
    pub(super) fn renamed(
        &self,
        rename: impl Fn(Pair) -> Result<Pair, Error>,
    ) -> Result<Self, Error> {
        let mut renamed = Self::default();
        renamed.reserve(self.sparse.len());
        let dense = self.dense.iter().flat_map(|square| square.iter());
        let dense = dense.map(|(pair, rows)| (pair, f64::from(rows).into()));
        for (pair, weight) in self.sparse.iter().map(|(&pair, &sum)| (pair, sum)).chain(dense) {
            renamed.add_one(rename(pair)?, weight);
        }
        let margins = self.margins.iter().flat_map(|margins| margins.iter());
        let margins = margins.map(|(pair, rows)| Ok((rename(pair)?, rows)));
        let margins = margins.collect::<Result<Vec<_>, Error>>()?;
        match Margins::of(&margins) {
            Some(dense) => renamed.margins = Some(Arc::new(dense)),
            None => margins
                .into_iter()
                .for_each(|(pair, rows)| renamed.add_one(pair, f64::from(rows).into())),
        }
        Ok(renamed)
    }

    /// Makes room for this many pairs in all.
    pub(super) fn reserve(&mut self, pairs: usize) {
        self.sparse.reserve(pairs.saturating_sub(self.sparse.len()));
    }

    #[inline]
    pub(super) fn add_one(&mut self, pair: Pair, weight: Sum) {
        *self.sparse.entry(pair).or_default() += weight;
    }

    /// Adds a pair whole if it is for a confusion matrix, and otherwise a miss as its two halves.
    pub(super) fn add_as(&mut self, confusion: bool, (label, prediction): Pair, weight: Sum) {
        if confusion || label == prediction || label == NO_CLASS || prediction == NO_CLASS {
            self.add_one((label, prediction), weight);
        } else {
            self.add_one((label, NO_CLASS), weight);
            self.add_one((NO_CLASS, prediction), weight);
        }
    }

    /// Adds pairs that, like these, count rows without weights.
    pub(super) fn add_rows(&mut self, other: &Self) {
        if let Some(square) = &other.dense {
            self.add_square(Arc::clone(square));
        }
        if let Some(margins) = &other.margins {
            self.add_margins(Arc::clone(margins));
        }
        if self.sparse.is_empty() {
            self.sparse.clone_from(&other.sparse);
        } else {
            self.reserve(other.sparse.len());
            other.sparse.iter().for_each(|(&pair, &weight)| self.add_one(pair, weight));
        }
    }

    /// Like [`Self::add_rows`], but a table of `other` is taken over and not shared.
    pub(super) fn absorb(&mut self, mut other: Self) {
        if !self.has_cells() && self.sparse.is_empty() {
            return *self = other;
        }
        if let Some(square) = other.dense.take() {
            self.add_square(square);
        }
        self.add_rows(&other);
    }

    /// Adds pairs where either side has weights. Which rows are dense depends on the threads that
    /// counted them, so none stay dense, and each pair's weight is added in one piece.
    pub(super) fn add_weights(&mut self, other: &Self) {
        if self.has_cells() {
            *self = self.iter().collect();
        }
        if other.has_cells() {
            other.iter().for_each(|(pair, weight)| self.add_one(pair, weight));
        } else {
            self.add_rows(other);
        }
    }

    pub(super) fn add_square(&mut self, mut square: Arc<Square>) {
        let Some(own) = &mut self.dense else { return self.dense = Some(square) };
        if own.side < square.side {
            std::mem::swap(own, &mut square);
        }
        Arc::make_mut(own).add(&square, |pair| *self.sparse.entry(pair).or_default() += CARRY);
    }

    pub(super) fn add_margins(&mut self, mut margins: Arc<Margins>) {
        let Some(own) = &mut self.margins else { return self.margins = Some(margins) };
        if own.side() < margins.side() {
            std::mem::swap(own, &mut margins);
        }
        Arc::make_mut(own).add(&margins, |pair| *self.sparse.entry(pair).or_default() += CARRY);
    }

    fn has_cells(&self) -> bool {
        self.dense.is_some() || self.margins.is_some()
    }

    fn sorted_sparse(&self) -> Vec<(Pair, Sum)> {
        let mut pairs: Vec<_> = self.sparse.iter().map(|(&pair, &sum)| (pair, sum)).collect();
        pairs.sort_unstable_by_key(|&(pair, _)| pair);
        pairs
    }
}

/// Two sequences in the order of their pairs, with the weights of a pair that both have added.
fn merged(
    first: impl Iterator<Item = (Pair, Sum)>,
    second: impl Iterator<Item = (Pair, Sum)>,
) -> impl Iterator<Item = (Pair, Sum)> {
    let (mut first, mut second) = (first.peekable(), second.peekable());
    std::iter::from_fn(move || {
        let Some(&(pair, _)) = first.peek() else { return second.next() };
        second.next_if(|&(other, _)| other < pair).or_else(|| {
            let more = second.next_if(|&(other, _)| other == pair);
            Some((pair, first.next().into_iter().chain(more).map(|(_, sum)| sum).sum()))
        })
    })
}

impl PartialEq for Pairs {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

/// Of a pair that comes twice, the last weight is kept.
impl FromIterator<(Pair, Sum)> for Pairs {
    fn from_iter<I: IntoIterator<Item = (Pair, Sum)>>(pairs: I) -> Self {
        Self { sparse: pairs.into_iter().collect(), ..Self::default() }
    }
}

impl PerClass {
    pub(crate) fn resize(&mut self, classes: usize) {
        for sums in [&mut self.support, &mut self.predicted, &mut self.correct] {
            sums.resize(classes, 0.0);
        }
    }

    fn add(&mut self, (label, prediction): Pair, weight: f64) {
        let classes = (label.max(prediction) + 1) as usize;
        if classes > self.support.len() {
            self.resize(classes);
        }
        let correct = if label == prediction { label } else { NO_CLASS };
        let Self { support, predicted, correct: hits } = self;
        for (sums, class) in [(support, label), (predicted, prediction), (hits, correct)] {
            if class != NO_CLASS {
                sums[class as usize] += weight;
            }
        }
    }
}
