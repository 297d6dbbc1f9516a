//! The formulas of SGD, Adagrad and Adam, on tensors and as a kernel on slices.

use std::ops::Range;

use burn::tensor::Tensor;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ball::Ball;
use crate::ops::{simd, squared_norms};

const ADAGRAD_EPSILON: f32 = 1e-10;
const ADAM_EPSILON: f32 = 1e-8;
const BETA_1: f32 = 0.9;
const BETA_2: f32 = 0.999;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    Sgd,
    Adagrad,
    Adam,
}

impl Method {
    /// How many numbers it keeps for each weight.
    pub fn slots(self) -> usize {
        match self {
            Self::Sgd => 0,
            Self::Adagrad => 1,
            Self::Adam => 2,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    pub method: Method,
    pub rate: f64,
    /// The rate, with Adam's bias corrections folded in (Kingma & Ba 2015, section 2).
    size: f32,
    /// The furthest that SGD moves a row.
    pub longest: Option<f32>,
    /// Takes the place of the method.
    pub ball: Option<Ball>,
}

impl Step {
    pub fn new(method: Method, rate: f64, steps_taken: usize) -> Self {
        let unbiased = |beta: f32| 1.0 - f64::from(beta).powf(steps_taken as f64 + 1.0);
        let correction = if method == Method::Adam { unbiased(BETA_2).sqrt() / unbiased(BETA_1) } else { 1.0 };
        Self { method, rate, size: (rate * correction) as f32, longest: None, ball: None }
    }

    #[cfg(feature = "wgpu")]
    pub fn rule(&self) -> plonge_kernels::Rule {
        let epsilon = if self.method == Method::Adam { ADAM_EPSILON } else { ADAGRAD_EPSILON };
        plonge_kernels::Rule { size: self.size, longest: self.longest, epsilon, decays: [BETA_1, BETA_2] }
    }

    /// Advances `state`, and returns what to subtract from the weights.
    pub fn on_tensors(&self, gradient: Tensor<2>, state: &mut [Tensor<2>]) -> Tensor<2> {
        let direction = match state {
            [] => match self.longest {
                Some(longest) => {
                    gradient.clone() / (squared_norms(gradient).sqrt() * (self.size / longest)).clamp_min(1.0)
                }
                None => gradient,
            },
            [squares] => {
                *squares = squares.clone() + gradient.clone().square();
                gradient / (squares.clone().sqrt() + ADAGRAD_EPSILON)
            }
            [mean, squares, ..] => {
                *mean = mean.clone() * BETA_1 + gradient.clone() * (1.0 - BETA_1);
                *squares = squares.clone() * BETA_2 + gradient.square() * (1.0 - BETA_2);
                mean.clone() / (squares.clone().sqrt() + ADAM_EPSILON)
            }
        };
        direction * self.size
    }

    /// Updates `row` of the weights and of the state, which follows them in `tables`.
    #[inline(always)]
    pub fn on_slices(&self, gradient: &[f32], tables: &mut [&mut [f32]], row: Range<usize>) {
        let size = self.size;
        match tables {
            [] => {}
            [weights] => {
                let size = match self.longest {
                    Some(longest) => size.min(longest / simd::dot(gradient, gradient).sqrt()),
                    None => size,
                };
                simd::add_scaled(&mut weights[row], -size, gradient);
            }
            [weights, squares] => {
                for ((weight, square), g) in weights[row.clone()].iter_mut().zip(&mut squares[row]).zip(gradient) {
                    *square += g * g;
                    *weight -= size * g / (square.sqrt() + ADAGRAD_EPSILON);
                }
            }
            [weights, means, squares, ..] => {
                let moments = means[row.clone()].iter_mut().zip(&mut squares[row.clone()]);
                for ((weight, (mean, square)), g) in weights[row].iter_mut().zip(moments).zip(gradient) {
                    *mean = *mean * BETA_1 + g * (1.0 - BETA_1);
                    *square = *square * BETA_2 + g * g * (1.0 - BETA_2);
                    *weight -= size * *mean / (square.sqrt() + ADAM_EPSILON);
                }
            }
        }
    }
}
