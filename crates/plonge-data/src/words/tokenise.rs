//! From a line of text to its words.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

use super::spacing::is_spaceless;

const APOSTROPHES: [char; 3] = ['’', 'ʼ', '‘'];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Splitting {
    /// At Unicode's word boundaries (UAX #29), leaving punctuation out.
    Unicode,
    /// At spaces and tabs, for text that is already tokenised.
    Whitespace,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tokeniser {
    pub split: Splitting,
    pub lowercase: bool,
}

impl Default for Tokeniser {
    fn default() -> Self {
        Self { split: Splitting::Unicode, lowercase: true }
    }
}

/// In lower case, with each accent joined to its letter, and with plain apostrophes.
pub fn folded(word: &str) -> String {
    if word.is_ascii() {
        return word.to_ascii_lowercase();
    }
    // Unicode's lower case of İ is an i with a second dot.
    word.to_lowercase().replace("i\u{307}", "i").replace(APOSTROPHES, "'").nfc().collect()
}

/// `piece` as it would be typed on a plain keyboard, as far as spaces, apostrophes and invisible marks go.
fn without_typography(piece: &str) -> Cow<'_, str> {
    let plain = |c: char| match c {
        // The soft hyphen, the word joiner, the byte order mark, and the marks of direction.
        '\u{ad}' | '\u{2060}' | '\u{feff}' | '\u{200e}' | '\u{200f}' => None,
        _ if c.is_whitespace() || c == '\u{200b}' => Some(' '),
        _ if APOSTROPHES.contains(&c) => Some('\''),
        _ => Some(c),
    };
    if piece.is_ascii() || piece.chars().all(|c| plain(c) == Some(c)) {
        piece.into()
    } else {
        piece.chars().filter_map(plain).collect::<String>().into()
    }
}

impl Tokeniser {
    /// `is_segmented` says that the scripts which are written without spaces have them here, between words.
    #[inline]
    pub(super) fn cased_words(self, line: &str, is_segmented: bool, mut each: impl FnMut(&str)) {
        for piece in line.split_ascii_whitespace() {
            // No boundary lies between two ASCII letters or digits, and most pieces are only those.
            if self.split == Splitting::Whitespace || piece.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
                each(piece);
            } else if is_segmented {
                whole_words(&without_typography(piece), &mut each);
            } else {
                without_typography(piece).unicode_words().for_each(&mut each);
            }
        }
    }
}

/// Unicode's boundaries fall between any two letters of a script without spaces. This joins those again.
fn whole_words(piece: &str, mut each: impl FnMut(&str)) {
    let mut word = 0..0;
    for (start, part) in piece.unicode_word_indices() {
        let continues = start == word.end && (part.starts_with(is_spaceless) || piece[..start].ends_with(is_spaceless));
        if !continues {
            if !word.is_empty() {
                each(&piece[word]);
            }
            word = start..start;
        }
        word.end = start + part.len();
    }
    if !word.is_empty() {
        each(&piece[word]);
    }
}
