//! What is told of the devices of this machine.

use serde::Serialize;

use super::choice::DeviceChoice;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Hardware {
    Cpu,
    /// A card with memory of its own.
    Discrete,
    Integrated,
    Virtual,
    /// A driver that imitates a GPU on the CPU, very slowly.
    Software,
}

#[derive(Clone, Debug, Serialize)]
pub struct Listed {
    pub device: DeviceChoice,
    pub name: String,
    pub kind: Hardware,
    /// For a GPU, its interface and its driver.
    pub driver: String,
    /// Whether `auto` may choose it.
    pub auto: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Devices {
    pub devices: Vec<Listed>,
    /// Why no GPU is among them, with the next step.
    pub reason: Option<String>,
}

impl Listed {
    /// Other integrated GPUs are no faster than the cores beside them.
    #[cfg(any(test, feature = "wgpu"))]
    pub(super) fn is_fast(kind: Hardware, name: &str) -> bool {
        kind == Hardware::Discrete || (kind == Hardware::Integrated && name.starts_with("Apple"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn auto_takes_cards_and_apple_silicon() {
        let adapters = [
            (Hardware::Discrete, "NVIDIA GeForce RTX 4090"),
            (Hardware::Integrated, "Apple M3 Max"),
            (Hardware::Integrated, "Intel(R) UHD Graphics 630"),
            (Hardware::Virtual, "Apple Paravirtual device"),
            (Hardware::Software, "llvmpipe"),
        ];
        assert_eq!(adapters.map(|(kind, name)| Listed::is_fast(kind, name)), [true, true, false, false, false]);
    }
}
