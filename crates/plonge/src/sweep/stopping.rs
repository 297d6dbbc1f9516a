//! Which trials are stopped early.
//!
//! The rule looks only at a trial's own log and at the trials before it. So it can be applied again
//! afterwards, and a trial that ran on for want of the others is judged as if it had stopped.

use plonge_engine::train::EpochReport;

/// A trial is judged after these shares of its epochs.
const RUNGS: [f64; 2] = [0.25, 0.5];
/// And only where this many earlier trials were.
const FEWEST_EARLIER: usize = 3;

/// A trial's best validation figure up to an epoch.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Mark {
    pub epoch: usize,
    pub figure: f64,
}

/// The figures of the earlier trials at each rung that they reached.
#[derive(Clone, Default)]
pub(super) struct Field([Vec<f64>; RUNGS.len()]);

/// At the first validation from each rung on, unless that is the trial's end.
fn marks(log: &[EpochReport], epochs: usize) -> Vec<Mark> {
    let curve = log.iter().filter(|line| line.epoch < epochs).filter_map(|line| Some((line.epoch, line.validation?)));
    let best = curve.scan(f64::MIN, |best, (epoch, figure)| {
        *best = figure.max(*best);
        Some(Mark { epoch, figure: *best })
    });
    RUNGS.iter().map_while(|share| best.clone().find(|mark| mark.epoch as f64 >= share * epochs as f64)).collect()
}

impl Field {
    /// The first rung at which the trial is below the median of its earlier, and its mark there.
    pub fn stop(&self, log: &[EpochReport], epochs: usize) -> Option<(usize, Mark)> {
        marks(log, epochs).into_iter().enumerate().find(|&(rung, mark)| {
            let earlier = &self.0[rung];
            earlier.len() >= FEWEST_EARLIER
                && 2 * earlier.iter().filter(|&&figure| figure > mark.figure).count() > earlier.len()
        })
    }

    pub fn add(&mut self, log: &[EpochReport], epochs: usize) {
        let reached = self.stop(log, epochs).map_or(RUNGS.len(), |(rung, _)| rung + 1);
        self.0.iter_mut().zip(marks(log, epochs)).take(reached).for_each(|(earlier, mark)| earlier.push(mark.figure));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn log(figures: [f64; 4]) -> Vec<EpochReport> {
        let line = |(epoch, figure)| EpochReport {
            stage: 0,
            epoch,
            loss: 0.0,
            learning_rate: 0.0,
            train_seconds: 0.0,
            validation: Some(figure),
        };
        (1..).zip(figures).map(line).collect()
    }

    #[test]
    fn a_trial_below_the_median_of_three_is_stopped() {
        let mut field = Field::default();
        let weak = log([0.15, 0.9, 0.9, 0.9]);
        for start in [0.1, 0.2, 0.3] {
            assert_eq!(field.stop(&weak, 4), None);
            field.add(&log([start, start + 0.3, 0.7, 0.7]), 4);
        }
        assert_eq!(field.stop(&weak, 4), Some((0, Mark { epoch: 1, figure: 0.15 })));
        assert_eq!(field.stop(&log([0.25, 0.2, 0.9, 0.9]), 4), Some((1, Mark { epoch: 2, figure: 0.25 })));
        assert_eq!(field.stop(&log([0.2, 0.55, 0.0, 0.0]), 4), None);
        // What a stopped trial did afterwards sets no bar.
        field.add(&weak, 4);
        assert_eq!((field.0[0].len(), field.0[1].len()), (4, 3));
    }
}
