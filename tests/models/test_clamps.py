import numpy as np
import pandas as pd
import pytest

import distributed_mt as dmt
from distributed_mt.models.clamps import clamps_for
from tests import oracles

POTTS = oracles.random_potts(4, 3, 2, alphabet="ACG", columns=["w", "x", "y", "z"])
BINARY = oracles.random_rbm(3, 2, columns=["a", "b", "c"])


@pytest.mark.parametrize(
    "clamp",
    [
        {"w": "G", "y": "A"},
        {0: 2, -2: 0},
        {"0": "G", "2": "0"},
        {"w": "G", "x": None, "y": "A", "z": np.nan},
        {"w": "G", "x": "X", "y": "A", "z": -1},
        ["G", "X", "A", "n"],
        pd.Series({"name": "HG01", "w": "G", "x": "X", "y": "A", "z": None}),
        "G?A?",
        "gXaX",
        ["G", None, "A", None],
        [2, np.nan, 0, np.nan],
        np.array([2, -1, 0, -1]),
        np.ma.array([2, 1, 0, 1], mask=[0, 1, 0, 1]),
    ],
    ids=lambda clamp: " ".join(str(clamp).split()),
)
def test_every_way_to_write_a_clamp_means_the_same(clamp):
    clamps = clamps_for(POTTS, clamp, 0)
    expected = [[0, 0, 1], [np.nan] * 3, [1, 0, 0], [np.nan] * 3]
    np.testing.assert_array_equal(POTTS.coding.by_unit(clamps.bits[0]), expected)
    assert not clamps.is_table


def test_a_table_comes_from_a_file_or_a_frame_whose_names_are_checked(tmp_path):
    (tmp_path / "rows.csv").write_text("a,b,c\n1,,0\n,1,\n")
    frame = pd.DataFrame({"a": [1, None], "b": [None, 1], "c": [0, None]})
    for source in (tmp_path / "rows.csv", frame):
        clamps = clamps_for(BINARY, source, 0)
        np.testing.assert_array_equal(clamps.bits, [[1, np.nan, 0], [np.nan, 1, np.nan]])
        assert clamps.is_table
    with pytest.raises(dmt.InputError, match="the model has 'a' there"):
        clamps_for(BINARY, frame[["b", "a", "c"]], 0)


def test_grey_values_are_clamped_to_seeded_draws():
    bits = clamps_for(BINARY, np.tile([0.3, np.nan, 1], (4000, 1)), 0).bits
    assert set(bits[:, 0]) == {0, 1}
    np.testing.assert_allclose(bits.mean(axis=0), [0.3, np.nan, 1], atol=0.03)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"clamp": {"q": 1}}, "key 'q'.*such as 'a'"),
        ({"clamp": {3: 1}}, "from 0 to 2"),
        ({"clamp": {"a": 2}}, "choose from 0, 1"),
        ({"clamp": {"a": 1, 0: 0}}, "twice"),
        ({"clamp": [1, 0]}, "2 columns"),
        ({"clamp": np.ones((3, 3)), "n_chains": 100}, "n_chains=120"),
    ],
)
def test_a_bad_clamp_is_refused(options, message):
    with pytest.raises(dmt.InputError, match=message):
        dmt.sample(BINARY, **options)


def test_by_default_there_are_enough_ladders_for_every_row():
    draws = dmt.sample(BINARY, clamp=np.ones((7, 3)), n_draws=2, warmup=0)
    assert (draws.settings.n_ladders, draws.mean().shape) == (63, (7, 3))
    with pytest.raises(dmt.InputError, match="one at a time"):
        dmt.log_partition(BINARY, clamp=np.ones((7, 3)))


def test_the_labels_of_a_series_are_checked_as_names():
    row = pd.DataFrame({"a": [0, 1], "b": [0, 0], "c": [1, 0]}).iloc[1]
    assert BINARY.free_energy(row) == BINARY.free_energy([1, 0, 0])
    for use in (BINARY.free_energy, lambda row: dmt.impute(BINARY, row)):
        with pytest.raises(dmt.InputError, match=r"column 1 \(counting from 0\) of .* is 'c'"):
            use(row[["a", "c", "b"]])
    named_sequences = pd.Series({"one": "ACGA", "two": "GGCA"})
    assert POTTS.free_energy(named_sequences).shape == (2,)


def test_one_sequence_has_a_likelihood_and_its_mistakes_are_named():
    assert dmt.log_likelihood(POTTS, "ACGA") == dmt.log_likelihood(POTTS, ["ACGA"])
    for text, message in [
        ("ACG", "has 3 symbols, but the model needs 4"),
        ("AC!A", "'ACG'; correct it$"),
        ("rows.csv", "does not exist"),
    ]:
        with pytest.raises(dmt.InputError, match=message):
            dmt.sample(POTTS, clamp=text)
