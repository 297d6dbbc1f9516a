#!/usr/bin/env bash
# Writes a tiny run of each family with its answers: make-fixtures.sh tests/fixtures/format-N
# Run it once for each new format. The folders of a released format never change.
set -euo pipefail
plonge=$(realpath "${PLONGE:-target/release/plonge}")
mkdir "$1"
cd "$1"

# A name, the flags of `train`, and then the questions.
fixture() (
    mkdir "$1"
    cd "$1"
    read -ra flags <<<"$2"
    "$plonge" train "${flags[@]}" --device ndarray --out run >/dev/null
    find run -name .lock -delete
    printf '%s\n' "${@:3}" >questions.txt
    while read -ra question; do "$plonge" "${question[@]}" --json; done <questions.txt >answers.json
)

fixture graph "--model transh --data sample:world --dim 4 --epochs 3" \
    "predict run --head Lyon --relation city_in --top 3 --reasons 1" \
    "predict run --head Lyon --relation city_in --tail Peru" "similar run France --top 3"
fixture evidence "--model complex --data sample:world --dim 8 --epochs 60" \
    "predict run --head Lyon --relation city_in --top 3 --reasons 1" "predict run --relation borders --top 3"
fixture walks "--model rdf2vec --data sample:world --dim 4 --epochs 2 --set walks.per_entity=10" "similar run France --top 3"
fixture hierarchy "--model poincare --data sample:animals --dim 3 --epochs 20 --set data.hold_out=0.1" \
    "predict run --child beagle --top 3" "predict run --child owl --parent bird" "eval run"
fixture words "--model skipgram --data sample:english --dim 4 --epochs 3" \
    "similar run king --top 3" "predict run --analogy king queen prince --top 3"
fixture languages "--model cca --data sample:bilingual --epochs 3 --set words.dim=4" \
    "predict run --word horse --top 3" "similar run chien --second --top 3"
fixture tables "--model relbert-a --data sample:library --dim 4 --epochs 1 --set relbert.layers=1 --set relbert.heads=1 --set context.depth=1 --set relbert.matching_steps=40" \
    "predict run --top 1" "similar run 1 --rows --top 3"
