import csv
import importlib
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import distributed_mt as dmt

ROOT = Path(__file__).parents[2]


@pytest.fixture
def paper(monkeypatch):
    """Imports a module of the example."""
    monkeypatch.syspath_prepend(ROOT)
    return lambda name: importlib.import_module(f"examples.paper.{name}")


@pytest.fixture
def setup(paper, shared_data, tmp_path):
    return paper("command").Setup(shared_data / "mnist", tmp_path, tmp_path / "quick", processes=1)


@pytest.fixture
def run_quickly(paper, setup, monkeypatch):
    """Runs an experiment's command in this process, which has the kernels loaded."""

    def run(name, *options):
        arguments = name, setup.mnist, "--quick", "--work", setup.work, *options
        monkeypatch.setattr(sys, "argv", list(map(str, arguments)))
        paper(name).main()

    return run


def touch(file, _setup):
    file.touch()


def table(setup, name):
    with (setup.results / f"{name}.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def stored_work(setup):
    files = [*setup.work.glob("models/**/*"), *setup.work.glob("measurements/*")]
    return {path: path.stat().st_mtime_ns for path in files if path.is_file()}


def assert_a_rerun_redoes_nothing(name, run_quickly, setup):
    work, results = stored_work(setup), {x: x.read_bytes() for x in setup.results.iterdir()}
    for path in results:
        path.unlink()
    run_quickly(name)
    assert stored_work(setup) == work != {}
    assert {path: path.read_bytes() for path in setup.results.iterdir()} == results


def assert_is_drawn(setup, name):
    with Image.open(setup.results / f"{name}.png") as image:
        assert np.asarray(image.convert("L")).std() > 10


@pytest.mark.slow
def test_figure_1_has_more_returns_for_mt_than_for_pt(run_quickly, setup):
    run_quickly("figure1")
    returns = {(x["sampler"], x["chains"]): int(x["returns"]) for x in table(setup, "figure1")}
    assert returns["MT", "40"] > 3 * returns["PT", "40"] > 0
    assert returns["PT", "10"] > 2 * returns["PT", "40"]
    assert returns["MT", "40"] > 10 * returns["MT (one attempt)", "40"] > 0
    assert_is_drawn(setup, "figure1")
    assert_a_rerun_redoes_nothing("figure1", run_quickly, setup)


@pytest.mark.slow
def test_figure_2_has_every_estimate_converge_on_the_exact_gradient(run_quickly, setup):
    run_quickly("figure2")
    errors = {(x["sampler"], x["steps"]): float(x["error"]) for x in table(setup, "figure2")}
    for sampler in ("PCD", "PT", "MT", "MTw", "Default"):
        assert errors[sampler, "100"] < errors[sampler, "1"] / 30
    assert errors["MTw", "100"] < errors["MT", "100"] / 3
    assert_is_drawn(setup, "figure2")
    assert_a_rerun_redoes_nothing("figure2", run_quickly, setup)


@pytest.mark.slow
def test_table_1_uses_the_pilots_best_rates_and_scores_both_epochs(run_quickly, setup):
    run_quickly("table1")
    pilots, rows = table(setup, "table1_pilots"), table(setup, "table1")
    likelihoods = {(row["method"], row["epoch"]): float(row["likelihood"]) for row in rows}
    assert len(likelihoods) == 8
    for row in rows:
        tried = {
            x["learning_rate"]: float(x["lower"]) for x in pilots if x["method"] == row["method"]
        }
        assert tried[row["learning_rate"]] == max(tried.values()) > min(tried.values())
        # So small a model's likelihood is exact, and even a short AIS finds it.
        assert float(row["short_ais"]) == pytest.approx(float(row["likelihood"]), abs=0.4)
    assert likelihoods["PCD", "4"] > likelihoods["PCD", "2"] + 1
    assert_a_rerun_redoes_nothing("table1", run_quickly, setup)


@pytest.mark.slow
def test_figure_3_counts_each_swap_at_every_gap_that_it_crosses(run_quickly, setup):
    run_quickly("figure3")
    slots, jumps, crossings, _ = np.array([[*x.values()] for x in table(setup, "figure3")], int).T
    assert slots @ jumps == crossings.sum()
    assert 0 < jumps[50:].sum() < jumps.sum() <= 2 * 20 * 100  # epochs, steps and attempts
    assert_is_drawn(setup, "figure3")
    assert_a_rerun_redoes_nothing("figure3", run_quickly, setup)


@pytest.mark.slow
def test_more_processes_add_only_the_missing_work(run_quickly, setup):
    run_quickly("figure1", "--chains", 10)
    work, first = stored_work(setup), table(setup, "figure1")
    options = "--quick", "--work", setup.work, "--chains", 10, 12, "--processes", 2
    command = [sys.executable, "-m", "examples.paper.figure1", setup.mnist, *map(str, options)]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert work.items() < stored_work(setup).items()
    assert table(setup, "figure1")[: len(first)] == first
    assert len(table(setup, "figure1")) == 2 * len(first)


@pytest.mark.slow
@pytest.mark.parametrize("last_epoch", [1, 5])
def test_interrupted_training_goes_on_to_the_same_models(paper, setup, monkeypatch, last_epoch):
    training, epochs = paper("training"), []
    recipe = training.Recipe("MTw", 0.1, hidden=8, epochs=6, images=500)
    straight = replace(setup, work=setup.work / "straight")
    training.train_all([recipe], straight)

    def watched(start):
        def call(*arguments, callback, **options):
            def interrupt(epoch):
                epochs.append(epoch.number)
                if epoch.number == last_epoch:
                    raise KeyboardInterrupt
                callback(epoch)

            return start(*arguments, callback=interrupt, **options)

        return call

    monkeypatch.setattr(dmt, "train", watched(dmt.train))
    monkeypatch.setattr(dmt, "resume", watched(dmt.resume))
    with pytest.raises(KeyboardInterrupt):
        training.train_all([recipe], setup)
    training.train_all([recipe], setup)
    assert epochs == [1, 2, 3, 4, 5, 6]
    for epoch in (3, 6):
        resumed, expected = (training.trained(recipe, x, epoch) for x in (setup, straight))
        assert resumed.metrics.num_rows == epoch
        assert resumed.model.fingerprint() == expected.model.fingerprint()


def test_after_a_failure_no_more_tasks_are_begun(paper, setup):
    files = [setup.work / folder / str(k) for k, folder in enumerate(["lost", "lost", "", ""])]
    with pytest.raises(FileNotFoundError):
        paper("tasks").run_all(touch, files, replace(setup, processes=2))
    assert not any(file.exists() for file in files)


def test_refusals_are_one_line(paper, run_quickly, capsys):
    with pytest.raises(SystemExit):
        run_quickly("figure2", "--images", 60_000)
    assert "--images is at most 50,000" in capsys.readouterr().err
    with pytest.raises(SystemExit, match=r"^error: exact results need"):
        paper("command").launch(lambda: run_quickly("figure2", "--hidden", 30, "--images", 100))


def test_the_short_ais_finds_an_exact_log_partition(paper):
    random = np.random.default_rng(0)
    model = dmt.RBM(*(random.normal(size=shape) for shape in ((30, 10), 30, 10)))
    estimate = paper("short_ais").short_log_partition(model)
    assert estimate == pytest.approx(dmt.log_partition(model).value, abs=0.1)
