"""What the options of `train` come to, which is known before any data is read."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from .. import checks
from ..errors import InputError
from ..models.rbm import RBM
from ..settings.chains import resolve_chains
from ..settings.training import TrainSettings
from ..tempering.methods import TRAINING_METHODS
from .weighting import checked_identity

_USUAL_HIDDEN = 100
_USUAL_BETA_MIN = 0.95
_USUAL_WEIGHINGS = 3  # they steady a single step, which is of no use in sampling
_USUAL_RATES = {"adam": 0.01, "sgd": 0.2}


def resolve_training(given: Any) -> TrainSettings:
    """Check the options, and fill in those left open.

    `given` has each parameter of `train` as an attribute, with `init` already opened.
    """
    chains = resolve_chains(
        methods=TRAINING_METHODS, usual_beta_min=_USUAL_BETA_MIN, method=given.method,
        n_chains=given.n_chains, n_temperatures=given.n_temperatures, beta_min=given.beta_min,
        betas=given.betas, reference=given.reference, n_sweeps=given.n_sweeps,
        n_exchanges=given.n_exchanges, pairing=given.pairing, seed=given.seed, tune=given.tune,
        n_weighings=given.n_weighings, usual_weighings=_USUAL_WEIGHINGS,
    )  # fmt: skip
    usual_rate = _USUAL_RATES[checks.choice("optimiser", given.optimiser, _USUAL_RATES)]
    rate = usual_rate if given.learning_rate is None else given.learning_rate
    if checks.switch("keep_best", given.keep_best) and given.validation is None:
        raise InputError("keep_best=True needs rows to judge by; give validation too")
    return TrainSettings(
        **vars(chains),
        n_hidden=_hidden_units(given.n_hidden, given.init),
        epochs=checks.whole_number("epochs", given.epochs),
        batch_size=checks.whole_number("batch_size", given.batch_size),
        learning_rate=checks.number("learning_rate", rate, positive=True),
        fast_learning_rate=_fast_rate(
            given.fast_learning_rate, given.method, given.optimiser, rate
        ),
        momentum=checks.number("momentum", given.momentum, below=1),
        weight_decay=checks.number("weight_decay", given.weight_decay),
        optimiser=given.optimiser,
        centred=checks.switch("centred", given.centred),
        schedule=checks.choice("schedule", given.schedule, ("linear", "constant")),
        average=checks.number("average", given.average, below=1),
        keep_best=bool(given.keep_best),
        finds_beta_min=chains.is_tuned and given.beta_min is None,
        l1=checks.number("l1", given.l1),
        reweight=None if given.reweight is None else checked_identity("reweight", given.reweight),
    )


def for_rows(settings: TrainSettings, n_chains: int | None, n_rows: int) -> TrainSettings:
    """Once the rows are counted: CD has a chain for each in a minibatch, unless `n_chains` says."""
    if settings.method != "cd" or n_chains is not None:
        return settings
    return replace(settings, n_chains=min(settings.batch_size, n_rows))


def _fast_rate(given: float | None, method: str, optimiser: str, rate: float) -> float | None:
    if method != "fpcd":
        if given is not None:
            raise InputError("fast_learning_rate applies only to method='fpcd'; leave it out")
        return None
    usual = rate if optimiser == "sgd" else _USUAL_RATES["sgd"]
    return checks.number("fast_learning_rate", usual if given is None else given, positive=True)


def _hidden_units(n_hidden: int | None, init: RBM | None) -> int:
    if n_hidden is None:
        return _USUAL_HIDDEN if init is None else init.n_hidden
    if init is not None and n_hidden != init.n_hidden:
        raise InputError(
            f"n_hidden={n_hidden!r}, but init has {init.n_hidden} hidden units; leave n_hidden out"
        )
    return checks.whole_number("n_hidden", n_hidden)
