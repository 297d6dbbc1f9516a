//! `sample:bilingual`: model-written English and French sentences, line by line the same, for trying plonge out.

use plonge_data::text::Source;
use plonge_data::{Error, Seed};
use plonge_engine::Result;
use plonge_engine::settings::SAMPLE_PREFIX;
use rand::seq::SliceRandom;

/// Each line is `subjects > predicates`, and each of those is `English=French`.
const PHRASES: &str = include_str!("../samples/bilingual.txt");

const ENDINGS: &str = "=, today=aujourd'hui, now=maintenant, again=encore, here=ici, too=aussi, sometimes=parfois";

pub(crate) const BOTH: &str = "sample:bilingual";
pub(crate) const FRENCH: &str = "sample:french";

/// The text that a value of `data.path` names.
pub(crate) fn source(path: &str) -> Result<Source> {
    let side = match path.strip_prefix(SAMPLE_PREFIX) {
        None => return Ok(Source::File(path.into())),
        Some("bilingual" | "english") => 0,
        Some("french") => 1,
        Some(other) => {
            let problem = format!("there is no sample text {other:?}; use {BOTH}, sample:english or {FRENCH}");
            return Err(Error::in_file(path, problem).into());
        }
    };
    let phrases = |list: &'static str| list.split(", ").filter_map(move |both| both.split('=').nth(side));
    let mut lines = Vec::new();
    for (subjects, predicates) in PHRASES.lines().filter_map(|line| line.split_once(" > ")) {
        for (subject, predicate) in phrases(subjects).flat_map(|subject| phrases(predicates).map(move |p| (subject, p)))
        {
            lines.extend(phrases(ENDINGS).map(|ending| format!("{subject} {predicate} {ending}\n")));
        }
    }
    lines.shuffle(&mut Seed(0).random());
    Ok(Source::Memory { name: path.into(), text: lines.concat() })
}
