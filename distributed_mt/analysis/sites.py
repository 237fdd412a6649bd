"""What a model's visible units are called in tables and pictures."""

from __future__ import annotations

from ..api.given_models import as_model
from ..data import Data
from ..data.focus import Focus
from ..layers import Layer
from ..models.model import Model
from ..results.run import Run
from ..storage.files import PathLike

GAP = "-"


def site_labels(model: Model | Run | PathLike) -> tuple[str, ...]:
    """A label for each visible unit, as the tables and the pictures have it.

    Sites of sequences have the residue numbers of the alignment's first record, or else count
    from 1. A site where that record has a gap is numbered after the residue before it, as "52.1".
    Other units have their columns' names, or else their positions from 0.
    """
    found = as_model(model)
    return labels_of(found, found.focus)


def labels_of(model: Model | Data, focus: Focus | None) -> tuple[str, ...]:
    """`site_labels`, by the residues of `focus`."""
    if focus is not None and focus.residues:
        labels, before, n_gaps = [], min(focus.residues) - 1, 0
        for number in focus.numbers:
            before, n_gaps = (before, n_gaps + 1) if number is None else (number, 0)
            labels.append(f"{before}.{n_gaps}" if n_gaps else str(before))
        return tuple(labels)
    if model.columns is not None:
        return tuple(model.columns)
    first = int(has_residues(model.coding))
    return tuple(map(str, range(first, first + model.coding.n_units)))


def has_residues(coding: Layer) -> bool:
    """Whether rows are sequences of letters, perhaps with gaps."""
    symbols = coding.alphabet
    return symbols is not None and all(len(x) == 1 and (x.isalpha() or x in "-.*") for x in symbols)


def is_protein(coding: Layer) -> bool:
    """Whether rows are sequences of amino acids."""
    return set("ACDEFGHIKLMNPQRSTVWY") <= set(coding.alphabet or ())


def residue_states(coding: Layer) -> list[int]:
    """The states of a categorical unit other than a sequence's gap."""
    is_aligned = has_residues(coding)
    return [k for k, x in enumerate(coding.alphabet or ()) if not (is_aligned and x == GAP)]
