import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from distributed_mt.data import CHUNK_VALUES, Data
from distributed_mt.data.readers import as_data
from distributed_mt.errors import InputError

NAN = np.nan


def test_the_fingerprint_of_binary_data_is_the_released_one():
    prints = [Data.from_array([[0, x], [1, 0]]).fingerprint()[:12] for x in (1, 0.2, 0.3)]
    assert prints == ["25e89c55abe6", "8120bc6f135f", "ffd558aadd42"]


def test_signs_are_spins():
    data = Data.from_array([[1, -1], [1, 1]])
    assert (data.visible, data.is_binary, data.is_certain) == ("spin", False, True)
    assert_array_equal(np.asarray(data), np.float32([[1, -1], [1, 1]]), strict=True)
    assert data.probabilities(slice(None)).tolist() == [[1, 0], [1, 1]]
    assert data[1:].visible == "spin"


def test_spins_and_bits_stand_in_for_each_other_on_request():
    spins, bits = Data.from_array([[1, -1]]), Data.from_array([[1, 0]])
    assert spins.fingerprint() != bits.fingerprint()
    for source in ([[1, 0]], [[1, -1]], bits, spins):
        assert as_data(source, visible="spin").fingerprint() == spins.fingerprint()
        assert as_data(source, visible="binary").fingerprint() == bits.fingerprint()


@pytest.mark.parametrize(("first", "last"), [(0, -1), (-1, 0), (-1, 0.5)])
def test_minus_one_is_refused_beside_other_values_however_far_apart(first, last):
    values = np.ones((CHUNK_VALUES, 3))
    values[0, 0], values[-1, 0] = first, last
    with pytest.raises(InputError, match="not ±1"):
        Data.from_array(values)


def test_states_are_numbered_and_their_bits_are_state_major():
    data = Data.from_array([[2, 0], [1, 0]], visible="categorical")
    assert (data.alphabet, data.shape) == (("0", "1", "2"), (2, 2))
    assert_array_equal(np.asarray(data), np.int8([[2, 0], [1, 0]]), strict=True)
    assert data.probabilities(np.array([0])).tolist() == [[0, 1, 0, 0, 1, 0]]
    assert data.unit_means().tolist() == [0, 1, 0.5, 0, 0.5, 0]
    assert data[1:].alphabet == data.alphabet


def test_symbols_are_matched_against_the_alphabet():
    assert Data.from_array([["up", "down"]]).alphabet == ("down", "up")
    data = Data.from_array([["t", "A", None]], alphabet="TGCA", missing="keep")
    assert np.asarray(data).tolist() == [[0, 3, -1]]
    again = Data.from_array(np.asarray(data), alphabet="TGCA", missing="keep")
    assert again.fingerprint() == data.fingerprint()


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        ([[0, 2]], {}, "max_value.*visible='categorical'"),
        ([[0.5, 1]], {"visible": "spin"}, "0.5 is not a spin"),
        ([[0.5, 1]], {"visible": "categorical"}, "0.5 is not a state"),
        ([[127, 1]], {"visible": "categorical"}, "from 0 to 126"),
        ([[0, -1]], {"visible": "categorical", "missing": "drop"}, "-1 is not a state"),
        ([[0, 4]], {"alphabet": "ACGT"}, "column 1.*alphabet 'ACGT'"),
        ([["A", "Z"]], {"alphabet": "ACGT"}, r"'Z' at index \(0, 1\)"),
        ([[-1, NAN]], {"missing": 0}, "not ±1"),
        ([[0, NAN]], {"missing": 7}, "filled in"),
        ([[0, NAN]], {"missing": "drop"}, "every row"),
        ([[0, 1]], {"missing": "mean"}, "missing='mean' is not valid"),
        ([[0], [1]], {"weights": [1]}, "2 rows"),
        ([[0], [1]], {"weights": [1, -2]}, "-2 at row 1"),
        ([[0], [1]], {"weights": [1, NAN]}, "nan at row 1"),
        ([[0], [1]], {"weights": [0, 0]}, "weight 0"),
        ([[0], [1]], {"weights": "ab"}, "not numbers"),
    ],
)
def test_values_that_do_not_fit_are_refused(values, options, message):
    with pytest.raises(InputError, match=message):
        Data.from_array(values, **options)


@pytest.mark.parametrize(
    "values", [[[0, NAN], [1, 1]], [[0, None], [1, 1]], np.ma.masked_equal([[0, 9], [1, 1]], 9)]
)
def test_gaps_are_kept_dropped_or_filled(values, caplog):
    kept = Data.from_array(values, missing="keep", weights=[2, 3])
    assert_array_equal(np.asarray(kept), [[0, NAN], [1, 1]])
    assert (kept.has_missing, kept[1:].has_missing) == (True, False)
    assert kept.fingerprint() != Data.from_array(values, missing=0).fingerprint()
    assert np.asarray(as_data(kept, missing=0.5)).tolist() == [[0, 0.5], [1, 1]]
    dropped = as_data(kept, missing="drop")
    assert (np.asarray(dropped).tolist(), dropped.weights.tolist()) == ([[1, 1]], [3])
    assert "1 of 2 rows" in caplog.text
    with pytest.raises(InputError, match=r"row 0, column 1.*missing='drop'"):
        as_data(kept)


def test_a_late_gap_costs_one_bit_per_value():
    values = np.ones((CHUNK_VALUES // 32, 64), np.float32)
    values[-1, 3] = NAN
    pickled = pickle.dumps(Data.from_array(values, missing="keep"))
    assert len(pickled) < values.size / 4 + 1000
    assert_array_equal(np.asarray(pickle.loads(pickled)), values)


def test_means_are_weighted_and_skip_gaps():
    data = Data.from_array([[1, NAN, NAN], [0, 1, NAN], [1, 0, NAN]], missing="keep")
    assert_allclose(data.unit_means(), [2 / 3, 0.5, 0.5])
    assert_allclose(data.with_weights([1, 3, 0]).unit_means(), [0.25, 1, 0.5])
    states = Data.from_array([[1, NAN]], visible="categorical", missing="keep")
    assert_array_equal(states.probabilities(slice(None)), [[0, NAN, 1, NAN]])


def test_weights_follow_their_rows_but_not_into_the_fingerprint():
    data = Data.from_array([[0], [1], [2]], alphabet="xyz")
    weighted = pickle.loads(pickle.dumps(data.with_weights([1, 0, 3])))
    assert (data.weights, weighted[::-2].weights.tolist()) == (None, [3, 1])
    assert not weighted.weights.flags.writeable
    assert weighted.fingerprint() == data.fingerprint()


def test_alphabets_are_converted_by_symbol():
    data = as_data(["ACGT"])
    assert as_data(data, alphabet="ACGT-") is data
    assert np.asarray(as_data(data, alphabet="TGCA")).tolist() == [[3, 2, 1, 0]]
    assert as_data(as_data([[0, 1]]), visible="categorical").alphabet == ("0", "1")
    with pytest.raises(InputError, match="symbol 'T'"):
        as_data(data, alphabet="ACG")
    with pytest.raises(InputError, match="symbol 'A'"):
        as_data(data, visible="binary")
