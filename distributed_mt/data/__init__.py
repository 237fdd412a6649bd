"""An immutable table of units' values, held in its most compact exact form.

`values` decides what raw numbers mean, `storage` compacts them, and `dataset` is the public face.
"""

from . import old_pickles  # noqa: F401
from .dataset import Data
from .storage import CHUNK_VALUES, row_chunks

__all__ = ["CHUNK_VALUES", "Data", "row_chunks"]
