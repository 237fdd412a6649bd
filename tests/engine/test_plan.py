import pytest
from hypothesis import given
from hypothesis import strategies as st

import distributed_mt as dmt
from distributed_mt.engine import driver, ensemble
from distributed_mt.engine.plan import demand_of, plan
from distributed_mt.kernels.threads import Threads
from distributed_mt.runtime.in_process import InProcess
from tests import oracles
from tests.settings.test_chains import resolved


@given(
    st.integers(1, 12), st.integers(1, 12), st.sampled_from(["temperatures", "ladders"]), st.data()
)
def test_every_chain_gets_one_worker_and_every_worker_some_chains(ladders, count, layout, data):
    settings = resolved(n_chains=ladders * count, n_temperatures=count)
    n_workers = data.draw(st.integers(1, demand_of(settings, layout).maximum))
    workers = [slots for ladder_set in plan(settings, layout, n_workers) for slots in ladder_set]
    assert len(workers) == n_workers
    assert all(workers)
    streams = [stream for slots in workers for stream in slots.streams()]
    assert len(streams) == len(set(streams)) == ladders * count


def test_more_workers_than_temperatures_split_the_ladders_in_proportion():
    sets = plan(resolved(n_chains=400, n_temperatures=4), "temperatures", 7)
    assert [(len(groups), len(groups[0].ladders)) for groups in sets] == [(3, 43), (4, 57)]


class Crowd(InProcess):
    """Many workers on three pretend nodes, all in this process."""

    remote = True

    def __init__(self, n_workers):
        super().__init__(Threads())
        self.n_workers, self._nodes = n_workers, {}

    def node_of(self, role):
        return self._nodes.setdefault(id(role), len(self._nodes) % 3)


@pytest.mark.parametrize("summed", [False, True])
@pytest.mark.parametrize(
    ("layout", "n_workers"),
    [
        ("temperatures", 2),
        ("temperatures", 5),
        ("temperatures", 37),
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
    monkeypatch.setattr(driver, "open_runtime", lambda _: Crowd(n_workers))
    monkeypatch.setattr(ensemble, "MAX_CHAINS_SENT_WHOLE", 0 if summed else 1000)
    divided_run, divided_draws = results()
    assert oracles.same_run(run, divided_run)
    assert oracles.same_draws(draws, divided_draws)
