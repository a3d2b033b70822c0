"""Bad input gets one line that names the fix, and harms nothing."""

import pytest

import websim
from websim.demo import QUERY

PAGE = "<h1>Kites</h1><p>A kite flies because the wind presses on its sail from below.</p>"

CASES = {
    "missing source": ("index nowhere -i {index}", 1, "check the path"),
    "empty folder": ("index empty -i {index}", 1, "holds no page"),
    "missing browser": ("index page.html -i {index} --browser nowhere", 1, "WEBSIM_BROWSER"),
    "no browser for a query": ("compare page.html page.html --browser no", 1, "WEBSIM_BROWSER"),
    "writing to no index": ("index page.html -i other", 1, "new or empty folder"),
    "reading no index": ("info -i other", 1, "not a websim index"),
    "missing index": (f"similar {QUERY} -i nowhere", 1, "websim index"),
    "negative exponent": (f"similar {QUERY} -i {{index}} -M -1", 2, "0 or a positive"),
    "both exponents 0": (f"similar {QUERY} -i {{index}} -M 0 -N 0", 2, "make one positive"),
    "unknown URL": ("similar https://typo.example/ -i {index}", 1, "--live"),
    "unknown id": (f"similar {'0' * 20} -i {{index}}", 1, "websim export"),
    "missing file": ("similar gone.html -i {index}", 1, "check the path"),
    "removing an unknown page": (f"remove {QUERY} https://typo.example/ -i {{index}}", 1, "export"),
    "other viewport": ("index page.html -i {index} --viewport 800x600", 2, "1280x1000"),
    "nothing included": ("index empty/.. -i {index} --include zzz", 1, "--include"),
    "no query": ("similar -i {index}", 2, "--text"),
    "k of 0": (f"similar {QUERY} -i {{index}} -k 0", 2, "from 1 up"),
    "ambiguous date": (f"similar {QUERY} -i {{index}} --since 01/02/2024", 2, "2024-03-31"),
    "no capture yet": (f"similar {QUERY} -i {{index}} --at 2020", 1, "websim history"),
    "unknown class": (f"similar {QUERY} -i {{index}} --coefficients title=3", 2, "main_text"),
    "unknown limit": ("index page.html -i {index} --limit size=3", 2, "page_bytes"),
    "unknown command": ("simlar", 2, "'similar'"),
    "merging no index": ("merge other -i {index}", 1, "not a websim index"),
    "a model that is none": ("rebuild -i {index} --model page.html", 2, "train"),
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "empty").mkdir()
    (tmp_path / "other").mkdir()
    (tmp_path / "other" / "notes.md").write_text("mine")
    (tmp_path / "page.html").write_text(PAGE)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize(("line", "status", "fix"), CASES.values(), ids=CASES)
def test_an_error_is_one_line_and_leaves_the_index_alone(
    cli, index, index_copy, folder, line, status, fix
):
    ran = cli(*line.format(index=index_copy.name).split())
    assert (ran.status, ran.out) == (status, "")
    [message] = ran.err.splitlines()
    assert fix in message
    assert [path.name for path in (folder / "other").iterdir()] == ["notes.md"]
    with websim.Index.open(index_copy) as after:
        assert after.similar(QUERY) == index.similar(QUERY)


@pytest.mark.parametrize(
    "line", ["index nowhere", "index page.html --browser nowhere", "merge other"]
)
def test_a_failed_command_leaves_no_empty_index(cli, folder, line):
    assert cli(*line.split(), "--index", "new/deep").status == 1
    assert not (folder / "new").exists()
    assert cli(*line.split(), "--index", "empty").status == 1
    assert list((folder / "empty").iterdir()) == []


def test_one_unknown_page_among_several_is_a_partial_result(cli, demo):
    ran = cli("similar", "gone.html", QUERY, "-i", demo / "index", "-k", 1, "--format", "json")
    assert (ran.status, [row["query"] for row in ran.rows]) == (3, [QUERY])
