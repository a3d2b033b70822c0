"""What a page can reach and learn, and what happens when the browser or the machine fails."""

import asyncio
import contextlib
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import pytest

import websim
from tests.demo_fixtures import *  # noqa: F403
from tests.rendering.faults import intercept_commands, page_with_source
from tests.sources.samples import page, write
from websim.core.settings import Limits, RenderSettings
from websim.indexer.rendering import browser, tab, visit, waiting
from websim.indexer.rendering.browser import find_browser
from websim.indexer.rendering.renderer import Renderer
from websim.indexer.sources.reading import read_page

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux's processes")

IPHONE = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) Mobile/15E148 Safari/604.1"
ANDROID = "Mozilla/5.0 (Linux; Android 14; K) Chrome/126.0.0.0 Mobile Safari/537.36"
PROSE = "<p>An ordinary paragraph, long enough to be a page.</p>" * 20


def worker(code):
    return f"new Worker(URL.createObjectURL(new Blob([`{code}`])))"


SPIN = "for (let i = 0, x = 0; i < 3e7; i++) x += i;"
OFF_THE_MAIN_THREAD = {
    "a worker": f"new Promise(r => {worker(SPIN + 'postMessage(1)')}.onmessage = r)",
    "a worker that reports its progress": f"""new Promise(r =>
        {worker("postMessage(0);" + SPIN + "postMessage(1)")}.onmessage = e => e.data && r())""",
    "a worker that sleeps": f"""new Promise(r =>
        {worker("setTimeout(() => postMessage(1), 400)")}.onmessage = r)""",
    "WebCrypto": """crypto.subtle
        .importKey("raw", new Uint8Array(9), "PBKDF2", false, ["deriveBits"])
        .then(key => crypto.subtle.deriveBits(
            {name: "PBKDF2", hash: "SHA-256", salt: new Uint8Array(9), iterations: 1e6}, key, 8
        ))""",
    "IndexedDB": """new Promise(done => {
        const open = indexedDB.open("d");
        open.onupgradeneeded = () => open.result.createObjectStore("s");
        const put = n => {
            const change = open.result.transaction("s", "readwrite");
            change.objectStore("s").put(n, n);
            change.oncomplete = () => n ? put(n - 1) : done();
        };
        open.onsuccess = () => put(20);
    })""",
}


@pytest.fixture(scope="module")
def scripted():
    with Renderer(RenderSettings(scripts=True), Limits(seconds=120), tabs=1) as renderer:
        yield renderer


def said(renderer, expression):
    """The value of a script's expression, as the page shows it."""
    html = (
        f"{PROSE}<script>(async () => document.body.append('=', await ({expression})))()</script>"
    )
    rendered = renderer.render(read_page(websim.Html(html, "https://a.example/")))
    return "".join(rendered.model.runs.text).partition("=")[2].strip()


@pytest.mark.parametrize("work", OFF_THE_MAIN_THREAD)
def test_text_that_waits_for_work_off_the_main_thread_is_read(scripted, work):
    """Also if the page gives that work a timeout, which virtual time must not reach first."""
    late = "new Promise(r => setTimeout(r, 60000, 'too late'))"
    race = f"Promise.race([{OFF_THE_MAIN_THREAD[work]}.then(() => 'done'), {late}])"
    assert [said(scripted, race) for _ in range(2)] == ["done"] * 2


@pytest.fixture
def short_wait(monkeypatch):
    """A page's own time then runs little ahead, so real time soon overtakes it."""
    monkeypatch.setattr(waiting, "_FIRST_WAIT", 0.25)


def test_a_page_is_drawn_after_more_real_time_than_its_own_has_passed(monkeypatch, short_wait):
    delayed = set()

    async def delay_the_wait(session, method, params):
        if params.get("budget") == 250 and session not in delayed:
            delayed.add(session)
            await asyncio.sleep(2.5)

    intercept_commands(monkeypatch, delay_the_wait)
    with Renderer(RenderSettings(scripts=True), Limits(seconds=120), tabs=1) as renderer:
        assert (said(renderer, "'drawn'"), len(delayed)) == ("drawn", 1)


def test_a_tab_that_was_idle_is_not_behind_real_time(short_wait):
    """One that is draws no frame. It is then replaced, so only the first attempt shows that."""
    reported = []
    html = f"{PROSE}<script>fetch('/?' + Date.now())</script>"
    reporting = page_with_source(html, lambda request: reported.append(request.url))
    with Renderer(RenderSettings(scripts=True), Limits(seconds=120), tabs=1) as renderer:
        said(renderer, "1")
        time.sleep(4)
        idle_until = time.time()
        renderer.render(reporting)
    assert int(reported[0].partition("?")[2]) / 1000 > idle_until - 1


def test_a_worker_that_never_ends_gets_its_page_flagged(monkeypatch):
    monkeypatch.setattr(visit, "_LOADING_SHARE", 4 / 120)
    html = f"{PROSE}<script>{worker('for (;;);')}</script>"
    with Renderer(RenderSettings(scripts=True), Limits(seconds=120), tabs=1) as renderer:
        assert "cut" in renderer.render(read_page(websim.Html(html))).info.flags


def test_a_page_gets_no_3d_and_does_not_see_that_it_is_driven(scripted):
    contexts = """[document.createElement("canvas"), new OffscreenCanvas(1, 1)]
        .map(canvas => !!canvas.getContext("webgl"))"""
    asked = f"[{contexts}, !!await navigator.gpu?.requestAdapter(), navigator.webdriver]"
    assert said(scripted, asked) == "false,false,false,false"


def test_nothing_that_a_page_stored_is_there_for_the_next(scripted):
    keep = """(async () => {
        const root = await navigator.storage.getDirectory();
        const found = [(await caches.keys()).length, (await Array.fromAsync(root.keys())).length,
            (await indexedDB.databases()).length, localStorage.length, document.cookie.length,
            (await navigator.storageBuckets.keys()).length];
        await caches.open("c");
        await root.getFileHandle("f", {create: true});
        await navigator.storageBuckets.open("b");
        await new Promise(r => indexedDB.open("d").onsuccess = r);
        localStorage.a = document.cookie = "a=1";
        return found;
    })()"""
    assert [said(scripted, keep) for _ in range(2)] == ["0,0,0,0,0,0"] * 2


@pytest.mark.parametrize(
    ("agent", "seen"),
    [
        (IPHONE, "iPhone,true,true,true,false"),
        (ANDROID, "Linux armv81,true,true,true,true"),
        ("Mozilla/5.0 (Windows NT 10.0) Chrome/126.0", "Win32,false,false,false,false"),
    ],
)
def test_a_page_sees_the_platform_and_touch_of_the_user_agent(agent, seen):
    asked = """[navigator.platform, navigator.maxTouchPoints > 0, "ontouchstart" in self,
        matchMedia("(pointer: coarse)").matches, !!navigator.userAgentData?.mobile]"""
    with Renderer(RenderSettings(scripts=True, user_agent=agent), tabs=1) as renderer:
        assert said(renderer, asked) == seen


@pytest.mark.parametrize(
    ("head", "flags"),
    [
        ("<script>new EventSource('/live')</script>", set()),
        ("<link rel=prefetch href=/next.json><script>1</script>", set()),
        ("<script>fetch('/next.json')</script>", {"incomplete"}),
        ("<link rel=stylesheet href=//cdn.example/icons.css>", set()),
        ("<link rel=stylesheet href=/all.css><style>.top { background: #eee }</style>", set()),
        (
            "<link rel=stylesheet href=/all.css><style>.ad { background: #eee }</style>",
            {"unstyled"},
        ),
    ],
)
def test_only_what_is_missed_flags_a_page(scripted, tmp_path, head, flags):
    body = f"<h1 class=top><i class=star></i>Kites</h1><a href=/>Home</a>{PROSE}"
    saved = write(tmp_path, {"p.html": page(body, head)}) / "p.html"
    assert set(scripted.render(read_page(saved)).info.flags) == {"scripted", *flags}


@contextlib.contextmanager
def browser_of(renderer):
    """Its processes, without Playwright's driver."""
    before = set(psutil.Process().children(recursive=True))
    with renderer:
        renderer.render(read_page(websim.Html(PROSE)))
        new = set(psutil.Process().children(recursive=True)) - before
        living = (process for process in new if process.status() != psutil.STATUS_ZOMBIE)
        yield [process for process in living if process.ppid() != os.getpid()]


@linux_only
def test_the_browser_is_never_root_and_listens_on_no_port():
    renderer = Renderer(tabs=1)
    with browser_of(renderer) as processes:
        if not renderer.sandboxed():
            pytest.skip("this machine allows no sandbox")
        assert {process.uids().effective == 0 for process in processes} == {False}
        assert not any("--no-sandbox" in " ".join(process.cmdline()) for process in processes)
        assert [found for process in processes for found in process.net_connections()] == []


@linux_only
@pytest.mark.parametrize("only", ["", "--type=renderer"])
def test_a_frozen_browser_costs_no_page(only, monkeypatch):
    within_deadline = tab.Tab.within_deadline

    def with_a_short_first_try(self, work, seconds):
        return within_deadline(self, work, seconds if self.is_last_try else 1)

    renderer = Renderer(RenderSettings(scripts=True), Limits(seconds=120), tabs=1)
    with browser_of(renderer) as processes:
        monkeypatch.setattr(tab.Tab, "within_deadline", with_a_short_first_try)
        for module in (browser, tab):
            monkeypatch.setattr(module, "CLOSING_SECONDS", 1.0)
        for process in processes:
            if only in " ".join(process.cmdline()):
                process.suspend()
        assert said(renderer, "'awake'") == "awake"
        monkeypatch.undo()
    left = psutil.wait_procs(processes, timeout=5)[1]
    assert [process for process in left if process.status() != psutil.STATUS_ZOMBIE] == []


@linux_only
def test_a_killed_driver_is_replaced():
    renderer = Renderer(RenderSettings(scripts=True), tabs=1)
    with browser_of(renderer) as processes:
        next(up for up in processes[0].parents() if up.ppid() == os.getpid()).kill()
        time.sleep(0.5)
        assert said(renderer, "'back'") == "back"


@pytest.fixture
def refusing():
    """Makes a browser that ends with these words unless it is told to go without its sandbox."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "chromium")

        def make(words):
            unless = f'case "$*" in *--no-sandbox*) exec {find_browser()} "$@";; esac'
            path.write_text(f"#!/bin/sh\n{unless}\necho '{words}' >&2; exit 1")
            for each in (path, path.parent):
                each.chmod(0o755)
            return str(path)

        if not find_browser():
            pytest.skip("it needs a browser on PATH")
        yield make


@linux_only
def test_no_other_failure_costs_the_sandbox(refusing):
    with (
        Renderer(browser=refusing("Out of memory")) as renderer,
        pytest.raises(websim.BrowserError, match="Out of memory"),
    ):
        renderer.start()


@linux_only
def test_without_a_sandbox_the_jit_is_off_and_live_suspects_need_consent(refusing, cli, tmp_path):
    path = refusing("[0101/0:FATAL:zygote.cc] No usable sandbox! See the docs")
    # WebAssembly needs the JIT. A renderer's command line cannot tell: Chromium cuts it short.
    scripts = RenderSettings(scripts=True)
    with Renderer(scripts, Limits(seconds=120), browser=path, tabs=1) as renderer:
        assert said(renderer, "typeof WebAssembly") == "undefined"

    options = "-i", tmp_path / "index", "--browser", path
    saved = write(tmp_path, {"p.html": page(PROSE)}) / "p.html"
    command = [sys.executable, "-m", "websim", "index", saved, *options]  # a process warns once
    indexed = subprocess.run(command, capture_output=True, text=True)
    assert indexed.stderr.count("no sandbox here (No usable sandbox)") == 1
    assert cli("match", saved, *options).status == 4
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unanswered.getsockname()[1]}/"
        refused = cli("match", url, *options)
        assert refused.status == 2 and "--no-sandbox" in refused.err
        assert "connection" in cli("match", url, "--no-sandbox", *options).out


def test_a_full_temporary_folder_is_named_and_fails_no_page(tmp_path, monkeypatch):
    saved = write(tmp_path, {"p.html": page(PROSE)}) / "p.html"
    usage = shutil.disk_usage(tmp_path)._replace(free=0)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with websim.Index.open(tmp_path / "index", create=True) as index:
        with pytest.raises(websim.StoreError, match=r"temporary folder .* is full"):
            index.add(saved)
        assert list(index.failures()) == []
