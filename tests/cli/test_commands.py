import inspect
import json
import re
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import distributed_mt as dmt
from distributed_mt.cli import flags, main
from distributed_mt.cli.parser import build_parser
from distributed_mt.report import write_report
from tests import oracles

TRAIN = ["train", "images.npy", "--n-hidden", "5", "--epochs", "3"]


@pytest.fixture(autouse=True)
def in_a_folder_with_images(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("images.npy", oracles.prototype_rows().reshape(-1, 4, 5))


def test_the_commands_give_what_the_functions_give(as_json):
    trained = as_json(*TRAIN, "--betas", "1,0.9", "--validation", "images.npy", "--out", "run")
    run = dmt.train("images.npy", n_hidden=5, epochs=3, betas=[1, 0.9])
    assert dmt.load("run").model.fingerprint() == run.model.fingerprint()
    assert trained["diagnostics"]["returns"] == run.diagnostics.returns
    assert trained["metrics"]["validation_free_energy"] == trained["metrics"]["free_energy"]

    sampled = as_json("sample", "run", "--method", "gibbs", "--n-draws", "9", "--out", "draws")
    assert sampled["mean"] == dmt.sample(run.model, method="gibbs", n_draws=9).mean().tolist()
    assert sampled["diagnostics"]["acceptance"] is None

    evaluated = as_json("evaluate", "run/model.npz", "images.npy")
    assert evaluated["log_likelihood"]["value"] == dmt.log_likelihood(run.model, "images.npy").value
    assert as_json("evaluate", "run") == {"log_partition": evaluated["log_partition"]}

    assert as_json("resume", "run", "--epochs", "5")["metrics"]["epoch"] == 5
    assert as_json("resume", "draws", "--n-draws", "12")["settings"]["n_draws"] == 12


def test_without_out_each_run_gets_a_new_folder_with_pictures(capsys):
    assert main(TRAIN) == main(TRAIN) == 0
    assert "Stored:  runs/train-2, with samples.png and filters.png" in capsys.readouterr().out
    for name in ("samples", "filters"):
        assert np.asarray(Image.open(f"runs/train-1/{name}.png")).std() > 20


def test_reading_flags_reach_the_reader_and_tables_get_no_pictures(tmp_path, as_json):
    (tmp_path / "table.csv").write_text("label,a,b\n7,0,255\n3,255,0\n")
    as_json("train", "table.csv", "--drop-columns", "label", "--max-value", "255", "--out", "run")
    assert dmt.load("run").model.columns == ("a", "b")
    assert not list(tmp_path.glob("run/*.png"))
    assert as_json("resume", "run", "--epochs", "51")["status"] == "finished"


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["train", "nothing.csv"], 2, "nothing.csv"),
        ([*TRAIN, "--n-chains", "10", "--n-temperatures", "4"], 2, "--n-chains 8 or --n-chains 12"),
        ([*TRAIN, "--out", "images.npy"], 2, "is a file"),
        ([*TRAIN, "--learning-rate", "1e9"], 1, "try --learning-rate 1e+08"),
        (["sample", "images.npy"], 2, "not a model"),
        (["evaluate", "."], 2, "not a model file or a run folder"),
        (["resume", "nothing"], 2, "check the path"),
    ],
)
def test_a_failure_is_one_line_in_the_command_line_s_own_words(capsys, arguments, status, message):
    assert main([*arguments, "--no-progress"]) == status
    printed = capsys.readouterr()
    assert (printed.out, printed.err.count("\n")) == ("", 1)
    assert message in printed.err


def test_a_malformed_flag_is_one_line_too(capsys):
    with pytest.raises(SystemExit, match="2"):
        main([*TRAIN, "--betas", "hot"])
    assert capsys.readouterr().err.count("\n") == 1


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("pass overwrite=True or header=False", "pass --overwrite or --no-header"),
        ("use method='mtw', drop_columns='a b'", "use --method mtw, --drop-columns 'a b'"),
        ("lower n_workers.", "lower --n-workers."),
        ("the data in runs/n_chains/n_hidden.csv", "the data in runs/n_chains/n_hidden.csv"),
        ("column 'n_steps' is empty", "column 'n_steps' is empty"),
    ],
)
def test_keywords_become_flags_but_paths_and_names_stay(message, expected):
    assert flags.in_flag_form(message) == expected


@pytest.mark.parametrize(
    ("command", "functions", "others"),
    [
        ("train", [dmt.read_data, dmt.train], {"callback"}),
        ("sample", [dmt.sample], {flag.keyword for flag in flags.READING_ROWS}),
        ("evaluate", [dmt.read_data, dmt.log_partition], {"visible", "alphabet", "data"}),
        ("resume", [dmt.resume], {"callback"}),
        ("report", [dmt.read_data, write_report], {"visible", "alphabet"}),
    ],
)
def test_every_keyword_has_a_flag_whose_help_gives_its_true_default(command, functions, others):
    helps, defaults = help_by_keyword(command), defaults_of(*functions)
    defaults.pop("focus", None)  # a command takes it from the model
    assert set(helps) ^ set(defaults) == {"help", "json", *others}
    for name, default in defaults.items():
        if default is not None and default is not False:
            assert f"(default: {default})" in helps[name]


def test_the_flags_of_impute_are_its_own_and_those_that_it_passes_to_sample():
    helps, own = help_by_keyword("impute"), defaults_of(dmt.impute)
    assert set(helps) - set(defaults_of(dmt.impute, dmt.sample, dmt.read_data)) == {"help", "json"}
    assert all(f"(default: {default})" in helps[name] for name, default in own.items())


def help_by_keyword(command):
    commands = build_parser()._subparsers._group_actions[0].choices
    return {x.dest: x.help for x in commands[command]._actions if x.option_strings}


def defaults_of(*functions):
    parameters = [p for f in functions for p in inspect.signature(f).parameters.values()]
    return {p.name: p.default for p in parameters if p.kind is p.KEYWORD_ONLY}


def test_the_printed_and_the_stored_settings_have_each_option_under_its_name(tmp_path, as_json):
    printed = as_json(*TRAIN, "--beta-min", "0.5", "--n-temperatures", "4", "--out", "run")
    stored = json.loads((tmp_path / "run" / "settings.json").read_text())
    expected = {"beta_min": 0.5, "n_temperatures": 4, "tune": False, "visible": "binary"}
    assert printed["settings"] == stored["settings"] == stored["settings"] | expected


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "distributed_mt", "train", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--n-hidden" in result.stdout
    assert "argparse" in result.stderr
    assert not re.search(r"\| +(numpy|numba|pyarrow|ray)$", result.stderr, re.MULTILINE)


def test_flags_may_stand_between_the_model_and_the_file(as_json):
    oracles.random_rbm(20, 2).save("model.npz")
    assert (
        as_json("evaluate", "model.npz", "--seed", "1", "images.npy")["log_likelihood"]["rows"]
        == 120
    )
