//! What separates the fields of a file, judged from its first lines and never from its extension.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Of each line.
const JUDGED_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Delimiter {
    #[serde(alias = "\t")]
    Tab,
    #[serde(alias = ",")]
    Comma,
    #[serde(alias = ";")]
    Semicolon,
    #[serde(alias = "|")]
    Pipe,
    /// `|||`, as in the output of word aligners.
    #[serde(alias = "|||")]
    Bars,
    /// Any run of spaces and tabs.
    #[serde(alias = " ")]
    Space,
}

impl fmt::Display for Delimiter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl Delimiter {
    pub(super) fn byte(self) -> u8 {
        match self {
            Self::Tab => b'\t',
            Self::Comma => b',',
            Self::Semicolon => b';',
            Self::Pipe | Self::Bars => b'|',
            Self::Space => b' ',
        }
    }

    /// Whether quotes follow RFC 4180, and so may hold delimiters and line ends.
    pub(super) fn is_csv(self) -> bool {
        !matches!(self, Self::Tab | Self::Bars | Self::Space)
    }

    fn count_fields(self, line: &str) -> usize {
        let delimiter = char::from(self.byte());

        if self.is_csv() {
            1 + line.split('"').step_by(2).map(|unquoted| unquoted.matches(delimiter).count()).sum::<usize>()
        } else {
            line.split(delimiter).count()
        }
    }

    /// The most `lines` that have the same number of fields, `wanted` or more, and whether that number is `wanted`.
    fn agreement<'a>(self, lines: impl Iterator<Item = &'a str>, wanted: usize) -> (usize, bool) {
        let mut counts: Vec<usize> =
            lines.map(|line| self.count_fields(line)).filter(|&count| count >= wanted).collect();
        counts.sort_unstable();
        counts.chunk_by(|a, b| a == b).map(|run| (run.len(), run[0] == wanted)).max().unwrap_or_default()
    }

    /// The delimiter that cuts most `lines` into the same number of fields, `wanted` or more.
    ///
    /// Spaces are the last resort: they would cut `New York,United States` into three.
    pub(super) fn detect(lines: &[&str], wanted: usize) -> Result<Self, String> {
        let lines: &[&str] =
            &lines.iter().map(|line| &line[..line.floor_char_boundary(JUDGED_BYTES)]).collect::<Vec<_>>();
        let uncommented: Vec<&str> = lines.iter().copied().filter(|line| !line.starts_with('#')).collect();
        let lines = if uncommented.is_empty() { lines } else { &uncommented };
        if 2 * lines.iter().filter(|line| line.trim_end_matches('|').matches("|||").count() + 1 == wanted).count()
            > lines.len()
            && wanted == 2
        {
            return Ok(Self::Bars);
        }
        // NetworkX ends each edge with its attributes, and their commas separate no fields.
        let has_attributes =
            |line: &&str| line.ends_with('}') && line.splitn(3, ' ').nth(2).is_some_and(|rest| rest.starts_with('{'));
        if !lines.is_empty() && lines.iter().all(has_attributes) {
            return Ok(Self::Space);
        }
        let mut fits = Vec::new();
        for delimiter in [Self::Tab, Self::Comma, Self::Semicolon, Self::Pipe] {
            if 2 * lines.iter().filter(|line| line.as_bytes().contains(&delimiter.byte())).count() < lines.len() {
                continue;
            }
            // Delimiters at the end of a line may be padding, or may stand before empty cells.
            let unpadded = lines.iter().map(|line| line.trim_end().trim_end_matches(char::from(delimiter.byte())));
            let (mut rows, is_wanted) = delimiter.agreement(unpadded, wanted);
            if rows > 0 {
                rows = rows.max(delimiter.agreement(lines.iter().copied(), wanted).0);
            }
            let agreeing = (rows, is_wanted);
            // Names often hold commas and hardly ever tabs, so a tab that fits at all wins.
            fits.push(((delimiter == Self::Tab && agreeing.0 > 0, agreeing), delimiter));
        }
        fits.sort_by_key(|&(fit, _)| std::cmp::Reverse(fit));
        match fits[..] {
            [] => Ok(Self::Space),
            [(best, first), (next, second), ..] if best == next && best.1.0 > 0 => Err(format!(
                "its fields could be separated by {first}s or by {second}s; choose, as in --set data.delimiter={first}"
            )),
            [(_, delimiter), ..] => Ok(delimiter),
        }
    }
}
