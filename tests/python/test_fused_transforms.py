"""Pipelines around FFTs give NumPy's results, alone, as stacks and in loops."""

import subprocess
import sys
from pathlib import Path

import abreast as ab
import numpy as np
import pytest

LAST = (-2, -1)


def padded(xp, x, p):
    frame = xp.full((*x.shape[:-2], 64, 80), 0.5, dtype=x.dtype)
    frame[..., 5 : 5 + x.shape[-2], 7 : 7 + x.shape[-1]] = p * x
    return xp.fft.fft2(frame), frame


def with_side_results(xp, x, p):
    wave = p * x
    spectrum = xp.fft.fft2(wave)
    modulus = abs(spectrum)
    return xp.fft.ifft2(spectrum / (modulus + 1)) - wave, modulus, spectrum


def in_place(xp, x, p):
    x = x.copy()
    x[..., 8:24, 4:36] = xp.fft.ifft2(xp.fft.fft2(x[..., 8:24, 4:36] * 2) * p[:16, :32])
    x[..., 1:, :] = xp.fft.fft(x[..., :-1, :])
    x[...] = xp.fft.fftshift(xp.fft.fft2(x) + x, LAST) * 1e-2
    return x


PIPELINES = {
    "far field": lambda xp, x, p: abs(xp.fft.fft2(p * x)) ** 2,
    "propagation": lambda xp, x, p: xp.fft.ifft2(p * xp.fft.fft2(x)),
    "centred": lambda xp, x, p: xp.fft.fftshift(
        abs(xp.fft.fft2(xp.fft.ifftshift(p * x, LAST))), LAST
    ),
    "centred filter": lambda xp, x, p: xp.fft.ifft2(
        xp.fft.ifftshift(p * xp.fft.fftshift(xp.fft.fft2(x), LAST), LAST)
    ),
    "shifted between": lambda xp, x, p: xp.fft.ifft2(xp.fft.fftshift(xp.fft.fft2(x), LAST)),
    "zero padding": lambda xp, x, p: xp.fft.fft2(p * x, s=(64, 96)) * 2,
    "cropped input": lambda xp, x, p: xp.fft.fft2(p * x, s=(16, 20)),
    "cropped result": lambda xp, x, p: abs(xp.fft.fft2(x)[..., 3:20, 5:31]) + 1,
    "cropped between": lambda xp, x, p: xp.fft.ifft2(xp.fft.fft2(x)[..., :16, 2:22] * 2),
    "transposed between": lambda xp, x, p: xp.fft.ifft2(xp.fft.fft2(x).mT * p.T),
    "real input": lambda xp, x, p: xp.fft.ifft2(xp.fft.fft2(x.real) * p).real,
    "rows": lambda xp, x, p: xp.fft.ifft(xp.fft.fft(x * p) * p[0]) + x,
    "columns": lambda xp, x, p: xp.fft.fft(x * p, axis=-2) * p,
    "gathered": lambda xp, x, p: xp.fft.fft2(x * p[xp.arange(p.shape[0])[::-1]]),
    "real transforms": lambda xp, x, p: xp.fft.irfft2(xp.fft.rfft2(x.real * p.imag) * 2),
    "summed": lambda xp, x, p: xp.sum(abs(xp.fft.fft2(p * x)), axis=LAST),
    "own padding": padded,
    "side results": with_side_results,
    "in place": in_place,
}


def normal(shape, dtype, seed=0):
    rng = np.random.default_rng(seed)
    return (rng.standard_normal(shape) + 1j * rng.standard_normal(shape)).astype(dtype)


def assert_close(actual, expected, dtype):
    pairs = (
        zip(actual, expected, strict=True) if isinstance(actual, tuple) else [(actual, expected)]
    )
    for own, exact in pairs:
        assert own.shape == exact.shape
        error = np.linalg.norm(np.asarray(own) - exact) / np.linalg.norm(exact)
        assert error < 12 * np.finfo(dtype).eps


@pytest.mark.parametrize("name", PIPELINES)
def test_pipelines(name):
    pipeline = PIPELINES[name]
    x, p = normal((5, 45, 48), "complex64"), normal((45, 48), "complex64", 1)
    wide = p.astype("complex128")
    stack, pupil = ab.asarray(x), ab.asarray(p)
    for own, exact in ((stack, x), (stack[3], x[3])):
        assert_close(
            pipeline(ab, own, pupil), pipeline(np, exact.astype(wide.dtype), wide), x.dtype
        )
    frames = [ab.asarray(frame) for frame in x]
    results = [pipeline(ab, frame, pupil * (i + 1)) for i, frame in enumerate(frames)]
    for i, result in enumerate(results):
        assert_close(result, pipeline(np, x[i].astype(wide.dtype), wide * (i + 1)), x.dtype)


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
@pytest.mark.parametrize(
    "shape",
    [
        (700, 16),
        (9, 1000),
        (3, 4096),
        (3, 1001),
        (150, 96, 96),
        (21, 256, 256),
        (2, 600, 800),
        (1, 384, 1024),
        (40, 20, 36, 50),
        (3, 31, 37),
    ],
    ids=str,
)
def test_lengths(shape, dtype):
    axes = range(1, len(shape))
    x, p = normal(shape, dtype), normal(shape[1:], dtype, 1)
    expected = np.fft.ifftn(p * np.fft.fftn(x.astype("complex128"), axes=axes), axes=axes)
    spectrum = ab.asarray(p) * ab.fft.fftn(ab.asarray(x), axes=tuple(axes))
    result = ab.fft.ifftn(spectrum, axes=tuple(axes))
    del spectrum
    assert_close(result, expected, dtype)


@pytest.mark.parametrize("name", ["ifft2", "irfft2"])
@pytest.mark.parametrize(("dtype", "scale"), [("complex64", 1e-35), ("complex128", 1e-305)])
def test_tiny_values_do_not_underflow(name, dtype, scale):
    x = normal((512, 512), dtype)
    result = np.asarray(getattr(ab.fft, name)(ab.asarray(x * scale) * 2))
    assert_close(
        result.astype("complex128") / scale, getattr(np.fft, name)(x * np.float64(2)), dtype
    )


def scanned(xp, seed):
    """Plans are reused here for windows that overlap in ever new ways, or not at all."""
    rng = np.random.default_rng(seed)
    sample = xp.asarray(normal((64, 64), "complex128"))
    patterns = xp.asarray(normal((50, 16, 16), "complex128", 1))
    seen = []
    for j, y, x, v, u in rng.integers(0, 48, (300, 5)).tolist():
        patch, other = sample[y : y + 16, x : x + 16], sample[v : v + 16, u : u + 16]
        before = other * 2
        patch[...] = xp.fft.ifft2(xp.fft.fft2(patch + patterns[j]) * 0.5) + other * 0.25
        seen.append(before + other)
        patterns[u] = xp.fft.fft(patterns[v], norm="ortho")
    return sample, patterns, xp.stack(seen)


@pytest.mark.parametrize("seed", range(3))
def test_windows_that_move(seed):
    assert_close(scanned(ab, seed), scanned(np, seed), "complex64")


@pytest.mark.parametrize("name", ["propagation", "ptychography"])
def test_the_examples_check_their_own_results(name, tmp_path):
    example = Path(__file__).parents[2] / "examples" / f"{name}.py"
    subprocess.run([sys.executable, example], check=True, cwd=tmp_path)
    if name == "ptychography":
        header, pixels = (tmp_path / "ptychography.pgm").read_bytes().split(b"\n", 1)
        assert (header, len(pixels)) == (b"P5 288 96 255", 288 * 96)
