//! From verdicts to counts that add up.

mod agreement;
mod counter;
mod groups;
mod histogram;
mod layout;
mod loss;
mod margins;
mod pairs;
mod runs;
mod sampler;
mod samples;
mod spreads;
mod square;
mod sum;
mod table;
mod tally;
mod weigh;

pub(crate) use agreement::agreement;
pub(crate) use counter::Counter;
pub use groups::MAX_GROUPS;
pub(crate) use groups::{GroupCounter, Groups};
pub use loss::{Bin, LossSums};
pub use pairs::{Pair, Pairs, PerClass};
pub use sampler::{PerSample, Sampled};
pub(crate) use sampler::{SamplePlan, Sampler};
pub use samples::SampleSums;
pub(crate) use samples::{Sampling, Term};
pub use spreads::{Quantity, Spreads};
pub use sum::Sum;
pub use tally::{Amount, Tally};
pub(crate) use weigh::weighted_sum;
