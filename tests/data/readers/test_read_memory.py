import subprocess
import sys
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
import xarray as xr

from distributed_mt import RBM
from distributed_mt.data import Data
from distributed_mt.data.readers import as_data, read_data
from distributed_mt.errors import InputError

BITS = np.random.default_rng(0).integers(0, 2, (7, 4))


def values(data):
    return np.asarray(data).tolist()


@pytest.mark.parametrize("dtype", [bool, "f2", "Int8", "Float64", "boolean", "category", object])
def test_a_frame_of_any_dtype_gives_the_values_of_its_array(dtype, caplog):
    data = as_data(pd.DataFrame(BITS).astype(dtype))
    assert data.fingerprint() == Data.from_array(BITS).fingerprint()
    assert (data.columns, caplog.messages) == (None, [])


def test_sparse_and_mixed_columns_are_read_by_their_values():
    frame = pd.DataFrame(
        {
            "sparse": pd.arrays.SparseArray([1, 0, 1], fill_value=1),
            "mixed": [True, "0.25", np.float32(0.5)],
            "reals": [Fraction(1, 4), np.True_, 0],
        }
    )
    assert values(as_data(frame)) == [[1, 1, 0.25], [0, 0.25, 1], [1, 0.5, 0]]
    with pytest.raises(InputError, match=r"row 1 .*column 'a': 'one' is not a number"):
        as_data(pd.DataFrame({"a": [0, "one"]}))


def test_every_kind_of_gap_in_a_frame_is_missing():
    frame = pd.DataFrame({"a": pd.array([1, None], "Int8"), "b": [pd.NA, 1], "c": [np.nan, 0]})
    assert values(read_data(frame, missing=0.5)) == [[1, 0.5, 0.5], [0.5, 1, 0]]
    with pytest.raises(InputError, match=r"row 0 .*column 'b'.*missing"):
        as_data(frame)


def test_an_empty_column_among_symbols_is_a_unit_with_no_values():
    frame = pd.DataFrame({"a": [np.nan, np.nan], "b": ["A", "B"]})
    assert values(read_data(frame, missing="keep")) == [[-1, 0], [-1, 1]]


def test_an_index_identifiers_and_dates_are_set_aside_with_notices(caplog):
    columns = {"who": ["Ann", "Bo"], "day": pd.date_range("2024", periods=2), "a": [0, 1]}
    assert as_data(pd.DataFrame(columns, index=[1, 0])).columns == ("a",)
    assert len(caplog.messages) == 3


@pytest.mark.parametrize("dtype", [int, "Int8"])
def test_labels_become_strings_and_may_repeat(dtype):
    data = as_data(pd.DataFrame(BITS, columns=[7, "a", "a", ("b", 1)]).astype(dtype))
    assert (data.columns, values(data)) == (("7", "a", "a", "('b', 1)"), BITS.tolist())


def test_categoricals_and_arrays_of_strings_are_symbols():
    letters = np.array(list("ACGT"))[BITS * 3]
    for source in (pd.DataFrame(letters).astype("category"), letters, letters.astype(object)):
        data = read_data(source)
        assert (data.alphabet, values(data)) == (("A", "T"), BITS.tolist())


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "lil", "dok", "dia", "bsr"])
def test_a_sparse_matrix_of_any_form_is_read(form):
    matrix = scipy.sparse.coo_matrix(BITS).asformat(form)
    assert values(as_data(matrix)) == BITS.tolist()
    assert values(read_data(matrix, transpose=True, drop_columns=0)) == BITS.T[:, 1:].tolist()


def test_a_sparse_matrix_too_large_to_hold_is_refused_at_once():
    with pytest.raises(InputError, match="more than this machine has"):
        as_data(scipy.sparse.coo_array((10**9, 10**9)))


def test_options_apply_to_arrays():
    assert values(read_data(BITS.T * 9, transpose=True, max_value=9)) == BITS.tolist()
    assert values(read_data(np.ma.masked_equal([[1, 7]], 7), missing=0)) == [[1, 0]]


def test_reading_an_array_imports_no_library_of_tables():
    script = (
        "import sys; from distributed_mt.data.readers import read_data; read_data([[0, 1]]); "
        "assert not {'pandas', 'scipy.sparse', 'h5py'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


class Exporter:
    """A frame of some other library, which offers only Arrow's interface."""

    def __init__(self, columns):
        self.__arrow_c_stream__ = pa.table(columns).__arrow_c_stream__


@pytest.mark.parametrize("frame", [pl.DataFrame, pl.LazyFrame, Exporter])
def test_frames_that_export_to_arrow_keep_their_names(frame):
    data = as_data(frame({"who": ["Ann", "Bo"], "a": [0, 1], "b": [True, True]}))
    assert (values(data), data.columns, data.names) == ([[0, 1], [1, 1]], ("a", "b"), ("Ann", "Bo"))
    model = RBM(np.eye(2), np.zeros(2), np.zeros(2), columns=data.columns)
    with pytest.raises(InputError, match="model's order"):
        model.free_energy(frame({"b": [1, 1], "a": [0, 1]}))


def test_an_array_that_exports_to_arrow_keeps_its_shape():
    assert values(as_data(xr.DataArray(BITS))) == values(read_data(xr.DataArray(BITS)))
    assert values(as_data(xr.DataArray(BITS))) == BITS.tolist()


def test_columns_of_polars_and_arrow_hold_symbols_or_sequences():
    rows = ["ACGT", "TT-A"]
    letters = pl.DataFrame(list(map(list, rows)), orient="row").cast(pl.Categorical)
    for source in (pl.Series(rows), pa.chunked_array([rows]), letters):
        assert as_data(source).fingerprint() == as_data(rows).fingerprint()


@pytest.mark.parametrize("kind", ["bool", "bfloat16", "gradient", "sparse"])
def test_pytorch_tensors_are_arrays(kind):
    torch = pytest.importorskip("torch", reason="PyTorch is too large to install for the tests")
    tensor = torch.tensor(BITS, dtype=getattr(torch, kind, None) if "b" in kind else torch.float32)
    tensor = tensor.to_sparse() if kind == "sparse" else tensor.requires_grad_(kind == "gradient")
    model = RBM(np.eye(4), np.zeros(4), np.zeros(4))
    assert values(read_data(tensor)) == values(Data.from_array(tensor)) == BITS.tolist()
    assert model.free_energy(tensor.to_dense()[0]) == model.free_energy(BITS[0])
    assert values(read_data(list(tensor.to_dense()))) == BITS.tolist()
    assert read_data(tensor.to_dense().reshape(7, 1, 2, 2)).image_shape == (2, 2)
