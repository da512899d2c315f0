//! What to count.

mod classes;
mod options;
mod shapes;

pub(crate) use classes::Classes;
pub use classes::{
    IGNORED, IGNORED_PREDICTION, MAX_CLASS_ID, MAX_CLASSES, MAX_CONFUSION_CLASSES, NO_CLASS,
};
pub use options::{Detail, Labels, Loss, Options, Predictions, Scale, Ties};
pub(crate) use shapes::Shapes;

use crate::Error;
use crate::array::NOT_AN_ID;

/// The largest weight. Below it, the squares of any number of weights have a finite sum.
pub const MAX_WEIGHT: f64 = 1e140;

/// The most bins of confidence.
pub const MAX_BINS: usize = 1000;

/// Checked [`Options`], ready for any number of batches.
#[derive(Clone, Debug)]
pub struct Rule {
    pub(crate) options: Options,
    /// The classes, if the options fix them.
    pub(crate) classes: Option<Classes>,
    /// Each `k`, capped so that it compares with a rank.
    pub(crate) k: Vec<i32>,
    /// Ranks from this one up are hits at no `k`.
    pub(crate) largest_k: i32,
    /// `ignore`, as the columns of one-hot labels.
    pub(crate) ignored_columns: Vec<i32>,
}

impl Rule {
    /// Checks that the options make sense together.
    pub fn new(options: Options) -> Result<Self, Error> {
        use Predictions::{Binary, Hits, Ids, Ranked, Scores, SortedIds, Verdicts};
        let refuse = |wrong: bool, cause| if wrong { Err(Error::Options(cause)) } else { Ok(()) };
        let Options { labels, predictions, detail, class_count, .. } = options;

        let listed = options.class_ids.as_ref().map(Vec::len);
        let count = listed.or(class_count);
        refuse(
            class_count.is_some() && count != class_count,
            "class_count is not that of class_ids",
        )?;
        refuse(count.is_some_and(|count| count > MAX_CLASSES), "there are too many classes")?;
        let classes = match &options.class_ids {
            Some(ids) => Some(Classes::listed(ids)?),
            None => count.map(Classes::Count),
        };

        refuse(options.k.is_empty() || options.k.contains(&0), "k must be positive")?;
        refuse(options.ignore.contains(&NOT_AN_ID), "ignored ids must be above i64::MIN")?;
        let ranked = matches!(predictions, Scores | Ranked | SortedIds | Verdicts);
        refuse(!ranked && options.k != [1], "one prediction per row has no top-k")?;
        let scored = matches!(predictions, Scores | Verdicts);
        refuse(labels == Labels::OneHot && !scored, "one-hot labels need scores")?;
        if let Some(Loss { bins, clip, .. }) = options.loss {
            refuse(!scored && !matches!(predictions, Binary { .. }), "a loss needs scores")?;
            refuse(!(1..=MAX_BINS).contains(&bins), "the number of bins is out of range")?;
            let is_probability = |clip: f64| clip > 0.0 && clip < 1.0;
            refuse(!clip.is_none_or(is_probability), "clip must be between 0 and 1")?;
        }
        match predictions {
            Ids | SortedIds | Hits => {
                refuse(detail != Detail::Totals || count.is_some(), "plain ids have no classes")?;
            }
            Binary { threshold } => {
                refuse(threshold.is_some_and(f64::is_nan), "the threshold is NaN")?;
                refuse(count.is_some_and(|count| count != 2), "binary scores have two classes")?;
            }
            Verdicts => refuse(count.is_none(), "verdicts need the number of classes")?,
            _ => {}
        }

        let column_of = |id: i64| match (id, &classes) {
            (-1, _) => Some(NO_CLASS),
            (_, Some(classes)) => classes.position(id),
            (_, None) => Classes::Count(MAX_CLASSES).position(id),
        };
        let ignored_columns = options.ignore.iter().copied().filter_map(column_of).collect();
        let k: Vec<_> = options.k.iter().map(|&k| i32::try_from(k).unwrap_or(i32::MAX)).collect();
        let largest_k = k.iter().copied().fold(1, i32::max);
        let rule = Self { options, classes, k, largest_k, ignored_columns };
        rule.check_confusion_size(count.unwrap_or(0))?;
        Ok(rule)
    }

    /// The options that it was made from.
    pub fn options(&self) -> &Options {
        &self.options
    }

    pub(crate) fn needs_predictions(&self) -> bool {
        self.counts_pairs() || self.options.loss.is_some()
    }

    pub(crate) fn counts_pairs(&self) -> bool {
        self.options.detail != Detail::Totals
    }

    /// The numbers in each row of [`Predictions::Verdicts`].
    pub(crate) fn verdict_columns(&self) -> usize {
        if self.options.loss.is_some() { 7 } else { 2 }
    }

    /// Whether the hits at `k` are just the rows whose prediction is their label.
    pub(crate) fn hits_are_correct_rows(&self, k: i32) -> bool {
        let Options { ties, predictions, .. } = self.options;
        k == 1 && ties == Ties::First && predictions != Predictions::Verdicts
    }

    pub(crate) fn check_confusion_size(&self, classes: usize) -> Result<(), Error> {
        if self.options.detail == Detail::Confusion && classes > MAX_CONFUSION_CLASSES {
            return Err(Error::TooManyForConfusion(classes));
        }
        Ok(())
    }
}
