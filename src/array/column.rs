//! One number for each row of a block, in the type that a stage works in.
//!
//! This is the only loop that is compiled for every dtype, so the dtypes of the arguments never
//! multiply into copies of a stage.

use std::any::Any;
use std::ops::Range;

use bytemuck::Pod;
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::element::{Number, with_number};
use super::{DType, Operand, Pacer, Strip};
use crate::simd::{Buffer, WORD, Word, load, store, widen_f16, widens_f16};

/// Elements that are gathered at a time, where they do not lie side by side.
const PIECE: usize = 128;

/// A type that elements can be read as. Integers are ids, and floats are real numbers.
pub(crate) trait Converted: Pod {
    /// The bytes in the widest dtype that is ever converted to it.
    const WIDEST: usize;

    /// Whether elements of this dtype are read as they are.
    fn is_stored_as(dtype: DType) -> bool;
    fn convert<N: Number>(number: N) -> Self;
}

macro_rules! converted {
    ($($type:ty: $widest:literal, $stored:pat, |$number:ident: $N:ident| $value:expr;)*) => {
        $(impl Converted for $type {
            const WIDEST: usize = $widest;

            #[cfg_attr(optimized, inline(always))]
            fn is_stored_as(dtype: DType) -> bool {
                matches!(dtype, $stored)
            }

            #[cfg_attr(optimized, inline(always))]
            fn convert<$N: Number>($number: $N) -> Self {
                $value
            }
        })*
    };
}
converted! {
    i8: 1, DType::I8 | DType::U8, |number: N| number.id() as i8;
    i16: 2, DType::I16 | DType::U16, |number: N| number.id() as i16;
    i32: 8, DType::I32 | DType::U32, |number: N| number.short_id();
    i64: 8, DType::I64 | DType::U64, |number: N| number.id();
    f32: 4, DType::F32, |number: N| number.short_real();
    f64: 8, DType::F64, |number: N| number.real();
}

impl Operand<'_> {
    /// The first element of each of `rows`, in whole words: in place if that can be, and otherwise
    /// in `buffer`. Those past the last row mean nothing.
    #[inline]
    pub fn read<'a, T: Converted>(
        &'a self,
        level: Level,
        pacer: &Pacer,
        rows: Range<usize>,
        buffer: &'a mut Buffer,
    ) -> &'a [Word<T>] {
        self.in_place(level, pacer, rows.clone()).unwrap_or_else(|| {
            let words = buffer.words(rows.len());
            self.convert(level, pacer, rows, words.as_flattened_mut());
            words
        })
    }

    fn in_place<T: Converted>(
        &self,
        level: Level,
        pacer: &Pacer,
        rows: Range<usize>,
    ) -> Option<&[Word<T>]> {
        let are_bools = self.dtype == DType::Bool && T::is_stored_as(DType::U8);
        if !(T::is_stored_as(self.dtype) || are_bools) || !rows.len().is_multiple_of(WORD) {
            return None;
        }
        let run = self.runs(rows.clone()).next().filter(|run| run.len == rows.len())?;
        let bytes = self.down(run, 0).contiguous(size_of::<T>()).get(..run.len * size_of::<T>())?;
        if are_bools && !dispatch!(level, simd => are_zero_or_one(simd, pacer, bytes)) {
            return None;
        }
        bytemuck::try_cast_slice(bytes).ok()
    }

    /// Writes the first element of each of `rows` to the start of `out`.
    pub fn convert<T: Converted>(
        &self,
        level: Level,
        pacer: &Pacer,
        rows: Range<usize>,
        out: &mut [T],
    ) {
        for run in self.runs(rows) {
            self.down(run, 0).convert(self.dtype, level, pacer, &mut out[run.in_block()]);
        }
    }
}

impl<'a> Strip<'a> {
    /// The first `len` elements, if they can be read as they lie.
    #[cfg_attr(optimized, inline(always))]
    pub fn in_place<T: Converted>(self, dtype: DType, len: usize) -> Option<&'a [T]> {
        let bytes = self.contiguous(size_of::<T>()).get(..len * size_of::<T>())?;
        bytemuck::try_cast_slice(bytes).ok().filter(|_| T::is_stored_as(dtype))
    }

    /// Fills `out` from the first elements.
    #[inline(never)]
    pub fn convert<T: Converted>(self, dtype: DType, level: Level, pacer: &Pacer, out: &mut [T]) {
        with_number!(dtype, N => if const { size_of::<N>() <= T::WIDEST } {
            self.convert_from::<N, T>(level, pacer, out);
        } else {
            unreachable!("a stage chose a type that is too narrow");
        });
    }

    fn convert_from<N: Number, T: Converted>(self, level: Level, pacer: &Pacer, out: &mut [T]) {
        if let Some(bytes) = self.contiguous(size_of::<N>()).get(..out.len() * size_of::<N>()) {
            convert_bytes::<N, T>(level, pacer, bytes, out);
        } else if self.stride == 0 {
            out.fill(T::convert(self.read::<N>(0)));
        } else {
            let mut gathered = [N::zeroed(); PIECE];
            for (piece, out) in out.chunks_mut(PIECE).enumerate() {
                let gathered = &mut gathered[..out.len()];
                self.skip(piece * PIECE).gather(gathered);
                convert_bytes::<N, T>(level, pacer, bytemuck::cast_slice(gathered), out);
            }
        }
    }
}

/// NumPy's bools may hold any byte, but hardly ever do. Looking is quicker than converting.
#[cfg_attr(optimized, inline(always))]
fn are_zero_or_one<S: Simd>(simd: S, pacer: &Pacer, bytes: &[u8]) -> bool {
    const STEP: usize = 4 * WORD;
    let (mut any, (steps, rest)) = (S::u8s::splat(simd, 0), bytes.as_chunks::<STEP>());
    for step in pacer.paced(steps.iter(), 12) {
        for vector in 0..STEP / S::u8s::LEN {
            any |= load::<S, S::u8s>(simd, step, vector * S::u8s::LEN);
        }
    }
    rest.iter().fold(any.reduce_max(), |all, byte| all | byte) <= 1
}

#[inline(never)]
fn convert_bytes<N: Number, T: Converted>(
    level: Level,
    pacer: &Pacer,
    bytes: &[u8],
    out: &mut [T],
) {
    let (words, rest) = out.as_chunks_mut::<WORD>();
    dispatch!(level, simd => {
        let stored = bytes.chunks_exact(size_of::<Word<N>>());
        let effort = 6 * (size_of::<N>() + size_of::<T>());
        for (out, bytes) in pacer.paced(words.iter_mut().zip(stored.clone()), effort) {
            convert_step::<_, N, T, _>(simd, bytes, out);
        }
        // A short run of a sliced array is all here.
        let (halves, rest) = rest.as_chunks_mut::<{ WORD / 2 }>();
        let (half, bytes) = stored.remainder().split_at(halves.len() * WORD / 2 * size_of::<N>());
        if let [out] = halves {
            convert_step::<_, N, T, _>(simd, half, out);
        }
        each::<N, T>(bytes, rest);
    });
}

#[cfg_attr(optimized, inline(always))]
fn convert_step<S: Simd, N: Number, T: Converted, const LEN: usize>(
    simd: S,
    bytes: &[u8],
    out: &mut [T; LEN],
) {
    let bytes = &bytes[..LEN * size_of::<N>()];
    let any: &mut dyn Any = out;
    let converted = if let Some(out) = any.downcast_mut::<[i32; LEN]>() {
        short_ids(simd, N::DTYPE, bytes, out)
    } else if let Some(out) = any.downcast_mut::<[f32; LEN]>() {
        N::DTYPE == DType::F16 && widen_halves(simd, bytes, out)
    } else {
        false
    };
    if !converted {
        each::<N, T>(bytes, out);
    }
}

/// Returns false if no instruction widens them.
#[cfg_attr(optimized, inline(always))]
fn widen_halves<S: Simd, const LEN: usize>(simd: S, bytes: &[u8], out: &mut [f32; LEN]) -> bool {
    if !widens_f16(simd) {
        return false;
    }
    for at in (0..LEN).step_by(S::f32s::LEN) {
        store(widen_f16(simd, &bytes[2 * at..]), out, at);
    }
    true
}

/// As arguments, the two are known not to overlap.
#[cfg_attr(optimized, inline(always))]
fn each<N: Number, T: Converted>(bytes: &[u8], out: &mut [T]) {
    for (out, number) in out.iter_mut().zip(bytes.chunks_exact(size_of::<N>())) {
        *out = T::convert(bytemuck::pod_read_unaligned::<N>(number));
    }
}

/// The commonest labels, as `i32`, with one check for all of them. Returns false, with `out`
/// spoiled, if the dtype is another or an id does not fit.
#[cfg_attr(optimized, inline(always))]
fn short_ids<S: Simd, const LEN: usize>(
    simd: S,
    dtype: DType,
    bytes: &[u8],
    out: &mut [i32; LEN],
) -> bool {
    let lanes = S::i32s::LEN;
    const { assert!(LEN.is_multiple_of(S::i32s::LEN)) };
    match dtype {
        DType::I64 => {
            // An id fits if adding 2^31 leaves its high half 0.
            let mut any = S::i64s::splat(simd, 0);
            for vector in 0..LEN / lanes {
                let low: S::i64s =
                    load::<S, S::u8s>(simd, bytes, 2 * vector * S::u8s::LEN).bitcast();
                let high: S::i64s =
                    load::<S, S::u8s>(simd, bytes, (2 * vector + 1) * S::u8s::LEN).bitcast();
                any |= (low + (1 << 31)) | (high + (1 << 31));
                store(low.narrow(high), out, vector * lanes);
            }
            (any & (-1 << 32)).simd_eq(0).all_true()
        }
        DType::F32 => {
            // What truncation makes of a float beyond `i32` depends on the processor, so such a one
            // is first made 2^30, which it does not come back equal to.
            let mut whole = S::mask32s::splat(simd, true);
            for vector in 0..LEN / lanes {
                let floats: S::f32s =
                    load::<S, S::u8s>(simd, bytes, vector * S::u8s::LEN).bitcast();
                let ids = S::i32s::truncate_from(floats.min((1 << 30) as f32));
                whole &= S::f32s::float_from(ids).simd_eq(floats);
                store(ids, out, vector * lanes);
            }
            whole.all_true()
        }
        _ => false,
    }
}
