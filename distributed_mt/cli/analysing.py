"""The commands that write a table: those of `distributed_mt.analysis`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from .. import analysis
from ..analysis.comparing import is_run_folder
from ..analysis.coupling import coupling_factors, couplings_from, ranked_pairs, separation_for
from ..api.given_models import as_model, as_rbm
from ..api.loading import load
from ..data import Data
from ..errors import InputError
from ..models.rbm import RBM
from ..models.rows import rows_for, units_of
from ..report.figures import figure_of
from ..report.panels.contacts import contact_panels
from ..report.plots import plot_comparison
from ..report.sources import folder_of, training_data
from ..results.run import Run
from .flags import READING
from .mutant_lists import read_mutants
from .outcome import Outcome
from .parser import Options
from .reading import is_file, reader
from .tables import Destination


def contacts_command(options: Options) -> Outcome:
    """`dmt contacts`: the pairs of sites, the best first."""
    destination, model = Destination(options), as_rbm(options["model"])
    separation = separation_for(model, options.get("min_separation"))
    scores = analysis.contacts(model, _rows(options, model), gaps=options.get("gaps", True))
    (first, second), labels = ranked_pairs(scores, separation), _labels(model)
    if destination.plot:
        destination.draw(figure_of(contact_panels(model, scores, separation, model.n_visible)))
    sites = {"site_1": labels.take(first), "site_2": labels.take(second)}
    return destination.write([pa.table({**sites, "score": scores[first, second]})])


def couplings_command(options: Options) -> Outcome:
    """`dmt couplings`: each pair of sites once. Only one site's are in memory at a time."""
    destination, model = Destination(options), as_rbm(options["model"])
    factors, labels = coupling_factors(model, _rows(options, model)), _labels(model)

    def parts() -> Iterator[pa.Table]:
        for site in range(model.n_visible):
            values = couplings_from(factors, site)[1:]
            later, *states = np.indices(values.shape).reshape(3, -1)
            sites = np.full_like(later, site), site + 1 + later
            columns = {f"site_{k}": labels.take(x) for k, x in enumerate(sites, 1)}
            if model.alphabet:
                symbols = pa.array(model.alphabet)
                columns |= {f"state_{k}": symbols.take(x) for k, x in enumerate(states, 1)}
            yield pa.table({**columns, "coupling": values.ravel()})

    return destination.write(parts())


def mutation_effects_command(options: Options) -> Outcome:
    """`dmt mutation-effects`, which carries over the other columns of a table of mutants."""
    destination, model = Destination(options), as_rbm(options["model"])
    sequence, listed, encoding = map(options.get, ("sequence", "mutations", "encoding"))
    if is_file(sequence) and not model.coding.has_alphabet:
        sequence = reader(options)(sequence, **units_of(model))
    mutants = None if listed is None else read_mutants(listed, encoding)
    table = analysis.mutation_effects(model, sequence, mutants and mutants.names)
    for heading, cells in mutants.others if mutants else ():
        while heading in table.column_names:
            heading = f"given_{heading}"
        table = table.append_column(heading, pa.array(cells, pa.string()))
    return destination.write([table])


def score_command(options: Options) -> Outcome:
    """`dmt score`."""
    destination, model = Destination(options), as_model(options["model"])
    data = reader(options)(options["data"], **units_of(model))
    return destination.write([analysis.score(model, data)])


def compare_command(options: Options) -> Outcome:
    """`dmt compare`. The reading flags are for the data."""
    destination, path, draws = Destination(options), options.pop("data"), options.pop("draws")
    units = {name: options.pop(name, None) for name in ("visible", "alphabet")}
    if is_run_folder(draws):
        draws = load(draws)
        units = units_of(draws.model)
    data = _training_rows(path) if is_run_folder(path) else reader(options)(path, **units)
    found = analysis.compare(data, draws, **_of(options, "max_rows", "seed"))
    if destination.plot:
        destination.draw(plot_comparison(found))
    return destination.write([found.table()], found.summary())


def _of(options: Options, *names: str) -> dict[str, Any]:
    return {name: options[name] for name in names if name in options}


def _labels(model: RBM) -> pa.Array:
    return pa.array(analysis.site_labels(model))


def _rows(options: Options, model: RBM) -> Data:
    """The file that was given, or else the rows that the model's run was trained on."""
    if "data" in options:
        return rows_for(model, reader(options)(options["data"], **units_of(model)), "data")
    if given := [flag.name for flag in READING if flag.keyword in options]:
        raise InputError(f"{given[0]} is for a FILE, and none is given; leave it out")
    return _training_rows(options["model"])


def _training_rows(path: str) -> Data:
    run = load(path) if is_run_folder(path) else None
    if not isinstance(run, Run):
        raise InputError(f"{path} is not a training run, so it names no data; give a FILE of rows")
    try:
        return training_data(run, folder_of(path), None)
    except InputError as error:
        raise InputError(f"{str(error).partition('; pass')[0]}; give the rows as FILE") from error
