//! Borrowed arrays, and reading them in place as rows.

mod column;
mod element;
mod lookahead;
mod operand;
mod pacer;
mod pick;
mod strip;
mod view;

pub(crate) use column::Converted;
pub use element::{DType, Element, MAX_FLOAT_ID};
pub(crate) use element::{Flag, NOT_AN_ID};
pub(crate) use lookahead::{Cache, Lookahead, Pieces, STREAMS, prefetch};
pub(crate) use operand::{Operand, Run};
pub(crate) use pacer::Pacer;
pub(crate) use pick::PICKED_ROWS;
pub(crate) use strip::Strip;
pub(crate) use view::Axes;
pub use view::View;
#[cfg(feature = "python")]
pub(crate) use view::reach;
