//! The settings of a rule.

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
    /// Several predicted classes per row along [`Options::axis`], best first. The first is the
    /// prediction, as for [`Self::Classes`], and the label's rank is the first place that holds it.
    Ranked,
    /// One id per row, which is only compared with the label. Ids may be any integers.
    Ids,
    /// Several ids per row along [`Options::axis`], best first. Ids may be any integers.
    SortedIds,
    /// `[prediction, rank]` along [`Options::axis`], from a scan done elsewhere, such as on a GPU.
    /// A row with a NaN has the prediction [`NO_CLASS`](crate::NO_CLASS). It needs [`Options::class_count`].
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

/// The settings of a [`Rule`](crate::Rule). The default is top-1 accuracy of class ids against scores.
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
