//! Student's t distribution, at any positive number of degrees of freedom.

use pyo3::prelude::*;
use statrs::distribution::{ContinuousCDF, StudentsT};

/// Beyond this, statrs loses more digits than further degrees of freedom would change.
const MOST_FREEDOM: f64 = 1e7;
/// The square of a larger `t` may overflow.
const LARGEST_T: f64 = 1e140;

/// The chance of a value above `t`, or NaN if there is no such distribution.
#[pyfunction]
pub(super) fn student_tail(t: f64, freedom: f64) -> f64 {
    match StudentsT::new(0.0, 1.0, freedom.clamp(0.0, MOST_FREEDOM)) {
        Ok(distribution) if !t.is_nan() => distribution.sf(t.clamp(-LARGEST_T, LARGEST_T)),
        _ => f64::NAN,
    }
}

/// The `t` that has this `tail`, which is below one half. statrs's own inverse is wrong in the
/// third digit at a million degrees of freedom, so this bisects the bits of `t`.
#[pyfunction]
pub(super) fn student_quantile(tail: f64, freedom: f64) -> f64 {
    let least = student_tail(LARGEST_T, freedom);
    if least.is_nan() || least > tail {
        return least + f64::INFINITY;
    }
    let (mut low, mut high) = (0, LARGEST_T.to_bits());
    while high - low > 1 {
        let middle = u64::midpoint(low, high);
        *if student_tail(f64::from_bits(middle), freedom) > tail { &mut low } else { &mut high } =
            middle;
    }
    f64::from_bits(high)
}
