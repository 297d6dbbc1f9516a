//! Questions by name.

use plonge_data::graph::Triple;
use plonge_engine::Result;
use plonge_engine::answer::{Vocabulary, Wanted};
use plonge_engine::host::{Host, HostTensor};

use crate::answerer::{Answer, Answerer, Chances, Gap, Verdict};
use crate::asked::in_blocks;
use crate::model::TripleModel;
use crate::reasons::LookAlikes;
use crate::run::GraphRun;
use crate::scan::Listing;
use crate::vocabulary;

impl<M: TripleModel> GraphRun<M> {
    /// The best tails of (`head`, `relation`, ?).
    pub fn tails(&self, head: &str, relation: &str, wanted: &Wanted) -> Result<Vec<Answer>> {
        Ok(self.complete(Gap::Tail, &[[head, relation]], wanted)?.remove(0))
    }

    /// The best heads of (?, `relation`, `tail`).
    pub fn heads(&self, relation: &str, tail: &str, wanted: &Wanted) -> Result<Vec<Answer>> {
        Ok(self.complete(Gap::Head, &[[relation, tail]], wanted)?.remove(0))
    }

    /// The best relations of (`head`, ?, `tail`).
    pub fn relations(&self, head: &str, tail: &str, wanted: &Wanted) -> Result<Vec<Answer>> {
        Ok(self.complete(Gap::Relation, &[[head, tail]], wanted)?.remove(0))
    }

    /// The best names for `gap` in each question, which has the other two parts of a triple in their order.
    pub fn complete(&self, gap: Gap, questions: &[[&str; 2]], wanted: &Wanted) -> Result<Vec<Vec<Answer>>> {
        let triples = questions.iter().map(|&names| self.open_triple(gap, names)).collect::<Result<Vec<_>>>()?;
        let candidates = wanted.candidates.as_ref().map(|_| wanted.candidate_ids(self.names_for(gap))).transpose()?;
        let listing = Listing { top: wanted.top, among: candidates.as_deref() };
        let answerer = self.answerer(wanted)?;
        in_blocks(&triples, |triples| match gap.side() {
            Some(side) => answerer.entities(triples, side, listing),
            None => triples.iter().map(|&triple| answerer.relations(triple, listing)).collect(),
        })
    }

    /// Judges `[head, relation, tail]` triples, and gives this many `reasons` for each.
    pub fn judge(&self, triples: &[[&str; 3]], reasons: usize) -> Result<Vec<Verdict>> {
        self.judge_as(triples, &Wanted { reasons, ..Wanted::default() })
    }

    /// Like [`GraphRun::judge`], with the reasons and the evidence that are `wanted`.
    pub fn judge_as(&self, triples: &[[&str; 3]], wanted: &Wanted) -> Result<Vec<Verdict>> {
        let ids = |&[head, relation, tail]: &[&str; 3]| {
            let open = self.open_triple(Gap::Tail, [head, relation])?;
            Ok(Triple { tail: self.names_for(Gap::Tail).id(tail)?, ..open })
        };
        let triples = triples.iter().map(ids).collect::<Result<Vec<_>>>()?;
        let answerer = self.answerer(wanted)?;
        in_blocks(&triples, |triples| answerer.verdicts(triples))
    }

    pub(crate) fn answerer<'a>(&'a self, wanted: &'a Wanted) -> Result<Answerer<'a>> {
        let respondent = self.respondent(wanted.evidence);
        let look_alikes = (wanted.reasons > 0 && respondent.evidence.is_none()).then(|| LookAlikes {
            graph: &self.graph,
            index: respondent.index,
            by_relation: self.facts_by_relation(),
            vectors: self.model.vectors().map(|table| Host::of(table.all())),
        });
        let calibration = self.calibration()?;
        let chances = match &self.odds {
            Some(odds) if odds.sharpness.is_some() => Chances::OfTheMissingAnswer,
            Some(_) => Chances::Unknown,
            None => calibration.map_or(Chances::Unknown, Chances::OfEachAnswer),
        };
        Ok(Answerer { respondent, look_alikes, calibration, chances, wanted })
    }

    /// The answers to a question of [`GraphRun::complete`] that were trained on.
    pub fn known_answers(&self, gap: Gap, question: [&str; 2]) -> Result<Vec<&str>> {
        let triple = self.open_triple(gap, question)?;
        let Vocabulary { names, count, .. } = self.names_for(gap);
        let known = (0..count as u32).filter(|&id| self.graph.is_training_fact(gap.fill(triple, id)));
        Ok(known.map(|id| names.name(id)).collect())
    }

    /// The names that can stand in `gap`.
    pub fn names_for(&self, gap: Gap) -> Vocabulary<'_> {
        if gap == Gap::Relation { vocabulary::relations(&self.graph) } else { vocabulary::entities(&self.graph) }
    }

    /// The id in the gap means nothing.
    fn open_triple(&self, gap: Gap, names: [&str; 2]) -> Result<Triple> {
        let given = [Gap::Head, Gap::Relation, Gap::Tail].into_iter().filter(|&part| part != gap);
        let blank = Triple { head: 0, relation: 0, tail: 0 };
        given.zip(names).try_fold(blank, |triple, (part, name)| Ok(part.fill(triple, self.names_for(part).id(name)?)))
    }
}
