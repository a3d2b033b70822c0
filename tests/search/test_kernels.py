"""The compiled search, against the scan in NumPy and against damaged arrays."""

import shutil
import sysconfig

import numpy as np
import pytest

from tests.store.made_pages import made_page, made_store
from websim.core.errors import StoreError
from websim.core.filters import Filters
from websim.indexer.store.sketches import Sketches
from websim.search.engine import indexed, view
from websim.search.engine.kernels import kernel
from websim.search.engine.query import Options
from websim.search.engine.search import search

compiled_only = pytest.mark.skipif(not kernel, reason="installed without a C compiler")
PAGES = [made_page(n) for n in range(1500)]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with made_store(tmp_path_factory.mktemp("index"), PAGES, shards=2) as made:
        yield made


@pytest.fixture(params=[True, False], ids=["vector instructions", "plain"])
def instructions(request):
    kernel.widen(request.param)
    yield
    kernel.widen(True)


def test_a_machine_with_a_compiler_gets_the_kernel():
    if not shutil.which((sysconfig.get_config_var("CC") or "cc").split()[0]):
        pytest.skip("no C compiler")
    assert kernel


@compiled_only
@pytest.mark.parametrize("powers", [(1, 1), (1, 0), (0, 1), (0.5, 3)])
@pytest.mark.parametrize("filters", [Filters(), Filters(per_site=1)], ids=["all", "one a site"])
def test_it_finds_what_the_scan_in_numpy_does(store, instructions, monkeypatch, powers, filters):
    scoring = store.settings.scoring.by(text=powers[0], vis=powers[1])
    options, ids = Options(7, scoring, filters, effort=2), [p.info.id for p in PAGES[::150]]
    found = store.search_many(ids, options)
    monkeypatch.setattr(view, "kernel", None)
    for ours, truth in zip(found, store.search_many(ids, options), strict=True):
        assert truth.hits
        assert [hit.info for hit in ours.hits] == [hit.info for hit in truth.hits]
        for hit, true in zip(ours.hits, truth.hits, strict=True):
            assert hit.sims == pytest.approx(true.sims, rel=1e-4)


def test_sketches_differ_in_as_many_bits_as_the_angle_says():
    rng = np.random.default_rng(0)
    terms, angles = rng.integers(0, 2**64, 400, np.uint64), np.linspace(0, np.pi / 2, 9)
    weights = np.repeat(np.c_[np.cos(angles), np.sin(angles)], 200, axis=1).astype(np.float32)
    sketches = Sketches()
    sketches.add_texts(np.repeat(np.arange(9), 400), np.tile(terms, 9), weights.ravel(), 9)
    bits = np.unpackbits(sketches.codes).reshape(9, -1)
    assert (bits != bits[0]).mean(axis=1) == pytest.approx(angles / np.pi, abs=0.07)


@compiled_only
@pytest.mark.parametrize("array", [5, 6, 10, 11], ids=["starts", "columns", "lists", "postings"])
def test_numbers_outside_their_arrays_are_an_error_and_no_crash(store, monkeypatch, array):
    sound = indexed._arrays

    def damaged(segment, basis):
        arrays = list(sound(segment, basis))
        arrays[array] = np.full_like(arrays[array], 2**30)
        return tuple(arrays)

    monkeypatch.setattr(indexed, "_arrays", damaged)
    monkeypatch.setattr(indexed, "_plan", lambda *_: (None, None, indexed.Tuning(1)))
    if array == 6:  # no term is found, so nothing is read past the columns
        assert search(store.reader(), PAGES[0].info.id).hits == []
    else:
        with pytest.raises(StoreError, match="websim rebuild"):
            search(store.reader(), PAGES[0].info.id)
