"""The benchmark's crowd and its judge, on synthetic pages."""

import threading
import time
from dataclasses import replace

import websim
from benchmarks.server.clients import ask
from benchmarks.server.witness import State, is_right
from tests.store.made_pages import made_page, made_store
from websim.indexer.store.writer import Writer


def test_32_clients_get_right_answers_while_pages_are_added(serve, tmp_path):
    path = tmp_path / "made"
    questions = [{"page": made_page(n).info.id} for n in range(6)]
    states = []
    with made_store(path, map(made_page, range(20))) as store, websim.Index.open(path) as index:

        def note():
            answers = [[(hit.id, hit.score) for hit in index.similar(**q)] for q in questions]
            states.append(State(time.time(), answers))

        def build():
            for first in range(20, 100, 20):
                with Writer(store) as writer:
                    writer.add(map(made_page, range(first, first + 20)))
                    note()

        note()
        port, builder = serve(path).base_url.port, threading.Thread(target=build)
        builder.start()
        exchanges = ask(port, questions, 32, lambda _: builder.is_alive())
        exchanges += ask(port, questions, 1, lambda asked: asked < 1)

    assert {each.status for each in exchanges} == {200}
    assert all(is_right(each, states) for each in exchanges)
    assert not is_right(replace(exchanges[-1], sent=0, answered=1), states)
