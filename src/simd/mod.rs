//! What every vector loop shares.

mod isa;

pub use isa::Isa;
