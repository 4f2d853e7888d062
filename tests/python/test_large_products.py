"""A large float32 product is never less accurate than cuBLAS's own."""

import os

import abreast as ab
import numpy as np
import pytest

pytestmark = pytest.mark.skipif(os.environ.get("ABREAST_DEVICES") != "cuda0", reason="for one GPU")

M, N = 1800, 1901


def factors(kind, k):
    rng = np.random.default_rng(k)
    a, b = rng.standard_normal((M, k)), rng.standard_normal((k, N))
    if kind == "positive":
        a, b = rng.random(a.shape), rng.random(b.shape)
    elif kind == "nearly constant":
        a, b = 1 + 1e-3 * a, 1 + 1e-3 * b
    elif kind == "halves cancel":
        a[:, k // 2 :], b[k // 2 :] = a[:, : k // 2], -b[: k // 2] * (1 + 1e-4)
    elif kind == "neighbours cancel":
        a[:, 1::2], b[1::2] = a[:, ::2], -b[::2] * (1 + 1e-4)
    elif kind == "scaled lines":
        a, b = a * 10 ** rng.uniform(-11, 11, (M, 1)), b * 10 ** rng.uniform(-11, 11, N)
    elif kind == "wide exponents":
        scales = 10 ** rng.uniform(-30, 30, k)
        a, b = a * scales, b / scales[:, None]
    elif kind == "integers":
        a, b = np.round(20 * a), np.round(20 * b)
    elif kind == "identity":
        a = np.eye(M, k)
    elif kind == "permutation":
        b = np.eye(k, N)[rng.permutation(k)]
    elif kind == "subnormal":
        a, b = a * 1e-40, b * 1e10
    elif kind == "subnormal results":
        a, b = a * 1e-21, b * 1e-21
    elif kind == "a few subnormals":
        a[::3, ::70] *= 1e-40
    elif kind == "zero lines":
        a[5], b[:, 7] = 0, 0
    elif kind == "not finite":
        a[3, 4], a[9, 1], b[5, 6] = np.inf, np.nan, -np.inf
    return a.astype("float32"), b.astype("float32")


SPLIT = [
    "normal",
    "positive",
    "nearly constant",
    "halves cancel",
    "scaled lines",
    "a few subnormals",
    "zero lines",
]
OTHERS = [
    "neighbours cancel",
    "wide exponents",
    "integers",
    "identity",
    "permutation",
    "subnormal",
    "subnormal results",
    "not finite",
]


@pytest.mark.parametrize("k", [1024, 5002, 12000])
@pytest.mark.parametrize("kind", SPLIT + OTHERS)
def test_against_cublas(kind, k):
    cupy = pytest.importorskip("cupy")
    a, b = factors(kind, k)
    wide_a, wide_b = (cupy.asarray(x.astype("float64")) for x in (a, b))
    exact, scale = (wide_a @ wide_b).get(), (abs(wide_a) @ abs(wide_b)).get() + 1e-300
    plain = (cupy.asarray(a) @ cupy.asarray(b)).get()
    own = np.asarray(ab.asarray(a) @ ab.asarray(b))
    finite = np.isfinite(exact)
    np.testing.assert_array_equal(own[~finite], exact[~finite])
    own_error, plain_error = (abs(c[finite] - exact[finite]) / scale[finite] for c in (own, plain))
    print(
        kind,
        k,
        np.linalg.norm(own_error),
        np.linalg.norm(plain_error),
        own_error.max(),
        plain_error.max(),
    )
    assert np.linalg.norm(own_error) <= np.linalg.norm(plain_error)
    assert own_error.max() <= plain_error.max()
    if kind in SPLIT and cupy.cuda.Device().compute_capability in ("90", "100"):
        assert not np.array_equal(own, plain)


def test_transposed_and_sliced_factors():
    a, b = factors("normal", 1100)
    exact = a[3:, 1:].astype("float64") @ b[1:, 5:]
    for order in ("CF", "FC", "FF"):
        left, right = ab.asarray(a.copy(order[0])), ab.asarray(b.copy(order[1]))
        own = np.asarray(left[3:, 1:] @ right[1:, 5:])
        assert np.linalg.norm(own - exact) < 4e-7 * np.linalg.norm(exact)
