//! What some instruction sets have beyond the portable operations.

use fearless_simd::prelude::*;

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

/// Fills `out` from the bytes of `f16`s, if there is an instruction for it. Otherwise returns false.
/// The portable way takes ten.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn widen_f16<S: Simd>(simd: S, bytes: &[u8], out: &mut [f32]) -> bool {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = simd.level().as_avx2() {
        use std::arch::x86_64::{__m128i, __m256, _mm256_cvtph_ps};
        fearless_simd::kernel!(
            #[inline(always)]
            fn widen(avx2: Avx2, halves: __m128i) -> __m256 {
                _mm256_cvtph_ps(halves)
            }
        );
        for (out, &halves) in out.as_chunks_mut::<8>().0.iter_mut().zip(bytes.as_chunks::<16>().0) {
            *out = bytemuck::cast(widen(avx2, bytemuck::cast(halves)));
        }
        return out.len().is_multiple_of(8);
    }
    let _ = (simd, bytes, out);
    false
}
