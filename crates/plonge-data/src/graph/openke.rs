//! OpenKE's id files: a count, and then `head tail relation` on each line, with the names in files beside them.

use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::Triple;
use crate::limits::{MAX_ROWS, memory};
use crate::rows::{Delimiter, Reading};
use crate::text::Source;
use crate::{Error, Names, Result};

/// The file of `folder` with this stem, such as `train2id`.
pub(super) fn file(folder: &Path, stem: &str) -> Option<PathBuf> {
    [".txt", ".txt.gz"].map(|ending| folder.join(format!("{stem}{ending}"))).into_iter().find(|path| path.is_file())
}

/// The folder of `path`, if that is one of OpenKE's files of triples.
pub(super) fn folder_of(path: &Path) -> Option<&Path> {
    let is_split =
        |folder| ["train2id", "valid2id", "test2id"].iter().any(|stem| file(folder, stem).as_deref() == Some(path));
    path.parent().filter(|&folder| is_split(folder))
}

/// From OpenKE's ids to ours.
pub(super) struct Ids([HashMap<u64, u32>; 2]);

/// Calls `each` on the lines below the count, and holds the file to that count.
fn each_line(
    source: &Source,
    encoding: Option<&str>,
    mut each: impl FnMut(&str) -> Result<(), String>,
) -> Result<usize> {
    let mut lines = source.lines(encoding)?;
    let mut promised = None;
    let mut found = 0;
    while let Some((number, line)) = lines.next_line()? {
        match line.trim() {
            "" => {}
            line if found == 0 && promised.is_none() && line.parse::<usize>().is_ok() => {
                promised = line.parse::<usize>().ok();
                if promised.is_some_and(|rows| rows > MAX_ROWS.min((memory() / 32) as usize)) {
                    let problem =
                        format!("a count of {line} rows is over the limit, or more than the memory holds; correct it");
                    return Err(Error::at_line(source, number, problem));
                }
            }
            line => found += each(line).map(|()| 1).map_err(|problem| Error::at_line(source, number, problem))?,
        }
    }
    match promised.filter(|&promised| promised != found) {
        Some(promised) => Err(Error::at_line(
            source,
            1,
            format!("this count is {promised} and {found} rows follow; fetch the file again, or correct it"),
        )),
        None => Ok(found),
    }
}

impl Ids {
    pub fn read(folder: &Path, encoding: Option<&str>, entities: &mut Names, relations: &mut Names) -> Result<Self> {
        let read = |stem: &str, names: &mut Names| {
            let path = file(folder, stem).ok_or_else(|| {
                Error::in_file(folder.display(), format!("has OpenKE's ids but no {stem}.txt; add it"))
            })?;
            let mut ids = HashMap::default();
            each_line(&Source::File(path), encoding, |line| {
                let fields = line.rsplit_once([' ', '\t']).and_then(|(name, id)| Some((name.trim(), id.parse().ok()?)));
                let (name, id) = fields.ok_or("expected a name and then its id; correct the row")?;
                ids.insert(id, names.intern(name))
                    .map_or(Ok(()), |_| Err(format!("an earlier row has the id {id} too; correct one of them")))
            })?;
            Ok(ids)
        };
        Ok(Self([read("entity2id", entities)?, read("relation2id", relations)?]))
    }

    pub fn triples(
        &self,
        source: &Source,
        encoding: Option<&str>,
        names: [&Names; 2],
    ) -> Result<(Vec<Triple>, Reading)> {
        let mut triples = Vec::new();
        let rows = each_line(source, encoding, |line| {
            let expected = "expected the ids of a head, a tail and a relation, in that order; correct the row";
            let mut fields = line.split_ascii_whitespace();
            let mut next = |kind: usize| {
                let id = fields.next().and_then(|field| field.parse().ok()).ok_or(expected)?;
                self.0[kind]
                    .get(&id)
                    .copied()
                    .ok_or_else(|| format!("{} has no id {id}: {expected}", ["entity2id", "relation2id"][kind]))
            };
            triples.push(Triple { head: next(0)?, tail: next(0)?, relation: next(1)? });
            fields.next().map_or(Ok(()), |_| Err(expected.into()))
        })?;
        let first_rows =
            triples.iter().take(3).map(|triple| triple.names(names[0], names[1]).map(str::to_owned).into()).collect();
        let reading = Reading {
            file: source.to_string(),
            delimiter: Some(Delimiter::Space),
            role_headings: Vec::new(),
            header: None,
            rows,
            skipped_lines: 0,
            first_rows,
        };
        Ok((triples, reading))
    }
}
