"""Hand-tuned PyTorch loops that do the work of plonge's steps, on any device. Each returns examples a second.

They draw their ids at random on the device, so they pay nothing for reading or sampling.
"""

import statistics
import time
from collections.abc import Callable
from typing import Any, TypeAlias

# PyTorch is imported where it is used, so its types are not at hand here.
Tensor: TypeAlias = Any

# A GPU is waited for only after this many steps.
STEPS_AT_A_TIME = 20


def accelerator() -> str | None:
    import torch

    return str(torch.accelerator.current_accelerator()) if torch.accelerator.is_available() else None


def steps_per_second(step: Callable[[], None], device: str) -> float:
    """From the median of the later half of the rounds, so that starting up is left out."""
    import torch

    on_cpu = device == "cpu"
    count = 1 if on_cpu else STEPS_AT_A_TIME
    durations: list[float] = []
    while len(durations) < 4 or sum(durations[1:]) < (6 if on_cpu else 0.7):
        began = time.perf_counter()
        for _ in range(count):
            step()
        if not on_cpu:
            torch.accelerator.synchronize()
        durations.append(time.perf_counter() - began)
    return count / statistics.median(durations[len(durations) // 2 :])


def fastest(make_step: Callable[[bool], Callable[[], None]], device: str) -> float:
    """Steps a second with sparse gradients or with dense ones. On a GPU, dense ones can be faster."""
    import torch

    torch.set_default_device(device)
    return max(steps_per_second(make_step(sparse), device) for sparse in ([True] if device == "cpu" else [True, False]))


def complex_n3(entities: int, relations: int, reals: int, batch: int, negatives: int | None, device: str) -> float:
    """ComplEx with N3, Adagrad and shared negatives; None scores all entities."""
    import torch
    from torch.nn.functional import cross_entropy, embedding

    def make_step(sparse: bool) -> Callable[[], None]:
        sparse = sparse and negatives is not None
        entity_table = (0.05 * torch.randn(entities, reals)).requires_grad_()
        relation_table = (0.05 * torch.randn(2 * relations, reals)).requires_grad_()
        adagrad = torch.optim.Adagrad([entity_table, relation_table], lr=0.1)
        first_column = torch.zeros(batch, dtype=torch.long)

        def step() -> None:
            answers = torch.randint(entities, (batch,))
            h = embedding(torch.randint(entities, (batch,)), entity_table, sparse=sparse)
            r = embedding(torch.randint(2 * relations, (batch,)), relation_table, sparse=sparse)
            t = embedding(answers, entity_table, sparse=sparse)
            (h_re, h_im), (r_re, r_im) = h.chunk(2, dim=1), r.chunk(2, dim=1)
            queries = torch.cat((h_re * r_re - h_im * r_im, h_re * r_im + h_im * r_re), dim=1)
            if negatives is None:
                fit = cross_entropy(queries @ entity_table.T, answers)
            else:
                drawn = embedding(torch.randint(entities, (negatives,)), entity_table, sparse=sparse)
                positives = (queries * t).sum(dim=1, keepdim=True)
                fit = cross_entropy(torch.cat((positives, queries @ drawn.T), dim=1), first_column)
            squared_moduli = [factor.square().view(batch, 2, reals // 2).sum(dim=1) for factor in (h, r, t)]
            cubes = sum((square * square.sqrt()).sum() for square in squared_moduli)
            adagrad.zero_grad()
            torch.autograd.backward(fit + 0.05 * cubes / batch)
            adagrad.step()

        return step

    return batch * fastest(make_step, device)


def skipgram(words: int, reals: int, batch: int, device: str) -> float:
    """Each token meets 6 neighbours, the mean of a window of 5, and 5 negatives. Tokens follow Zipf's law."""
    import torch
    from torch.nn.functional import embedding, logsigmoid

    def make_step(sparse: bool) -> Callable[[], None]:
        inputs, outputs = ((0.01 * torch.randn(words, reals)).requires_grad_() for _ in range(2))
        sgd = torch.optim.SGD([inputs, outputs], lr=0.001)
        signs = torch.tensor([1.0] * 6 + [-1.0] * 5).view(1, 11, 1)

        def step() -> None:
            tokens = (words ** torch.rand(batch, 12)).long() - 1
            centres = embedding(tokens[:, 0], inputs, sparse=sparse)
            others = embedding(tokens[:, 1:], outputs, sparse=sparse)
            sgd.zero_grad()
            torch.autograd.backward(-logsigmoid(signs * torch.bmm(others, centres.unsqueeze(2))).sum())
            sgd.step()

        return step

    return batch * fastest(make_step, device)


def poincare(nodes: int, reals: int, batch: int, device: str) -> float:
    """Riemannian SGD in f32. Each node meets 9 ancestors, as among WordNet's nouns, and 128 shared negatives."""
    import torch
    from torch.nn.functional import softplus

    torch.set_default_device(device)
    points = 0.01 * torch.randn(nodes, reals)

    def room(x: Tensor) -> Tensor:
        return 1 - x.square().sum(-1)

    def distance(u: Tensor, v: Tensor) -> Tensor:
        return torch.acosh(1 + 1e-6 + 2 * (u - v).square().sum(-1) / (room(u) * room(v)))

    def step() -> None:
        ids = torch.randint(nodes, (10 * batch + 128,))
        rows = points[ids].requires_grad_()
        children, ancestors, negatives = rows.split([batch, 9 * batch, 128])
        linked = distance(children.unsqueeze(1), ancestors.view(batch, 9, reals))
        unlinked = distance(children.unsqueeze(1), negatives.unsqueeze(0))
        softplus(linked + torch.logsumexp(-unlinked, 1, keepdim=True)).sum().backward()
        with torch.no_grad():
            points.index_add_(0, ids, rows.grad * room(rows).square().unsqueeze(1), alpha=-0.001)
            points[ids] = torch.renorm(points[ids], 2, 0, 1 - 1e-5)

    return batch * steps_per_second(step, device)


def encoder(device: str) -> float:
    """Forward and backward: 2 layers, width 128, 4 heads, 12 cells, batches of 256, dropout 0.1."""
    import torch

    torch.set_default_device(device)
    block = torch.nn.TransformerEncoderLayer(128, 4, 512, dropout=0.1, activation="gelu", batch_first=True)
    layers, cells = torch.nn.TransformerEncoder(block, 2), torch.randn(256, 12, 128)
    return 256 * steps_per_second(lambda: layers(cells).square().mean().backward(), device)
