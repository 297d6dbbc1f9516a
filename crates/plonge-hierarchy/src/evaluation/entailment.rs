//! Graded lexical entailment, as in HyperLex: does the paper's score follow people's ratings?

use plonge_data::rows::{self, Format, Role};
use plonge_data::text::Source;
use plonge_data::{Lists, Names};
use plonge_engine::statistics::spearman;
use plonge_engine::{Error, Result};
use serde::Serialize;

use crate::model::NodeModel;
use crate::space::Space;

const fn role(name: &'static str, headings: &'static [&'static str]) -> Role {
    Role { name, headings, may_be_empty: false, is_name: true }
}

const RATINGS: [Role; 3] = [
    role("first word", &["word1", "child", "hyponym"]),
    role("second word", &["word2", "parent", "hypernym"]),
    Role { is_name: false, ..role("rating", &["avgscore", "score", "rating"]) },
];
const SENSES: [Role; 2] = [role("word", &["word", "lemma"]), role("node", &["node", "sense", "synset"])];

#[derive(Clone, Debug, Serialize)]
pub struct Entailment {
    pub spearman: f64,
    /// Pairs whose two words have a node, out of `pairs`.
    pub count: usize,
    pub pairs: usize,
    /// Rows that a POS column marks as verbs, which are left out.
    pub verb_pairs: usize,
    pub protocol: &'static str,
}

impl Entailment {
    /// `senses` maps words to nodes. Without it, a word is a node's name.
    pub(crate) fn new<M: NodeModel>(
        space: &Space<M>,
        nodes: &Names,
        ratings: &Source,
        senses: Option<&Source>,
        format: Format,
    ) -> Result<Self> {
        let (words, senses) = match senses {
            Some(source) => read_senses(source, &format, nodes)?,
            None => {
                (nodes.clone(), Lists::from_pairs(nodes.len(), (0..nodes.len() as u32).map(|node| [node; 2]).collect()))
            }
        };
        let senses_of = |word: &str| words.id(word).map_or(&[][..], |word| senses.of(word));
        let mut scored = Vec::new();
        let mut verb_pairs = 0;
        let reading = rows::read(ratings, &Format { extra_heading: Some("pos"), ..format }, &RATINGS, |row| {
            let [first, second, rating] = row.fields;
            let rating = rating
                .parse()
                .ok()
                .filter(|rating: &f64| rating.is_finite())
                .ok_or(format!("the rating {rating:?} is not a number such as 4.5"))?;
            if row.extra == Some("V") {
                verb_pairs += 1;
                return Ok(());
            }
            let pairs: Vec<[u32; 2]> =
                senses_of(first).iter().flat_map(|&u| senses_of(second).iter().map(move |&v| [u, v])).collect();
            let closest = pairs.iter().zip(space.distances(&pairs)).min_by(|a, b| a.1.total_cmp(&b.1));
            scored.extend(closest.map(|(&pair, distance)| (space.entailment(pair, distance), rating)));
            Ok(())
        })?;
        let too_few = || {
            Error::usage(format!(
                "{} of the pairs in {ratings} have both words among the nodes, too few to correlate; map words to nodes with --senses",
                scored.len()
            ))
        };
        Ok(Self {
            spearman: spearman(&scored).ok_or_else(too_few)?,
            count: scored.len(),
            pairs: reading.rows - verb_pairs,
            verb_pairs,
            protocol: "Spearman's correlation of the ratings with the paper's score of the closest pair of senses. Pairs with an unknown word are dropped.",
        })
    }
}

/// The words, and the nodes of each. A sense outside this hierarchy is no candidate.
fn read_senses(source: &Source, format: &Format, nodes: &Names) -> Result<(Names, Lists)> {
    let mut words = Names::default();
    let mut pairs = Vec::new();
    rows::read(source, format, &SENSES, |row| {
        pairs.extend(nodes.id(row.fields[1]).map(|node| [words.intern(row.fields[0]), node]));
        row.extra.map_or(Ok(()), |extra| {
            Err(format!("a third column holds {extra:?}; each line should have a word and one of its nodes"))
        })
    })?;
    let senses = Lists::from_pairs(words.len(), pairs);
    Ok((words, senses))
}
