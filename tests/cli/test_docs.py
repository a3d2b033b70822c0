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

from websim import __all__ as public_names
from websim.cli.group import websim
from websim.indexer.rendering.browser import find_browser

ROOT = Path(__file__).parents[2]
GUIDES = ("getting-started", "archivists", "site-owners", "analysts", "researchers")
RUN = ["README.md", *(f"docs/{name}.md" for name in GUIDES)]
PAGES = sorted(
    str(path.relative_to(ROOT)) for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
)
# These install websim, never end, or need the web.
CANNOT_RUN = re.compile(r"^make |^pip |websim serve|example\.org", re.MULTILINE)
CODE_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
DEMO_URL = re.compile(r"https://\S+\.example/\S*")


def code_blocks(page):
    return CODE_BLOCK.findall((ROOT / page).read_text("utf-8"))


def examples(page, language):
    return [code for its_language, code in code_blocks(page) if its_language == language]


def prose(path):
    return CODE_BLOCK.sub("", path.read_text("utf-8"))


def anchors(path):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(path), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.fixture
def folder(demo, tmp_path, monkeypatch):
    """Holds the demo. An index that an example fills with the whole crawl is there already."""
    shutil.copytree(demo, tmp_path / "demo")
    for name in ("pages", "archive", "brand"):
        shutil.copytree(demo / "index", tmp_path / f"{name}.websim")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("WEBSIM_BROWSER", str(find_browser()))


def run_commands(cli, block):
    """Returns what the last command printed."""
    for line in block.replace("\\\n", "").splitlines():
        words = shlex.split(line, comments=True)
        # A process for each line would be slow, so only those that need a shell get one.
        if words[0] != "websim" or "|" in words:
            shell = ["bash", "-o", "pipefail", "-c", line]
            printed = subprocess.run(shell, check=True, stdout=subprocess.PIPE, text=True).stdout
            continue
        is_redirected = words[-2] == ">"
        ran = cli(*words[1 : -2 if is_redirected else None])
        assert ran.status == (4 if words[1] == "match" else 0), f"{line}\n{ran.err}"
        printed = ran.out
        if is_redirected:
            Path(words[-1]).write_text(printed, "utf-8")
    return printed


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize("page", RUN)
def test_the_examples_run_in_order_and_find_the_pages_shown(cli, page):
    printed = None
    for language, code in code_blocks(page):
        if language == "sh" and not CANNOT_RUN.search(code):
            printed = run_commands(cli, code)
        elif language == "python":
            exec(code, {})
        elif language == "text":  # the scores in it depend on the machine's fonts
            assert set(DEMO_URL.findall(code)) <= set(DEMO_URL.findall(printed))
    assert printed is not None


@pytest.mark.usefixtures("folder")
def test_the_python_in_the_reference_runs():
    blocks = examples("docs/reference.md", "python")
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


def test_every_command_and_public_name_is_in_the_manual():
    manual = "".join((ROOT / page).read_text("utf-8") for page in [*RUN, "docs/reference.md"])
    named = set(re.findall(r"(?:`|websim[ .])(?=(\w+))", manual))
    assert {*websim.list_commands(None), *public_names} - named == set()


@pytest.mark.parametrize("page", PAGES)
def test_every_link_leads_to_a_file_and_its_heading(page):
    path, broken = ROOT / page, []
    for link in re.findall(r"\]\((?!https?:)([^)]*)\)", prose(path)):
        name, _, anchor = link.partition("#")
        target = path.parent / name if name else path
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []
