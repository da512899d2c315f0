//! Counts that add up. Threads, batches, shards and clusters are all this one merge.

use smallvec::SmallVec;

use crate::{Error, LossSums, MAX_CLASSES, NO_CLASS, Pairs, Sum};

/// A number of rows and their weight. A row without a weight weighs 1.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Amount {
    /// The exact number of rows.
    pub rows: u64,
    /// The sum of their weights.
    pub weight: Sum,
}

impl Amount {
    pub(crate) fn add(&mut self, other: Self) {
        self.rows += other.rows;
        self.weight += other.weight;
    }
}

/// Everything counted over some rows.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tally {
    pub(crate) k: SmallVec<[usize; 2]>,
    /// The rows that were not ignored.
    pub counted: Amount,
    /// The hits at each of the rule's `k`.
    pub top_k: Vec<Amount>,
    /// The number of rows left out, by their label or by a weight of 0.
    pub ignored: u64,
    /// Whether any batch had weights.
    pub weighted: bool,
    /// The rows whose prediction is their label. This and the fields below need a
    /// [`Detail`](crate::Detail) beyond the totals.
    pub correct: Amount,
    /// The sum of the squared weights, for the effective sample size.
    pub squared_weight: Sum,
    /// The number of counted rows with a NaN score.
    pub nan_rows: u64,
    /// The weight of each label and prediction that occurred together.
    pub pairs: Pairs,
    /// If the rule has a [`Loss`](crate::Loss), once there have been rows.
    pub loss: Option<Box<LossSums>>,
}

impl Tally {
    /// A tally of no rows, for a rule with these values of `k`.
    #[inline]
    pub fn new(k: &[usize]) -> Self {
        Self { k: k.into(), top_k: vec![Amount::default(); k.len()], ..Self::default() }
    }

    /// The values of `k` that [`Self::top_k`] was counted for.
    pub fn k(&self) -> &[usize] {
        &self.k
    }

    /// The weighted share of hits at each `k`, which is NaN if no row was counted.
    pub fn accuracies(&self) -> Vec<f64> {
        self.top_k.iter().map(|hits| hits.weight.value() / self.counted.weight.value()).collect()
    }

    /// Adds all of `other`, or fails and adds nothing.
    pub fn add(&mut self, other: &Self) -> Result<(), Error> {
        if self.k != other.k {
            return Err(Error::Tally("the tallies were counted for different values of k"));
        }
        // Every other number of rows is at most the number counted.
        (self.counted.rows.checked_add(other.counted.rows))
            .and(self.ignored.checked_add(other.ignored))
            .ok_or(Error::Tally("the number of rows does not fit 64 bits"))?;
        match (&mut self.loss, &other.loss) {
            (Some(own), Some(more)) => own.add(more)?,
            (None, more) => self.loss.clone_from(more),
            (_, None) => {}
        }
        self.counted.add(other.counted);
        for (hits, &more) in self.top_k.iter_mut().zip(&other.top_k) {
            hits.add(more);
        }
        self.ignored += other.ignored;
        self.weighted |= other.weighted;
        self.squared_weight += other.squared_weight;
        self.correct.add(other.correct);
        self.nan_rows += other.nan_rows;
        if self.weighted {
            self.pairs.add_weights(&other.pairs);
        } else {
            self.pairs.add_rows(&other.pairs);
        }
        Ok(())
    }

    /// The same counts with class `i` at `positions[i]`, which must be distinct.
    pub fn renumbered(&self, positions: &[i32]) -> Result<Self, Error> {
        let renumber = |class: i32| match class {
            NO_CLASS => Ok(NO_CLASS),
            _ => positions.get(class as usize).copied().ok_or(Error::Tally("a class has no name")),
        };
        let pairs = self
            .pairs
            .renamed(|(label, prediction)| Ok((renumber(label)?, renumber(prediction)?)))?;
        Ok(Self {
            pairs,
            k: self.k.clone(),
            top_k: self.top_k.clone(),
            loss: self.loss.clone(),
            ..*self
        })
    }

    /// Checks that counting could have given this tally, as one read from storage should be.
    pub fn check(&self) -> Result<(), Error> {
        const ROUNDING: f64 = 1.0 + 1e-9;
        let require = |holds: bool, otherwise| holds.then_some(()).ok_or(Error::Tally(otherwise));
        let is_weight = |sum: Sum| sum.value().is_finite() && sum.error.abs() <= sum.rounded;
        let is_part = |sum: Sum| sum.value() <= self.counted.weight.value() * ROUNDING;

        require(self.top_k.len() == self.k.len(), "it was counted for other values of k")?;
        for amount in self.top_k.iter().chain([&self.counted, &self.correct]) {
            require(is_weight(amount.weight), "a weight is negative or not finite")?;
            let fits = amount.rows <= self.counted.rows && is_part(amount.weight);
            require(fits, "it has more hits than rows")?;
            let (rows, weight) = (amount.rows as f64, amount.weight.value());
            let agree = if self.weighted { (rows > 0.0) == (weight > 0.0) } else { rows == weight };
            require(agree, "its rows and their weight disagree")?;
        }
        require(is_weight(self.squared_weight), "a weight is negative or not finite")?;
        let misses = self.counted.rows - self.correct.rows;
        require(self.nan_rows <= misses, "it has more NaN rows than misses")?;
        self.loss.iter().try_for_each(|loss| loss.check(self.counted))?;
        let classes = NO_CLASS..MAX_CLASSES as i32;
        self.pairs.iter().try_for_each(|((label, prediction), weight)| {
            let in_range = classes.contains(&label) && classes.contains(&prediction);
            require(in_range, "a class is out of range")?;
            require(is_weight(weight) && is_part(weight), "a class has an impossible weight")
        })
    }
}
