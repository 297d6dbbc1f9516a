//! `sample:bilingual`: model-written English and French sentences, line by line the same, for trying plonge out.

use plonge_data::Seed;
use plonge_data::text::Source;
use plonge_engine::{Result, common};
use rand::seq::SliceRandom;

/// Each line is `subjects > predicates`, and each of those is `English=French`.
const PHRASES: &str = include_str!("../samples/bilingual.txt");

const ENDINGS: &str = "=, today=aujourd'hui, now=maintenant, again=encore, here=ici, too=aussi, sometimes=parfois";

pub(crate) const BOTH: &str = "sample:bilingual";
pub(crate) const FRENCH: &str = "sample:french";

/// The text that a value of `data.path` names.
pub(crate) fn source(path: &str) -> Result<Source> {
    let Some(side) = common::sample(path, &[("bilingual", || 0), ("english", || 0), ("french", || 1)])? else {
        return Ok(Source::File(path.into()));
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
