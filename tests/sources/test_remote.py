import io
import random
import sys
import time
from types import SimpleNamespace

import pytest

from tests.sources.samples import Read, by_record, page, response, wacz
from websim.core.errors import PageError, SourceError
from websim.indexer.sources import storage

fsspec = pytest.importorskip("fsspec")


@pytest.fixture
def bucket(tmp_path):
    system, name = fsspec.filesystem("memory"), f"/{tmp_path.name}"
    records = [
        response("http://a.test/", page("warc")),
        response("http://a.test/s", b"b{}", "text/css"),
    ]
    system.pipe({f"{name}/site/a b.html": page("file"), f"{name}/s.css": b"p{}"})
    system.pipe({f"{name}/x.warc.gz": by_record(records)})
    yield f"memory://{tmp_path.name}"
    system.rm(name, recursive=True)


def test_folders_and_archives_can_lie_behind_an_fsspec_url(bucket):
    read = Read(bucket + "/")
    assert read.urls == [f"{bucket}/site/a%20b.html", "http://a.test/"]
    assert (read.fetch("../s.css", 0), read.fetch("s", 1)) == (b"p{}", b"b{}")
    assert Read(f"{bucket}/x.warc.gz").bodies == [page("warc")]


def test_a_missing_object_or_scheme_is_named(bucket):
    with pytest.raises(SourceError, match="no such file"):
        Read(f"{bucket}/absent.warc")
    with pytest.raises(SourceError, match="cannot read htps://"):
        Read("htps://a.test/")


def test_a_missing_package_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "fsspec", None)
    with pytest.raises(SourceError, match=r"websim\[cluster\]"):
        Read("s3://bucket/crawl")


class Dropped(Exception):
    """Back ends raise errors of their own, which are no OSError."""


@pytest.fixture
def drops(monkeypatch):
    """Makes reads fail: `times` of those that reach past byte `after` of a file named `name`."""
    plan = SimpleNamespace(name="", after=0, times=0)

    class Flaky(io.BytesIO):
        def read(self, size=-1):
            if self.path.endswith(plan.name) and plan.times and self.tell() + size > plan.after:
                plan.times -= 1
                raise Dropped("the connection was reset")
            return super().read(size)

    def flaky(system, path, *_, **__):
        file = Flaky(system.store[system._strip_protocol(path)].getvalue())
        file.path = path
        return file

    monkeypatch.setattr(time, "sleep", lambda _: None)
    plan.start = lambda **said: (
        vars(plan).update(said),
        monkeypatch.setattr(type(fsspec.filesystem("memory")), "_open", flaky),
    )
    return plan


def add_long_crawl(bucket, name):
    filler = response("http://b.test/v", random.Random(0).randbytes(200_000), "video/mp4")
    sheet = response("http://b.test/s", b"p{}", "text/css")
    pages = [response(f"http://b.test/{number}", page(number)) for number in (1, 2)]
    data = by_record([pages[0], filler, sheet, pages[1]])
    if name.endswith(".wacz"):
        data = wacz(io.BytesIO(), {"archive/a.warc.gz": data}).getvalue()
    fsspec.filesystem("memory").pipe(f"{bucket}/{name}", data)
    return f"{bucket}/{name}"


@pytest.mark.parametrize("name", ["long.warc.gz", "long.wacz"])
def test_a_dropped_connection_is_tried_again(bucket, drops, name):
    source = add_long_crawl(bucket, name)
    drops.start(name=name, after=100_000, times=3)
    read = Read(source)
    assert (read.bodies, read.problems, drops.times) == ([page(1), page(2)], [], 0)


@pytest.mark.parametrize("after", [0, 100_000])
@pytest.mark.parametrize("name", ["long.warc.gz", "long.wacz"])
def test_a_lasting_failure_is_reported_and_left_to_the_next_run(
    bucket, drops, tmp_path, name, after
):
    sources = add_long_crawl(bucket, name), f"{bucket}/x.warc.gz"
    drops.start(name=name, after=after, times=1000)
    read = Read(*sources, record_indexes=tmp_path)
    assert (read.urls[-1], read.reasons) == ("http://a.test/", ["unreadable"])
    assert f"{name}: it cannot be read (the connection was reset" in read.problems[0].detail
    drops.times = 0
    read = Read(*sources, record_indexes=tmp_path)
    assert (read.bodies, read.problems) == ([page(1), page(2), page("warc")], [])


def test_a_page_is_not_rendered_without_resources_that_could_not_be_read(bucket, drops):
    source = add_long_crawl(bucket, "long.warc.gz")
    scanned = Read(source)
    drops.start(name="long.warc.gz", after=100_000, times=1000)
    for read in (scanned, Read(source)):
        with pytest.raises(PageError, match="unreadable"):
            read.fetch("s")


def test_an_object_that_is_replaced_during_a_read_is_not_spliced(bucket, monkeypatch):
    """As s3fs does, the back end refuses to go on with a file whose tag has changed."""
    versions = iter([b"1", b"2"])

    class Expiring(io.BytesIO):
        def __init__(self, *_, **__):
            version = next(versions)
            super().__init__(version * 100_000)
            self.details = {"type": "file", "size": 100_000, "ETag": version}

        def read(self, size=-1):
            if self.tell() and self.details["ETag"] == b"1":
                raise OSError(16, "the remote file no longer has this tag")
            return super().read(size)

    monkeypatch.setattr(type(fsspec.filesystem("memory")), "_open", Expiring)
    with storage.open_file(f"{bucket}/x.warc.gz") as file:
        assert file.read(3) == b"111"
        with pytest.raises(OSError, match="replaced while"):
            file.read()
