import sys

import numpy as np
import psutil
import pytest

from tests.store.made_pages import made_page, made_store
from websim.indexer.store.array_file import ArrayWriter, map_arrays
from websim.indexer.store.madvise import let_go_of_array, let_go_of_file

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets go")


def resident(path):
    return sum(each.rss for each in psutil.Process().memory_maps() if each.path == str(path))


def test_an_array_leaves_resident_memory_and_stays_readable(tmp_path):
    path, numbers = tmp_path.resolve() / "arrays", np.arange(100_000)
    with path.open("w+b") as file:
        out = ArrayWriter(file)
        out.add("numbers", numbers)
        out.finish()
        mapped = map_arrays(file)["numbers"]
    assert (mapped == numbers).all() and resident(path)
    let_go_of_array(mapped[10:20])
    assert not resident(path)
    assert (mapped == numbers).all()


def test_a_transaction_lets_go_of_its_file_and_reads_on(tmp_path):
    with made_store(tmp_path / "an index", map(made_page, range(50))) as store:
        database = store.databases().shards[0]
        with database.read() as txn:
            records = list(txn.items("features"))
            assert len(records) == 50 and resident(database.path / "data.mdb")
            let_go_of_file(database.path / "data.mdb")
            assert not resident(database.path / "data.mdb")
            assert list(txn.items("features")) == records
