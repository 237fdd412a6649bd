"""The options of `train`, `train_dbn` and `similarity_weights`."""

# ruff: noqa: RUF009 (`option` and `same_as` return a dataclass field)

from __future__ import annotations

import numbers
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ... import checks
from ...errors import InputError
from .chains import DEFAULT_CHAINS, DEFAULT_TEMPERATURES, TRAINING_METHODS, ChainOptions
from .common import OutputOptions, PlacementOptions, ProgressOptions, SeedOptions, ThreadOptions
from .declaring import Options, checked_when_read, one_of, option, real, same_as, whole

if TYPE_CHECKING:
    import os

PRESETS = ("protein",)
DEFAULT_HIDDEN, DEFAULT_EPOCHS = 100, 50
DEFAULT_BATCH_SIZE = 100
DEFAULT_OPTIMISER = "sgd"
DEFAULT_RATES = {"adam": 0.01, "sgd": 0.2, "preconditioned": 0.2}
"""Each optimiser, with its default learning rate."""
BITS_AT_DEFAULT_RATE = 800
TRAJECTORY_UPDATES, MAX_TRAJECTORY_BATCH_SIZE = 2000, 400
"""On the trajectory, batches grow beyond the default for as long as a run has this many updates."""
REAL_UPDATES, MAX_REAL_EPOCHS = 6000, 600
"""Real values get more epochs than the default, up to this many, to reach that many updates."""
DEFAULT_SCHEDULE = "linear"
DEFAULT_AVERAGE = 0.25
DEFAULT_BETA_MIN = 0.95
DEFAULT_WEIGHINGS = 3  # they steady a single step, which is of no use in sampling
DEFAULT_TRANSITION_LENGTH, DEFAULT_TRANSITION_BETA_MIN = 10, 0.9


def _identity(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not 0 < float(value) <= 1:
        raise InputError(
            f"{name}={value!r} is not valid; give the share of values that two similar rows have "
            f"in common, above 0 and up to 1, such as {name}=0.8"
        )
    return float(value)


def _identity_or_zero(name: str, value: Any) -> float:
    return 0.0 if isinstance(value, numbers.Real) and value == 0 else _identity(name, value)


def _hidden_kind(name: str, value: Any) -> str:
    from ...layers import HIDDEN_KINDS  # it loads NumPy, which --help can do without

    return checks.choice(name, value, HIDDEN_KINDS)


def _alphabet(name: str, value: Any) -> Any:
    if not isinstance(value, Iterable):
        raise InputError(f"{name}={value!r} is not valid; give a list of symbols, or 'ACGT'")
    return value if isinstance(value, str | Sequence) else _as_list(value) or value


def _layer_sizes(name: str, value: Any) -> list[Any]:
    if not (sizes := _as_list(value)):
        raise InputError(
            f"{name}={value!r:.80} is not valid; give the size of each layer, as in "
            f"{name}=[500, 500]"
        )
    return sizes


def _as_list(items: Any) -> list[Any]:
    """The items of a sequence or an array. Anything else has none."""
    items = items.tolist() if hasattr(items, "tolist") else items
    is_list = isinstance(items, Iterable) and not isinstance(items, str | Mapping)
    return list(items) if is_list else []


@dataclass(frozen=True, kw_only=True)
class TrainingChainOptions(ChainOptions):
    """The options of the chains, with the defaults and the methods that training has."""

    method: str = option(
        "mtw", one_of(TRAINING_METHODS),
        '"mtw", "mt" or "pt", which exchange; "tt" for tempered transitions; or "pcd", "fpcd" '
        '(with fast weights) or "cd", which do not temper',
    )  # fmt: skip
    tempering: str | None = same_as(
        ChainOptions, "tempering",
        when_left_out='"trajectory", but for a layer of up to 16 units, large data without '
        'clusters or `keep_best`, or steps that are not both centred and preconditioned',
    )  # fmt: skip
    n_chains: int | None = same_as(
        ChainOptions, "n_chains",
        when_left_out=f'about {DEFAULT_CHAINS}; two to four for each row of a default minibatch on '
        'the trajectory, and one for each row of a minibatch for "cd"',
    )  # fmt: skip
    n_temperatures: int | None = same_as(
        ChainOptions, "n_temperatures",
        help='The length of a ladder, which must divide `n_chains`. For "tt" it is the length of '
        "a transition, which may be any",
        when_left_out=f"tuned, or else the divisor nearest to {DEFAULT_TEMPERATURES}; "
        f'{DEFAULT_TRANSITION_LENGTH} for "tt"',
    )  # fmt: skip
    beta_min: float | None = same_as(
        ChainOptions, "beta_min",
        when_left_out=f"tuned to where Gibbs sampling mixes, or else {DEFAULT_BETA_MIN}; "
        f'{DEFAULT_TRANSITION_BETA_MIN} for "tt"',
    )  # fmt: skip
    reference: str | None = same_as(
        ChainOptions, "reference",
        help='The distribution at beta = 0: "uniform", or "fitted" to the data',
        when_left_out='"uniform" if `beta_min` or `betas` is given, else "fitted"',
    )  # fmt: skip
    tune: bool | None = same_as(
        ChainOptions, "tune",
        help="Whether the ladder follows the model, in whatever was not given. Without tuning, "
        "the betas are evenly spaced",
    )  # fmt: skip
    n_sweeps: int = same_as(ChainOptions, "n_sweeps", help="Gibbs sweeps per step: the k of CD-k")
    n_weighings: int | None = same_as(
        ChainOptions, "n_weighings",
        when_left_out=f"{DEFAULT_WEIGHINGS} on a tuned ladder, or else 1 as in the paper",
    )  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class LearningOptions(Options):
    """The model and its updates. `TrainSettings` inherits every one. None means "left out"."""

    preset: str | None = option(
        None, one_of(PRESETS),
        '"protein", which fills in the options that are left out with values for an alignment',
    )  # fmt: skip
    n_hidden: int | None = option(
        None, whole(), "Hidden units", when_left_out=f"those of `init`, or {DEFAULT_HIDDEN}"
    )
    visible: str | None = option(
        None, checks.text,
        'The kind of visible unit: "binary", "spin", "categorical", or "gaussian" for real values',
        when_left_out="that of `init`, or else one of the first three, inferred",
    )  # fmt: skip
    hidden: str | None = option(
        None, _hidden_kind,
        'The kind of hidden unit: "binary", "gaussian", "relu" or "drelu"',
        when_left_out='that of `init`, or "binary"',
    )  # fmt: skip
    alphabet: Sequence[str] | None = option(
        None, _alphabet, "The symbols of categorical units",
        when_left_out="those of `init`, or else inferred", metavar="SYMBOLS",
        flag_help="The symbols of categorical units, as ACGT or low,mid,high (default: inferred).",
    )  # fmt: skip
    epochs: int | None = option(
        None, whole(), "Passes over the data",
        when_left_out=f"{DEFAULT_EPOCHS}, or up to {MAX_REAL_EPOCHS} for few rows of real values",
    )  # fmt: skip
    batch_size: int | None = option(
        None, whole(), "Rows per update",
        when_left_out=f"{DEFAULT_BATCH_SIZE}, or up to {MAX_TRAJECTORY_BATCH_SIZE} in a long run "
        "on the trajectory",
    )  # fmt: skip
    optimiser: str | None = option(
        None, one_of(DEFAULT_RATES), " or ".join(f'"{name}"' for name in DEFAULT_RATES),
        when_left_out='"preconditioned" on the trajectory or with continuous units, and else '
        f'"{DEFAULT_OPTIMISER}"',
    )  # fmt: skip
    learning_rate: float | None = option(
        None, real(positive=True), "The learning rate of the first epoch",
        when_left_out=", ".join(f'{rate} for "{name}"' for name, rate in DEFAULT_RATES.items())
        + f" at {BITS_AT_DEFAULT_RATE} visible bits, and less with more or with continuous units",
    )  # fmt: skip
    fast_learning_rate: float | None = option(
        None, real(positive=True), 'For "fpcd": the constant rate of the fast weights',
        when_left_out=f'`learning_rate` with "sgd", or else {DEFAULT_RATES["sgd"]}',
    )  # fmt: skip
    schedule: str | None = option(
        None, one_of(("linear", "constant")),
        '"linear", for a learning rate that falls towards 0, or "constant"',
        when_left_out=DEFAULT_SCHEDULE,
    )  # fmt: skip
    centred: bool = option(
        True, checks.switch,
        "Whether the gradient measures the units from their means. The paper's does not",
    )  # fmt: skip
    average: float | None = option(
        None, real(below=1), "The last share of the epochs, over which the parameters are averaged",
        when_left_out=f"{DEFAULT_AVERAGE}, or 0 on the trajectory",
    )  # fmt: skip
    momentum: float = option(
        0.0, real(below=1),
        "The share of the last step's direction that is added to the gradient. It is Adam's beta1",
    )  # fmt: skip
    weight_decay: float = option(0.0, real(), "The L2 penalty on the weights")
    l1: float = option(0.0, real(), "The L1 penalty on the weights")
    l1_squared: float | None = option(
        None, real(),
        "The L1² penalty, which makes each hidden unit's weights sparse under any optimiser",
        when_left_out=0,
    )  # fmt: skip
    reweight: float | None = option(
        None, _identity_or_zero,
        "Divide each row's weight by the number of rows that share at least this much of its "
        "values, such as 0.8. With 0, rows are not reweighted",
    )  # fmt: skip
    keep_best: bool = option(
        False, checks.switch,
        "Whether the result is the epoch that does best on `validation`, and not the last",
    )  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class TrainingInputs(Options):
    """Rows, a model and a function, which are not settings. `train` gives their exact types."""

    row_weights: Any = option(
        None, checked_when_read,
        "How much each row counts: (rows,), a .npy file, or text with a number on each line. "
        "Zeros leave rows out",
    )  # fmt: skip
    validation: Any = option(None, checked_when_read, "Rows that are only scored, after each epoch")
    callback: Any = option(
        None, checks.optional_function,
        "Gets an `Epoch` after each one. It may raise StopIteration to end the run", has_flag=False,
    )  # fmt: skip
    init: Any = option(
        None, checked_when_read, "A model to start from, or its file or run folder", metavar="MODEL"
    )


@dataclass(frozen=True, kw_only=True)
class TrainOptions(
    ProgressOptions, OutputOptions, PlacementOptions, TrainingInputs, LearningOptions,
    TrainingChainOptions,
):  # fmt: skip
    """The options of `train`."""


@dataclass(frozen=True, kw_only=True)
class StackOptions(ProgressOptions, SeedOptions):
    """The options of `train_dbn` that belong to the whole stack."""

    n_hidden: Sequence[int] = option(
        (100, 100), _layer_sizes, "The hidden units of each layer, from the data upwards"
    )
    layer_options: Sequence[Mapping[str, Any]] | None = option(
        None, lambda _, value: _as_list(value),
        "For each layer, options of `train` that replace the common ones",
    )  # fmt: skip
    visible: str | None = same_as(TrainOptions, "visible")
    alphabet: Sequence[str] | None = same_as(TrainOptions, "alphabet")
    row_weights: Any = same_as(TrainOptions, "row_weights")
    reweight: float | None = same_as(TrainOptions, "reweight")
    validation: Any = same_as(TrainOptions, "validation")
    seed: int | None = same_as(
        TrainOptions, "seed", help="The first layer's seed, from which those of the others follow"
    )
    out: str | os.PathLike[str] | None = same_as(
        TrainOptions, "out", help="A folder or URI for each layer's run, and for the finished DBN"
    )
    resume: bool = option(
        False, checks.switch,
        "Whether to go on with what `out` holds, if anything, to the same bits as if it had not "
        "stopped. The layers that it has must be given as before, and more may be added",
    )  # fmt: skip
    overwrite: bool = same_as(
        TrainOptions, "overwrite", help="Whether a DBN already in `out` may be replaced"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.resume and (self.overwrite or self.out is None):
            fix = "leave overwrite out" if self.overwrite else "give that folder as out"
            raise InputError(f"resume=True goes on with what a folder holds; {fix}")
        layers = self.layer_options
        if layers is not None and (
            len(layers) != len(self.n_hidden) or not all(isinstance(x, Mapping) for x in layers)
        ):
            raise InputError(
                "layer_options is not valid; give a list with a mapping for each of the "
                f"{len(self.n_hidden)} layers, which may be empty, as in [{{}}, {{'epochs': 10}}]"
            )


@dataclass(frozen=True, kw_only=True)
class SimilarityOptions(ProgressOptions, ThreadOptions):
    """The options of `similarity_weights`."""

    identity: float = option(
        0.8, _identity, "The share of their values that two rows must have in common to be similar"
    )
