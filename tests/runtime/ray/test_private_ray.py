import signal
from pathlib import Path
from types import SimpleNamespace

import pytest

from distributed_mt.runtime.ray import private_ray
from distributed_mt.runtime.ray.programs import ray_init
from tests.runtime.drivers import clean_environment, driver, expect, finish
from tests.runtime.watching import Watched, loopback_only, outside_contacts, traced, wait_for

WAIT_WITH_AN_ACTOR = """
    connect("local", timeout=60)
    ask = start_actor()
    try:
        print("ready")
        time.sleep(120)
    except KeyboardInterrupt:
        time.sleep(0.5)
        print(ask(lambda: "still here"))
        raise
"""


def folder_of(program):
    """The private Ray's temporary folder, as its supervisor was told it."""
    commands = [process.cmdline() for process in program.processes()]
    return next(Path(words[4]) for words in commands if "supervisor.py" in "".join(words[:3]))


def has_process(program, name):
    return any(name in process.info["name"] for process in program.processes())


@pytest.mark.ray
def test_it_stays_on_loopback_and_out_of_home_even_if_ray_was_imported_first(tmp_path):
    code = """
        import ray
        connect("local", timeout=60)
        ask = start_actor()

        import psutil
        from tests.runtime.watching import is_loopback, listening_hosts
        hosts = listening_hosts([psutil.Process(), *psutil.Process().children(recursive=True)])
        assert len(hosts) >= 5 and all(map(is_loopback, hosts)), hosts
    """
    command = loopback_only(traced(driver(code), tmp_path / "trace"))
    with Watched(command, clean_environment(tmp_path)) as program:
        finish(program)
    trace = (tmp_path / "trace").read_text()
    assert 'inet_addr("127.0.0.1")' in trace
    assert outside_contacts(trace) == []
    assert list((tmp_path / "home").iterdir()) == []


@pytest.mark.slow
@pytest.mark.ray
def test_it_is_reused_leaves_the_program_as_it_was_and_ends_with_it(tmp_path):
    code = """
        import logging, threading
        from distributed_mt.machine import usable_cpus

        def state():
            handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
            return dict(os.environ), sys.excepthook, handlers, logging.root.handlers[:]

        terminated = []
        signal.signal(signal.SIGTERM, lambda *_: terminated.append(True))
        before = state()
        assert connect("local", timeout=60).private
        ask = start_actor()
        assert connect("local", timeout=60).private and connect("auto", timeout=60).private
        assert ask(lambda: os.environ["OPENBLAS_NUM_THREADS"]) == "1"
        assert ask(lambda: os.environ["RAY_AUTH_MODE"]) == "token"
        first_token = ask(lambda: os.environ["RAY_AUTH_TOKEN"])
        import ray
        assert ray.cluster_resources()["CPU"] == usable_cpus()
        try:
            ask(lambda: os._exit(1))  # Ray reports a dead worker on the driver's stdout.
        except ray.exceptions.RayActorError:
            time.sleep(0.3)
        signal.raise_signal(signal.SIGTERM)
        assert state() == before

        ray.shutdown()
        signal.raise_signal(signal.SIGTERM)
        assert terminated == [True, True]
        import psutil
        assert psutil.Process().children() == []

        thread = threading.Thread(target=connect, args=["local"], kwargs={"timeout": 60})
        thread.start()
        thread.join()
        assert start_actor()(lambda: os.environ["RAY_AUTH_TOKEN"]) != first_token
        assert state() == before
        print("ready")
        sys.stdin.read()
    """
    long_folder = tmp_path / ("long" * 30)
    long_folder.mkdir()
    environment = clean_environment(
        tmp_path, TMPDIR=str(long_folder), RAY_AUTH_MODE="disabled", OPENBLAS_NUM_THREADS="8"
    )
    with Watched(driver(code), environment) as program:
        expect(program, "ready")
        folder = folder_of(program)
        assert folder.stat().st_mode & 0o777 == 0o700
        finish(program)
        assert program.survivors() == []
    assert not folder.exists()
    assert list(long_folder.iterdir()) == []


@pytest.mark.slow
@pytest.mark.ray
def test_it_survives_ctrl_c_until_the_exception_ends_the_driver(tmp_path):
    with Watched(driver(WAIT_WITH_AN_ACTOR), clean_environment(tmp_path)) as program:
        expect(program, "ready")
        folder = folder_of(program)
        program.press_ctrl_c()
        expect(program, "still here")
        assert program.communicate(timeout=30)[1].endswith("KeyboardInterrupt\n")
        assert program.survivors() == []
    assert not folder.exists()


@pytest.mark.slow_except("SIGKILL")
@pytest.mark.ray
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL], ids=lambda number: number.name)
def test_it_ends_when_a_signal_kills_the_driver(tmp_path, number):
    with Watched(driver(WAIT_WITH_AN_ACTOR), clean_environment(tmp_path)) as program:
        expect(program, "ready")
        assert has_process(program, "ray::Actor")
        folder = folder_of(program)
        program.send_signal(number)
        assert program.communicate(timeout=30) == ("", "")
        assert program.returncode == -number
        assert program.survivors(5) == []
    assert not folder.exists()


@pytest.mark.ray
@pytest.mark.parametrize("end", [Watched.press_ctrl_c, Watched.kill])
def test_it_ends_when_the_driver_is_stopped_during_start_up(tmp_path, end):
    with Watched(driver(WAIT_WITH_AN_ACTOR), clean_environment(tmp_path)) as program:
        assert wait_for(lambda: has_process(program, "raylet"))
        folder = folder_of(program)
        end(program)
        assert program.communicate(timeout=30)[0] == ""
        assert program.survivors(5) == []
    assert not folder.exists()


@pytest.mark.ray
def test_a_start_that_is_too_slow_or_fails_is_a_cluster_error_and_leaves_nothing(tmp_path):
    code = """
        import psutil
        from distributed_mt.runtime.ray import private_ray

        assert "did not start within 0.01 s" in failure(ClusterError, "local", timeout=0.01)
        private_ray._object_store_bytes = lambda: 1
        assert "could not start (ValueError" in failure(ClusterError, "local")
        assert psutil.Process().children() == []
    """
    with Watched(driver(code), clean_environment(tmp_path)) as program:
        finish(program)


def test_it_refuses_a_ray_whose_api_server_cannot_be_left_out(monkeypatch):
    monkeypatch.delattr("ray._private.node.Node.start_api_server")
    with pytest.raises(RuntimeError, match="cannot be kept quiet"):
        ray_init.leave_out_services()


@pytest.mark.parametrize(("free", "store"), [(64, 256), (1000, 900), (100_000, 2048)])
def test_the_object_store_is_modest_and_fits_shared_memory(tmp_path, monkeypatch, free, store):
    monkeypatch.setattr(private_ray, "usable_memory", lambda: 64 << 30)
    monkeypatch.setattr(private_ray, "_SHARED_MEMORY", tmp_path)
    monkeypatch.setattr("shutil.disk_usage", lambda path: SimpleNamespace(free=free << 20))
    assert private_ray._object_store_bytes() == store << 20
