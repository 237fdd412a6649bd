import numpy as np
import pytest

from distributed_mt.layers import layer_of
from distributed_mt.storage.draw_store import DrawStore
from distributed_mt.storage.draws_file import DrawArrays
from distributed_mt.storage.run_folder import RunFolder

CODING = layer_of("binary", 4)


@pytest.fixture
def folder(tmp_path):
    folder = RunFolder(tmp_path)
    folder.create(overwrite=False)
    yield folder
    folder.unlock()


def add(store, draws):
    """Add draws of one chain whose energies are their own numbers."""
    energies = np.array(draws, float).reshape(-1, 1, 1)
    visible = energies[..., None].astype(np.uint64)
    store.add(draws[0], DrawArrays(visible, energies, np.ones_like(energies)))


def flush(store, n_draws, min_bytes=0):
    store.flush(n_draws, min_bytes=min_bytes, columns=None, weighted=False)


def blocks(store, n_draws):
    return [load().energies.ravel().tolist() for load in store.loaders(n_draws)]


def test_draws_stay_in_memory_until_they_fill_a_file(folder):
    store = DrawStore(folder, CODING)
    add(store, [0, 1])
    flush(store, 2, min_bytes=60)
    assert folder.store.names("draws") == []
    add(store, [2])
    flush(store, 3, min_bytes=60)
    add(store, [3])
    assert blocks(store, 4) == [[0, 1, 2], [3]]
    assert store.index()["parts"] == [0, 3]


def test_a_block_that_the_state_has_not_reached_is_neither_read_nor_written(folder):
    store = DrawStore(folder, CODING)
    add(store, [0, 1])
    add(store, [2, 3])
    assert blocks(store, 2) == [[0, 1]]
    flush(store, 2)
    assert store.index()["parts"] == [0, 2]


def test_files_written_after_a_checkpoint_are_removed_on_resuming(folder):
    store = DrawStore(folder, CODING)
    add(store, [0, 1])
    flush(store, 2)
    index = store.index()
    add(store, [2, 3])
    flush(store, 4)
    resumed = DrawStore(folder, CODING, index)
    resumed.remove_unindexed_files()
    assert folder.store.names("draws") == ["draws/part-000000000000.parquet"]
    assert blocks(resumed, 2) == [[0, 1]]
