import pickle
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from distributed_mt.data import CHUNK_VALUES, Data
from distributed_mt.errors import InputError

BYTES_PER_VALUE = {"binary": 1 / 8, "grey": 1, "real": 4}


def table(kind, shape=(40, 13)):
    random = np.random.default_rng(0)
    if kind == "binary":
        return random.integers(0, 2, shape).astype(np.float32)
    if kind == "grey":
        return random.integers(0, 256, shape).astype(np.float32) / np.float32(255)
    return random.random(shape, dtype=np.float32)


@pytest.fixture(params=BYTES_PER_VALUE)
def kind(request):
    return request.param


def test_values_come_back_exactly(kind):
    data = Data.from_array(table(kind))
    np.testing.assert_array_equal(np.asarray(data), table(kind), strict=True)
    assert (data.shape, len(data), data.n_units) == ((40, 13), 40, 13)
    assert data.is_binary == (kind == "binary")


@given(arrays(np.float32, array_shapes(min_dims=2, max_dims=2), elements=st.floats(0, 1, width=32)))
def test_any_probabilities_come_back_exactly(values):
    np.testing.assert_array_equal(np.asarray(Data.from_array(values)), values)


def test_pickles_in_the_compact_form(kind):
    values = table(kind, (500, 64))
    data = Data.from_array(values, image_shape=(8, 8))
    pickled = pickle.dumps(data)
    assert len(pickled) < values.size * BYTES_PER_VALUE[kind] + 500
    assert pickle.loads(pickled).fingerprint() == data.fingerprint()
    assert pickle.loads(pickled).image_shape == (8, 8)


def test_late_rows_widen_the_form_of_earlier_ones():
    shape = (CHUNK_VALUES // 100 + 7, 100)
    values = np.concatenate([table(kind, shape) for kind in ("binary", "grey", "real", "binary")])
    np.testing.assert_array_equal(np.asarray(Data.from_array(values)), values)


def test_compacting_makes_no_large_temporaries():
    values = np.zeros((8000, 1000), np.uint8)
    tracemalloc.start()
    Data.from_array(values)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < values.nbytes / 2


def test_fingerprint_depends_on_the_numbers_alone(kind):
    values = table(kind)
    values[0, 0] = 0
    signed_zero = values.copy()
    signed_zero[0, 0] = -0.0
    forms = [values.astype(float), values.tolist(), np.asfortranarray(values), signed_zero]
    expected = Data.from_array(values, columns=list("abcdefghijklm")).fingerprint()
    assert {Data.from_array(form).fingerprint() for form in forms} == {expected}


def test_greys_divided_in_either_precision_are_the_same_data():
    levels = np.arange(256).reshape(16, 16)
    single = Data.from_array(levels.astype(np.float32) / np.float32(255))
    assert Data.from_array(levels / 255).fingerprint() == single.fingerprint()


def test_fingerprint_tells_shapes_and_values_apart():
    tables = [np.zeros((2, 3)), np.zeros((2, 4)), np.zeros((3, 2)), [[1]], [[128 / 255]]]
    assert len({Data.from_array(values).fingerprint() for values in tables}) == len(tables)


@pytest.mark.parametrize("rows", [slice(3, 30, 2), np.array([5, 5, -1]), np.arange(40) % 3 == 0])
def test_selected_rows_keep_their_names(kind, rows):
    chosen = Data.from_array(table(kind), columns=list("abcdefghijklm"))[rows]
    np.testing.assert_array_equal(np.asarray(chosen), table(kind)[rows])
    assert chosen.columns == tuple("abcdefghijklm")


def test_a_selection_equals_the_same_rows_given_directly():
    chosen = Data.from_array([[0, 1], [0.3, 1]])[:1]
    assert chosen.is_binary
    assert chosen.fingerprint() == Data.from_array([[False, True]]).fingerprint()


@pytest.mark.parametrize("index", [0, (slice(None), 0)])
def test_only_sets_of_rows_can_be_selected(index):
    with pytest.raises(TypeError, match="asarray"):
        Data.from_array([[0, 1]])[index]


@pytest.mark.parametrize("rows", [slice(0, 9), np.array([7, 2])])
def test_nothing_handed_in_or_out_can_change_the_data(kind, rows):
    values = table(kind)
    data = Data.from_array(values)
    batch = data.probabilities(rows)
    np.testing.assert_array_equal(batch, values[rows], strict=True)
    assert batch.flags.c_contiguous
    batch[:] = values[:] = np.asarray(data)[:] = 0.5
    np.testing.assert_array_equal(np.asarray(data), table(kind))


def test_unit_means_cover_every_chunk(kind):
    values = table(kind, (CHUNK_VALUES // 10, 25))
    expected = values.mean(axis=0, dtype=np.float64)
    np.testing.assert_allclose(Data.from_array(values).unit_means(), expected, rtol=1e-12)


def test_a_stack_of_images_is_flattened_by_rows():
    images = table("grey", (5, 3, 4))
    data = Data.from_array(images)
    np.testing.assert_array_equal(np.asarray(data), images.reshape(5, 12))
    assert repr(data) == "<Data: 5 rows × 12 units, values in [0, 1], 3 × 4 images>"


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        ([[0, 1], [1, np.nan]], {}, "nan at row 1, column 1.*fill it in"),
        ([[0, 255]], {}, "255 at row 0, column 1.*divide"),
        ([[1e300]], {}, r"1e\+300 at row 0"),
        ([[0, -1]], {}, "-1 at row 0, column 1.*spins"),
        (np.zeros((0, 3)), {}, "no values"),
        ([0, 1], {}, r"shape \(2,\); reshape"),
        ([[0, 1], [0]], {}, "different lengths"),
        ([["0", "1"]], {}, "not a real number"),
        ([[0, None]], {}, "row 0, column 1.*missing='drop'"),
        ([[1j]], {}, "not a real number"),
        ({"a": [1]}, {}, "a dict, not a table"),
        (np.ma.masked_equal([[0, 1]], 1), {}, "masked"),
        ([[0, 1]], {"columns": ["a"]}, "2 columns but 1"),
        ([[0, 1]], {"image_shape": (2, 2)}, "2 × 2 has 4"),
    ],
)
def test_unusable_arrays_are_refused_by_name(values, options, message):
    with pytest.raises(InputError, match=f"^validation .*{message}"):
        Data.from_array(values, name="validation", **options)


def test_arrays_do_not_need_pyarrow():
    code = (
        "import sys; from distributed_mt.data.readers import as_data; "
        "as_data([[1]]); print('pyarrow' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
