"""The peers' versions of the jobs. Each call returns when its result is complete."""

import os
from collections.abc import Callable
from typing import Any

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

import jax
import numpy as np

jax.config.update("jax_enable_x64", True)

Calls = dict[str, Callable[[], object]]
Formula = Callable[[Any, Any, Any], Any]

FORMULAS: dict[str, tuple[str, Formula]] = {
    "formula": ("a*b - (b - a)", lambda _, a, b: a * b - (b - a)),
    "log": ("a + log(b)", lambda xp, a, b: a + xp.log(b)),
    "product": ("a @ b", lambda _, a, b: a @ b),
}


def jax_call(formula: Formula, a: Any, b: Any, platform: str) -> Callable[[], object]:
    x, y = jax.device_put((a, b), jax.devices(platform)[0])
    jitted = jax.jit(lambda a, b: formula(jax.numpy, a, b))
    return lambda: jitted(x, y).block_until_ready()


def on_cpu(job: str, side: int) -> Calls:
    import numexpr

    text, formula = FORMULAS[job]
    rng = np.random.default_rng(0)
    a, b = rng.random((side, side)), rng.random((side, side)) + 0.5
    return {
        "NumPy": lambda: formula(np, a, b),
        "numexpr": lambda: numexpr.evaluate(text, {"a": a, "b": b}),
        "JAX": jax_call(formula, a, b, "cpu"),
    }


def on_gpu(job: str, side: int) -> Calls:
    import cupy
    import torch

    _, formula = FORMULAS[job]
    a, b = (cupy.random.random((side, side)) - 0.5 for _ in range(2))
    x, y = torch.from_dlpack(a), torch.from_dlpack(b)

    def in_cupy(a: Any, b: Any) -> Any:
        return formula(cupy, a, b)

    def in_torch(a: Any, b: Any) -> Any:
        return formula(torch, a, b)

    fuses = job != "product"
    cupy_call = cupy.fuse(in_cupy) if fuses else in_cupy
    torch_call = torch.compile(in_torch, dynamic=False) if fuses else in_torch
    return {
        "cupy.fuse" if fuses else "CuPy": lambda: (cupy_call(a, b), torch.cuda.synchronize()),
        "PyTorch": lambda: (torch_call(x, y), torch.cuda.synchronize()),
        "JAX": jax_call(formula, jax.numpy.from_dlpack(a), jax.numpy.from_dlpack(b), "gpu"),
    }
