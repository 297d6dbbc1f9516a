//! The shortlist of a question, with the numbers that describe each candidate.

use plonge_data::graph::Triple;
use plonge_engine::{Result, rank};

use super::clues::{Basis, Clue, Finder};
use super::rules::Rules;
use crate::config::EvidenceOptions;
use crate::index::Question;
use crate::model::Side;
use crate::scan::{Listing, Scan, Scanner, Scored};

/// Paths of one, two and more edges, and the two sorts of peers.
const SORTS: usize = 5;
const OF_A_SORT: usize = 7;
const OF_THE_PAIR: usize = 13;
pub(crate) const FEATURES: usize = OF_THE_PAIR + SORTS * OF_A_SORT;

pub(crate) type Row = [f32; FEATURES];

/// The embedding's share for all that is not on the shortlist is a difference, and is not exact below this.
const SMALLEST_REST: f64 = 2e-5;
/// Lower logarithms of a probability say nothing more.
const FLOOR: f64 = -25.0;

/// The clues of one candidate, summed up.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tally([Sort; SORTS]);

#[derive(Clone, Copy, Default)]
struct Sort {
    count: f32,
    /// Of the two confidences.
    largest: [f32; 2],
    sums: [f32; 2],
    weight: f32,
    weighted_confidence: f32,
}

impl Tally {
    #[inline]
    pub fn add(&mut self, clue: &Clue) {
        let sort = &mut self.0[match clue.basis {
            Basis::Path(bundle) => bundle.edges.min(3) - 1,
            Basis::AnchorsPeers(_) => 3,
            Basis::CandidatesPeers(_) => 4,
        }];
        let confidences = [clue.counts.confidence(), clue.counts.confidence_of_all()];
        sort.count += 1.0;
        for (place, confidence) in confidences.into_iter().enumerate() {
            sort.largest[place] = sort.largest[place].max(confidence);
            sort.sums[place] += confidence;
        }
        sort.weight += clue.weight;
        sort.weighted_confidence += clue.weight * confidences[0];
    }

    /// `row` with these clues in place of its own.
    pub fn written_into(&self, mut row: Row) -> Row {
        let logarithm = |sum: f32, unit: f32| plonge_engine::ops::simd::ln_1p(sum / unit);
        for (features, sort) in row[OF_THE_PAIR..].as_chunks_mut::<OF_A_SORT>().0.iter_mut().zip(&self.0) {
            *features = [
                logarithm(sort.count, 1.0),
                sort.largest[0].sqrt(),
                sort.largest[1].sqrt(),
                logarithm(sort.sums[0], 0.1),
                logarithm(sort.sums[1], 0.1),
                logarithm(sort.weight, 0.01),
                logarithm(sort.weighted_confidence, 0.001),
            ];
        }
        row
    }
}

/// A question with its shortlist.
pub(crate) struct Case {
    pub scan: Scan,
    /// With the embedding's scores.
    pub shortlist: Vec<Scored>,
    /// One for each of the shortlist, and a last one for all other entities together.
    pub rows: Vec<Row>,
    /// The embedding's log-probability of each row.
    pub bases: Vec<f32>,
    /// How many of the shortlist are the embedding's best. Rules brought the others.
    pub leaders: usize,
}

impl Case {
    /// The row that stands for `entity`.
    pub fn row_of(&self, entity: u32) -> usize {
        self.shortlist.iter().position(|&(own, _)| own == entity).unwrap_or(self.shortlist.len())
    }
}

/// Makes cases from an embedding and the facts that it trained on.
#[derive(Clone, Copy)]
pub(crate) struct Examiner<'a> {
    pub scanner: Scanner<'a>,
    pub rules: &'a Rules,
    pub options: &'a EvidenceOptions,
}

impl<'a> Examiner<'a> {
    pub fn finder(&self) -> Finder<'a> {
        Finder::new(self.scanner.index, self.rules, self.options)
    }

    /// For a block of questions. `listing` is passed on to their scans.
    pub fn cases(&self, questions: &[Question], listing: Listing<'_>) -> Result<Vec<Case>> {
        let mut finder = self.finder();
        let scans = self.scanner.scan(questions, self.options.candidates, listing)?;
        scans.into_iter().map(|scan| self.case(scan, &mut finder)).collect()
    }

    fn case(&self, scan: Scan, finder: &mut Finder<'_>) -> Result<Case> {
        let fits = |&(entity, _): &Scored| self.scanner.fits(scan.question, entity);
        let mut shortlist: Vec<Scored> = scan.leaders.iter().copied().filter(fits).collect();
        let leaders = shortlist.len();
        shortlist.extend(self.missed(scan.question, &shortlist, finder)?);
        let mut rows = self.rows(&scan, &shortlist, finder)?;
        let mut bases: Vec<f32> = shortlist.iter().map(|&(_, score)| scan.log_probability(score) as f32).collect();
        let rest = (1.0 - bases.iter().map(|&base| f64::from(base).exp()).sum::<f64>()).max(0.0) + SMALLEST_REST;
        bases.push(rest.ln() as f32);
        rows.push(self.row(&scan, &[1.0, rest.ln() as f32]));
        Ok(Case { scan, shortlist, rows, bases, leaders })
    }

    /// The entities that rules favour most and that are not among the `leaders`: half as many as those can be.
    fn missed(&self, question: Question, leaders: &[Scored], finder: &mut Finder<'_>) -> Result<Vec<Scored>> {
        let known = self.scanner.index.answers(question);
        let mut further = rank::Leaders::new(self.options.candidates / 2);
        for (entity, support) in finder.reached(question) {
            let is_new = || leaders.iter().all(|&(own, _)| own != entity) && known.binary_search(&entity).is_err();
            further.offer(entity, support.into(), || is_new() && self.scanner.fits(question, entity))?;
        }
        let further: Vec<u32> = further.finish()?.into_iter().map(|(entity, _)| entity).collect();
        let scores = self.scores(question, further.iter().copied(), question.directed.side())?;
        Ok(further.into_iter().zip(scores).collect())
    }

    /// Of each answer's triple, as the answer for `side`.
    pub fn scores(&self, question: Question, answers: impl Iterator<Item = u32>, side: Side) -> Result<Vec<f64>> {
        let triples: Vec<Triple> = answers.map(|answer| question.answered(answer)).collect();
        self.scanner.embedding.as_answers(&triples, &[side])
    }

    /// Of some distinct `candidates`.
    pub fn rows(&self, scan: &Scan, candidates: &[Scored], finder: &mut Finder<'_>) -> Result<Vec<Row>> {
        let mut tallies = vec![Tally::default(); candidates.len()];
        let entities: Vec<u32> = candidates.iter().map(|&(entity, _)| entity).collect();
        finder.find(scan.question, &entities, |place, clue| tallies[place].add(&clue));
        let rows = self.rows_without_clues(scan, candidates)?;
        Ok(rows.into_iter().zip(tallies).map(|(row, tally)| tally.written_into(row)).collect())
    }

    pub fn rows_without_clues(&self, scan: &Scan, candidates: &[Scored]) -> Result<Vec<Row>> {
        let question = scan.question;
        let sharpness = self.scanner.sharpness;
        let entities = candidates.iter().map(|&(entity, _)| entity);
        let reverse_scores = self.scores(question, entities, question.directed.side().opposite())?;
        let of_question = self.row(scan, &[]);
        let row = |(&(entity, score), reverse): (&Scored, f64)| {
            let mut row = of_question;
            let [degree, along, against] = self.degrees(Question { anchor: entity, ..question });
            let log_probability = scan.log_probability(score).max(FLOOR) as f32;
            let [score, reverse] = [score, reverse].map(|score| (sharpness * score) as f32);
            let is_anchor = f32::from(entity == question.anchor);
            row[..8].copy_from_slice(&[0.0, log_probability, score, reverse, is_anchor, degree, along, against]);
            row
        };
        Ok(candidates.iter().zip(reverse_scores).map(row).collect())
    }

    /// With the features of the question, after these `first` ones of the candidate.
    fn row(&self, scan: &Scan, first: &[f32]) -> Row {
        let best = scan.leaders.first().map_or(0.0, |&(_, score)| scan.log_probability(score));
        let [degree, along, against] = self.degrees(scan.question);
        let mut row = [0.0; FEATURES];
        row[..first.len()].copy_from_slice(first);
        let [best, unknown_share] = [best, scan.log_unknown_share()].map(|logarithm| logarithm.max(FLOOR) as f32);
        row[8..OF_THE_PAIR].copy_from_slice(&[best, unknown_share, degree, along, against]);
        row
    }

    /// Logarithms of the anchor's facts: all, those along the question's relation, and those against it.
    fn degrees(&self, question: Question) -> [f32; 3] {
        let index = self.scanner.index;
        let against = Question { directed: question.directed.reversed(), ..question };
        [index.degree(question.anchor), index.answers(question).len(), index.answers(against).len()]
            .map(|count| (count as f32).ln_1p())
    }
}
