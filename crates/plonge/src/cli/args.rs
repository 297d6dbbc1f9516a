//! The flags.

use std::path::PathBuf;

use clap::builder::RangedU64ValueParser;
use clap::{Parser, Subcommand};

use super::values::{Baseline, ExportFormat, Mapping, Split};
use crate::data::FileOptions;
use crate::graph::classes::TaxonomyOptions;
use crate::{DeviceChoice, MAX_THREADS, Settings, VectorSet};

/// Turn structured data into vectors, and answer questions with them.
#[derive(Parser)]
#[command(name = "plonge", version, after_help = "Example: plonge train --model complex --data sample:world")]
pub struct Args {
    #[command(subcommand)]
    pub command: Command,

    /// Print results as JSON
    #[arg(long, global = true)]
    pub json: bool,

    /// CPU threads, which never change a result [default: all cores]
    #[arg(long, global = true, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=MAX_THREADS as u64))]
    pub threads: Option<usize>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Train a model, save it and evaluate it
    #[command(after_help = "Example: plonge train --model complex --data facts.tsv --out runs/facts")]
    Train {
        #[command(flatten)]
        job: Job,
        /// The run folder to write [default: a new folder under runs/]
        #[arg(long, value_name = "RUN")]
        out: Option<PathBuf>,
        /// Replace the run that is already there
        #[arg(long)]
        overwrite: bool,
    },
    /// Continue an interrupted run from its last checkpoint
    #[command(after_help = "Example: plonge resume runs/facts")]
    Resume {
        run: PathBuf,
        /// Go on with another device than the run began on
        #[arg(long)]
        device: Option<DeviceChoice>,
    },
    /// Evaluate a run on held-out data
    #[command(after_help = "Example: plonge eval runs/facts --by-relation")]
    Eval(Eval),
    /// Ask a run for the best answers
    #[command(after_help = "Example: plonge predict runs/facts --head Lyon --relation city_in --top 5")]
    Predict(Predict),
    /// List the names whose vectors are nearest to one, or to each of several
    #[command(after_help = "Example: plonge similar runs/facts France")]
    Similar {
        #[command(flatten)]
        source: VectorSource,
        /// With several, each row begins with the name that it is near
        #[arg(required = true, value_name = "NAME")]
        names: Vec<String>,
        /// How many to list
        #[arg(long, value_name = "N", default_value_t = 10, value_parser = at_least_one())]
        top: usize,
        /// For a graph: further facts, whose new entities are placed among the others
        #[arg(long, value_name = "FILE", conflicts_with = "baseline")]
        facts: Option<PathBuf>,
        #[command(flatten)]
        features: Features,
    },
    /// List the training facts that are most likely wrong, worst first
    #[command(
        after_help = "Example: plonge audit runs/facts --top 50\nIt trains five further models, so it takes longer than the run did."
    )]
    Audit {
        run: PathBuf,
        /// List only the facts of this relation
        #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
        relation: Option<String>,
        /// How many to list [default: all, of which a terminal shows the first 20]
        #[arg(long, value_name = "N", value_parser = at_least_one())]
        top: Option<usize>,
        /// cpu, ndarray, gpu, or one card of `plonge devices`, such as wgpu:1
        #[arg(long, default_value = "cpu")]
        device: DeviceChoice,
    },
    /// Measure how well a graph's vectors tell classes apart
    #[command(after_help = "Example: plonge separability runs/dbpedia --reference ontology.ttl")]
    Separability(Classes),
    /// Read a taxonomy of classes from a graph's vectors
    #[command(after_help = "Example: plonge taxonomy runs/dbpedia --out classes.tsv --out classes.ttl")]
    Taxonomy(Taxonomy),
    /// Write a run's vectors for other tools
    #[command(after_help = "Example: plonge export runs/facts --format word2vec --out facts.vec")]
    Export {
        #[command(flatten)]
        source: VectorSource,
        /// For two languages: write the vectors of this file, projected by the run's map
        #[arg(long, value_name = "FILE")]
        apply_to: Option<PathBuf>,
        /// In the word2vec formats a space in a name is written %20 [default: by the ending .npy, .safetensors, .vec or .bin, else tsv]
        #[arg(long, value_enum)]
        format: Option<ExportFormat>,
        /// The file to write; - is standard output
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
    },
    /// Draw the Poincaré disk of a run, or RelBERT's attention, as SVG
    #[command(after_help = "Example: plonge draw runs/animals --centre bird --out birds.svg")]
    Draw {
        run: PathBuf,
        /// Move this node to the middle
        #[arg(long, alias = "center", value_name = "NAME")]
        centre: Option<String>,
        /// Multiply every distance from the origin; 1 gives the true positions [default: 0.5]
        #[arg(long, value_name = "FACTOR")]
        zoom: Option<f64>,
        /// The file to write; - is standard output
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
    },
    /// Read the data and say what was understood, without training
    #[command(after_help = "Example: plonge check --model complex --data facts.tsv")]
    Check(Job),
    /// Write one HTML page on a run, or one that compares several
    #[command(after_help = "Example: plonge report runs/facts")]
    Report {
        #[arg(required = true, value_name = "RUN")]
        runs: Vec<PathBuf>,
        /// The file to write; - is standard output [default: report.html in the run, or comparison.html in the first]
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
    },
    /// Try the values in a config's [sweep.space], and keep the best on validation data
    #[command(
        after_help = "Example: plonge sweep configs/sweep.toml\nThe same command continues a sweep that was interrupted."
    )]
    Sweep {
        #[command(flatten)]
        job: Job,
        /// The folder of the trials [default: runs/CONFIG-sweep]
        #[arg(long, value_name = "FOLDER")]
        out: Option<PathBuf>,
        /// Run only this trial, counted from 1
        #[arg(long, value_name = "N")]
        trial: Option<usize>,
        /// Only print how many trials there are
        #[arg(long, conflicts_with = "trial")]
        count: bool,
    },
    /// Write a commented config, with the defaults for your data
    #[command(after_help = "Example: plonge init --model complex --data facts.tsv --out facts.toml")]
    Init {
        #[command(flatten)]
        job: Job,
        /// A file that is not there yet [default: standard output]
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
    },
    /// List the CPU backends and the GPUs of this machine
    #[command(after_help = "Example: plonge devices")]
    Devices,
    /// Time each family of models on each device, and check that their figures agree
    #[command(after_help = "Example: plonge bench > machine.md\nIt generates its own data, and takes about a minute.")]
    Bench {
        /// Only this device, beside the CPU; may be repeated [default: all]
        #[arg(long)]
        device: Vec<DeviceChoice>,
        /// Only check that the figures agree
        #[arg(long)]
        quick: bool,
    },
    /// Print every config key with its meaning, as Markdown
    #[command(after_help = "Example: plonge keys | grep negatives")]
    Keys,
    /// Print a script that completes commands and flags in a shell
    #[command(after_help = "Example: plonge completions bash > ~/.local/share/bash-completion/completions/plonge")]
    Completions { shell: clap_complete::Shell },
}

impl Command {
    /// Whether `--out -` sends a file to standard output, which then has room for nothing else.
    pub fn fills_standard_output(&self) -> bool {
        let is_standard = |out: &PathBuf| out.as_os_str() == "-";
        match self {
            Self::Export { out, .. } | Self::Draw { out, .. } => is_standard(out),
            Self::Report { out, .. } => out.iter().any(is_standard),
            Self::Taxonomy(taxonomy) => taxonomy.out.iter().any(is_standard),
            _ => false,
        }
    }
}

/// A config file, and flags that override it.
#[derive(clap::Args)]
pub struct Job {
    #[arg(value_name = "CONFIG.toml")]
    pub config: Option<PathBuf>,
    #[arg(long, value_name = "NAME", help = model_help())]
    pub model: Option<String>,
    /// A file, a folder with train, valid and test files, or sample:NAME
    #[arg(long, value_name = "PATH")]
    pub data: Option<String>,
    /// cpu, ndarray, gpu, or one card of `plonge devices`, such as wgpu:1 [default: auto, which takes a GPU for a long job]
    #[arg(long)]
    pub device: Option<DeviceChoice>,
    /// Real numbers in each vector
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    pub dim: Option<i64>,
    /// Passes over the training data
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    pub epochs: Option<i64>,
    /// Decides the split, the start and every sample
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    pub seed: Option<i64>,
    /// Start from this run's vectors, matched by name
    #[arg(long, value_name = "RUN")]
    pub from: Option<String>,
    /// Keep that run's vectors as they are
    #[arg(long)]
    pub freeze: bool,
    /// Any key of the config, as in --set training.batch_size=512
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
}

#[derive(clap::Args)]
pub struct Eval {
    /// A run, or a file of word vectors
    pub run: PathBuf,
    #[arg(long, value_enum, default_value = "test")]
    pub split: Split,
    /// Evaluate on this file in place of a split: triples, rated pairs of words, analogies or a dictionary
    #[arg(long, alias = "data", value_name = "FILE", conflicts_with = "split")]
    pub file: Option<PathBuf>,
    /// False triples to classify beside the true ones
    #[arg(long, value_name = "FILE")]
    pub negatives: Option<PathBuf>,
    /// A word and one of its nodes on each line, for the words of --file
    #[arg(long, value_name = "FILE", requires = "file")]
    pub senses: Option<PathBuf>,
    /// For a graph: classify entities, given an entity and its label on each row
    #[arg(long, value_name = "FILE", conflicts_with_all = ["split", "file", "negatives", "by_relation"])]
    pub labels: Option<PathBuf>,
    /// The labels to score on [default: a fifth of --labels]
    #[arg(long, value_name = "FILE", requires = "labels")]
    pub test_labels: Option<PathBuf>,
    #[command(flatten)]
    pub features: Features,
    /// Also list the figures of each relation
    #[arg(long)]
    pub by_relation: bool,
    #[command(flatten)]
    pub reading: Reading,
    /// cpu, ndarray, gpu, or one card of `plonge devices`, such as wgpu:1
    #[arg(long, default_value = "cpu")]
    pub device: DeviceChoice,
}

#[derive(clap::Args)]
pub struct Predict {
    /// A run, or a file of word vectors
    pub run: PathBuf,
    /// In a graph, give two of head, relation and tail to ask for the third, all three to judge the triple, or only the relation for its best new facts
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    pub head: Option<String>,
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    pub relation: Option<String>,
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    pub tail: Option<String>,
    /// In a hierarchy, ask for this node's ancestors, or in a network for its neighbours
    #[arg(long, alias = "node", value_name = "NAME", allow_hyphen_values = true, conflicts_with_all = ["head", "relation", "tail", "file"])]
    pub child: Option<String>,
    /// Ask for this node's descendants, or with --child how far that is one
    #[arg(long, value_name = "NAME", allow_hyphen_values = true, conflicts_with_all = ["head", "relation", "tail", "file"])]
    pub parent: Option<String>,
    /// Ask for this word's translations, or in one language for its neighbours
    #[arg(long, alias = "translate", value_name = "WORD", allow_hyphen_values = true, conflicts_with_all = ["head", "relation", "tail", "child", "parent", "file"])]
    pub word: Option<String>,
    /// A is to B as C is to what?
    #[arg(long, num_args = 3, value_names = ["A", "B", "C"], action = clap::ArgAction::Set, conflicts_with_all = ["head", "relation", "tail", "child", "parent", "file", "word"])]
    pub analogy: Option<Vec<String>>,
    /// The question is in the second of two languages
    #[arg(long, conflicts_with_all = ["head", "relation", "tail", "child", "parent"])]
    pub second: bool,
    /// A question on each line: a triple with ? for any missing part, a child and a parent, a word, three words, or a new row of a table
    #[arg(long, alias = "queries", value_name = "FILE", conflicts_with_all = ["head", "relation", "tail"])]
    pub file: Option<PathBuf>,
    /// For a graph: learn from an entity and its label on each row, and label the others, or those of --file or --node
    #[arg(long, value_name = "FILE", conflicts_with_all = ["head", "relation", "tail", "parent", "word", "analogy", "candidates"])]
    pub labels: Option<PathBuf>,
    /// For a database: write the filled table as .csv or .tsv, or a filled copy of the SQLite file; - is standard output
    #[arg(long, value_name = "FILE", conflicts_with = "labels")]
    pub out: Option<PathBuf>,
    /// Answer only with the names in this file, one on each line
    #[arg(long, value_name = "FILE")]
    pub candidates: Option<PathBuf>,
    /// How many answers to give
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = at_least_one())]
    pub top: usize,
    /// For a graph: further facts, whose new entities can then be asked about and be answers
    #[arg(long, value_name = "FILE", conflicts_with = "labels")]
    pub facts: Option<PathBuf>,
    /// In a graph, answer from the embedding alone
    #[arg(long)]
    pub no_evidence: bool,
    /// In a graph, give with each answer the N paths or rules that raise its score most
    #[arg(long, alias = "explain", value_name = "N", num_args = 0..=1, default_missing_value = "3", value_parser = at_least_one())]
    pub reasons: Option<usize>,
    /// Let facts that were trained on be answers, as they are by default in a hierarchy
    #[arg(long)]
    pub include_known: bool,
    /// Leave out what was trained on, as is the default in a graph
    #[arg(long, conflicts_with = "include_known")]
    pub exclude_known: bool,
    #[command(flatten)]
    pub reading: Reading,
    /// cpu, ndarray, gpu, or one card of `plonge devices`, such as wgpu:1
    #[arg(long, default_value = "cpu")]
    pub device: DeviceChoice,
}

#[derive(clap::Args)]
pub struct VectorSource {
    /// A run, or a file of word vectors
    pub run: PathBuf,
    /// Take the vectors of a graph's relations, not of its entities
    #[arg(long)]
    relations: bool,
    /// Take the vectors of the second of two languages
    #[arg(long, conflicts_with = "relations")]
    second: bool,
    /// Take the vectors of a database's rows, not of its values
    #[arg(long, conflicts_with_all = ["relations", "second"])]
    rows: bool,
    #[command(flatten)]
    pub reading: Reading,
}

/// How to read the files that a command is given.
#[derive(clap::Args)]
pub struct Reading {
    /// The encoding of the files, if it is not UTF-8
    #[arg(long, value_name = "LABEL")]
    encoding: Option<String>,
    /// A key of [data] that says how to read the files, as in --set data.delimiter=comma
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

impl Reading {
    pub fn options(&self) -> crate::Result<FileOptions> {
        let settings = self.encoding.iter().fold(Settings::default(), |all, label| all.with("data.encoding", &**label));
        self.set.iter().try_fold(settings, |all, assignment| all.with_assignment(assignment))?.file_options()
    }
}

impl VectorSource {
    pub fn set(&self) -> VectorSet {
        if self.relations {
            VectorSet::Relations
        } else if self.rows {
            VectorSet::Rows
        } else if self.second {
            VectorSet::Second
        } else {
            VectorSet::Entities
        }
    }
}

/// What stands for a graph's entities.
#[derive(clap::Args)]
pub struct Features {
    /// For a graph: use this in place of the trained vectors
    #[arg(long, value_enum)]
    pub baseline: Option<Baseline>,
    /// A run or a file of word vectors, for the words baseline and for lexical distance
    #[arg(long, value_name = "VECTORS")]
    pub words: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Classes {
    pub run: PathBuf,
    /// An entity and one of its classes on each row [default: the graph's type facts]
    #[arg(long, value_name = "FILE")]
    pub classes: Option<PathBuf>,
    /// The relation from an entity to its class [default: rdf:type]
    #[arg(long, value_name = "NAME", conflicts_with = "classes")]
    pub type_relation: Option<String>,
    /// The true taxonomy: child and parent pairs, or RDF [default: the graph's rdfs:subClassOf facts]
    #[arg(long, alias = "taxonomy", value_name = "FILE")]
    pub reference: Option<PathBuf>,
    #[command(flatten)]
    pub features: Features,
    /// Decides which instances are drawn
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(clap::Args)]
pub struct Taxonomy {
    #[command(flatten)]
    pub classes: Classes,
    /// Which of the two taxonomies to write or list
    #[arg(long, value_enum, default_value = "soft")]
    pub mapping: Mapping,
    /// Write child and parent pairs, or Turtle if the name ends in .ttl; may be repeated
    #[arg(long, value_name = "FILE")]
    pub out: Vec<PathBuf>,
    /// Leave out smaller classes
    #[arg(long, value_name = "N", default_value_t = TaxonomyOptions::MIN_INSTANCES, value_parser = at_least_one())]
    pub min_instances: usize,
    /// How many entities to draw for each class [default: --min-instances]
    #[arg(long, value_name = "N", value_parser = at_least_one())]
    pub per_class: Option<usize>,
}

pub fn at_least_one() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=u64::from(u32::MAX))
}

fn model_help() -> String {
    format!("One of {}", crate::families().map(crate::Family::name).collect::<Vec<_>>().join(", "))
}
