//! Text, word vectors from other tools, dictionaries, and the sets that word vectors are judged on.

mod corpus;
mod dictionary;
mod sets;
mod spacing;
mod tokenise;
mod tokens;
mod vector_file;

pub use corpus::{Corpus, CorpusSummary, TextOptions};
pub use dictionary::Dictionary;
pub use sets::{AnalogySection, RatedPair, WordSet};
pub use tokenise::{Splitting, Tokeniser, folded};
pub use tokens::{BREAK, TokenFile};
pub use vector_file::VectorFile;

#[cfg(test)]
mod tests;
