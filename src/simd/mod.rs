//! What every vector loop shares.

mod bits;
mod buffer;
mod extras;
mod group;
mod isa;
mod lane;
mod pages;

pub(crate) use bits::{Span, WORD, Word, bits, count_ones, equal, equal_to, has_bit, set_bits};
pub(crate) use buffer::{Buffer, LINE};
pub(crate) use extras::{fuses_multiply_add, widen_bf16, widen_f16, widens_f16};
pub(crate) use group::{Groups, Sequence, TILE_BYTES, level_for_groups, unrolled};
pub use isa::Isa;
pub(crate) use lane::{Lane, Lanes, Mask, load, load_bytes, store, to_lanes};
pub(crate) use pages::table;
