"""The settings of a training run, and how they follow from the options and the data."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from ..errors import InputError
from ..layers import Layer, layer_of
from .chains import ChainSettings, allows_trajectory, resolve_chains, resolve_on_trajectory
from .options.training import (
    BITS_AT_DEFAULT_RATE,
    DEFAULT_AVERAGE,
    DEFAULT_BATCH_SIZE,
    DEFAULT_BETA_MIN,
    DEFAULT_EPOCHS,
    DEFAULT_HIDDEN,
    DEFAULT_OPTIMISER,
    DEFAULT_RATES,
    DEFAULT_SCHEDULE,
    DEFAULT_WEIGHINGS,
    MAX_REAL_EPOCHS,
    MAX_TRAJECTORY_BATCH_SIZE,
    REAL_UPDATES,
    TRAJECTORY_UPDATES,
    LearningOptions,
    TrainOptions,
)
from .presets import with_preset

MAX_SMALL_LAYER_BITS = 16
"""With a layer this small, temperatures reach every mode and an exact likelihood is cheap."""

_MAX_SMALL_EPOCH = 2e9  # rows × weights: a second or so
_MAX_SMALL_MODEL = 2e6  # weights: likewise for a rung, which costs as much however few the rows
_FALL = 0.85  # at 5,300 bits of aligned proteins, steps twice as long as this gives lose modes
_RATE_TIMES_VARIANCE, _MIN_VARIANCE = 3.0, 2.0
_COLUMNS_AT_DEFAULT_RATE = 16  # of real values
_CONTINUOUS_HIDDEN_SHARE, _PLAIN_DENSE_SHARE = 1 / 3, 0.25  # of the rate that bits would get


@dataclass(frozen=True, kw_only=True)
class TrainSettings(LearningOptions, ChainSettings):
    """The resolved settings of a training run.

    It inherits every option. Those that are repeated here lose their default and their None.

    Attributes:
        finds_beta_min: Whether tuning moves the hot end of the ladder.
    """

    n_hidden: int = field()
    visible: str = field()
    hidden: str = field()
    epochs: int = field()
    l1_squared: float = field()
    alphabet: tuple[str, ...] | None = field()
    batch_size: int = field()
    optimiser: str = field()
    learning_rate: float = field()
    schedule: str = field()
    average: float = field()
    finds_beta_min: bool

    def steps_per_epoch(self, n_rows: int) -> int:
        """The number of minibatches, of which the last may be short."""
        return -(-n_rows // self.batch_size)

    def l1_in(self, epoch: int) -> float:
        """The L1 penalty of an epoch: none for the first fifth of them, and all from half way.

        Under the whole penalty, weights that start small would never leave zero.
        """
        return self.l1 * min(1.0, max(0.0, ((epoch + 1) / self.epochs - 0.2) / 0.3))

    def rate_in(self, epoch: int) -> float:
        """The learning rate of an epoch counted from 0. The paper's falls linearly."""
        return self.learning_rate * (1 if self.schedule == "constant" else 1 - epoch / self.epochs)

    def averages_in(self, epoch: int) -> bool:
        """Whether an epoch is among the last, whose parameters are averaged."""
        return epoch >= self.epochs - round(self.average * self.epochs)


def resolve_training(
    options: TrainOptions,
    n_rows: int,
    coding: Layer,
    *,
    init_hidden: Layer | None = None,
    is_clustered: Callable[[], bool] = bool,
    variance: Callable[[], float] = lambda: math.inf,
) -> TrainSettings:
    """Refuse options that contradict each other, and fill in those that were left out.

    Args:
        options: An option is None if it was left out. Those not named below are copied.
        n_rows, coding: The size and the units of the data, which a default may depend on.
        init_hidden: The hidden units of the model to start from, if there is one.
        is_clustered: Tells whether the data has well-separated clusters, if that matters.
        variance: Likewise gives the sum of the variances of its bits.
    """
    _require_consistent(options, init_hidden)
    options = with_preset(options, n_rows, coding, init_hidden)
    hidden = options.hidden or (init_hidden.kind if init_hidden else "binary")
    epochs = options.epochs or _default_epochs(n_rows, coding)
    options = replace(options, hidden=hidden, epochs=epochs)
    is_dense = coding.is_continuous or hidden != "binary"
    if options.method in ("tt", "fpcd") and is_dense:
        raise InputError(f"method={options.method!r} is only for discrete units; use method='mtw'")
    chains = resolve_chains(
        options, default_beta_min=DEFAULT_BETA_MIN, default_weighings=DEFAULT_WEIGHINGS
    )
    n_hidden = options.n_hidden or (init_hidden.n_units if init_hidden else DEFAULT_HIDDEN)
    batch_size, optimiser, average = DEFAULT_BATCH_SIZE, DEFAULT_OPTIMISER, DEFAULT_AVERAGE
    # With more units, a rare cluster is further from the rest. Its weight is then stiffer, and one
    # stray chain in it is more noise, so wide data gets shorter steps and more chains.
    width = coding.n_bits / BITS_AT_DEFAULT_RATE
    if _is_on_trajectory(options, n_rows, coding, n_hidden, is_clustered):
        n_updates = REAL_UPDATES if coding.is_continuous else TRAJECTORY_UPDATES
        batch_size = n_rows * epochs // n_updates
        batch_size = min(MAX_TRAJECTORY_BATCH_SIZE, max(DEFAULT_BATCH_SIZE, batch_size))
        more_ladders = min(2.0, max(1.0, math.sqrt(width)))
        chains = resolve_on_trajectory(options, 2, round(more_ladders * batch_size))
        optimiser, average = "preconditioned", 0.0
    elif is_dense:
        optimiser = "preconditioned"
    batch_size, optimiser = options.batch_size or batch_size, options.optimiser or optimiser
    rate = options.learning_rate or DEFAULT_RATES[optimiser]
    if options.learning_rate is None:
        if optimiser == "preconditioned":
            n_terms = min(batch_size, chains.n_ladders) if chains.is_on_trajectory else batch_size
            rate = _preconditioned_rate(coding, variance(), n_terms)
        elif is_dense:
            rate *= _PLAIN_DENSE_SHARE
        rate = float(f"{rate * (1 if hidden == 'binary' else _CONTINUOUS_HIDDEN_SHARE):.2g}")
    fast_rate = options.fast_learning_rate
    if options.method == "fpcd" and fast_rate is None:
        fast_rate = rate if optimiser == "sgd" else DEFAULT_RATES["sgd"]
    if options.method == "cd" and options.n_chains is None:
        chains = replace(chains, n_chains=min(batch_size, n_rows))
    unresolved = TrainSettings(
        **chains.arguments(),
        **options.values_of(LearningOptions),
        finds_beta_min=chains.is_tuned and options.beta_min is None,
    )
    return replace(
        unresolved,
        n_hidden=n_hidden,
        l1_squared=options.l1_squared or 0.0,
        reweight=options.reweight or None,
        visible=coding.visible,
        alphabet=coding.alphabet,
        batch_size=batch_size,
        optimiser=optimiser,
        learning_rate=rate,
        fast_learning_rate=fast_rate,
        schedule=options.schedule or DEFAULT_SCHEDULE,
        average=average if options.average is None else options.average,
    )


def _default_epochs(n_rows: int, coding: Layer) -> int:
    """Real values take more updates, since their noise shrinks only as the weights explain it."""
    needed = REAL_UPDATES * DEFAULT_BATCH_SIZE // n_rows if coding.is_continuous else 0
    return min(MAX_REAL_EPOCHS, max(DEFAULT_EPOCHS, needed))


def _preconditioned_rate(coding: Layer, variance: float, n_terms: int) -> float:
    """The default, where the gradient's noisier term is a mean of `n_terms`.

    No direction varies more than all the bits together, so sparse data bears long steps.
    """
    rate, width = DEFAULT_RATES["preconditioned"], coding.n_bits / BITS_AT_DEFAULT_RATE
    if coding.is_continuous:
        rate /= math.sqrt(max(1.0, coding.n_units / _COLUMNS_AT_DEFAULT_RATE))
    else:
        rate /= max(1 / 3, math.sqrt(width), width**_FALL)
        rate = max(rate, _RATE_TIMES_VARIANCE / max(variance, _MIN_VARIANCE))
    return rate * math.sqrt(min(1.0, n_terms / DEFAULT_BATCH_SIZE))


def _is_on_trajectory(
    options: TrainOptions,
    n_rows: int,
    coding: Layer,
    n_hidden: int,
    is_clustered: Callable[[], bool],
) -> bool:
    """By default yes, unless the model is small, or the job is large and needs no tempering.

    `keep_best` needs the likelihood, which at that size only the trajectory gives.

    Steps that are not preconditioned make a reservoir lose modes, so they get temperatures too.
    """
    if options.tempering is not None or not allows_trajectory(options):
        return options.tempering == "trajectory"
    if options.optimiser not in (None, "preconditioned") or not options.centred:
        return False
    if options.n_exchanges == 0:
        return False
    if coding.is_continuous or options.hidden != "binary":
        return True
    if min(n_hidden, coding.n_units * math.log2(len(coding.values))) <= MAX_SMALL_LAYER_BITS:
        return False
    n_weights = coding.n_bits * n_hidden
    is_small = n_weights <= _MAX_SMALL_MODEL and n_rows * n_weights <= _MAX_SMALL_EPOCH
    return is_small or options.keep_best or is_clustered()


def require_resolvable(options: TrainOptions, *, init_hidden: Layer | None = None) -> None:
    """Raise whatever `resolve_training` would for any data, without waiting to read it."""
    resolve_training(options, 1, layer_of("categorical", 1, "AC"), init_hidden=init_hidden)


def _require_consistent(options: TrainOptions, init_hidden: Layer | None) -> None:
    if options.keep_best and options.validation is None:
        raise InputError("keep_best=True needs rows to judge by; give validation too")
    if options.tempering == "trajectory" and options.n_exchanges == 0:
        raise InputError(
            "tempering='trajectory' lays its rungs by the exchanges that are rejected, and "
            "n_exchanges=0 attempts none; leave one of the two out"
        )
    if options.fast_learning_rate is not None and options.method != "fpcd":
        raise InputError("fast_learning_rate applies only to method='fpcd'; leave it out")
    if init_hidden is None:
        return
    for name, own in (("n_hidden", init_hidden.n_units), ("hidden", init_hidden.kind)):
        if (given := getattr(options, name)) not in (None, own):
            raise InputError(f"{name}={given!r}, but init has {own} hidden units; leave {name} out")
