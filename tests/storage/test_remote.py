"""Stores that lack an operation, or the right to use it."""

from types import SimpleNamespace

import numpy as np
import pytest
from fsspec.implementations.local import LocalFileSystem
from fsspec.implementations.memory import MemoryFileSystem
from pyarrow import fs

import distributed_mt as dmt
from distributed_mt.storage import remote, store
from distributed_mt.storage.store import Store
from tests import oracles

ROWS = oracles.prototype_rows(60)
MODEL = oracles.random_rbm(20, 6, scale=0.5)
CHAINS = {"n_chains": 20, "n_temperatures": 5, "beta_min": 0.5, "progress": False}


def unsupported(*_, **__):
    raise NotImplementedError


class Flat(MemoryFileSystem):
    """Like Azure without a hierarchical namespace."""

    mv = unsupported


class Bare(Flat):
    copy = mkdir = unsupported


class LikeGCS(fs.FSSpecHandler):
    """pyarrow's client for GCS lists a folder only if there is a marker for it."""

    def get_type_name(self):
        return "gcs"

    def get_file_info_selector(self, selector):
        return [entry for entry in super().get_file_info_selector(selector) if entry.is_file]


class Typed(fs.PyFileSystem):
    @property
    def type_name(self):
        return self.handler.get_type_name()


@pytest.fixture(params=["no move", "no copy", "real folders", "unlisted folders"])
def out(request, tmp_path, monkeypatch):
    kind = {"no copy": Bare, "real folders": LocalFileSystem}.get(request.param, Flat)
    handler = LikeGCS if request.param == "unlisted folders" else fs.FSSpecHandler
    filesystem = Typed(handler(kind()))
    clients = SimpleNamespace(from_uri=lambda uri: (filesystem, uri.removeprefix("test://")))
    monkeypatch.setattr(store, "fs", SimpleNamespace(**vars(fs) | {"FileSystem": clients}))
    return lambda name: f"test://{tmp_path}/{name}"


def store_everything(out):
    MODEL.save(out("a/model.npz"))
    assert dmt.load(out("a/model.npz")).fingerprint() == MODEL.fingerprint()
    dmt.write_data(ROWS, out("b/rows.npy"))
    np.testing.assert_array_equal(np.load(Store(out("b/rows.npy")).read()), ROWS)
    with pytest.raises(dmt.InputError, match="exists"):
        dmt.write_data(ROWS, out("b/rows.npy"))

    dmt.sample(MODEL, out=out("draws"), n_draws=2, warmup=5, **CHAINS)
    dmt.resume(out("draws"), n_draws=4, progress=False)
    draws = dmt.sample(MODEL, out=out("draws"), n_draws=2, warmup=1, overwrite=True, **CHAINS)
    assert oracles.same_draws(dmt.load(out("draws")), draws)
    assert len(Store(out("draws")).names("draws")) == 1

    options = {"out": out("stack"), "epochs": 1, "resume": True, **CHAINS}
    first = dmt.train_dbn(ROWS, n_hidden=[3], **options).layers[0]
    dmt.train_dbn(ROWS, n_hidden=[3, 2], **options)
    assert dmt.load(out("stack")).layers[0].fingerprint() == first.fingerprint()
    assert [name for name in Store(out("stack")).names() if name.startswith(".")] == []


def test_everything_is_stored_with_what_a_file_system_offers(out):
    store_everything(out)


def test_everything_is_stored_on_s3_with_rights_under_a_prefix(s3):
    store_everything(lambda name: s3.uri(f"alice/{name}"))
    assert s3.denied == []


def test_a_run_may_be_at_the_prefix_itself_though_s3_denies_questions_about_missing_keys(s3):
    s3.hides_missing = True
    run = dmt.train(ROWS, out=s3.uri("alice"), n_hidden=3, epochs=1, **CHAINS)
    assert oracles.same_run(dmt.load(s3.uri("alice")), run)
    with pytest.raises(dmt.InputError, match="already holds a run"):
        dmt.train(ROWS, out=s3.uri("alice"), n_hidden=3, epochs=1, **CHAINS)


def test_saving_a_model_to_s3_needs_only_the_right_to_upload(s3):
    s3.before = lambda action, key: None if action in ("put", "post") else (403, "AccessDenied")
    MODEL.save(s3.uri("alice/model.npz"))
    assert list(s3.objects) == ["alice/model.npz"]


def test_a_lack_of_rights_is_reported_without_trying_again(s3, caplog):
    s3.before = lambda action, key: (403, "AccessDenied") if action in ("put", "post") else None
    with pytest.raises(dmt.StorageError, match=r"cannot write s3://bucket/alice/run/.*DENIED"):
        dmt.sample(MODEL, out=s3.uri("alice/run"), **CHAINS)
    with pytest.raises(dmt.StorageError, match=r"s3://bucket/bob/run.*DENIED"):
        dmt.load(s3.uri("bob/run"))
    assert "Trying again" not in caplog.text


@pytest.mark.parametrize("obstacle", ["not implemented", "too large"])
def test_what_s3_cannot_copy_is_uploaded_to_its_place(s3, monkeypatch, obstacle):
    error = (501, "NotImplemented") if obstacle == "not implemented" else (400, "InvalidRequest")
    s3.before = lambda action, key: error if action == "copy" else None
    if obstacle == "too large":
        monkeypatch.setattr(remote, "_MAX_S3_COPY_BYTES", 3)
    with Store(s3.uri("alice")).guarded(lambda: None).writing("file") as file:
        file.write(b"content")
    assert {key: x for key, x in s3.objects.items() if x} == {"alice/file": b"content"}


@pytest.mark.parametrize("out", ["no move"], indirect=True)
def test_without_move_a_write_that_breaks_off_leaves_the_old_file(out, monkeypatch):
    def break_off(filesystem, path, content):
        filesystem.open_output_stream(path).close()  # Azure empties a file on opening it
        raise OSError("connection reset")

    MODEL.save(out("model.npz"))
    monkeypatch.setattr(remote, "_stream", break_off)
    with pytest.raises(dmt.StorageError, match="connection reset"):
        MODEL.save(out("model.npz"))
    assert dmt.load(out("model.npz")).fingerprint() == MODEL.fingerprint()
    assert Store(out("")).names() == ["model.npz"]


def test_a_cached_listing_hides_no_new_file(tmp_path):
    class Caching(MemoryFileSystem):
        def find(self, path, **options):
            return self.dircache.setdefault(path, super().find(path, **options))

        def invalidate_cache(self, path=None):
            self.dircache.clear()

    folder = Store(f"fsspec+memory://bucket/{tmp_path.name}")
    folder._filesystem = fs.PyFileSystem(fs.FSSpecHandler(Caching()))
    for count, name in enumerate("ab", 1):
        folder.write_in_place(name, b"")
        assert len(folder.names()) == count
