//! Finding a word in a vocabulary, whatever its case.

use std::sync::OnceLock;

use foldhash::HashMap;
use plonge_data::words::folded;
use plonge_data::{Names, Spelling};
use plonge_engine::Result;
use plonge_engine::answer::Vocabulary;

#[derive(Debug)]
pub struct Lexicon {
    pub names: Names,
    /// For words that are not in their folded form: the first one that has it.
    cased: OnceLock<HashMap<String, u32>>,
}

impl Lexicon {
    pub fn new(names: Names) -> Self {
        Self { names, cased: OnceLock::new() }
    }

    /// The word as it is written, or else in another case, or else with `_` for its spaces.
    pub fn find(&self, word: &str) -> Option<u32> {
        let in_another_case = || {
            let lower = folded(word);
            self.names.id(&lower).or_else(|| self.cased().get(&lower).copied())
        };
        let joined = || word.contains(' ').then(|| self.find(&word.replace(' ', "_"))).flatten();
        self.names.id(word).or_else(in_another_case).or_else(joined)
    }

    pub fn vocabulary(&self) -> Vocabulary<'_> {
        Vocabulary { spelling: self, ..Vocabulary::new("word", &self.names) }
    }

    pub fn require(&self, word: &str) -> Result<u32> {
        self.vocabulary().id(word)
    }

    /// Whether two words differ at most in case.
    pub fn same(&self, a: u32, b: u32) -> bool {
        let lower = |id| self.names.name(id).chars().flat_map(char::to_lowercase);
        a == b || lower(a).eq(lower(b))
    }

    fn cased(&self) -> &HashMap<String, u32> {
        self.cased.get_or_init(|| {
            let mut cased = HashMap::default();
            for (word, id) in self.names.iter().zip(0..) {
                let may_differ = word.bytes().any(|byte| !byte.is_ascii() || byte.is_ascii_uppercase());
                if let Some(plain) = may_differ.then(|| folded(word)).filter(|plain| plain != word) {
                    cased.entry(plain).or_insert(id);
                }
            }
            cased
        })
    }
}

impl Spelling for Lexicon {
    fn find(&self, _: &Names, word: &str) -> Option<u32> {
        self.find(word).or_else(|| self.find(word.trim()))
    }
}
