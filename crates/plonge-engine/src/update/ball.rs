//! Riemannian SGD on rows that are points of the Poincaré ball.

use crate::host::Real;

#[derive(Clone, Copy, Debug)]
pub struct Ball {
    /// Otherwise a step is added to its point.
    pub follows_geodesic: bool,
    /// The longest hyperbolic distance that a point moves in a step.
    pub longest: f64,
    /// A point that ends further from the centre is drawn back to here.
    pub radius: f64,
}

impl Ball {
    /// Moves the point `x` against its Euclidean gradient `g`.
    ///
    /// The inverse metric scales g by (1 - |x|²)²/4, and a vector at x is 2/(1 - |x|²) times as long
    /// as it looks. So the step has the hyperbolic length rate |g| (1 - |x|²)/2.
    #[inline(always)]
    pub fn step<T: Real>(&self, x: &mut [T], g: &[T], rate: f64) {
        let mixed = |x: T, g: T, [a, b]: [f64; 2]| x.into() + (a * x.into() + b * g.into());
        let squares = |factors| x.iter().zip(g).map(|(&x, &g)| mixed(x, g, factors).powi(2)).sum::<f64>();
        let room = 1.0 - squares([0.0; 2]);
        let norm = g.iter().map(|&g| f64::powi(g.into(), 2)).sum::<f64>().sqrt() + 1e-15;
        let half_length = (norm * room * rate / 2.0).min(self.longest) / 2.0;
        let factors = if self.follows_geodesic {
            // The Möbius sum of x and y = -tanh(length / 2) g / |g|, written so that nothing cancels:
            // x + (1 - |x|²)(y + |y|² x) / (|x + y|² + (1 - |x|²)(1 - |y|²)).
            let y = half_length.min(5.0).tanh();
            let factor = room / (squares([0.0, -y / norm]) + room * (1.0 - y * y));
            [y * y * factor, -y / norm * factor]
        } else {
            [0.0, -half_length * room / norm]
        };
        let shrink = (self.radius / squares(factors).sqrt()).min(1.0);
        x.iter_mut().zip(g).for_each(|(x, &g)| *x = T::from_f64(mixed(*x, g, factors) * shrink));
    }

    #[cfg(feature = "wgpu")]
    pub(super) fn for_kernel(self, rate: f64) -> plonge_kernels::Ball {
        let [rate, longest, radius] = [rate, self.longest, self.radius].map(|number| (number as f32).min(f32::MAX));
        plonge_kernels::Ball { rate, longest, radius, follows_geodesic: self.follows_geodesic }
    }
}
