import numpy as np
import pytest
from scipy.special import expit

from distributed_mt.kernels import bits, philox
from distributed_mt.models.ising_target import IsingTarget
from distributed_mt.models.reference import Reference
from tests import oracles
from tests.kernels.test_gibbs import start, swept


@pytest.mark.parametrize("n_spins", [1, 6, 64, 97])
def test_a_sweep_is_its_numpy_twin(n_spins):
    model = oracles.random_ising(n_spins, scale=0.2)
    reference = Reference(model.coding, np.linspace(-1, 1, n_spins, dtype=np.float32))
    target, betas = IsingTarget.from_model(model, reference), np.linspace(1, 0, 19)
    before = start(target, 19)
    after, energies = swept(target, before, betas, [range(9, 10)])

    couplings = model.couplings - np.diag(np.diag(model.couplings))
    for chain, beta in enumerate(betas):
        spins = 2.0 * bits.unpack(before[chain], n_spins) - 1
        for site in range(n_spins):
            word = oracles.philox((philox.SWEEP << 24 | site // 4, chain, 9, 2 << 16), (1, 0))
            logit = 2 * beta * (couplings[site] @ spins + model.fields[site])
            logit += (1 - beta) * reference.visible[site]
            unlikely = ((word[site % 4] >> 1) + 0.5) / 2**31 < expit(-abs(logit))
            spins[site] = 1 if (logit > 0) ^ unlikely else -1
        assert after[chain].tolist() == bits.pack(spins > 0).tolist()
        whole = energies[chain] - (spins > 0) @ reference.visible + target.offset
        assert whole == pytest.approx(-oracles.log_weights(model, spins[None])[0], abs=1e-4)
