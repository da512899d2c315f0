//! Sorts many texts without returning to them for each comparison.

/// The bytes of a text that one round compares.
const KEY_BYTES: usize = 11;

/// The positions of the texts in the order of their bytes. Text `i` ends at `ends[i]`.
pub(crate) fn sorted_order(bytes: &[u8], ends: &[usize]) -> Vec<u32> {
    let text = |at: usize| &bytes[at.checked_sub(1).map_or(0, |last| ends[last])..ends[at]];
    // Each entry is a piece of a text, that piece's length, and the text's position.
    let mut entries: Vec<u128> = (0..ends.len() as u128).collect();
    // Names such as "class 17" would otherwise spend much of the first round on their shared start.
    let first = ends.first().map_or(&[][..], |_| text(0));
    let shared = (1..ends.len()).fold(first.len(), |shared, at| {
        first[..shared].iter().zip(text(at)).take_while(|(a, b)| a == b).count()
    });
    let mut unsorted = vec![(0..entries.len(), shared)];
    while let Some((span, depth)) = unsorted.pop() {
        let (mut start, entries) = (span.start, &mut entries[span]);
        for entry in entries.iter_mut() {
            let rest = &text(*entry as u32 as usize)[depth..];
            let (mut key, len) = ([0; 16], rest.len().min(KEY_BYTES));
            key[..len].copy_from_slice(&rest[..len]);
            key[KEY_BYTES] = len as u8;
            *entry = u128::from_be_bytes(key) | u128::from(*entry as u32);
        }
        entries.sort_unstable();
        for alike in entries.chunk_by(|a, b| a >> u32::BITS == b >> u32::BITS) {
            if alike.len() > 1 && (alike[0] >> u32::BITS) as u8 as usize == KEY_BYTES {
                unsorted.push((start..start + alike.len(), depth + KEY_BYTES));
            }
            start += alike.len();
        }
    }
    entries.into_iter().map(|entry| entry as u32).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_order_is_that_of_the_bytes_with_shared_starts_and_zeros() {
        let mut rng = fastrand::Rng::with_seed(0);
        let mut text = || [vec![7; rng.usize(2..30)], vec![rng.u8(..3); rng.usize(..3)]].concat();
        let texts: Vec<_> = std::iter::repeat_with(&mut text).take(3000).collect();
        let ends = texts.iter().scan(0, |end, text| {
            *end += text.len();
            Some(*end)
        });
        let mut expected: Vec<u32> = (0..3000).collect();
        expected.sort_by_key(|&at| &texts[at as usize]);
        assert_eq!(sorted_order(&texts.concat(), &ends.collect::<Vec<_>>()), expected);
    }
}
