//! Sums over short rows, or with the class axis outside, where each lane has a row of its own.
//!
//! ```text
//! for each word of rows, and each few classes:
//!     copy them into a tile, unless the whole part is in one
//!     for each quad of rows, and each class: add its terms, and fetch as much of the next part
//! ```

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::math::Real;
use super::quad::Quad;
use super::sweep::{Pass, Sweep};
use super::terms::{Terms, carry};
use super::tile::{self, Tile};
use crate::array::Cache;
use crate::simd::WORD;

/// The classes that are added up between two carries.
const ROUND: usize = 8;

#[inline(never)]
pub(super) fn add_up<F: Real, T: Terms<F, N, K>, const N: usize, const K: usize>(
    sweep: &mut Sweep<'_>,
    pass: Pass<'_, F, N, K>,
) {
    dispatch!(sweep.level, simd => add_up_with::<_, F, T, N, K>(simd, sweep, pass));
}

#[cfg_attr(optimized, inline(always))]
fn add_up_with<S: Simd, F: Real, T: Terms<F, N, K>, const N: usize, const K: usize>(
    simd: S,
    sweep: &mut Sweep<'_>,
    Pass { sides, part, wanted, mut sums }: Pass<'_, F, N, K>,
) {
    assert!(part.rows.start.is_multiple_of(WORD));
    let operands = sides.each_ref().map(|side| side.operand);
    let (tiles, tops) = (sides.each_ref().map(|it| it.tile), sides.each_ref().map(|it| &*it.tops));
    let (classes, step) = (operands[0].columns.len, Quad::<S, F>::LEN);
    // Each row's sums wait in `sums` and here between one tile and the next.
    let mut recents = [[F::of(0.0); WORD]; K];
    let (zero, sizes) = (Quad::splat(simd, F::of(0.0)), operands.map(|each| each.dtype.size()));
    let plane_len = if part.is_tiled { sweep.tile(&part.rows, classes).plane_len() } else { WORD };
    let mut ahead = [[0; tile::CLASSES]; N];
    for start in part.rows.clone().step_by(WORD).filter(|start| wanted[start / WORD] != 0) {
        let len = WORD.min(part.rows.end - start);
        for first in (0..classes).step_by(tile::CLASSES) {
            let rows = sweep.in_job(&(start..start + len));
            let tile = Tile { rows, classes: first..classes.min(first + tile::CLASSES) };
            let (count, mut fetches) = (tile.classes.len(), [false; N]);
            for at in 0..N {
                fetches[at] = sweep.share_out(operands[at], &part, &tile, &mut ahead[at]);
            }
            let mut planes = tiles;
            for (at, room) in sweep.room.widened.iter_mut().enumerate().take(N) {
                planes[at] = if part.is_tiled {
                    &tiles[at][first * plane_len + start - part.rows.start..]
                } else {
                    let (room, raw) = (room.elements(tile.room()), &mut sweep.room.raw);
                    tile.read(sweep.level, sweep.pacer, operands[at], room, raw)
                };
            }
            for row in sweep.pacer.paced(0..len.div_ceil(step), 4 * count * T::EFFORT) {
                // The remainder changes nothing, but shows that the quad lies in the word.
                let row = row * step % WORD;
                let (mut recent, mut top) = ([zero; K], [zero; N]);
                for at in 0..N {
                    top[at] = Quad::load(simd, tops[at], start + row);
                }
                if first > 0 {
                    for at in 0..K {
                        recent[at] = Quad::load(simd, &recents[at], row);
                    }
                }
                for round in (0..count).step_by(ROUND) {
                    for class in round..count.min(round + ROUND) {
                        let mut scores = top;
                        for at in 0..N {
                            scores[at] = Quad::load(simd, planes[at], class * plane_len + row);
                            if fetches[at] {
                                let address = ahead[at][class % tile::CLASSES];
                                let address = address.wrapping_add(row * sizes[at]);
                                Quad::<S, F>::fetch(Cache::L2, address, sizes[at]);
                            }
                        }
                        let terms = T::of(scores, top);
                        for at in 0..K {
                            recent[at] = if T::SQUARED[at] {
                                terms[at].mul_add(terms[at], recent[at])
                            } else {
                                recent[at] + terms[at]
                            };
                        }
                    }
                    // The totals stay in memory, which leaves the registers to the terms.
                    for (sums, recent) in sums.iter_mut().zip(&mut recent) {
                        let mut total = std::mem::replace(recent, zero);
                        if first + round > 0 {
                            (total, *recent) = (Quad::load(simd, sums, start + row), total);
                            carry(&mut total, recent);
                        }
                        total.store(sums, start + row);
                    }
                }
                if tile.classes.end < classes {
                    for at in 0..K {
                        recent[at].store(&mut recents[at], row);
                    }
                }
            }
        }
    }
}
