//! The neighbouring threads, or lanes, that share the work on one row.

use cubecl::prelude::*;

use crate::launch::UNITS;

/// Few sizes, since each is another kernel to compile.
pub fn lanes_for(width: usize) -> usize {
    match width {
        ..=8 => 1,
        9..=128 => 8,
        129..=4096 => 32,
        _ => UNITS,
    }
}

/// The sum or the largest of the team's values, for each of its lanes. Every thread of the cube must call it.
#[cube]
pub fn combine(value: f32, #[comptime] lanes: usize, #[comptime] largest: bool) -> f32 {
    let mut result = value;
    if comptime!(lanes > 1) {
        let mut values = Shared::<[f32]>::new_slice(UNITS);
        let unit = UNIT_POS as usize;
        #[unroll]
        for round in 0..comptime!(lanes.ilog2() as usize) {
            values[unit] = result;
            sync_cube();
            let other = values[unit ^ comptime!(1usize << round)];
            result = if largest { max(result, other) } else { result + other };
            sync_cube();
        }
    }
    result
}
