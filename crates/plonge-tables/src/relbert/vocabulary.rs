//! Which vector stands for what, and sequences of cells as sums of those vectors.
//!
//! Each column has its own block of one table, so the same token has another vector in each column.

use std::ops::Range;

use burn::tensor::Tensor;
use foldhash::HashMap;
use plonge_data::tables::ColumnId;
use plonge_data::{Names, Random};
use plonge_engine::ops::{Pattern, Sequences, listed_sums};
use plonge_engine::table::{Distinct, Table};
use plonge_engine::tape::Tape;
use plonge_engine::upload::Upload;
use rand::RngExt;

use crate::scope::{Scope, Slot};
use crate::tokens::Cell;
use crate::world::{Surroundings, World};

#[derive(Clone, Default)]
struct Block {
    /// The rows of whole cells and of parts, by token.
    rows: [HashMap<u32, u32>; 2],
    wholes: Range<u32>,
    /// The row that says which column this is.
    identity: u32,
}

/// The first rows of the table. The tokens follow, then the columns, then the paths.
#[derive(Clone, Copy)]
pub(super) enum Special {
    Class,
    Mask,
    /// Stands for each candidate that training never saw.
    Unseen,
}
const SPECIALS: u32 = 3;

pub(crate) struct Vocabulary {
    blocks: Vec<Vec<Block>>,
    /// The column and the token of each row that has one.
    tokens: Vec<(ColumnId, u32, bool)>,
    first_path: u32,
    /// Paths of the second row of a pair begin this much later.
    second_paths: u32,
    pub len: usize,
}

impl Vocabulary {
    pub fn new(world: &World, min_count: u32) -> Self {
        let database = &world.problem.database;
        let mut tokens = Vec::new();
        let mut blocks = vec![Vec::new(); database.tables.len()];
        for id in database.columns() {
            let mut block = Block::default();
            let counts = database[id].counts();
            for is_part in [false, true] {
                let mut totals = std::collections::BTreeMap::new();
                for (&count, value) in counts.iter().zip(0..) {
                    let Cell { whole, parts } = world.tokens.of(id, value);
                    if is_part { parts } else { whole }
                        .iter()
                        .for_each(|&token| *totals.entry(token).or_insert(0) += count);
                }
                let start = SPECIALS + tokens.len() as u32;
                for (token, _) in
                    totals.into_iter().filter(|&(_, total)| total >= min_count || Some(id) == world.problem.target)
                {
                    block.rows[usize::from(is_part)].insert(token, SPECIALS + tokens.len() as u32);
                    tokens.push((id, token, is_part));
                }
                block.wholes = if is_part { block.wholes } else { start..SPECIALS + tokens.len() as u32 };
            }
            blocks[id.table].push(block);
        }
        let identities = SPECIALS + tokens.len() as u32..;
        blocks.iter_mut().flatten().zip(identities.clone()).for_each(|(block, row)| block.identity = row);
        let first_path = identities.start + database.columns().count() as u32;
        let second_paths = world.scope.paths() as u32;
        let len = (first_path + second_paths) as usize + world.candidate_scope.as_ref().map_or(1, Scope::paths);
        Self { blocks, tokens, first_path, second_paths, len }
    }

    fn block(&self, id: ColumnId) -> &Block {
        &self.blocks[id.table][id.column]
    }

    /// The rows that a masked cell of this column is one of.
    pub fn wholes(&self, id: ColumnId) -> Range<u32> {
        self.block(id).wholes.clone()
    }

    pub fn whole(&self, id: ColumnId, token: u32) -> Option<u32> {
        self.block(id).rows[0].get(&token).copied()
    }

    pub fn rows<'a>(&'a self, id: ColumnId, cell: Cell<'a>) -> impl Iterator<Item = u32> + 'a {
        let known = |(tokens, rows): (&'a [u32], &'a HashMap<u32, u32>)| {
            tokens.iter().filter_map(|token| rows.get(token).copied())
        };
        [cell.whole, cell.parts].into_iter().zip(&self.block(id).rows).flat_map(known)
    }

    /// `TABLE.COLUMN=value` for each whole cell, `TABLE.COLUMN~word` for each part, and their rows.
    pub fn names(&self, world: &World) -> (Names, Range<u32>) {
        let mut names = Names::default();
        for &(id, token, is_part) in &self.tokens {
            let column = world.problem.database.name(id);
            let text = world.tokens.lexicon.name(token);
            let is_key = world.problem.database[id].kind == plonge_data::tables::Kind::Key;
            let value = text
                .split_once('=')
                .filter(|_| is_key)
                .map_or(text.trim_start_matches(&format!("{column} in ")), |(_, value)| value);
            names.intern(&format!("{column}{}{value}", if is_part { '~' } else { '=' }));
        }
        (names, SPECIALS..SPECIALS + self.tokens.len() as u32)
    }
}

/// Vectors that are weighted sums of rows of the table.
pub(super) struct Sums<'a> {
    vocabulary: &'a Vocabulary,
    distinct: Distinct,
    pattern: Pattern,
    weights: Vec<f32>,
    count: u32,
    /// Those that have been ended, with the one vector of each whose output is wanted.
    pub sequences: Vec<Sequences>,
    pub read: Vec<u32>,
    /// The share of context cells to hide, and what decides which.
    pub hiding: Option<(f64, Random)>,
}

impl<'a> Sums<'a> {
    pub fn new(vocabulary: &'a Vocabulary) -> Self {
        Self {
            vocabulary,
            distinct: Distinct::default(),
            pattern: Pattern::default(),
            weights: Vec::new(),
            count: 0,
            sequences: Vec::new(),
            read: Vec::new(),
            hiding: None,
        }
    }

    /// Adds `rows` to the open vector, so that together they are about as long as one.
    pub fn add(&mut self, rows: impl IntoIterator<Item = u32>) {
        self.pattern.extend(rows.into_iter().map(|row| self.distinct.place(row)));
        self.weights.resize(self.pattern.len(), ((self.pattern.len() - self.weights.len()) as f32).sqrt().recip());
    }

    pub fn close(&mut self) {
        self.pattern.close(self.count);
        self.count += 1;
    }

    pub fn special(&mut self, special: Special) {
        self.add([special as u32]);
        self.close();
    }

    /// A cell with the given vectors, of the first row of a pair or of the second.
    pub fn cell(&mut self, slot: Slot, is_second: bool, rows: impl IntoIterator<Item = u32>) {
        let Vocabulary { first_path, second_paths, .. } = *self.vocabulary;
        self.add(rows);
        self.add([
            self.vocabulary.block(slot.column).identity,
            first_path + u32::from(is_second) * second_paths + slot.path as u32,
        ]);
        self.close();
    }

    /// A cell for each of `slots`. That of the column `masked` shows only that it is masked.
    pub fn cells(&mut self, around: &Surroundings<'_>, slots: &[Slot], is_second: bool, masked: Option<ColumnId>) {
        let vocabulary = self.vocabulary;
        for &slot in slots {
            if Some(slot.column) == masked {
                self.cell(slot, is_second, [Special::Mask as u32]);
            } else if self.hiding.as_mut().is_some_and(|(share, random)| random.random_bool(*share)) {
                self.cell(slot, is_second, []);
            } else {
                self.cell(slot, is_second, around.cells(slot).flat_map(|cell| vocabulary.rows(slot.column, cell)));
            }
        }
    }

    /// The vectors since the last call are `count` sequences, each of which is read at this `place`.
    pub fn end_sequences(&mut self, count: usize, place: usize) {
        let first: usize = self.sequences.iter().map(|earlier| earlier.count * earlier.length).sum();
        let length = (self.count as usize - first) / count;
        self.read.extend((0..count).map(|sequence| (first + sequence * length + place) as u32));
        self.sequences.push(Sequences { count, length });
    }

    pub fn of(self, table: &Table, tape: &mut Tape) -> Tensor<2> {
        let upload = Upload::beside(table).ids([self.distinct.rows()]);
        if self.read.is_empty() { upload } else { upload.selection(&self.read, self.count as usize) }.send();
        listed_sums(tape.rows(table, self.distinct.rows()), self.count as usize, self.pattern, self.weights)
    }
}
