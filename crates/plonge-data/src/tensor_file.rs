//! safetensors files, written from and read into the caller's memory without a second copy.
//!
//! Each carries its own checksum, so one rename replaces both. The only metadata is `plonge`: eight
//! digits of the CRC-32 of all that follows them in the file, and then the writer's note.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use safetensors::tensor::{Metadata, TensorInfo, TensorView};
use safetensors::{Dtype, SafeTensorError};

use crate::checksum::Checksum;
use crate::files::{self, damaged};
use crate::store::Seekable;
use crate::{Error, Result, Store};

/// One key only: the library writes several in an arbitrary order, and equal runs must give equal bytes.
const NOTE_KEY: &str = "plonge";
/// Where the checksum is: after the header's length, and the start of its JSON.
const DIGITS: std::ops::Range<usize> = 35..43;
const _: () = assert!(DIGITS.start == 8 + r#"{"__metadata__":{"plonge":""#.len());

/// A number that a file can hold.
pub trait Stored: bytemuck::Pod {
    const DTYPE: Dtype;
}

impl Stored for f32 {
    const DTYPE: Dtype = Dtype::F32;
}

impl Stored for f64 {
    const DTYPE: Dtype = Dtype::F64;
}

impl Stored for u32 {
    const DTYPE: Dtype = Dtype::U32;
}

impl Stored for u64 {
    const DTYPE: Dtype = Dtype::U64;
}

/// A named matrix to write.
pub struct Entry<'a>(String, TensorView<'a>);

impl<'a> Entry<'a> {
    /// `values` holds whole rows of `width` numbers.
    pub fn new<T: Stored>(name: impl Into<String>, values: &'a [T], width: usize) -> Self {
        let view = TensorView::new(T::DTYPE, vec![values.len() / width, width], bytemuck::cast_slice(values));
        Self(name.into(), view.expect("the values are whole rows"))
    }
}

/// The metadata, with room for the checksum.
fn unstamped(note: Option<String>) -> std::collections::HashMap<String, String> {
    [(NOTE_KEY.to_owned(), "0".repeat(DIGITS.len()) + note.as_deref().unwrap_or_default())].into()
}

pub fn write(store: &Store, name: &str, entries: Vec<Entry<'_>>, note: Option<String>) -> Result<()> {
    let path = &store.path_of(name);
    if store.is_in_memory() {
        return store.write_bytes(name, to_bytes(entries, note).map_err(|cause| Error::unwritable(path, cause))?);
    }

    files::replace(path, |partial| {
        let entries = entries.into_iter().map(|Entry(name, view)| (name, view));
        safetensors::serialize_to_file(entries, Some(unstamped(note)), partial).map_err(|error| match error {
            SafeTensorError::IoError(cause) => cause,
            other => io::Error::other(other),
        })?;
        // A pipe cannot be read back.
        if partial.is_file() { stamp(partial) } else { Ok(()) }
    })
}

/// A whole file, for a destination in which one cannot go back to write the checksum.
pub(crate) fn to_bytes(entries: Vec<Entry<'_>>, note: Option<String>) -> io::Result<Vec<u8>> {
    let entries = entries.into_iter().map(|Entry(name, view)| (name, view));
    let mut bytes = safetensors::serialize(entries, Some(unstamped(note))).map_err(io::Error::other)?;
    let checksum = Checksum::of_bytes(&bytes[DIGITS.end..]);
    bytes[DIGITS].copy_from_slice(checksum.to_string().as_bytes());
    Ok(bytes)
}

/// Writes the checksum of the file into it.
pub fn stamp(path: &Path) -> io::Result<()> {
    let mut file = File::options().read(true).write(true).open(path)?;
    file.seek(SeekFrom::Start(DIGITS.end as u64))?;
    let checksum = Checksum::of_reader(&file)?;
    file.seek(SeekFrom::Start(DIGITS.start as u64))?;
    file.write_all(checksum.to_string().as_bytes())
}

/// The checksum that a file claims, which [`TensorFile::open`] verifies.
pub fn claimed_checksum(store: &Store, name: &str) -> Result<Checksum> {
    read_claim(&mut *store.open(name)?).map_err(|cause| damaged(&store.path_of(name), cause))
}

fn read_claim(file: &mut dyn Seekable) -> io::Result<Checksum> {
    let mut start = [0; DIGITS.end];
    file.rewind().and_then(|()| file.read_exact(&mut start))?;
    String::from_utf8_lossy(&start[DIGITS]).into_owned().try_into().map_err(|_| io::Error::other("it has no checksum"))
}

pub struct TensorFile {
    path: PathBuf,
    file: Mutex<Box<dyn Seekable>>,
    header: Metadata,
    data_start: u64,
}

impl TensorFile {
    pub fn open(store: &Store, name: &str) -> Result<Self> {
        let path = store.path_of(name);
        let mut file = store.open(name)?;
        let (header, data_start) = read_header(&mut *file).map_err(|cause| damaged(&path, cause))?;
        Ok(Self { path, file: Mutex::new(file), header, data_start })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn note(&self) -> Option<&str> {
        self.header.metadata().as_ref()?.get(NOTE_KEY)?.get(DIGITS.end - DIGITS.start..)
    }

    fn info(&self, name: &str) -> Result<&TensorInfo> {
        self.header.info(name).ok_or_else(|| damaged(&self.path, format!("it has no {name:?}")))
    }

    /// The rows and the width of a matrix.
    pub fn shape(&self, name: &str) -> Result<[usize; 2]> {
        match self.info(name)?.shape[..] {
            [height, width @ 1..=usize::MAX] => Ok([height, width]),
            _ => Err(damaged(&self.path, format!("{name:?} is not a matrix"))),
        }
    }

    /// Fills `values`, rows of `width` numbers, which must be the stored shape.
    pub fn read_into<T: Stored>(&self, name: &str, values: &mut [T], width: usize) -> Result<()> {
        self.read_part(name, [values.len() / width, width], 0, values)
    }

    /// Fills `values` with the rows from `first` on. The matrix must have the shape `whole`.
    pub fn read_part<T: Stored>(&self, name: &str, whole: [usize; 2], first: usize, values: &mut [T]) -> Result<()> {
        let info = self.info(name)?;
        if info.dtype != T::DTYPE || info.shape != whole {
            let problem =
                format!("{name:?} is {} {:?}, but the run needs {} {whole:?}", info.dtype, info.shape, T::DTYPE);
            return Err(damaged(&self.path, problem));
        }
        let mut file = self.file.lock().expect("reading does not panic");
        let offset = info.data_offsets.0 + first * whole[1] * size_of::<T>();
        file.seek(SeekFrom::Start(self.data_start + offset as u64))
            .and_then(|_| file.read_exact(bytemuck::cast_slice_mut(values)))
            .map_err(|cause| Error::unreadable(&self.path, cause))
    }

    /// The first `rows` rows of a matrix, and its width.
    pub fn read_first_rows<T: Stored>(&self, name: &str, rows: usize) -> Result<(Vec<T>, usize)> {
        let whole @ [height, width] = self.shape(name)?;
        if height < rows.max(1) {
            return Err(damaged(&self.path, format!("{name:?} has {height} rows, but the run needs {rows}")));
        }
        let mut values = vec![T::zeroed(); rows * width];
        self.read_part(name, whole, 0, &mut values).map(|()| (values, width))
    }

    /// Reads a matrix whose rows are `Row`s, each made of `T`s.
    pub fn read<T: Stored, Row: bytemuck::Pod>(&self, name: &str) -> Result<Vec<Row>> {
        let (start, end) = self.info(name)?.data_offsets;
        let mut rows = vec![Row::zeroed(); (end - start) / size_of::<Row>()];
        self.read_into::<T>(name, bytemuck::cast_slice_mut(&mut rows), size_of::<Row>() / size_of::<T>())?;
        Ok(rows)
    }
}

fn read_header(file: &mut dyn Seekable) -> io::Result<(Metadata, u64)> {
    let mut length = [0; 8];
    file.read_exact(&mut length)?;
    let length = u64::from_le_bytes(length);
    let header: Metadata = serde_json::from_reader(io::BufReader::new((&mut *file).take(length)))?;
    let data_start = length.saturating_add(8);
    if file.seek(SeekFrom::End(0))? != data_start.saturating_add(header.data_len() as u64) {
        return Err(io::Error::other("its length is not the one that its header gives"));
    }
    if read_claim(file)? != Checksum::of_reader(file)? {
        return Err(io::Error::other("its checksum is wrong"));
    }
    Ok((header, data_start))
}
