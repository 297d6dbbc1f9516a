//! From flags to calls of the library.

mod args;
mod classes;
mod print;
mod progress;

use std::path::{Path, PathBuf};

use plonge::data::text::Source;
use plonge::engine::report::Section;
use plonge::engine::settings::lasting_path;
use plonge::engine::vectors::Neighbour;
use plonge::graph::classes::StudyOptions;
use plonge::sweep::Sweep;
use plonge::{
    Destination, DeviceChoice, Exam, Export, Observer, Output, Picture, Protected, Question, Report, Run, Settings,
    Wanted,
};

pub use args::Args;
pub use print::printable;

use args::{Command, Eval, Job, MAX_THREADS, Predict};
use progress::Terminal;

pub fn run(Args { command, json, mut threads }: Args) -> anyhow::Result<()> {
    let mut settings = match &command {
        Command::Train { job, .. } | Command::Check(job) | Command::Sweep { job, .. } | Command::Init { job, .. } => {
            settings(job)?
        }
        _ => Settings::default(),
    };
    if let Some(count) = settings.get("threads")? {
        settings.within("threads", count, 1..=MAX_THREADS)?;
    }
    threads = threads.or(settings.take("threads")?);
    // Inside the pool, this thread takes shards itself and does not sleep between steps.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0)).stack_size(8 << 20).build()?;
    let is_output_taken = command.fills_standard_output();
    let report = pool.install(|| execute(command, settings))?;
    // Whether `predict` writes a file depends on its model, and its report then says so.
    if is_output_taken || report.json["file"] == "-" {
        print::notes(&report);
        return Ok(());
    }
    Ok(print::report(&report, json)?)
}

fn settings(job: &Job) -> plonge::Result<Settings> {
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
        settings = value.into_iter().fold(settings, |settings, value| settings.with(key, value));
    }
    job.set.iter().try_fold(settings, |settings, assignment| settings.with_assignment(assignment))
}

fn execute(command: Command, mut settings: Settings) -> plonge::Result<Report> {
    let configured_out: Option<PathBuf> = settings.take("out")?;
    match command {
        Command::Train { out, overwrite, .. } => {
            if settings.take_section("sweep").iter().next().is_some() {
                return Err(plonge::Error::usage("this config has a [sweep]; run it with `plonge sweep`"));
            }
            let path = out.or(configured_out).map_or_else(|| new_run_path(&settings), Ok)?;
            let terminal = Terminal::new();
            let report = plonge::train(&settings, Destination { path: &path, overwrite }, &terminal)?;
            terminal.note(&format!("saved in {}", path.display()));
            Ok(report)
        }
        Command::Resume { run, device } => {
            let run = Run::open(&run)?.on_device(device);
            plonge::family_of(&run)?.resume(run, &Terminal::new())
        }
        Command::Report { runs, out } => plonge::page::write(&runs, out.as_deref()).map(|path| written(&path)),
        Command::Sweep { job, out, trial, count } => {
            let name =
                job.config.as_deref().and_then(Path::file_stem).map_or("flags".into(), |stem| stem.to_string_lossy());
            let sweep =
                Sweep::new(&settings, out.or(configured_out).unwrap_or_else(|| format!("runs/{name}-sweep").into()))?;
            Ok(match trial {
                _ if count => Report::new(&sweep.trials(), vec![Section::Text(sweep.trials().to_string())]),
                Some(number) => sweep.run_trial(number, &Terminal::new())?.report(),
                None => sweep.run(&Terminal::new())?.report(),
            })
        }
        Command::Init { out, .. } => init(&settings, out),
        Command::Keys => Ok(document(&plonge::key_reference())),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut <Args as clap::CommandFactory>::command(), "plonge", &mut script);
            Ok(document(&String::from_utf8_lossy(&script)))
        }
        Command::Check(_) => plonge::family(&settings)?.check(&settings),
        Command::Eval(Eval { run, labels: Some(labels), test_labels, features, reading, .. }) => {
            Ok(features.study(&run, reading.options()?, 0)?.classify(&labels, test_labels.as_deref())?.report())
        }
        Command::Eval(Eval { features, .. }) if features.baseline.is_some() => {
            Err(plonge::Error::usage("--baseline needs --labels"))
        }
        Command::Separability(classes) => classes.separability(),
        Command::Taxonomy(taxonomy) => taxonomy.extract(),
        Command::Eval(Eval { run, split, file, negatives, senses, by_relation, reading, device, .. }) => {
            let reading = reading.options()?;
            plonge::open(run, device)?.evaluate(&Exam { split, file, negatives, senses, reading, by_relation })
        }
        Command::Draw { run, centre, zoom, out } => {
            let out = plonge::output(out, [&run])?;
            out.require_ending(&["svg"])?;
            out.write_text(&plonge::open(run, DeviceChoice::Flex)?.draw(&Picture { centre, zoom })?)?;
            Ok(written(out.path()))
        }
        Command::Predict(flags) => predict(flags),
        Command::Similar { source, name, top, features } if features.baseline.is_some() => {
            source.set().require_main("the baselines are of entities")?;
            let study = features.study(&source.run, source.reading.options()?, 0)?;
            Ok(Neighbour::report(&study.nearest(&name, top)?, "similarity"))
        }
        Command::Similar { source, name, top, .. } => {
            let encoding = source.reading.options()?.encoding;
            plonge::open_encoded(&source.run, DeviceChoice::Flex, encoding.as_deref())?.similar(
                source.set(),
                &name,
                top,
            )
        }
        Command::Export { source, apply_to, format, out } => {
            let out = plonge::output(out, apply_to.iter().chain([&source.run]))?;
            let export = Export::new(out, format.map(Into::into))?;
            let encoding = source.reading.options()?.encoding;
            let trained = plonge::open_encoded(&source.run, DeviceChoice::Flex, encoding.as_deref())?;
            match apply_to {
                Some(vectors) => trained.project(source.set(), &vectors, encoding.as_deref(), &export),
                None => trained.vectors(source.set())?.export(&export),
            }
        }
    }
}

fn written(path: &Path) -> Report {
    let file = path.to_string_lossy();
    Report::new(&serde_json::json!({ "file": file }), vec![Section::Text(format!("wrote {file}"))])
}

fn document(text: &str) -> Report {
    Report::new(&text, text.lines().map(|line| Section::Text(line.replace('\t', "    "))).collect())
}

fn init(settings: &Settings, out: Option<PathBuf>) -> plonge::Result<Report> {
    let out = out.filter(|out| out.as_os_str() != "-");
    if let Some(out) = out.as_ref().filter(|out| out.exists()) {
        return Err(plonge::Error::usage(format!("{} is there already; choose another --out", out.display())));
    }
    let is_here =
        out.as_ref().and_then(|out| out.parent()).is_none_or(|folder| folder.as_os_str().is_empty() || folder == ".");
    let text = plonge::commented_config(settings, |path| if is_here { path.into() } else { lasting_path(path) })?;
    let Some(out) = out else { return Ok(document(&text)) };
    let out = Output::new(out, Protected::default())?;
    out.require_ending(&["toml"])?;
    out.write_text(&text).map(|()| written(out.path()))
}

fn predict(flags: Predict) -> plonge::Result<Report> {
    let reading = flags.reading.options()?;
    let names = |path: &PathBuf| Source::File(path.clone()).names(reading.encoding.as_deref());
    if let Some(labels) = &flags.labels {
        let listed = flags.file.as_ref().map(names).transpose()?.or(flags.child.map(|node| vec![node]));
        let study = plonge::study(flags.run, StudyOptions { reading, ..StudyOptions::default() })?;
        return study.label_report(labels, listed.as_deref());
    }
    // The encoding is that of the questions and the candidates, and that of a file of vectors only if it is alone.
    let trained = match flags.file.is_some() || flags.candidates.is_some() {
        true => plonge::open(&flags.run, flags.device)?,
        false => plonge::open_encoded(&flags.run, flags.device, reading.encoding.as_deref())?,
    };
    if flags.reasons.is_some() && !trained.gives_reasons() {
        return Err(plonge::Error::usage("--reasons is for a model of triples; leave it out"));
    }
    // Other answers go to standard output in any case.
    let out = flags.out.filter(|out| trained.writes_answers() || out.as_os_str() != "-");
    if out.is_some() && !trained.writes_answers() {
        return Err(plonge::Error::usage("--out is for a database; send other answers to a file with >"));
    }
    let inputs = [Some(&flags.run), flags.file.as_ref(), flags.candidates.as_ref()];
    let wanted = Wanted {
        top: flags.top,
        include_known: flags.include_known,
        exclude_known: flags.exclude_known,
        candidates: flags.candidates.as_ref().map(names).transpose()?,
        second: flags.second,
        reasons: flags.reasons.unwrap_or(0),
        out: out.map(|out| plonge::output(out, inputs.iter().flatten())).transpose()?,
    };
    let question = match (flags.file, flags.word, flags.analogy.and_then(|words| words.try_into().ok())) {
        (Some(path), ..) => Question::File { path, reading },
        (_, Some(word), _) => Question::Word(word),
        (.., Some(words)) => Question::Analogy(words),
        _ if flags.child.is_some() || flags.parent.is_some() => {
            Question::Edge { child: flags.child, parent: flags.parent }
        }
        _ => Question::Triple { head: flags.head, relation: flags.relation, tail: flags.tail },
    };
    trained.answer(&question, &wanted)
}

/// `runs/DATA-MODEL`, with a number after it if that is taken.
fn new_run_path(settings: &Settings) -> plonge::Result<PathBuf> {
    let data: String = settings.get("data.path")?.unwrap_or_default();
    let name = Path::new(&data).file_name().unwrap_or("data".as_ref()).to_string_lossy();
    let name = name.trim_start_matches(plonge::engine::settings::SAMPLE_PREFIX).split('.').next().unwrap_or_default();
    let first = format!("runs/{name}-{}", plonge::family(settings)?.name());
    let numbered = (2..).map(|number| format!("{first}-{number}"));
    Ok(std::iter::once(first.clone())
        .chain(numbered)
        .map(PathBuf::from)
        .find(|path| !path.exists())
        .unwrap_or_default())
}
