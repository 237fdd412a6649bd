"""NumPy's .npz: one of its arrays, or a sparse matrix from SciPy's `save_npz`.

An array is streamed from the archive as an .npy file would be. The other arrays' values are never
read, and nothing is unpickled. Other zip archives, such as .xlsx workbooks, are refused.
"""

from __future__ import annotations

import lzma
import zipfile
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import BinaryIO, cast

from distributed_mt.data.readers.arrays import npy
from distributed_mt.data.readers.arrays.raw import load_array
from distributed_mt.data.readers.arrays.variables import Variable, choose_variable
from distributed_mt.data.readers.options import Options
from distributed_mt.data.readers.source import DEFLATE_MAX_RATIO, Source
from distributed_mt.data.readers.table import Block, Table
from distributed_mt.errors import InputError

_SPARSE_MARKS = {"format", "shape", "data"}
_SPARSE_PARTS = {"indices", "indptr", "offsets", "row", "col", "coords"}
_MAX_RATIOS = {zipfile.ZIP_STORED: 1, zipfile.ZIP_DEFLATED: DEFLATE_MAX_RATIO}


def read(source: Source, options: Options) -> Table:
    with _explaining(source):
        archive = source.closing.enter_context(zipfile.ZipFile(source.stream))
        members = _arrays_in(archive, source.name)
        if members.keys() >= _SPARSE_MARKS and members.keys() & _SPARSE_PARTS:
            return _read_sparse(archive, members, source, options)
        variables = [
            _describe(name, member, _open(archive, member, source))
            for name, member in members.items()
        ]
        chosen = choose_variable(variables, options, source.name)
        table = npy.read(_open(archive, chosen.place, source), options)
    return replace(table, blocks=_explained(table.blocks, source))


def _explaining(source: Source) -> AbstractContextManager[None]:
    # An unknown method or a password is a RuntimeError, and a bad offset an OSError.
    kinds = (zipfile.BadZipFile, lzma.LZMAError, RuntimeError, OSError, ValueError, OverflowError)
    return source.explaining(*kinds)


def _explained(blocks: Iterator[Block], source: Source) -> Iterator[Block]:
    with _explaining(source):
        yield from blocks


def _arrays_in(archive: zipfile.ZipFile, name: str) -> dict[str, zipfile.ZipInfo]:
    members = {
        member.filename.removesuffix(".npy"): member
        for member in archive.infolist()
        if member.filename.endswith(".npy") and not member.filename.startswith("__MACOSX/")
    }
    names = archive.namelist()
    if members or not names:
        return members
    if any(each.startswith("xl/") or each == "content.xml" for each in names):
        raise InputError(f"{name} is a spreadsheet, such as .xlsx; save the sheet as CSV")
    if any(each.endswith("data.pkl") for each in names):
        raise InputError(
            f"{name} is a PyTorch pickle, which could run code when loaded; "
            "save the tensor with numpy.save"
        )
    raise InputError(
        f"{name} is a zip archive with no NumPy arrays in it; "
        f"unpack it and give one of its files, such as {names[0]!r:.70}"
    )


def _open(archive: zipfile.ZipFile, member: zipfile.ZipInfo, source: Source) -> Source:
    ratio = _MAX_RATIOS.get(member.compress_type)
    too_long = ratio is not None and member.file_size > member.compress_size * ratio
    if too_long or member.header_offset + member.compress_size > source.capacity:
        raise source.damaged(f"its header claims more for {member.filename!r} than it holds")
    return Source(source.name, cast(BinaryIO, archive.open(member)), member.file_size)


def _describe(name: str, member: zipfile.ZipInfo, content: Source) -> Variable:
    header = npy.read_header(content)
    dtype = header.dtype
    held = "pickled objects" if dtype.hasobject else "records" if dtype.names else str(dtype)
    return Variable(name, header.shape, member, None if dtype.kind in "biufSU" else held)


def _read_sparse(
    archive: zipfile.ZipFile, members: dict[str, zipfile.ZipInfo], source: Source, options: Options
) -> Table:
    from distributed_mt.data.readers.arrays.sparse import from_parts  # SciPy is slow to import

    if options.variable is not None:
        raise InputError(
            f"{source.name} holds one sparse matrix; leave out variable={options.variable!r}"
        )
    parts = {}
    for name in members.keys() & (_SPARSE_MARKS | _SPARSE_PARTS):
        content = _open(archive, members[name], source)
        header = npy.read_header(content)
        if header.dtype.kind not in {"format": "SU", "data": "biufc"}.get(name, "iu"):
            raise source.damaged(f"the sparse matrix's {name!r} holds {header.dtype}")
        parts[name] = load_array(content, header)
    form = parts["format"].tobytes().replace(b"\0", b"").decode()
    return from_parts(form, tuple(parts["shape"].ravel().tolist()), parts, source, options)
