"""`TemperedRBM`."""

# scikit-learn's name for the data is X, and its metadata routing relies on that.
# ruff: noqa: N803

from __future__ import annotations

import numbers
import warnings
from dataclasses import replace
from types import ModuleType
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import DataConversionWarning
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from .. import checks
from ..api.training import train
from ..data import Data, row_chunks
from ..data.readers import as_data
from ..errors import InputError
from ..kernels import philox
from ..kernels.jit import Array
from ..layers import Layer, Parameters
from ..learning.start import starting_model
from ..models.rbm import RBM
from ..runtime.placement import Placement
from ..settings.options.training import TrainOptions
from ..settings.training import TrainSettings, require_resolvable, resolve_training
from .pseudo_likelihood import pseudo_likelihoods
from .stream import Stream

_TRAINING_OPTIONS = (
    "method", "n_chains", "n_temperatures", "beta_min", "reference", "n_sweeps", "n_exchanges",
    "momentum", "weight_decay", "l1", "l1_squared", "visible", "hidden",
)  # fmt: skip
_VISIBLE_KINDS = ("binary", "gaussian")
_ROUNDING = 1e-6
"""How far outside [0, 1] a scaler's rounding may leave a value."""


class TemperedRBM(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """An RBM trained with tempering, with the interface of `BernoulliRBM`.

    For binary visible units, values in [0, 1] are probabilities, and any others are clipped with a
    `DataConversionWarning`. Gaussian ones take real values as they are, in any units.

    Args:
        n_components: Hidden units.
        learning_rate: In `fit` it falls linearly from this towards 0. `partial_fit` keeps it.
            None takes the default of `train`.
        batch_size: Rows per update.
        n_iter: Passes over the data in `fit`.
        verbose: Whether `fit` shows progress.
        random_state: A whole number is the `seed` of `train`. A `RandomState` or None draws one.
        visible: "binary", which None stands for, or "gaussian".
        hidden: "binary", which None stands for, "gaussian", "relu" or "drelu".
        method, n_chains, n_temperatures, beta_min, reference, n_sweeps, n_exchanges, momentum,
            weight_decay, l1, l1_squared, cluster, n_workers: As in `train`, whose default None
            stands for.

    Attributes:
        model_: The fitted `RBM`, for `sample`, `log_likelihood` and `save`.
        n_features_in_: The number of visible units.
        feature_names_in_: Their names, if the data had any.
    """

    _stream: Stream
    # An estimator that the first release pickled has none of its own.
    visible: str | None = None
    hidden: str | None = None
    l1_squared: float | None = None

    def __init__(
        self,
        n_components: int = 256,
        *,
        learning_rate: float | None = 0.1,
        batch_size: int = 10,
        n_iter: int = 10,
        verbose: int = 0,
        random_state: int | np.random.RandomState | None = None,
        visible: str | None = None,
        hidden: str | None = None,
        method: str | None = None,
        n_chains: int | None = None,
        n_temperatures: int | None = None,
        beta_min: float | None = None,
        reference: str | None = None,
        n_sweeps: int | None = None,
        n_exchanges: int | None = None,
        momentum: float | None = None,
        weight_decay: float | None = None,
        l1: float | None = None,
        l1_squared: float | None = None,
        cluster: str | None = None,
        n_workers: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.n_iter = n_iter
        self.verbose = verbose
        self.random_state = random_state
        self.visible = visible
        self.hidden = hidden
        self.method = method
        self.n_chains = n_chains
        self.n_temperatures = n_temperatures
        self.beta_min = beta_min
        self.reference = reference
        self.n_sweeps = n_sweeps
        self.n_exchanges = n_exchanges
        self.momentum = momentum
        self.weight_decay = weight_decay
        self.l1 = l1
        self.l1_squared = l1_squared
        self.cluster = cluster
        self.n_workers = n_workers

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Train a new model on `X`, (rows, features). `y` is ignored."""
        n_hidden = checks.whole_number("n_components", self.n_components)
        epochs = checks.whole_number("n_iter", self.n_iter, least=0)
        options = self._checked_options()
        if self.__sklearn_is_fitted__():
            del self._stream  # a failure must not leave it beside new feature names
        rows = self._rows(X, reset=True)
        data = _as_data(rows, self._visible_kind, sample_weight)
        self._begin(rows)
        if epochs:
            model = train(
                data, n_hidden=n_hidden, epochs=epochs, learning_rate=self.learning_rate,
                seed=self._seed, cluster=self.cluster, n_workers=self.n_workers,
                progress=options.progress, **self._given(),
            ).model  # fmt: skip
        else:
            settings = _settings(options, data, self._seed)
            model = starting_model(data, settings, None)
        self._stream = Stream.fitted_to(data, self._named(model))
        return self

    def partial_fit(
        self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Make one pass over `X` in minibatches, at a constant rate and always in this process.

        The chains and the momentum carry on from the last call. After `fit`, the model carries on,
        and the chains start from `X`. Weights compare rows within one call.
        """
        checks.whole_number("n_components", self.n_components)
        options, fitted = self._checked_options(), self.__sklearn_is_fitted__()
        if fitted:
            self._require_same_units()
        rows = self._rows(X, reset=not fitted)
        data = _as_data(rows, self._visible_kind, sample_weight)
        if not fitted:
            self._begin(rows)
        # `fit` may have used the seed's own numbers.
        seed = philox.derived_seed(self._seed, philox.STREAMING)
        settings = replace(_settings(options, data, seed), epochs=1)
        if fitted:
            stream = self._stream
        else:
            stream = Stream.starting_at(data, settings)
            stream = replace(stream, model=self._named(stream.model))
        threads = self.n_workers if self.cluster is None else None
        self._stream = stream.after(data, settings, Placement(n_workers=threads))
        return self

    def transform(self, X: ArrayLike) -> Array:
        """The hidden units' means given v, which for binary ones are p(h = 1 | v).

        The result is (rows, n_components), float32 for float32 and otherwise float64.
        """
        model, rows = self.model_, self._rows(X)
        if not model._is_dense:
            fields = rows @ model.weights.astype(rows.dtype, copy=False)
            fields += model.hidden_bias
            return expit(fields, out=fields)
        form, weights = model._in_bits(), model.weights.astype(np.float64)
        means = np.empty((rows.shape[0], model.n_hidden), rows.dtype)
        for part in row_chunks(len(means), max(weights.shape)):
            inputs = rows[part] @ weights  # in float32, the columns' means would swamp the rest
            means[part] = form.hidden_layer.conditional_mean(inputs, form.hidden_parameters)
        return means

    def score_samples(self, X: ArrayLike) -> Array:
        """(rows,): the pseudo-likelihood Σ_i log p(v_i | the others), which is no likelihood.

        It is what `BernoulliRBM` estimates from one random feature. Here it has every term up to 64
        features, and is estimated from 64 beyond that. The same row always gets the same score.
        For Gaussian visible units, the terms are log densities in the units of `X`.
        """
        return pseudo_likelihoods(self.model_, self._rows(X), self._stream.moments)

    def score(self, X: ArrayLike, y: object = None) -> float:
        """The mean of `score_samples`, which lets a search run without labels."""
        return float(self.score_samples(X).mean())

    def gibbs(self, v: ArrayLike) -> Array:
        """One Gibbs step from `v`, (rows, features) or one row.

        The result has the same shape. It holds booleans, or floats for Gaussian visible units.
        """
        model = self.model_
        if np.ndim(v) == 1:
            return self.gibbs(np.reshape(v, (1, -1)))[0]
        with warnings.catch_warnings():  # its own result comes back without names
            warnings.filterwarnings("ignore", "X does not have valid feature names")
            rows = self._rows(v)
        weights, below, above = model.weights.astype(np.float64), model.coding, model.hidden_layer
        hidden = self._drawn(above, rows @ weights, model._parameters_of("hidden"))
        visible = self._drawn(below, hidden @ weights.T, model._parameters_of("visible"))
        return visible.astype(rows.dtype if below.is_continuous else np.bool_)

    @property
    def model_(self) -> RBM:
        """The fitted model."""
        check_is_fitted(self)
        return self._stream.model

    @property
    def components_(self) -> Array:
        """(n_components, features), read-only: the transpose of `model_.weights`."""
        return self._exported(self.model_.weights.T)

    @property
    def intercept_hidden_(self) -> Array:
        """(n_components,), read-only."""
        return self._exported(self.model_.hidden_bias)

    @property
    def intercept_visible_(self) -> Array:
        """(features,), read-only."""
        return self._exported(self.model_.visible_bias)

    @property
    def _n_features_out(self) -> int:
        return self.model_.n_hidden

    @property
    def _visible_kind(self) -> str:
        return "binary" if self.visible is None else self.visible

    def __sklearn_is_fitted__(self) -> bool:
        return "_stream" in vars(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _rows(self, X: ArrayLike, *, reset: bool = False) -> Any:
        kinds = (np.float64, np.float32)
        rows = validate_data(self, X, reset=reset, accept_sparse="csr", dtype=kinds)
        visible = self._visible_kind if reset else self.model_.visible
        return _clipped(rows) if visible == "binary" else rows

    def _begin(self, rows: Any) -> None:
        self._dtype = rows.dtype
        self.random_state_ = check_random_state(self.random_state)
        given = isinstance(self.random_state, numbers.Integral)
        self._seed = checks.seed(self.random_state if given else self.random_state_.randint(2**31))

    def _given(self) -> dict[str, Any]:
        """The parameters that go to `train` under their own names, less those left at None."""
        values = {name: getattr(self, name) for name in _TRAINING_OPTIONS}
        given = {name: value for name, value in values.items() if value is not None}
        batch_size = checks.whole_number("batch_size", self.batch_size)
        # A stream has no fixed data for a trajectory to be checked against.
        return {"batch_size": batch_size, "tempering": "temperature", **given}

    def _checked_options(self) -> TrainOptions:
        """The parameters as options of `train`. Raises before a fitted model is touched."""
        checks.choice("visible", self._visible_kind, _VISIBLE_KINDS)
        is_level = isinstance(self.verbose, numbers.Integral)
        options = TrainOptions(
            n_hidden=self.n_components, learning_rate=self.learning_rate, cluster=self.cluster,
            n_workers=self.n_workers, **self._given(),
            progress=bool(self.verbose) if is_level else checks.switch("verbose", self.verbose),
        )  # fmt: skip
        require_resolvable(options)
        if not isinstance(self.random_state, np.random.RandomState | ModuleType | None):
            checks.whole_number("random_state", self.random_state, least=0, most=2**32 - 1)
        return options

    def _named(self, model: RBM) -> RBM:
        return replace(model, columns=getattr(self, "feature_names_in_", None))

    def _require_same_units(self) -> None:
        model = self.model_
        for name, given, own, side in (
            ("n_components", self.n_components, model.n_hidden, "hidden"),
            ("hidden", self.hidden or "binary", model.hidden, "hidden"),
            ("visible", self._visible_kind, model.visible, "visible"),
        ):
            if given != own:
                raise InputError(
                    f"{name}={getattr(self, name)!r}, but the model has {own} {side} units; "
                    "set it back, or call fit to start again"
                )

    def _drawn(self, layer: Layer, inputs: Array, parameters: Parameters) -> Array:
        noise = self.random_state_.uniform(size=(*inputs.shape, layer.n_uniforms))
        return layer.draw(inputs, parameters, noise)

    def _exported(self, parameters: Array) -> Array:
        copy = parameters.astype(self._dtype)
        copy.flags.writeable = False  # a change would not reach the model
        return copy


def _settings(options: TrainOptions, data: Data, seed: int) -> TrainSettings:
    """The settings for a full minibatch, so that they do not vary with the rows of one call."""
    assert options.batch_size is not None
    return replace(resolve_training(options, options.batch_size, data.coding), seed=seed)


def _as_data(rows: Any, visible: str, sample_weight: ArrayLike | None) -> Data:
    data = as_data(rows, name="X", visible=visible)
    if sample_weight is None:
        return data
    return data.with_weights(_check_sample_weight(sample_weight, rows, ensure_non_negative=True))


def _clipped(rows: Any) -> Any:
    """`rows` with every value in [0, 1]. The caller's are left as they are."""
    if sparse.issparse(rows) and not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    values = rows.data if sparse.issparse(rows) else rows
    lowest, highest = (values.min(), values.max()) if values.size else (0, 0)
    if lowest >= 0 and highest <= 1:
        return rows
    if lowest < -_ROUNDING or highest > 1 + _ROUNDING:
        warnings.warn(
            f"X has values from {lowest:g} to {highest:g}, and those outside [0, 1] were clipped; "
            "pass visible='gaussian' to model real values, or put MinMaxScaler(clip=True) or "
            "Binarizer(threshold=...) before TemperedRBM",
            DataConversionWarning,
            stacklevel=4,
        )
    if not sparse.issparse(rows):
        return np.clip(rows, 0, 1)
    return sparse.csr_array((np.clip(values, 0, 1), rows.indices, rows.indptr), rows.shape)
