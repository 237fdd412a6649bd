"""Compressed files, files too large to hold, and URIs."""

import bz2
import gzip
import lzma
import struct
import zipfile
from functools import partial
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import fs

import distributed_mt as dmt
from distributed_mt.data import storage
from distributed_mt.data.readers import source
from distributed_mt.data.record import record_of, recover
from distributed_mt.errors import InputError
from distributed_mt.storage import store

from .array_files import mat, parquet, saved
from .test_read_genotypes import vcf

BITS = np.random.default_rng(0).integers(0, 2, (6, 4))
VCF_LINES = vcf(" ".join(["0/1"] * 200)).splitlines(keepends=True)


def zipped(content):
    def save(file):
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("folder/table", content)
            archive.writestr("__MACOSX/folder/._table", "")

    return saved(save)


PACKERS = {
    "gzip": gzip.compress,
    "bz2": bz2.compress,
    "xz": partial(lzma.compress, preset=0),
    "zstd": partial(pa.compress, codec="zstd", asbytes=True),
    "zip": zipped,
}
CONTENTS = {
    "text": saved(np.savetxt, BITS),
    "npy": saved(np.save, np.asfortranarray(BITS)),
    "npz": saved(np.savez, BITS),
    "mat": mat("5", x=BITS),
    "parquet": parquet(pa.table({"state": BITS.tolist()})),
}


@pytest.mark.parametrize("form", CONTENTS)
@pytest.mark.parametrize("packer", PACKERS)
def test_any_format_may_be_compressed_in_any_way_but_not_cut(read, packer, form):
    packed = PACKERS[packer](CONTENTS[form])
    np.testing.assert_array_equal(read(packed), BITS)
    with pytest.raises(InputError, match="truncated or damaged"):
        read(packed[:-9])


def test_a_suffix_does_not_make_a_file_compressed(tmp_path):
    (tmp_path / "plain.csv.gz").write_text("0,1\n")
    assert dmt.read_data(tmp_path / "plain.csv.gz").shape == (1, 2)


@pytest.mark.parametrize(
    ("start", "repeated"),
    [
        (b"", b"0.3," * 99 + b"1\n"),
        (b"", b"A," * 99 + b"C\n"),
        (b"", b">r\n" + b"MKVLE" * 40 + b"\n"),
        (b"".join(VCF_LINES[:-1]), VCF_LINES[-1]),
        (struct.pack(">2xBB2I", 8, 2, 10**6, 100), b"\x07"),
    ],
    ids=["numbers", "symbols", "fasta", "vcf", "idx"],
)
@pytest.mark.parametrize("packer", ["gzip", "bz2", "xz", "zstd"])
def test_a_file_that_would_outgrow_memory_is_refused_from_its_start(
    read, monkeypatch, packer, start, repeated
):
    monkeypatch.setattr(storage, "usable_memory", lambda: 10**7)
    monkeypatch.setattr(storage, "_ALWAYS_FITS", 0)
    monkeypatch.setattr(source, "_PROBE_BYTES", 2000)
    pack = PACKERS[packer]
    # Only the start is sound, so reading on would raise another error.
    packed = pack(start) * bool(start) + pack(repeated * (10**5 // len(repeated))) * 40
    with pytest.raises(InputError, match="GB of memory"):
        read(packed + bytes(20 * len(packed)))


def test_an_endless_line_is_refused(read, monkeypatch):
    monkeypatch.setattr(source, "_MAX_LINE", 1000)
    with pytest.raises(InputError, match="outgrow memory"):
        read(gzip.compress(b"0," * 1000))


@pytest.fixture
def bucket(monkeypatch):
    """A URI whose files are only in memory."""
    files = fs._MockFileSystem()
    resolver = SimpleNamespace(from_uri=lambda uri: (files, uri[uri.index("bucket") :]))
    monkeypatch.setattr(store, "fs", SimpleNamespace(**vars(fs) | {"FileSystem": resolver}))
    return "mock://bucket"


@pytest.mark.parametrize("is_local", [False, True])
def test_what_is_written_to_a_uri_is_read_from_it(request, tmp_path, is_local):
    place = tmp_path.as_uri() if is_local else request.getfixturevalue("bucket")
    dmt.write_data(BITS, f"{place}/data.csv")
    dmt.write_data(BITS, f"{place}/parts/0.parquet")
    for name in ("data.csv", "parts"):
        data = dmt.read_data(f"{place}/{name}")
        np.testing.assert_array_equal(recover(record_of(data), None, "data"), BITS)
    with pytest.raises(InputError, match=r"absent\.csv does not exist"):
        dmt.read_data(f"{place}/absent.csv")


def test_credentials_are_neither_recorded_nor_shown(bucket):
    secret = bucket.replace("//", "//key:secret@")
    dmt.write_data(BITS, f"{secret}/data.csv")
    record = record_of(dmt.read_data(f"{secret}/data.csv", drop_columns=0))
    assert "secret" not in str(record)
    assert recover(record, f"{secret}/data.csv", "data").n_units == 3
    with pytest.raises(InputError, match=r"^mock://bucket/absent\.csv does not exist"):
        dmt.read_data(f"{secret}/absent.csv")
