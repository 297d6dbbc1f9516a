use plonge_data::Seed;
use rand::RngExt;

use super::*;

fn random(height: usize, width: usize, seed: u64) -> Matrix {
    let mut random = Seed(seed).random();
    Matrix::new((0..height * width).map(|_| random.random_range(-1.0..1.0)).collect(), width)
}

fn dot(a: &[f32], b: &[f32]) -> f64 {
    a.iter().zip(b).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum()
}

fn column(matrix: &Matrix, j: usize) -> Vec<f32> {
    matrix.rows().map(|row| row[j]).collect()
}

fn pearson(a: &[f32], b: &[f32]) -> f64 {
    let centred = |x: &[f32]| x.iter().map(|v| v - x.iter().sum::<f32>() / x.len() as f32).collect::<Vec<_>>();
    let a = centred(a);
    let b = centred(b);
    dot(&a, &b) / (dot(&a, &a) * dot(&b, &b)).sqrt()
}

#[test]
fn nearest_rows_are_those_of_brute_force() {
    let queries = random(400, 9, 1);
    let candidates = random(1100, 9, 2);
    let penalties = random(1100, 1, 3).into_values();
    for (query, hits) in queries.rows().zip(queries.nearest(&candidates, Some(&penalties), 5)) {
        let score = |id: u32| dot(query, candidates.row(id)) - f64::from(penalties[id as usize]);
        let mut scores: Vec<f64> = (0..1100).map(score).collect();
        scores.sort_by(|a, b| b.total_cmp(a));
        assert_eq!(hits.len(), 5);
        assert!(hits.iter().zip(scores).all(|(hit, expected)| (score(hit.id) - expected).abs() < 1e-5));
    }
}

#[test]
fn canonical_correlations_of_a_worked_example() {
    // With orthogonal centred columns a, b, c, d: x spans (a, b), and y spans (3a + 4c, 5b + 12d).
    let walsh = |row: u32, mask: u32| if (row & mask).count_ones().is_multiple_of(2) { 1.0 } else { -1.0 };
    let rows = (0..8).map(|row| [1, 2, 4, 7].map(|mask| walsh(row, mask)));
    let x = Matrix::new(rows.clone().flat_map(|[a, b, ..]| [a + b + 7.0, a - 2.0 * b, 2.0 * a]).collect(), 3);
    let y = Matrix::new(rows.flat_map(|[a, b, c, d]| [5.0 * b + 12.0 * d, 3.0 * a + 4.0 * c]).collect(), 2);
    let cca = Paired([x, y]).covariances().cca(0.0);
    assert_eq!(cca.correlations.len(), 2);
    assert!((cca.correlations[0] - 0.6).abs() < 1e-12 && (cca.correlations[1] - 5.0 / 13.0).abs() < 1e-12);
}

#[test]
fn projections_correlate_as_reported_and_only_in_pairs() {
    let x = random(60, 5, 4);
    let y = random(60, 3, 5);
    let cca = Paired([x.clone(), y.clone()]).covariances().cca(0.0);
    let [of_x, of_y] = cca.maps(3, 0.0);
    let x = x.times(&of_x);
    let y = y.times(&of_y);
    for (i, j) in (0..9).map(|at| (at / 3, at % 3)) {
        let expected = if i == j { cca.correlations[i] } else { 0.0 };
        assert!((pearson(&column(&x, i), &column(&y, j)) - expected).abs() < 1e-5);
    }
}

#[test]
fn fewer_pairs_than_dimensions_stay_finite() {
    for (pairs, ridge) in [(1, 0.0), (3, 0.0), (3, 0.1)] {
        let cca = Paired([random(pairs, 20, 6), random(pairs, 30, 7)]).covariances().cca(ridge);
        assert_eq!(cca.correlations.len(), pairs - 1);
        assert!(cca.correlations.iter().all(|&correlation| correlation < 1.0 + 1e-6));
        assert!(cca.maps(20, 1.0).iter().flat_map(Matrix::values).all(|x| x.is_finite()));
    }
}

#[test]
fn procrustes_undoes_a_rotation() {
    let x = random(30, 2, 8);
    let (sin, cos) = 1f32.sin_cos();
    let y = x.times(&Matrix::new(vec![cos, sin, -sin, cos], 2));
    let [of_x, of_y] = Paired([x.clone(), y.clone()]).procrustes(2);
    assert!(x.times(&of_x).values().iter().zip(y.times(&of_y).values()).all(|(a, b)| (a - b).abs() < 1e-5));
}

#[test]
fn the_truncated_svd_finds_planted_values() {
    // Block j is a 3 by 2 matrix of one number, whose only singular value is that number times √6.
    let size = |j: usize| 0.8f32.powi(j as i32);
    let rows = (0..300).map(|row| (0..2).map(|k| ((2 * (row / 3) + k) as u32, size(row / 3))).collect()).collect();
    let factor = Sparse { rows, width: 200 }.left_factor(4, 1.0, 3, Seed(0));
    for (j, found) in (0..4).map(|j| (j, column(&factor, j))) {
        let expected = |row: usize| if row / 3 == j { size(j) * 2f32.sqrt() } else { 0.0 };
        assert!(found.iter().enumerate().all(|(row, x)| (x.abs() - expected(row)).abs() < 1e-3), "column {j}");
    }
}
