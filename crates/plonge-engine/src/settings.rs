//! What the user asked for, from a TOML file and from flags, before any default is known.
//!
//! Defaults depend on the model and on the shape of the data, so a family builds its typed default
//! config first and lays these settings over it.

use std::collections::HashMap;
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use plonge_data::limits::{MAX_KEY_DEPTH, MAX_KEYS};
use plonge_data::text::Source;
use plonge_data::{FileOptions, layout};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use toml::de::{DeTable, DeValue};

use crate::{Error, Result};

/// What `data.path` begins with to name a sample that is built in.
pub const SAMPLE_PREFIX: &str = "sample:";

/// What `data.path` is for data that a program gave.
pub const IN_MEMORY: &str = "memory:";

/// The keys of every model that hold a path.
const COMMON_PATH_KEYS: [&str; 2] = ["grow.from", "data.path"];

/// Values by dotted key. A later value replaces an earlier one.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    entries: Vec<Entry>,
    /// Keys that hold a path or a list of them, beside the common ones.
    path_keys: Vec<&'static str>,
}

#[derive(Clone, Debug)]
struct Entry {
    key: String,
    value: toml::Value,
    /// The file and line that it came from.
    origin: Option<(PathBuf, u64)>,
    /// Whether it is what a run used, and not what the user asks for now.
    is_recorded: bool,
}

impl Entry {
    /// A key may stand inside a section of other settings, as in a sweep.
    fn is_among(&self, keys: &[&str]) -> bool {
        keys.iter().any(|key| self.key.strip_suffix(key).is_some_and(|rest| rest.is_empty() || rest.ends_with('.')))
    }

    fn change_paths(&mut self, change: impl Fn(&str) -> String) {
        let values = match &mut self.value {
            toml::Value::Array(values) => &mut values[..],
            one => std::slice::from_mut(one),
        };
        for value in values {
            if let Some(path) = value.as_str().filter(|text| is_path(text)) {
                *value = change(path).into();
            }
        }
    }

    /// A path in a config file is relative to that file.
    fn locate(&mut self) {
        if let Some(folder) = self.origin.as_ref().and_then(|(file, _)| file.parent().map(Path::to_owned)) {
            self.change_paths(|path| folder.join(path).to_string_lossy().into_owned());
        }
    }
}

/// Whether the value of a key names a file or a folder, and not a sample or data in memory.
pub fn is_path(text: &str) -> bool {
    !text.is_empty() && !text.starts_with(SAMPLE_PREFIX) && text != IN_MEMORY
}

impl Settings {
    pub fn new(model: &str, data: impl AsRef<Path>) -> Self {
        Self::default().with("model", model).with("data.path", data.as_ref().to_string_lossy().as_ref())
    }

    /// For data that is given in memory.
    pub fn of_model(model: &str) -> Self {
        Self::default().with("model", model)
    }

    pub fn from_file(path: &Path) -> Result<Self> {
        let settings = Self::parse(&Source::from(path).read_config()?, path)?;
        let is_of_run = path.ends_with(layout::CONFIG) && path.parent().is_some_and(layout::is_run);
        Ok(if is_of_run { settings.recorded() } else { settings })
    }

    /// `text` is that of the config at `path`.
    pub(crate) fn parse(text: &str, path: &Path) -> Result<Self> {
        let line_at = |offset: usize| {
            1 + text.as_bytes()[..offset.min(text.len())].iter().filter(|&&byte| byte == b'\n').count() as u64
        };
        let invalid = |error: toml::de::Error| {
            let line = line_at(error.span().map_or(0, |span| span.start));
            plonge_data::Error::at_line(path.display(), line, format!("this is not valid TOML: {}", error.message()))
        };
        let mut offsets = HashMap::new();
        key_offsets("", DeTable::parse(text).map_err(invalid)?.get_ref(), &mut offsets);
        if let Some((key, &offset)) = offsets.iter().find(|(key, _)| key.split('.').count() > MAX_KEY_DEPTH) {
            let problem = format!("{key:.40}… has more than the limit of {MAX_KEY_DEPTH} parts");
            return Err(plonge_data::Error::at_line(path.display(), line_at(offset), problem).into());
        }
        if offsets.len() > MAX_KEYS {
            return Err(plonge_data::Error::in_file(
                path.display(),
                format!("has more than the limit of {MAX_KEYS} keys"),
            )
            .into());
        }
        let mut settings = Self::default().with("", toml::from_str::<toml::Table>(text).map_err(invalid)?);
        for entry in &mut settings.entries {
            entry.origin = Some((path.to_owned(), line_at(offsets.get(&entry.key).copied().unwrap_or(0))));
            if entry.is_among(&COMMON_PATH_KEYS) {
                entry.locate();
            }
        }
        Ok(settings)
    }

    /// Says that these `keys` hold paths too. Those that came from a file become relative to it, once.
    #[must_use]
    pub fn with_path_keys(mut self, keys: &[&'static str]) -> Self {
        for &key in keys {
            if !self.path_keys.contains(&key) {
                self.entries.iter_mut().filter(|entry| entry.is_among(&[key])).for_each(Entry::locate);
                self.path_keys.push(key);
            }
        }
        self
    }

    /// Every key of a typed config.
    pub fn of(config: &impl Serialize) -> Result<Self> {
        // By way of text, in which an f32 has its own few digits.
        let table = toml::to_string(config)
            .map_err(|cause| cause.to_string())
            .and_then(|text| toml::from_str::<toml::Table>(&text).map_err(|cause| cause.to_string()));
        Ok(Self::default().with("", table.map_err(|cause| Error::usage(format!("the config is no TOML: {cause}")))?))
    }

    /// Changes each path that is not a sample.
    #[must_use]
    pub fn with_paths(mut self, change: impl Fn(&str) -> String) -> Self {
        for entry in &mut self.entries {
            if entry.is_among(&COMMON_PATH_KEYS) || entry.is_among(&self.path_keys) {
                entry.change_paths(&change);
            }
        }
        self
    }

    /// The files and folders that the settings name.
    pub fn paths(&self) -> Vec<PathBuf> {
        let paths = std::cell::RefCell::new(Vec::new());
        drop(self.clone().with_paths(|path| {
            paths.borrow_mut().push(path.into());
            path.into()
        }));
        paths.into_inner()
    }

    /// The config files that the settings were read from.
    pub fn config_files(&self) -> impl Iterator<Item = &Path> {
        self.entries.iter().filter_map(|entry| Some(entry.origin.as_ref()?.0.as_path()))
    }

    /// The keys that the user gave, without those that a run recorded.
    pub fn given_keys(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().filter(|entry| !entry.is_recorded).map(|entry| entry.key.as_str())
    }

    /// Marks every value as one that a run recorded, and so as one that is not refused for having no effect.
    #[must_use]
    pub fn recorded(mut self) -> Self {
        self.entries.iter_mut().for_each(|entry| entry.is_recorded = true);
        self
    }

    #[must_use]
    pub fn without(mut self, is_dropped: impl Fn(&str) -> bool) -> Self {
        self.entries.retain(|entry| !is_dropped(&entry.key));
        self
    }

    /// Takes each key of `other` that is not set here.
    #[must_use]
    pub fn or(mut self, other: Self) -> Self {
        let missing = other.without(|key| self.entries.iter().any(|own| own.key == key));
        self.entries.extend(missing.entries);
        self
    }

    /// The keys of `[data]` that say how to read a file. Any other is refused.
    pub fn file_options(&self) -> Result<FileOptions> {
        #[derive(Default, Serialize, serde::Deserialize)]
        struct Section {
            data: FileOptions,
        }
        if let Some(key) = self.given_keys().find(|key| !key.starts_with("data.")) {
            return Err(self.refuse(key, "cannot change after training; only keys such as data.delimiter, which say how to read a file, can be set here"));
        }
        Ok(self.resolve(&Section::default())?.data)
    }

    /// A config file that is valid in any folder.
    pub fn to_lasting_toml(&self) -> String {
        self.clone().with_paths(lasting_path).to_table().to_string()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &toml::Value)> {
        self.entries.iter().map(|entry| (entry.key.as_str(), &entry.value))
    }

    /// Sets a dotted key, such as `training.epochs`.
    #[must_use]
    pub fn with(mut self, key: &str, value: impl Into<toml::Value>) -> Self {
        match value.into() {
            toml::Value::Table(table) => {
                table.into_iter().fold(self, |settings, (name, value)| settings.with(&join(key, &name), value))
            }
            value => {
                let entry = Entry { key: key.to_owned(), value, origin: None, is_recorded: false };
                match self.entries.iter_mut().find(|earlier| earlier.key == key) {
                    Some(earlier) => *earlier = entry,
                    None => self.entries.push(entry),
                }
                self
            }
        }
    }

    /// Sets `KEY=VALUE`, where the value is TOML or else a bare string.
    pub fn with_assignment(self, assignment: &str) -> Result<Self> {
        let malformed =
            || Error::usage(format!("a setting needs KEY=VALUE, as in training.epochs=20, but got {assignment:?}"));
        let (key, text) = assignment.split_once('=').ok_or_else(malformed)?;
        if key.split('.').count() > MAX_KEY_DEPTH {
            return Err(Error::usage(format!("a key has more than the limit of {MAX_KEY_DEPTH} parts")));
        }
        Ok(self.with(key.trim(), text.trim().parse::<toml::Value>().unwrap_or_else(|_| text.trim().into())))
    }

    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        let entry = self.entries.iter().find(|entry| entry.key == key);
        entry
            .map(|entry| {
                entry
                    .value
                    .clone()
                    .try_into()
                    .map_err(|error: toml::de::Error| self.refuse(key, in_plain_words(error.message())))
            })
            .transpose()
    }

    /// Like [`Settings::get`], for a key that the family should not see.
    pub fn take<T: DeserializeOwned>(&mut self, key: &str) -> Result<Option<T>> {
        let value = self.get(key)?;
        self.entries.retain(|entry| entry.key != key);
        Ok(value)
    }

    /// Gives each key that begins with `from` the beginning `to` in its place.
    pub fn rename(&mut self, from: &str, to: &str) {
        let (moved, kept) =
            std::mem::take(&mut self.entries).into_iter().partition(|entry| entry.key.starts_with(from));
        self.entries = kept;
        for entry in moved {
            let key = entry.key.replacen(from, to, 1);
            self.entries.retain(|entry| entry.key != key);
            self.entries.push(Entry { key, ..entry });
        }
    }

    /// Removes the keys of a section, and returns them without its name.
    pub fn take_section(&mut self, name: &str) -> Self {
        let prefix = format!("{name}.");
        let mut section = Self {
            entries: self.entries.extract_if(.., |entry| entry.key.starts_with(&prefix)).collect(),
            path_keys: self.path_keys.clone(),
        };
        section.rename(&prefix, "");
        section
    }

    /// The inverse of `with("", table)`.
    pub fn to_table(&self) -> toml::Table {
        let mut all = toml::Table::new();
        for Entry { key, value, .. } in &self.entries {
            let mut names = key.split('.');
            let leaf = names.next_back().unwrap_or_default();
            let section = names.try_fold(&mut all, |table, name| {
                table.entry(name).or_insert(toml::Table::new().into()).as_table_mut()
            });
            section.map(|section| section.insert(leaf.into(), value.clone()));
        }
        all
    }

    /// `defaults` with these settings laid over them. A key that `defaults` lacks is refused.
    pub fn resolve<C: Serialize + DeserializeOwned>(&self, defaults: &C) -> Result<C> {
        // JSON rather than TOML, because it keeps the keys of options that are unset.
        let known = serde_json::to_value(defaults).map_err(|cause| Error::usage(cause.to_string()))?;
        let mut merged = known.clone();
        for Entry { key, value, .. } in &self.entries {
            let slot = key.split('.').try_fold(&mut merged, |section, name| section.as_object_mut()?.get_mut(name));
            let slot = slot.ok_or_else(|| self.unknown(key, &known))?;
            if let Some(first) = slot.as_object().and_then(|section| section.keys().next()) {
                return Err(self.refuse(key, format!("is a section; set one of its keys, such as {key}.{first}")));
            }
            self.require(key, value.as_float().is_none_or(f64::is_finite), "must be a finite number")?;
            let value = serde_json::to_value(value).map_err(|cause| self.refuse(key, cause))?;
            *slot = if slot.is_array() && value.is_string() { Value::Array(vec![value]) } else { value };
        }
        serde_path_to_error::deserialize(merged).map_err(|error| {
            let path = error.path().to_string();
            self.refuse(path.split('[').next().unwrap_or(&path), in_plain_words(&error.inner().to_string()))
        })
    }

    fn unknown(&self, key: &str, known: &Value) -> Error {
        let mut keys = Vec::new();
        known_keys("", known, &mut keys);
        let leaf = |key: &str| key.rsplit('.').next().unwrap_or_default().to_owned();
        let similarity = |known: &str| {
            strsim::jaro_winkler(&leaf(key), &leaf(known)) + 0.5 * strsim::normalized_levenshtein(key, known)
        };
        let nearest = keys.iter().max_by(|a, b| similarity(a).total_cmp(&similarity(b))).cloned().unwrap_or_default();
        self.refuse(key, format!("is not a setting of this model; the nearest is {nearest}"))
    }

    /// An error about `key`, with its file and line if it came from a file.
    pub fn refuse(&self, key: &str, problem: impl Display) -> Error {
        let error = Error::Setting { key: key.into(), problem: problem.to_string() };
        match self.entries.iter().find(|entry| entry.key == key).and_then(|entry| entry.origin.as_ref()) {
            Some((file, line)) => plonge_data::Error::at_line(file.display(), *line, error).into(),
            None => error,
        }
    }

    pub fn require(&self, key: &str, holds: bool, problem: &str) -> Result<()> {
        if holds { Ok(()) } else { Err(self.refuse(key, problem)) }
    }

    pub fn within<T: PartialOrd + Display>(&self, key: &str, value: T, range: RangeInclusive<T>) -> Result<()> {
        self.require(
            key,
            range.contains(&value),
            &format!("must be from {} to {}, not {value}", range.start(), range.end()),
        )
    }
}

/// Whether `key` is `pattern`, or is in the section that `pattern` names with a dot at its end.
pub(crate) fn is_within(key: &str, pattern: &str) -> bool {
    key == pattern || (pattern.ends_with('.') && key.starts_with(pattern))
}

/// `path` as a run's config records it: valid from any working folder.
pub fn lasting_path(path: &str) -> String {
    std::path::absolute(path).map_or(path.into(), |absolute| absolute.to_string_lossy().into_owned())
}

/// serde's message without the names of Rust's types.
fn in_plain_words(message: &str) -> String {
    message.replace("usize", "a whole number from 0").replace("u64", "a whole number from 0").replace("f64", "a number")
}

fn join(section: &str, name: &str) -> String {
    if section.is_empty() { name.to_owned() } else { format!("{section}.{name}") }
}

fn key_offsets(section: &str, table: &DeTable<'_>, offsets: &mut HashMap<String, usize>) {
    for (name, value) in table {
        let key = join(section, name.get_ref());
        if let DeValue::Table(inner) = value.get_ref() {
            key_offsets(&key, inner, offsets);
        }
        offsets.insert(key, name.span().start);
    }
}

fn known_keys(key: &str, value: &Value, keys: &mut Vec<String>) {
    match value {
        Value::Object(section) => section.iter().for_each(|(name, value)| known_keys(&join(key, name), value, keys)),
        _ => keys.push(key.to_owned()),
    }
}
