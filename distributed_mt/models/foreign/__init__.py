"""The HDF5 files in which other libraries store their RBMs."""

from __future__ import annotations

from typing import IO

from ...errors import InputError
from ..rbm import RBM
from . import julia, rbms

_SIGNATURE = b"\x89HDF\r\n\x1a\n"


def is_hdf5(file: IO[bytes]) -> bool:
    """Whether the file starts as HDF5 does. It is left at its start."""
    start = file.read(len(_SIGNATURE))
    file.seek(0)
    return start == _SIGNATURE


def read_foreign(file: IO[bytes], source: str) -> RBM:
    """The model in a file of rbms or of RestrictedBoltzmannMachines.jl."""
    try:
        import h5py
    except ImportError as error:
        raise InputError(
            f"{source} is an HDF5 file, which needs h5py; run: pip install 'distributed-mt[hdf5]'"
        ) from error
    try:
        with h5py.File(file, "r") as root:
            if "rbm_type" in root:
                return julia.read(root)
            if rbms.updates_in(root):
                return rbms.read(root)
    except InputError as error:
        raise InputError(f"{source}: {error}") from error
    except (OSError, LookupError, ValueError, TypeError, RuntimeError, MemoryError) as error:
        raise InputError(f"{source} is damaged ({error}); save the model again") from error
    raise InputError(
        f"{source} is an HDF5 file, but not a model of rbms or RestrictedBoltzmannMachines.jl; "
        "read its arrays with h5py, and give them to dmt.RBM"
    )
