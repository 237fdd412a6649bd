"""Whether a run's chains mixed: the verdict behind doubts, warnings, summaries and reports.

A check is a function from `Evidence` to findings, and yields none where it does not apply. To add
one, write the function and list it in `CHECKS`.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from ..adaptation.on_trajectory import MAX_MISSED_SHARE
from ..adaptation.phases import MIN_WEIGHT
from ..learning.monitor import against_divergence
from ..settings.sampling import SampleSettings
from ..settings.training import TrainSettings
from .evidence import Evidence
from .terms import terms_for

MIN_RETURNS = 10
MIN_CROSSING_RATE = 0.005  # a lower rate rounds to 0%
MIN_ACCEPTANCE = 0.01
MAX_DRIFT, MIN_RATE_SHARE = 1.0, 0.05
MAX_R_HAT = 1.1
R_HAT_QUANTILE = 0.99  # among many means, a few exceed `MAX_R_HAT` by chance
MAX_SINGLE_R_HAT = 2.0  # but none exceeds this
MIN_DRAWS_FOR_R_HAT = 50
MIN_VISITORS = 10
MAX_TUNED_HOT_BETA = 0.75  # tuning goes at least this hot wherever it finds chains trapped
SHORT_LADDER_BETA = 0.9
MAX_DIFFERENCE, MAX_STANDARD_ERRORS = 0.1, 5

Level = Literal["poor", "doubtful", "unknown", "good", "caveat", "note"]
"""The first four are grades of mixing, worst first. A caveat or a note leaves the grade alone."""

_MIXED = "The chains mixed"
_UNTRUSTED = "These draws should not be trusted"
_UNPROVEN = "Nothing looks wrong, but mixing is unproven"


@dataclass(frozen=True)
class Finding:
    """What one check found. `text` is worded as an error's line is: the fact, then what to do."""

    level: Level
    text: str
    headline: str = _UNPROVEN


@dataclass(frozen=True)
class Verdict:
    """The findings on a run, worst first."""

    findings: tuple[Finding, ...]

    @property
    def mixing(self) -> str:
        """The worst grade among the findings. It is "unknown" if none has a grade."""
        return "unknown" if self._worst is None else self._worst.level

    @property
    def headline(self) -> str:
        """The grade in words."""
        return _UNPROVEN if self._worst is None else self._worst.headline

    @property
    def doubts(self) -> list[str]:
        """Each sign that the result is wrong."""
        return [x.text for x in self.findings if x.level in ("poor", "doubtful")]

    @property
    def caveats(self) -> list[str]:
        """Each reason why the checks could have missed a wrong result."""
        return [x.text for x in self.findings if x.level in ("unknown", "caveat")]

    @property
    def _worst(self) -> Finding | None:
        return next((x for x in self.findings if x.level not in ("caveat", "note")), None)


def judge(evidence: Evidence) -> Verdict:
    """Run every check, unless the run has nothing to judge or has diverged."""
    if reason := why_empty(evidence):
        return Verdict((Finding("unknown", reason, "There is nothing to judge yet"),))
    if advice := _divergence_advice(evidence):
        text = f"the model that was kept may already be poor, however the chains moved; {advice}"
        return Verdict((Finding("unknown", text, "There is no verdict on a run that diverged"),))
    findings = [finding for check in CHECKS for finding in check(evidence)]
    return Verdict(tuple(sorted(findings, key=lambda x: get_args(Level).index(x.level))))


def reservoir_doubts(evidence: Evidence) -> list[str]:
    """Those of the verdict's doubts that concern a lost mode or a drift of log Z in training."""
    return Verdict(tuple(check_reservoir(evidence))).doubts


def why_empty(evidence: Evidence) -> str | None:
    """The reason, if a run has nothing to show yet."""
    if evidence.length:
        return None
    lack = "no epoch has finished" if evidence.is_training else "no draw has been stored"
    if advice := _divergence_advice(evidence):
        return f"{lack}; {advice}"
    if evidence.status != "running":
        return f"{lack}; resume the run"
    due = "first epoch" if evidence.is_training else "first checkpoint past warm-up"
    return f"{lack} yet; ask again after the run's {due}"


def _divergence_advice(evidence: Evidence) -> str | None:
    if isinstance(evidence.settings, TrainSettings) and evidence.status == "diverged":
        return against_divergence(evidence.settings)
    return None


def check_returns(evidence: Evidence) -> Iterator[Finding]:
    """Chains must return often enough to weigh modes, and to replace every ladder's start.

    The first needs `MIN_RETURNS` in all. The second needs one for each ladder, and warm-up counts
    towards it at the rate measured afterwards, so that many ladders may give few draws each.
    """
    if not evidence.has_ladder or evidence.has_reservoir:
        return
    count, n_ladders = evidence.returns, evidence.settings.n_ladders
    product, longer = ("the model", "epochs") if evidence.is_training else ("these draws", "draws")
    advice = f"use more temperatures, a higher beta_min or more {longer}"
    if evidence.settings.is_on_trajectory:
        advice = "use more draws, or more n_sweeps"
    if not evidence.settings.n_exchanges:
        advice = "leave n_exchanges out"
    terms = terms_for(evidence.settings)
    trip = f"travelled from {terms.far_end} to {terms.near_end}"
    times = "once" if count == 1 else f"{count:,} times"
    where = "its one ladder" if n_ladders == 1 else f"{n_ladders:,} ladders"
    crossed = f"chains {trip} {times} {evidence.period}, on {where}"
    if not count:
        risk = f"so {product} may miss modes or weigh them wrongly"
        headline = "The chains did not mix" if evidence.is_training else _UNTRUSTED
        yield Finding("poor", f"no chain {trip} {evidence.period}, {risk}; {advice}", headline)
    elif count < max(MIN_RETURNS, n_ladders * evidence.period_share):
        text = f"{crossed}, which is too few to weigh modes against each other; {advice}"
        yield Finding("doubtful", text, "The chains rarely crossed the ladder")
    else:
        yield Finding("good", crossed, _MIXED)


def check_gaps(evidence: Evidence) -> Iterator[Finding]:
    """Swaps must cross every gap. Returns cannot show that, since some set out before it closed."""
    rates = evidence.crossing_rates()
    if evidence.has_ladder and not evidence.settings.n_exchanges:
        yield Finding("note", "no exchanges were attempted")
    elif rates.size and rates.min() < MIN_CROSSING_RATE:
        colder, hotter = evidence.settings.betas[rates.argmin() :][:2]
        ends, advice = f"β = {colder:.3g} and β = {hotter:.3g}", "more temperatures, or closer ones"
        effect = "the hotter ones hardly help the cold one to change modes"
        if evidence.settings.is_on_trajectory:
            ends = f"rungs {rates.argmin()} and {rates.argmin() + 1}"
            effect = "the earlier models hardly help the last one's chains to change modes"
            advice = "tempering='temperature' if the model was changed after training"
        if evidence.has_reservoir:
            ends, advice = "the model and the reservoir", "a lower learning_rate"
        yield Finding(
            "doubtful",
            f"chains crossed the gap between {ends} in {100 * rates.min():.2g}% of the steps, so "
            f"{effect}; use {advice}",
            "The ladder is cut in two",
        )


def check_reservoir(evidence: Evidence) -> Iterator[Finding]:
    """The reservoir must hold the data's modes, and agree with one that is drawn from noise."""
    if not evidence.has_reservoir:
        return
    advice = "lower learning_rate, or raise batch_size and n_chains"
    if evidence.missed_share > MAX_MISSED_SHARE:
        text = (
            f"{evidence.missed_share:.0%} of the chains that started from the data stayed where "
            "the model's draws are not, so a mode was lost and the likelihoods may be too high"
        )
        yield Finding("poor", f"{text}; {advice}", "Training lost a mode of the data")
    elif evidence.drift > MAX_DRIFT:
        text = (
            f"log Z moved by {evidence.drift:.1f} nats when it was checked from noise and from the "
            "data, so the likelihoods and the weights of the modes may be off by as much"
        )
        yield Finding("doubtful", f"{text}; {advice}", "Two estimates of log Z disagree")
    else:
        text = (
            "the model's draws cover the modes that the data is in, and its log Z moved by only "
            f"{evidence.drift:.2f} nats when it was found again from noise"
        )
        yield Finding("good", text, _MIXED)
    if evidence.rate_share < MIN_RATE_SHARE:
        text = f"the learning rate backed off to {100 * evidence.rate_share:.2g}% of its schedule"
        yield Finding("caveat", f"{text}, so the model may be undertrained; {advice}")


def check_transitions(evidence: Evidence) -> Iterator[Finding]:
    """Tempered transitions must be accepted."""
    if not evidence.settings.path:
        return
    accepted = (
        f"of the transitions up to β = {evidence.hot_beta:.3g} and back, "
        f"{100 * evidence.acceptance:.3g}% were accepted {evidence.period}"
    )
    if evidence.acceptance >= MIN_ACCEPTANCE:
        yield Finding("good", accepted, _MIXED)
    else:
        text = f"{accepted}, so the chains move by little but Gibbs sweeps; raise n_temperatures"
        yield Finding("poor", text, "Tempered transitions were hardly accepted")


def check_hot_end(evidence: Evidence) -> Iterator[Finding]:
    """Trips to the hot end show mixing only if chains forget their mode there."""
    settings, beta = evidence.settings, evidence.hot_beta
    if not (evidence.has_ladder or settings.path):
        return
    was_tested = isinstance(settings, TrainSettings) and settings.finds_beta_min
    ends, advice = f"the ladder ends at β = {beta:.3g}", "to find out, sample with beta_min=0"
    if evidence.is_training:
        advice = "to test the model itself, run dmt evaluate"
    easy = f"trips along so short a ladder are easy, and do not show a change of mode; {advice}"
    too_short = "The ladder is too short to prove mixing"
    if settings.is_on_trajectory:
        yield Finding("note", "the trajectory starts at zero weights, where draws are exact")
    elif beta == 0:
        yield Finding("note", "the hot end is β = 0, where a chain forgets everything")
    elif settings.path:
        text = f"a transition too cold to leave a mode is accepted all the more easily; {advice}"
        yield Finding("unknown", text, "Transitions were accepted, but may not be hot enough")
    elif was_tested and beta <= MAX_TUNED_HOT_BETA:
        seen = "tuning saw test chains leave the rows of the data that they started from"
        yield Finding("note", f"the ladder went to β = {beta:.3g} or hotter, where {seen}")
    elif was_tested:
        text = (
            f"tuning stopped the ladder at β = {beta:.3g}, because test chains left rows of the "
            f"data with little or no heat, which suggests that Gibbs sampling mixes alone; {easy}"
        )
        yield Finding("unknown", text, too_short)
    elif beta >= SHORT_LADDER_BETA:
        text = f"{ends}, which is hot enough only if Gibbs sampling all but mixes alone; {easy}"
        yield Finding("unknown", text, too_short)
    else:
        text = f"{ends}, and nothing tested whether chains forget their mode there; {advice}"
        yield Finding("unknown", text, "The chains crossed the ladder, which may not be hot enough")


def check_untempered(evidence: Evidence) -> Iterator[Finding]:
    """Without tempering, nothing shows that chains change modes."""
    settings = evidence.settings
    if evidence.has_ladder or settings.path:
        return
    headline = "This run cannot tell whether its chains mixed"
    text = "the chains are not tempered, and one that is stuck in a mode looks like one that is not"
    if not evidence.is_training:
        headline = _UNPROVEN
        text = "R-hat is the only check here, and chains all stuck in the same mode pass it"
    elif settings.method == "cd":
        headline = "Contrastive divergence does not try to mix"
        text = (
            "the chains restart from the data at every update, so they never weigh one mode "
            "against another, nor find modes that the model has far from the data"
        )
    elif settings.method == "fpcd":
        text = (
            "fast weights push the chains out of their modes, but nothing measures whether they "
            "visit each as often as the model would"
        )
    yield Finding("unknown", f"{text}; if there are distant modes, use method='mtw'", headline)


def check_chain_count(evidence: Evidence) -> Iterator[Finding]:
    """Sampling needs chains to exchange with, and ladders to compare."""
    if evidence.is_training:
        return
    if evidence.settings.n_chains == 1 and evidence.settings.method != "gibbs":
        text = (
            "there was no other chain to exchange with or to compare with, so this is plain Gibbs "
            "sampling, unchecked; raise n_chains"
        )
        yield Finding("poor", text, _UNTRUSTED)
    if evidence.settings.n_ladders == 1:
        yield Finding("caveat", "a single ladder has no other to be compared with")


def check_r_hat(evidence: Evidence) -> Iterator[Finding]:
    """Independent ladders must agree on the means."""
    if evidence.is_training:
        return
    r_hats, which = evidence.r_hats, "ladders" if evidence.has_ladder else "chains"
    settings = evidence.settings
    assert isinstance(settings, SampleSettings)
    if settings.n_groups < settings.n_ladders and not settings.pools_at_random:
        text = f"an earlier version stored this run with its {which} pooled in turn"
        risk = "so R-hat and the errors may not show that they started in different modes"
        yield Finding("caveat", f"{text}, {risk}; sample again")
    if evidence.length < MIN_DRAWS_FOR_R_HAT:
        yield Finding("caveat", f"under {MIN_DRAWS_FOR_R_HAT} draws, R-hat raises no doubt")
    elif not r_hats.size:
        yield Finding("note", f"no unit ever changed, so R-hat cannot compare the {which}")
    elif (
        np.quantile(r_hats, R_HAT_QUANTILE, method="higher") > MAX_R_HAT
        or r_hats.max() > MAX_SINGLE_R_HAT
    ):
        text = (
            f"the {which} disagree (R-hat up to {r_hats.max():.2f}), so they have not mixed and "
            "the estimates depend on where they started; use "
            f"{'' if evidence.has_ladder else 'a tempered method, or '}more warmup and n_draws, "
            "or more n_sweeps"
        )
        yield Finding("poor", text, _UNTRUSTED)
    elif n_high := int((r_hats > MAX_R_HAT).sum()):
        text = f"the {which} agree on all but {n_high:,} of {r_hats.size:,} means"
        yield Finding("note", f"{text} (R-hat up to {r_hats.max():.3f})")
    else:
        yield Finding("note", f"the {which} agree (R-hat up to {r_hats.max():.3f})")


def check_phases(evidence: Evidence) -> Iterator[Finding]:
    """The draws must reach each phase that probes found, unless it is known to weigh little.

    A phase that most draws lie above has been weighed only if many ladders went into it and left.
    """
    if (found := evidence.coverage) is None:
        return
    phases, visits, own = found.phases, found.visits, found.log_partition
    log_z = phases.cooled if own is None or math.isnan(own.value) else own.value
    n_visitors = (visits.sums.sum(axis=0) > 0).sum(axis=0)
    is_unweighed = n_visitors < min(MIN_VISITORS, np.count_nonzero(visits.n_ladders) / 2)
    if evidence.length >= MIN_DRAWS_FOR_R_HAT:
        is_unweighed |= visits.r_hat() > MAX_R_HAT
    may_matter = np.array(phases.log_weights) > log_z + math.log(MIN_WEIGHT)
    missed = np.flatnonzero(may_matter & is_unweighed & (visits.mean() < 0.5))
    advice = (
        "if more warmup does not help, there is a first-order transition, which no ladder crosses; "
        "sample each phase by itself, with method='gibbs' and an init that is in it"
    )
    if missed.size:
        text = (
            f"test chains found a phase with energies under {phases.ceilings[missed[0]]:.6g}, "
            f"which may hold much of the probability, but {100 * visits.mean()[missed[0]]:.2g}% "
            "of the draws are in it, and too few chains went in and out to weigh it"
        )
        yield Finding("poor", f"{text}; {advice}", _UNTRUSTED)
    elif own is not None and own.upper < phases.floor:
        text = (
            f"test chains show that log Z is at least {phases.floor:.1f}, but the draws account "
            f"for {own.value:.1f}, so they miss most of the probability"
        )
        yield Finding("poor", f"{text}; {advice}", _UNTRUSTED)
    else:
        yield Finding("note", "test chains from ordered states found no phase that the draws miss")


def check_against_data(evidence: Evidence) -> Iterator[Finding]:
    """Where the likelihood is highest, the model's frequencies are the data's."""
    found = evidence.comparison
    if found is None or not (found.differences > MAX_DIFFERENCE).any():
        return
    most = found.differences.max()
    text = f"how often a unit takes a value differs by up to {100 * most:.0f} percentage points"
    if found.is_of_real_values:
        text = f"a unit's mean differs by up to {2 * most:.2f} standard deviations"
    text += " between the samples and the data"
    limits = np.maximum(MAX_DIFFERENCE, MAX_STANDARD_ERRORS * found.standard_errors)
    headline = "The model's samples do not match the data"
    if not (found.differences > limits).any():
        text += ", but they are too few to rule out chance; compare more draws from dmt sample"
        yield Finding("unknown", text, "The model's samples may not match the data")
    elif not evidence.is_training:
        text += "; either the draws weigh the modes wrongly, or the model does not fit these rows"
        yield Finding("unknown", text, headline)
    elif evidence.status not in ("finished", "stopped"):
        yield Finding("unknown", f"{text}; ask again when training has finished", headline)
    else:
        is_tempered = evidence.has_ladder or evidence.settings.path
        heat = "a lower beta_min" if is_tempered else "method='mtw'"
        heat = "more n_chains" if evidence.has_reservoir else heat
        text += (
            ", which is far beyond chance; either chains weighed the modes wrongly or learning "
            f"has not settled, so try {heat}, or more epochs"
        )
        yield Finding("doubtful", text, headline)


def check_samples(evidence: Evidence) -> Iterator[Finding]:
    """A comparison with the data vouches for a model only if its samples can be trusted."""
    if (found := evidence.comparison) is None:
        return
    if found.has_uneven_weights:
        text = (
            "the importance weights of the model's samples were too uneven to use, so the model "
            "may weigh its modes otherwise than they do; check it with dmt sample and dmt evaluate"
        )
        yield Finding("unknown", text, "The model could not be sampled reliably")
    if found.why_missing:
        text = f"the model's samples were not compared with the data: {found.why_missing}"
        yield Finding("unknown", text, "The model was not checked against the data")


CHECKS: tuple[Callable[[Evidence], Iterator[Finding]], ...] = (
    check_against_data,
    check_reservoir,
    check_phases,
    check_returns,
    check_gaps,
    check_transitions,
    check_chain_count,
    check_r_hat,
    check_untempered,
    check_hot_end,
    check_samples,
)
"""Among findings of one level, that of the earliest check gives the headline."""
