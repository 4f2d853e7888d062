"""The user's own code as a step, and what becomes of a GPU that it breaks."""

import gc
import os
import subprocess
import sys
import weakref
from pathlib import Path

import abreast as ab
import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
DEVICES = os.environ.get("ABREAST_DEVICES", "")
needs_gpu = pytest.mark.skipif("cuda" not in DEVICES, reason="needs a GPU")
on_plain_gpu = pytest.mark.skipif(DEVICES != "cuda0", reason="runs once, on cuda0")

SPREAD = """
extern "C" __global__ void spread(long long offset, long long count, const double* x,
                                  const double* table, float scale, double* y, double* total) {
  const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
  if (i >= count) return;
  y[i] = scale * (x[i + 2] - x[i]) + table[(offset + i) % 3];
  atomicAdd(total, y[i]);
}"""


def spread(piece, x, table, scale, y, total):
    assert not x.flags.writeable
    assert scale.dtype == np.float32
    y[:] = scale * (x[2:] - x[:-2]) + table[(piece.offset + np.arange(piece.count)) % 3]
    total += y.sum()


@pytest.mark.parametrize("count", [1, 5, 100_003])
def test_each_declaration(count):
    kernel = ab.CustomKernel("spread", cpu=spread, cuda=SPREAD)
    x, table = np.arange(count + 2.0) ** 2, np.array([10.0, 20, 30])
    y, total = ab.empty(count), ab.ones(())
    kernel(
        ab.reads(x, halo=1),
        ab.reads_all(table),
        np.float32(0.5),
        ab.writes(y),
        ab.accumulates(total),
    )
    expected = 0.5 * (x[2:] - x[:-2]) + np.resize(table, count)
    assert np.array_equal(y, expected)
    assert total == expected.sum() + 1


def test_state_is_made_once_for_each_device():
    states = []

    def setup(site):
        states.append({"device": site.device, "rows": []})
        return states[-1]

    def note(piece, x):
        assert piece.state["device"] == piece.device
        piece.state["rows"] += range(piece.offset, piece.offset + piece.count)

    kernel = ab.CustomKernel("note", cpu=note, launch=note, setup=setup, threaded=False)
    for _ in range(2):
        kernel(ab.updates(ab.zeros(60)))
    assert len({state["device"] for state in states}) == len(states)
    assert sorted(row for state in states for row in state["rows"]) == sorted([*range(60)] * 2)


def test_an_exception_reaches_the_caller_and_marks_the_result():
    def fail(piece, x):
        raise KeyError("mine")

    x = ab.zeros(100)
    with pytest.raises(KeyError, match="mine"):
        ab.CustomKernel("fail", cpu=fail, launch=fail)(ab.writes(x))
    for _ in range(2):
        with pytest.raises(RuntimeError, match="KeyError"):
            x.tolist()


def test_a_kernel_in_a_cycle_is_collected():
    class Solver:
        def __init__(self):
            self.kernel = ab.CustomKernel(
                "k", cpu=self.step, launch=self.step, setup=lambda _: self
            )

        def step(self, piece, x):
            assert piece.state is self

    solver = Solver()
    solver.kernel(ab.updates(ab.zeros(10)))
    watched = weakref.ref(solver)
    del solver
    gc.collect()
    assert watched() is None


def test_an_exception_marks_every_result_beside_shared_memory():
    def fail(*_):
        raise KeyError("mine")

    y = ab.zeros((8, 2))
    with pytest.raises(KeyError):
        ab.CustomKernel("fail", cpu=fail, launch=fail)(
            ab.updates(ab.from_dlpack(np.zeros(8))), ab.writes(y[:, 0])
        )
    with pytest.raises(RuntimeError, match="KeyError"):
        y.tolist()


def test_ctrl_c_waits_for_the_callbacks(python):
    program = """
        import signal, abreast as ab
        def step(piece, x):
            signal.raise_signal(signal.SIGINT)
            x += 1
        x = ab.zeros(3)
        try:
            ab.CustomKernel("step", cpu=step, threaded=False)(ab.updates(x))
        except KeyboardInterrupt:
            print(x.tolist())
    """
    assert python(program, ABREAST_DEVICES="cpu") == "[1.0, 1.0, 1.0]\n"


def test_a_repeatable_run_adds_streamed_sums_in_order(python):
    program = """
        import numpy as np, abreast as ab
        x = ab.asarray(np.random.default_rng(0).standard_normal((1024, 1024), np.float32))
        kernel = ab.CustomKernel("add", cpu=lambda piece, x, s: np.add(s, x.sum(axis=0), out=s))
        sums = [ab.zeros(1024, ab.float32) for _ in range(6)]
        for s in sums:
            kernel(ab.reads(x), ab.accumulates(s))
        print(len({tuple(s.tolist()) for s in sums}))
    """
    assert python(program, ABREAST_DEVICES="emu:memory=2M", ABREAST_REPEATABLE="1") == "1\n"


def test_mistakes_are_named():
    x = ab.zeros(4)
    kernel = ab.CustomKernel("k", cpu=lambda *_: float(x.sum()), launch=lambda *_: x.tolist())
    with pytest.raises(TypeError, match="argument 0 is an array: declare it"):
        kernel(x)
    with pytest.raises(ValueError, match="callback cannot use Abreast"):
        kernel(ab.writes(ab.zeros(4)))


def test_forks_and_exits_while_another_thread_calls_back(python):
    program = """
        import os, threading, time, abreast as ab
        kernel = ab.CustomKernel("nap", cpu=lambda piece, x: time.sleep(0.002))
        def busy():
            x = ab.zeros(100)
            while True:
                kernel(ab.updates(x))
        threading.Thread(target=busy, daemon=True).start()
        for _ in range(5):
            time.sleep(0.01)
            if os.fork() == 0:
                kernel(ab.updates(ab.zeros(100)))
                os._exit(0)
            print(os.wait()[1], end="")
    """
    assert python(program, ABREAST_DEVICES="cpu") == "00000"


@pytest.mark.parametrize("name", ["heat", "nbody"])
def test_the_examples_check_their_own_results(name):
    subprocess.run([sys.executable, ROOT / "examples" / f"{name}.py"], check=True)
    subprocess.run(
        [Path(os.environ.get("ABREAST_BUILD", ROOT / "build")) / "bin" / f"example_{name}"],
        check=True,
    )


@needs_gpu
def test_cupy_launches_in_our_stream():
    cupy = pytest.importorskip("cupy")

    def launch(piece, x, y):
        with cupy.cuda.Stream.from_external(piece):
            cupy.multiply(cupy.asarray(x), 3, out=cupy.asarray(y))

    x, y = ab.arange(10.0**6), ab.empty(10**6)
    ab.CustomKernel("triple", launch=launch)(ab.reads(x), ab.writes(y))
    assert (y == 3 * x).all()


@on_plain_gpu
def test_a_gpu_that_fails_is_dropped():
    program = """if True:
        import numpy as np, abreast as ab
        ab.use("cuda0")
        lost, kept = ab.arange(10**6), ab.asarray(np.arange(10**6))
        ab.wait(lost, kept + 1)
        ab.use("cuda0:share=1,cpu:share=1")
        source = 'extern "C" __global__ void k(long long, long long, double*) { __trap(); }'
        ab.CustomKernel("k", cuda=source)(ab.writes(result := ab.empty(10)))
        for action in ab.wait, result.tolist, lost.tolist, lambda: int(lost.sum()):
            try:
                action()
            except RuntimeError as error:
                print("has failed" in str(error))
        print(int(kept.sum()), bool(ab.devices()[1].unusable))
    """
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.stdout.split() == ["True"] * 4 + ["499999500000", "True"], result.stderr
    assert result.stderr.count("cuda0 has failed") == 1
    assert result.returncode == 0


@on_plain_gpu
def test_the_default_list_starts_the_gpu_when_it_pays(python):
    program = """
        import time, numpy as np, abreast as ab
        x = ab.asarray(np.ones(10**6))
        def devices():
            with ab.explain() as report:
                ab.wait(ab.sin(x))
            return [share["name"] for share in report.to_dict()["steps"][0]["devices"]]
        print(devices())
        start = time.monotonic()
        while devices() != ["cuda0"] and time.monotonic() < start + {}:
            pass
        print(devices())
    """
    assert python(program.format(60), ABREAST_DEVICES="") == "['cpu']\n['cuda0']\n"
    for seconds in (0.4, 0.6):  # it ends while the GPU starts
        python(program.format(seconds), ABREAST_DEVICES="")


@on_plain_gpu
def test_emulated_float64_products_keep_their_bound(python):
    program = """
        import numpy as np, abreast as ab
        rng = np.random.default_rng(0)
        for spread in 0, 3, 40:
            shape = 2, 384, 384
            a, b = rng.standard_normal(shape) * 10 ** rng.uniform(-spread, spread, shape)
            exact = a.astype(np.longdouble) @ b
            error = abs(np.array(ab.asarray(a) @ b) - exact) / (abs(a) @ abs(b))
            assert error.max() < 386 * 2.0**-52, error.max()
            print(float(error.max()))
        a[0, 0], a[1, 1] = np.inf, np.nan
        c = np.array(ab.asarray(a) @ b)
        assert np.isinf(c[0]).all() and np.isnan(c[1]).all() and np.isfinite(c[2:]).all()
    """
    emulated, native = (python(program, ABREAST_EMULATE_FP64=flag) for flag in "10")
    print(emulated, native)
    assert emulated != native, "cuBLAS has not emulated"
