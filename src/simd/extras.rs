//! What some instruction sets have beyond the portable operations.

use fearless_simd::prelude::*;

use super::load_bytes;

/// Whether `mul_add` is known to round only once.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn fuses_multiply_add<S: Simd>(simd: S) -> bool {
    match simd.level() {
        #[cfg(target_arch = "x86_64")]
        level if level.as_avx2().is_some() => true,
        #[cfg(target_arch = "aarch64")]
        level if level.as_neon().is_some() => true,
        _ => false,
    }
}

/// Whether one instruction widens `f16`s. The portable way takes ten.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn widens_f16<S: Simd>(simd: S) -> bool {
    match simd.level() {
        #[cfg(target_arch = "x86_64")]
        level if level.as_avx2().is_some() => true,
        _ => false,
    }
}

/// The `f16`s that `bytes` start with, on an instruction set that [widens them](widens_f16).
#[cfg_attr(optimized, inline(always))]
pub(crate) fn widen_f16<S: Simd>(simd: S, bytes: &[u8]) -> S::f32s {
    let halves = &bytes[..2 * S::f32s::LEN];
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{
            __m128i, __m256, __m256i, __m512, _mm256_cvtph_ps, _mm512_cvtph_ps,
        };

        use bytemuck::pod_read_unaligned;
        use fearless_simd::{f32x8, f32x16};
        fearless_simd::kernel!(
            #[inline(always)]
            fn widen_16(avx512: Avx512, halves: __m256i) -> __m512 {
                _mm512_cvtph_ps(halves)
            }
        );
        fearless_simd::kernel!(
            #[inline(always)]
            fn widen_8(avx2: Avx2, halves: __m128i) -> __m256 {
                _mm256_cvtph_ps(halves)
            }
        );
        if let Some(avx512) = simd.level().as_avx512() {
            let floats = f32x16::simd_from(avx512, widen_16(avx512, pod_read_unaligned(halves)));
            return S::f32s::from_slice(simd, floats.as_slice());
        }
        if let Some(avx2) = simd.level().as_avx2() {
            let floats = f32x8::simd_from(avx2, widen_8(avx2, pod_read_unaligned(halves)));
            return S::f32s::from_slice(simd, floats.as_slice());
        }
    }
    let _ = (simd, halves);
    unreachable!("no instruction widens them")
}

/// The two vectors of `bf16`s that `bytes` start with.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn widen_bf16<S: Simd>(simd: S, bytes: &[u8]) -> [S::f32s; 2] {
    let (zeros, halves) = (S::i16s::splat(simd, 0), load_bytes::<S, i16>(simd, bytes));
    let (low, high) = if cfg!(target_endian = "little") {
        zeros.interleave(halves)
    } else {
        halves.interleave(zeros)
    };
    [low.bitcast(), high.bitcast()]
}
