//! Default recipes. They follow from the model and the length of the text.

use plonge_data::words::{Corpus, Tokeniser};
use plonge_engine::Result;
use plonge_engine::device::DeviceChoice;
use plonge_engine::settings::Settings;
use plonge_engine::train::{Negatives, Training};

use crate::config;
use crate::config::{Config, Context, Data, Evaluation, Lsa, Sampling, Text};
use crate::models::Kind;
use crate::models::word2vec::{Architecture, Recipe};

/// The config of `model`, checked. Without `corpus`, only the user's own settings mean anything.
pub(crate) fn resolve(model: Kind, settings: &Settings, corpus: Option<&Corpus>) -> Result<Config> {
    config::resolve(model, settings, &defaults(model, settings, corpus)?)
}

fn defaults(model: Kind, settings: &Settings, corpus: Option<&Corpus>) -> Result<Config> {
    let (words, tokens) = corpus.map_or((2, 2), |corpus| (corpus.words.len(), corpus.counts.iter().sum()));
    let architecture = if model == Kind::Cbow { Architecture::Cbow } else { Architecture::Skipgram };
    let Recipe { dim, context, sampling, training, .. } = Recipe::new(architecture, words, tokens);
    let training = Recipe::suited(training, words, tokens, settings)?;
    let min_count = corpus.map(|corpus| corpus.summary.min_count);
    let Tokeniser { split, lowercase } = Tokeniser::default();
    let config = Config {
        model,
        dim,
        seed: 0,
        device: DeviceChoice::Auto,
        data: Data::default(),
        text: Text { split, lowercase, min_count, max_words: None },
        context,
        sampling: Some(sampling.clone()),
        training: Some(training.clone()),
        lsa: None,
        evaluation: Evaluation::default(),
        grow: (model != Kind::Lsa).then(Default::default),
    };
    Ok(match model {
        Kind::Skipgram | Kind::Cbow => config,
        Kind::Rnn => Config {
            context: Context { window: 8 },
            sampling: Some(Sampling { negatives: Negatives::Count(128), ..sampling }),
            training: Some(Training { learning_rate: 0.2, ..training }),
            ..config
        },
        Kind::Lsa => Config {
            context: Context { window: 10 },
            sampling: None,
            training: None,
            lsa: Some(Lsa {
                min_context_count: if tokens < 200_000 { 1 } else { 11 },
                skip_commonest: (words / 100).min(100),
                smoothing: 0.75,
                power: 0.5,
                rounds: 4,
            }),
            ..config
        },
    })
}
