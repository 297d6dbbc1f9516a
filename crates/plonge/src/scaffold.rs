//! A commented config and the reference of keys, both made from the comments on the config types.

use std::path::Path;

use plonge_engine::keys::Key;
use plonge_engine::settings::lasting_path;

use crate::{Data, Error, Family, Output, Protected, Result, Settings, families, family};

const WIDTH: usize = 100;

fn comment(text: &str) -> String {
    let mut lines = vec![String::from("#")];
    for word in text.split_whitespace() {
        match lines.last_mut().filter(|line| line.len() + word.len() < WIDTH) {
            Some(line) => line.extend([" ", word]),
            None => lines.push(format!("# {word}")),
        }
    }
    lines.join("\n")
}

/// A config with `settings`, and every other key as a comment with its default for that data.
/// `place` turns a path into the one to write.
pub fn commented_config(settings: &Settings, data: Data, place: impl Fn(&str) -> String) -> Result<String> {
    let family = family(settings)?;
    let settings = settings.clone().with_path_keys(family.path_keys());
    let has_data = !matches!(data, Data::AtPath) || settings.get::<String>("data.path")?.is_some();
    let settings = &if has_data { settings } else { settings.with("data.path", family.sample()) };
    let resolved = family.resolve(settings, data)?.with_paths(&place);
    let given = settings.clone().with_paths(&place);
    let mut keys = family.keys();
    // Those of the runs that two languages are trained in.
    let further = resolved.iter().filter(|(name, _)| keys.iter().all(|key| key.name != *name));
    let further: Vec<Key> =
        further.map(|(name, _)| Key { name: name.into(), meaning: "As in a run on one language.".into() }).collect();
    keys.extend(further);
    let section = |key: &Key| key.name.rsplit_once('.').map_or("", |(section, _)| section).to_owned();
    keys.sort_by_key(|key| !section(key).is_empty());

    let mut text = comment(
        "Train with `plonge train` and this file. A key that is commented out shows its default for this data, \
         and follows the keys that you set. Paths are relative to this file.",
    ) + "\n";
    for keys in keys.chunk_by(|a, b| section(a) == section(b)) {
        text.extend(Some(section(&keys[0])).filter(|name| !name.is_empty()).map(|name| format!("\n[{name}]\n")));
        for Key { name, meaning } in keys {
            let is_given = given.get::<toml::Value>(name.trim_start_matches("words."))?.or(given.get(name)?).is_some();
            let leaf = name.rsplit('.').next().unwrap_or(name);
            let value = resolved.get::<toml::Value>(name)?;
            let line = match value {
                Some(value) if is_given || name == "model" => format!("{leaf} = {value}"),
                Some(value) => format!("# {leaf} = {value}"),
                None => format!("# {leaf} ="),
            };
            text += &format!("\n{}\n{line}\n", comment(meaning));
        }
    }
    Ok(text
        + "\n"
        + &comment("For `plonge sweep`, add a section [sweep.space] with a list of values for any key.")
        + "\n")
}

/// Writes [`commented_config`] to a file that is not there yet, with paths that are valid from there.
pub fn write_config(settings: &Settings, data: Data, out: &Path) -> Result<()> {
    if out.exists() {
        return Err(Error::bad_destination(out, "is there already"));
    }
    let is_here = out.parent().is_none_or(|folder| folder.as_os_str().is_empty() || folder == ".");
    let text = commented_config(settings, data, |path| if is_here { path.into() } else { lasting_path(path) })?;
    let out = Output::new(out, Protected::default())?;
    out.require_ending(&["toml"])?;
    out.write_text(&text)
}

/// Markdown. Keys are grouped by the models that have them.
pub fn key_reference() -> String {
    let mut keys: Vec<(Key, Vec<&str>)> = Vec::new();
    for (model, key) in families().flat_map(|family| family.keys().into_iter().map(|key| (family.name(), key))) {
        match keys.iter_mut().find(|(known, _)| *known == key) {
            Some((_, models)) => models.push(model),
            None => keys.push((key, vec![model])),
        }
    }
    let all: Vec<&str> = families().map(Family::name).collect();
    let mut groups: Vec<&Vec<&str>> = Vec::new();
    for (_, models) in &keys {
        groups.extend((!groups.contains(&models)).then_some(models));
    }
    groups.sort_by_key(|models| 2 * models.len() <= all.len());

    let mut text = "# Config keys\n\n`plonge keys` writes this page from the config types. [Configs](config.md) has the rules, and\n`plonge init` shows one model's keys with their defaults.\n".to_owned();
    for models in groups {
        let lacking: Vec<&str> = all.iter().copied().filter(|model| !models.contains(model)).collect();
        let whose = match lacking.len() {
            0 => "Every model".into(),
            few if few < models.len() => format!("All but {}", lacking.join(", ")),
            _ => models.join(", "),
        };
        text += &format!("\n## {whose}\n\n| Key | Meaning |\n|---|---|\n");
        text.extend(
            keys.iter()
                .filter(|(_, own)| own == models)
                .map(|(key, _)| format!("| `{}` | {} |\n", key.name, key.meaning)),
        );
    }
    text
}
