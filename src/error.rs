//! What can be wrong with the input.

use std::fmt::{self, Display, Formatter};

use crate::{MAX_CLASS_ID, MAX_CLASSES, MAX_CONFUSION_CLASSES, MAX_WEIGHT};

/// Why nothing was counted.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields are described with their variants")]
pub enum Error {
    /// A [`View`](crate::View) does not fit its buffer.
    View(&'static str),
    /// The [`Options`](crate::Options) contradict each other.
    Options(&'static str),
    /// The class axis is not one of `y_pred`'s axes.
    Axis { axis: isize, y_pred: Vec<usize> },
    /// The labels and the predictions do not have the same rows or classes.
    Shapes { y_true: Vec<usize>, y_pred: Vec<usize> },
    /// The weights do not match the leading axes of the rows.
    WeightShape { sample_weight: Vec<usize>, rows: Vec<usize> },
    /// The class axis is too short to choose from.
    TooFewClasses { y_true: Vec<usize>, y_pred: Vec<usize>, columns: usize },
    /// There are more than [`MAX_CLASSES`] columns.
    TooManyClasses(usize),
    /// There are more than [`MAX_CONFUSION_CLASSES`] classes for a confusion matrix.
    TooManyForConfusion(usize),
    /// The scores have another number of columns than the rule has classes.
    ClassCount { columns: usize, classes: usize },
    /// The first bad value of an argument, and the index of its row.
    Value { argument: Argument, row: Vec<usize>, value: String, fault: Fault },
    /// Tallies cannot be added, or one is not a possible result of counting.
    Tally(&'static str),
    /// The [`Engine`](crate::Engine)'s callback asked to stop.
    Interrupted,
}

/// The argument that holds a bad value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each is the argument of that name")]
pub enum Argument {
    YTrue,
    YPred,
    SampleWeight,
    HitsA,
    HitsB,
}

/// What is wrong with a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// A fraction, a NaN, an integer beyond `i64`, or a float beyond 2^51.
    NotAnId,
    /// An id that is not below this number of classes, or is negative.
    OutOfRange(usize),
    /// An id that is not among the listed classes.
    UnknownClass,
    /// A negative id, where ids are positions.
    NegativeId,
    /// An id above [`MAX_CLASS_ID`], where ids are positions.
    IdTooLarge,
    /// A one-hot row of zeros.
    NoClass,
    /// A NaN in a one-hot row.
    NanLabel,
    /// An integer one-hot row with an entry other than 0 and 1.
    NotZeroOrOne,
    /// A one-hot row whose largest entry is 1 and occurs more than once.
    MultiLabel,
    /// A weight that is negative, NaN or above [`MAX_WEIGHT`].
    BadWeight,
    /// A binary score outside [0, 1], where no threshold was given.
    NotAProbability,
    /// A per-row result other than 0, 1 and NaN.
    NotAHit,
    /// A row that only one of two models ignored.
    IgnoredByOne,
}

impl std::error::Error for Error {}

impl Display for Error {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::View(cause) | Self::Options(cause) | Self::Tally(cause) => f.write_str(cause),
            Self::Axis { axis, y_pred } => {
                write!(f, "y_pred of shape {} has no class axis {axis}", Tuple(y_pred))
            }
            Self::Shapes { y_true, y_pred } => write!(
                f,
                "y_true of shape {} does not fit y_pred of shape {}",
                Tuple(y_true),
                Tuple(y_pred)
            ),
            Self::WeightShape { sample_weight, rows } => write!(
                f,
                "sample_weight of shape {} does not fit rows of shape {}",
                Tuple(sample_weight),
                Tuple(rows)
            ),
            Self::TooFewClasses { y_true, y_pred, columns } => write!(
                f,
                "y_pred of shape {} has {} to choose a class from (y_true has shape {})",
                Tuple(y_pred),
                if *columns == 0 { "no columns" } else { "only one column" },
                Tuple(y_true)
            ),
            Self::TooManyClasses(classes) => {
                write!(f, "y_pred has {classes} columns, and the limit is {MAX_CLASSES}")
            }
            Self::TooManyForConfusion(classes) => write!(
                f,
                "A confusion matrix has at most {MAX_CONFUSION_CLASSES} classes, not {classes}"
            ),
            Self::ClassCount { columns, classes } => {
                write!(f, "y_pred has scores for {columns} classes, but classes lists {classes}")
            }
            Self::Value { argument, row, value, fault } => match row.as_slice() {
                [] => write!(f, "{argument} has {value}, {fault}"),
                [row] => write!(f, "{argument} has {value} at row {row}, {fault}"),
                row => write!(f, "{argument} has {value} at row {}, {fault}", Tuple(row)),
            },
            Self::Interrupted => f.write_str("interrupted"),
        }
    }
}

impl Display for Argument {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::YTrue => "y_true",
            Self::YPred => "y_pred",
            Self::SampleWeight => "sample_weight",
            Self::HitsA => "hits_a",
            Self::HitsB => "hits_b",
        })
    }
}

/// A clause that follows the value and its place.
impl Display for Fault {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotAnId => write!(f, "but a class id is a whole number that fits int64"),
            Self::OutOfRange(classes) => write!(f, "which is outside the classes [0, {classes})"),
            Self::UnknownClass => write!(f, "which is not one of the classes"),
            Self::NegativeId => write!(f, "but class ids start at 0"),
            Self::IdTooLarge => write!(f, "but class ids end at {MAX_CLASS_ID}"),
            Self::NoClass => write!(f, "which names no class"),
            Self::NanLabel => write!(f, "so it has no largest entry"),
            Self::NotZeroOrOne => write!(f, "so it is not one-hot"),
            Self::MultiLabel => write!(f, "but a row has one class"),
            Self::BadWeight => write!(f, "but a weight is a number from 0 to {MAX_WEIGHT:e}"),
            Self::NotAProbability => write!(f, "which is not a probability in [0, 1]"),
            Self::NotAHit => write!(f, "which is not 1, 0 or NaN"),
            Self::IgnoredByOne => write!(f, "but the other model counts that row"),
        }
    }
}

/// A shape or an index, as Python prints it.
struct Tuple<'a>(&'a [usize]);

impl Display for Tuple<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let items: Vec<_> = self.0.iter().map(usize::to_string).collect();
        write!(f, "({}{})", items.join(", "), if items.len() == 1 { "," } else { "" })
    }
}
