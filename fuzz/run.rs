//! Opens a fixture with one file changed, and asks it. The checksums are mostly made to match, since
//! they would stop every change at the door.
//!
//! Two bytes choose the file, and each further three are a place in it and the byte to put there.
#![no_main]

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use plonge::{DeviceChoice, Query, VectorSet, Wanted};
use plonge_data::checksum::Checksum;
use plonge_data::tensor_file::DIGITS;

/// Copies the fixtures, and lists the files of each run but the pictures.
fn copy(from: &Path, to: &Path, files: &mut Vec<PathBuf>) {
    fs::create_dir_all(to).unwrap();
    let mut paths: Vec<PathBuf> = fs::read_dir(from).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    for path in paths {
        let target = to.join(path.file_name().unwrap());
        if path.is_dir() {
            copy(&path, &target, files);
        } else {
            fs::copy(&path, &target).unwrap();
            files.extend((to.ends_with("run") && path.extension().is_some_and(|kind| kind != "svg")).then_some(target));
        }
    }
}

static FILES: LazyLock<(tempfile::TempDir, Vec<PathBuf>)> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    let mut files = Vec::new();
    copy(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures"), folder.path(), &mut files);
    (folder, files)
});

fn restamp(path: &Path) -> Option<Checksum> {
    let mut bytes = fs::read(path).ok()?;
    let checksum = Checksum::of_bytes(bytes.get(DIGITS.end..)?);
    bytes[DIGITS].copy_from_slice(checksum.to_string().as_bytes());
    fs::write(path, bytes).ok().map(|()| checksum)
}

fn reseal(path: &Path, marker: &Path) -> Option<()> {
    let checksum = match path.extension()? == "safetensors" {
        true => restamp(path),
        false => Checksum::of_file(path).ok(),
    };
    let mut json: serde_json::Value = serde_json::from_slice(&fs::read(marker).ok()?).ok()?;
    *json.get_mut("files")?.get_mut(path.file_name()?.to_str()?)? = checksum?.to_string().into();
    fs::write(marker, json.to_string()).ok()
}

fn ask(folder: &Path) -> plonge::Result<()> {
    let run = plonge::Run::open(folder)?;
    drop((run.epochs(), plonge::family_of(&run)?.figures(&run)));
    let trained = plonge::open(folder, DeviceChoice::Flex)?;
    let name = |set| trained.vectors(set).ok().and_then(|vectors| vectors.names.iter().next().map(str::to_owned));
    let first = name(VectorSet::Entities).unwrap_or_default();
    drop(trained.similar(VectorSet::Entities, &first, 3));
    let queries = [
        Query::Tails { head: first.clone(), relation: name(VectorSet::Relations).unwrap_or_default() },
        Query::Ancestors { child: first.clone() },
        Query::Translate { word: first, from: Default::default() },
        Query::Blanks,
    ];
    drop(trained.ask(&queries, &Wanted { reasons: 1, ..Wanted::top(3) }));
    Ok(())
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [file, flags, changes @ ..] = input else { return };
    let path = &FILES.1[usize::from(*file) % FILES.1.len()];
    let folder = path.parent().unwrap();
    let marker = path.with_file_name("run.json");
    let originals = [path, &marker].map(|path| (path, fs::read(path).unwrap()));
    let mut bytes = originals[0].1.clone();
    for &[high, low, byte] in changes.as_chunks().0 {
        let place = usize::from(u16::from_be_bytes([high, low])) % bytes.len();
        let place = if flags & 1 == 0 { place } else { bytes.len() - 1 - place };
        bytes[place] = byte;
    }
    bytes.truncate(if flags & 14 == 14 { bytes.len() / 2 } else { bytes.len() });
    fs::write(path, bytes).unwrap();
    if flags >> 4 != 15 {
        reseal(path, &marker);
    }
    drop(ask(folder));
    originals.iter().for_each(|(path, bytes)| fs::write(path, bytes).unwrap());
});
