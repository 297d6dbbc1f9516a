//! Runs the binary in a folder of its own.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

/// A small, fast training of the sample graph. Evidence would take longer than the embedding, and has its own tests.
pub const WORLD: &str =
    "train --model complex --data sample:world --device ndarray --dim 32 --set evidence.enabled=false";

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// A public data set, under `PLONGE_DATA` or else `../shared/data`.
pub fn public_path(name: &str) -> PathBuf {
    std::env::var_os("PLONGE_DATA").map_or(repository().join("../shared/data"), PathBuf::from).join(name)
}

/// The same, quoted for a command line.
pub fn public_data(name: &str) -> String {
    format!("'{}'", public_path(name).display())
}

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_else(|cause| panic!("{name}: {cause}"))
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).unwrap()
    }

    /// Every file of a subfolder.
    pub fn snapshot(&self, name: &str) -> BTreeMap<PathBuf, Vec<u8>> {
        fs::read_dir(self.path(name))
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .map(|path| (path.clone(), fs::read(path).unwrap()))
            .collect()
    }

    /// `line` is split at spaces, except between single quotes.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_plonge"));
        for (i, piece) in line.split('\'').enumerate() {
            if i % 2 == 0 {
                command.args(piece.split_whitespace())
            } else {
                command.arg(piece)
            };
        }
        command.current_dir(self.0.path());
        command
    }

    #[track_caller]
    fn exits(&self, line: &str, code: i32) -> Output {
        let output = self.command(line).output().unwrap();
        assert_eq!(output.status.code(), Some(code), "plonge {line}\n{}", String::from_utf8_lossy(&output.stderr));
        output
    }

    /// Standard output of a command that succeeds.
    #[track_caller]
    pub fn run(&self, line: &str) -> String {
        String::from_utf8(self.exits(line, 0).stdout).unwrap()
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{line} --json"))).unwrap()
    }

    /// Expects the exit `code`, and `message` on standard error.
    #[track_caller]
    pub fn fails(&self, line: &str, code: i32, message: &str) {
        let stderr = String::from_utf8(self.exits(line, code).stderr).unwrap();
        assert!(stderr.contains(message), "plonge {line}\nexpected {message:?} in\n{stderr}");
    }
}

impl Folder {
    /// Standard output and standard error of a command that succeeds.
    #[track_caller]
    pub fn with_notes(&self, line: &str) -> (String, String) {
        let Output { stdout, stderr, .. } = self.exits(line, 0);
        (String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap())
    }

    /// Expects `line` to be refused for `cause`, and gives it again with each set of flags that the message advises.
    /// Returns what each of those prints as JSON, in the order of the advice.
    #[track_caller]
    pub fn follows_advice(&self, line: &str, cause: &str) -> Vec<Value> {
        let message = String::from_utf8(self.exits(line, 2).stderr).unwrap();
        assert!(message.contains(cause), "plonge {line}\nexpected {cause:?} in\n{message}");
        let words: Vec<&str> = message.split_whitespace().collect();
        let mut advised: Vec<String> = Vec::new();
        let is_flag = |at: usize| ["--set", "--model"].contains(&words[at]);
        for at in (0..words.len() - 1).filter(|&at| is_flag(at)) {
            let continues = at >= 2 && is_flag(at - 2) && !words[at - 1].ends_with([',', ';', '.']);
            if !continues {
                advised.push(line.to_owned());
            }
            let command = advised.last_mut().unwrap();
            let value = words[at + 1].trim_end_matches([',', ';', '.']);
            *command = match command.split_once("--model ").filter(|_| words[at] == "--model") {
                Some((before, after)) => format!("{before}--model {value} {}", after.split_once(' ').unwrap().1),
                None => format!("{command} {} {value}", words[at]),
            };
        }
        assert!(!advised.is_empty(), "no advice in {message}");
        advised.iter().map(|command| self.json(command)).collect()
    }

    /// Runs the shell command that the refusal of `line` gives between backticks, on `file`.
    #[cfg(target_os = "linux")]
    #[track_caller]
    pub fn runs_advised_command(&self, line: &str, cause: &str, file: &str) {
        let message = String::from_utf8(self.exits(line, 2).stderr).unwrap();
        assert!(message.contains(cause), "plonge {line}\nexpected {cause:?} in\n{message}");
        let script = message.split('`').nth(1).unwrap().replace("FILE", file);
        assert!(Command::new("sh").args(["-c", &script]).current_dir(self.0.path()).status().unwrap().success());
    }
}

pub fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|i| line(i) + "\n").collect()
}

/// The numbers at several dotted paths.
#[track_caller]
pub fn counts<const N: usize>(json: &Value, paths: [&str; N]) -> [usize; N] {
    paths.map(|path| figure(json, path) as usize)
}

/// The number at a dotted path.
#[track_caller]
pub fn figure(json: &Value, path: &str) -> f64 {
    path.split('.').fold(json, |json, key| &json[key]).as_f64().unwrap_or_else(|| panic!("no {path} in {json}"))
}

#[track_caller]
pub fn items(json: &Value) -> &[Value] {
    json.as_array().unwrap_or_else(|| panic!("no array: {json}"))
}

/// The `name` of each answer.
pub fn names(answers: &Value) -> Vec<&str> {
    answers.as_array().unwrap().iter().map(|answer| answer["name"].as_str().unwrap()).collect()
}

/// The rows of a TSV export.
pub fn exported(text: &str) -> BTreeMap<String, Vec<f64>> {
    let row = |line: &str| {
        let (name, numbers) = line.split_once('\t').unwrap();
        (name.to_owned(), numbers.split('\t').map(|number| number.parse().unwrap()).collect())
    };
    text.lines().map(row).collect()
}
