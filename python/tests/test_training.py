"""Training as Python's users expect it to behave."""

import copy
import logging
import multiprocessing
import os
import pickle
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pandas as pd
import plonge
import pytest
from conftest import command, weights

ENDLESS = {"training.epochs": 10**8, "training.patience": 0}


def test_the_callback_gets_each_line_of_the_log_on_the_calling_thread(facts: pd.DataFrame) -> None:
    seen = []
    model = plonge.train("complex", facts, epochs=4, on_epoch=lambda epoch: seen.append((epoch, threading.get_ident())))
    assert [(epoch.epoch, thread) for epoch, thread in seen] == [(n, threading.get_ident()) for n in (1, 2, 3, 4)]
    assert [epoch.loss for epoch, _ in seen] == model.history["loss"].tolist()
    assert seen[-1][0].validation is not None


def test_a_run_that_a_callback_stops_resumes_to_the_same_weights(facts: pd.DataFrame) -> None:
    def stop(epoch: plonge.Epoch) -> None:
        if epoch.epoch == 2:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        plonge.train("complex", facts, epochs=6, out="run", on_epoch=stop)
    seen: list[plonge.Epoch] = []
    resumed = plonge.resume("run", on_epoch=seen.append)
    assert [epoch.epoch for epoch in seen] == [3, 4, 5, 6]
    assert weights(resumed, Path("a")) == weights(plonge.train("complex", facts, epochs=6, threads=1), Path("b"))


def test_ctrl_c_stops_a_training_while_other_threads_run(facts: pd.DataFrame, graph: plonge.Model) -> None:
    """The other thread could not interrupt this one unless the interpreter's lock were free."""
    has_begun = threading.Event()
    answers = []

    def interrupt() -> None:
        has_begun.wait()
        answers.append(graph.similar("city1"))
        signal.raise_signal(signal.SIGINT)

    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        plonge.train("complex", facts, settings=ENDLESS, on_epoch=lambda _: has_begun.set())
    assert answers[0].equals(graph.similar("city1"))
    assert plonge.train("complex", facts, epochs=1).metrics["epochs"] == 1


def test_progress_is_shown_only_where_it_is_wanted(
    facts: pd.DataFrame, capsys: pytest.CaptureFixture[str], caplog: pytest.LogCaptureFixture
) -> None:
    with caplog.at_level(logging.INFO, "plonge"):
        model = plonge.train("complex", facts, epochs=2, settings={"data.hold_out": 0})
        model.predict(head="city1", relation="speaks")
    assert capsys.readouterr() == ("", "")
    assert "read the facts: 959 rows" in caplog.text and "include_known=True: language1" in caplog.text
    plonge.train("complex", facts, epochs=2, progress=True)
    shown = capsys.readouterr().err
    assert "read the facts" in shown and "%|" in shown


@pytest.mark.parametrize("family", ["graph", "tree", "words", "database"])
def test_a_pickle_holds_the_whole_run(family: str, request: pytest.FixtureRequest) -> None:
    model = request.getfixturevalue(family)
    model.save("run")
    pickled = pickle.dumps(plonge.open("run"))
    before = {path.name: path.read_bytes() for path in Path("run").iterdir()}
    shutil.rmtree("run")
    loaded = pickle.loads(pickled)
    assert loaded.similar(top=2).equals(model.similar(top=2)) and loaded.metrics == model.metrics
    loaded.save("again")
    assert {path.name: path.read_bytes() for path in Path("again").iterdir()} == before
    assert copy.deepcopy(model) is model


def test_inner_runs_foreign_vectors_and_released_runs_pickle(words: plonge.Model) -> None:
    words.export("words.vec")
    both = plonge.train("cca", "sample:bilingual", epochs=1, out="both")
    released = [path.parent for path in Path(__file__).parents[2].glob("tests/fixtures/*/*/run/run.json")]
    assert released
    for model in (both, plonge.open("words.vec"), *map(plonge.open, released)):
        loaded = pickle.loads(pickle.dumps(model))
        assert (loaded.vectors()[1] == model.vectors()[1]).all()


def neighbours(model: plonge.Model) -> list[str]:
    return list(model.similar("city1")["name"])


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
@pytest.mark.filterwarnings("ignore:This process:DeprecationWarning")
def test_a_forked_process_answers(graph: plonge.Model) -> None:
    expected = neighbours(graph)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(neighbours, [graph]).get(60) == expected


def test_a_model_in_memory_grows(graph: plonge.Model, facts: pd.DataFrame) -> None:
    more = pd.concat([facts, pd.DataFrame([("town", "speaks", "language3")], columns=facts.columns)])
    grown = plonge.train(data=more, grow_from=graph, freeze=True)
    assert "town" in grown and "town" not in graph
    assert (grown.vectors(["city1"])[1] == graph.vectors(["city1"])[1]).all()
    grown.save("grown")
    assert "town" in plonge.open("grown")


def test_a_sweep_on_a_table_is_the_sweep_on_its_file(facts: pd.DataFrame) -> None:
    found = plonge.sweep("complex", facts, {"training.learning_rate": [1e-6, 0.3]}, dim=16, epochs=10)
    assert list(Path().iterdir()) == []
    facts.to_csv("facts.csv", index=False)
    flags = ["--dim", 16, "--epochs", 10, "--set", "sweep.space.training.learning_rate=[1e-6,0.3]"]
    printed = command("sweep", "--model", "complex", "--data", "facts.csv", *flags)
    assert found.trials["figure"].tolist() == [trial["figure"] for trial in printed["trials"]]
    assert found.best is not None and found.best.settings["training.learning_rate"] == 0.3
    plonge.sweep("complex", facts, {"dim": [2, 4]}, epochs=1, out="kept")
    with pytest.raises(plonge.RefusedError):
        plonge.sweep("complex", facts[10:], {"dim": [2, 4]}, epochs=1, out="kept")


def test_a_config_is_overridden_by_settings_and_keywords(facts: pd.DataFrame) -> None:
    plonge.init("transe", facts, "facts.toml", dim=6, seed=4, settings={"sampling.negatives": 7})
    used = plonge.train("facts.toml", facts, epochs=1, seed=5, settings={"sampling": {"negatives": 9}}).settings
    assert [used[key] for key in ("model", "dim", "seed", "sampling.negatives")] == ["transe", 6, 5, 9]


def test_the_command_starts_without_pandas() -> None:
    program = "import sys, plonge.__main__; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
    assert all(getattr(plonge, name).__doc__ for name in plonge.__all__ if name != "models")
