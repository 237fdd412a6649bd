import pytest
from hypothesis import given
from hypothesis import strategies as st

import distributed_mt as dmt
from distributed_mt.engine import driver, ensemble
from distributed_mt.engine.plan import demand_of, layout_for, plan, work_of
from distributed_mt.engine.roles.parameter_server import ParameterServer
from tests import oracles
from tests.engine.crowd import Crowd
from tests.settings.test_chains import resolved


@given(
    st.integers(1, 12), st.integers(1, 12), st.sampled_from(["temperatures", "ladders"]), st.data()
)
def test_every_chain_gets_one_worker_and_every_worker_some_chains(ladders, count, layout, data):
    settings = resolved(n_chains=ladders * count, n_temperatures=count)
    n_workers = data.draw(st.integers(1, demand_of(settings, layout, 0).maximum))
    nodes = sorted(
        data.draw(st.lists(st.sampled_from("abc"), min_size=n_workers, max_size=n_workers))
    )
    workers = [slots for ladder_set in plan(settings, layout, nodes) for slots in ladder_set]
    assert len(workers) == n_workers
    assert all(workers)
    streams = [stream for slots in workers for stream in slots.streams()]
    assert len(streams) == len(set(streams)) == ladders * count


def test_more_workers_than_temperatures_split_the_ladders_in_proportion():
    sets = plan(resolved(n_chains=400, n_temperatures=4), "temperatures", "a" * 7)
    assert [(len(groups), len(groups[0].ladders)) for groups in sets] == [(3, 43), (4, 57)]


def test_a_set_stays_within_a_node_unless_the_ladders_are_too_few():
    many, one = (resolved(n_chains=count, n_temperatures=20) for count in (400, 20))
    assert [len(groups) for groups in plan(many, "temperatures", "aaabbbbbc")] == [3, 5, 1]
    assert [len(groups) for groups in plan(one, "temperatures", "aaabbbbbc")] == [9]


def test_the_default_grows_with_the_work_and_then_takes_whole_ladders():
    work = work_of((784, 500))
    few, many = (resolved(n_chains=count, n_temperatures=20) for count in (100, 1_000_000))
    assert demand_of(few, "auto", work).default == 20
    assert demand_of(few, "auto", work).worthwhile == 1
    assert demand_of(many, "auto", work).default > 1000
    layouts = [layout_for(x, "auto", count) for x, count in ((many, 20), (many, 21), (few, 21))]
    assert layouts == ["temperatures", "ladders", "temperatures"]


@pytest.mark.parametrize("summed", [False, True])
@pytest.mark.parametrize(
    ("layout", "n_workers"),
    [
        ("temperatures", 2),
        ("temperatures", 5),
        ("temperatures", 19),
        ("ladders", 3),
        ("ladders", 8),
    ],
)
def test_any_division_of_the_work_gives_the_same_bits(monkeypatch, layout, n_workers, summed):
    data, chains = oracles.prototype_rows(n_units=70), {"n_chains": 40, "n_temperatures": 5}

    def results():
        run = dmt.train(
            data, n_hidden=9, epochs=3, batch_size=50, momentum=0.5, layout=layout, **chains
        )
        return run, dmt.sample(run.model, n_draws=30, warmup=3, keep="all", layout=layout, **chains)

    run, draws = results()
    monkeypatch.setattr(driver, "open_runtime", lambda _: Crowd(n_workers, 1 + n_workers // 2 % 5))
    monkeypatch.setattr("distributed_mt.engine.plan._MIN_CHAINS_IN_SHIFT", 2)
    monkeypatch.setattr(ensemble, "MAX_CHAINS_SENT_WHOLE", 0 if summed else 1000)
    divided_run, divided_draws = results()
    assert oracles.same_run(run, divided_run)
    assert oracles.same_draws(draws, divided_draws)


def test_a_data_term_that_outlasts_the_sweeps_counts_as_update(monkeypatch):
    monkeypatch.setattr(driver, "open_runtime", lambda _: Crowd(2, 1))
    monkeypatch.setattr(ParameterServer, "seconds_ahead", lambda _: 1000.0)
    run = dmt.train(oracles.prototype_rows(n_units=30), n_hidden=9, epochs=1, n_chains=40)
    assert run.timing.update > 900


@pytest.mark.parametrize(
    "options",
    [
        {"method": "cd"}, {"method": "fpcd"}, {"method": "tt", "n_temperatures": 3},
        {"tempering": "trajectory"}, {"visible": "categorical", "n_temperatures": 2},
    ],
    ids=str,
)  # fmt: skip
def test_every_method_and_path_gives_the_same_bits_with_the_rows_shared_out(monkeypatch, options):
    data = oracles.prototype_rows(n_units=30).astype(int)
    options = {"n_hidden": 9, "epochs": 4, "batch_size": 50, "n_chains": 12, **options}
    expected = dmt.train(data, **options)
    monkeypatch.setattr(driver, "open_runtime", lambda _: Crowd(3, 2))
    monkeypatch.setattr(ensemble, "MAX_CHAINS_SENT_WHOLE", 0)
    assert oracles.same_run(dmt.train(data, layout="temperatures", **options), expected)
