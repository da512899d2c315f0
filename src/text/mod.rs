//! Text as numbers, for the Python package: labels as codes, and row ids as keys to join on.

mod keys;
mod known;
mod matching;
mod numbering;
mod order;

pub(crate) use keys::{digest, write_keys};
pub(crate) use known::{UNKNOWN, look_up};
pub(crate) use matching::match_keys;
pub(crate) use numbering::Numbering;
pub(crate) use order::sorted_order;

/// Values in one task. They and their results stay in L2, and a `u16` tells them apart.
const CHUNK: usize = 1 << 16;

/// Spreads every bit of `key` over all 64, and maps no two keys to one: SplitMix64's finalizer.
pub(crate) fn mix(key: i64) -> u64 {
    let mut bits = (key as u64).wrapping_add(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

/// The same in every process, so that keys from several workers compare.
pub(crate) fn hash(text: &[u8]) -> u64 {
    use std::hash::BuildHasher;
    foldhash::quality::FixedState::default().hash_one(text)
}
