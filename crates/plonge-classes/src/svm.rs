//! A linear SVM with the squared hinge loss, by coordinate descent on its dual (Hsieh et al. 2008).
//!
//! Separability fits tens of thousands of these. The SVM crates solve the kernel problem, whose cost
//! grows with the square of the examples.

use plonge_data::Seed;
use plonge_engine::vectorised;
use rand::seq::SliceRandom;

use crate::features::Features;

/// The descent ends when the projected gradients lie this close together, as in LIBLINEAR.
const TOLERANCE: f32 = 0.1;
const MOST_PASSES: usize = 200;

pub(crate) struct Svm {
    weights: Vec<f32>,
    bias: f32,
}

impl Svm {
    /// Minimises (|w|² + b²)/2 + `c` Σ max(0, 1 - y (w·x + b))² over entities and whether y is 1.
    pub fn fit(features: &Features, examples: &[(u32, bool)], c: f32) -> Self {
        let mut svm = Self { weights: vec![0.0; features.width()], bias: 0.0 };
        let mut random = Seed(0).random();
        let ridge = 0.5 / c;
        let mut duals = vec![0f32; examples.len()];
        let mut active: Vec<usize> = (0..examples.len()).collect();
        let mut bar = f32::INFINITY;
        for _ in 0..MOST_PASSES {
            active.shuffle(&mut random);
            let mut lowest = 0f32;
            let mut highest = 0f32;
            let mut kept = 0;
            let was_whole = active.len() == examples.len();
            vectorised!(for place in 0..active.len() {
                let i = active[place];
                let (entity, is_positive) = examples[active[place]];
                let sign = if is_positive { 1.0 } else { -1.0 };
                let gradient = sign * svm.score(features, entity) - 1.0 + ridge * duals[i];
                // An example far beyond the margin rests until the others have settled.
                if duals[i] == 0.0 && gradient > bar {
                    continue;
                }
                active[kept] = i;
                kept += 1;
                if duals[i] > 0.0 || gradient < 0.0 {
                    lowest = lowest.min(gradient);
                    highest = highest.max(gradient);
                    let change = (-gradient / (2.0 + ridge)).max(-duals[i]);
                    duals[i] += change;
                    svm.bias += sign * change;
                    features.add(entity, sign * change, &mut svm.weights);
                }
            });
            active.truncate(kept);
            bar = if highest > 0.0 { highest } else { f32::INFINITY };
            if highest - lowest < TOLERANCE {
                if was_whole {
                    break;
                }
                active = (0..examples.len()).collect();
                bar = f32::INFINITY;
            }
        }
        svm
    }

    #[inline(always)]
    pub fn score(&self, features: &Features, entity: u32) -> f32 {
        features.dot(entity, &self.weights) + self.bias
    }
}

#[cfg(test)]
mod tests {
    use plonge_linear::Matrix;

    use super::*;

    #[test]
    fn a_worked_example() {
        // For x = ±1 with y = x, b is 0 and w minimises w²/2 + 2c (1 - w)², so w = 4c / (1 + 4c).
        let features = Features::Dense(Matrix::new(vec![1.0, -1.0], 1));
        for c in [0.25, 1.0, 10.0] {
            let svm = Svm::fit(&features, &[(0, true), (1, false)], c);
            assert!((svm.weights[0] - 4.0 * c / (1.0 + 4.0 * c)).abs() < 1e-5 && svm.bias.abs() < 1e-5);
        }
    }
}
