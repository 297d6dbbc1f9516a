//! A GPU that runs out of memory in the middle of some work.
//!
//! Tensor operations return no errors, and wgpu goes on with buffers that do not exist. So the next read from that device
//! unwinds, without a message, to the nearest [`guarded`]. Nothing that was computed after the failure reaches the host.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Mutex, PoisonError};

use burn::tensor::{Device, Tensor, TensorData};

use crate::{Advice, Error, Result};

/// With their names.
static FAILED: Mutex<Vec<(Device, String)>> = Mutex::new(Vec::new());

struct Failure(Error);

fn failed() -> std::sync::MutexGuard<'static, Vec<(Device, String)>> {
    FAILED.lock().unwrap_or_else(PoisonError::into_inner)
}

fn error(name: &str) -> Error {
    let problem = format!(
        "{name} ran out of memory, and this process cannot use it again; close what else runs on it and start anew, or lower dim or training.batch_size"
    );
    Error::refused(problem, Advice::Cpu)
}

#[cfg(feature = "wgpu")]
pub(crate) fn record(device: &Device, name: &str) {
    if check(device).is_ok() {
        failed().push((device.clone(), name.into()));
    }
}

pub(crate) fn check(device: &Device) -> Result<()> {
    failed().iter().find(|(own, _)| own == device).map_or(Ok(()), |(_, name)| Err(error(name)))
}

pub(crate) fn read(tensor: Tensor<2>) -> TensorData {
    let device = tensor.device().inner();
    let read = || {
        check(&device)?;
        let data = tensor.try_into_data();
        check(&device)?;
        data.map_err(|cause| Error::refused(format!("the GPU failed ({cause})"), Advice::Cpu))
    };
    read().unwrap_or_else(|error| resume_unwind(Box::new(Failure(error))))
}

/// Does `work`, and gives the failure of a GPU as an error.
pub fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| match panic.downcast::<Failure>() {
        Ok(failure) => Err(failure.0),
        // CubeCL itself may panic over a buffer that it did not get.
        Err(panic) => match failed().first().map(|(_, name)| error(name)) {
            Some(error) => Err(error),
            None => resume_unwind(panic),
        },
    })
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::host::{Host, HostTensor};

    /// The adapter is lost to the process, so the test runs itself again, with a limit that a software adapter meets.
    #[test]
    #[ignore = "needs a graphics adapter"]
    fn running_out_of_memory_is_an_error() {
        if std::env::var_os("PLONGE_TEST_EXHAUSTS_GPU").is_none() {
            let own = std::env::current_exe().unwrap();
            let script = "ulimit -v 16000000; exec \"$0\" --ignored running_out_of_memory";
            let mut command = std::process::Command::new("sh");
            let again = command.args(["-c", script]).arg(own).env("PLONGE_TEST_EXHAUSTS_GPU", "1").output().unwrap();
            let printed = String::from_utf8_lossy(&[again.stdout, again.stderr].concat()).into_owned();
            return assert!(printed.contains("1 passed"), "{printed}");
        }
        let device = crate::device::test_adapter();
        let sum = || Ok(Host::<f32>::of(Tensor::<2>::ones([2, 2], &device) + 1.0)[0]);
        assert_eq!(guarded(sum).unwrap(), 2.0);
        let _held: Vec<_> = (0..3000).map(|_| Tensor::<2>::empty([25_000, 1000], &device)).collect();
        assert!(guarded(sum).unwrap_err().to_string().contains("ran out of memory"));
    }
}
