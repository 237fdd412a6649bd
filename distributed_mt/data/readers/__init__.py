"""Reading users' files into `Data`.

`formats` picks a format's module by the file's first bytes. That module describes the file as a
`Table`, which is then checked, scaled and compacted a block at a time.
"""

from .reading import as_data, read_data

__all__ = ["as_data", "read_data"]
