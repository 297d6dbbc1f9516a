//! Named vectors: their neighbours, and their export.

use std::path::PathBuf;

use burn::tensor::{DType, Device, Tensor};
use plonge_data::export::{self, Format};
use plonge_linear::{Matrix, cosine};
use rayon::prelude::*;
use serde::Serialize;

use crate::answer::{Neighbour, Vocabulary, Wanted};
use crate::device::DeviceChoice;
use crate::guard::Output;
use crate::host::{Host, HostTensor, Real, matrix, with_real};
use crate::{Error, Result, rank};

/// For this many names or fewer, scaling every candidate to length 1 would take longer than comparing them.
const FEW_NAMES: usize = 8;
/// Room in a shortlist for the name itself, and for candidates that rounding has put in the wrong order.
const SPARE_HITS: usize = 8;

#[derive(Clone, Debug, PartialEq)]
pub enum Numbers {
    F32(Vec<f32>),
    F64(Vec<f64>),
}

/// Row `i` belongs to name `i` of the vocabulary, whose fields can be read from here.
pub struct Vectors<'a> {
    pub vocabulary: Vocabulary<'a>,
    pub values: Tensor<2>,
    /// Where the neighbours of very many names are sought.
    pub device: DeviceChoice,
}

impl<'a> std::ops::Deref for Vectors<'a> {
    type Target = Vocabulary<'a>;

    fn deref(&self) -> &Vocabulary<'a> {
        &self.vocabulary
    }
}

/// What [`Vectors::export`] wrote.
#[derive(Clone, Debug, Serialize)]
pub struct Exported {
    pub file: PathBuf,
    pub count: usize,
    pub dim: usize,
    /// For a format that holds no text.
    #[serde(skip)]
    pub names_file: Option<PathBuf>,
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
                "this format keeps the names in a second file; write to a file, or choose the format tsv",
            ));
        }
        let names = (!format.holds_names()).then(|| out.beside(".names.txt")).transpose()?;
        Ok(Self { out, format, names })
    }
}

impl<'a> Vectors<'a> {
    pub fn of_matrix(vocabulary: Vocabulary<'a>, values: &Matrix, device: DeviceChoice) -> Self {
        Self { vocabulary, values: matrix(values.to_vec(), values.dims(), &Device::flex()), device }
    }

    pub fn get(&self, name: &str) -> Result<Vec<f64>> {
        Ok(Host::<f64>::of(self.values.clone().narrow(0, self.id(name)? as usize, 1)).to_vec())
    }

    /// The `top` other names, by cosine.
    pub fn nearest(&self, name: &str, top: usize) -> Result<Vec<Neighbour>> {
        self.nearest_among(name, &Wanted::top(top))
    }

    pub fn nearest_among(&self, name: &str, wanted: &Wanted) -> Result<Vec<Neighbour>> {
        Ok(self.nearest_to_each(&[name], wanted)?.remove(0))
    }

    /// [`Vectors::nearest_among`] for each of `names`.
    pub fn nearest_to_each(&self, names: &[&str], wanted: &Wanted) -> Result<Vec<Vec<Neighbour>>> {
        let asked = names.iter().map(|name| self.id(name)).collect::<Result<Vec<u32>>>()?;
        let candidates = wanted.candidate_ids(self.vocabulary)?;
        let shortlists = (asked.len() > FEW_NAMES).then(|| self.shortlists(&asked, &candidates, wanted.top));
        with_real!(self.values, T => {
            let values = Host::<T>::of(self.values.clone());
            let nearest = |(place, &own): (usize, &u32)| {
                let listed = shortlists.as_ref().map_or(&candidates, |all| &all[place]);
                let others = listed.par_iter().with_min_len(1024).filter(|&&id| id != own);
                let scored = others.map(|&id| (id, cosine(values.row(own), values.row(id)))).collect();
                Ok(self.neighbours(rank::best(scored, wanted.top)?))
            };
            asked.par_iter().enumerate().map(nearest).collect()
        })
    }

    /// For each of `asked`, the candidates that a product of matrices finds to be among its `top`, or nearly so.
    fn shortlists(&self, asked: &[u32], candidates: &[u32], top: usize) -> Vec<Vec<u32>> {
        let values = Host::<f32>::of(self.values.clone());
        let unit_rows = |ids: &[u32]| {
            Matrix::new(ids.iter().flat_map(|&id| values.row(id)).copied().collect(), values.width()).unit_rows()
        };
        let hits =
            rank::nearest(&unit_rows(asked), &unit_rows(candidates), None, top.saturating_add(SPARE_HITS), self.device);
        hits.into_iter().map(|hits| hits.into_iter().map(|hit| candidates[hit.id as usize]).collect()).collect()
    }

    /// The rows of `ids`, end to end, in the precision that they were trained in.
    pub fn rows(&self, ids: &[u32]) -> Numbers {
        fn gather<T: Real>(values: &Tensor<2>, ids: &[u32]) -> Vec<T> {
            let values = Host::<T>::of(values.clone());
            let mut rows = Vec::with_capacity(ids.len() * values.width());
            for &id in ids {
                rows.extend_from_slice(values.row(id));
            }
            rows
        }
        match self.values.dtype() {
            DType::F64 => Numbers::F64(gather(&self.values, ids)),
            _ => Numbers::F32(gather(&self.values, ids)),
        }
    }

    pub fn dim(&self) -> usize {
        self.values.dims()[1]
    }

    pub fn export(&self, Export { out, format, names }: &Export) -> Result<Exported> {
        let count = self.count;
        let dim = self.dim();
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
        if let Some(names) = names {
            names.write(|out| out.write_all(&listed))?;
        }
        let names_file = names.as_ref().map(|names| names.path().to_owned());
        Ok(Exported { file: out.path().to_owned(), count, dim, names_file })
    }
}
