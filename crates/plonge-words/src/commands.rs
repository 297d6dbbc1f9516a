//! Word vectors as the commands see them.

use std::path::Path;

use plonge_data::rows::{self, Format};
use plonge_data::text::Source;
use plonge_engine::family::{Exam, Question, Trained, VectorSet, Wanted};
use plonge_engine::report::{Grid, Report, Section};
use plonge_engine::vectors::{Neighbour, Vectors};
use plonge_engine::{Error, Result};
use serde::Serialize;

use crate::evaluation::{Evaluation, NamedSet, read_sets};
use crate::{WordRun, WordSpace};

/// The sets that `exam` names, or else the `configured` ones.
pub(crate) fn exam_sets(exam: &Exam, configured: &[String]) -> Result<Vec<NamedSet>> {
    exam.allow_only(&[], "word vectors")?;
    match &exam.file {
        Some(path) => read_sets(&[path], &exam.encoding),
        None => read_sets(configured, &exam.encoding),
    }
}

#[derive(Serialize)]
struct Reply<'a> {
    question: &'a [String],
    answers: Vec<Neighbour>,
}

/// Answers a file that has one word on each row, or the three words of an analogy.
pub(crate) fn answer_file(
    (path, encoding): (&Path, &Option<String>),
    space: &WordSpace,
    wanted: &Wanted,
    about_words: impl Fn(&[&str]) -> Result<Vec<Vec<Neighbour>>>,
) -> Result<Report> {
    let (format, mut questions) =
        (Format { encoding: encoding.clone(), ..Format::default() }, Vec::<Vec<String>>::new());
    rows::records(
        &Source::from(path),
        &format,
        1,
        |_| false,
        |record, _| {
            let words: Vec<String> = record.fields().filter(|&word| word != "?").map(str::to_owned).collect();
            if ![1, 3].contains(&words.len()) || questions.first().is_some_and(|first| first.len() != words.len()) {
                return Err("every row must have one word, or every row the three words of an analogy".into());
            }
            words.iter().try_for_each(|word| space.words.require(word).map(drop)).map_err(|error| error.to_string())?;
            questions.push(words);
            Ok(())
        },
    )?;
    let words: Vec<&str> = questions.iter().flatten().map(String::as_str).collect();
    let answers = if words.len() > questions.len() {
        space.analogies(words.as_chunks().0, wanted)?
    } else {
        about_words(&words)?
    };
    let replies: Vec<Reply<'_>> =
        questions.iter().zip(answers).map(|(question, answers)| Reply { question, answers }).collect();
    let mut grid = Grid::new(["question", "name", "score"]);
    for Reply { question, answers } in &replies {
        answers
            .iter()
            .for_each(|answer| grid.push(question.join(" "), [answer.name.clone(), format!("{:.4}", answer.score)]));
    }
    Ok(Report::new(&replies, vec![Section::Records(grid)]))
}

pub(crate) fn answer_analogy(space: &WordSpace, words: &[String; 3], wanted: &Wanted) -> Result<Report> {
    Ok(Neighbour::report(&space.analogies(&[words.each_ref().map(String::as_str)], wanted)?[0], "cosine"))
}

impl WordSpace {
    fn examine(&self, exam: &Exam, configured: &[String]) -> Result<Report> {
        let sets = exam_sets(exam, configured)?;
        if sets.is_empty() {
            return Err(Error::usage(
                "word vectors have no held-out split; give --file rated pairs, analogies, or a folder of them",
            ));
        }
        let evaluation = Evaluation::new(self, &sets)?;
        Ok(Report::new(&evaluation, vec![Evaluation::section(&[("figure", &evaluation)], true)]))
    }
}

impl Trained for WordSpace {
    fn evaluate(&self, exam: &Exam) -> Result<Report> {
        self.examine(exam, &[])
    }

    fn answer(&self, question: &Question, wanted: &Wanted) -> Result<Report> {
        VectorSet::of_language(wanted.second).require_main("these vectors are of one language")?;
        match question {
            Question::Word(word) => Ok(Neighbour::report(&self.nearest(word, wanted)?, "cosine")),
            Question::Analogy(words) => answer_analogy(self, words, wanted),
            Question::File { path, encoding } => answer_file((path, encoding), self, wanted, |words| {
                words.iter().map(|word| self.nearest(word, wanted)).collect()
            }),
            _ => Err(Error::usage("give --word for its neighbours, --analogy A B C, or --file")),
        }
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
        self.space.examine(exam, &self.config.evaluation.sets)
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
