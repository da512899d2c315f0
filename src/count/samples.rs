//! Sums for each sample: a sequence, an image or a plain row.

use std::ops::Range;

use fearless_simd::dispatch;

use super::weigh::{Values, write_products};
use crate::Error;
use crate::judge::{Stage, Verdicts};
use crate::simd::{Buffer, WORD};

/// Shorter runs are added up a row at a time, even where their rows could be counted as bits.
const MIN_COUNTED_RUN: usize = 4;

/// For each of some terms, a weighted sum over each sample's counted rows.
#[derive(Clone, Debug, PartialEq)]
pub struct SampleSums {
    terms: usize,
    samples: usize,
    sums: Vec<f64>,
}

/// Rows come in runs of one sample. The samples take turns, and start over after the last.
#[derive(Clone, Copy)]
pub(crate) struct Sampling {
    pub samples: usize,
    pub run: usize,
}

/// What a counted row adds, times its weight.
#[derive(Clone, Copy)]
pub(crate) enum Term<'a> {
    /// One.
    Counted,
    /// One, unless it is in this set.
    Outside(&'a [u64]),
    Values(Values<'a>),
}

/// The sums of the samples that a stretch of rows belong to.
pub(super) struct SampleCounter {
    sampling: Sampling,
    /// Its samples start with that of this run.
    first_run: usize,
    sums: SampleSums,
    values: Buffer,
}

impl SampleSums {
    /// From each term's sums, one term after another.
    pub fn new(terms: usize, sums: Vec<f64>) -> Result<Self, Error> {
        if terms == 0 || !sums.len().is_multiple_of(terms) {
            return Err(Error::Tally("its terms differ in length"));
        }
        Ok(Self { terms, samples: sums.len() / terms, sums })
    }

    pub(crate) fn zeros(terms: usize, samples: usize) -> Self {
        Self { terms, samples, sums: vec![0.0; terms * samples] }
    }

    /// The number of terms and of samples.
    pub fn shape(&self) -> [usize; 2] {
        [self.terms, self.samples]
    }

    /// Each sample's sum of one term.
    ///
    /// # Panics
    ///
    /// If there is no such term.
    pub fn term(&self, term: usize) -> &[f64] {
        &self.sums[term * self.samples..][..self.samples]
    }

    /// Each term's sums, one term after another.
    pub fn into_vec(self) -> Vec<f64> {
        self.sums
    }

    /// The sums of `count` clusters, given the cluster of each sample.
    pub fn by_cluster(&self, clusters: &[u32], count: usize) -> Result<Self, Error> {
        self.check_codes(clusters, count)?;
        let mut total = Self::zeros(self.terms, count);
        for term in 0..self.terms {
            let totals = total.term_mut(term);
            clusters.iter().zip(self.term(term)).for_each(|(&at, sum)| totals[at as usize] += sum);
        }
        Ok(total)
    }

    pub(super) fn check_codes(&self, codes: &[u32], count: usize) -> Result<(), Error> {
        let fits = codes.len() == self.samples && codes.iter().all(|&code| (code as usize) < count);
        fits.then_some(()).ok_or(Error::Options("each sample needs a number below the count"))
    }

    fn term_mut(&mut self, term: usize) -> &mut [f64] {
        &mut self.sums[term * self.samples..][..self.samples]
    }
}

impl SampleCounter {
    /// For these rows, which are at least one.
    pub fn new(sampling: Sampling, terms: usize, rows: &Range<usize>) -> Self {
        let runs = rows.start / sampling.run..rows.end.div_ceil(sampling.run);
        let sums = SampleSums::zeros(terms, runs.len().min(sampling.samples));
        Self { sampling, first_run: runs.start, sums, values: Buffer::default() }
    }

    pub fn count<'a>(
        &mut self,
        stage: &Stage<'_>,
        verdicts: &Verdicts<'_>,
        terms: impl Iterator<Item = Term<'a>>,
    ) {
        let (Sampling { samples, run }, rows) = (self.sampling, verdicts.rows);
        let first = (stage.rows.start / run - self.first_run) % samples;
        let runs = Runs { run, first, first_len: run - stage.rows.start % run, rows };
        let (counted, weights) = (verdicts.marks.counted.as_slice(), verdicts.weights);
        for (at, term) in terms.enumerate() {
            let sums = self.sums.term_mut(at);
            let (left_out, factor) = match term {
                Term::Counted => (None, None),
                Term::Outside(set) => (Some(set), None),
                Term::Values(values) => (None, Some(values)),
            };
            let set = |word: usize| counted[word] & !left_out.map_or(0, |set| set[word]);
            if weights.is_none() && factor.is_none() && run >= MIN_COUNTED_RUN {
                dispatch!(stage.level, _ => runs.add_counts(set, &mut self.values, sums));
                continue;
            }
            let values = self.values.words(rows);
            dispatch!(stage.level, simd => {
                for (word, out) in stage.pacer.paced(values.iter_mut().enumerate(), 80) {
                    let factors = [weights.map(|all| &all[word]), factor.map(|all| &all[word])];
                    write_products(simd, set(word), factors, out);
                }
                runs.add_values(&values.as_flattened()[..rows], sums);
            });
        }
    }

    pub fn add_to(self, total: &mut SampleSums) {
        let first = self.first_run % self.sampling.samples;
        for term in 0..total.terms {
            add_round(self.sums.term(term), total.term_mut(term), first);
        }
    }

    pub fn into_sums(self) -> SampleSums {
        self.sums
    }
}

/// The runs of a block, of which the first and the last may be cut short.
#[derive(Clone, Copy)]
struct Runs {
    run: usize,
    /// The place of the first run's sample among the sums.
    first: usize,
    first_len: usize,
    rows: usize,
}

impl Runs {
    /// Each run's rows, and its place among this many sums.
    #[cfg_attr(optimized, inline(always))]
    fn each(self, places: usize) -> impl Iterator<Item = (Range<usize>, usize)> {
        let (mut rows, mut place) = (0..self.first_len, self.first);
        std::iter::from_fn(move || {
            let found =
                (rows.start < self.rows).then(|| (rows.start..rows.end.min(self.rows), place));
            rows = rows.end..rows.end + self.run;
            place = if place + 1 == places { 0 } else { place + 1 };
            found
        })
    }

    /// A run's rows are those before its end, less those before the last run's.
    #[cfg_attr(optimized, inline(always))]
    fn add_counts(self, set: impl Fn(usize) -> u64, room: &mut Buffer, sums: &mut [f64]) {
        if self.first_len >= self.rows {
            let counts = (0..self.rows.div_ceil(WORD)).map(|word| set(word).count_ones());
            sums[self.first] += f64::from(counts.sum::<u32>());
            return;
        }
        // Each word's rows and the number before it, so that a run takes no branch.
        let (words, mut total) = (room.elements::<[u64; 2]>(self.rows / WORD + 1), 0);
        for (at, word) in words.iter_mut().enumerate() {
            *word = [if at * WORD < self.rows { set(at) } else { 0 }, total];
            total += u64::from(word[0].count_ones());
        }
        let mut before = 0;
        for (rows, place) in self.each(sums.len()) {
            let [set, earlier] = words[rows.end / WORD];
            let until = earlier as u32 + (set & !(u64::MAX << (rows.end % WORD))).count_ones();
            sums[place] += f64::from(until - before);
            before = until;
        }
    }

    #[cfg_attr(optimized, inline(always))]
    fn add_values(self, values: &[f64], sums: &mut [f64]) {
        if self.run == 1 {
            return add_round(values, sums, self.first);
        }
        for (rows, place) in self.each(sums.len()) {
            sums[place] += sum_in_lanes(&values[rows]);
        }
    }
}

/// Adds `values` to `sums` from `first` on, and starts over at their end.
#[cfg_attr(optimized, inline(always))]
fn add_round(mut values: &[f64], sums: &mut [f64], mut first: usize) {
    while !values.is_empty() {
        let (round, rest) = values.split_at(values.len().min(sums.len() - first));
        sums[first..].iter_mut().zip(round).for_each(|(sum, value)| *sum += value);
        (values, first) = (rest, 0);
    }
}

#[cfg_attr(optimized, inline(always))]
fn sum_in_lanes(values: &[f64]) -> f64 {
    let (rounds, rest) = values.as_chunks::<8>();
    let mut lanes = [0.0; 8];
    for round in rounds {
        lanes.iter_mut().zip(round).for_each(|(lane, value)| *lane += value);
    }
    let [a, b, c, d] = [0, 1, 2, 3].map(|lane| lanes[lane] + lanes[lane + 4]);
    rest.iter().fold((a + c) + (b + d), |sum, value| sum + value)
}
