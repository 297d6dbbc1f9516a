//! Statistics that evaluations share.

use serde::{Deserialize, Serialize};

/// The chance σ(slope x + intercept) (Platt 1999).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Logistic {
    pub slope: f64,
    pub intercept: f64,
}

impl Logistic {
    pub const FLAT: Self = Self { slope: 0.0, intercept: 0.0 };

    pub fn at(self, x: f64) -> f64 {
        (1.0 + (-self.slope * x - self.intercept).exp()).recip()
    }

    /// The likeliest curve for numbers and their labels, under a normal prior of this `precision`
    /// around `prior`. The prior keeps the fit finite when the two labels lie apart.
    pub fn fit(labelled: &[(f64, bool)], prior: Self, precision: f64) -> Self {
        let cost = |curve: Self| {
            let softplus = |z: f64| z.max(0.0) + (-z.abs()).exp().ln_1p();
            let of_points = labelled
                .iter()
                .map(|&(x, label)| softplus((curve.slope * x + curve.intercept) * if label { -1.0 } else { 1.0 }));
            of_points.sum::<f64>()
                + precision / 2.0 * ((curve.slope - prior.slope).powi(2) + (curve.intercept - prior.intercept).powi(2))
        };
        // Newton's method, each step halved until it gains.
        let mut curve = prior;
        let mut lowest = cost(prior);
        for _ in 0..100 {
            let mut gradient =
                [curve.slope - prior.slope, curve.intercept - prior.intercept].map(|lead| precision * lead);
            let [mut xx, mut x1, mut ones] = [precision, 0.0, precision];
            for &(x, label) in labelled {
                let chance = curve.at(x);
                let error = chance - f64::from(label);
                let weight = chance * (1.0 - chance);
                gradient = [gradient[0] + error * x, gradient[1] + error];
                xx += weight * x * x;
                x1 += weight * x;
                ones += weight;
            }
            let step = [ones * gradient[0] - x1 * gradient[1], xx * gradient[1] - x1 * gradient[0]]
                .map(|part| part / (xx * ones - x1 * x1));
            let moved = |share: f64| Self {
                slope: curve.slope - share * step[0],
                intercept: curve.intercept - share * step[1],
            };
            let mut tries = (0..20).map(|halvings| moved(0.5f64.powi(halvings))).map(|next| (next, cost(next)));
            let Some(better) = tries.find(|&(_, cost)| cost < lowest - 1e-9) else { break };
            (curve, lowest) = better;
        }
        curve
    }
}

/// Where `cost`, which has one valley in `range`, is lowest: to a ten-thousandth of the range, by golden sections.
pub fn minimise(range: std::ops::RangeInclusive<f64>, cost: impl Fn(f64) -> f64) -> f64 {
    const SECTION: f64 = 0.618_033_988_749_895;
    let (mut near, mut far) = range.into_inner();
    let mut best = near + SECTION * (far - near);
    let mut lowest = cost(best);
    for _ in 0..20 {
        let other = near + far - best;
        let of_other = cost(other);
        if of_other < lowest {
            (far, best, lowest) = (best, other, of_other);
        } else {
            (near, far) = (far, other);
        }
    }
    best
}

/// The mean gap between chances and how often their events came true, in ten bands of equal width.
pub fn calibration_error(events: impl IntoIterator<Item = (f64, bool)>) -> f64 {
    let mut gaps = [0.0; 10];
    let mut count = 0usize;
    for (chance, came_true) in events {
        gaps[((10.0 * chance) as usize).min(9)] += chance - f64::from(came_true);
        count += 1;
    }
    gaps.iter().map(|gap| gap.abs()).sum::<f64>() / count.max(1) as f64
}

/// Spearman's correlation, ties taking their average rank. None if either side is constant.
pub fn spearman(pairs: &[(f64, f64)]) -> Option<f64> {
    let centred_ranks = |value: fn(&(f64, f64)) -> f64| {
        let mut order: Vec<usize> = (0..pairs.len()).collect();
        order.sort_by(|&a, &b| value(&pairs[a]).total_cmp(&value(&pairs[b])));
        let mut ranks = vec![0.0; pairs.len()];
        let mut before = 0.0;
        for tied in order.chunk_by(|&a, &b| value(&pairs[a]) == value(&pairs[b])) {
            tied.iter().for_each(|&i| ranks[i] = before + (tied.len() as f64 - pairs.len() as f64) / 2.0);
            before += tied.len() as f64;
        }
        ranks
    };
    let x = centred_ranks(|pair| pair.0);
    let y = centred_ranks(|pair| pair.1);
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    Some(dot(&x, &y) / (dot(&x, &x) * dot(&y, &y)).sqrt()).filter(|rho| rho.is_finite())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_planted_curve_is_recovered_and_is_calibrated() {
        use rand::RngExt;
        let planted = Logistic { slope: -1.4, intercept: 7.0 };
        let mut random = plonge_data::Seed(0).random();
        let points: Vec<_> =
            (0..100_000).map(|i| f64::from(i) / 1e4).map(|x| (x, random.random_bool(planted.at(x)))).collect();
        let found = Logistic::fit(&points, Logistic::FLAT, 0.01);
        assert!((found.slope + 1.4).abs() < 0.03 && (found.intercept - 7.0).abs() < 0.15, "{found:?}");
        assert!(calibration_error(points.iter().map(|&(x, label)| (found.at(x), label))) < 0.01);
        // The bands of 0.9 and of 0.2 are off by 0.8 and 0.2 in all.
        assert!((calibration_error([(0.9, true), (0.9, false), (0.2, false), (0.0, false)]) - 0.25).abs() < 1e-12);
        assert!(Logistic::fit(&[(0.0, false), (1.0, true)], Logistic::FLAT, 0.01).at(1.0) < 0.99);
    }

    #[test]
    fn the_bottom_of_a_valley_is_found_wherever_it_is() {
        for bottom in [-4.0, -3.3, 0.0, 1.7, 5.0] {
            assert!((minimise(-4.0..=5.0, |x: f64| (x - bottom).abs()) - bottom).abs() < 1e-3, "{bottom}");
        }
    }

    #[test]
    fn a_worked_example_with_ties() {
        // The ranks are (1, 2.5, 2.5, 4) and (1, 4, 2, 3).
        let rho = spearman(&[(0.1, 10.0), (5.0, 40.0), (5.0, 20.0), (9.0, 30.0)]).unwrap();
        assert!((rho - 3.0 / 22.5f64.sqrt()).abs() < 1e-12);
        assert_eq!(spearman(&[(1.0, 1.0), (1.0, 2.0)]), None);
    }
}
