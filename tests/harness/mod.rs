//! Random batches and the checks on them, for the property tests and the fuzzer.

mod arrays;
mod expected;
mod fits;
mod guarded;
mod models;
mod oracle;
mod predicted;
mod raw;
mod samples;
mod scores;
mod tallies;

pub use fits::check_fits;
pub use predicted::check_predicted;
pub use raw::check_raw;
pub use scores::check_scores;

/// Checks a well-formed batch of any kind without a loss, of up to a few hundred rows.
pub fn check_small(choices: &mut Choices) {
    let (classes, has_scores) = (choices.width(), choices.one_in(2));
    let shape = small_shape(choices, if has_scores { 70 } else { 450 });
    if has_scores {
        check_scores(choices, &shape, classes)
    } else {
        check_predicted(choices, &shape, classes)
    }
}

/// The same with a loss.
pub fn check_small_fits(choices: &mut Choices) {
    let classes = choices.width();
    let shape = small_shape(choices, 70);
    check_fits(choices, &shape, classes);
}

fn small_shape(choices: &mut Choices, longest: usize) -> Vec<usize> {
    let mut shape: Vec<_> =
        (0..choices.below(3)).map(|_| choices.pick(&[1, 2, 3, 3, 2, 9, 0])).collect();
    if !choices.one_in(10) {
        let len = 1 + choices.width() % longest;
        shape.insert(choices.below(shape.len() + 1), len);
    }
    shape
}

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

    /// From -1 to 1.
    pub fn real(&mut self) -> f64 {
        2.0 * self.rng.f64() - 1.0
    }

    /// A length near a multiple of some vector's.
    pub fn width(&mut self) -> usize {
        self.pick(&[3, 3, 4, 8, 12, 16, 24, 32, 48, 64, 100, 128, 200, 256, 400, 448])
            + self.below(4)
            - 1
    }
}
