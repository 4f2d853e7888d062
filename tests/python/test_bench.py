"""The benchmarks' runner reports what it measured, and refuses a wrong result."""

import importlib
from pathlib import Path

import pytest


@pytest.fixture
def bench(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "bench")
    monkeypatch.setattr("libraries.optional", lambda _: None)
    return importlib.import_module("run")


def test_a_loop_job_gives_a_row(bench):
    job = bench.JOBS["G5"][0]._replace(shapes={"a": (3, 4, 4), "b": (3, 4, 4)})
    result = bench.race(job, on_gpu=False)
    assert set(result["seconds"]) == {"Abreast", "NumPy"}
    result |= {"target": "T", "seconds": {"Abreast": 2e-3, "A": 8e-3, "B": 6e-3}}
    row = "| T | `3 times a @ b, 4x4 float64` | 2 ms | B 6 ms | 3.00x | 10x, missed |"
    assert bench.describe(bench.judged(result)).startswith(row)


def test_a_wrong_result_stops_the_run(bench, monkeypatch):
    monkeypatch.setattr("abreast.log", bench.ab.log2)
    job = bench.JOBS["C2"][0]._replace(shapes={"a": (4, 4), "b": (4, 4)})
    with pytest.raises(RuntimeError, match="the result of Abreast is wrong"):
        bench.race(job, on_gpu=False)
