import sys

import pytest

from tests.sources.samples import Read, by_record, page, response
from websim.core.errors import SourceError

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
