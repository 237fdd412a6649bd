import numpy as np

from distributed_mt.adaptation.mode_search import find_modes
from tests import oracles


def test_modes_that_no_chain_was_seen_in_are_found_and_the_heavy_ones_proposed_most():
    form = oracles.planted_rbm(200, [0.7, 0.2, 0.1], 3.0)._in_bits()
    modes = find_modes(form, np.zeros((10, 3), np.uint8), is_trapping=False)
    chances = dict(zip(oracles.state_numbers(modes.rates > 0.5), modes.chances, strict=True))
    assert chances[1] > chances[2] > chances[4] > chances[0] > 0
    assert 0 < modes.rates.min() < modes.rates.max() < 1


def test_a_model_with_one_mode_or_a_wandering_hidden_layer_gets_no_jumps():
    seen = np.random.default_rng(0).integers(2, size=(50, 40))
    weak, rough = (oracles.random_rbm(60, 40, scale=x)._in_bits() for x in (0.01, 2.0))
    assert find_modes(weak, seen, is_trapping=True) is None
    assert find_modes(rough, seen, is_trapping=False) is None
