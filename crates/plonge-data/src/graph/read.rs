//! Files of triples, alone or as a folder of splits.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::split::{Draft, Facts};
use super::{Graph, Triple};
use crate::rows::{self, Format, Reading, Role};
use crate::text::Source;
use crate::{Error, Names, Result, Seed};

pub const ROLES: [Role; 3] = [
    Role {
        name: "head",
        headings: &["head", "subject", "source", "subj", "src", "from", "start", "entity1", "node1", "e1", "h", "s"],
        may_be_empty: false,
    },
    Role {
        name: "relation",
        headings: &[
            "relation",
            "predicate",
            "relationship",
            "rel",
            "pred",
            "property",
            "edge",
            "type",
            "label",
            "r",
            "p",
        ],
        may_be_empty: false,
    },
    Role {
        name: "tail",
        headings: &[
            "tail",
            "object",
            "target",
            "obj",
            "dst",
            "destination",
            "to",
            "end",
            "entity2",
            "node2",
            "e2",
            "t",
            "o",
        ],
        may_be_empty: false,
    },
];

/// What a fourth column means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ExtraColumn {
    /// `1` or `true` for a fact; `0`, `-1` or `false` for a false triple.
    Label,
    /// A positive number that multiplies the fact's loss.
    Weight,
    Ignore,
}

#[derive(Clone, Debug, Default)]
pub struct GraphOptions {
    pub format: Format,
    /// Unset, a fourth column is a label in held-out files and is refused in the training file.
    pub extra_column: Option<ExtraColumn>,
    /// The share of the training file that makes the missing splits, half for each. Unset, a tenth,
    /// and at most 20,000 facts a split.
    pub hold_out: Option<f64>,
}

/// The files of one graph.
#[derive(Clone, Debug)]
pub struct GraphSource {
    train: Source,
    valid: Option<Source>,
    test: Option<Source>,
    valid_negatives: Option<Source>,
    test_negatives: Option<Source>,
}

impl From<Source> for GraphSource {
    fn from(train: Source) -> Self {
        Self { train, valid: None, test: None, valid_negatives: None, test_negatives: None }
    }
}

impl GraphSource {
    /// One file, or a folder whose files are named after their splits: `train.txt`, `kb_dev.csv.gz`.
    pub fn at(path: &Path) -> Result<Self> {
        if !path.is_dir() {
            return Ok(Source::from(path).into());
        }
        let entries = path
            .read_dir()
            .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>());
        let mut files = entries.map_err(|cause| Error::unreadable(path, cause))?;
        files.retain(|file| file.is_file());
        files.sort();
        let find = |spellings: &[&str], negatives: bool| -> Result<Option<Source>> {
            let matching = |exact: bool| -> Vec<_> {
                let fits = |words: &[String]| {
                    words.iter().any(|word| spellings.contains(&word.as_str()))
                        && words.iter().any(|word| ["negatives", "negative", "neg"].contains(&word.as_str()))
                            == negatives
                        && (!exact || words.len() == 1 + usize::from(negatives))
                };
                files.iter().filter(|file| fits(&name_words(file))).collect()
            };
            let exact = matching(true);
            match if exact.is_empty() { matching(false) } else { exact }[..] {
                [] => Ok(None),
                [file] => Ok(Some(file.as_path().into())),
                [first, second, ..] => Err(Error::in_file(
                    path.display(),
                    format!(
                        "both {} and {} could be the {} file; move one away",
                        first.display(),
                        second.display(),
                        spellings[0]
                    ),
                )),
            }
        };
        let (valid, test) = (["valid", "validation", "val", "dev"], ["test", "testing"]);
        let no_train = || {
            Error::in_file(
                path.display(),
                "has no train file, such as train.txt; add one, or give the path of a single file",
            )
        };
        Ok(Self {
            train: find(&["train", "training"], false)?.ok_or_else(no_train)?,
            valid: find(&valid, false)?,
            test: find(&test, false)?,
            valid_negatives: find(&valid, true)?,
            test_negatives: find(&test, true)?,
        })
    }

    pub fn read(&self, options: &GraphOptions, seed: Seed) -> Result<Graph> {
        let mut draft = Draft::default();
        let Draft { entities, relations, summary, .. } = &mut draft;
        let mut read = |source: &Source, extra_column| -> Result<Facts> {
            let (facts, reading) = read_facts(source, &options.format, extra_column, entities, relations)?;
            summary.files.push(reading);
            Ok(facts)
        };
        let train = read(&self.train, options.extra_column)?;
        let mut read_held_out = |facts: &Option<Source>, negatives: &Option<Source>| -> Result<Facts> {
            let mut read = |source: &Option<Source>| {
                source.as_ref().map_or(Ok(Facts::default()), |source| {
                    read(source, options.extra_column.or(Some(ExtraColumn::Label)))
                })
            };
            let (mut facts, listed) = (read(facts)?, read(negatives)?);
            facts.negatives.extend(listed.triples.into_iter().chain(listed.negatives));
            Ok(facts)
        };
        let valid = read_held_out(&self.valid, &self.valid_negatives)?;
        let test = read_held_out(&self.test, &self.test_negatives)?;
        if train.triples.is_empty() {
            return Err(Error::in_file(
                &self.train,
                "holds no facts; each line should have a head, a relation and a tail",
            ));
        }
        let graph = draft.finish(train, valid, test, options.hold_out, seed);
        if graph.train.is_empty() {
            return Err(Error::in_file(
                &self.train,
                "every fact is also a validation or test fact, and those are never trained on; give separate splits",
            ));
        }
        Ok(graph)
    }
}

/// The words of a file's name, without the extensions of text files. None for hidden files.
fn name_words(file: &Path) -> Vec<String> {
    let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    if name.starts_with('.') || name.ends_with('~') {
        return Vec::new();
    }
    let words =
        name.split(|c: char| !c.is_alphanumeric()).filter(|word| !["", "gz", "txt", "tsv", "csv"].contains(word));
    let words: Vec<String> = words.map(str::to_owned).collect();
    let is_data = !words
        .last()
        .is_some_and(|last| ["py", "sh", "log", "md", "json", "toml", "yaml", "ipynb", "bak"].contains(&last.as_str()));
    if is_data { words } else { Vec::new() }
}

/// The facts and the false triples of one file, with new names added to the given ones.
pub fn read_labelled(
    source: &Source,
    format: &Format,
    entities: &mut Names,
    relations: &mut Names,
) -> Result<super::HeldOut> {
    let (facts, _) = read_facts(source, format, Some(ExtraColumn::Label), entities, relations)?;
    Ok(super::HeldOut { facts: facts.triples, negatives: facts.negatives })
}

fn read_facts(
    source: &Source,
    format: &Format,
    extra_column: Option<ExtraColumn>,
    entities: &mut Names,
    relations: &mut Names,
) -> Result<(Facts, Reading)> {
    let mut facts = Facts::default();
    let mut labelled = None;
    let reading = rows::read(source, format, &ROLES, |row| {
        let [head, relation, tail] = row.fields;
        let triple =
            Triple { head: entities.intern(head), relation: relations.intern(relation), tail: entities.intern(tail) };
        let unexplained = |extra| {
            format!(
                "a fourth column holds {extra:?}; set data.extra_column to \"label\", \"weight\" or \"ignore\", or quote a name that holds the delimiter"
            )
        };
        match (extra_column, row.extra) {
            (None, Some(extra)) => return Err(unexplained(extra)),
            (Some(ExtraColumn::Label), label) => {
                if *labelled.get_or_insert(label.is_some()) != label.is_some() {
                    return Err("only some rows have a fourth column; give every row a label, or none".into());
                }
                match label.map(str::to_lowercase).as_deref() {
                    None | Some("1" | "+1" | "1.0" | "true") => {}
                    Some("0" | "-1" | "0.0" | "-1.0" | "false") => {
                        facts.negatives.push(triple);
                        return Ok(());
                    }
                    Some(other) => {
                        return Err(format!("not a label (1, 0, -1, true or false): {}", unexplained(other)));
                    }
                }
            }
            (Some(ExtraColumn::Weight), weight) => {
                // Held-out files of a weighted graph may go without.
                let parsed = weight
                    .map_or(Some(1.0), |weight| weight.parse().ok())
                    .filter(|weight: &f32| weight.is_normal() && *weight > 0.0);
                facts.weights.push(parsed.ok_or_else(|| {
                    format!("the weight {:?} is not a positive number such as 0.5", weight.unwrap_or_default())
                })?);
            }
            (None, None) | (Some(ExtraColumn::Ignore), _) => {}
        }
        facts.triples.push(triple);
        Ok(())
    })?;
    Ok((facts, reading))
}
