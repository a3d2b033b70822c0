import asyncio
import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import psutil
import pytest

import websim
from tests.rendering.faults import intercept_commands, page_with_source
from websim.core.settings import Limits, RenderSettings
from websim.indexer.rendering.renderer import Renderer
from websim.indexer.sources.reading import read_page

HOLDER = """
import sys, websim
from websim.indexer.rendering.browser import Confinement
from websim.indexer.rendering.renderer import Renderer
from websim.indexer.sources.reading import read_page
if sys.argv[1] == "own user":
    Confinement.choices = lambda: [Confinement(sandboxed=False)]
renderer = Renderer(tabs=1)
while True:
    renderer.render(read_page(websim.Html("<h1>Page</h1>")))
    print("rendered", flush=True)
"""


def drivers(before):
    """The new children of this process, without those that look after a temporary folder."""
    found = []
    for child in set(psutil.Process().children()) - before:
        with contextlib.suppress(psutil.NoSuchProcess):
            found += [child] if "run-driver" in child.cmdline() else []
    return found


@pytest.mark.skipif(sys.platform == "win32", reason="needs process groups")
@pytest.mark.parametrize(("kill", "user"), [("kill", "own user"), ("killpg", "usual user")])
def test_a_killed_process_leaves_no_file_of_its_browser(kill, user):
    with tempfile.TemporaryDirectory() as folder:  # pytest's is too long for a socket
        command, env = [sys.executable, "-c", HOLDER, user], os.environ | {"TMPDIR": folder}
        with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, process_group=0) as holder:
            said, profiles = holder.stdout.readline(), list(Path(folder).rglob("*_profile-*"))
            getattr(os, kill)(holder.pid, signal.SIGKILL)
        assert (said, len(profiles)) == (b"rendered\n", 1)
        deadline = time.monotonic() + 60
        while any(Path(folder).iterdir()) and time.monotonic() < deadline:
            time.sleep(0.05)
        assert list(Path(folder).iterdir()) == []


def test_replaced_browsers_all_end():
    before = set(psutil.Process().children())
    pages = [read_page(websim.Html(f"<h1>Page {number}</h1>")) for number in range(13)]
    with Renderer(tabs=3, pages_per_browser=4) as renderer:
        futures = [renderer.submit(page) for page in pages]
        texts = ["".join(future.result().model.runs.text).strip() for future in futures]
        assert len(drivers(before)) <= 2
    assert texts == [f"Page {number}" for number in range(13)]
    assert not psutil.wait_procs(set(psutil.Process().children()) - before, timeout=10)[1]


@pytest.mark.parametrize("seconds", [0.1, 0.5, 0.9])
def test_closing_during_the_launch_leaves_no_driver(seconds):
    before = set(psutil.Process().children())
    with Renderer(tabs=1) as renderer:
        renderer.submit(read_page(websim.Html("<h1>Page</h1>")))
        time.sleep(seconds)
    assert not psutil.wait_procs(set(psutil.Process().children()) - before, timeout=10)[1]


def test_a_launch_whose_page_is_cancelled_serves_the_next_page():
    before = set(psutil.Process().children())
    with Renderer(tabs=2) as renderer:
        first = renderer.submit(read_page(websim.Html("<h1>First</h1>")))
        while not drivers(before):
            time.sleep(0.01)
        first.cancel()
        renderer.render(read_page(websim.Html("<h1>Second</h1>")))
        assert len(drivers(before)) == 1


@pytest.mark.skipif(sys.platform == "win32", reason="needs a shell")
def test_a_driver_that_fails_as_it_starts_is_waited_for(tmp_path, monkeypatch):
    node = tmp_path / "node"
    node.write_text("#!/bin/sh\nexec >&-\nexec sleep 0.5\n")
    node.chmod(0o755)
    monkeypatch.setenv("PLAYWRIGHT_NODEJS_PATH", str(node))
    before = set(psutil.Process().children())
    with Renderer() as renderer, pytest.raises(websim.BrowserError, match="does not start"):
        renderer.start()
    assert set(psutil.Process().children()) <= before


def test_a_page_that_kills_every_browser_takes_no_other_page_with_it():
    before = set(psutil.Process().children(recursive=True))
    harmless_is_loading, killed = threading.Event(), threading.Event()

    def kill_the_browser(request):
        harmless_is_loading.wait(60)
        for process in set(psutil.Process().children(recursive=True)) - before:
            with contextlib.suppress(psutil.NoSuchProcess):
                if "node" not in process.name():
                    process.kill()
        killed.set()

    def wait_for_the_kill(request):
        harmless_is_loading.set()
        killed.wait(60)

    with Renderer(limits=Limits(seconds=120), tabs=2) as renderer:
        deadly = renderer.submit(page_with_source("<h1>Deadly<img src=a>", kill_the_browser))
        harmless = renderer.submit(page_with_source("<h1>Harmless<img src=a>", wait_for_the_kill))
        assert deadly.exception().reason == "crashed"
        assert "Harmless" in "".join(harmless.result().model.runs.text)


def test_a_tab_that_stops_drawing_costs_no_page(monkeypatch):
    """Two tabs stall at once, each at another of the commands that need a frame."""
    lost, stalled = ["captureScreenshot", ".nextFrame("], {}

    async def stall_one_tab_at_each(session, method, params):
        for command in lost:
            if command in f"{method} {params}" and stalled.setdefault(command, session) is session:
                await asyncio.Event().wait()

    intercept_commands(monkeypatch, stall_one_tab_at_each)
    page = read_page(websim.Html("<script>document.write('<h1>Written by a script</h1>')</script>"))
    with Renderer(RenderSettings(scripts=True), Limits(seconds=120), tabs=2) as renderer:
        for future in [renderer.submit(page) for _ in lost]:
            assert "Written by a script" in "".join(future.result().model.runs.text)
            assert future.result().screenshot
    assert len(set(stalled.values())) == 2


def test_the_first_page_of_a_tab_is_parsed_as_later_ones_are():
    page = read_page(websim.Html("<noscript><b>Shown without scripts</b></noscript>"))
    with Renderer(RenderSettings(scripts=False), tabs=3) as renderer:
        futures = [renderer.submit(page) for _ in range(6)]
        models = [future.result().model for future in futures]
    assert {"".join(model.runs.text).strip() for model in models} == {"Shown without scripts"}
