//! Several models on the same labels, and rows that were judged before.

use hitrate::{
    Batch, DType, Detail, Engine, Error, Joint, JointJob, Labels, Options, PairedJob, PerSample,
    Predictions, Rule,
};

use super::Choices;
use super::arrays::{Array, DTYPES};
use super::expected::{Case, Row};
use super::samples::{Term, check_folded, check_sums, counting, losses, sums_of};
use super::tallies::{check_tally, is_sum};

/// Runs the case's model and another as a pair, and with the first once more as three.
pub fn check_models(
    choices: &mut Choices,
    own: &Case<'_>,
    batch: &Batch<'_>,
    engine: &Engine<'_>,
    case: &str,
) {
    let made;
    let (options, (y_pred, rows)) = match &own.rival {
        Some(rival) => (own.options.clone(), rival),
        None => {
            let Some((options, rival)) = predicted_ids(choices, own) else { return };
            made = rival;
            (options, &made)
        }
    };
    let case = &format!("{case}\nbeside {y_pred:?}");
    let rules = [own.options.clone(), options].map(|options| Rule::new(options).unwrap());
    let other = Batch { y_pred: y_pred.view(), ..batch.clone() };
    let pair = PairedJob::new([&rules[0], &rules[1]], [batch, &other]).expect(case);
    let found = pair.run(engine, PerSample::Sums);
    if rows.iter().any(|row| row.fault.is_some()) {
        return assert!(matches!(found, Err(Error::Model { model: 1, .. })), "{case}");
    }
    let (found, models) = (
        found.expect(case),
        [(&rules[0], &own.rows[..]), (&rules[1], rows), (&rules[0], &own.rows)],
    );
    check_joint(choices, own, &models[..2], &found, case);
    let both = || own.rows.iter().zip(rows).filter(|(row, _)| row.id.is_some());
    let agreeing = both().filter(|(a, b)| a.prediction == b.prediction && a.prediction >= 0);
    assert_eq!(found.agreement, agreeing.map(|(row, _)| row.weight).sum::<f64>(), "{case}");
    let divergences =
        both().map(|(_, row)| [0.0, 1e-7].map(|least| (row.fit.divergence + least) * row.weight));
    let is_right = is_sum(found.divergence, divergences.clone(), 2e-3);
    assert!(
        is_right,
        "{} for {} in {case}",
        found.divergence,
        divergences.map(|each| each[0]).sum::<f64>()
    );
    assert!(found.divergence.is_nan() || found.divergence >= 0.0, "{case}");

    if choices.one_in(3) {
        let job = JointJob::new(&[(&rules[0], batch), (&rules[1], &other), (&rules[0], batch)])
            .expect(case);
        let run = |per_sample: PerSample<'_>| job.run(engine, per_sample).expect(case);
        let found = run(PerSample::Sums);
        check_joint(choices, own, &models, &found, case);
        check_folded(&found.samples, |per_sample| run(per_sample).samples, case);
    }
}

fn terms<'a>(models: &[(&Rule, &'a [Row])]) -> Vec<Term<'a>> {
    let mut terms = vec![counting(models[0].1, |_| true)];
    terms.extend(models.iter().map(|(_, rows)| counting(rows, |row| !row.hits[0])));
    terms
        .extend(models.iter().filter_map(|(rule, rows)| rule.options().loss.map(|_| losses(rows))));
    terms
}

fn check_joint(
    choices: &mut Choices,
    own: &Case<'_>,
    models: &[(&Rule, &[Row])],
    found: &Joint,
    case: &str,
) {
    assert_eq!(found.tallies.len(), models.len());
    for (model, (&(rule, rows), tally)) in models.iter().zip(&found.tallies).enumerate() {
        // A confidence at the edge of a bin may fall either way, so the bins are left out.
        let (mut options, mut tally) = (rule.options().clone(), tally.clone());
        options.loss.iter_mut().for_each(|loss| loss.bins = 0);
        tally.loss.iter_mut().for_each(|loss| loss.bins.clear());
        check_tally(&options, rows, &tally, &format!("model {model} of {case}"));
        for (later, &(_, others)) in models.iter().enumerate().skip(model) {
            let hit =
                rows.iter().zip(others).filter(|(a, b)| a.id.is_some() && a.hits[0] && b.hits[0]);
            assert_eq!(
                found.hit_by_both[model * models.len() + later],
                hit.count() as u64,
                "{case}"
            );
        }
    }
    let samples = own.shape.first().copied().unwrap_or(1);
    check_sums(choices, &terms(models), samples, sums_of(&found.samples), case);
}

/// A model that predicts each row's label or an earlier row's, if the case can be paired with one.
fn predicted_ids(choices: &mut Choices, own: &Case<'_>) -> Option<(Options, (Array, Vec<Row>))> {
    let Options { labels, predictions, .. } = own.options;
    let has_positions = !matches!(predictions, Predictions::Ids | Predictions::SortedIds);
    // Ids drop a last axis of length 1, which scores keep.
    if labels == Labels::OneHot || !has_positions || own.shape.last() == Some(&1) {
        return None;
    }
    let dtype = choices.pick(&[DType::I64, own.y_true.dtype]);
    let (mut y_pred, mut guess) = (Array::new(choices, dtype, own.shape, None, 1), None);
    let rows = own.rows.iter().enumerate().map(|(at, row)| {
        if guess.is_none() || choices.one_in(2) {
            guess = row.id.map(|id| (id, row.label)).or(guess);
        }
        let (id, prediction) = guess.unwrap_or_default();
        y_pred.set(choices, at, id as f64);
        Row { prediction, hits: vec![prediction == row.label], ..row.clone() }
    });
    let (rows, detail) = (rows.collect(), choices.pick(&[Detail::Totals, Detail::Classes]));
    let options =
        Options { predictions: Predictions::Classes, k: vec![1], detail, ..own.options.clone() };
    Some((options, (y_pred, rows)))
}

/// Counts the case's hits again, from a column of them.
pub fn check_hits(
    choices: &mut Choices,
    own: &Case<'_>,
    batch: &Batch<'_>,
    engine: &Engine<'_>,
    case: &str,
) {
    let has_nan = own.rows.iter().any(|row| row.id.is_none());
    let dtype = choices.pick(&DTYPES[..if has_nan { 4 } else { DTYPES.len() }]);
    let (mut hits, mut rows) = (Array::new(choices, dtype, own.shape, None, 1), own.rows.clone());
    for (at, row) in rows.iter_mut().enumerate() {
        hits.set(choices, at, row.id.map_or(f64::NAN, |_| row.hits[0].into()));
        row.hits.truncate(1);
    }
    let options = Options { predictions: Predictions::Hits, ..Options::default() };
    let rule = Rule::new(options.clone()).unwrap();
    let batch = Batch { y_true: hits.view(), y_pred: hits.view(), ..batch.clone() };
    let found =
        JointJob::new(&[(&rule, &batch)]).and_then(|job| job.run(engine, PerSample::Nothing));
    check_tally(&options, &rows, &found.expect(case).tallies[0], &format!("{hits:?} of {case}"));
}
