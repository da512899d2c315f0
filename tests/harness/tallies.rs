//! What the tally of some rows must hold.

use std::collections::BTreeMap;

use hitrate::{Amount, Detail, Engine, LossSums, NO_CLASS, Options, Tally};

use super::expected::Row;
use super::oracle::Fit;

pub fn check_tally(options: &Options, rows: &[Row], tally: &Tally, case: &str) {
    let expected = Expected { options, rows };
    expected.check_totals(tally, case);
    if options.detail != Detail::Totals {
        expected.check_classes(tally, case);
    }
    match (options.loss, &tally.loss) {
        (Some(loss), Some(sums)) => expected.check_loss(loss.bins, sums, case),
        (loss, sums) => assert!(sums.is_none() && (loss.is_none() || tally.counted.rows == 0)),
    }
}

/// Whether `found` is within `tolerance` of `expected`, or is the same NaN or infinity.
pub fn is_near(found: f64, expected: f64, tolerance: f64) -> bool {
    found == expected
        || found.is_nan() && expected.is_nan()
        || expected.is_finite() && (found - expected).abs() <= tolerance
}

/// Whether `found` is the sum of `terms`, each of which may be off by `error` times its scale.
pub fn is_sum(found: f64, terms: impl Iterator<Item = [f64; 2]>, error: f64) -> bool {
    let (sum, scale) =
        terms.fold((0.0, 0.0), |sums, [term, scale]| (sums.0 + term, sums.1 + scale));
    is_near(found, sum, error * scale)
}

struct Expected<'a> {
    options: &'a Options,
    rows: &'a [Row],
}

impl Expected<'_> {
    fn check_loss(&self, bins: usize, sums: &LossSums, case: &str) {
        let check = |name: &str, found: f64, term: &dyn Fn(f64, Fit) -> f64| {
            let terms = self.counted().map(|row| {
                let term = term(row.weight, row.fit);
                [term, term.abs().max(row.weight.max(row.weight.powi(2))) * row.fit.tolerance]
            });
            assert!(is_sum(found, terms, 2.0), "{name} {found} of {case}");
        };
        check("loss", sums.loss, &|weight, fit| weight * fit.loss);
        check("moment", sums.moments[0], &|weight, fit| weight * weight * fit.loss);
        check("square", sums.moments[1], &|weight, fit| (weight * fit.loss).powi(2));
        check("brier", sums.brier, &|weight, fit| weight * fit.brier);
        let count =
            |test: fn(Fit) -> bool| self.counted().filter(|row| test(row.fit)).count() as u64;
        assert_eq!(sums.infinite_rows, count(|fit| fit.loss == f64::INFINITY), "{case}");
        assert_eq!(sums.distributions, count(|fit| fit.is_distribution), "{case}");

        let mut expected = vec![[0.0; 3]; bins];
        let edges: Vec<_> = (1..bins).map(|edge| edge as f64 / bins as f64).collect();
        for row in self.counted().filter(|row| bins > 0 && !row.fit.confidence.is_nan()) {
            let bin = &mut expected[edges.partition_point(|&edge| edge < row.fit.confidence)];
            let terms = [1.0, row.fit.confidence, f64::from(row.label == row.prediction)];
            bin.iter_mut().zip(terms).for_each(|(sum, term)| *sum += row.weight * term);
        }
        assert_eq!(sums.bins.len(), bins);
        for (bin, [weight, confidence, correct]) in sums.bins.iter().zip(expected) {
            assert_eq!([bin.weight, bin.correct], [weight, correct], "{case}");
            assert!(is_near(bin.confidence, confidence, 1e-11 * confidence), "{bin:?} of {case}");
        }
    }

    fn check_totals(&self, tally: &Tally, case: &str) {
        tally.check().expect(case);
        self.check_amount(tally.counted, |_| true, case);
        for (at, &amount) in tally.top_k.iter().enumerate() {
            self.check_amount(amount, |row| row.hits[at], case);
        }
        assert_eq!(tally.ignored as usize, self.rows.len() - self.counted().count(), "{case}");
    }

    fn check_classes(&self, tally: &Tally, case: &str) {
        self.check_amount(tally.correct, |row| row.label == row.prediction, case);
        let squares: f64 = self.counted().map(|row| row.weight * row.weight).sum();
        assert_eq!(tally.squared_weight.value(), squares, "{case}");
        let nan_rows = self.counted().filter(|row| row.prediction == NO_CLASS).count();
        assert_eq!(tally.nan_rows as usize, nan_rows, "{case}");

        let classes = self.counted().map(|row| row.label.max(row.prediction) as usize + 1).max();
        let (mut pairs, mut sums) =
            (BTreeMap::new(), [0; 3].map(|_| vec![0.0; classes.unwrap_or(0)]));
        for &Row { label, prediction, weight, .. } in self.counted() {
            let prediction = prediction.max(NO_CLASS);
            let split =
                self.options.detail == Detail::Classes && ![label, NO_CLASS].contains(&prediction);
            let (halves, whole) =
                ([(label, NO_CLASS), (NO_CLASS, prediction)], [(label, prediction)]);
            for &pair in if split { &halves[..] } else { &whole[..] } {
                *pairs.entry(pair).or_insert(0.0) += weight;
            }
            let correct = if label == prediction { label } else { NO_CLASS };
            for (sums, class) in sums.iter_mut().zip([label, prediction, correct]) {
                sums.get_mut(class as usize).into_iter().for_each(|sum| *sum += weight);
            }
        }
        let found = tally.pairs.iter().map(|(pair, sum)| (pair, sum.value()));
        assert!(found.eq(pairs.clone()), "{case}");
        let found = tally.pairs.per_class();
        assert!([found.support, found.predicted, found.correct] == sums, "{case}");

        const SIDE: usize = 140;
        let mut matrix = vec![0.0; SIDE * SIDE];
        tally.pairs.write_matrix(&Engine::default(), &mut matrix, SIDE, |weight| weight).unwrap();
        let cell = |at: usize| pairs.get(&((at / SIDE) as i32, (at % SIDE) as i32));
        assert!((0..SIDE * SIDE).all(|at| matrix[at] == *cell(at).unwrap_or(&0.0)), "{case}");
    }

    fn check_amount(&self, amount: Amount, chosen: impl Fn(&Row) -> bool, case: &str) {
        let chosen = self.counted().filter(|row| chosen(row));
        let expected = chosen.fold((0, 0.0), |(rows, weight), row| (rows + 1, weight + row.weight));
        assert_eq!((amount.rows, amount.weight.value()), expected, "{case}");
    }

    fn counted(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(|row| row.id.is_some())
    }
}
