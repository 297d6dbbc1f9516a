//! Named vectors: their neighbours, and their export.

use std::path::Path;

use burn::tensor::Tensor;
use plonge_data::{Names, export};
use rayon::prelude::*;
use serde::Serialize;

use crate::host::{Host, with_real};
use crate::report::{Grid, Report, Section, yes_no};
use crate::{Result, rank};

/// Row `i` belongs to name `i`, for the first `count` of each.
pub struct Vectors<'a> {
    /// What the names are, for messages: "entity", "word".
    pub kind: &'static str,
    pub names: &'a Names,
    pub count: usize,
    pub values: Tensor<2>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Neighbour {
    pub name: String,
    /// Higher is nearer.
    pub score: f64,
}

impl Neighbour {
    pub fn report(neighbours: &[Self], score_heading: &str) -> Report {
        let mut grid = Grid::new(["name", score_heading]);
        for neighbour in neighbours {
            grid.push(&neighbour.name, [format!("{:.4}", neighbour.score)]);
        }
        Report::new(&neighbours, vec![Section::Records(grid)])
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Answer {
    pub name: String,
    /// Higher is better. Scores compare only within one question.
    pub score: f64,
    /// Whether this answer was trained on.
    pub known: bool,
}

impl Answer {
    pub fn report(answers: &[Self]) -> Report {
        let mut grid = Grid::new(["name", "score", "known"]);
        for answer in answers {
            grid.push(&answer.name, [format!("{:.4}", answer.score), yes_no(answer.known)]);
        }
        Report::new(&answers, vec![Section::Records(grid)])
    }
}

/// The id of `name`, if it is among the first `trained` of `names`.
pub fn trained_id(kind: &'static str, names: &Names, trained: usize, name: &str) -> Result<u32> {
    let id = names.require(kind, name)?;
    if id as usize >= trained {
        return Err(crate::Error::usage(format!(
            "the {kind} {name:?} occurs only in held-out data, so it has no vector of its own"
        )));
    }
    Ok(id)
}

impl Vectors<'_> {
    fn id(&self, name: &str) -> Result<usize> {
        Ok(trained_id(self.kind, self.names, self.count, name)? as usize)
    }

    pub fn get(&self, name: &str) -> Result<Vec<f64>> {
        Ok(Host::<f64>::of(self.values.clone().narrow(0, self.id(name)?, 1)).to_vec())
    }

    /// The `top` other names, by cosine.
    pub fn nearest(&self, name: &str, top: usize) -> Result<Vec<Neighbour>> {
        let (own, query) = (self.id(name)?, self.get(name)?);
        let length = query.iter().map(|x| x * x).sum::<f64>().sqrt();
        let scored = with_real!(self.values, T => {
            let values = Host::<T>::of(self.values.clone());
            let cosine = |row: &[T]| {
                let terms = row.iter().zip(&query).map(|(&x, q)| (Into::<f64>::into(x), q));
                let (dot, square) = terms.fold((0.0, 0.0), |(dot, square), (x, q)| (dot + x * q, square + x * x));
                dot / (length * square.sqrt()).max(f64::MIN_POSITIVE)
            };
            (0..self.count).into_par_iter().filter(|&id| id != own).map(|id| (id as u32, cosine(values.row(id)))).collect()
        });
        Ok(rank::best(scored, top)?
            .into_iter()
            .map(|(id, score)| Neighbour { name: self.names.name(id).to_owned(), score })
            .collect())
    }

    pub fn export(&self, path: &Path, format: export::Format) -> Result<Report> {
        with_real!(self.values, T => {
            let values = Host::<T>::of(self.values.clone());
            export::write(path, format, self.names, &values[..self.count * values.width()], values.width())?;
        });
        let (file, count, dim) = (path.to_string_lossy(), self.count, self.values.dims()[1]);
        let has_no_text = matches!(format, export::Format::Npy | export::Format::Safetensors);
        let names = if has_no_text { format!(", and their names to {file}.names.txt") } else { String::new() };
        let note = Section::Note(format!("wrote {count} vectors of {dim} numbers to {file}{names}"));
        Ok(Report::new(&serde_json::json!({ "file": file, "count": count, "dim": dim }), vec![note]))
    }
}
