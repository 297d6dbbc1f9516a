//! The measurements of `scripts/benchmark.py` that no command shows.

use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use plonge::data::Seed;
use plonge::data::graph::{GraphOptions, GraphSource};
use plonge::engine::device::{Compute, Requirements};
use plonge::engine::host::{Traffic, traffic};
use plonge::engine::ops::{Attention, Dropout, Reduction, Sequences, Total};
use plonge::engine::parallel;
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
        let pass = Pass {
            attention: Attention { sequences: vec![Sequences { count: sequences, length: 12 }], heads: 4, dropout },
            read: None,
        };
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
    let median = |count: fn(&Traffic) -> u64| {
        steps.median(|[before, after]| (count(&after.traffic) - count(&before.traffic)) as f64)
    };
    Ok(serde_json::json!({
        "train": train, "similar": clock.elapsed().as_secs_f64(), "name": name, "steps": steps.count(),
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

/// Of a training's first steps on these many `threads`: the examples in a second. Without threads it traces them, for the
/// share of their time that is in their longest chains.
fn first_steps(
    model: &str,
    data: &str,
    threads: Option<usize>,
    assignments: &[String],
) -> anyhow::Result<serde_json::Value> {
    let settings = assignments.iter().try_fold(Settings::new(model, data), |all, one| all.with_assignment(one))?;
    let steps = Steps { longest: Some(Duration::from_secs(3)), ..Steps::default() };
    let outcome = plonge::on_threads(threads.or(Some(1)), || {
        if threads.is_none() {
            parallel::start_tracing();
        }
        plonge::fit(&settings, plonge::Data::AtPath, &steps).map(drop)
    });
    anyhow::ensure!(matches!(outcome, Ok(()) | Err(plonge::Error::Interrupted { .. })), "{outcome:?}");
    let seconds = |[before, after]: &[Mark; 2]| (after.time - before.time).as_secs_f64();
    let rate = |pair @ [before, after]: &[Mark; 2]| (after.examples - before.examples) as f64 / seconds(pair);
    let chain = |pair @ [before, after]: &[Mark; 2]| 1.0 - (after.spared - before.spared).as_secs_f64() / seconds(pair);
    Ok(
        serde_json::json!({ "rate": steps.median(rate), "chain": steps.median(chain), "seconds": steps.median(seconds) }),
    )
}

/// The end of a step.
struct Mark {
    traffic: Traffic,
    examples: u64,
    time: Instant,
    spared: Duration,
}

#[derive(Default)]
struct Steps {
    marks: Mutex<Vec<Mark>>,
    longest: Option<Duration>,
}

impl Steps {
    fn count(&self) -> usize {
        self.marks.lock().expect("no step panics").len()
    }

    fn median(&self, of_step: impl Fn(&[Mark; 2]) -> f64) -> Option<f64> {
        let mut all: Vec<f64> = self.marks.lock().expect("no step panics").array_windows().map(of_step).collect();
        all.sort_by(f64::total_cmp);
        all.get(all.len() / 2).copied()
    }
}

impl Observer for Steps {
    fn step(&self, Progress { examples, .. }: Progress) {
        let mark = Mark { traffic: traffic(), examples, time: Instant::now(), spared: parallel::spared() };
        self.marks.lock().expect("no step panics").push(mark);
    }

    fn should_stop(&self) -> bool {
        let marks = self.marks.lock().expect("no step panics");
        self.longest.zip(marks.first()).is_some_and(|(longest, first)| first.time.elapsed() > longest)
    }
}

fn main() -> anyhow::Result<()> {
    match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [job, path] if job == "rdf" => println!("{}", rdf(path.as_ref())?),
        [job, run] if job == "questions" => println!("{}", questions(run.as_ref())?),
        [job, device] if job == "encoder" => println!("{}", encoder(device)?),
        [job, model, data, assignments @ ..] if job == "library" => println!("{}", library(model, data, assignments)?),
        [job, model, data, threads, assignments @ ..] if job == "steps" => {
            println!("{}", first_steps(model, data, threads.parse().ok(), assignments)?)
        }
        _ => anyhow::bail!(
            "usage: speed rdf FILE.nt, speed encoder DEVICE, speed questions RUN, speed library MODEL DATA [KEY=VALUE]..., or speed steps MODEL DATA THREADS|trace [KEY=VALUE]..."
        ),
    }
    Ok(())
}
