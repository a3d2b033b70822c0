"""The demo crawl, indexed once for all tests that need real pages in a real index."""

import json
import shutil
from dataclasses import dataclass

import pytest

import websim
from websim.cli.group import run
from websim.demo import write_crawl, write_later_crawl, write_suspect

__all__ = ["cli", "demo", "index", "index_copy"]


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """A folder with what `websim demo` writes. Tests must not change it."""
    folder = tmp_path_factory.getbasetemp() / "demo"
    if not folder.exists():
        folder.mkdir()
        write_crawl(folder / "crawl.warc.gz")
        write_later_crawl(folder / "later.warc.gz")
        write_suspect(folder / "suspect.html")
        with websim.Index.open(folder / "index", create=True) as index:
            index.add(folder / "crawl.warc.gz")
    return folder


@pytest.fixture(scope="session")
def index(demo):
    with websim.Index.open(demo / "index") as opened:
        yield opened


@pytest.fixture
def index_copy(demo, tmp_path):
    """The path of a copy of the demo's index, to change."""
    return shutil.copytree(demo / "index", tmp_path / "copy")


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def rows(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys, monkeypatch):
    """Runs `websim ARGUMENTS` in this process."""
    monkeypatch.delenv("WEBSIM_INDEX", raising=False)
    monkeypatch.delenv("WEBSIM_TRACEBACK", raising=False)

    def call(*arguments):
        capsys.readouterr()
        status = run([str(argument) for argument in arguments])
        return Ran(status, *capsys.readouterr())

    return call
