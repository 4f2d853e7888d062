"""Gravity between all pairs and by a tree, beside a tuned kernel and the specialist codes."""

import importlib
import time
from collections.abc import Callable, Iterator
from typing import Any

import abreast as ab
import libraries
import numpy as np
from race import Result, median_seconds

Accelerations = Callable[[], Any]
SOFTENING = 0.01

TILED = """
extern "C" __global__ void tiled(const float4* bodies, float3* out, int count) {
  __shared__ float4 tile[256];
  const int first = blockIdx.x * 1024 + threadIdx.x;
  float4 own[4];
  float3 sum[4] = {};
  for (int h = 0; h < 4; ++h) own[h] = bodies[min(first + 256 * h, count - 1)];
  for (int j = threadIdx.x; j - (int)threadIdx.x < count; j += 256) {
    __syncthreads();
    tile[threadIdx.x] = j < count ? bodies[j] : make_float4(0, 0, 0, 0);
    __syncthreads();
#pragma unroll 16
    for (int k = 0; k < 256; ++k) {
      for (int h = 0; h < 4; ++h) {
        const float x = tile[k].x - own[h].x, y = tile[k].y - own[h].y, z = tile[k].z - own[h].z;
        const float g = rsqrtf(z * z + (y * y + (x * x + 1e-4f)));
        const float pull = tile[k].w * g * (g * g);
        sum[h].x += pull * x, sum[h].y += pull * y, sum[h].z += pull * z;
      }
    }
  }
  for (int h = 0; h < 4; ++h) if (first + 256 * h < count) out[first + 256 * h] = sum[h];
}
"""


def plummer(count: int, dtype: Any) -> tuple[Any, Any]:
    position = np.array(ab.particles.plummer_sphere(count, dtype=dtype)["position"])
    return position, np.full(count, 1 / count, dtype)


def ours(position: Any, mass: Any, **options: Any) -> Accelerations:
    position, mass = ab.asarray(position), ab.asarray(mass)
    ab.wait(position := position + 0, mass := mass + 0)
    return lambda: ab.particles.gravity(position, mass, **options).acceleration


def steps_of_two_laws(position: Any, mass: Any) -> dict[str, float]:
    def law(r: Any, own: Any, other: Any) -> Any:
        return -other * r / (r * r + SOFTENING**2) ** 1.5

    simulation = ab.particles.Simulation
    own = simulation(position, fields=mass, force=ab.particles.Pairwise(law), dt=1e-3)
    built_in = simulation(
        position, mass=mass, force=ab.particles.Gravity(SOFTENING, "all_pairs"), dt=1e-3
    )
    own.advance()
    built_in.advance()
    if not (error := error_of(own.velocity, np.asarray(built_in.velocity))) < 1e-4:
        raise RuntimeError(f"gravity as a pair law is wrong, by {error}")
    return median_seconds({"Abreast": own.advance, "the built-in law": built_in.advance}, 5)


def in_numba(position: Any, mass: Any) -> dict[str, Accelerations]:
    numba = libraries.optional("numba")
    if numba is None:
        return {}
    prange, real = numba.prange, mass.dtype.type

    def accelerations(x: Any, y: Any, z: Any, m: Any) -> Any:
        out = np.empty((len(x), 3), m.dtype)
        for i in prange(len(x)):
            ax = ay = az = real(0)
            for j in range(len(x)):
                dx, dy, dz = x[j] - x[i], y[j] - y[i], z[j] - z[i]
                g = real(1) / np.sqrt(dx * dx + dy * dy + dz * dz + real(SOFTENING**2))
                pull = m[j] * g * g * g
                ax, ay, az = ax + pull * dx, ay + pull * dy, az + pull * dz
            out[i] = ax, ay, az
        return out

    compiled = numba.njit(accelerations, parallel=True, fastmath=True, error_model="numpy")
    columns = position.T.copy()
    return {"Numba": lambda: compiled(*columns, mass)}


def in_cuda(position: Any, mass: Any) -> dict[str, Accelerations]:
    cupy = importlib.import_module("cupy")
    kernel = cupy.RawKernel(TILED, "tiled", options=("--use_fast_math",))
    bodies, out = cupy.asarray(np.column_stack([position, mass])), cupy.asarray(position)

    def call() -> Any:
        kernel((-(-len(mass) // 1024),), (256,), (bodies, out, np.int32(len(mass))))
        cupy.cuda.Device().synchronize()
        return out

    return {"a tiled kernel": call}


def error_of(found: Any, exact: Any) -> float:
    found = found.get() if hasattr(found, "get") else np.asarray(found)
    return float(np.linalg.norm(found - exact) / np.linalg.norm(exact))


def all_pairs(on_gpu: bool, sizes: list[tuple[int, float | None]]) -> Iterator[Result]:
    for count, goal in sizes:
        position, mass = plummer(count, np.float32)
        options = {"softening": SOFTENING, "method": "all_pairs"}
        exact = np.asarray(ours(position.astype(np.float64), mass, **options)())
        calls = {"Abreast": ours(position, mass, **options)}
        calls |= (in_cuda if on_gpu else in_numba)(position, mass)
        for name, call in calls.items():
            if not (error := error_of(call(), exact)) < 1e-4:
                raise RuntimeError(f"gravity: {name} is wrong, by {error}")
        seconds = median_seconds(calls, 5)
        law = steps_of_two_laws(position, mass)
        job = f"all-pairs gravity, {count} bodies, float32"
        rate = f"{count**2 / seconds['Abreast']:.3g} pairs/s"
        yield {"job": job, "seconds": seconds, "note": rate} | ({"goal": goal} if goal else {})
        yield {
            "job": f"a step of {job}, as the user's law",
            "seconds": law,
            "goal": round(1 / 1.3, 2),
        }


def in_pytreegrav(position: Any, mass: Any, angle: float) -> Any:
    return libraries.optional("pytreegrav").Accel(
        position, mass, theta=angle, parallel=True, method="tree", quadrupole=True
    )


def in_rebound(position: Any, mass: Any, angle: float) -> Accelerations:
    simulation = libraries.optional("rebound").Simulation()
    simulation.root_size = 4 * abs(position).max()
    simulation.gravity, simulation.integrator, simulation.opening_angle2 = (
        "tree",
        "leapfrog",
        angle**2,
    )
    simulation.dt = 1e-12
    for (x, y, z), m in zip(position, mass, strict=True):
        simulation.add(m=m, x=x, y=y, z=z)

    def call() -> Any:
        velocity = np.zeros_like(position)
        simulation.set_serialized_particle_data(vxvyvz=velocity)
        simulation.steps(1)
        simulation.serialize_particle_data(vxvyvz=velocity)
        return velocity / simulation.dt

    return call


def tree_peers(position: Any, mass: Any, exact: Any, error: float) -> dict[str, Accelerations]:
    """Each at an angle at which it is less accurate than `error`, which is to its advantage."""
    makers: dict[str, Callable[[float], Accelerations]] = {
        "pytreegrav": lambda angle: lambda: in_pytreegrav(position, mass, angle),
        "rebound": lambda angle: in_rebound(position, mass, angle),
    }
    peers = {}
    for name, make in makers.items():
        for angle in np.arange(0.9, 0.1, -0.1) if libraries.optional(name) else ():
            call, start = make(float(angle)), time.perf_counter()
            is_accurate = error_of(call(), exact) < error
            if is_accurate and name in peers:
                break
            peers[name] = call
            if angle < 0.85 and time.perf_counter() - start > 10:  # it only gets slower
                break
    return peers


def tree(on_gpu: bool, sizes: list[tuple[int, Result]]) -> Iterator[Result]:
    for count, target in sizes:
        position, mass = plummer(count, np.float32 if on_gpu else np.float64)
        exact = np.asarray(ours(position.astype(np.float64), mass, method="all_pairs")())
        calls = {"Abreast": ours(position, mass, tolerance=5e-4)}
        if not (error := error_of(calls["Abreast"](), exact)) < 5e-4:
            raise RuntimeError(f"the tree's error is {error}")
        calls |= {} if on_gpu else tree_peers(position, mass, exact, error)
        yield target | {
            "job": f"tree gravity, {count} Plummer bodies, {mass.dtype}",
            "seconds": median_seconds(calls, 3),
            "note": f"error {error:.2g}",
        }
