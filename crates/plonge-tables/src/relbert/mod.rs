//! RelBERT: its stages of training, and a trained one.

pub mod encoder;
mod heat_map;
mod matches;
mod model;
mod tasks;
mod vocabulary;

use burn::tensor::{Device, Tensor};
use matches::Index;
use model::{Layout, Place, RelBert, SCALE, Scorer};
use plonge_data::tables::ColumnId;
use plonge_data::{Names, Random, Seed};
use plonge_engine::device::{Compute, DeviceChoice, Requirements, check_memory};
use plonge_engine::host::{Host, HostTensor, matrix};
use plonge_engine::ops::Dropout;
use plonge_engine::run::Run;
use plonge_engine::settings::Settings;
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
/// The encoder goes to a GPU for a quarter as many sequences.
const SEQUENCES_ON_A_GPU: usize = 2048;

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
    recipe.training = Recipe::suited(recipe.training, layout.vocabulary.len, tokens, &Settings::default())?;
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
        Fitted::load(layout, world, config, trainer.run, trainer.compute.choice)?,
    ))
}

pub(crate) struct Fitted {
    model: RelBert,
    layout: Layout,
    is_join: bool,
    /// None without matches.
    index: Option<Vec<Index>>,
    /// Where very many rows are encoded.
    device: DeviceChoice,
    on_gpu: Lazy<Option<RelBert>>,
    /// On the CPU, and on the GPU.
    candidate_vectors: [Lazy<Tensor<2>>; 2],
}

fn values(tensor: Tensor<2>) -> Vec<f32> {
    Host::<f32>::of(tensor).to_vec()
}

impl Fitted {
    pub fn open(world: &World, config: &Config, run: &Run, device: DeviceChoice) -> Result<Self> {
        Self::load(Layout::new(world, config), world, config, run, device)
    }

    fn load(layout: Layout, world: &World, config: &Config, run: &Run, device: DeviceChoice) -> Result<Self> {
        let blank = |init: &mut Init| RelBert::new(&layout, config.dim, init);
        check_memory(Init::measure(0, blank).total_bytes)?;
        let model = weights::load(blank(&mut Init::blank(&Device::flex())), &run.open_weights()?)?;
        let index = (layout.config.matching_steps > 0).then(|| layout.matches.index(world, &world.problem.train));
        let is_join = config.model == Kind::RelBertJ;
        Ok(Self {
            model,
            layout,
            is_join,
            index,
            device,
            on_gpu: Lazy::default(),
            candidate_vectors: Default::default(),
        })
    }

    /// How many rows are best scored together.
    pub fn rows_at_once(&self) -> usize {
        if self.device.is_gpu() && !self.is_join { SEQUENCES_ON_A_GPU } else { 64 }
    }

    /// The scorer for these many `sequences`, which is on the GPU if they gain from that.
    fn encoder<'a>(&'a self, world: &'a World, sequences: usize) -> Scorer<'a> {
        let copy = || {
            let table_bytes = size_of::<f32>() * self.model.values.all().shape().num_elements();
            let needs = Requirements {
                total_bytes: table_bytes as u64,
                largest_tensor_bytes: table_bytes as u64,
                ..Requirements::default()
            };
            let gpu = Compute::open(self.device, &needs).ok()?.device;
            Some(weights::map(self.model.clone(), |_, _, own| matrix(values(own.clone()), own.dims(), &gpu)))
        };
        let gains = self.device.is_gpu() && 4 * sequences >= SEQUENCES_ON_A_GPU;
        let on_gpu = if gains { self.on_gpu.get(copy).as_ref() } else { None };
        Scorer { model: on_gpu.unwrap_or(&self.model), ..self.scorer(world) }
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
            Some(link) => self.next_rows(world, link, rows, matches.as_deref())?,
            None => {
                let encoder = self.encoder(world, rows.len());
                let kept = &self.candidate_vectors[usize::from(!encoder.model.values.is_on_cpu())];
                let candidates = kept.get(|| encoder.candidate_vectors(&all, tape));
                values(encoder.masked_target(rows, candidates.clone(), tape))
            }
        };
        Ok([encoder].into_iter().chain(matches).collect())
    }

    /// A candidate that is not among a row's best by `matches` gets the lowest score of those that are.
    fn next_rows(&self, world: &World, link: usize, rows: &[u32], matches: Option<&[f32]>) -> Result<Vec<f32>> {
        let parents = &world.candidate_rows;
        let shortlist = |place: usize| -> Result<Vec<u32>> {
            let Some(matches) = matches else { return Ok((0..parents.len() as u32).collect()) };
            let scored = (0..).zip(matches[place * parents.len()..][..parents.len()].iter().map(|&score| score.into()));
            Ok(rank::best(scored.collect(), self.layout.config.shortlist)?.into_iter().map(|(id, _)| id).collect())
        };
        let lists = (0..rows.len()).map(shortlist).collect::<Result<Vec<_>>>()?;
        let pairs: Vec<[u32; 2]> = (rows.iter().zip(&lists))
            .flat_map(|(&row, listed)| listed.iter().map(move |&candidate| [row, parents[candidate as usize]]))
            .collect();
        let encoder = self.encoder(world, pairs.len());
        let at_once =
            if encoder.model.values.is_on_cpu() { lists[0].len().min(SEQUENCES_AT_ONCE) } else { SEQUENCES_ON_A_GPU };
        let mut read = pairs.chunks(at_once).flat_map(|pairs| values(encoder.next_row(link, pairs, &mut Tape::off())));
        let of_row = |listed: &Vec<u32>| {
            let own: Vec<f32> = read.by_ref().take(listed.len()).collect();
            let mut scores = vec![own.iter().copied().fold(f32::MAX, f32::min); parents.len()];
            listed.iter().zip(own).for_each(|(&candidate, score)| scores[candidate as usize] = score);
            scores
        };
        Ok(lists.iter().flat_map(of_row).collect())
    }

    /// The output at `[CLS]`.
    pub fn row_vectors(&self, world: &World, rows: &[u32]) -> Matrix {
        let encoder = self.encoder(world, rows.len());
        let mut sums = encoder.sums();
        encoder.add_questions(&mut sums, rows, Place::Class);
        let encoded = encoder.encode(sums, &mut Tape::off());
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
                scorer.add_questions(&mut sums, &rows, Place::Target);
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
