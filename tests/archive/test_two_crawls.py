"""`changes`, `dedupe` and labels, on the demo's two crawls."""

import io
import re
import shutil
import subprocess
import sys

import pyarrow.parquet
import pytest

import websim
from websim.demo import QUERY

LEDGER = "https://harbour-ledger.example/"


@pytest.fixture(scope="module")
def path(demo, tmp_path_factory):
    folder = shutil.copytree(demo / "index", tmp_path_factory.mktemp("crawls") / "index")
    with websim.Index.open(folder) as index:
        pattern = "http://localhost:8080/c/{timestamp}/{url}"
        index.add(demo / "later.warc.gz", meta={"crawl": "autumn"}, replay_url=pattern)
    return folder


def test_each_url_gets_its_change(cli, path):
    ran = cli("changes", "--from", "2025-03", "-i", path, "--format", "json")
    rows = {row["url"].rpartition("/")[2]: row for row in ran.rows}
    expected = {
        "spring-tides-flood-quay": ("edited", "words"),
        "hives-on-the-library-roof": ("moved", "redirected"),
        "bakery-returns-to-sourdough": ("gone", "not_found"),
        "observatory-reopens": ("rewritten", "words"),
        "new-tide-gauge": ("unchanged", None),
        "dough-hydration": ("redesigned", "look"),
        "why-two-tides": ("unchecked", "not_crawled"),
    }
    assert {name: (rows[name]["change"], rows[name]["reason"]) for name in expected} == expected
    assert rows["hives-on-the-library-roof"]["moved_to"] == f"{LEDGER}town/library-bees"
    assert "library-bees" not in rows and "harbour-ledger.example" in ran.err


def test_one_url_shows_its_words_in_the_terminal_and_in_a_report(cli, path, tmp_path):
    ran = cli("changes", QUERY, "-i", path, "--html", tmp_path / "report.html")
    assert "half" in ran.out and "nearly" in ran.out
    report = (tmp_path / "report.html").read_text()
    assert report.count("data:image/jpeg") == 2 and re.search(r"<ins>\s*nearly", report)


def test_history_has_what_a_url_answered(path):
    with websim.Index.open(path) as index:
        assert index.history(f"{LEDGER}bakery-returns-to-sourdough")[-1].status == 404
        with pytest.raises(websim.UsageError, match=r"earlier|before"):
            index.changes("2026", "2025")


def test_a_tracking_url_repeats_the_plain_one(cli, path):
    rows = cli("dedupe", "-i", path, "--where", "crawl=autumn", "--format", "json").rows
    assert [(row["url"], row["duplicate_of_url"]) for row in rows if not row["keep"]] == [
        (f"{LEDGER}new-tide-gauge?utm_source=newsletter", f"{LEDGER}new-tide-gauge")
    ]


@pytest.mark.parametrize("command", ["export", "cluster", "dedupe", f"similar {QUERY} -k 99"])
def test_labels_prefixes_and_languages_filter_every_command(cli, path, command):
    def urls(*filters):
        return {
            row["url"]
            for row in cli(*command.split(), "-i", path, "--format", "json", *filters).rows
        }

    autumn = urls("--where", "crawl=autumn", "--url-prefix", LEDGER, "--language", "en")
    assert f"{LEDGER}town/library-bees" in autumn < urls()
    assert f"{LEDGER}bakery-returns-to-sourdough" not in autumn
    assert all(url.startswith(LEDGER) for url in autumn)
    assert not urls("--language", "fi")


def test_kinds_are_exported_and_filter(cli, path):
    rows = cli("export", "-i", path, "--kind", "sign_in", "--format", "json").rows
    assert "https://quayside-savings.example/sign-in" in {row["url"] for row in rows}
    assert {row["kind"] for row in rows} == {"sign_in"}
    assert cli("export", "-i", path, "--kind", "articel").status == 2


def test_parquet_has_types_and_the_replay_url(path):
    command = [sys.executable, "-m", "websim", "export", "-i", path, "--format", "parquet"]
    found = pyarrow.parquet.read_table(io.BytesIO(subprocess.check_output(command)))
    [row] = [row for row in found.to_pylist() if row["url"] == QUERY]
    assert row["replay_url"] == f"http://localhost:8080/c/{row['captured_at']:%Y%m%d%H%M%S}/{QUERY}"
    assert (dict(row["meta"]), row["status"]) == ({"crawl": "autumn"}, 200)


def test_labelling_again_needs_no_browser(demo, index_copy):
    with websim.Index.open(index_copy, browser="/no/such/browser") as index:
        assert index.add(demo / "crawl.warc.gz", meta={"team": "a"}).added == 0
        assert len(list(index.export(where={"team": "a"}))) == len(index)


def test_a_story_that_moved_and_got_a_new_date_is_kept_at_its_live_url(path):
    with websim.Index.open(path) as index:
        kept = {row.url: row.duplicate_of_url for row in index.dedupe()}
    assert kept[f"{LEDGER}hives-on-the-library-roof"] == f"{LEDGER}town/library-bees"
