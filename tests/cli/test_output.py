import csv
import io
import json
import subprocess
import sys
from datetime import UTC, datetime

import click
import pyarrow.parquet
import pytest
from rich.cells import cell_len

import websim
from websim.cli.output import FORMATS, print_record, print_rows
from websim.core.identity import page_url
from websim.demo import QUERY

TEXT_FORMATS = [name for name in FORMATS if name != "parquet"]
OTHER = "https://lumen.example/why-two-tides"
KEYS = {
    f"similar {QUERY}": "query rank id url title captured_at score text_sim vis_sim",
    f"compare {QUERY} {OTHER}": "score text_sim vis_sim",
    "export": "id url title site captured_at source main_text",
    f"history {QUERY}": "id captured_at text_sim vis_sim",
    "info": "pages captures not_indexed",
}
HOSTILE = '=cmd|"x" \x1b[2J\x9b31m\u202e[bold]<b>,\n@two'


@pytest.mark.parametrize(("line", "keys"), KEYS.items())
def test_every_format_holds_the_same_rows(cli, demo, line, keys):
    ran = {
        name: cli(*line.split(), "-i", demo / "index", "--format", name) for name in TEXT_FORMATS
    }
    assert {(each.status, each.err) for each in ran.values()} == {(0, "")}
    rows = ran["json"].rows
    assert set(keys.split()) <= rows[0].keys()
    assert [json.loads(row) for row in ran["jsonl"].out.splitlines()] == rows
    table = list(csv.DictReader(io.StringIO(ran["csv"].out)))
    assert [list(row) for row in table] == [list(row) for row in rows]
    assert ran["table"].out


def test_no_hit_is_an_empty_array_or_a_header_alone(cli, demo):
    search = ("similar", "--text", "xylophone", "-i", demo / "index", "--format")
    assert cli(*search, "json").rows == []
    [header] = cli(*search, "csv").out.splitlines()
    assert header.startswith("query,rank,")


def test_a_table_in_a_pipe_keeps_urls_whole(cli, demo):
    assert QUERY in cli("export", "-i", demo / "index", "--format", "table").out


@pytest.mark.parametrize(
    ("path", "shown"),
    [
        ("%D0%92%D0%BE%D0%B4%D0%B0?q=%E6%BD%AE", "Вода?q=潮"),
        ("%D0%92%20%2F%25%0A%1B", "В%20%2F%25%0A%1B"),
        ("%E2%80%AE/%E2%80%8F/%C2%9B/%E3%80%80", None),  # bidirectional, control, a space
        ("%C2%EE%E4%E0", None),  # Windows-1251
        ("%d0%92", None),  # a copy of the letter would name another URL
    ],
)
def test_only_a_table_decodes_the_letters_of_a_url(capsys, path, shown):
    url = f"https://a.example/{path}"
    print_rows([{"url": url}], "table", None)
    _, cell = capsys.readouterr().out.splitlines()
    assert (cell, page_url(cell)) == (f"https://a.example/{shown or path}", url)
    for format_ in ("json", "jsonl", "csv"):
        print_rows([{"url": url}], format_, None)
        assert url in capsys.readouterr().out


@pytest.mark.parametrize("format_", TEXT_FORMATS)
def test_a_hostile_title_cannot_steer_a_terminal(capsys, format_):
    print_rows([{"title": HOSTILE}], format_, None)
    out = capsys.readouterr().out
    assert "[bold]<b>" in out
    assert not set(out) & set("\x1b\x9b\u202e")


def test_a_hostile_title_is_no_formula_in_csv_and_unchanged_in_json(capsys):
    print_rows([{"title": HOSTILE, "cluster": -1}], "csv", None)
    [row] = csv.DictReader(io.StringIO(capsys.readouterr().out))
    assert (row["title"][:5], row["cluster"]) == ("'=cmd", "-1")
    print_rows([{"title": HOSTILE}], "json", None)
    assert json.loads(capsys.readouterr().out) == [{"title": HOSTILE}]


def test_a_closed_pipe_ends_the_command_in_silence(demo):
    command = [sys.executable, "-m", "websim", "export", "--index", demo / "index"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_the_inspection_page_shows_markup_as_text(index, render_html):
    attack = "&lt;/title&gt;&lt;/text&gt;&lt;h6&gt;Planted&lt;/h6&gt;"
    lower = f'<p style="margin-top:1200px">{attack} below the first screen</p>'
    page = f"<title>{attack}</title><h1>{attack}</h1><p>Some words to make it a page.</p>{lower}"
    html = index.inspect(websim.Html(page)).html()
    assert "<h6>" not in html
    assert "<h6>Planted</h6>" in "".join(render_html(html).model.runs.text)


def test_the_changes_page_and_notebook_cards_show_markup_as_text(tmp_path):
    attack = "&lt;/title&gt;&lt;h6&gt;Planted&lt;/h6&gt;"
    prose = f"<title>{attack}</title><p>" + "A kite needs wind and a long string. " * 9
    with websim.Index.open(tmp_path / "index", create=True) as index:
        for year, html in ((2023, prose), (2024, prose + attack)):
            index.add(websim.Html(html, OTHER, datetime(year, 1, 1, tzinfo=UTC)), no_render=True)
        reports = index.changes(page=OTHER).html(), index.similar(text="kite")._repr_html_()
    for html in reports:
        assert "<h6>" not in html
        assert "&lt;h6&gt;Planted" in html


def test_parquet_types_a_column_that_has_no_value(capsysbinary):
    print_record(websim.Report(0, 0, 0, 0, {}, {}, {}, (), (), 0.0), "parquet")
    schema = pyarrow.parquet.read_schema(io.BytesIO(capsysbinary.readouterr().out))
    assert schema.field("failed").type.item_type == pyarrow.int64()
    problem = schema.field("problems").type.value_type
    assert problem.field("captured_at").type == pyarrow.timestamp("us", "UTC")


def test_a_narrow_terminal_gets_whole_urls_and_cut_titles(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "70")
    print_rows([{"rank": 1, "url": QUERY, "title": "潮" * 80}], "table", None)
    _, row, below = click.unstyle(capsys.readouterr().out).splitlines()
    assert (row[-1], below.strip()) == ("…", QUERY)
    assert cell_len(row) <= 70
