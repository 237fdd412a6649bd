import os
import subprocess
import sys

import numpy as np
import pytest

from distributed_mt.kernels import bits

PROGRAM = """
import logging, numpy as np
from distributed_mt.kernels import bits
logging.basicConfig(level=logging.INFO)
out = np.empty(1)
bits.dot(np.array([[5]], np.uint64), np.zeros(1, int), np.arange(64, dtype=np.float32)[None], out)
print(out[0])
"""


def compiles(cache, **variables):
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(cache), **variables}
    result = subprocess.run(
        [sys.executable, "-c", PROGRAM], env=environment, capture_output=True, text=True, check=True
    )
    assert result.stdout == "2.0\n"
    return "Compiling kernels" in result.stderr


def test_a_kernel_is_compiled_once_and_again_only_if_its_cache_is_damaged(tmp_path):
    assert compiles(tmp_path)
    assert not compiles(tmp_path)
    for file in tmp_path.rglob("*.nb[ic]"):
        file.write_bytes(file.read_bytes()[:50])
    assert compiles(tmp_path)
    assert not compiles(tmp_path)


def test_a_kernel_runs_with_nowhere_to_cache_it(tmp_path):
    (tmp_path / "file").touch()
    only_there = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator"}
    assert not compiles(tmp_path / "file" / "folder", **only_there)  # no cache to announce


def test_a_kernel_takes_read_only_input_and_refuses_other_types():
    states, values, out = np.ones((1, 1), np.uint64), np.ones((1, 64), np.float32), np.empty(1)
    states.flags.writeable = False
    bits.dot(states, np.zeros(1, int), values, out)
    assert out[0] == 1
    with pytest.raises(TypeError):
        bits.dot(states, np.zeros(1, int), values.astype(np.float64), out)
