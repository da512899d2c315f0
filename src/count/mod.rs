//! From verdicts to counts that add up.

mod counter;
mod sum;
mod tally;

pub(crate) use counter::Counter;
pub use sum::Sum;
pub use tally::{Amount, Pair, Tally};
