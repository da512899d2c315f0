//! Two models' results on the same rows.

use std::ops::AddAssign;

use fearless_simd::dispatch;

use crate::{Argument, Error, Fault, Isa};

/// Rows checked at a time; their counts fit 32-bit lanes.
const PIECE: usize = 4096;

/// The number of rows that each of two models got right.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub struct PairedHits {
    pub both: u64,
    pub only_a: u64,
    pub only_b: u64,
    pub neither: u64,
    pub ignored: u64,
}

impl AddAssign for PairedHits {
    fn add_assign(&mut self, other: Self) {
        self.both += other.both;
        self.only_a += other.only_a;
        self.only_b += other.only_b;
        self.neither += other.neither;
        self.ignored += other.ignored;
    }
}

/// Pairs two results of [`Job::hits`](crate::Job::hits), which must ignore the same rows.
pub fn pair_hits(isa: Isa, hits_a: &[f32], hits_b: &[f32]) -> Result<PairedHits, Error> {
    if hits_a.len() != hits_b.len() {
        return Err(Error::Options("the two results differ in length"));
    }
    let mut paired = PairedHits::default();
    for (piece, (a, b)) in hits_a.chunks(PIECE).zip(hits_b.chunks(PIECE)).enumerate() {
        let [mut both, mut only_a, mut only_b, mut neither, mut ignored] = [0u32; 5];
        dispatch!(isa.level, _ => for (&a, &b) in a.iter().zip(b) {
            both += u32::from((a == 1.0) & (b == 1.0));
            only_a += u32::from((a == 1.0) & (b == 0.0));
            only_b += u32::from((a == 0.0) & (b == 1.0));
            neither += u32::from((a == 0.0) & (b == 0.0));
            ignored += u32::from(a.is_nan() & b.is_nan());
        });
        if ((both + only_a + only_b + neither + ignored) as usize) < a.len() {
            (piece * PIECE..)
                .zip(a.iter().zip(b))
                .try_for_each(|(row, (&a, &b))| check(row, a, b))?;
        }
        let [both, only_a, only_b, neither, ignored] =
            [both, only_a, only_b, neither, ignored].map(u64::from);
        paired += PairedHits { both, only_a, only_b, neither, ignored };
    }
    Ok(paired)
}

fn check(row: usize, a: f32, b: f32) -> Result<(), Error> {
    for (argument, hit, other) in [(Argument::HitsA, a, b), (Argument::HitsB, b, a)] {
        let fault = match hit {
            0.0 | 1.0 => continue,
            _ if !hit.is_nan() => Fault::NotAHit,
            _ if !other.is_nan() => Fault::IgnoredByOne,
            _ => continue,
        };
        return Err(Error::Value { argument, row: vec![row], value: hit.to_string(), fault });
    }
    Ok(())
}
