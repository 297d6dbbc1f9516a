//! Points in a plane that keep neighbours together: the descent of UMAP (McInnes, Healy & Melville
//! 2018) with the kernel 1 / (1 + d²), on an unweighted graph of nearest neighbours.

use plonge_data::Seed;
use rand::RngExt;

const ROUNDS: usize = 120;
const SMOOTHING_ROUNDS: usize = 30;
/// Random points that push, for each neighbour that pulls.
const PUSHES: usize = 3;

type Point = [f32; 2];

/// Within ±1 on both axes.
pub(super) fn plane(neighbours: &[Vec<u32>]) -> Vec<Point> {
    let mut random = Seed(0).named("map").random();
    let mut points: Vec<Point> = neighbours.iter().map(|_| [0; 2].map(|_| random.random_range(-1.0..1.0))).collect();
    // Averaging leaves the graph's slowest modes, which place the large groups.
    for _ in 0..SMOOTHING_ROUNDS {
        let mean = |(own, others): (&Point, &Vec<u32>)| {
            [0, 1].map(|axis| {
                (own[axis] + others.iter().map(|&other| points[other as usize][axis]).sum::<f32>())
                    / (1 + others.len()) as f32
            })
        };
        points = within(10.0, points.iter().zip(neighbours).map(mean).collect());
    }
    points.iter_mut().flatten().for_each(|x| *x += random.random_range(-0.1..0.1));
    for rate in (0..ROUNDS).map(|round| 1.0 - round as f32 / ROUNDS as f32) {
        for (own, &other) in
            neighbours.iter().enumerate().flat_map(|(own, others)| others.iter().map(move |other| (own, other)))
        {
            let pull = step(points[own], points[other as usize], rate, |square| -2.0 / (1.0 + square));
            (0..2).for_each(|axis| {
                (points[own][axis], points[other as usize][axis]) =
                    (points[own][axis] + pull[axis], points[other as usize][axis] - pull[axis])
            });
            for _ in 0..PUSHES {
                let push = step(points[own], points[random.random_range(0..neighbours.len())], rate, |square| {
                    2.0 / ((0.001 + square) * (1.0 + square))
                });
                (0..2).for_each(|axis| points[own][axis] += push[axis]);
            }
        }
    }
    within(1.0, points)
}

/// How `own` moves away from `other`, given the force for each unit of their squared distance.
fn step(own: Point, other: Point, rate: f32, force: impl Fn(f32) -> f32) -> Point {
    let away = [own[0] - other[0], own[1] - other[1]];
    let force = force(away[0] * away[0] + away[1] * away[1]);
    away.map(|part| 0.5 * rate * (force * part).clamp(-4.0, 4.0))
}

fn within(bound: f32, mut points: Vec<Point>) -> Vec<Point> {
    for axis in 0..2 {
        let (low, high) = points
            .iter()
            .fold((f32::MAX, f32::MIN), |(low, high), point| (low.min(point[axis]), high.max(point[axis])));
        points
            .iter_mut()
            .for_each(|point| point[axis] = bound * (2.0 * point[axis] - low - high) / (high - low).max(1e-6));
    }
    points
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_points_nearest_is_of_its_own_group() {
        let neighbours: Vec<Vec<u32>> =
            (0..300).map(|own| (1..6).map(|step| own / 30 * 30 + (own + step * step) % 30).collect()).collect();
        let points = super::plane(&neighbours);
        for (own, [x, y]) in points.iter().enumerate() {
            let distance = |other: usize| (points[other][0] - x).hypot(points[other][1] - y);
            let nearest =
                (0..300).filter(|&other| other != own).min_by(|&a, &b| distance(a).total_cmp(&distance(b))).unwrap();
            assert_eq!(nearest / 30, own / 30);
        }
    }
}
