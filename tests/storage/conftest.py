import errno
import fcntl
import os
from types import SimpleNamespace

import pytest

from distributed_mt.storage import store, writer_lock
from distributed_mt.storage.lease import Lease
from tests.storage.s3_server import S3Server


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    monkeypatch.setattr(Lease, "BEAT_SECONDS", 0.02)
    monkeypatch.setattr(store, "_RETRY_SECONDS", (0, 0))


@pytest.fixture
def s3(monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with S3Server() as server:
        yield server
        server.shutdown()


@pytest.fixture
def no_renewals(monkeypatch):
    """As if every writer were frozen, or cut off from the store."""
    monkeypatch.setattr(Lease, "_beat", lambda self: None)


@pytest.fixture(params=["ENOSYS", "ENOLCK", "EOPNOTSUPP", "local to each node"])
def no_flock(request, monkeypatch):
    """`flock` fails, or else succeeds for everyone."""

    def flock(*_):
        if number := getattr(errno, request.param, None):
            raise OSError(number, os.strerror(number))

    # Only for run folders: the cache of kernels keeps its locks.
    stand_in = SimpleNamespace(**vars(fcntl) | {"flock": flock})
    monkeypatch.setattr(writer_lock, "fcntl", stand_in)
