"""Finds the MNIST files (LeCun, Cortes and Burges) in a folder, or downloads them into it."""

import gzip
import hashlib
import urllib.request
import zlib
from pathlib import Path

import numpy as np

MIRROR = "https://ossci-datasets.s3.amazonaws.com/mnist"
TRAINING, TEST = "train-images-idx3-ubyte", "t10k-images-idx3-ubyte"
TRAINING_LABELS, TEST_LABELS = "train-labels-idx1-ubyte", "t10k-labels-idx1-ubyte"
MD5_UNZIPPED = {
    TRAINING: "6bbc9ace898e44ae57da46a324031adb",
    TEST: "2646ac647ad5339dbf082846283269ea",
    TRAINING_LABELS: "a25bea736e30d166cdddb491f175f624",
    TEST_LABELS: "27ae3e4e09519cfbb04c329615203637",
}


def mnist_file(folder: Path, name: str, mirror: str = MIRROR) -> Path:
    """The path of one of the files, whose checksum is right."""
    zipped = folder / f"{name}.gz"
    for path in (folder / name, zipped):
        if path.is_file():
            _check(path.read_bytes(), name, path)
            return path
    url = f"{mirror}/{zipped.name}"
    print(f"Downloading {url}")
    try:
        with urllib.request.urlopen(url, timeout=60) as response:
            content = response.read()
    except OSError as error:
        raise SystemExit(f"Cannot download {url} ({error}); put it in {folder} yourself.") from None
    _check(content, name, url)
    folder.mkdir(parents=True, exist_ok=True)
    partial = zipped.with_suffix(".partial")
    partial.write_bytes(content)
    return partial.replace(zipped)


def mnist_labels(folder: Path, name: str) -> np.ndarray:
    """The digits in one of the two files of labels."""
    return np.frombuffer(_unzipped(mnist_file(folder, name).read_bytes()), np.uint8, offset=8)


def _unzipped(content: bytes) -> bytes:
    return gzip.decompress(content) if content[:2] == b"\x1f\x8b" else content


def _check(content: bytes, name: str, source: object) -> None:
    try:
        content = _unzipped(content)
    except (OSError, EOFError, zlib.error):
        content = b""
    if hashlib.md5(content, usedforsecurity=False).hexdigest() != MD5_UNZIPPED[name]:
        raise SystemExit(f"{source} does not have the checksum of {name}; get another copy.")
