//! Borrowed arrays, and reading them in place as rows.

mod element;
mod lookahead;
mod operand;
mod view;

pub use element::{DType, Element, MAX_FLOAT_ID};
pub(crate) use element::{Flag, NOT_AN_ID};
pub(crate) use lookahead::{LINE, Lookahead, STREAMS, prefetch};
pub(crate) use operand::{Operand, Run, step};
pub(crate) use view::Axes;
pub use view::View;
#[cfg(feature = "python")]
pub(crate) use view::reach;
