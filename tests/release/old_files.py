"""Writes into an index of format 1 or 2 what the release of that format would have."""

import dataclasses
import json

import lmdb
import xxhash

from websim.indexer.store.records import encode_json, url_key


def encode_info(info):
    return encode_json(dataclasses.asdict(info))


def records(index, folder, table):
    with lmdb.open(str(index / folder), max_dbs=16) as env:
        handle = env.open_db(table.encode())
        with env.begin(handle) as txn:
            return {key: value[:-4] for key, value in txn.cursor()}


def put(index, folder, table, key, value, checksum=None):
    with lmdb.open(str(index / folder), max_dbs=16, map_size=1 << 28) as env:
        handle = env.open_db(table.encode())
        with env.begin(handle, write=True) as txn:
            txn.put(key, value + (checksum or xxhash.xxh32_digest(value)))


def put_note(index, key, value):
    put(index, "catalog", "notes", key.encode(), json.dumps(value, default=vars).encode())


def put_by_url(index, table, url, value):
    put(index, "catalog", table, url_key(url), encode_json(value))


def set_look_weights(index, weights):
    settings = json.loads(records(index, "catalog", "settings")[b"index"])
    settings["scoring"]["look_weights"] = weights
    put(index, "catalog", "settings", b"index", encode_json(settings))
