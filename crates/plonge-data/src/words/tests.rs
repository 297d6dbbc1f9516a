use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use unicode_segmentation::UnicodeSegmentation;

use super::*;
use crate::rows::Format;
use crate::text::Source;
use crate::{Names, export};

fn source(text: &str) -> Source {
    Source::Memory { name: "file".into(), text: text.into() }
}

fn sentences(text: &str, split: Splitting) -> Vec<String> {
    let tokeniser = Tokeniser { split, lowercase: split == Splitting::Unicode };
    let options = TextOptions { min_count: Some(1), ..TextOptions::default() };
    let corpus = CorpusBuilder::read(&source(text), tokeniser, None).unwrap().build(&options).unwrap();
    let spelled = |line: Vec<u32>| line.iter().map(|&id| corpus.words.name(id)).collect::<Vec<_>>().join(" ");
    corpus.lines().map(|line| spelled(line.unwrap())).collect()
}

#[test]
fn text_is_cut_into_lines_and_words() {
    let text = "Don't panic, ÉMILE!\r\n\r\n3.14 (well-known)\rend";
    assert_eq!(sentences(text, Splitting::Unicode), ["don't panic émile", "", "3.14 well known", "end"]);
    assert_eq!(sentences("E\u{301}mile émile x", Splitting::Unicode), ["émile émile x"]);
    assert_eq!(sentences(text, Splitting::Whitespace), ["Don't panic, ÉMILE!", "", "3.14 (well-known)", "end"]);
}

#[test]
fn blocks_cut_no_word_and_no_line() {
    let words: Vec<String> = (0..400_000).map(|i| format!("wörd{}", i % 977)).collect();
    assert_eq!(sentences(&words.join(" "), Splitting::Unicode), [words.join(" ")]);
    assert_eq!(sentences(&words.join("\r\n"), Splitting::Unicode), words);
}

#[test]
fn vector_files_in_their_usual_forms() {
    for text in [
        "2 2\nNew York 1 2.5 \nno\u{a0}break -3e0 4 \n",
        "New York 1 2.5\r\nno\u{a0}break -3 4",
        "New York\t1\t2.5\nno\u{a0}break\t-3\t4\nNew York\t0\t0\n",
    ] {
        let file = VectorFile::read(&source(text), None).unwrap();
        assert_eq!(file.words.iter().collect::<Vec<_>>(), ["New York", "no\u{a0}break"]);
        assert_eq!((file.values, file.repeated), (vec![1.0, 2.5, -3.0, 4.0], text.matches("York").count() - 1));
    }
    for (text, message) in [
        ("a 1 2\nb 1 2\nc 1\n", "file:3: expected a word and 2 numbers but found 1"),
        ("a 1 2\nb 1 2\nc 0.1 1 2\n", "file:3: expected a word and 2 numbers but found 3"),
        ("a 1 2\nb 1 2\nc nan 2\n", "file:3: \"nan\" is not a finite number"),
        ("1000000000 2\na 1 2\n", "promises 1000000000 vectors and the file has 1"),
        ("1 10000000000\na 1 2\n", "from 1 to 65536 numbers"),
    ] {
        let error = VectorFile::read(&source(text), None).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn text_is_not_taken_for_vectors() {
    let recognised = |text| VectorFile::recognises(&source(text), None).unwrap();
    assert!(recognised("a 0.1 2\nb 3 4\n") && recognised("1 2\na 1 2\n"));
    assert!(!recognised("the price was 3.5\nit rose\n") && !recognised("17 4 99\n5 17 3\n"));
}

#[test]
fn dictionaries_in_their_usual_forms() {
    for text in [
        "dog Hund\ncat Katze\n",
        "dog ||| Hund\ncat ||| Katze",
        "English,German\ndog,Hund\ncat,Katze",
        "dog\tHund\ncat Katze",
        "dog Hund\nice cream Eis\ncat Katze",
    ] {
        let dictionary = Dictionary::read(&source(text), &Format::default()).unwrap();
        assert_eq!(dictionary.pairs, [["dog", "Hund"], ["cat", "Katze"]], "{text}");
        assert_eq!(dictionary.uncut_phrases, text.matches("Eis").count());
    }
}

#[test]
fn ratings_in_their_usual_forms() {
    let expected = [("old", "new", 1.5), ("cat", "dog", 7.0)]
        .map(|(a, b, rating)| RatedPair { words: [a.into(), b.into()], rating });
    for text in [
        "old new 1.5\ncat dog 7",
        "Word 1;Word 2;Human (mean)\rold;new;1,5\rcat;dog;7\r",
        "word1\tword2\tPOS\tconc\tSimLex999\nold\tnew\tA\t2\t1.5\ncat\tdog\tN\t3\t7",
        ",word1,word2,similarity\n0,old,new,1.5\n1,cat,dog,7",
    ] {
        assert!(
            matches!(WordSet::read(&source(text), &Default::default()).unwrap(), WordSet::Similarity(pairs) if pairs == expected),
            "{text}"
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..ProptestConfig::default() })]
    #[test]
    fn words_are_those_of_the_library(line in "[aB3é漢 .,'_:-]{0,40}") {
        let mut words = Vec::new();
        Tokeniser { split: Splitting::Unicode, lowercase: false }.cased_words(&line, false, |word| words.push(word.to_owned()));
        prop_assert_eq!(words, line.unicode_words().collect::<Vec<_>>());
    }

    #[test]
    fn exports_read_back(names in prop::collection::btree_set("[a1é%][%0259Aé\" ,\t\n]{0,6}[z7]", 1..6), values in prop::collection::vec(-1e6f32..1e6, 18)) {
let folder = tempfile::tempdir().unwrap();
let names = names.iter().map(String::as_str).collect::<Names>();
let path = folder.path().join("vectors");
let values = &values[..3 * names.len()];
        for format in [export::Format::Tsv, export::Format::Word2Vec, export::Format::Word2VecBinary] {
            crate::files::write(&path, |out| export::write(out, format, &names, values, 3)).unwrap();
            let file = VectorFile::read(&Source::File(path.clone()), None).unwrap();
            prop_assert_eq!(file.words.iter().collect::<Vec<_>>(), names.iter().collect::<Vec<_>>());
            prop_assert_eq!(&file.values, values);
        }
    }
}
