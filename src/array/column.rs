//! One number for each row of a block, in the type that a stage works in.
//!
//! This is the only loop that is compiled for every dtype, so the dtypes of the arguments never
//! multiply into copies of a stage.

use std::ops::Range;

use bytemuck::Pod;
use fearless_simd::{Level, dispatch};

use super::element::{Number, with_number};
use super::{DType, Lookahead, Operand};
use crate::simd::{Buffer, WORD, Word};

/// Elements converted between two requests for memory, or gathered at a time.
const PIECE: usize = 128;

/// A block's numbers in whole words. Those past its last row mean nothing.
#[derive(Clone, Copy)]
pub(crate) struct Column<'a, T> {
    pub words: &'a [Word<T>],
    lookahead: Lookahead,
}

impl<'a, T> Column<'a, T> {
    /// Words that have just been written, and need no fetching.
    pub fn cached(words: &'a [Word<T>]) -> Self {
        Self { words, lookahead: Lookahead::IDLE }
    }

    /// One word. Whichever pass comes to it first also asks for the memory that follows.
    #[cfg_attr(optimized, inline(always))]
    pub fn word(&mut self, at: usize) -> &'a Word<T> {
        self.lookahead.pass((at + 1) * size_of::<Word<T>>());
        &self.words[at]
    }
}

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
    /// The first element of each of `rows`: in place if that can be, and otherwise in `buffer`.
    #[inline]
    pub fn read<'a, T: Converted>(
        &'a self,
        level: Level,
        rows: Range<usize>,
        buffer: &'a mut Buffer,
    ) -> Column<'a, T> {
        self.in_place(rows.clone()).unwrap_or_else(|| {
            let words = buffer.words(rows.len());
            self.convert(level, rows, words.as_flattened_mut());
            Column::cached(words)
        })
    }

    fn in_place<T: Converted>(&self, rows: Range<usize>) -> Option<Column<'_, T>> {
        if !T::is_stored_as(self.dtype) || !rows.len().is_multiple_of(WORD) {
            return None;
        }
        let run = self.runs(rows.clone()).next().filter(|run| run.len == rows.len())?;
        let bytes = self.down(run, 0).contiguous(size_of::<T>()).get(..run.len * size_of::<T>())?;
        let words = bytemuck::try_cast_slice(bytes).ok()?;
        Some(Column { words, lookahead: self.lookahead(run, None) })
    }

    /// Writes the first element of each of `rows` to the start of `out`.
    pub fn convert<T: Converted>(&self, level: Level, rows: Range<usize>, out: &mut [T]) {
        with_number!(self.dtype, N => if const { size_of::<N>() <= T::WIDEST } {
            self.convert_from::<N, T>(level, rows, out);
        } else {
            unreachable!("a stage chose a type that is too narrow");
        });
    }

    fn convert_from<N: Number, T: Converted>(
        &self,
        level: Level,
        rows: Range<usize>,
        out: &mut [T],
    ) {
        for run in self.runs(rows) {
            let (strip, out) = (self.down(run, 0), &mut out[run.in_block()]);
            if let Some(bytes) = strip.contiguous(size_of::<N>()).get(..run.len * size_of::<N>()) {
                convert_bytes::<N, T>(level, bytes, self.lookahead(run, None), out);
            } else if strip.stride == 0 {
                out.fill(T::convert(strip.read::<N>(0)));
            } else {
                let mut gathered = [N::zeroed(); PIECE];
                for (piece, out) in out.chunks_mut(PIECE).enumerate() {
                    let gathered = &mut gathered[..out.len()];
                    strip.skip(piece * PIECE).gather(gathered);
                    let bytes = bytemuck::cast_slice(gathered);
                    convert_bytes::<N, T>(level, bytes, Lookahead::IDLE, out);
                }
            }
        }
    }
}

#[inline(never)]
fn convert_bytes<N: Number, T: Converted>(
    level: Level,
    bytes: &[u8],
    mut lookahead: Lookahead,
    out: &mut [T],
) {
    /// As arguments, the two are known not to overlap.
    #[cfg_attr(optimized, inline(always))]
    fn each<N: Number, T: Converted>(bytes: &[u8], out: &mut [T]) {
        for (out, number) in out.iter_mut().zip(bytes.chunks_exact(size_of::<N>())) {
            *out = T::convert(bytemuck::pod_read_unaligned::<N>(number));
        }
    }
    let piece_bytes = PIECE * size_of::<N>();
    dispatch!(level, _ => {
        let (pieces, rest) = out.as_chunks_mut::<PIECE>();
        for (at, (out, bytes)) in pieces.iter_mut().zip(bytes.chunks_exact(piece_bytes)).enumerate() {
            lookahead.pass((at + 1) * PIECE * size_of::<N>());
            each::<N, T>(&bytes[..PIECE * size_of::<N>()], out);
        }
        lookahead.pass(bytes.len());
        each::<N, T>(&bytes[pieces.len() * piece_bytes..], rest);
    });
}
