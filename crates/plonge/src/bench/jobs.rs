//! What is run for each family: a model on a built-in sample, and on generated data of a usual size.

use std::fmt::Write;

use plonge_data::graph::GraphBuilder;
use plonge_data::hierarchy::HierarchyBuilder;
use plonge_data::tables::{DatabaseBuilder, Table};
use plonge_data::words::{CorpusBuilder, Tokeniser};
use plonge_data::{Random, Seed};
use rand::RngExt;

use crate::{Data, Result};

pub(super) struct Job {
    pub model: &'static str,
    /// Settings for both runs,
    pub common: &'static str,
    /// for the sample,
    pub on_sample: &'static str,
    /// and for the generated data.
    pub on_generated: &'static str,
    pub generate: fn() -> Result<Data>,
}

pub(super) const JOBS: [Job; 5] = [
    Job {
        model: "complex",
        common: "data.hold_out=0",
        on_sample: "dim=16 training.batch_size=1024 sampling.negatives=128",
        on_generated: "",
        generate: graph,
    },
    Job {
        model: "rdf2vec",
        common: "",
        on_sample: "dim=8 walks.per_entity=4",
        on_generated: "walks.per_entity=20",
        generate: graph,
    },
    Job { model: "poincare", common: "", on_sample: "embedding.precision=f32", on_generated: "", generate: hierarchy },
    Job { model: "skipgram", common: "", on_sample: "dim=16", on_generated: "", generate: text },
    Job {
        model: "relbert-a",
        common: "relbert.word2vec_epochs=0 relbert.pretraining_steps=0 relbert.matching_steps=0",
        on_sample: "dim=16 training.batch_size=128",
        on_generated: "data.target=sales.c0",
        generate: database,
    },
];

/// Below `count`, with low numbers as much more common as the common words of a language.
fn skewed(count: u32, random: &mut Random) -> u32 {
    f64::from(count).powf(random.random::<f64>()) as u32
}

fn graph() -> Result<Data> {
    let random = &mut Seed(0).random();
    let fact = |i: u32| [i % 15_000, skewed(200, random), skewed(15_000, random)].map(|id| id.to_string());
    Ok((0..300_000).map(fact).collect::<GraphBuilder>().into())
}

fn hierarchy() -> Result<Data> {
    let random = &mut Seed(0).random();
    let mut tree = HierarchyBuilder::default();
    (1..80_000u32).for_each(|node| tree.add(&node.to_string(), &random.random_range(0..node).to_string()));
    Ok(tree.into())
}

fn text() -> Result<Data> {
    let random = &mut Seed(0).random();
    let mut text = String::new();
    for token in 1..=3_000_000 {
        write!(text, "w{}{}", skewed(40_000, random), if token % 25 == 0 { '\n' } else { ' ' })
            .expect("a string takes any text");
    }
    let mut corpus = CorpusBuilder::new(Tokeniser::default());
    corpus.add_text(&text)?;
    Ok(corpus.finish()?.into())
}

fn database() -> Result<Data> {
    let random = &mut Seed(0).random();
    let headings: Vec<String> = (0..12).map(|column| format!("c{column}")).collect();
    let rows =
        (0..20_000).map(|_| (1..=12).map(|column| format!("v{}", skewed(40 * column, random))).collect::<Vec<_>>());
    let mut database = DatabaseBuilder::default();
    database.add(Table::of_rows("sales", &headings.iter().map(String::as_str).collect::<Vec<_>>(), rows)?);
    Ok(database.into())
}
