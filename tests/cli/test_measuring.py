"""abreast bench, and the options of eval that measure."""

import json
import os
import re

import numpy as np
import pytest

QUICK = ["bench", "--longest", "0.001"]
JOBS = [(j, p) for j in ("matmul", "solve", "fft", "elementwise") for p in ("float32", "float64")]


def curves_of(results):
    return {(c["job"], c["precision"], c["device"], c["with_copies"]): c for c in results["curves"]}


@pytest.mark.parametrize("device", ["emu0", "cuda0"])
def test_bench_runs_each_job_on_each_device_and_on_all(abreast, device, request):
    if device == "cuda0":
        request.getfixturevalue("gpu")
    done = abreast.run(*QUICK, "-d", f"cpu,{device.replace('emu0', 'emu')}", "--json")
    curves = curves_of(json.loads(done.stdout))
    entrants = [("cpu", False), (device, False), (device, True), ("all", False)]
    copies = {(job, None, device, False) for job in ("to_device", "to_host")}
    assert set(curves) == {job + entrant for job in JOBS for entrant in entrants} | copies
    assert done.stderr.splitlines()[-1].startswith(f"[34/34] to_host on {device}:")
    for (_, precision, name, with_copies), curve in curves.items():
        for point in curve["points"]:
            assert point["seconds"] > 0
            if name != "all":
                assert point["devices"] == [name]
                assert point["bytes_moved"] == (
                    point["bytes"] if with_copies or not precision else 0
                )


def test_bench_without_a_gpu_writes_one_page_that_needs_nothing_else(abreast):
    done = abreast.run(*QUICK, "--html", "p.html", "--json", "p.json", "-d", "cpu")
    assert "no GPU took part" in done.stdout
    assert sorted(os.listdir(abreast.folder)) == ["p.html", "p.json"]
    results = json.loads((abreast.folder / "p.json").read_text())
    assert set(curves_of(results)) == {(*job, "cpu", False) for job in JOBS}
    page = (abreast.folder / "p.html").read_text()
    assert page.count("<svg") == len(JOBS) + 2
    assert not re.search(r"src=|href=|url\(|<script|\b(nan|inf)\b", page)


def test_bench_stays_within_a_small_memory_and_needs_no_cpu(abreast):
    done = abreast.run("bench", "-d", "emu:memory=1M,emu:memory=2M", "--json", "--longest", "0.02")
    curves = curves_of(json.loads(done.stdout))
    largest = {key: curve["points"][-1]["bytes"] for key, curve in curves.items()}
    assert largest["to_host", None, "emu0", False] == 2**18
    assert largest["to_host", None, "emu1", False] == 2**18
    assert largest["to_host", None, "all", False] == 2 * 2**16
    assert all(curve["wins_from"] is None for curve in curves.values())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["bench", "--html", "no/p.html"], "no/p.html: No such file"),
        (["bench", "--html", "old", "--json", "./old"], "named for two outputs"),
        (["bench", "--html", "old", "--longest", "0"], "positive number of seconds"),
        (["bench", "--html", "old", "-d", "gpu"], "unknown device 'gpu'"),
        (["bench", "--html", "old", "-d", "emu:fail=3"], "fail=3"),
        (["bench", "--html", "old", "-d", "emu:memory=1K"], "out of memory on emu0"),
        (["eval", "1", "--trace", "no/t.json"], "no/t.json: No such file"),
        (["eval", "1", "--trace", "a.npy", "-o", "a.npy"], "named for two outputs"),
    ],
)
def test_bad_requests_name_their_cause_and_leave_files_whole(abreast, arguments, cause):
    (abreast.folder / "old").write_text("kept")
    assert cause in abreast.error(*arguments)
    assert [path.read_text() for path in abreast.folder.iterdir()] == ["kept"]


def test_eval_times_and_traces_a_formula(abreast):
    names = abreast.save(x=np.arange(3.0))
    output = abreast.run("eval", "x*x", *names, "-d", "emu", "--time", "--trace", "t.json").stdout
    assert re.fullmatch(
        r"\[0, 1, 4\]\n.* on emu0, without transfers .* with 24 B moved\)\n", output
    )
    events = json.loads((abreast.folder / "t.json").read_text())["traceEvents"]
    assert [event["name"] for event in events if event.get("cat") == "compute"] == ["multiply"]
