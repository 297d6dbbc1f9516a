//! CRC-32 of files, which tells accidents from the real thing. It is no signature.

use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// Written as eight hexadecimal digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Checksum(u32);

impl Checksum {
    pub fn of_bytes(bytes: &[u8]) -> Self {
        Self(crc32fast::hash(bytes))
    }

    /// Of the parts one after another.
    pub fn of_parts<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let mut hasher = crc32fast::Hasher::new();
        parts.into_iter().for_each(|part| hasher.update(part));
        Self(hasher.finalize())
    }

    pub fn of_file(path: &Path) -> Result<Self> {
        File::open(path).and_then(Self::of_reader).map_err(|cause| Error::unreadable(path, cause))
    }

    pub fn of_reader(reader: impl Read) -> io::Result<Self> {
        let mut reader = BufReader::with_capacity(1 << 17, reader);
        let mut hasher = crc32fast::Hasher::new();
        while let length @ 1.. = reader.fill_buf()?.len() {
            hasher.update(reader.buffer());
            reader.consume(length);
        }
        Ok(Self(hasher.finalize()))
    }
}

impl fmt::Display for Checksum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:08x}", self.0)
    }
}

impl From<Checksum> for String {
    fn from(checksum: Checksum) -> Self {
        checksum.to_string()
    }
}

impl TryFrom<String> for Checksum {
    type Error = std::num::ParseIntError;

    fn try_from(digits: String) -> Result<Self, Self::Error> {
        u32::from_str_radix(&digits, 16).map(Self)
    }
}
