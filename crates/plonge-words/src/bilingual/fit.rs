//! From pairs of vectors to the two projections.

use plonge_engine::{Error, Result};
use plonge_linear::{Matrix, Paired};

use super::Projection;
use super::config::{Components, Config};
use crate::WordSpace;

/// The paired vectors at length 1, and the mean of each whole vocabulary at length 1.
pub(super) struct Material {
    paired: [Matrix; 2],
    centres: [Vec<f32>; 2],
    /// The narrower space's.
    width: usize,
}

pub(super) struct Canonical {
    pub projections: [Projection; 2],
    /// What the same whitening does to the first language with no help from the second.
    pub whitening: Projection,
    /// With no ridge.
    pub correlations: Vec<f64>,
}

impl Material {
    pub fn new(own: &[WordSpace; 2], pairs: &[[u32; 2]]) -> Self {
        let paired = [0, 1].map(|side| own[side].values.select(pairs.iter().map(|pair| pair[side])).unit_rows());
        let centres = rayon::join(|| own[0].values.mean_direction(), || own[1].values.mean_direction()).into();
        Self { width: paired[0].width().min(paired[1].width()), paired, centres }
    }

    fn components(&self, config: &Config, keep: f64) -> Result<usize> {
        // The allowance keeps 0.6 of 80 from rounding up to 49.
        let count = config.dim.unwrap_or((keep * self.width as f64 - 1e-9).ceil().max(1.0) as usize);
        if count > self.width {
            return Err(Error::usage(format!(
                "dim: the narrower of the two spaces has {} numbers, so ask for no more",
                self.width
            )));
        }
        Ok(count)
    }

    fn projections(&self, [first, second]: [Matrix; 2]) -> [Projection; 2] {
        [(0, first), (1, second)].map(|(side, map)| Projection { centre: self.centres[side].clone(), map })
    }

    pub fn procrustes(&self, config: &Config) -> Result<[Projection; 2]> {
        let count = if config.cca.is_some() { self.width } else { self.components(config, 1.0)? };
        let paired = [0, 1].map(|side| self.paired[side].clone().less(&self.centres[side]).unit_rows());
        Ok(self.projections(Paired(paired).procrustes(count)))
    }

    pub fn cca(&self, config: &Config, components: &Components) -> Result<Canonical> {
        let count = self.components(config, components.keep)?;
        let covariances = Paired(self.paired.clone()).covariances();
        let (cca, plain) = rayon::join(|| covariances.cca(components.ridge), || covariances.cca(0.0));
        if cca.correlations.is_empty() {
            return Err(Error::usage(
                "the paired vectors of one language all point the same way; give more pairs, or better vectors",
            ));
        }
        let [whitening, _] = self.projections(cca.whitenings(count));
        Ok(Canonical {
            projections: self.projections(cca.maps(count, components.power)),
            whitening,
            correlations: plain.correlations,
        })
    }
}
