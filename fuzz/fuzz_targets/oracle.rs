//! Well-formed batches of any dtype and layout must give the oracle's results.
#![no_main]

#[path = "../../tests/harness/mod.rs"]
#[expect(unused, reason = "each target uses part of it")]
mod harness;

libfuzzer_sys::fuzz_target!(|script: &[u8]| {
    harness::check_small(&mut harness::Choices::new(0, script));
});
