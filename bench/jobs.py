"""The jobs that every library runs from one formula."""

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
        shape = max(self.shapes.values(), key=len)
        loop = {"once": "", "each": f"{shape[0]} times ", "chain": f"{CHAIN} times a = "}[self.loop]
        size = "x".join(map(str, shape[self.loop == "each" :]))
        return f"{loop}{self.formula}, {size} {self.dtype}"


CHAIN = 1000


def formula(n: int, goal: float, loop: Literal["once", "chain"] = "once") -> Job:
    return Job("a*b - (b-a)", {"a": (n, n), "b": (n, n)}, "float64", goal, 1e-12, loop, {"b": -1})


def logarithm(n: int) -> Job:
    return Job("a + log(b)", {"a": (n, n), "b": (n, n)}, "float64", 2, 1e-15, "once", {"b": 0.5})


def transforms(plane: tuple[int, int], dtype: str, goal: float) -> Job:
    tolerance = 1e-5 if dtype == "complex64" else 1e-13
    return Job("fft2(x)", {"x": (400, *plane)}, dtype, goal, tolerance, "each")


def optics(text: str, *stack: int) -> Job:
    return Job(text, {"p": stack[1:], "x": stack}, "complex64", 2, 1e-5)


def product(n: int, dtype: str, goal: float) -> Job:
    tolerance = 1e-5 if dtype == "float32" else 1e-13
    return Job("a @ b", {"a": (n, n), "b": (n, n)}, dtype, goal, tolerance)


def products(n: int, goal: float) -> Job:
    return Job("a @ b", {"a": (1000, n, n), "b": (1000, n, n)}, "float64", goal, 1e-13, "each")


FAR_FIELD = "abs(fft2(p*x))**2"
PROPAGATION = "ifft2(p*fft2(x))"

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
}
