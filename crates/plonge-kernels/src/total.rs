//! One number from the elements of several matrices, as at the end of a loss.

use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::*;

use crate::formula::{Formula, addend, derivative, partner};
use crate::launch::{UNITS, by_row, cube, dims, grid, output, raw};
use crate::team::combine;

const ELEMENTS_PER_THREAD: usize = 32;
const MOST_CUBES: usize = 1024;

/// The addends of all `values`, times `weight`.
#[derive(Clone, Debug)]
pub struct Addends {
    pub values: CubeTensor,
    pub formula: Formula,
    pub weight: f32,
}

fn arguments(all: &[Addends]) -> (SequenceArg<Matrix>, Vec<Formula>) {
    let mut matrices = SequenceArg::new();
    for Addends { values, weight, .. } in all {
        matrices.push(MatrixLaunch::new(by_row(values), values.meta.num_elements(), dims(values)[1], *weight));
    }
    (matrices, all.iter().map(|addends| addends.formula).collect())
}

fn most_elements(all: &[Addends]) -> usize {
    all.iter().map(|addends| addends.values.meta.num_elements()).max().unwrap_or(0)
}

/// `[1, 1]`.
pub fn total(all: &[Addends]) -> CubeTensor {
    let cubes = most_elements(all).div_ceil(UNITS * ELEMENTS_PER_THREAD).clamp(1, MOST_CUBES);
    let out = output(&all[0].values, [1, cubes]);
    let (matrices, formulas) = arguments(all);
    summed::launch(&out.client, grid(cubes * UNITS), cube(), matrices, raw(&out), cubes * UNITS, formulas);
    if cubes == 1 { out } else { total(&[Addends { values: out, formula: Formula::Sum, weight: 1.0 }]) }
}

/// The gradient of each matrix, given that of their [`total`].
pub fn total_gradients<const N: usize>(all: &[Addends; N], gradient: &CubeTensor) -> [CubeTensor; N] {
    let outputs = all.each_ref().map(|addends| output(gradient, dims(&addends.values)));
    let mut buffers = SequenceArg::new();
    outputs.iter().for_each(|output| buffers.push(raw(output)));
    let (matrices, formulas) = arguments(all);
    derived::launch(&gradient.client, grid(most_elements(all)), cube(), matrices, raw(gradient), buffers, formulas);
    outputs
}

#[derive(CubeLaunch, CubeType)]
struct Matrix {
    values: Box<[f32]>,
    count: usize,
    width: usize,
    weight: f32,
}

#[cube]
impl Matrix {
    fn other(&self, place: usize) -> f32 {
        self.values[place - place % self.width + partner(place % self.width, self.width)]
    }
}

#[cube(launch)]
fn summed(matrices: Sequence<Matrix>, out: &mut [f32], threads: usize, #[comptime] formulas: Vec<Formula>) {
    let mut sum = 0.0f32;
    #[unroll]
    for i in 0..matrices.len() {
        let matrix = &matrices[i];
        for place in range_stepped(ABSOLUTE_POS, matrix.count, threads) {
            sum += matrix.weight * addend(matrix.values[place], matrix.other(place), comptime!(formulas[i]));
        }
    }
    let sum = combine(sum, UNITS, false);
    if UNIT_POS == 0 {
        out[CUBE_POS] = sum;
    }
}

#[cube(launch)]
fn derived(
    matrices: Sequence<Matrix>,
    gradient: &[f32],
    outputs: &mut Sequence<Box<[f32]>>,
    #[comptime] formulas: Vec<Formula>,
) {
    #[unroll]
    for i in 0..matrices.len() {
        let matrix = &matrices[i];
        if ABSOLUTE_POS < matrix.count {
            let slope = derivative(matrix.values[ABSOLUTE_POS], matrix.other(ABSOLUTE_POS), comptime!(formulas[i]));
            let output = outputs.index_mut(i);
            output[ABSOLUTE_POS] = gradient[0] * matrix.weight * slope;
        }
    }
}
