//! The two timings of `scripts/benchmark.py` that no command shows: `speed rdf FILE.nt` and `speed encoder`.

use std::path::Path;
use std::time::Instant;

use burn::tensor::Device;
use plonge::data::Seed;
use plonge::data::graph::{GraphOptions, GraphSource};
use plonge::engine::ops::{Attention, Dropout, Reduction, reduce_rows};
use plonge::engine::table::{Init, Rows};
use plonge::engine::tape::Tape;
use plonge::tables::relbert::encoder::{Encoder, Pass};
use rayon::prelude::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn seconds<T>(work: impl FnOnce() -> T) -> f64 {
    let clock = Instant::now();
    std::hint::black_box(work());
    clock.elapsed().as_secs_f64()
}

fn rdf(path: &Path) -> anyhow::Result<serde_json::Value> {
    let (file, source) = (std::fs::File::open(path)?, GraphSource::at(path)?);
    let parser = oxrdfio::RdfParser::from_format(oxrdfio::RdfFormat::NTriples).lenient();
    let (options, mut outcome) = (GraphOptions { hold_out: Some(0.0), ..GraphOptions::default() }, Ok(()));
    let [parsing, reading] =
        [seconds(|| parser.for_reader(file).count()), seconds(|| outcome = source.read(&options, Seed(0)).map(drop))];
    outcome?;
    Ok(serde_json::json!({ "oxrdfio alone": parsing, "reading, numbering and sorting": reading }))
}

/// Rows a second, forward and backward at every place: 2 layers, width 128, 12 cells, batches of 256 in 2 shards.
fn encoder() -> f64 {
    let mut init = Init::random(Seed(0), &Device::flex());
    let (encoder, inputs) = (Encoder::new(128, 2, 4, &mut init), init.normal(128 * 12, 128, 1.0));
    let shard = |index: usize| {
        let (mut tape, dropout) = (Tape::recording(), Dropout { rate: 0.1, seed: Seed(1).at(index) });
        let pass = Pass { attention: Attention { sequences: 128, heads: 4, dropout }, read: None };
        let loss = reduce_rows(encoder.of(tape.rows(&inputs, Rows::All), pass, &mut tape), Reduction::Squares).mean();
        tape.backward(&loss)
    };
    let mut times: Vec<f64> =
        (0..100).map(|_| seconds(|| (0..2).into_par_iter().map(shard).collect::<Vec<_>>())).collect();
    times.sort_by(f64::total_cmp);
    256.0 / times[times.len() / 2]
}

fn main() -> anyhow::Result<()> {
    match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [job, path] if job == "rdf" => println!("{}", rdf(path.as_ref())?),
        [job] if job == "encoder" => println!("{}", encoder()),
        _ => anyhow::bail!("usage: speed rdf FILE.nt, or speed encoder"),
    }
    Ok(())
}
