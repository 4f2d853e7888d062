"""Memory that NumPy, PyTorch, CuPy or JAX can reach too."""

import gc
import importlib.util
import os
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import abreast as ab
import numpy as np
import pytest

needs_gpu = pytest.mark.skipif(
    os.environ.get("ABREAST_DEVICES") != "cuda0", reason="needs the list cuda0"
)


def test_import_copies_by_default():
    values = np.arange(3.0)
    doubled = ab.asarray(values) * 2
    added = ab.zeros(3) + values
    values[:] = -1
    assert (doubled.tolist(), added.tolist()) == ([0, 2, 4], [0, 1, 2])


@pytest.mark.parametrize("share", [ab.from_dlpack, lambda a: ab.asarray(a, copy=False)])
def test_a_shared_import_sees_writes_both_ways_and_keeps_its_owner(share):
    values = np.arange(6.0)
    owner = weakref.ref(values)
    x = share(values[::-2])
    before = x + 0
    values[5] = 50
    x += 1
    assert (values.tolist(), before.tolist()) == ([0, 2, 2, 4, 4, 51], [5, 3, 1])
    del values
    assert x.tolist() == [51, 4, 2]
    del x
    assert owner() is None


@pytest.mark.parametrize("share", [np.from_dlpack, np.asarray])
def test_an_export_sees_writes_both_ways_and_outlives_the_array(share):
    x = ab.arange(6.0).reshape(2, 3) * 1
    view = share(x.T)
    view[0, 1] = 30
    x += 1
    assert view.tolist() == [[1, 31], [2, 5], [3, 6]]
    del x
    gc.collect()
    ab.wait(ab.zeros(6))
    assert view.sum() == 48


def test_a_thread_leaves_alone_what_numpy_writes_between_its_elements():
    x = ab.zeros((1000, 2))
    view = np.asarray(x)

    def work():
        for _ in range(300):
            x[:, 0] += 1

    thread = threading.Thread(target=work)
    thread.start()
    turns = 0
    while thread.is_alive():
        view[:, 1] += 1
        turns += 1
    assert np.unique(view, axis=0).tolist() == [[300, turns]]


def test_threads_that_share_their_own_columns_now_and_then_lose_no_write():
    x = ab.zeros((100, 4))

    def work(column):
        for _ in range(300):
            for _ in range(3):
                x[:, column] += 1
            np.asarray(x[:, column])[:] += 1

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert np.unique(x).tolist() == [1200]


def test_a_broadcast_of_shared_memory_is_still_fused_and_keeps_its_values():
    with ab.use("cpu"):
        x = ab.ones(3000)
        view = np.asarray(x)
        ab.reset_peak_memory()
        before = ab.memory_use()[0].in_use
        total = (x[:, None] + x).sum()
        view[:] = 5
        assert total == 2 * 3000**2
        assert ab.memory_use()[0].peak - before < 10 * x.nbytes


def test_read_only_memory_stays_so():
    values = np.arange(3)
    values.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        ab.from_dlpack(values)[0] = 1
    repeated = ab.broadcast_to(ab.ones(1), 3)
    assert not np.asarray(repeated).flags.writeable
    assert not np.from_dlpack(repeated).flags.writeable
    with pytest.raises(BufferError, match="needs a copy"):
        repeated.__dlpack__(copy=False)


def test_a_copy_is_refused_or_made_as_asked():
    with pytest.raises(ValueError, match="copy"):
        ab.asarray([1, 2], copy=False)
    with pytest.raises(ValueError, match="copy"):
        ab.asarray(ab.ones(1), ab.int8, copy=False)
    values, x = np.ones(2), ab.ones(2)
    ab.from_dlpack(values, copy=True)[0] = 5
    np.from_dlpack(x, copy=True)[0] = 5
    assert values.tolist() == x.tolist() == [1, 1]


LIBRARIES = {
    "torch": ("import torch as xp", "xp.arange(6, device='cuda').double()", True),
    "cupy": ("import cupy as xp", "xp.arange(6.0)", True),
    "jax": ("import jax.numpy as xp", "xp.arange(6.0)", False),
}


@needs_gpu
@pytest.mark.parametrize("ours_first", [True, False])
@pytest.mark.parametrize("name", LIBRARIES)
def test_beside_another_gpu_library(python, name, ours_first):
    if importlib.util.find_spec(name) is None:
        pytest.skip(f"needs {name}")
    load, make, writable = LIBRARIES[name]
    work = "m = {0}.eye(64); assert {0}.fft.fft2({0}.linalg.solve(m, m @ m)).real[0, 0] == 64"
    ours = "import abreast as ab; " + work.format("ab")
    theirs = f"{load}; " + work.format("xp").replace(
        "eye(64)", "eye(64, device='cuda')" if name == "torch" else "eye(64)"
    )
    python(
        f"""
        {ours if ours_first else theirs}
        {theirs if ours_first else ours}
        import numpy as np
        other = {make}
        with ab.explain() as report:
            shared, copied = ab.from_dlpack(other), ab.asarray(other)
            result = shared * 2 + copied
            back = xp.from_dlpack(result)
        assert report.to_dict()["bytes_moved"] == 0, report
        assert result.__dlpack_device__() == back.__dlpack_device__() == (2, 0)
        assert back.tolist() == np.asarray(result).tolist() == [0, 3, 6, 9, 12, 15]
        assert (copied + other).tolist() == [0, 2, 4, 6, 8, 10]
        assert xp.from_dlpack(copied[::-1]).tolist() == [5, 4, 3, 2, 1, 0]
        if {writable}:
            shared += 1
            back *= 2
            other[0] = 7
            assert (other.tolist(), copied[0]) == ([7, 2, 3, 4, 5, 6], 0)
            assert (shared + result).tolist() == [7, 8, 15, 22, 29, 36]
            with ab.use("cpu:share=1,cuda0:share=1"):
                result += shared
                result[::5] = 0
            assert back.tolist() == [0, 8, 15, 22, 29, 0]
        """,
        XLA_PYTHON_CLIENT_PREALLOCATE="false",
    )
