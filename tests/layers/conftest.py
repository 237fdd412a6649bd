import pytest

from distributed_mt.layers import KINDS, register

from .toys import Quinary, Ternary, WrongTernary


@pytest.fixture(autouse=True)
def _toy_kinds():
    toys = [register(toy) for toy in (Ternary, Quinary, WrongTernary)]
    yield
    for toy in toys:
        del KINDS[toy.kind]
