"""Time and memory to read images or genotypes in each format, and ten times as many."""

import argparse
import math
import multiprocessing
import os
import statistics
import struct
import sys
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
from bed_reader import to_bed
from pairs import in_turn, processor, ratio

import distributed_mt as dmt

FACTOR = 10
VCF_HEADER = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT"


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


def write_vcf(path: Path, images: np.ndarray, copies: int) -> None:
    """Each image is a site, and each of its pixels an allele."""
    samples = "\t".join(f"s{at}" for at in range(images.shape[1] // 2))
    calls = np.tile(np.frombuffer(b"\t0|0", np.uint8), (len(images), images.shape[1] // 2))
    calls[:, 1::2] += images[:, : calls.shape[1] // 2] > 127
    with path.open("wb") as file:
        file.write(f"{VCF_HEADER}\t{samples}\n".encode())
        for at in range(copies * len(images)):
            file.write(b"1\t%d\t.\tA\tG\t.\t.\t.\tGT%b\n" % (at + 1, calls[at % len(images)].data))


def write_wide_vcf(path: Path, images: np.ndarray, copies: int) -> None:
    """Two images are a sample, and each of their pixels a site."""
    write_vcf(path, np.tile(images.T, copies), 1)


def write_bed(path: Path, images: np.ndarray, copies: int) -> None:
    """Each image is a sample, and each of its pixels a site."""
    to_bed(path, np.tile((images // 86).astype(np.int8), (copies, 1)))


def write_long_bed(path: Path, images: np.ndarray, copies: int) -> None:
    """Each image is a site, and each of its pixels a sample."""
    write_bed(path, np.tile(images.T, copies), 1)


WRITERS = {"IDX": write_idx, ".npy": write_npy, "Parquet": write_parquet, "CSV": write_csv}
WRITERS |= {"sites.vcf": write_vcf, "samples.vcf": write_wide_vcf}
WRITERS |= {"sites.bed": write_long_bed, "samples.bed": write_bed}


def read(path: Path) -> dmt.Data:
    return dmt.read_data(path, max_value=None if path.suffix in (".vcf", ".bed") else 255)


def cpu_seconds(path: Path) -> float:
    """Reading takes one thread, so this is its elapsed time on an idle machine."""

    def spent() -> float:
        times = os.times()
        return time.process_time() + times.children_user + times.children_system

    began = spent()
    read(path)
    return spent() - began


def peak(tiny: Path, path: Path) -> tuple[int, int]:
    """How far memory rises during reading, a child process's included, and the data's own size."""
    read(tiny)  # to load the libraries
    me, done = psutil.Process(), threading.Event()
    readings = [me.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.01):
            with suppress(psutil.Error):
                children = sum(child.memory_full_info().uss for child in me.children())
                readings.append(me.memory_info().rss + children)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    data = read(path)
    readings.append(me.memory_info().rss)
    done.set()
    watcher.join()
    names = sum(sys.getsizeof(name) + 8 for name in (*(data.names or ()), *(data.columns or ())))
    return max(readings) - readings[0], names + math.prod(data.shape) // (
        8 if data.is_binary else 1
    )


def measure(name: str, images: np.ndarray, rounds: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        suffix = name.lower().rpartition(".")[2]
        tiny, few, many = (Path(folder, f"{size}.{suffix}") for size in ("tiny", "few", "many"))
        WRITERS[name](tiny, images[:10], 1)
        WRITERS[name](few, images, 1)
        WRITERS[name](many, images, FACTOR)
        timers = {path.name: partial(cpu_seconds, path) for path in (few, many)}
        short, long = in_turn(timers, rounds).values()
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
            memory, compact = child.submit(peak, tiny, many).result()
    medians = "".join(f"{statistics.median(times):8.2f}" for times in (short, long))
    sizes = f"{memory / 1e6:6.0f} MB{memory / compact:7.2f}"
    return f"  {name:<12}{medians}   {ratio(long, short):<24}{sizes}"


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
    print("latter's peak memory, and its ratio to the compact values with their names")
    for name in [arguments.only] if arguments.only else WRITERS:
        print(measure(name, images, arguments.rounds), flush=True)


if __name__ == "__main__":
    main()
