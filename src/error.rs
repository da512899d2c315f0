//! What can be wrong with the input.

use std::fmt::{self, Display, Formatter};

use crate::{MAX_CLASS_ID, MAX_CLASSES, MAX_CONFUSION_CLASSES, MAX_WEIGHT};

/// Why nothing was counted.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields are described with their variants")]
pub enum Error {
    /// A [`View`](crate::View) does not fit its buffer.
    #[error("{0}")]
    View(&'static str),
    /// The [`Options`](crate::Options) contradict each other.
    #[error("{0}")]
    Options(&'static str),
    /// The class axis is not one of `y_pred`'s axes.
    #[error("y_pred of shape {y_pred:?} has no class axis {axis}")]
    Axis { axis: isize, y_pred: Vec<usize> },
    /// The labels and the predictions do not have the same rows or classes.
    #[error("y_true of shape {y_true:?} does not fit y_pred of shape {y_pred:?}")]
    Shapes { y_true: Vec<usize>, y_pred: Vec<usize> },
    /// The weights do not match the leading axes of the rows.
    #[error("sample_weight of shape {sample_weight:?} does not fit rows of shape {rows:?}")]
    WeightShape { sample_weight: Vec<usize>, rows: Vec<usize> },
    /// The class axis is too short to choose from.
    #[error("y_pred of shape {y_pred:?} has too few columns ({columns}) to choose a class from")]
    TooFewClasses { y_true: Vec<usize>, y_pred: Vec<usize>, columns: usize },
    /// There are more than [`MAX_CLASSES`] columns.
    #[error("y_pred has {0} columns, and the limit is {MAX_CLASSES}")]
    TooManyClasses(usize),
    /// There are more than [`MAX_CONFUSION_CLASSES`] classes for a confusion matrix.
    #[error("a confusion matrix has at most {MAX_CONFUSION_CLASSES} classes, not {0}")]
    TooManyForConfusion(usize),
    /// The scores have another number of columns than the rule has classes.
    #[error("y_pred has scores for {columns} classes, but the rule has {classes}")]
    ClassCount { columns: usize, classes: usize },
    /// The first bad value of an argument, and the index of its row.
    #[error("{argument} has {value} at row {row:?}, {fault}")]
    Value { argument: Argument, row: Vec<usize>, value: String, fault: Fault },
    /// What is wrong with one of several models, counted from 0.
    #[error("model {model}: {error}")]
    Model { model: usize, error: Box<Error> },
    /// Tallies cannot be added, or one is not a possible result of counting.
    #[error("{0}")]
    Tally(&'static str),
    /// The [`Engine`](crate::Engine)'s callback asked to stop.
    #[error("interrupted")]
    Interrupted,
}

/// The argument that holds a bad value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each is the argument of that name")]
pub enum Argument {
    YTrue,
    YPred,
    SampleWeight,
    Groups,
}

impl Display for Argument {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::YTrue => "y_true",
            Self::YPred => "y_pred",
            Self::SampleWeight => "sample_weight",
            Self::Groups => "groups",
        })
    }
}

/// What is wrong with a value. It displays as a clause that follows the value and its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// A fraction, a NaN, an integer beyond `i64`, or a float that is not below
    /// [`MAX_FLOAT_ID`](crate::MAX_FLOAT_ID) in size.
    #[error("but a class id is a whole number that fits int64")]
    NotAnId,
    /// An id that is not below this number of classes, or is negative.
    #[error("which is outside the classes [0, {0})")]
    OutOfRange(usize),
    /// An id that is not among the listed classes.
    #[error("which is not one of the classes")]
    UnknownClass,
    /// A negative id, where ids are positions.
    #[error("but class ids start at 0")]
    NegativeId,
    /// An id above [`MAX_CLASS_ID`], where ids are positions.
    #[error("but class ids end at {MAX_CLASS_ID}")]
    IdTooLarge,
    /// A one-hot row of zeros.
    #[error("which names no class")]
    NoClass,
    /// A NaN in a one-hot row.
    #[error("so it has no largest entry")]
    NanLabel,
    /// An integer one-hot row with an entry other than 0 and 1.
    #[error("so it is not one-hot")]
    NotZeroOrOne,
    /// A one-hot row whose largest entry is 1 and occurs more than once.
    #[error("but a row has one class")]
    MultiLabel,
    /// A weight that is negative, NaN or above [`MAX_WEIGHT`].
    #[error("but a weight is a number from 0 to {MAX_WEIGHT:e}")]
    BadWeight,
    /// A binary score outside [0, 1], where no threshold was given.
    #[error("which is not a probability in [0, 1]")]
    NotAProbability,
    /// A row of "probabilities" with a negative one, or whose sum rounding does not explain.
    #[error("but probabilities are from 0 to 1, and add up to 1")]
    NotADistribution,
    /// Where a loss is wanted, a one-hot row that is not a single 1 among zeros.
    #[error("but the loss needs one class for each row")]
    SoftLabel,
    /// A group's number that is not from 0 to below [`MAX_GROUPS`](crate::MAX_GROUPS).
    #[error("which is not the number of a group")]
    NotAGroup,
    /// A per-row result other than 0, 1 and NaN.
    #[error("which is not 1, 0 or NaN")]
    NotAHit,
    /// A row that only one of two models ignored.
    #[error("but only one of the models ignores that row")]
    IgnoredByOne,
}

impl Fault {
    /// Its name in snake case, and a noun phrase for what an argument with this fault has.
    pub fn name_and_phrase(self) -> (&'static str, &'static str) {
        match self {
            Self::NotAnId => ("not_an_id", "an id that is not a whole number"),
            Self::OutOfRange(_) => ("out_of_range", "a label that is not one of the classes"),
            Self::UnknownClass => ("unknown_class", "an id that is not among the listed classes"),
            Self::NegativeId => ("negative_id", "a negative id"),
            Self::IdTooLarge => ("id_too_large", "an id that is too large"),
            Self::NoClass => ("no_class", "only zeros"),
            Self::NanLabel => ("nan_label", "NaN"),
            Self::NotZeroOrOne => ("not_zero_or_one", "an integer other than 0 and 1"),
            Self::MultiLabel => ("multi_label", "more than one 1"),
            Self::BadWeight => ("bad_weight", "a negative, NaN or too large weight"),
            Self::NotAProbability => ("not_a_probability", "a score outside [0, 1]"),
            Self::NotADistribution => ("not_a_distribution", "scores that are not probabilities"),
            Self::SoftLabel => ("soft_label", "a soft label"),
            Self::NotAGroup => ("not_a_group", "a group that is out of range"),
            Self::NotAHit => ("not_a_hit", "a result that is not 1, 0 or NaN"),
            Self::IgnoredByOne => ("ignored_by_one", "a row that only one model ignores"),
        }
    }
}
