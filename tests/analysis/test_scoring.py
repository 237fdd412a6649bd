"""Rows' scores and hidden inputs."""

import numpy as np
import pytest

import distributed_mt as dmt
from tests import quadrature


def test_each_record_is_scored_under_its_name(family, alignment):
    table = dmt.analysis.score(family, alignment)
    assert table["name"].to_pylist() == list(dmt.read_data(alignment).names)
    np.testing.assert_allclose(table["score"], -family.free_energy(["AC-DE", "ACEDE", "CCE-A"]))


@pytest.mark.parametrize("visible", quadrature.VISIBLE)
def test_scores_and_inputs_follow_the_energy(visible):
    model = quadrature.small_rbm(visible, "binary")
    solution = quadrature.solved(model)
    rows, weights = solution.states[:9], model.weights
    if visible == "categorical":
        weights = (weights - weights.mean(axis=1, keepdims=True)).reshape(-1, 3)
    scores, inputs = dmt.analysis.score(model, rows), dmt.analysis.hidden_inputs(model, rows)
    np.testing.assert_allclose(scores["score"], -solution.free_energies[:9], rtol=1e-5)
    np.testing.assert_allclose(inputs, solution.features[:9] @ weights, rtol=1e-5)
