//! The simple paths that leave an entity, within a budget.

use crate::config::{EvidenceOptions, LONGEST_PATH};
use crate::index::{Directed, Fan, Index};

const NONE: u32 = u32::MAX;

/// The directed relations along a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Pattern(pub [u32; LONGEST_PATH]);

impl Pattern {
    pub fn steps(self) -> impl Iterator<Item = Directed> {
        self.0.into_iter().take_while(|&step| step != NONE).map(Directed)
    }

    pub fn is_just(self, directed: Directed) -> bool {
        self.0[..2] == [directed.0, NONE]
    }
}

/// Paths that differ only in their end, which is any of their last fan that they have not passed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bundle {
    pub pattern: Pattern,
    /// The start, and each entity before the end.
    pub passed: [u32; LONGEST_PATH],
    pub edges: usize,
    pub fan: Fan,
    /// That a random walk which keeps to the pattern takes one of these paths.
    pub chance: f32,
}

impl Bundle {
    #[inline]
    pub fn may_end_at(&self, entity: u32) -> bool {
        self.passed.iter().fold(true, |all, &passed| all & (passed != entity))
    }

    /// With one more edge, which is any of `fan` and leaves `from`.
    #[inline]
    fn extended(mut self, from: u32, fan: Fan, index: &Index) -> Self {
        self.pattern.0[self.edges] = index.direction(fan).0;
        self.passed[self.edges] = from;
        Self { edges: self.edges + 1, fan, chance: self.chance / index.ends(fan).len() as f32, ..self }
    }
}

/// Fills `bundles` level by level. Where a level would pass the budget, it keeps the fans that spread least.
pub(crate) fn list(index: &Index, start: u32, options: &EvidenceOptions, bundles: &mut Vec<Bundle>) {
    let nothing = [NONE; LONGEST_PATH];
    let root = Bundle { pattern: Pattern(nothing), passed: nothing, edges: 0, fan: 0, chance: 1.0 };
    let width = |bundle: &Bundle| index.ends(bundle.fan).len();
    bundles.clear();
    bundles.extend(index.fans(start).map(|fan| root.extended(start, fan, index)));
    let mut budget = options.paths;
    let mut first = 0;
    for edges in 1..=options.path_length {
        let mut paths = bundles[first..].iter().map(width).sum::<usize>();
        if paths > budget {
            let mut widths: Vec<usize> = bundles[first..].iter().map(width).collect();
            widths.sort_unstable();
            paths = 0;
            let too_wide = widths.into_iter().find(|&width| {
                paths += width;
                paths > budget
            });
            let too_wide = too_wide.unwrap_or(usize::MAX);
            // Fans of that very width fill what is left, in their order.
            let mut left = budget - bundles[first..].iter().map(width).filter(|&own| own < too_wide).sum::<usize>();
            let is_dropped = |bundle: &mut Bundle| match width(bundle) {
                own if own == too_wide && own <= left => {
                    left -= own;
                    false
                }
                own => own >= too_wide,
            };
            bundles.extract_if(first.., is_dropped).for_each(drop);
            paths = budget - left;
        }
        budget -= paths;
        let level = first..bundles.len();
        first = level.end;
        if edges == options.path_length {
            return;
        }
        'level: for place in level {
            let bundle = bundles[place];
            for &end in index.ends(bundle.fan).iter().filter(|&&end| bundle.may_end_at(end)) {
                if bundles.len() - first >= budget {
                    break 'level;
                }
                let leads_on = |&fan: &Fan| !matches!(index.ends(fan), &[only] if !bundle.may_end_at(only));
                bundles.extend(index.fans(end).filter(leads_on).map(|fan| bundle.extended(end, fan, index)));
            }
        }
    }
}
