//! The `[sweep]` section of a config, and the settings of each trial that follow from it.

use plonge_data::{Random, Seed};
use rand::RngExt;
use rand::seq::IndexedRandom;
use serde::Deserialize;
use toml::Value;

use crate::{Result, Settings};

const MAX_TRIALS: usize = 10_000;

/// The values that one key may take.
enum Choice {
    Listed(Vec<Value>),
    Range(Range),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Range {
    min: Value,
    max: Value,
    #[serde(default)]
    log: bool,
}

impl Range {
    fn ends(&self) -> Option<[f64; 2]> {
        let [min, max] =
            [&self.min, &self.max].map(|end| end.as_float().or(end.as_integer().map(|whole| whole as f64)));
        Some([min?, max?]).filter(|[min, max]| min <= max && (max - min).is_finite() && (!self.log || *min > 0.0))
    }

    /// A whole number between whole ends, and else one of three digits.
    fn draw(&self, random: &mut Random) -> Value {
        let [min, max] = self.ends().expect("the range was checked");
        let share = random.random::<f64>();
        let drawn = if self.log { min * (max / min).powf(share) } else { min + (max - min) * share };
        if self.min.is_integer() && self.max.is_integer() {
            (drawn.round() as i64).into()
        } else {
            format!("{drawn:.2e}").parse().unwrap_or(drawn).clamp(min, max).into()
        }
    }
}

pub(super) struct Space {
    pub keys: Vec<String>,
    /// For each trial, a value for each key.
    pub trials: Vec<Vec<Value>>,
    pub stop_early: bool,
}

impl Space {
    /// Takes the section out of `settings`.
    pub fn take(settings: &mut Settings) -> Result<Self> {
        let whole = settings.clone();
        let count = settings.take::<usize>("sweep.trials")?;
        let seed = settings.take("sweep.seed")?.unwrap_or(0);
        let stop_early = settings.take("sweep.stop_early")?.unwrap_or(true);
        let (keys, choices): (Vec<_>, Vec<_>) =
            choices(&settings.take_section("sweep.space"), &whole)?.into_iter().unzip();
        if let Some((key, _)) = settings.take_section("sweep").iter().next() {
            return Err(
                whole.refuse(&format!("sweep.{key}"), "is unknown; a sweep has trials, seed, stop_early and space")
            );
        }
        whole.require(
            "sweep.space",
            !keys.is_empty(),
            "is missing; list values to try, as in training.epochs = [10, 20]",
        )?;
        let is_comparable = keys.iter().all(|key| key != "data.hold_out");
        whole.require(
            "sweep.space.data.hold_out",
            is_comparable,
            "would judge each trial on other data; set one share",
        )?;
        if let Some(key) = keys.iter().find(|key| ["seed", "words.seed"].contains(&key.as_str())) {
            let problem = "would choose the luckiest start or the easiest split, which no new data shares; leave it out, and train best.toml with several seeds to see their spread";
            return Err(whole.refuse(&format!("sweep.space.{key}"), problem));
        }
        whole.within("sweep.trials", count.unwrap_or(1), 1..=MAX_TRIALS)?;

        let lists: Option<Vec<&[Value]>> = choices
            .iter()
            .map(|choice| if let Choice::Listed(values) = choice { Some(&values[..]) } else { None })
            .collect();
        let combinations =
            lists.as_ref().map(|lists| lists.iter().fold(1, |all: usize, list| all.saturating_mul(list.len())));
        let trials = match (lists.zip(combinations), count) {
            (Some((lists, all)), _) if all <= count.unwrap_or(MAX_TRIALS) => grid(&lists),
            (_, Some(count)) => random_search(&choices, count, Seed(seed).named("sweep")),
            (_, None) => {
                let problem = format!(
                    "is needed with a range, or with more than {MAX_TRIALS} combinations; set how many to draw"
                );
                return Err(whole.refuse("sweep.trials", problem));
            }
        };
        Ok(Self { keys, trials, stop_early })
    }
}

fn choices(space: &Settings, whole: &Settings) -> Result<Vec<(String, Choice)>> {
    let mut choices: Vec<(String, Choice)> = Vec::new();
    for (name, value) in space.iter() {
        let refuse = |problem| whole.refuse(&format!("sweep.space.{name}"), problem);
        match (value, name.rsplit_once('.')) {
            (Value::Array(values), _) if !values.is_empty() => {
                choices.push((name.into(), Choice::Listed(values.clone())))
            }
            (_, Some((key, _)))
                if choices.iter().any(|(known, choice)| known == key && matches!(choice, Choice::Range(_))) => {}
            (_, Some((key, "min" | "max" | "log"))) => {
                let range = space
                    .clone()
                    .take_section(key)
                    .to_table()
                    .try_into()
                    .ok()
                    .filter(|range: &Range| range.ends().is_some());
                let problem = "a range has the numbers min and max, in that order, and both are above 0 if log = true";
                choices.push((key.into(), Choice::Range(range.ok_or_else(|| refuse(problem))?)));
            }
            _ => {
                return Err(refuse(
                    "must be a list of values, or a range such as { min = 0.01, max = 1.0, log = true }",
                ));
            }
        }
    }
    Ok(choices)
}

/// The last key changes fastest.
fn grid(lists: &[&[Value]]) -> Vec<Vec<Value>> {
    lists.iter().fold(vec![Vec::new()], |trials, list| {
        trials
            .iter()
            .flat_map(|start| list.iter().map(|value| [&start[..], std::slice::from_ref(value)].concat()))
            .collect()
    })
}

/// No trial repeats another, so a narrow space may give fewer than `count`.
fn random_search(choices: &[Choice], count: usize, seed: Seed) -> Vec<Vec<Value>> {
    let mut random = seed.random();
    let mut seen = std::collections::HashSet::new();
    let mut draw = |choice: &Choice| match choice {
        Choice::Listed(values) => values.choose(&mut random).expect("the list is not empty").clone(),
        Choice::Range(range) => range.draw(&mut random),
    };
    let drawn = (0..50 * count).map(|_| choices.iter().map(&mut draw).collect::<Vec<_>>());
    drawn.filter(|values| seen.insert(format!("{values:?}"))).take(count).collect()
}
