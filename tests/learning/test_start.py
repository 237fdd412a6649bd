"""Hidden units of `init` that are copies of one another."""

import numpy as np
import pytest

import distributed_mt as dmt
from tests import oracles

ROWS = oracles.prototype_rows(200)
ZEROS = dmt.RBM(np.zeros((20, 6)), np.zeros(20), np.zeros(6))


def n_distinct(model):
    return len(np.unique(model.weights.T, axis=0))


@pytest.mark.parametrize("tempering", ["trajectory", "temperature"])
def test_copies_are_set_apart_and_learn_as_much_as_a_random_start(tempering):
    options = {"tempering": tempering, "epochs": 20, "batch_size": 20, "learning_rate": 0.5}
    model, usual = (dmt.train(ROWS, n_hidden=6, init=x, **options).model for x in (ZEROS, None))
    assert n_distinct(model) == 6
    assert dmt.log_likelihood(model, ROWS).value > dmt.log_likelihood(usual, ROWS).value - 1


def test_a_run_with_a_spelled_out_ladder_keeps_them_and_is_warned():
    with pytest.warns(dmt.ReliabilityWarning, match="5 hidden units of init are copies"):
        run = dmt.train(ROWS, init=ZEROS, epochs=1, batch_size=200, betas=[1, 0.9])
    assert n_distinct(run.model) == 1
