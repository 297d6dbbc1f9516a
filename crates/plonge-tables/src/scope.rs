//! The bounded context of a row: its own columns, and those of rows a few foreign keys away.
//! The rows are found when they are needed, so no joined table is ever built.

use plonge_data::tables::{BLANK, ColumnId, Database, Kind};

use crate::Problem;
use crate::config::Context;
use crate::joins::Joins;

/// One link further than an earlier path.
#[derive(Clone, Copy, Debug)]
struct Step {
    from: usize,
    link: usize,
    to_parent: bool,
}

#[derive(Clone, Copy, Debug)]
struct Path {
    /// None for the row itself.
    step: Option<Step>,
    table: usize,
    depth: usize,
    /// Whether it may bring several rows.
    fans_out: bool,
}

/// A column, as one path reaches it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Slot {
    pub path: usize,
    pub column: ColumnId,
}

#[derive(Clone, Debug)]
pub(crate) struct Scope {
    paths: Vec<Path>,
    pub slots: Vec<Slot>,
    /// Those of them that the encoder reads.
    pub encoded: Vec<Slot>,
    most_rows: usize,
}

impl Scope {
    /// Never holds the target, never follows its link, and holds no key that only names its own row.
    ///
    /// A path fans out at most once. It goes to no table that a shorter path reaches, and passing
    /// through a table of pairs to its other parent counts as one step.
    pub fn new(problem: &Problem, table: usize, depth: usize, context: &Context) -> Self {
        let database = &problem.database;
        let mut paths = vec![Path { step: None, table, depth: 0, fans_out: false }];
        let mut from = 0;
        while let Some(&path) = paths.get(from).filter(|_| paths.len() < context.columns) {
            let is_passing = path.step.is_some_and(|step| !step.to_parent);
            for (link, to_parent) in (0..database.links.len()).flat_map(|link| [(link, true), (link, false)]) {
                let ends = [database.links[link].parent, database.links[link].child];
                let next = ends[usize::from(!to_parent)];
                let is_back = path.step.is_some_and(|step| step.link == link);
                let is_known = from > 0 && paths.iter().any(|other| other.table == next && other.depth <= path.depth);
                let is_allowed =
                    path.depth < depth + usize::from(is_passing && to_parent) && (to_parent || !path.fans_out);
                if ends[usize::from(to_parent)] == path.table
                    && is_allowed
                    && !is_back
                    && !is_known
                    && Some(link) != problem.link
                    && database.tables[next].rows() > 0
                {
                    paths.push(Path {
                        step: Some(Step { from, link, to_parent }),
                        table: next,
                        depth: path.depth + 1,
                        fans_out: path.fans_out || !to_parent,
                    });
                }
            }
            from += 1;
        }
        let informs = |&Slot { path, column: id }: &Slot| {
            let links_by = |link: usize| {
                database.links[link].child == id.table && database.links[link].columns.contains(&id.column)
            };
            let came_by = paths[path].step.is_some_and(|step| !step.to_parent && links_by(step.link));
            let recurs = database[id].values.len() < database[id].cells.iter().filter(|&&value| value != BLANK).count();
            let is_own_key = database[id].kind == Kind::Key && !recurs && !(0..database.links.len()).any(links_by);
            database[id].kind != Kind::Ignored && Some(id) != problem.target && !came_by && !is_own_key
        };
        let columns = |(path, &Path { table, .. })| {
            (0..database.tables[table].columns.len())
                .map(move |column| Slot { path, column: ColumnId { table, column } })
        };
        let mut slots: Vec<Slot> = paths.iter().enumerate().flat_map(columns).filter(informs).collect();
        slots.truncate(context.columns.max(slots.partition_point(|slot| slot.path == 0)));
        paths.truncate(slots.last().map_or(1, |slot| slot.path + 1));
        let encoded = slots.iter().copied().filter(|slot| !problem.unread.contains(&slot.column)).collect();
        Self { paths, slots, encoded, most_rows: context.rows }
    }

    pub fn paths(&self) -> usize {
        self.paths.len()
    }

    pub fn fans_out(&self, slot: Slot) -> bool {
        self.paths[slot.path].fans_out
    }

    /// For each path, the rows that it reaches from `row`.
    pub fn rows(&self, joins: &Joins, row: u32) -> Vec<Vec<u32>> {
        let mut reached = vec![vec![row]];
        for Step { from, link, to_parent } in self.paths.iter().filter_map(|path| path.step) {
            let children = |&row: &u32| {
                let all = joins.children(link, row);
                all.iter().copied().step_by(all.len().div_ceil(self.most_rows).max(1))
            };
            reached.push(match to_parent {
                true => reached[from].iter().map(|&row| joins.parent(link, row)).filter(|&row| row != BLANK).collect(),
                false => reached[from].iter().flat_map(children).collect(),
            });
        }
        reached
    }

    /// The column's name, after the tables on the way to it.
    pub fn name(&self, database: &Database, slot: Slot) -> String {
        let on_the_way = std::iter::successors(self.paths[slot.path].step, |step| self.paths[step.from].step)
            .filter(|step| step.from > 0);
        on_the_way.fold(database.name(slot.column), |name, step| {
            format!("{} > {name}", database.tables[self.paths[step.from].table].name)
        })
    }
}
