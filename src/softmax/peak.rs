//! A chunk of a long row as floats, and the largest score of the row so far.
//!
//! Each lane keeps its own largest score, and the first quad that had it. That takes no branch and
//! no step across lanes. Floats of 16 bits are widened in the same loop.

use fearless_simd::prelude::*;

use super::math::Real;
use super::quad::{Quad, Vector, four};
use crate::array::{Pacer, Strip};
use crate::simd::{Buffer, widen_bf16, widen_f16, widens_f16};
use crate::{DType, NO_CLASS};

/// Classes of one row that follow each other. They fill a quad at least.
#[derive(Clone, Copy)]
pub(super) struct Chunk<'a> {
    /// From its first class on.
    pub scores: Strip<'a>,
    pub dtype: DType,
    pub first: usize,
    pub len: usize,
}

impl<'a> Chunk<'a> {
    /// Its scores: in place if that can be, and otherwise in `room`.
    #[cfg_attr(optimized, inline(always))]
    pub fn read<S: Simd, F: Real>(self, simd: S, pacer: &Pacer, room: &'a mut Buffer) -> &'a [F] {
        self.scores.in_place(self.dtype, self.len).unwrap_or_else(|| {
            let room = room.elements(self.len);
            self.scores.convert(self.dtype, simd.level(), pacer, room);
            room
        })
    }
}

/// How a row stands after some of its chunks.
#[derive(Clone, Copy)]
pub(super) struct Peak<F> {
    /// The largest score, which may be any if there was a NaN, and the first class that has it.
    pub top: F,
    class: usize,
    has_nan: bool,
}

impl<F: Real> Peak<F> {
    #[cfg_attr(optimized, inline(always))]
    pub fn new() -> Self {
        Self { top: F::of(f64::NEG_INFINITY), class: 0, has_nan: false }
    }

    /// Takes in the next chunk, and returns its scores as [`Chunk::read`] does.
    #[cfg_attr(optimized, inline(always))]
    pub fn read<'a, S: Simd>(
        &mut self,
        simd: S,
        pacer: &Pacer,
        chunk: Chunk<'a>,
        room: &'a mut Buffer,
    ) -> &'a [F] {
        let mut lanes = LanePeaks::<S, F>::new(simd);
        let halves = chunk.scores.contiguous(2).get(..2 * chunk.len);
        let scores = match (chunk.dtype, halves.filter(|_| F::DTYPE == DType::F32)) {
            (DType::BF16, Some(halves)) => lanes.widen_and_see::<true>(halves, room),
            (DType::F16, Some(halves)) if widens_f16(simd) => {
                lanes.widen_and_see::<false>(halves, room)
            }
            _ => lanes.see_all(chunk.read(simd, pacer, room)),
        };
        if lanes.sum.is_nan().any_true() {
            self.has_nan |= scores.iter().fold(false, |any, &score| any | score.into().is_nan());
        }
        let top = lanes.tops.reduce_max();
        if top.into() > self.top.into() {
            (self.top, self.class) = (top, chunk.first + lanes.find(top, scores));
        }
        scores
    }

    /// The row's top and prediction, which are NaN and none if it has a NaN.
    #[cfg_attr(optimized, inline(always))]
    pub fn conclude(self) -> (F, i32) {
        if self.has_nan { (F::of(f64::NAN), NO_CLASS) } else { (self.top, self.class as i32) }
    }
}

/// How each lane stands after some quads of a chunk. The last quad ends with the chunk, and so may
/// overlap the one before it.
struct LanePeaks<S: Simd, F: Real> {
    tops: Vector<S, F>,
    /// The quads that came before each lane's top, and the quads so far.
    before_tops: Vector<S, F>,
    quads: Vector<S, F>,
    /// It is NaN if a score is, and otherwise only if infinities of both signs have met.
    sum: Vector<S, F>,
}

impl<S: Simd, F: Real> LanePeaks<S, F> {
    const STEP: usize = Quad::<S, F>::LEN;

    #[cfg_attr(optimized, inline(always))]
    fn new(simd: S) -> Self {
        let (zero, tops) =
            (SimdBase::splat(simd, F::of(0.0)), SimdBase::splat(simd, F::of(f64::NEG_INFINITY)));
        Self { tops, before_tops: zero, quads: zero, sum: zero }
    }

    #[cfg_attr(optimized, inline(always))]
    fn see(&mut self, Quad([a, b, c, d]): Quad<S, F>) {
        let largest = a.max(b).max(c.max(d));
        self.before_tops = largest.simd_gt(self.tops).select(self.quads, self.before_tops);
        self.tops = self.tops.max(largest);
        self.quads += F::of(1.0);
        self.sum += (a + b) + (c + d);
    }

    #[cfg_attr(optimized, inline(always))]
    fn see_all<'a>(&mut self, scores: &'a [F]) -> &'a [F] {
        let (simd, last) = (self.tops.token(), scores.len() - Self::STEP);
        for quad in scores[..scores.len() - 1].chunks_exact(Self::STEP) {
            self.see(Quad::load(simd, quad, 0));
        }
        self.see(Quad::load(simd, scores, last));
        scores
    }

    /// For `bf16`s, or else `f16`s, and for lanes of `f32`.
    #[cfg_attr(optimized, inline(always))]
    fn widen_and_see<'a, const BF16: bool>(
        &mut self,
        halves: &[u8],
        room: &'a mut Buffer,
    ) -> &'a [F] {
        let (simd, len) = (self.tops.token(), halves.len() / 2);
        let (out, last) = (room.elements::<F>(len), len - Self::STEP);
        let quads = halves.chunks_exact(2 * Self::STEP);
        for (halves, out) in quads.zip(out[..len - 1].chunks_exact_mut(Self::STEP)) {
            self.see(widen::<S, F, BF16>(simd, halves, out));
        }
        self.see(widen::<S, F, BF16>(simd, &halves[2 * last..], &mut out[last..]));
        out
    }

    /// The first of the scores that is `top`, the largest of the lanes'.
    #[cfg_attr(optimized, inline(always))]
    fn find(&self, top: F, scores: &[F]) -> usize {
        let simd = self.tops.token();
        let before: f64 =
            self.tops.simd_eq(top).select(self.before_tops, self.quads).reduce_min().into();
        let start = (before as u32 as usize * Self::STEP).min(scores.len() - Self::STEP);
        let equal = Quad::load(simd, scores, start).equals(Quad::splat(simd, top)).bits();
        // Nothing is equal in a row that another thread has just overwritten.
        start + equal.trailing_zeros() as usize % Self::STEP
    }
}

/// The quad that `halves` start with, which it also writes to the start of `out`.
#[cfg_attr(optimized, inline(always))]
fn widen<S: Simd, F: Real, const BF16: bool>(simd: S, halves: &[u8], out: &mut [F]) -> Quad<S, F> {
    let width = 2 * S::f32s::LEN;
    let floats = if BF16 {
        let ([a, b], [c, d]) = (widen_bf16(simd, halves), widen_bf16(simd, &halves[2 * width..]));
        [a, b, c, d]
    } else {
        four!(at => widen_f16(simd, &halves[at * width..]))
    };
    let quad =
        Quad(four!(at => SimdBase::from_slice(simd, bytemuck::cast_slice(floats[at].as_slice()))));
    quad.store(out, 0);
    quad
}
