//! Named vectors: their neighbours, and their export.

use burn::tensor::Tensor;
use plonge_data::Names;
use plonge_data::export::{self, Format};
use rayon::prelude::*;
use serde::Serialize;

use crate::guard::Output;
use crate::host::{Host, with_real};
use crate::report::{Grid, Report, Section, yes_no};
use crate::{Error, Result, rank};

/// Row `i` belongs to name `i`, for the first `count` of each.
pub struct Vectors<'a> {
    /// What the names are, for messages: "entity", "word".
    pub kind: &'static str,
    pub names: &'a Names,
    pub count: usize,
    pub values: Tensor<2>,
}

/// The format that each ending names.
const ENDINGS: [(&str, Format); 9] = [
    ("tsv", Format::Tsv),
    ("tab", Format::Tsv),
    ("txt", Format::Tsv),
    ("txt", Format::Word2Vec),
    ("vec", Format::Word2Vec),
    ("w2v", Format::Word2Vec),
    ("bin", Format::Word2VecBinary),
    ("npy", Format::Npy),
    ("safetensors", Format::Safetensors),
];

/// Where vectors go, and in what format.
#[derive(Clone, Debug)]
pub struct Export {
    out: Output,
    format: Format,
    /// For a format that holds no text.
    names: Option<Output>,
}

impl Export {
    /// Unset, `format` follows from the ending, and is TSV if that names none.
    pub fn new(out: Output, format: Option<Format>) -> Result<Self> {
        let offered: Vec<_> =
            ENDINGS.into_iter().filter(|&(_, own)| format.is_none_or(|format| format == own)).collect();
        let format = out.format(&offered)?.or(format).unwrap_or(Format::Tsv);
        if out.is_standard() && !format.holds_names() {
            return Err(Error::usage(
                "this format keeps the names in a second file; give --out a file, or use --format tsv",
            ));
        }
        let names = (!format.holds_names()).then(|| out.beside(".names.txt")).transpose()?;
        Ok(Self { out, format, names })
    }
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
        return Err(Error::usage(format!(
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

    pub fn export(&self, Export { out, format, names }: &Export) -> Result<Report> {
        let (count, dim) = (self.count, self.values.dims()[1]);
        let mut listed = Vec::new();
        if let Some(names) = names {
            export::write_names(&mut listed, self.names, count).expect("memory takes any bytes");
            // Nobody named this file, so it is replaced only as the other half of an earlier export.
            let is_ours = out.path().exists() || std::fs::read(names.path()).is_ok_and(|old| old == listed);
            names.require_free(is_ours)?;
        }
        with_real!(self.values, T => {
            let values = Host::<T>::of(self.values.clone());
            out.write(|mut out| export::write(&mut out, *format, self.names, &values[..count * dim], dim))?;
        });
        let file = out.path().to_string_lossy();
        let mut note = format!("wrote {count} vectors of {dim} numbers to {file}");
        if let Some(names) = names {
            names.write(|out| out.write_all(&listed))?;
            note += &format!(", and their names to {}", names.path().display());
        }
        Ok(Report::new(&serde_json::json!({ "file": file, "count": count, "dim": dim }), vec![Section::Note(note)]))
    }
}
