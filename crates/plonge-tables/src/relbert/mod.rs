//! RelBERT: its stages of training, and a trained one.

pub mod encoder;
mod heat_map;
mod matches;
mod model;
mod tasks;
mod vocabulary;

use burn::tensor::{Device, Tensor};
use matches::Index;
use model::{Layout, RelBert, SCALE, Scorer};
use plonge_data::tables::ColumnId;
use plonge_data::{Names, Random, Seed};
use plonge_engine::device::check_memory;
use plonge_engine::host::{Host, HostTensor, matrix};
use plonge_engine::ops::Dropout;
use plonge_engine::run::Run;
use plonge_engine::table::{Init, Rows, Table, unit_length};
use plonge_engine::tape::Tape;
use plonge_engine::train::{Outcome, Stage, Trainer, Training};
use plonge_engine::{Lazy, Result, rank, weights};
use plonge_linear::Matrix;
use plonge_words::models::word2vec::{Architecture, Recipe};
use rand::seq::SliceRandom;
use tasks::{FOLDS, Phase, RelBertTask};

use crate::config::{Config, Kind};
use crate::sentences::{Written, all_rows};
use crate::signal::Signal;
use crate::world::World;

/// The features of matches are made about this many at a time.
const FEATURES_AT_ONCE: usize = 1 << 22;
const SEQUENCES_AT_ONCE: usize = 256;

/// The vectors that word2vec gives the cells of each row, at the scale of a random start.
fn started(random: &Table, world: &World, layout: &Layout, config: &Config, stage: &Stage<'_>) -> Result<Table> {
    let database = &world.problem.database;
    let write = |(table, row): (usize, u32), random: &mut Random, tokens: &mut Vec<u32>| {
        let start = tokens.len();
        let columns = (0..database.tables[table].columns.len()).map(|column| ColumnId { table, column });
        tokens.extend(columns.flat_map(|id| layout.vocabulary.rows(id, world.cell(id, row))));
        tokens[start..].shuffle(random);
    };
    let sentences = Written::new(all_rows(database), layout.vocabulary.len, config.seed, write);
    let tokens = plonge_words::Sentences::counts(&sentences).iter().sum();
    let mut recipe = Recipe {
        dim: config.dim,
        seed: config.seed,
        ..Recipe::new(Architecture::Skipgram, layout.vocabulary.len, tokens)
    };
    recipe.training.epochs = layout.config.word2vec_epochs;
    recipe.training.checkpoint_seconds = config.training.checkpoint_seconds;
    recipe.context.window = config.context.window;
    let learned = recipe.train(&sentences, &Stage { training: &recipe.training, ..*stage })?.0.input.rows(Rows::All);
    // Values with the same neighbours come out alike, and the random part keeps them apart.
    let learned = unit_length(learned.clone() - learned.mean_dim(0)) * (SCALE * (config.dim as f64).sqrt());
    Ok(Table::new((learned + random.rows(Rows::All)) * 0.5f64.sqrt()))
}

/// Leaves the weights in the run folder.
pub(crate) fn train(world: &World, config: &Config, trainer: Trainer<'_>) -> Result<(Outcome, Fitted)> {
    let layout = Layout::new(world, config);
    let training = &config.training;
    let is_join = config.model == Kind::RelBertJ;
    let mut model = RelBert::new(&layout, config.dim, &mut Init::random(Seed(config.seed), &trainer.compute.device));
    let stage = trainer.stage(training, None);
    if layout.config.word2vec_epochs > 0 {
        model.values = started(&model.values, world, &layout, config, &stage)?;
    }
    let matching_rows =
        (4 * FEATURES_AT_ONCE / (layout.matches.len() * world.problem.candidates.len().min(4096))).clamp(16, 128);
    let matching =
        Training { epochs: 2 * FOLDS, batch_size: matching_rows, learning_rate: 0.15, warmup: 0.0, ..training.clone() };
    let stages = [
        (
            "pre-training",
            Phase::Pretraining { on_pairs: !is_join },
            Training { epochs: 1, ..training.clone() },
            layout.config.pretraining_steps,
        ),
        (
            "fine-tuning",
            if is_join { Phase::Joining } else { Phase::Completion },
            training.clone(),
            world.problem.train.len().div_ceil(training.batch_size),
        ),
        ("weighing matches", Phase::Matching, matching, layout.config.matching_steps.div_ceil(2 * FOLDS)),
    ];
    let mut outcome = Outcome::default();
    for ((name, phase, training, steps_per_epoch), number) in
        stages.into_iter().zip(1..).filter(|((.., steps), _)| *steps > 0)
    {
        trainer.observer.note(name);
        let task = RelBertTask {
            world,
            layout: &layout,
            phase,
            seed: Seed(config.seed).named(name),
            batch_size: training.batch_size,
            steps_per_epoch,
        };
        (model, outcome) = Stage { number, training: &training, ..stage }.train(&task, model)?;
    }
    drop(model);
    Ok((
        Outcome { epochs: training.epochs, best_epoch: training.epochs, ..outcome },
        Fitted::load(layout, world, config, trainer.run)?,
    ))
}

pub(crate) struct Fitted {
    model: RelBert,
    layout: Layout,
    is_join: bool,
    /// None without matches.
    index: Option<Vec<Index>>,
    candidate_vectors: Lazy<Tensor<2>>,
}

fn values(tensor: Tensor<2>) -> Vec<f32> {
    Host::<f32>::of(tensor).to_vec()
}

impl Fitted {
    /// On the CPU.
    pub fn open(world: &World, config: &Config, run: &Run) -> Result<Self> {
        Self::load(Layout::new(world, config), world, config, run)
    }

    fn load(layout: Layout, world: &World, config: &Config, run: &Run) -> Result<Self> {
        let blank = |init: &mut Init| RelBert::new(&layout, config.dim, init);
        check_memory(Init::measure(0, blank).total_bytes)?;
        let model = weights::load(blank(&mut Init::blank(&Device::flex())), &run.open_weights()?)?;
        let index = (layout.config.matching_steps > 0).then(|| layout.matches.index(world, &world.problem.train));
        Ok(Self { model, layout, is_join: config.model == Kind::RelBertJ, index, candidate_vectors: Lazy::default() })
    }

    fn scorer<'a>(&'a self, world: &'a World) -> Scorer<'a> {
        Scorer { model: &self.model, layout: &self.layout, world, dropout: Dropout::OFF }
    }

    /// With their weights where there is no validation data.
    pub fn signals(&self) -> Vec<(Signal, f32)> {
        if self.index.is_some() {
            vec![(Signal::Encoder, 0.2), (Signal::Matches, 0.8)]
        } else {
            vec![(Signal::Encoder, 1.0)]
        }
    }

    /// For each of [`Fitted::signals`], the scores of `rows` against all candidates.
    pub fn scores(&self, world: &World, rows: &[u32]) -> Result<Vec<Vec<f32>>> {
        let scorer = self.scorer(world);
        let tape = &mut Tape::off();
        let all: Vec<u32> = (0..world.problem.candidates.len() as u32).collect();
        let matches: Option<Vec<f32>> = self.index.as_ref().map(|index| {
            let blocks = rows.chunks((FEATURES_AT_ONCE / (self.layout.matches.len() * all.len())).max(1));
            blocks.flat_map(|rows| values(scorer.matches(index, rows, &all, tape))).collect()
        });
        let encoder = match world.problem.link.filter(|_| self.is_join) {
            Some(link) => {
                let of_row = |(i, &row): (usize, &u32)| {
                    self.next_rows(
                        scorer,
                        link,
                        row,
                        matches.as_ref().map(|scores| &scores[i * all.len()..][..all.len()]),
                    )
                };
                rows.iter().enumerate().map(of_row).collect::<Result<Vec<_>>>()?.concat()
            }
            None => {
                let candidates = self.candidate_vectors.get(|| scorer.candidate_vectors(&all, tape));
                values(scorer.masked_target(scorer.sums(), rows, candidates.clone(), tape))
            }
        };
        Ok([encoder].into_iter().chain(matches).collect())
    }

    /// A candidate that is not among the best by `matches` gets the lowest score of those that are.
    fn next_rows(&self, scorer: Scorer<'_>, link: usize, row: u32, matches: Option<&[f32]>) -> Result<Vec<f32>> {
        let parents = &scorer.world.candidate_rows;
        let listed: Vec<u32> = match matches {
            Some(scores) => {
                rank::best((0..).zip(scores.iter().map(|&score| score.into())).collect(), self.layout.config.shortlist)?
                    .into_iter()
                    .map(|(id, _)| id)
                    .collect()
            }
            None => (0..parents.len() as u32).collect(),
        };
        let pairs: Vec<[u32; 2]> = listed.iter().map(|&candidate| [row, parents[candidate as usize]]).collect();
        let read: Vec<f32> = pairs
            .chunks(SEQUENCES_AT_ONCE)
            .flat_map(|pairs| values(scorer.next_row(link, pairs, &mut Tape::off())))
            .collect();
        let mut scores = vec![read.iter().copied().fold(f32::MAX, f32::min); parents.len()];
        listed.into_iter().zip(read).for_each(|(candidate, score)| scores[candidate as usize] = score);
        Ok(scores)
    }

    /// The output at `[CLS]`.
    pub fn row_vectors(&self, world: &World, rows: &[u32]) -> Matrix {
        let scorer = self.scorer(world);
        let mut sums = self.scorer(world).sums();
        scorer.add_questions(&mut sums, rows);
        let encoded = scorer.encode(sums, rows.len(), 0, &mut Tape::off());
        Matrix::new(values(encoded.clone()), encoded.dims()[1])
    }

    pub fn value_vectors(&self, world: &World) -> (Names, Matrix) {
        let (names, rows) = self.layout.vocabulary.names(world);
        let vectors = self.model.values.rows(&rows.collect::<Vec<_>>());
        (names, Matrix::new(values(vectors.clone()), vectors.dims()[1]))
    }

    /// The pairs of columns whose equality counts most.
    pub fn evidence(&self, world: &World) -> Vec<(String, f32)> {
        let all = self.layout.matches.explain(world, &values(self.model.matches.all()));
        all.into_iter().take_while(|&(_, weight)| weight > 0.5).take(8).collect()
    }

    /// Averaged over some training rows: with their context, or for a join with their true parent.
    pub fn heat_map(&self, world: &World) -> String {
        let scorer = self.scorer(world);
        let train = &world.problem.train;
        let database = &world.problem.database;
        let rows: Vec<u32> = train.iter().copied().step_by(train.len().div_ceil(SEQUENCES_AT_ONCE)).collect();
        let mut sums = scorer.sums();
        let labels: Vec<String> = match world.problem.link.filter(|_| self.is_join) {
            Some(link) => {
                let pairs: Vec<_> =
                    rows.iter().map(|&row| [row, world.candidate_rows[world.answer(row) as usize]]).collect();
                scorer.add_pairs(&mut sums, link, &pairs);
                scorer
                    .sides(link)
                    .iter()
                    .flat_map(|(scope, slots)| slots.iter().map(|&slot| scope.name(database, slot)))
                    .collect()
            }
            None => {
                scorer.add_questions(&mut sums, &rows);
                let context = world.scope.encoded.iter().map(|&slot| world.scope.name(database, slot));
                [format!("[MASK] {}", database.name(world.problem.target()))].into_iter().chain(context).collect()
            }
        };
        let labels = [vec!["[CLS]".into()], labels].concat();
        let heads = self.layout.config.heads;
        let mean = |weights: Tensor<2>| {
            let mean = matrix(vec![(rows.len() as f32).recip(); rows.len()], [1, rows.len()], &weights.device())
                .matmul(weights.reshape([rows.len() as i32, -1]));
            values(mean).chunks(labels.len().pow(2)).map(<[f32]>::to_vec).collect()
        };
        let layers: Vec<_> = self
            .model
            .encoder
            .attention(scorer.inputs(sums, &mut Tape::off()), rows.len(), heads)
            .into_iter()
            .map(mean)
            .collect();
        heat_map::draw(labels, layers).expect("a string takes any text")
    }
}
