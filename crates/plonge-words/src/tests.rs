use burn::module::Module;
use burn::tensor::Device;
use plonge_data::text::Source;
use plonge_data::words::{BREAK, Corpus, CorpusBuilder, Splitting, TextOptions, TokenFile, Tokeniser};
use plonge_data::{Seed, Store};
use plonge_engine::host::{Host, HostTensor};
use plonge_engine::table::{Init, Table};
use plonge_engine::tape::Tape;
use plonge_engine::train::{Negatives, Shard, Task};
use plonge_engine::{Result, weights};

use crate::bilingual::align::align;
use crate::models::lsa;
use crate::models::rnn::{NextWords, Recurrent};
use crate::models::word2vec::{Architecture, Neighbours, Recipe, Word2Vec};
use crate::sentences::{Batch, Sentences};

const SENTENCES: [&[u32]; 2] = [&[0, 1, 2, 1], &[3, 0]];
const DIM: usize = 5;

struct Counts;

impl Sentences for Counts {
    fn counts(&self) -> &[u64] {
        &[2, 2, 1, 1]
    }

    fn part(&self, _: usize, _: Shard) -> Result<Vec<u32>> {
        Ok(SENTENCES.join(&BREAK))
    }
}

/// With a window of 1 and no subsampling, only the negatives are random.
fn recipe(architecture: Architecture, negatives: Negatives, window: usize) -> Recipe {
    let mut recipe = Recipe { dim: DIM, ..Recipe::new(architecture, 4, 6) };
    recipe.context.window = window;
    recipe.sampling.negatives = negatives;
    recipe.sampling.subsample = 0.0;
    recipe
}

fn batch() -> Batch {
    Batch { pieces: vec![SENTENCES.join(&BREAK)], seed: Seed(1) }
}

fn loss<T: Task<Batch = Batch>>(task: &T, model: &T::Model) -> f64 {
    task.loss(model, &batch(), Shard::WHOLE, &mut Tape::off()).into_scalar()
}

fn rows(table: &Table) -> Vec<Vec<f64>> {
    Host::<f64>::of(table.all()).rows().map(<[f64]>::to_vec).collect()
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn cross_entropy(scores: &[f64], answer: u32) -> f64 {
    scores.iter().map(|score| score.exp()).sum::<f64>().ln() - scores[answer as usize]
}

fn word2vec() -> Word2Vec {
    let mut init = Init::random(Seed(3), &Device::flex());
    Word2Vec { input: init.normal(4, DIM, 0.5), output: init.normal(4, DIM, 0.5) }
}

fn recurrent() -> Recurrent {
    weights::map(Recurrent::new(4, DIM, &mut Init::random(Seed(4), &Device::flex())), |_, _, values| values * 10.0)
}

#[test]
fn the_full_softmax_matches_plain_formulas() {
    let model = word2vec();
    let input = rows(&model.input);
    let output = rows(&model.output);
    let cost =
        |query: &[f64], answer| cross_entropy(&output.iter().map(|row| dot(row, query)).collect::<Vec<_>>(), answer);
    let mut skipgram = 0.0;
    let mut cbow = 0.0;
    for (sentence, at) in SENTENCES.into_iter().flat_map(|sentence| (0..sentence.len()).map(move |at| (sentence, at))) {
        let near: Vec<u32> =
            (0..sentence.len()).filter(|other| other.abs_diff(at) == 1).map(|other| sentence[other]).collect();
        skipgram += near.iter().map(|&other| cost(&input[sentence[at] as usize], other)).sum::<f64>();
        let mean = |i: usize| near.iter().map(|&other| input[other as usize][i]).sum::<f64>() / near.len() as f64;
        cbow += cost(&(0..DIM).map(|i| 2f64.sqrt() * mean(i)).collect::<Vec<_>>(), sentence[at]);
    }
    for (architecture, expected) in [(Architecture::Skipgram, skipgram), (Architecture::Cbow, cbow)] {
        let found = loss(&Neighbours::task(&recipe(architecture, Negatives::All, 1), &Counts), &model);
        assert!((found - expected).abs() < 1e-4, "{architecture:?}: {found} for {expected}");
    }
}

#[test]
fn negatives_weigh_as_many_as_were_asked_for() {
    // At zero every score costs ln 2. There are 8 true pairs, and at power 1 every weight is 1.
    let mut recipe = recipe(Architecture::Skipgram, Negatives::Count(3), 1);
    let mut init = Init::blank(&Device::flex());
    recipe.sampling.power = 1.0;
    let zeros = Word2Vec { input: init.normal(4, DIM, 1.0), output: init.normal(4, DIM, 1.0) };
    assert!((loss(&Neighbours::task(&recipe, &Counts), &zeros) - 8.0 * 4.0 * 2f64.ln()).abs() < 1e-4);
}

#[test]
fn the_language_model_matches_a_plain_formula() {
    let model = recurrent();
    let input = rows(&model.input);
    let output = rows(&model.output);
    let recurrence = rows(&model.recurrence);
    let text = [0, 1, 2, 1, 4, 3, 0, 4];
    let mut state = vec![0.0; DIM];
    let mut expected = 0.0;
    for (at, pair) in text.windows(2).enumerate() {
        let before = if at % 3 == 0 { vec![0.0; DIM] } else { state };
        state = (0..DIM).map(|i| (input[pair[0]][i] + dot(&recurrence[i], &before)).tanh()).collect();
        let scores: Vec<f64> =
            (0..4).map(|word| dot(&output[word], &state) + 0.75 * (Counts.counts()[word] as f64).ln()).collect();
        expected += if pair[1] < 4 { cross_entropy(&scores, pair[1] as u32) } else { 0.0 };
    }
    let found = loss(&NextWords::task(&recipe(Architecture::Skipgram, Negatives::All, 3), &Counts), &model);
    assert!((found - expected).abs() < 1e-4, "{found} for {expected}");
}

fn check_gradient<T: Task<Batch = Batch, Model: Module + Clone>>(task: &T, model: &T::Model, tables: &[&Table]) {
    let mut tape = Tape::recording();
    let total = task.loss(model, &batch(), Shard::WHOLE, &mut tape);
    let gradients = tape.backward(&total);
    for table in tables {
        let (ids, gradient) = gradients.summed(table).unwrap();
        let moved = |by: f64| {
            loss(task, &weights::change_rows(model.clone(), table.id(), &ids, |rows| rows + gradient.clone() * by))
        };
        let slope = (moved(1e-3) - moved(-1e-3)) / 2e-3;
        let expected = gradient.clone().square().sum().into_scalar::<f64>();
        assert!(expected > 0.1 && (slope / expected - 1.0).abs() < 0.01, "{slope} for {expected}");
    }
}

#[test]
fn gradients_match_finite_differences() {
    for negatives in [Negatives::All, Negatives::Count(3)] {
        for architecture in [Architecture::Skipgram, Architecture::Cbow] {
            let model = word2vec();
            check_gradient(
                &Neighbours::task(&recipe(architecture, negatives, 2), &Counts),
                &model,
                &[&model.input, &model.output],
            );
        }
        let recipe = recipe(Architecture::Skipgram, negatives, 3);
        let model = recurrent();
        check_gradient(&NextWords::task(&recipe, &Counts), &model, &[&model.input, &model.output, &model.recurrence]);
    }
}

fn corpus(text: &str) -> Corpus {
    let tokeniser = Tokeniser { split: Splitting::Whitespace, lowercase: false };
    let options = TextOptions { min_count: Some(1), ..TextOptions::default() };
    CorpusBuilder::read(&Source::Memory { name: "text".into(), text: text.into() }, tokeniser, None)
        .unwrap()
        .build(&options)
        .unwrap()
}

#[test]
fn counts_and_pmi_of_a_worked_example() {
    let store = Store::memory();
    corpus("a b a c\nb b").save(&store).unwrap();
    let tokens = TokenFile::open(&store, 3).unwrap();
    // The ids are b, a, c. Of 8 pairs, 4 have the context b, 3 have a, and 1 has c.
    let mut matrix = lsa::cooccurrences(&tokens, 3, 0..3, 1).unwrap();
    assert_eq!(matrix.rows, [vec![(1, 2.0), (0, 2.0)], vec![(0, 2.0), (2, 1.0)], vec![(1, 1.0)]]);
    lsa::to_positive_pmi(&mut matrix, 1.0);
    let [low, high] = [4.0f64 / 3.0, 8.0 / 3.0].map(|ratio| ratio.ln() as f32);
    assert_eq!(matrix.rows, [vec![(1, low)], vec![(0, low), (2, high)], vec![(1, high)]]);
}

#[test]
fn the_aligner_finds_words_whose_order_differs() {
    let nouns = [("dog", "chien"), ("cat", "chat"), ("horse", "cheval")];
    let colours = [("black", "noir"), ("white", "blanc"), ("grey", "gris")];
    let mut english = "\n".to_owned();
    let mut french = "seul\n".to_owned();
    for ((noun, nom), (colour, couleur)) in nouns.into_iter().flat_map(|noun| colours.map(|colour| (noun, colour))) {
        english += &format!("the {colour} {noun} sleeps\na {noun} eats\nit is {colour}\n");
        french += &format!("le {nom} {couleur} dort\nun {nom} mange\nil est {couleur}\n");
    }
    let aligned = align(&[corpus(&english), corpus(&french)], &Default::default()).unwrap();
    assert_eq!((aligned.lines, aligned.skipped_lines), (27, 1));
    for (word, translation) in nouns.into_iter().chain(colours) {
        assert!(aligned.pairs.contains(&[word.into(), translation.into()]), "{word} in {:?}", aligned.pairs);
    }
    assert!(align(&[corpus(&english), corpus("un chien\n")], &Default::default()).is_err());
}

#[test]
fn the_expected_size_of_the_matrix_is_near_that_of_random_text() {
    let mut random = Seed(3).random();
    let words = 2000;
    let line = 12;
    let mut counts = vec![0; words];
    let mut pairs = std::collections::HashSet::new();
    for _ in 0..5000 {
        // Zipf's law, roughly.
        let tokens: Vec<usize> =
            (0..line).map(|_| (words as f64).powf(rand::RngExt::random(&mut random)) as usize).collect();
        tokens.iter().for_each(|&token| counts[token] += 1);
        let near = |at: usize| {
            (0..line).filter(move |&other| other != at && other.abs_diff(at) <= 4).map(move |other| (at, other))
        };
        pairs.extend((0..line).flat_map(near).map(|(at, other)| (tokens[at], tokens[other])));
    }
    counts.sort_unstable_by(|a, b| b.cmp(a));
    let expected = crate::models::lsa::expected_entries(&counts, 0..words, 5000, 4);
    assert!((expected / pairs.len() as f64 - 1.0).abs() < 0.1, "{expected} for {}", pairs.len());
}
