import os
import subprocess
import sys
from typing import Annotated, NamedTuple

import numpy as np
import pytest
from numba import float32, float64

from distributed_mt.kernels import bits
from distributed_mt.kernels.jit import Array, kernel, reads, writes

PROGRAM = """
import logging, sys, numpy as np
from distributed_mt.kernels import bits
logging.basicConfig(level=logging.INFO)
out = np.empty(1)
bits.dot(np.array([[5]], np.uint64), np.zeros(1, int), np.arange(64, dtype=np.float32)[None], out)
print(out[0], "numba.np.arraymath" in sys.modules)
"""


def compiles(cache, **variables):
    """Whether a new process says that it fills the cache, and whether it loads Numba's compiler."""
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(cache), **variables}
    result = subprocess.run(
        [sys.executable, "-c", PROGRAM], env=environment, capture_output=True, text=True, check=True
    )
    value, has_compiler = result.stdout.split()
    assert value == "2.0"
    return "Compiling kernels" in result.stderr, has_compiler == "True"


def test_a_kernel_is_compiled_once_and_again_only_if_its_cache_is_damaged(tmp_path):
    assert all(compiles(tmp_path))
    assert not any(compiles(tmp_path))
    for file in tmp_path.rglob("*.nb[ic]"):
        file.write_bytes(file.read_bytes()[:50])
    assert all(compiles(tmp_path))
    assert not any(compiles(tmp_path))


def test_a_kernel_runs_with_nowhere_to_cache_it(tmp_path):
    (tmp_path / "file").touch()
    only_there = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator"}
    assert compiles(tmp_path / "file" / "folder", **only_there) == (False, True)


def test_a_kernel_takes_read_only_input_and_refuses_other_types():
    states, values, out = np.ones((1, 1), np.uint64), np.ones((1, 64), np.float32), np.empty(1)
    states.flags.writeable = False
    bits.dot(states, np.zeros(1, int), values, out)
    assert out[0] == 1
    with pytest.raises(TypeError):
        bits.dot(states, np.zeros(1, int), values.astype(np.float64), out)


class Line(NamedTuple):
    points: Annotated[Array, reads(float64, 1)]
    slope: Annotated[float, float32]
    heights: Annotated[Array, writes(float64, 1)]


@kernel(Line, float64, preloaded=False)
def fill_heights(line, intercept):
    for index in range(len(line.points)):
        line.heights[index] = intercept + line.slope * line.points[index]


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize("points", [np.arange(3.0), read_only(np.arange(3.0))])
def test_the_fields_of_a_named_tuple_arrive_with_their_declared_types(points):
    line = Line(points, 0.1, np.empty(3))
    fill_heights(line, 5)
    np.testing.assert_array_equal(line.heights, 5 + float(np.float32(0.1)) * points)


@pytest.mark.parametrize(
    "wrong",
    [
        {"points": np.arange(3)},
        {"points": np.arange(6.0)[::2]},
        {"points": np.zeros((3, 1))},
        {"heights": read_only(np.zeros(3))},
    ],
)
def test_a_named_tuple_with_a_wrong_array_is_refused(wrong):
    with pytest.raises(TypeError, match="No matching definition"):
        fill_heights(Line(np.zeros(3), 1.0, np.zeros(3))._replace(**wrong), 0.0)


def test_a_field_without_a_compiled_type_is_named():
    class Untyped(NamedTuple):
        count: int

    with pytest.raises(TypeError, match=r"Untyped\.count has no compiled type"):
        kernel(Untyped, preloaded=False)(lambda untyped: untyped.count)(Untyped(1))
