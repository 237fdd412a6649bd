"""A model from scikit-learn's own RBM."""

from __future__ import annotations

from sklearn.neural_network import BernoulliRBM

from ..errors import InputError
from ..models.rbm import RBM


def from_bernoulli_rbm(estimator: BernoulliRBM) -> RBM:
    """A copy of a fitted `BernoulliRBM`'s model, with its feature names as `columns`."""
    if not isinstance(estimator, BernoulliRBM):
        raise InputError(
            f"estimator is a {type(estimator).__name__}; give a fitted BernoulliRBM, which in a "
            "Pipeline is pipeline[name]. A TemperedRBM has its model in model_"
        )
    if not hasattr(estimator, "components_"):
        raise InputError("this BernoulliRBM is not fitted; call its fit first")
    return RBM(
        estimator.components_.T,
        estimator.intercept_visible_,
        estimator.intercept_hidden_,
        columns=getattr(estimator, "feature_names_in_", None),
    )
