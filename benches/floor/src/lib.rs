//! The read floor: touch every byte once, on several threads, and do nothing with it.

use std::hint::black_box;
use std::slice;

use fearless_simd::{Level, dispatch, prelude::*};
use rayon::prelude::*;

const TASK_BYTES: usize = 4 << 20;

/// Reads `len` bytes as `streams` interleaved sequential streams, and returns their bitwise OR.
///
/// Several streams keep more loads in flight than one, so the harness takes the best count.
///
/// # Safety
///
/// `start` must point to `len` readable bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn read_once(
    start: *const u8,
    len: usize,
    streams: usize,
    threaded: bool,
) -> u8 {
    // SAFETY: the caller's duty.
    let bytes = unsafe { slice::from_raw_parts(start, len) };
    let level = Level::new();
    let task = |task| match streams {
        1 => dispatch!(level, simd => or_all::<_, 1>(simd, task)),
        2 => dispatch!(level, simd => or_all::<_, 2>(simd, task)),
        _ => dispatch!(level, simd => or_all::<_, 4>(simd, task)),
    };
    if threaded {
        let size = len.div_ceil(rayon::current_num_threads()).clamp(1, TASK_BYTES);
        bytes.par_chunks(size).map(task).reduce(|| 0, |a, b| a | b)
    } else {
        task(bytes)
    }
}

/// Writes `len` bytes, as a function's output must.
///
/// # Safety
///
/// `start` must point to `len` writable bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn write_once(start: *mut u8, len: usize, threaded: bool) {
    // SAFETY: the caller's duty.
    let bytes = unsafe { slice::from_raw_parts_mut(start, len) };
    if threaded {
        bytes.par_chunks_mut(TASK_BYTES).for_each(|task| black_box(task).fill(1));
    } else {
        black_box(bytes).fill(1);
    }
}

#[inline(always)]
fn or_all<S: Simd, const STREAMS: usize>(simd: S, bytes: &[u8]) -> u8 {
    const STEP: usize = 128;
    let stream_len = bytes.len() / (STREAMS * STEP) * STEP;
    let mut seen = S::u8s::splat(simd, 0);
    for at in (0..stream_len).step_by(STEP) {
        for stream in 0..STREAMS {
            for vector in bytes[stream * stream_len + at..][..STEP].chunks_exact(S::u8s::LEN) {
                seen |= S::u8s::from_slice(simd, vector);
            }
        }
    }
    let rest = &bytes[STREAMS * stream_len..];
    seen.as_slice().iter().chain(rest).fold(0, |a, b| a | b)
}
