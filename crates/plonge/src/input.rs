//! Data for a model that is known only at run time.

use plonge_data::graph::GraphBuilder;
use plonge_data::hierarchy::HierarchyBuilder;
use plonge_data::tables::DatabaseBuilder;
use plonge_data::words::Tokenised;
use plonge_engine::{Error, Result};
use plonge_words::bilingual::Languages;

/// What [`fit`](crate::fit) trains on. Each of the values converts with `into`.
#[non_exhaustive]
pub enum Data {
    /// Whatever `data.path` names.
    AtPath,
    Graph(Box<GraphBuilder>),
    Hierarchy(Box<HierarchyBuilder>),
    Text(Box<Tokenised>),
    Languages(Box<Languages>),
    Database(Box<DatabaseBuilder>),
}

/// The variant of [`Data`] that a model takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum DataKind {
    Graph,
    Hierarchy,
    Text,
    Languages,
    Database,
}

/// The input of a family.
pub trait Input: Sized {
    const KIND: DataKind;

    /// None for [`Data::AtPath`]. Data of another kind is refused for this `model`.
    fn of(data: Data, model: &str) -> Result<Option<Self>>;
}

macro_rules! input {
    ($($variant:ident($input:ident)),*) => {$(
        impl From<$input> for Data {
            fn from(input: $input) -> Self {
                Self::$variant(input.into())
            }
        }

        impl Input for $input {
            const KIND: DataKind = DataKind::$variant;

            fn of(data: Data, model: &str) -> Result<Option<Self>> {
                match data {
                    Data::AtPath => Ok(None),
                    Data::$variant(input) => Ok(Some(*input)),
                    _ => Err(Error::usage(format!("{model} cannot train on this kind of data; give it a {}", stringify!($input)))),
                }
            }
        }
    )*};
}
input!(
    Graph(GraphBuilder),
    Hierarchy(HierarchyBuilder),
    Text(Tokenised),
    Languages(Languages),
    Database(DatabaseBuilder)
);
