//! Any bytes, strides and options must be refused, or give one result on every instruction set.
#![no_main]

#[path = "../../tests/harness/mod.rs"]
#[expect(unused, reason = "each target uses part of it")]
mod harness;

libfuzzer_sys::fuzz_target!(|script: &[u8]| {
    harness::check_raw(&mut harness::Choices::new(0, script));
});
