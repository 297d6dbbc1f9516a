//! The measurements of `scripts/benchmark.py` that no command shows.

use std::path::Path;
use std::sync::Mutex;
use std::time::Instant;

use plonge::data::Seed;
use plonge::data::graph::{GraphOptions, GraphSource};
use plonge::engine::device::{Compute, Requirements};
use plonge::engine::host::{Traffic, traffic};
use plonge::engine::ops::{Attention, Dropout, Reduction, Total};
use plonge::engine::table::{Init, Rows};
use plonge::engine::tape::Tape;
use plonge::engine::train::Progress;
use plonge::tables::relbert::encoder::{Encoder, Pass};
use plonge::{DeviceChoice, Observer, Query, Settings, VectorSet, Wanted};
use rayon::prelude::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn seconds<T>(work: impl FnOnce() -> T) -> f64 {
    let clock = Instant::now();
    std::hint::black_box(work());
    clock.elapsed().as_secs_f64()
}

fn rdf(path: &Path) -> anyhow::Result<serde_json::Value> {
    let file = std::fs::File::open(path)?;
    let source = GraphSource::at(path)?;
    let parser = oxrdfio::RdfParser::from_format(oxrdfio::RdfFormat::NTriples).lenient();
    let options = GraphOptions { hold_out: Some(0.0), ..GraphOptions::default() };
    let mut outcome = Ok(());
    let [parsing, reading] =
        [seconds(|| parser.for_reader(file).count()), seconds(|| outcome = source.read(&options, Seed(0)).map(drop))];
    outcome?;
    Ok(serde_json::json!({ "oxrdfio alone": parsing, "reading, numbering and sorting": reading }))
}

/// Rows a second, forward and backward at every place: 2 layers, width 128, 12 cells, batches of 256.
fn encoder(device: &str) -> anyhow::Result<f64> {
    let compute = Compute::open(serde_json::from_value(device.into())?, &Requirements::default())?;
    let (shards, steps) = if compute.is_gpu() { (1, 20) } else { (2, 1) };
    let sequences = 256 / shards;
    let mut init = Init::random(Seed(0), &compute.device);
    let encoder = Encoder::new(128, 2, 4, &mut init);
    let inputs = init.normal(sequences * 12, 128, 1.0);
    let shard = |index: usize| {
        let mut tape = Tape::recording();
        let dropout = Dropout { rate: 0.1, seed: Seed(1).at(index) };
        let pass = Pass { attention: Attention { sequences, heads: 4, dropout }, read: None };
        let loss =
            Total::reduced(encoder.of(tape.rows(&inputs, Rows::All), pass, &mut tape), Reduction::Squares).value();
        tape.backward(&loss)
    };
    let round = || {
        (0..steps).for_each(|_| drop((0..shards).into_par_iter().map(shard).collect::<Vec<_>>()));
        compute.device.sync()
    };
    let mut times: Vec<f64> = (0..100 / steps).map(|_| seconds(round)).collect();
    times.sort_by(f64::total_cmp);
    Ok((256 * steps) as f64 / times[times.len() / 2])
}

/// Seconds through the library, to train and then to ask: `assignments` are settings.
fn library(model: &str, data: &str, assignments: &[String]) -> anyhow::Result<serde_json::Value> {
    let settings = assignments.iter().try_fold(Settings::new(model, data), |all, one| all.with_assignment(one))?;
    let folder = tempfile::tempdir()?;
    let steps = Steps::default();
    let clock = Instant::now();
    plonge::train(&settings, folder.path(), &steps)?;
    let train = clock.elapsed().as_secs_f64();
    let clock = Instant::now();
    let trained = plonge::open(folder.path(), DeviceChoice::Flex)?;
    let name = trained.vectors(VectorSet::Entities)?.names.name(0).to_owned();
    trained.similar(VectorSet::Entities, &name, 10)?;
    let traffic = steps.0.into_inner()?;
    let median = |count: fn(&Traffic) -> u64| {
        let mut in_steps: Vec<u64> = traffic.windows(2).map(|pair| count(&pair[1]) - count(&pair[0])).collect();
        in_steps.sort_unstable();
        in_steps.get(in_steps.len() / 2).copied()
    };
    Ok(serde_json::json!({
        "train": train, "similar": clock.elapsed().as_secs_f64(), "name": name, "steps": traffic.len(),
        "uploads": median(|traffic| traffic.uploads), "read_backs": median(|traffic| traffic.read_backs),
    }))
}

/// Single questions a second, on one thread: for tails and heads in turn, of names from all over the graph.
fn questions(run: &Path) -> anyhow::Result<f64> {
    let model = plonge::open(run, DeviceChoice::Flex)?;
    let entities = model.vocabulary(VectorSet::Entities)?;
    let relations = model.vocabulary(VectorSet::Relations)?;
    let query = |number: usize| {
        let [entity, relation] = [entities, relations]
            .map(|all| all.names.name((Seed(0).at(number).0 % all.count as u64) as u32).to_owned());
        if number.is_multiple_of(2) {
            Query::Tails { head: entity, relation }
        } else {
            Query::Heads { relation, tail: entity }
        }
    };
    let queries: Vec<Query> = (0..5000).map(query).collect();
    rayon::ThreadPoolBuilder::new().num_threads(1).build()?.install(|| {
        let clock = Instant::now();
        for query in &queries {
            std::hint::black_box(model.ask_one(query, &Wanted::top(10))?);
        }
        Ok(queries.len() as f64 / clock.elapsed().as_secs_f64())
    })
}

#[derive(Default)]
struct Steps(Mutex<Vec<Traffic>>);

impl Observer for Steps {
    fn step(&self, _: Progress) {
        self.0.lock().expect("no step panics").push(traffic());
    }
}

fn main() -> anyhow::Result<()> {
    match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [job, path] if job == "rdf" => println!("{}", rdf(path.as_ref())?),
        [job, run] if job == "questions" => println!("{}", questions(run.as_ref())?),
        [job, device] if job == "encoder" => println!("{}", encoder(device)?),
        [job, model, data, assignments @ ..] if job == "library" => println!("{}", library(model, data, assignments)?),
        _ => anyhow::bail!(
            "usage: speed rdf FILE.nt, speed encoder DEVICE, speed questions RUN, or speed library MODEL DATA [KEY=VALUE]..."
        ),
    }
    Ok(())
}
