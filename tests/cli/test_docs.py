"""The manual's examples run as they are written."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest

from websim.cli.group import websim

ROOT = Path(__file__).parents[2]
RUN = ["README.md", *(f"docs/{name}.md" for name in ("archivists", "analysts", "researchers"))]
PAGES = sorted(
    str(path.relative_to(ROOT)) for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
)
CANNOT_RUN = re.compile(r"^make |websim serve|example\.org/sign-in", re.MULTILINE)


def examples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.M)


@pytest.fixture
def folder(demo, tmp_path, monkeypatch):
    """Holds the demo. An index that an example fills with the whole crawl is there already."""
    shutil.copytree(demo, tmp_path / "demo")
    for name in ("pages", "archive", "brand"):
        shutil.copytree(demo / "index", tmp_path / f"{name}.websim")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize("page", RUN)
def test_the_commands_run(cli, page):
    blocks = [block for block in examples(page, "sh") if not CANNOT_RUN.search(block)]
    assert blocks
    for line in "".join(blocks).replace("\\\n", "").splitlines():
        words = shlex.split(line, comments=True)
        # A process for each line would be slow, so only those that need a shell get one.
        if {"|", ">"} & set(words):
            subprocess.run(["bash", "-o", "pipefail", "-c", line], check=True)
        else:
            ran = cli(*words[1:])
            assert ran.status == (4 if words[1] == "match" else 0), f"{line}\n{ran.err}"


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize("page", ["README.md", "docs/researchers.md", "docs/reference.md"])
def test_the_python_runs(page):
    blocks = examples(page, "python")
    assert blocks
    for block in blocks:
        exec(block, {})


def test_the_demo_prints_hits(cli, folder):
    ran = cli("demo")
    assert ran.status == 0
    assert "https://harbour-ledger.example/new-tide-gauge" in ran.out


@pytest.mark.parametrize("page", PAGES)
def test_the_flags_in_examples_exist(page):
    for line in re.findall(r"^websim ([^|#\n]*)", "".join(examples(page, "sh")), re.M):
        command, words = websim, iter(line.split())
        while isinstance(command, click.Group):
            command = command.get_command(None, next(words))
        flags = {flag for param in command.params for flag in (*param.opts, *param.secondary_opts)}
        assert set(re.findall(r" (--[a-z][\w-]*)", line)) <= {*flags, "--help"}


@pytest.mark.parametrize("page", PAGES)
def test_every_link_between_pages_leads_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]*)", (ROOT / page).read_text())
    assert [target for target in targets if not ((ROOT / page).parent / target).exists()] == []
