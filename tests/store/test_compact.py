"""`compact`: space comes back, removed pages are erased, and readers and kills do no harm."""

import os
import random
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

import websim
from tests.store.dying import DYING
from tests.store.made_pages import made_page, made_store
from websim.indexer.store.store import Store
from websim.indexer.store.writer import Writer

DIES = f"""{DYING}
pathlib.Path.replace = counted(pathlib.Path.replace)
websim.Index.open(sys.argv[1]).compact()
"""


def pictured(number):
    page = made_page(number, title=f"Title{number:04}")
    picture = random.Random(number).randbytes(20_000)
    return replace(page, rendering=replace(page.rendering, screenshot=picture))


PAGES = [pictured(number) for number in range(120)]
REMOVED, KEPT = PAGES[::10], [page for number, page in enumerate(PAGES) if number % 10]


@pytest.fixture
def index(tmp_path):
    made_store(tmp_path, PAGES, shards=2).close()
    with websim.Index.open(tmp_path) as opened:
        opened.remove(*(page.info.url for page in REMOVED))
        yield opened


def answers(index):
    hits = (index.similar(page.info.url, exact=True, k=5) for page in KEPT[::20])
    return [[(hit.id, round(hit.score, 5)) for hit in each] for each in hits]


def traces(path):
    """What the files still hold of the removed pages."""
    stored = b"".join(file.read_bytes() for file in path.rglob("*") if file.is_file())
    marks = (
        (page.info.title.encode(), f"{page.info.url}h".encode(), page.rendering.screenshot[:64])
        for page in REMOVED
    )
    return [mark for each in marks for mark in each if mark in stored]


def test_removed_pages_leave_the_files_and_info_tells_where_the_bytes_are(index):
    before, wanted = index.info(), answers(index)
    assert traces(index.path)
    assert before.disk["free"] > 20_000 * len(REMOVED)
    freed, after = index.compact(), index.info()
    assert not traces(index.path)
    assert freed == before.disk_bytes - after.disk_bytes > 20_000 * len(REMOVED)
    assert sum(after.disk.values()) == after.disk_bytes
    assert 1 <= after.disk["screenshots"] / (20_000 * len(KEPT)) < 1.1
    assert after.disk["free"] < before.disk["free"] / 2
    assert (answers(index), index.check(), after.languages) == (wanted, [], {"en": len(KEPT)})


@pytest.mark.parametrize("change", ["compact", "rebuild", "check"])
def test_a_backup_copied_over_the_index_counts(tmp_path, change):
    path, urls = tmp_path / "index", [page.info.url for page in PAGES]
    made_store(path, PAGES[:20]).close()
    shutil.copytree(path, tmp_path / "backup")
    with websim.Index.open(path) as index:
        index.remove(*urls[:10])
        getattr(index, change)()
    shutil.copytree(tmp_path / "backup", path, dirs_exist_ok=True)
    with websim.Index.open(path) as index:
        index.remove(urls[19])
        assert ([row.url for row in index.export()], index.check()) == (urls[:19], [])
    assert len(list(path.glob("*/data.mdb"))) == 2


@pytest.mark.skipif(os.name == "nt", reason="Windows keeps a file that is open")
def test_a_reader_goes_on_and_then_sees_what_is_written_after_it(index):
    rows = index.export()
    first, wanted = next(rows), answers(index)
    script = (
        "import sys, websim; index = websim.Index.open(sys.argv[1]); "
        "index.compact(); index.compact(); index.remove(sys.argv[2])"
    )
    with subprocess.Popen([sys.executable, "-c", script, index.path, KEPT[1].info.url]) as writer:
        while writer.poll() is None:
            assert answers(index) == wanted or len(index) < len(KEPT)
    assert writer.returncode == 0
    assert len(index) == len(KEPT) - 1
    assert {row.id for row in (first, *rows)} == {page.info.id for page in KEPT}


@pytest.mark.skipif(os.name == "nt", reason="Windows keeps a file that is open")
def test_a_kill_at_any_step_loses_nothing_and_the_next_writer_cleans_up(tmp_path):
    with made_store(tmp_path, PAGES[:10]) as store:
        for step in range(100):
            status = subprocess.run([sys.executable, "-c", DIES, tmp_path, str(step)]).returncode
            with Writer(store) as writer:
                writer.remove([PAGES[step].info.url])
                writer.add([PAGES[step + 10]])
            assert len(list(tmp_path.glob("*/data.mdb"))) == 2
            if status == 0:
                break
    assert step >= 4
    with Store.open(tmp_path) as store:
        kept = [store.reader().screenshot(info.id) for info in store.reader().infos()]
    assert kept == [page.rendering.screenshot for page in PAGES[step + 1 : step + 11]]
