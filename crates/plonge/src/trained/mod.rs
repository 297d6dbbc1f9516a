//! What can be asked of a trained model of any family.

mod graph;
mod hierarchy;
mod tables;
mod words;

use plonge_classes::{Separability, Study, StudyOptions};
use plonge_data::text::Source;
use plonge_data::{FileOptions, Split, VectorSet};
use plonge_engine::answer::{Lookups, Neighbour, Vocabulary, Wanted};
use plonge_engine::failure::guarded;
use plonge_engine::guard::Output;
use plonge_engine::train::Observer;
use plonge_engine::vectors::Vectors;
use plonge_engine::{Error, Result};
use plonge_graph::Suspect;
use plonge_graph::evaluation::Part;
use plonge_hierarchy::Picture;
use plonge_words::WordSpace;
use plonge_words::bilingual::Language;
use rayon::prelude::*;

use crate::figures::Evaluation;
use crate::kind::Kind;
use crate::query::{Query, Reply};
use crate::questions::Question;

/// What to evaluate on.
#[derive(Clone, Debug, Default)]
pub struct EvaluationOptions {
    pub split: Split,
    /// Takes the place of the split.
    pub file: Option<Source>,
    /// For a graph: false triples to classify beside the true ones.
    pub negatives: Option<Source>,
    /// For a hierarchy: the nodes that each word of `file` may mean.
    pub senses: Option<Source>,
    /// How to read those files, where that is not as the run read its data.
    pub reading: FileOptions,
}

impl EvaluationOptions {
    /// Refuses the options of the other kinds.
    fn check(&self, kind: Kind) -> Result<()> {
        let options = [("negatives", &self.negatives, Kind::Graph), ("senses", &self.senses, Kind::Hierarchy)];
        match options.into_iter().find(|&(_, given, owner)| given.is_some() && owner != kind) {
            Some((name, ..)) => Err(Error::usage(format!("a file of {name} is not for {kind}; leave it out"))),
            None => Ok(()),
        }
    }
}

/// What a report shows of a model besides its metrics.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Exhibit {
    /// Link prediction for each relation.
    Relations {
        split: Split,
        parts: Vec<Part>,
    },
    Separability(Box<Separability>),
    Disk {
        svg: String,
        dim: usize,
    },
    Attention {
        svg: String,
    },
}

/// Where the names of one form of query, and those of its answers, come from.
pub struct Terms<'a> {
    /// For each of [`Query::names`].
    pub asked: Vec<Vocabulary<'a>>,
    /// None unless the reply is a list of names.
    pub answers: Option<Vocabulary<'a>>,
}

/// A trained model, which threads may share. What its kind cannot do is an [`Error::Unsupported`].
pub trait Trained: Send + Sync {
    fn kind(&self) -> Kind;

    /// A reply or an error for each of `queries`, in their order. The whole batch fails only for a fault in `wanted`,
    /// such as an unknown candidate, or for a model that cannot score.
    fn ask(&self, queries: &[Query], wanted: &Wanted) -> Result<Vec<Result<Reply>>> {
        if wanted.include_known && wanted.exclude_known {
            return Err(Error::usage("include_known and exclude_known contradict each other; set only one"));
        }
        if wanted.top == 0 {
            return Err(Error::usage("top must be at least 1"));
        }
        if let Some(unknown) = self.sift_candidates(queries, wanted).1.into_iter().next() {
            return Err(unknown);
        }
        let mut replies: Vec<Option<Result<Reply>>> = queries.iter().map(|_| None).collect();
        let mut lookups = Lookups::default();
        for form in forms(queries) {
            let mut places = Vec::new();
            let asked = terms(self, form).map(|terms| terms.asked);
            for (place, query) in queries.iter().enumerate().filter(|(_, query)| query.form() == form.form()) {
                let looked_up = match &asked {
                    Ok(asked) => {
                        asked.iter().zip(query.names()).try_for_each(|(&names, name)| lookups.id(names, name).map(drop))
                    }
                    Err(_) => terms(self, query).map(drop),
                };
                match looked_up {
                    Ok(()) => places.push(place),
                    Err(error) => replies[place] = Some(Err(error)),
                }
            }
            if places.is_empty() {
                continue;
            }
            // One list of candidates may serve several forms, and each takes its own.
            let wanted = terms(self, form)?.answers.map_or_else(|| wanted.clone(), |names| wanted.among(names));
            let valid: Vec<&Query> = places.iter().map(|&place| &queries[place]).collect();
            let answered = match *form {
                Query::Similar { set, .. } => {
                    let lists = guarded(|| self.nearest_to_each(set, names_of::<1>(&valid).as_flattened(), &wanted))?;
                    self::replies(lists, Reply::Neighbours)
                }
                _ => guarded(|| self.answer(&valid, &wanted))?,
            };
            for (place, reply) in places.into_iter().zip(answered) {
                replies[place] = Some(reply);
            }
        }
        Ok(replies.into_iter().map(|reply| reply.expect("a model replies to each query")).collect())
    }

    /// [`Trained::ask`] with one query.
    fn ask_one(&self, query: &Query, wanted: &Wanted) -> Result<Reply> {
        self.ask(std::slice::from_ref(query), wanted)?.remove(0)
    }

    /// `wanted` without the candidates that could answer none of `queries`, and an error for each of those.
    fn sift_candidates(&self, queries: &[Query], wanted: &Wanted) -> (Wanted, Vec<Error>) {
        let Some(listed) = &wanted.candidates else { return (wanted.clone(), Vec::new()) };
        let vocabularies: Vec<_> =
            forms(queries).into_iter().filter_map(|query| terms(self, query).ok()?.answers).collect();
        let mut lookups = Lookups::default();
        let mut known = Vec::new();
        let mut errors = Vec::new();
        for name in listed {
            let is_known = vocabularies.iter().any(|names| names.find(name).is_some());
            match vocabularies.first() {
                Some(&names) if !is_known => errors.extend(lookups.id(names, name).err()),
                _ => known.push(name.clone()),
            }
        }
        (Wanted { candidates: Some(known), ..*wanted }, errors)
    }

    /// The answers to `query` that were trained on.
    fn known_answers(&self, _query: &Query) -> Result<Vec<&str>> {
        Ok(Vec::new())
    }

    /// The questions of a file or a frame, one on each row. Words are of this `language`.
    fn read_questions(&self, _source: &Source, _reading: &FileOptions, _language: Language) -> Result<Vec<Question>> {
        self.kind().unsupported("a file of questions")
    }

    fn vectors(&self, set: VectorSet) -> Result<Vectors<'_>>;

    fn vocabulary(&self, set: VectorSet) -> Result<Vocabulary<'_>> {
        Ok(self.vectors(set)?.vocabulary)
    }

    /// The `top` other names: by cosine, or in a hierarchy by the negated distance.
    fn similar(&self, set: VectorSet, name: &str, top: usize) -> Result<Vec<Neighbour>> {
        Ok(self.nearest_to_each(set, &[name], &Wanted::top(top))?.remove(0))
    }

    fn nearest_to_each(&self, set: VectorSet, names: &[&str], wanted: &Wanted) -> Result<Vec<Vec<Neighbour>>> {
        self.vectors(set)?.nearest_to_each(names, wanted)
    }

    fn evaluate(&self, options: &EvaluationOptions) -> Result<Evaluation>;

    fn exhibits(&self) -> Result<Vec<Exhibit>> {
        Ok(Vec::new())
    }

    /// The Poincaré disk or RelBERT's attention, as an SVG document.
    fn draw(&self, _picture: &Picture) -> Result<String> {
        Err(Error::Unsupported("this run has no picture; poincare has its disk, and RelBERT its attention".into()))
    }

    /// For a graph: what its vectors know about classes.
    fn study(&self, _options: StudyOptions) -> Result<Study> {
        Err(Error::Unsupported(format!("this is for runs of a knowledge graph, and not of {}", self.kind())))
    }

    /// For a model of triples: the `top` training facts that are most likely wrong, worst first, of one `relation` or
    /// of all. It trains five further models, of which `observer` hears.
    fn audit(&self, _relation: Option<&str>, _top: usize, _observer: &dyn Observer) -> Result<Vec<Suspect>> {
        self.kind().unsupported("an audit")
    }

    /// For a model of triples: a copy that knows these further `facts`, and the entities that are new in them.
    fn with_facts(&self, _facts: &Source, _reading: &FileOptions) -> Result<(Box<dyn Trained>, Vec<String>)> {
        self.kind().unsupported("further facts")
    }

    /// For two languages: other `vectors` of one of them, as they come out of its map.
    fn project(&self, _set: VectorSet, _vectors: &WordSpace) -> Result<WordSpace> {
        Err(Error::Unsupported("only a run of two languages has a map to apply".into()))
    }

    /// For a database: writes the target's table, or else the file of `new_rows`, with its blanks filled. Returns how
    /// many rows were answered.
    fn write_filled(
        &self,
        _new_rows: Option<&Source>,
        _reading: &FileOptions,
        _wanted: &Wanted,
        _out: &Output,
    ) -> Result<usize> {
        self.kind().unsupported("a filled table")
    }

    /// What a family writes for [`Trained::ask`]: the terms of each query that it answers, other than `Similar`.
    fn terms(&self, _query: &Query) -> Result<Option<Terms<'_>>> {
        Ok(None)
    }

    /// What a family writes for [`Trained::ask`]: the replies to some queries of one form, whose names and
    /// candidates are all known.
    fn answer(&self, _queries: &[&Query], _wanted: &Wanted) -> Result<Vec<Result<Reply>>> {
        self.kind().unsupported("this question")
    }
}

/// The first query of each form.
fn forms(queries: &[Query]) -> Vec<&Query> {
    let mut forms: Vec<&Query> = Vec::new();
    for query in queries {
        if forms.iter().all(|known| known.form() != query.form()) {
            forms.push(query);
        }
    }
    forms
}

fn terms<'a>(model: &'a (impl Trained + ?Sized), query: &Query) -> Result<Terms<'a>> {
    if let &Query::Similar { set, .. } = query {
        return model.vocabulary(set).map(|names| Terms { asked: vec![names], answers: Some(names) });
    }
    let kind = model.kind();
    model.terms(query)?.ok_or_else(|| {
        Error::Unsupported(format!("a model of {kind} answers only these questions: {}", kind.queries()))
    })
}

/// For queries that gain nothing from being answered together.
fn each(queries: &[&Query], reply: impl Fn(&Query) -> Result<Reply> + Sync) -> Vec<Result<Reply>> {
    queries.par_iter().map(|query| reply(query)).collect()
}

/// The names of `queries`, each of which has `N`.
fn names_of<'a, const N: usize>(queries: &[&'a Query]) -> Vec<[&'a str; N]> {
    queries.iter().map(|query| query.names().try_into().expect("the queries are of one form")).collect()
}

fn replies<T>(all: Vec<T>, reply: impl Fn(T) -> Reply) -> Vec<Result<Reply>> {
    all.into_iter().map(|one| Ok(reply(one))).collect()
}

fn require_main(set: VectorSet, reason: &str) -> Result<()> {
    if set == VectorSet::Entities { Ok(()) } else { Err(Error::Unsupported(reason.into())) }
}
