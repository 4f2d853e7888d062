"""Ptychography: recovers a sample, and the beam that lit it, from diffraction patterns.

Usage: ptychography.py [PICTURE.pgm]

The picture shows the sample's phase: the truth, then as ePIE and as the batched method find it.
"""

import math
import sys
from pathlib import Path
from typing import Any, NamedTuple

import abreast as ab
import numpy as np

Array = Any


class Scan(NamedTuple):
    corners: list[list[int]]  # of the patches that the probe has lit
    rows: Array  # of their pixels, with the shape (patches, side, 1)
    columns: Array  # (patches, 1, side)
    amplitudes: Array  # the roots of the measured intensities


def beam(side: int, curvature: float) -> Array:
    x = ab.linspace(-1, 1, side)
    radius = ab.hypot(x[:, None], x)
    return ab.exp(-((radius / 0.6) ** 4) + 1j * curvature * radius**2).astype(ab.complex64)


def simulate(side: int, across: int) -> tuple[Scan, Array]:
    """A jittered raster of patches that overlap by seven eighths, and the true sample."""
    step = side // 8
    grid = np.indices((across, across)).reshape(2, -1).T
    corners = grid * step + np.random.default_rng(1).integers(0, step // 2, grid.shape)
    x = ab.linspace(-1, 1, across * step + side)
    spokes = ab.tanh(4 * ab.sin(12 * ab.atan2(x[:, None], x)))
    rings = ab.cos(30 * ab.hypot(x[:, None] - 0.2, x))
    sample = ((0.9 + 0.1 * rings) * ab.exp(0.5j * spokes)).astype(ab.complex64)

    rows = ab.asarray(corners[:, 0, None, None] + np.arange(side)[:, None])
    columns = ab.asarray(corners[:, 1, None, None] + np.arange(side))
    amplitudes = abs(ab.fft.fft2(beam(side, curvature=20) * sample[rows, columns]))
    return Scan(corners.tolist(), rows, columns, amplitudes), sample


def project(waves: Array, amplitudes: Array) -> tuple[Array, Array]:
    """The nearest waves that have the measured patterns, and how far these were off."""
    spectra = ab.fft.fft2(waves)
    moduli = abs(spectra)
    nearest = ab.fft.ifft2(spectra * (amplitudes / (moduli + 1e-6)))
    return nearest, ab.sum((moduli - amplitudes) ** 2)


def epie_update(patch: Array, probe: Array, amplitude: Array) -> tuple[Array, Array, Array]:
    wave = probe * patch
    nearest, misfit = project(wave, amplitude)
    change = nearest - wave
    new_patch = patch + ab.conj(probe) * change / ab.max(abs(probe) ** 2)
    new_probe = probe + ab.conj(patch) * change / ab.max(abs(patch) ** 2)
    return new_patch, new_probe, misfit


def epie_sweep(scan: Scan, sample: Array, probe: Array, order: list[int]) -> tuple[Array, ...]:
    """Each position starts from what the last has left, so nothing can be batched."""
    side = probe.shape[0]
    error = 0
    for j in order:
        y, x = scan.corners[j]
        window = slice(y, y + side), slice(x, x + side)
        sample[window], probe, misfit = epie_update(sample[window], probe, scan.amplitudes[j])
        error = error + misfit
    return sample, probe, error


def add_patches(scan: Scan, sample: Array, patches: Array) -> Array:
    total = ab.zeros_like(sample, dtype=patches.dtype)
    ab.scatter_add(total, (scan.rows, scan.columns), patches)
    return total


def batched_sweep(scan: Scan, sample: Array, probe: Array) -> tuple[Array, ...]:
    """All positions at once, and then the sample and the probe that fit them best."""
    waves, error = project(probe * sample[scan.rows, scan.columns], scan.amplitudes)
    light = add_patches(scan, sample, abs(probe) ** 2)
    sample = (add_patches(scan, sample, ab.conj(probe) * waves) + 1e-2 * sample) / (light + 1e-2)
    patches = sample[scan.rows, scan.columns]
    probe = ab.sum(ab.conj(patches) * waves, axis=0) / ab.sum(abs(patches) ** 2, axis=0)
    return sample, probe, error


def recover(scan: Scan, shape: tuple[int, ...], sweeps: int, batched: bool) -> Array:
    sample = ab.ones(shape, dtype=ab.complex64)
    probe = beam(scan.amplitudes.shape[1], curvature=18)
    total = float(ab.sum(scan.amplitudes**2))
    rng = np.random.default_rng(2)
    for sweep in range(1, sweeps + 1):
        if batched:
            sample, probe, error = batched_sweep(scan, sample, probe)
        else:
            order = rng.permutation(len(scan.corners)).tolist()
            sample, probe, error = epie_sweep(scan, sample, probe, order)
        if sweep % (sweeps // 4) == 0:
            print(f"{'batched' if batched else 'ePIE'}, sweep {sweep}: {float(error) / total:.1e}")
    return sample


def main(picture: str = "ptychography.pgm") -> None:
    side = 64
    scan, truth = simulate(side, across=12)
    lit = (slice(side // 2, -side // 2),) * 2
    phases = [ab.angle(truth[lit])]
    for sweeps, batched in ((40, False), (200, True)):
        found = recover(scan, truth.shape, sweeps, batched)[lit]
        # Patterns say nothing of a constant factor between the sample and the probe.
        found = found * ab.sum(ab.conj(found) * truth[lit]) / ab.sum(abs(found) ** 2)
        error = math.sqrt(float(ab.mean(abs(found - truth[lit]) ** 2)))
        print(f"the sample is off by {error:.3f}")
        assert error < 0.1
        phases.append(ab.angle(found))

    grey = np.asarray(ab.clip(128 + 200 * ab.concat(phases, axis=1), 0, 255).astype(ab.uint8))
    Path(picture).write_bytes(b"P5 %d %d 255\n" % grey.shape[::-1] + grey.tobytes())


if __name__ == "__main__":
    main(*sys.argv[1:2])
