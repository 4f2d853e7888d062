"""The jobs that every library runs from one formula."""

import math
from typing import Literal, NamedTuple


class Job(NamedTuple):
    formula: str
    shapes: dict[str, tuple[int, ...]]  # of the formula's arrays
    dtype: str
    goal: float  # the best peer's time over ours
    tolerance: float  # relative to the largest element
    # "each" calls the formula for every member of the stacks, held as separate arrays. "chain"
    # gives each result back to it as the first array.
    loop: Literal["once", "each", "chain"] = "once"
    uniform_from: dict[str, float] = {}  # noqa: RUF012  # the others are normal

    @property
    def elementwise(self) -> bool:
        return "fft" not in self.formula and "@" not in self.formula

    @property
    def title(self) -> str:
        shapes = list(dict.fromkeys(self.shapes.values()))
        if "@" not in self.formula:
            shapes = [max(shapes, key=len)]
        loop = {"once": "", "each": f"{shapes[0][0]} times ", "chain": f"{CHAIN} times a = "}
        sizes = ("x".join(map(str, shape[self.loop == "each" :])) for shape in shapes)
        return f"{loop[self.loop]}{self.formula}, {' and '.join(sizes)} {self.dtype}"


CHAIN = 1000


def formula(n: int, goal: float, loop: Literal["once", "chain"] = "once") -> Job:
    return Job("a*b - (b-a)", {"a": (n, n), "b": (n, n)}, "float64", goal, 1e-12, loop, {"b": -1})


def logarithm(n: int) -> Job:
    return Job("a + log(b)", {"a": (n, n), "b": (n, n)}, "float64", 2, 1e-15, "once", {"b": 0.5})


def tolerance_of(dtype: str) -> float:
    return 1e-5 if dtype in ("float32", "complex64") else 1e-13


def transforms(plane: tuple[int, ...], dtype: str, goal: float, text: str = "fft2(x)") -> Job:
    count = min(400, 2**29 // math.prod(plane))
    return Job(text, {"x": (count, *plane)}, dtype, goal, tolerance_of(dtype), "each")


def optics(text: str, *stack: int) -> Job:
    return Job(text, {"p": stack[1:], "x": stack}, "complex64", 2, 1e-5)


def product(n: int, dtype: str, goal: float) -> Job:
    return Job("a @ b", {"a": (n, n), "b": (n, n)}, dtype, goal, tolerance_of(dtype))


def products(n: int, goal: float) -> Job:
    return Job("a @ b", {"a": (1000, n, n), "b": (1000, n, n)}, "float64", goal, 1e-13, "each")


FAR_FIELD = "abs(fft2(p*x))**2"
PROPAGATION = "ifft2(p*fft2(x))"

PLANES = [(n, n) for n in (96, 256, 384, 1000, 1024, 2048, 509)] + [(600, 800)]
LEVEL = 0.95


def stack(text: str, plane: tuple[int, ...], dtype: str = "complex64") -> Job:
    shapes = {"p": plane} if "p" in text else {}
    shapes["x"] = (2**26 // math.prod(plane), *plane)
    return Job(text, shapes, dtype, LEVEL, tolerance_of(dtype))


def shaped_product(text: str, a: tuple[int, ...], b: tuple[int, ...], dtype: str) -> Job:
    loop: Literal["once", "each"] = "each" if len(a) == 3 else "once"
    return Job(text, {"a": a, "b": b}, dtype, LEVEL, tolerance_of(dtype), loop)


OTHER_TRANSFORMS = [
    *(transforms(plane, "complex64", LEVEL) for plane in PLANES),
    *(stack(text, plane) for text in (FAR_FIELD, PROPAGATION) for plane in PLANES),
    transforms((4096,), "complex64", LEVEL, "fft(x)"),
    transforms((100_000,), "complex128", LEVEL, "fft(x)"),
    transforms((64, 64, 64), "complex64", LEVEL, "fft3(x)"),
    transforms((512, 512), "float32", LEVEL, "rfft2(x)"),
    stack("fft2(x)", (512, 512)),
    stack("fft2(x)", (1000, 1000), "complex128"),
    stack("fft(x)", (1000,)),
    stack("ifft(p*fft(x))", (4096,)),
    stack("ifft(p*fft(x))", (2**20,)),
    stack("ifft(p*fft(x))", (1009,)),
    stack("fft3(x)", (256, 256, 256)),
    stack("ifft3(p*fft3(x))", (96, 96, 96)),
    stack("shift(abs(fft2(shift(p*x)))**2)", (512, 512)),
    stack("abs(rfft2(p*x))**2", (512, 512), "float32"),
    stack("irfft2(rfft2(p*x))", (600, 800), "float32"),
    stack("irfft(rfft(x))", (4096,), "float64"),
]
OTHER_PRODUCTS = [
    *(shaped_product("a @ b", (200, n, n), (200, n, n), "float64") for n in (96, 509, 1024)),
    shaped_product("a @ b", (1000, 256, 256), (1000, 256, 256), "float32"),
    shaped_product("a.mT @ b", (500, 600, 384), (500, 600, 800), "float64"),
    shaped_product("a @ b.mT", (1000, 1000, 16), (1000, 16, 16), "float64"),
    shaped_product("a @ b", (500, 1000, 1000), (500, 1000, 1), "float32"),
    *(shaped_product("a @ b", (n, n), (n, n), "float32") for n in (1000, 1536, 2048, 4099)),
    shaped_product("a.mT @ b", (4096, 3000), (4096, 5000), "float32"),
    shaped_product("a @ b.mT", (100_000, 64), (2048, 64), "float32"),
    shaped_product("a.mT @ b", (1_000_000, 96), (1_000_000, 96), "float64"),
]

# Each target at its own size, then at one that nothing was tuned to.
JOBS = {
    "C1": [formula(100, 2), formula(77, 2)],
    "C2": [logarithm(6000), logarithm(3333)],
    "C3": [formula(6000, 2), formula(3333, 2)],
    "C4": [optics(FAR_FIELD, 128, 512, 512), optics(FAR_FIELD, 150, 384, 384)],
    "G1": [transforms((512, 512), "complex128", 2), transforms((384, 384), "complex128", 2)],
    "G2": [transforms((512, 512), "complex64", 3), transforms((1000, 768), "complex64", 3)],
    "G3": [optics(FAR_FIELD, 1024, 512, 512), optics(FAR_FIELD, 300, 1000, 768)],
    "G4": [optics(PROPAGATION, 1024, 512, 512), optics(PROPAGATION, 1500, 384, 384)],
    "G5": [products(200, 10), products(150, 10)],
    "G6": [products(500, 2.5), products(333, 2.5)],
    "G7": [product(8192, "float32", 2), product(5001, "float32", 2)],
    "G8": [product(8192, "float64", 0.97), product(5001, "float64", 0.97)],
    "G9": [formula(1000, 5, "chain"), formula(777, 5, "chain")],
    "G10": [formula(16384, 0.97), formula(9999, 0.97)],
    "transforms": OTHER_TRANSFORMS,
    "products": OTHER_PRODUCTS,
}
