//! The perceptron that turns a candidate's features into a correction of its log-probability.

use burn::module::Module;
use burn::tensor::{Device, Tensor};
use plonge_engine::host::{Host, HostTensor, matrix};
use plonge_engine::ops::{Pairing, Reduction, Total, dots, gelu, linear};
use plonge_engine::table::{Init, Rows, Table};
use plonge_engine::tape::Tape;
use serde::{Deserialize, Serialize};

use super::features::{FEATURES, Row};

const FIRST_UNITS: usize = 48;
const SECOND_UNITS: usize = 24;
/// A standardised feature is cut off here, since a rare one would otherwise be huge.
const FARTHEST: f32 = 6.0;

#[derive(Module, Debug)]
pub(crate) struct Weigher {
    first: Table,
    first_bias: Table,
    /// A further bias of the first layer, for each directed relation.
    relations: Table,
    second: Table,
    second_bias: Table,
    last: Table,
}

impl Weigher {
    /// It corrects nothing until it is trained.
    pub fn new(directions: usize, init: &mut Init) -> Self {
        Self {
            first: init.normal(FIRST_UNITS, FEATURES, (FEATURES as f64).sqrt().recip()),
            first_bias: init.normal(1, FIRST_UNITS, 0.0),
            relations: init.normal(directions, FIRST_UNITS, 0.0),
            second: init.normal(SECOND_UNITS, FIRST_UNITS, (FIRST_UNITS as f64).sqrt().recip()),
            second_bias: init.normal(1, SECOND_UNITS, 0.0),
            last: init.normal(1, SECOND_UNITS, 0.0),
        }
    }

    /// `[rows, 1]`, from standardised `rows` and the directed relation of each.
    pub fn corrections(&self, rows: Vec<Row>, directions: &[u32], tape: &mut Tape) -> Tensor<2> {
        let features = matrix(rows.into_flattened(), [directions.len(), FEATURES], &self.device());
        let mut all = |table| tape.rows(table, Rows::All);
        let [first, first_bias, second, second_bias, last] =
            [&self.first, &self.first_bias, &self.second, &self.second_bias, &self.last].map(&mut all);
        let hidden = gelu(linear(features, first, first_bias) + tape.rows(&self.relations, directions));
        dots(gelu(linear(hidden, second, second_bias)), last, Pairing::Shared)
    }

    /// [`Weigher::corrections`] without gradients.
    pub fn weigh(&self, rows: Vec<Row>, directions: &[u32]) -> Vec<f32> {
        Host::<f32>::of(self.corrections(rows, directions, &mut Tape::off())).to_vec()
    }

    /// The squares of the weights.
    pub fn penalty(&self, tape: &mut Tape) -> Total {
        let mut squares = |table| Total::reduced(tape.rows(table, Rows::All), Reduction::Squares);
        squares(&self.first) + squares(&self.second) + squares(&self.last)
    }

    pub fn relation_penalty(&self, directions: &[u32], tape: &mut Tape) -> Total {
        Total::reduced(tape.rows(&self.relations, directions), Reduction::Squares)
    }

    pub fn device(&self) -> Device {
        self.last.all().device()
    }
}

/// The mean and the deviation of each feature.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Standard {
    means: Vec<f32>,
    deviations: Vec<f32>,
}

impl Standard {
    pub fn of(rows: impl Iterator<Item = Row>) -> Self {
        let mut count = 0.0;
        let mut sums = [[0.0f64; 2]; FEATURES];
        for row in rows {
            count += 1.0;
            for ([sum, squares], feature) in sums.iter_mut().zip(row) {
                *sum += f64::from(feature);
                *squares += f64::from(feature).powi(2);
            }
        }
        let deviation =
            |[sum, squares]: [f64; 2]| ((squares / count - (sum / count).powi(2)).max(0.0).sqrt() as f32).max(0.05);
        Self { means: sums.map(|[sum, _]| (sum / count) as f32).into(), deviations: sums.map(deviation).into() }
    }

    pub fn is_whole(&self) -> bool {
        self.means.len() == FEATURES && self.deviations.len() == FEATURES
    }

    pub fn applied(&self, mut row: Row) -> Row {
        for ((feature, mean), deviation) in row.iter_mut().zip(&self.means).zip(&self.deviations) {
            *feature = ((*feature - mean) / deviation).clamp(-FARTHEST, FARTHEST);
        }
        row
    }
}
