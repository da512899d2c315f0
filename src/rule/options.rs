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
    ///
    /// With [`Options::loss`], five numbers follow: the row's loss, its confidence and its Brier
    /// score, 1 if its scores are a distribution and 0 if not, and, in the second model of a
    /// [`PairedJob`](crate::PairedJob), its KL divergence from the first.
    Verdicts,
    /// One result per row: 1 for a hit, 0 for a miss and NaN for an ignored row. In place of labels,
    /// `y_true` holds results that ignore the same rows, such as these or another model's.
    Hits,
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

/// How scores become probabilities.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scale {
    /// Through the softmax or, for one score per row, the sigmoid. `-inf` masks a class.
    Logits,
    /// As they are. A row that is no distribution, beyond what rounding explains, is refused.
    Probabilities,
}

/// How to find the [`LossSums`](crate::LossSums).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Loss {
    /// What the scores are.
    pub scale: Scale,
    /// The number of equal bins of confidence, up to [`MAX_BINS`](crate::MAX_BINS).
    pub bins: usize,
    /// The least probability that the loss takes a label to have.
    pub clip: Option<f64>,
}

impl From<Scale> for Loss {
    /// With 15 bins, and nothing clipped.
    fn from(scale: Scale) -> Self {
        Self { scale, bins: 15, clip: None }
    }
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
    /// Whether the same read also finds the loss, the Brier score and the calibration.
    pub loss: Option<Loss>,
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
            loss: None,
        }
    }
}
