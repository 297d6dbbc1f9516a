//! A typed graph with a planted rule: a drug mostly treats the diseases whose genes it binds.

use std::collections::BTreeSet;

use plonge::data::Seed;
use serde_json::Value;

use crate::harness::{Folder, lines};

pub type Fact = [String; 3];

pub const TRAIN: &str = "train --model complex --data clinic --device ndarray --dim 16 --epochs 24";
pub const DRUGS: usize = 150;

pub struct Clinic {
    pub folder: Folder,
    pub train: BTreeSet<Fact>,
    pub valid: BTreeSet<Fact>,
    pub test: BTreeSet<Fact>,
}

pub fn fact(names: [&str; 3]) -> Fact {
    names.map(str::to_owned)
}

pub fn fact_in(json: &Value) -> Fact {
    ["head", "relation", "tail"].map(|part| json[part].as_str().unwrap().to_owned())
}

pub fn rows<'a>(facts: impl IntoIterator<Item = &'a Fact>) -> String {
    facts.into_iter().map(|fact| fact.join("\t") + "\n").collect()
}

impl Clinic {
    /// In the folder `clinic`, with the labels and types in `nodes.csv`.
    pub fn new() -> Self {
        let draw =
            |purpose: &str, a: usize, b: usize, below: u64| (Seed(1).named(purpose).at(a).at(b).0 % below) as usize;
        let mut facts = BTreeSet::new();
        for drug in 0..DRUGS {
            for gene in (0..3).map(|number| draw("binds", drug, number, 120)) {
                facts.insert([format!("d{drug}"), "binds".into(), format!("g{gene}")]);
                facts.insert([format!("g{gene}"), "causes".into(), format!("s{}", gene % 60)]);
                if draw("treats", drug, gene, 10) > 0 {
                    facts.insert([format!("d{drug}"), "treats".into(), format!("s{}", gene % 60)]);
                }
            }
        }
        let mut splits: [BTreeSet<Fact>; 3] = Default::default();
        for (number, fact) in facts.into_iter().enumerate() {
            let split = if fact[1] == "treats" { [1, 2].get(draw("split", number, 0, 7)).copied() } else { None };
            splits[split.unwrap_or(0)].insert(fact);
        }
        let folder = Folder::new();
        for (name, facts) in ["train", "valid", "test"].iter().zip(&splits) {
            folder.write(&format!("clinic/{name}.tsv"), rows(facts));
        }
        let nodes = [("d", "drug", DRUGS), ("g", "gene", 120), ("s", "disease", 60)];
        let nodes = nodes.map(|(id, kind, count)| lines(count, |i| format!("{kind},\"{kind}, number {i}\",{id}{i}")));
        folder.write("nodes.csv", format!("kind,name,id\n{},binds to,binds\n", nodes.concat()));
        let [train, valid, test] = splits;
        Self { folder, train, valid, test }
    }

    /// With the folder `run`.
    pub fn trained(flags: &str) -> (Self, Value) {
        let clinic = Self::new();
        let metrics = clinic.folder.json(&format!("{TRAIN} {flags} --out run"));
        (clinic, metrics)
    }

    pub fn is_held_out(&self, fact: &Fact) -> bool {
        self.valid.contains(fact) || self.test.contains(fact)
    }
}
