//! Vectors of integers of any width.

use bytemuck::Pod;
use fearless_simd::prelude::*;

/// A signed integer in a vector, which holds an element's bits, a class or a count.
pub(crate) trait Lane: SimdIntElement<Mask = Self, Signed = Self> + Pod + Into<i64> {
    const MIN: Self;
    const MAX: Self;
    /// The most classes that a lane can number, and count.
    const MAX_CLASSES: usize;

    /// The low bits of `value`.
    fn of(value: i64) -> Self;
    fn to_i32(self) -> i32;
    /// Its bits as an unsigned number, so that a negative one is beyond any class.
    fn to_u32(self) -> u32;
}

macro_rules! lanes {
    ($($type:ty),*) => {
        $(impl Lane for $type {
            const MIN: Self = Self::MIN;
            const MAX: Self = Self::MAX;
            const MAX_CLASSES: usize = Self::MAX as usize;

            #[cfg_attr(optimized, inline(always))]
            fn of(value: i64) -> Self {
                value as Self
            }

            #[cfg_attr(optimized, inline(always))]
            fn to_i32(self) -> i32 {
                self as i32
            }

            #[cfg_attr(optimized, inline(always))]
            fn to_u32(self) -> u32 {
                self.cast_unsigned() as u32
            }
        })*
    };
}
lanes!(i8, i16, i32, i64);

/// The widest vector of lanes that `S` has.
pub(crate) type Lanes<S, L> = <L as SimdIntElement>::Native<S>;
pub(crate) type Mask<S, L> = <Lanes<S, L> as SimdBase<S>>::Mask;

/// The vector that starts at `elements[at]`.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn load<S: Simd, V: SimdBase<S>>(simd: S, elements: &[V::Element], at: usize) -> V {
    V::from_slice(simd, &elements[at..at + V::LEN])
}

/// The vector that `bytes` start with.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn load_bytes<S: Simd, L: Lane>(simd: S, bytes: &[u8]) -> Lanes<S, L> {
    Bytes::from_bytes(SimdBase::from_slice(simd, &bytes[..Lanes::<S, L>::LEN * size_of::<L>()]))
}

#[cfg_attr(optimized, inline(always))]
pub(crate) fn store<S: Simd, V: SimdBase<S>>(vector: V, elements: &mut [V::Element], at: usize) {
    vector.store_slice(&mut elements[at..at + V::LEN]);
}

/// -1 where the mask is true, and 0 elsewhere.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn to_lanes<S: Simd, L: Lane>(mask: Mask<S, L>) -> Lanes<S, L> {
    let mut lanes = Lanes::<S, L>::splat(mask.token(), L::of(0));
    lanes.as_mut_slice().copy_from_slice(mask.to_vector().as_slice());
    lanes
}
