"""A value for each state of each categorical unit: as a sequence logo, or else a heat map."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...analysis.sites import is_protein, site_labels
from ...data.writing import is_sequences
from ...kernels.jit import Array
from ...layers import Layer
from ...models.model import Model
from ..figures import Panel
from ..marks import (
    BLUE,
    GREEN,
    GREY,
    MAX_NAMES,
    ORANGE,
    PURPLE,
    SERIES,
    heat_map,
    name_ticks,
    unit_axis,
    unit_axis_inches,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_LOGO_SITES, _N_CHOSEN_SITES = 100, 50
_LETTERS = 4
_MIN_LETTER_HEIGHT = 0.015  # of the tallest stack
_AMINO_ACIDS = {"AVLIMC": BLUE, "FWYH": PURPLE, "STNQ": GREEN, "KR": "#e0445a", "DE": ORANGE}


def site_panel(model: Model, title: str, values: Array, label: str) -> Panel:
    """A sequence logo or a heat map of `values`, which is (site, state).

    A logo of weights on a long sequence has only the sites with the largest ones.
    """
    alphabet = model.coding.alphabet
    assert alphabet is not None
    has_signs, sites = values.min() < 0, np.arange(model.n_visible)
    is_logo = is_sequences(model.coding) and (has_signs or len(sites) <= _MAX_LOGO_SITES)
    if is_logo and has_signs:  # among weights, the small ones would bury the rest
        values = np.where(np.abs(values).argsort().argsort() >= len(alphabet) - _LETTERS, values, 0)
        title += f": each site's {min(_LETTERS, len(alphabet))} largest weights"
    if is_logo and len(sites) > _MAX_LOGO_SITES:
        sites = np.sort(np.argsort(-np.abs(values).sum(axis=1), kind="stable")[:_N_CHOSEN_SITES])
        title += f", at its {len(sites)} strongest sites"

    def draw(axes: Axes) -> None:
        if is_logo:
            _draw_logo(axes, values[sites], model.coding)
            axes.set_ylabel(label)
        else:
            scale = {} if has_signs else {"vmax": 1}  # frequencies, which are compared
            heat_map(axes, values.T, label, aspect="auto", **scale)
            if len(alphabet) <= MAX_NAMES:
                name_ticks(axes.yaxis, alphabet, fontsize="small")
        unit_axis(axes, model)
        if len(sites) < model.n_visible:
            names = np.array(site_labels(model))[sites].tolist()
            name_ticks(axes.xaxis, names, rotation=90, fontsize="small")
            axes.set_xlim(-0.6, len(sites) - 0.4)

    largest = " ".join(alphabet[x] for x in values[sites[:_MAX_LOGO_SITES]].argmax(axis=1))
    height = 1.9 if is_logo else 1.4 + 0.12 * min(len(alphabet), MAX_NAMES)
    height += unit_axis_inches(model)
    description = f"The states with the largest {label}, from the first site on: {largest}."
    return Panel(title, description, draw, height=height, is_wide=True)


def _draw_logo(axes: Axes, values: Array, coding: Layer) -> None:
    """Stack the letters by size away from 0, the negative ones below."""
    from matplotlib.collections import PathCollection
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import TextPath
    from matplotlib.transforms import Bbox, BboxTransform

    alphabet = coding.alphabet or ()
    font = FontProperties(family="DejaVu Sans", weight="bold")
    glyphs = [TextPath((0, 0), letter, prop=font) for letter in alphabet]
    boxes = [glyph.get_extents() for glyph in glyphs]
    top, bottom = values.clip(min=0).sum(axis=1).max(), values.clip(max=0).sum(axis=1).min()
    shapes, colours = [], []
    for site, row in enumerate(values):
        reached = {True: 0.0, False: 0.0}
        for state in np.argsort(np.abs(row)):
            size, is_up = row[state], bool(row[state] > 0)
            low = min(reached[is_up], reached[is_up] + size)
            reached[is_up] += size
            if abs(size) > _MIN_LETTER_HEIGHT * top:
                width = 0.9 * min(1.0, 1.5 * boxes[state].width / boxes[state].height)
                place = Bbox.from_bounds(site - width / 2, low, width, 0.96 * abs(size))
                shapes.append(glyphs[state].transformed(BboxTransform(boxes[state], place)))
                colours.append(_colour(coding, state))
    axes.add_collection(PathCollection(shapes, facecolors=colours, lw=0, rasterized=True))
    axes.axhline(0, color=GREY, lw=0.6)
    axes.set_ylim(bottom, top or 1)


def _colour(coding: Layer, state: int) -> str:
    letter = (coding.alphabet or ())[state].upper()
    if not letter.isalpha():  # a gap, whose dash stretches to a block
        return f"{GREY}60"
    if is_protein(coding):
        return next((colour for kind, colour in _AMINO_ACIDS.items() if letter in kind), GREY)
    return SERIES[state % len(SERIES)]
