//! How fast each device of this machine trains each family, and whether they all compute the same.

mod jobs;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard};

use jobs::{JOBS, Job};
use plonge_engine::device::{Compute, DeviceChoice, Hardware, Listed, Requirements, devices};
use plonge_engine::train::{EpochReport, Observer, Progress};
use serde::Serialize;

use crate::input::Data;
use crate::registry::family;
use crate::{Error, Result, Settings};

/// The largest relative gap between two devices' losses that rounding explains.
const TOLERANCE: f64 = 0.01;
const COMPARED_EPOCHS: usize = 2;
/// Whole epochs are timed for at least this long, after the first, which compiles a GPU's kernels.
const TIMED_SECONDS: f64 = 1.5;

#[derive(Clone, Debug, Default)]
pub struct BenchOptions {
    /// Beside the CPU. Empty, all are checked, and all but a software adapter are timed.
    pub devices: Vec<DeviceChoice>,
    /// Nothing is timed.
    pub quick: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Bench {
    pub version: &'static str,
    pub system: String,
    pub processor: String,
    pub threads: usize,
    pub all_agree: bool,
    pub rows: Vec<BenchRow>,
}

#[derive(Clone, Debug, Serialize)]
pub struct BenchRow {
    pub model: &'static str,
    pub device: DeviceChoice,
    pub name: String,
    /// With the device's own defaults.
    pub examples_per_second: Option<f64>,
    pub times_the_cpu: Option<f64>,
    /// The largest relative gap in an epoch's loss on the same samples: to `ndarray`, the reference, and for that to flex.
    pub loss_gap: f64,
    pub agrees: bool,
}

#[derive(Clone, Copy)]
struct Epoch {
    loss: f64,
    /// Both since the start.
    seconds: f64,
    examples: u64,
}

/// Ends a training once its epochs are `enough`.
struct Stopwatch<'a> {
    enough: fn(&[Epoch]) -> bool,
    epochs: Mutex<Vec<Epoch>>,
    examples: AtomicU64,
    user: &'a dyn Observer,
}

impl Stopwatch<'_> {
    fn epochs(&self) -> MutexGuard<'_, Vec<Epoch>> {
        self.epochs.lock().expect("nothing panics under this lock")
    }
}

impl Observer for Stopwatch<'_> {
    fn step(&self, progress: Progress) {
        self.examples.store(progress.examples, Ordering::Relaxed);
    }

    fn epoch(&self, report: &EpochReport) {
        let examples = self.examples.load(Ordering::Relaxed);
        self.epochs().push(Epoch { loss: report.loss, seconds: report.train_seconds, examples });
    }

    fn should_stop(&self) -> bool {
        (self.enough)(&self.epochs()) || self.user.should_stop()
    }
}

impl Job {
    fn epochs(
        &self,
        device: DeviceChoice,
        own: &str,
        data: Data,
        enough: fn(&[Epoch]) -> bool,
        user: &dyn Observer,
    ) -> Result<Vec<Epoch>> {
        let settings = Settings::of_model(self.model).with("device", device).with("training.epochs", 10_000);
        let settings = [self.common, own]
            .iter()
            .flat_map(|list| list.split_whitespace())
            .try_fold(settings, Settings::with_assignment)?;
        let family = family(&settings)?;
        let stopwatch = Stopwatch { enough, epochs: Mutex::default(), examples: AtomicU64::default(), user };
        match family.fit(&settings.with("data.path", family.sample()), data, None, &stopwatch) {
            Err(error) if user.should_stop() || !matches!(error, Error::Interrupted { .. }) => Err(error),
            _ => Ok(stopwatch.epochs().clone()),
        }
    }

    /// With one shard, every device draws the same samples.
    fn losses(&self, device: DeviceChoice, user: &dyn Observer) -> Result<Vec<f64>> {
        let own = format!("{} training.shards=1", self.on_sample);
        let epochs = self.epochs(device, &own, Data::AtPath, |epochs| epochs.len() >= COMPARED_EPOCHS, user)?;
        Ok(epochs.iter().map(|epoch| epoch.loss).collect())
    }

    fn rate(&self, device: DeviceChoice, user: &dyn Observer) -> Result<f64> {
        let enough =
            |epochs: &[Epoch]| matches!(epochs, [first, .., last] if last.seconds - first.seconds >= TIMED_SECONDS);
        let epochs = self.epochs(device, self.on_generated, (self.generate)()?, enough, user)?;
        let [first, last] = [epochs[0], epochs[epochs.len() - 1]];
        Ok((last.examples - first.examples) as f64 / (last.seconds - first.seconds))
    }
}

/// Infinite if a loss is not a number.
fn gap(losses: &[f64], reference: &[f64]) -> f64 {
    let gaps = losses.iter().zip(reference).map(|(loss, reference)| (loss / reference - 1.0).abs());
    gaps.map(|gap| if gap.is_nan() { f64::INFINITY } else { gap }).fold(0.0, f64::max)
}

/// Flex first.
fn chosen(options: &BenchOptions) -> Result<Vec<Listed>> {
    for &device in options.devices.iter().filter(|device| device.is_gpu()) {
        Compute::open(device, &Requirements::default())?;
    }
    let is_named = |own: DeviceChoice| {
        options.devices.iter().any(|&named| named == own || (own.is_gpu() && named.adapter() == own.adapter()))
    };
    let is_chosen =
        |listed: &Listed| options.devices.is_empty() || listed.device == DeviceChoice::Flex || is_named(listed.device);
    Ok(devices().devices.into_iter().filter(is_chosen).collect())
}

/// Trains one model of each family on each device, from data that it makes itself. `observer` hears notes, and can stop it.
pub fn bench(options: &BenchOptions, observer: &dyn Observer) -> Result<Bench> {
    let devices = chosen(options)?;
    let mut rows = Vec::new();
    for job in &JOBS {
        let reference = job.losses(DeviceChoice::Ndarray, observer)?;
        let on_flex = job.losses(DeviceChoice::Flex, observer)?;
        let mut of_cpu = None;
        for Listed { device, name, kind, .. } in &devices {
            observer.note(&format!("{} on {device}", job.model));
            let loss_gap = if device.is_gpu() {
                gap(&job.losses(*device, observer)?, &reference)
            } else {
                gap(&on_flex, &reference)
            };
            let is_timed = !options.quick && (*kind != Hardware::Software || !options.devices.is_empty());
            let rate = is_timed.then(|| job.rate(*device, observer)).transpose()?;
            of_cpu = of_cpu.or(rate);
            rows.push(BenchRow {
                model: job.model,
                device: *device,
                name: name.clone(),
                examples_per_second: rate,
                times_the_cpu: rate.zip(of_cpu).map(|(own, of_cpu)| own / of_cpu),
                loss_gap,
                agrees: loss_gap <= TOLERANCE,
            });
        }
    }
    Ok(Bench {
        version: env!("CARGO_PKG_VERSION"),
        system: format!("{} {}", std::env::consts::OS, std::env::consts::ARCH),
        processor: devices[0].name.clone(),
        threads: rayon::current_num_threads(),
        all_agree: rows.iter().all(|row| row.agrees),
        rows,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gap_is_that_of_the_worst_epoch() {
        assert_eq!(gap(&[3.0, 1.5], &[3.0, 2.0]), 0.25);
        assert!(gap(&[f64::NAN, 2.0], &[3.0, 2.0]) > TOLERANCE);
    }
}
