//! From verdicts to counts that add up.

mod counter;
mod histogram;
mod layout;
mod pairs;
mod runs;
mod square;
mod sum;
mod table;
mod tally;
mod weigh;

pub(crate) use counter::Counter;
pub use pairs::{Pair, Pairs, PerClass};
pub use sum::Sum;
pub use tally::{Amount, Tally};
