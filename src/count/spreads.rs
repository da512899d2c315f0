//! How quantities vary from sample to sample, as the few sums that an interval needs.

use std::ops::Range;

use crate::{Error, SampleSums};

/// Samples that are added up together, in a fixed order of lanes.
const LANES: usize = 8;

/// A sample's sum of one term, or the difference between two of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Quantity {
    /// The position of the term in the [`SampleSums`].
    pub term: usize,
    /// That of a term to take from it.
    pub less: Option<usize>,
}

/// Sums over samples, each of which has a weight `n`, its first term, and some quantities `h`.
#[derive(Clone, Debug, PartialEq)]
pub struct Spreads {
    /// The number of samples that have any weight.
    pub samples: u64,
    /// The number of those whose second term, which counts misses, is 0.
    pub exact: u64,
    /// The sums of `n` and of `n * n`.
    pub weights: [f64; 2],
    /// For each quantity, the sums of `h`, of `n * h` and of `h * h`.
    pub quantities: Vec<[f64; 3]>,
}

impl Spreads {
    /// Adds those of other samples.
    pub fn add(&mut self, other: &Self) {
        self.samples += other.samples;
        self.exact += other.exact;
        let own = self.weights.iter_mut().chain(self.quantities.as_flattened_mut());
        let more = other.weights.iter().chain(other.quantities.as_flattened());
        own.zip(more).for_each(|(own, more)| *own += more);
    }
}

impl SampleSums {
    /// The spreads of these quantities over all samples.
    pub fn spreads(&self, quantities: &[Quantity]) -> Result<Spreads, Error> {
        self.check_terms(quantities)?;
        Ok(self.spreads_in(0..self.shape()[1], quantities))
    }

    /// The spreads in each of `count` groups, given the group of each sample.
    pub fn spreads_by_group(
        &self,
        quantities: &[Quantity],
        groups: &[u32],
        count: usize,
    ) -> Result<Vec<Spreads>, Error> {
        self.check_terms(quantities)?;
        self.check_codes(groups, count)?;
        // A counting sort puts each group's samples side by side.
        let mut starts = vec![0u32; count + 1];
        groups.iter().for_each(|&group| starts[group as usize + 1] += 1);
        (0..count).for_each(|group| starts[group + 1] += starts[group]);
        let mut next = starts.clone();
        let place = |&group: &u32| {
            next[group as usize] += 1;
            next[group as usize] - 1
        };
        let sorted =
            self.by_cluster(&groups.iter().map(place).collect::<Vec<_>>(), groups.len())?;
        let spans = starts.windows(2).map(|ends| ends[0] as usize..ends[1] as usize);
        Ok(spans.map(|span| sorted.spreads_in(span, quantities)).collect())
    }

    pub(super) fn check_terms(&self, quantities: &[Quantity]) -> Result<(), Error> {
        let used = quantities.iter().flat_map(|each| each.less.into_iter().chain([each.term]));
        let fits = used.fold(1, usize::max) < self.shape()[0];
        fits.then_some(()).ok_or(Error::Options("a quantity names no term"))
    }

    pub(super) fn spreads_in(&self, span: Range<usize>, quantities: &[Quantity]) -> Spreads {
        let term = |term| &self.term(term)[span.clone()];
        let (weights, misses) = (term(0), term(1));
        let [total, _, square] = moments(weights, [weights; 2], |weight, _| weight);
        let exact = weights.iter().zip(misses).filter(|&(&n, &missed)| (n > 0.0) & (missed == 0.0));
        let of = |quantity: &Quantity| match quantity.less {
            Some(less) => moments(weights, [term(quantity.term), term(less)], |a, b| a - b),
            None => moments(weights, [term(quantity.term); 2], |a, _| a),
        };
        Spreads {
            samples: weights.iter().filter(|&&weight| weight > 0.0).count() as u64,
            exact: exact.count() as u64,
            weights: [total, square],
            quantities: quantities.iter().map(of).collect(),
        }
    }
}

#[inline]
fn moments(weights: &[f64], [a, b]: [&[f64]; 2], quantity: impl Fn(f64, f64) -> f64) -> [f64; 3] {
    let mut sums = [[0.0; LANES]; 3];
    let mut add = |weights: &[f64], a: &[f64], b: &[f64]| {
        for (lane, ((n, &a), &b)) in weights.iter().zip(a).zip(b).enumerate().take(LANES) {
            let h = quantity(a, b);
            sums[0][lane] += h;
            sums[1][lane] += n * h;
            sums[2][lane] += h * h;
        }
    };
    let [weights, a, b] = [weights, a, b].map(<[_]>::as_chunks::<LANES>);
    weights.0.iter().zip(a.0).zip(b.0).for_each(|((weights, a), b)| add(weights, a, b));
    add(weights.1, a.1, b.1);
    sums.map(|lanes| lanes.iter().sum())
}
