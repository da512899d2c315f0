//! Every dtype as keys of its own width that a vector unit can compare.

use std::marker::PhantomData;

use bytemuck::Pod;
use fearless_simd::prelude::*;

use crate::DType;
use crate::simd::{Lane, Lanes, Mask, to_lanes};

/// Turns the bits of one dtype into keys that compare as its values do.
pub(super) trait Keys: Copy {
    type Lane: Lane;
    type Key: SimdElement + Pod;
    type Vector<S: Simd>: SimdBase<S, Element = Self::Key, Mask = Mask<S, Self::Lane>>;

    const LOWEST: Self::Key;
    const HIGHEST: Self::Key;
    const IS_FLOAT: bool;
    /// A NaN's key, if it is unordered. Otherwise it is above all others, and shows in a maximum.
    const UNORDERED: Option<Self::Key> = None;

    fn of<S: Simd>(self, bits: Lanes<S, Self::Lane>) -> Self::Vector<S>;
    fn nans<S: Simd>(self, keys: Self::Vector<S>) -> Mask<S, Self::Lane>;
    fn is_nan(self, key: Self::Key) -> bool;
    fn zero(self) -> Self::Key;
    fn one(self) -> Self::Key;

    /// Where `keys` rank ahead of `target`. That and `wins_ties` are -1 for true. Either answer
    /// will do for a NaN.
    #[cfg_attr(optimized, inline(always))]
    fn beats<S: Simd>(
        self,
        keys: Self::Vector<S>,
        target: Self::Vector<S>,
        wins_ties: Lanes<S, Self::Lane>,
    ) -> Lanes<S, Self::Lane> {
        to_lanes::<S, Self::Lane>(keys.simd_gt(target))
            | to_lanes::<S, Self::Lane>(keys.simd_eq(target)) & wins_ties
    }

    /// `[flip, bar]` such that `bits ^ flip` compares with `bar` as its key does with that of
    /// `target`, which has the same bits in each lane. It is `None` where that saves nothing.
    #[cfg_attr(optimized, inline(always))]
    fn shortcut<S: Simd>(self, _target: Lanes<S, Self::Lane>) -> Option<[Lanes<S, Self::Lane>; 2]> {
        None
    }

    /// Folds `bits` into `watch`, which starts as 0, so that [`Self::saw_nan`] can tell.
    #[cfg_attr(optimized, inline(always))]
    fn watch<S: Simd>(
        self,
        watch: Lanes<S, Self::Lane>,
        bits: Lanes<S, Self::Lane>,
    ) -> Lanes<S, Self::Lane> {
        watch | to_lanes::<S, Self::Lane>(self.nans::<S>(self.of::<S>(bits)))
    }

    #[cfg_attr(optimized, inline(always))]
    fn saw_nan<S: Simd>(self, watch: Lanes<S, Self::Lane>) -> bool {
        Self::IS_FLOAT && watch.simd_lt(Self::Lane::of(0)).any_true()
    }

    /// Whether all of `count` vectors of `bits` are below `target`, which is no NaN. A NaN is not.
    #[cfg_attr(optimized, inline(always))]
    fn all_below<S: Simd>(
        self,
        target: Self::Vector<S>,
        count: usize,
        bits: impl Fn(usize) -> Lanes<S, Self::Lane>,
    ) -> bool {
        let mut below = self.of::<S>(bits(0)).simd_lt(target);
        for index in 1..count {
            below &= self.of::<S>(bits(index)).simd_lt(target);
        }
        below.all_true()
    }

    #[cfg_attr(optimized, inline(always))]
    fn load<S: Simd>(self, simd: S, bytes: &[u8]) -> Self::Vector<S> {
        self.of::<S>(Bytes::from_bytes(SimdBase::from_slice(simd, bytes)))
    }
}

/// `f32` and `f64` are their own keys.
#[derive(Clone, Copy, Default)]
pub(super) struct Floats<F>(PhantomData<F>);

macro_rules! floats {
    ($($float:ty: $lane:ty, $vector:ident);*) => {
        $(impl Keys for Floats<$float> {
            type Lane = $lane;
            type Key = $float;
            type Vector<S: Simd> = S::$vector;

            const LOWEST: $float = <$float>::NEG_INFINITY;
            const HIGHEST: $float = <$float>::INFINITY;
            const IS_FLOAT: bool = true;
            const UNORDERED: Option<$float> = Some(<$float>::from_bits(!0));

            #[cfg_attr(optimized, inline(always))]
            fn of<S: Simd>(self, bits: Lanes<S, $lane>) -> S::$vector {
                bits.bitcast()
            }

            #[cfg_attr(optimized, inline(always))]
            fn nans<S: Simd>(self, keys: S::$vector) -> Mask<S, $lane> {
                keys.is_nan()
            }

            #[cfg_attr(optimized, inline(always))]
            fn is_nan(self, key: $float) -> bool {
                key.is_nan()
            }

            fn zero(self) -> $float {
                0.0
            }

            fn one(self) -> $float {
                1.0
            }
        })*
    };
}
floats!(f32: i32, f32s; f64: i64, f64s);

/// A 16-bit float's key is its magnitude as an integer, negated if the float is negative.
///
/// That makes -0.0 equal to 0.0. A NaN of either sign keeps its magnitude, which is the largest.
#[derive(Clone, Copy)]
pub(super) struct Halves {
    infinity: i16,
    one: i16,
}

impl Halves {
    pub const F16: Self = Self { infinity: 0x7c00, one: 0x3c00 };
    pub const BF16: Self = Self { infinity: 0x7f80, one: 0x3f80 };
}

impl Keys for Halves {
    type Lane = i16;
    type Key = i16;
    type Vector<S: Simd> = S::i16s;

    const LOWEST: i16 = i16::MIN;
    const HIGHEST: i16 = i16::MAX;
    const IS_FLOAT: bool = true;

    #[cfg_attr(optimized, inline(always))]
    fn of<S: Simd>(self, bits: S::i16s) -> S::i16s {
        let splat = |value| S::i16s::splat(bits.token(), value);
        let first_negative_nan = i16::MIN + self.infinity + 1;
        let negate = bits.simd_lt(first_negative_nan).select(splat(-1), splat(0));
        ((bits & i16::MAX) ^ negate) - negate
    }

    /// No key is `i16::MIN`, so to win a tie is to be above the integer below the target.
    #[cfg_attr(optimized, inline(always))]
    fn beats<S: Simd>(self, keys: S::i16s, target: S::i16s, wins_ties: S::i16s) -> S::i16s {
        keys.simd_gt(target + wins_ties).to_vector()
    }

    /// Against a positive target, signed bits compare as they are. Against a negative one, flipped
    /// magnitudes put the negative floats in order, and leave the others above. A zero has two forms.
    #[cfg_attr(optimized, inline(always))]
    fn shortcut<S: Simd>(self, target: S::i16s) -> Option<[S::i16s; 2]> {
        let flip = (target >> 15) & i16::MAX;
        (target[0] & i16::MAX != 0).then_some([flip, target ^ flip])
    }

    /// The largest magnitude.
    #[cfg_attr(optimized, inline(always))]
    fn watch<S: Simd>(self, watch: S::i16s, bits: S::i16s) -> S::i16s {
        watch.max(bits & i16::MAX)
    }

    #[cfg_attr(optimized, inline(always))]
    fn saw_nan<S: Simd>(self, watch: S::i16s) -> bool {
        watch.simd_gt(self.infinity).any_true()
    }

    /// Half the work of making keys. Below a positive target, signed bits compare as they are.
    /// Below any other, only negative floats can be, and flipped magnitudes put those in order.
    #[cfg_attr(optimized, inline(always))]
    fn all_below<S: Simd>(
        self,
        target: S::i16s,
        count: usize,
        bits: impl Fn(usize) -> S::i16s,
    ) -> bool {
        let splat = |value| S::i16s::splat(target.token(), value);
        let positive = target.simd_gt(0);
        let (flip, bound) =
            (positive.select(splat(0), splat(i16::MAX)), positive.select(target, target - 1));
        let (mut top, mut most_negative) = (bits(0) ^ flip, bits(0).cast_unsigned());
        for index in 1..count {
            top = top.max(bits(index) ^ flip);
            most_negative = most_negative.max(bits(index).cast_unsigned());
        }
        let negative_infinity = (i16::MIN + self.infinity) as u16;
        (top.simd_lt(bound) & most_negative.simd_le(negative_infinity)).all_true()
    }

    #[cfg_attr(optimized, inline(always))]
    fn nans<S: Simd>(self, keys: S::i16s) -> Mask<S, i16> {
        keys.simd_gt(self.infinity)
    }

    #[cfg_attr(optimized, inline(always))]
    fn is_nan(self, key: i16) -> bool {
        key > self.infinity
    }

    fn zero(self) -> i16 {
        0
    }

    fn one(self) -> i16 {
        self.one
    }
}

/// An integer's key is itself, with the top bit flipped if it is unsigned.
#[derive(Clone, Copy)]
pub(super) struct Integers<L> {
    flip: L,
    /// For bools, the key of 1, since every byte but 0 means that.
    ceiling: L,
}

impl<L: Lane> Integers<L> {
    pub fn new(dtype: DType) -> Self {
        let signed = matches!(dtype, DType::I8 | DType::I16 | DType::I32 | DType::I64);
        let flip = if signed { L::of(0) } else { L::MIN };
        Self { flip, ceiling: if dtype == DType::Bool { flip + L::of(1) } else { L::MAX } }
    }
}

impl<L: Lane> Keys for Integers<L> {
    type Lane = L;
    type Key = L;
    type Vector<S: Simd> = Lanes<S, L>;

    const LOWEST: L = L::MIN;
    const HIGHEST: L = L::MAX;
    const IS_FLOAT: bool = false;

    #[cfg_attr(optimized, inline(always))]
    fn of<S: Simd>(self, bits: Lanes<S, L>) -> Lanes<S, L> {
        let keys = bits ^ self.flip;
        if size_of::<L>() == 1 { keys.min(self.ceiling) } else { keys }
    }

    #[cfg_attr(optimized, inline(always))]
    fn nans<S: Simd>(self, keys: Lanes<S, L>) -> Mask<S, L> {
        SimdMask::splat(keys.token(), false)
    }

    #[cfg_attr(optimized, inline(always))]
    fn is_nan(self, _: L) -> bool {
        false
    }

    fn zero(self) -> L {
        self.flip
    }

    fn one(self) -> L {
        self.flip + L::of(1)
    }
}

/// Work that is compiled once for each type of [`Keys`].
pub(super) trait WithKeys {
    type Output;

    fn run<K: Keys>(self, keys: K) -> Self::Output;
}

/// Dtypes of one width and kind share a type, and so share compiled kernels.
pub(super) fn with_keys<W: WithKeys>(dtype: DType, work: W) -> W::Output {
    match dtype {
        DType::Bool | DType::U8 | DType::I8 => work.run(Integers::<i8>::new(dtype)),
        DType::U16 | DType::I16 => work.run(Integers::<i16>::new(dtype)),
        DType::U32 | DType::I32 => work.run(Integers::<i32>::new(dtype)),
        DType::U64 | DType::I64 => work.run(Integers::<i64>::new(dtype)),
        DType::F16 => work.run(Halves::F16),
        DType::BF16 => work.run(Halves::BF16),
        DType::F32 => work.run(Floats::<f32>::default()),
        DType::F64 => work.run(Floats::<f64>::default()),
    }
}
