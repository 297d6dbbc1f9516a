//! Random streams that derive from one seed and a name, so that none depends on another's use.

use rand::SeedableRng;

pub type Random = rand_xoshiro::Xoshiro256PlusPlus;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seed(pub u64);

impl Seed {
    /// The seed of the stream with this purpose.
    pub fn named(self, name: &str) -> Self {
        name.bytes().fold(self, |seed, byte| seed.at(byte.into()))
    }

    /// The seed of one epoch, step, shard or row. The mix is SplitMix64's.
    pub fn at(self, index: usize) -> Self {
        let mut x =
            self.0.rotate_left(23).wrapping_add((index as u64).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        Self(x ^ (x >> 31))
    }

    pub fn random(self) -> Random {
        Random::seed_from_u64(self.0)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn nearby_seeds_steps_and_shards_never_share_a_stream() {
        let seeds: HashSet<u64> =
            (0..40 * 40 * 40).map(|i| Seed(i as u64 % 40).at(i / 40 % 40).at(i / 1600).0).collect();
        assert_eq!(seeds.len(), 40 * 40 * 40);
    }
}
