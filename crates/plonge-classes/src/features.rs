//! A row of numbers for each entity, of length 1 or all zero.

use plonge_data::Lists;
use plonge_data::graph::{Graph, iri};
use plonge_engine::host::{Host, HostTensor};
use plonge_engine::ops::simd;
use plonge_engine::vectors::Vectors;
use plonge_linear::Matrix;
use plonge_words::WordSpace;
use rayon::prelude::*;

pub(crate) enum Features {
    Dense(Matrix),
    /// The places of a row's equal numbers, and how many places there are.
    Sets(Lists, usize),
}

/// The mean vector of the known words of `text`, which may be `written_so` or `WrittenSo`.
pub(crate) fn mean_word(text: &str, words: &WordSpace) -> Option<Vec<f32>> {
    let known = plonge_data::name_words(text).into_iter().filter_map(|word| words.words.find(&word));
    Some(words.values.select(known)).filter(|rows| rows.height() > 0).map(|rows| rows.mean())
}

impl Features {
    /// Marks as untrained each entity that `vectors` lacks.
    pub fn of_vectors(graph: &Graph, vectors: Vectors<'_>, trained: &mut [bool]) -> Self {
        let values = Host::<f32>::of(vectors.values.clone());
        let mut rows = Matrix::zeros(graph.entities.len(), values.width());
        rows.par_rows_mut().zip(trained).enumerate().for_each(|(entity, (row, trained))| {
            match vectors.names.id(graph.entities.name(entity as u32)).filter(|&id| (id as usize) < vectors.count) {
                Some(id) => row.copy_from_slice(values.row(id)),
                None => *trained = false,
            }
        });
        Self::Dense(rows.unit_rows())
    }

    pub fn of_adjacency(graph: &Graph) -> Self {
        let mut places = foldhash::HashMap::default();
        let pairs = graph.train.iter().map(|fact| {
            let next = places.len() as u32;
            [fact.head, *places.entry([fact.relation, fact.tail]).or_insert(next)]
        });
        Self::Sets(Lists::from_pairs(graph.entities.len(), pairs.collect()), places.len())
    }

    pub fn of_labels(graph: &Graph, words: &WordSpace) -> Self {
        let labels = graph.labels();
        let mut rows = Matrix::zeros(graph.entities.len(), words.values.width());
        rows.par_rows_mut().enumerate().for_each(|(entity, row)| {
            let name = graph.entities.name(entity as u32);
            let of_label = labels.get(name).and_then(|label| mean_word(label, words));
            if let Some(mean) = of_label.or_else(|| mean_word(iri::local_name(name), words)) {
                row.copy_from_slice(&mean);
            }
        });
        Self::Dense(rows.unit_rows())
    }

    pub fn width(&self) -> usize {
        match self {
            Self::Dense(rows) => rows.width(),
            Self::Sets(_, width) => *width,
        }
    }

    pub fn is_blank(&self, row: u32) -> bool {
        self.similarity(row, row) == 0.0
    }

    /// The cosine, or Jaccard's index.
    #[inline(always)]
    pub fn similarity(&self, a: u32, b: u32) -> f32 {
        match self {
            Self::Dense(rows) => simd::dot(rows.row(a), rows.row(b)),
            Self::Sets(sets, _) => {
                let shared = sets.of(b).iter().filter(|&&place| sets.contains(a, place)).count();
                shared as f32 / (sets.of(a).len() + sets.of(b).len() - shared).max(1) as f32
            }
        }
    }

    #[inline(always)]
    pub fn dot(&self, row: u32, weights: &[f32]) -> f32 {
        match self {
            Self::Dense(rows) => simd::dot(rows.row(row), weights),
            Self::Sets(sets, _) => {
                sets.of(row).iter().map(|&place| weights[place as usize]).sum::<f32>() * height(sets.of(row))
            }
        }
    }

    #[inline(always)]
    pub fn add(&self, row: u32, factor: f32, weights: &mut [f32]) {
        match self {
            Self::Dense(rows) => simd::add_scaled(weights, factor, rows.row(row)),
            Self::Sets(sets, _) => {
                let term = factor * height(sets.of(row));
                sets.of(row).iter().for_each(|&place| weights[place as usize] += term);
            }
        }
    }
}

fn height(places: &[u32]) -> f32 {
    (places.len().max(1) as f32).sqrt().recip()
}
