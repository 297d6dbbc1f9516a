//! A command's result in both of its forms: data for programs, and tables for people.

use serde::Serialize;

#[derive(Clone, Debug)]
pub struct Report {
    pub json: serde_json::Value,
    pub sections: Vec<Section>,
}

#[derive(Clone, Debug)]
pub enum Section {
    Text(String),
    /// Figures, to be read.
    Figures(Grid),
    /// Answers, which may be piped into another program.
    Records(Grid),
}

#[derive(Clone, Debug)]
pub struct Grid {
    pub headings: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Report {
    pub fn new(data: &impl Serialize, sections: Vec<Section>) -> Self {
        Self { json: serde_json::to_value(data).expect("results have only text keys"), sections }
    }
}

impl Grid {
    pub fn new<'a>(headings: impl IntoIterator<Item = &'a str>) -> Self {
        Self { headings: headings.into_iter().map(str::to_owned).collect(), rows: Vec::new() }
    }

    pub fn push(&mut self, label: impl Into<String>, cells: impl IntoIterator<Item = String>) {
        self.rows.push(std::iter::once(label.into()).chain(cells).collect());
    }
}

pub fn yes_no(flag: bool) -> String {
    if flag { "yes" } else { "no" }.into()
}

/// `text` as the contents of an SVG or HTML element.
pub fn markup_text(text: &str) -> String {
    let is_illegal = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace(is_illegal, "\u{fffd}")
}

pub fn bytes(count: u64) -> String {
    match count as f64 {
        count if count < 1e9 => format!("{:.0} MB", (count / 1e6).ceil()),
        count => format!("{:.1} GB", count / 1e9),
    }
}
