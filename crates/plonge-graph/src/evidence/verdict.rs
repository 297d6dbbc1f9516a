//! Which candidates of a case come before all other entities, and how likely each answer is.

use super::features::Case;
use crate::scan::log_sum_exp;

/// Keeps two probabilities apart whose order is known.
const GAP: f64 = 1e-9;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Hit {
    pub entity: u32,
    /// The embedding's own.
    pub score: f64,
    pub log_probability: f64,
}

pub(crate) struct Verdict {
    /// All other entities follow these, in the embedding's order.
    pub ahead: Vec<Hit>,
    /// Added to the embedding's log-probability of one of the others.
    shift: f64,
    /// The others stay below this log-probability.
    ceiling: f64,
}

impl Verdict {
    /// From the log-probability of each row of `case`.
    ///
    /// A candidate that rules brought goes ahead only if it is likelier than the best of the other entities. A question
    /// can have more missing answers than the embedding has leaders, and it would else pass all the further ones.
    pub fn new(case: &Case, log_probabilities: &[f64]) -> Self {
        let rest = case.shortlist.len();
        let shift_of = |rows: &[usize]| {
            log_sum_exp(rows.iter().map(|&row| log_probabilities[row]))
                - log_sum_exp(rows.iter().map(|&row| f64::from(case.bases[row])))
        };
        // No other entity scores above the last leader, or is likelier than all of them together.
        let last_leader = case.scan.leaders.last().map_or(0.0, |&(_, score)| case.scan.log_probability(score).min(0.0));
        let best_other = (last_leader + shift_of(&[rest])).min(log_probabilities[rest]);
        let (ahead, others): (Vec<usize>, Vec<usize>) =
            (0..=rest).partition(|&row| row < case.leaders || (row < rest && log_probabilities[row] > best_other));

        let ceiling = ahead.iter().map(|&row| log_probabilities[row]).fold(0.0, f64::min) - GAP;
        let hit = |row: usize| {
            let (entity, score) = case.shortlist[row];
            Hit { entity, score, log_probability: log_probabilities[row] }
        };
        Self {
            ahead: ahead.into_iter().map(hit).collect(),
            shift: shift_of(&others).min(ceiling - last_leader),
            ceiling,
        }
    }

    pub fn of(&self, entity: u32) -> Option<&Hit> {
        self.ahead.iter().find(|hit| hit.entity == entity)
    }

    /// For an entity that is not ahead, from what the embedding gives it.
    pub fn behind(&self, hit: Hit) -> Hit {
        Hit { log_probability: (hit.log_probability + self.shift).min(self.ceiling), ..hit }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::index::{Directed, Question};
    use crate::scan::Scan;

    #[test]
    fn a_candidate_of_the_rules_passes_only_the_entities_that_are_less_likely() {
        // Two leaders, two candidates that rules brought, and five others of 0.1 each.
        let bases = [0.28, 0.2, 0.01, 0.01, 0.5].map(f64::ln);
        let shortlist: Vec<_> = (0..4).zip(bases).collect();
        let question = Question { anchor: 9, directed: Directed(0) };
        let leaders = shortlist[..2].to_vec();
        let scan = Scan { question, leaders, listed: Vec::new(), known: Vec::new(), sharpness: 1.0, mass: 0.0 };
        let case = Case { scan, shortlist, rows: Vec::new(), bases: bases.map(|base| base as f32).into(), leaders: 2 };

        let verdict = Verdict::new(&case, &[0.25, 0.2, 0.295, 0.005, 0.25].map(f64::ln));
        assert_eq!(verdict.ahead.iter().map(|hit| hit.entity).collect::<Vec<_>>(), [0, 1, 2]);
        let behind = |chance: f64| verdict.behind(Hit { entity: 3, score: 0.0, log_probability: chance.ln() });
        assert!((behind(0.1).log_probability.exp() - 0.05).abs() < 1e-6);
        assert!((behind(0.01).log_probability.exp() - 0.005).abs() < 1e-6);
    }
}
