//! A database with a column to predict. Its held-out cells are taken out of the database itself, so
//! that nothing that is derived from it can see them.

use std::path::Path;

use foldhash::HashSet;
use plonge_data::rows::Format;
use plonge_data::tables::{BLANK, ColumnId, Database, DatabaseBuilder, Kind, Link, Table, plain_key, read_table};
use plonge_data::tensor_file::{self, Entry, TensorFile};
use plonge_data::{Names, Seed, Store, files, layout};
use plonge_engine::{Error, Result};
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use crate::config::{self, Config, Data};
use crate::source;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Problem {
    pub database: Database,
    /// None until `data.target` is set, which `check` does not need.
    pub target: Option<ColumnId>,
    /// The link that the target is the foreign key of.
    pub link: Option<usize>,
    /// The keys that the link refers to, or else the target's values in the training rows.
    pub candidates: Names,
    /// Values that only held-out rows have. No question can get one, and their ids follow those of the candidates.
    #[serde(default)]
    pub unseen: Names,
    /// Format 1 lists those among the candidates, after this many.
    #[serde(default, skip_serializing)]
    known_candidates: Option<usize>,
    /// Ignored keys and the columns that refer to them, which hold numbers in place of their values.
    #[serde(default)]
    pub masked: Vec<ColumnId>,
    /// Columns of wide tables that RelBERT's encoder does not read.
    #[serde(default)]
    pub unread: Vec<ColumnId>,
    /// Cells of the target that name no row, and so are in no split.
    pub dangling: Vec<(u32, String)>,
    /// For each row of the target's table, its value or `BLANK`, and its group.
    #[serde(skip)]
    pub answers: Vec<u32>,
    #[serde(skip)]
    pub groups: Vec<u32>,
    #[serde(skip)]
    pub train: Vec<u32>,
    #[serde(skip)]
    pub valid: Vec<u32>,
    #[serde(skip)]
    pub test: Vec<u32>,
}

const LISTS: [&str; 5] = ["answers", "groups", "train", "valid", "test"];

fn uses(link: &Link, id: ColumnId) -> [bool; 2] {
    [(link.child, &link.columns), (link.parent, &link.keys)]
        .map(|(table, columns)| table == id.table && columns.contains(&id.column))
}

impl Problem {
    pub(crate) fn read(config: &Config, given: Option<DatabaseBuilder>) -> Result<Self> {
        let data = &config.data;
        let mut database = match given {
            Some(tables) => tables.build(&config.schema)?,
            None => source::database(config, &data.format())?,
        };
        let target = (!data.target.is_empty()).then(|| database.find(&data.target)).transpose()?;
        let group_by = data.group_by.as_ref().map(|name| database.find(name)).transpose()?;
        let groups = target.map(|target| groups(&database, target, group_by)).transpose()?.unwrap_or_default();
        for name in &data.ignore {
            let id = database.find(name)?;
            database[id].kind = Kind::Ignored;
            database.links.retain(|link| Some(id) == target || !uses(link, id)[0]);
        }
        let [answers, train, valid, test] = Default::default();
        let (candidates, dangling) = Default::default();
        let mut problem = Self {
            database,
            target,
            link: None,
            candidates,
            unseen: Names::default(),
            known_candidates: None,
            masked: Vec::new(),
            unread: Vec::new(),
            dangling,
            answers,
            groups,
            train,
            valid,
            test,
        };
        if let Some(target) = target {
            problem.isolate(target);
            if config.model == config::Kind::RelBertJ && problem.link.is_none() {
                return Err(Error::usage(format!(
                    "data.target: {} is no foreign key; use --model relbert-a, or declare it in schema.links",
                    data.target
                )));
            }
            problem.split(data, group_by, Seed(config.seed))?;
            problem.hide(target)?;
            problem.forget_unused()?;
        }
        Ok(problem)
    }

    /// Keeps the target's own link, and drops each other link that would state its value.
    fn isolate(&mut self, target: ColumnId) {
        let database = &mut self.database;
        let own = database.links.iter().find(|link| link.columns.len() == 1 && uses(link, target)[0]).cloned();
        for link in database
            .links
            .extract_if(.., |link| Some(&*link) != own.as_ref() && uses(link, target) != [false; 2])
            .collect::<Vec<_>>()
        {
            let copy = link.keys.iter().position(|&key| link.parent == target.table && key == target.column);
            if let Some(i) = copy {
                database[ColumnId { table: link.child, column: link.columns[i] }].kind = Kind::Ignored;
            }
        }
        self.link = database.links.iter().position(|link| Some(link) == own.as_ref());
        database[target].kind = if own.is_some() { Kind::Key } else { Kind::Category };
        database[target].notation = Default::default();
    }

    pub(crate) fn target(&self) -> ColumnId {
        self.target.expect("a run has a target")
    }

    pub(crate) fn table(&self) -> &Table {
        &self.database.tables[self.target().table]
    }

    /// What the target holds in `row`, whether or not that is held out.
    pub(crate) fn target_text(&self, row: u32) -> Option<&str> {
        let dangling = self.dangling.binary_search_by_key(&row, |&(row, _)| row);
        match self.answers[row as usize] {
            BLANK => dangling.ok().map(|place| self.dangling[place].1.as_str()),
            answer => Some(match answer.checked_sub(self.candidates.len() as u32) {
                Some(unseen) => self.unseen.name(unseen),
                None => self.candidates.name(answer),
            }),
        }
    }

    /// The column that the target refers to.
    pub(crate) fn referred(&self) -> Option<ColumnId> {
        self.link
            .map(|link| &self.database.links[link])
            .map(|link| ColumnId { table: link.parent, column: link.keys[0] })
    }

    /// Whole groups go to the test until it has its share of the rows, then to validation.
    fn split(&mut self, data: &Data, group_by: Option<ColumnId>, seed: Seed) -> Result<()> {
        let table = self.table();
        let target = &self.database[self.target()];
        let rows = 0..table.rows();
        let listed =
            |path: &Option<String>| path.as_ref().map(|path| listed_rows(table, path, data, group_by)).transpose();
        let mut places = vec![2; rows.len()];
        if let [test, valid] = [listed(&data.test)?, listed(&data.valid)?]
            && (test.is_some() || valid.is_some())
        {
            // A row in both files is a test row.
            for (place, rows) in [(1, valid), (0, test)] {
                for row in rows.unwrap_or_default() {
                    places[self.groups[row as usize] as usize] = place;
                }
            }
        } else {
            let mut sizes = vec![0; rows.len()];
            rows.clone()
                .filter(|&row| target.text(row).is_some())
                .for_each(|row| sizes[self.groups[row as usize] as usize] += 1);
            let mut order: Vec<usize> = (0..sizes.len()).collect();
            let each = (data.hold_out / 2.0 * sizes.iter().sum::<usize>() as f64) as usize;
            order.shuffle(&mut seed.named("split").random());
            let mut filled = [0; 2];
            for group in order {
                if let Some(place) =
                    filled.iter().position(|&rows| rows + sizes[group] <= each + each / 10 && rows < each)
                {
                    places[group] = place;
                    filled[place] += sizes[group];
                }
            }
        }
        let of = |place| {
            rows.clone()
                .filter(|&row| target.text(row).is_some() && places[self.groups[row as usize] as usize] == place)
                .collect()
        };
        [self.test, self.valid, self.train] = [0, 1, 2].map(of);
        Ok(())
    }

    fn hide(&mut self, target: ColumnId) -> Result<()> {
        let whole = self.database[target].clone();
        let mut candidates = Names::default();
        let keys = self.referred().map(|keys| &self.database[keys].values);
        match keys {
            Some(keys) => keys.iter().for_each(|key| _ = candidates.intern(plain_key(key))),
            None => self
                .train
                .iter()
                .filter_map(|&row| whole.text(row))
                .for_each(|value| _ = candidates.intern(plain_key(value))),
        }

        for row in 0..whole.cells.len() as u32 {
            let text = whole.text(row).map(plain_key);
            let answer = text.and_then(|text| {
                candidates
                    .id(text)
                    .or_else(|| keys.is_none().then(|| candidates.len() as u32 + self.unseen.intern(text)))
            });
            self.answers.push(answer.unwrap_or(BLANK));
            self.dangling.extend(whole.text(row).filter(|_| answer.is_none()).map(|text| (row, text.into())));
        }
        [&mut self.train, &mut self.valid, &mut self.test]
            .into_iter()
            .for_each(|rows| rows.retain(|&row| self.answers[row as usize] != BLANK));
        self.database[target] = whole.filtered(|row, _| self.train.binary_search(&row).is_ok());
        self.candidates = candidates;
        let name = self.database.name(target);
        let values = self.database[target].values.len();
        if values < 2 {
            return Err(Error::usage(format!(
                "data.target: the training rows of {name} have {values} different values; choose a column with at least two, or lower data.hold_out"
            )));
        }
        Ok(())
    }

    fn lists(&self) -> [&Vec<u32>; 5] {
        [&self.answers, &self.groups, &self.train, &self.valid, &self.test]
    }

    /// Whether every id of a loaded problem names something.
    fn is_whole(&self) -> bool {
        let Some(target) = self.target.filter(|&target| self.database.has(target)) else { return false };
        let rows = self.table().rows() as usize;
        let candidates = self.candidates.len();
        let is_own = |link: usize| self.database.links.get(link).is_some_and(|link| uses(link, target)[0]);
        let has_answer = |&row: &u32| self.answers.get(row as usize).is_some_and(|&answer| answer != BLANK);
        let has_rows = || {
            let keys =
                self.referred().map(|keys| self.database[keys].values.iter().map(plain_key).collect::<HashSet<_>>());
            keys.is_none_or(|keys| self.candidates.iter().all(|candidate| keys.contains(candidate)))
        };
        self.link.is_none_or(is_own)
            && has_rows()
            && [&self.answers, &self.groups].iter().all(|list| list.len() == rows)
            && self.answers.iter().all(|&answer| answer == BLANK || (answer as usize) < candidates + self.unseen.len())
            && (self.link.is_none() || self.unseen.is_empty())
            && self.masked.iter().chain(&self.unread).all(|&id| self.database.has(id))
            && self.train.iter().chain(&self.valid).chain(&self.test).all(has_answer)
            && !self.train.is_empty()
            && self.train.iter().all(|&row| (self.answers[row as usize] as usize) < candidates)
    }
}

impl Problem {
    pub(crate) const FILES: [&str; 2] = [layout::SPLITS, layout::SUMMARY];

    pub(crate) fn save(&self, store: &Store) -> Result<()> {
        let lists = LISTS.into_iter().zip(self.lists()).map(|(name, list)| Entry::new(name, list, 1));
        tensor_file::write(store, layout::SPLITS, self.database.entries().chain(lists).collect(), None)?;
        Ok(store.write_json(layout::SUMMARY, self)?)
    }

    pub(crate) fn load(store: &Store) -> Result<Self> {
        let mut problem: Self = store.read_json(layout::SUMMARY)?;
        let file = TensorFile::open(store, layout::SPLITS)?;
        problem.database.load_cells(&file)?;
        if let Some(known) = problem.known_candidates.take() {
            problem.unseen = problem.candidates.iter().skip(known).collect();
            problem.candidates = problem.candidates.iter().take(known).collect();
        }
        let Self { answers, groups, train, valid, test, .. } = &mut problem;
        for (name, list) in LISTS.into_iter().zip([answers, groups, train, valid, test]) {
            *list = file.read::<u32, u32>(name)?;
        }
        if problem.is_whole() {
            Ok(problem)
        } else {
            Err(files::damaged(file.path(), format!("it does not match {}", layout::SUMMARY)).into())
        }
    }
}

/// For each row of the target's table, the first row of its group.
fn groups(database: &Database, target: ColumnId, by: Option<ColumnId>) -> Result<Vec<u32>> {
    let rows = 0..database.tables[target.table].rows();
    let Some(by) = by else { return Ok(rows.collect()) };
    let link = database.links.iter().find(|link| (link.child, link.parent) == (target.table, by.table));
    let holders = match link {
        _ if by.table == target.table => rows.collect(),
        Some(link) => database.parents(link),
        None => {
            return Err(Error::usage(
                "data.group_by: must be a column of the target's table, or of a table that it refers to",
            ));
        }
    };
    let mut firsts = vec![BLANK; database[by].values.len()];
    let group = |(holder, row): (u32, u32)| match database[by]
        .cells
        .get(holder as usize)
        .and_then(|&value| firsts.get_mut(value as usize))
    {
        Some(first) => {
            *first = row.min(*first);
            *first
        }
        None => row,
    };
    Ok(holders.into_iter().zip(0..).map(group).collect())
}

/// The rows that a split file names: by the columns that its header has, or else by their key.
fn listed_rows(table: &Table, path: &str, data: &Data, group_by: Option<ColumnId>) -> Result<Vec<u32>> {
    let file = read_table(&Path::new(path).into(), &Format { header: Some(true), ..data.format() })?;
    let own: Vec<usize> = (0..file.columns.len()).collect();
    let mut keys: Vec<String> = (0..file.rows()).filter_map(|row| file.key(&own, row)).collect();
    let columns = match file.columns.iter().map(|column| table.column(&column.name)).collect::<Option<Vec<_>>>() {
        Some(columns) => columns,
        None if table.primary_key.len() == own.len() && group_by.is_none() => {
            keys.push(file.columns.iter().map(|column| plain_key(&column.name)).collect::<Vec<_>>().join("\u{1f}"));
            table.primary_key.clone()
        }
        None => {
            return Err(plonge_data::Error::at_line(
                path,
                1,
                format!("the header must name columns of {}, such as its key", table.name),
            )
            .into());
        }
    };
    let wanted: HashSet<&String> = keys.iter().collect();
    let mut found: HashSet<String> = HashSet::default();
    let is_listed =
        |row: &u32| table.key(&columns, *row).filter(|key| wanted.contains(key)).map(|key| found.insert(key)).is_some();
    let rows = (0..table.rows()).filter(is_listed).collect();
    let problem = match keys.iter().find(|&key| !found.contains(key)) {
        Some(key) => format!("no row of {} has {:?}; correct or remove it", table.name, key.replace('\u{1f}', ",")),
        None if keys.len() < file.rows() as usize => {
            "a row has an empty cell; list only columns that name a row, such as the key".into()
        }
        None => return Ok(rows),
    };
    Err(plonge_data::Error::in_file(path, problem).into())
}
