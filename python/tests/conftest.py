"""Small data whose right answers are known, and the command line to compare with."""

import json
import random
import subprocess
import sys
from pathlib import Path
from typing import Any

import pandas as pd
import plonge
import pytest

COUNTRIES = 12


def command(*arguments: object) -> Any:  # noqa: ANN401
    """What the `plonge` command of this package prints as JSON."""
    finished = subprocess.run([sys.executable, "-m", "plonge", *map(str, arguments), "--json"], capture_output=True)
    assert finished.returncode == 0, finished.stderr.decode()
    return json.loads(finished.stdout)


def weights(model: plonge.Model, folder: Path) -> bytes:
    model.save(folder, overwrite=True)
    return (folder / "weights.safetensors").read_bytes()


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def facts() -> pd.DataFrame:
    """City n is in country n % 12. The graph shows that three times over, and does not state it for city 0."""
    rows = []
    for city in range(240):
        country = city % COUNTRIES
        rows += [(f"city{city}", "speaks", f"language{country}"), (f"city{city}", "pays_in", f"money{country}")]
        rows += [(f"country{country}", "has_city", f"city{city}")]
        rows += [(f"city{city}", "city_in", f"country{country}")] if city else []
    return pd.DataFrame(rows, columns=["head", "relation", "tail"])


@pytest.fixture(scope="session")
def graph(facts: pd.DataFrame) -> plonge.Model:
    return plonge.train("complex", facts, dim=32, settings={"data.hold_out": 0.05})


@pytest.fixture(scope="session")
def edges() -> pd.DataFrame:
    """Node n is a child of node (n - 1) // 3."""
    return pd.DataFrame([(f"n{node}", f"n{(node - 1) // 3}") for node in range(1, 121)], columns=["child", "parent"])


@pytest.fixture(scope="session")
def tree(edges: pd.DataFrame) -> plonge.Model:
    return plonge.train("poincare", edges, dim=5)


@pytest.fixture(scope="session")
def sentences() -> list[str]:
    """Each sentence keeps to the words of one of six topics."""
    draw = random.Random(0)
    return [" ".join(f"{topic}{draw.randrange(10)}" for _ in range(8)) for topic in "abcdef" * 400]


@pytest.fixture(scope="session")
def words(sentences: list[str]) -> plonge.Model:
    return plonge.train("skipgram", sentences, dim=16)


@pytest.fixture(scope="session")
def shop() -> dict[str, pd.DataFrame]:
    """A sale's channel follows from its customer's city. Every 25th is blank."""
    draw = random.Random(0)
    customers = pd.DataFrame({"id": range(60), "city": [f"city{number % 4}" for number in range(60)]})
    buyers = [draw.randrange(60) for _ in range(400)]
    sales = {
        "id": range(400),
        "customer_id": buyers,
        "day": pd.date_range("2024-01-01", periods=400),
        "amount": [draw.randrange(1, 999) / 4 if number % 7 else None for number in range(400)],
        "is_paid": [number % 2 == 0 for number in range(400)],
        "channel": [f"channel{buyer % 4}" if number % 25 else None for number, buyer in enumerate(buyers)],
    }
    return {"customers": customers, "sales": pd.DataFrame(sales)}


@pytest.fixture(scope="session")
def database(shop: dict[str, pd.DataFrame]) -> plonge.Model:
    return plonge.train("relbert-a", shop, target="sales.channel", dim=16, epochs=2)
