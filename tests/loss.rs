//! The loss on rows that random ones would seldom be.

use hitrate::{
    Batch, Element, Engine, Error, Fault, Isa, Job, Labels, NO_CLASS, Options, Order, PairedJob,
    PerSample, Predictions, Rule, Scale, View, Wanted, bf16, f16,
};

fn rule(scale: Scale) -> Rule {
    Rule::new(Options { loss: Some(scale.into()), ..Options::default() }).unwrap()
}

fn softmax(logits: &[f64]) -> Vec<f64> {
    let sum: f64 = logits.iter().map(|logit| logit.exp()).sum();
    logits.iter().map(|logit| logit.exp() / sum).collect()
}

fn logits(classes: usize, spread: f64) -> Vec<f64> {
    let mut rng = fastrand::Rng::with_seed(classes as u64);
    (0..classes).map(|_| spread * (rng.f64() + rng.f64() - 1.0)).collect()
}

fn one_row<T: Element>(row: &[T]) -> Batch<'_> {
    Batch::new(View::new(&[0u8], &[1]).unwrap(), View::new(row, &[1, row.len()]).unwrap())
}

/// What is wrong with a row of probabilities, if anything.
fn flaw<T: Element>(row: &[T]) -> Option<String> {
    let as_logits = rule(Scale::Logits).tally(&one_row(row)).unwrap().loss.unwrap();
    let flaw = rule(Scale::Probabilities).tally(&one_row(row)).err().map(|error| match error {
        Error::Value { value, fault: Fault::NotADistribution, .. } => value,
        other => panic!("{other}"),
    });
    assert_eq!(as_logits.distributions, u64::from(flaw.is_none()));
    flaw
}

fn cast<T>(row: &[f64], cast: impl Fn(f64) -> T) -> Vec<T> {
    row.iter().copied().map(cast).collect()
}

#[test]
fn rounded_probabilities_are_distributions() {
    for classes in [2, 3, 10, 100, 1000, 50_257] {
        let row = softmax(&logits(classes, 14.0));
        assert_eq!(flaw(&cast(&row, |p| p as f32)), None);
        assert_eq!(flaw(&cast(&row, f16::from_f64)), None);
        assert_eq!(flaw(&cast(&row, bf16::from_f64)), None);
        assert_eq!(flaw(&cast(&row, |p| bf16::from_f64(p).to_f32())), None);
        for scale in (if classes > 1000 { 4 } else { 2 }..=6).map(|decimals| 10f64.powi(decimals)) {
            assert_eq!(flaw(&cast(&row, |p| (p * scale).round() / scale)), None);
            assert_eq!(flaw(&cast(&row, |p| ((p * scale).round() / scale) as f32)), None);
        }
    }
}

#[test]
fn other_scores_are_refused_with_what_is_wrong() {
    assert_eq!(flaw(&[0.7f32, -0.2, 0.5]).unwrap(), "-0.2");
    assert_eq!(flaw(&[0.9f32, 0.8]).unwrap(), "a sum of 1.7");
    assert_eq!(flaw(&[0.5, 0.3, 0.1]).unwrap(), "a sum of 0.9");
    assert_eq!(flaw(&[0u8; 500]).unwrap(), "a sum of 0.0");
    for classes in [10, 100, 1000] {
        let mut row = softmax(&logits(classes, 6.0));
        row.sort_by(f64::total_cmp);
        assert!(flaw(&row[..classes - 1]).is_some(), "a dropped column of {classes}");
        assert!(flaw(&cast(&logits(classes, 6.0), |x| 1.0 / (1.0 + x.exp()))).is_some());
    }
}

#[test]
fn tied_logits_are_exactly_on_an_edge() {
    for ties in [3, 5, 15] {
        let sums = rule(Scale::Logits).tally(&one_row(&vec![0f32; ties])).unwrap().loss.unwrap();
        assert_eq!(sums.bins[15 / ties - 1].confidence, 1.0 / ties as f64);
    }
}

#[test]
fn whole_logits_that_one_float_holds_are_not_tied() {
    let tally = rule(Scale::Logits).tally(&one_row(&[1i64 << 53, (1 << 53) + 1])).unwrap();
    assert_eq!((tally.counted.rows, tally.correct.rows), (1, 0));
}

/// The prediction, the loss and the confidence of one row of label 0, on each instruction set.
fn found_in<T: Element>(row: &[T]) -> Vec<(i32, f64, f64)> {
    let (rule, batch) = (rule(Scale::Logits), one_row(row));
    let job = Job::new(&rule, &batch, Order::Index).unwrap();
    let on = |isa| {
        let (mut outcomes, mut losses, mut confidences) = ([[0; 2]], [0.0], [0.0]);
        let wanted = Wanted {
            outcomes: Some(&mut outcomes),
            losses: Some(&mut losses),
            confidences: Some(&mut confidences),
            ..Wanted::default()
        };
        job.run(&Engine::new(isa, 1), wanted).unwrap();
        (outcomes[0][1], losses[0], confidences[0])
    };
    Isa::available().map(on).collect()
}

fn found_in_each_float(row: &[f64]) -> Vec<(i32, f64, f64)> {
    let narrow = [found_in(&cast(row, f16::from_f64)), found_in(&cast(row, bf16::from_f64))];
    [found_in(row), found_in(&cast(row, |x| x as f32)), narrow.concat()].concat()
}

#[test]
fn the_first_of_a_long_rows_tops_is_its_prediction() {
    // Within a quad, across quads and chunks, and where the last quad overlaps the one before.
    for tops in [[3, 18], [17, 66], [1023, 1024], [2047, 4100], [4991, 4992], [4998, 4999]] {
        let mut row = vec![f64::NEG_INFINITY; 5000];
        tops.into_iter().for_each(|class| row[class] = -7.0);
        for found in found_in_each_float(&row) {
            assert_eq!(found, (tops[0] as i32, f64::INFINITY, 0.5));
        }
    }
}

#[test]
fn infinities_of_both_signs_are_no_nan() {
    let mut row = vec![f64::NEG_INFINITY; 5000];
    row[3000] = f64::INFINITY;
    assert!(found_in_each_float(&row).iter().all(|found| found.0 == 3000));
    row[4999] = f64::NAN;
    assert!(found_in_each_float(&row).iter().all(|found| found.0 == NO_CLASS));
}

#[test]
fn a_top_that_keeps_rising_loses_no_digits() {
    let classes = 1 << 20;
    let row: Vec<_> = (0..classes).map(|class| f64::from(class) / f64::from(classes)).collect();
    let expected = -softmax(&row)[0].ln();
    for (prediction, loss, confidence) in found_in(&cast(&row, |x| x as f32)) {
        assert_eq!(prediction, classes - 1);
        assert!((loss / expected - 1.0).abs() < 1e-7, "{loss} for {expected}");
        assert!((confidence / (row[row.len() - 1] - expected).exp() - 1.0).abs() < 1e-6);
    }
}

#[test]
fn smoothed_labels_are_soft() {
    let options = Options { labels: Labels::OneHot, ..rule(Scale::Logits).options().clone() };
    let labels = [0.0f32, 1.0, 0.95, 0.05];
    let view = View::new(&labels, &[2, 2]).unwrap();
    let error = Rule::new(options).unwrap().tally(&Batch::new(view.clone(), view)).unwrap_err();
    assert!(matches!(error, Error::Value { row, fault: Fault::SoftLabel, .. } if row == [1]));
}

#[test]
fn a_binary_logit_keeps_its_tails() {
    let predictions = Predictions::Binary { threshold: Some(-1000.0) };
    let rule = Rule::new(Options { predictions, ..rule(Scale::Logits).options().clone() }).unwrap();
    let (labels, logits) = ([1u8, 1, 0], [200f32, -200.0, 3e38]);
    let batch = Batch::new(View::new(&labels, &[3]).unwrap(), View::new(&logits, &[3]).unwrap());
    let (mut losses, mut confidences, tail) = ([0.0; 3], [0.0; 3], (-200f64).exp());
    let wanted = Wanted {
        losses: Some(&mut losses),
        confidences: Some(&mut confidences),
        ..Wanted::default()
    };
    Job::new(&rule, &batch, Order::Index).unwrap().run(&Engine::default(), wanted).unwrap();
    let expected = [tail, 200.0, 3e38f32.into(), 1.0, tail, 1.0];
    for (found, expected) in losses.into_iter().chain(confidences).zip(expected) {
        assert!((found / expected - 1.0).abs() < 1e-12, "{found} for {expected}");
    }
}

#[test]
fn small_divergences_keep_their_digits() {
    let rule = rule(Scale::Logits);
    for (classes, spread) in [(2, 1.0), (10, 8.0), (1000, 8.0), (50_257, 20.0), (50_257, 0.0)] {
        let a = cast(&logits(classes, spread), |x| x as f32);
        let noise = logits(classes + 1, 0.01);
        let noisy = a.iter().zip(noise).map(|(a, noise)| a + noise as f32 + 30.0).collect();
        // In a flat row, this moves the top and leaves nearly all of the probability behind.
        let mut raised = a.clone();
        raised[1] += 1.0;
        for b in [noisy, raised, a.clone()] {
            let [p, q] =
                [&a, &b].map(|row| softmax(&row.iter().map(|&x| x.into()).collect::<Vec<_>>()));
            let expected: f64 = p.iter().zip(q).map(|(p, q)| p * (p / q).ln()).sum();
            let (first, second) = (one_row(&a), one_row(&b));
            let job = PairedJob::new([&rule; 2], [&first, &second]).unwrap();
            for isa in Isa::available() {
                let found = job.run(&Engine::new(isa, 1), PerSample::Nothing).unwrap().divergence;
                let tolerance = if a == b { 0.0 } else { 2e-3 * expected + 1e-12 };
                assert!(
                    (found - expected).abs() <= tolerance,
                    "{found} for {expected} of {classes}"
                );
            }
        }
    }
}

#[test]
fn probabilities_are_normalized_for_their_divergence() {
    let rule = rule(Scale::Probabilities);
    let rounded = [0.1, 0.9].map(|p| f16::from_f64(p).to_f64());
    for (a, b, expected) in [([0.1, 0.9], rounded, 8.28e-10), ([0.5, 0.5], [0.52, 0.489], 4.72e-4)]
    {
        let (first, second) = (one_row(&a), one_row(&b));
        let job = PairedJob::new([&rule; 2], [&first, &second]).unwrap();
        let found = job.run(&Engine::default(), PerSample::Nothing).unwrap().divergence;
        assert!((found / expected - 1.0).abs() < 0.01, "{found} for {expected}");
    }
}
