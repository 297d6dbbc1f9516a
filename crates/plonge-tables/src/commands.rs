//! A model of a database as the commands see it.

use burn::tensor::Device;
use plonge_data::Names;
use plonge_data::rows::Format;
use plonge_data::tables::{Sheet, read_sheet};
use plonge_engine::family::{Exam, Picture, Question, Split, Trained, VectorSet, Wanted};
use plonge_engine::host::matrix;
use plonge_engine::report::{Drawing, Exhibit, Grid, Report, Section};
use plonge_engine::vectors::Vectors;
use plonge_engine::{Error, Result};
use plonge_linear::Matrix;
use rayon::prelude::*;

use crate::evaluation::Evaluation;
use crate::fill::{Completion, key};
use crate::run::{Model, TablesRun};

impl<M> TablesRun<M> {
    fn fill(&self, new: Option<&Sheet>, wanted: &Wanted) -> Result<Report> {
        let completions = new.map_or_else(|| self.fill_blanks(wanted), |rows| self.fill_rows(&rows.table, wanted))?;
        if let Some(out) = &wanted.out {
            self.write_filled(new, &completions, out)?;
            let file = out.path().to_string_lossy();
            let written = format!("wrote {file}; rows with candidates: {}", completions.len());
            return Ok(Report::new(
                &serde_json::json!({ "file": file, "count": completions.len() }),
                vec![Section::Text(written)],
            ));
        }
        let mut grid = Grid::new(["row", "key", "answer", "confidence"]);
        for Completion { row, key, answers } in &completions {
            answers.iter().for_each(|answer| {
                grid.push(row.to_string(), [key.clone(), answer.name.clone(), format!("{:.4}", answer.confidence)])
            });
        }
        let none = || Section::Text("the target has no blank; give --file new rows".into());
        Ok(Report::new(&completions, vec![if completions.is_empty() { none() } else { Section::Records(grid) }]))
    }

    /// Rows are named by their primary key, or where that names not all of them, by their number from 1.
    fn row_vectors(&self) -> (Names, Matrix) {
        let (world, model, table) = (&self.world, &self.model, self.world.problem.table());
        let rows: Vec<u32> = (0..table.rows()).collect();
        let named = |name: &dyn Fn(u32) -> String| {
            rows.iter().map(|&row| name(row)).collect::<Vec<_>>().iter().map(String::as_str).collect::<Names>()
        };
        let names = Some(named(&|row| key(&world.problem, row)))
            .filter(|names| names.len() == rows.len())
            .unwrap_or_else(|| named(&|row| (row + 1).to_string()));
        let values = rows.par_chunks(256).flat_map_iter(|rows| model.row_vectors(world, rows).into_values()).collect();
        (names, Matrix::new(values, self.config.dim))
    }
}

impl<M> Trained for TablesRun<M> {
    fn evaluate(&self, exam: &Exam) -> Result<Report> {
        exam.allow_only(&[], "a database")?;
        if exam.file.is_some() {
            return Err(Error::usage(
                "a database is evaluated on rows of its own; name them with data.test when you train",
            ));
        }
        let (name, problem) = (exam.split.name(), &self.world.problem);
        let rows = if exam.split == Split::Valid { &problem.valid } else { &problem.test };
        let evaluation = Evaluation::new(&self.model, &self.blend, &self.world, rows)?;
        let evaluation = evaluation
            .ok_or_else(|| Error::usage(format!("the {name} split has no rows; train with data.hold_out above 0")))?;
        let alone =
            evaluation.signals.iter().map(|(signal, mrr)| format!("{} {mrr:.3}", format!("{signal:?}").to_lowercase()));
        let notes = format!(
            "MRR at random: {:.3}; by each signal alone: {}. Calibration error: {:.3}",
            evaluation.chance,
            alone.collect::<Vec<_>>().join(", "),
            evaluation.calibration_error
        );
        let mut grid = Evaluation::grid([(name, &evaluation)]);
        evaluation
            .reversed
            .iter()
            .for_each(|figures| grid.push("  the split's rows, given the parent", figures.cells()));
        Ok(Report::new(&serde_json::json!({ name: evaluation }), vec![Section::Figures(grid), Section::Text(notes)]))
    }

    fn answer(&self, question: &Question, wanted: &Wanted) -> Result<Report> {
        let new = match question {
            Question::File { path, reading } => {
                // The headings must be the table's own, so there is no doubt which row they are in.
                let format =
                    reading.format().or(Format { header: self.config.data.header.or(Some(true)), ..Format::default() });
                Some(read_sheet(&path.as_path().into(), &format)?)
            }
            Question::Triple { head: None, relation: None, tail: None } => None,
            _ => return Err(Error::usage("ask with no question to fill the target's blanks, or give --file new rows")),
        };
        wanted.out.iter().try_for_each(|out| self.filling(out, new.is_some()).map(drop))?;
        let candidates = &self.world.problem.candidates;
        let is_known = |name: &str| candidates.id(name.trim()).is_some();
        wanted.among_known(
            is_known,
            |name| Ok(candidates.require("candidate", name)?),
            |wanted| self.fill(new.as_ref(), wanted),
        )
    }

    fn writes_answers(&self) -> bool {
        true
    }

    fn vectors(&self, set: VectorSet) -> Result<Vectors<'_>> {
        let (kind, (names, values)) = match set {
            VectorSet::Rows => ("row", self.vectors[1].get_or_init(|| self.row_vectors())),
            other => other
                .require_main("a database has values and rows")
                .map(|()| ("value", self.vectors[0].get_or_init(|| self.model.value_vectors(&self.world))))?,
        };
        Ok(Vectors {
            kind,
            names,
            count: names.len(),
            values: matrix(values.values().to_vec(), [values.height(), values.width()], &Device::flex()),
        })
    }

    fn exhibits(&self) -> Result<Vec<Exhibit>> {
        let caption = "How much the encoder looks at each column while it reads another, on training rows.".into();
        Ok(self
            .draw(&Picture::default())
            .map(|svg| Exhibit { title: "Attention", caption, drawing: Drawing::Svg(svg) })
            .into_iter()
            .collect())
    }

    fn draw(&self, picture: &Picture) -> Result<String> {
        match &self.model {
            Model::RelBert(model) if picture.centre.is_none() && picture.zoom.is_none() => {
                Ok(model.heat_map(&self.world))
            }
            _ => Err(Error::usage("of a database only RelBERT's attention is drawn, with no --centre or --zoom")),
        }
    }
}
