//! Arbitrary bytes under arbitrary strides and options, which need not make sense together.

use hitrate::{
    Batch, Detail, Engine, Error, Isa, Job, Labels, Options, Order, PairedJob, PerSample,
    Predictions, Rule, Scale, Ties, View,
};

use super::Choices;
use super::arrays::DTYPES;
use super::guarded::Guarded;

/// The crate must not panic or read out of bounds, and every instruction set must agree.
/// Returns whether the batch was counted.
pub fn check_raw(choices: &mut Choices) -> bool {
    let rank = choices.below(3);
    let rows: Vec<_> = (0..rank).map(|_| choices.pick(&[1, 2, 9, 33, 64, 0])).collect();
    let (axis, columns) = (choices.below(rank + 1), choices.pick(&[2, 2, 3, 7, 17, 130, 200, 1]));
    let options = options(choices, axis, columns);
    let with_classes = [&rows[..axis], &[columns], &rows[axis..]].concat();
    let has_classes = |has: bool| if has { &with_classes } else { &rows };
    let shapes = [
        has_classes(options.labels == Labels::OneHot),
        has_classes(matches!(
            options.predictions,
            Predictions::Scores
                | Predictions::Ranked
                | Predictions::SortedIds
                | Predictions::Verdicts
        )),
        &rows,
    ];
    let memory = shapes.map(|_| memory(choices));
    let [y_true, y_pred, weights] = [0, 1, 2].map(|at| view(choices, &memory[at], shapes[at]));
    let (Ok(y_true), Ok(y_pred), Ok(rule)) = (y_true, y_pred, Rule::new(options)) else {
        return false;
    };
    let batch = Batch { y_true, y_pred, sample_weight: weights.ok().filter(|_| choices.one_in(3)) };
    let Ok(job) = Job::new(&rule, &batch, Order::Memory) else { return false };

    let run = |isa| {
        let (engine, mut hits) = (Engine::new(isa, 1), vec![0.0; job.row_count()]);
        let mut tally = job.hits(&engine, &mut hits).and_then(|()| job.tally(&engine))?;
        // Verdicts are taken on trust, so their losses can be anything.
        let loss = tally.loss.take_if(|_| rule.options().predictions == Predictions::Verdicts);
        tally.check().unwrap();
        // The last digits of a loss depend on the instruction set.
        let loss = loss.or(tally.loss.take()).map(|loss| (loss.infinite_rows, loss.distributions));
        let pair =
            PairedJob::new([&rule; 2], [&batch; 2]).unwrap().run(&engine, PerSample::Nothing);
        if rule.options().predictions != Predictions::Verdicts {
            assert!(pair.iter().all(|pair| pair.divergence == 0.0 || pair.divergence.is_nan()));
        }
        assert_eq!(hits.iter().filter(|&&hit| hit == 1.0).count() as u64, tally.top_k[0].rows);
        Ok::<_, Error>((tally, loss))
    };
    let results: Vec<_> = Isa::available().map(run).collect();
    assert!(results.iter().all(|result| *result == results[0]), "{results:?}");
    results[0].is_ok()
}

fn options(choices: &mut Choices, axis: usize, columns: usize) -> Options {
    use Predictions::{Binary, Classes, Hits, Ids, Ranked, Scores, SortedIds, Verdicts};
    let binary = Binary { threshold: choices.pick(&[None, Some(0.0), Some(1e300)]) };
    let spacing = choices.pick(&[1, -1, 1 << 40]);
    Options {
        labels: choices.pick(&[Labels::Ids, Labels::Ids, Labels::OneHot]),
        predictions: choices.pick(&[
            Scores, Scores, Scores, binary, Classes, Ranked, Ids, SortedIds, Verdicts, Hits,
        ]),
        axis: choices.pick(&[axis as isize, axis as isize, axis as isize, -1, isize::MIN]),
        k: vec![choices.pick(&[1, 1, 1, 3, usize::MAX])],
        ties: choices.pick(&[Ties::First, Ties::Optimistic]),
        ignore: choices.pick(&[&[][..], &[-1], &[-1, 1, 255, i64::MAX]]).to_vec(),
        class_ids: choices.one_in(5).then(|| (0..columns as i64).map(|id| id * spacing).collect()),
        class_count: choices.one_in(3).then_some(columns),
        detail: choices.pick(&[Detail::Totals, Detail::Totals, Detail::Classes, Detail::Confusion]),
        loss: choices.pick(&[
            None,
            None,
            None,
            Some(Scale::Logits.into()),
            Some(Scale::Probabilities.into()),
        ]),
    }
}

/// Mostly zeros, so that many batches have valid labels.
fn memory(choices: &mut Choices) -> Guarded {
    let mut memory = Guarded::new(choices.pick(&[8, 500, 4096, 70_000]), choices.one_in(2));
    for _ in 0..choices.pick(&[0, 0, 3, 200]) {
        let at = choices.below(memory.len());
        memory[at] = choices.pick(&[1, 1, 0x3f, 0x7f, 0x80, 0xff]);
    }
    memory
}

/// A view whose elements may overlap, and which usually touches one end of `memory`.
fn view<'a>(choices: &mut Choices, memory: &'a [u8], shape: &[usize]) -> Result<View<'a>, Error> {
    let dtype = choices.pick(&DTYPES);
    let size = dtype.size() as isize;
    let strides: Vec<isize> = (shape.iter())
        .map(|_| {
            choices.pick(&[
                size,
                size,
                size,
                0,
                0,
                -size,
                2 * size,
                1,
                -3,
                17 * size,
                isize::MAX,
                isize::MIN,
            ])
        })
        .collect();
    let reach = |sign: isize| {
        let axes = shape.iter().zip(&strides).filter(|(_, stride)| stride.signum() == sign);
        axes.fold(0usize, |sum, (len, stride)| {
            sum.saturating_add(len.saturating_sub(1).saturating_mul(stride.unsigned_abs()))
        })
    };
    let last = memory.len().wrapping_sub(reach(1)).wrapping_sub(dtype.size());
    let origin = choices.pick(&[reach(-1), last, reach(-1), last, last.wrapping_add(1), 5]);
    let view = View::strided(memory, dtype, origin, shape, &strides)?;
    Ok(if choices.one_in(8) { view.byte_swapped() } else { view })
}
