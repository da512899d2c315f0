//! Runs every kernel without optimization, on a small stack.

use hitrate::{
    Batch, DType::*, Detail, Engine, Error, Isa, Job, Labels, Options, Order, Predictions, Rule,
    View,
};

/// Half of what Rust gives a new thread, and so each of the crate's own.
const STACK_BYTES: usize = 1 << 20;
const ROWS: usize = 70;

fn main() -> Result<(), Error> {
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(count_zeros);
    thread.expect("a thread starts").join().expect("it does not panic")
}

fn count_zeros() -> Result<(), Error> {
    let zeros = vec![0; ROWS * 1000 * 8];
    for dtype in [U8, I16, I32, I64, F16, F32, F64] {
        let size = dtype.size() as isize;
        let ids = View::strided(&zeros, dtype, 0, &[ROWS], &[size])?;
        for predictions in [Predictions::Classes, Predictions::Binary { threshold: None }] {
            let options = Options { predictions, detail: Detail::Confusion, ..Options::default() };
            let sample_weight = Some(ids.clone());
            check(options, Batch { sample_weight, ..Batch::new(ids.clone(), ids.clone()) })?;
        }
        for classes in [2, 10, 100, 1000] {
            for strides in [[classes as isize * size, size], [size, ROWS as isize * size]] {
                let scores = View::strided(&zeros, dtype, 0, &[ROWS, classes], &strides)?;
                for k in [vec![1], vec![1, 2]] {
                    let options = Options { k, ..Options::default() };
                    check(options, Batch::new(ids.clone(), scores.clone()))?;
                }
                let one_hot =
                    Options { labels: Labels::OneHot, ignore: vec![-1], ..Options::default() };
                check(one_hot, Batch::new(scores.clone(), scores))?;
            }
        }
    }
    println!("Every kernel ran.");
    Ok(())
}

/// With only zeros, each row is a hit or is ignored.
fn check(options: Options, batch: Batch<'_>) -> Result<(), Error> {
    let rule = Rule::new(options)?;
    for isa in Isa::available() {
        let tally = Job::new(&rule, &batch, Order::Memory)?.tally(&Engine::new(isa, 1))?;
        assert_eq!(tally.top_k[0].rows + tally.ignored, ROWS as u64);
    }
    Ok(())
}
