"""Real `ray start` nodes with separate addresses. The tests share one cluster."""

import contextlib
import os
import shutil
import sys
from pathlib import Path

import pytest

import distributed_mt as dmt
from cluster.local_cluster import LocalCluster

from ..runtime.watching import wait_for
from .running import FLAGS, FOLDER, driver, python_without, run

pytestmark = [pytest.mark.ray, pytest.mark.slow]


@pytest.fixture(scope="module")
def cluster(namespaces):
    with LocalCluster(n_nodes=3, cpus=1, dashboard=True) as cluster:
        yield cluster


@contextlib.contextmanager
def extra_node(cluster, python):
    node = cluster.add_node(python=python)
    try:
        yield node
    finally:
        # A raylet that is asked to end tells the head, so the next test need not wait for it.
        (raylet,) = (process for process in node.processes() if process.name() == "raylet")
        raylet.terminate()
        wait_for(lambda: raylet not in node.processes(), 10)
        cluster.kill(node)


def has_shipped_copy(node):
    return any(node.folder.glob("ray/session_latest/distributed_mt-*"))


def test_a_driver_script_trains_on_every_node_to_the_same_bits(
    cluster, data_file, fingerprint, tmp_path
):
    outcome = run(cluster, driver(data_file, tmp_path))
    assert outcome.status == 0, outcome.output
    assert len(outcome.hosts) == 3
    assert dmt.load(tmp_path).model.fingerprint() == fingerprint


def test_a_submitted_job_trains_on_every_node_to_the_same_bits(
    cluster, data_file, fingerprint, tmp_path
):
    submit = ["ray", "job", "submit", "--working-dir", FOLDER, "--"]
    outcome = run(cluster, [*submit, "python", "driver.py", data_file, tmp_path, *FLAGS])
    assert outcome.status == 0, outcome.output
    assert len(outcome.hosts) == 3
    assert dmt.load(tmp_path).model.fingerprint() == fingerprint


def test_a_wrong_token_is_refused(cluster, data_file, tmp_path):
    outcome = run(cluster, ["env", "RAY_AUTH_TOKEN=wrong", *driver(data_file, tmp_path)])
    assert outcome.status == 1
    assert f"The token for the Ray cluster at {cluster.address} is missing" in outcome.output
    assert not outcome.hosts


def test_the_nodes_have_no_route_beyond_each_other(cluster):
    routes = run(cluster, ["ip", "route"]).output.splitlines()
    assert [route.split()[0] for route in routes] == ["10.77.0.0/16"]
    ours = Path("/proc/self/ns/net").readlink()
    theirs = {Path(f"/proc/{n.processes()[0].pid}/ns/net").readlink() for n in cluster.nodes}
    assert len(theirs - {ours}) == 3


def test_the_head_has_its_own_home_with_the_file_that_stops_metadata_requests(cluster):
    (server,) = (p for p in cluster.nodes[0].processes() if "gcs_server" in p.name())
    home = Path(server.environ()["HOME"])
    assert home != Path(os.environ["HOME"])
    assert (home / "ray_bootstrap_config.yaml").is_file()


def test_nodes_without_the_package_or_with_another_copy_get_the_drivers(
    cluster, data_file, fingerprint, tmp_path
):
    bare_python, _ = python_without("distributed_mt", tmp_path / "bare")
    other_python, libraries = python_without("distributed_mt", tmp_path / "other")
    copy = libraries / "distributed_mt"
    shutil.copytree(Path(dmt.__file__).parent, copy, ignore=shutil.ignore_patterns("__pycache__"))
    (copy / "engine" / "roles" / "replica_group.py").write_text(
        "raise RuntimeError('the wrong copy')"
    )

    with extra_node(cluster, bare_python) as bare, extra_node(cluster, other_python) as other:
        outcome = run(cluster, driver(data_file, tmp_path / "run"))
        assert outcome.status == 0, outcome.output
        assert {bare.host, other.host} <= outcome.hosts
        assert list(filter(has_shipped_copy, cluster.nodes)) == [bare, other]
    assert dmt.load(tmp_path / "run").model.fingerprint() == fingerprint


def test_a_node_without_numba_is_named_with_what_to_install(cluster, data_file, tmp_path):
    python, _ = python_without("numba", tmp_path / "python")
    program = (
        "import distributed_mt as dmt, sys; "
        "dmt.train(sys.argv[1], n_hidden=4, n_chains=4, n_temperatures=4, cluster='auto')"
    )
    with extra_node(cluster, python) as node:
        outcome = run(cluster, [sys.executable, "-c", program, data_file])
    assert f"ClusterError: the node at {node.host} lacks" in outcome.output
    assert "pip install numba==" in outcome.output


@pytest.mark.skipif(not shutil.which("nft"), reason="needs nftables")
def test_blocked_ports_are_named_and_an_open_range_serves(cluster, data_file):
    program = (
        "import distributed_mt as dmt, sys; dmt.train(sys.argv[1], n_hidden=4, epochs=1, "
        "method='pcd', cluster='auto', n_workers=3, ports=sys.argv[2])"
    )
    cluster.block(cluster.nodes[1], "21000-21099")
    blocked = run(cluster, [sys.executable, "-c", program, data_file, "21000-21099"])
    assert f"cannot connect to the one at {cluster.nodes[1].host}:21000" in blocked.output
    assert "on TCP ports 21000-21099, or change `ports`" in blocked.output
    assert run(cluster, [sys.executable, "-c", program, data_file, "22000-22099"]).status == 0
