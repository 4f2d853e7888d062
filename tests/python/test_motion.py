"""Particles that move: `Simulation` and `Domain`."""

import os
import subprocess
import sys
from pathlib import Path

import abreast as ab
import numpy as np
import pytest
from abreast import particles
from abreast.particles import Fluid, Gravity, LennardJones, Pairwise, Simulation
from numpy.testing import assert_allclose, assert_array_equal

DEVICES = os.environ.get("ABREAST_DEVICES", "cpu")
once = pytest.mark.skipif(DEVICES not in ("cpu", "cuda0"), reason="is long")
on_emulated_devices = pytest.mark.skipif(DEVICES != "cpu", reason="sets its devices")


def leapfrog(position, velocity, dt, steps, acceleration):
    position, velocity = np.array(position), np.array(velocity)
    for _ in range(steps):
        velocity += dt / 2 * np.asarray(acceleration(position))
        position += dt * velocity
        velocity += dt / 2 * np.asarray(acceleration(position))
    return position, velocity


@once
def test_the_figure_eight_closes():
    """Chenciner and Montgomery (2000), with Simó's start."""
    x, v = np.array([0.97000436, -0.24308753]), np.array([-0.93240737, -0.86473146])
    position = np.array([x, -x, 0 * x])
    simulation = Simulation(position, [-v / 2, -v / 2, v], force=Gravity())
    simulation.advance_to(6.32591398, 2.5e-4)
    assert simulation.time == 6.32591398
    assert_allclose(simulation.position, position, atol=1e-6)


def test_lists_that_are_kept_miss_no_pair():
    start = particles.fcc_melt(4)
    mass = np.linspace(0.5, 2, 256)
    simulation = Simulation(**start | {"mass": mass})
    for steps in (1, 0, 39):
        simulation.advance(steps)
    position, velocity = leapfrog(
        start["position"], start["velocity"], 0.005, 40,
        lambda x: particles.lennard_jones(x, start["box"]).force / mass[:, None],
    )  # fmt: skip
    assert (simulation.step, simulation.time) == (40, pytest.approx(0.2))
    assert_allclose(simulation.position, position % start["box"], atol=1e-9)
    assert_allclose(simulation.velocity, velocity, atol=1e-9)
    found, exact = simulation.diagnostics(), particles.lennard_jones(position, start["box"])
    assert_allclose([found.potential, found.virial], [exact.energy, exact.virial])
    assert_allclose(found.momentum, mass @ velocity)
    assert found.kinetic == pytest.approx(mass @ (velocity**2).sum(1) / 2)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("method", ["all_pairs", "tree"])
def test_a_cluster_keeps_its_energy(method, dtype):
    start = particles.plummer_sphere(1500, dtype=dtype)
    simulation = Simulation(**start | {"force": Gravity(0.05, method)})
    before = simulation.diagnostics()
    simulation.advance(20, 0.02)
    after = simulation.diagnostics()
    assert before.energy == pytest.approx(-0.25, abs=0.03)
    assert before.virial == pytest.approx(before.potential, rel=0.03)
    assert abs(after.energy - before.energy) < min(1e-4, abs(after.kinetic - before.kinetic) / 5)
    assert_allclose(after.momentum, 0, atol=1e-4)


@pytest.mark.parametrize("cutoff", [3, np.inf])
def test_fields_and_identifiers_stay_with_their_particles(cutoff):
    rng = np.random.default_rng(1)
    position, velocity, charge = (
        rng.random((200, 2)) * 9,
        rng.normal(size=(200, 2)),
        rng.normal(size=200),
    )

    def law(r, own, other):
        return own * other * r * ab.exp(-r * r)

    identifiers = rng.permutation(200) + 10**12
    force = Pairwise(law, cutoff)
    first = Simulation(position, velocity, force=force, fields=charge, id=identifiers)
    first.advance(6, 0.1)
    second = Simulation(**first.state(), force=force)
    second.advance(4, 0.1)
    expected, _ = leapfrog(
        position,
        velocity,
        0.1,
        10,
        lambda x: particles.pairwise(law, x, None, cutoff, charge).force,
    )
    assert_allclose(second.position, expected, atol=1e-10)
    assert_array_equal(second.state()["id"], identifiers)
    assert second.step == 10


@pytest.mark.parametrize("axes", [2, 3])
def test_a_step_of_a_fluid(axes):
    rng = np.random.default_rng(2)
    h, c, rest, g, dt = 0.13, 20, 900, np.array([1, -2, -9.8][:axes]), 1e-7
    x = np.indices([6] * axes).reshape(axes, -1).T * 0.1 + rng.normal(size=(6**axes, axes)) * 0.01
    wall = x[:, -1] < 0.05
    v = rng.normal(size=x.shape) * ~wall[:, None]
    m, rho = rng.uniform(0.9, 1.1, len(x)) * rest * 0.1**axes, rng.uniform(1, 1.02, len(x)) * rest
    simulation = Simulation(x, v, m, force=Fluid(h, c, rest, 0.1, 0.2, g), density=rho, wall=wall)
    simulation.advance(1, dt)

    d = x[:, None] - x
    r = np.linalg.norm(d, axis=-1)
    peak = 7 / (4 * np.pi * h**2) if axes == 2 else 21 / (16 * np.pi * h**3)
    slope_over_r = -5 * peak / h**2 * np.maximum(1 - r / (2 * h), 0) ** 3
    p = rest * c**2 / 7 * ((rho / rest) ** 7 - 1)
    closing = ((v[:, None] - v) * d).sum(-1)
    viscous = (
        -0.1 * c * h * np.minimum(closing, 0) / (r**2 + 0.01 * h**2) / ((rho[:, None] + rho) / 2)
    )
    stress = (p[:, None] + p) / (rho[:, None] * rho) + viscous
    acceleration = g - ((m * stress * slope_over_r)[..., None] * d).sum(1)
    excess = (rho - rho[:, None] + rest * (d @ g) / c**2) * ~(wall[:, None] | wall)
    compression = (m * slope_over_r * (closing - 2 * 0.2 * h * c * excess / rho)).sum(1)

    state = simulation.state()
    assert_allclose((state["velocity"] - v) / dt, acceleration * ~wall[:, None], atol=0.05)
    assert_allclose((state["density"] - rho) / dt, compression, atol=0.5)
    assert_array_equal(np.asarray(state["position"])[wall], x[wall])


@once
def test_the_front_of_a_dam_break():
    """Martin and Moyce (1952), for a column 2.25 inches wide. Times are in sqrt(a / 2g)."""
    start = particles.dam_break(20, dtype=np.float32)
    water = ~np.asarray(start["wall"])
    simulation = Simulation(**start)
    for time, front in [
        (1.219, 1.474),
        (1.997, 2.292),
        (2.547, 2.995),
        (3.345, 4.134),
        (4.418, 5.881),
    ]:
        simulation.advance_to(time / np.sqrt(2 * 9.81))
        position = np.asarray(simulation.position)[water]
        assert position[:, 0].max() == pytest.approx(front, rel=0.15)
        assert position.min() > -0.05


def test_a_fluid_with_no_friction_keeps_its_energy():
    start = particles.dam_break(6)
    force = Fluid(start["force"].smoothing_length, 60, viscosity=0, diffusion=0, gravity=[0, -9.81])
    simulation = Simulation(**start | {"force": force})
    before = simulation.diagnostics()
    simulation.advance_to(0.15)
    after = simulation.diagnostics()
    assert abs(after.energy - before.energy) < 0.05 * after.kinetic
    assert after.kinetic > 0.05 * before.energy


def test_a_run_that_blows_up_names_a_particle():
    start = particles.fcc_melt(3)
    simulation = Simulation(**start, id=np.arange(108) + 1000)
    with pytest.raises(
        ValueError, match=r"after step \d+, the particle with the identifier 1\d\d\d would move"
    ):
        simulation.advance(100, 0.1)
    with pytest.raises(ValueError, match="blown up"):
        simulation.diagnostics()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: Simulation(x, force=Gravity()).advance(1), "give dt"),
        (lambda x: Simulation(x, force=Gravity()).advance(-1, 0.1), "steps is -1"),
        (lambda x: Simulation(x, force=Gravity()).advance(1, np.nan), "dt is nan"),
        (lambda x: Simulation(x, force=Gravity(), box=9), "open space"),
        (lambda x: Simulation(x, x * np.inf, force=Gravity()), "velocity of particle 0"),
        (lambda x: Simulation(x, mass=[1, 0, 1], force=LennardJones()), "mass of particle 1"),
        (lambda x: Simulation(x, force=LennardJones(), wall=[0, 0, 1]), "only a fluid"),
        (lambda x: Simulation(x, x, force=Fluid(1, 1), wall=[0, 0, 1]), "since it is a wall"),
        (lambda x: Simulation(x, force=Fluid(1, 1, gravity=[0, 1])), "3 finite numbers"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call(np.eye(3) + 1)


@on_emulated_devices
@pytest.mark.parametrize("kind", ["gravity", "fluid"])
def test_the_memories_of_devices_add_up(kind):
    def run(devices, count):
        if kind == "gravity":
            start = particles.plummer_sphere(count, dtype=np.float32)
        else:
            x = np.indices((count // 400, 20, 20), np.float32).reshape(3, -1).T
            start = {"position": x, "mass": 1000, "force": Fluid(1.3, 10)}
        with ab.use(devices):
            ab.reset_peak_memory()
            simulation = Simulation(**start)
            simulation.advance(1)
            with ab.explain() as report:
                simulation.advance(1)
            return max(use.peak for use in ab.memory_use()), report.to_dict()["bytes_moved"]

    peak, _ = run("emu:memory=1G", 24_000)
    capped = f"emu:memory={int(1.3 * peak / 1024)}K"
    with pytest.raises(MemoryError):
        run(capped, 48_000)
    _, moved = run(f"{capped},{capped}:threads=2", 48_000)
    assert kind == "gravity" or 0 < moved < 0.15 * 48_000 * 32


@on_emulated_devices
def test_the_division_follows_the_particles():
    x = np.indices((40, 8, 8), np.float64).reshape(3, -1).T
    with ab.use("emu:share=1,emu:share=3"):
        simulation = Simulation(x, [30, 0, 0] - x * [0.7, 0, 0], force=LennardJones(epsilon=0))
    simulation.advance(20, 0.05)
    assert float(ab.min(simulation.position[:, 0])) > 29
    assert [held.particles for held in simulation.holdings()] == pytest.approx([640, 1920], abs=90)


@on_emulated_devices
def test_a_kernel_cannot_call_its_domain():
    kernel = ab.CustomKernel("asks", cpu=lambda *arguments: domain.holdings())
    domain = particles.Domain(kernel, np.eye(2), reach=1)
    with pytest.raises(ValueError, match="kernel"):
        domain.run(kernel)


def test_a_domain_runs_a_kernel_of_the_user():
    script = Path(__file__).parents[2] / "examples" / "own_force.py"
    subprocess.run([sys.executable, script], check=True)
