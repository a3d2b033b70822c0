import gzip
import io
import sys

import pytest

from tests.sources.samples import Read, page, write
from websim.core.errors import SourceError
from websim.indexer.sources.reading import read_sources
from websim.indexer.sources.url_lists import BadLine, as_url, read_url_list

A, B = "http://a.org/x?p=1,2", "http://b.org/"


def listed(tmp_path, data, name="list.txt"):
    data = data.encode() if isinstance(data, str) else data
    return list(read_url_list(str(write(tmp_path, {name: data}) / name), name))


@pytest.mark.parametrize("name", ["list.txt", "list.csv"])
@pytest.mark.parametrize(
    "data",
    [
        f"{A}\n{B}",
        f"\ufeff{A}\r\n\r\n  {B}  \r\n",
        f"{A}\r{B}\r",
        f"{A}\n{B}\n".encode("utf-16"),
        gzip.compress(f"{A}\n{B}\n".encode()),
        f"# seeds\n{A} # the first\n#http://old.org/\n{B}\n",
        f"Seeds for May, 2020\n\nURL\n{A}\n{B}\n",
        "a.org/x?p=1,2\nB.ORG\n",
        "hxxp://a[.]org/x?p=1,2\n<http://b.org/#top>\n",
        f"```\n- {A}\n- {B}\n```",
        f'url,title\n"{A}",One\n{B},Two\n',
        f'id,title,url\n1,"One,\nand more","{A}"\n,,\n2,Two 5" disk,{B}\n',
        f"sep=;\nReport;;\nTitel;Adresse;Zahl\nÄpfel;{A};1,5\nBirnen;{B};2.5\n".encode("cp1252"),
        f"{A}\tOne\n{B}\tTwo\n",
        f'#,referrer,page url\n1,http://r.org/,"{A}"\n2,http://r.org/,{B}\n',
        f'a.org, "{A}"\nb.org, {B}\n',
        f'"{A}"\n"{B}"\n',
    ],
    ids=range(17),
)
def test_a_list_as_people_keep_it_equals_a_clean_one(tmp_path, data, name):
    assert listed(tmp_path, data, name) == [A, B]


def test_commas_and_semicolons_in_urls_make_no_columns(tmp_path):
    urls = ["http://a.org/@1,2;x", "http://a.org/@3,4;y", "http://a.org/" + "x" * 5000 + ",;" + "z"]
    assert listed(tmp_path, "Places, by map\n" + "\n".join(urls)) == urls


@pytest.mark.parametrize(
    ("text", "url"),
    [
        ("bücher.de/ü", "http://xn--bcher-kva.de/%C3%BC"),
        ("HTTPS://例え.jp", "https://xn--r8jz45g.jp/"),
        ("localhost:8000/a", "http://localhost:8000/a"),
        ("192.0.2.1", "http://192.0.2.1/"),
        *[(text, None) for text in ("index.html", "1.5", "me@a.org", "ftp://a.org/", "Dr. No")],
    ],
)
def test_what_counts_as_a_url(text, url):
    assert as_url(text) == url


def test_a_line_that_is_no_url_is_named(tmp_path):
    assert listed(tmp_path, f"{A}\n\nhtp://typo\n{B}") == [A, BadLine(3, "htp://typo"), B]


def test_prose_that_mentions_a_site_is_no_list(tmp_path):
    write(tmp_path, {"notes.txt": b"Some words.\n" * 30 + b"a.org\n"})
    with pytest.raises(SourceError, match="neither a page nor a list"):
        read_sources([tmp_path / "notes.txt"])


def test_a_list_on_stdin_fetches_each_url_once(serve, monkeypatch):
    site = serve({"/a": page("a")})
    text = f"{site.url}/a\n127.0.0.1:{site.port}/a#top\nwhat?\n"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    read = Read("-")
    assert (read.bodies, site.requests) == ([page("a")], ["/a"])
    assert read.problems[0].detail == "stdin: line 3, 'what?', is no URL"
