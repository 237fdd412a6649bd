"""What the page shows of a run, in order, and why it leaves out the rest."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ..analysis.coupling import MIN_SEPARATION, contacts
from ..analysis.sites import has_residues
from ..errors import Error
from ..models.rbm import RBM
from ..results.run import Run
from ..results.summary import waiting_advice
from ..results.terms import terms_for
from .figures import Panel
from .panels.contacts import contact_panels
from .panels.filters import N_SHOWN, filter_panels
from .panels.inputs import input_panels
from .panels.learning import learning_panels
from .panels.mixing import ladder_panels, path_panels, swap_panels, weight_panels
from .panels.samples import sample_panels
from .panels.timing import timing_panels
from .panels.traces import trace_panels
from .rows import Rows
from .sheets import strongest_units
from .sources import Result, why_empty

_COUNTED_SINCE = "Figures by temperature count from when the ladder last changed its length."

_OF_RUNGS = (
    "A rung is an earlier model that training froze. Its reservoir is a population of its draws, "
    "which the model's chains exchange with, and which gives log Z."
)

_OF_INPUTS = (
    "What the rows give each of the strongest hidden units. One with separate peaks divides them "
    "into groups."
)


@dataclass(frozen=True)
class Section:
    """A part of the page. `why_missing` says what it lacks and what to do, as an error would."""

    name: str
    title: str
    lead: str = ""
    panels: Sequence[Panel] = ()
    why_missing: str | None = None


def sections_of(result: Result, samples: Rows | str, data: Rows | str) -> list[Section]:
    """Text in place of `samples` or `data` says why there are none."""

    def section(
        name: str, title: str, panels: Callable[[Result], list[Panel]], lead: str = ""
    ) -> Section:
        try:
            return Section(name, title, lead, panels(result))
        except Error as error:
            return Section(name, title, why_missing=str(error))

    is_training = isinstance(result, Run)
    first = (
        section("learning", "Learning", learning_panels)
        if is_training
        else section(
            "traces", "Traces", trace_panels,
            "The latest draws. Ladders that mix cover the same range, and do not drift.",
        )
    )  # fmt: skip
    was_tuned = is_training and result.settings.tunes_length
    title, lead = "Ladder", _COUNTED_SINCE if was_tuned else ""
    if result._evidence.has_reservoir:
        title, lead = "Trajectory", _OF_RUNGS
    terms = terms_for(result.settings)
    wander = (
        f"A chain can change modes at {terms.far_end}, and has to bring that back to "
        f"{terms.near_end}. It should wander over the whole ladder."
    )
    advice = waiting_advice(result.timing, could_use_ladders=False)
    return [
        first,
        section("ladder", title, ladder_panels, lead),
        section("swaps", "Swaps", swap_panels),
        section("paths", "Paths", path_panels, wander),
        section(
            "weights", "MTw weights", weight_panels,
            f"MTw weighs every chain by its chance of being at {terms.near_end} after one more "
            "exchange.",
        ),
        _samples(result, samples, data),
        section("filters", "Filters", filter_panels),
        *_on_rows(result, *(None if isinstance(x, str) else x for x in (samples, data))),
        section(
            "timing", "Time", timing_panels,
            "Exchange includes weighing, and any tuning or laying of rungs. Waiting is for "
            f"messages and slower workers. Start-up and storing are left out. {advice}".strip(),
        ),
    ]  # fmt: skip


def _on_rows(result: Result, samples: Rows | None, data: Rows | None) -> Iterator[Section]:
    """The sections on what an RBM makes of the data, or else of its samples."""
    model, rows = result.model, data or samples
    if not isinstance(model, RBM) or rows is None or why_empty(result):
        return
    yield Section(
        "inputs", "Inputs", _OF_INPUTS,
        input_panels(model, strongest_units(model, N_SHOWN), data, samples),
    )  # fmt: skip
    if has_residues(model.coding) and model.n_visible > MIN_SEPARATION:
        lead = f"Sites that the model couples, around the {'data' if data else 'samples'}."
        panels = contact_panels(
            model, contacts(model, rows.source), MIN_SEPARATION, model.n_visible
        )
        yield Section("contacts", "Contacts", lead, panels)


def _samples(result: Result, samples: Rows | str, data: Rows | str) -> Section:
    if isinstance(samples, str):
        return Section("samples", "Samples", why_missing=samples)
    if isinstance(data, str):
        panels = sample_panels(result.model, samples, None)
        return Section("samples", "Samples", samples.origin, panels, data)
    panels = sample_panels(result.model, samples, data)
    return Section("samples", "Samples and data", f"{samples.origin} {data.origin}", panels)
