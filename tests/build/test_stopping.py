"""A caller stops a build by raising from `progress`."""

import pytest

import websim
from websim.indexer.store.store import Store
from websim.indexer.store.writer import Writer

TEXT = "<h1>Kite {}</h1><p>A kite flies because the wind presses on its sail.</p>"


class Stopped(Exception):
    pass


def stop_at_a_repeat(told, least_done=0):
    def progress(done, total):
        told.append((done, total))
        if done >= least_done and told[-3:] == [(done, total)] * 3:
            raise Stopped

    return progress


@pytest.fixture
def site(tmp_path):
    (tmp_path / "site").mkdir()
    for number in range(2):
        (tmp_path / "site" / f"{number}.html").write_text(TEXT.format(number))
    return tmp_path / "site"


def test_a_stopped_build_keeps_the_pages_it_told_of_and_abandons_a_slow_one(site, tmp_path):
    (site / "slow.html").write_text(TEXT.format("slow") + "<script>for (;;);</script>")
    told, outcomes, limits = [], [], websim.Limits(seconds=300)
    with websim.Index.open(tmp_path / "index", create=True, tabs=3, limits=limits) as index:
        with pytest.raises(Stopped):
            index.add(
                site, scripts=True, progress=stop_at_a_repeat(told, 2), on_page=outcomes.append
            )
        assert told[-1] == (2, 3)
        assert sorted((each.url[-6:], each.status) for each in outcomes) == [
            ("0.html", "indexed"),
            ("1.html", "indexed"),
        ]
        assert (len(index), list(index.failures())) == (2, [])


@pytest.mark.parametrize("arguments", [{}, {"parts": True}])
def test_a_build_can_be_stopped_while_it_waits_for_another_writer(site, tmp_path, arguments):
    with (
        websim.Index.open(tmp_path / "index", create=True) as index,
        Store.open(index.path) as store,
        Writer(store),
        pytest.raises(Stopped),
    ):
        index.add(site, wait=300, progress=stop_at_a_repeat([]), **arguments)
