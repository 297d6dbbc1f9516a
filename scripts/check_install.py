"""Trains the sample of each family with the installed package, and checks one answer of each.

Run it with the Python of a fresh virtual environment. It needs only plonge.
"""

import subprocess
import sys
from pathlib import Path

import plonge


def main() -> None:
    answers = {
        "Portugal": plonge.train("complex", "sample:world").predict(head="Lisbon", relation="city_in"),
        "dog": plonge.train("poincare", "sample:animals").predict(child="beagle", candidates=["dog", "cat", "bird"]),
        "cow": plonge.train("skipgram", "sample:english").similar("horse", candidates=["cow", "the", "red"]),
        "cheval": plonge.train("cca", "sample:bilingual").predict(word="horse"),
    }
    for expected, found in answers.items():
        print(found.head(1).to_dict("records"))
        if found["name"][0] != expected:
            sys.exit(f"expected {expected}")
    books = plonge.train("relbert-a", "sample:library", target="books.genre", epochs=3)
    print(books.predict(top=1).head(1).to_dict("records"))
    test = books.metrics["test"]
    if test["mrr"] <= test["baseline"]["mrr"]:
        sys.exit("the genres are no better than the commonest one")
    subprocess.run([Path(sys.executable).with_name("plonge"), "--version"], check=True)


if __name__ == "__main__":
    main()
