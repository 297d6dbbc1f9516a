//! Which files hold a graph's splits.

use std::path::{Path, PathBuf};

use super::{Syntax, openke};
use crate::text::Source;
use crate::{Error, Result, Split};

/// The words that name a split in the name of its file.
const TRAIN: &[&str] = &["train", "training"];
const VALID: &[&str] = &["valid", "validation", "val", "dev"];
const TEST: &[&str] = &["test", "testing"];

/// The files or frames of one graph.
#[derive(Clone, Debug)]
pub struct GraphSource {
    /// Several only in a folder of RDF files.
    pub(super) train: Vec<Source>,
    pub(super) valid: Option<Source>,
    pub(super) test: Option<Source>,
    pub(super) valid_negatives: Option<Source>,
    pub(super) test_negatives: Option<Source>,
    /// The folder of the names, if the files hold OpenKE's ids.
    pub(super) openke: Option<PathBuf>,
}

impl From<Source> for GraphSource {
    fn from(train: Source) -> Self {
        Self { train: vec![train], valid: None, test: None, valid_negatives: None, test_negatives: None, openke: None }
    }
}

impl GraphSource {
    /// Takes the facts of a held-out split from `facts`, and its false triples from `negatives`.
    #[must_use]
    pub fn with_split(self, split: Split, facts: Option<Source>, negatives: Option<Source>) -> Self {
        match split {
            Split::Valid => Self { valid: facts, valid_negatives: negatives, ..self },
            Split::Test => Self { test: facts, test_negatives: negatives, ..self },
        }
    }

    pub fn files(self) -> Vec<Source> {
        let names =
            ["entity2id", "relation2id"].map(|stem| openke::file(self.openke.as_ref()?, stem).map(Source::File));
        let others = [self.valid, self.test, self.valid_negatives, self.test_negatives].into_iter().chain(names);
        self.train.into_iter().chain(others.flatten()).collect()
    }

    /// Whether the files hold both held-out splits, so that none is drawn.
    pub fn has_both_splits(&self) -> bool {
        self.valid.is_some() && self.test.is_some()
    }

    /// Whether the files hold OpenKE's ids, whose layout is fixed.
    pub fn is_openke(&self) -> bool {
        self.openke.is_some()
    }

    /// Whether a file may be taken for a part of the graph, given its path inside the folder.
    pub fn would_read(file: &Path) -> bool {
        let is_split = |word: &String| [TRAIN, VALID, TEST].concat().contains(&word.as_str());
        let has_such_a_name = file_words(file).iter().any(is_split) || Syntax::by_extension(&file.into()).is_some();
        has_such_a_name && file.components().count() == 1
    }

    /// One file, or a folder whose files are named after their splits: `train.txt`, `kb_dev.csv.gz`.
    /// A folder with no train file stands for all its RDF files.
    pub fn at(path: &Path) -> Result<Self> {
        if !path.is_dir() {
            let folder = openke::folder_of(path);
            return Ok(Self { openke: folder.map(Path::to_owned), ..Source::from(path).into() });
        }
        if let [Some(train), valid, test] =
            ["train2id", "valid2id", "test2id"].map(|stem| openke::file(path, stem).map(Source::File))
        {
            return Ok(Self { valid, test, openke: Some(path.to_owned()), ..train.into() });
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
                files.iter().filter(|file| fits(&file_words(file))).collect()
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

        let Some(train) = find(TRAIN, false)? else {
            let mut train: Vec<Source> =
                files.into_iter().filter(|file| !file_words(file).is_empty()).map(Source::File).collect();
            train.retain(|file| Syntax::by_extension(file).is_some());
            let problem =
                "has no train file, such as train.txt, and no RDF; add one, or give the path of a single file";
            let first = train.first().cloned().ok_or_else(|| Error::in_file(path.display(), problem))?;
            return Ok(Self { train, ..first.into() });
        };
        Ok(Self {
            train: vec![train],
            openke: None,
            valid: find(VALID, false)?,
            test: find(TEST, false)?,
            valid_negatives: find(VALID, true)?,
            test_negatives: find(TEST, true)?,
        })
    }
}

/// The words of a file's name, without the extensions of text files. None for hidden files.
fn file_words(file: &Path) -> Vec<String> {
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
