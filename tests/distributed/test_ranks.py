"""Jobs of several ranks, under mpirun."""

import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import h5py
import numpy as np
import pytest

HERE = Path(__file__).parent
ROOT = HERE.parents[1]


@pytest.mark.parametrize(
    ("ranks", "shares", "devices"),
    [(1, "", "cpu"), (2, "", "cpu"), (3, "", "cpu"), (3, "5,0,2", "emu:share=1,cpu:share=2")],
)
def test_joined_ranks_agree_with_one_process(mpirun, ranks, shares, devices):
    command = sys.executable, HERE / "joined.py", shares
    assert mpirun(ranks, *command, ABREAST_DEVICES=devices, ABREAST_POISON="1").stdout == "passed\n"


def test_joined_ranks_on_a_gpu(mpirun, build):
    if "cuda0" not in subprocess.check_output([build / "bin" / "abreast", "devices"], text=True):
        pytest.skip("needs a GPU")
    result = mpirun(2, sys.executable, HERE / "joined.py", ABREAST_DEVICES="cuda0,cpu")
    assert result.stdout == "passed\n"


def test_cpp_and_c_beside_the_programs_own_calls(mpirun, build):
    lines = sorted(mpirun(3, build / "bin" / "joined_cpp").stdout.splitlines())
    assert lines == ["0 of 2: 49995000", "1 of 1: 199990000", "2 of 2: 49995000"]


def test_fortran(mpirun, build):
    assert mpirun(2, build / "bin" / "joined_fortran").stdout == "passed\n" * 2


@pytest.mark.skipif(not shutil.which("mpicxx.mpich"), reason="needs MPICH")
def test_with_mpich(mpirun, build, tmp_path):
    for library in (build / "lib").glob("libabreast.so*"):
        shutil.copy(library, tmp_path)
    source = ROOT / "src" / "distributed" / "mpi" / "transport.cpp"
    flags = ["-std=c++23", "-shared", "-fPIC", f"-I{ROOT}/src", f"-I{ROOT}/include"]
    command = ["mpicxx.mpich", "-cxx=c++", *flags, source, "-o", tmp_path / "libabreast_mpi.so"]
    subprocess.check_call(command)
    preloaded = f"LD_PRELOAD={tmp_path}/libabreast.so"
    program = "env", preloaded, build / "bin" / "abreast", "eval", "sum(arange(10**5))"
    assert mpirun(3, *program, launcher="mpiexec.mpich").stdout == "4999950000\n"


@pytest.fixture
def python(mpirun):
    def run(ranks, program, **options):
        start = "import os, time\nimport abreast as ab\nfrom abreast.distributed import *\n"
        return mpirun(ranks, sys.executable, "-uc", start + textwrap.dedent(program), **options)

    return run


def test_the_manual_prints_what_its_comments_say(python):
    page = (ROOT / "docs" / "distributed.md").read_text()
    program = "".join(re.findall(r"```python\n(.*?)```", page, re.S))
    expected = re.findall(r"^ *print\(.*\) +# (.*)$", program, re.M)
    assert expected
    assert python(2, program).stdout.splitlines() == expected


def test_the_example(mpirun):
    found = mpirun(2, sys.executable, ROOT / "examples" / "coupled_paths.py").stdout
    assert float(found.split()[1][:-1]) == pytest.approx(0.4352, abs=0.003)


def test_shares_follow_speeds_and_memory_falls(python):
    python(
        2,
        """
        slowdown = "13"[int(os.environ["OMPI_COMM_WORLD_RANK"])]
        with ab.use(f"emu:slowdown={slowdown}"), join() as ranks:
            x = ab.random.Generator(1).normal(2**20)
            x.argmax().item()
            rows = [3, 1][ranks.rank] * 2**18
            assert ab.memory_use()[0].peak < 3 * 8 * rows
            assert len(local_rows(x)) == rows
        """,
    )


def test_paths_that_are_not_stored(python):
    python(
        2,
        """
        def final():
            return ab.simulate(lambda x, i, g: x + g.normal(), 0.0, paths=10**6, steps=2, seed=1)

        expected = final()
        total = float(expected.sum())
        with ab.use("emu:memory=8M"), join():
            assert float(final().sum()) == total
            assert ab.estimate(final() ** 2).stderr > 0
            assert ab.memory_use()[0].peak < 10**6
            assert (replicate(final() + ab.zeros(10**6)) == expected).all()
            assert (replicate(ab.zeros(10**6) + final()) == expected).all()
        """,
    )


@pytest.mark.skipif("ABREAST_TEST_EFFORT" not in os.environ, reason="is long")
def test_a_message_of_over_two_gibibytes(python):
    python(
        2,
        """
        own = ab.zeros(2**28 + 5 if os.environ["OMPI_COMM_WORLD_RANK"] == "0" else 0)
        own[-1:] = 7
        with join() as ranks:
            own = from_local(own)
            own = replicate(own)
            assert own[-1] == own.sum() == 7
            assert ranks.rank == 1 or ranks.traffic.bytes > 2**31
        """,
    )


def test_an_error_on_one_rank_is_raised_on_all(python):
    result = python(
        3,
        """
        try:
            with join() as ranks:
                x = ab.ones(10_000)
                if ranks.rank == 1:
                    raise KeyError("my own")
                x.sum()
        except (KeyError, RuntimeError) as error:
            print(f"{error}\\n", end="")
        """,
    )
    assert sorted(result.stdout.splitlines()) == ["'my own'", *["rank 1: KeyError('my own')"] * 2]


def test_the_ranks_go_on_after_an_error_of_one(python):
    python(
        2,
        """
        import pytest

        with join() as ranks:
            with pytest.raises(ValueError, match="no axes"):
                from_local([1.0] if ranks.rank else 1.0)
            with pytest.raises(ValueError, match="joined already"):
                join()
            x = ab.ones(5000)
            assert x.sum() == 5000
        with pytest.raises(ValueError, match="join has ended"):
            x.sum()
        """,
    )


@pytest.mark.parametrize(
    ("second_rank", "message"),
    [
        ("x.max()", "rank 0 is in sum of (8192,), and rank 1 in maximum of (8192,)"),
        ("(x := x[1:])", "rank 1 in sum of (8191,) at 1"),
        ("break", "rank 0 is in sum of (8192,), and rank 1 in the end of its join"),
        (
            "time.sleep(100)",
            "rank 0 has waited 2 s in sum of (8192,) for ranks that have not called",
        ),
        ("time.sleep(0.5); os.kill(os.getpid(), 9)", "while it waited for the others in sum"),
    ],
)
def test_a_rank_that_goes_astray_ends_the_job(python, second_rank, message):
    program = f"""
        with join(share=1) as ranks:
            x = ab.ones(8192)
            for _ in range(1):
                if ranks.rank == 1:
                    {second_rank}
                x.sum()
    """
    timeout = "2" if "100" in second_rank else "100"
    result = python(
        2, program, fails=True, ABREAST_MPI_TIMEOUT=timeout, OMPI_MCA_odls_base_sigkill_timeout="1"
    )
    assert message in result.stderr


@pytest.mark.parametrize(("stream", "notes"), [("0", 1), ("rank", 0)])
def test_ranks_that_have_not_joined(python, stream, notes):
    result = python(
        3,
        f"""
        from mpi4py.MPI import COMM_WORLD as world

        rank = world.rank
        for seed in range(3):
            how = dict(paths=1, steps=1, seed=seed, stream={stream})
            x = ab.simulate(lambda x, i, rng: rng.normal(), 0.0, **how)[0]
            y = ab.random.Generator(seed, stream={stream}).normal()
            drawn = world.allgather(float(x)) + world.allgather(float(y))
            assert len(set(drawn)) == {2 if notes else 6}
        threads = max(len(os.sched_getaffinity(0)) // 3, 1)
        assert int(ab.devices()[0].model.split()[0]) <= threads
        """,
    )
    assert result.stderr.count("draws the same random numbers") == notes


@pytest.fixture
def abreast(mpirun, build):
    return lambda ranks, *words, **options: mpirun(
        ranks, build / "bin" / "abreast", *words, **options
    )


def test_eval(abreast, tmp_path):
    x = np.random.default_rng(1).normal(size=(9, 32, 32))
    np.save(tmp_path / "x.npy", x.astype(">f8"))
    abreast(3, "eval", "abs(fft2(x))**2 - mean(x)", "x=x.npy", "-o", "out.npy", "--time")
    np.testing.assert_allclose(np.load(tmp_path / "out.npy"), abs(np.fft.fft2(x)) ** 2 - x.mean())
    assert abreast(2, "eval", "x", "x=x.npy").stdout == abreast(1, "eval", "x", "x=x.npy").stdout
    assert abreast(2, "eval", "1+1", "--alone").stdout == "2\n2\n"
    assert abreast(2, "eval", "x", "x=no.npy", fails=True).stderr.count("cannot read no.npy") == 1


@pytest.mark.parametrize("start", ["fcc:11", "plummer:5000", "dam-break:24"])
def test_particles_resume_on_other_ranks(abreast, tmp_path, start):
    def run(ranks, folder, steps, source=start):
        options = ["--method", "all-pairs"] if "plummer" in start else []
        words = "particles", source, "--steps", str(steps), "--every", "2", *options, "-o", folder
        return abreast(ranks, *words).stdout

    run(1, "one", 2)
    run(1, "one", 4)
    run(3, "many", 2)
    assert run(2, "many", 4).count("Resuming from the checkpoint of step 2") == 1
    assert sorted(os.listdir(tmp_path / "one")) == sorted(os.listdir(tmp_path / "many"))
    for first in (tmp_path / "one").glob("snapshot_00000000.[xp]*"):
        if first.suffix == ".xyz" or "plummer" in start:
            assert first.read_bytes() == (tmp_path / "many" / first.name).read_bytes()
    one, many = (h5py.File(tmp_path / f / "snapshot_00000004.hdf5") for f in ("one", "many"))
    (group,) = (name for name in one if name.startswith("PartType"))
    for name, values in one[group].items():
        np.testing.assert_allclose(many[group][name], values, rtol=1e-9, atol=1e-9)
    if "dam" not in start:
        again = [run(n, f"again{n}", 0, "one/snapshot_00000004.hdf5") for n in (1, 2)]
        assert again[0] == again[1]
