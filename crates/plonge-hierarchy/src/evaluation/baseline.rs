//! The figures to beat. Each baseline scores a candidate by a count.

use foldhash::HashMap;
use plonge_data::Lists;
use plonge_engine::rank::rank_by_count;
use rayon::prelude::*;

/// The ranks of `node`'s edges in `asked`. `ascending` holds every count above zero.
fn ranks_of(node: u32, asked: &Lists, known: &Lists, ascending: &[u32], count: impl Fn(u32) -> u32) -> Vec<f64> {
    let mut filtered: Vec<u32> = known.of(node).iter().chain([&node]).map(|&other| count(other)).collect();
    filtered.sort_unstable();
    asked
        .of(node)
        .iter()
        .map(|&answer| rank_by_count(count(answer), known.owners().len(), ascending, &filtered))
        .collect()
}

/// Ranks by the number of training edges that lead to a candidate.
pub(super) fn popularity(train: &Lists, known: &Lists) -> Vec<Vec<f64>> {
    let mut counts = vec![0; train.owners().len()];
    train.items().iter().for_each(|&node| counts[node as usize] += 1);
    let mut ascending: Vec<u32> = counts.iter().copied().filter(|&count| count > 0).collect();
    ascending.sort_unstable();
    train
        .owners()
        .into_par_iter()
        .map(|node| ranks_of(node, train, known, &ascending, |other| counts[other as usize]))
        .collect()
}

/// Puts first the edges that are `implied` by chains of training edges.
pub(super) fn transitivity(implied: &Lists, asked: &Lists, known: &Lists) -> Vec<Vec<f64>> {
    let of_node = |node| {
        ranks_of(node, asked, known, &vec![1; implied.of(node).len()], |other| implied.contains(node, other).into())
    };
    asked.owners().into_par_iter().map(of_node).collect()
}

pub(super) fn common_neighbours(train: &Lists, asked: &Lists, known: &Lists) -> Vec<Vec<f64>> {
    let of_node = |node: u32| {
        if asked.of(node).is_empty() {
            return Vec::new();
        }
        let mut counts = HashMap::<u32, u32>::default();
        train
            .of(node)
            .iter()
            .flat_map(|&neighbour| train.of(neighbour))
            .for_each(|&other| *counts.entry(other).or_default() += 1);
        let mut ascending: Vec<u32> = counts.values().copied().collect();
        ascending.sort_unstable();
        ranks_of(node, asked, known, &ascending, |other| counts.get(&other).copied().unwrap_or(0))
    };
    asked.owners().into_par_iter().map(of_node).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn worked_examples() {
        let lists = |pairs: &[[u32; 2]]| Lists::from_pairs(5, pairs.to_vec());
        // The chain 3 -> 2 -> 1 -> 0, and 4 -> 1.
        let train = lists(&[[3, 2], [2, 1], [1, 0], [4, 1]]);
        let asked = lists(&[[3, 1], [4, 2]]);
        let known = train.union(&asked);
        assert_eq!(popularity(&train, &known).concat(), [1.5, 1.0, 1.5, 1.0]);
        assert_eq!(transitivity(&lists(&[[3, 2], [3, 1], [4, 1]]), &asked, &known).concat(), [1.0, 2.0]);
        // Undirected, 4 shares the neighbour 1 with both 2 and 0.
        assert_eq!(common_neighbours(&train.union(&train.reversed()), &asked, &known).concat(), [1.0, 1.5]);
    }
}
