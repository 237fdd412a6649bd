"""Time and memory to read images in each format, and ten times as many."""

import argparse
import multiprocessing
import statistics
import struct
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
from pairs import in_turn, processor, ratio

import distributed_mt as dmt

FACTOR = 10


def columns(images: np.ndarray) -> pa.Table:
    return pa.table({f"pixel{at}": pixel for at, pixel in enumerate(images.T)})


def write_idx(path: Path, images: np.ndarray, copies: int) -> None:
    with path.open("wb") as file:
        file.write(struct.pack(">2xBB2I", 8, 2, copies * len(images), images.shape[1]))
        file.writelines([images.tobytes()] * copies)


def write_npy(path: Path, images: np.ndarray, copies: int) -> None:
    with path.open("wb") as file:
        np.save(file, np.tile(images, (copies, 1)))


def write_csv(path: Path, images: np.ndarray, copies: int) -> None:
    pyarrow.csv.write_csv(pa.concat_tables([columns(images)] * copies), path)


def write_parquet(path: Path, images: np.ndarray, copies: int) -> None:
    pq.write_table(pa.concat_tables([columns(images)] * copies), path)


WRITERS = {"IDX": write_idx, ".npy": write_npy, "Parquet": write_parquet, "CSV": write_csv}


def cpu_seconds(path: Path) -> float:
    """Reading takes one thread, so this is its elapsed time on an idle machine."""
    began = time.process_time()
    dmt.read_data(path, max_value=255)
    return time.process_time() - began


def growth_of_memory(work: Callable[[], object]) -> int:
    """How far this process's resident memory rises during the call."""
    me, done = psutil.Process(), threading.Event()
    readings = [me.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.01):
            readings.append(me.memory_info().rss)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    _kept = work()
    readings.append(me.memory_info().rss)
    done.set()
    watcher.join()
    return max(readings) - readings[0]


def peak(tiny: Path, path: Path) -> int:
    """The memory that reading takes, once a tiny file has loaded the libraries."""
    dmt.read_data(tiny, max_value=255)
    return growth_of_memory(partial(dmt.read_data, path, max_value=255))


def measure(name: str, images: np.ndarray, rounds: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        tiny, few, many = (Path(folder, size) for size in ("tiny", "few", "many"))
        WRITERS[name](tiny, images[:10], 1)
        WRITERS[name](few, images, 1)
        WRITERS[name](many, images, FACTOR)
        timers = {path.name: partial(cpu_seconds, path) for path in (few, many)}
        short, long = in_turn(timers, rounds).values()
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
            memory = child.submit(peak, tiny, many).result()
    medians = "".join(f"{statistics.median(times):8.2f}" for times in (short, long))
    share = memory / (FACTOR * images.size)
    return f"  {name:<9}{medians}   {ratio(long, short):<24}{memory / 1e6:6.0f} MB{share:7.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", help="a file of grey images, such as MNIST's")
    parser.add_argument("--rows", type=int, help="use only this many of them")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", choices=WRITERS)
    arguments = parser.parse_args()
    values = np.asarray(dmt.read_data(arguments.images)[: arguments.rows])
    images = np.rint(255 * values).astype(np.uint8)
    print(processor())
    print(f"CPU seconds for {len(images):,} rows, for {FACTOR} times as many, and the ratio; the")
    print(f"latter's peak memory, and its ratio to the compact {FACTOR * images.size / 1e6:.0f} MB")
    for name in [arguments.only] if arguments.only else WRITERS:
        print(measure(name, images, arguments.rounds), flush=True)


if __name__ == "__main__":
    main()
