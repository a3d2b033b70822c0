import os
import random
import socket
from pathlib import Path

import pytest
from distributed import Client

from benchmarks.distributed.loopback import LoopbackCluster
from tests.demo_fixtures import *  # noqa: F403

WORKER_ENV = {"PYTHONPATH": str(Path(__file__).parents[2])}  # for `odd_openers`


@pytest.fixture(scope="session")
def free_port():
    def find():
        with socket.create_server(("127.0.0.1", 0)) as listener:
            return listener.getsockname()[1]

    return find


@pytest.fixture(scope="session")
def s3_env(free_port):
    """Made-up keys, and nothing that lets the S3 client look anywhere but on loopback."""
    return {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{free_port()}",
        "AWS_ACCESS_KEY_ID": "made-up-name",
        "AWS_SECRET_ACCESS_KEY": "made-up-password",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_EC2_METADATA_DISABLED": "true",
        "no_proxy": "127.0.0.1",
    }


@pytest.fixture(scope="package")
def cluster(tmp_path_factory, s3_env):
    with LoopbackCluster(tmp_path_factory.mktemp("dask"), WORKER_ENV | s3_env) as started:
        started.start_workers(2)
        yield started


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """A folder of 40 synthetic pages that differ in words and look, with one stylesheet."""
    folder, rng = tmp_path_factory.mktemp("site"), random.Random(0)
    words = ["".join(rng.choices("bcdfgklmnprst", k=6)) for _ in range(200)]
    (folder / "site.css").write_text("body { width: 600px; background: #eed }")
    for number in range(40):
        (folder / f"{number:02}.html").write_text(
            f'<link rel="stylesheet" href="site.css"><h1>{" ".join(rng.choices(words, k=3))}</h1>'
            f'<p style="font-size: {12 + number % 9}px">{" ".join(rng.choices(words, k=50))}</p>'
        )
    return folder


@pytest.fixture
def impatient(cluster):
    """Dask gives a task up at the first death, and not the fourth: a worker is slow to start."""

    def allow(dask_scheduler, failures):
        dask_scheduler.allowed_failures = failures

    with Client(cluster.address, set_as_default=False) as client:
        client.run_on_scheduler(allow, failures=0)
        yield
        client.run_on_scheduler(allow, failures=3)
