//! Text, word vectors from other tools, dictionaries, and the sets that word vectors are judged on.

mod builder;
mod corpus;
mod dictionary;
mod sets;
mod spacing;
mod tokenise;
mod tokens;
mod vector_file;

pub use builder::{CorpusBuilder, TextOptions, Tokenised};
pub use corpus::{Corpus, CorpusSummary};
pub use dictionary::Dictionary;
pub use sets::{AnalogySection, RatedPair, WordSet};
pub use tokenise::{Splitting, Tokeniser, folded};
pub use tokens::{BREAK, TokenFile};
pub use vector_file::VectorFile;

#[cfg(test)]
mod tests;
