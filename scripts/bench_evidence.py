"""The benchmark's parts on evidence: what it costs and gains, new entities, and the audit."""

import bisect
import random
import statistics
from collections.abc import Iterable, Sequence
from pathlib import Path

import peers
from bench import TRIPLE_MODELS, Bench, assigned, heading, peer, row

Fact = tuple[str, ...]

SEEDS = range(10)
LARGE_SETS = [
    "kg/fb15k-237",
    "kg/wn18rr",
    "kg/codex-s",
    "kg/wn11",
    "kg/hetionet-part/edges.sif.gz",
    "rdf/aifb/aifb_stripped.nt.gz",
    "rdf/mutag/mutag_stripped.nt.gz",
    "rdf/dbpedia-ontology/ontology.ttl.gz",
    "rdf/dbpedia-martel",
]


def read_facts(path: Path) -> list[Fact]:
    return [tuple(fact) for fact in peers.read_rows(path)]


def write_facts(path: Path, facts: Iterable[Sequence[str]]) -> Path:
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join("\t".join(fact) + "\n" for fact in facts))
    return path


def spread(figures: Sequence[float], sign: str = "") -> str:
    return f"{statistics.mean(figures):{sign}.3f} ± {statistics.stdev(figures):.3f}"


def speed(bench: Bench) -> None:
    folder = bench.data / "kg/fb15k-237"
    trained = bench.train_whole("complex", folder)
    facts = read_facts(folder / "train.txt")
    question = ["predict", bench.scratch / "run", "--head", facts[0][0], "--relation", facts[0][1]]
    questions = write_facts(bench.scratch / "ask.tsv", [(*fact[:2], "?") for fact in facts[:10_000]])
    heading("FB15k-237", "Seconds")
    row("plonge, the whole default command", f"{trained.seconds:.0f}")
    row("Of that, fitting the evidence", f"{trained.output['evidence']['seconds']:.0f}")
    row("PyKEEN, two epochs of ComplEx", f"{2 * len(facts) / peer(peers.pykeen_training, folder, 'complex'):.0f}")
    for flags in ([], ["--reasons", "3"], ["--no-evidence"]):
        one = statistics.median(bench.plonge(*question, *flags).seconds for _ in range(11))
        many = bench.plonge(*question[:2], "--file", questions, *flags).seconds
        row(f"`{' '.join(['predict', *flags])}`, one question and 10,000", f"{one:.3f}, {many:.1f}")
    row("`predict --relation`", f"{bench.plonge(*question[:2], *question[4:]).seconds:.1f}")


def large_sets(bench: Bench) -> None:
    heading("Data", "Model", "Test MRR", "With evidence", "Hits@10", "With evidence", "Calibration error", "Seconds")
    for data in LARGE_SETS:
        for model in TRIPLE_MODELS:
            trained = bench.train_whole(model, bench.data / data)
            test = trained.output["test"]
            figures = [own[key] for key in ("mrr", "hits_at_10") for own in (test, test["with_evidence"])]
            figures.append(test["with_evidence"]["calibration_error"])
            row(data, model, *(f"{figure:.3f}" for figure in figures), f"{trained.seconds:.0f}")


def small_sets(bench: Bench) -> None:
    """Ten seeds each. The 300 facts are drawn from UMLS, anew for each seed."""
    heading("Data", "Model", "Test MRR", "With evidence", "Gain")
    umls = read_facts(bench.data / "kg/umls/train.txt")
    for data in ("300 facts", "kg/nations", "kg/umls", "kg/kinship"):
        for model in TRIPLE_MODELS:
            tests = []
            for seed in SEEDS:
                few = write_facts(bench.scratch / "few.tsv", random.Random(seed).sample(umls, 300))
                path = few if data == "300 facts" else bench.data / data
                tests.append(bench.train_whole(model, path, "--seed", seed).output["test"])
            plain, weighed = [test["mrr"] for test in tests], [test["with_evidence"]["mrr"] for test in tests]
            gains = [after - before for before, after in zip(plain, weighed, strict=True)]
            row(data, model, spread(plain), spread(weighed), spread(gains, "+"))


def target(bench: Bench) -> None:
    folder = bench.data / "kg/hetionet-part"
    flags = assigned(["data.target=CtD", f"data.nodes={folder / 'nodes.tsv'}"])
    types = {node: kind for node, _, kind in peers.read_rows(folder / "nodes.tsv")}
    treatments = [fact for fact in read_facts(folder / "edges.sif") if fact[1] == "CtD"]
    asked = {(head, "CtD", "?") for head, _, _ in treatments} | {("?", "CtD", tail) for _, _, tail in treatments}
    questions = write_facts(bench.scratch / "ask.tsv", sorted(asked))
    tests, are_wrong = [], []
    for seed in SEEDS:
        tests.append(bench.train_whole("complex", folder / "edges.sif.gz", "--seed", seed, *flags).output["test"])
        for reply in bench.plonge("predict", bench.scratch / "run", "--file", questions).output:
            wanted = "Disease" if reply["tail"] is None else "Compound"
            are_wrong += [types[answer["name"]] != wanted for answer in reply["answers"]]
    plain, weighed = [test["mrr"] for test in tests], [test["with_evidence"]["mrr"] for test in tests]
    heading("Hetionet's treatments, test MRR", "With evidence", "Ratio", "Answers of a wrong type")
    row(spread(plain), spread(weighed), f"{sum(weighed) / sum(plain):.2f}", f"{sum(are_wrong)} of {len(are_wrong):,}")


def hubs(bench: Bench) -> None:
    """Random graphs in which every entity is linked to one hub, with one epoch at 32 reals."""
    heading("Entities", "Fitting the evidence, s", "Peak, MB", "2,000 questions, s", "With `--reasons 1`")
    for entities in (20_000, 1_000_000):
        draw = random.Random(0).randrange
        facts = ((f"n{i}", *rest) for i in range(entities) for rest in [("in", "hub"), ("likes", f"n{draw(entities)}")])
        trained = bench.train_whole(
            "complex", write_facts(bench.scratch / "hub.tsv", facts), "--dim", 32, "--epochs", 1
        )
        questions = write_facts(bench.scratch / "ask.tsv", [(f"n{i}", "likes", "?") for i in range(2000)])
        command = ["predict", bench.scratch / "run", "--file", questions]
        times = (f"{bench.plonge(*command, *flags).seconds:.2f}" for flags in ([], ["--reasons", "1"]))
        row(f"{entities:,}", f"{trained.output['evidence']['seconds']:.1f}", f"{trained.peak_megabytes:,.0f}", *times)


def placement(bench: Bench) -> None:
    """5% of CoDEx-S's entities are left out, and then given by half of their training facts."""
    splits = {split: read_facts(bench.data / f"kg/codex-s/{split}.txt") for split in ("train", "valid", "test")}
    chance = random.Random(0)
    entities = sorted({name for fact in splits["train"] for name in fact[::2]})
    new = set(chance.sample(entities, len(entities) // 20))
    by_entity: dict[str, list[Fact]] = {}
    for fact in chance.sample(splits["train"], len(splits["train"])):
        for name in [name for name in fact[::2] if name in new][:1]:
            by_entity.setdefault(name, []).append(fact)
    given = [fact for facts in by_entity.values() for fact in facts[::2]]
    hidden = [fact for facts in by_entity.values() for fact in facts[1::2]]
    old = {split: [fact for fact in facts if not new & set(fact[::2])] for split, facts in splits.items()}
    true = {fact for facts in splits.values() for fact in facts}

    def mrr(facts: list[Fact], *flags: object) -> str:
        """Filtered by all true facts. An answer below the first 200 counts as 0."""
        asked = [(fact, end) for fact in facts for end in (0, 2)]
        questions = write_facts(
            bench.scratch / "ask.tsv", [(*fact[:end], "?", *fact[end + 1 :]) for fact, end in asked]
        )
        replies = bench.plonge("predict", bench.scratch / "run", "--file", questions, "--top", 200, *flags).output
        total = 0.0
        for (fact, end), reply in zip(asked, replies, strict=True):
            triples = [(*fact[:end], answer["name"], *fact[end + 1 :]) for answer in reply.get("answers", [])]
            ranked = [triple for triple in triples if triple == fact or triple not in true]
            total += 1 / (1 + ranked.index(fact)) if fact in ranked else 0
        return f"{total / len(asked):.3f}"

    heading(f"{len(new)} new entities", "MRR on their other facts", "Without evidence", "MRR on the old test facts")
    further = write_facts(bench.scratch / "new.tsv", given)
    for name, added, flags in (("Trained again", given, []), ("Placed", [], ["--facts", further])):
        for split, facts in old.items():
            write_facts(bench.scratch / f"graph/{split}.txt", facts + (added if split == "train" else []))
        bench.train_whole("complex", bench.scratch / "graph")
        row(name, mrr(hidden, *flags), mrr(hidden, *flags, "--no-evidence"), mrr(old["test"], *flags))
    times = []
    for name, facts in by_entity.items():
        one = write_facts(bench.scratch / "one.tsv", facts[::2])
        times.append(bench.plonge("similar", bench.scratch / "run", name, "--facts", one).seconds)
    together = bench.plonge("similar", bench.scratch / "run", name, "--facts", further).seconds / len(new)
    heading("The whole of `similar --facts`", "Median for one entity", "Slowest", "Each, when all come together")
    row("Milliseconds", *(f"{1000 * seconds:.0f}" for seconds in (statistics.median(times), max(times), together)))


def audit(bench: Bench) -> None:
    """300 false facts in CoDEx-S, each a training fact with another tail of its relation."""
    splits = {split: read_facts(bench.data / f"kg/codex-s/{split}.txt") for split in ("train", "valid", "test")}
    true = {fact for facts in splits.values() for fact in facts}
    heading("The false tail is drawn", "AUC", "Among the first 300", "Seconds")
    for name, is_even in (("evenly from the relation's tails", True), ("from the relation's facts", False)):
        chance = random.Random(0)
        planted: set[Fact] = set()
        while len(planted) < 300:
            head, relation, _ = chance.choice(splits["train"])
            tails = [fact[2] for fact in splits["train"] if fact[1] == relation]
            planted |= {(head, relation, chance.choice(sorted(set(tails)) if is_even else tails))} - true
        for split, facts in splits.items():
            write_facts(bench.scratch / f"graph/{split}.txt", [*facts, *(planted if split == "train" else [])])
        bench.train("complex", bench.scratch / "graph")
        audited = bench.plonge("audit", bench.scratch / "run")
        scores: dict[Fact, float] = {
            (own["head"], own["relation"], own["tail"]): own["score"] for own in audited.output
        }
        others = sorted(score for fact, score in scores.items() if fact not in planted)
        auc = statistics.mean(1 - bisect.bisect(others, scores[fact]) / len(others) for fact in planted)
        row(name, f"{auc:.3f}", len(planted & set(list(scores)[:300])), f"{audited.seconds:.0f}")
