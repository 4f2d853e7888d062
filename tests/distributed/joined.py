"""Runs on each rank, and compares arrays that span the ranks with those of one process.

Usage: joined.py [SHARE,SHARE,... [CHECK...]]
"""

import sys

import abreast as ab
import numpy as np
import pytest
from abreast import distributed, particles
from abreast.distributed import from_local, local_rows, replicate, replicated, spans
from mpi4py import MPI

WORLD = MPI.COMM_WORLD


def whole(x):
    return np.asarray(replicate(x)) if isinstance(x, ab.Array) else np.asarray(x)


def agree(program, rtol=0):
    """Bit for bit by default. The program gets a generator, and gives a list of results."""
    with replicated():
        expected = [whole(x) for x in program(ab.random.Generator(5))]
    found = program(ab.random.Generator(5))
    for i, (x, wanted) in enumerate(zip(found, expected, strict=True)):
        scale = np.abs(wanted).max(initial=0) if rtol else 0
        np.testing.assert_allclose(whole(x), wanted, 0, rtol * scale, err_msg=str(i), strict=True)
    return found


def draws(shape, rng, dtype=ab.float64):
    return rng.normal(shape, dtype=dtype)


def check_creation(ranks):
    found = agree(
        lambda rng: [
            rng.normal(10_001),
            rng.uniform((101, 77), dtype=ab.float32),
            rng.integers(-5, 9, (2, 3000)),
            rng.exponential((1, 5000)),
            ab.arange(3, 20_000, 3),
            ab.linspace(0, 1, 5000),
            ab.eye(70),
            ab.full((50, 100), 2.5, order="F"),
        ]
    )
    assert all(map(spans, found))
    assert not spans(ab.zeros(4095))
    assert not spans(ab.asarray(np.zeros(5000)))
    assert "spans the ranks" in repr(found[0])
    assert sum(WORLD.allgather(len(local_rows(found[0])))) == 10_001


def check_elementwise_work_sends_nothing(ranks):
    x, y = draws((10_000, 3), ab.random.Generator(1)), ab.ones((10_000, 3))
    before = ranks.traffic.collectives
    y += ab.where(x > 5, ab.sin(x), y) * ab.asarray([1.0, 2.0, 3.0]) + x[:, :1]
    y[:, 1] = ab.real(x[:, 2] * 1j + 1)
    ab.wait(y)
    assert ranks.traffic.collectives == before


def check_reductions(ranks):
    def program(rng):
        results = []
        for shape in [(100_003,), (4099, 3), (3, 4099), (37, 41, 5), (300, 5000)]:
            x = draws(shape, rng, ab.float32)
            results += [x.sum(), x.std(), x.argmax(), x.T.sum(), x[1:].sum(), x[::-1].sum()]
            results += [x.sum(axis=axis) for axis in range(x.ndim)]
            results += [x.min(axis=0), (x > 3).any(axis=0), x[::2].mean(axis=0), x[..., :2].sum()]
        x = draws((37, 41, 5), rng)
        return [*results, x.sum(axis=(0, 2)), (1 + x / 99).prod(), (x * 1j).sum(), (x > 0).sum()]

    agree(program)


def check_local_rows(ranks):
    count = [1237, 0, 5][ranks.rank]
    rows = np.random.default_rng(ranks.rank).normal(size=(count, 3))
    x = from_local(rows)
    everything = np.concatenate(WORLD.allgather(rows))
    assert distributed.first_row(x) == sum([1237, 0, 5][: ranks.rank])
    np.testing.assert_array_equal(local_rows(x + 0), rows)
    np.testing.assert_array_equal(replicate(x), everything)
    assert x.sum() == ab.asarray(everything).sum()
    np.testing.assert_array_equal(x.sum(axis=0), ab.asarray(everything).sum(axis=0))
    assert from_local(np.zeros((0, 2))).shape == (0, 2)
    if ranks.size > 1:
        with pytest.raises(ValueError, match="only the number of rows may differ"):
            from_local(np.zeros((2, 1 + ranks.rank)))


def check_views_and_halos(ranks):
    def program(rng):
        u, v, z = draws((90, 90), rng), draws(9000, rng), draws(5000, rng) * (1 + 2j)
        for _ in range(3):
            u[1:-1, 1:-1] += 0.1 * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] - 3 * u[1:-1, 1:-1])
        v[::-2] = v[:4500]
        v[7] = 1
        v[:10] = ab.arange(10)
        v.reshape(3, -1)[:] *= ab.asarray([[1], [2], [3]])
        v[v > 2] = 0
        z[100:] = v[:4900]
        results = [u, v, z, u + u.T, u - u[3], u[::-1], u[5], u[:, 7], v[5], v[8000:100:-3]]
        results += [ab.roll(u, (7, -2), (0, 1)), ab.concat([v, v[:50]]), ab.stack([v, -v], axis=1)]
        results += [ab.stack([v, v + 1]), u.T.reshape(-1), v[:4200, None] * v[-4200::2000]]
        return [*results, ab.sort(u, axis=1), ab.sort(u, axis=0), ab.cumsum(u, axis=1)]

    agree(program)


def check_random_views(ranks):
    choices = np.random.default_rng(1)

    def part(x, shape):
        x = x.T if choices.random() < 0.3 else x
        steps = choices.choice([1, 1, 1, -1, 2], 2)
        x = x[:: steps[0], :: steps[1]]
        starts = [
            choices.integers(0, have - want + 1) for have, want in zip(x.shape, shape, strict=True)
        ]
        return x[starts[0] :, starts[1] :][: shape[0], : shape[1]]

    def program(rng):
        nonlocal choices
        choices = np.random.default_rng(1)
        a, b, sums = draws((200, 200), rng), draws((200, 200), rng).T, []
        for _ in range(60):
            shape = choices.choice([1, 2, 70, 99, 100], 2)
            part(a, shape)[...] = part(b, shape) / 2 - part(a, shape) / 2
            sums.append(part(a, shape).sum(axis=[None, 0, 1][choices.integers(3)]))
            a, b = b, a.reshape(200, 200)
        return [a, b, *sums]

    agree(program)


def check_tables_and_counts(ranks):
    def program(rng):
        x, where = rng.uniform(40_000), rng.integers(0, 50, 40_000)
        f = ab.Interpolator([np.linspace(0, 1, 9)], np.arange(9.0) ** 2)
        counts = [ab.bincount(where, x), ab.histogram(x, 20)[0], ab.histogram(x, [0, 0.2, 1])[0]]
        return [ab.linspace(0, 1, 50)[where], f(x[:, None]), *counts]

    agree(program)
    with pytest.raises(IndexError, match="4999"):
        ab.zeros(4000)[ab.arange(5000) // 4999 * 4999].sum().item()


def check_products(ranks):
    def program(rng):
        a, b, tall = draws((80, 90), rng), draws((90, 70), rng), draws((5000, 3), rng)
        v, small, stack = draws(5000, rng), draws((3, 4), rng), draws((9, 30, 30), rng)
        results = [a @ b, a.T @ a, a @ a.T, b.T @ a.T, tall @ small, tall.T @ tall, v @ v, v @ tall]
        results += [tall.T @ v, a @ b[:, 0], a[:5] @ b, stack @ stack, stack @ stack[0]]
        return [
            *results,
            stack.transpose(1, 0, 2).mT @ stack.transpose(1, 0, 2),
            ab.linalg.solve(stack + 30 * ab.eye(30), stack),
            replicate(a) @ b,
        ]

    agree(program, 1e-13)


def check_small_operands_of_large_results(ranks):
    def program(rng):
        x, wide, batch = draws((300, 20), rng), draws((2, 5000), rng), draws((40, 16, 16), rng)
        own = ab.asarray(np.ones(9000))
        own[100:6100] = x.reshape(-1)
        results = [
            x[:, :2] @ wide,
            x[:, 0, None] * x[:, 1],
            own,
            batch[0] @ batch,
            x[None] @ x.T[None],
        ]
        results += [
            wide - wide.sum(axis=0),
            wide.argmax(axis=0),
            ab.tile(wide[0], 2),
            ab.fft.fft2(x[::-1]),
        ]
        results += [ab.linalg.solve(ab.eye(2) + 1, wide.T[..., None])]
        rolled = ab.simulate(lambda s, i, rng: s + ab.roll(s, 1), wide[0], paths=5000, steps=2)
        return [*results, rolled]

    assert all(map(spans, agree(program, 1e-13)))
    uneven = from_local(np.ones((20 + 60 * ranks.rank, 100)))
    np.testing.assert_array_equal(replicate(uneven.T @ uneven), len(uneven))
    assert ab.histogram(ab.arange(10_000), 2)[0].tolist() == [5000, 5000]


def check_seeds_from_the_system(ranks):
    assert len(set(WORLD.allgather(float(ab.random.Generator().normal())))) == 1


def check_transforms(ranks):
    def program(rng):
        results = []
        for shape in [(70, 90), (11, 20, 21)]:
            x = draws(shape, rng)
            spectrum = ab.fft.rfftn(x)
            results += [ab.fft.fftn(x), ab.fft.ifft2(x * ab.fft.fft2(x)), spectrum]
            results += [ab.fft.irfftn(spectrum, s=shape), ab.fft.rfftn(x.T), ab.fft.fft(x, axis=0)]
            results += [
                ab.fft.fftshift(x),
                ab.fft.fft2(x, s=(100, 64)),
                ab.fft.fftshift(x, axes=-1),
            ]
        return results

    agree(program, 1e-13)


def check_refusals(ranks):
    x = ab.arange(10_000.0)
    kernel = ab.CustomKernel("own", cpu=lambda piece, x: None)
    for call in [
        lambda: ab.sort(x),
        lambda: ab.fft.fft(x),
        lambda: ab.cumsum(x),
        lambda: x[ab.asarray([1, 2])],
        lambda: x[x > 5],
        lambda: ab.linalg.solve(ab.eye(80), ab.ones(80)),
        lambda: kernel(ab.updates(x)),
        lambda: ab.from_dlpack(np.zeros(10_000)).__setitem__(..., x),
        lambda: x.__setitem__(ab.asarray([1]), 0),
    ]:
        with pytest.raises(ValueError, match="no form for arrays that span ranks"):
            call()
    with pytest.raises(ValueError, match=r"distributed\.replicate"):
        np.asarray(x)


def check_monte_carlo(ranks):
    def free(x, i, rng):
        return x * ab.exp(0.01 * rng.normal())

    def coupled(x, i, rng):
        cell = ab.astype(ab.clip(x * 2 + 4, 0, 7), ab.int64)
        level = ab.bincount(cell, x, minlength=8) / (1 + ab.bincount(cell, minlength=8))
        return x + 0.1 * (ab.mean(x) - level[cell]) + 0.1 * rng.normal()

    def program(rng):
        how = {"paths": 20_002, "steps": 5, "seed": 3}
        finals = [
            ab.simulate(free, 1.0, antithetic=True, **how),
            ab.simulate(coupled, draws(20_002, rng), **how),
            ab.simulate(coupled, 0.0, replicas=3, **how),
            *ab.simulate(free, 1.0, record=[0, 3, 4], **how),
        ]
        put = ab.optimal_stopping(free, 1.0, lambda x, i: 1 - x, discount=0.999, **how)
        price = ab.bsde(free, 1.0, lambda x: x * x, lambda x, i, y, z: -y / 10, dt=0.1, **how)
        estimates = [*map(ab.estimate, finals[:3:2]), put, price]
        return finals + [[one.value, one.stderr] for one in estimates]

    assert all(map(spans, agree(program)[:6]))


def check_forces(ranks):
    def program(rng):
        x, mass = 12 * rng.uniform((1500, 3)), rng.uniform(1500)
        atoms = particles.fcc_melt(8)
        near = particles.lennard_jones(
            atoms["position"] + draws((2048, 3), rng) / 20, box=atoms["box"]
        )
        own = particles.pairwise(lambda r, a, b: a * b / r, x, box=12, cutoff=2, fields=mass)
        exact = particles.gravity(x, mass, method="all_pairs", potential=True)
        return [near.force, near.energy, own.force, exact.acceleration, exact.potential]

    agree(program, 1e-12)
    stars = particles.plummer_sphere(5000)["position"]
    tree, exact = (
        particles.gravity(stars, 1, method=m).acceleration for m in ("tree", "all_pairs")
    )
    assert 0 < ((tree - exact) ** 2).sum() < 1e-6 * (exact**2).sum()
    stars[4321, 1] = ab.nan
    with pytest.raises(ValueError, match="particle 4321"):
        particles.gravity(stars, 1)


def check_motion(ranks):
    def program(rng):
        results = []
        for start in particles.fcc_melt(8), particles.dam_break(24), particles.fcc_melt(3):
            simulation = particles.Simulation(**start)
            simulation.advance(25)
            results += [simulation.velocity, simulation.state()["mass"]]
            results += [simulation.diagnostics().energy, simulation.time]
        return results

    agree(program, 1e-9)
    held = particles.Simulation(**particles.fcc_melt(8)).holdings()
    assert sum(WORLD.allgather(sum(one.particles for one in held))) == 2048


def check_a_domain(ranks):
    def count(piece, position, found, rows):
        own = slice(piece.offset, piece.offset + piece.count)
        found[own] = (((position[own, None] - position) ** 2).sum(-1) < 1).sum(-1)

    def program(rng):
        kernel, x = ab.CustomKernel("count", cpu=count), 9 * rng.uniform((400, 3))
        domain = particles.Domain(kernel, x, [ab.zeros(400)], reach=1, box=9)
        domain.run(kernel)
        return [domain.field(0), domain.position]

    agree(program)


def check_files(ranks):
    x = draws((70, 90), ab.random.Generator(1))
    for one in x, x.T, x[::2], x.reshape(1, -1):
        ab.save("x.npy", one)
        np.testing.assert_array_equal(np.load("x.npy"), replicate(one))
        np.testing.assert_array_equal(replicate(ab.load("x.npy")), replicate(one))
    assert spans(ab.load("x.npy"))
    with pytest.raises(FileNotFoundError, match="cannot write"):
        ab.save("missing/x.npy", x)


def check_timeit(ranks):
    x = ab.ones(10_000)
    assert len(set(WORLD.allgather(ab.timeit(x.sum, seconds=0.02).runs))) == 1


def main():
    shares = sys.argv[1].split(",") if sys.argv[1:] else []
    share = float(shares[WORLD.rank]) if any(shares) else None
    checks = sys.argv[2:] or [name for name in globals() if name.startswith("check_")]
    with distributed.join(WORLD, share=share) as ranks:
        for name in checks:
            globals()[name](ranks)
    if WORLD.rank == 0:
        print("passed")


if __name__ == "__main__":
    main()
