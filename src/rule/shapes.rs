//! Which shapes fit together, and what their rows are.

use crate::array::Axes;
use crate::rule::Classes;
use crate::{Error, Labels, MAX_CLASSES, Predictions, Rule};

/// The rows of a batch, and where its arguments keep their classes.
pub(crate) struct Shapes {
    pub rows: Axes<usize>,
    pub true_class_axis: Option<usize>,
    pub pred_class_axis: Option<usize>,
}

impl Rule {
    /// The shape of the rows of arguments with these shapes, if they fit each other.
    pub fn rows(
        &self,
        y_true: &[usize],
        y_pred: &[usize],
        sample_weight: Option<&[usize]>,
    ) -> Result<Vec<usize>, Error> {
        Ok(self.shapes(y_true, y_pred, sample_weight)?.rows.into_vec())
    }

    pub(crate) fn shapes(
        &self,
        y_true: &[usize],
        y_pred: &[usize],
        sample_weight: Option<&[usize]>,
    ) -> Result<Shapes, Error> {
        let shapes = match self.options.predictions {
            Predictions::Binary { .. }
            | Predictions::Classes
            | Predictions::Ids
            | Predictions::Hits => elementwise(y_true, y_pred),
            _ => self.along_class_axis(y_true, y_pred)?,
        };
        let shapes = shapes
            .ok_or_else(|| Error::Shapes { y_true: y_true.to_vec(), y_pred: y_pred.to_vec() })?;
        if let Some(weights) = sample_weight {
            let fits =
                |(axis, &len): (usize, &usize)| len == 1 || shapes.rows.get(axis) == Some(&len);
            if !weights.iter().enumerate().all(fits) {
                let (sample_weight, rows) = (weights.to_vec(), shapes.rows.to_vec());
                return Err(Error::WeightShape { sample_weight, rows });
            }
        }
        Ok(shapes)
    }

    fn along_class_axis(
        &self,
        y_true: &[usize],
        y_pred: &[usize],
    ) -> Result<Option<Shapes>, Error> {
        let given = self.options.axis;
        let axis =
            if given < 0 { y_pred.len().checked_add_signed(given) } else { Some(given as usize) };
        let Some(axis) = axis.filter(|&axis| axis < y_pred.len()) else {
            return Err(Error::Axis { axis: given, y_pred: y_pred.to_vec() });
        };

        let listed = self.classes.as_ref().and_then(Classes::count);
        let (columns, fewest) = match (self.options.predictions, listed) {
            (Predictions::Verdicts, _) if y_pred[axis] != self.verdict_columns() => {
                return Ok(None);
            }
            (Predictions::Verdicts, Some(count)) => (count, 2),
            (Predictions::SortedIds | Predictions::Ranked, _) => (y_pred[axis], 1),
            _ => (y_pred[axis], 2),
        };
        if columns < fewest {
            let (y_true, y_pred) = (y_true.to_vec(), y_pred.to_vec());
            return Err(Error::TooFewClasses { y_true, y_pred, columns });
        }

        let (before, after) = (&y_pred[..axis], &y_pred[axis + 1..]);
        let rows: Axes<usize> = before.iter().chain(after).copied().collect();
        let true_columns = if self.options.labels == Labels::OneHot { columns } else { 1 };
        let true_class_axis = if y_true.iter().eq(before.iter().chain([&true_columns]).chain(after))
        {
            Some(axis)
        } else if self.options.labels == Labels::Ids && *y_true == *rows {
            None
        } else {
            return Ok(None);
        };

        if columns > MAX_CLASSES {
            return Err(Error::TooManyClasses(columns));
        }
        if self.options.predictions != Predictions::Ranked {
            if let Some(classes) = listed.filter(|&classes| classes != columns) {
                return Err(Error::ClassCount { columns, classes });
            }
            self.check_confusion_size(columns)?;
        }
        Ok(Some(Shapes { rows, true_class_axis, pred_class_axis: Some(axis) }))
    }
}

/// Each element is a row, once a trailing axis of length 1 is dropped from either side or both.
fn elementwise(y_true: &[usize], y_pred: &[usize]) -> Option<Shapes> {
    let rows = if y_true == y_pred {
        y_true.strip_suffix(&[1]).filter(|rows| !rows.is_empty()).unwrap_or(y_true)
    } else if y_true.strip_suffix(&[1]) == Some(y_pred) {
        y_pred
    } else {
        y_pred.strip_suffix(&[1]).filter(|&rows| rows == y_true)?
    };
    Some(Shapes { rows: Axes::from_slice(rows), true_class_axis: None, pred_class_axis: None })
}
