//! Counts the scores in part of a row that rank ahead of the label's, without a branch.
//!
//! ```text
//! for each vector of keys s:
//!     ahead += s > target, or s == target where the column is below the label
//! ```

use fearless_simd::prelude::*;

use super::Found;
use super::keys::Keys;
use crate::simd::{Lane, Lanes, load_bytes, to_lanes};

/// The most bytes that are counted at a time. Up to here, that beats skimming for rivals first.
pub(super) const MAX_BYTES: usize = 2048;

/// Bytes of all ones, and then as many zeros. Loaded from the right place, they are a mask of the
/// columns below any one, in lanes of any width, for no arithmetic.
static STEP: [u8; 2 * MAX_BYTES] = {
    let mut bytes = [0; 2 * MAX_BYTES];
    let mut at = 0;
    while at < MAX_BYTES {
        bytes[at] = u8::MAX;
        at += 1;
    }
    bytes
};

/// How many of `scores` rank ahead of `target`, or [`Found::MISS`] if one is a NaN.
///
/// The first `tie_limit` of them win a tie. The first `seen` are left out.
#[cfg_attr(optimized, inline(always))]
pub(super) fn count<S: Simd, K: Keys>(
    simd: S,
    keys: K,
    scores: &[u8],
    target: K::Lane,
    [tie_limit, seen]: [usize; 2],
) -> i32 {
    let target = Lanes::<S, K::Lane>::splat(simd, target);
    match keys.shortcut::<S>(target) {
        Some([flip, bar]) => count_where(
            simd,
            keys,
            scores,
            [tie_limit, seen],
            #[cfg_attr(optimized, inline(always))]
            |bits, ties| to_lanes::<S, K::Lane>((bits ^ flip).simd_gt(bar + ties)),
        ),
        None => {
            let target = keys.of::<S>(target);
            count_where(
                simd,
                keys,
                scores,
                [tie_limit, seen],
                #[cfg_attr(optimized, inline(always))]
                |bits, ties| keys.beats::<S>(keys.of::<S>(bits), target, ties),
            )
        }
    }
}

/// `is_ahead` takes bits and where they win a tie. It and its result are -1 for true.
#[cfg_attr(optimized, inline(always))]
fn count_where<S: Simd, K: Keys>(
    simd: S,
    keys: K,
    scores: &[u8],
    [tie_limit, seen]: [usize; 2],
    is_ahead: impl Fn(Lanes<S, K::Lane>, Lanes<S, K::Lane>) -> Lanes<S, K::Lane>,
) -> i32 {
    let (size, len) = (size_of::<K::Lane>(), scores.len());
    let width = Lanes::<S, K::Lane>::LEN * size;
    const { assert!(MAX_BYTES / 16 <= u8::MAX as usize, "a byte counts a lane's scores") };
    assert!(width <= len && len <= MAX_BYTES);
    let below = |bytes: usize| &STEP[MAX_BYTES - bytes.min(MAX_BYTES)..][..len];
    let ties = below(tie_limit * size);

    // The last vector ends with the scores, and so may overlap the one before it.
    let whole = seen * size..len - 1 - (len - 1 - seen * size) % width;
    let (last, counted) = (len - width, below(whole.end));
    let bits = load_bytes::<S, K::Lane>(simd, &scores[last..]);
    let mut watch = keys.watch::<S>(SimdBase::splat(simd, K::Lane::of(0)), bits);
    let mut behind = is_ahead(bits, load_bytes::<S, K::Lane>(simd, &ties[last..]))
        & !load_bytes::<S, K::Lane>(simd, &counted[last..]);
    for (bits, ties) in
        scores[whole.clone()].chunks_exact(width).zip(ties[whole].chunks_exact(width))
    {
        let bits = load_bytes::<S, K::Lane>(simd, bits);
        behind += is_ahead(bits, load_bytes::<S, K::Lane>(simd, ties));
        watch = keys.watch::<S>(watch, bits);
    }
    let ahead = Lanes::<S, K::Lane>::splat(simd, K::Lane::of(0)) - behind;
    // Each lane's count fits a byte, and most processors add up bytes in fewer steps.
    let bytes: &[u8] = bytemuck::cast_slice(ahead.as_slice());
    let ahead: u32 = bytes.iter().map(|&byte| u32::from(byte)).sum();
    if keys.saw_nan::<S>(watch) { Found::MISS } else { ahead as i32 }
}
