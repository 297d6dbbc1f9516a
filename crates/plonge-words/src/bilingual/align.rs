//! Which word translates which, from sentences that translate each other.
//!
//! This is IBM model 2 with a prior that favours the diagonal (Dyer, Chahuneau & Smith 2013), in both
//! directions at once. The two are trained to agree (Liang, Taskar & Klein 2006), which keeps a rare
//! word from collecting all that its sentence leaves unexplained.

use foldhash::HashMap;
use plonge_data::words::Corpus;
use plonge_engine::statistics::spearman;
use plonge_engine::{Error, Result};
use rayon::prelude::*;

use super::config::Alignment;

/// A longer line is no sentence, and its cost grows with the square.
pub const LONGEST_LINE: usize = 400;

const LINES_AT_ONCE: usize = 2048;

/// Translations have lengths that correlate far above this, and by chance this many lines hardly do.
const LEAST_CORRELATION: f64 = 0.15;
const FEWEST_JUDGED: usize = 500;
const NEXT: &str = "give a dictionary as data.pairs, or two such texts as data.parallel";

type Sentence = [Vec<u32>; 2];

pub struct Aligned {
    /// Each word of the first language with its best translation.
    pub pairs: Vec<[String; 2]>,
    pub lines: usize,
    /// Lines that were left out because a side is empty or longer than [`LONGEST_LINE`].
    pub skipped_lines: usize,
}

/// Index `side` of each pair is about that language's word, given the other language's.
struct Model<'a> {
    config: &'a Alignment,
    /// Every two words that share a line have a cell.
    cells: HashMap<[u32; 2], u32>,
    words: Vec<[u32; 2]>,
    chances: Vec<[f32; 2]>,
    /// The chance of each word among those with no counterpart.
    alone: [Vec<f32>; 2],
}

/// For each two places of a sentence, row by row: their cell, and each side's belief in the link.
type Beliefs = Vec<(u32, [f32; 2])>;

pub fn align(corpora: &[Corpus; 2], config: &Alignment) -> Result<Aligned> {
    let [first, second] = corpora.each_ref().map(|corpus| &corpus.summary);
    if first.filled_lines > second.lines || second.filled_lines > first.lines {
        return Err(Error::usage(format!(
            "{} has {} lines and {} has {}, so they do not translate each other line by line; {NEXT}",
            first.source, first.lines, second.source, second.lines
        )));
    }
    let alone = corpora.each_ref().map(|corpus| vec![1.0; corpus.words.len()]);
    let mut model = Model { config, cells: HashMap::default(), words: Vec::new(), chances: Vec::new(), alone };
    let mut lines = 0;
    let mut lengths = Vec::new();
    each_batch(corpora, |sentences| {
        lines += sentences.len();
        lengths.extend(
            sentences.iter().take(LINES_AT_ONCE - lengths.len()).map(|[a, b]| (a.len() as f64, b.len() as f64)),
        );
        let is_new = |words: &[u32; 2]| !model.cells.contains_key(words);
        let new: Vec<[u32; 2]> =
            sentences.par_iter().flat_map_iter(|sentence| word_pairs(sentence).filter(is_new)).collect();
        new.into_iter().for_each(|words| model.add(words));
    })?;
    if lines >= FEWEST_JUDGED && spearman(&lengths).is_some_and(|rho| rho < LEAST_CORRELATION) {
        return Err(Error::usage(format!(
            "the lengths of the lines of {} and {} are unrelated, so they do not translate each other line by line; {NEXT}",
            first.source, second.source
        )));
    }
    for _ in 0..config.rounds {
        model.improve(corpora)?;
    }
    let links = model.links(corpora)?;
    let mut totals = vec![0.0; corpora[1].words.len()];
    links.iter().zip(&model.words).for_each(|(&links, &[_, other])| totals[other as usize] += f64::from(links));
    let mut best = vec![(0.0, 0); corpora[0].words.len()];
    for (&links, &[word, other]) in
        links.iter().zip(&model.words).filter(|&(&links, _)| links >= config.min_links.max(1))
    {
        let links = f64::from(links);
        let names = [corpora[0].words.name(word), corpora[1].words.name(other)];
        let likeness = strsim::normalized_levenshtein(names[0], names[1]);
        let score = links
            * (links / totals[other as usize]).powf(config.specificity)
            * (config.spelling * likeness * likeness).exp();
        if score > best[word as usize].0 {
            best[word as usize] = (score, other);
        }
    }
    let linked = best.into_iter().zip(0..).filter(|&((score, _), _)| score > 0.0);
    let pairs = linked
        .map(|((.., other), word)| [corpora[0].words.name(word), corpora[1].words.name(other)].map(str::to_owned));
    Ok(Aligned { pairs: pairs.collect(), lines, skipped_lines: first.filled_lines.max(second.filled_lines) - lines })
}

fn each_batch(corpora: &[Corpus; 2], mut work: impl FnMut(&[Sentence])) -> Result<()> {
    let mut batch = Vec::new();
    for (first, second) in corpora[0].lines().zip(corpora[1].lines()) {
        let sentence = [first?, second?];
        batch.extend(sentence.iter().all(|side| (1..=LONGEST_LINE).contains(&side.len())).then_some(sentence));
        if batch.len() == LINES_AT_ONCE {
            work(&std::mem::take(&mut batch));
        }
    }
    work(&batch);
    Ok(())
}

fn word_pairs([first, second]: &Sentence) -> impl Iterator<Item = [u32; 2]> {
    first.iter().flat_map(|&word| second.iter().map(move |&other| [word, other]))
}

/// Both places of each of the sentence's [`Beliefs`].
fn places([first, second]: &Sentence) -> impl Iterator<Item = [usize; 2]> {
    (0..first.len()).flat_map(|i| (0..second.len()).map(move |j| [i, j]))
}

impl Model<'_> {
    fn add(&mut self, words: [u32; 2]) {
        self.cells.entry(words).or_insert_with(|| {
            self.words.push(words);
            self.chances.push([1.0; 2]);
            self.words.len() as u32 - 1
        });
    }

    fn beliefs(&self, sentence: &Sentence) -> Beliefs {
        let Alignment { tension, unaligned, .. } = *self.config;
        // e^(-tension |x - y|) is the smaller of the two ratios of e^(tension x) and e^(tension y).
        let [rises, others] = sentence.each_ref().map(|side| {
            (0..side.len()).map(|at| (tension * (at as f32 + 0.5) / side.len() as f32).exp()).collect::<Vec<_>>()
        });
        let zeros = || sentence.each_ref().map(|side| vec![0.0; side.len()]);
        let mut priors = zeros();
        let mut totals = zeros();
        let mut beliefs = Vec::with_capacity(sentence[0].len() * sentence[1].len());
        for (words, at @ [i, j]) in word_pairs(sentence).zip(places(sentence)) {
            let cell = self.cells[&words];
            let prior = rises[i].min(others[j]) / rises[i].max(others[j]);
            let belief = self.chances[cell as usize].map(|chance| chance * prior);
            for side in 0..2 {
                priors[side][at[side]] += prior;
                totals[side][at[side]] += belief[side];
            }
            beliefs.push((cell, belief));
        }
        for side in 0..2 {
            for ((total, prior), &word) in totals[side].iter_mut().zip(&priors[side]).zip(&sentence[side]) {
                *total += prior * self.alone[side][word as usize] * unaligned / (1.0 - unaligned);
            }
        }
        for ((_, belief), at) in beliefs.iter_mut().zip(places(sentence)) {
            *belief = [0, 1].map(|side| belief[side] / totals[side][at[side]]);
        }
        beliefs
    }

    /// For each cell, the sum of what `terms` gives it in all sentences. Each thread adds up its own cells, in the order
    /// of the text.
    fn sums(&self, corpora: &[Corpus; 2], terms: impl Fn(&Sentence) -> Vec<(u32, f32)> + Sync) -> Result<Vec<f64>> {
        let mut sums = vec![0.0; self.words.len()];
        let part = sums.len().div_ceil(rayon::current_num_threads()).max(1);
        each_batch(corpora, |sentences| {
            let terms: Vec<_> = sentences.par_iter().map(&terms).collect();
            sums.par_chunks_mut(part).enumerate().for_each(|(number, own)| {
                for &(cell, term) in terms.iter().flatten() {
                    if let Some(sum) = own.get_mut((cell as usize).wrapping_sub(number * part)) {
                        *sum += f64::from(term);
                    }
                }
            });
        })?;
        Ok(sums)
    }

    /// One round of expectation and maximisation. A link counts by the product of the two beliefs in it.
    fn improve(&mut self, corpora: &[Corpus; 2]) -> Result<()> {
        let agreement = |(cell, [forth, back]): (u32, [f32; 2])| (cell, forth * back);
        let counts = self.sums(corpora, |sentence| self.beliefs(sentence).into_iter().map(agreement).collect())?;
        let mut linked = corpora.each_ref().map(|corpus| vec![1e-9; corpus.words.len()]);
        for (words, count) in self.words.iter().zip(&counts) {
            (0..2).for_each(|side| linked[side][words[side] as usize] += count);
        }
        self.chances.par_iter_mut().zip(&self.words).zip(&counts).for_each(|((chances, words), count)| {
            *chances = [1, 0].map(|given| (count / linked[given][words[given] as usize]).max(1e-12) as f32);
        });
        for ((alone, linked), corpus) in self.alone.iter_mut().zip(&linked).zip(corpora) {
            let left = || corpus.counts.iter().zip(linked).map(|(&count, linked)| (count as f64 - linked).max(1e-3));
            let total: f64 = left().sum();
            *alone = left().map(|left| (left / total) as f32).collect();
        }
        Ok(())
    }

    /// How often each cell's words are each other's likeliest counterpart.
    fn links(&self, corpora: &[Corpus; 2]) -> Result<Vec<u32>> {
        let links = self.sums(corpora, |sentence| {
            let beliefs = self.beliefs(sentence);
            let mut best = sentence.each_ref().map(|side| vec![0f32; side.len()]);
            for ((_, belief), at) in beliefs.iter().zip(places(sentence)) {
                (0..2).for_each(|side| best[side][at[side]] = best[side][at[side]].max(belief[side]));
            }
            let mutual = beliefs
                .into_iter()
                .zip(places(sentence))
                .filter(|((_, belief), at)| (0..2).all(|side| belief[side] == best[side][at[side]]));
            mutual.map(|((cell, _), _)| (cell, 1.0)).collect()
        })?;
        Ok(links.into_iter().map(|count| count as u32).collect())
    }
}
