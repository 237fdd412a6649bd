"""Whether a run's chains mixed, in plain words, and what cannot be known."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..kernels.jit import Array
from ..learning.monitor import against_divergence
from ..results.draws import Draws
from ..results.run import Run
from .rows import Rows
from .sources import Result, metric, why_empty

_TRAPPED_END = 0.75  # tuning goes at least this hot wherever it finds chains trapped
_SHORT_END = 0.9
_LARGEST_GAP, _STANDARD_ERRORS = 0.1, 5
_ENOUGH_TRIPS = 10
_LEAST_ACCEPTANCE = 0.01
_NO_TRACE = "A mode that no chain ever entered leaves no trace in any of these figures."
_CHECK = "To test the model itself, compare its samples with the data, and run dmt evaluate."


@dataclass(frozen=True)
class Verdict:
    """`mixing` is "good", "doubtful", "poor" or "unknown". The reasons are whole sentences."""

    mixing: str
    headline: str
    reasons: tuple[str, ...]


def verdict_on(result: Result, samples: Rows | None = None, data: Rows | None = None) -> Verdict:
    """Training is judged by the last quarter of its epochs, since a young model mixes easily.

    Once it has finished, samples that miss the data's means also count against it.
    """
    if reason := why_empty(result):
        return Verdict("unknown", "There is nothing to judge yet", (sentence(reason),))
    if isinstance(result, Draws):
        return _on_draws(result)
    if result.status == "diverged":
        loss = "the model that was kept may already be poor, however the chains moved"
        advice = sentence(f"{loss}; {against_divergence(result.settings)}")
        return Verdict("unknown", "There is no verdict on a run that diverged", (advice,))
    verdict = _on_training(result)
    if result.status != "finished" or samples is None or data is None:
        return verdict
    if not (mismatch := _mismatch(result, samples, data)):
        return verdict
    reasons = (mismatch, *(x for x in verdict.reasons if x not in (_CHECK, _NO_TRACE)))
    if verdict.mixing == "poor":
        return Verdict("poor", verdict.headline, reasons)
    return Verdict("doubtful", "The model's samples do not match the data", reasons)


def sentence(message: str) -> str:
    """An error's or a doubt's line, as prose."""
    first, space, rest = message.partition(" ")
    stop = "" if message.endswith(".") else "."
    return f"{first.capitalize() if first.isalpha() else first}{space}{rest}{stop}"


def _mismatch(run: Run, samples: Rows, data: Rows) -> str | None:
    """Where the likelihood is highest, the model's means are the data's."""
    gap = np.abs(samples.rates - data.rates).max()
    if not samples.worth or gap < max(_LARGEST_GAP, _STANDARD_ERRORS / 2 / samples.worth**0.5):
        return None
    is_tempered = len(run.settings.path or run.settings.betas) > 1
    heat = "a lower beta_min" if is_tempered else "method='mtw'"
    return (
        f"How often a unit takes a value differs by up to {100 * gap:.0f} percentage points "
        "between the samples and the data, which is far beyond chance. Either the chains weighed "
        f"the modes wrongly, or learning has not settled: try {heat}, or more epochs."
    )


def _on_training(run: Run) -> Verdict:
    if run.settings.path:
        return _on_transitions(run)
    if run.settings.n_temperatures == 1:
        return _on_untempered_training(run)
    if n_trips := int(_recent(run, "returns").sum()):
        return _on_ladder(run, n_trips, _recently(run), ())
    lack = (
        f"No chain travelled from the hot end to the cold end {_recently(run)}. The gradient may "
        "then miss modes, and the model weigh them wrongly."
    )
    return Verdict("poor", "The chains did not mix", (lack, _remedy(run)))


def _on_draws(draws: Draws) -> Verdict:
    is_tempered = draws.settings.n_temperatures > 1
    if doubts := draws.doubts:
        return Verdict("poor", "These draws should not be trusted", tuple(map(sentence, doubts)))
    if np.isnan(r_hat := draws._r_hat_to_judge):
        agreement = "There are too few draws, or too little change in them, to compare ladders."
    else:
        agreement = f"The {'ladders' if is_tempered else 'chains'} agree (R-hat {r_hat:.3f})."
    if is_tempered:
        return _on_ladder(draws, draws.diagnostics.returns, "after warm-up", (agreement,))
    limit = (
        "Without tempering that is the only check, and chains that are all stuck in the same mode "
        "pass it. To find out, sample with method='mtw'."
    )
    return Verdict("unknown", "Nothing looks wrong, but mixing is unproven", (agreement, limit))


def _on_ladder(result: Result, n_trips: int, when: str, more: tuple[str, ...]) -> Verdict:
    """On a ladder that some chain did cross."""
    n_ladders, hottest = result.settings.n_ladders, result.settings.betas[-1]
    times = "once" if n_trips == 1 else f"{n_trips:,} times"
    where = "its one ladder" if n_ladders == 1 else f"{n_ladders:,} ladders"
    crossed = f"Chains travelled from the hot end to the cold end {times} {when}, on {where}."
    if n_trips < max(_ENOUGH_TRIPS, n_ladders):
        few = "That is too few to weigh modes against each other."
        reasons = (f"{crossed} {few}", *more, _remedy(result))
        return Verdict("doubtful", "The chains rarely crossed the ladder", reasons)
    check, was_tested = "To find out, sample with beta_min=0.", False
    if isinstance(result, Run):
        check, was_tested = _CHECK, result.settings.finds_beta_min
        hottest = np.nanmax([hottest, *_recent(result, "beta_min")])
    if hottest > _TRAPPED_END if was_tested else hottest >= _SHORT_END:
        why = (
            f"Tuning stopped the ladder at β = {hottest:.3g}, because test chains drifted away "
            "from rows of the data with little or no heat. That suggests that Gibbs sampling mixes "
            "by itself."
            if was_tested
            else f"The ladder ends at β = {hottest:.3g}, which is hot enough only if Gibbs "
            "sampling all but mixes by itself."
        )
        proof = "Trips along so short a ladder are easy, and do not show that chains change modes."
        reasons = (why, f"{crossed} {proof}", *more, check)
        return Verdict("unknown", "The ladder is too short to prove mixing", reasons)
    if hottest > 0 and not was_tested:
        limit = (
            f"The ladder ends at β = {hottest:.3g}, and nothing tested whether chains forget "
            "their mode there. If they do not, they carry it along the ladder and back."
        )
        headline = "The chains crossed the ladder, which may not be hot enough"
        return Verdict("unknown", headline, (crossed, *more, limit, check))
    return Verdict("good", "The chains mixed", (crossed, *more, _hot_end(hottest), _NO_TRACE))


def _hot_end(beta: float) -> str:
    if beta == 0:
        return "The hot end is β = 0, where a chain forgets everything."
    return (
        f"The ladder went to β = {beta:.3g} or hotter, where tuning saw test chains leave the rows "
        "of the data that they started from."
    )


def _on_transitions(run: Run) -> Verdict:
    hottest, acceptance = run.settings.path[-1], float(_recent(run, "acceptance").mean())
    accepted = (
        f"Of the transitions up to β = {hottest:.3g} and back, {100 * acceptance:.3g}% were "
        f"accepted {_recently(run)}."
    )
    if not acceptance >= _LEAST_ACCEPTANCE:
        advice = "The chains then move by little more than Gibbs sweeps. Raise n_temperatures."
        return Verdict("poor", "Tempered transitions were hardly accepted", (accepted, advice))
    if hottest == 0:
        return Verdict("good", "The chains mixed", (accepted, _hot_end(hottest), _NO_TRACE))
    limit = (
        "A transition that is not hot enough to leave a mode is accepted all the more easily, so "
        "this does not show that chains change modes."
    )
    headline = "Transitions were accepted, but may not be hot enough"
    return Verdict("unknown", headline, (accepted, limit, _CHECK))


def _on_untempered_training(run: Run) -> Verdict:
    headline = "This run cannot tell whether its chains mixed"
    reason = (
        "Its chains are not tempered, and one that is stuck in a mode looks like one that is not."
    )
    if run.settings.method == "cd":
        headline = "Contrastive divergence does not try to mix"
        reason = (
            "Its chains restart from the data at every update, so they never weigh one mode "
            "against another, nor find modes that the model has far from the data."
        )
    elif run.settings.method == "fpcd":
        reason = (
            "Fast weights push its chains out of the modes that they are in, but nothing measures "
            "whether they visit each as often as the model would."
        )
    advice = "If the data has well-separated clusters, train with method='mtw' and a ladder."
    return Verdict("unknown", headline, (reason, advice, _CHECK))


def _recent(run: Run, name: str) -> Array:
    return metric(run, name)[3 * run.metrics.num_rows // 4 :]


def _recently(run: Run) -> str:
    count = len(_recent(run, "epoch"))
    return "in the last epoch" if count == 1 else f"in the last {count:,} epochs"


def _remedy(result: Result) -> str:
    if not result.settings.n_exchanges:
        return "No exchanges were attempted. Leave n_exchanges out."
    longer = "more draws" if isinstance(result, Draws) else "more steps"
    return (
        "Look for a dip in the acceptance along the ladder. More temperatures close a gap; if "
        f"there is none, use more n_exchanges or {longer}."
    )
