//! What to count.

use crate::classes::{Classes, NO_CLASS};
use crate::element::NOT_AN_ID;
use crate::{Error, MAX_CLASSES, MAX_CONFUSION_CLASSES};

/// The largest weight. Below it, the squares of any number of weights have a finite sum.
pub const MAX_WEIGHT: f64 = 1e140;

/// What `y_true` holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Labels {
    /// One class id per row: integers, bools, or floats that are whole numbers.
    #[default]
    Ids,
    /// One entry per class. The label is the first largest, or -1 for a row of zeros.
    OneHot,
}

/// What `y_pred` holds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Predictions {
    /// One score per class, along [`Options::axis`].
    #[default]
    Scores,
    /// One score per row, which predicts class 1 when it is above the threshold.
    Binary {
        /// Rounded to the scores' type. Without it, scores must be in [0, 1] and are cut at 0.5.
        threshold: Option<f64>,
    },
    /// One predicted class per row. Unless the rule lists its classes, ids are positions.
    Classes,
    /// One id per row, which is only compared with the label. Ids may be any integers.
    Ids,
    /// Several ids per row along [`Options::axis`], best first. Ids may be any integers.
    SortedIds,
    /// `[prediction, rank]` along [`Options::axis`], from a scan done elsewhere, such as on a GPU.
    /// A row with a NaN has the prediction [`NO_CLASS`]. It needs [`Options::class_count`].
    Verdicts,
}

/// Who wins when a score equals the label's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ties {
    /// The lower index, so that a hit at `k = 1` is `argmax(scores) == label`.
    #[default]
    First,
    /// The label.
    Optimistic,
}

/// How much a [`Tally`](crate::Tally) keeps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Detail {
    /// Rows and hits. A row's scan stops as soon as it is known to be a miss.
    #[default]
    Totals,
    /// Also each class's hits, misses and wrong predictions.
    Classes,
    /// Also which class was taken for which.
    Confusion,
}

/// The settings of a [`Rule`]. The default is top-1 accuracy of class ids against scores.
#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    /// What `y_true` holds.
    pub labels: Labels,
    /// What `y_pred` holds.
    pub predictions: Predictions,
    /// The class axis, counted from the end if negative.
    pub axis: isize,
    /// A row is a hit at each `k` above its label's rank.
    pub k: Vec<usize>,
    /// How ties rank. Predictions always go to the lower index.
    pub ties: Ties,
    /// Labels whose rows count nowhere. For one-hot labels, -1 means rows of zeros.
    pub ignore: Vec<i64>,
    /// The id of each class in order, if ids are not positions.
    pub class_ids: Option<Vec<i64>>,
    /// The number of classes, if it is fixed. `class_ids` implies it.
    pub class_count: Option<usize>,
    /// How much a tally keeps.
    pub detail: Detail,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            labels: Labels::default(),
            predictions: Predictions::default(),
            axis: -1,
            k: vec![1],
            ties: Ties::default(),
            ignore: Vec::new(),
            class_ids: None,
            class_count: None,
            detail: Detail::default(),
        }
    }
}

/// Checked [`Options`], ready for any number of batches.
#[derive(Clone, Debug)]
pub struct Rule {
    pub(crate) options: Options,
    /// The classes, if the options fix them.
    pub(crate) classes: Option<Classes>,
    /// Each `k`, capped so that it compares with a rank.
    pub(crate) k: Vec<i32>,
    /// `ignore`, as the columns of one-hot labels.
    pub(crate) ignored_columns: Vec<i32>,
}

impl Rule {
    /// Checks that the options make sense together.
    pub fn new(options: Options) -> Result<Self, Error> {
        use Predictions::{Binary, Ids, Scores, SortedIds, Verdicts};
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
        let ranked = matches!(predictions, Scores | SortedIds | Verdicts);
        refuse(!ranked && options.k != [1], "one prediction per row has no top-k")?;
        let scored = matches!(predictions, Scores | Verdicts);
        refuse(labels == Labels::OneHot && !scored, "one-hot labels need scores")?;
        match predictions {
            Ids | SortedIds => {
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
        let k = options.k.iter().map(|&k| i32::try_from(k).unwrap_or(i32::MAX)).collect();
        let rule = Self { options, classes, k, ignored_columns };
        rule.check_confusion_size(count.unwrap_or(0))?;
        Ok(rule)
    }

    /// The options that it was made from.
    pub fn options(&self) -> &Options {
        &self.options
    }

    pub(crate) fn needs_predictions(&self) -> bool {
        self.options.detail != Detail::Totals
    }

    pub(crate) fn check_confusion_size(&self, classes: usize) -> Result<(), Error> {
        if self.options.detail == Detail::Confusion && classes > MAX_CONFUSION_CLASSES {
            return Err(Error::TooManyForConfusion(classes));
        }
        Ok(())
    }
}
