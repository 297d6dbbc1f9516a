//! Filling the target's blanks, and those of new rows.

use plonge_data::tables::{Filled, Sheet, Table, copy_filled, is_blank_mark, is_sqlite, write_sheet};
use plonge_engine::answer::{Vocabulary, Wanted};
use plonge_engine::guard::Output;
use plonge_engine::{Error, Result, rank};
use serde::{Deserialize, Serialize};

use crate::TablesRun;
use crate::model::map_rows;
use crate::original::Original;
use crate::world::World;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Candidate {
    pub name: String,
    /// The chance that this is the value, calibrated on the validation rows.
    pub confidence: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Completion {
    /// From 1, in its table or its file.
    pub row: u32,
    /// The row's primary key, as far as it has one.
    pub key: String,
    /// Best first.
    pub answers: Vec<Candidate>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Filling {
    /// With this delimiter.
    Sheet(u8),
    Sqlite,
}

const ENDINGS: [(&str, Filling); 9] = [
    ("csv", Filling::Sheet(b',')),
    ("tsv", Filling::Sheet(b'\t')),
    ("tab", Filling::Sheet(b'\t')),
    ("txt", Filling::Sheet(b'\t')),
    ("psv", Filling::Sheet(b'|')),
    ("sqlite", Filling::Sqlite),
    ("sqlite3", Filling::Sqlite),
    ("db", Filling::Sqlite),
    ("db3", Filling::Sqlite),
];

impl<M> TablesRun<M> {
    /// The values that can fill a blank.
    pub fn candidates(&self) -> Vocabulary<'_> {
        Vocabulary::new("candidate", &self.world.problem.candidates)
    }

    /// `first` is the row that counts as 1.
    fn complete(&self, world: &World, rows: &[u32], first: u32, wanted: &Wanted) -> Result<Vec<Completion>> {
        let names = &world.problem.candidates;
        let allowed = wanted.candidate_ids(self.candidates())?;
        map_rows(&self.model, world, rows, |row, signals| {
            let all = self.blend.log_chances(&signals);
            let best = rank::best(allowed.iter().map(|&id| (id, all[id as usize].into())).collect(), wanted.top)?;
            let confidence = self.blend.confidence(&all);
            let answers = best
                .into_iter()
                .map(|(id, log)| Candidate { name: names.name(id).into(), confidence: confidence(log as f32) })
                .collect();
            Ok(Completion { row: row - first + 1, key: world.key(row), answers })
        })
    }

    /// The best candidates for each blank cell of the target.
    pub fn fill_blanks(&self, wanted: &Wanted) -> Result<Vec<Completion>> {
        let problem = &self.world.problem;
        let is_blank = |&row: &u32| problem.target_text(row).is_none();
        self.complete(&self.world, &(0..problem.table().rows()).filter(is_blank).collect::<Vec<_>>(), 0, wanted)
    }

    /// The same for new rows of the target's table. A column that they lack is blank, and the rows that refer to their
    /// keys are their context.
    pub fn fill_rows(&self, rows: &Table, wanted: &Wanted) -> Result<Vec<Completion>> {
        let first = self.world.problem.table().rows();
        self.complete(
            &self.world.with_rows(&self.original().masked(rows)?)?,
            &(first..first + rows.rows()).collect::<Vec<_>>(),
            first,
            wanted,
        )
    }

    fn original(&self) -> Original<'_> {
        Original { config: &self.config, problem: &self.world.problem }
    }

    /// What `out` is to be. An ending that names no format gives a copy of a SQLite file.
    fn filling(&self, out: &Output, has_new_rows: bool) -> Result<Filling> {
        let filling =
            out.format(&ENDINGS)?.unwrap_or(if out.is_standard() { Filling::Sheet(b',') } else { Filling::Sqlite });
        let source = self.original();
        if filling == Filling::Sqlite && (has_new_rows || !is_sqlite(source.path())) {
            return Err(Error::usage(
                "only the blanks of a SQLite file that is still in its place can go into a copy of it; end --out in .csv",
            ));
        }
        Ok(filling)
    }

    /// Refuses an `out` that [`TablesRun::write_filled`] would, before the work of filling.
    pub fn check_output(&self, out: &Output, has_new_rows: bool) -> Result<()> {
        self.filling(out, has_new_rows).map(drop)
    }

    /// Writes the target's table, or else `new` rows, with the blanks filled: as CSV or TSV, or as a copy of the
    /// SQLite file, by the ending of `out`. Every other cell is copied from the user's own file.
    pub fn write_filled(&self, new: Option<&Sheet>, completions: &[Completion], out: &Output) -> Result<()> {
        let filling = self.filling(out, new.is_some())?;
        let source = self.original();
        let sheet = match new {
            Some(new) => new,
            None => &source.sheet()?,
        };
        if let Filling::Sheet(delimiter) = filling {
            return self.write_sheet(sheet, completions, delimiter, out);
        }
        let filled = completions.iter().map(|Completion { row, answers, .. }| Filled {
            row: row - 1,
            candidates: answers.iter().map(|answer| (answer.name.as_str(), answer.confidence)).collect(),
        });
        let filled: Vec<_> = filled.collect();
        let target = self.world.problem.target().column;
        out.make_database(|path| Ok(copy_filled(source.path(), &sheet.table, target, &filled, path)?))
    }

    fn write_sheet(&self, sheet: &Sheet, completions: &[Completion], delimiter: u8, out: &Output) -> Result<()> {
        let problem = &self.world.problem;
        let name = &problem.database[problem.target()].name;
        let mut header: Vec<String> = sheet.written.iter().map(|column| column.name.clone()).collect();
        let target = sheet.table.column(name).unwrap_or_else(|| {
            header.push(name.clone());
            header.len() - 1
        });
        let width = header.len();
        let top = completions.first().map_or(1, |completion| completion.answers.len());
        header.push(format!("{name}_confidence"));
        header.extend((2..=top).flat_map(|rank| [format!("{name}_{rank}"), format!("{name}_{rank}_confidence")]));

        // A new row may have a target of its own, which stays.
        let is_blank = |row: u32| {
            let cell = sheet.table.columns.get(target).and_then(|column| column.text(row - 1));
            cell.is_none_or(|cell| is_blank_mark(cell) && problem.candidates.id(cell).is_none())
        };
        let full_width = header.len();
        let mut completions = completions.iter().peekable();
        let rows = sheet.written_rows().zip(1..).map(|(written, row)| {
            let mut cells: Vec<String> = written.into_iter().map(str::to_owned).collect();
            cells.resize(width, String::new());
            if let Some(completion) = completions.next_if(|completion| completion.row == row)
                && is_blank(row)
            {
                for Candidate { name, confidence } in &completion.answers {
                    cells.extend([name.clone(), format!("{confidence:.4}")]);
                }
                cells[target] = cells.remove(width);
            }
            cells.resize(full_width, String::new());
            cells
        });
        out.write(|out| write_sheet(out, delimiter, [header].into_iter().chain(rows)))
    }
}
