import json
from functools import partial

import numpy as np
import pytest

import distributed_mt as dmt
from distributed_mt.storage.migrations import upgrade_summary
from distributed_mt.tempering.diagnostics import Diagnostics
from tests import oracles
from tests.tempering.test_exchanger import exchanger


def counted(n_temperatures, steps, ladders=range(2)):
    """The diagnostics of some steps under made-up energies, and every step's arrangement."""
    some = exchanger(ladders, n_temperatures=n_temperatures, n_chains=2 * n_temperatures)
    energies = [np.random.default_rng(step).normal(0, 3, (2, n_temperatures)) for step in steps]
    after = [some.rearrange(step, x[ladders]) for step, x in zip(steps, energies, strict=True)]
    return some.collect()[0], after


def test_paths_follow_the_first_ladder_s_chains():
    counts, arrangements = counted(5, range(40))
    chains = np.arange(5)
    for path, after in zip(counts.paths, arrangements, strict=True):
        chains = chains[after.sources[0]]
        assert chains[path].tolist() == [0, 1, 2, 3, 4]
    assert len(np.unique(counts.paths[:, 0])) == 5


def test_a_weight_counts_for_the_temperature_that_its_chain_was_swept_at():
    counts, arrangements = counted(5, range(40))
    sums = sum(np.bincount(x.sources.ravel(), x.weights.ravel()) for x in arrangements)
    np.testing.assert_allclose(counts.weight_by_temperature, sums / 80, atol=1e-6)


@pytest.mark.parametrize("cut", [0, 3, 500, 690])
def test_only_the_latest_steps_are_kept_however_they_are_cut_up(cut):
    whole, arrangements = counted(3, range(700))
    assert whole.sources.tolist() == [after.sources[0].tolist() for after in arrangements[-500:]]
    joined = counted(3, range(cut))[0] + counted(3, range(cut, 700))[0]
    assert joined.paths.tolist() == whole.paths.tolist()
    assert joined.weight_sums.tolist() == whole.weight_sums.tolist()


def test_ladders_that_were_counted_apart_merge_to_the_same():
    parts = [counted(4, range(30), ladders)[0] for ladders in (range(1), range(1, 2))]
    assert Diagnostics.side_by_side(parts).to_json() == counted(4, range(30))[0].to_json()


def test_no_path_spans_a_change_in_the_ladder_s_length():
    first, between, last = (counted(count, range(n))[0] for count, n in ((4, 9), (5, 7), (4, 6)))
    assert (first + between).weight_sums.tolist() == between.weight_sums.tolist()
    for total in ((first + between) + last, first + (between + last)):
        assert (total.n_steps, total.paths.tolist()) == (22, last.paths.tolist())


def test_counts_from_before_paths_and_weights_were_recorded_go_on():
    counts = counted(4, range(9))[0]
    stored = json.loads(json.dumps(counts.to_json()))
    assert Diagnostics.from_json(stored).to_json() == stored
    del stored["sources"], stored["weight_sums"]
    old = Diagnostics.from_json(
        upgrade_summary({"version": 2, "diagnostics": stored}, {}, 1)["diagnostics"]
    )
    assert old.paths.shape == (0, 4)
    assert np.isnan(old.weight_by_temperature).all()
    assert (old + counts).paths.tolist() == counts.paths.tolist()


def test_paths_and_weights_have_the_same_bits_on_any_workers_and_through_a_resume(tmp_path):
    sample = partial(dmt.sample, oracles.random_rbm(6, 3), n_chains=24, warmup=64, progress=False)
    plain = sample(n_draws=600, n_workers=1).diagnostics
    assert len(plain.paths) == 500
    assert plain.weight_sums.all()
    sample(n_draws=333, n_workers=2, layout="ladders", out=tmp_path)
    resumed = dmt.resume(tmp_path, n_draws=600, n_workers=3, progress=False)
    assert resumed.diagnostics.to_json() == plain.to_json()
    assert dmt.load(tmp_path).diagnostics.to_json() == plain.to_json()
