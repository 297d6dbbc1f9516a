//! Loops that the compiler vectorises, for the widest instructions that the processor has.
//!
//! Sums run in a fixed number of lanes, so their order does not depend on those instructions.

use crate::host::Real;

const LANES: usize = 16;

/// Runs `$body` compiled for this processor. What it calls must be `#[inline(always)]`.
#[macro_export]
macro_rules! vectorised {
    ($body:expr) => {
        $crate::ops::simd::dispatch(
            #[inline(always)]
            || $body,
        )
    };
}

#[doc(hidden)]
#[inline(always)]
pub fn dispatch<R>(body: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(body)
}

/// Folds `term(a[i], b[i])` with `merge`, of which `start` is the identity.
#[inline(always)]
fn fold<T: Real>(a: &[T], b: &[T], start: T, term: impl Fn(T, T) -> T, merge: impl Fn(T, T) -> T) -> T {
    let (a, a_rest) = a.as_chunks::<LANES>();
    let (b, b_rest) = b.as_chunks::<LANES>();
    let mut total = start;
    for (&a, &b) in a_rest.iter().zip(b_rest) {
        total = merge(total, term(a, b));
    }
    if a.is_empty() {
        return total;
    }
    let mut lanes = [start; LANES];
    for (a, b) in a.iter().zip(b) {
        for i in 0..LANES {
            lanes[i] = merge(lanes[i], term(a[i], b[i]));
        }
    }
    // Hidden from the optimiser, which otherwise narrows the loop above to suit the sums below.
    let mut lanes = std::hint::black_box(lanes);
    for half in [8, 4, 2, 1] {
        for i in 0..half {
            lanes[i] = merge(lanes[i], lanes[i + half]);
        }
    }
    merge(lanes[0], total)
}

#[inline(always)]
pub fn sum(a: &[f32]) -> f32 {
    fold(a, a, 0.0, |a, _| a, |x, y| x + y)
}

#[inline(always)]
pub fn max(a: &[f32]) -> f32 {
    fold(a, a, f32::MIN, |a, _| a, |x, y| if y > x { y } else { x })
}

#[inline(always)]
pub fn dot<T: Real>(a: &[T], b: &[T]) -> T {
    fold(a, b, T::ZERO, |a, b| a * b, |x, y| x + y)
}

#[inline(always)]
pub fn manhattan(a: &[f32], b: &[f32]) -> f32 {
    fold(a, b, 0.0, |a, b| (a - b).abs(), |x, y| x + y)
}

/// `target += factor * source`.
#[inline(always)]
pub fn add_scaled<T: Real>(target: &mut [T], factor: T, source: &[T]) {
    for (target, &source) in target.iter_mut().zip(source) {
        *target += factor * source;
    }
}

/// e^x for x ≤ 0, to about 3e-7. Below -40 it is 0, which keeps slow subnormal numbers out of products.
#[inline(always)]
pub fn exp_of_negative(x: f32) -> f32 {
    // Adding 1.5 · 2²³ rounds to a whole number, and leaves that number in the low bits.
    const ROUND: f32 = 12_582_912.0;
    let rounded = x * std::f32::consts::LOG2_E + ROUND;
    let r = x - (rounded - ROUND) * std::f32::consts::LN_2;
    let series =
        1.0 + r * (1.0 + r * (0.5 + r * (1.0 / 6.0 + r * (1.0 / 24.0 + r * (1.0 / 120.0 + r * (1.0 / 720.0))))));
    let power = f32::from_bits(rounded.to_bits().wrapping_add(127) << 23);
    if x < -40.0 { 0.0 } else { series * power }
}

/// ln(1 + x) for x in [0, 1], as 2 atanh(x / (2 + x)).
#[inline(always)]
pub fn ln_1p_of_fraction(x: f32) -> f32 {
    let z = x / (2.0 + x);
    let s = z * z;
    z * (2.0 + s * (2.0 / 3.0 + s * (2.0 / 5.0 + s * (2.0 / 7.0 + s * (2.0 / 9.0 + s * (2.0 / 11.0))))))
}

/// ln(1 + eˣ), and its derivative.
#[inline(always)]
pub fn softplus(x: f32) -> (f32, f32) {
    let small = exp_of_negative(-x.abs());
    (if x > 0.0 { x } else { 0.0 } + ln_1p_of_fraction(small), if x > 0.0 { 1.0 } else { small } / (1.0 + small))
}

/// ln(1 + x) for x ≥ 0.
#[inline(always)]
pub fn ln_1p(x: f32) -> f32 {
    let bits = (1.0 + x).to_bits();
    let exponent = (bits >> 23) as i32 - 127;
    // Below 1, x has more digits than 1 + x keeps.
    let fraction = if x < 1.0 { x } else { f32::from_bits(bits & 0x007f_ffff | 0x3f80_0000) - 1.0 };
    let logarithm = if x < 1.0 { 0.0 } else { exponent as f32 * std::f32::consts::LN_2 } + ln_1p_of_fraction(fraction);
    if x.is_finite() { logarithm } else { x }
}

/// Asks for the start of a row ahead of its use. Rows of a large table are otherwise a cache miss each.
#[inline(always)]
pub fn prefetch<T>(row: &[T]) {
    #[cfg(target_arch = "x86_64")]
    for line in row.chunks(64 / size_of::<T>()).take(16) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: SSE is part of x86-64, and a prefetch neither reads nor writes.
        #[allow(unsafe_code)]
        unsafe {
            _mm_prefetch::<_MM_HINT_T0>(line.as_ptr().cast());
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = row;
}
