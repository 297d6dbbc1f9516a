//! safetensors files, written from and read into the caller's memory without a second copy.
//!
//! Each carries its own checksum, so one rename replaces both. The only metadata is `plonge`: eight
//! digits of the CRC-32 of all that follows them in the file, and then the writer's note.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use safetensors::Dtype;
use safetensors::tensor::{Metadata, TensorInfo, TensorView};

use crate::checksum::Checksum;
use crate::files::damaged;
use crate::store::Seekable;
use crate::{Error, Result, Store};

/// One key only: the library writes several in an arbitrary order, and equal runs must give equal bytes.
const NOTE_KEY: &str = "plonge";
/// Where the checksum is: after the header's length, and the start of its JSON.
pub const DIGITS: std::ops::Range<usize> = 35..43;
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

pub fn write(store: &Store, name: &str, entries: Vec<Entry<'_>>, note: Option<String>) -> Result<()> {
    store.write(name, |out| write_to(out, entries, note))
}

/// The library's own writer takes only a path, and leaves there a file that only its owner may read.
pub(crate) fn write_to(out: &mut dyn Write, mut entries: Vec<Entry<'_>>, note: Option<String>) -> io::Result<()> {
    // With the widest numbers first, all are aligned.
    entries.sort_by(|Entry(a, of_a), Entry(b, of_b)| of_b.dtype().cmp(&of_a.dtype()).then(a.cmp(b)));
    let mut end = 0;
    let places = entries.iter().map(|Entry(name, view)| {
        let start = end;
        end += view.data().len();
        (name.clone(), TensorInfo { dtype: view.dtype(), shape: view.shape().to_vec(), data_offsets: (start, end) })
    });
    let unstamped = [(NOTE_KEY.to_owned(), "0".repeat(DIGITS.len()) + note.as_deref().unwrap_or_default())];
    let mut json =
        serde_json::to_vec(&Metadata::new(Some(unstamped.into()), places.collect()).map_err(io::Error::other)?)?;
    json.resize(json.len().next_multiple_of(8), b' ');
    let mut header = [&(json.len() as u64).to_le_bytes()[..], &json].concat();

    let values: Vec<&[u8]> = entries.iter().map(|Entry(_, view)| view.data()).collect();
    let checksum = Checksum::of_parts([&header[DIGITS.end..]].into_iter().chain(values.iter().copied()));
    header[DIGITS].copy_from_slice(checksum.to_string().as_bytes());
    out.write_all(&header)?;
    values.iter().try_for_each(|bytes| out.write_all(bytes))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bytes_are_those_of_the_library_with_a_checksum() {
        let entries = || {
            vec![Entry::new("b", &[1f32, 2.0, 3.0], 1), Entry::new("a", &[7u32], 1), Entry::new("c", &[0.5f64; 4], 2)]
        };
        let mut bytes = Vec::new();
        write_to(&mut bytes, entries(), Some("note".into())).unwrap();
        let note = [(NOTE_KEY.to_owned(), format!("{}note", Checksum::of_bytes(&bytes[DIGITS.end..])))];
        let views = entries().into_iter().map(|Entry(name, view)| (name, view));
        assert_eq!(bytes, safetensors::serialize(views, Some(note.into())).unwrap());
    }
}
