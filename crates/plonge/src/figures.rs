//! The figures of a model that is known only at run time. Each serialises to what the command line prints as JSON.

use plonge_data::Split;
use plonge_words::bilingual;
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

/// An enum with a variant for each family's own type, which converts with `into`.
macro_rules! of_any_family {
    ($(#[$doc:meta])* $name:ident { $($variant:ident($own:ty)),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Serialize)]
        #[serde(untagged)]
        #[non_exhaustive]
        pub enum $name {
            $($variant(Box<$own>)),*
        }

        $(impl From<$own> for $name {
            fn from(own: $own) -> Self {
                Self::$variant(own.into())
            }
        })*
    };
}

of_any_family! {
    /// The contents of `metrics.json`.
    Metrics {
        Graph(plonge_graph::Metrics),
        Walks(plonge_graph::rdf2vec::Metrics),
        Hierarchy(plonge_hierarchy::Metrics),
        Words(plonge_words::Metrics),
        Languages(bilingual::Metrics),
        Database(plonge_tables::Metrics),
    }
}

of_any_family! {
    /// The figures of the data.
    Description {
        Graph(plonge_graph::Description),
        Hierarchy(plonge_hierarchy::Description),
        Words(plonge_words::Description),
        Languages(bilingual::Summary),
        Database(plonge_tables::Description),
    }
}

/// What [`Trained::evaluate`](crate::Trained::evaluate) gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Evaluation {
    Graph(Split, Box<plonge_graph::evaluation::Evaluation>),
    Hierarchy(Split, Box<plonge_hierarchy::evaluation::Evaluation>),
    Entailment(plonge_hierarchy::evaluation::Entailment),
    Words(plonge_words::evaluation::Evaluation),
    Languages { split: Split, model: &'static str, figures: Box<bilingual::BilingualEvaluation> },
    Dictionary { name: String, figures: Box<bilingual::DictionaryEvaluation> },
    Database(Split, Box<plonge_tables::evaluation::Evaluation>),
}

/// The figures of a split stand under its name.
impl Serialize for Evaluation {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Graph(split, figures) => serializer.collect_map([(split.name(), figures)]),
            Self::Database(split, figures) => serializer.collect_map([(split.name(), figures)]),
            Self::Entailment(figures) => serializer.collect_map([("entailment", figures)]),
            Self::Words(figures) => figures.serialize(serializer),
            Self::Dictionary { figures, .. } => figures.serialize(serializer),
            Self::Hierarchy(split, figures) => {
                let mut map = serializer.serialize_map(None)?;
                map.serialize_entry("reconstruction", &figures.reconstruction)?;
                map.serialize_entry(split.name(), &figures.held_out)?;
                map.serialize_entry("geometry", &figures.geometry)?;
                map.end()
            }
            Self::Languages { split, figures, .. } => {
                let mut map = serializer.serialize_map(None)?;
                map.serialize_entry(split.name(), &figures.translation)?;
                map.serialize_entry("first_language", &figures.first_language)?;
                map.end()
            }
        }
    }
}
