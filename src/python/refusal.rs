//! Errors in parts, so that the Python layer can add the fix that fits the caller.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::{Error, Fault};

pyo3::create_exception!(hitrate._core, Refusal, PyValueError);

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        let kind = match error {
            Error::Value { argument, row, value, fault } => {
                let parts = (name(fault), fault.to_string(), argument.to_string(), row, value);
                return Refusal::new_err(parts);
            }
            Error::Axis { .. } => "axis",
            Error::Shapes { .. } => "shapes",
            Error::WeightShape { .. } => "weight_shape",
            Error::TooFewClasses { .. } => "too_few_classes",
            Error::TooManyForConfusion(_) => "too_many_for_confusion",
            _ => return PyValueError::new_err(error.to_string()),
        };
        Refusal::new_err((kind, error.to_string()))
    }
}

fn name(fault: Fault) -> &'static str {
    match fault {
        Fault::NotAnId => "not_an_id",
        Fault::OutOfRange(_) => "out_of_range",
        Fault::UnknownClass => "unknown_class",
        Fault::NegativeId => "negative_id",
        Fault::IdTooLarge => "id_too_large",
        Fault::NoClass => "no_class",
        Fault::NanLabel => "nan_label",
        Fault::NotZeroOrOne => "not_zero_or_one",
        Fault::MultiLabel => "multi_label",
        Fault::BadWeight => "bad_weight",
        Fault::NotAProbability => "not_a_probability",
        Fault::NotAHit => "not_a_hit",
        Fault::IgnoredByOne => "ignored_by_one",
    }
}
