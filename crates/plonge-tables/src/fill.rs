//! Filling the target's blanks, and those of new rows.

use std::path::Path;

use plonge_data::rows::Format;
use plonge_data::tables::{BLANK, Filled, Table, copy_filled, is_sqlite, read_table, write_csv};
use plonge_engine::family::Wanted;
use plonge_engine::{Error, Result, rank};
use serde::Serialize;

use crate::TablesRun;
use crate::evaluation::map_rows;
use crate::world::World;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Candidate {
    pub name: String,
    /// The chance that this is the value, calibrated on the validation rows.
    pub confidence: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Completion {
    /// From 1, in its table or its file.
    pub row: u32,
    /// The row's primary key, as far as it has one.
    pub key: String,
    /// Best first.
    pub answers: Vec<Candidate>,
}

pub(crate) fn key(table: &Table, row: u32) -> String {
    table.primary_key.iter().filter_map(|&column| table.columns[column].text(row)).collect::<Vec<_>>().join(",")
}

impl<M> TablesRun<M> {
    /// `first` is the row that counts as 1.
    fn complete(&self, world: &World, rows: &[u32], first: u32, wanted: &Wanted) -> Result<Vec<Completion>> {
        let names = &world.problem.candidates;
        let mut allowed: Vec<u32> = match &wanted.candidates {
            Some(listed) => listed.iter().map(|name| names.require("candidate", name)).collect::<Result<_, _>>()?,
            None => (0..names.len() as u32).collect(),
        };
        allowed.sort_unstable();
        allowed.dedup();
        map_rows(&self.model, world, rows, |row, signals| {
            let all = self.blend.log_chances(&signals);
            let best = rank::best(allowed.iter().map(|&id| (id, all[id as usize].into())).collect(), wanted.top)?;
            let confidence = self.blend.confidence(&all);
            let answers = best
                .into_iter()
                .map(|(id, log)| Candidate { name: names.name(id).into(), confidence: confidence(log as f32) })
                .collect();
            Ok(Completion { row: row - first + 1, key: key(world.problem.table(), row), answers })
        })
    }

    /// The best candidates for each blank cell of the target.
    pub fn fill_blanks(&self, wanted: &Wanted) -> Result<Vec<Completion>> {
        let problem = &self.world.problem;
        let is_blank = |&row: &u32| {
            self.world.answer(row) == BLANK && problem.dangling.binary_search_by_key(&row, |&(row, _)| row).is_err()
        };
        self.complete(&self.world, &(0..problem.table().rows()).filter(is_blank).collect::<Vec<_>>(), 0, wanted)
    }

    /// The same for new rows of the target's table. A column that the file lacks is blank.
    pub fn fill_rows(&self, rows: &Table, wanted: &Wanted) -> Result<Vec<Completion>> {
        let first = self.world.problem.table().rows();
        self.complete(&self.world.with_rows(rows)?, &(first..first + rows.rows()).collect::<Vec<_>>(), first, wanted)
    }

    pub(crate) fn read_rows(&self, path: &Path, encoding: Option<String>) -> Result<Table> {
        Ok(read_table(&path.into(), &Format { encoding, ..Format::default() })?)
    }

    /// Writes the target's table, or else `new` rows, with the blanks filled. A name that ends in
    /// `.csv` gives a CSV file, and any other a copy of the SQLite database.
    pub fn write_filled(&self, new: Option<&Table>, completions: &[Completion], out: &Path) -> Result<()> {
        let (problem, source) = (&self.world.problem, Path::new(&self.config.data.path));
        let place = |path: &Path| std::fs::canonicalize(path).ok();
        if place(out)
            .is_some_and(|out| place(source).is_some_and(|source| out == source || out.parent() == Some(&source)))
        {
            return Err(Error::usage(format!(
                "{} is part of the data, which is never changed; choose another --out",
                out.display()
            )));
        }
        if out.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("csv")) {
            return self.write_table(new, completions, out);
        }
        if new.is_some() || !is_sqlite(source) {
            return Err(Error::usage(format!(
                "only the blanks of a SQLite file can go into a copy of it, and {} must still be there; end --out in .csv",
                source.display()
            )));
        }
        let filled = completions.iter().map(|Completion { row, answers, .. }| Filled {
            row: row - 1,
            candidates: answers.iter().map(|answer| (answer.name.as_str(), answer.confidence)).collect(),
        });
        Ok(copy_filled(source, &problem.database, problem.target(), &filled.collect::<Vec<_>>(), out)?)
    }

    fn write_table(&self, new: Option<&Table>, completions: &[Completion], out: &Path) -> Result<()> {
        let problem = &self.world.problem;
        let (table, name) = (new.unwrap_or(problem.table()), &problem.database[problem.target()].name);
        let (target, top) = (table.column(name), completions.first().map_or(1, |completion| completion.answers.len()));
        let mut header: Vec<String> = table
            .columns
            .iter()
            .map(|column| column.name.clone())
            .chain(target.is_none().then(|| name.clone()))
            .collect();
        let (target, width) = (target.unwrap_or(table.columns.len()), header.len());
        header.push(format!("{name}_confidence"));
        header.extend((2..=top).flat_map(|rank| [format!("{name}_{rank}"), format!("{name}_{rank}_confidence")]));
        let (mut completions, all) = (completions.iter().peekable(), header.len());
        let rows = (0..table.rows()).map(|row| {
            let mut cells: Vec<String> =
                table.columns.iter().map(|column| column.text(row).unwrap_or_default().into()).collect();
            cells.resize(width, String::new());
            if new.is_none() && cells[target].is_empty() {
                let dangling = problem
                    .dangling
                    .binary_search_by_key(&row, |&(row, _)| row)
                    .map(|i| problem.dangling[i].1.as_str());
                cells[target] = Some(self.world.answer(row))
                    .filter(|&answer| answer != BLANK)
                    .map_or(dangling.unwrap_or_default(), |answer| problem.candidates.name(answer))
                    .into();
            }
            if let Some(completion) =
                completions.next_if(|completion| completion.row == row + 1).filter(|_| cells[target].is_empty())
            {
                cells.extend(
                    completion
                        .answers
                        .iter()
                        .flat_map(|answer| [answer.name.clone(), format!("{:.4}", answer.confidence)]),
                );
                cells[target] = cells.remove(width);
            }
            cells.resize(all, String::new());
            cells
        });
        Ok(write_csv(out, [header].into_iter().chain(rows))?)
    }
}
