import gzip
import io
import struct

import numpy as np
import pytest

from distributed_mt.data import Data
from distributed_mt.data.readers import as_data, read_data
from distributed_mt.errors import InputError

IMAGES = np.random.default_rng(0).integers(0, 256, (6, 3, 4), dtype=np.uint8)


def idx(array, type_code=0x08, shape=None):
    shape = shape or array.shape
    return struct.pack(f">2xBB{len(shape)}I", type_code, len(shape), *shape) + array.tobytes()


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


@pytest.fixture(params=[bytes, gzip.compress], ids=["plain", "gzip"])
def read(request, tmp_path):
    def read(content, **options):
        path = tmp_path / "misnamed.csv"
        path.write_bytes(request.param(content))
        return read_data(path, **options)

    return read


def test_idx_bytes_are_scaled_images(read):
    data = read(idx(IMAGES))
    assert data.image_shape == (3, 4)
    assert data.fingerprint() == Data.from_array(IMAGES / 255).fingerprint()


def test_idx_floats_are_big_endian_and_unscaled(read):
    values = np.array([[0.1, 1], [0, 0.7]], ">f4")
    np.testing.assert_array_equal(np.asarray(read(idx(values, 0x0D))), values)


def test_idx_bytes_of_zeros_and_ones_need_a_scale(read):
    with pytest.raises(InputError, match="max_value=1 "):
        read(idx(IMAGES % 2))
    assert read(idx(IMAGES % 2), max_value=1).is_binary


@pytest.mark.parametrize("dtype", [bool, "u1", ">i4", "f2", "f8"])
@pytest.mark.parametrize("order", "CF")
def test_npy_of_any_real_type_and_order_is_read(read, dtype, order):
    data = read(npy((IMAGES % 2).astype(dtype, order=order)))
    np.testing.assert_array_equal(np.asarray(data), (IMAGES % 2).reshape(6, 12))
    assert data.image_shape == (3, 4)


@pytest.mark.parametrize("order", "CF")
def test_transposed_arrays_have_their_rows_on_the_last_axis(read, order):
    data = read(npy(np.moveaxis(IMAGES / 255, 0, -1).copy(order)), transpose=True)
    assert (data.fingerprint(), data.image_shape) == (read(idx(IMAGES)).fingerprint(), (3, 4))


@pytest.mark.parametrize("dtype", ["S1", "<U1", ">U1"])
def test_npy_strings_are_symbols(read, dtype):
    data = read(npy(np.array([["G", "A"], ["-", "A"]], dtype)))
    assert (data.alphabet, np.asarray(data).tolist()) == (("-", "A", "G"), [[2, 1], [0, 1]])


@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf", b"\r\n\n", b"; note\n" * 200], ids=len)
def test_fasta_is_recognised_after_any_preamble(read, start):
    data = read(start + b">a, 1\nAC\n>b, 2\nGT\n")
    assert (data.visible, data.shape) == ("categorical", (2, 2))


@pytest.mark.parametrize(
    "content", [b">old,young\n0,1\n1,1\n", b";a;b\n>x;0;1\n>y;1;1\n", b">x 0 1\n<y 1 1\n"], ids=len
)
def test_a_table_that_starts_like_fasta_is_still_a_table(read, content):
    assert np.asarray(read(content)).tolist() == [[0, 1], [1, 1]]


def test_npy_bytes_need_a_scale(read):
    with pytest.raises(InputError, match=r"row 0 .*max_value=255"):
        read(npy(IMAGES))
    assert read(npy(IMAGES), max_value=255).fingerprint() == read(idx(IMAGES)).fingerprint()


def test_array_columns_are_dropped_by_position(read):
    assert np.asarray(read(npy([[0, 1, 7], [1, 1, 3]]), drop_columns=-1)).tolist() == [
        [0, 1],
        [1, 1],
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (idx(np.arange(9, dtype=np.uint8)), "file of labels"),
        (idx(IMAGES, shape=(2**32 - 1,) * 3), "header claims|GB of memory"),
        (idx(IMAGES)[:-1], "header claims"),
        (idx(IMAGES) + b"0", "more than the shape"),
        (idx(IMAGES)[:9], "inside its header"),
        (npy(np.eye(3))[:-1], "header claims"),
        (npy(np.eye(3))[:20], "truncated or damaged"),
        (npy(np.array([[{}]], object)), "pickled objects"),
        (npy(np.array([[1j]])), "real numbers"),
        (npy(np.zeros(3)), r"shape \(3,\)"),
        (npy(np.zeros((0, 3))), "no values"),
        (npy([[0, 1], [np.nan, 0]]), "row 1 .*column 0 .*missing"),
        (b"", "is empty"),
        (b"PK\x03\x04", "truncated or damaged"),
        (b"\x07\x00\x09", "not in a known format"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unusable_files_are_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize("content", [idx(IMAGES), npy(np.eye(3)), b"0,1\n1,1\n"], ids=len)
def test_damaged_gzip_is_refused_or_read_unchanged(tmp_path, content):
    path = tmp_path / "file.gz"
    packed = gzip.compress(content, mtime=0)
    path.write_bytes(packed)
    outcomes = {read_data(path).fingerprint()}
    for at in range(2, len(packed)):
        for damaged in (packed[:at], packed[:at] + bytes([packed[at] ^ 4]) + packed[at + 1 :]):
            path.write_bytes(damaged)
            try:
                outcomes.add(read_data(path).fingerprint())
            except InputError:
                outcomes.add("refused")
    assert len(outcomes) == 2
    assert "refused" in outcomes


def test_paths_that_are_not_files_are_refused(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        read_data(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="is a folder"):
        read_data(tmp_path)
    with pytest.raises(InputError, match="not a path"):
        read_data(7)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_value": 0}, "not a positive number"),
        ({"max_value": "255"}, "not a positive number"),
        ({"header": 0}, "header=True or header=False"),
        ({"drop_columns": 1.5}, "names or positions"),
        ({"drop_columns": 2}, "no column 2 .*from 0 to 1"),
        ({"drop_columns": [0, 1]}, "no column of numbers left"),
        ({"image_shape": 2}, "not a height and a width"),
    ],
)
def test_bad_options_are_refused(read, options, message):
    with pytest.raises(InputError, match=message):
        read(npy(np.eye(2)), **options)


def test_as_data_takes_data_arrays_and_paths(tmp_path):
    path = tmp_path / "eye.npy"
    np.save(path, np.eye(3))
    data = as_data(np.eye(3))
    assert as_data(data) is data
    assert as_data(path).fingerprint() == as_data(str(path)).fingerprint() == data.fingerprint()


def test_mnist_is_read_exactly(shared_data):
    path = shared_data / "mnist" / "t10k-images-idx3-ubyte.gz"
    levels = np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=16)
    data = read_data(path)
    assert (data.shape, data.image_shape) == ((10000, 784), (28, 28))
    assert np.array_equal(np.asarray(data).ravel(), levels / np.float32(255))
