//! Statistics that evaluations share.

/// Spearman's correlation, ties taking their average rank. None if either side is constant.
pub fn spearman(pairs: &[(f64, f64)]) -> Option<f64> {
    let centred_ranks = |value: fn(&(f64, f64)) -> f64| {
        let mut order: Vec<usize> = (0..pairs.len()).collect();
        order.sort_by(|&a, &b| value(&pairs[a]).total_cmp(&value(&pairs[b])));
        let (mut ranks, mut before) = (vec![0.0; pairs.len()], 0.0);
        for tied in order.chunk_by(|&a, &b| value(&pairs[a]) == value(&pairs[b])) {
            tied.iter().for_each(|&i| ranks[i] = before + (tied.len() as f64 - pairs.len() as f64) / 2.0);
            before += tied.len() as f64;
        }
        ranks
    };
    let (x, y) = (centred_ranks(|pair| pair.0), centred_ranks(|pair| pair.1));
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    Some(dot(&x, &y) / (dot(&x, &x) * dot(&y, &y)).sqrt()).filter(|rho| rho.is_finite())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_worked_example_with_ties() {
        // The ranks are (1, 2.5, 2.5, 4) and (1, 4, 2, 3).
        let rho = spearman(&[(0.1, 10.0), (5.0, 40.0), (5.0, 20.0), (9.0, 30.0)]).unwrap();
        assert!((rho - 3.0 / 22.5f64.sqrt()).abs() < 1e-12);
        assert_eq!(spearman(&[(1.0, 1.0), (1.0, 2.0)]), None);
    }
}
