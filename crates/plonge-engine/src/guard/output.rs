//! A file that the user named, or standard output.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use plonge_data::files;

use super::protected::{NOT_OURS, Protected, SQLITE_LOGS, STANDARD_OUTPUT, resolved};
use crate::run::Run;
use crate::{Advice, Error, Result};

/// Endings that promise a format. Any other, such as `.out`, promises nothing.
const FORMATS: &str = "arrow avro bin bz2 csv db db3 docx dot duckdb feather gexf gif gml graphml gz h5 hdf5 htm html \
    ipc joblib jpeg jpg json jsonl jsonld kv mat md n3 ndjson npy npz nq nt obo ods onnx orc owl parquet pdf pickle pkl \
    png pq psv pt pth rdf rds safetensors sql sqlite sqlite3 svg tab tar tgz toml trig tsv ttl txt vec w2v webp xls xlsm xlsx xml xz \
    yaml yml zip zst";

/// A destination that is no input and no file of a run. Any other file there is replaced, whole or not at all.
#[derive(Clone, Debug)]
pub struct Output {
    path: PathBuf,
    protected: Protected,
}

impl Output {
    /// `-` is standard output.
    pub fn new(path: impl Into<PathBuf>, protected: Protected) -> Result<Self> {
        let output = Self { path: path.into(), protected };
        if output.is_standard() {
            return Ok(output);
        }
        let Self { path, protected } = &output;
        protected.check(path)?;
        if resolved(path).is_some_and(|path| Run::owns(&path)) {
            return Err(Error::bad_destination(path, "is a file of a run"));
        }
        if let Some(folder) = protected.reader_of(path) {
            let problem =
                format!("is part of the data, which is never changed: such files in {} are read", folder.display());
            return Err(Error::bad_destination(path, &problem));
        }
        Ok(output)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn is_standard(&self) -> bool {
        self.path == Path::new(STANDARD_OUTPUT)
    }

    /// A second file, with `suffix` after this one's name.
    pub fn beside(&self, suffix: &str) -> Result<Self> {
        Self::new(files::with_suffix(&self.path, suffix), self.protected.clone())
    }

    /// For a file that the user did not name: refuses one that is there, unless it is known to be plonge's.
    pub fn require_free(&self, is_ours: bool) -> Result<()> {
        if is_ours || fs::symlink_metadata(&self.path).is_err() {
            Ok(())
        } else {
            Err(Error::bad_destination(&self.path, NOT_OURS))
        }
    }

    /// The format that the ending names among those `offered`, or None if it names none at all. Another is refused.
    pub fn format<T: Copy>(&self, offered: &[(&str, T)]) -> Result<Option<T>> {
        let ending = self.path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        if let Some(&(_, format)) = offered.iter().find(|&&(own, _)| own == ending) {
            return Ok(Some(format));
        }
        if !FORMATS.split(' ').any(|known| known == ending) {
            return Ok(None);
        }
        let mut endings: Vec<String> = offered.iter().map(|(ending, _)| format!(".{ending}")).collect();
        endings.dedup();
        let problem = format!("{}: the ending .{ending} names a format that is not written here", self.path.display());
        Err(Error::refused(problem, Advice::Ending(endings)))
    }

    /// Like [`Output::format`], where there is one format of text, which has these `endings`.
    pub fn require_ending(&self, endings: &[&str]) -> Result<()> {
        self.format(&endings.iter().chain(&["txt"]).map(|&ending| (ending, ())).collect::<Vec<_>>()).map(drop)
    }

    pub fn write_text(&self, text: &str) -> Result<()> {
        self.write(|out| out.write_all(text.as_bytes()))
    }

    pub fn write(&self, fill: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>) -> Result<()> {
        if self.is_standard() {
            let mut out = BufWriter::with_capacity(1 << 18, io::stdout());
            return fill(&mut out).and_then(|()| out.flush()).map_err(|cause| self.unwritable(cause));
        }
        Ok(files::replace_by_way_of(&self.partial(), &self.path, |partial| {
            files::create(partial, |out| {
                // A file that only its owner could read stays so.
                if let Some(old) =
                    fs::metadata(&self.path).ok().filter(|old| old.is_file() && !old.permissions().readonly())
                {
                    out.get_ref().set_permissions(old.permissions()).ok();
                }
                fill(out)
            })
        })?)
    }

    /// `fill` makes a new SQLite file at the path that it is given.
    pub fn make_database(&self, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        // SQLite would apply the old file's log to the new one.
        if let Some(log) =
            SQLITE_LOGS.iter().map(|suffix| files::with_suffix(&self.path, suffix)).find(|log| log.exists())
        {
            return Err(Error::bad_destination(
                &self.path,
                &format!("is open in another program, or was left unfinished with {}", log.display()),
            ));
        }
        let beside = self.path.parent().filter(|_| !self.is_standard() && (self.path.is_file() || !self.path.exists()));
        let folder = tempfile::tempdir_in(beside.map_or_else(std::env::temp_dir, |folder| folder.join(".")));
        let folder = folder.map_err(|cause| self.unwritable(cause.kind().into()))?;
        let made = folder.path().join("new");
        fill(&made)?;
        self.write(|out| io::copy(&mut File::open(&made)?, out).map(drop))
    }

    /// A name that no file of the user's has.
    fn partial(&self) -> PathBuf {
        let numbered = |number: u32| files::with_suffix(&self.path, &format!(".{number}{}", files::PARTIAL));
        let free = (std::process::id()..).map(numbered).find(|path| fs::symlink_metadata(path).is_err());
        free.expect("some number is free")
    }

    fn unwritable(&self, cause: io::Error) -> Error {
        plonge_data::Error::unwritable(&self.path, cause).into()
    }
}
