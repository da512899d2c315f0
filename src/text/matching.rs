//! Pairs two columns of keys one to one, in time that grows only with their length.
//!
//! One table of all the keys would miss the cache for each. So each chunk of keys is sorted into
//! parts by their hash, and then each part of all the chunks is matched in a small table.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::{CHUNK, mix};
use crate::{Engine, Error};

/// Keys in a part, so that its table stays in L2.
const PART_KEYS: usize = 4096;
/// With more parts, each chunk would have too few keys in each to be read as a stream.
const MAX_PARTS: usize = 2048;

/// Writes, for each of `ours`, the position of the same key in `theirs`. Returns false, with `out`
/// spoiled, unless each key is in each of them exactly once.
pub(crate) fn match_keys(
    engine: &Engine<'_>,
    ours: &[i64],
    theirs: &[i64],
    out: &mut [i64],
) -> Result<bool, Error> {
    assert_eq!(ours.len(), out.len(), "there is a result for each key");
    if ours.len() != theirs.len() {
        return Ok(false);
    }
    let parts = (ours.len() / PART_KEYS).clamp(1, MAX_PARTS);
    let (ours, theirs) = (sort_chunks(engine, ours, parts)?, sort_chunks(engine, theirs, parts)?);

    let mut one_to_one = true;
    let match_part = |table: &mut Table, part| Ok(table.match_part(&ours, &theirs, part).is_some());
    let note = |matched| {
        one_to_one &= matched;
        Ok(())
    };
    engine.run(0..parts, Table::default, match_part, note)?;

    let put_back = |_: &mut (), (chunk, out): (Chunk, &mut [i64])| {
        for (position, row) in chunk.values.into_iter().zip(chunk.rows) {
            out[usize::from(row)] = position.into_inner() as i64;
        }
        Ok(())
    };
    engine.run(ours.into_iter().zip(out.chunks_mut(CHUNK)), || (), put_back, Ok)?;
    Ok(one_to_one)
}

/// Some keys, sorted by part.
struct Chunk {
    /// Each key's hash, which is as distinct as the key. A match replaces one of ours with the
    /// position that it found; they are atomic only so that each part's thread can write its own.
    values: Vec<AtomicU64>,
    /// Where in the chunk each one was.
    rows: Vec<u16>,
    /// Where each part starts, and where the last ends.
    starts: Vec<u32>,
}

impl Chunk {
    fn new(keys: &[i64], parts: usize) -> Self {
        const { assert!(CHUNK - 1 <= u16::MAX as usize) };
        // The high bits choose the part, which leaves the low ones to choose a slot.
        let part_of = |hash: u64| (((hash >> 32) * parts as u64) >> 32) as usize;
        let mut starts = vec![0; parts + 1];
        keys.iter().for_each(|&key| starts[part_of(mix(key)) + 1] += 1);
        (0..parts).for_each(|part| starts[part + 1] += starts[part]);
        let (mut next, mut values, mut rows) =
            (starts.clone(), vec![0; keys.len()], vec![0; keys.len()]);
        for (row, hash) in keys.iter().copied().map(mix).enumerate() {
            // Another thread may have changed a key since it was counted.
            let at = (next[part_of(hash)] as usize).min(keys.len() - 1);
            (values[at], rows[at]) = (hash, row as u16);
            next[part_of(hash)] += 1;
        }
        Self { values: values.into_iter().map(AtomicU64::new).collect(), rows, starts }
    }

    fn part(&self, part: usize) -> (&[AtomicU64], &[u16]) {
        let range = self.starts[part] as usize..self.starts[part + 1] as usize;
        (&self.values[range.clone()], &self.rows[range])
    }
}

fn sort_chunks(engine: &Engine<'_>, keys: &[i64], parts: usize) -> Result<Vec<Chunk>, Error> {
    let mut chunks = Vec::new();
    let keep = |chunk| {
        chunks.push(chunk);
        Ok(())
    };
    engine.run(keys.chunks(CHUNK), || (), |_, keys| Ok(Chunk::new(keys, parts)), keep)?;
    Ok(chunks)
}

/// Their keys of one part, by open addressing.
#[derive(Default)]
struct Table {
    /// An index into `entries` plus 1, or 0 if empty.
    slots: Vec<u32>,
    /// A hash, and its position until one of ours takes it.
    entries: Vec<(u64, Option<usize>)>,
}

impl Table {
    /// If each of our keys takes one of theirs, and there are as many, then none is repeated.
    fn match_part(&mut self, ours: &[Chunk], theirs: &[Chunk], part: usize) -> Option<()> {
        self.entries.clear();
        for (first, (hashes, rows)) in
            (0..).step_by(CHUNK).zip(theirs.iter().map(|chunk| chunk.part(part)))
        {
            let positions = rows.iter().map(|&row| Some(first + usize::from(row)));
            self.entries.extend(hashes.iter().map(|hash| hash.load(Relaxed)).zip(positions));
        }
        // So few slots are full that a search nearly always ends at its first, as predicted.
        self.slots.clear();
        self.slots.resize((8 * self.entries.len()).next_power_of_two(), 0);
        for index in 0..self.entries.len() {
            let slot = self.slot_of(self.entries[index].0);
            if std::mem::replace(&mut self.slots[slot], u32::try_from(index + 1).ok()?) != 0 {
                return None;
            }
        }
        for value in ours.iter().flat_map(|chunk| chunk.part(part).0) {
            let index = self.slots[self.slot_of(value.load(Relaxed))].checked_sub(1)?;
            value.store(self.entries[index as usize].1.take()? as u64, Relaxed);
        }
        Some(())
    }

    /// The slot that has this hash, or else the empty one where it belongs.
    fn slot_of(&self, hash: u64) -> usize {
        let last = self.slots.len() - 1;
        let mut slot = hash as usize & last;
        while self.slots[slot] != 0 && self.entries[self.slots[slot] as usize - 1].0 != hash {
            slot = (slot + 1) & last;
        }
        slot
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Isa;

    fn matched(ours: &[i64], theirs: &[i64]) -> Option<Vec<i64>> {
        let mut out = vec![0; ours.len()];
        match_keys(&Engine::new(Isa::best(), 3), ours, theirs, &mut out).unwrap().then_some(out)
    }

    #[test]
    fn shuffled_keys_are_found() {
        let mut rng = fastrand::Rng::with_seed(0);
        for len in [0, 1, 5, 10_000, 2 * CHUNK as i64 + 7] {
            let theirs: Vec<i64> = (0..len).map(|key| (key - 3) << 40).collect();
            let mut positions = Vec::from_iter(0..len);
            rng.shuffle(&mut positions);
            let ours: Vec<_> = positions.iter().map(|&at| theirs[at as usize]).collect();
            assert_eq!(matched(&ours, &theirs), Some(positions));
        }
    }

    #[test]
    fn only_a_match_of_one_to_one_is_given() {
        for (ours, theirs) in
            [([1, 2], [1, 3]), ([1, 1], [1, 2]), ([1, 2], [1, 1]), ([1, 1], [1, 1])]
        {
            assert_eq!(matched(&ours, &theirs), None);
        }
        assert_eq!(matched(&[1], &[1, 2]), None);
    }
}
