//! Looks up many values among a few that are known, on every thread.

use super::{CHUNK, Numbering, hash, mix};
use crate::{Engine, Error};

/// The code of a value that is not among the known ones.
pub(crate) const UNKNOWN: i32 = -1;

/// Writes each element's position among the `known` ones, which are distinct and of `size` bytes
/// each, and returns how many are [`UNKNOWN`].
pub(crate) fn look_up(
    engine: &Engine<'_>,
    known: &[u8],
    size: usize,
    elements: &[u8],
    codes: &mut [i32],
) -> Result<usize, Error> {
    // Integers and pointers are compared as numbers, which spares a call for each.
    match size {
        4 => look_up_as(engine, known, 4, elements, codes, |x| number(x, u32::from_ne_bytes)),
        8 => look_up_as(engine, known, 8, elements, codes, |x| number(x, u64::from_ne_bytes)),
        _ => look_up_as(engine, known, size, elements, codes, |bytes| (hash(bytes), bytes)),
    }
}

#[inline]
fn number<const N: usize, T: Into<u64>>(bytes: &[u8], read: fn([u8; N]) -> T) -> (u64, u64) {
    let number = read(bytes.try_into().expect("the size was matched")).into();
    (mix(number as i64), number)
}

fn look_up_as<'a, Value: PartialEq + Sync>(
    engine: &Engine<'_>,
    known: &'a [u8],
    size: usize,
    elements: &'a [u8],
    codes: &mut [i32],
    hashed: impl Fn(&'a [u8]) -> (u64, Value) + Sync,
) -> Result<usize, Error> {
    let (hashes, known): (Vec<_>, Vec<_>) = known.chunks_exact(size).map(&hashed).unzip();
    let numbering = Numbering::of_distinct(&hashes);
    let find = |_: &mut (), (elements, codes): (&'a [u8], &mut [i32])| {
        let mut unknown = 0;
        for (element, code) in elements.chunks_exact(size).zip(codes) {
            let (hash, value) = hashed(element);
            let found = numbering.find(hash, |code| known[code as usize] == value);
            *code = found.map_or(UNKNOWN, |code| code as i32);
            unknown += usize::from(found.is_none());
        }
        Ok(unknown)
    };
    let mut total = 0;
    let add = |unknown| {
        total += unknown;
        Ok(())
    };
    engine.run(elements.chunks(CHUNK * size).zip(codes.chunks_mut(CHUNK)), || (), find, add)?;
    Ok(total)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn elements_of_any_size_get_their_position_or_none() {
        let mut rng = fastrand::Rng::with_seed(0);
        for size in [1, 4, 8, 28] {
            let values: Vec<u8> = std::iter::repeat_with(|| rng.u8(..60)).take(CHUNK + 9).collect();
            let wide =
                |values: &[u8]| values.iter().flat_map(|&x| vec![x; size]).collect::<Vec<_>>();
            let (known, mut codes) = (Vec::from_iter(10..60), vec![0; values.len()]);
            let unknown =
                look_up(&Engine::default(), &wide(&known), size, &wide(&values), &mut codes);
            assert_eq!(unknown, Ok(values.iter().filter(|&&value| value < 10).count()));
            assert!(
                values.iter().zip(codes).all(|(&x, code)| code == (i32::from(x) - 10).max(UNKNOWN))
            );
        }
    }
}
