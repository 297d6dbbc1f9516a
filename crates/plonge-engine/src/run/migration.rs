//! What the markers of earlier formats leave unsaid.

use std::collections::BTreeSet;
use std::path::Path;

use crate::settings::Settings;

/// Format 1 did not list the files that a run wrote, beyond those with a checksum. They follow from its model.
pub(super) fn written_in_format_1(folder: &Path) -> BTreeSet<String> {
    let config = Settings::from_file(&folder.join("config.toml")).unwrap_or_default();
    let model: String = config.get("model").ok().flatten().unwrap_or_default();
    let is_bilingual = ["cca", "procrustes"].contains(&model.as_str());
    let is_plane = config.get("dim").ok().flatten() == Some(2);
    // A finished run has a checksum of each of these that it wrote.
    let is_unfinished = !folder.join("metrics.json").exists();
    let groups = [
        (true, "config.toml weights.safetensors metrics.json"),
        (!is_bilingual && model != "lsa", "checkpoint.safetensors log.jsonl"),
        (
            is_unfinished,
            "data.json splits.safetensors entities.json relations.json others.json former.json tokens.bin calibration.json",
        ),
        (is_unfinished && is_bilingual, "vectors.safetensors pairs.tsv"),
        (is_bilingual, "first second"),
        (model == "poincare" && is_plane, "disk.svg"),
        (model.starts_with("relbert"), "attention.svg"),
    ];
    groups
        .into_iter()
        .filter(|&(applies, _)| applies)
        .flat_map(|(_, names)| names.split(' '))
        .map(str::to_owned)
        .collect()
}
