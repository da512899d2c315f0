//! Random batches and the checks on them, for the property tests and the fuzzer.

mod arrays;
mod guarded;
mod oracle;
mod raw;
mod well_formed;

pub use raw::check_raw;
pub use well_formed::{check, check_small};

/// Decisions, taken from the fuzzer's bytes while they last, and then from a seeded generator.
pub struct Choices {
    script: std::vec::IntoIter<u8>,
    rng: fastrand::Rng,
}

impl Choices {
    pub fn new(seed: u64, script: &[u8]) -> Self {
        Self { script: Vec::from(script).into_iter(), rng: fastrand::Rng::with_seed(seed) }
    }

    pub fn below(&mut self, bound: usize) -> usize {
        let scripted = if bound <= 256 { self.script.next() } else { None };
        scripted.map_or_else(|| self.rng.usize(..bound), |byte| usize::from(byte) % bound)
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    pub fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())]
    }

    /// A length near a multiple of some vector's.
    pub fn width(&mut self) -> usize {
        self.pick(&[3, 3, 4, 8, 12, 16, 24, 32, 48, 64, 100, 128, 200, 256, 400, 448])
            + self.below(4)
            - 1
    }
}
