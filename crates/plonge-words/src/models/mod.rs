//! The models of one language.

pub(crate) mod lsa;
mod noise;
mod prediction;
pub(crate) mod rnn;
pub(crate) mod windows;
pub mod word2vec;

use plonge_engine::grow::{Growth, Inheritance, Pair};
use plonge_engine::run::Run;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a run's weights call the table of word vectors, and the table that predicts words.
pub const INPUT_TABLE: &str = "input.weight";
pub const OUTPUT_TABLE: &str = "output.weight";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Skipgram,
    Cbow,
    Rnn,
    Lsa,
}

impl Kind {
    pub const fn name(self) -> &'static str {
        match self {
            Self::Skipgram => "skipgram",
            Self::Cbow => "cbow",
            Self::Rnn => "rnn",
            Self::Lsa => "lsa",
        }
    }
}

plonge_engine::model_names!(WordModel: Kind = Skipgram, Cbow, Rnn, Lsa);

/// Both tables start with the `earlier` run's rows of these `tokens`.
pub fn inheritance(earlier: Run, growth: &Growth, tokens: Vec<Pair>) -> Inheritance {
    let rows = [INPUT_TABLE, OUTPUT_TABLE].map(|table| (table.to_owned(), tokens.clone())).into();
    Inheritance { earlier, freeze: growth.freeze, rows }
}
