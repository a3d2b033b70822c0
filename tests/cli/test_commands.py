import io
import signal
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from websim.cli.group import SECTIONS
from websim.demo import QUERY

PAGE = "<h1>Kites</h1><p>A kite flies because the wind presses on its sail from below.</p>"


@pytest.mark.parametrize("name", [name for section in SECTIONS.values() for name in section])
def test_every_listed_command_has_help(cli, name):
    assert cli(name, "--help").out.startswith(f"Usage: websim {name} ")


def test_a_build_names_each_page_that_it_left_out(cli, tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "good.html").write_text(PAGE)
    (tmp_path / "site" / "big.html").write_text(PAGE * 100)
    build = ("index", tmp_path / "site", "-i", tmp_path / "index", "--limit", "page_bytes=2k")

    looked = cli(*build, "--dry-run", "--format", "json")
    assert [row["status"] for row in looked.rows] == ["failed", "pending"]
    assert not (tmp_path / "index").exists()

    built = cli(*build)
    assert (built.status, built.out) == (3, "")
    assert "Indexed 1 page" in built.err
    assert "big.html" in built.err
    [failure] = cli("info", "--failures", "-i", tmp_path / "index", "--format", "json").rows
    assert failure["url"] == (tmp_path / "site" / "big.html").as_uri()


def test_a_script_that_passes_workers_write_still_runs(cli, tmp_path):
    (tmp_path / "page.html").write_text(PAGE * 3)
    build = ("index", tmp_path / "page.html", "-i", tmp_path / "index", "--no-render")
    assert cli(*build, "--workers-write").status == 0
    assert "workers-write" not in cli("index", "--help").out


def test_a_page_on_stdin_is_a_query(cli, demo, monkeypatch):
    page = io.BytesIO((demo / "suspect.html").read_bytes())
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(page))
    [hit] = cli("similar", "-", "-i", demo / "index", "-k", 1, "--format", "json").rows
    assert hit["url"] == "https://quayside-savings.example/sign-in"


def test_per_site_caps_the_hits_of_every_page(cli, demo):
    rows = cli("similar", "--all", "--per-site", 1, "-i", demo / "index", "--format", "json").rows
    pairs = [(row["query"], row["site"]) for row in rows]
    assert len(set(pairs)) == len(pairs) > 60


def test_rebuild_mends_what_check_finds(cli, index_copy):
    search = ("similar", QUERY, "-i", index_copy, "--format", "json")
    before = cli(*search).rows
    next(index_copy.rglob("*.faiss")).unlink()
    checked = cli("check", "-i", index_copy)
    assert checked.status == 1
    assert "rebuild" in checked.err
    assert cli("rebuild", "-i", index_copy).status == 0
    assert cli("check", "-i", index_copy).status == 0
    assert cli(*search).rows == before


def test_a_saved_preset_scores_like_the_flag(cli, index_copy):
    search = ("similar", QUERY, "-i", index_copy, "--format", "json")
    usual, paper = cli(*search).rows, cli(*search, "--preset", "paper").rows
    assert cli("tune", "--preset", "paper", "-i", index_copy).status == 0
    saved = [row["score"] for row in cli(*search).rows]
    assert saved == pytest.approx([row["score"] for row in paper], abs=1e-5)
    assert saved != pytest.approx([row["score"] for row in usual], abs=1e-5)


def test_bench_recall_gives_a_curve_as_data_and_as_a_picture(cli, demo, tmp_path):
    chart = tmp_path / "recall.svg"
    ran = cli("bench", "recall", "-i", demo / "index", "--chart", chart, "--format", "json")
    assert {row["effort"]: row["recall@10"] for row in ran.rows}[1] >= 0.99
    assert ElementTree.parse(chart).getroot().tag.endswith("svg")


def test_doctor_tries_the_whole_job_and_names_a_missing_browser(cli):
    ran = cli("doctor", "--format", "json")
    assert (ran.status, ran.rows[-1]["check"]) == (0, "index and search")
    broken = cli("doctor", "--browser", "nowhere")
    assert broken.status == 1
    assert "WEBSIM_BROWSER" in broken.err


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGHUP")
def test_a_closed_terminal_ends_the_server_cleanly(demo):
    # The tests themselves may run under nohup, which the server would inherit.
    script = (
        "import signal; signal.signal(signal.SIGHUP, signal.SIG_DFL);"
        "from websim.cli import main; main()"
    )
    command = [sys.executable, "-c", script, "serve", "-i", demo / "index", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr.readline().startswith("Serving")
        finally:
            server.send_signal(signal.SIGHUP)
        assert (server.stderr.read(), server.wait()) == ("", 0)
