import copy
import json
from dataclasses import asdict, fields
from pathlib import Path

import pytest

from distributed_mt.settings.sampling import SampleSettings
from distributed_mt.settings.training import TrainSettings
from distributed_mt.storage.settings_migrations import migrated_settings

FIXTURES = Path(__file__).parents[1] / "fixtures"
FOLDERS = sorted(str(x.parent.relative_to(FIXTURES)) for x in FIXTURES.glob("*/*/settings.json"))
KINDS = {"train": TrainSettings, "sample": SampleSettings}


def description_of(folder):
    return json.loads((FIXTURES / folder / "settings.json").read_text())


def settings_of(folder):
    description = description_of(folder)
    return KINDS[description["kind"]].from_stored(description)


@pytest.mark.parametrize("folder", FOLDERS)
def test_a_migration_only_adds_settings_and_its_result_can_be_stored_again(folder):
    description = description_of(folder)
    before, kind = copy.deepcopy(description), KINDS[description["kind"]]
    migrated = migrated_settings(description)
    assert description == before
    assert migrated.items() >= description["settings"].items()
    assert set(migrated) <= {entry.name for entry in fields(kind)}
    settings = kind.from_stored(description)
    stored_again = {**description, "settings": json.loads(json.dumps(asdict(settings)))}
    assert kind.from_stored(stored_again) == settings


def test_version_1_keeps_its_behaviour_and_not_today_s_defaults():
    run, draws = settings_of("version-1/train"), settings_of("version-1/sample")
    assert (run.optimiser, run.centred, run.average, run.n_weighings) == ("sgd", False, 0, 1)
    assert (draws.most_groups, draws.n_clamps, draws.path) == (1, 0, ())


@pytest.mark.parametrize(
    ("folder", "beta_min", "tune", "visible", "alphabet"),
    [
        ("version-1/train", 0.95, False, "binary", None),
        ("version-2/train", 0.95, True, "categorical", ("A", "B", "C")),
        ("version-3/tt", 0.5, False, "binary", None),
    ],
)
def test_old_runs_gain_the_options_that_they_did_not_store(
    folder, beta_min, tune, visible, alphabet
):
    settings = settings_of(folder)
    assert (settings.beta_min, settings.tune) == (beta_min, tune)
    assert (settings.visible, settings.alphabet) == (visible, alphabet)
