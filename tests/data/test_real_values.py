import struct

import numpy as np
import pytest

import distributed_mt as dmt
from distributed_mt.errors import InputError

REALS = np.float32([[-1.5, 440, 0.27], [3e-9, -1, 1.001], [1e12, 0, -200]])


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".parquet", ".npy"])
@pytest.mark.parametrize("values", [REALS, np.float32([[0, 300], [-1, np.nan]])], ids=len)
def test_real_values_are_written_and_read_back(tmp_path, suffix, values):
    options = {"visible": "gaussian", "missing": "keep"}
    dmt.write_data(dmt.Data.from_array(values, **options), path := tmp_path / f"data{suffix}")
    np.testing.assert_array_equal(dmt.read_data(path, **options), values)


def test_bytes_of_idx_are_not_scaled(tmp_path):
    (tmp_path / "idx").write_bytes(struct.pack(">2xBB2I2B", 8, 2, 1, 2, 7, 255))
    assert np.asarray(dmt.read_data(tmp_path / "idx", visible="gaussian")).tolist() == [[7, 255]]


def test_a_mark_for_thousands_is_never_taken_for_one_for_decimals(tmp_path):
    def read(text):
        (tmp_path / "table").write_text(text)
        return np.asarray(dmt.read_data(tmp_path / "table", visible="gaussian"))

    np.testing.assert_array_equal(read("1,001;-0,5\n"), np.float32([[1.001, -0.5]]))
    for text in ("-1,001;7\n", "1.001;0,5\n"):
        with pytest.raises(InputError, match="decimals or thousands"):
            read(text)


@pytest.mark.parametrize("visible", [None, "binary"])
def test_the_refusal_of_measurements_names_gaussian_units(shared_data, visible):
    path = shared_data / "measurements" / "winequality-white.csv"
    with pytest.raises(InputError, match="visible='gaussian'") as refusal:
        dmt.read_data(path, visible=visible)
    assert "max_value" not in str(refusal.value)
    expected = np.loadtxt(path, np.float32, delimiter=",")
    np.testing.assert_array_equal(dmt.read_data(path, visible="gaussian"), expected)
