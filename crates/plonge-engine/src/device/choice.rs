//! A device as a user names it.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub enum DeviceChoice {
    /// A GPU if the job is large enough to gain from it, else flex.
    #[default]
    Auto,
    /// The faster CPU backend.
    Flex,
    /// The reference CPU backend.
    Ndarray,
    /// The best graphics adapter, a software one included.
    Wgpu,
    /// The graphics adapter with this number among the [`devices`](super::devices).
    Adapter(usize),
}

impl DeviceChoice {
    /// The number of the graphics adapter, if it is one.
    pub fn adapter(self) -> Option<usize> {
        match self {
            Self::Wgpu => Some(0),
            Self::Adapter(number) => Some(number),
            Self::Auto | Self::Flex | Self::Ndarray => None,
        }
    }

    pub fn is_gpu(self) -> bool {
        self.adapter().is_some()
    }
}

impl FromStr for DeviceChoice {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name.split_once(':') {
            None if name == "auto" => Ok(Self::Auto),
            None if ["flex", "cpu"].contains(&name) => Ok(Self::Flex),
            None if name == "ndarray" => Ok(Self::Ndarray),
            None if ["wgpu", "gpu"].contains(&name) => Ok(Self::Wgpu),
            Some(("wgpu" | "gpu", number)) if let Ok(number) = number.parse() => Ok(Self::Adapter(number)),
            _ => Err(format!(
                "{name:?} is no device; give auto, cpu, flex, ndarray, gpu, wgpu, or one card as in wgpu:1"
            )),
        }
    }
}

impl fmt::Display for DeviceChoice {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Adapter(number) => write!(formatter, "wgpu:{number}"),
            plain => formatter.write_str(&format!("{plain:?}").to_lowercase()),
        }
    }
}

impl TryFrom<String> for DeviceChoice {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        name.parse()
    }
}

impl From<DeviceChoice> for String {
    fn from(choice: DeviceChoice) -> Self {
        choice.to_string()
    }
}

impl From<DeviceChoice> for toml::Value {
    fn from(choice: DeviceChoice) -> Self {
        choice.to_string().into()
    }
}
