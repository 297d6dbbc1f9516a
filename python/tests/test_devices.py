"""Listing, choosing and checking devices."""

import plonge
import pytest


def test_each_listed_cpu_can_be_chosen_and_a_missing_card_cannot() -> None:
    listed = plonge.devices()
    assert listed["device"].tolist()[:2] == ["flex", "ndarray"]
    for device in listed["device"][:2]:
        model = plonge.train("poincare", "sample:animals", epochs=1, device=device, progress=False)
        assert model.metrics["device"].startswith(device)
    with pytest.raises(plonge.RefusedError):
        plonge.train("poincare", "sample:animals", device=f"wgpu:{len(listed)}", progress=False)
    with pytest.raises(plonge.UsageError, match="wgpu:1"):
        plonge.bench("cuda")


def test_bench_compares_the_two_cpu_backends() -> None:
    table = plonge.bench("ndarray", quick=True, threads=1, progress=False)
    assert len(table) == 10
    assert table["loss_gap"].max() < 1e-4
    assert table.attrs["threads"] == 1
