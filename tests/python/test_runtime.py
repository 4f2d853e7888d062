"""Devices, reports, threads, Ctrl-C and the end of the process."""

import os
import pydoc
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import abreast as ab
import pytest

once = pytest.mark.skipif(
    os.environ.get("ABREAST_DEVICES", "cpu") != "cpu", reason="runs on the list cpu"
)

# Hours of work, on any device.
ENDLESS = """
    import os, signal, threading, time
    import abreast as ab

    def endless():
        x = ab.linspace(0, 1, 10**7)
        return ab.sin(x[:, None] * x).sum(1)
"""


def listed():
    return [use.device for use in ab.memory_use()]


def test_devices_and_scopes():
    cpu = ab.devices()[0]
    assert (cpu.name, cpu.kind, cpu.unusable) == ("cpu", "cpu", "")
    before = listed()
    with pytest.raises(KeyError), ab.use("emu,emu"):
        {}[tuple(listed())]
    assert listed() == before
    with ab.use("emu,emu"):
        assert listed() == ["emu0", "emu1"]
        with ThreadPoolExecutor(1) as pool:
            assert pool.submit(listed).result() == before
        ab.use("emu")
        assert listed() == ["emu0"]
    assert listed() == before


def test_a_scope_that_was_made_earlier_can_be_entered_again():
    before = listed()
    earlier = ab.use("emu")
    ab.use("emu,emu")
    for _ in range(2):
        with earlier:
            assert listed() == ["emu0"]
        assert listed() == before


def test_the_report_shows_a_fused_split_step_and_a_batch():
    with ab.use("emu:share=1,emu:share=3"):
        x = ab.asarray([[1 + 0j] * 64] * 8)
        out = ab.empty(x.shape, complex)
        with ab.explain() as report:
            y = ab.sqrt(x * x + 3)
            for i in range(8):
                out[i] = ab.fft.fft(x[i])
    steps = report.to_dict()["steps"]
    assert [step["name"] for step in steps] == ["multiply+add+sqrt", "fft"]
    for step in steps:
        assert [(share["name"], share["rows"]) for share in step["devices"]] == [
            ("emu0", 2),
            ("emu1", 6),
        ]
    assert report.to_dict()["bytes_moved"] == x.nbytes
    assert "multiply+add+sqrt" in str(report)
    assert (y.sum(), out[7, 0]) == (1024, 64)


def test_threads_write_their_own_rows():
    x, out = ab.arange(1000.0), ab.zeros((16, 1000))

    def work(row):
        for _ in range(20):
            out[row] += x * row
            assert out[row, 1] > 0 or row == 0

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(work, range(16)))
    assert out[:, 1].tolist() == [20 * row for row in range(16)]


def test_ctrl_c_interrupts_a_wait_in_which_other_threads_run(python):
    # The timer's thread can send the signal only if the wait has let go of the GIL.
    program = """
    before = ab.arange(3) + 1
    result = endless()
    after = before * 2
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    try:
        ab.wait(result)
    except KeyboardInterrupt:
        del result
        print(ab.ones(2).sum(), before, after)
    """
    assert python(ENDLESS + program) == "2.0 [1 2 3] [2 4 6]\n"


def test_interrupted_work_still_gives_its_result(python):
    program = """
    import signal
    import abreast as ab

    def interrupt(*_):
        raise TimeoutError

    x, step = ab.zeros(3_000_000), ab.ones(3_000_000)
    for _ in range(200):
        x[1:] += step[1:]
        x[:-1] += step[1:] + 0 * x[1]
    signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, 0.01)
    try:
        ab.wait()
    except TimeoutError:
        print(x[0], x[1:-1].min(), x.max(), x[-1])
    """
    assert python(program, ABREAST_DEVICES="emu:share=1,cpu:share=1") == "200.0 400.0 400.0 200.0\n"


def test_exit_waits_for_no_unread_work_and_no_daemon_thread(python):
    program = """
    threading.Thread(target=lambda: ab.wait(endless()), daemon=True).start()
    time.sleep(0.2)
    unread = endless()
    print("done")
    """
    assert python(ENDLESS + program) == "done\n"


@once
def test_a_pool_of_forked_processes_takes_and_gives_arrays(python):
    program = """
    import multiprocessing
    import abreast as ab

    def double(x):
        return x * 2

    with multiprocessing.get_context("fork").Pool(2) as pool:
        print(*pool.map(double, [ab.arange(2), ab.ones(10**6).sum()]))
    """
    assert python(program) == "[0 2] 2000000.0\n"


@once
def test_a_small_program_loads_no_gpu_library(python):
    program = """
    import abreast as ab
    print((ab.ones(100) * 2).sum(), "cuda" in open("/proc/self/maps").read())
    """
    assert python(program, ABREAST_DEVICES="") == "200.0 False\n"


def test_every_function_has_a_docstring():
    for module in (ab, ab.fft, ab.linalg):
        for name, function in vars(module).items():
            if hasattr(function, "__nb_signature__") and not name.startswith("_"):
                assert all(doc for _, doc, _ in function.__nb_signature__), name
    assert "Adds neighbours" in pydoc.render_doc(ab.Array)


@once
def test_the_stubs_type_a_program(tmp_path):
    pytest.importorskip("mypy")
    (tmp_path / "program.py").write_text(
        "import abreast as ab\n"
        "x = ab.zeros((2, 3), ab.float32)\n"
        "y: ab.Array = abs(ab.fft.fft2(2 * x[x > 0].reshape(1, -1))).sum(axis=0).astype(ab.bool)\n"
        "with ab.use('cpu'), ab.explain() as report:\n"
        "    ab.wait(x, y)\n"
        "n: int = report.to_dict()['launches'] + x.shape[0]\n"
        "x.sum(axes=0)\n"
    )
    result = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", "program.py"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    errors = [line for line in result.stdout.splitlines() if "error:" in line]
    assert len(errors) == 1, result.stdout
    assert 'Unexpected keyword argument "axes"' in errors[0]
