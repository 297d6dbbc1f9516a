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
use plonge::graph::classes::{Guess, StudyOptions};
use plonge::sweep::Sweep;
use plonge::{Destination, DeviceChoice, Exam, Observer, Picture, Question, Report, Run, Settings, Wanted};

pub use args::Args;
pub use print::printable;

use args::{Command, Eval, ExportFormat, Job, MAX_THREADS, Predict};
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
    let report = pool.install(|| execute(command, settings))?;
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
        Command::Eval(Eval { run, labels: Some(labels), test_labels, features, encoding, .. }) => {
            Ok(features.study(&run, encoding, 0)?.classify(&labels, test_labels.as_deref())?.report())
        }
        Command::Eval(Eval { features, .. }) if features.baseline.is_some() => {
            Err(plonge::Error::usage("--baseline needs --labels"))
        }
        Command::Separability(classes) => classes.separability(),
        Command::Taxonomy(taxonomy) => taxonomy.extract(),
        Command::Eval(Eval { run, split, file, negatives, senses, by_relation, encoding, device, .. }) => {
            plonge::open(run, device)?.evaluate(&Exam { split, file, negatives, senses, encoding, by_relation })
        }
        Command::Draw { run, centre, zoom, out } => {
            plonge::data::files::write_text(
                &out,
                &plonge::open(run, DeviceChoice::Flex)?.draw(&Picture { centre, zoom })?,
            )?;
            Ok(written(&out))
        }
        Command::Predict(flags) => predict(flags),
        Command::Similar { source, name, top, features } if features.baseline.is_some() => {
            source.set().require_main("the baselines are of entities")?;
            Ok(Neighbour::report(&features.study(&source.run, None, 0)?.nearest(&name, top)?, "similarity"))
        }
        Command::Similar { source, name, top, .. } => {
            plonge::open(&source.run, DeviceChoice::Flex)?.similar(source.set(), &name, top)
        }
        Command::Export { source, apply_to, format, out } => {
            let (trained, format) =
                (plonge::open(&source.run, DeviceChoice::Flex)?, format.unwrap_or(ExportFormat::by_ending(&out)));
            match apply_to {
                Some(vectors) => trained.project(source.set(), &vectors, &out, format.into()),
                None => trained.vectors(source.set())?.export(&out, format.into()),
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
    if let Some(out) = out.as_ref().filter(|out| out.exists()) {
        return Err(plonge::Error::usage(format!("{} is there already; choose another --out", out.display())));
    }
    let is_here =
        out.as_ref().and_then(|out| out.parent()).is_none_or(|folder| folder.as_os_str().is_empty() || folder == ".");
    let text = plonge::commented_config(settings, |path| if is_here { path.into() } else { lasting_path(path) })?;
    let Some(out) = out else { return Ok(document(&text)) };
    Ok(plonge::data::files::write_text(&out, &text).map(|()| written(&out))?)
}

fn predict(flags: Predict) -> plonge::Result<Report> {
    if let Some(labels) = flags.labels {
        let listed = flags.file.map(|path| Source::File(path).names(flags.encoding.as_deref())).transpose()?;
        let study = plonge::study(flags.run, StudyOptions { encoding: flags.encoding, ..StudyOptions::default() })?;
        return Ok(Guess::report(&study.label(&labels, listed.or(flags.child.map(|node| vec![node])).as_deref())?));
    }
    let candidates = flags.candidates.map(|path| Source::File(path).names(flags.encoding.as_deref())).transpose()?;
    let is_edge = flags.child.is_some() || flags.parent.is_some();
    // A hierarchy is usually trained whole, so leaving out what is known would leave no true answer.
    let include_known = flags.include_known || (is_edge && !flags.exclude_known);
    let question = match (flags.file, flags.word, flags.analogy.and_then(|words| words.try_into().ok())) {
        (Some(path), ..) => Question::File { path, encoding: flags.encoding },
        (_, Some(word), _) => Question::Word(word),
        (.., Some(words)) => Question::Analogy(words),
        _ if is_edge => Question::Edge { child: flags.child, parent: flags.parent },
        _ => Question::Triple { head: flags.head, relation: flags.relation, tail: flags.tail },
    };
    let trained = plonge::open(flags.run, flags.device)?;
    if flags.reasons.is_some() && !trained.gives_reasons() {
        return Err(plonge::Error::usage("--reasons is for a model of triples; leave it out"));
    }
    if flags.out.is_some() && !trained.writes_answers() {
        return Err(plonge::Error::usage("--out is for a database; send other answers to a file with >"));
    }
    trained.answer(
        &question,
        &Wanted {
            top: flags.top,
            include_known,
            candidates,
            second: flags.second,
            reasons: flags.reasons.unwrap_or(0),
            out: flags.out,
        },
    )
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
