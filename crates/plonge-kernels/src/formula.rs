//! What each element adds to a reduction.

use cubecl::prelude::*;

use crate::function::{sigmoid, softplus};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Formula {
    Sum,
    /// Its elements add eˣ, and the reduction takes the logarithm.
    LogSumExp,
    Softplus,
    Hinge,
    Squares,
    /// Its elements add x², and the reduction takes √2 / (1 - Σ).
    Conformal,
    Cubes,
    /// A row is real parts and then imaginary parts.
    ComplexCubes,
}

/// The column of the other part of a complex number.
#[cube]
pub fn partner(column: usize, width: usize) -> usize {
    (column + width / 2) % width
}

/// `other` is the element at the [`partner`].
#[cube]
pub fn addend(x: f32, other: f32, #[comptime] formula: Formula) -> f32 {
    match formula {
        Formula::Sum => x,
        Formula::LogSumExp => x.exp(),
        Formula::Softplus => softplus(x),
        Formula::Hinge => select(x <= 0.0, 0.0f32, x),
        Formula::Squares => x * x,
        Formula::Conformal => x * x,
        Formula::Cubes => x * x * x.abs(),
        Formula::ComplexCubes => x * x * (x * x + other * other).sqrt(),
    }
}

/// The derivative by `x` of the sum of all addends.
#[cube]
pub fn derivative(x: f32, other: f32, #[comptime] formula: Formula) -> f32 {
    match formula {
        Formula::Sum => f32::new(1.0f32),
        Formula::LogSumExp => x.exp(),
        Formula::Softplus => sigmoid(x),
        Formula::Hinge => f32::cast_from(x > 0.0),
        Formula::Squares => x * 2.0,
        Formula::Conformal => x * 2.0,
        Formula::Cubes => x * x.abs() * 3.0,
        Formula::ComplexCubes => x * (x * x + other * other).sqrt() * 3.0,
    }
}
