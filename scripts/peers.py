"""The peers' side of the benchmark. Each function does fixed work and returns its rate or time.

benchmark.py calls them in a fresh process each, so that no peer's threads or memory disturb the next timing.
"""

import gzip
import logging
import statistics
import time
import warnings
from pathlib import Path
from typing import Any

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


def torch_complex(entities: int, relations: int, negatives: int | None) -> float:
    """Queries/s of ComplEx-N3 with Adagrad, shared negatives and sparse gradients; None scores all entities."""
    import torch
    from torch.nn.functional import cross_entropy, embedding

    sparse = negatives is not None
    entity_table = (0.05 * torch.randn(entities, REALS)).requires_grad_()
    relation_table = (0.05 * torch.randn(2 * relations, REALS)).requires_grad_()
    adagrad = torch.optim.Adagrad([entity_table, relation_table], lr=0.1)
    first_column = torch.zeros(BATCH, dtype=torch.long)
    durations: list[float] = []
    while sum(durations) < 6:
        began = time.perf_counter()
        answers = torch.randint(entities, (BATCH,))
        h = embedding(torch.randint(entities, (BATCH,)), entity_table, sparse=sparse)
        r = embedding(torch.randint(2 * relations, (BATCH,)), relation_table, sparse=sparse)
        t = embedding(answers, entity_table, sparse=sparse)
        (h_re, h_im), (r_re, r_im) = h.chunk(2, dim=1), r.chunk(2, dim=1)
        queries = torch.cat((h_re * r_re - h_im * r_im, h_re * r_im + h_im * r_re), dim=1)
        if negatives is None:
            fit = cross_entropy(queries @ entity_table.T, answers)
        else:
            rivals = embedding(torch.randint(entities, (negatives,)), entity_table, sparse=True)
            positives = (queries * t).sum(dim=1, keepdim=True)
            fit = cross_entropy(torch.cat((positives, queries @ rivals.T), dim=1), first_column)
        squared_moduli = [factor.square().view(BATCH, 2, REALS // 2).sum(dim=1) for factor in (h, r, t)]
        cubes = sum((square * square.sqrt()).sum() for square in squared_moduli)
        adagrad.zero_grad()
        (fit + 0.05 * cubes / BATCH).backward()
        adagrad.step()
        durations.append(time.perf_counter() - began)
    return BATCH / statistics.median(durations[len(durations) // 2 :])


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
