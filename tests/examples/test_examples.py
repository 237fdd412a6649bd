import gzip
import hashlib
import importlib
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import distributed_mt as dmt
from tests.runtime import watching
from tests.runtime.actors import actor_processes
from tests.runtime.drivers import clean_environment

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"


def output_of(script, *arguments):
    command = [sys.executable, EXAMPLES / script, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def figure(text, label):
    return float(re.search(rf"^ *{label} +(-?\d+\.\d+)", text, re.MULTILINE)[1])


@pytest.mark.slow
@pytest.mark.ray
def test_the_demo_beats_the_baseline_contacts_only_loopback_and_leaves_nothing(tmp_path):
    command = watching.traced([sys.executable, str(EXAMPLES / "digits.py")], tmp_path / "trace")
    with watching.Watched(watching.loopback_only(command), env=clean_environment(tmp_path)) as demo:
        printed, errors = demo.communicate(timeout=250)
        assert demo.returncode == 0, errors
        assert demo.survivors() == []
    assert figure(printed, "RBM trained with MTw") > figure(printed, "independent pixels") + 4
    trace = (tmp_path / "trace").read_text()
    assert "127.0.0.1" in trace
    assert watching.outside_contacts(trace) == []
    assert os.listdir(tmp_path / "home") == []  # noqa: PTH208


@pytest.mark.ray
@pytest.mark.slow
def test_ctrl_c_ends_the_demo_quietly_and_leaves_nothing(tmp_path):
    command = watching.loopback_only([sys.executable, str(EXAMPLES / "digits.py")])
    with watching.Watched(command, env=clean_environment(tmp_path)) as demo:
        assert any("Running on Ray" in line for line in demo.stderr)
        assert len(actor_processes(demo.processes())) >= 3
        demo.press_ctrl_c()
        _, errors = demo.communicate(timeout=60)
        assert (demo.returncode, demo.survivors()) == (130, [])
        assert "Traceback" not in errors


@pytest.mark.ray
@pytest.mark.slow
def test_one_actor_per_temperature_gives_the_same_bits():
    assert output_of("one_actor_per_temperature.py").endswith("All identical.\n")


@pytest.mark.slow
def test_tempering_finds_both_modes_and_gibbs_does_not():
    printed = output_of("two_modes.py")
    assert figure(printed, "mtw") == pytest.approx(figure(printed, "exact"), abs=0.05)
    assert figure(printed, "gibbs") < 0.1


@pytest.fixture
def mnist_files(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    return importlib.import_module("mnist_files")


def test_the_mnist_checksums_are_those_of_the_real_files(mnist_files, shared_data):
    for name in mnist_files.MD5_UNZIPPED:
        path = mnist_files.mnist_file(shared_data / "mnist", name, mirror="file:///nowhere")
        assert path == shared_data / "mnist" / f"{name}.gz"


def test_a_download_is_kept_only_if_its_checksum_is_right(mnist_files, tmp_path, monkeypatch):
    monkeypatch.setitem(mnist_files.MD5_UNZIPPED, "digits", hashlib.md5(b"right").hexdigest())

    def download():
        return mnist_files.mnist_file(tmp_path / "folder", "digits", mirror=tmp_path.as_uri())

    with pytest.raises(SystemExit, match="Cannot download"):
        download()
    (tmp_path / "digits.gz").write_bytes(gzip.compress(b"wrong"))
    with pytest.raises(SystemExit, match="checksum"):
        download()
    assert not (tmp_path / "folder").exists()
    (tmp_path / "digits.gz").write_bytes(gzip.compress(b"right"))
    assert gzip.decompress(download().read_bytes()) == b"right"


@pytest.mark.slow
def test_the_ferromagnet_takes_both_signs_equally_and_has_the_exact_energy():
    printed = output_of("ferromagnet.py")
    rows = {line.split()[0]: line.split()[1:] for line in printed.splitlines()}
    energy, _, energy_error, up, _, up_error = rows["mtw"]
    assert abs(float(energy) - figure(printed, "exact")) < 3 * float(energy_error) < 0.5
    assert abs(float(up) - 0.5) < 3 * float(up_error) < 0.07
    assert float(rows["gibbs"][3]) == 1


@pytest.mark.parametrize("coupling", [0.3, 0.5])
def test_the_ferromagnet_s_exact_solution_is_that_of_enumeration(monkeypatch, coupling):
    monkeypatch.syspath_prepend(EXAMPLES)
    example = importlib.import_module("ferromagnet")
    enumerated = dmt.log_partition(example.lattice(4, coupling)).value
    assert example.exact_log_partition(4, coupling) == pytest.approx(enumerated, rel=1e-12)


@pytest.mark.slow
def test_the_protein_model_beats_independent_sites_and_has_the_data_s_correlations(
    shared_data, tmp_path
):
    quick = "--epochs", 40, "--annealing-steps", 1000, "--out", tmp_path / "new.fasta"
    printed = output_of("ww_domain.py", shared_data / "proteins" / "WW_domain_MSA.fasta", *quick)
    assert figure(printed, "RBM") > figure(printed, "independent sites") + 10
    assert figure(printed, "Pearson") > 0.85
    assert dmt.read_data(tmp_path / "new.fasta").shape == (20_000, 31)


@pytest.mark.slow
def test_hidden_sites_of_genomes_are_imputed_better_than_by_the_majority(shared_data):
    haplotypes = shared_data / "genomes" / "805_SNP_1000G_real.hapt.gz"
    printed = output_of("genomes.py", haplotypes, "--epochs", 10, "--held-out", 15)
    assert figure(printed, "RBM") > figure(printed, "majority value") + 0.02


@pytest.mark.ray
@pytest.mark.slow
def test_a_model_defined_in_the_driver_script_passes_its_check_and_runs_on_ray():
    printed = output_of("own_model.py", "local")
    exact = figure(printed, "on an endless ring")
    assert figure(printed, "mean energy per site") == pytest.approx(exact, abs=0.01)
