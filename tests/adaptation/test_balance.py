import numpy as np

from distributed_mt.adaptation.balance import balanced, heavy_only
from distributed_mt.adaptation.melting import Melting
from distributed_mt.models.reference import Reference
from tests import oracles

MODEL = oracles.planted_rbm(200, [0.5, 0.3, 0.2], np.array([3.6, 3.0, 2.4]))
CODES = np.eye(3, dtype=np.uint8)
UNIFORM = Reference.uniform(MODEL.coding, 3)


def spread(reference, beta=0.35):
    fields = beta * (CODES @ MODEL.weights.T + MODEL.visible_bias) + (1 - beta) * reference.visible
    return np.ptp(beta * CODES @ MODEL.hidden_bias + np.logaddexp(0, fields).sum(axis=1))


def test_modes_of_unequal_sharpness_come_to_weigh_alike():
    melting = Melting(None, 0.35, CODES.repeat([60, 30, 10], axis=0))
    assert spread(UNIFORM) > 8
    assert spread(balanced(UNIFORM, MODEL._in_bits(), melting)) < 0.5


def test_nothing_is_tilted_where_no_chain_was_trapped():
    assert balanced(UNIFORM, MODEL._in_bits(), Melting(None, None, CODES)) is UNIFORM


def test_states_of_no_weight_are_left_out():
    melting = Melting(None, 0.35, np.vstack([CODES, [0, 0, 0]]))
    np.testing.assert_array_equal(heavy_only(melting, MODEL._in_bits()).hidden_states, CODES)
