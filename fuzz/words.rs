//! The readers of vectors, text, dictionaries and evaluation sets. The first byte chooses one.
#![no_main]

use std::sync::LazyLock;

use plonge_data::text::Source;
use plonge_data::words::{CorpusBuilder, Dictionary, Splitting, TextOptions, Tokeniser, VectorFile, WordSet};

static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&choice, bytes)) = input.split_first() else { return };
    let path = FOLDER.path().join("input");
    std::fs::write(&path, bytes).unwrap();
    let source = Source::File(path);
    match choice % 5 {
        0 => drop(VectorFile::recognises(&source, None)),
        1 => {
            drop(VectorFile::read(&source, None).map(|file| assert_eq!(file.values.len(), file.words.len() * file.dim)))
        }
        2 => drop(Dictionary::read(&source, &Default::default())),
        3 => drop(WordSet::read(&source, &Default::default())),
        _ => {
            let tokeniser = Tokeniser { split: Splitting::Unicode, lowercase: true };
            let corpus =
                CorpusBuilder::read(&source, tokeniser, None).and_then(|text| text.build(&TextOptions::default()));
            drop(corpus.map(|corpus| corpus.lines().count()));
        }
    }
});
