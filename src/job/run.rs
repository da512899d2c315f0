//! One read of a job's rows, for a tally and whatever else is wanted.

use std::ops::Range;

use super::per_row::PerRow;
use crate::array::{Operand, Pacer};
use crate::count::{Counter, GroupCounter, Groups, SamplePlan, Sampler, Term};
use crate::judge::{Block, Verdicts};
use crate::rule::Classes;
use crate::{Engine, Error, Job, PerSample, Sampled, Tally, View};

/// What [`Job::run`] is to find beside the tally. Whatever is not asked for costs nothing.
///
/// Results for each row are written in the job's [`Order`](crate::Order).
#[derive(Debug, Default)]
pub struct Wanted<'a> {
    /// Room for each row's hit, as for [`Job::hits`].
    pub hits: Option<&'a mut [f32]>,
    /// Room for each row's label and prediction, as for [`Job::verdicts`].
    pub outcomes: Option<&'a mut [[i32; 2]]>,
    /// Room for each row's loss, which is NaN in an ignored row.
    pub losses: Option<&'a mut [f64]>,
    /// Room for the probability of each row's prediction, likewise.
    pub confidences: Option<&'a mut [f64]>,
    /// What to find for [`Found::samples`].
    pub samples: PerSample<'a>,
    /// The number of each sample's group, below [`MAX_GROUPS`](crate::MAX_GROUPS).
    pub groups: Option<View<'a>>,
}

/// What [`Job::run`] found.
#[derive(Clone, Debug)]
pub struct Found {
    /// The counts of all rows.
    pub tally: Tally,
    /// Their terms are the weight of the counted rows, of those whose prediction is wrong, and of the
    /// misses at each `k` above 1, and then the loss if the rule has one.
    pub samples: Sampled,
    /// The number and the tally of each group that occurred, in order.
    pub groups: Vec<(usize, Tally)>,
}

/// What a thread keeps from task to task.
struct Worker {
    pacer: Pacer,
    counter: Counter,
    groups: Option<Box<GroupCounter>>,
}

/// What a task found.
struct Part<'a> {
    tally: Tally,
    samples: Option<Sampler<'a>>,
    groups: Groups,
}

impl Job<'_> {
    /// Counts the rows and, from the same read, finds what is wanted.
    ///
    /// # Panics
    ///
    /// If an output does not have one element per row.
    pub fn run(&self, engine: &Engine<'_>, wanted: Wanted<'_>) -> Result<Found, Error> {
        self.check(&wanted)?;
        let Wanted { hits, outcomes, losses, confidences, samples, groups } = wanted;
        let groups =
            groups.as_ref().map(|view| Operand::new(view, None, &self.rows, &self.axis_order));
        let (rule, level, weighted) = (self.rule, engine.isa.level, self.weights.is_some());
        let with_predictions = rule.needs_predictions() || outcomes.is_some();
        let mut outputs = PerRow { hits, outcomes, losses, confidences };
        let tasks = self.cut.tasks(engine.threads()).map(|rows| (outputs.take(rows.len()), rows));
        let thread_rows = self.row_count() / engine.threads().min(tasks.len()).max(1);
        let plan = match samples {
            PerSample::Nothing => None,
            _ => SamplePlan::new(samples, self.sampling(), self.term_count(), self.row_count())?,
        };
        // With weights, the groups' table serves one task, and its layout must not depend on threads.
        let table_rows = if weighted { self.row_count() / tasks.len().max(1) } else { thread_rows };
        let start = || Worker {
            pacer: Pacer::default(),
            counter: Counter::new(rule, thread_rows),
            groups: groups.as_ref().map(|_| {
                Box::new(GroupCounter::new(rule, table_rows, self.sampling().run, weighted))
            }),
        };
        let count_task = |worker: &mut Worker, (mut outputs, rows): (PerRow<'_>, Range<usize>)| {
            let mut tally = worker.counter.start(rule, rows.len(), weighted);
            let mut samples = plan.map(|plan| plan.start(&rows));
            Block::borrowed(|block| {
                self.cut.blocks(rows).try_for_each(|[rows, next]| {
                    let group_span = groups.as_ref().and_then(|groups| groups.paced_span(&next));
                    worker.pacer.plan(rows.len(), self.paced_spans(&next).chain(group_span));
                    let stage = self.stage(level, &worker.pacer, rows, with_predictions);
                    let verdicts = block.judge(&stage)?;
                    match worker.groups.as_mut().zip(groups.as_ref()) {
                        Some((counter, groups)) => counter.count(&stage, &verdicts, groups)?,
                        None => worker.counter.count(&stage, &verdicts, &mut tally),
                    }
                    if let Some(samples) = &mut samples {
                        samples.count(&stage, &verdicts, self.terms(&verdicts));
                    }
                    outputs.write(&stage, &verdicts);
                    Ok::<_, Error>(())
                })
            })?;
            worker.counter.end_task(&mut tally);
            let groups = worker.groups.as_mut().map(|counter| counter.end_task(rule));
            Ok(Part { tally, samples, groups: groups.transpose()?.unwrap_or_default() })
        };

        let (mut total, mut by_group) = (None::<Tally>, Groups::default());
        let mut sampled = plan.map(SamplePlan::total);
        let merge = |part: Part<'_>| {
            sampled.iter_mut().zip(part.samples).for_each(|(total, part)| total.add(part));
            by_group.add(part.groups)?;
            match &mut total {
                Some(total) => total.add(&part.tally)?,
                None => total = Some(part.tally),
            }
            Ok(())
        };
        let workers = engine.run(tasks, start, count_task, merge);
        let mut tally = total.unwrap_or_else(|| Tally::new(&rule.options.k));
        for worker in workers.map_err(|error| self.first_error(error, engine))? {
            worker.counter.finish(&mut tally);
            worker.groups.into_iter().try_for_each(|groups| by_group.add(groups.finish(rule)))?;
        }
        let groups: Vec<_> = by_group.into_tallies().collect();
        groups.iter().try_for_each(|(_, group)| tally.add(group))?;
        Ok(Found {
            tally,
            samples: sampled.map(|total| total.finish()).unwrap_or_default(),
            groups,
        })
    }

    fn check(&self, wanted: &Wanted<'_>) -> Result<(), Error> {
        let lens = [
            wanted.hits.as_deref().map(<[_]>::len),
            wanted.outcomes.as_deref().map(<[_]>::len),
            wanted.losses.as_deref().map(<[_]>::len),
            wanted.confidences.as_deref().map(<[_]>::len),
        ];
        assert!(lens.iter().flatten().all(|&len| len == self.row_count()), "one element per row");
        let refuse = |wrong: bool, cause| if wrong { Err(Error::Options(cause)) } else { Ok(()) };
        let has_positions = !matches!(*self.classes, Classes::Any);
        refuse(wanted.outcomes.is_some() && !has_positions, "plain ids have no class positions")?;
        let wants_fits = wanted.losses.is_some() || wanted.confidences.is_some();
        refuse(wants_fits && self.rule.options.loss.is_none(), "the rule has no loss")?;
        let wants_parts = !matches!(wanted.samples, PerSample::Nothing) || wanted.groups.is_some();
        refuse(wants_parts && !self.rule.counts_pairs(), "samples and groups need each class")?;
        let fits = |groups: &View<'_>| {
            groups.columns.is_empty() && Some(groups.shape()) == self.rows.get(..1)
        };
        refuse(!wanted.groups.as_ref().is_none_or(fits), "there must be a group for each sample")
    }

    fn term_count(&self) -> usize {
        let deeper = self.rule.k.iter().filter(|&&k| k > 1).count();
        2 + deeper + usize::from(self.rule.options.loss.is_some())
    }

    fn terms<'v>(&'v self, verdicts: &'v Verdicts<'v>) -> impl Iterator<Item = Term<'v>> {
        let marks = verdicts.marks;
        let deeper = marks.hits().zip(&self.rule.k).filter(|&(_, &k)| k > 1);
        [Term::Counted, Term::Outside(&marks.correct)]
            .into_iter()
            .chain(deeper.map(|(hits, _)| Term::Outside(hits)))
            .chain(verdicts.fits.iter().map(|fits| Term::Values(fits.loss)))
    }
}
