"""The forces of abreast.particles, against sums over all pairs in NumPy."""

import os

import abreast as ab
import numpy as np
import pytest
from abreast import particles
from numpy.testing import assert_allclose, assert_array_equal

DTYPES = [np.float32, np.float64]
ROUNDING = {np.float32: 1e-5, np.float64: 1e-13}
once = pytest.mark.skipif(
    os.environ.get("ABREAST_DEVICES", "cpu") not in ("cpu", "cuda0"), reason="is long"
)


def relative_error(found, exact):
    return np.linalg.norm(np.asarray(found, np.float64) - exact) / np.linalg.norm(exact)


def exact_gravity(position, mass, softening):
    position = position.astype(np.float64)
    d = position - position[:, None]
    r2 = (d**2).sum(-1) + softening**2
    np.fill_diagonal(r2, 0)
    g = np.divide(1, np.sqrt(r2), out=np.zeros_like(r2), where=r2 > 0)
    return ((mass * g**3)[..., None] * d).sum(1), -(mass * g).sum(1)


def exact_pairs(law, position, box=np.inf, cutoff=np.inf, fields=None):
    """The force, the energy and the virial."""
    position = position.astype(np.float64)
    d = position[:, None] - position
    period = np.where(np.isfinite(box), box, 1e300)
    d -= period * np.round(d / period)
    r = np.linalg.norm(d, axis=-1)
    counts = (r > 0) & (r < cutoff)
    r = np.where(counts, r, 1)
    given = () if fields is None else ([x[:, None] for x in fields], fields)
    force, energy = (np.where(counts, term, 0) for term in law(np, r, *given))
    return ((force / r)[..., None] * d).sum(1), energy.sum() / 2, (force * r).sum() / 2


def assert_forces(found, exact, tolerance):
    assert relative_error(found.force, exact[0]) < tolerance
    assert_allclose([found.energy, found.virial], exact[1:], rtol=tolerance)


def shaken_lattice(rng, sides, dtype=np.float64, spacing=1.1):
    points = np.indices(sides).reshape(len(sides), -1).T + rng.uniform(-0.2, 0.2, (1, len(sides)))
    points = rng.permutation(points + rng.uniform(-0.12, 0.12, points.shape))
    return (spacing * points).astype(dtype), spacing * np.array(sides)


def cloud(shape, count, rng):
    normal = rng.normal(size=(count, 3))
    if shape == "uniform":
        return rng.random((count, 3))
    if shape == "plummer":
        radius = (rng.random(count) ** (-2 / 3) - 1) ** -0.5
        return normal * (radius / np.linalg.norm(normal, axis=1))[:, None]
    if shape == "disc":
        return normal * [1, 1, 0.01] * rng.exponential(size=(count, 1))
    if shape == "far away":
        return normal + 1e4
    clump = rng.integers(8, size=count)
    points = rng.normal(size=(8, 3))[clump] + normal * np.logspace(-3, -0.5, 8)[clump, None]
    points[:6] = normal[:6] * np.logspace(2, 10, 6)[:, None]
    return points


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("softening", [0, 0.05])
@pytest.mark.parametrize(("count", "axes"), [(2, 3), (33, 2), (701, 3)])
def test_all_pairs_are_exact(count, axes, softening, dtype):
    rng = np.random.default_rng(1)
    position, mass = rng.normal(size=(count, axes)).astype(dtype), rng.random(count).astype(dtype)
    found = particles.gravity(position, mass, softening, "all_pairs", G=2)
    acceleration, potential = exact_gravity(position, mass, softening)
    position[:] = 0  # the potential is that of the call
    assert found.acceleration.dtype == found.potential.dtype == dtype
    assert relative_error(found.acceleration, 2 * acceleration) < ROUNDING[dtype]
    assert relative_error(found.potential, 2 * potential) < ROUNDING[dtype]


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-3), (np.float64, 3e-5)])
@pytest.mark.parametrize("shape", ["uniform", "plummer", "disc", "clumps", "far away"])
def test_the_tree_meets_its_tolerance(shape, dtype, tolerance):
    rng = np.random.default_rng(2)
    position, mass = cloud(shape, 6000, rng).astype(dtype), rng.random(6000).astype(dtype)
    exact = particles.gravity(position.astype(np.float64), mass, 0.01, "all_pairs", potential=True)
    found = particles.gravity(position, mass, 0.01, "tree", tolerance, potential=True)
    error = relative_error(found.acceleration, np.asarray(exact.acceleration))
    assert tolerance / 100 < error < tolerance
    assert relative_error(found.potential, np.asarray(exact.potential)) < tolerance


@once
@pytest.mark.parametrize(
    "devices", ["cpu", "emu:share=1,emu:share=1", "emu:share=2,emu:share=1,cpu:share=2"]
)
def test_potentials_meet_the_tolerance_on_any_split(devices):
    with ab.use(devices):
        test_the_tree_meets_its_tolerance("clumps", np.float64, 3e-5)


def test_a_small_tight_clump_does_not_open_the_whole_tree():
    position = np.random.default_rng(2).random((6000, 3), np.float32)
    position[:120] = 0.3 + 1e-3 * position[:120]
    exact = np.asarray(particles.gravity(position.astype(float), 1, 1e-4, "all_pairs").acceleration)
    found = np.asarray(particles.gravity(position, 1, 1e-4, "tree").acceleration)
    assert 1e-5 < relative_error(found[120:], exact[120:]) < 1e-2
    assert relative_error(found, exact) < 1e-3


@pytest.mark.skipif("cuda" not in os.environ.get("ABREAST_DEVICES", ""), reason="is for GPUs")
@pytest.mark.parametrize(("count", "dtype"), [(16_384, np.float64), (16_500, np.float32)])
def test_pairs_that_are_met_once(count, dtype):
    rng = np.random.default_rng(9)
    position, mass = rng.normal(size=(count, 3)).astype(dtype), rng.random(count)

    def forces():
        plain = particles.gravity(position, mass, 0.1, "all_pairs")
        found = particles.pairwise(lambda r, m, n: (n * r + m * m, r), position, fields=mass)
        return plain.acceleration, plain.potential, found.force, found.energy

    with ab.use("cpu"):
        expected = forces()
    for found, exact in zip(forces(), expected, strict=True):
        assert relative_error(found, np.asarray(exact)) < ROUNDING[dtype]


@pytest.mark.parametrize("method", ["all_pairs", "tree"])
@pytest.mark.parametrize("softening", [0, 1e-3])
def test_coincident_and_massless_particles(method, softening):
    rng = np.random.default_rng(3)
    position, mass = rng.normal(size=(900, 3)), rng.random(900)
    position[:300], mass[200:600] = position[0], 0
    found = particles.gravity(position, mass, softening, method, 1e-6, potential=True)
    acceleration, potential = exact_gravity(position, mass, softening)
    assert relative_error(found.acceleration, acceleration) < 1e-6
    assert relative_error(found.potential, potential) < 1e-6


@pytest.mark.parametrize("method", ["auto", "all_pairs", "tree"])
def test_gravity_with_nothing_to_attract(method):
    for position, mass in [(np.ones((0, 3)), 1), (np.ones((40, 3)), 1), (np.eye(3), 0)]:
        found = particles.gravity(position, mass, method=method)
        assert_array_equal(found.acceleration, np.zeros_like(position))
        assert_array_equal(found.potential, np.zeros(len(position)))


@pytest.mark.parametrize(("length", "weight"), [(3e19, 2e30), (1e-15, 1e-25)])
def test_float32_gravity_in_any_units(length, weight):
    position = (np.random.default_rng(4).normal(size=(500, 3)) * length).astype(np.float32)
    exact = exact_gravity(position, weight, 0)[0]
    for method in ["all_pairs", "tree"]:
        assert (
            relative_error(particles.gravity(position, weight, 0, method).acceleration, exact)
            < 1e-3
        )


def lennard_jones(xp, r):
    s6 = (1.05 / r) ** 6
    return 24 * 0.7 * s6 * (2 * s6 - 1) / r, 4 * 0.7 * s6 * (s6 - 1)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(
    ("sides", "periodic"),
    [
        ((5, 5, 5), [1, 1, 1]),  # two cells wide
        ((7, 14, 6), [1, 1, 1]),
        ((12, 6, 7), [0, 1, 0]),
        ((9, 8, 7), [0, 0, 0]),
        ((30, 5), [1, 1]),
        ((20, 21), [0, 0]),
    ],
)
def test_lennard_jones_misses_no_pair(sides, periodic, dtype):
    position, lengths = shaken_lattice(np.random.default_rng(5), sides, dtype)
    box = np.where(periodic, lengths, np.inf)
    found = particles.lennard_jones(position, box, 2.75, epsilon=0.7, sigma=1.05)
    assert_forces(found, exact_pairs(lennard_jones, position, box, 2.75), 10 * ROUNDING[dtype])


def test_neighbours_in_a_clump_and_among_far_outliers():
    rng = np.random.default_rng(6)
    position = np.concatenate(
        [rng.normal(size=(700, 3)) * 0.1, rng.normal(size=(300, 3)) * 3, [[1e12, -1e9, 3]] * 2]
    )
    position[-1, 2] += 0.5

    def spring(xp, r):
        return 1 - r, (1 - r) ** 2 / 2

    found = particles.pairwise(lambda r: spring(ab, r), position, cutoff=1)
    assert_forces(found, exact_pairs(spring, position, cutoff=1), 1e-12)


def test_the_lattice_of_the_lammps_benchmark():
    start = particles.fcc_melt(5)
    found = particles.lennard_jones(start["position"], start["box"])
    assert found.energy / 500 == pytest.approx(-6.7733681, abs=1e-7)
    kinetic_pressure = 0.8442 * 1.44 * 31999 / 32000
    assert kinetic_pressure + 0.8442 * found.virial / 1500 == pytest.approx(-5.0197073, abs=1e-7)
    shifted = particles.lennard_jones(start["position"], start["box"], shifted=True)
    assert (shifted.energy - found.energy) / 500 == pytest.approx(27 * 4 * (2.5**-6 - 2.5**-12))


def many_operations(xp, r, own, other):
    (charge, kind), (other_charge, other_kind) = own, other
    coupling = charge * other_charge * xp.exp(-r / 2)
    is_like = (kind == other_kind) & ~(r > 2)
    soft = r * r + 0.1
    force = coupling * (1 / r**2 + 0.5 / r) - r / soft**1.5 + 1 / (soft * xp.sqrt(soft))
    force += xp.where(is_like, xp.maximum(1.5 - r, 0) ** 2.5, xp.sin(r) * (r < 3)) + r**1.3 / r**4
    return force, coupling / r + abs(xp.minimum(r, 2) - 1) * r**-3


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("cutoff", [2.75, np.inf])
def test_a_law_with_fields(cutoff, dtype):
    rng = np.random.default_rng(7)
    position, lengths = shaken_lattice(rng, (6, 7, 8), dtype)
    box = lengths if cutoff < np.inf else np.inf
    fields = rng.normal(size=len(position)), rng.integers(3, size=len(position))
    found = particles.pairwise(lambda *a: many_operations(ab, *a), position, box, cutoff, fields)
    assert_forces(
        found, exact_pairs(many_operations, position, box, cutoff, fields), 10 * ROUNDING[dtype]
    )


@once
def test_a_compiled_law_and_one_that_cannot_be(python, tmp_path):
    program = f"""
        import sys; sys.path.insert(0, {os.path.dirname(__file__)!r})
        from test_forces import *
        test_a_law_with_fields(2.75, np.float32)
        position = np.random.default_rng(8).normal(size=(300, 3))
        law = lambda r, m, n: -m * n * r / (r**2 + 0.01) ** 1.5
        found = particles.pairwise(law, position, fields=np.ones(300))
        assert relative_error(found.force, exact_gravity(position, 1, 0.1)[0]) < 1e-13
        assert np.isnan(found.energy)
        bump = lambda r: ab.exp(-1 / ab.sqrt(ab.maximum(0.5 - r, 0)))
        assert not ab.any(particles.pairwise(bump, np.eye(3, dtype="f4")).force)
    """
    python(
        program, ABREAST_REPEATABLE="1", ABREAST_CXX="no-such-compiler", ABREAST_CACHE=str(tmp_path)
    )
    assert not list(tmp_path.glob("cpu/*"))
    python(program, ABREAST_REPEATABLE="1", ABREAST_CACHE=str(tmp_path))
    assert (
        len(
            list(
                tmp_path.glob(
                    "cpu/*" if "cuda" not in os.environ.get("ABREAST_DEVICES", "") else "kernels/*"
                )
            )
        )
        >= 2
    )


GOOD = np.arange(12.0).reshape(4, 3)
WITH_NAN = np.where(GOOD == 7, np.nan, GOOD)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: particles.gravity(WITH_NAN, 1), r"position of particle 2 .* is \(6, nan, 8\)"),
        (lambda: particles.gravity(GOOD, [1, -2, 1, 1]), "mass of particle 1 .* is -2"),
        (lambda: particles.gravity(GOOD, [1, 1]), r"shape \(4,\)"),
        (lambda: particles.gravity(GOOD.T, 1), r"\(n, 2\) or \(n, 3\), not \(3, 4\)"),
        (lambda: particles.gravity(GOOD, 1, softening=-1), "softening is -1"),
        (lambda: particles.gravity(GOOD, 1, method="fmm"), "not 'fmm'"),
        (lambda: particles.gravity(np.float32(GOOD), 1, 0, "tree", 1e-7), "tolerance of 1e-05"),
        (lambda: particles.lennard_jones(GOOD, [20, 4.9, 20]), "cutoff is 2.5.*half of the box"),
        (lambda: particles.lennard_jones(GOOD, sigma=3.4), "under sigma"),
        (lambda: particles.lennard_jones(GOOD, [20, 20]), "2 lengths"),
        (lambda: particles.lennard_jones(GOOD[[0, 1, 1]]), "force on particle 1 .* not finite"),
        (lambda: particles.pairwise(lambda r: r, GOOD, 20), "cutoff is inf"),
        (lambda: particles.pairwise(lambda r: r if r < 1 else 0, GOOD), "a law is recorded.*where"),
        (lambda: particles.pairwise(lambda r: r - ab.mean(r), GOOD), "but not .*sums"),
        (lambda: particles.pairwise(lambda r: r * np.ones(2), GOOD), "give those as fields"),
        (
            lambda: particles.pairwise(lambda *a: 0, GOOD, fields=[GOOD[:, 0]] * 5),
            "at most 4 fields",
        ),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
