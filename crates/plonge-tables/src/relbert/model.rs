//! RelBERT's weights, and its three scores: of a masked cell, of a next row, and of matches.

use burn::module::Module;
use burn::tensor::Tensor;
use plonge_data::tables::ColumnId;
use plonge_engine::host::matrix;
use plonge_engine::ops::{Attention, Dropout, Pairing, dots};
use plonge_engine::table::{Init, Rows, Table};
use plonge_engine::tape::Tape;

use super::encoder::{Encoder, Linear, Pass};
use super::matches::{Index, Matches};
use super::vocabulary::{Special, Sums, Vocabulary};
use crate::config::{self, Config};
use crate::scope::{Scope, Slot};
use crate::world::World;

/// The standard deviation of the starting vectors.
pub(super) const SCALE: f64 = 0.1;

#[derive(Module, Debug)]
pub(crate) struct RelBert {
    pub values: Table,
    pub encoder: Encoder,
    pub next_row: Linear,
    /// One row, with a weight for each feature.
    pub matches: Table,
}

/// What RelBERT derives from a world, and training does not change.
pub(crate) struct Layout {
    pub config: config::RelBert,
    pub vocabulary: Vocabulary,
    pub matches: Matches,
    /// For each table, its own columns.
    pub own: Vec<Scope>,
}

impl Layout {
    pub fn new(world: &World, config: &Config) -> Self {
        let own = (0..world.problem.database.tables.len())
            .map(|table| Scope::new(&world.problem, table, 0, &config.context))
            .collect();
        let config = config.relbert.clone().expect("the model is RelBERT");
        let (vocabulary, matches) = rayon::join(|| Vocabulary::new(world, config.min_count), || Matches::new(world));
        Self { config, vocabulary, matches, own }
    }
}

impl RelBert {
    pub fn new(layout: &Layout, dim: usize, init: &mut Init) -> Self {
        Self {
            values: init.normal(layout.vocabulary.len, dim, SCALE),
            encoder: Encoder::new(dim, layout.config.layers, layout.config.widening, init),
            next_row: Linear::new(dim, 1, 0.1, init),
            matches: init.normal(1, layout.matches.len(), 0.0),
        }
    }
}

/// The first places of a sequence.
#[derive(Clone, Copy)]
pub(super) enum Place {
    Class,
    Target,
}

/// A model at work on a world.
#[derive(Clone, Copy)]
pub(super) struct Scorer<'a> {
    pub model: &'a RelBert,
    pub layout: &'a Layout,
    pub world: &'a World,
    pub dropout: Dropout,
}

impl<'a> Scorer<'a> {
    pub fn sums(self) -> Sums<'a> {
        Sums::new(&self.layout.vocabulary)
    }

    pub fn inputs(self, sums: Sums<'_>, tape: &mut Tape) -> Tensor<2> {
        sums.of(&self.model.values, tape) * (0.5 / SCALE)
    }

    /// The output of each sequence that has been ended.
    pub fn encode(self, sums: Sums<'_>, tape: &mut Tape) -> Tensor<2> {
        let attention =
            Attention { sequences: sums.sequences.clone(), heads: self.layout.config.heads, dropout: self.dropout };
        let read = sums.read.clone();
        self.model.encoder.of(self.inputs(sums, tape), Pass { attention, read: Some(&read) }, tape)
    }

    /// For each row: `[CLS]`, its masked target, and its context.
    pub fn add_questions(self, sums: &mut Sums<'_>, rows: &[u32], read: Place) {
        for &row in rows {
            sums.special(Special::Class);
            sums.cell(Slot { path: 0, column: self.world.problem.target() }, false, [Special::Mask as u32]);
            sums.cells(&self.world.around(&self.world.scope, row), &self.world.scope.encoded, false, None);
        }
        sums.end_sequences(rows.len(), read as usize);
    }

    /// A candidate's vector in the target's column, and the cells of its own row.
    pub fn candidate_vectors(self, candidates: &[u32], tape: &mut Tape) -> Tensor<2> {
        let world = self.world;
        let vocabulary = &self.layout.vocabulary;
        let mut sums = self.sums();
        for &candidate in candidates {
            let trained = world.candidate_tokens[candidate as usize]
                .and_then(|token| vocabulary.whole(world.problem.target(), token));
            sums.add([trained.unwrap_or(Special::Unseen as u32)]);
            if let Some(keys) = world.problem.referred().filter(|_| self.layout.config.candidate_rows) {
                let own = |&Slot { column, .. }: &Slot| {
                    vocabulary.rows(column, world.cell(column, world.candidate_rows[candidate as usize]))
                };
                sums.add(self.layout.own[keys.table].slots.iter().flat_map(own));
            }
            sums.close();
        }
        sums.of(&self.model.values, tape)
    }

    /// `[rows, candidates]`. The output layer is the table of input vectors.
    pub fn masked_target(self, rows: &[u32], candidates: Tensor<2>, tape: &mut Tape) -> Tensor<2> {
        let mut sums = self.sums();
        self.add_questions(&mut sums, rows, Place::Target);
        dots(self.encode(sums, tape), candidates, Pairing::Shared)
    }

    /// What is read of a link's child and of its parent. The columns that state the link are in neither.
    pub fn sides(self, link: usize) -> [(&'a Scope, Vec<Slot>); 2] {
        let is_target = self.world.problem.link == Some(link);
        let link = &self.world.problem.database.links[link];
        let of_parent =
            self.world.candidate_scope.as_ref().filter(|_| is_target).unwrap_or(&self.layout.own[link.parent]);
        [(&self.layout.own[link.child], link.child, &link.columns), (of_parent, link.parent, &link.keys)].map(
            |(scope, table, stating)| {
                let states = |slot: &Slot| stating.iter().any(|&column| slot.column == ColumnId { table, column });
                (scope, scope.encoded.iter().copied().filter(|slot| !states(slot)).collect())
            },
        )
    }

    /// For each pair: `[CLS]`, the child row, and the parent row.
    pub fn add_pairs(self, sums: &mut Sums<'_>, link: usize, pairs: &[[u32; 2]]) {
        let sides = self.sides(link);
        for pair in pairs {
            sums.special(Special::Class);
            for (side, (scope, slots)) in sides.iter().enumerate() {
                sums.cells(&self.world.around(scope, pair[side]), slots, side == 1, None);
            }
        }
        sums.end_sequences(pairs.len(), Place::Class as usize);
    }

    /// `[pairs, 1]`: how likely each child row and parent row of a link belong together.
    pub fn next_row(self, link: usize, pairs: &[[u32; 2]], tape: &mut Tape) -> Tensor<2> {
        let mut sums = self.sums();
        self.add_pairs(&mut sums, link, pairs);
        self.model.next_row.of(self.encode(sums, tape), tape)
    }

    /// `[rows, candidates]`.
    pub fn matches(self, indexes: &[Index], rows: &[u32], candidates: &[u32], tape: &mut Tape) -> Tensor<2> {
        let matches = &self.layout.matches;
        let weights = tape.rows(&self.model.matches, Rows::All);
        let device = weights.device();
        let features = matrix(
            matches.features(self.world, indexes, rows, candidates),
            [matches.len(), rows.len() * candidates.len()],
            &device,
        );
        weights.matmul(features).reshape([rows.len(), candidates.len()])
            + matrix(Matches::offsets(self.world, &indexes[0], candidates), [1, candidates.len()], &device)
    }
}
