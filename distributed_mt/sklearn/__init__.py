"""A scikit-learn transformer that can replace `BernoulliRBM`, and import of a fitted one."""

import importlib.util

if importlib.util.find_spec("sklearn") is None:
    raise ModuleNotFoundError(
        "distributed_mt.sklearn needs scikit-learn; run: pip install 'distributed-mt[sklearn]'",
        name="sklearn",
    )

from . import old_pickles  # noqa: F401
from .importing import from_bernoulli_rbm
from .transformer import TemperedRBM

__all__ = ["TemperedRBM", "from_bernoulli_rbm"]
