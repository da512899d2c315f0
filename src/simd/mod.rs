//! What every vector loop shares.

mod bits;
mod buffer;
mod isa;
mod lane;
mod pages;

pub(crate) use bits::{Span, WORD, Word, bits, count_ones, equal, equal_to, has_bit, set_bits};
pub(crate) use buffer::{Buffer, LINE};
pub use isa::Isa;
pub(crate) use lane::{Lane, Lanes, Mask, load, store, to_lanes};
pub(crate) use pages::table;
