"""scikit-learn, and the examples."""

import os
import pickle
import runpy
import socket
import subprocess
import sys
from pathlib import Path
from typing import Any

import httpx
import nbformat
import numpy as np
import pandas as pd
import plonge
import pytest
from conftest import COUNTRIES
from nbclient import NotebookClient
from plonge.sklearn import Embedder
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

EXAMPLES = Path(__file__).parents[1] / "examples"


def test_the_embedder_works_in_a_pipeline(graph: plonge.Model) -> None:
    table = pd.DataFrame({"city": [f"city{number}" for number in range(240)], "noise": np.arange(240) % 5})
    countries = np.arange(240) % COUNTRIES
    columns = make_column_transformer((Embedder(graph), ["city"]), remainder="passthrough")
    pipeline = make_pipeline(columns, LogisticRegression(C=100, max_iter=1000))
    assert cross_val_score(pipeline, table, countries, cv=3).mean() > 0.95
    assert pickle.loads(pickle.dumps(pipeline.fit(table, countries))).predict(table[13:14]) == [1]


def test_the_embedder_keeps_columns_apart_and_fills_what_it_lacks(graph: plonge.Model) -> None:
    table = pd.DataFrame({"a": ["city1", "Mu", None], "b": "city2"})
    embedder = Embedder(graph, unknown="zero").set_output(transform="pandas").fit(table)
    found = embedder.transform(table[["b", "a"]])
    first, second = graph.vectors(["city1", "city2"])[1]
    assert (found.to_numpy() == [[*first, *second], *[[0] * 32 + [*second]] * 2]).all()
    assert [found.columns[0], found.columns[-1]] == ["a_0", "b_31"]
    with pytest.raises(plonge.UnknownNameError):
        Embedder(graph).fit_transform(["city1", "Mu"])


def test_the_notebook_shows_figures_answers_and_a_plot() -> None:
    notebook = nbformat.read(EXAMPLES / "from_a_dataframe.ipynb", 4)  # type: ignore[no-untyped-call]
    NotebookClient(notebook, timeout=120).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    shown = [output["data"] for output in outputs if "data" in output]
    assert any("MRR" in data.get("text/html", "") for data in shown)
    assert any("image/png" in data for data in shown)
    assert "%|" in str(outputs), "a progress bar"


def test_the_service_answers_over_loopback(graph: plonge.Model) -> None:
    graph.save("run")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        flags = ["--app-dir", str(EXAMPLES), "--fd", str(listener.fileno())]
        server = subprocess.Popen(
            [sys.executable, "-m", "uvicorn", "service:app", *flags],
            env=os.environ | {"PLONGE_RUN": "run"},
            pass_fds=[listener.fileno()],
        )
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
    try:
        with httpx.Client(base_url=address, timeout=60, trust_env=False) as client:
            answers = client.get("/predict", params={"head": "city0", "relation": "city_in", "top": 2}).json()
            assert len(answers) == 2 and answers[0]["name"] == "country0"
            unknown = client.get("/similar", params={"name": "citty0"})
            assert unknown.status_code == 404 and "city0" in unknown.json()["detail"]
            assert client.get("/predict", params={"head": "city0"}).status_code == 400
    finally:
        server.terminate()
        server.wait()


def test_tensorboard_gets_each_epoch() -> None:
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    model = runpy.run_path(str(EXAMPLES / "log_to_tensorboard.py"))["model"]
    logged = EventAccumulator("runs/tensorboard").Reload().Scalars("loss")
    assert [event.value for event in logged] == pytest.approx(model.history["loss"].tolist())


def test_mlflow_gets_each_epoch(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{Path('mlflow.db').absolute()}")
    import mlflow

    example = runpy.run_path(str(EXAMPLES / "log_to_mlflow.py"))
    logged = mlflow.MlflowClient().get_metric_history(example["run"].info.run_id, "loss")
    assert [point.value for point in logged] == example["model"].history["loss"].tolist()


def test_the_python_of_the_manual_runs() -> None:
    def run(page: str) -> dict[str, Any]:
        blocks = (EXAMPLES.parents[1] / page).read_text().split("```python\n")[1:]
        names: dict[str, Any] = {}
        exec("\n".join(block.split("```")[0] for block in blocks), names)
        return names

    manual = run("docs/python.md")
    assert manual["model"].predict(head="city 0", relation="city_in")["name"][0] == "country 0"
    assert manual["sales"]["currency"].tolist()[-2:] == ["franc", "escudo"]
    assert run("README.md")["answers"]["name"][0] == "Portugal"
