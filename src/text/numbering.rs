//! Numbers distinct values in the order that they first occur.

use std::convert::Infallible;

use crate::array::{Cache, prefetch};
use crate::simd::table;

/// A table from hashes to codes, which leaves the values with the caller.
///
/// Unlike a general map it can fetch a slot before it is needed, and it grows without looking at
/// any value. Both keep its time for a value nearly the same once it outgrows the caches.
pub(crate) struct Numbering {
    /// The high half of a hash and then its code plus 1, or 0. A hash's top bits choose its slot.
    slots: Vec<u64>,
    len: u32,
}

const HIGH_HALF: u64 = !(u32::MAX as u64);

impl Numbering {
    pub fn new() -> Self {
        Self { slots: vec![0; 256], len: 0 }
    }

    /// With a code for each of these values' hashes, and so few slots in use that most are found at once.
    pub fn of_distinct(hashes: &[u64]) -> Self {
        let mut numbering =
            Self { slots: vec![0; (32 * hashes.len()).next_power_of_two()], len: 0 };
        for &hash in hashes {
            let Ok(_) = numbering.code(hash, |_| Ok::<_, Infallible>(false));
        }
        numbering
    }

    /// The code that `is_value_of` accepts, if there is one.
    #[inline]
    pub fn find(&self, hash: u64, is_value_of: impl Fn(u32) -> bool) -> Option<u32> {
        let Ok(found) = self.probe(hash, |code| Ok::<_, Infallible>(is_value_of(code)));
        found.ok()
    }

    pub fn fetch(&self, hash: u64) {
        prefetch(Cache::L2, self.slots.as_ptr().wrapping_add(self.home(hash)).addr());
    }

    /// The code of a value, which is the next one unless `is_value_of` accepts an earlier one.
    #[inline]
    pub fn code<E>(
        &mut self,
        hash: u64,
        is_value_of: impl FnMut(u32) -> Result<bool, E>,
    ) -> Result<u32, E> {
        let at = match self.probe(hash, is_value_of)? {
            Ok(code) => return Ok(code),
            Err(free) => free,
        };
        self.len += 1;
        self.slots[at] = hash & HIGH_HALF | u64::from(self.len);
        if self.len as usize > self.slots.len() / 2 {
            self.grow();
        }
        Ok(self.len - 1)
    }

    /// The value's code, or else the free slot where it belongs.
    #[inline]
    fn probe<E>(
        &self,
        hash: u64,
        mut is_value_of: impl FnMut(u32) -> Result<bool, E>,
    ) -> Result<Result<u32, usize>, E> {
        let mut at = self.home(hash);
        while let slot @ 1.. = self.slots[at] {
            if (slot ^ hash) & HIGH_HALF == 0 && is_value_of(slot as u32 - 1)? {
                return Ok(Ok(slot as u32 - 1));
            }
            at = self.after(at);
        }
        Ok(Err(at))
    }

    /// Slots are nearly in the order of their hashes, so this reads and writes in order.
    #[cold]
    fn grow(&mut self) {
        let larger = table(2 * self.slots.len());
        for slot in std::mem::replace(&mut self.slots, larger).into_iter().filter(|&slot| slot != 0)
        {
            let mut at = self.home(slot);
            while self.slots[at] != 0 {
                at = self.after(at);
            }
            self.slots[at] = slot;
        }
    }

    fn home(&self, hash: u64) -> usize {
        (((hash >> 32) * self.slots.len() as u64) >> 32) as usize
    }

    fn after(&self, at: usize) -> usize {
        (at + 1) & (self.slots.len() - 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::mix;

    #[test]
    fn values_are_numbered_as_they_first_occur_even_if_hashes_collide() {
        let (mut numbering, mut rng) = (Numbering::new(), fastrand::Rng::with_seed(0));
        let mut seen = Vec::new();
        for value in std::iter::repeat_with(|| rng.i64(0..2000)).take(5000) {
            let is_value_of = |code| Ok::<_, ()>(seen[code as usize] == value);
            numbering.fetch(mix(value / 3));
            let code = numbering.code(mix(value / 3), is_value_of).unwrap() as usize;
            if !seen.contains(&value) {
                seen.push(value);
            }
            assert_eq!(seen[code], value);
        }
    }
}
