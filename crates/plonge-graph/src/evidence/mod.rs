//! Evidence: a small second model that weighs what the graph itself says for an embedding's best answers.
//!
//! [`rules`] counts how often each pattern of path goes with each relation. [`clues`] finds the paths and the shared
//! facts that speak for a candidate, [`features`] sums them up, and a [`panel`] of perceptrons corrects the
//! embedding's log-probabilities by them. The [`verdict`] has the order that follows.

mod blend;
pub(crate) mod clues;
pub(crate) mod course;
pub(crate) mod features;
pub(crate) mod fitting;
mod lessons;
pub(crate) mod panel;
pub(crate) mod paths;
pub(crate) mod rules;
#[cfg(test)]
mod tests;
pub(crate) mod verdict;
pub(crate) mod weigher;

use std::time::Instant;

use burn::tensor::Device;
use features::Examiner;
use fitting::StandIn;
use lessons::Lessons;
use panel::{Panel, Terms, Weighers};
use plonge_data::files::damaged;
use plonge_data::graph::Graph;
use plonge_data::tensor_file::TensorFile;
use plonge_data::{Seed, Store};
use plonge_engine::table::Init;
use plonge_engine::train::Aside;
use plonge_engine::{Result, weights};
use rules::Rules;
use serde::{Deserialize, Serialize};

use crate::config::EvidenceOptions;
use crate::scan::Scanner;
use crate::sharpness;

/// The files of a run. Each run has the first, unless an earlier release wrote it.
pub(crate) const ODDS: &str = "odds.json";
pub(crate) const RULES: &str = "rules.safetensors";
pub(crate) const WEIGHERS: &str = "evidence.safetensors";

/// What was fitted.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EvidenceSummary {
    pub rules: usize,
    pub validation_facts: usize,
    /// Training facts that a short further training went without.
    pub training_facts: usize,
    /// How much of the correction is applied, from 0 to 1. It is 0 if cross-validation showed no gain.
    pub share: f64,
    pub seconds: f64,
}

pub(crate) struct Evidence {
    pub rules: Rules,
    pub panel: Panel,
}

/// All that turns an embedding's scores into the chances of a question's answers.
#[derive(Default)]
pub(crate) struct Odds {
    /// See [`Scanner::sharpness`]. None if there was nothing to fit it on.
    pub sharpness: Option<f64>,
    pub evidence: Option<Evidence>,
}

#[derive(Serialize, Deserialize)]
struct Saved {
    sharpness: Option<f64>,
    evidence: Option<Terms>,
}

impl Odds {
    /// `scanner` has the run's embedding. Without a `stand_in`, only validation facts are fitted on.
    pub fn fit(
        scanner: Scanner<'_>,
        graph: &Graph,
        options: &EvidenceOptions,
        stand_in: Option<StandIn<'_>>,
        seed: Seed,
        aside: Aside<'_>,
    ) -> Result<(Self, Option<EvidenceSummary>)> {
        let clock = Instant::now();
        let facts = fitting::validation_facts(graph, seed);
        let mut sharpness = sharpness::fit(&scanner, &facts)?;
        if !options.enabled {
            return Ok((Self { sharpness, evidence: None }, None));
        }
        let rules = Rules::mine(scanner.index, options, seed);
        let mut lessons = Lessons::default();
        if let Some(sharpness) = sharpness {
            lessons.add(
                &Examiner { scanner: scanner.by_kinds(sharpness), rules: &rules, options },
                &facts,
                true,
                aside,
            )?;
        }
        let validation_facts = lessons.all.len() / 2;
        if let Some(stand_in) = stand_in {
            sharpness = sharpness.or(fitting::add_stand_ins(&mut lessons, graph, stand_in, options, seed, aside)?);
        }
        if lessons.all.is_empty() {
            return Ok((Self { sharpness, evidence: None }, None));
        }
        let training_facts = lessons.all.len() / 2 - validation_facts;
        let aside = Aside { compute: &aside.compute.on_cpu(), ..aside };
        let is_target = |fact: plonge_data::graph::Triple| graph.is_target(fact.relation);
        let panel = Panel::fit(lessons, is_target, scanner.index.directions(), seed.named("weighers"), aside)?;
        let share = panel.terms.blend.share;
        let seconds = clock.elapsed().as_secs_f64();
        let summary = EvidenceSummary { rules: rules.len(), validation_facts, training_facts, share, seconds };
        Ok((Self { sharpness, evidence: Some(Evidence { rules, panel }) }, Some(summary)))
    }

    pub fn save(&self, store: &Store) -> Result<()> {
        if let Some(Evidence { rules, panel }) = &self.evidence {
            rules.save(store, RULES)?;
            weights::save(&panel.weighers, store, WEIGHERS)?;
        }
        let evidence = self.evidence.as_ref().map(|evidence| evidence.panel.terms.clone());
        Ok(store.write_json(ODDS, &Saved { sharpness: self.sharpness, evidence })?)
    }

    pub fn load(store: &Store, graph: &Graph, device: &Device) -> Result<Self> {
        let Saved { sharpness, evidence } = store.read_json(ODDS)?;
        if sharpness.is_some_and(|sharpness| sharpness <= 0.0)
            || evidence.as_ref().is_some_and(|terms| !terms.is_whole())
        {
            return Err(damaged(&store.path_of(ODDS), "its numbers do not fit together").into());
        }
        let directions = 2 * graph.summary.trained_relations;
        let load = |terms| -> Result<Evidence> {
            let blank = Weighers::blank(directions, &mut Init::blank(device));
            let weighers = weights::load(blank, &TensorFile::open(store, WEIGHERS)?)?;
            Ok(Evidence { rules: Rules::load(store, RULES, directions)?, panel: Panel { weighers, terms } })
        };
        Ok(Self { sharpness, evidence: evidence.map(load).transpose()? })
    }
}
