import shutil
from dataclasses import replace

import pytest

import websim
from benchmarks.distributed.builds import agreement, take_turn
from tests.distributed.odd_openers import KillingOpener
from tests.sources.samples import page, write
from websim.core.settings import Limits, RenderSettings
from websim.indexer.build.producer import Written
from websim.indexer.derive import Recipe
from websim.indexer.sources.reading import read_sources
from websim.indexer.store import generations, parcels, writer
from websim.indexer.store.store import Store
from websim.workers import producer
from websim.workers.scheduling import connect
from websim.workers.worker import Job


class StopError(Exception):
    pass


def stop(*_):
    raise StopError


@pytest.fixture(autouse=True)
def small_parcels(monkeypatch):
    monkeypatch.setattr(producer, "PARCEL_PAGES", 3)


@pytest.fixture
def index(tmp_path):
    with websim.Index.open(tmp_path / "index", create=True, shards=3) as opened:
        yield opened


@pytest.fixture
def add(cluster, index):
    return lambda *sources, **more: index.add(
        *sources, scheduler=cluster.address, workers_write=True, no_render=True, **more
    )


def test_a_build_that_loses_a_worker_equals_a_local_one(cluster, site, tmp_path, monkeypatch):
    take_turn(cluster, tmp_path / "plain", [site], 20, None)
    for module in (writer, parcels):
        monkeypatch.setattr(module, "add_pages", stop)  # the command writes no page
    turn = take_turn(cluster, tmp_path / "dask", [site], 20, cluster.address, 2, True)
    found = agreement(tmp_path / "plain", tmp_path / "dask", cluster.address)

    assert (turn.pages, turn.failed) == (20, 0)
    assert (found.pages, found.same_pages, found.damage) == (20, True, 0)
    assert max(found.largest_difference, found.largest_hit_difference) < 1e-4
    assert not (tmp_path / "dask" / "parcels").exists()


def test_a_second_build_keeps_updates_and_adds(add, index, tmp_path):
    files = {f"{name}.html": page(f"Words on {name}") for name in ("ash", "oak", "yew")}
    folder = write(tmp_path / "pages", files | {"elm.html": page("")})
    first = add(folder, parts=True)
    assert (first.added, first.skipped, first.flags["unrendered"]) == (3, {"needs_rendering": 1}, 3)
    before = index.export()
    next(before)

    write(folder, {"elm.html": page("Words on elm"), "oak.html": page("Words on acorns")})
    second = add(folder, meta={"run": "2"})
    assert (second.added, second.updated, second.unchanged) == (1, 1, 2)
    assert len(list(before)) == 2
    assert index.similar(text="acorns", where={"run": "2"})[0].url.endswith("oak.html")
    assert (len(index), list(index.failures()), index.check()) == (4, [], [])


def test_a_lost_command_loses_no_page(add, index, site, tmp_path):
    with pytest.raises(StopError):
        add(site, on_page=stop)
    assert (len(index), "parcels" in index.info().disk) == (0, True)
    shutil.copytree(index.path, tmp_path / "other")

    resumed = add(site)
    with websim.Index.open(tmp_path / "other") as other:
        other.compact()  # any write takes them in, with no cluster
        assert len(other) == resumed.unchanged > 0
    assert (len(index), resumed.added + resumed.unchanged, index.check()) == (40, 40, [])


@pytest.mark.parametrize(
    ("module", "step"),
    [(generations, "succeed"), (generations, "drop_others"), (parcels, "drop")],
)
def test_a_commit_may_be_cut_short_at_any_step(add, index, site, monkeypatch, module, step):
    with monkeypatch.context() as patch, pytest.raises(StopError):
        add(site, on_page=lambda _: patch.setattr(module, step, stop))
    assert add(site).unchanged == 40
    assert (len(list(index.export(all_captures=True))), index.check()) == (40, [])


def test_a_damaged_parcel_is_named(add, index, site):
    with pytest.raises(StopError):
        add(site, on_page=stop)
    parcel = next(index.path.glob("parcels/*/*.pages"))
    parcel.write_bytes(parcel.read_bytes()[:-1])
    with pytest.raises(websim.StoreError, match=f"{parcel.name} is damaged; delete it"):
        add(site)
    parcel.unlink()
    assert add(site).added == len(index) == 40


def test_it_needs_workers_that_see_the_folder(add, index, site, monkeypatch):
    with pytest.raises(websim.UsageError, match="give --scheduler too"):
        index.add(site, workers_write=True)
    monkeypatch.setattr(type(index.path), "mkdir", lambda *_, **__: None)
    with pytest.raises(websim.ClusterError, match=r"on the worker .*cannot write to .*same path"):
        add(site)


@pytest.mark.usefixtures("impatient")
def test_a_page_that_kills_workers_spares_the_rest_of_its_parcel(cluster, site, tmp_path):
    job = Job("t", RenderSettings(), Limits(), None, 1, Recipe().versions.model, False)
    with (
        read_sources([site]) as reading,
        connect(cluster.address, 1) as connection,
        Store.open(tmp_path, create=True) as store,
    ):
        captures = [next(reading), replace(next(reading), opener=KillingOpener()), next(reading)]
        making = producer.DaskProducer(connection, replace(job, renders=False), None, {}, store)
        results = [result for _, result in making.produce(captures)]
        with writer.Writer(store):
            assert store.reader().page_count == 2
    assert [isinstance(each, Written) or each.reason for each in results] == [
        *(True, "kills_workers", True)
    ]
