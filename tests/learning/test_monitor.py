import numpy as np
import pytest

from distributed_mt import Data
from distributed_mt.kernels.threads import Threads
from distributed_mt.learning.monitor import Probe
from distributed_mt.models.rbm_target import RBMTarget
from distributed_mt.models.reference import Reference
from tests import oracles


def test_the_probe_estimates_the_exact_pseudo_likelihood():
    model, rows = oracles.random_rbm(70, 5, scale=0.3), oracles.prototype_rows(4900, 70)
    energies = model.free_energy(rows)
    rises = [model.free_energy(rows ^ flip) - energies for flip in np.eye(70, dtype=bool)]
    target = RBMTarget.from_model(model, Reference.uniform(model.coding, 5))
    fit = Probe(Data.from_array(rows), 0).fit(target, Threads())
    assert fit.free_energy == pytest.approx(energies.mean(), abs=1e-4)
    exact = -np.logaddexp(0, -np.array(rises)).sum(axis=0).mean()
    assert fit.pseudo_likelihood == pytest.approx(exact, rel=0.02)
