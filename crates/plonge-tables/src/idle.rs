//! The keys that have no effect on a database.

use plonge_engine::idle::{self, Idle};
use plonge_engine::settings::IN_MEMORY;

use crate::config::{Config, Kind};
use crate::problem::Problem;

impl Config {
    pub(crate) fn idle(&self, problem: Option<&Problem>) -> Vec<Idle> {
        let data = &self.data;
        let lists_rows = data.valid.is_some() || data.test.is_some();
        let is_sqlite = plonge_data::tables::is_sqlite(data.path.as_ref());
        let of_data = idle::when(&[
            (data.path == IN_MEMORY, &["data.header"], "on tables that a program gives"),
            (lists_rows, &["data.hold_out"], "where data.valid or data.test lists the rows"),
            (is_sqlite, &["data.header"], "on a SQLite file"),
            (is_sqlite && !lists_rows, &["data.encoding", "data.delimiter"], "on a SQLite file"),
        ]);
        let Some(relbert) = &self.relbert else {
            return [of_data, crate::baselines::recipe(self).map(|recipe| recipe.idle()).unwrap_or_default()].concat();
        };
        let is_join = self.model == Kind::RelBertJ;
        let has_target = problem.filter(|problem| problem.target.is_some());
        let of_model = idle::when(&[
            (is_join, &["relbert.cell_dropout", "relbert.candidate_rows"], "on relbert-j"),
            (!is_join, &["relbert.shortlist"], "on relbert-a"),
            (
                relbert.matching_steps == 0,
                &["relbert.matching_scale", "relbert.shortlist"],
                "where relbert.matching_steps is 0",
            ),
            (relbert.word2vec_epochs == 0, &["context.window"], "where relbert.word2vec_epochs is 0"),
            (
                has_target.is_some_and(|problem| problem.database.links.is_empty()),
                &["relbert.negatives"],
                "without a foreign key",
            ),
        ]);
        [of_data, of_model, self.training.idle(false)].concat()
    }
}
