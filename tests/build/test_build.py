import contextlib
import errno
import http.server
import os
import threading
from datetime import datetime

import pytest

import websim
from websim.core.errors import PageError
from websim.indexer.build.producer import LocalProducer
from websim.indexer.build.run import BuildOptions, build
from websim.indexer.sources.inputs import Crawl, ReadOptions
from websim.indexer.store.store import Store
from websim.indexer.store.writer import Writer


def page(number, extra=""):
    return f"<h1>Kite {number}</h1><p>A kite flies because the wind presses on its sail.</p>{extra}"


class Watched(LocalProducer):
    """Notes what is rendered. It can fail one page, or stop as Ctrl-C does."""

    def __init__(self, renderer, fail=None, stop_after=None):
        super().__init__(renderer)
        self.names, self._fail, self._stop_after = [], fail, stop_after

    def produce(self, captures, heartbeat):
        for capture, result in super().produce(captures, heartbeat):
            if len(self.names) == self._stop_after:
                raise KeyboardInterrupt
            self.names.append(capture.url.rpartition("/")[2])
            yield capture, PageError("timeout", "slow") if self.names[-1] == self._fail else result


@pytest.fixture
def site(tmp_path):
    (tmp_path / "site").mkdir()
    for number in range(4):
        (tmp_path / "site" / f"{number}.html").write_text(page(number))
    return tmp_path / "site"


@pytest.fixture
def store(tmp_path):
    with Store.open(tmp_path / "index", create=True) as opened:
        yield opened


@pytest.fixture
def run(store, site, renderer):
    def run(sources=(site,), fail=None, stop_after=None, **options):
        producer = Watched(renderer, fail, stop_after)
        return build(store, sources, producer, BuildOptions(**options)), sorted(producer.names)

    return run


def test_only_a_changed_file_is_rendered_again_as_a_further_capture(run, site, store):
    assert run()[0].added == 4
    os.utime(site / "0.html", (1e9, 1e9))
    (site / "1.html").write_text(page("one"))
    report, rendered = run()
    assert (report.added, report.updated, report.unchanged, rendered) == (0, 1, 3, ["1.html"])
    assert (store.reader().page_count, store.reader().capture_count) == (4, 5)


def test_a_capture_that_comes_twice_is_rendered_once(run):
    report, rendered = run(
        [websim.Html(page(copy), "https://a.example/one", datetime(2024, 1, 1)) for copy in (1, 2)]
    )
    assert (rendered, report.skipped) == (["one"], {"duplicate": 1})


@pytest.mark.parametrize(
    "again", [{"retry_failed": True}, {"read": ReadOptions(limits=websim.Limits(seconds=60))}]
)
def test_a_failed_page_is_kept_and_tried_again_on_request_or_with_other_limits(run, store, again):
    run(fail="2.html")
    report, rendered = run()
    assert (report.failed, rendered) == ({"timeout": 1}, [])
    report, rendered = run(**again)
    assert (report.failed, rendered, list(store.reader().catalog.failures())) == (
        {},
        ["2.html"],
        [],
    )


def test_ctrl_c_keeps_what_was_finished(run, store):
    with pytest.raises(KeyboardInterrupt):
        run(stop_after=3)
    assert store.reader().page_count == 3
    assert len(run()[1]) == 1


def test_a_dry_run_writes_nothing_and_a_larger_sample_holds_a_smaller(run, store):
    assert (run(dry_run=True)[0].pending, store.reader().page_count) == (4, 0)
    assert run(sample=2)[0].added == 2
    report, _ = run(sample=3)
    assert (report.added, report.unchanged) == (1, 2)


def test_a_fault_in_the_analysis_of_one_page_stops_no_other(run, monkeypatch):
    from websim.indexer.build import producer

    def finish(rendered, *rest, real=producer.finish):
        return 1 / 0 if rendered.info.url.endswith("1.html") else real(rendered, *rest)

    monkeypatch.setattr(producer, "finish", finish)
    report, _ = run()
    assert (report.added, report.failed) == (3, {"internal_error": 1})


def test_a_second_writer_is_told_so(run, store):
    with Writer(store), pytest.raises(websim.StoreError, match="another writer"):
        run()


def test_other_fonts_and_another_browser_are_warned_of(run, store, site, caplog):
    run([site / "0.html"])
    assert not caplog.records
    with Writer(store) as writer:
        writer.configure(fingerprint={"browser": "99.0", "fonts": "other"})
    run([site / "1.html"])
    assert "browser 99.0" in caplog.text
    assert "other fonts" in caplog.text


def test_queries_are_rendered_with_the_settings_of_the_index(tmp_path):
    text = page(1, "<style>@media (max-width: 500px) { p { display: none } }</style>")
    with websim.Index.open(tmp_path / "index", create=True) as index:
        index.add(websim.Html(text, url="https://a.example/"), viewport=(400, 800))
    with websim.Index.open(tmp_path / "index") as index:
        assert index.similar(websim.Html(text))[0].score == pytest.approx(1, abs=1e-3)


@contextlib.contextmanager
def changing_site():
    """Six linked pages on loopback, which differ at every request."""
    requested = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requested.append(self.path)
            links = "".join(f'<a href="/{number}">Next</a> ' for number in range(6))
            self.send_response(200 if self.path[1:].isdecimal() else 404)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(page(len(requested), links).encode())

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/0", requested
        server.shutdown()


def test_an_interrupted_crawl_goes_on_and_a_finished_one_captures_anew(run, store):
    read = ReadOptions(crawl=Crawl(), delay=0)
    with changing_site() as (start, _):
        with pytest.raises(KeyboardInterrupt):
            run([start], stop_after=2, read=read)
        assert len(run([start], read=read)[1]) == 4
        assert (store.reader().page_count, store.reader().capture_count) == (6, 6)
        run([start], read=read)
        assert (store.reader().page_count, store.reader().capture_count) == (6, 12)


def test_a_url_is_fetched_only_when_that_is_asked_for(index):
    with changing_site() as (url, requested):
        with pytest.raises(websim.UnknownPageError, match="--live"):
            index.similar(url)
        assert requested == []
        assert index.similar(url, live=True, text_power=0)[0].query == url


def test_a_library_that_finds_the_temporary_folder_full_fails_no_page(run, store, monkeypatch):
    def unpack_model(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("websim.indexer.build.producer.finish", unpack_model)
    with pytest.raises(websim.StoreError, match=r"temporary folder .* is full"):
        run()
    assert list(store.reader().catalog.problems()) == []
