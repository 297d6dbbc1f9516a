"""What a model answers, against what the data says, plain NumPy and the command line."""

from pathlib import Path

import numpy as np
import pandas as pd
import plonge
import polars as pl
import pytest
from conftest import COUNTRIES, command


def test_a_graph_finds_the_fact_that_it_was_not_told(graph: plonge.Model) -> None:
    answers = graph.predict(head="city0", relation="city_in", top=3, reasons=1)
    assert list(answers.columns) == ["name", "score", "known", "probability", "held_out", "reasons"]
    assert (answers["name"][0], answers["known"][0]) == ("country0", False)
    graph.save("run")
    printed = command("predict", "run", "--head", "city0", "--relation", "city_in", "--top", 3)
    assert answers.drop(columns="reasons").to_dict("records") == printed
    assert graph.ask([{"tails": {"head": "city0", "relation": "city_in"}}], top=3) == [{"answers": printed}]
    assert graph.evaluate()["test"]["mrr"] == graph.metrics["test"]["mrr"] > 0.5


def test_each_of_many_questions_gets_the_answers_that_it_gets_alone(graph: plonge.Model) -> None:
    rows = [("city5", "speaks", None), (None, "speaks", "language2"), ("city5", None, "money5")]
    rows += [("city5", "speaks", "money1")]
    questions = pd.DataFrame(rows, columns=["head", "relation", "tail"], index=[9, 9, 3, 1]).assign(note="x")
    answers = graph.predict(questions, top=2, include_known=True)
    assert list(answers.columns[:5]) == ["row", "head", "relation", "tail", "name"]
    assert answers["row"].tolist() == [0, 0, 1, 1, 2, 2, 3]
    for row, (head, relation, tail) in enumerate(rows):
        alone = graph.predict(head=head, relation=relation, tail=tail, top=2, include_known=True)
        np.testing.assert_allclose(answers.loc[answers["row"] == row, "score"], alone["score"], rtol=1e-5)
    assert answers["name"][[0, 4]].tolist() == ["language5", "pays_in"]

    cities = [f"city{number}" for number in range(30)]
    expected = [f"money{number % COUNTRIES}" for number in range(30)]
    of_lists = graph.predict(head=cities, relation="pays_in", top=1, include_known=True)
    of_table = graph.predict(pl.DataFrame({"relation": "pays_in", "subject": cities}), top=1, include_known=True)
    assert of_lists["name"].tolist() == of_table["name"].tolist() == expected


def test_an_unknown_name_fails_its_own_question(graph: plonge.Model) -> None:
    with pytest.warns(plonge.UnknownNameWarning, match="Atlantis"):
        answers = graph.predict(head=["Atlantis", "city0"], relation="city_in", top=1)
    assert answers["error"].notna().tolist() == [True, False]
    assert answers[~answers["known"].fillna(True)]["name"].tolist() == ["country0"]
    with pytest.warns(plonge.UnknownNameWarning, match="candidates"):
        among = graph.predict(head="city0", relation="city_in", candidates=["country3", "Mu"])
    assert among["name"].tolist() == ["country3"]
    with pytest.warns(plonge.UnknownNameWarning):
        assert graph.predict(head=["citty0"], relation="city_in")["name"].isna().all()
    with pytest.raises(plonge.UnknownNameError) as raised:
        graph.predict(head="citty0", relation="city_in")
    assert raised.value.nearest[0] == "city0"


def test_questions_take_their_roles_from_their_headings_alone(graph: plonge.Model, facts: pd.DataFrame) -> None:
    index = pd.Index(["city3"], name="id")
    questions = pd.DataFrame({"head": "city0", "relation": "city_in", "note": "city4"}, index=index)
    assert graph.predict(questions, top=1)["name"].tolist() == ["country0"]
    own = facts.set_axis(["from_what", "how", "to_what"], axis=1)
    answers = plonge.train("complex", own, dim=32).predict(own[["to_what", "from_what"]][:2], top=1, include_known=True)
    assert answers["name"].tolist() == ["speaks", "pays_in"]


@pytest.mark.parametrize("family", ["graph", "words"])
def test_the_neighbours_of_all_names_are_those_of_the_cosine(family: str, request: pytest.FixtureRequest) -> None:
    model = request.getfixturevalue(family)
    names, matrix = model.vectors()
    unit = matrix.astype(float) / np.linalg.norm(matrix.astype(float), axis=1, keepdims=True)
    cosines = unit @ unit.T - 9 * np.eye(len(names))
    found = model.similar(top=4)
    assert found["query"].tolist() == np.repeat(names, 4).tolist()
    np.testing.assert_allclose(found["score"], -np.sort(-cosines)[:, :4].ravel(), atol=1e-5)
    at = {name: row for row, name in enumerate(names)}
    np.testing.assert_allclose(found["score"], cosines[found["query"].map(at), found["name"].map(at)], atol=1e-5)
    assert model.similar(names[5], 4)["name"].tolist() == found["name"][20:24].tolist()


def test_words_keep_to_their_topic_and_gensim_agrees(words: plonge.Model) -> None:
    found = words.similar(["a1", "D2"], top=9)
    assert found["name"].str[0].tolist() == ["a"] * 9 + ["d"] * 9
    theirs = words.to_gensim().most_similar("a1", topn=9)
    assert [name for name, _ in theirs] == found["name"][:9].tolist()
    rated = pd.DataFrame([("a1", "a2", 9.5), ("b1", "b2", 9.0), ("a1", "b2", 1.5), ("c1", "d2", 1.0)])
    assert words.evaluate(rated)["similarity"][0]["spearman"] >= 0.6
    assert words.predict(analogy=("a1", "a2", "b1"), top=1)["name"][0].startswith("b")


def test_a_hierarchy_knows_its_ancestors(tree: plonge.Model) -> None:
    assert set(tree.predict(child="n40", top=3)["name"]) <= {"n13", "n4", "n1", "n0"}
    graded = tree.predict([("n40", "n13"), ("n40", "n2"), ("n13", "n40")])
    assert graded["score"][0] > graded["score"][1] >= graded["score"][2] == 0
    assert tree.predict(pd.DataFrame({"parent": ["n13"]}), top=3)["name"].sort_values().tolist() == [
        "n40",
        "n41",
        "n42",
    ]
    assert tree.to_gensim().distance("n40", "n13") == pytest.approx(graded["distance"][0], rel=1e-3)
    assert tree.draw("disk.svg", centre="n4") == Path("disk.svg").read_text() != tree.draw()


def test_a_database_fills_its_blanks_by_position(database: plonge.Model, shop: dict[str, pd.DataFrame]) -> None:
    sales = shop["sales"]
    answers = database.predict(top=1)
    assert answers["row"].tolist() == list(range(0, 400, 25))
    assert answers["name"].tolist() == [f"channel{buyer % 4}" for buyer in sales["customer_id"].iloc[answers["row"]]]
    new = pd.DataFrame({"id": [900, 901], "customer_id": [6, 7]})
    assert database.predict(new, top=1)[["row", "name"]].to_numpy().tolist() == [[0, "channel2"], [1, "channel3"]]
    assert database.write_filled("filled.csv", new, top=1) == 2
    assert pd.read_csv("filled.csv")["channel"].tolist() == ["channel2", "channel3"]


def test_labels_and_classes(graph: plonge.Model) -> None:
    classes = {f"city{number}": f"group{number % 3}" for number in range(240)}
    known = pd.Series(classes)[:180]
    assert graph.classify(known, pd.Series(classes)[180:])["accuracy"] > 0.95
    guesses = graph.label(known, ["city200", "city202"])
    assert guesses["label"].tolist() == ["group2", "group1"]
    assert graph.separability(classes)["f1"] > 0.9
    everything = [*classes.items(), *((city, "city") for city in classes)]
    edges = graph.taxonomy(everything, min_instances=20, out="classes.tsv").edges
    assert (
        edges.to_numpy().tolist()
        == [line.split("\t") for line in Path("classes.tsv").read_text().splitlines()][-len(edges) :]
    )
    assert set(edges.to_numpy().ravel()) <= {"city", "group0", "group1", "group2"}
    twin = graph.similar("city1", top=1, baseline="jaccard")
    assert int(twin["name"][0].removeprefix("city")) % COUNTRIES == 1


def test_exports_and_reports(graph: plonge.Model, facts: pd.DataFrame) -> None:
    assert graph.export("relations.npy", of="relations")["count"] == 4
    names, matrix = graph.vectors(of="relations")
    assert (np.load("relations.npy") == matrix).all()
    assert Path("relations.npy.names.txt").read_text().split() == names
    assert graph.report("page.html") == Path("page.html").read_text()
    other = plonge.train("complex", facts, dim=4, epochs=1)
    assert "complex 2" in plonge.report([graph, other])


def test_a_name_stays_text_in_a_notebook() -> None:
    rows = [(f"<b>{number % 5}", "<script>x</script>", f"<b>{number}") for number in range(60)]
    model = plonge.train("transe", rows, epochs=1, out="<i>run")
    shown = (model._repr_html_() or "") + model.report()._repr_html_()
    assert "<table>" in shown and not any(tag in shown for tag in ("<b>", "<i>", "<script>"))
