//! A vector's worth of short rows, and their transposition into one vector for each class.
//!
//! The transposition stays within the 16-byte blocks of a vector, where shuffles are cheapest. The
//! rows' bounds are checked once for a group, which is why its loads are `unsafe`.

use std::marker::PhantomData;
use std::ops::Range;

use fearless_simd::Level;
use fearless_simd::prelude::*;

use super::{Lane, Lanes};

/// The bytes of each row that are transposed at a time.
pub(crate) const TILE_BYTES: usize = 16;

/// The level to transpose rows of this many classes with.
///
/// AVX-512 was slower than AVX2 for bytes, and for groups of over 2 KB, which crowd L1.
pub(crate) fn level_for_groups<L>(level: Level, classes: usize) -> Level {
    match (size_of::<L>(), classes) {
        #[cfg(target_arch = "x86_64")]
        (1, _) | (_, 33..) => level.as_avx2().map_or(level, Level::Avx2),
        _ => level,
    }
}

/// Runs `$body` for each `$index` below `$count`, a constant of at most 16, without a loop.
/// Arrays indexed by it then stay in registers.
macro_rules! unrolled {
    ($index:ident < $count:expr => $body:expr) => {
        unrolled!($index, $count, $body; 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
    };
    ($index:ident, $count:expr, $body:expr; $($value:literal)*) => {
        $(if $value < $count {
            let $index: usize = $value;
            $body
        })*
    };
}
pub(crate) use unrolled;

/// Where in some bytes a vector's worth of rows can be read.
pub(crate) struct Groups<'a, S, L> {
    /// The group at offset 0, which may not be a valid one.
    origin: Group<'a, S, L>,
    offsets: Range<usize>,
}

/// A vector's worth of rows. For each lane, `columns` elements from `first + lane * stride` are
/// inside the borrowed bytes.
#[derive(Clone, Copy)]
pub(crate) struct Group<'a, S, L> {
    simd: S,
    first: *const u8,
    stride: isize,
    columns: usize,
    bytes: PhantomData<&'a [L]>,
}

impl<'a, S: Simd, L: Lane> Groups<'a, S, L> {
    pub const LANES: usize = Lanes::<S, L>::LEN;
    /// The columns that are transposed at a time.
    pub const TILE: usize = TILE_BYTES / size_of::<L>();

    #[cfg_attr(optimized, inline(always))]
    pub fn new(simd: S, bytes: &'a [u8], stride: isize, columns: usize) -> Self {
        let spread = stride.unsigned_abs().saturating_mul(Self::LANES - 1);
        let (below, above) = if stride < 0 { (spread, 0) } else { (0, spread) };
        let end = (bytes.len() + 1).saturating_sub(above.saturating_add(columns * size_of::<L>()));
        let origin = Group { simd, first: bytes.as_ptr(), stride, columns, bytes: PhantomData };
        Self { origin, offsets: below..end }
    }

    /// `count` groups that follow each other from `offset`, if all of them can be read.
    #[cfg_attr(optimized, inline(always))]
    pub fn at(&self, offset: usize, count: usize) -> Option<Sequence<'a, S, L>> {
        let rows = isize::try_from(count.checked_sub(1)?.checked_mul(Self::LANES)?).ok()?;
        let last = offset.checked_add_signed(rows.checked_mul(self.origin.stride)?)?;
        let first_group = Group { first: self.origin.first.wrapping_add(offset), ..self.origin };
        (self.offsets.contains(&offset) && self.offsets.contains(&last))
            .then_some(Sequence { first: first_group, count })
    }
}

/// Groups that follow each other. The first and the last were checked, and the others lie between.
pub(crate) struct Sequence<'a, S, L> {
    first: Group<'a, S, L>,
    count: usize,
}

impl<'a, S: Simd, L: Lane> Sequence<'a, S, L> {
    pub fn rows(&self) -> usize {
        self.count * Groups::<S, L>::LANES
    }

    #[cfg_attr(optimized, inline(always))]
    pub fn groups(self) -> impl ExactSizeIterator<Item = Group<'a, S, L>> {
        let Self { first: group, count } = self;
        let step = group.stride.wrapping_mul(Groups::<S, L>::LANES as isize);
        (0..count).map(move |at| Group {
            first: group.first.wrapping_offset(step.wrapping_mul(at as isize)),
            ..group
        })
    }
}

impl<S: Simd, L: Lane> Group<'_, S, L> {
    /// A `T` from a row, starting at a column. The checks are on constants, or are the same for
    /// every row, so they are hoisted out of the loads.
    #[cfg_attr(optimized, inline(always))]
    fn read<T: bytemuck::Pod>(&self, row: usize, column: usize) -> T {
        assert!(
            row < Lanes::<S, L>::LEN && column + size_of::<T>() / size_of::<L>() <= self.columns
        );
        let row = self.first.wrapping_offset(row as isize * self.stride);
        // SAFETY: `Groups` checked the first row and the last, and this part of a row lies between.
        unsafe { row.wrapping_add(column * size_of::<L>()).cast::<T>().read_unaligned() }
    }

    /// One vector for each column of the `index`th tile.
    #[cfg_attr(optimized, inline(always))]
    pub fn transpose(&self, index: usize) -> [Lanes<S, L>; 16] {
        let (simd, tile, lanes) = (self.simd, Groups::<S, L>::TILE, Groups::<S, L>::LANES);
        let mut vectors = [SimdBase::splat(simd, L::of(0)); 16];
        // Block b of vector v gets row b * tile + v, so that lanes end up in row order.
        unrolled!(v < tile => for b in 0..lanes / tile {
            let bytes: [u8; TILE_BYTES] = self.read(b * tile + v, index * tile);
            let row = Lanes::<S, L>::block_splat(Bytes::from_bytes(SimdBase::from_slice(simd, &bytes)));
            vectors[v] = if b == 0 { row } else { lanes_where::<S, L>(simd, |lane| lane / tile == b).select(row, vectors[v]) };
        });
        // Zipping the halves of a square, once for each bit of its side, transposes it.
        unrolled!(_round < tile.ilog2() as usize => {
            let before = vectors;
            unrolled!(v < tile => vectors[v] = zip::<S, L>(before[v / 2], before[v / 2 + tile / 2], v % 2));
        });
        vectors
    }
}

/// Interleaves the low (`half` = 0) or high halves of each 16-byte block of `a` and `b`.
///
/// The shuffles and the mask are constants, which the compiler folds into one instruction.
#[cfg_attr(optimized, inline(always))]
fn zip<S: Simd, L: Lane>(a: L::Native<S>, b: L::Native<S>, half: usize) -> L::Native<S> {
    let (simd, size) = (a.token(), size_of::<L>());
    if L::Native::<S>::LEN * size == TILE_BYTES {
        return if half == 0 { a.zip_low(b) } else { a.zip_high(b) };
    }
    let doubled: <L::Native<S> as SimdBase<S>>::ByteVector = SimdBase::from_fn(
        simd,
        #[cfg_attr(optimized, inline(always))]
        |byte| (half * TILE_BYTES / 2 + byte % TILE_BYTES / (2 * size) * size + byte % size) as u8,
    );
    let odd = lanes_where::<S, L>(simd, |lane| lane % 2 == 1);
    odd.select(b.swizzle_dyn_within_blocks(doubled), a.swizzle_dyn_within_blocks(doubled))
}

#[cfg_attr(optimized, inline(always))]
fn lanes_where<S: Simd, L: Lane>(
    simd: S,
    chosen: impl Fn(usize) -> bool,
) -> <L::Native<S> as SimdBase<S>>::Mask {
    let flags = L::Native::<S>::from_fn(
        simd,
        #[cfg_attr(optimized, inline(always))]
        |lane| L::from(chosen(lane)),
    );
    flags.simd_gt(L::Native::<S>::splat(simd, L::of(0)))
}
