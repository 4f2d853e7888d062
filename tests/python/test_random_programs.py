"""Random programs give what they give in NumPy."""

import abreast as ab
import numpy as np
import pytest
from hypothesis import given, note
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

# Each dtype here makes more kernels for a GPU to compile. test_like_numpy.py takes the others.
DTYPES = ["bool", "int64", "uint8", "float64"]
BINARY = ["+", "-", "*", "//", "%", "<", "==", "&"]
shapes = hnp.array_shapes(min_dims=1, max_dims=3, max_side=5) | st.sampled_from([(70, 33), (600,)])
seeds = st.integers(0, 2**32 - 1)


def random_array(seed, shape, dtype):
    """Small whole numbers, so that sums are exact in any order."""
    low = 0 if dtype in ("bool", "uint8") else -9
    return (
        np.random.default_rng(seed).integers(low, 2 if dtype == "bool" else 10, shape).astype(dtype)
    )


def assert_same(actual, expected):
    assert isinstance(actual, ab.Array)
    np.testing.assert_array_equal(np.array(actual), np.asarray(expected), strict=True)


class Program:
    """Runs each statement with both libraries, on variables of their own."""

    def __init__(self, data):
        self.draw = data.draw
        self.theirs = {"xp": np, "scatter_add": np.add.at}
        self.ours = {"xp": ab, "scatter_add": ab.scatter_add}
        self.variables = []

    def constant(self, value):
        name = f"c{len(self.theirs)}"
        note(f"{name} = {value!r}")
        self.theirs[name] = self.ours[name] = value
        return name

    def fresh(self, shape, dtype=None):
        values = random_array(self.draw(seeds), shape, dtype or self.draw(st.sampled_from(DTYPES)))
        return f"xp.array({self.constant(values)}, order='{self.draw(st.sampled_from('CF'))}')"

    def value(self, text):
        return np.asarray(eval(text, self.theirs))

    def axis(self, text):
        rank = self.value(text).ndim
        return self.draw(st.integers(-rank, rank - 1))

    def view(self):
        text = self.draw(st.sampled_from(self.variables))
        if self.draw(st.booleans()):
            key = self.draw(
                hnp.basic_indices(self.value(text).shape, min_dims=1, allow_newaxis=True)
            )
            text += f"[{self.constant(key)}]"
        return text + self.draw(st.sampled_from(["", "", ".T"]))

    def key(self, text):
        """An index with arrays in it: a mask, or index arrays among slices."""
        shape = self.value(text).shape
        if 0 in shape or self.draw(st.booleans()):
            return self.fresh(shape[: self.draw(st.integers(1, len(shape)))], "bool")
        count = self.draw(st.sampled_from([1, 4, 300]))
        chosen = self.draw(st.sets(st.integers(0, len(shape) - 1), min_size=1))
        rng = np.random.default_rng(self.draw(seeds))
        indices = [f"xp.asarray({self.constant(rng.integers(-n, n, count))})" for n in shape]
        return (
            "("
            + "".join(f"{indices[i] if i in chosen else 'slice(None)'}," for i in range(len(shape)))
            + ")"
        )

    def fitting(self, shape):
        """A number, or an array that broadcasts to the shape."""
        for text in (self.view(), self.view()):
            own = self.value(text).shape
            if own == shape[len(shape) - len(own) :]:
                return text
        if self.draw(st.booleans()):
            return self.draw(st.sampled_from(["1", "3", "2.0"]))
        return self.fresh(shape[self.draw(st.integers(0, len(shape))) :])

    def expression(self, depth):
        if depth == 0:
            return self.view()
        x = self.expression(depth - 1)
        value = self.value(x)
        if value.ndim == 0:
            return x
        kind = self.draw(st.integers(0, 9))
        if kind < 3:
            symbol = self.draw(st.sampled_from(BINARY))
            y = self.fitting(value.shape)
            kinds = {value.dtype.kind, self.value(y).dtype.kind}
            if (kinds == {"b"} and symbol in "-//%") or ("f" in kinds and symbol in "&//%"):
                symbol = "*"
            return f"({x} {symbol} {y})"
        if kind == 3:
            return f"xp.where({x} > 1, {x}, {self.fitting(value.shape)})"
        if kind == 4:
            name = self.draw(
                st.sampled_from(["sum", "any", "max", "argmin"][: 4 if value.size else 2])
            )
            # Large floats would round differently in another order.
            if name == "sum" and np.abs(value.astype(float)).max(initial=0) > 2**30:
                name = "any"
            return f"{x}.{name}(axis={self.axis(x)}, keepdims={self.draw(st.booleans())})"
        if kind == 5:
            return f"{x}[{self.key(x)}]" if value.size < 1000 else x
        if kind == 6:
            return f"xp.roll({x}, {self.draw(st.integers(-7, 7))}, axis={self.axis(x)})"
        if kind == 7 and value.size < 1000:
            join = self.draw(st.sampled_from(["concat", "stack"]))
            return f"xp.{join}([{x}, {self.fresh(value.shape)}], axis={self.axis(x)})"
        return f"{x}.flatten()" if kind == 8 else f"{x}.astype('float64')"

    def run(self, statement):
        note(statement)
        exec(statement, self.theirs)
        exec(statement, self.ours)

    def define(self, text):
        name = f"v{len(self.variables)}"
        self.run(f"{name} = {text}" + ("[None]" if self.value(text).ndim == 0 else ""))
        self.variables.append(name)

    def write(self):
        target = self.view()
        dtype = self.value(target).dtype
        key = self.draw(st.sampled_from([lambda _: "...", self.key]))(target)
        source = self.fitting(self.value(f"{target}[{key}]").shape)
        # NumPy leaves open what an overlap does under index arrays, and how negative floats wrap.
        source = f"xp.asarray({source})"
        if self.value(source).dtype.kind == "f" and dtype.kind != "f":
            source += ".clip(0, 100)"
        if key != "..." or self.value(source).dtype != dtype:
            source += f".astype('{dtype}')"
        form = self.draw(
            st.sampled_from(["{}[{}] = {}", "{}[{}] += {}", "scatter_add({}, {}, {})"])
        )
        self.run(form.format(target, key, source))

    def check(self, text):
        note(f"read {text}")
        assert_same(eval(text, self.ours), eval(text, self.theirs))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@given(st.data())
def test_programs_of_views_writes_and_formulas(data):
    program = Program(data)
    shape = data.draw(shapes)
    for _ in range(2):
        program.define(program.fresh(shape))
    for kind in data.draw(st.lists(st.integers(0, 5), min_size=3, max_size=12)):
        if kind < 3:
            program.write()
        elif kind < 5:
            program.define(program.expression(data.draw(st.integers(0, 3))))
        else:
            program.check(program.expression(2))
    for name in program.variables:
        program.check(name)


@given(seeds, hnp.array_shapes(min_dims=2, max_dims=3, min_side=2, max_side=9), st.data())
def test_transforms_and_products(seed, shape, data):
    x = np.random.default_rng(seed).normal(size=shape)
    axes = data.draw(st.permutations(range(len(shape))))[:2]
    norm = data.draw(st.sampled_from([None, "ortho", "forward"]))
    name = data.draw(st.sampled_from(["fft2", "ifft2", "rfft2", "irfft2"]))

    def program(xp, x):
        y = xp.fft.fftshift(getattr(xp.fft, name)(x, axes=axes, norm=norm), axes)
        return y @ y.mT

    expected = program(np, x)
    np.testing.assert_allclose(
        program(ab, ab.asarray(x)), expected, 0, 1e-13 * abs(expected).max(), strict=True
    )


@given(
    seeds, st.sampled_from([0, 7, 40_000]), st.integers(1, 50), st.sampled_from(["f4", "f8", "i4"])
)
def test_histograms(seed, count, bins, dtype):
    rng = np.random.default_rng(seed)
    x = (rng.normal(size=count) * 4).round(1).astype(dtype)  # many values lie on edges
    weights = rng.integers(0, 5, count).astype(float)
    for options in (
        {"bins": bins},
        {"bins": bins, "range": (-2, 3), "weights": weights},
        {"bins": np.sort(rng.integers(-9, 9, bins + 1)) / 2},
    ):
        for actual, expected in zip(
            ab.histogram(x, **options), np.histogram(x, **options), strict=True
        ):
            assert_same(actual, expected)
    whole = abs(x).astype(int)
    assert_same(ab.bincount(whole, minlength=bins), np.bincount(whole, minlength=bins))
