import contextlib
import re
import shutil
import socketserver
import subprocess
import sys
import threading
from dataclasses import replace
from pathlib import Path

import dask.config
import pytest

import websim
from benchmarks.distributed.loopback import LoopbackCluster
from tests.distributed.odd_openers import KillingOpener, NotInstalled
from tests.sources.samples import by_record, page, response, write
from websim.core.errors import PageError
from websim.core.settings import Limits, RenderSettings
from websim.indexer.derive import Recipe
from websim.indexer.sources.reading import read_sources
from websim.workers import cluster as cluster_module
from websim.workers.producer import DaskProducer
from websim.workers.scheduling import connect
from websim.workers.worker import Job

MANUAL = Path(__file__).parents[2] / "docs" / "at-scale.md"


@pytest.fixture
def captures(site):
    with read_sources([site]) as reading:
        yield list(reading)


@pytest.fixture
def produce(cluster):
    job = Job("test", RenderSettings(), Limits(), None, 1, Recipe().versions.model)
    with connect(cluster.address, 1) as connection:
        yield lambda captures, **changes: DaskProducer(
            connection, replace(job, **changes), {}
        ).produce(captures, lambda: None)


def test_work_in_flight_is_bounded(produce, captures):
    unread = iter(captures)
    with contextlib.closing(produce(unread)) as results:
        next(results)
    assert len(captures) - len(list(unread)) <= 4  # two for the one tab of each worker


def test_a_worker_that_cannot_do_its_part_is_named_with_the_fix(produce, captures, tmp_path):
    first, absent = captures[0], str(tmp_path / "not-mounted")
    unseen = replace(first, source=absent, opener=replace(first.opener, root=absent))
    for capture, changes, message in [
        (unseen, {}, "on the worker tcp:.*cannot read .*not-mounted.*same path"),
        (first, {"model": "1-other"}, "on the worker tcp:.*1-other; install the same websim"),
        (first, {"browser": absent}, "on the worker tcp:.*no browser at"),
        (replace(first, opener=NotInstalled()), {}, "No module named.*install websim"),
    ]:
        with pytest.raises(websim.WebsimError, match=message):
            list(produce([capture], **changes))


def test_a_worker_with_another_websim_is_refused(produce, captures, monkeypatch):
    monkeypatch.setattr(cluster_module, "__version__", "99.0")
    with pytest.raises(websim.ClusterError, match=r"has websim \S+; install 99\.0"):
        list(produce(captures[:1]))


def test_a_worker_scans_archives_for_itself_once_it_can_see_them(produce, tmp_path):
    records = [response(f"http://a.test/{number}", page("Words")) for number in range(4)]
    folder = write(tmp_path / "crawl", {"a.warc.gz": by_record(records)})
    with read_sources([folder]) as reading:
        captures = list(reading)  # closing takes the record index away
    folder.rename(tmp_path / "unmounted")
    with pytest.raises(websim.SourceError, match="same path"):
        list(produce(captures))
    (tmp_path / "unmounted").rename(folder)
    assert [result.derived.main_text for _, result in produce(captures)] == ["Words"] * 4


@pytest.mark.usefixtures("impatient")
def test_a_page_that_kills_workers_is_set_aside_and_its_neighbours_are_not(produce, captures):
    pages = [*captures[:2], replace(captures[2], opener=KillingOpener()), *captures[3:6]]
    results = [
        (capture.url, result.reason if isinstance(result, PageError) else result.info.url)
        for capture, result in produce(pages)
    ]
    wanted = {each.url: each.url for each in pages} | {pages[2].url: "kills_workers"}
    assert sorted(results) == sorted(wanted.items())


def fails(ran, status, message):
    assert ran.status == status
    assert re.fullmatch(f"error: .*{message}.*", ran.err.splitlines()[-1]), ran.err
    assert "Traceback" not in ran.err


def test_an_unreachable_scheduler_is_an_error_that_leaves_no_index(
    cli, site, demo, free_port, tmp_path, monkeypatch
):
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", "200ms")
    nowhere = ("--scheduler", f"127.0.0.1:{free_port()}")
    for command in (
        ("index", site, "-i", tmp_path / "new"),
        ("similar", "--all", "-i", demo / "index"),
    ):
        fails(cli(*command, *nowhere), 1, "no Dask scheduler answers at .*`dask scheduler`")
    assert not (tmp_path / "new").exists()


def test_a_web_server_is_not_taken_for_a_scheduler(cli, site, tmp_path):
    class Refusal(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")
            self.request.recv(1 << 16)

    with socketserver.TCPServer(("127.0.0.1", 0), Refusal) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        address = f"127.0.0.1:{server.server_address[1]}"
        ran = cli("index", site, "-i", tmp_path, "--scheduler", address)
        server.shutdown()
    fails(ran, 1, "no Dask scheduler answers")


@pytest.mark.parametrize(
    "name", ["", "locl", "tcp://127.0.0.1", "http://127.0.0.1:8787", "a:99999"]
)
def test_what_is_no_address_is_wrong_usage(cli, site, tmp_path, name):
    fails(
        cli("index", site, "-i", tmp_path, "--scheduler", name), 2, "give `local`, or the address"
    )


def test_remote_workers_cannot_save_a_warc(cli, tmp_path):
    arguments = ("--save-warc", tmp_path / "a.warc", "--scheduler", "127.0.0.1:1")
    fails(cli("index", "http://127.0.0.1:1/", "-i", tmp_path / "new", *arguments), 2, "leave out")


def test_a_missing_extra_is_named(cli, site, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, cluster_module.__name__)
    ran = cli("index", site, "-i", tmp_path, "--scheduler", "local")
    fails(ran, 1, r"missing \(distributed\); run: pip install 'websim\[cluster\]'")


@pytest.fixture
def tls(tmp_path, monkeypatch):
    """Dask's settings, with the certificate that the manual's own commands make."""
    if shutil.which("openssl") is None:
        pytest.skip("the manual makes its certificate with openssl")
    [block] = re.findall(r"^```sh\n(openssl .*?)^```", MANUAL.read_text(), re.DOTALL | re.M)
    script = ["bash", "-ec", f"{{\n{block}\n}} >&2; env"]
    shown = subprocess.run(script, cwd=tmp_path, check=True, capture_output=True, text=True).stdout
    return dict(line.split("=", 1) for line in shown.splitlines() if line.startswith("DASK_"))


@pytest.fixture
def other_fonts(tmp_path):
    """The environment of a machine on which all text comes in one font."""
    (tmp_path / "fonts.conf").write_text(
        "<fontconfig><include>/etc/fonts/fonts.conf</include><match>"
        '<edit name="family" mode="assign_replace" binding="strong"><string>monospace</string>'
        "</edit></match></fontconfig>"
    )
    return {"FONTCONFIG_FILE": str(tmp_path / "fonts.conf")}


def test_the_life_of_a_cluster_under_tls(
    cli, site, index_copy, tls, other_fonts, tmp_path, monkeypatch
):
    """One story, since each scheduler and worker takes seconds to start."""
    with LoopbackCluster(tmp_path, tls) as cluster:
        assert cluster.address.startswith("tls://")
        command = ("index", site, "--sample=16", "-i", index_copy, "--scheduler", cluster.address)
        fails(cli(*command), 1, "needs a certificate")

        with dask.config.set(_dotted(tls)):
            with monkeypatch.context() as patch:
                patch.setattr(cluster_module, "NO_WORKER_SECONDS", 0.5)
                fails(cli(*command), 1, "no worker .*`dask worker tls://")

            cluster.start_workers(1, nanny=False)
            with websim.Index.open(index_copy) as index:
                before = len(index)
                with pytest.raises(websim.ClusterError, match=r"lost the scheduler.*same command"):
                    index.add(
                        site,
                        sample=16,
                        scheduler=cluster.address,
                        on_page=lambda _: cluster.close(),
                    )
                kept = len(index) - before
            assert 0 < kept < 16

            cluster.start_scheduler(port=int(cluster.address.rpartition(":")[2]))
            cluster.start_workers(1, other_fonts, nanny=False)
            ran = cli(*command, "--format=json")
    [report] = ran.rows
    assert (ran.status, report["added"], report["unchanged"]) == (0, 16 - kept, kept)
    assert len(re.findall("warning: .*other fonts .*on the worker tls://", ran.err)) == 1


def _dotted(env):
    return {
        name[5:].lower().replace("__", "."): dask.config.interpret_value(value)
        for name, value in env.items()
    }
