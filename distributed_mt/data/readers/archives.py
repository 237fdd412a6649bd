"""Zip archives: NumPy's .npz, workbooks, and a single file of any other format."""

from __future__ import annotations

import zipfile
from dataclasses import replace
from typing import BinaryIO, cast

from ...errors import InputError
from .arrays import npy
from .formats import read_table
from .options import Options
from .source import Source
from .table import Table


def read(source: Source, options: Options) -> Table:
    file = source.file
    with source.explaining():
        archive = source.closing.enter_context(zipfile.ZipFile(file))
    members = {
        member.filename: member
        for member in archive.infolist()
        if not (member.filename.endswith(("/", ".DS_Store")) or "__MACOSX/" in member.filename)
    }

    def opened(name: str) -> Source:
        if members[name].flag_bits & 1:
            raise InputError(f"{source.name} needs a password; unpack it first")
        with source.explaining():
            stream = cast(BinaryIO, source.closing.enter_context(archive.open(name)))
        return replace(source, stream=stream, size=members[name].file_size, is_packed=True)

    if (arrays := [name for name in members if name.endswith(".npy")]) or not members:
        return npy.read_npz(source, {name[:-4]: opened(name) for name in arrays}, options)
    if any(name.startswith("xl/") or name == "content.xml" for name in members):
        from .text import workbooks

        size = sum(member.file_size for member in members.values())
        return workbooks.read(replace(source, stored=file, size=size, is_packed=False), options)
    if any(name.endswith("data.pkl") for name in members):
        raise InputError(
            f"{source.name} is a PyTorch pickle, which could run code when loaded; "
            "pass the tensor itself, or save it with numpy.save"
        )
    if len(members) > 1 or (first := next(iter(members))).endswith(".zip"):
        raise InputError(
            f"{source.name} is a zip archive of more than one table; "
            f"unpack it and give one of its files, such as {next(iter(members))!r:.70}"
        )
    return read_table(opened(first).unpacked(), options)
