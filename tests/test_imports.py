import ast
import re
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

import distributed_mt as dmt

PACKAGE = Path(dmt.__file__).parent
# From the bottom up. Options are declared apart from all that they configure.
LEVELS = [
    "version", "errors", "checks", "signals", "machine", "kernels", "layers", "storage",
    "settings.options", "data", "models", "tempering", "settings", "learning", "adaptation",
    "evaluation", "runtime", "results", "engine", "api", "analysis", "sklearn", "report", "cli",
    "__main__", "__init__",
]  # fmt: skip


def level(parts):
    return LEVELS.index(".".join(parts[:2]) if ".".join(parts[:2]) in LEVELS else parts[0])


def imports(path):
    package = ".".join(path.relative_to(PACKAGE.parent).parts[:-1])
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def test_no_folder_imports_a_higher_one_and_only_the_runtime_imports_ray():
    for path in PACKAGE.rglob("*.py"):
        parts = path.relative_to(PACKAGE).with_suffix("").parts
        for top, *rest in (name.split(".") for name in imports(path)):
            assert top != "ray" or parts[:2] == ("runtime", "ray"), path
            assert top != PACKAGE.name or level(rest) <= level(parts), path


def test_the_roles_and_tempering_know_neither_the_rbm_nor_its_bit_layout():
    paths = [*(PACKAGE / "engine" / "roles").glob("*.py"), *(PACKAGE / "tempering").rglob("*.py")]
    paths += [
        PACKAGE / "engine" / f"{name}.py"
        for name in ("step", "stations", "tree", "all_reduce", "ensemble")
    ]
    for path in paths:
        for name in set(imports(path)) - {"distributed_mt.kernels.bits.SHARE"}:  # a unit of sums
            assert not re.search(r"models\.(rbm|parameters|packed)|kernels\.bits", name), path


def test_no_modules_import_each_other_in_a_circle_even_inside_functions():
    paths = {
        ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(
            ".__init__"
        ): path
        for path in PACKAGE.rglob("*.py")
    }
    needs = {
        module: {name if name in paths else name.rpartition(".")[0] for name in imports(path)}
        for module, path in paths.items()
    }
    assert set(TopologicalSorter(needs).static_order()) >= set(paths)


def test_every_public_name_exists_and_no_other():
    assert all(getattr(dmt, name) for name in dmt.__all__)
    with pytest.raises(AttributeError):
        _ = dmt.trian
