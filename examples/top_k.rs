//! Scores a made-up model batch by batch with the crate alone: `cargo run --example top_k`.

use hitrate::{Batch, Error, Options, Rule, Tally, View};

const ROWS: usize = 1000;
const CLASSES: usize = 46;
const PADDING: i64 = -100;

fn main() -> Result<(), Error> {
    let k = vec![1, 5];
    let rule = Rule::new(Options { k: k.clone(), ignore: vec![PADDING], ..Options::default() })?;
    let mut total = Tally::new(&k);
    let mut rng = fastrand::Rng::with_seed(0);

    for _ in 0..10 {
        let mut labels: Vec<i64> = (0..ROWS).map(|_| rng.i64(0..CLASSES as i64)).collect();
        let mut scores: Vec<f32> = (0..ROWS * CLASSES).map(|_| rng.f32()).collect();
        for (row, &label) in scores.chunks_mut(CLASSES).zip(&labels) {
            row[label as usize] += 0.7;
        }
        labels[ROWS - 10..].fill(PADDING);

        let batch = Batch::new(View::new(&labels, &[ROWS])?, View::new(&scores, &[ROWS, CLASSES])?);
        total.add(&rule.tally(&batch)?)?;
    }

    println!("{} rows, {} ignored", total.counted.rows, total.ignored);
    for (k, accuracy) in k.iter().zip(total.accuracies()) {
        println!("top-{k}: {:.2}%", 100.0 * accuracy);
    }
    Ok(())
}
