from unittest import mock

import pytest

import distributed_mt as dmt
from distributed_mt.storage.store import Store


def test_a_remote_store_gets_a_few_chances_to_come_back():
    store = Store("fsspec+memory://bucket/flaky")
    with store.writing("file") as file:
        file.write(b"content")
    store._filesystem = flaky = mock.Mock(wraps=store._filesystem)
    flaky.open_input_file.side_effect = [OSError("busy"), OSError("busy"), mock.DEFAULT]
    assert store.read("file").getvalue() == b"content"
    flaky.open_input_file.side_effect = [OSError("busy")] * 3
    with pytest.raises(dmt.StorageError, match="busy"):
        store.read("file")


def test_credentials_in_a_uri_are_never_shown():
    with pytest.raises(dmt.InputError, match="nonsense://bucket/run") as caught:
        Store("nonsense://key:hunter2@bucket/run?token=hunter3")
    assert "hunter" not in str(caught.value)


def test_a_location_inside_keeps_a_uri_s_query_and_a_path_s_question_mark(tmp_path):
    assert Store(f"file://{tmp_path}/?a=b").location_of("x") == f"file://{tmp_path}/x?a=b"
    assert Store(tmp_path / "why?").child("x").local == tmp_path / "why?" / "x"
