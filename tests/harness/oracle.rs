//! The rule, as plainly as it can be written.

use hitrate::{DType, Loss, Scale, Sum};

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

/// How well a row's probabilities fit its label.
#[derive(Clone, Copy, Debug, Default)]
pub struct Fit {
    pub loss: f64,
    pub confidence: f64,
    pub brier: f64,
    pub is_distribution: bool,
    /// From the other model's row, if there is one.
    pub divergence: f64,
    /// What the crate may be off by, for each unit of a figure above 1.
    pub tolerance: f64,
}

/// A sum whose error does not grow with the classes.
fn sum(terms: impl Iterator<Item = f64>) -> f64 {
    let sum: Sum = terms.map(Sum::from).sum();
    if sum.rounded.is_finite() { sum.value() } else { sum.rounded }
}

/// The logarithm of each class's probability. One score is that of class 1. All are NaN if any is.
pub fn log_probabilities(scores: &[f64], scale: Scale) -> Vec<f64> {
    let logs: Vec<_> = match (scale, scores) {
        (Scale::Probabilities, &[one]) => vec![(-one).ln_1p(), one.ln()],
        (Scale::Probabilities, _) => scores.iter().map(|score| score.ln()).collect(),
        (Scale::Logits, &[one]) => log_probabilities(&[0.0, one], scale),
        (Scale::Logits, _) => {
            let top = scores.iter().copied().fold(f64::NEG_INFINITY, f64::max);
            let log_sum = sum(scores.iter().map(|score| (score - top).exp())).ln();
            scores.iter().map(|score| score - top - log_sum).collect()
        }
    };
    if logs.iter().any(|log| log.is_nan()) { vec![f64::NAN; logs.len()] } else { logs }
}

pub fn fit(scores: &[f64], dtype: DType, rule: Loss, [label, prediction]: [usize; 2]) -> Fit {
    let logs = log_probabilities(scores, rule.scale);
    let misfit = |(at, log): (usize, &f64)| (log.exp() - f64::from(at == label)).powi(2);
    let (loss, most) = (-logs[label], rule.clip.map_or(f64::INFINITY, |clip| -clip.ln()));
    Fit {
        loss: if loss > most { most } else { loss },
        confidence: match (rule.scale, scores) {
            _ if loss.is_nan() => f64::NAN,
            (Scale::Logits, _) => logs[prediction].exp(),
            (_, &[one]) => [1.0 - one, one][prediction],
            _ => scores[prediction],
        },
        brier: sum(logs.iter().enumerate().map(misfit)) / if logs.len() == 2 { 2.0 } else { 1.0 },
        is_distribution: is_distribution(scores, dtype),
        divergence: 0.0,
        tolerance: if dtype == DType::F64 { 1e-12 } else { 1e-6 },
    }
}

/// KL(a || b), from each one's [`log_probabilities`], which are normalized first.
pub fn divergence(a: &[f64], b: &[f64]) -> f64 {
    let [a, b] = [a, b].map(|logs| log_probabilities(logs, Scale::Logits));
    let term = |(&a, &b): (&f64, &f64)| match (a, b) {
        _ if a.is_nan() || b.is_nan() => f64::NAN,
        (f64::NEG_INFINITY, _) => 0.0,
        (_, f64::NEG_INFINITY) => f64::INFINITY,
        _ => a.exp() * (a - b),
    };
    sum(a.iter().zip(&b).map(term)).clamp(0.0, f64::INFINITY)
}

fn is_distribution(scores: &[f64], dtype: DType) -> bool {
    if let [one] = scores {
        return (0.0..=1.0).contains(one);
    }
    let excess = sum(scores.iter().copied()) - 1.0;
    let relative = if matches!(dtype, DType::F16 | DType::BF16) { 0.02 } else { 0.01 };
    let beyond = excess.abs() - (relative + scores.len() as f64 * 0.5f64.powi(25));
    let rounded = scores.iter().filter(|&&score| excess < 0.0 || score != 0.0).count() as f64;
    let is_text = |scale: f64| {
        let is_whole = |x: f64| (x - x.round()).abs() <= x * 0.5f64.powi(22);
        beyond <= (rounded * 0.5 / scale).min(0.5) && scores.iter().all(|x| is_whole(x * scale))
    };
    scores.iter().all(|&score| score >= 0.0)
        && (beyond <= 0.0 || [1e2, 1e3, 1e4, 1e5, 1e6].into_iter().any(is_text))
}
