//! Why an answer is given: the paths and rules that moved its score, or without evidence the facts that resemble it.

mod look_alikes;
mod rules;

pub use look_alikes::LookAlike;
pub(crate) use look_alikes::LookAlikes;
pub(crate) use rules::find as find_rules;
pub use rules::{Rule, RuleKind};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Reason {
    Rule(Rule),
    LookAlike(Box<LookAlike>),
}

impl std::fmt::Display for Reason {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Rule(rule) => f.write_str(&rule.text),
            Self::LookAlike(alike) => write!(f, "{} ({:.2})", alike.fact, alike.resemblance),
        }
    }
}
