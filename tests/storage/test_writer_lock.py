import pytest

import distributed_mt as dmt
from distributed_mt.storage.store import Store
from distributed_mt.storage.writer_lock import LOCK, Lease


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setattr(Lease, "BEAT_SECONDS", 0.1)
    return Store(f"fsspec+memory://bucket/{tmp_path.name}")


def write_foreign_lease(store):
    with store.writing(LOCK) as file:
        file.write(b'{"token": "someone else"}')


def test_the_lease_of_a_dead_writer_is_taken_over_and_given_back(store, caplog):
    write_foreign_lease(store)
    lease = Lease(store)
    lease.confirm()
    lease.release()
    assert "still alive" in caplog.text
    assert not store.is_file(LOCK)


def test_a_writer_that_lost_its_lease_stops_and_leaves_the_new_one(store, monkeypatch):
    monkeypatch.setattr(Lease, "_beat", lambda self: None)  # as if cut off
    lease = Lease(store)
    write_foreign_lease(store)
    with pytest.raises(dmt.StorageError, match="took over"):
        lease.confirm()
    lease.release()
    assert store.is_file(LOCK)
