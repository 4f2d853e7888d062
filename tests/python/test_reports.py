"""timeit, and the report's steps and trace."""

import itertools
import json
import operator
import os
import time
from concurrent.futures import ThreadPoolExecutor

import abreast as ab
import numpy as np
import pytest

PAUSE = 0.004


def slow_call():
    """Records a step that takes at least PAUSE when it runs, which it does only on demand."""
    x = ab.zeros(1)
    ab.CustomKernel("pause", cpu=lambda *_: time.sleep(PAUSE))(ab.updates(x))
    return x


@pytest.mark.parametrize(
    "function",
    [
        slow_call,
        lambda: slow_call() is None,
        lambda: (slow_call() for _ in range(1)),
        lambda: map(operator.methodcaller("__call__"), [slow_call]),
    ],
    ids=["returned", "dropped", "generator", "map"],
)
def test_timeit_is_not_fooled_by_laziness(function):
    with ab.use("cpu"):
        timing = ab.timeit(function, runs=3)
    assert PAUSE <= timing.least <= timing.median <= timing.most
    assert timing.first >= PAUSE
    assert (timing.runs, timing.devices) == (3, ["cpu"])


def test_timeit_waits_for_results_that_another_thread_has_recorded():
    with ThreadPoolExecutor(1, initializer=ab.use, initargs=["cpu"]) as pool:
        timing = ab.timeit(lambda: {"deep": [(pool.submit(slow_call).result(),)]}, runs=2)
    assert timing.least >= PAUSE


def test_timeit_leaves_out_earlier_work_and_tells_of_transfers():
    data = np.ones(1024)
    with ab.use("emu"):
        x = ab.asarray(data)
        earlier = ab.asarray(np.ones(4096)) + 1
        kept = ab.timeit(lambda: x * 2, seconds=0)
        moved = ab.timeit(lambda: np.asarray(ab.asarray(data) * 2), seconds=0)
    assert earlier[0] == 2
    assert (kept.first_bytes_moved, kept.bytes_moved, kept.includes_transfers) == (8192, 0, False)
    assert (moved.bytes_moved, moved.includes_transfers) == (2 * 8192, True)
    assert "on emu0, without transfers" in str(kept)
    assert "on emu0, with 16.0 KiB of transfers" in str(moved)


def test_timeit_raises_what_goes_wrong():
    with pytest.raises(IndexError, match="index 9"):
        ab.timeit(lambda: ab.ones(5)[ab.asarray([9])] is None)
    with pytest.raises(ZeroDivisionError):
        ab.timeit(lambda: 1 / 0)
    for options in ({"runs": 0}, {"seconds": -1}, {"seconds": float("nan")}):
        with pytest.raises(ValueError, match="timeit"):
            ab.timeit(list, **options)
    looped = []
    looped.append(looped)
    assert ab.timeit(lambda: looped, runs=1).devices == []


@pytest.mark.skipif(os.environ.get("ABREAST_DEVICES") != "cuda0", reason="needs the list cuda0")
def test_timeit_waits_for_the_arrays_of_other_libraries():
    cupy = pytest.importorskip("cupy")
    a = cupy.ones((4096, 4096))
    ab.timeit(lambda: a @ a, runs=3)
    assert cupy.cuda.get_current_stream().done


def test_a_long_loop_is_added_up():
    x = ab.ones(64)
    ab.wait(x)
    with ab.explain() as report:
        for _ in range(5000):
            ab.wait(x + 1)
    summary = report.to_dict()
    steps = summary["steps"]
    assert {step["name"] for step in steps} == {"add"}
    assert len(steps) < 8
    assert sum(step["runs"] for step in steps) == 5000
    assert summary["launches"] == sum(step["runs"] * len(step["devices"]) for step in steps)
    assert all(step["seconds"] > 0 and step["timed_runs"] > 0 for step in steps)


def test_a_report_ends_with_its_block():
    with ab.explain() as report:
        ab.wait(ab.ones(4))
        with pytest.raises(RuntimeError, match="already"), report:
            pass
    before = report.to_dict()
    ab.wait(ab.ones(4))
    after = report.to_dict()
    assert (after["launches"], after["seconds"]) == (before["launches"], before["seconds"])


def test_reports_may_end_in_any_order():
    def work(count):
        for _ in range(count):
            ab.wait(ab.ones(1))

    first, second = ab.explain().__enter__(), ab.explain().__enter__()
    work(1)
    first.__exit__(None, None, None)
    work(2)
    with ThreadPoolExecutor(1) as pool:
        abandoned = pool.submit(lambda: ab.explain().__enter__()).result()
    del abandoned
    work(4)
    second.__exit__(None, None, None)
    work(8)
    runs = [sum(step["runs"] for step in own.to_dict()["steps"]) for own in (first, second)]
    assert runs == [1, 7]


def test_each_call_of_a_kernel_on_the_cpu_is_timed():
    calls = itertools.count(1)
    kernel = ab.CustomKernel("fits", cpu=lambda *_: next(calls) % 50 or time.sleep(10 * PAUSE))
    x = ab.zeros(1)
    with ab.use("cpu"), ab.explain() as report:
        for _ in range(300):
            kernel(ab.updates(x))
    summary = report.to_dict()
    assert sum(step["seconds"] for step in summary["steps"]) > 60 * PAUSE
    assert not summary["findings"]


def test_the_trace_has_each_launch_in_its_devices_order(tmp_path):
    x = ab.asarray(np.ones((64, 1000)))
    name = 'a "name", \\ with \N{GREEK SMALL LETTER MU}'
    with ab.explain() as report:
        for _ in range(50):
            ab.wait(x := ab.sqrt(x))
        with ab.use("cpu"):
            ab.CustomKernel(name, cpu=lambda *_: None)(ab.updates(x))
    report.save_trace(tmp_path / "trace.json")
    summary = report.to_dict()
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    tracks = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    slices = [event for event in events if event["ph"] == "X"]
    names = [event["name"] for event in slices if event["cat"] == "compute"]
    assert (len(names), set(names)) == (summary["launches"], {"sqrt", name})
    assert set(tracks.values()) == {d["name"] for s in summary["steps"] for d in s["devices"]}
    for track in tracks:
        for a, b in itertools.pairwise(event for event in slices if event["tid"] == track):
            assert 0 <= a["ts"] < a["ts"] + a["dur"] < b["ts"]
    with pytest.raises(OSError, match="missing"):
        report.save_trace(tmp_path / "missing" / "trace.json")


def test_a_whole_program_is_reported_at_exit(python, tmp_path):
    trace = tmp_path / "trace.json"
    python("import abreast as ab; print(ab.sqrt(ab.arange(9.0)))", ABREAST_TRACE=str(trace))
    events = json.loads(trace.read_text())["traceEvents"]
    assert any(event["name"].endswith("sqrt") and event["dur"] > 0 for event in events)
