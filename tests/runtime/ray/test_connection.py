import socket
import time

import pytest

from distributed_mt.errors import ClusterError, InputError
from distributed_mt.runtime.ray import joining, private_ray
from distributed_mt.runtime.ray.connection import connect
from distributed_mt.runtime.ray.ray_process import RayProcess
from tests.runtime.drivers import clean_environment, driver, finish
from tests.runtime.watching import Watched

TOKEN = "0123456789abcdef" * 4


@pytest.fixture(scope="module")
def head(tmp_path_factory):
    """The address of a cluster on loopback that the drivers did not start."""
    settings = private_ray._SETTINGS | {"RAY_AUTH_TOKEN": TOKEN}
    environment = clean_environment(tmp_path_factory.mktemp("head"), **settings)
    process = RayProcess(private_ray._options(), environment)
    try:
        yield process.address(time.monotonic() + 60)
    finally:
        process.stop()


def run(code, tmp_path, **variables):
    with Watched(driver(code), clean_environment(tmp_path, **variables)) as program:
        finish(program)
        assert program.survivors() == []


def test_importing_the_module_does_not_import_ray(tmp_path):
    run('assert "ray" not in sys.modules', tmp_path)


@pytest.mark.parametrize(
    "address", ["", "Local", "head", "head:", ":6379", "head:0", "head:65536", "http://head:8265"]
)
def test_a_malformed_address_is_refused(address):
    with pytest.raises(InputError, match="host:port"):
        connect(address, timeout=1)


def test_a_ray_client_address_is_refused_also_from_the_environment(monkeypatch):
    with pytest.raises(InputError, match="Ray Client"):
        connect("ray://127.0.0.1:10001", timeout=1)
    monkeypatch.setenv("RAY_ADDRESS", "ray://127.0.0.1:10001")
    with pytest.raises(InputError, match=r"RAY_ADDRESS=.*Ray Client"):
        joining.find_address()


@pytest.mark.parametrize("address", ["head-1.svc:6379", "[fd00::1]:6379"])
def test_auto_takes_a_host_name_or_ipv6_address_from_the_environment(monkeypatch, address):
    monkeypatch.setenv("RAY_ADDRESS", address)
    assert joining.find_address() == address


def test_auto_says_when_there_is_no_cluster(tmp_path, monkeypatch):
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    monkeypatch.setenv("RAY_TMPDIR", str(tmp_path))
    monkeypatch.setattr("ray._private.services.find_gcs_addresses", set)
    with pytest.raises(ClusterError, match=r'No Ray cluster was found.*cluster="local"'):
        joining.find_address()


def test_a_version_mismatch_names_both_versions():
    from ray._private.utils import check_version_info

    with pytest.raises(RuntimeError) as mismatch:
        check_version_info({"ray_version": "2.0.0", "python_version": "3.9.1"}, "node")
    message = joining.explain("head:6379", " ".join(str(mismatch.value).split()))
    assert "runs Ray 2.0.0 on Python 3.9.1, but this process runs Ray 2." in message


@pytest.mark.ray
def test_a_port_that_never_answers_fails_at_the_timeout(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        code = f"""
            import ray
            start = time.monotonic()
            message = failure(ClusterError, "127.0.0.1:{server.getsockname()[1]}", timeout=1.5)
            assert "did not answer within 1.5 s" in message, message
            assert time.monotonic() - start < 4
        """
        run(code, tmp_path, RAY_AUTH_TOKEN=TOKEN)


@pytest.mark.ray
def test_a_closed_port_fails_well_before_the_timeout(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        code = f"""
            message = failure(ClusterError, "127.0.0.1:{closed.getsockname()[1]}", timeout=5)
            assert "No Ray cluster answers" in message, message
        """
        run(code, tmp_path)


@pytest.mark.ray
def test_a_missing_or_wrong_token_is_explained_and_can_be_corrected(tmp_path, head):
    code = f"""
        for token in ("wrong", "{TOKEN}"):
            message = failure(ClusterError, "{head}")
            assert "missing or wrong; set RAY_AUTH_TOKEN" in message, message
            os.environ["RAY_AUTH_TOKEN"] = token
        assert not connect("{head}", timeout=60).private
    """
    run(code, tmp_path)


@pytest.mark.slow
@pytest.mark.ray
def test_a_program_can_move_between_a_cluster_and_a_private_ray(tmp_path, head):
    code = f"""
        def token():
            return start_actor()(lambda: os.environ["RAY_AUTH_TOKEN"])

        assert not connect("auto", timeout=60).private
        assert token() == "{TOKEN}"
        assert connect("local", timeout=60).private
        assert token() != "{TOKEN}"
        assert not connect("{head}", timeout=60).private
        ask = start_actor()
        connect("{head}", timeout=60)
        assert ask(lambda: os.environ["RAY_AUTH_TOKEN"]) == "{TOKEN}"
    """
    run(code, tmp_path, RAY_AUTH_TOKEN=TOKEN, RAY_ADDRESS=head)


@pytest.mark.ray
def test_the_callers_own_ray_is_used_by_auto_and_never_closed(tmp_path, head):
    code = f"""
        import ray
        ray.init("{head}", logging_level="error", log_to_driver=False)
        kept = ray.put("kept")
        assert not connect("auto", timeout=60).private
        assert not connect("{head}", timeout=60).private
        assert 'pass cluster="auto"' in failure(InputError, "local")
        assert ray.get(kept) == "kept"
    """
    run(code, tmp_path, RAY_AUTH_TOKEN=TOKEN, RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0")


@pytest.mark.slow
@pytest.mark.ray
def test_joining_needs_no_private_name_and_no_start_touches_random(tmp_path, head):
    code = f"""
        import random
        from distributed_mt.runtime.ray import ray_driver

        def lacking(module, name):
            raise ray_driver._unsupported(name)

        before, private, ray_driver._private = random.getstate(), ray_driver._private, lacking
        assert not connect("{head}", timeout=60).private
        ray_driver._private = private
        assert connect("local", timeout=60).private
        assert random.getstate() == before
    """
    run(code, tmp_path, RAY_AUTH_TOKEN=TOKEN, RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0")
