//! safetensors files, written from and read into the caller's memory without a second copy.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use safetensors::tensor::{Metadata, TensorInfo, TensorView};
use safetensors::{Dtype, SafeTensorError};

use crate::files::{self, damaged};
use crate::{Error, Result};

/// One key only: the library writes several in an arbitrary order, and equal runs must give equal bytes.
const NOTE_KEY: &str = "plonge";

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

pub fn write(path: &Path, entries: Vec<Entry<'_>>, note: Option<String>) -> Result<()> {
    let note = note.map(|note| [(NOTE_KEY.to_owned(), note)].into());
    files::replace(path, |partial| {
        let entries = entries.into_iter().map(|Entry(name, view)| (name, view));
        safetensors::serialize_to_file(entries, note, partial).map_err(|error| match error {
            SafeTensorError::IoError(cause) => cause,
            other => io::Error::other(other),
        })
    })
}

pub struct TensorFile {
    path: PathBuf,
    file: File,
    header: Metadata,
    data_start: u64,
}

impl TensorFile {
    pub fn open(path: &Path) -> Result<Self> {
        let mut file = File::open(path).map_err(|cause| Error::unreadable(path, cause))?;
        let (header, data_start) = read_header(&mut file).map_err(|cause| damaged(path, cause))?;
        Ok(Self { path: path.to_owned(), file, header, data_start })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn note(&self) -> Option<&str> {
        self.header.metadata().as_ref()?.get(NOTE_KEY).map(String::as_str)
    }

    fn info(&self, name: &str) -> Result<&TensorInfo> {
        self.header.info(name).ok_or_else(|| damaged(&self.path, format!("it has no {name:?}")))
    }

    /// Fills `values`, rows of `width` numbers, which must be the stored shape.
    pub fn read_into<T: Stored>(&self, name: &str, values: &mut [T], width: usize) -> Result<()> {
        let info = self.info(name)?;
        let shape = [values.len() / width, width];
        if info.dtype != T::DTYPE || info.shape != shape {
            let problem =
                format!("{name:?} is {} {:?}, but the run needs {} {shape:?}", info.dtype, info.shape, T::DTYPE);
            return Err(damaged(&self.path, problem));
        }
        let mut file = &self.file;
        file.seek(SeekFrom::Start(self.data_start + info.data_offsets.0 as u64))
            .and_then(|_| file.read_exact(bytemuck::cast_slice_mut(values)))
            .map_err(|cause| Error::unreadable(&self.path, cause))
    }

    /// The first `rows` rows of a matrix, and its width.
    pub fn read_first_rows(&self, name: &str, rows: usize) -> Result<(Vec<f32>, usize)> {
        let (mut values, shape) = (self.read_flat(name)?, &self.info(name)?.shape);
        if shape[0] < rows {
            return Err(damaged(&self.path, format!("{name:?} has {} rows, but the run needs {rows}", shape[0])));
        }
        values.truncate(rows * shape[1]);
        Ok((values, shape[1]))
    }

    fn read_flat(&self, name: &str) -> Result<Vec<f32>> {
        let &[height, width @ 1..=usize::MAX] = &self.info(name)?.shape[..] else {
            return Err(damaged(&self.path, format!("{name:?} is not a matrix")));
        };
        let mut values = vec![0.0; height * width];
        self.read_into(name, &mut values, width).map(|()| values)
    }

    /// Reads a matrix whose rows are `Row`s, each made of `T`s.
    pub fn read<T: Stored, Row: bytemuck::Pod>(&self, name: &str) -> Result<Vec<Row>> {
        let (start, end) = self.info(name)?.data_offsets;
        let mut rows = vec![Row::zeroed(); (end - start) / size_of::<Row>()];
        self.read_into::<T>(name, bytemuck::cast_slice_mut(&mut rows), size_of::<Row>() / size_of::<T>())?;
        Ok(rows)
    }
}

fn read_header(file: &mut File) -> io::Result<(Metadata, u64)> {
    let mut length = [0; 8];
    file.read_exact(&mut length)?;
    let length = u64::from_le_bytes(length);
    let header: Metadata = serde_json::from_reader(io::BufReader::new((&mut *file).take(length)))?;
    let data_start = length.saturating_add(8);
    if file.metadata()?.len() != data_start.saturating_add(header.data_len() as u64) {
        return Err(io::Error::other("its length is not the one that its header gives"));
    }
    Ok((header, data_start))
}
