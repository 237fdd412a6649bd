import numpy as np
import pytest

from distributed_mt.data import Data
from distributed_mt.data.readers import as_data, read_data
from distributed_mt.data.writing import is_sequences, require_writable, write_data
from distributed_mt.errors import InputError
from distributed_mt.layers import layer_of, numbered

RANDOM = np.random.default_rng(0)
KINDS = {
    "binary": (RANDOM.integers(0, 2, (30, 4)), {}),
    "real": (RANDOM.random((30, 4)), {}),
    "spin": (RANDOM.choice([-1, 1], (30, 4)), {}),
    "states": (RANDOM.integers(0, 3, (30, 4)), {"visible": "categorical"}),
    "letters": (RANDOM.choice(list("ACGT-"), (30, 4)), {}),
    "words": (RANDOM.choice(["low", "so, so", "=high"], (30, 4)), {}),
}


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".parquet", ".npy"])
@pytest.mark.parametrize("columns", [None, ("a", 'b,"c"', "=1+1", "d\te")], ids=bool)
@pytest.mark.parametrize("missing", [None, "keep"])
@pytest.mark.parametrize("kind", KINDS)
def test_what_is_written_is_read_back(tmp_path, kind, missing, columns, suffix):
    values, options = KINDS[kind]
    values = np.ma.array(values, mask=(np.eye(30, 4, -2) if missing else False))
    data = Data.from_array(values, columns=columns, missing=missing, **options)
    write_data(data, path := tmp_path / f"data{suffix}")
    if suffix == ".npy":
        options, columns = {"alphabet": data.alphabet}, None
    again = read_data(path, missing=missing, **options)
    assert (again.fingerprint(), again.columns) == (data.fingerprint(), columns)


def test_text_is_plain_and_names_are_not_formulas(tmp_path):
    data = Data.from_array([[1, 0.1], [0, np.nan]], columns=["=A1", "b,c"], missing="keep")
    write_data(data, tmp_path / "data.csv")
    assert (tmp_path / "data.csv").read_text() == '"\t=A1","b,c"\n1,0.1\n0,NA\n'


def test_sequences_are_written_as_fasta(tmp_path):
    data = as_data(["MK-L", "WXPE"], missing="keep")
    write_data(data, tmp_path / "data.FA")
    assert (tmp_path / "data.FA").read_text() == ">0\nMK-L\n>1\nW?PE\n"
    assert read_data(tmp_path / "data.FA", missing="keep").fingerprint() == data.fingerprint()
    assert not is_sequences(layer_of("categorical", 2, numbered(3)))


def test_a_file_is_replaced_only_on_request(tmp_path):
    write_data([[0, 1]], path := tmp_path / "new" / "data.csv")
    with pytest.raises(InputError, match="overwrite=True"):
        write_data([[1, 1]], path)
    write_data([[1, 0]], path, overwrite=True)
    assert path.read_text() == "1,0\n"


@pytest.mark.parametrize(
    ("name", "message"),
    [("a.xlsx", r"\.csv"), ("a.fa", "FASTA holds"), ("dir.csv", "folder"), ("file/a.csv", "file")],
)
def test_a_bad_path_is_refused_before_any_work(tmp_path, name, message):
    (tmp_path / "dir.csv").mkdir()
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=message):
        require_writable(tmp_path / name, coding=layer_of("binary", 2))
