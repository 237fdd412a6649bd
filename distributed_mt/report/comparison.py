"""Adds a comparison of samples with data to the evidence for a run's verdict."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..results.draws import Draws
from ..results.evidence import Comparison
from ..results.verdict import Verdict, judge
from .rows import Rows
from .sources import Result


def verdict_on(result: Result, samples: Rows | str, data: Rows | str) -> Verdict:
    """The run's verdict. Text in place of `samples` or `data` says why there are none."""
    return judge(replace(result._evidence, comparison=_compare(result, samples, data)))


def _compare(result: Result, samples: Rows | str, data: Rows | str) -> Comparison | None:
    is_sampling = isinstance(result, Draws)
    if isinstance(result, Draws) and (isinstance(data, str) or result.settings.n_clamps):
        return None  # draws need no data, and clamped ones are not meant to match any
    if isinstance(samples, str):
        return Comparison(why_missing=samples)
    if isinstance(data, str):
        return Comparison(why_missing=data, has_uneven_weights=samples.has_uneven_weights)
    # A model is fitted to its training rows as they are, but other rows are a sample themselves.
    noise = 1 / samples.n_effective + (1 / data.n_effective if is_sampling else 0)
    differences, coding = np.abs(samples.rates - data.rates), result.model.coding
    if coding.is_continuous:
        spreads = np.maximum(samples.spreads(coding), data.spreads(coding))
        scales = 2 * np.where(spreads > 0, spreads, 1)
    else:
        pooled = ((samples.rates + data.rates) / 2).clip(0, 1)
        spreads, scales = np.sqrt(pooled * (1 - pooled)), np.ones(len(pooled))
    return Comparison(
        differences=differences / scales,
        standard_errors=np.maximum(spreads * np.sqrt(noise), samples.standard_errors) / scales,
        has_uneven_weights=samples.has_uneven_weights,
        is_of_real_values=coding.is_continuous,
    )
