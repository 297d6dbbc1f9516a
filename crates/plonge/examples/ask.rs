//! Trains a model, opens it again and asks it by name.

use plonge::graph::GraphRun;
use plonge::graph::models::ComplEx;
use plonge::{Pipeline, Settings, Wanted};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    GraphRun::<ComplEx>::train(&Settings::new("complex", "sample:world").with("dim", 64), folder.path(), &())?;

    let run = GraphRun::<ComplEx>::open(folder.path())?;
    let answers = run.tails("Lyon", "continent", &Wanted { include_known: true, ..Wanted::top(3) })?;
    answers.iter().for_each(|answer| println!("{} {:.2}", answer.name, answer.score));
    assert_eq!(answers[0].name, "Europe");
    Ok(())
}
