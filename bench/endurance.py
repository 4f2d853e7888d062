"""A loop of a million turns, whose memory and kernels must stop growing."""

import time
from collections.abc import Iterator
from pathlib import Path

import abreast as ab
import numpy as np
from race import Result

TURNS = 1_000_000


def footprint() -> int:
    """The bytes that the process has in the host's memory, and the most in Abreast's pools."""
    resident = 4096 * int(Path("/proc/self/statm").read_text().split()[1])
    return resident + sum(use.peak for use in ab.memory_use())


def million_turns() -> Iterator[Result]:
    with ab.use("cuda0"):
        yield run_turns()


def run_turns() -> Result:
    """Each turn has another number and another row, and every 16th a pair of FFTs."""
    rows = ab.asarray(np.random.default_rng(0).random((97, 4096)))
    total = ab.zeros(4096)
    start = time.perf_counter()
    marks = []
    ab.reset_peak_memory()
    with ab.explain() as report:
        for turn in range(1, TURNS + 1):
            total = total + rows[turn % 97] * turn
            if turn % 16 == 0:
                total = ab.fft.ifft(ab.fft.fft(total)).real
            if turn in (TURNS // 10, TURNS // 5, TURNS):
                marks.append((report.to_dict()["compiles"], footprint()))
    turns = np.arange(1, TURNS + 1)
    expected = np.bincount(turns % 97, turns) @ np.asarray(rows)
    np.testing.assert_allclose(np.asarray(total), expected, rtol=1e-9)
    (early_compiles, early_bytes), (compiles, last_bytes) = marks[1:]
    return {
        "job": f"{TURNS} turns of total = total + rows[i] * i, with FFTs, explained",
        "seconds": {"Abreast": time.perf_counter() - start},
        "note": f"{early_compiles} kernels compiled in the first fifth; in the rest "
        f"{compiles - early_compiles}, and {(last_bytes - early_bytes) / 2**20:+.1f} MiB",
    }
