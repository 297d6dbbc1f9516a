//! Word vectors as the commands see them.

use std::path::Path;

use plonge_data::rows::{self, Format};
use plonge_data::text::Source;
use plonge_engine::batch::Failures;
use plonge_engine::family::{Exam, Question, Trained, VectorSet, Wanted};
use plonge_engine::report::{Grid, Report, Section};
use plonge_engine::vectors::{Neighbour, Vectors};
use plonge_engine::{Error, Result};
use serde::Serialize;

use crate::evaluation::{Evaluation, NamedSet, read_sets};
use crate::{WordRun, WordSpace};

/// The sets that `exam` names, or else the `configured` ones. They are in the run's `encoding` unless it names another.
pub(crate) fn exam_sets(exam: &Exam, configured: &[String], encoding: &Option<String>) -> Result<Vec<NamedSet>> {
    exam.allow_only(&[], "word vectors")?;
    let format = Format { encoding: exam.reading.encoding.clone().or(encoding.clone()), ..exam.reading.format() };
    match &exam.file {
        Some(path) => read_sets(&[path], &format),
        None => read_sets(configured, &format),
    }
}

#[derive(Serialize)]
struct Reply {
    question: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    answers: Option<Vec<Neighbour>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

/// The words of one language, and where the answers about one of them come from.
pub(crate) struct Asker<'a, F> {
    pub space: &'a WordSpace,
    /// The words that may be answers to a single word.
    pub answering: &'a WordSpace,
    pub about_words: F,
    /// What the scores of those answers are.
    pub measure: &'static str,
}

impl WordSpace {
    fn among_known(&self, wanted: &Wanted, answer: impl FnOnce(&Wanted) -> Result<Report>) -> Result<Report> {
        wanted.among_known(|word| self.words.knows(word), |word| self.words.require(word), answer)
    }
}

impl<F: Fn(&[&str], &Wanted) -> Result<Vec<Vec<Neighbour>>>> Asker<'_, F> {
    /// None if the question is not about words.
    pub fn answer(&self, question: &Question, wanted: &Wanted) -> Option<Result<Report>> {
        match question {
            Question::Word(word) => Some(self.answering.among_known(wanted, |wanted| {
                Ok(Neighbour::report(&(self.about_words)(&[word], wanted)?[0], self.measure))
            })),
            Question::Analogy(words) => Some(self.space.among_known(wanted, |wanted| {
                Ok(Neighbour::report(
                    &self.space.analogies(&[words.each_ref().map(String::as_str)], wanted)?[0],
                    "cosine",
                ))
            })),
            Question::File { path, reading } => Some(self.answer_file(path, &reading.format(), wanted)),
            _ => None,
        }
    }

    /// Answers a file that has one word on each row, or the three words of an analogy.
    fn answer_file(&self, path: &Path, format: &Format, wanted: &Wanted) -> Result<Report> {
        let lexicon = &self.space.words;
        let mut replies: Vec<Reply> = Vec::new();
        let mut failures = Failures::default();
        rows::records(
            &Source::from(path),
            format,
            1,
            |_| false,
            |record, _| {
                let question: Vec<String> = record.fields().filter(|&word| word != "?").map(str::to_owned).collect();
                let is_like_the_first = replies.first().is_none_or(|first| first.question.len() == question.len());
                if ![1, 3].contains(&question.len()) || !is_like_the_first {
                    return Err("every row must have one word, or every row the three words of an analogy".into());
                }
                let place = format!("{}:{}", path.display(), record.line);
                let unknown = question.iter().find(|word| !lexicon.knows(word));
                let error = unknown.map(|word| failures.record(place, word, || lexicon.require(word)));
                replies.push(Reply { question, answers: None, error });
                Ok(())
            },
        )?;
        failures.require_some(replies.len())?;

        let are_analogies = replies.first().is_some_and(|first| first.question.len() == 3);
        let answering = if are_analogies { self.space } else { self.answering };
        let report = answering.among_known(wanted, |wanted| {
            let known = replies.iter().filter(|reply| reply.error.is_none());
            let words: Vec<&str> = known.flat_map(|reply| &reply.question).map(String::as_str).collect();
            let answers = match are_analogies {
                true => self.space.analogies(words.as_chunks().0, wanted)?,
                false => (self.about_words)(&words, wanted)?,
            };
            for (reply, answers) in replies.iter_mut().filter(|reply| reply.error.is_none()).zip(answers) {
                reply.answers = Some(answers);
            }
            Ok(Report::new(&replies, vec![Section::Records(grid(&replies))]))
        })?;
        Ok(failures.noted(report, "questions"))
    }
}

/// A question that failed keeps a row, with no answer.
fn grid(replies: &[Reply]) -> Grid {
    let mut grid = Grid::new(["question", "name", "score"]);
    for Reply { question, answers, error } in replies {
        for Neighbour { name, score } in answers.iter().flatten() {
            grid.push(question.join(" "), [name.clone(), format!("{score:.4}")]);
        }
        if error.is_some() {
            grid.push(question.join(" "), [String::new(), String::new()]);
        }
    }
    grid
}

impl WordSpace {
    fn examine(&self, sets: &[NamedSet]) -> Result<Report> {
        if sets.is_empty() {
            return Err(Error::usage(
                "word vectors have no held-out split; give --file rated pairs, analogies, or a folder of them",
            ));
        }
        let evaluation = Evaluation::new(self, sets)?;
        Ok(Report::new(&evaluation, vec![Evaluation::section(&[("figure", &evaluation)], true)]))
    }
}

impl Trained for WordSpace {
    fn evaluate(&self, exam: &Exam) -> Result<Report> {
        self.examine(&exam_sets(exam, &[], &None)?)
    }

    fn answer(&self, question: &Question, wanted: &Wanted) -> Result<Report> {
        VectorSet::of_language(wanted.second).require_main("these vectors are of one language")?;
        let about_words =
            |words: &[&str], wanted: &Wanted| words.iter().map(|word| self.nearest(word, wanted)).collect();
        let answer = Asker { space: self, answering: self, about_words, measure: "cosine" }.answer(question, wanted);
        answer.unwrap_or_else(|| Err(Error::usage("give --word for its neighbours, --analogy A B C, or --file")))
    }

    fn vectors(&self, set: VectorSet) -> Result<Vectors<'_>> {
        set.require_main("these vectors are of the words of one language")?;
        Ok(self.vectors())
    }

    fn similar(&self, set: VectorSet, name: &str, top: usize) -> Result<Report> {
        set.require_main("these vectors are of the words of one language")?;
        Ok(Neighbour::report(&self.nearest(name, &Wanted::top(top))?, "cosine"))
    }
}

impl<M> Trained for WordRun<M> {
    fn evaluate(&self, exam: &Exam) -> Result<Report> {
        self.space.examine(&exam_sets(exam, &self.config.evaluation.sets, &self.config.data.encoding)?)
    }

    fn answer(&self, question: &Question, wanted: &Wanted) -> Result<Report> {
        self.space.answer(question, wanted)
    }

    fn vectors(&self, set: VectorSet) -> Result<Vectors<'_>> {
        Trained::vectors(&self.space, set)
    }

    fn similar(&self, set: VectorSet, name: &str, top: usize) -> Result<Report> {
        self.space.similar(set, name, top)
    }
}
