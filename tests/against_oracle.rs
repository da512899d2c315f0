//! Seeded random batches of every dtype and layout, on every instruction set that this machine has.
#![cfg(unix)]

mod harness;

use harness::{
    Choices, check_fits, check_predicted, check_raw, check_scores, check_small, check_small_fits,
};

#[test]
fn widths_around_every_vector_length() {
    for seed in 0..5000 {
        check_small(&mut Choices::new(seed, &[]));
    }
}

#[test]
fn many_blocks_and_tasks() {
    for seed in 0..40 {
        let choices = &mut Choices::new(seed, &[]);
        let (shape, classes) =
            choices.pick(&[(&[70_001][..], 2), (&[3, 9001], 11), (&[2500, 2], 201)]);
        check_scores(choices, shape, classes);
    }
}

#[test]
fn many_blocks_and_tasks_of_predicted_ids() {
    for seed in 0..150 {
        let choices = &mut Choices::new(seed, &[]);
        let shape = choices.pick(&[&[1100][..], &[4096], &[20_003], &[5, 4096], &[130_000]]);
        let classes = choices.pick(&[2, 4, 19, 50, 150, 256, 1000, 70_000]);
        check_predicted(choices, shape, classes);
    }
}

/// Only arguments of several megabytes are read in stripes.
#[test]
fn larger_than_a_cache() {
    for (seed, classes) in (0..8).zip([37, 301, 1500, 30_011].into_iter().cycle()) {
        check_scores(&mut Choices::new(seed, &[]), &[2_500_000 / classes], classes);
    }
}

#[test]
fn more_classes_than_a_16_bit_lane_can_number() {
    for seed in 0..40 {
        check_scores(&mut Choices::new(seed, &[]), &[9], 66_000);
    }
}

#[test]
fn arbitrary_bytes_strides_and_options() {
    let counted = (0..25_000).filter(|&seed| check_raw(&mut Choices::new(seed, &[]))).count();
    assert!(counted > 1000, "only {counted} batches got past the checks");
}

#[test]
fn losses_around_every_vector_length() {
    for seed in 0..2000 {
        check_small_fits(&mut Choices::new(seed, &[]));
    }
}

#[test]
fn losses_of_many_blocks_and_parts() {
    let cases = [(&[50_001][..], 2), (&[3, 4500], 11), (&[700, 2], 131), (&[300], 1000)];
    for (seed, (shape, classes)) in (0..32).zip(cases.into_iter().cycle()) {
        check_fits(&mut Choices::new(seed, &[]), shape, classes);
    }
}

#[test]
fn losses_of_long_rows() {
    for (seed, classes) in (0..48).zip([2100, 4097, 50_257, 262_144].into_iter().cycle()) {
        check_fits(&mut Choices::new(seed, &[]), &[if classes > 5000 { 2 } else { 9 }], classes);
    }
}

/// Only arguments of several megabytes are fetched ahead.
#[test]
fn losses_larger_than_a_cache() {
    for (seed, classes) in (0..).zip([7, 37, 1500, 30_011]) {
        check_fits(&mut Choices::new(seed, &[]), &[2_200_000 / classes], classes);
    }
}
