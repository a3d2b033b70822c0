"""Real processes, killed for real. WEBSIM_KILLS=50 runs the long form."""

import contextlib
import os
import random
import resource
import signal
import subprocess
import sys
import time

import psutil
import pytest

import websim

KILLS = int(os.environ.get("WEBSIM_KILLS", "3"))
PAGES = 12 + 6 * KILLS

# Commits every few pages, so that kills fall in and around many commits of a small build.
COMMAND = """
from websim.cli import main
from websim.indexer.build import batch
from websim.indexer.store import writer
batch.BATCH_PAGES, writer.LONGEST_TAIL = 2, 6
main()
"""
INTERRUPTED = "Interrupted. What was finished is kept; run the same command to go on."


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("site"), random.Random(0)
    words = ["".join(rng.choices("bcdfgklmnprst", k=6)) for _ in range(300)]
    for number in range(PAGES):
        style = f"font-size: {rng.randrange(12, 24)}px; color: #{rng.randrange(0x888888):06x}"
        heading, text = (" ".join(rng.choices(words, k=count)) for count in (3, 60))
        html = f'<body style="{style}"><h1>{heading}</h1><p>{text}</p>'
        (folder / f"{number}.html").write_text(html)
    return folder


@pytest.fixture(scope="module")
def undisturbed(site, tmp_path_factory):
    path = tmp_path_factory.mktemp("undisturbed")
    with websim.Index.open(path, create=True) as index:
        assert index.add(site).added == PAGES
    return scores(path)


def scores(path):
    with websim.Index.open(path) as index:
        assert index.check() == []
        return {(hit.query, hit.url): hit.score for hit in index.similar_all(k=PAGES, exact=True)}


def pages_in(path):
    try:
        with websim.Index.open(path) as index:
            return len(index)
    except websim.StoreError:
        if (path / "websim.json").exists():
            raise
        return 0


@contextlib.contextmanager
def building(site, path, first="", **popen):
    command = [sys.executable, "-c", first + COMMAND, "index", site, "--index", path]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, start_new_session=True, **popen
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def complaints(process):
    """Its lines of errors, but for the one that some machines get on every run."""
    return [line for line in process.stderr.read().splitlines() if "no sandbox here" not in line]


def wait_for_pages(process, path, count):
    while process.poll() is None and pages_in(path) < count:
        time.sleep(0.02)


def kill_all(processes):
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()


def finish(site, path):
    with websim.Index.open(path, create=True) as index:
        return index.add(site)


def test_a_build_that_is_killed_again_and_again_scores_like_an_undisturbed_one(
    site, undisturbed, tmp_path
):
    path, rng = tmp_path / "index", random.Random(1)
    for kill in range(KILLS):
        before = pages_in(path)
        with building(site, path) as process:
            # The first kill, and every tenth, may fall anywhere in the start-up.
            if kill % 10:
                wait_for_pages(process, path, before + 1)
            time.sleep(rng.uniform(0, 0.15 if kill % 10 else 1.5))
            assert process.poll() is None, "the build ended before its kill"
            leader = psutil.Process(process.pid)
            kill_all([leader, *leader.children(recursive=True)])
        assert pages_in(path) >= before
    kept = pages_in(path)
    assert finish(site, path).unchanged == kept > 0
    assert scores(path) == pytest.approx(undisturbed, abs=1e-5)


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_a_build_goes_on_after_a_dead_browser_ctrl_c_and_a_full_disk(site, undisturbed, tmp_path):
    path = tmp_path / "index"
    with building(site, path) as process:
        wait_for_pages(process, path, 2)
        kill_all(psutil.Process(process.pid).children(recursive=True))
        wait_for_pages(process, path, pages_in(path) + 6)
        os.killpg(process.pid, signal.SIGINT)
        assert (complaints(process), process.wait()) == ([INTERRUPTED], 130)
    with websim.Index.open(path) as index:
        assert list(index.failures()) == []

    with building(site, path) as process:
        wait_for_pages(process, path, pages_in(path) + 1)
        # From now on the database cannot grow, as on a full disk. The browser is not affected.
        size = max(file.stat().st_size for file in path.rglob("data.mdb"))
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (size, size))
        [line] = complaints(process)
        assert process.wait() == 1
    assert "space" in line

    assert 8 < finish(site, path).unchanged < PAGES
    assert scores(path) == pytest.approx(undisturbed, abs=1e-5)


CTRL_C_AT_THE_FIRST_PAGE = """
import asyncio, contextlib, signal
class Finalized:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)
def once(*arguments, original=asyncio.run_coroutine_threadsafe):
    asyncio.run_coroutine_threadsafe = original
    {}
    return original(*arguments)
asyncio.run_coroutine_threadsafe = once
"""


@pytest.mark.parametrize(
    "interrupt",
    [
        "signal.raise_signal(signal.SIGINT)",
        "Finalized()",
        "with contextlib.suppress(BaseException): signal.raise_signal(signal.SIGINT)",
    ],
    ids=["before a coroutine is scheduled", "in a finalizer", "where a library drops it"],
)
def test_ctrl_c_ends_a_build_with_one_line_wherever_it_falls(site, tmp_path, interrupt):
    with building(site, tmp_path / "index", CTRL_C_AT_THE_FIRST_PAGE.format(interrupt)) as process:
        assert (complaints(process), process.wait()) == ([INTERRUPTED], 130)
