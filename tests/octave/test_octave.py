"""The front end for Octave and MATLAB, in Octave."""

import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
IS_LONG = pytest.mark.skipif("emu" in os.environ.get("ABREAST_DEVICES", ""), reason="is long")


def test_every_call_agrees_with_octaves_own_arrays(octave):
    # A GPU compiles a kernel for each formula, which goes quicker side by side.
    parts = len(os.sched_getaffinity(0))
    with ThreadPoolExecutor(parts) as pool:
        programs = (f"differential({part + 1}, {parts})" for part in range(parts))
        reports = "".join(pool.map(octave, programs))
    assert sum(map(int, re.findall(r"(\d+) agreed", reports))) > 10_000


def test_every_method_is_in_a_test(build):
    tests = "".join(path.read_text() for path in HERE.glob("*.*") if path.suffix in (".m", ".tst"))
    code = re.sub(r"(^| )% .*", "", tests, flags=re.M)
    internal = {"abreast_array", "abreast_token", "saveobj", "subsasgn", "subsindex"}
    methods = {path.stem for path in (build / "octave" / "@abreast_array").iterdir()}
    assert methods - internal - set(re.findall(r"\w+", code)) == set()


@pytest.mark.parametrize("name", sorted(path.name for path in HERE.glob("*.tst")))
def test_blocks(octave, name):
    octave(f"[passed, all] = test('{name}', 'quiet', stdout); assert(passed == all && all > 0)")


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("fft_loop(96, 40)", "fft2"),
        ("matrix_loops(2)", "matmul"),
        pytest.param("epie(64, 40);", "is off by", marks=IS_LONG),
    ],
)
def test_the_examples(octave, call, expected):
    assert expected in octave(call)


def test_the_manual_prints_what_its_comments_say(octave):
    page = (ROOT / "docs" / "octave.md").read_text()
    program = "".join(re.findall(r"```matlab\n(.*?)```", page, re.S))
    expected = re.findall(r"^ *fprintf\(.*\) +% (.*)$", program, re.M)
    assert expected
    assert octave(program).splitlines() == expected


@pytest.mark.parametrize(
    "ending",
    [
        "global G; G = B; H = @() B; C = fft2(B) * B;",
        "B(2, 2) = 0; exit(0);",
        "clear all; clear classes; B = abreast.array(2) + 1; clear functions; assert(B == 3)",
        "abreast.explain('on'); C = B .* B;",
        "fft2(rand(512)); gather(fft2(repmat(B, 2))); fftw('threads', 2); fft2(rand(300));",
        "system('true'); assert(gather(B(1)), 2)",
    ],
)
def test_octave_ends_cleanly(octave, ending):
    assert octave(f"B = abreast.array(ones(256)) + 1; disp('started'); {ending}") == "started\n"


@IS_LONG
def test_memory_is_flat_over_a_hundred_thousand_turns(octave):
    report = octave("""
        A = abreast.array(rand(16)); B = A;
        for turn = 1:100000
          B(2, 2:3) = A(1, 1:2) * turn;
          D = max(B - 1, 0);
          if mod(turn, 50) == 0
            try, C = fft2(A) + A * [1, 2]; end
            C = gather(max(sqrt(A .* B > 1)));
          end
          if turn == 20000 || turn == 100000
            abreast.wait();
            use = abreast.memory_use();
            printf('%d %d ', getrusage().maxrss, use.in_use);
          end
        end""")
    early_kib, early_in_use, late_kib, late_in_use = map(int, report.split())
    assert late_in_use == early_in_use
    assert late_kib - early_kib < 1024


def test_it_asks_only_what_matlab_has_too(build):
    """A name goes into matlab_api.txt once it has been found in MATLAB's C reference."""
    symbols = subprocess.check_output(
        ["nm", "-Du", build / "octave" / "abreast_mex.mex"], text=True
    )
    documented = set((HERE / "matlab_api.txt").read_text().split())
    used = set(re.findall(r"\b(?:mx|mex)[A-Z]\w+", symbols))
    assert used
    assert used <= documented
    assert "octave" not in symbols


def test_the_shared_files_are_in_matlabs_syntax(octave, build):
    octave(f"""
        files = glob({{'{build}/octave/[@+]abreast*/*.m', '{build}/octave/+abreast/+*/*.m', ...
                      '{ROOT}/examples/octave/*.m'}});
        assert(numel(files) > 150);
        warning('error', 'Octave:language-extension');
        for i = 1:numel(files), __parse_file__(files{{i}}); end
        warning('off', 'Octave:language-extension');""")
