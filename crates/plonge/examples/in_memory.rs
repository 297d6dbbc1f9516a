//! Builds a graph from a `Vec`, trains on it and asks it from four threads. It touches no file.

use plonge::data::graph::GraphBuilder;
use plonge::{Query, Reply, Settings, Wanted};

const CITIES: [&str; 4] = ["Lyon", "Porto", "Kyoto", "Quito"];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // Each city has a firm, whose people live there. Nothing says where the first of them does.
    let mut facts: Vec<[String; 3]> = Vec::new();
    for city in CITIES {
        for number in 0..30 {
            let person = format!("{city} worker {number}");
            facts.push([person.clone(), "works_for".into(), format!("{city} Mills")]);
            if number > 0 {
                facts.push([person, "lives_in".into(), city.into()]);
            }
        }
    }

    let settings = Settings::of_model("complex").with("dim", 32).with("data.hold_out", 0.0);
    let model = plonge::fit(&settings, GraphBuilder::from_iter(facts), &())?;

    std::thread::scope(|scope| {
        let model = &model;
        let threads = CITIES.map(|city| {
            let query = Query::Tails { head: format!("{city} worker 0"), relation: "lives_in".into() };
            scope.spawn(move || model.ask_one(&query, &Wanted::top(1)))
        });
        for (thread, city) in threads.into_iter().zip(CITIES) {
            let Reply::Answers(answers) = thread.join().expect("asking does not panic")? else {
                return Err("tails are replied to with answers".into());
            };
            println!("{city} worker 0 lives in {}", answers[0].name);
            assert_eq!(answers[0].name, city);
        }
        Ok(())
    })
}
