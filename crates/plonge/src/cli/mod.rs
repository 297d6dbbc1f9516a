//! The command line: from flags to calls of the library, and from their results to text.

mod args;
mod classes;
mod devices;
mod eval;
mod failures;
mod predict;
mod print;
mod progress;
mod replies;
mod values;

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use args::{Args, Command, Features, VectorSource};
use clap::Parser;
use failures::advising;
use plonge_engine::vectors::Exported;
use plonge_words::WordSpace;
use print::Report;
use progress::Terminal;

use crate::report::grid::{Grid, Section};
use crate::sweep::{Results, Sweep, Trial};
use crate::{
    BenchOptions, Data, Destination, DeviceChoice, Error, Export, Job, Kind, Metrics, Observer, Picture, Query, Reply,
    Result, Run, Settings, VectorSet, Wanted, report,
};

/// Runs one command, and returns its exit code. The first of `arguments` is the program's name.
pub fn run(arguments: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> u8 {
    let args = match Args::try_parse_from(arguments) {
        Ok(args) => args,
        Err(help_or_error) => {
            help_or_error.print().ok();
            return help_or_error.exit_code() as u8;
        }
    };
    match run_parsed(args) {
        Ok(()) => 0,
        Err(Error::Data(plonge_data::Error::Write { cause, .. })) if cause.kind() == io::ErrorKind::BrokenPipe => 0,
        Err(error) => {
            writeln!(io::stderr(), "error: {}", print::printable(&failures::message(&error))).ok();
            if error.is_bad_input() { 2 } else { 1 }
        }
    }
}

fn run_parsed(Args { command, json, threads }: Args) -> Result<()> {
    let job = match &command {
        Command::Train { job, .. } | Command::Check(job) | Command::Sweep { job, .. } | Command::Init { job, .. } => {
            Job::new(settings(job)?)?
        }
        _ => Job::default(),
    };
    let is_output_taken = command.fills_standard_output();
    let report = crate::on_threads(threads.or(job.threads), || execute(command, &job))?;
    // Whether `predict` writes a file depends on its model, and its report then says so.
    if is_output_taken || report.json["file"] == "-" {
        print::notes(&report);
        return Ok(());
    }
    print::report(&report, json).map_err(|cause| plonge_data::Error::unwritable("standard output".as_ref(), cause))?;
    if report.json["all_agree"] == false { Err(Error::Disagreement) } else { Ok(()) }
}

fn settings(job: &args::Job) -> Result<Settings> {
    let mut settings = job.config.as_deref().map(Settings::from_file).transpose()?.unwrap_or_default();
    let flags: [(&str, Option<toml::Value>); 8] = [
        ("model", job.model.as_deref().map(str::to_lowercase).map(Into::into)),
        ("data.path", job.data.as_deref().map(Into::into)),
        ("device", job.device.map(Into::into)),
        ("grow.from", job.from.as_deref().map(Into::into)),
        ("grow.freeze", job.freeze.then_some(true.into())),
        ("dim", job.dim.map(Into::into)),
        ("training.epochs", job.epochs.map(Into::into)),
        ("seed", job.seed.map(Into::into)),
    ];
    for (key, value) in flags {
        if let Some(value) = value {
            settings = settings.with(key, value);
        }
    }
    job.set.iter().try_fold(settings, |settings, assignment| settings.with_assignment(assignment))
}

fn execute(command: Command, job: &Job) -> Result<Report> {
    let settings = &job.settings;
    let configured_out = job.out.clone();
    match command {
        Command::Train { out, overwrite, .. } => {
            let settings = job.of_one_run()?;
            let path = out.or(configured_out).map_or_else(|| new_run_path(settings), Ok)?;
            let terminal = Terminal::new();
            let metrics = crate::train(settings, Destination { path: &path, overwrite }, &terminal)?;
            terminal.note(&format!("saved in {}", path.display()));
            Ok(of_metrics(&metrics))
        }
        Command::Resume { run, device } => {
            let run = Run::open(&run)?.on_device(device);
            Ok(of_metrics(&crate::family_of(&run)?.resume(run, &Terminal::new())?))
        }
        Command::Report { runs, out } => crate::page::write(&runs, out.as_deref()).map(|path| written(&path)),
        Command::Sweep { job, out, trial, count } => {
            let name =
                job.config.as_deref().and_then(Path::file_stem).map_or("flags".into(), |stem| stem.to_string_lossy());
            let sweep =
                Sweep::new(settings, out.or(configured_out).unwrap_or_else(|| format!("runs/{name}-sweep").into()))?;
            Ok(match trial {
                _ if count => Report::new(&sweep.trials(), vec![Section::Text(sweep.trials().to_string())]),
                Some(number) => of_sweep(&sweep.run_trial(number, &Terminal::new())?),
                None => of_sweep(&sweep.run(&Terminal::new())?),
            })
        }
        Command::Init { out, .. } => init(settings, out),
        Command::Devices => Ok(devices::list(&crate::devices())),
        Command::Bench { device, quick } => {
            Ok(devices::bench(&crate::bench(&BenchOptions { devices: device, quick }, &Terminal::new())?))
        }
        Command::Keys => Ok(document(&crate::key_reference())),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut <Args as clap::CommandFactory>::command(), "plonge", &mut script);
            Ok(document(&String::from_utf8_lossy(&script)))
        }
        Command::Check(_) => {
            let survey = crate::family(settings)?.check(settings, Data::AtPath)?;
            Ok(Report::new(&survey.description, report::survey(&survey)))
        }
        Command::Eval(flags) => flags.run(),
        Command::Separability(classes) => classes.separability(),
        Command::Taxonomy(taxonomy) => taxonomy.extract(),

        Command::Draw { run, centre, zoom, out } => {
            let out = crate::output(out, [&run])?;
            out.require_ending(&["svg"])?;
            out.write_text(&crate::open(run, DeviceChoice::Flex)?.draw(&Picture { centre, zoom })?)?;
            Ok(written(out.path()))
        }
        Command::Predict(flags) => flags.run(),
        Command::Similar { source, names, top, facts, features } => {
            similar(&source, names, top, facts.as_deref(), features)
        }
        Command::Audit { run, relation, top, device } => {
            let model = crate::open(run, device)?;
            let suspects = model.audit(relation.as_deref(), top.unwrap_or(usize::MAX), &Terminal::new())?;
            Ok(replies::suspects(&suspects, top.is_none() && io::stdout().is_terminal()))
        }
        Command::Export { source, apply_to, format, out } => {
            let out = crate::output(out, apply_to.iter().chain([&source.run]))?;
            export(&source, apply_to.as_deref(), &Export::new(out, format.map(Into::into))?)
        }
    }
}

fn similar(
    source: &VectorSource,
    names: Vec<String>,
    top: usize,
    facts: Option<&Path>,
    features: Features,
) -> Result<Report> {
    let set = source.set();
    let reading = source.reading.options()?;
    let wanted = Wanted::top(top);
    let queries: Vec<Query> = names.into_iter().map(|name| Query::Similar { name, set }).collect();
    let mut placed = None;
    let (kind, mut replies) = if features.baseline.is_some() {
        if set != VectorSet::Entities {
            return Err(Error::usage(format!("the baselines are of entities; {}", other_set(set))));
        }
        let study = features.study(&source.run, reading, 0)?;
        (None, queries.iter().map(|query| study.nearest(query.names()[0], top).map(Reply::Neighbours)).collect())
    } else {
        let mut model = crate::open_encoded(&source.run, DeviceChoice::Flex, reading.encoding.as_deref())?;
        (model, placed) = predict::with_facts(model, facts, &reading)?;
        model.vocabulary(set).map_err(advising(other_set(set)))?;
        (Some(model.kind()), model.ask(&queries, &wanted)?)
    };
    let mut report = match &queries[..] {
        [query] => replies::alone(kind, query, replies.remove(0)?, &wanted),
        _ => replies::of_several(Kind::Words, &queries, &replies, &wanted, |_| "among the names".into())?,
    };
    report.sections.extend(placed);
    Ok(report)
}

fn other_set(set: VectorSet) -> &'static str {
    match set {
        VectorSet::Relations => "leave out --relations",
        VectorSet::Rows => "leave out --rows",
        VectorSet::Second | VectorSet::Entities => "leave out --second",
    }
}

fn export(source: &VectorSource, apply_to: Option<&Path>, export: &Export) -> Result<Report> {
    let encoding = source.reading.options()?.encoding;
    let model = crate::open_encoded(&source.run, DeviceChoice::Flex, encoding.as_deref())?;
    let exported = match apply_to {
        Some(path) => {
            let projected = model.project(source.set(), &WordSpace::open(path, encoding.as_deref())?);
            projected.map_err(advising("leave out --apply-to"))?.vectors().export(export)?
        }
        None => model.vectors(source.set()).map_err(advising(other_set(source.set())))?.export(export)?,
    };
    let Exported { file, count, dim, names_file } = &exported;
    let names = names_file.as_ref().map(|path| format!(", and their names to {}", path.display())).unwrap_or_default();
    let note = format!("wrote {count} vectors of {dim} numbers to {}{names}", file.display());
    let json = serde_json::json!({ "file": file.to_string_lossy(), "count": count, "dim": dim });
    Ok(Report::new(&json, vec![Section::Note(note)]))
}

fn of_metrics(metrics: &Metrics) -> Report {
    Report::new(metrics, report::metrics(metrics))
}

fn of_sweep(results: &Results) -> Report {
    let keys = results.trials[0].values.keys().map(String::as_str);
    let mut grid =
        Grid::new(["trial"].into_iter().chain(keys).chain([results.measure.unwrap_or("validation"), "outcome"]));
    for Trial { number, values, status, stopped_at, figure } in &results.trials {
        let outcome = match stopped_at {
            Some(epoch) => format!("stopped after epoch {epoch}"),
            None if results.best == Some(*number) => "best".into(),
            None => format!("{status:?}").to_lowercase(),
        };
        let cells = values.values().map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned));
        grid.push(
            number.to_string(),
            cells.chain([figure.map(|figure| format!("{figure:.4}")).unwrap_or_default(), outcome]),
        );
    }
    Report::new(results, vec![Section::Figures(grid)])
}

fn written(path: &Path) -> Report {
    let file = path.to_string_lossy();
    Report::new(&serde_json::json!({ "file": file }), vec![Section::Text(format!("wrote {file}"))])
}

fn document(text: &str) -> Report {
    Report::new(&text, text.lines().map(|line| Section::Text(line.replace('\t', "    "))).collect())
}

fn init(settings: &Settings, out: Option<PathBuf>) -> Result<Report> {
    match out.filter(|out| out.as_os_str() != "-") {
        Some(out) => crate::write_config(settings, Data::AtPath, &out).map(|()| written(&out)),
        None => Ok(document(&crate::commented_config(settings, Data::AtPath, str::to_owned)?)),
    }
}

/// `runs/DATA-MODEL`, with a number after it if that is taken.
fn new_run_path(settings: &Settings) -> Result<PathBuf> {
    let data: String = settings.get("data.path")?.unwrap_or_default();
    let name = Path::new(&data).file_name().unwrap_or("data".as_ref()).to_string_lossy();
    let name = name.trim_start_matches(crate::engine::settings::SAMPLE_PREFIX).split('.').next().unwrap_or_default();
    let first = format!("runs/{name}-{}", crate::family(settings)?.name());
    let numbered = (2..).map(|number| format!("{first}-{number}"));
    Ok(std::iter::once(first.clone())
        .chain(numbered)
        .map(PathBuf::from)
        .find(|path| !path.exists())
        .unwrap_or_default())
}
