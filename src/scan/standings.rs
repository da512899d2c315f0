//! The [`Standing`] of a block's rows, kept in arrays between one few planes and the next.

use fearless_simd::prelude::*;

use super::keys::Keys;
use super::standing::{Goal, ONE_HOT, Standing};
use crate::simd::{Buffer, LINE, Lane, WORD, load, store};

/// A scan touches only the arrays that its goal needs.
pub(super) struct Standings<'a, K: Keys> {
    /// A NaN stays here, whether or not a maximum would keep it.
    top: &'a mut [K::Key],
    pub first: &'a mut [K::Lane],
    pub target: &'a mut [K::Key],
    pub tie_limit: &'a mut [K::Lane],
    pub ahead: &'a mut [K::Lane],
    second: &'a mut [K::Key],
    low: &'a mut [K::Key],
}

impl<'a, K: Keys> Standings<'a, K> {
    /// Lays arrays for `rows` rows over `buffer`, followed by `extra` lanes for the kernel's use.
    #[cfg_attr(optimized, inline(always))]
    pub fn over(buffer: &'a mut Buffer, rows: usize, extra: usize) -> (Self, &'a mut [K::Lane]) {
        // The odd line keeps the arrays from falling on the same sets of a cache.
        let len = rows.next_multiple_of(WORD) + LINE / size_of::<K::Lane>();
        let (arrays, rest) = buffer.elements::<K::Lane>(7 * len + extra).split_at_mut(7 * len);
        let mut arrays = arrays.chunks_exact_mut(len);
        let [top, first, target, tie_limit, ahead, second, low] =
            std::array::from_fn(|_| arrays.next().expect("there is room for each"));
        let [top, target, second, low] = [top, target, second, low].map(bytemuck::cast_slice_mut);
        (Self { top, first, target, tie_limit, ahead, second, low }.into_part(0, len), rest)
    }

    /// The standings of `len` rows from `start`.
    #[cfg_attr(optimized, inline(always))]
    pub fn part(&mut self, start: usize, len: usize) -> Standings<'_, K> {
        let Self { top, first, target, tie_limit, ahead, second, low } = self;
        Standings::<K> { top, first, target, tie_limit, ahead, second, low }.into_part(start, len)
    }

    /// The standings of each cache line's rows.
    #[cfg_attr(optimized, inline(always))]
    pub fn lines(&mut self) -> impl Iterator<Item = Standings<'_, K>> {
        let (rows, Self { top, first, target, tie_limit, ahead, second, low }) =
            (LINE / size_of::<K::Lane>(), self);
        let keys = (top.chunks_exact_mut(rows).zip(target.chunks_exact_mut(rows)))
            .zip(second.chunks_exact_mut(rows).zip(low.chunks_exact_mut(rows)));
        let lanes = (first.chunks_exact_mut(rows).zip(tie_limit.chunks_exact_mut(rows)))
            .zip(ahead.chunks_exact_mut(rows));
        keys.zip(lanes).map(
            #[cfg_attr(optimized, inline(always))]
            |(((top, target), (second, low)), ((first, tie_limit), ahead))| Standings {
                top,
                first,
                target,
                tie_limit,
                ahead,
                second,
                low,
            },
        )
    }

    /// Lengths that are visibly equal share one bounds check.
    #[cfg_attr(optimized, inline(always))]
    fn into_part(self, start: usize, len: usize) -> Self {
        Self {
            top: &mut self.top[start..][..len],
            first: &mut self.first[start..][..len],
            target: &mut self.target[start..][..len],
            tie_limit: &mut self.tie_limit[start..][..len],
            ahead: &mut self.ahead[start..][..len],
            second: &mut self.second[start..][..len],
            low: &mut self.low[start..][..len],
        }
    }

    /// The vector of rows from `row`, whose next class is `class`.
    #[cfg_attr(optimized, inline(always))]
    pub fn load<S: Simd, const GOAL: Goal>(
        &self,
        simd: S,
        keys: K,
        row: usize,
        class: usize,
    ) -> Standing<S, K, GOAL> {
        let mut standing = Standing::<S, K, GOAL>::new(simd);
        standing.class += K::Lane::of(class as i64);
        let top = load(simd, self.top, row);
        standing.nans = keys.nans::<S>(top);
        // Storing back what was loaded, but for the NaNs, would become a slow masked store.
        if Standing::<S, K, GOAL>::KEEPS_TOP {
            standing.top = top;
        }
        if Standing::<S, K, GOAL>::FINDS_BEST {
            standing.first = load(simd, self.first, row);
        }
        if Standing::<S, K, GOAL>::FINDS_RANK {
            standing.target = load(simd, self.target, row);
            standing.tie_limit = load(simd, self.tie_limit, row);
            standing.ahead = load(simd, self.ahead, row);
        }
        if GOAL == ONE_HOT {
            standing.second = load(simd, self.second, row);
            standing.low = load(simd, self.low, row);
        }
        standing
    }

    #[cfg_attr(optimized, inline(always))]
    pub fn store<S: Simd, const GOAL: Goal>(
        &mut self,
        row: usize,
        standing: &Standing<S, K, GOAL>,
    ) {
        let mut top = standing.top;
        if let Some(nan) = K::UNORDERED {
            top = replace_where(standing.nans, top, nan);
        }
        store(top, self.top, row);
        if Standing::<S, K, GOAL>::FINDS_BEST {
            store(standing.first, self.first, row);
        }
        if Standing::<S, K, GOAL>::FINDS_RANK {
            store(standing.ahead, self.ahead, row);
        }
        if GOAL == ONE_HOT {
            store(standing.second, self.second, row);
            store(standing.low, self.low, row);
        }
    }
}

#[cfg_attr(optimized, inline(always))]
fn replace_where<S: Simd, V: SimdBase<S>>(mask: V::Mask, vector: V, with: V::Element) -> V {
    mask.select(V::splat(vector.token(), with), vector)
}
