//! The keys of a config, with the comments on their fields, for `init` and the reference.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Serialize;
use serde_json::Value;

/// Keys that mean the same in every family, and so have no comment in each.
const COMMON: [(&str, &str); 9] = [
    ("model", "The model's name."),
    ("dim", "Real numbers in a vector."),
    ("seed", "Decides the split, the start and every sample."),
    ("device", "Where to train: `auto`, `flex`, `ndarray`, `wgpu`, or one card as in `wgpu:1`."),
    ("data.path", "A file, a folder, or `sample:NAME`."),
    ("data.encoding", "That of the files, such as `windows-1252`. Unset, UTF-8 or what a byte order mark says."),
    ("data.delimiter", "What separates the fields. Unset, each file shows its own."),
    ("data.header", "Whether the first row is a header. Unset, it is one if its headings are known."),
    ("data.columns", "The columns to read, by heading or by number from 1, in the order of their roles."),
];

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Key {
    pub name: String,
    pub meaning: String,
}

/// The keys that `config` has, set or not.
pub fn of<C: Serialize + JsonSchema>(config: &C) -> Vec<Key> {
    let generator = SchemaSettings::default().with(|settings| settings.inline_subschemas = true).into_generator();
    let schema = generator.into_root_schema_for::<C>();
    let mut keys = Vec::new();
    collect("", schema.as_value(), &serde_json::to_value(config).unwrap_or_default(), &mut keys);
    keys
}

fn collect(name: &str, schema: &Value, value: &Value, keys: &mut Vec<Key>) {
    let Some(section) = value.as_object() else {
        let common = COMMON.iter().find(|&&(key, _)| key == name).map(|&(_, meaning)| meaning);
        let is_own = ["dim", "data.header"].contains(&name) && schema["description"].is_string();
        let text = common.filter(|_| !is_own).or(schema["description"].as_str()).unwrap_or_default();
        let choices: Vec<String> = choices(schema).into_iter().map(|choice| format!("`{choice}`")).collect();
        let listed = if choices.len() > 1 && name != "model" {
            format!(" One of {}.", choices.join(", "))
        } else {
            String::new()
        };
        return keys.push(Key { name: name.into(), meaning: text.replace('\n', " ") + &listed });
    };
    for (field, value) in section {
        collect(format!("{name}.{field}").trim_start_matches('.'), &schema["properties"][field], value, keys);
    }
}

fn choices(schema: &Value) -> Vec<&str> {
    let listed = |key: &str| schema[key].as_array().into_iter().flatten();
    let own = listed("enum").chain([&schema["const"]]).filter_map(Value::as_str);
    own.chain(listed("oneOf").chain(listed("anyOf")).flat_map(choices)).collect()
}
