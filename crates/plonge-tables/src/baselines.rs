//! Table2Vec and EmbDI (Cappuzzo, Papotti & Thirumuruganathan 2020), as sentences for our word2vec.
//!
//! In Table2Vec a row is a sentence, and a row of the target's table also has its context. In EmbDI
//! a sentence is a walk on the graph that links each token to its rows and its columns.

use plonge_data::tables::ColumnId;
use plonge_data::{Lists, Names, Random};
use plonge_engine::Result;
use plonge_engine::run::Run;
use plonge_engine::train::{Outcome, Stage};
use plonge_linear::Matrix;
use plonge_words::models::word2vec::{Architecture, Recipe};
use plonge_words::models::{INPUT_TABLE, OUTPUT_TABLE};
use rand::seq::{IndexedRandom, SliceRandom};

use crate::config::{Config, Kind};
use crate::sentences::{Written, all_rows};
use crate::signal::Signal;
use crate::world::World;

const WALK_LENGTH: usize = 60;

pub(crate) fn recipe(config: &Config) -> Option<Recipe> {
    let context = plonge_words::config::Context { window: config.context.window };
    let sampling = config.sampling.clone()?;
    let training = config.training.clone();
    Some(Recipe {
        architecture: Architecture::Skipgram,
        dim: config.dim,
        seed: config.seed,
        context,
        sampling,
        training,
    })
}

fn own_tokens(world: &World, table: usize, row: u32) -> impl Iterator<Item = (ColumnId, u32)> {
    let columns = (0..world.problem.database.tables[table].columns.len()).map(move |column| ColumnId { table, column });
    columns.flat_map(move |id| world.cell(id, row).all().map(move |token| (id, token)))
}

fn context_tokens(world: &World, row: u32) -> Vec<u32> {
    let around = world.around(&world.scope, row);
    world.scope.slots.iter().flat_map(|&slot| around.cells(slot)).flat_map(|cell| cell.all()).collect()
}

/// EmbDI's nodes are the tokens, then the rows of each table, then the columns.
fn first_row_node(world: &World, table: usize) -> u32 {
    world.tokens.lexicon.len() as u32
        + world.problem.database.tables[..table].iter().map(|table| table.rows()).sum::<u32>()
}

pub(crate) fn train(world: &World, kind: Kind, recipe: &Recipe, stage: &Stage<'_>) -> Result<Outcome> {
    let database = &world.problem.database;
    let target = world.problem.target();
    if kind == Kind::Table2Vec {
        let write = |(table, row): (usize, u32), random: &mut Random, tokens: &mut Vec<u32>| {
            let start = tokens.len();
            if table == target.table {
                tokens.extend(context_tokens(world, row));
                // In a long sentence the target comes again, so that every window holds it.
                let copies = (tokens.len() - start).div_ceil(recipe.context.window);
                tokens.extend(world.cell(target, row).whole.repeat(copies));
            } else {
                tokens.extend(own_tokens(world, table, row).map(|(_, token)| token));
            }
            tokens[start..].shuffle(random);
        };
        return Ok(recipe
            .train(&Written::new(all_rows(database), world.tokens.lexicon.len(), recipe.seed, write), stage)?
            .1);
    }
    let firsts: Vec<u32> = (0..=database.tables.len()).map(|table| first_row_node(world, table)).collect();
    let columns: foldhash::HashMap<ColumnId, u32> = database.columns().zip(firsts[database.tables.len()]..).collect();
    let edges = all_rows(database).into_iter().flat_map(|(table, row)| {
        let node = firsts[table] + row;
        let columns = &columns;
        own_tokens(world, table, row)
            .flat_map(move |(id, token)| [[node, token], [token, node], [columns[&id], token], [token, columns[&id]]])
    });
    let graph = Lists::from_pairs(firsts[database.tables.len()] as usize + columns.len(), edges.collect());
    let walk = |start: u32, random: &mut Random, tokens: &mut Vec<u32>| {
        tokens.extend(
            std::iter::successors(Some(start), |&node| graph.of(node).choose(random).copied()).take(WALK_LENGTH),
        );
    };
    let starts = (firsts[0]..firsts[database.tables.len()]).collect();
    Ok(recipe.train(&Written::new(starts, graph.owners().len(), recipe.seed, walk), stage)?.1)
}

pub(crate) struct Baseline {
    inputs: Matrix,
    /// A column for each candidate: its input vector at length 1, and its output vector.
    candidates: [Matrix; 2],
    log_counts: Vec<f32>,
    /// In EmbDI, the nodes of the rows of the target's table.
    row_nodes: std::ops::Range<u32>,
}

impl Baseline {
    /// The weights of the signals where there is no validation data.
    pub const SIGNALS: [(Signal, f32); 3] =
        [(Signal::Cosine, 10.0), (Signal::Prediction, 1.0), (Signal::Frequency, 0.5)];

    pub fn open(world: &World, kind: Kind, run: &Run) -> Result<Self> {
        let weights = run.open_weights()?;
        let table = world.problem.target().table;
        let row_nodes =
            if kind == Kind::EmbDi { first_row_node(world, table)..first_row_node(world, table + 1) } else { 0..0 };
        let read = |name| {
            weights
                .read_first_rows(name, world.tokens.lexicon.len().max(row_nodes.end as usize))
                .map(|(values, dim)| Matrix::new(values, dim))
        };
        let inputs = read(INPUT_TABLE)?.unit_rows();
        let columns = |rows: &Matrix| {
            let values = (0..rows.width()).flat_map(|i| {
                world.candidate_tokens.iter().map(move |token| token.map_or(0.0, |token| rows.row(token)[i]))
            });
            Matrix::new(values.collect(), world.candidate_tokens.len())
        };
        let log_counts = world.counts(&world.problem.train).into_iter().map(|count| (count + 0.5).ln()).collect();
        Ok(Self { candidates: [columns(&inputs), columns(&read(OUTPUT_TABLE)?)], inputs, log_counts, row_nodes })
    }

    /// A row's own node, or else the mean of its tokens.
    pub fn row_vectors(&self, world: &World, rows: &[u32]) -> Matrix {
        let vector = |&row: &u32| match self.row_nodes.clone().nth(row as usize) {
            Some(node) => self.inputs.row(node).to_vec(),
            None => self.inputs.select(context_tokens(world, row)).mean(),
        };
        Matrix::new(rows.iter().flat_map(vector).collect(), self.inputs.width()).unit_rows()
    }

    pub fn value_vectors(&self, world: &World) -> (Names, Matrix) {
        (world.tokens.lexicon.clone(), self.inputs.select(0..world.tokens.lexicon.len() as u32))
    }

    /// For each of [`Baseline::SIGNALS`], the scores of `rows` against all candidates.
    pub fn scores(&self, world: &World, rows: &[u32]) -> Vec<Vec<f32>> {
        let queries = self.row_vectors(world, rows);
        self.candidates
            .iter()
            .map(|candidates| queries.times(candidates).into_values())
            .chain([self.log_counts.repeat(rows.len())])
            .collect()
    }
}
