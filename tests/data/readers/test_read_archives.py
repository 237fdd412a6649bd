"""The formats that hold named arrays: .npz and .mat."""

import gzip
import os
import struct
import sys
import zipfile
from functools import partial

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse

from distributed_mt.data.readers import read_data
from distributed_mt.errors import InputError

from .array_files import mat, mat73, saved

BITS = np.random.default_rng(0).integers(0, 2, (7, 5)).astype(float)
VERSIONS = ["4", "5", "7", "7.3"]
WRITERS = {
    "npz": partial(saved, np.savez),
    "compressed npz": partial(saved, np.savez_compressed),
    **{version: partial(mat, version) for version in VERSIONS},
    "gzip": lambda **arrays: gzip.compress(mat("7", **arrays)),
}


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "file").write_bytes(content)
        return np.asarray(read_data(tmp_path / "file", **options)).tolist()

    return read


@pytest.fixture(params=WRITERS)
def write(request):
    return WRITERS[request.param]


def zipped(members):
    def save(file):
        with zipfile.ZipFile(file, "w") as archive:
            for name, content in members.items():
                archive.writestr(name, content)

    return saved(save)


@pytest.mark.parametrize("dtype", [float, bool])
def test_the_one_table_is_read_beside_scalars_and_vectors(read, write, dtype, caplog):
    content = write(rate=30.0, spikes=BITS.astype(dtype), times=np.arange(7.0))
    assert read(content) == BITS.tolist()
    assert "read 'spikes' (7 × 5), and set aside 'rate'" in caplog.text
    assert read(content, transpose=True) == BITS.T.tolist()


def test_several_tables_need_a_variable(read, write):
    content = write(a=BITS, b=BITS[:2])
    with pytest.raises(InputError, match=r"'a' \(7 × 5\), 'b' \(2 × 5\); .*variable='a'"):
        read(content)
    assert read(content, variable="b") == BITS[:2].tolist()
    with pytest.raises(InputError, match="no variable='c'; give one of 'a'"):
        read(content, variable="c")


@pytest.mark.parametrize("form", ["npz", "7", "7.3"])
def test_images_keep_their_axes_over_many_blocks(read, form):
    images = np.random.default_rng(0).integers(0, 2, (300, 20, 30), dtype=np.uint8)
    rows = images.reshape(300, -1).tolist()
    assert read(WRITERS[form](x=images)) == rows
    assert read(WRITERS[form](x=np.moveaxis(images, 0, -1).copy()), transpose=True) == rows


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("values", [BITS / 2, BITS > 0, BITS * 0], ids=["real", "logical", "zero"])
def test_sparse_matlab_matrices_are_read(read, version, values):
    assert read(mat(version, x=scipy.sparse.csc_array(values))) == values.tolist()


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "dia", "bsr"])
def test_scipys_sparse_files_are_read(read, form):
    content = saved(scipy.sparse.save_npz, scipy.sparse.coo_array(BITS).asformat(form))
    assert read(content) == BITS.tolist()
    assert read(content, transpose=True) == BITS.T.tolist()


def sparse_npz(indices=(0, 1), indptr=(0, 1, 2), shape=(2, 2)):
    parts = {"indices": indices, "indptr": indptr, "shape": shape}
    return saved(np.savez, format=b"csr", data=[1, 1], **parts)


def claiming(content):
    """The file with 7 × 5 changed to a vast shape."""
    return content.replace(struct.pack("<2i", 7, 5), struct.pack("<2i", 2**30, 2**10))


VAST_NPY = saved(np.save, BITS).replace(b"(7, 5), }" + b" " * 9, b"(7000000000, 5), }")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (saved(np.savez, x=np.array([[{}, {}]] * 2)), r"'x' \(pickled objects\)"),
        (saved(np.savez), "holds no arrays"),
        (saved(np.savez, x=np.ones(3)), r"no table in 'x' \(3\)"),
        (zipped({"xl/workbook.xml": ""}), "damaged"),
        (zipped({"table.csv": "0,1", "other.csv": "1,0"}), "unpack it .*'table.csv'"),
        (zipped({"x.npy": VAST_NPY}), "header claims"),
        (sparse_npz(indices=(0, 10**6)), "damaged"),
        (sparse_npz(indptr=(0, 10**6, 0)), "damaged"),
        (sparse_npz(shape=(2, 10**8)), "header claims"),
        (mat("7", x={"a": BITS}), r"'x' \(a struct\)"),
        (mat("7.3", x={"a": BITS}), r"'x' \(a struct\)"),
        (mat("7", x=np.array([[1, "a"]], object)), r"'x' \(a cell array\)"),
        (mat("7", x={"a": BITS}, rate=1), "several tables"),
        (mat("5", x=BITS * 1j), "complex"),
        (mat("4", x=BITS * 1j), "complex"),
        (claiming(mat("4", x=BITS)), "GB of memory"),
        (struct.pack("<5i", 50, -22, 1, 0, 2) + b"x\0", "stalled"),
        (claiming(mat("5", x=BITS)), "GB of memory"),
        (mat73(lambda file: file.create_dataset("x", (10**6, 10**6), "f8")), "header claims"),
        (
            mat73(lambda file: file.create_dataset("x", (2, 2), "u1", external=[("other", 0, 4)])),
            "other files",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unusable_files_are_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_an_object_does_not_hide_the_matrix_beside_it(read):
    def element(kind, content):
        return struct.pack("<2I", kind, len(content)) + content + bytes(-len(content) % 8)

    words = b"".join(element(1, word) for word in (b"s", b"MCOS", b"string"))
    matrix = mat("5", x=BITS)
    opaque = element(14, element(6, struct.pack("<2I", 17, 0)) + words + matrix[128:])
    assert read(matrix[:128] + opaque + matrix[128:]) == BITS.tolist()


def test_a_crash_in_scipy_is_a_refusal(read, monkeypatch):
    monkeypatch.setattr(scipy.io, "loadmat", lambda *_, **__: os.abort())
    with pytest.raises(InputError, match="its parser crashed"):
        read(mat("5", x=BITS))


def hdf5(fill):
    def save(file):
        with h5py.File(file, "w") as root:
            fill(root)

    return saved(save)


@pytest.mark.parametrize("layout", [{}, {"chunks": (2, 3), "compression": "lzf"}], ids=len)
def test_a_data_set_is_found_anywhere_in_hdf5(read, layout):
    def fill(root):
        root.create_dataset("run/spins", data=BITS > 0, **layout)
        root["run/beta"], root["names"] = 0.4, [["a", "b"], ["c", "d"]]

    assert read(hdf5(fill)) == read(hdf5(fill), variable="/run/spins") == BITS.tolist()
    assert read(hdf5(fill), transpose=True) == BITS.T.tolist()


def test_a_filter_that_hdf5_lacks_is_not_called_damage(read):
    def fill(root):
        stored = root.create_dataset(
            "x", (4, 3), "u1", compression=32001, allow_unknown_filter=True
        )
        stored.id.write_direct_chunk((0, 0), b"blosc")

    with pytest.raises(InputError, match="hdf5plugin"):
        read(hdf5(fill))


def test_anndatas_sparse_matrix_is_one_of_its_tables(read):
    def fill(root):
        matrix, group = scipy.sparse.csr_array(BITS), root.create_group("X")
        group.attrs.update({"encoding-type": "csr_matrix", "shape": BITS.shape})
        group.update({part: getattr(matrix, part) for part in ("data", "indices", "indptr")})
        root["obsm/X_pca"] = BITS[:, :2]

    with pytest.raises(InputError, match="several tables"):
        read(hdf5(fill))
    assert read(hdf5(fill), variable="X") == BITS.tolist()


@pytest.mark.parametrize("field", ["real", "pattern", None])
def test_matrix_market_is_read_sparse_or_dense(read, field):
    content = saved(scipy.io.mmwrite, scipy.sparse.coo_array(BITS) if field else BITS, field=field)
    assert read(content) == BITS.tolist()
    assert read(gzip.compress(content), transpose=True) == BITS.T.tolist()


def test_version_7_3_names_the_extra_that_it_needs(read, monkeypatch):
    content = mat("7.3", x=BITS)
    monkeypatch.setitem(sys.modules, "h5py", None)
    with pytest.raises(InputError, match=r"distributed-mt\[matlab\]"):
        read(content)


def test_recorded_spikes_are_read_with_no_options(shared_data):
    path = shared_data / "neurons" / "Audition_Souris.mat"
    data = read_data(path)
    assert data.shape == (8794, 158)
    assert np.array_equal(np.asarray(data), scipy.io.loadmat(path)["binNinf_double_seg"])
