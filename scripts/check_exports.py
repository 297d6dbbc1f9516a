"""Checks that gensim, NumPy, pandas and safetensors read plonge's exports with every name and number intact.

python scripts/check_exports.py target/release/plonge
"""

import csv
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy
import pandas
from gensim.models import KeyedVectors
from safetensors.numpy import load_file

NAMES = ["NA", "null", "nan", "007", "1e5", "New York", "#1 hit", "東京", "=1+1", '"quoted', "a\tb", "two\nlines"]
NAMES += ["100%", "a%20b", "a%09b", "no\u00a0break", "line\u2028separator", "a,b;c", "back\\slash", "🙂"]


def unescaped(name: str, spaces: bool = False) -> str:
    return re.sub("%(09|0A|0D|25|20)" if spaces else "%(09|0A|0D|25)", lambda code: chr(int(code[1], 16)), name)


def main() -> None:
    binary = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)

        def plonge(*arguments: str) -> None:
            subprocess.run([binary, *arguments], cwd=folder, check=True, capture_output=True)

        def export(form: str) -> Path:
            plonge("export", "run", "--format", form, "--out", form)
            return folder / form

        def listed(form: str) -> list[str]:
            return [unescaped(line) for line in (folder / f"{form}.names.txt").read_text("utf-8").split("\n")[:-1]]

        with (folder / "facts.csv").open("w", newline="", encoding="utf-8") as facts:
            csv.writer(facts).writerows([name, "next", NAMES[i - 1]] for i, name in enumerate(NAMES))
        plonge("train", "--model", "distmult", "--data", "facts.csv", "--dim", "5", "--epochs", "3", "--out", "run")
        names = json.loads((folder / "run/entities.json").read_text("utf-8"))
        weights = load_file(folder / "run/weights.safetensors")["entities.weight"][: len(names)]
        assert sorted(names) == sorted(NAMES)

        table = pandas.read_csv(export("tsv"), sep="\t", header=None, quoting=3, na_filter=False, dtype={0: str})
        array, tensors = numpy.load(export("npy")), load_file(export("safetensors"))
        found = {
            "pandas": ([unescaped(name) for name in table[0]], table.iloc[:, 1:].to_numpy("float32")),
            "NumPy": (listed("npy"), array),
            "safetensors": (listed("safetensors"), tensors["vectors"]),
        }
        for form in ("word2vec", "word2vec-bin"):
            read = KeyedVectors.load_word2vec_format(export(form), binary=form.endswith("bin"))
            found[f"gensim, {form}"] = ([unescaped(name, spaces=True) for name in read.index_to_key], read.vectors)
        for tool, (its_names, its_values) in found.items():
            assert its_names == names and numpy.array_equal(its_values, weights), tool
            print(f"{tool}: {len(names)} names and their numbers are intact")


if __name__ == "__main__":
    main()
