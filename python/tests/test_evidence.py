"""Evidence, labels, new facts, new entities and the audit, from DataFrames."""

import json
import pickle
import subprocess
import sys
from pathlib import Path

import pandas as pd
import plonge
import pytest

FACTS = pd.DataFrame(
    [
        (f"c{n}", relation, f"{kind}{n % 8}")
        for n in range(120)
        for relation, kind in [("city_in", "country"), ("speaks", "language"), ("pays_in", "currency")]
    ],
    columns=["head", "relation", "tail"],
).drop(index=0)

NODES = pd.DataFrame(
    [(f"c{n}", f"City {n}", "city") for n in range(120)] + [(f"country{n}", f"Land {n}", "land") for n in range(8)],
    columns=["id", "name", "kind"],
).set_index("id")


@pytest.fixture(scope="module")
def model() -> plonge.Model:
    return plonge.train("complex", {"train": FACTS, "nodes": NODES}, dim=16, epochs=40, target="city_in")


def test_answers_have_labels_reasons_and_probabilities_that_sum_to_at_most_one(model: plonge.Model) -> None:
    answers = model.predict(head="City 0", relation="city_in", reasons=2)
    assert answers[["name", "label", "type"]].iloc[0].tolist() == ["country0", "Land 0", "land"]
    assert "cases" in answers["reasons"][0][0]
    assert 0.5 < answers["probability"].sum() <= 1
    plain = model.predict(head="City 0", relation="city_in", evidence=False)
    assert plain["score"][0] != answers["score"][0]
    assert model.similar("c0", top=1)["type"].tolist() == ["city"]


def test_the_new_facts_of_a_relation_are_those_of_the_command(model: plonge.Model, tmp_path: Path) -> None:
    found = model.predict(relation="city_in", top=25)
    assert [int(head[1:]) % 8 for head in found["head"]] == [int(tail[-1]) for tail in found["tail"]]
    assert found["held_out"].sum() == 24
    model.save(tmp_path / "run")
    command = [sys.executable, "-m", "plonge", "predict", str(tmp_path / "run"), "--relation", "city_in", "--top", "25"]
    printed = pd.DataFrame(json.loads(subprocess.check_output([*command, "--json"])))
    pd.testing.assert_frame_equal(found, printed, check_like=True)


def test_a_copy_with_further_facts_knows_their_entities(model: plonge.Model) -> None:
    wider = model.with_facts([("Newtown", "speaks", "language3"), ("Newtown", "pays_in", "currency3")])
    assert wider.predict(head="Newtown", relation="city_in", top=1)["label"].tolist() == ["Land 3"]
    assert "Newtown" in wider
    assert "Newtown" not in model
    assert (wider.vectors(["c5"])[1] == model.vectors(["c5"])[1]).all()
    with pytest.raises(plonge.UnsupportedError, match="further facts"):
        pickle.dumps(wider)
    with pytest.raises(plonge.DataError, match="unknown relation") as caught:
        model.with_facts([("Newtown", "speaks", "language3"), ("Newtown", "near", "c1")])
    assert caught.value.row == 1


def test_an_audit_finds_a_planted_error() -> None:
    facts = pd.concat([FACTS, pd.DataFrame([("c9", "city_in", "country4")], columns=FACTS.columns)])
    model = plonge.train("complex", facts, dim=16, epochs=40, settings={"data.hold_out": 0})
    suspects = model.audit()
    assert len(suspects) == len(facts)
    assert suspects.iloc[0, :3].tolist() == ["c9", "city_in", "country4"]
    assert suspects["score"][0] < 0
