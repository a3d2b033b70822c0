"""Both forms of the innermost loops, against sums written out in Python."""

import shutil
import sysconfig
from pathlib import Path

import numpy as np
import pytest

from websim.search.engine import kernels
from websim.search.engine.kernels import plain

compiled_only = pytest.mark.skipif(not kernels.COMPILED, reason="installed without a C compiler")
both = pytest.mark.parametrize(
    "loops", [plain, pytest.param(kernels.loops, marks=compiled_only)], ids=["plain", "compiled"]
)
seeded = pytest.mark.parametrize("seed", range(5))


def places(*numbers):
    return np.array(numbers, np.int64)


def sparse(rng, rows=40, columns=90):
    starts = np.append(0, rng.integers(0, 3, rows) * rng.integers(0, 200, rows)).cumsum()
    return (
        starts,
        rng.integers(0, columns, starts[-1], np.int32),
        rng.random(starts[-1], np.float32),
        rng.random(columns, np.float32),
    )


def test_a_machine_with_a_compiler_gets_the_compiled_loops():
    compiler = (sysconfig.get_config_var("CC") or "cc").split()[0]
    if not (shutil.which(compiler) and Path(sysconfig.get_path("include"), "Python.h").exists()):
        pytest.skip("no C compiler, or no Python headers")
    assert kernels.COMPILED


@both
@seeded
def test_postings_add_up_and_each_rounds_up(loops, seed):
    rng = np.random.default_rng(seed)
    rows, impacts = rng.integers(0, 5000, 9000, np.int32), rng.integers(0, 2**16, 9000, np.uint16)
    firsts, ends = np.sort(rng.integers(0, 9001, (2, 6 * seed)), axis=0)
    factors = rng.integers(0, 1000, 6 * seed, np.uint16)
    sums, expected = np.zeros(5000, np.uint16), [0] * 5000
    for first, end, factor in zip(firsts, ends, factors.tolist(), strict=True):
        for row, impact in zip(rows[first:end].tolist(), impacts[first:end].tolist(), strict=True):
            expected[row] += impact * factor // 2**16 + 1
    loops.add_postings(sums, rows, impacts, firsts, ends, factors)
    assert sums.tolist() == expected


@both
@pytest.mark.parametrize("size", [0, 1, 31, 32, 33, 1000])
@pytest.mark.parametrize("lowest", [0, 40_000, 65_000])
def test_rows_reach_the_least_of_their_own_cell(loops, size, lowest):
    rng = np.random.default_rng(size)
    sums, cells = rng.integers(0, 2**16, size, np.uint16), rng.integers(0, 7, size, np.int32)
    least = rng.integers(lowest, 2**16, 7, np.uint16)
    sums[-1:] = least[cells[-1:]]
    found = np.empty(size, np.int64)
    count = loops.rows_reaching(found, sums, cells, least)
    assert found[:count].tolist() == [r for r in range(size) if sums[r] >= least[cells[r]]]


@both
@seeded
@pytest.mark.parametrize(("name", "power"), [("text_dots", 1), ("text_squares", 2)])
def test_text_sums_cover_each_chosen_row(loops, seed, name, power):
    rng = np.random.default_rng(seed)
    matrix = starts, columns, values, table = sparse(rng)
    rows = np.sort(rng.choice(40, 10 * seed, replace=False))
    out = np.full(len(rows), np.nan, np.float32)
    getattr(loops, name)(out, rows, *matrix)
    products = (values.astype(float) * table[columns]) ** power
    assert out == pytest.approx([products[starts[r] : starts[r + 1]].sum() for r in rows], 1e-5)


@both
def test_every_finite_half_is_read_exactly(loops):
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    halves = halves[np.isfinite(halves)]
    looks = np.zeros((len(halves), 16), np.float16)
    looks[:, 5] = halves
    out = np.empty(len(halves), np.float32)
    loops.look_dots(out, np.arange(len(halves)), looks, np.ones(16, np.float32))
    assert out.tolist() == halves.tolist()


@both
def test_equal_looks_get_equal_dots_wherever_they_lie(loops):
    rng = np.random.default_rng(0)
    look, vector = rng.random(1024).astype(np.float16), rng.random(1024, np.float32)
    out = np.empty(37, np.float32)
    loops.look_dots(out, np.arange(37), np.tile(look, (37, 1)), vector)
    assert len(set(out.tolist())) == 1
    assert out[0] == pytest.approx(look.astype(float) @ vector, 1e-5)


@compiled_only
@pytest.mark.parametrize("wild", [-1, 90, 2**31 - 1])
def test_a_damaged_number_raises_and_reads_no_other_memory(wild):
    loops, out = kernels.loops, np.empty(1, np.float32)
    numbers, steps = np.array([wild], np.int32), np.ones(1, np.uint16)
    zero, one = np.zeros(1, np.int32), np.ones(1, np.float32)
    for loop, *arrays in (
        (loops.add_postings, steps, numbers, steps, places(0), places(1), steps),
        (loops.add_postings, steps, zero, steps, places(0), places(wild), steps),
        (loops.add_postings, steps, zero, steps, places(wild), places(1), steps),
        (loops.rows_reaching, places(0), steps, numbers, steps),
        (loops.rows_reaching, places(), steps, zero, steps),
        (loops.text_dots, out, places(0), places(0, 1), numbers, one, one),
        (loops.text_dots, out, places(0), places(0, wild), zero, one, one),
        (loops.text_dots, out, places(wild), places(0, 1), zero, one, one),
        (loops.look_dots, out, places(wild), np.ones((1, 16), np.float16), np.ones(16, "f")),
    ):
        with pytest.raises(IndexError):
            loop(*arrays)


@compiled_only
def test_arrays_of_another_kind_are_refused():
    out, looks = np.empty(1, np.float32), np.ones((1, 16), np.float16)
    with pytest.raises(TypeError):
        kernels.loops.look_dots(out, places(0), looks, np.ones(16, np.float64))
    with pytest.raises(TypeError):
        kernels.loops.look_dots(out, places(0), looks)
