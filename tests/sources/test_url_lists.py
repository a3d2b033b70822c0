import gzip
import io
import sys

import pytest

from tests.sources.samples import Read, page, write
from websim.core.errors import SourceError
from websim.indexer.sources.inputs import Crawl
from websim.indexer.sources.reading import read_sources
from websim.indexer.sources.url_lists import BadLine, as_url, count_urls, read_url_list

A, B = "http://a.org/x?p=1,2", "http://b.org/"


def listed(tmp_path, data, name="list.txt"):
    data = data.encode() if isinstance(data, str) else data
    lines = read_url_list(str(write(tmp_path, {name: data}) / name), name)
    return [line if isinstance(line, BadLine) else line.url for line in lines]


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


def labelled(tmp_path, text):
    lines = read_url_list(str(write(tmp_path, {"x.csv": text.encode()}) / "x.csv"), "x.csv")
    return {line.url: dict(line.meta) for line in lines}


@pytest.mark.parametrize(
    "text",
    [
        f'url,Seed type,owner\n"{A}",café,Ann\n{B},blog,\n',
        f"Seeds of May\n\nSeed Type ;URL;Owner\ncafe\u0301;{A};Ann\n;;\n blog ;{B}\nTotal;2;\n",
        f'Page,About,\nurl,seed type,owner\n,(kind),(name)\n"{A}" ,café,Ann\n{B},"blog\n',
        f"| url | seed type | owner |\n|---|---|---|\n| {A} | café | Ann |\n| {B} | blog | |\n",
        f'url,seed type,owner\n"{A}",café,Ann\nurl,seed type,owner\n{B},blog,\n',
    ],
    ids=["clean", "spreadsheet", "units and stray quotes", "markdown", "two files in one"],
)
def test_further_columns_are_labels(tmp_path, text):
    expected = {A: {"seed type": "café", "owner": "Ann"}, B: {"seed type": "blog"}}
    assert labelled(tmp_path, text) == expected


def test_a_column_without_a_name_goes_by_its_number(tmp_path):
    assert labelled(tmp_path, f"7,{B},News; old\n") == {B: {"column1": "7", "column3": "News; old"}}


def test_a_cell_may_hold_a_long_text_with_urls_and_comments_in_it(tmp_path):
    text = "# A heading\n\nhttp://not-listed.org/\n" + 'Some ""words"", and more.\n' * 9000
    rows = f'url,main_text,words\n{B},"{text}",9\nhttp://c.org/,{"x" * 200_000},1\n'
    assert labelled(tmp_path, rows) == {B: {"words": "9"}, "http://c.org/": {"words": "1"}}


@pytest.mark.parametrize(
    ("rows", "warning"),
    [
        (f"{B},news\n{B},blog", "is listed again with other labels; its first row counts"),
        (f"{B},news\n{B}a,NEWS.", "'topic' has 'news' and 'NEWS.'"),
        (f"{B},{'x' * 2000}", "'topic' has cells too long for a label"),
    ],
)
def test_a_doubtful_label_is_warned_of(tmp_path, caplog, rows, warning):
    count_urls(str(write(tmp_path, {"x.csv": f"url,topic\n{rows}".encode()}) / "x.csv"), "x.csv")
    assert warning in caplog.text


def test_labels_follow_a_redirect_and_a_crawl(tmp_path, serve):
    moved = 301, {"Location": "/new"}, b""
    site = serve({"/a": moved, "/new": page("<a href=c>c</a>"), "/b": page("b"), "/c": page("c")})
    write(tmp_path, {"x.csv": f"url,topic\n{site.url}/a,one\n{site.url}/b,two\n".encode()})
    read = Read(tmp_path / "x.csv", crawl=Crawl(), delay=0)
    topics = {c.url.removeprefix(site.url): dict(c.meta)["topic"] for c in read.captures}
    assert topics == {"/new": "one", "/b": "two", "/c": "one"}
