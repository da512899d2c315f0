//! The rule, as plainly as it can be written.

/// The first largest value's column; none if there is a NaN.
pub fn argmax(row: &[f64]) -> Option<usize> {
    let is_largest = |value: &f64| row.iter().all(|other| other <= value);
    let top = row.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    is_largest(&top).then(|| row.iter().position(|&value| value == top))?
}

pub fn is_hit(row: &[f64], label: usize, k: usize, optimistic: bool) -> bool {
    let ahead =
        |&j: &usize| row[j] > row[label] || row[j] == row[label] && j < label && !optimistic;
    (0..row.len()).filter(ahead).count() < k && !row.iter().any(|score| score.is_nan())
}

/// A one-hot or soft row's label, -1 if it is all zeros; none if it is not allowed.
pub fn label(row: &[f64], integers: bool) -> Option<i64> {
    let first = argmax(row)?;
    let ones = row.iter().filter(|&&entry| entry == 1.0).count();
    if integers && row.iter().any(|&entry| entry != 0.0 && entry != 1.0)
        || row[first] == 1.0 && ones > 1
    {
        return None;
    }
    Some(if row.iter().all(|&entry| entry == 0.0) { -1 } else { first as i64 })
}
