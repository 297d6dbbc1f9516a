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
    /// Said beside the results, and never among them.
    Note(String),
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

/// A picture in a report.
#[derive(Clone, Debug)]
pub struct Exhibit {
    pub title: &'static str,
    pub caption: String,
    pub drawing: Drawing,
}

#[derive(Clone, Debug)]
pub enum Drawing {
    Svg(String),
    /// Labelled figures from 0 to 1.
    Bars(Vec<(String, f64)>),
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

    /// Whether the column holds only numbers and blanks, and is not that of the labels.
    pub fn is_numeric(&self, column: usize) -> bool {
        column > 0 && self.rows.iter().all(|cells| cells[column].is_empty() || cells[column].parse::<f64>().is_ok())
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
