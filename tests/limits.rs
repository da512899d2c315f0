//! Sizes and arguments at the edges of what the crate takes.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use hitrate::{
    Batch, DType, Detail, Engine, Error, Fault, Isa, Job, MAX_CLASSES, Options, Order, PairedJob,
    PerSample, Predictions, Rule, Tally, View,
};

fn rule(options: Options) -> Rule {
    Rule::new(options).unwrap()
}

/// `rows` rows of one byte that is a hit.
fn broadcast(rows: usize) -> Batch<'static> {
    let ids = View::strided(&[1], DType::U8, 0, &[rows], &[0]).unwrap();
    Batch::new(ids.clone(), ids)
}

#[test]
fn a_view_must_stay_inside_its_bytes() {
    let view = |origin, shape: &[usize], strides: &[isize]| {
        View::strided(&[0; 16], DType::F32, origin, shape, strides).is_ok()
    };
    assert!(view(0, &[2, 2], &[8, 4]));
    assert!(view(12, &[4], &[-4]));
    assert!(view(99, &[0, 7], &[isize::MIN, isize::MAX]));
    assert!(!view(1, &[2, 2], &[8, 4]));
    assert!(!view(11, &[4], &[-4]));
    assert!(!view(13, &[], &[]));
    assert!(!view(usize::MAX, &[1], &[0]));
    assert!(!view(0, &[3], &[isize::MAX]));
    assert!(!view(0, &[usize::MAX, 2], &[0, 0]));
    assert!(!view(0, &[2], &[]));
    assert!(View::new(&[0.0f32; 5], &[2, 3]).is_err());
}

#[test]
fn too_many_columns_are_refused() {
    let scores = View::strided(&[0], DType::U8, 0, &[MAX_CLASSES + 1], &[0]).unwrap();
    let batch = Batch::new(View::new(&[0u8], &[]).unwrap(), scores);
    assert_eq!(rule(Options::default()).tally(&batch), Err(Error::TooManyClasses(MAX_CLASSES + 1)));
}

#[test]
fn a_huge_id_is_refused_where_it_would_set_the_number_of_classes() {
    let tally = |id: i64, detail| {
        let ids = [id];
        let ids = View::new(&ids, &[1]).unwrap();
        rule(Options { predictions: Predictions::Classes, detail, ..Options::default() })
            .tally(&Batch::new(ids.clone(), ids))
    };
    assert!(matches!(
        tally(1 << 40, Detail::Classes),
        Err(Error::Value { fault: Fault::IdTooLarge, .. })
    ));
    assert_eq!(tally(16_384, Detail::Confusion), Err(Error::TooManyForConfusion(16_385)));
    assert_eq!(tally(16_383, Detail::Confusion).unwrap().pairs.iter().count(), 1);
}

#[test]
fn an_endless_job_can_be_interrupted() {
    let rule = rule(Options { predictions: Predictions::Ids, ..Options::default() });
    let batch = broadcast(usize::MAX / 4);
    for threads in [1, 3] {
        let asked = AtomicUsize::new(0);
        let on_second_ask = || asked.fetch_add(1, Relaxed) == 1;
        let engine = Engine::new(Isa::best(), threads).interrupted_by(&on_second_ask);
        let job = Job::new(&rule, &batch, Order::Memory).unwrap();
        assert_eq!(job.tally(&engine), Err(Error::Interrupted));
    }
}

#[test]
fn a_sum_that_would_overflow_adds_nothing() {
    let rule = rule(Options { predictions: Predictions::Ids, ..Options::default() });
    let mut tally: Tally = rule.tally(&broadcast(1)).unwrap();
    for _ in 0..63 {
        tally.add(&tally.clone()).unwrap();
    }
    let before = tally.clone();
    assert_eq!(before.counted.rows, 1 << 63);
    assert!(tally.add(&before).is_err());
    assert_eq!(tally, before);
}

#[test]
fn a_pair_with_more_rows_than_a_cell_holds_is_counted_exactly() {
    const ROWS: usize = 600_000;
    // Rows take turns between two pairs, or come in two long runs.
    for (classes, run) in [(2, 1), (19, 1), (19, ROWS / 2), (300, 1), (300, ROWS / 2), (9000, 1)] {
        let labels: Vec<i32> =
            (0..ROWS).map(|row| (row / run % 2) as i32 * (classes - 1)).collect();
        let predictions = vec![0; ROWS];
        let [labels, predictions] =
            [&labels, &predictions].map(|ids| View::new(ids, &[ROWS]).unwrap());
        for detail in [Detail::Classes, Detail::Confusion] {
            let rule =
                rule(Options { predictions: Predictions::Classes, detail, ..Options::default() });
            let mut tally = rule.tally(&Batch::new(labels.clone(), predictions.clone())).unwrap();
            for _ in 0..3 {
                tally.add(&tally.clone()).unwrap();
            }
            let (sums, half) = (tally.pairs.per_class(), (4 * ROWS) as f64);
            assert_eq!([sums.support[0], sums.support[classes as usize - 1]], [half; 2]);
            assert_eq!([sums.predicted[0], sums.correct[0]], [2.0 * half, half]);
        }
    }
}

#[test]
fn sums_of_many_classes_can_be_added_and_renumbered() {
    let rule = rule(Options {
        predictions: Predictions::Classes,
        detail: Detail::Classes,
        ..Options::default()
    });
    let count = |classes: i32, renumber: &dyn Fn(i32) -> i32, weight: Option<f64>| {
        let labels: Vec<_> = (0..5 * classes).map(|row| renumber(row % classes)).collect();
        let predictions: Vec<_> = (0..5 * classes).map(|row| renumber(row * 3 % classes)).collect();
        let [y_true, y_pred] =
            [&labels, &predictions].map(|ids| View::new(ids, &[ids.len()]).unwrap());
        let sample_weight =
            weight.as_ref().map(|weight| View::new(std::slice::from_ref(weight), &[]).unwrap());
        rule.tally(&Batch { y_true, y_pred, sample_weight }).unwrap()
    };
    // Weighted pairs are always kept in a map, so they show what dense ones must hold.
    let mut tally = count(1000, &|class| class, None);
    for step in [1, 1000] {
        let positions: Vec<_> = (0..1000).rev().map(|class| class * step).collect();
        let expected = count(1000, &|class| positions[class as usize], Some(1.0));
        assert_eq!(tally.renumbered(&positions).unwrap().pairs, expected.pairs);
    }
    let mut expected = count(1000, &|class| class, Some(65_536.0));
    for _ in 0..16 {
        tally.add(&tally.clone()).unwrap();
    }
    for tally in [&mut tally, &mut expected] {
        tally.add(&count(3000, &|class| class, None)).unwrap();
    }
    assert_eq!(tally.pairs, expected.pairs);
    assert_eq!(tally.pairs.per_class(), expected.pairs.per_class());
}

#[test]
fn an_ignored_id_agrees_with_itself_and_a_nan_with_nothing() {
    let (labels, a, b) = ([0i32; 4], [-100, -1, -1, 1], [-100, -1, -100, 1]);
    let scores = [0.0, 1.0, f32::NAN, 0.0, 1.0, 0.0, 0.0, 1.0];
    let [labels, a, b] = [&labels, &a, &b].map(|ids| View::new(ids, &[4]).unwrap());
    let views = [a, b, View::new(&scores, &[4, 2]).unwrap()];
    let [a, b, scores] = views.map(|y_pred| Batch::new(labels.clone(), y_pred));
    for class_ids in [None, Some(vec![1, 0])] {
        let options = Options { ignore: vec![-1, -100], class_ids, ..Options::default() };
        let of_ids = rule(Options { predictions: Predictions::Classes, ..options.clone() });
        // The last row's top column is the id 1 only where ids are positions.
        let with_scores = f64::from(options.class_ids.is_none());
        for (other, batch, expected) in [(&of_ids, &b, 3.0), (&rule(options), &scores, with_scores)]
        {
            let job = PairedJob::new([&of_ids, other], [&a, batch]).unwrap();
            assert_eq!(
                job.run(&Engine::default(), PerSample::Nothing).unwrap().agreement,
                expected
            );
        }
    }
}

#[test]
fn each_of_two_models_keeps_its_own_labels_and_weights() {
    let (ids, weights) = ([0i32, 1, 1, 1, 0], [1.0, 2.0, 4.0, 8.0, 16.0]);
    let [labels, others] = [0, 4].map(|origin| {
        View::strided(bytemuck::cast_slice(&ids), DType::I32, origin, &[4], &[4]).unwrap()
    });
    let [light, heavy] = [&weights[..4], &weights[1..]].map(|part| View::new(part, &[4]).ok());
    let rule = rule(Options { predictions: Predictions::Classes, ..Options::default() });
    let first = Batch { y_true: labels.clone(), y_pred: labels.clone(), sample_weight: light };
    for (second, expected) in [
        (first.clone(), 15.0),
        (Batch { y_true: others, ..first.clone() }, 6.0),
        (Batch { sample_weight: heavy, ..first.clone() }, 30.0),
        (Batch { sample_weight: None, ..first.clone() }, 4.0),
    ] {
        let job = PairedJob::new([&rule; 2], [&first, &second]).unwrap();
        let tallies = job.run(&Engine::default(), PerSample::Nothing).unwrap().tallies;
        assert_eq!([0, 1].map(|model| tallies[model].top_k[0].weight.value()), [15.0, expected]);
    }
}

#[test]
fn tallies_for_other_values_of_k_are_not_added() {
    assert!(Tally::new(&[1, 5]).add(&Tally::new(&[1, 5])).is_ok());
    assert!(matches!(Tally::new(&[1, 5]).add(&Tally::new(&[1, 3])), Err(Error::Tally(_))));
}

#[test]
fn weighted_sums_have_the_same_bits_on_every_engine() {
    const ROWS: usize = 200_000;
    let mut rng = fastrand::Rng::with_seed(0);
    let labels: Vec<u8> = (0..ROWS).map(|_| rng.u8(..3)).collect();
    let scores: Vec<f32> = (0..3 * ROWS).map(|_| rng.f32()).collect();
    let weights: Vec<f64> = (0..ROWS).map(|_| rng.f64() * 10f64.powi(rng.i32(-9..9))).collect();
    let batch = Batch {
        y_true: View::new(&labels, &[ROWS]).unwrap(),
        y_pred: View::new(&scores, &[ROWS, 3]).unwrap(),
        sample_weight: Some(View::new(&weights, &[ROWS]).unwrap()),
    };
    let rule = rule(Options { detail: Detail::Classes, ..Options::default() });
    let (job, expected) = (Job::new(&rule, &batch, Order::Memory).unwrap(), rule.tally(&batch));
    for isa in Isa::available() {
        for threads in [1, 2, 7] {
            assert_eq!(job.tally(&Engine::new(isa, threads)), expected);
        }
    }
}
