//! A run, or several side by side, as one HTML page that needs no other file and no network.

mod charts;
mod exhibits;
mod layout;
mod map;

use std::path::{Path, PathBuf};

use maud::{DOCTYPE, Markup, PreEscaped, html};
use plonge_data::layout::{COMPARISON, PAGE_TITLE_END, REPORT, is_page};
use plonge_engine::learner::SelectionMetric;
use plonge_engine::train::EpochReport;
use plonge_words::bilingual::Language;
use serde_json::Value;

use crate::report::grid::{Grid, Section};
use crate::{DeviceChoice, Error, Metrics, Result, Run, Settings, family_of, report};

/// Those of the files that a page may be written to.
pub const ENDINGS: [&str; 2] = ["html", "htm"];

/// The page may load nothing.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

/// What every page shows of a run.
struct Summary<'a> {
    name: String,
    run: &'a Run,
    settings: Settings,
    /// Its metrics, for programs and for people.
    json: Value,
    figures: Vec<Section>,
    selection: Option<SelectionMetric>,
    log: Vec<EpochReport>,
}

impl<'a> Summary<'a> {
    /// A run in memory is called by its model.
    fn of(run: &'a Run) -> Result<Self> {
        run.require_unchanged()?;
        let family = family_of(run)?;
        let (metrics, selection) = family.figures(run)?;
        let path = run.path();
        let folder = path.file_name().map_or(path.to_string_lossy(), |name| name.to_string_lossy());
        Ok(Self {
            name: if run.store().is_in_memory() { family.name().into() } else { folder.into_owned() },
            settings: run.settings()?,
            json: serde_json::to_value(&metrics).expect("metrics have only text keys"),
            figures: report::metrics(&metrics),
            selection,
            log: run.epochs()?,
            run,
        })
    }
}

/// Writes the page of `runs` to `out`, or else into the first one's folder, and returns where.
pub fn write(runs: &[impl AsRef<Path>], out: Option<&Path>) -> Result<PathBuf> {
    let opened = runs.iter().map(|path| Run::open(path.as_ref())).collect::<Result<Vec<_>>>()?;
    opened.iter().try_for_each(Run::require_finished)?;
    let first = opened.first().ok_or_else(no_run)?.path();
    let own_name = if runs.len() == 1 { REPORT } else { COMPARISON };
    let is_named = out.is_some();
    let out = crate::output(out.map_or_else(|| first.join(own_name), Path::to_owned), runs)?;
    out.require_free(is_named || is_page(out.path()))?;
    out.require_ending(&ENDINGS)?;
    out.write_text(&of(&opened.iter().collect::<Vec<_>>())?)?;
    Ok(out.path().to_owned())
}

fn no_run() -> Error {
    Error::usage("give a run to report on")
}

/// A model's figures as a piece of HTML for another page, such as a notebook's. It has no style and no script.
pub fn of_metrics(metrics: &Metrics) -> String {
    sections(&report::metrics(metrics)).into_string()
}

/// The page of one run, or the one that compares several.
pub fn of(runs: &[&Run]) -> Result<String> {
    let mut all = runs.iter().map(|run| Summary::of(run)).collect::<Result<Vec<_>>>()?;
    if (1..all.len()).any(|i| all[..i].iter().any(|other| other.name == all[i].name)) {
        for (own, number) in all.iter_mut().zip(1..) {
            let is_in_memory = own.run.store().is_in_memory();
            own.name =
                if is_in_memory { format!("{} {number}", own.name) } else { own.run.path().display().to_string() };
        }
    }
    let (title, body) = match &all[..] {
        [] => return Err(no_run()),
        [only] => (only.name.clone(), of_one(only)?),
        _ => (format!("{} runs compared", all.len()), of_several(&all)?),
    };
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                link rel="icon" href="data:,";
                title { (title) (PAGE_TITLE_END) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body { h1 { (title) } (body) }
        }
    };
    Ok(page.into_string())
}

fn of_one(summary @ Summary { run, settings, .. }: &Summary<'_>) -> Result<Markup> {
    let family = family_of(run)?;
    let trained = family.open(run, DeviceChoice::Flex)?;
    let mut config = Grid::new(["key", "value"]);
    settings.iter().for_each(|(key, value)| config.push(key, [value.to_string()]));
    Ok(html! {
        h2 { "Figures" }
        (figures(summary))
        (curves(std::slice::from_ref(summary))?)
        @for exhibit in trained.exhibits()? { (exhibits::section(exhibit)?) }
        h2 { "Map" }
        (map::of(&*trained)?)
        h2 { "The data as read" }
        (sections(&report::survey(&family.describe(run)?)))
        details { summary { "Config" } (table(&config)) }
    })
}

fn of_several(all: &[Summary<'_>]) -> Result<Markup> {
    let mut grid = Grid::new([""].into_iter().chain(all.iter().map(|own| &*own.name)));
    let mut row = |label: &str, cell: &dyn Fn(&Summary<'_>) -> Option<String>, only_if_different: bool| {
        let cells: Vec<String> = all.iter().map(|own| cell(own).unwrap_or_default()).collect();
        let is_new = grid.rows.iter().all(|row| row[0] != label);
        if is_new && cells.iter().any(|cell| if only_if_different { *cell != cells[0] } else { !cell.is_empty() }) {
            grid.push(label, cells);
        }
    };
    for name in all.iter().filter_map(|own| own.selection.map(|selection| selection.name)) {
        row(
            name,
            &|own| {
                own.selection
                    .filter(|selection| selection.name == name)
                    .map(|selection| format!("{:.3}", selection.figure))
            },
            false,
        );
    }
    let headlines = [
        ("test MRR", "/test/mrr"),
        ("test hits@10", "/test/hits_at_10"),
        ("test MAP", "/test/map"),
        ("test P@1", "/test/precision_at_1"),
        ("seconds of training", "/train_seconds"),
    ];
    for (label, pointer) in headlines {
        row(label, &|own| Some(format!("{:.3}", own.json.pointer(pointer)?.as_f64()?)), false);
    }
    for (key, _) in all.iter().flat_map(|own| own.settings.iter()) {
        row(key, &|own| Some(own.settings.get::<toml::Value>(key).ok()??.to_string()), true);
    }
    Ok(html! {
        h2 { "Figures, and the settings that differ" }
        (table(&grid))
        p.note { "Figures compare only between runs on the same data and split." }
        (curves(all)?)
        @for own in all { h2 { (own.name) } (figures(own)) }
    })
}

fn figures(summary: &Summary<'_>) -> Markup {
    fn protocols<'a>(json: &'a Value, found: &mut Vec<&'a str>) {
        found.extend(json["protocol"].as_str().filter(|protocol| !found.contains(protocol)));
        json.as_object().into_iter().flat_map(|fields| fields.values()).for_each(|value| protocols(value, found));
    }
    let mut found = Vec::new();
    protocols(&summary.json, &mut found);
    html! { (sections(&summary.figures)) @for protocol in found { p.note { (protocol) } } }
}

/// Each stage has charts of its own, since its loss is another.
fn curves(all: &[Summary<'_>]) -> Result<Markup> {
    let mut logs: Vec<(String, Vec<EpochReport>)> = all.iter().map(|own| (own.name.clone(), own.log.clone())).collect();
    for (own, inner) in all.iter().flat_map(|own| Language::BOTH.map(|language| (own, language.name()))) {
        if let Some(run) = own.run.inner(inner)? {
            logs.push((format!("{}/{inner}", own.name), run.epochs()?));
        }
    }
    let stages: std::collections::BTreeSet<usize> =
        logs.iter().flat_map(|(_, log)| log).map(|line| line.stage).collect();
    let mut drawn = Vec::new();
    for (&stage, is_loss) in stages.iter().flat_map(|stage| [(stage, true), (stage, false)]) {
        let point = |line: &EpochReport| Some((line.epoch as f64, if is_loss { line.loss } else { line.validation? }));
        let lines = logs.iter().map(|(name, log)| {
            (&**name, log.iter().filter(|line| line.stage == stage).filter_map(point).collect::<Vec<_>>())
        });
        let lines: Vec<_> = lines.filter(|(_, points)| !points.is_empty()).collect();
        let title = if is_loss { "Loss" } else { "Validation" }.to_owned()
            + &if stages.len() > 1 { format!(" of stage {stage}") } else { String::new() };
        drawn.extend(
            lines.iter().any(|(_, points)| points.len() > 1).then(|| charts::curves(&title, &lines)).transpose()?,
        );
    }
    Ok(
        html! { @if !drawn.is_empty() { h2 { "Training" } div.charts { @for svg in drawn { figure { (PreEscaped(svg)) } } } } },
    )
}

fn sections(sections: &[Section]) -> Markup {
    html! {
        @for section in sections {
            @match section {
                Section::Text(text) | Section::Note(text) => p.line { (text) },
                Section::Figures(grid) | Section::Records(grid) => (table(grid)),
            }
        }
    }
}

fn table(grid: &Grid) -> Markup {
    let is_numeric: Vec<bool> = (0..grid.headings.len()).map(|column| grid.is_numeric(column)).collect();
    html! {
        div.scroll { table {
            tr { @for (column, heading) in grid.headings.iter().enumerate() { th.number[is_numeric[column]] { (heading) } } }
            @for row in &grid.rows {
                tr.minor[row[0].starts_with(' ')] { @for (column, cell) in row.iter().enumerate() { td.number[is_numeric[column]] { (cell) } } }
            }
        } }
    }
}
