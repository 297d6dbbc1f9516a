//! Latent semantic analysis: how often words occur near each other, as positive PMI, cut down by an SVD.

use std::ops::Range;

use plonge_data::Seed;
use plonge_data::words::{BREAK, TokenFile};
use plonge_engine::{Error, Result};
use plonge_linear::{Matrix, Sparse};
use rayon::prelude::*;

use crate::config::{Config, Lsa};

/// Tokens that are counted in one go.
const PIECE: usize = 1 << 20;

/// `counts` are the words' own, commonest first.
pub(crate) fn vectors(tokens: &TokenFile, counts: &[u64], config: &Config, lsa: &Lsa) -> Result<Matrix> {
    let contexts = lsa.skip_commonest..counts.partition_point(|&count| count >= lsa.min_context_count);
    if contexts.is_empty() {
        return Err(Error::usage("no word is left as a context; lower lsa.skip_commonest or lsa.min_context_count"));
    }
    let mut matrix = cooccurrences(tokens, counts.len(), contexts, config.context.window)?;
    to_positive_pmi(&mut matrix, lsa.smoothing);
    Ok(matrix.left_factor(config.dim, lsa.power, lsa.rounds, Seed(config.seed).named("svd")))
}

/// For each word, how often each of the words `contexts` is within `window` of it in a sentence.
pub(crate) fn cooccurrences(tokens: &TokenFile, words: usize, contexts: Range<usize>, window: usize) -> Result<Sparse> {
    let (mut rows, width) = (vec![Vec::<(u32, f32)>::new(); words], contexts.len());
    for start in (0..tokens.len()).step_by(PIECE) {
        let (first, end) = (start.saturating_sub(window), tokens.len().min(start + PIECE));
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
