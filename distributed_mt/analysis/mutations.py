"""How much likelier or less likely mutations make a sequence."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from ..api.given_models import as_rbm
from ..data import row_chunks
from ..errors import InputError
from ..kernels.jit import Array
from ..models.rbm import RBM
from ..results.run import Run
from ..storage.files import PathLike
from .mutants import Change, WildType


def mutation_effects(
    model: RBM | Run | PathLike, sequence: Any = None, mutations: Iterable[str] | None = None
) -> pa.Table:
    """log p(mutant) - log p(sequence), in nats, so that a harmful mutation is negative.

    Args:
        model: An RBM with discrete visible units, or its file or run.
        sequence: The wild type: a letter for each site, a record as the alignment writes it, with
            its insertions, or an alignment, whose first record is taken. By default, the first
            record of the alignment that the model was trained on.
        mutations: Names such as "H24A" and "H24A:K32R", in the numbers of `site_labels`. For units
            that are not residues, "17=1" gives a unit a value. By default, all single mutants.

    Returns:
        A row for each mutant, in order, with the columns `mutant`, `site`, `wild_type`,
        `substitution` and `effect`. The three in between are null unless one site changes.

    Warns:
        UserWarning: If some mutants change a residue that the alignment has as an insertion. The
            model has no site for it, so their effect is NaN.
    """
    rbm = as_rbm(model)
    if rbm.coding.is_continuous:
        raise InputError("real values have no mutants; score the changed rows instead")
    wild = WildType(rbm, sequence)
    if mutations is None:
        mutants = [[change] for change in wild.single_changes()]
        names = [wild.name_of(change) for (change,) in mutants]
    else:
        names = _names(mutations)
        mutants = [wild.changes_in(name) for name in names]
    effects = _effects(rbm, wild, mutants)
    outside = [k for k, changes in enumerate(mutants) if any(x.unit is None for x in changes)]
    if outside:
        effects[outside] = np.nan
        warnings.warn(
            f"{len(outside):,} of the {len(names):,} mutants, such as {names[outside[0]]}, change "
            "a residue that the alignment has as an insertion, so their effect is NaN",
            stacklevel=2,
        )
    parts = {
        column: pa.array([getattr(x[0], part) if len(x) == 1 else None for x in mutants], "string")
        for column, part in (("site", "site"), ("wild_type", "old"), ("substitution", "new"))
    }
    return pa.table({"mutant": pa.array(names, "string"), **parts, "effect": effects})


def _names(mutations: Any) -> list[str]:
    if isinstance(mutations, pa.Array | pa.ChunkedArray):
        mutations = mutations.to_pylist()
    is_list = isinstance(mutations, Iterable) and not isinstance(mutations, str)
    names = list(mutations) if is_list else [mutations]
    for name in names:
        if not isinstance(name, str):
            raise InputError(f"mutations has {name!r:.60}; give a list of names such as 'H24A'")
    return list(map(str, names))


def _effects(model: RBM, wild: WildType, mutants: Sequence[Sequence[Change]]) -> Array:
    """Only the changed bits' weights are added to the wild type's inputs."""
    coding, form = model.coding, model._in_bits()
    states = {symbol: state for state, symbol in enumerate(wild.symbols)}
    listed = [
        (k, x.unit, states[x.old], states[x.new])
        for k, changes in enumerate(mutants)
        for x in changes
        if x.unit is not None
    ]
    rows, units, old, new = np.array(listed, np.int64).reshape(-1, 4).T
    shape, ones = (len(mutants), coding.n_bits), np.ones(len(rows))
    if coding.has_alphabet:
        bit = coding.by_unit(np.arange(coding.n_bits))
        gained, lost = (sparse.csr_array((ones, (rows, bit[units, x])), shape) for x in (new, old))
        changed = gained - lost
    else:
        changed = sparse.csr_array((ones * (new - old), (rows, units)), shape)

    weights, layer = form.weights.astype(np.float64), form.hidden_layer
    inputs = wild.row.probabilities(slice(None)) @ weights
    before = layer.cumulant(inputs, form.hidden_parameters)
    effects = changed @ form.visible.astype(np.float64)
    for some in row_chunks(len(mutants), model.n_hidden):
        after = layer.cumulant(inputs + changed[some] @ weights, form.hidden_parameters)
        effects[some] += (after - before).sum(axis=1)
    return form.power * effects
