//! RotatE (Sun et al. 2019) with the Euclidean norm, s(h, r, t) = -|h ∘ e^(ir) - t|, outside the crate.

use plonge::graph::prelude::*;
use plonge::{Pipeline, Settings, Wanted};

#[derive(Module, Debug)]
struct RotatE {
    entities: Table,
    angles: Table,
}

impl TripleModel for RotatE {
    const NAME: &'static str = "rotate";
    const STYLE: Style = Style::Distance;
    type Options = NoOptions;
    type Entities = Tensor<2>;
    type Relations = Tensor<2>;

    fn new(Sizes { entities, relations, dim, scale }: Sizes, _: &NoOptions, init: &mut Init) -> Self {
        Self { entities: init.normal(entities, dim / 2 * 2, scale), angles: init.normal(relations, dim / 2, 1.0) }
    }

    fn vectors(&self) -> [&Table; 2] {
        [&self.entities, &self.angles]
    }

    fn entities(&self, rows: Rows<'_>, tape: &mut Tape) -> Tensor<2> {
        tape.rows(&self.entities, rows)
    }

    fn relations(&self, rows: &[u32], tape: &mut Tape) -> Tensor<2> {
        tape.rows(&self.angles, rows)
    }

    fn query(&self, anchors: &Tensor<2>, angles: &Tensor<2>, side: Side) -> Tensor<2> {
        let turns = Tensor::cat(vec![angles.clone().cos(), angles.clone().sin()], 1);
        ops::complex_product(anchors.clone(), turns, side == Side::Head)
    }

    fn score(&self, q: Tensor<2>, _: &Tensor<2>, t: &Tensor<2>, pairing: Pairing) -> Tensor<2> {
        let dots = ops::dots(q.clone(), t.clone(), pairing);
        ops::euclidean_closeness(dots, ops::squared_norms(q), ops::squared_norms(t.clone()), pairing)
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let settings = Settings::new("rotate", "sample:world").with("dim", 64);
    let test = GraphRun::<RotatE>::train(&settings, folder.path(), &())?.1.test.ok_or("nothing was held out")?.links;
    println!("test MRR {:.3}, baseline {:.3}", test.figures.mrr, test.baseline.mrr);
    assert!(test.figures.mrr > 3.0 * test.baseline.mrr);

    let wanted = Wanted { include_known: true, ..Wanted::top(1) };
    assert_eq!(GraphRun::<RotatE>::open(folder.path())?.tails("Lyon", "city_in", &wanted)?[0].name, "France");
    Ok(())
}
