//! The paths and rules that raise an answer's score most.

use foldhash::HashMap;
use plonge_data::graph::{Graph, Triple};
use plonge_engine::Result;
use serde::{Deserialize, Serialize};

use crate::evidence::clues::{Basis, Clue, Finder};
use crate::evidence::features::{Examiner, Tally};
use crate::evidence::panel::Panel;
use crate::evidence::paths::Bundle;
use crate::fact::Fact;
use crate::index::{Directed, Fan, Index, Question};
use crate::model::Side;
use crate::scan::{Scan, Scored};

/// Of the paths and of the shared facts, this many of the most confident are weighed, unless more are wanted.
const WEIGHED: usize = 16;
/// One case is a coincidence.
const FEWEST_HELD: u32 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RuleKind {
    /// The facts lead from one end of the answer's triple to the other.
    Path,
    /// One end has the fact, and others that have it too stand in its place in the triple.
    SharedFact,
}

/// Training facts that speak for an answer, and how often such facts were right.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rule {
    /// All of the following as a sentence.
    pub text: String,
    pub kind: RuleKind,
    pub facts: Vec<Fact>,
    /// In how many of its `cases` among the training facts the rule held.
    pub held: u32,
    pub cases: u32,
    /// How much it raises the correction of the answer's score, over having no path or rule at all.
    pub gain: f64,
}

/// The clues of one rule for one answer.
struct Group {
    /// Of several paths, the one through the most specific entities.
    shown: Clue,
    tally: Tally,
}

/// Keeps the `most` confident of each kind. A path is left out if it has over two edges and a shorter one is as
/// confident, or if a more confident one passes the same entities, as happens along a symmetric relation.
fn shortlist(groups: &mut Vec<Group>, most: usize) {
    let edges = |group: &Group| if let Basis::Path(bundle) = group.shown.basis { bundle.edges } else { 0 };
    let confidence = |group: &Group| group.shown.counts.confidence();
    groups.sort_by(|a, b| confidence(b).total_cmp(&confidence(a)).then(edges(a).cmp(&edges(b))));
    let mut paths: Vec<Bundle> = Vec::new();
    let mut shared_facts = 0;
    groups.retain(|group| {
        let Basis::Path(own) = group.shown.basis else {
            shared_facts += 1;
            return shared_facts <= most;
        };
        let outdoes = |other: &Bundle| {
            (own.edges > 2 && other.edges < own.edges) || (own.edges > 1 && other.passed == own.passed)
        };
        let is_kept = paths.len() < most && !paths.iter().any(outdoes);
        paths.extend(is_kept.then_some(own));
        is_kept
    });
}

/// The best `count` rules for each of `answers`.
pub(crate) fn find(
    graph: &Graph,
    examiner: &Examiner<'_>,
    panel: &Panel,
    finder: &mut Finder<'_>,
    scan: &Scan,
    answers: &[Scored],
    count: usize,
) -> Result<Vec<Vec<Rule>>> {
    let question = scan.question;
    let entities: Vec<u32> = answers.iter().map(|&(entity, _)| entity).collect();
    let mut groups: Vec<Vec<Group>> = answers.iter().map(|_| Vec::new()).collect();
    let mut group_of_pattern = HashMap::default();
    finder.find(question, &entities, |place, clue| {
        let own = &mut groups[place];
        let number = match clue.basis {
            _ if clue.counts.held < FEWEST_HELD => return,
            Basis::Path(bundle) => *group_of_pattern.entry((place, bundle.pattern)).or_insert(own.len()),
            _ => own.len(),
        };
        own.extend((number == own.len()).then(|| Group { shown: clue, tally: Tally::default() }));
        let group = &mut own[number];
        group.tally.add(&clue);
        if clue.weight > group.shown.weight {
            group.shown = clue;
        }
    });

    // Each answer has a row with no clue, and one with each rule alone.
    let mut rows = Vec::new();
    for (own, bare) in groups.iter_mut().zip(examiner.rows_without_clues(scan, answers)?) {
        shortlist(own, count.max(WEIGHED));
        rows.extend((!own.is_empty()).then_some(bare));
        rows.extend(own.iter().map(|group| group.tally.written_into(bare)));
    }
    let corrections = if rows.is_empty() { Vec::new() } else { panel.corrections(&rows, question.directed).mean() };
    let mut corrections = corrections.into_iter();
    let weight = panel.terms.blend.share;
    let best = |(own, entity): (Vec<Group>, u32)| {
        let bare = if own.is_empty() { 0.0 } else { corrections.next().unwrap_or_default() };
        let gains =
            own.iter().zip(&mut corrections).map(|(group, with)| (group.shown, weight * f64::from(with - bare) + 0.0));
        // Where the evidence has no weight, the most confident rules are still true of the graph.
        let mut gains: Vec<(Clue, f64)> = gains.filter(|&(_, gain)| gain > 0.0 || weight == 0.0).collect();
        gains.sort_by(|a, b| b.1.total_cmp(&a.1));
        let index = examiner.scanner.index;
        gains.into_iter().take(count).map(|(clue, gain)| rule(graph, index, question, entity, clue, gain)).collect()
    };
    Ok(groups.into_iter().zip(entities).map(best).collect())
}

fn rule(graph: &Graph, index: &Index, question: Question, answer: u32, clue: Clue, gain: f64) -> Rule {
    let (held, cases) = (clue.counts.held, clue.counts.cases);
    let named = |triple: Triple| Fact::new(graph, triple);
    // `peer` has the `shared` fact, and is the end of the answer's triple that `towards_peer` leads to.
    let of_peers = |shared: Fan, peer: u32, towards_peer: Directed| {
        let fact = named(index.direction(shared).triple(index.owner(shared), peer));
        let general = with_variable(&fact, index.direction(shared).side());
        let concluded = with_variable(&named(question.answered(answer)), towards_peer.side());
        let text = format!("{fact}; where {general}, {concluded} held in {held} of {cases} cases");
        Rule { text, kind: RuleKind::SharedFact, facts: vec![fact], held, cases, gain }
    };
    match clue.basis {
        Basis::AnchorsPeers(shared) => of_peers(shared, question.anchor, question.directed.reversed()),
        Basis::CandidatesPeers(shared) => of_peers(shared, answer, question.directed),
        Basis::Path(bundle) => {
            let stops = [&bundle.passed[..bundle.edges], &[answer]].concat();
            let steps = bundle.pattern.steps().zip(stops.array_windows());
            let mut facts: Vec<Fact> = steps.map(|(step, &[from, to])| named(step.triple(from, to))).collect();
            if question.directed.side() == Side::Head {
                facts.reverse();
            }
            let chain = facts.iter().map(Fact::to_string).collect::<Vec<_>>().join(", and ");
            let text = format!("{chain}; this pattern held in {held} of {cases} cases");
            Rule { text, kind: RuleKind::Path, facts, held, cases, gain }
        }
    }
}

fn with_variable(fact: &Fact, side: Side) -> String {
    let [head, relation, tail] = fact.words();
    match side {
        Side::Head => format!("X {relation} {tail}"),
        Side::Tail => format!("{head} {relation} X"),
    }
}
