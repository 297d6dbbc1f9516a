//! Models that are written outside the crate. Registering one changes the whole process, so these tests have their own.

use plonge::burn::nn::{Linear, LinearConfig};
use plonge::data::graph::GraphBuilder;
use plonge::graph::prelude::*;
use plonge::sweep::Sweep;
use plonge::{DeviceChoice, Pipeline, Settings, VectorSet, Wanted};

/// DistMult whose query passes through one of Burn's layers. With `USES_LAYER` false, the layer is dead weight.
#[derive(Module, Debug)]
struct Layered<const USES_LAYER: bool> {
    entities: Table,
    relations: Table,
    layer: Linear,
}

impl<const USES_LAYER: bool> TripleModel for Layered<USES_LAYER> {
    const NAME: &'static str = "layered";
    const STYLE: Style = Style::Diagonal;
    type Options = NoOptions;
    type Entities = Tensor<2>;
    type Relations = Tensor<2>;

    fn new(Sizes { entities, relations, dim, .. }: Sizes, _: &NoOptions, init: &mut Init) -> Self {
        let layer = LinearConfig::new(dim, dim).init(init.device());
        Self { entities: init.normal(entities, dim, 0.1), relations: init.normal(relations, dim, 0.1), layer }
    }

    fn vectors(&self) -> [&Table; 2] {
        [&self.entities, &self.relations]
    }

    fn entities(&self, rows: Rows<'_>, tape: &mut Tape) -> Tensor<2> {
        tape.rows(&self.entities, rows)
    }

    fn relations(&self, rows: &[u32], tape: &mut Tape) -> Tensor<2> {
        tape.rows(&self.relations, rows)
    }

    fn query(&self, anchors: &Tensor<2>, relations: &Tensor<2>, _: Side) -> Tensor<2> {
        let query = anchors.clone() * relations.clone();
        if USES_LAYER { self.layer.forward(query) } else { query }
    }

    fn score(&self, queries: Tensor<2>, _: &Tensor<2>, candidates: &Tensor<2>, pairing: Pairing) -> Tensor<2> {
        ops::dots(queries, candidates.clone(), pairing)
    }
}

type Run = GraphRun<Layered<true>>;

fn settings() -> Settings {
    let settings = Settings::new("layered", "sample:world").with("dim", 32).with("device", "ndarray");
    settings.with("training.epochs", 10).with("evidence.enabled", false)
}

fn layer(run: &Run) -> [Vec<f32>; 2] {
    let Linear { weight, bias, .. } = &run.model.layer;
    [weight.val().into_data().iter().collect(), bias.as_ref().unwrap().val().into_data().iter().collect()]
}

#[test]
fn a_standard_layer_trains_repeats_and_reopens() {
    let folder = tempfile::tempdir().unwrap();
    let (trained, metrics) = Run::train(&settings(), folder.path(), &()).unwrap();
    let links = metrics.test.unwrap().links;
    assert!(links.figures.mrr > 1.5 * links.baseline.mrr, "{:?} against {:?}", links.figures, links.baseline);

    let reopened = Run::open(folder.path()).unwrap();
    let on_one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let again = on_one_thread.install(|| Run::fit(&settings(), None::<GraphBuilder>, &())).unwrap();
    assert!(layer(&reopened) == layer(&trained) && layer(&again) == layer(&trained));
    let best = |run: &Run| run.tails("Lyon", "city_in", &Wanted::top(1)).unwrap().remove(0).name;
    assert_eq!(best(&reopened), best(&trained));

    let earlier = Run::fit(&settings().with("training.epochs", 1), None::<GraphBuilder>, &()).unwrap();
    for (early, late) in layer(&earlier).iter().zip(layer(&trained)) {
        assert!(early.iter().zip(late).all(|(early, late)| *early != late));
    }
}

#[test]
fn it_gets_evidence_and_places_new_entities() {
    let run = Run::fit(&settings().with("evidence.enabled", true), None::<GraphBuilder>, &()).unwrap();
    let test = run.metrics.test.as_ref().unwrap();
    assert!(test.with_evidence.as_ref().unwrap().figures.mrr > test.links.figures.mrr);
    let facts = plonge::data::text::Source::Memory { name: "new".into(), text: "Nantes\tcity_in\tFrance\n".into() };
    let (wider, placed) = run.with_facts(&facts, &Default::default()).unwrap();
    assert!(placed == ["Nantes"] && layer(&wider) == layer(&run));
    assert_eq!(wider.tails("Nantes", "continent", &Wanted::top(1)).unwrap()[0].name, "Europe");
}

#[test]
fn a_parameter_that_would_never_train_is_an_error() {
    let error = GraphRun::<Layered<false>>::fit(&settings(), None::<GraphBuilder>, &()).err().unwrap().to_string();
    assert!(error.contains("layer.weight") && error.contains("never train"), "{error}");
}

#[test]
fn a_registered_model_is_swept_reported_and_opened() {
    let folder = tempfile::tempdir().unwrap();
    let space = settings().with("sweep.space.training.learning_rate", vec![1e-6, 0.1]);
    assert!(Sweep::new(&space, folder.path()).is_err());
    plonge::register::<Run>().unwrap();
    plonge::register::<Run>().unwrap();
    assert!(plonge::register::<GraphRun<Layered<false>>>().is_err());

    assert_eq!(Sweep::new(&space, folder.path()).unwrap().run(&()).unwrap().best, Some(2));
    let best = folder.path().join("trial-2");
    let page = std::fs::read_to_string(plonge::page::write(&[&best], None).unwrap()).unwrap();
    assert!(page.contains("layered: kept epoch") && page.contains("Results by relation"));
    assert_eq!(
        plonge::open(&best, DeviceChoice::Flex).unwrap().similar(VectorSet::Entities, "Lyon", 3).unwrap().len(),
        3
    );
}
