//! The words that flags take for the library's enums.

use crate::data::export::Format;
use crate::graph::classes;

/// An enum for `clap` with the variants of one of the library's, into which it converts.
macro_rules! flag_values {
    ($name:ident: $own:ty { $($(#[$attribute:meta])* $variant:ident),* $(,)? }) => {
        #[derive(Clone, Copy, clap::ValueEnum)]
        pub enum $name {
            $($(#[$attribute])* $variant),*
        }

        impl From<$name> for $own {
            fn from(value: $name) -> Self {
                match value {
                    $($name::$variant => Self::$variant),*
                }
            }
        }
    };
}

flag_values!(Split: crate::Split { Valid, Test });

flag_values!(ExportFormat: Format {
    Tsv,
    #[value(name = "word2vec")]
    Word2Vec,
    #[value(name = "word2vec-bin")]
    Word2VecBinary,
    Npy,
    Safetensors,
});

flag_values!(Baseline: classes::Baseline {
    /// The set of its (relation, tail) pairs
    Jaccard,
    /// The mean word vector of its label, or else of the end of its IRI
    Words,
});

flag_values!(Mapping: classes::Mapping {
    /// Each class takes one cluster of its own
    Hard,
    /// Each class is spread over the clusters
    Soft,
});
