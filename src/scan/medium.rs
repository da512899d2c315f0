//! Ranks in rows of a few vectors: count what is ahead of the label in the whole of each row.
//!
//! Nothing is transposed, as short rows are, and nothing is skipped, as in long ones. So a miss
//! takes the same branches as a hit.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::keys::Keys;
use super::{Ranking, Scan, ahead};

/// The rows must be contiguous, and have from one vector to [`ahead::MAX_BYTES`] bytes.
#[inline(never)]
pub(super) fn ranks<K: Keys>(keys: K, scan: Scan<'_>, ranking: Ranking<'_>) {
    dispatch!(scan.level, simd => ranks_with(simd, keys, scan, ranking));
}

#[cfg_attr(optimized, inline(always))]
fn ranks_with<S: Simd, K: Keys>(simd: S, keys: K, scan: Scan<'_>, ranking: Ranking<'_>) {
    let Scan { operand, rows, out, .. } = scan;
    let (size, classes, bytes) = (size_of::<K::Lane>(), operand.columns.len, operand.bytes);
    assert!(operand.has_contiguous_rows());
    assert!((K::Vector::<S>::LEN..=ahead::MAX_BYTES / size).contains(&classes));
    let ties = if ranking.optimistic { 0 } else { usize::MAX };
    for run in operand.runs(rows) {
        let mut pieces = operand.pieces(run, 1);
        while let Some(piece) = pieces.next() {
            pieces.fetch_rest();
            let (labels, mut offset) = (&ranking.labels[piece.in_block()], piece.offset);
            for (&label, rank) in labels.iter().zip(&mut out.ranks[piece.in_block()]) {
                let scores = &bytes[offset..][..classes * size];
                let label = (label as u32 as usize).min(classes - 1);
                let target = bytemuck::pod_read_unaligned(&scores[label * size..][..size]);
                *rank = ahead::count(simd, keys, scores, target, [label & ties, 0]);
                offset = offset.wrapping_add_signed(piece.stride);
            }
        }
    }
}
