import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import pytest
from numba import float64, int64

import distributed_mt
from distributed_mt.kernels import cache, jit

CALLEES = """
from numba import int64, types
from numba.extending import intrinsic, overload, overload_method
from .kernels.jit import inlined
from .toy_constants import IMPORTED

@inlined
def inner():
    return 10  # callee

@inlined
def outer():
    return inner()

@inlined
def imported():
    return IMPORTED

def stub():
    raise NotImplementedError

@overload(stub)
def _stub():
    return lambda: 10  # overload

@overload_method(types.Integer, "toy_method")
def _method(self):
    return lambda self: 10  # method

@intrinsic
def emitted(_):
    return int64(), lambda context, *_: context.get_constant(int64, 10)  # intrinsic
"""
CONSTANTS = """
import numpy as np
IMPORTED = 10  # constant
TABLE = np.full(2000, 10)  # table
"""
CALLS = {
    "callee": "outer()",
    "overload": "stub()",
    "method": "x.toy_method()",
    "intrinsic": "emitted()",
    "constant": "imported()",
    "table": "toy_constants.TABLE[x]",
    "unrelated": "10",
}
CALLERS = """
from numba import int64
from . import toy_constants
from .kernels.jit import kernel
from .toy_callees import emitted, imported, outer, stub
""" + "".join(f"@kernel(int64)\ndef {name}(x): return {call}\n" for name, call in CALLS.items())
PROGRAM = f"""
from distributed_mt import toy_callers
print(*(getattr(toy_callers, name)(0) for name in {list(CALLS)}))
"""


def run(package):
    """Each toy kernel's result, and the names of those that had to be compiled."""

    def stored():
        return {(file.name, file.stat().st_mtime_ns) for file in package.parent.rglob("*.nbc")}

    before = stored()
    variables = {
        "PYTHONPATH": str(package.parent),
        "NUMBA_CACHE_DIR": str(package.parent / "cache"),
    }
    output = subprocess.check_output(
        [sys.executable, "-B", "-c", PROGRAM], env=os.environ | variables, cwd=package.parent
    )
    compiled = {name.split("-")[0].removeprefix("toy_callers.") for name, _ in stored() - before}
    return dict(zip(CALLS, map(int, output.split()), strict=True)), compiled


def test_an_edit_recompiles_the_kernels_that_depend_on_it_and_no_others(tmp_path):
    package = tmp_path / "distributed_mt"
    source = Path(distributed_mt.__file__).parent
    shutil.copytree(source, package, ignore=shutil.ignore_patterns("__pycache__"))
    for name, text in (("callees", CALLEES), ("constants", CONSTANTS), ("callers", CALLERS)):
        (package / f"toy_{name}.py").write_text(text)
    assert run(package) == (dict.fromkeys(CALLS, 10), set(CALLS))
    assert run(package) == (dict.fromkeys(CALLS, 10), set())

    (package / "toy_callees.py").write_text(CALLEES.replace("10", "20"))
    (package / "toy_constants.py").write_text(CONSTANTS.replace("10", "20"))
    assert run(package) == (dict.fromkeys(CALLS, 20) | {"unrelated": 10}, {*CALLS} - {"unrelated"})

    (package / "toy_callers.py").write_text("\n\n" + CALLERS.replace("return 10", "return 30"))
    for name in ("api/__init__.py", "kernels/gibbs.py", "toy_callees.py"):
        (package / name).write_text((package / name).read_text() + "\nUNUSED = 1\n")
    assert run(package) == (dict.fromkeys(CALLS, 20) | {"unrelated": 30}, {"unrelated"})


@pytest.fixture
def cache_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    return tmp_path


def test_each_signature_of_one_function_has_its_own_file(cache_folder):
    def double(x):
        return x + x

    for _ in range(2):
        results = [jit.kernel(kind, preloaded=False)(double)(2) for kind in (int64, float64)]
        assert list(map(repr, results)) == ["4", "4.0"]
        assert len(list(cache_folder.rglob("*.nbi"))) == 2


def test_closures_are_told_apart_and_only_the_latest_versions_stay(cache_folder, monkeypatch):
    def adding(amount):
        return jit.kernel(int64, preloaded=False)(lambda x: x + amount)

    monkeypatch.setattr(cache, "MAX_VERSIONS", 2)
    assert [adding(amount)(1) for amount in (1, 2, 3, 2)] == [2, 3, 4, 3]
    assert len(list(cache_folder.rglob("*.nb[ic]"))) == 4


PRINT_KEYS = """
import importlib, pkgutil
from distributed_mt import kernels
from distributed_mt.kernels import jit

names = [f"{kernels.__name__}.{x.name}" for x in pkgutil.iter_modules(kernels.__path__)]
for module in list(map(importlib.import_module, names)):
    for name, each in vars(module).items():
        if signature := getattr(each, jit.SIGNATURE, None):
            print(name, jit.cache_key(*jit._entry(each.__wrapped__, signature)))
"""


def test_every_kernel_has_the_same_key_in_every_process():
    command = [sys.executable, "-c", PRINT_KEYS]
    first, second = (subprocess.check_output(command, text=True).splitlines() for _ in range(2))
    assert len(first) > 50
    assert first == second
