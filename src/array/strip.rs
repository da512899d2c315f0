//! Elements at one stride: the classes of a row, or one class of some rows.

use bytemuck::Pod;

use super::DType;

/// It has no length of its own. A read outside its bytes panics.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Strip<'a> {
    pub bytes: &'a [u8],
    /// Of the first element.
    pub offset: usize,
    pub stride: isize,
    pub swapped: bool,
}

impl<'a> Strip<'a> {
    /// Elements that lie side by side.
    pub fn of(bytes: &'a [u8], dtype: DType) -> Self {
        Self { bytes, offset: 0, stride: dtype.size() as isize, swapped: false }
    }

    /// The strip without its first `count` elements.
    #[cfg_attr(optimized, inline(always))]
    pub fn skip(self, count: usize) -> Self {
        Self { offset: step(self.offset, count, self.stride), ..self }
    }

    /// Where the first element is, for fetching ahead.
    #[cfg_attr(optimized, inline(always))]
    pub fn address(self) -> usize {
        self.bytes.as_ptr().addr().wrapping_add(self.offset)
    }

    /// The bytes from the first element on, if elements of `size` bytes can be loaded from them as
    /// they lie, and otherwise none.
    #[cfg_attr(optimized, inline(always))]
    pub fn contiguous(self, size: usize) -> &'a [u8] {
        if self.stride == size as isize && !self.swapped { &self.bytes[self.offset..] } else { &[] }
    }

    /// One element, in this machine's byte order.
    #[cfg_attr(optimized, inline(always))]
    pub fn read<T: Pod>(self, at: usize) -> T {
        let value = self.read_as_stored(at);
        if self.swapped { swap_bytes(value) } else { value }
    }

    /// Copies the first elements into `out`, in this machine's byte order.
    #[inline(never)]
    pub fn gather<T: Pod>(self, out: &mut [T]) {
        if self.stride == size_of::<T>() as isize {
            let out = bytemuck::cast_slice_mut(out);
            out.copy_from_slice(&self.bytes[self.offset..][..out.len()]);
        } else {
            for (at, out) in out.iter_mut().enumerate() {
                *out = self.read_as_stored(at);
            }
        }
        if self.swapped {
            out.iter_mut().for_each(|element| bytemuck::bytes_of_mut(element).reverse());
        }
    }

    #[cfg_attr(optimized, inline(always))]
    fn read_as_stored<T: Pod>(self, at: usize) -> T {
        bytemuck::pod_read_unaligned(&self.bytes[self.skip(at).offset..][..size_of::<T>()])
    }
}

/// `offset + count * stride`. A result outside the buffer is caught where it is read.
#[cfg_attr(optimized, inline(always))]
pub(super) fn step(offset: usize, count: usize, stride: isize) -> usize {
    offset.wrapping_add_signed((count as isize).wrapping_mul(stride))
}

/// Out of line, or the compiler would swap every element and then choose.
#[cold]
#[inline(never)]
fn swap_bytes<T: Pod>(mut value: T) -> T {
    bytemuck::bytes_of_mut(&mut value).reverse();
    value
}
