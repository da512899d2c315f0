//! Losses and divergences in any dtype and layout must be those of float64 arithmetic.
#![no_main]

#[path = "../../tests/harness/mod.rs"]
#[expect(unused, reason = "each target uses part of it")]
mod harness;

libfuzzer_sys::fuzz_target!(|script: &[u8]| {
    harness::check_small_fits(&mut harness::Choices::new(0, script));
});
