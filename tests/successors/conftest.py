from dataclasses import replace
from datetime import UTC, datetime
from itertools import count

import pytest

import websim
from websim.core.settings import Limits, RenderSettings
from websim.indexer.derive import finish
from websim.indexer.rendering.estimate.page import estimated
from websim.indexer.sources.reading import read_page
from websim.indexer.store.store import Store
from websim.indexer.store.writer import Writer
from websim.search.answers import Answer, answers_by_url
from websim.search.sides import Answered, paired
from websim.search.successors.deciding import successions

_TIMES = datetime(2020, 1, 1, tzinfo=UTC), datetime(2024, 1, 1, tzinfo=UTC)


@pytest.fixture
def decide(tmp_path):
    """Gives the successions by old URL. A side maps each URL to HTML, a status or a redirect."""
    numbers = count()

    def run(old, new, progress=None, encoder=None):
        path = tmp_path / str(next(numbers))
        pages = [
            websim.Html(html, url, time)
            for side, time in zip((old, new), _TIMES, strict=True)
            for url, html in side.items()
            if str(html).startswith("<")
        ]
        if encoder:
            with websim.Index.open(path, create=True) as index:
                index.add(pages, render=False, encoder=encoder)
        else:  # without the seconds that a build's processes take to start
            parsed = (estimated(read_page(p), RenderSettings(), Limits(), False) for p in pages)
            with Store.open(path, create=True) as store, Writer(store) as writer:
                writer.add(list(map(finish, parsed)))
        with Store.open(path) as store, store.reader() as reader:
            infos = list(reader.infos(all_captures=True))
            before, after = (answers_by_url([i for i in infos if i.time == t], []) for t in _TIMES)
            for url, said in new.items():
                answer = Answer(url, 2 * before[0][0].at, 301)
                if isinstance(said, int):
                    after.append([replace(answer, status=said)])
                elif said.startswith("http"):
                    after.append([replace(answer, target=said)])
            sides = paired(Answered("old", before), Answered("new", after))
            return {each.url: each for each in successions(reader, sides, progress).values()}

    return run
