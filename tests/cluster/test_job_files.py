"""The files for Kubernetes, the cluster launcher, SLURM and Docker, short of running them there."""

import gzip
import importlib.metadata
import json
import os
import re
import shutil
import signal
import subprocess
import sys

import jsonschema
import pytest
import yaml

from ..runtime.watching import Watched, wait_for
from .running import FOLDER

RAYJOB, LAUNCHER, SLURM, DOCKERFILE = (
    (FOLDER / name).read_text()
    for name in ("rayjob.yaml", "launcher.yaml", "slurm.sh", "Dockerfile")
)


def closed(schema):
    """An OpenAPI schema that refuses unknown fields, as `kubectl apply` does."""
    schema = dict(schema)
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            schema[key] = closed(schema[key])
    if "properties" in schema:
        schema["properties"] = {name: closed(part) for name, part in schema["properties"].items()}
        keeps_unknown = schema.get("x-kubernetes-preserve-unknown-fields", False)
        schema.setdefault("additionalProperties", keeps_unknown)
    return schema


@pytest.fixture(scope="module")
def rayjob_validator(shared_data):
    text = gzip.decompress((shared_data / "kuberay" / "ray.io_rayjobs.yaml.gz").read_bytes())
    definition = yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))["spec"]
    (version,) = (version for version in definition["versions"] if version["name"] == "v1")
    schema = closed(version["schema"]["openAPIV3Schema"])
    schema["properties"]["apiVersion"] = {"enum": [f"{definition['group']}/v1"]}
    schema["properties"]["kind"] = {"enum": [definition["names"]["kind"]]}
    return jsonschema.Draft4Validator(schema)


@pytest.fixture(scope="module")
def launcher_validator():
    file = importlib.metadata.distribution("ray").locate_file("ray/autoscaler/ray-schema.json")
    return jsonschema.Draft7Validator(json.loads(file.read_text()))


def shellcheck(script):
    """Its complaints."""
    if not shutil.which("shellcheck"):
        pytest.skip("shellcheck is not installed")
    command = ["shellcheck", "--shell=bash", "--format=gcc", "-"]
    done = subprocess.run(command, input=script, capture_output=True, text=True)
    return done.stdout + done.stderr


def test_the_rayjob_fits_kuberays_schema(rayjob_validator):
    rayjob_validator.validate(yaml.safe_load(RAYJOB))


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("authOptions:", "authOption:"),
        ("mode: token", "mode: password"),
        ("mountPath: /data,", "mountPath: /data, writable: false,"),
        ("replicas: 5", "replicas: five"),
        ("memory: 4Gi", "memory: 4 GB"),
        ("kind: RayJob", "kind: RayCluster"),
    ],
)
def test_a_broken_rayjob_is_rejected(rayjob_validator, right, wrong):
    assert not rayjob_validator.is_valid(yaml.safe_load(RAYJOB.replace(right, wrong)))


def test_the_launcher_file_fits_rays_schema(launcher_validator):
    launcher_validator.validate(yaml.safe_load(LAUNCHER))


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("auth_mode: token", "auth_mode: password"),
        ("head_setup_commands:", "head_commands:"),
        ("min_workers: 5", "min_workers: five"),
    ],
)
def test_a_broken_launcher_file_is_rejected(launcher_validator, right, wrong):
    assert not launcher_validator.is_valid(yaml.safe_load(LAUNCHER.replace(right, wrong)))


def test_all_shell_code_passes_shellcheck():
    launcher = yaml.safe_load(LAUNCHER)
    commands = [line for key in launcher if key.endswith("_commands") for line in launcher[key]]
    commands += re.findall(r"^RUN (.*)", DOCKERFILE.replace("\\\n", ""), re.MULTILINE)
    assert shellcheck(SLURM) == ""
    assert shellcheck("\n".join(commands)) == ""


def test_a_broken_script_is_rejected():
    assert "SC2068" in shellcheck(SLURM.replace('exec "$@"', "exec $@"))


def test_token_authentication_is_on():
    assert yaml.safe_load(RAYJOB)["spec"]["rayClusterSpec"]["authOptions"] == {"mode": "token"}
    assert yaml.safe_load(LAUNCHER)["auth_mode"] == "token"
    assert "ENV RAY_AUTH_MODE=token" in DOCKERFILE


def test_the_rayjob_names_the_ray_that_the_image_holds():
    version = yaml.safe_load(RAYJOB)["spec"]["rayClusterSpec"]["rayVersion"]
    assert f"ray=={version}" in (FOLDER.parent / "requirements.lock").read_text().split()


def test_all_that_is_copied_to_nodes_is_in_the_checkout():
    lines = re.findall(r"^COPY (.*) \S+$", DOCKERFILE, re.MULTILINE)
    copied = {name for line in lines for name in line.split()}
    allowed = re.findall(r"^!(.*)", (FOLDER / "Dockerfile.dockerignore").read_text(), re.MULTILINE)
    assert copied == set(allowed) == set(yaml.safe_load(LAUNCHER)["file_mounts"].values())
    assert all((FOLDER.parent / name).exists() for name in copied)


def slurm_job(folder, stand_ins):
    """The environment of a job of three nodes, with a line of shell in place of some programs."""
    for name, line in stand_ins.items():
        (folder / name).write_text(f"#!/bin/sh\n{line}\n")
        (folder / name).chmod(0o755)
    job = {"SLURM_JOB_ID": "1", "SLURM_JOB_NUM_NODES": "3", "SLURMD_NODENAME": "first"}
    job["SLURM_CPUS_ON_NODE"] = "8"
    return {**job, "HEAD_IP": "127.0.0.1", "PATH": f"{folder}:{os.environ['PATH']}"}


def test_a_slurm_job_shares_a_token_and_lets_sigterm_reach_the_driver(tmp_path):
    note = 'echo "$RAY_AUTH_MODE $RAY_AUTH_TOKEN"'
    stand_ins = {
        "ray": f"{note} >{tmp_path}/head",
        "srun": f"{note} >{tmp_path}/workers",
        "python": f'exec "{sys.executable}" "$@"',
    }
    env = slurm_job(tmp_path, stand_ins)
    driver = ["sh", "-c", f"trap 'exit 7' TERM; {note}; sleep 60 & wait"]
    with Watched(["bash", FOLDER / "slurm.sh", *driver], env=env) as script:
        credentials = script.stdout.readline()
        script.send_signal(signal.SIGTERM)
        assert script.wait(10) == 7
        workers = tmp_path / "workers"
        assert wait_for(lambda: workers.exists() and workers.read_text(), 5) == credentials
    assert (tmp_path / "head").read_text() == credentials
    assert re.fullmatch(r"token [0-9a-f]{64}\n", credentials)


def test_every_node_of_a_slurm_job_offers_its_cpus_and_raises_its_own_limit_on_files(tmp_path):
    stand_ins = {
        "ray": f'echo "$(ulimit -Sn) $(ulimit -Hn) $*" >>{tmp_path}/starts',
        "srun": 'while [ "$1" != bash ]; do shift; done; ulimit -Sn 64; SLURM_CPUS_ON_NODE=5 "$@"',
        "python": f'exec "{sys.executable}" "$@"',
    }
    with Watched(["bash", FOLDER / "slurm.sh", "sleep", "60"], env=slurm_job(tmp_path, stand_ins)):
        starts = tmp_path / "starts"
        assert wait_for(lambda: starts.exists() and starts.read_text().count("\n") == 2, 20)
    for start, n_cpus in zip(starts.read_text().splitlines(), (8, 5), strict=True):
        soft, hard, *arguments = start.split()
        assert soft == hard
        assert f"--num-cpus={n_cpus}" in arguments
