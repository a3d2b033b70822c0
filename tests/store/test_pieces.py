"""Large values, which are cut into pieces so that they fill LMDB's pages."""

import random

import pytest

from websim.core.errors import StoreError
from websim.indexer.store.database import Database
from websim.indexer.store.records import serial_key

RANDOM = random.Random(0)
SIZES = [0, 395, 396, 397, 3675, 3676, 4076, 4077, *RANDOM.choices(range(20_000), k=600)]
VALUES = {serial_key(serial): RANDOM.randbytes(size) for serial, size in enumerate(SIZES)}


@pytest.fixture
def database(tmp_path):
    database = Database.open(tmp_path / "pieces", ["large"], create=True)
    database.write(lambda txn: [txn.put_pieces("large", *item) for item in VALUES.items()])
    yield database
    database.close()


def test_values_of_any_size_come_back_and_waste_little_room(database):
    with database.read() as txn:
        assert {key: txn.require_pieces("large", key) for key in VALUES} == VALUES
        assert txn.table_bytes("large") < 1.07 * sum(SIZES)


def test_deleting_a_value_takes_all_of_its_pieces_and_no_others(database):
    gone, kept = list(VALUES)[1::2], list(VALUES)[::2]
    database.write(lambda txn: [txn.delete_pieces("large", key) for key in gone])
    with database.read() as txn:
        assert {key[:8] for key in txn.keys("large")} == set(kept)
        assert all(txn.require_pieces("large", key) == VALUES[key] for key in kept)
        with pytest.raises(StoreError, match="is missing"):
            txn.require_pieces("large", gone[0])


@pytest.mark.parametrize("piece", [b"", b"\0", b"\x08"])
def test_a_lost_piece_is_damage(database, piece):
    key = serial_key(SIZES.index(3675))
    database.write(lambda txn: txn.delete("large", key + piece))
    with database.read() as txn, pytest.raises(StoreError, match="is damaged"):
        txn.require_pieces("large", key)


def test_a_key_that_is_not_the_last_is_refused(database):
    with pytest.raises(StoreError, match="out of order"):
        database.write(lambda txn: txn.put_pieces("large", serial_key(3), b"late"))
