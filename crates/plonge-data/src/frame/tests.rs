use std::sync::Arc;

use arrow_array::types::{Int8Type, Int32Type};
use arrow_array::*;
use proptest::prelude::*;

use super::{Cell, Frame};
use crate::Seed;
use crate::graph::{Graph, GraphOptions, GraphSource};
use crate::text::Source;

fn of_arrays(columns: Vec<(&str, ArrayRef)>) -> Frame {
    let batch = RecordBatch::try_from_iter(columns).unwrap();
    Frame::of_arrow("facts", RecordBatchIterator::new([Ok(batch.clone())], batch.schema())).unwrap()
}

fn texts(cells: &[&str]) -> ArrayRef {
    Arc::new(StringArray::from(cells.to_vec()))
}

fn graph(source: Source) -> crate::Result<Graph> {
    GraphSource::from(source).read(&GraphOptions::default(), Seed(0))
}

#[test]
fn each_type_of_arrow_is_written_as_a_file_would_have_it() {
    let cases: Vec<(ArrayRef, [&str; 2])> = vec![
        (Arc::new(StringViewArray::from(vec![Some("a"), None])), ["a", ""]),
        (Arc::new(UInt64Array::from(vec![u64::MAX, 0])), ["18446744073709551615", "0"]),
        (Arc::new(Float64Array::from(vec![7.0, f64::NAN])), ["7", ""]),
        (Arc::new(Float32Array::from(vec![0.1, -2.0])), ["0.1", "-2"]),
        (Arc::new(BooleanArray::from(vec![true, false])), ["True", "False"]),
        (Arc::new(Decimal128Array::from(vec![1250, -5]).with_precision_and_scale(6, 2).unwrap()), ["12.5", "-0.05"]),
        (Arc::new(Date32Array::from(vec![0, 19_000])), ["1970-01-01", "2022-01-08"]),
        (Arc::new(TimestampSecondArray::from(vec![86_400, 3_661])), ["1970-01-02", "1970-01-01 01:01:01"]),
        (Arc::new(DurationMillisecondArray::from(vec![86_572, 2_000])), ["86.572", "2"]),
        (Arc::new(DictionaryArray::<Int8Type>::from_iter([None, Some("b")])), ["", "b"]),
        (Arc::new(NullArray::new(2)), ["", ""]),
    ];
    for (array, expected) in cases {
        assert_eq!(of_arrays(vec![("x", array)]).columns[0].iter().collect::<Vec<_>>(), expected);
    }
}

#[test]
fn a_cell_that_is_no_name_is_refused_by_its_row_and_its_column() {
    let lists = ListArray::from_iter_primitive::<Int32Type, _, _>([None, Some([Some(1)])]);
    let tails: [(ArrayRef, &str); 3] = [
        (Arc::new(StringArray::from(vec![Some("c"), None])), "the tail is missing"),
        (Arc::new(Float64Array::from(vec![1.0, 0.5])), "the tail is the floating-point number 0.5"),
        (Arc::new(lists), "a value of the type List"),
    ];
    for (tail, problem) in tails {
        let frame = of_arrays(vec![("object", tail), ("subject", texts(&["a", "b"])), ("type", texts(&["r", "r"]))]);
        let message = graph(frame.into()).unwrap_err().to_string();
        assert!(message.starts_with(&format!("facts, row 1 (from 0), column \"object\": {problem}")), "{message}");
    }
}

#[test]
fn what_a_file_would_take_for_a_comment_or_a_quote_is_a_name_in_a_frame() {
    let frame =
        of_arrays(vec![("h", texts(&["# 1", "\"a"])), ("r", texts(&["%", "b,c"])), ("t", texts(&["-", "d\ne"]))]);
    let graph = graph(frame.into()).unwrap();
    assert_eq!(graph.entities.iter().collect::<Vec<_>>(), ["\"a", "# 1", "-", "d\ne"]);
    assert_eq!(graph.train.len(), 2);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_frame_gives_the_graph_of_its_file(facts in prop::collection::vec([0..30i64, 0..4, 0..30], 1..200)) {
        let rows: String = facts.iter().map(|[head, relation, tail]| format!("{tail},{head},{relation}\n")).collect();
        let of_file = graph(Source::Memory { name: "file".into(), text: format!("tail,head,relation\n{rows}") }).unwrap();
        let column = |part: usize| facts.iter().map(|fact| Cell::Number(fact[part] as f64)).collect();
        let headings = ["head", "relation", "tail"].map(String::from).into();
        let of_frame = graph(Frame::new("frame", Some(headings), (0..3).map(column).collect()).unwrap().into()).unwrap();
        prop_assert!(of_frame.entities.iter().eq(of_file.entities.iter()));
        prop_assert_eq!((of_frame.train, of_frame.test.facts), (of_file.train, of_file.test.facts));
    }
}
