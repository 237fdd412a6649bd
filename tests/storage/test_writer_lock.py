import fcntl
import itertools
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import distributed_mt as dmt
from distributed_mt.storage.lease import LOCK, Holder, Lease, holders_of
from distributed_mt.storage.store import Store
from distributed_mt.storage.writer_lock import locked_for_writing, writer_status

FOREIGN_LEASE = Path(__file__).parents[1] / "fixtures" / "version-1" / "lease.json"
FOREIGN_NAME = ".lease-" + "0" * 16


@pytest.fixture
def store(tmp_path):
    return Store(f"fsspec+memory://bucket/{tmp_path.name}")


@pytest.fixture
def _patient(monkeypatch):
    """A live writer must not pass for a dead one on a busy machine. Its renewal ends the wait."""
    monkeypatch.setattr("distributed_mt.storage.lease._EXPIRY_BEATS", 2000)


def write_first_release_s_lease(store):
    store.write_in_place(LOCK, b'{"token": "someone else"}')


def test_a_lease_of_version_1_is_understood():
    holder = Holder.parse(FOREIGN_LEASE.read_bytes())
    assert (holder.host, holder.pid, holder.renewed_at) == ("node-7", 4242, 1.7e9)
    assert not holder.has_exited  # nothing is known of another node's processes


@pytest.mark.parametrize("content", [FOREIGN_LEASE.read_bytes(), b""], ids=["whole", "empty"])
@pytest.mark.usefixtures("no_flock")
def test_without_flock_a_dead_node_s_lease_is_taken_over(tmp_path, caplog, content):
    (tmp_path / FOREIGN_NAME).write_bytes(content)
    with locked_for_writing(Store(tmp_path)) as writer, writer.writing("file") as file:
        file.write(b"content")
    assert "still alive" in caplog.text
    assert Store(tmp_path).names() == [f"{FOREIGN_NAME}.revoked", LOCK, "file"]


@pytest.mark.usefixtures("no_flock", "_patient")
def test_without_flock_a_live_writer_keeps_the_folder(tmp_path):
    with locked_for_writing(Store(tmp_path)) as first:
        with pytest.raises(dmt.InputError, match="another run is writing"):
            locked_for_writing(Store(tmp_path)).__enter__()
        assert writer_status(Store(tmp_path)) == "running"
        first.write_in_place("file", b"")
    assert writer_status(Store(tmp_path)) is None


@pytest.mark.usefixtures("no_renewals")
def test_flock_keeps_the_folder_for_a_suspended_process(tmp_path, monkeypatch):
    with locked_for_writing(Store(tmp_path)):
        monkeypatch.setattr(Lease, "BEAT_SECONDS", 0)  # its lease has expired
        assert writer_status(Store(tmp_path)) == "running"
        with pytest.raises(dmt.InputError, match="another run is writing"):
            locked_for_writing(Store(tmp_path)).__enter__()


def test_flock_alone_is_respected_unless_a_dead_node_left_it(tmp_path):
    with (tmp_path / LOCK).open("w") as held:
        fcntl.flock(held, fcntl.LOCK_EX)  # all that the first release does
        assert writer_status(Store(tmp_path)) == "running"
        with pytest.raises(dmt.InputError, match="another run is writing"):
            locked_for_writing(Store(tmp_path)).__enter__()
        (tmp_path / FOREIGN_NAME).write_bytes(FOREIGN_LEASE.read_bytes())
        assert writer_status(Store(tmp_path)) == "killed"
        for _ in range(2):
            with locked_for_writing(Store(tmp_path)):
                assert writer_status(Store(tmp_path)) == "running"


@pytest.mark.usefixtures("_patient")
def test_of_writers_that_begin_together_exactly_one_gets_the_folder(s3):
    together, arrivals = threading.Barrier(3, timeout=60), iter(range(3))

    def hold_until_all_have_found_it_free(action, key):
        if action == "post" and next(arrivals, None) is not None:
            together.wait()

    def attempt(store):
        try:
            return Lease(store)
        except dmt.InputError:
            return None

    s3.before = hold_until_all_have_found_it_free
    stores = [Store(s3.uri("alice/run", user)) for user in "abc"]
    with ThreadPoolExecutor(3) as pool:
        (winner,) = filter(None, pool.map(attempt, stores))
    winner.confirm()
    winner.release()
    assert not holders_of(Store(s3.uri("alice/run")))


@pytest.mark.usefixtures("no_renewals")
def test_a_late_renewal_neither_displaces_the_new_writer_nor_revives_the_old(store):
    old = Lease(store)
    (name,), content = store.names(), store.read(store.names()[0]).getvalue()
    new = Lease(store)
    store.write_in_place(name, content)
    new.confirm()
    new.release()
    with pytest.raises(dmt.StorageError, match="took over"):
        old.confirm()


@pytest.mark.usefixtures("no_renewals")
def test_a_folder_that_was_emptied_is_kept_until_another_run_takes_it(store):
    old = Lease(store)
    store.remove(*store.names())
    old.confirm()
    Lease(store)
    with pytest.raises(dmt.StorageError, match="took over"):
        old.confirm()


def test_renewals_go_on_after_an_outage(s3):
    store, failures, renewed = Store(s3.uri("alice/run")), iter(range(9)), threading.Event()

    def fail_for_a_while(action, key):
        if next(failures, None) is not None:
            return 400, "Outage"
        return renewed.set() if action == "put" else None

    lease = Lease(store)
    s3.before = fail_for_a_while
    assert renewed.wait(60)
    lease.confirm()
    lease.release()


def test_the_first_release_s_lease_is_taken_over_when_it_is_dead(store, caplog):
    write_first_release_s_lease(store)
    assert writer_status(store) == "killed"
    lease = Lease(store)
    lease.confirm()
    lease.release()
    assert "still alive" in caplog.text
    assert store.names() == []


def test_a_writer_yields_to_one_of_the_first_release_which_cannot_see_it(store):
    lease = Lease(store)
    write_first_release_s_lease(store)
    with pytest.raises(dmt.StorageError, match="took over"):
        lease.confirm()
    lease.release()
    assert store.names() == [LOCK]


@pytest.mark.parametrize("skew", [-600, 600])
def test_a_writer_whose_clock_is_off_is_judged_by_its_renewals(store, monkeypatch, skew):
    def renew(_=None):
        lease = json.loads(FOREIGN_LEASE.read_text())
        lease |= {"beat": next(beats), "renewed_at": time.time() + skew}
        store.write_in_place(FOREIGN_NAME, json.dumps(lease).encode())

    beats = itertools.count()
    renew()
    assert writer_status(store) == "killed"
    monkeypatch.setattr(time, "sleep", renew)
    assert writer_status(store) == "running"
