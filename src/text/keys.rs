//! Row ids as 64-bit keys, so that `7`, `"7"` and `7.0` meet whichever file spelled them so.

use super::{CHUNK, hash, mix};
use crate::{Engine, Error};

/// Writes the key of each text `data[offsets[i]..offsets[i + 1]]`, as Arrow lays out strings.
pub(crate) fn write_keys<Offset: Copy + Sync + TryInto<usize>>(
    engine: &Engine<'_>,
    offsets: &[Offset],
    data: &[u8],
    out: &mut [i64],
) -> Result<(), Error> {
    assert_eq!(offsets.len(), out.len() + 1, "there is an offset for each text, and one more");
    let text = |ends: &[Offset]| data.get(ends[0].try_into().ok()?..ends[1].try_into().ok()?);
    let write = |_: &mut (), (chunk, out): (usize, &mut [i64])| {
        out.iter_mut().zip(offsets[chunk * CHUNK..].windows(2)).try_for_each(|(out, ends)| {
            *out = key(text(ends).ok_or(Error::View("the offsets fall, or lie outside the data"))?);
            Ok(())
        })
    };
    engine.run(out.chunks_mut(CHUNK).enumerate(), || (), write, Ok).map(drop)
}

/// A number that is the same for the same keys in any order. Those of parts add up, wrapping.
pub(crate) fn digest(engine: &Engine<'_>, keys: &[i64]) -> Result<u64, Error> {
    let mut total = 0u64;
    let sum =
        |_: &mut (), keys: &[i64]| Ok(keys.iter().copied().map(mix).fold(0, u64::wrapping_add));
    let add = |part| {
        total = total.wrapping_add(part);
        Ok(())
    };
    engine.run(keys.chunks(CHUNK), || (), sum, add)?;
    Ok(total)
}

/// An integer is its own key. Any other text is hashed.
fn key(text: &[u8]) -> i64 {
    let text = match text.trim_ascii() {
        [b'"', inside @ .., b'"'] => inside,
        text => text,
    };
    integer(text.strip_suffix(b".0").unwrap_or(text)).unwrap_or_else(|| hash(text) as i64)
}

fn integer(text: &[u8]) -> Option<i64> {
    // Most other text ends here, before the cost of checking that it is UTF-8.
    text.first().filter(|first| first.is_ascii_digit() || b"+-".contains(first))?;
    str::from_utf8(text).ok()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Isa;

    #[test]
    fn an_integer_is_its_own_key_however_it_is_spelled() {
        for text in ["7", " 7\t", "\"7\"", "+7", "007", "7.0", " \"7.0\" "] {
            assert_eq!(key(text.as_bytes()), 7, "{text}");
        }
        assert_eq!(key(b"-9223372036854775808"), i64::MIN);
        assert_eq!(key(b" \"a b\""), key(b"a b"));
        for text in ["", "-", "\"", ".0", "7.5", "7.00", "7a", "9223372036854775808"] {
            assert_eq!(key(text.as_bytes()), hash(text.as_bytes()) as i64, "{text}");
        }
    }

    #[test]
    fn offsets_are_checked() {
        let keys = |offsets: [i32; 3]| {
            let mut out = [0; 2];
            write_keys(&Engine::new(Isa::best(), 1), &offsets, b"x123", &mut out).ok().map(|()| out)
        };
        assert_eq!(keys([1, 2, 4]), Some([1, 23]));
        assert_eq!([[1, 2, 5], [2, 1, 4], [-1, 2, 4]].map(keys), [None; 3]);
    }

    #[test]
    fn digests_ignore_order_and_add_up() {
        let (engine, mut keys) = (Engine::new(Isa::best(), 2), Vec::from_iter(0..3 * CHUNK as i64));
        let digest = |keys: &[i64]| digest(&engine, keys).unwrap();
        let whole = digest(&keys);
        fastrand::Rng::with_seed(0).shuffle(&mut keys);
        assert_eq!(digest(&keys[..5]).wrapping_add(digest(&keys[5..])), whole);
        assert_ne!(digest(&[0, 3]), digest(&[1, 2]));
        assert_ne!(digest(&[0]), digest(&[]));
    }
}
