"""Small files in each binary format, as bytes."""

import io

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import scipy.io
import scipy.sparse


def saved(save, *args, **kwargs):
    buffer = io.BytesIO()
    save(buffer, *args, **kwargs)
    return buffer.getvalue()


def parquet(table, **options):
    return saved(lambda file: pq.write_table(table, file, **options))


def ipc(table, new=pa.ipc.new_file, rows=None, compression=None):
    def save(file):
        with new(file, table.schema, options=pa.ipc.IpcWriteOptions(compression=compression)) as to:
            to.write_table(table, rows)

    return saved(save)


def mat(version, **arrays):
    if version == "7.3":
        return mat73(lambda file: [_add(file, name, array) for name, array in arrays.items()])
    level = "4" if version == "4" else "5"
    return saved(scipy.io.savemat, arrays, format=level, do_compression=version == "7")


def mat73(fill):
    buffer = io.BytesIO()
    with h5py.File(buffer, "w", userblock_size=512) as file:
        fill(file)
    header = b"MATLAB 7.3 MAT-file".ljust(116) + bytes(8) + b"\x00\x02IM"
    return header + buffer.getvalue()[len(header) :]


def _add(file, name, array):
    """Lay out a variable as MATLAB does."""
    if isinstance(array, dict):
        file.create_group(name).attrs["MATLAB_class"] = np.bytes_("struct")
        return
    if scipy.sparse.issparse(array):
        array, node = array.tocsc(), file.create_group(name)
        node.attrs["MATLAB_sparse"] = np.uint64(array.shape[0])
        node["data"] = array.data.astype("u1" if array.dtype == bool else "f8")
        node["ir"], node["jc"] = array.indices.astype("u8"), array.indptr.astype("u8")
    else:
        array = np.atleast_2d(array)
        stored = array.T.astype("u1" if array.dtype == bool else "f8")
        node = file.create_dataset(name, data=stored, compression="gzip")
    node.attrs["MATLAB_class"] = np.bytes_("logical" if array.dtype == bool else "double")
