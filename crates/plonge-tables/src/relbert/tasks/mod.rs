//! RelBERT's stages as tasks of the training loop. Each loss is a mean over the batch.
//!
//! None validates, so no held-out cell has a say in the weights. Validation only sets how far each score is trusted.

use std::sync::Arc;

use burn::tensor::Tensor;
use plonge_data::tables::{BLANK, ColumnId};
use plonge_data::{Random, Seed};
use plonge_engine::Result;
use plonge_engine::host::{indices, matrix};
use plonge_engine::ops::{Dropout, Pairing, Reduction, Total, dots, logistic_loss, reduce_rows};
use plonge_engine::table::Rows;
use plonge_engine::tape::{Gradients, Tape};
use plonge_engine::train::{Shard, Task};
use plonge_engine::update::Optimiser;
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};

use super::matches::Index;
use super::model::{Layout, Place, RelBert, Scorer};
use super::vocabulary::Special;
use crate::scope::Slot;
use crate::world::World;

/// Up to this many values, a softmax is over all of them. Beyond, it is over a sample.
const ALL_UP_TO: usize = 4096;
const SAMPLED: usize = 512;

/// An epoch of matching asks one of this many parts of the training rows about the others.
pub(super) const FOLDS: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Phase {
    /// Masked cells of linked pairs of rows, or of each table's own rows.
    Pretraining {
        on_pairs: bool,
    },
    /// The masked target, and the next rows of any link.
    Completion,
    /// The next rows of the target's link.
    Joining,
    Matching,
}

pub(super) struct RelBertTask<'a> {
    pub world: &'a World,
    pub layout: &'a Layout,
    pub phase: Phase,
    pub seed: Seed,
    pub batch_size: usize,
    pub steps_per_epoch: usize,
}

pub(super) struct Batch {
    /// Training rows. Pre-training draws its own.
    rows: Vec<u32>,
    index: Option<Arc<Vec<Index>>>,
    seed: Seed,
}

/// Rows of a link's child and of its parent, each pair with 1 if they belong together and else -1.
struct NextRows {
    link: usize,
    pairs: Vec<[u32; 2]>,
    labels: Vec<f32>,
}

/// The values that a softmax is over, ascending, and what to add to each one's score.
struct Candidates {
    ids: Vec<u32>,
    offsets: Vec<f32>,
}

impl Candidates {
    /// A sample holds the `answers`, which stand only for themselves, and others that stand for the rest.
    fn new(count: usize, answers: &[u32], random: &mut Random) -> Self {
        if count <= ALL_UP_TO {
            return Self { ids: (0..count as u32).collect(), offsets: vec![0.0; count] };
        }
        let mut ids: Vec<u32> =
            (0..SAMPLED).map(|_| random.random_range(0..count as u32)).chain(answers.iter().copied()).collect();
        ids.sort_unstable();
        ids.dedup();
        let offsets = ids
            .iter()
            .map(|id| if answers.contains(id) { 0.0 } else { (count as f32 / SAMPLED as f32).ln() })
            .collect();
        Self { ids, offsets }
    }

    /// Summed over the rows of `scores`.
    fn cross_entropy(&self, scores: Tensor<2>, answers: &[u32]) -> Tensor<1> {
        let device = scores.device();
        let places: Vec<u32> = answers.iter().map(|answer| self.ids.partition_point(|id| id < answer) as u32).collect();
        let own = scores.clone().gather(1, indices(&places, &device).reshape([places.len(), 1]));
        Total::of(
            reduce_rows(scores + matrix(self.offsets.clone(), [1, self.ids.len()], &device), Reduction::LogSumExp)
                - own,
        )
        .value()
    }
}

impl RelBertTask<'_> {
    /// Up to `count` linked pairs of rows, or rows twice if there is no link, that `fits` accepts.
    fn draw(
        &self,
        table: usize,
        link: Option<usize>,
        count: usize,
        random: &mut Random,
        fits: impl Fn([u32; 2]) -> bool,
    ) -> Vec<[u32; 2]> {
        let rows = self.world.problem.database.tables[table].rows();
        let pairs = (0..if rows > 0 { 8 * count } else { 0 }).map(|_| random.random_range(0..rows));
        let pairs = pairs.map(|row| [row, link.map_or(row, |link| self.world.joins.parents[link][row as usize])]);
        pairs.filter(|&pair| pair[1] != BLANK && fits(pair)).take(count).collect()
    }

    /// One column, drawn at random, is masked in `count` rows or pairs.
    fn masked_cells(
        &self,
        scorer: Scorer<'_>,
        on_pairs: bool,
        count: usize,
        random: &mut Random,
        tape: &mut Tape,
    ) -> Option<Tensor<1>> {
        let world = self.world;
        let vocabulary = &self.layout.vocabulary;
        let database = &self.world.problem.database;
        let links = database.links.iter().enumerate().filter(|_| on_pairs).map(|(i, link)| (link.child, Some(i)));
        let mut sources: Vec<(usize, Option<usize>)> = links.collect();
        let is_covered =
            |table: usize| on_pairs && database.links.iter().any(|link| [link.child, link.parent].contains(&table));
        sources.extend((0..database.tables.len()).filter(|&table| !is_covered(table)).map(|table| (table, None)));
        let &(table, link) =
            sources.choose_weighted(random, |&(table, _)| f64::from(database.tables[table].rows()).sqrt()).ok()?;

        let slots = |table: usize| {
            let target =
                world.problem.target.filter(|target| target.table == table).map(|column| Slot { path: 0, column });
            self.layout.own[table].encoded.iter().copied().chain(target).collect::<Vec<_>>()
        };
        let sides: Vec<(usize, Vec<Slot>)> = [table]
            .into_iter()
            .chain(link.map(|link| database.links[link].parent))
            .map(|table| (table, slots(table)))
            .collect();
        let places = sides
            .iter()
            .enumerate()
            .flat_map(|(side, (_, slots))| slots.iter().map(move |slot| (side, slot.column)))
            .zip(1..);
        let maskable: Vec<((usize, ColumnId), usize)> =
            places.filter(|&((_, column), _)| vocabulary.wholes(column).len() > 1).collect();
        let &((side, column), place) = maskable.choose(random)?;
        let first = vocabulary.wholes(column).start;
        let answer =
            |pair: [u32; 2]| Some(vocabulary.whole(column, *world.cell(column, pair[side]).whole.first()?)? - first);
        let pairs = self.draw(table, link, count, random, |pair| answer(pair).is_some());
        let mut sums = scorer.sums();
        for pair in &pairs {
            sums.special(Special::Class);
            for (i, (table, slots)) in sides.iter().enumerate() {
                sums.cells(
                    &world.around(&self.layout.own[*table], pair[i]),
                    slots,
                    i == 1,
                    (i == side).then_some(column),
                );
            }
        }
        let answers: Vec<u32> = pairs.iter().copied().filter_map(answer).collect();
        let candidates = Candidates::new(vocabulary.wholes(column).len(), &answers, random);
        (!pairs.is_empty()).then(|| {
            let values =
                tape.rows(&scorer.model.values, &candidates.ids.iter().map(|id| first + id).collect::<Vec<_>>());
            sums.end_sequences(pairs.len(), place);
            candidates.cross_entropy(dots(scorer.encode(sums, tape), values, Pairing::Shared), &answers)
        })
    }

    /// Each true pair, and its child with other parents drawn at random.
    fn next_rows(&self, link: usize, linked: &[[u32; 2]], random: &mut Random) -> Option<NextRows> {
        let database = &self.world.problem.database;
        let parents = database.tables[database.links[link].parent].rows();
        let negatives = self.layout.config.negatives;
        if parents < 2 || linked.is_empty() {
            return None;
        }
        let mut pairs = linked.to_vec();
        let mut labels = vec![1.0; linked.len()];
        for &[child, parent] in linked {
            pairs.extend((0..negatives).map(|_| [child, (parent + random.random_range(1..parents)) % parents]));
        }
        labels.resize(pairs.len(), -1.0);
        Some(NextRows { link, pairs, labels })
    }

    /// The masked targets of `rows`, and the next rows of a link that is drawn at random, in one pass of the encoder.
    fn completion(&self, scorer: Scorer<'_>, rows: &[u32], seed: Seed, tape: &mut Tape) -> Tensor<1> {
        let random = &mut seed.random();
        let links = &self.world.problem.database.links;
        let answers: Vec<u32> = rows.iter().map(|&row| self.world.answer(row)).collect();
        let candidates = Candidates::new(self.world.problem.candidates.len(), &answers, random);
        let link = (0..links.len()).collect::<Vec<_>>().choose(random).copied();
        let next_rows = link.and_then(|link| {
            let linked = self.draw(links[link].child, Some(link), rows.len().div_ceil(2), random, |_| true);
            self.next_rows(link, &linked, random)
        });

        let mut sums = scorer.sums();
        sums.hiding = Some((self.layout.config.cell_dropout, seed.named("cells").random()));
        scorer.add_questions(&mut sums, rows, Place::Target);
        sums.hiding = None;
        if let Some(NextRows { link, pairs, .. }) = &next_rows {
            scorer.add_pairs(&mut sums, *link, pairs);
        }
        let encoded = scorer.encode(sums, tape);
        let targets = encoded.clone().narrow(0, 0, rows.len());
        let scores = dots(targets, scorer.candidate_vectors(&candidates.ids, tape), Pairing::Shared);
        let loss = candidates.cross_entropy(scores, &answers);
        let Some(NextRows { pairs, labels, .. }) = next_rows else { return loss };
        let scores = scorer.model.next_row.of(encoded.narrow(0, rows.len(), pairs.len()), tape);
        loss + logistic_loss(scores, labels).reshape([1])
    }

    /// Whole groups take turns among the folds, which are dealt anew after each round.
    fn fold(&self, epoch: usize) -> (Vec<u32>, Vec<u32>) {
        let problem = &self.world.problem;
        let mut groups: Vec<u32> = problem.train.iter().map(|&row| problem.groups[row as usize]).collect();
        groups.sort_unstable();
        groups.dedup();
        groups.shuffle(&mut self.seed.named("folds").at(epoch / FOLDS).random());
        let folds = FOLDS.min(groups.len());
        let asked: foldhash::HashSet<u32> = groups.into_iter().skip(epoch % folds).step_by(folds).collect();
        problem.train.iter().partition(|&&row| asked.contains(&problem.groups[row as usize]))
    }
}

impl Task for RelBertTask<'_> {
    type Model = RelBert;
    type Batch = Batch;

    fn steps_per_epoch(&self) -> usize {
        self.steps_per_epoch
    }

    fn batches(&self, epoch: usize, first: usize) -> impl Iterator<Item = Result<Batch>> + Send {
        let (mut rows, index) = match self.phase {
            Phase::Pretraining { .. } => (vec![0], None),
            Phase::Completion | Phase::Joining => (self.world.problem.train.clone(), None),
            // A row must meet the index as a held-out row will: with nothing of its own group in it.
            Phase::Matching => {
                let (asked, others) = self.fold(epoch);
                (asked, Some(Arc::new(self.layout.matches.index(self.world, &others))))
            }
        };
        let seed = self.seed.at(epoch);
        rows.shuffle(&mut seed.random());
        let size = if matches!(self.phase, Phase::Pretraining { .. }) {
            self.batch_size
        } else {
            self.batch_size.min(rows.len())
        };
        (first..self.steps_per_epoch).map(move |step| {
            let rows = (step * size..(step + 1) * size).map(|i| rows[i % rows.len()]).collect();
            Ok(Batch { rows, index: index.clone(), seed: seed.at(step) })
        })
    }

    fn examples(&self, batch: &Batch) -> usize {
        batch.rows.len()
    }

    fn loss(&self, model: &RelBert, batch: &Batch, shard: Shard, tape: &mut Tape) -> Tensor<1> {
        let rows = &batch.rows[shard.range(batch.rows.len())];
        let seed = batch.seed.at(shard.index);
        let world = self.world;
        let config = &self.layout.config;
        let scorer = Scorer { model, layout: self.layout, world, dropout: Dropout { rate: config.dropout, seed } };
        let random = &mut seed.random();
        let problem = &world.problem;
        let answers = || rows.iter().map(|&row| world.answer(row)).collect::<Vec<u32>>();
        let sum = match self.phase {
            Phase::Pretraining { on_pairs } => self.masked_cells(scorer, on_pairs, rows.len(), random, tape),
            Phase::Completion => Some(self.completion(scorer, rows, seed, tape)),
            Phase::Joining => {
                let linked: Vec<_> =
                    rows.iter().map(|&row| [row, world.candidate_rows[world.answer(row) as usize]]).collect();
                let next_rows = problem.link.and_then(|link| self.next_rows(link, &linked, random));
                next_rows.map(|NextRows { link, pairs, labels }| {
                    logistic_loss(scorer.next_row(link, &pairs, tape), labels).reshape([1])
                })
            }
            Phase::Matching => batch.index.as_ref().map(|index| {
                let candidates = Candidates::new(problem.candidates.len(), &answers(), random);
                let scores = scorer.matches(index, rows, &candidates.ids, tape);
                let prior = rows.len() as f64 / problem.train.len() as f64 / (2.0 * config.matching_scale.powi(2));
                candidates.cross_entropy(scores, &answers())
                    + tape.rows(&model.matches, Rows::All).square().sum() * prior
            }),
        };
        sum.unwrap_or_else(|| tape.rows(&model.matches, Rows::All).sum() * 0.0) / batch.rows.len() as f32
    }

    /// Equal cells are never evidence against a candidate, which spares a small table many false weights.
    fn update(&self, model: RelBert, gradients: &Gradients, optimiser: &mut Optimiser) -> RelBert {
        let mut model = optimiser.apply(model, gradients);
        if self.phase == Phase::Matching {
            let floor: Vec<f32> = (0..self.layout.matches.len())
                .map(|i| if i < self.layout.matches.count_features() { f32::MIN } else { 0.0 })
                .collect();
            model.matches.change_rows(&[0], |weights| {
                weights.clone().max_pair(matrix(floor, weights.dims(), &weights.device()))
            });
        }
        model
    }
}

#[cfg(test)]
mod tests;
