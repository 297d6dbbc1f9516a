//! The models of one language.

pub(crate) mod lsa;
mod noise;
pub(crate) mod rnn;
pub(crate) mod windows;
pub mod word2vec;

use serde::{Deserialize, Serialize};

/// What a run's weights call the table of word vectors, and the table that predicts words.
pub const INPUT_TABLE: &str = "input.weight";
pub const OUTPUT_TABLE: &str = "output.weight";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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

/// Names the model of a [`WordRun`](crate::WordRun).
pub trait WordModel {
    const KIND: Kind;
}

macro_rules! word_models {
    ($($name:ident),*) => {$(
        pub struct $name;

        impl WordModel for $name {
            const KIND: Kind = Kind::$name;
        }
    )*};
}
word_models!(Skipgram, Cbow, Rnn, Lsa);
