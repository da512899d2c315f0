//! Several models on the same labels, judged block by block so that the labels are read once.

use std::ops::Range;

use fearless_simd::dispatch;
use smallvec::SmallVec;

use super::cut::Cut;
use crate::array::Pacer;
use crate::count::{Counter, SamplePlan, Sampler, Term, agreement, weighted_sum};
use crate::judge::{Block, KnownLabels, Stage, Verdicts};
use crate::simd::Buffer;
use crate::{Batch, Engine, Error, Job, Order, PerSample, Rule, Sampled, Tally};

/// Jobs on the same rows. The rules must ignore the same rows, and all have a loss or none.
#[derive(Debug)]
pub struct JointJob<'a> {
    pub(super) jobs: Vec<Job<'a>>,
    /// For each job, whether it can take over what the first made of the labels and weights.
    shares_labels: Vec<bool>,
    cut: Cut,
}

/// What a [`JointJob`] or a [`PairedJob`](crate::PairedJob) found. Hits are at each rule's first `k`.
#[derive(Clone, Debug, Default)]
pub struct Joint {
    /// Each model's own counts.
    pub tallies: Vec<Tally>,
    /// At `a * models + b`, for `a <= b`, the number of rows that both models hit.
    pub hit_by_both: Vec<u64>,
    /// Their terms are the weight of the counted rows, that of each model's misses, and then each
    /// model's loss if the rules have one.
    pub samples: Sampled,
    /// The sum of the counted rows' squared weights, if they have weights.
    pub squared_weight: f64,
    /// Of a pair, the weight of the rows in which both predict the same class.
    pub agreement: f64,
    /// Of a pair with a loss, the weighted sum of each row's KL(first || second).
    pub divergence: f64,
}

/// What a thread keeps from task to task.
struct Worker {
    pacer: Pacer,
    counters: Vec<Counter>,
    blocks: Vec<Block>,
    divergences: Buffer,
    agreeing: Buffer,
}

/// One for each model.
type Each<T> = SmallVec<[T; 2]>;

impl<'a> JointJob<'a> {
    /// Checks every batch's shapes. Here and later, a fault in one is an [`Error::Model`].
    pub fn new(models: &[(&'a Rule, &'a Batch<'a>)]) -> Result<Self, Error> {
        let mut jobs: Vec<Job<'a>> = Vec::with_capacity(models.len());
        for (model, &(rule, batch)) in models.iter().enumerate() {
            let job = match jobs.first() {
                Some(first) => first.beside(rule, batch),
                None => Job::new(rule, batch, Order::Memory),
            };
            jobs.push(job.map_err(|error| blame(model, error))?);
        }
        let cut = jobs.iter().map(|job| job.cut).reduce(Cut::beside);
        let cut = cut.ok_or(Error::Options("there are no models"))?;
        let has_loss = |job: &Job<'_>| job.rule.options.loss.is_some();
        if jobs.iter().any(|job| has_loss(job) != has_loss(&jobs[0])) {
            return Err(Error::Options("only some of the rules have a loss"));
        }
        let shares_labels = jobs.iter().map(|job| jobs[0].shares_labels_with(job)).collect();
        Ok(Self { jobs, shares_labels, cut })
    }

    /// Whether the job is large enough to be shared among threads.
    pub fn is_parallel(&self) -> bool {
        self.cut.is_parallel()
    }

    /// A measure of the work, as for [`Job::bytes`].
    pub fn bytes(&self) -> usize {
        self.cut.work()
    }

    /// Counts each model's rows, and those that each two of them hit.
    pub fn run(&self, engine: &Engine<'_>, per_sample: PerSample<'_>) -> Result<Joint, Error> {
        self.run_as(false, engine, per_sample)
    }

    /// A `pair` is two models, whose predictions and distributions are compared too.
    pub(super) fn run_as(
        &self,
        pair: bool,
        engine: &Engine<'_>,
        per_sample: PerSample<'_>,
    ) -> Result<Joint, Error> {
        let tasks = self.cut.tasks(engine.threads());
        let thread_rows = self.jobs[0].row_count() / engine.threads().min(tasks.len()).max(1);
        let start = || Worker {
            pacer: Pacer::default(),
            counters: self.jobs.iter().map(|job| Counter::new(job.rule, thread_rows)).collect(),
            blocks: self.jobs.iter().map(|_| Block::default()).collect(),
            divergences: Buffer::default(),
            agreeing: Buffer::default(),
        };
        let (first, mut total) = (&self.jobs[0], self.empty());
        let plan =
            SamplePlan::new(per_sample, first.sampling(), self.term_count(), first.row_count())?;
        let mut sampled = plan.map(SamplePlan::total);
        let count_task = |worker: &mut Worker, rows: Range<usize>| {
            let mut samples = plan.map(|plan| plan.start(&rows));
            Ok((self.count_task(pair, engine, &mut samples, worker, rows)?, samples))
        };
        let merge = |(part, samples): (Joint, Option<Sampler<'_>>)| {
            sampled.iter_mut().zip(samples).for_each(|(total, part)| total.add(part));
            total.add(&part)
        };
        let workers = engine.run(tasks, start, count_task, merge);
        for worker in workers.map_err(|error| self.first_error(error, engine))? {
            let counters = worker.counters.into_iter().zip(&mut total.tallies);
            counters.for_each(|(counter, tally)| counter.finish(tally));
        }
        Ok(Joint { samples: sampled.map(|total| total.finish()).unwrap_or_default(), ..total })
    }

    fn count_task(
        &self,
        pair: bool,
        engine: &Engine<'_>,
        samples: &mut Option<Sampler<'_>>,
        Worker { pacer, counters, blocks, divergences, agreeing }: &mut Worker,
        rows: Range<usize>,
    ) -> Result<Joint, Error> {
        let mut joint = self.empty();
        for ((tally, counter), job) in joint.tallies.iter_mut().zip(&mut *counters).zip(&self.jobs)
        {
            *tally = counter.start(job.rule, rows.len(), job.weights.is_some());
        }
        for [rows, next] in self.cut.blocks(rows) {
            pacer.plan(rows.len(), self.jobs.iter().flat_map(|job| job.paced_spans(&next)));
            let stages: Each<_> = (self.jobs.iter())
                .map(|job| {
                    let with_predictions = pair || job.rule.needs_predictions();
                    job.stage(engine.isa.level, pacer, rows.clone(), with_predictions)
                })
                .collect();
            let stage = &stages[0];
            let verdicts = match &mut blocks[..] {
                [a, b] if pair && self.has_loss() => {
                    let (both, kl) = Block::judge_pair([a, b], [stage, &stages[1]], divergences)?;
                    joint.divergence += weighted_sum(stage, &both[0], &[kl]);
                    both.into()
                }
                blocks => self.judge_each(blocks, &stages)?,
            };
            let counted = &verdicts[0].marks.counted;
            if verdicts[1..].iter().any(|each| each.marks.counted != *counted) {
                return Err(Error::Options("the models ignore different rows"));
            }
            for (model, counter) in counters.iter_mut().enumerate() {
                counter.count(&stages[model], &verdicts[model], &mut joint.tallies[model]);
            }
            dispatch!(stage.level, _ => count_shared_hits(&verdicts, &mut joint.hit_by_both));
            if let Some(weights) = verdicts[0].weights {
                joint.squared_weight += weighted_sum(stage, &verdicts[0], &[weights]);
            }
            if pair {
                joint.agreement += agreement(stage, [&verdicts[0], &verdicts[1]], agreeing);
            }
            if let Some(samples) = samples {
                samples.count(stage, &verdicts[0], terms(&verdicts));
            }
        }
        for (model, (counter, tally)) in counters.iter_mut().zip(&mut joint.tallies).enumerate() {
            counter.end_task(tally);
            joint.hit_by_both[model * (self.jobs.len() + 1)] = tally.top_k[0].rows;
        }
        Ok(joint)
    }

    fn judge_each<'b>(
        &self,
        blocks: &'b mut [Block],
        stages: &[Stage<'b>],
    ) -> Result<Each<Verdicts<'b>>, Error> {
        let mut verdicts = Each::new();
        for ((block, stage), &shares) in blocks.iter_mut().zip(stages).zip(&self.shares_labels) {
            let known = verdicts.first().filter(|_| shares).map(KnownLabels::of);
            verdicts.push(block.judge(&Stage { known, rows: stage.rows.clone(), ..*stage })?);
        }
        Ok(verdicts)
    }

    fn empty(&self) -> Joint {
        Joint {
            tallies: self.jobs.iter().map(|job| Tally::new(&job.rule.options.k)).collect(),
            hit_by_both: vec![0; self.jobs.len().pow(2)],
            ..Joint::default()
        }
    }

    fn has_loss(&self) -> bool {
        self.jobs[0].rule.options.loss.is_some()
    }

    fn term_count(&self) -> usize {
        1 + self.jobs.len() * (1 + usize::from(self.has_loss()))
    }

    /// The first bad value of the first model that has one, whichever block met one first.
    fn first_error(&self, error: Error, engine: &Engine<'_>) -> Error {
        if error == Error::Interrupted {
            return error;
        }
        let own_error = |(model, job): (_, &Job<'_>)| Some(blame(model, job.tally(engine).err()?));
        self.jobs.iter().enumerate().find_map(own_error).unwrap_or(error)
    }
}

impl Joint {
    /// All but the samples, which a task has only some of.
    fn add(&mut self, other: &Self) -> Result<(), Error> {
        self.hit_by_both.iter_mut().zip(&other.hit_by_both).for_each(|(own, more)| *own += more);
        self.squared_weight += other.squared_weight;
        self.agreement += other.agreement;
        self.divergence += other.divergence;
        self.tallies.iter_mut().zip(&other.tallies).try_for_each(|(own, more)| own.add(more))
    }
}

fn terms<'v>(verdicts: &'v [Verdicts<'v>]) -> impl Iterator<Item = Term<'v>> {
    let misses = verdicts.iter().map(|each| Term::Outside(first_hits(each)));
    let losses = verdicts.iter().flat_map(|each| &each.fits).map(|fits| Term::Values(fits.loss));
    [Term::Counted].into_iter().chain(misses).chain(losses)
}

fn first_hits<'v>(verdicts: &Verdicts<'v>) -> &'v [u64] {
    verdicts.marks.hits().next().unwrap_or(&[])
}

/// Of each two different models.
#[cfg_attr(optimized, inline(always))]
fn count_shared_hits(verdicts: &[Verdicts<'_>], counts: &mut [u64]) {
    for (model, (a, counts)) in verdicts.iter().zip(counts.chunks_mut(verdicts.len())).enumerate() {
        for (b, count) in verdicts.iter().zip(counts).skip(model + 1) {
            for (a, b) in first_hits(a).iter().zip(first_hits(b)) {
                *count += u64::from((a & b).count_ones());
            }
        }
    }
}

fn blame(model: usize, error: Error) -> Error {
    match error {
        Error::Interrupted => error,
        error => Error::Model { model, error: Box::new(error) },
    }
}
