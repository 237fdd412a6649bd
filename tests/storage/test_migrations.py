import numpy as np
import pytest

from distributed_mt.storage import checkpoint
from distributed_mt.storage.checkpoint import Checkpoint
from distributed_mt.storage.migrations import upgrade_checkpoint
from distributed_mt.storage.run_folder import RunFolder
from tests.storage.test_stored_formats import FIXTURES


@pytest.mark.parametrize("version", [1, 2, 3, 4])
@pytest.mark.parametrize("current", ["train", "sample"])
def test_an_upgraded_checkpoint_has_the_facts_of_a_current_one(version, current):
    old = "mtw" if current == "train" and version >= 3 else current
    folder = RunFolder(FIXTURES / f"version-{version}" / old)
    assert checkpoint.read_checkpoint(folder.store).version == version
    upgraded = folder.read_checkpoint()
    expected = checkpoint.read_checkpoint(RunFolder(FIXTURES / "version-5" / current).store)
    assert upgraded.version == expected.version
    assert {*upgraded.facts, "n_hidden"} == set(expected.facts)  # which the model can supply


def test_version_1_sums_beyond_64_bits_are_split_exactly():
    old = Checkpoint(0, {"sums": [2**70 + 5, 7]}, {}, version=1)
    arrays = upgrade_checkpoint(old, {"kind": "sample", "settings": {"betas": [1]}}).arrays
    np.testing.assert_array_equal(arrays["sums_whole"], [[2**38, 0]])
    np.testing.assert_array_equal(arrays["sums_parts"], [[5, 7]])
