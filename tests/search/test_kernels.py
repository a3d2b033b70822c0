"""The compiled search, against the scan in NumPy and against damaged arrays."""

import os
import shutil
import sysconfig

import numpy as np
import pytest

from tests.search.reference import Reference
from tests.store.made_pages import made_page, made_store
from websim.core.errors import StoreError
from websim.indexer.store.array_file import map_arrays
from websim.search.engine import indexed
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
@pytest.mark.parametrize("per_site", [None, 1])
def test_it_finds_what_the_scan_in_numpy_does(store, instructions, powers, per_site):
    scoring = store.settings.scoring.by(text=powers[0], vis=powers[1])
    for page in PAGES[::150]:
        ours, truth = (
            search(store.reader(), page.info.id, Options(7, scoring, per_site=per_site, **how))
            for how in ({"effort": 2}, {"exact": True})
        )
        assert truth.hits
        assert [hit.info for hit in ours.hits] == [hit.info for hit in truth.hits]
        for hit, true in zip(ours.hits, truth.hits, strict=True):
            assert hit.sims == pytest.approx(true.sims, rel=1e-6)


def test_without_the_kernel_the_scan_answers(store, monkeypatch):
    monkeypatch.setattr(indexed, "kernel", None)
    Reference(PAGES).assert_agrees(store, PAGES[0])


@compiled_only
@pytest.mark.skipif(os.name == "nt", reason="Windows lets nobody write to a mapped file")
@pytest.mark.parametrize("array", ["starts", "columns", "posting_starts", "posting_rows"])
def test_numbers_outside_their_arrays_are_an_error_and_no_crash(tmp_path, array):
    """The file is damaged while it is open, so that no checksum finds it first."""
    with made_store(tmp_path, PAGES[:300]) as store:
        store.reader().collection()
        (path,) = tmp_path.glob("*/*.rows")
        with path.open("r+b") as file:
            sound = map_arrays(file)[array]
            file.seek(path.read_bytes().index(sound.tobytes()))
            file.write(np.full_like(sound, 2**30).tobytes())
        with pytest.raises(StoreError, match="websim rebuild"):
            search(store.reader(), PAGES[0].info.id)
