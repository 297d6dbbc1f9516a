//! What the files of a run folder are called.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::files;

/// The file that makes a folder a run.
pub const MARKER: &str = "run.json";
pub const CONFIG: &str = "config.toml";
/// What a run folder calls the names, the splits, and what reading found.
pub const NAMES: &str = "entities.json";
pub const RELATION_NAMES: &str = "relations.json";
pub const SPLITS: &str = "splits.safetensors";
pub const SUMMARY: &str = "data.json";

/// A corpus as ids, kept until the training is over.
pub const TOKENS: &str = "tokens.bin";

/// The words of a second language, or the names in what a graph has set aside.
pub const OTHER_NAMES: &str = "others.json";

/// The facts or edges that the runs before a grown one trained on, and that it does not.
pub const FORMER: &str = "former.json";

/// For two languages: the vectors that were given, and the pairs of words.
pub const VECTORS: &str = "vectors.safetensors";
pub const PAIRS: &str = "pairs.tsv";

/// What was fitted on validation data to turn scores into probabilities.
pub const CALIBRATION: &str = "calibration.json";

/// The pages on one run, and on several.
pub const REPORT: &str = "report.html";
pub const COMPARISON: &str = "comparison.html";
pub const PAGES: [&str; 2] = [REPORT, COMPARISON];

/// Whether `folder` has a marker that plonge wrote, of any format. Other programs call their files `run.json` too.
pub fn is_run(folder: &Path) -> bool {
    let marker = folder.join(MARKER);
    let is_own = |marker: serde_json::Value| {
        marker["format"].is_u64() && marker["inputs"].is_object() && marker["files"].is_object()
    };
    marker.is_file() && files::read_json(&marker).is_ok_and(is_own)
}

/// How the title of each page that `report` writes ends.
pub const PAGE_TITLE_END: &str = " · plonge";

/// Whether `report` wrote this file. Pages are not in the marker, because reporting on a run does not change it.
pub fn is_page(path: &Path) -> bool {
    let mut start = Vec::new();
    let is_read = path.is_file() && File::open(path).and_then(|file| file.take(4096).read_to_end(&mut start)).is_ok();
    is_read && String::from_utf8_lossy(&start).contains(&format!("{PAGE_TITLE_END}</title>"))
}

/// Format 1 did not list the files that a run wrote, beyond those with a checksum. They follow from its model.
pub fn written_in_format_1(model: &str, dim: Option<usize>, is_finished: bool) -> BTreeSet<String> {
    let is_bilingual = ["cca", "procrustes"].contains(&model);
    // A finished run has a checksum of each of these that it wrote.
    let is_unfinished = !is_finished;
    let groups = [
        (true, "config.toml weights.safetensors metrics.json"),
        (!is_bilingual && model != "lsa", "checkpoint.safetensors log.jsonl"),
        (
            is_unfinished,
            "data.json splits.safetensors entities.json relations.json others.json former.json tokens.bin calibration.json",
        ),
        (is_unfinished && is_bilingual, "vectors.safetensors pairs.tsv"),
        (is_bilingual, "first second"),
        (model == "poincare" && dim == Some(2), "disk.svg"),
        (model.starts_with("relbert"), "attention.svg"),
    ];
    groups
        .into_iter()
        .filter(|&(applies, _)| applies)
        .flat_map(|(_, names)| names.split(' '))
        .map(str::to_owned)
        .collect()
}
