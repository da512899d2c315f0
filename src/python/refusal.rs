//! Errors as data, so that the Python layer can write the sentence in the caller's own names.

use pyo3::exceptions::{PyKeyboardInterrupt, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};

use crate::{Error, Fault, MAX_CLASSES, MAX_CONFUSION_CLASSES};

pyo3::create_exception!(hitrate._core, Refusal, PyValueError);

/// One of a refusal's details.
#[derive(IntoPyObject)]
pub(super) enum Fact {
    Number(i128),
    Text(String),
    Index(Vec<usize>),
}

impl Fact {
    pub fn text(value: impl ToString) -> Self {
        Self::Text(value.to_string())
    }

    pub fn count(value: usize) -> Self {
        Self::Number(value as i128)
    }
}

/// A `Refusal` whose `args` are the kind and a dict of these details.
pub(super) fn refusal(kind: &str, facts: Vec<(&str, Fact)>) -> PyErr {
    Python::attach(|py| {
        let details = PyDict::new(py);
        match facts.into_iter().try_for_each(|(name, fact)| details.set_item(name, fact)) {
            Ok(()) => Refusal::new_err((kind.to_owned(), details.unbind())),
            Err(error) => error,
        }
    })
}

/// A refusal that has only its cause to tell.
pub(super) fn because(kind: &str, cause: impl ToString) -> PyErr {
    refusal(kind, vec![("cause", Fact::text(cause))])
}

/// Adds to a refusal's details which of several models it is about.
pub(super) fn of_model(model: usize, error: PyErr) -> PyErr {
    Python::attach(|py| {
        if !error.is_instance_of::<Refusal>(py) {
            return error;
        }
        let details = error.value(py).getattr("args").and_then(|args| args.get_item(1));
        details.and_then(|details| details.set_item("model", model)).err().unwrap_or(error)
    })
}

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        let count = Fact::count;
        match error {
            Error::Value { argument, row, value, fault } => {
                let mut facts = vec![
                    ("argument", Fact::text(argument)),
                    ("row", Fact::Index(row)),
                    ("value", Fact::Text(value)),
                    ("fault", Fact::text(fault)),
                ];
                if let Fault::OutOfRange(classes) = fault {
                    facts.push(("classes", count(classes)));
                }
                refusal(fault.name_and_phrase().0, facts)
            }
            Error::Axis { axis, .. } => refusal("axis", vec![("axis", Fact::Number(axis as i128))]),
            Error::Shapes { .. } => refusal("shapes", vec![]),
            Error::WeightShape { rows, .. } => {
                refusal("weight_shape", vec![("rows", Fact::Index(rows))])
            }
            Error::TooFewClasses { columns, .. } => {
                refusal("too_few_classes", vec![("columns", count(columns))])
            }
            Error::TooManyClasses(columns) => {
                let facts = vec![("columns", count(columns)), ("limit", count(MAX_CLASSES))];
                refusal("too_many_classes", facts)
            }
            Error::TooManyForConfusion(classes) => {
                let limit = count(MAX_CONFUSION_CLASSES);
                refusal(
                    "too_many_for_confusion",
                    vec![("classes", count(classes)), ("limit", limit)],
                )
            }
            Error::ClassCount { columns, classes } => refusal(
                "class_count",
                vec![("columns", count(columns)), ("classes", count(classes))],
            ),
            Error::Model { model, error } => of_model(model, (*error).into()),
            Error::Tally(cause) => because("tally", cause),
            Error::Options(cause) | Error::View(cause) => because("options", cause),
            Error::Interrupted => PyKeyboardInterrupt::new_err(()),
        }
    }
}

/// For each kind of bad value, a noun phrase for what the argument has.
pub(super) fn faults(py: Python<'_>) -> PyResult<Bound<'_, PyDict>> {
    [
        Fault::NotAnId,
        Fault::OutOfRange(0),
        Fault::UnknownClass,
        Fault::NegativeId,
        Fault::IdTooLarge,
        Fault::NoClass,
        Fault::NanLabel,
        Fault::NotZeroOrOne,
        Fault::MultiLabel,
        Fault::BadWeight,
        Fault::NotAProbability,
        Fault::NotADistribution,
        Fault::SoftLabel,
        Fault::NotAGroup,
        Fault::NotAHit,
        Fault::IgnoredByOne,
    ]
    .map(Fault::name_and_phrase)
    .into_py_dict(py)
}
