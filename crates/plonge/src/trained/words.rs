//! Word vectors, of one language or of two.

use plonge_data::rows::Format;
use plonge_data::text::Source;
use plonge_data::words::{Dictionary, WordSet};
use plonge_data::{FileOptions, VectorSet};
use plonge_engine::Error;
use plonge_engine::answer::{Neighbour, Vocabulary, Wanted};
use plonge_engine::vectors::Vectors;
use plonge_words::bilingual::{BilingualRun, Language, Method};
use plonge_words::evaluation::{self, NamedSet, read_sets};
use plonge_words::{WordRun, WordSpace};

use super::{EvaluationOptions, Terms, Trained, names_of, replies, require_main};
use crate::Result;
use crate::figures::Evaluation;
use crate::kind::Kind;
use crate::query::{Query, Reply};
use crate::questions::{self, Question};

const ONE_LANGUAGE: &str = "these vectors are of the words of one language";

/// The sets that `options` name, or else the `configured` ones. They are in the run's `encoding` unless they name another.
fn sets(options: &EvaluationOptions, configured: &[String], encoding: &Option<String>) -> Result<Vec<NamedSet>> {
    let format = options.reading.format().or(Format { encoding: encoding.clone(), ..Format::default() });
    match &options.file {
        Some(source) => NamedSet::read(source, &format),
        None => read_sets(configured, &format),
    }
}

fn analogy_terms(space: &WordSpace) -> Terms<'_> {
    let words = space.words.vocabulary();
    Terms { asked: vec![words; 3], answers: Some(words) }
}

/// The vectors of one language, from a run or from a file.
pub trait OneLanguage: Send + Sync {
    fn space(&self) -> &WordSpace;

    fn sets(&self, options: &EvaluationOptions) -> Result<Vec<NamedSet>>;
}

impl OneLanguage for WordSpace {
    fn space(&self) -> &WordSpace {
        self
    }

    fn sets(&self, options: &EvaluationOptions) -> Result<Vec<NamedSet>> {
        sets(options, &[], &None)
    }
}

impl<M> OneLanguage for WordRun<M> {
    fn space(&self) -> &WordSpace {
        &self.space
    }

    fn sets(&self, options: &EvaluationOptions) -> Result<Vec<NamedSet>> {
        sets(options, &self.config.evaluation.sets, &self.config.data.encoding)
    }
}

impl<T: OneLanguage> Trained for T {
    fn kind(&self) -> Kind {
        Kind::Words
    }

    fn terms(&self, query: &Query) -> Result<Option<Terms<'_>>> {
        let Query::Analogy { language, .. } = query else { return Ok(None) };
        require_main(language.set(), ONE_LANGUAGE).map(|()| Some(analogy_terms(self.space())))
    }

    fn answer(&self, queries: &[&Query], wanted: &Wanted) -> Result<Vec<Result<Reply>>> {
        Ok(replies(self.space().analogies(&names_of(queries), wanted)?, Reply::Neighbours))
    }

    fn read_questions(&self, source: &Source, reading: &FileOptions, language: Language) -> Result<Vec<Question>> {
        require_main(language.set(), ONE_LANGUAGE)?;
        questions::words(source, &reading.format(), language, |name| Query::Similar { name, set: language.set() })
    }

    fn vectors(&self, set: VectorSet) -> Result<Vectors<'_>> {
        require_main(set, ONE_LANGUAGE).map(|()| self.space().vectors())
    }

    fn vocabulary(&self, set: VectorSet) -> Result<Vocabulary<'_>> {
        require_main(set, ONE_LANGUAGE).map(|()| self.space().words.vocabulary())
    }

    fn nearest_to_each(&self, set: VectorSet, names: &[&str], wanted: &Wanted) -> Result<Vec<Vec<Neighbour>>> {
        require_main(set, ONE_LANGUAGE)?;
        self.space().nearest_to_each(names, wanted)
    }

    fn evaluate(&self, options: &EvaluationOptions) -> Result<Evaluation> {
        options.check(self.kind())?;
        let sets = self.sets(options)?;
        if sets.is_empty() {
            return Err(Error::usage(
                "word vectors have no held-out split; give --file rated pairs, analogies, or a folder of them",
            ));
        }
        Ok(Evaluation::Words(evaluation::Evaluation::new(self.space(), &sets)?))
    }
}

fn language(set: VectorSet) -> Result<Language> {
    let found = Language::BOTH.into_iter().find(|language| language.set() == set);
    found.ok_or_else(|| Error::Unsupported("this run is of two languages".into()))
}

impl<M: Method> Trained for BilingualRun<M> {
    fn kind(&self) -> Kind {
        Kind::Languages
    }

    fn terms(&self, query: &Query) -> Result<Option<Terms<'_>>> {
        Ok(match query {
            &Query::Analogy { language, .. } => Some(analogy_terms(&self.own[language as usize])),
            Query::Translate { from, .. } => {
                let [asked, answers] = [*from, from.other()].map(|side| self.own[side as usize].words.vocabulary());
                Some(Terms { asked: vec![asked], answers: Some(answers) })
            }
            _ => None,
        })
    }

    fn answer(&self, queries: &[&Query], wanted: &Wanted) -> Result<Vec<Result<Reply>>> {
        let (_, set) = queries[0].form();
        let lists = match queries[0] {
            Query::Analogy { .. } => self.space(language(set)?).analogies(&names_of(queries), wanted)?,
            _ => self.translate(language(set)?, names_of::<1>(queries).as_flattened(), wanted)?,
        };
        Ok(replies(lists, Reply::Neighbours))
    }

    fn read_questions(&self, source: &Source, reading: &FileOptions, from: Language) -> Result<Vec<Question>> {
        questions::words(source, &reading.format(), from, |word| Query::Translate { word, from })
    }

    fn vectors(&self, set: VectorSet) -> Result<Vectors<'_>> {
        Ok(self.space(language(set)?).vectors())
    }

    fn vocabulary(&self, set: VectorSet) -> Result<Vocabulary<'_>> {
        Ok(self.own[language(set)? as usize].words.vocabulary())
    }

    fn nearest_to_each(&self, set: VectorSet, names: &[&str], wanted: &Wanted) -> Result<Vec<Vec<Neighbour>>> {
        self.space(language(set)?).nearest_to_each(names, wanted)
    }

    fn project(&self, set: VectorSet, vectors: &WordSpace) -> Result<WordSpace> {
        self.project(language(set)?, vectors)
    }

    fn evaluate(&self, options: &EvaluationOptions) -> Result<Evaluation> {
        options.check(self.kind())?;
        let on_dictionary = |name: &str, dictionary: &Dictionary| {
            Ok(Evaluation::Dictionary {
                name: name.into(),
                figures: self.evaluate_dictionary(&dictionary.pairs)?.into(),
            })
        };
        let sets = sets(options, &self.config.evaluation.sets, &self.config.data.encoding);
        let is_dictionary = |sets: &Vec<NamedSet>| matches!(sets[..], [NamedSet { set: WordSet::Translations(_), .. }]);
        // A dictionary is read as the run's own was, and may not be readable in any other way.
        let own = self.config.data.format();
        let is_own_way = own.columns.is_some() || own.delimiter.is_some() || own.header.is_some();
        if let Some(path) = options.file.as_ref().and_then(Source::path).filter(|path| path.is_file() && is_own_way)
            && sets.as_ref().map_or(true, is_dictionary)
        {
            let dictionary = Dictionary::read(&path.into(), &options.reading.format().or(own))?;
            return on_dictionary(&path.file_name().unwrap_or_default().to_string_lossy(), &dictionary);
        }
        let sets = sets?;
        if let [NamedSet { name, set: WordSet::Translations(dictionary) }] = &sets[..] {
            return on_dictionary(name, dictionary);
        }
        let figures = self.evaluate(options.file.is_none().then_some(options.split), &sets)?;
        if figures.translation.is_none() && figures.first_language.is_none() {
            return Err(Error::usage("no word was held out; give --file a dictionary, rated pairs or analogies"));
        }
        Ok(Evaluation::Languages { split: options.split, model: M::NAME, figures: figures.into() })
    }
}
