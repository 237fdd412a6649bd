import inspect
from dataclasses import asdict, fields

import numpy as np
import pytest

import distributed_mt as dmt
from distributed_mt.layers import layer_of
from distributed_mt.report import write_report
from distributed_mt.settings.options.common import MAX_THREADS, ThreadOptions
from distributed_mt.settings.options.declaring import declared
from distributed_mt.settings.options.evaluating import PartitionOptions
from distributed_mt.settings.options.files import ReportOptions
from distributed_mt.settings.options.resuming import ResumeOptions
from distributed_mt.settings.options.sampling import CheckOptions, ImputeOptions, SampleOptions
from distributed_mt.settings.options.training import SimilarityOptions, StackOptions, TrainOptions
from distributed_mt.settings.training import resolve_training
from tests import oracles

ROWS = np.eye(4)
MODEL = oracles.random_rbm(4, 2)
DBN = dmt.DBN([MODEL])
QUICK = {"n_hidden": 2, "epochs": 1, "progress": False}

DECLARATIONS = {
    dmt.train: TrainOptions,
    dmt.train_dbn: StackOptions,
    dmt.sample: SampleOptions,
    dmt.impute: ImputeOptions,
    dmt.check_exact: CheckOptions,
    dmt.log_partition: PartitionOptions,
    dmt.exact_expectations: ThreadOptions,
    dmt.similarity_weights: SimilarityOptions,
    dmt.resume: ResumeOptions,
    write_report: ReportOptions,
}
# Each function with its arguments, and the groups of options that it takes or passes on.
CALLS = [
    (dmt.train, [ROWS], [TrainOptions]),
    (dmt.train_dbn, [ROWS], [StackOptions, TrainOptions]),
    (dmt.sample, [MODEL], [SampleOptions]),
    (lambda data=ROWS, **x: dmt.impute(MODEL, data, **x), [], [ImputeOptions, SampleOptions]),
    (dmt.check_exact, [MODEL], [CheckOptions, SampleOptions]),
    (dmt.log_partition, [MODEL], [PartitionOptions]),
    (lambda data=ROWS, **x: dmt.log_likelihood(MODEL, data, **x), [], [PartitionOptions]),
    (dmt.exact_expectations, [MODEL], [ThreadOptions]),
    (dmt.similarity_weights, [ROWS], [SimilarityOptions]),
    (DBN.sample, [], [SampleOptions]),
]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("function", DECLARATIONS)
def test_a_signature_has_the_declared_options_with_their_types_and_defaults(function):
    parameters = inspect.signature(function).parameters.values()
    keywords = {p.name: p for p in parameters if p.kind is p.KEYWORD_ONLY}
    options = declared(DECLARATIONS[function])
    assert set(keywords) == set(options) == {x.name for x in fields(DECLARATIONS[function])}
    for name, option in options.items():
        assert keywords[name].default == option.default
        annotation = keywords[name].annotation.replace("PathLike", "str | os.PathLike[str]")
        assert option.types in (("Any",), tuple(annotation.split(" | "))), name


@pytest.mark.parametrize(
    "function",
    [x for x in DECLARATIONS if x is not dmt.exact_expectations],
)
def test_help_describes_every_option(function):
    text = " ".join(function.__doc__.split())
    assert "{options}" not in text
    for name, option in declared(DECLARATIONS[function]).items():
        assert f"{name}: {option.description}" in text


@pytest.mark.parametrize(("function", "arguments", "groups"), CALLS)
def test_every_option_refuses_a_value_of_the_wrong_type(function, arguments, groups, tmp_path):
    options = {name: option for group in groups[::-1] for name, option in declared(group).items()}
    out = {"out": tmp_path / "run"} if function in (dmt.train, dmt.train_dbn, dmt.sample) else {}
    for name, option in options.items():
        wrong = [object()]
        if option.types[0] in ("bool", "int", "float"):
            wrong += ["False", "1", [1], np.ones(2)]
        if "None" not in option.types and option.types != ("Any",):
            wrong += [None]
        for value in wrong:
            with pytest.raises(dmt.InputError, match=name.removeprefix("row_")):
                function(*arguments, **{**out, name: value})
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("value", [0, 1, np.False_, np.True_])
def test_numbers_and_numpy_s_booleans_are_good_as_flags(value):
    flags = [name for name, x in declared(TrainOptions).items() if x.types[0] == "bool"]
    options = TrainOptions(**dict.fromkeys(flags, value))
    assert {"overwrite", "progress", "tune"} < set(flags)
    assert all(getattr(options, name) is bool(value) for name in flags)


@pytest.mark.parametrize(
    "write",
    [
        lambda path, **x: dmt.train(ROWS, out=path, **QUICK, **x),
        lambda path, **x: dmt.train_dbn(ROWS, out=path, **QUICK | {"n_hidden": [2]}, **x),
        lambda path, **x: dmt.sample(MODEL, out=path, n_draws=2, warmup=0, method="gibbs", **x),
        DBN.save,
        lambda path, **x: dmt.write_data(ROWS, f"{path}.csv", **x),
    ],
)
def test_a_string_for_overwrite_leaves_what_is_stored(write, tmp_path):
    write(tmp_path / "result")
    before = contents(tmp_path)
    with pytest.raises(dmt.InputError, match="overwrite='False' is not valid"):
        write(tmp_path / "result", overwrite="False")
    assert contents(tmp_path) == before
    write(tmp_path / "result", overwrite=np.True_)


@pytest.mark.parametrize("function", [dmt.resume, write_report])
def test_a_function_on_a_stored_run_refuses_a_value_of_the_wrong_type(function, tmp_path):
    dmt.train(ROWS, out=tmp_path, **QUICK)
    before = contents(tmp_path)
    for name, option in declared(DECLARATIONS[function]).items():
        if option.types != ("Any",):
            with pytest.raises(dmt.InputError, match=name):
                function(tmp_path, **{name: ["no"]})
    assert contents(tmp_path) == before


def test_too_many_threads_are_refused_but_as_many_actors_are_not():
    with pytest.raises(dmt.InputError, match=f"n_workers=100000 is more than the {MAX_THREADS} "):
        dmt.train(ROWS, n_workers=100_000)
    assert TrainOptions(n_workers=1024).n_workers == 1024
    assert TrainOptions(n_workers=100_000, cluster="auto").n_workers == 100_000


def test_contradictions_are_refused_before_the_data_is_read():
    with pytest.raises(dmt.InputError, match="do not divide"):
        dmt.train("nowhere.csv", n_chains=10, n_temperatures=4)


def test_defaults_fill_only_what_was_left_out():
    def resolved(**options):
        settings = resolve_training(TrainOptions(**options), 30, layer_of("binary", 4))
        return settings.optimiser, settings.learning_rate, settings.batch_size, settings.average

    assert resolved() == ("sgd", 0.2, 100, 0.25)
    assert resolved(optimiser="adam", batch_size=7, average=0) == ("adam", 0.01, 7, 0)


WHERE_AND_HOW = {
    "cluster", "n_workers", "layout", "ports", "worker_options", "startup_timeout", "out",
    "overwrite", "checkpoint_every", "progress", "callback", "init", "clamp", "validation",
    "row_weights", "data", "temperature", "clamp_hidden",  # the last two are part of draws.model
}  # fmt: skip


def test_settings_hold_every_option_that_decides_the_result(tmp_path):
    given = {"beta_min": 0.5, "tune": True, "n_temperatures": 4}
    run = dmt.train(["ACA", "CCG"], alphabet="ACGT", out=tmp_path / "run", **given, **QUICK)
    draws = dmt.sample(MODEL, n_draws=2, warmup=0, out=tmp_path / "draws", **given)
    for result, group in ((run, TrainOptions), (draws, SampleOptions)):
        settings = asdict(result.settings)
        assert set(declared(group)) - set(settings) <= WHERE_AND_HOW
        assert {name: settings[name] for name in given} == given
        assert dmt.load(result.out).settings == result.settings
    assert (run.settings.visible, run.settings.alphabet) == ("categorical", tuple("ACGT"))
    shorter = run.settings.on_ladder((1.0, 0.7))
    assert (shorter.n_temperatures, shorter.beta_min) == (2, 0.7)
