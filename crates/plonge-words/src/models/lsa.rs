//! Latent semantic analysis: how often words occur near each other, as positive PMI, cut down by an SVD.

use std::ops::Range;

use plonge_data::Seed;
use plonge_data::words::{BREAK, Corpus, TokenFile};
use plonge_engine::device::Requirements;
use plonge_engine::{Error, Result};
use plonge_linear::{Matrix, Sparse};
use rayon::prelude::*;

use crate::config::{Config, Lsa};

/// Tokens that are counted in one go.
const PIECE: usize = 1 << 20;

/// An entry is in the matrix and in its transpose, and a row grows by doubling.
const BYTES_PER_ENTRY: f64 = 20.0;

fn contexts(counts: &[u64], lsa: &Lsa) -> Range<usize> {
    lsa.skip_commonest..counts.partition_point(|&count| count >= lsa.min_context_count)
}

pub(crate) fn requirements(corpus: &Corpus, config: &Config, lsa: &Lsa) -> Requirements {
    let dim = config.dim as f64;
    let factors = 20.0 * (corpus.words.len() as f64 + 2.0 * dim) * dim;
    let entries =
        expected_entries(&corpus.counts, contexts(&corpus.counts, lsa), corpus.summary.lines, config.context.window);
    Requirements {
        total_bytes: (factors + BYTES_PER_ENTRY * entries) as u64,
        to_lower: Some("text.max_words, context.window or dim"),
        ..Requirements::default()
    }
}

/// How many pairs of a word and a context would occur if the tokens were in random order. Real text repeats its
/// pairs more often, and so has somewhat fewer.
pub(crate) fn expected_entries(counts: &[u64], contexts: Range<usize>, lines: usize, window: usize) -> f64 {
    let tokens = counts.iter().sum::<u64>() as f64;
    let line = tokens / lines.max(1) as f64;
    let reach = (window as f64).min(line - 1.0).max(1.0);
    let neighbours = (2.0 * reach - reach * (reach + 1.0) / line).max(1.0);
    // Words whose counts are within a tenth of each other are taken together, as their number and their mean count.
    let bands = |counts: &[u64]| -> Vec<[f64; 2]> {
        let band = |count: &u64| (*count as f64).log(1.1) as i64;
        let summed = |words: &[u64]| [words.len() as f64, words.iter().sum::<u64>() as f64 / words.len() as f64];
        counts.chunk_by(|a, b| band(a) == band(b)).map(summed).collect()
    };
    let of_contexts = bands(counts.get(contexts).unwrap_or_default());
    let of_band = |[words, count]: [f64; 2]| {
        let met = of_contexts
            .iter()
            .map(|[others, other_count]| others * -(-neighbours * count * other_count / tokens).exp_m1());
        words * met.sum::<f64>()
    };
    bands(counts).into_iter().map(of_band).sum()
}

/// `counts` are the words' own, commonest first.
pub(crate) fn vectors(tokens: &TokenFile, counts: &[u64], config: &Config, lsa: &Lsa) -> Result<Matrix> {
    let contexts = contexts(counts, lsa);
    if contexts.is_empty() {
        return Err(Error::usage("no word is left as a context; lower lsa.skip_commonest or lsa.min_context_count"));
    }
    let mut matrix = cooccurrences(tokens, counts.len(), contexts, config.context.window)?;
    to_positive_pmi(&mut matrix, lsa.smoothing);
    Ok(matrix.left_factor(config.dim, lsa.power, lsa.rounds, Seed(config.seed).named("svd")))
}

/// For each word, how often each of the words `contexts` is within `window` of it in a sentence.
pub(crate) fn cooccurrences(tokens: &TokenFile, words: usize, contexts: Range<usize>, window: usize) -> Result<Sparse> {
    let mut rows = vec![Vec::<(u32, f32)>::new(); words];
    let width = contexts.len();
    for start in (0..tokens.len()).step_by(PIECE) {
        let first = start.saturating_sub(window);
        let end = tokens.len().min(start + PIECE);
        let text = tokens.read(first..tokens.len().min(end + window))?;
        let occurrences = (start - first..end - first).filter(|&at| text[at] != BREAK);
        let places = plonge_data::Lists::from_pairs(words, occurrences.map(|at| [text[at], at as u32]).collect());
        let add = |sums: &mut Vec<f64>, (word, row): (usize, &mut Vec<(u32, f32)>)| {
            if places.of(word as u32).is_empty() {
                return;
            }
            row.iter().for_each(|&(column, count)| sums[column as usize] = count.into());
            for at in places.of(word as u32).iter().map(|&at| at as usize) {
                let in_sentence = |token: &&u32| **token != BREAK;
                let before = text[..at].iter().rev().take(window).take_while(in_sentence);
                for &token in before.chain(text[at + 1..].iter().take(window).take_while(in_sentence)) {
                    let column = (token as usize).wrapping_sub(contexts.start);
                    if let Some(sum) = sums.get_mut(column) {
                        row.extend((*sum == 0.0).then_some((column as u32, 0.0)));
                        *sum += 1.0;
                    }
                }
            }
            row.iter_mut().for_each(|(column, count)| *count = std::mem::take(&mut sums[*column as usize]) as f32);
        };
        rows.par_iter_mut().enumerate().for_each_init(|| vec![0.0; width], add);
    }
    Ok(Sparse { rows, width })
}

/// max(0, ln(p(context | word) / p(context))), where p(context) follows its count to the power `smoothing`.
pub(crate) fn to_positive_pmi(matrix: &mut Sparse, smoothing: f64) {
    let mut chances = vec![0.0; matrix.width];
    matrix.rows.iter().flatten().for_each(|&(column, count)| chances[column as usize] += f64::from(count));
    chances.iter_mut().for_each(|count: &mut f64| *count = count.powf(smoothing));
    let total: f64 = chances.iter().sum();
    matrix.rows.par_iter_mut().for_each(|row| {
        let own: f64 = row.iter().map(|&(_, count)| f64::from(count)).sum();
        row.retain_mut(|(column, value)| {
            *value = (f64::from(*value) / own * total / chances[*column as usize]).ln() as f32;
            *value > 0.0
        });
        row.sort_unstable_by_key(|&(column, _)| column);
    });
}
