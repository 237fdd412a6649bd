"""Train on the cluster that this machine belongs to, or go on with the run that OUT holds.

Every job file here runs this, so a job that is restarted loses little. Copy it and make it yours.
"""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from pyarrow import fs

import distributed_mt as dmt


def train_or_resume(
    data: str, out: str, cluster: str | None = "auto", n_workers: int | None = None, **settings: Any
) -> dmt.Run:
    """`settings` are for a new run. A resumed one keeps those that it began with."""
    place: dict[str, Any] = {"cluster": cluster, "n_workers": n_workers}
    if holds_a_run(out):
        return dmt.resume(out, data=data, **place)
    return dmt.train(data, out=out, checkpoint_every=120, **place, **settings)


def holds_a_run(out: str) -> bool:
    location = out if "://" in out else Path(out).expanduser().absolute()
    filesystem, folder = fs.FileSystem.from_uri(location)
    return filesystem.get_file_info(f"{folder}/settings.json").is_file


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", metavar="DATA", help="a file on this machine")
    parser.add_argument("out", metavar="OUT", help="a folder, or a URI such as s3://bucket/run")
    parser.add_argument("--n-hidden", type=int, default=500)
    parser.add_argument("--n-chains", type=int, default=10_000)
    parser.add_argument("--n-temperatures", type=int, default=20)
    parser.add_argument("--n-sweeps", type=int, default=1, help="more of them fill more CPUs")
    parser.add_argument("--n-workers", type=int, help="by default, as many as the work can fill")
    parser.add_argument("--epochs", type=int, default=50)
    try:
        run = train_or_resume(**vars(parser.parse_args()))
    except dmt.Error as error:
        raise SystemExit(str(error)) from None
    print(f"The model in {run.out} has the fingerprint {run.model.fingerprint()}")


if __name__ == "__main__":
    main()
