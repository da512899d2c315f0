//! Working memory that any type of element can be laid over.

use bytemuck::{Pod, Zeroable};

use super::{WORD, Word};

/// The bytes in a cache line, and in the widest vector.
pub(crate) const LINE: usize = 64;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Line([u8; LINE]);

/// It only grows, and keeps whatever its last use left in it.
#[derive(Default)]
pub(crate) struct Buffer(Vec<Line>);

impl Buffer {
    #[inline]
    pub fn elements<T: Pod>(&mut self, len: usize) -> &mut [T] {
        let lines = (len * size_of::<T>()).div_ceil(LINE);
        if self.0.len() < lines {
            self.0.resize(lines, Line::zeroed());
        }
        &mut bytemuck::cast_slice_mut(&mut self.0)[..len]
    }

    /// Several arrays of `len` elements, which do not fall on the same sets of a cache.
    pub fn arrays<T: Pod, const N: usize>(&mut self, len: usize) -> [&mut [T]; N] {
        let spaced = len + 5 * LINE / size_of::<T>();
        let mut arrays = self.elements(N * spaced).chunks_exact_mut(spaced);
        std::array::from_fn(|_| &mut arrays.next().expect("there is room for each")[..len])
    }

    /// Enough whole words for `rows` rows.
    #[inline]
    pub fn words<T: Pod>(&mut self, rows: usize) -> &mut [Word<T>] {
        self.elements(rows.next_multiple_of(WORD)).as_chunks_mut().0
    }
}
