"""Mutation effects, against enumeration, and the names of mutants."""

from dataclasses import replace

import numpy as np
import pytest

import distributed_mt as dmt
from distributed_mt.analysis import mutation_effects, site_labels
from tests import quadrature


@pytest.mark.parametrize("hidden", quadrature.HIDDEN)
@pytest.mark.parametrize("visible", ["binary", "spin", "categorical"])
def test_effects_are_differences_of_enumerated_log_probabilities(visible, hidden):
    model = quadrature.small_rbm(visible, hidden, 0.5)
    solution = quadrature.solved(model)
    wild = solution.states[5]
    names = [
        ":".join(f"{unit}={state[unit]}" for unit in np.flatnonzero(state != wild))
        for state in solution.states
    ]
    expected = dict(zip(names, solution.free_energies[5] - solution.free_energies, strict=True))
    listed = mutation_effects(model, wild, names)
    np.testing.assert_allclose(listed["effect"], list(expected.values()), atol=1e-7)

    singles = mutation_effects(model, wild).to_pydict()
    assert set(singles["mutant"]) == {name for name in names if name.count("=") == 1}
    np.testing.assert_allclose(singles["effect"], [expected[x] for x in singles["mutant"]])


def test_mutants_are_named_in_the_first_records_residue_numbers(family):
    assert site_labels(family) == ("26", "27", "27.1", "28", "30")
    table = mutation_effects(family, mutations=["D28A", "a26c:E30D", "E30E", "WT"])
    energies = family.free_energy(["AC-DE", "AC-AE", "CC-DD", "AC-DE", "AC-DE"])
    np.testing.assert_allclose(table["effect"], energies[0] - energies[1:], atol=1e-9)
    assert table["site"].to_pylist() == ["28", None, "30", None]


def test_all_single_mutants_leave_gaps_out(family):
    table = mutation_effects(family)
    assert len(table) == 4 * 19
    assert table["mutant"].to_pylist()[:2] == ["A26C", "A26D"]
    assert "-" not in table["substitution"].to_pylist()


def test_the_wild_type_may_be_aligned_or_as_written_or_a_file(family, alignment):
    expected = mutation_effects(family)
    for sequence in ("AC-DE", "mkAC-DwE", alignment):
        assert mutation_effects(family, sequence).equals(expected)
    assert mutation_effects(replace(family, focus=None), alignment).equals(expected)


def test_a_mutant_at_an_insertion_has_no_effect_and_warns(family):
    with pytest.warns(UserWarning, match="1 of the 2 mutants, such as W29A"):
        effects = mutation_effects(family, mutations=["W29A", "D28A"])["effect"]
    assert np.isnan(effects).tolist() == [True, False]


@pytest.mark.parametrize(
    ("mutant", "message"),
    [
        ("C26D", "expects C at 26, but the sequence has A there"),
        ("A29D", "the sequence has W there"),
        ("A1C", "no site.*from 24 to 30"),
        ("A26J", "does not know"),
        ("A26C:A26D", "one site twice"),
        ("Ala26Cys", "write it like H24A"),
        (3, "list of names"),
    ],
)
def test_a_wrong_mutant_is_refused(family, mutant, message):
    with pytest.raises(dmt.InputError, match=message):
        mutation_effects(family, mutations=[mutant])


def test_real_values_and_a_missing_wild_type_are_refused():
    with pytest.raises(dmt.InputError, match="real values have no mutants"):
        mutation_effects(quadrature.small_rbm("gaussian", "binary"), [100.0, 0.0])
    with pytest.raises(dmt.InputError, match="give the wild type"):
        mutation_effects(quadrature.small_rbm("binary", "binary"))
