//! A run on two languages as the commands see it.

use std::path::Path;

use plonge_data::words::{Dictionary, WordSet};
use plonge_engine::family::{Exam, Question, Split, Trained, VectorSet, Wanted};
use plonge_engine::report::{Report, Section};
use plonge_engine::vectors::{Export, Vectors};
use plonge_engine::{Error, Result};
use serde_json::json;

use super::translation::Translation;
use super::{BilingualRun, Language, Method, pairs};
use crate::WordSpace;
use crate::commands::{Asker, exam_sets};
use crate::evaluation::NamedSet;

fn language(set: VectorSet) -> Result<Language> {
    match set {
        VectorSet::Second => Ok(Language::Second),
        other => other.require_main("this run is of two languages").map(|()| Language::First),
    }
}

impl<M: Method> BilingualRun<M> {
    fn translation(&self, pairs: &[[u32; 2]]) -> Result<Option<Translation>> {
        Translation::new(&self.shared, self.baseline()?.as_ref(), &self.own, pairs)
    }

    /// On those of a dictionary's words that the fit never saw.
    fn examine_dictionary(&self, name: &str, listed: &[[String; 2]]) -> Result<Report> {
        let (mut known, coverage) = pairs::known(listed, self.own.each_ref());
        known.retain(|pair| self.splits.train.binary_search_by_key(&pair[0], |fitted| fitted[0]).is_err());
        let test = self.translation(&known)?;
        let fitted = coverage.known - test.as_ref().map_or(0, |test| test.count);
        let note = Section::Text(format!("{coverage}; {fitted} of those were fitted, and are left out"));
        let sections = [note].into_iter().chain(Translation::section([(name, &test)])).collect();
        Ok(Report::new(&json!({ "coverage": coverage, "fitted": fitted, "test": test }), sections))
    }
}

impl<M: Method> Trained for BilingualRun<M> {
    fn evaluate(&self, exam: &Exam) -> Result<Report> {
        let sets = exam_sets(exam, &self.config.evaluation.sets, &self.config.data.encoding);
        let is_dictionary = |sets: &Vec<NamedSet>| matches!(sets[..], [NamedSet { set: WordSet::Translations(_), .. }]);
        // A dictionary is read as the run's own was, and may not be readable in any other way.
        let own = self.config.data.format();
        let is_own_way = own.columns.is_some() || own.delimiter.is_some() || own.header.is_some();
        if let Some(path) = exam.file.as_ref().filter(|path| path.is_file() && is_own_way)
            && sets.as_ref().map_or(true, is_dictionary)
        {
            let dictionary = Dictionary::read(&path.as_path().into(), &exam.reading.format().or(own))?;
            return self.examine_dictionary(&path.file_name().unwrap_or_default().to_string_lossy(), &dictionary.pairs);
        }
        let sets = sets?;
        if let [NamedSet { name, set: WordSet::Translations(dictionary) }] = &sets[..] {
            return self.examine_dictionary(name, &dictionary.pairs);
        }
        let held_out = if exam.split == Split::Valid { &self.splits.valid } else { &self.splits.test };
        let (name, translation) =
            (exam.split.name(), self.translation(if exam.file.is_none() { held_out } else { &[] })?);
        let comparison = (!sets.is_empty()).then(|| self.compare(&sets)).transpose()?;
        let sections: Vec<Section> = Translation::section([(name, &translation)])
            .into_iter()
            .chain(comparison.iter().map(|comparison| comparison.section(M::NAME, true)))
            .collect();
        if sections.is_empty() {
            return Err(Error::usage("no word was held out; give --file a dictionary, rated pairs or analogies"));
        }
        Ok(Report::new(&json!({ name: translation, "first_language": comparison }), sections))
    }

    fn answer(&self, question: &Question, wanted: &Wanted) -> Result<Report> {
        let from = language(VectorSet::of_language(wanted.second))?;
        if let Question::Word(word) = question
            && [from, from.other()].map(|side| self.own[side as usize].words.knows(word)) == [false, true]
        {
            let next =
                if wanted.second { "first language; leave out --second" } else { "second language; add --second" };
            return Err(Error::usage(format!("{word:?} is a word of the {next}")));
        }
        let asker = Asker {
            // A single word is only looked up here, and projecting the whole language would take longer than its answer.
            space: if matches!(question, Question::Word(_)) { &self.own[from as usize] } else { self.space(from) },
            answering: &self.own[from.other() as usize],
            about_words: |words: &[&str], wanted: &Wanted| self.translate(from, words, wanted),
            measure: "CSLS",
        };
        asker.answer(question, wanted).unwrap_or_else(|| {
            Err(Error::usage(
                "give --word for its translations, --analogy A B C, or --file; add --second to ask in the second language",
            ))
        })
    }

    fn vectors(&self, set: VectorSet) -> Result<Vectors<'_>> {
        Ok(self.space(language(set)?).vectors())
    }

    fn mapped_sets(&self) -> &'static [(VectorSet, &'static str)] {
        &[(VectorSet::Entities, "first language"), (VectorSet::Second, "second language")]
    }

    fn similar(&self, set: VectorSet, name: &str, top: usize) -> Result<Report> {
        self.space(language(set)?).similar(VectorSet::Entities, name, top)
    }

    fn project(&self, set: VectorSet, vectors: &Path, encoding: Option<&str>, export: &Export) -> Result<Report> {
        let (projection, new) =
            (&self.shared.projections[language(set)? as usize], WordSpace::open(vectors, encoding)?);
        let (found, expected) = (new.values.width(), projection.centre.len());
        if found != expected {
            let next = "give vectors from the same source, and add --second for the second language";
            return Err(Error::usage(format!(
                "{} has {found} numbers for a word and the map takes {expected}; {next}",
                vectors.display()
            )));
        }
        projection.apply(&new).vectors().export(export)
    }
}
