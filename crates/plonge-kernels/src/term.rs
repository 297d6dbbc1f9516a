//! What a pair of rows adds up, column by column.

use cubecl::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    /// a b
    Product,
    /// (a - b)²
    SquaredDifference,
    /// -|a - b|
    Closeness,
}

/// `sum` plus the term. That of two zeros is zero, so rows may be padded.
#[cube]
pub fn add_term(sum: f32, a: f32, b: f32, #[comptime] term: Term) -> f32 {
    match term {
        Term::Product => fma(a, b, sum),
        Term::SquaredDifference => fma(a - b, a - b, sum),
        Term::Closeness => sum - (a - b).abs(),
    }
}

/// The derivative by `own`. Every term is symmetric.
#[cube]
pub fn slope(own: f32, other: f32, #[comptime] term: Term) -> f32 {
    match term {
        Term::Product => other,
        Term::SquaredDifference => 2.0 * (own - other),
        Term::Closeness => f32::cast_from(own < other) - f32::cast_from(own > other),
    }
}
