import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

import distributed_mt as dmt

PACKAGE = Path(dmt.__file__).parent
LAYERS = [
    "version", "errors", "checks", "files", "store", "coding", "data", "readers", "kernels",
    "models", "tempering", "learning", "evaluation", "roles", "runtime", "results", "io", "jobs",
    "api", "sklearn", "report", "cli", "__main__", "__init__",
]  # fmt: skip


def imports(path):
    package = ".".join(path.relative_to(PACKAGE.parent).parts[:-1])
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def test_no_layer_imports_a_higher_one_and_only_the_runtime_imports_ray():
    for path in PACKAGE.rglob("*.py"):
        layer = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for top, *rest in (name.split(".") for name in imports(path)):
            assert top != "ray" or layer == "runtime", path
            assert top != PACKAGE.name or LAYERS.index(rest[0]) <= LAYERS.index(layer), path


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
