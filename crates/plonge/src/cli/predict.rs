//! From the flags of `predict` to queries.

use std::path::{Path, PathBuf};

use plonge_classes::StudyOptions;
use plonge_data::FileOptions;
use plonge_data::text::Source;
use plonge_words::bilingual::Language;
use serde_json::json;

use super::args::Predict;
use super::failures::{Failures, advising};
use super::print::Report;
use super::{classes, replies};
use crate::report::grid::Section;
use crate::{Error, Kind, Parts, Query, Reply, Result, Trained, VectorSet, Wanted};

const SHOWN_NAMES: usize = 10;

/// How to ask a model of this kind.
fn usage(kind: Kind, language: Language) -> &'static str {
    match kind {
        Kind::Graph => {
            "give two of --head, --relation and --tail to ask for the third, all three to judge a triple, only --relation for its best new facts, or --file"
        }
        Kind::Walks => {
            "it scores no triples, so give --labels to label entities, use `plonge similar`, or train --model complex"
        }
        Kind::Hierarchy => {
            "give --child for its ancestors, --parent for its descendants, both to grade the pair, or --file"
        }
        Kind::Words if language == Language::Second => "leave out --second",
        Kind::Words => "give --word for its neighbours, --analogy A B C, or --file",
        Kind::Languages => {
            "give --word for its translations, --analogy A B C, or --file; add --second to ask in the second language"
        }
        Kind::Database => "ask with no question to fill the target's blanks, or give --file new rows",
    }
}

impl Predict {
    fn language(&self) -> Language {
        if self.second { Language::Second } else { Language::First }
    }

    /// None if the flags make no question.
    fn query(&self, kind: Kind) -> Option<Query> {
        let parts = Parts {
            head: self.head.clone(),
            relation: self.relation.clone(),
            tail: self.tail.clone(),
            child: self.child.clone(),
            parent: self.parent.clone(),
            word: self.word.clone(),
            analogy: self.analogy.clone().and_then(|words| words.try_into().ok()),
            language: self.language(),
        };
        parts.query(kind)
    }

    pub fn run(&self) -> Result<Report> {
        let reading = self.reading.options()?;
        let names = |path: &PathBuf| Source::File(path.clone()).names(reading.encoding.as_deref());
        if let Some(labels) = &self.labels {
            let listed = self.file.as_ref().map(names).transpose()?.or(self.child.clone().map(|node| vec![node]));
            let study = crate::study(&self.run, StudyOptions { reading, ..StudyOptions::default() })?;
            return classes::label(&study, &labels.as_path().into(), listed.as_deref());
        }
        // The encoding is that of the questions and the candidates, and that of a file of vectors only if it is alone.
        let model = match self.file.is_some() || self.candidates.is_some() {
            true => crate::open(&self.run, self.device)?,
            false => crate::open_encoded(&self.run, self.device, reading.encoding.as_deref())?,
        };
        if self.reasons.is_some() && model.kind() != Kind::Graph {
            return Err(Error::usage("--reasons is for a model of triples; leave it out"));
        }
        if self.no_evidence && model.kind() != Kind::Graph {
            return Err(Error::usage("--no-evidence is for a model of triples; leave it out"));
        }
        let (model, placed) = with_facts(model, self.facts.as_deref(), &reading)?;
        let wanted = Wanted {
            evidence: !self.no_evidence,
            top: self.top,
            include_known: self.include_known,
            exclude_known: self.exclude_known,
            candidates: self.candidates.as_ref().map(names).transpose()?,
            reasons: self.reasons.unwrap_or(0),
        };
        let mut report =
            self.ask(&*model, &wanted, &reading).map_err(advising(usage(model.kind(), self.language())))?;
        report.sections.extend(placed);
        Ok(report)
    }

    fn ask(&self, model: &dyn Trained, wanted: &Wanted, reading: &FileOptions) -> Result<Report> {
        let kind = model.kind();
        // Other answers go to standard output in any case.
        let out = self.out.as_ref().filter(|out| kind == Kind::Database || out.as_os_str() != "-");
        if out.is_some() && kind != Kind::Database {
            return Err(Error::usage("--out is for a database; send other answers to a file with >"));
        }
        let (lines, queries): (Vec<u64>, Vec<Query>) = match &self.file {
            Some(path) if out.is_none() => {
                let questions = model.read_questions(&path.as_path().into(), reading, self.language())?;
                questions.into_iter().map(|question| (question.line, question.query)).unzip()
            }
            _ => (Vec::new(), vec![self.query(kind).ok_or_else(|| Error::usage(usage(kind, self.language())))?]),
        };

        let mut failures = Failures::default();
        let (known, unknown) = model.sift_candidates(&queries, wanted);
        for error in &unknown {
            failures.record("among the candidates", error);
        }
        failures.require_some(wanted.candidates.as_ref().map_or(0, Vec::len))?;

        let mut report = match (out, &self.file) {
            (Some(out), _) if queries == [Query::Blanks] => self.fill(model, &known, reading, out)?,
            (None, Some(path)) if kind != Kind::Database => {
                let place = |number: usize| format!("{}:{}", path.display(), lines[number]);
                replies::of_several(kind, &queries, &model.ask(&queries, &known)?, &known, place)?
            }
            _ => ask_one(model, &queries[0], &known)?,
        };
        report.sections.extend(failures.notes("candidates"));
        Ok(report)
    }

    fn fill(&self, model: &dyn Trained, wanted: &Wanted, reading: &FileOptions, out: &Path) -> Result<Report> {
        let inputs = [Some(&self.run), self.file.as_ref(), self.candidates.as_ref()];
        let out = crate::output(out, inputs.iter().flatten())?;
        let count = model.write_filled(self.file.clone().map(Source::File).as_ref(), reading, wanted, &out)?;
        let file = out.path().to_string_lossy();
        let written = Section::Text(format!("wrote {file}; rows with candidates: {count}"));
        Ok(Report::new(&json!({ "file": file, "count": count }), vec![written]))
    }
}

fn ask_one(model: &dyn Trained, query: &Query, wanted: &Wanted) -> Result<Report> {
    if let Query::Translate { word, from } = query
        && model.kind() == Kind::Languages
    {
        let knows = |language: Language| model.vocabulary(language.set()).is_ok_and(|words| words.find(word).is_some());
        if !knows(*from) && knows(from.other()) {
            let next = if *from == Language::Second { "leave out" } else { "add" };
            return Err(Error::usage(format!(
                "{word:?} is a word of the {} language; {next} --second",
                from.other().name()
            )));
        }
    }
    let reply = model.ask_one(query, wanted)?;
    let is_empty = matches!(&reply, Reply::Answers(answers) if answers.is_empty());
    let mut report = replies::alone(Some(model.kind()), query, reply, wanted);
    if is_empty && model.kind() == Kind::Graph {
        report.sections.push(Section::Note("no new answer makes a triple with the types that training has".into()));
    }
    let note = match query {
        Query::Ancestors { child } => model.known_answers(query)?.is_empty().then(|| format!("{child:?} is a root")),
        _ if model.kind() == Kind::Graph && !wanted.include_known => {
            let nodes = model.vocabulary(VectorSet::Entities)?.nodes;
            let shown = |name| nodes.and_then(|nodes| nodes.label(name)).unwrap_or(name);
            let known: Vec<&str> = model.known_answers(query)?.into_iter().map(shown).collect();
            some_of(&known)
                .map(|known| format!("already known from training, and left out without --include-known: {known}"))
        }
        _ => None,
    };
    report.sections.extend(note.map(Section::Note));
    Ok(report)
}

/// `model` with any further `facts`, and a note that names their new entities, of which one may be a misspelling.
pub fn with_facts(
    model: Box<dyn Trained>,
    facts: Option<&Path>,
    reading: &FileOptions,
) -> Result<(Box<dyn Trained>, Option<Section>)> {
    let Some(facts) = facts else { return Ok((model, None)) };
    let (model, placed) = model.with_facts(&facts.into(), reading).map_err(advising("leave out --facts"))?;
    let placed = some_of(&placed.iter().map(String::as_str).collect::<Vec<_>>()).unwrap_or("none".into());
    Ok((model, Some(Section::Note(format!("new entities in {}: {placed}", facts.display())))))
}

fn some_of(names: &[&str]) -> Option<String> {
    let (shown, rest) = names.split_at(names.len().min(SHOWN_NAMES));
    let rest = if rest.is_empty() { String::new() } else { format!(", and {} more", rest.len()) };
    (!names.is_empty()).then(|| format!("{}{rest}", shown.join(", ")))
}
