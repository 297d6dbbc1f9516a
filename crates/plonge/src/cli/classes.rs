//! The flags and commands that study what a graph's vectors know about classes.

use std::path::{Path, PathBuf};

use plonge::Report;
use plonge::data::FileOptions;
use plonge::graph::classes::Taxonomy as Extracted;
use plonge::graph::classes::{Baseline, ClassSource, Mapping, Study, StudyOptions, TaxonomyOptions};

use super::args::{Reading, at_least_one};

/// What stands for a graph's entities.
#[derive(clap::Args)]
pub struct Features {
    /// For a graph: use this in place of the trained vectors
    #[arg(long, value_enum)]
    pub baseline: Option<Baseline>,
    /// A run or a file of word vectors, for the words baseline and for lexical distance
    #[arg(long, value_name = "VECTORS")]
    words: Option<PathBuf>,
}

impl Features {
    pub fn study(self, run: &Path, reading: FileOptions, seed: u64) -> plonge::Result<Study> {
        plonge::study(run, StudyOptions { baseline: self.baseline, words: self.words, reading, seed })
    }
}

#[derive(clap::Args)]
pub struct Classes {
    run: PathBuf,
    /// An entity and one of its classes on each row [default: the graph's type facts]
    #[arg(long, value_name = "FILE")]
    classes: Option<PathBuf>,
    /// The relation from an entity to its class [default: rdf:type]
    #[arg(long, value_name = "NAME", conflicts_with = "classes")]
    type_relation: Option<String>,
    /// The true taxonomy: child and parent pairs, or RDF [default: the graph's rdfs:subClassOf facts]
    #[arg(long, alias = "taxonomy", value_name = "FILE")]
    reference: Option<PathBuf>,
    #[command(flatten)]
    features: Features,
    /// Decides which instances are drawn
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    reading: Reading,
}

impl Classes {
    fn open(self) -> plonge::Result<(Study, ClassSource)> {
        let source = ClassSource { file: self.classes, relation: self.type_relation, taxonomy: self.reference };
        Ok((self.features.study(&self.run, self.reading.options()?, self.seed)?, source))
    }

    pub fn separability(self) -> plonge::Result<Report> {
        let (study, source) = self.open()?;
        Ok(study.separability(&source)?.report())
    }
}

#[derive(clap::Args)]
pub struct Taxonomy {
    #[command(flatten)]
    classes: Classes,
    /// Which of the two taxonomies to write or list
    #[arg(long, value_enum, default_value = "soft")]
    mapping: Mapping,
    /// Write child and parent pairs, or Turtle if the name ends in .ttl; may be repeated
    #[arg(long, value_name = "FILE")]
    pub out: Vec<PathBuf>,
    /// Leave out smaller classes
    #[arg(long, value_name = "N", default_value_t = 50, value_parser = at_least_one())]
    min_instances: usize,
    /// How many entities to draw for each class [default: --min-instances]
    #[arg(long, value_name = "N", value_parser = at_least_one())]
    per_class: Option<usize>,
}

impl Taxonomy {
    pub fn extract(self) -> plonge::Result<Report> {
        let Self { classes, mapping, out, min_instances, per_class } = self;
        let inputs =
            [Some(&classes.run), classes.classes.as_ref(), classes.reference.as_ref(), classes.features.words.as_ref()];
        let out =
            out.iter().map(|path| plonge::output(path, inputs.iter().flatten())).collect::<plonge::Result<Vec<_>>>()?;
        out.iter().try_for_each(|out| Extracted::is_turtle(out).map(drop))?;
        let (study, source) = classes.open()?;
        let taxonomy = study
            .taxonomy(&source, TaxonomyOptions { min_instances, per_class: per_class.unwrap_or(min_instances) })?;
        out.iter().try_for_each(|out| taxonomy.write(mapping, out))?;
        Ok(taxonomy.report(out.is_empty().then_some(mapping)))
    }
}
