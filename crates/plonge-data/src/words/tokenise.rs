//! From a line of text to its words.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Splitting {
    /// At Unicode's word boundaries (UAX #29), leaving punctuation out.
    Unicode,
    /// At spaces and tabs, for text that is already tokenised.
    Whitespace,
}

#[derive(Clone, Copy, Debug)]
pub struct Tokeniser {
    pub split: Splitting,
    pub lowercase: bool,
}

/// In lower case, and with each accent joined to its letter.
pub fn folded(word: &str) -> String {
    if word.is_ascii() { word.to_ascii_lowercase() } else { word.to_lowercase().nfc().collect() }
}

impl Tokeniser {
    pub fn words(self, line: &str, mut each: impl FnMut(&str)) {
        self.cased_words(line, |word| if self.lowercase { each(&folded(word)) } else { each(word) });
    }

    #[inline]
    pub(super) fn cased_words(self, line: &str, mut each: impl FnMut(&str)) {
        for piece in line.split_ascii_whitespace() {
            // No boundary lies between two ASCII letters or digits, and most pieces are only those.
            if self.split == Splitting::Whitespace || piece.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
                each(piece);
            } else {
                piece.unicode_words().for_each(&mut each);
            }
        }
    }
}
