"""The peers' side of the benchmark. Each function does fixed work and returns its rate or time.

benchmark.py calls them in a fresh process each, so that no peer's threads or memory disturb the next timing.
"""

import gzip
import logging
import os
import subprocess
import time
import warnings
from pathlib import Path
from typing import Any, TypeAlias

# A NumPy array. The peers are imported where they are used, so their types are not at hand here.
Array: TypeAlias = Any

REALS = 200
BATCH = 1024


def quiet() -> None:
    warnings.simplefilter("ignore")
    logging.disable(logging.CRITICAL)


def read_rows(path: Path) -> list[list[str]]:
    """Tab-separated rows of `path`, or of its gzipped twin."""
    packed = path.with_name(path.name + ".gz")
    text = gzip.decompress(packed.read_bytes()).decode() if packed.exists() else path.read_text()
    return [line.split("\t") for line in text.splitlines()]


def numpy_product() -> float:
    """GFLOP/s of the best of several large f32 products."""
    import numpy

    matrix, durations = numpy.ones((3072, 3072), numpy.float32), []
    for _ in range(10):
        began = time.perf_counter()
        matrix @ matrix
        durations.append(time.perf_counter() - began)
    return 2 * len(matrix) ** 3 / min(durations) / 1e9


def tranz(folder: Path, facts: int) -> float:
    """Queries/s of ComplEx. It asks each fact for its tail and for its head."""
    shape = ["--dim", str(REALS // 2), "--batch-size", str(BATCH // 2), "--epochs", "1"]
    command = ["tranz", "train", "--data", str(folder), "--model", "complex", "--output", str(folder / "out"), *shape]
    said = subprocess.run(command, check=True, capture_output=True, text=True).stderr
    return 2 * facts / float(said.split("Training complete in ")[1].split("s")[0])


def gensim_poincare(closure: Path) -> float:
    """Seconds for one epoch over the closure at d=10, with gensim's 10 negatives and no burn-in."""
    from gensim.models.poincare import PoincareModel

    model = PoincareModel([tuple(row) for row in read_rows(closure)], size=10, burn_in=0)
    began = time.perf_counter()
    model.train(epochs=1)
    return time.perf_counter() - began


def pykeen_setup(folder: Path, name: str) -> tuple[Any, Any]:
    import numpy
    from pykeen.models import model_resolver
    from pykeen.triples import TriplesFactory

    facts = TriplesFactory.from_labeled_triples(numpy.array(read_rows(folder / "train.txt")))
    # PyKEEN counts complex numbers.
    size = REALS // 2 if name == "complex" else REALS
    return facts, model_resolver.make(name, triples_factory=facts, embedding_dim=size, loss="nssa", random_seed=0)


def pykeen_training(folder: Path, name: str) -> float:
    """Triples/s with 32 negatives for each, over 40 batches, or 4 of the far slower RESCAL."""
    import torch
    from pykeen.training import SLCWATrainingLoop

    facts, model = pykeen_setup(folder, name)
    chosen = torch.randperm(facts.num_triples)[: BATCH * (4 if name == "rescal" else 40)]
    sample = facts.clone_and_exchange_triples(facts.mapped_triples[chosen])
    trainer = SLCWATrainingLoop(
        model=model,
        triples_factory=sample,
        optimizer="adagrad",
        negative_sampler_kwargs={"num_negs_per_pos": 32},
        automatic_memory_optimization=False,
    )
    began = time.perf_counter()
    trainer.train(sample, num_epochs=1, batch_size=BATCH, use_tqdm=False)
    return len(chosen) / (time.perf_counter() - began)


def pykeen_ranking(folder: Path) -> float:
    """Filtered queries/s of ComplEx against all entities, on 1,024 triples asked both ways."""
    from pykeen.evaluation import RankBasedEvaluator

    facts, model = pykeen_setup(folder, "complex")
    known = facts.mapped_triples
    began = time.perf_counter()
    RankBasedEvaluator().evaluate(
        model, known[:BATCH], additional_filter_triples=[known], batch_size=32, use_tqdm=False
    )
    return 2 * BATCH / (time.perf_counter() - began)


def pykeen_questions(folder: Path, questions: list[list[str]]) -> float:
    """Questions/s of ComplEx by `predict_target` in a loop, each with its best ten tails."""
    from pykeen.predict import predict_target

    facts, model = pykeen_setup(folder, "complex")
    began = time.perf_counter()
    for head, relation in questions:
        predict_target(model, head=head, relation=relation, triples_factory=facts).df.head(10)
    return len(questions) / (time.perf_counter() - began)


def gensim_neighbours(vectors: Path) -> float:
    """Words/s of `most_similar` on every word of a binary file of vectors."""
    from gensim.models import KeyedVectors

    keyed = KeyedVectors.load_word2vec_format(str(vectors), binary=True)
    began = time.perf_counter()
    for word in keyed.index_to_key:
        keyed.most_similar(word)
    return len(keyed) / (time.perf_counter() - began)


def gensim_word2vec(corpus: Path, skipgram: bool, out: Path) -> float:
    """Seconds to count, train and save: d=100, window 5, 5 negatives, 5 epochs, by gensim's fastest path."""
    from gensim.models import Word2Vec

    began = time.perf_counter()
    model = Word2Vec(
        corpus_file=str(corpus), vector_size=100, sg=skipgram, epochs=5, workers=len(os.sched_getaffinity(0))
    )
    model.wv.save_word2vec_format(str(out), binary=True)
    return time.perf_counter() - began


def numpy_cca(folder: Path) -> float:
    """Seconds to read 0.vec, 1.vec and pairs.txt, fit, project both vocabularies, and write them as text."""
    import numpy

    def read(path: Path) -> tuple[dict[str, int], Any]:
        with path.open() as lines:
            next(lines)
            words, rows = zip(*(line.split(" ", 1) for line in lines), strict=True)
        return {word: i for i, word in enumerate(words)}, unit(numpy.loadtxt(rows, dtype=numpy.float32))

    def unit(rows: Array) -> Array:
        return rows / numpy.linalg.norm(rows, axis=1, keepdims=True)

    began = time.perf_counter()
    sides = [read(folder / f"{side}.vec") for side in (0, 1)]
    pairs = [line.split() for line in (folder / "pairs.txt").read_text().splitlines()]
    paired = [rows[[ids[pair[side]] for pair in pairs]].astype(float) for side, (ids, rows) in enumerate(sides)]
    (qx, rx), (qy, ry) = (numpy.linalg.qr(rows - rows.mean(axis=0)) for rows in paired)
    u, correlations, vt = numpy.linalg.svd(qx.T @ qy)
    for side, ((ids, rows), directions) in enumerate(zip(sides, [(rx, u), (ry, vt.T)], strict=True)):
        projected = unit((rows - rows.mean(axis=0)) @ numpy.linalg.solve(*directions).astype(numpy.float32))
        write_vectors(folder / f"{side}.numpy.vec", list(ids), projected)
    numpy.savetxt(folder / "correlations.txt", correlations)
    return time.perf_counter() - began


def write_vectors(path: Path, words: list[str], rows: Array) -> None:
    layout = "%s" + " %.6f" * rows.shape[1] + "\n"
    with path.open("w") as out:
        print(*rows.shape, file=out)
        out.writelines(layout % (word, *row.tolist()) for word, row in zip(words, rows, strict=True))


def make_vocabularies(folder: Path) -> None:
    import numpy

    random, words = numpy.random.default_rng(0), [f"w{i}" for i in range(200_000)]
    first = random.standard_normal((len(words), 300), dtype=numpy.float32)
    second = first @ random.standard_normal((300, 300), dtype=numpy.float32) / 17 + random.permutation(first)
    for side, rows in enumerate((first, second)):
        write_vectors(folder / f"{side}.vec", words, rows)
    (folder / "pairs.txt").write_text("".join(f"{word} {word}\n" for word in words[:20_000]))


def pyrdf2vec(graph: Path) -> float:
    """Seconds for 100 forward walks of 4 hops from each subject, and skip-gram at d=100 for 5 epochs."""
    import rdflib
    from pyrdf2vec import RDF2VecTransformer
    from pyrdf2vec.embedders import Word2Vec
    from pyrdf2vec.graphs import KG, Vertex
    from pyrdf2vec.walkers import RandomWalker

    knowledge, subjects, cores = KG(), set(), len(os.sched_getaffinity(0))
    for s, p, o in rdflib.Graph().parse(data=gzip.decompress(graph.read_bytes()), format="nt"):
        if not isinstance(o, rdflib.Literal):
            head, tail = Vertex(str(s)), Vertex(str(o))
            knowledge.add_walk(head, Vertex(str(p), predicate=True, vprev=head, vnext=tail), tail)
            subjects.add(str(s))
    began = time.perf_counter()
    embedder = Word2Vec(vector_size=100, sg=1, epochs=5, negative=5, workers=cores)
    walker = RandomWalker(4, 100, n_jobs=cores, md5_bytes=None)
    RDF2VecTransformer(embedder, walkers=[walker]).fit_transform(knowledge, sorted(subjects))
    return time.perf_counter() - began
