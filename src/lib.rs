//! Exact classification accuracy at the speed of memory.
//!
//! A *row* has a label `t` and scores `s[0..C)`. It is a hit at `k` when it has no NaN and fewer
//! than `k` scores come before the label's:
//!
//! ```text
//! rank = count(s[j] > s[t]) + count(s[j] == s[t] and j < t)
//! ```
//!
//! Describe the arrays with [`View`]s, say what to count with a [`Rule`], and add up the
//! [`Tally`] of each [`Batch`]:
//!
//! ```
//! use hitrate::{Batch, Options, Rule, View};
//!
//! let labels: [u8; 2] = [2, 1];
//! let scores: [f32; 6] = [0.1, 0.9, 0.8, 0.05, 0.95, 0.0];
//! let batch = Batch::new(View::new(&labels, &[2])?, View::new(&scores, &[2, 3])?);
//!
//! let rule = Rule::new(Options { k: vec![1, 2], ..Options::default() })?;
//! assert_eq!(rule.tally(&batch)?.accuracies(), [0.5, 1.0]);
//! assert_eq!(rule.hits(&batch)?, [0.0, 1.0]);
//! # Ok::<(), hitrate::Error>(())
//! ```
//!
//! A [`Job`] on an [`Engine`] does the same with a choice of threads and instruction set, and can
//! be interrupted. [`Job::run`] also gives results for each row, sample and group, and
//! [`Options::loss`] adds the loss and the calibration. A [`PairedJob`] compares two models on the
//! same labels, and a [`JointJob`] any number.

mod array;
mod count;
mod error;
mod job;
mod judge;
#[cfg(feature = "python")]
mod python;
mod rule;
mod scan;
mod simd;
mod softmax;
#[cfg(any(feature = "python", test))]
#[cfg_attr(not(feature = "python"), expect(unused_imports, reason = "only its tests use it"))]
mod text;

pub use array::{DType, Element, MAX_FLOAT_ID, View};
pub use count::{
    Amount, Bin, LossSums, MAX_GROUPS, Pair, Pairs, PerClass, PerSample, Quantity, SampleSums,
    Sampled, Spreads, Sum, Tally,
};
pub use error::{Argument, Error, Fault};
pub use half::{bf16, f16};
pub use job::{Batch, Engine, Found, Job, Joint, JointJob, Order, PairedHits, PairedJob, Wanted};
pub use rule::{
    Detail, IGNORED, IGNORED_PREDICTION, Labels, Loss, MAX_BINS, MAX_CLASS_ID, MAX_CLASSES,
    MAX_CONFUSION_CLASSES, MAX_WEIGHT, NO_CLASS, Options, Predictions, Rule, Scale, Ties,
};
pub use simd::Isa;
