//! A floating-point sum that keeps what rounding would lose.

use std::ops::AddAssign;

/// A compensated sum, whose error does not grow with the number of terms.
///
/// This is what makes weighted results agree for any batching. Whole numbers add exactly.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sum {
    /// The plain floating-point sum.
    pub rounded: f64,
    /// What the roundings of `rounded` left out.
    pub error: f64,
}

impl Sum {
    /// The nearest `f64`.
    pub fn value(self) -> f64 {
        self.rounded + self.error
    }
}

impl From<f64> for Sum {
    fn from(rounded: f64) -> Self {
        Self { rounded, error: 0.0 }
    }
}

impl AddAssign<f64> for Sum {
    /// Knuth's two-sum.
    #[cfg_attr(optimized, inline(always))]
    fn add_assign(&mut self, term: f64) {
        let rounded = self.rounded + term;
        let kept = rounded - self.rounded;
        self.error += (self.rounded - (rounded - kept)) + (term - kept);
        self.rounded = rounded;
    }
}

impl AddAssign for Sum {
    #[cfg_attr(optimized, inline(always))]
    fn add_assign(&mut self, other: Self) {
        *self += other.rounded;
        self.error += other.error;
    }
}

impl std::iter::Sum for Sum {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        let mut total = Self::default();
        terms.for_each(|term| total += term);
        total
    }
}
