//! Sums for each sample, their spreads, and a tally for each group of samples.

use hitrate::{
    DType, Engine, Job, Options, PerSample, Quantity, SampleSums, Sampled, Spreads, Wanted,
};

use super::Choices;
use super::arrays::Array;
use super::expected::Row;
use super::tallies::{check_tally, is_near, is_sum};

/// What a counted row adds to a term for each unit of its weight, and what that may be off by.
pub type Term<'a> = (&'a [Row], Box<dyn Fn(&Row) -> [f64; 2]>);

pub fn counting(rows: &[Row], test: impl Fn(&Row) -> bool + 'static) -> Term<'_> {
    (rows, Box::new(move |row| [test(row).into(), 0.0]))
}

pub fn losses(rows: &[Row]) -> Term<'_> {
    (rows, Box::new(|row| [row.fit.loss, row.fit.loss.max(1.0) * row.fit.tolerance]))
}

pub fn check_run(
    choices: &mut Choices,
    options: &Options,
    job: &Job<'_>,
    engine: &Engine<'_>,
    rows: &[Row],
    case: &str,
) {
    let samples = job.rows().first().copied().unwrap_or(1);
    let dtype = choices.pick(&[DType::I64, DType::I32, DType::U16]);
    let mut array = Array::new(choices, dtype, &[samples], None, 1);
    let (count, step, run) =
        (choices.pick(&[1, 3, 12]), choices.pick(&[1, 1, 5000]), choices.pick(&[1, 300]));
    let mut group = 0;
    let numbers: Vec<_> = (0..samples)
        .map(|sample| {
            group = if choices.one_in(run) { choices.below(count) * step } else { group };
            array.set(choices, sample, group as f64) as usize
        })
        .collect();
    let groups = (!job.rows().is_empty() && !choices.one_in(3)).then(|| array.view());
    let (has_groups, case) = (
        groups.is_some(),
        &format!("{case}\ngroups: {groups:?}", groups = groups.as_ref().map(|_| &array)),
    );
    let found = job
        .run(engine, Wanted { samples: PerSample::Sums, groups, ..Wanted::default() })
        .expect(case);
    check_tally(options, rows, &found.tally, case);

    let mut terms =
        vec![counting(rows, |_| true), counting(rows, |row| row.label != row.prediction)];
    let deeper = options.k.iter().enumerate().filter(|&(_, &k)| k > 1);
    terms.extend(deeper.map(|(at, _)| counting(rows, move |row| !row.hits[at])));
    terms.extend(options.loss.map(|_| losses(rows)));
    check_sums(choices, &terms, samples, sums_of(&found.samples), case);
    let run = |samples: PerSample<'_>| job.run(engine, Wanted { samples, ..Wanted::default() });
    check_folded(&found.samples, |samples| run(samples).expect(case).samples, case);

    let mut present = if has_groups && !rows.is_empty() { numbers.clone() } else { Vec::new() };
    present.sort_unstable();
    present.dedup();
    assert!(found.groups.iter().map(|group| group.0).eq(present), "{case}");
    for (number, tally) in &found.groups {
        let own = rows.chunks(rows.len() / samples).zip(&numbers).filter(|each| each.1 == number);
        let own: Vec<_> = own.flat_map(|(rows, _)| rows).cloned().collect();
        check_tally(options, &own, tally, &format!("group {number} of {case}"));
    }
}

pub fn check_sums(
    choices: &mut Choices,
    terms: &[Term<'_>],
    samples: usize,
    sums: &SampleSums,
    case: &str,
) {
    assert_eq!(sums.shape(), [terms.len(), samples], "{case}");
    for (at, (rows, term)) in terms.iter().enumerate() {
        let len = rows.len() / samples.max(1);
        for (sample, &found) in sums.term(at).iter().enumerate() {
            let counted = rows[sample * len..][..len].iter().filter(|row| row.id.is_some());
            let each = counted.map(|row| term(row).map(|value| value * row.weight));
            assert!(is_sum(found, each, 1.0), "{found} in term {at} of sample {sample} of {case}");
        }
    }
    let quantities = quantities(terms.len());
    check_spreads(sums, |_| true, &sums.spreads(&quantities).expect(case), 1e-10, case);
    let groups: Vec<_> = (0..samples).map(|_| choices.below(3) as u32).collect();
    for (group, spreads) in (0..).zip(sums.spreads_by_group(&quantities, &groups, 3).expect(case)) {
        check_spreads(sums, |sample| groups[sample] == group, &spreads, 1e-10, case);
    }
}

pub fn sums_of(sampled: &Sampled) -> &SampleSums {
    let Sampled::Sums(sums) = sampled else { panic!("the sums were asked for") };
    sums
}

/// The spreads that a job finds without keeping the sums must be those of the sums.
pub fn check_folded(sums: &Sampled, run: impl Fn(PerSample<'_>) -> Sampled, case: &str) {
    let sums = sums_of(sums);
    let Sampled::Spreads(spreads) = run(PerSample::Spreads(&quantities(sums.shape()[0]))) else {
        panic!("the spreads were asked for in {case}")
    };
    check_spreads(sums, |_| true, &spreads, 1e-10, case);
}

fn quantities(terms: usize) -> [Quantity; 2] {
    [Quantity { term: 1, less: None }, Quantity { term: terms - 1, less: Some(terms - 2) }]
}

/// Of the [`quantities`] over the chosen samples, within a relative `error`.
fn check_spreads(
    sums: &SampleSums,
    chosen: impl Fn(usize) -> bool,
    spreads: &Spreads,
    error: f64,
    case: &str,
) {
    let [terms, samples] = sums.shape();
    let (samples, weights) = (|| (0..samples).filter(|&at| chosen(at)), sums.term(0));
    let counted = || samples().filter(|&at| weights[at] > 0.0);
    assert_eq!(spreads.samples, counted().count() as u64, "{case}");
    assert_eq!(spreads.exact, counted().filter(|&at| sums.term(1)[at] == 0.0).count() as u64);
    let powers = [1, 2].map(|power| samples().map(|at| weights[at].powi(power)).sum::<f64>());
    assert_eq!(spreads.weights, powers, "{case}");
    assert_eq!(spreads.quantities.len(), 2);
    for (Quantity { term, less }, found) in quantities(terms).into_iter().zip(&spreads.quantities) {
        let mut expected = [[0.0; 2]; 3];
        for at in samples() {
            let (plus, minus) = (sums.term(term)[at], less.map_or(0.0, |less| sums.term(less)[at]));
            for (side, h) in [plus - minus, plus.abs() + minus.abs()].into_iter().enumerate() {
                let moments = [h, weights[at] * h, h * h];
                expected.iter_mut().zip(moments).for_each(|(sums, moment)| sums[side] += moment);
            }
        }
        for (&found, [sum, scale]) in found.iter().zip(expected) {
            assert!(is_near(found, sum, error * scale), "{found} for {sum} in {case}");
        }
    }
}
