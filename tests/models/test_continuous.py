"""Every pairing with continuous units, against sums and quadrature."""

from dataclasses import replace

import numpy as np
import pytest

import distributed_mt as dmt
from distributed_mt.kernels import philox, units
from distributed_mt.kernels.bits import SHARE
from distributed_mt.kernels.dense import PAIR_UNIT
from distributed_mt.kernels.threads import Threads
from distributed_mt.models import dense_rbm
from distributed_mt.models.kinds import target_of
from distributed_mt.models.slides import Slides
from distributed_mt.models.target import Sweeps, WeightedChains, Workspace
from distributed_mt.models.trajectory import between, uniform_reference, without_weights
from tests.quadrature import ORIGIN, PAIRINGS, SCALE, fits, small_rbm, solved

QUIET = {"progress": False}
every_pairing = pytest.mark.parametrize("kinds", PAIRINGS, ids="-".join)
SOME = [("spin", "relu"), ("categorical", "drelu"), ("gaussian", "binary"), ("gaussian", "drelu")]
some_pairings = pytest.mark.parametrize("kinds", SOME, ids="-".join)


def with_trajectory(model):
    start = without_weights(model)
    if model.visible == "gaussian":
        start = without_weights(replace(model, base_rates=ORIGIN))
    return replace(model, trajectory=[start, between(start, model, 0.5)])


def independent_draws(model, **options):
    ladder = {} if model.trajectory else {"betas": [1, 0.6, 0.2]}
    return dmt.sample(model, n_chains=24_000, n_draws=1, warmup=20, **ladder, **options, **QUIET)


@every_pairing
def test_free_energies_and_features_follow_the_energy(kinds):
    exact = solved(model := small_rbm(*kinds))
    rows = np.argsort(-exact.chances)[:200]
    found = model.free_energy(exact.states[rows]), model.hidden_features(exact.states[rows])
    np.testing.assert_allclose(found[0], exact.free_energies[rows], atol=1e-4)
    np.testing.assert_allclose(found[1], exact.hidden_means[rows], atol=1e-4)


@pytest.mark.slow_except("spin-relu", "gaussian-binary")
@every_pairing
def test_draws_on_both_paths_follow_the_distribution(kinds):
    model = small_rbm(*kinds)
    assert fits(model, independent_draws(model, reference="fitted").states[:, 0])
    assert fits(model, independent_draws(with_trajectory(model)).states[:, 0])


@pytest.mark.slow_except("spin-relu", "gaussian-binary")
@every_pairing
def test_that_check_rejects_hidden_units_that_get_too_little_input(kinds, monkeypatch):
    model, draw = small_rbm(*kinds), units.draw
    if kinds[0] == "gaussian":  # slides, which are exact, would hide a wrong sweep
        model = small_rbm(*kinds, strength=1.4 if kinds[1] == "drelu" else 1.0)
        monkeypatch.setattr(dense_rbm, "_SWEEPS_PER_SLIDE", 10**6)
        assert fits(model, independent_draws(model).states[:, 0])
    monkeypatch.setattr(units, "draw", lambda a, inputs, *b: draw(a, inputs / 2, *b))
    assert not fits(model, independent_draws(model).states[:, 0])


def far_apart():
    """Two modes 40 spreads apart, of which the second has a fifth of the mass."""
    bias = np.log(0.25) - 800
    model = dmt.RBM([[40.0], [0.0]], [0, 0], [bias], visible="gaussian")
    draws = dmt.sample(model, method="gibbs", n_chains=4000, n_draws=1, warmup=200, **QUIET)
    return (draws.states[..., 0] > 20).mean()


def test_slides_weigh_modes_that_no_sweep_leads_between():
    assert far_apart() == pytest.approx(0.2, abs=0.02)


def test_that_check_rejects_slides_that_go_one_way_more_often(monkeypatch):
    steps = Slides.steps
    monkeypatch.setattr(Slides, "steps", lambda self, u: steps(self, u ** [1, 1, 1, 0.5]))
    assert far_apart() != pytest.approx(0.2, abs=0.05)


@pytest.mark.parametrize("kinds", [("gaussian", "binary"), ("spin", "drelu")], ids="-".join)
def test_a_target_between_two_has_the_mean_of_their_parameters(kinds):
    last = small_rbm(*kinds)
    first = replace(last, **{k: 0.5 * x for k, x in last._arrays().items() if "rates" not in k})
    reference, states = uniform_reference(last), last.coding.pack(solved(last).states[::7])
    ends = (target_of(x, reference) for x in (first, last))
    mean = replace(last, **{k: 0.75 * x for k, x in last._arrays().items() if "rates" not in k})
    found = next(ends).towards(next(ends), 0.5).free_energies(states, Threads())
    assert np.ptp(found - target_of(mean, reference).free_energies(states, Threads())) < 1e-2


@pytest.mark.slow_except("binary-gaussian", "categorical-drelu", "gaussian-relu")
@every_pairing
def test_log_z_is_bracketed_on_both_paths_and_exact_where_it_can_be(kinds):
    exact = solved(model := small_rbm(*kinds)).log_z
    for each in (model, with_trajectory(model)):
        estimate = dmt.log_partition(each, method="ais", n_steps=60, n_chains=1024, **QUIET)
        assert estimate.lower <= exact <= estimate.upper < estimate.lower + 0.3
    if kinds[0] != "gaussian" or kinds[1] == "binary":
        assert dmt.log_partition(model, **QUIET).value == pytest.approx(exact, abs=1e-6)
        solution, found = solved(model), dmt.exact_expectations(model)
        pairs = solution.chances * solution.features.T @ solution.hidden_means
        np.testing.assert_allclose(found.pairs.reshape(pairs.shape), pairs, atol=1e-5)
        np.testing.assert_allclose(
            found.visible.ravel(), solution.chances @ solution.features, atol=1e-5
        )


@every_pairing
def test_the_gradient_s_sums_are_the_exact_expectations(kinds):
    exact = solved(model := small_rbm(*kinds))
    target = target_of(model, uniform_reference(model))
    dither = np.random.default_rng(0).random(len(exact.chances))
    chains = WeightedChains(model.coding.pack(exact.states), -exact.chances, dither)
    (statistics := target.statistics(Threads(2))).add(target, chains, None, range(0))
    pairs, _, hidden = statistics.collect()
    features = model.coding.to_bits(exact.states)
    if kinds[0] == "gaussian":
        features = (features - target.visible_table[0]) / target.visible_table[1]
    expected = exact.chances * features.T @ exact.hidden_means
    np.testing.assert_allclose(-pairs[0, : len(expected), :3] / PAIR_UNIT, expected, atol=1e-4)
    np.testing.assert_allclose(hidden[0, :3] / SHARE, exact.chances @ exact.hidden_means, atol=1e-4)


@pytest.mark.slow_except("gaussian-drelu")
@some_pairings
def test_mtw_s_means_lie_within_their_errors_and_the_ladder_finds_log_z(kinds):
    exact = solved(model := small_rbm(*kinds))
    draws = dmt.sample(model, n_chains=240, n_draws=300, warmup=100, **QUIET)
    errors = (
        draws.mean().ravel() - exact.chances @ exact.features
    ) / draws.standard_error().ravel()
    assert 0.1 < np.abs(errors).max() < 4
    assert not draws.doubts
    assert draws.r_hat().max() < 1.02
    assert draws.log_partition.lower <= exact.log_z <= draws.log_partition.upper
    np.testing.assert_allclose(draws.energies[0], model.free_energy(draws.states[0]), atol=1e-4)


@pytest.mark.slow_except("spin-relu")
@some_pairings
def test_a_clamp_gives_the_conditional_distribution_and_its_log_z(kinds):
    model, value = small_rbm(*kinds), 104.5 if kinds[0] == "gaussian" else 1
    for each in (model, with_trajectory(model)):
        states = independent_draws(each, clamp={0: value}).states[:, 0]
        assert (states[:, 0] == value).all()
        assert fits(model, states, value)
        estimate = dmt.log_partition(each, clamp={0: value}, method="ais", n_steps=100, **QUIET)
        assert estimate.lower <= solved(model, value).log_z <= estimate.upper


@pytest.mark.slow_except("0.4-binary-binary", "1.7-categorical-drelu")
@pytest.mark.parametrize("kinds", [*SOME, ("binary", "binary")], ids="-".join)
@pytest.mark.parametrize("temperature", [0.4, 1.7])
def test_draws_at_a_temperature_follow_that_power_and_not_the_model(kinds, temperature):
    model, goal = small_rbm(*kinds), small_rbm(*kinds, temperature)
    for each in (model, with_trajectory(model)):
        ladder = {} if each.trajectory else {"betas": [1, 0.4, 0]}
        options = {"n_chains": 12_000, "n_draws": 1, "warmup": 40, **ladder, **QUIET}
        draws = dmt.sample(each, temperature=temperature, **options)
        assert draws.model.fingerprint() == goal.fingerprint()
        assert fits(goal, draws.states[:, 0])
        assert not fits(model, draws.states[:, 0])


@pytest.mark.parametrize(
    "design",
    [pytest.param({"temperature": 0.2}, marks=pytest.mark.slow), {"clamp_hidden": {0: 4}}],
    ids=str,
)
def test_a_design_far_from_the_model_gets_the_rungs_that_lead_to_it(design):
    rng = np.random.default_rng(0)
    arrays = 0.2 * rng.normal(size=(200, 2)), rng.normal(size=200), np.zeros(2)
    model = dmt.RBM(*arrays, hidden="gaussian", hidden_precision=[20, 20])
    model = replace(model, trajectory=[without_weights(model)])
    draws = dmt.sample(model, n_chains=200, n_draws=300, warmup=100, **design, **QUIET)
    assert not draws.doubts


@pytest.mark.parametrize("kinds", [("categorical", "drelu"), ("gaussian", "relu")], ids="-".join)
def test_clamped_units_stay_put_at_a_temperature(kinds):
    value = 104.5 if kinds[0] == "gaussian" else 1
    draws = independent_draws(small_rbm(*kinds), clamp={0: value}, temperature=0.6)
    assert fits(small_rbm(*kinds, 0.6), draws.states[:, 0], value)


@pytest.mark.parametrize("kinds", [("binary", "binary"), ("categorical", "drelu")], ids="-".join)
def test_a_clamped_hidden_unit_gives_the_conditional_distribution(kinds):
    model = small_rbm(*kinds)
    others = {k: x[..., 1:] for k, x in model._arrays().items() if not k.startswith("visible")}
    given = replace(model, **others, visible_bias=model.visible_bias + model.weights[..., 0])
    for each in (model, with_trajectory(model)):
        states = independent_draws(each, clamp_hidden={0: 1}).states[:, 0]
        assert fits(given, states)
        assert not fits(model, states)


@pytest.mark.parametrize("temperature", [1, 0.7])
@pytest.mark.parametrize("visible", ["categorical", "gaussian"])
def test_a_chain_has_the_same_bits_alone_and_on_any_threads(visible, temperature):
    rng, shape = np.random.default_rng(0), (37, 5) if visible == "categorical" else (131,)
    arrays = 0.03 * rng.normal(size=(*shape, 70)), rng.normal(size=shape), rng.normal(size=70)
    model = dmt.RBM(*arrays, visible=visible, hidden="drelu", temperature=temperature)
    target = target_of(model, uniform_reference(model))

    def swept(chains, n_threads):
        streams = philox.streams(chains)
        states, order = (
            target.reference.draw(0, streams),
            Sweeps(chains / 500, streams, 0, range(2)),
        )
        return target.sweep(states, order, Workspace(Threads(n_threads))), states

    every = np.arange(501)
    results = swept(every, 1), swept(every, 3), swept(every[321:322], 1), swept(every[500:], 1)
    for together, threaded, warm, cold in zip(*results, strict=True):
        np.testing.assert_array_equal(threaded, together)
        np.testing.assert_array_equal([warm[0], cold[0]], together[[321, 500]])


def test_missing_measurements_are_filled_with_their_conditional_means():
    model = small_rbm("gaussian", "drelu")
    result = dmt.impute(model, [[104.5, np.nan]], n_draws=2000, **QUIET)
    exact = solved(model, 104.5)
    error = np.asarray(result.filled)[0] - exact.chances @ exact.states
    assert (np.abs(error) < 0.05 * SCALE).all()


def test_stored_draws_and_models_open_whole(tmp_path):
    model = with_trajectory(small_rbm("gaussian", "drelu"))
    options = {"temperature": 0.5, "n_chains": 20, "warmup": 10, **QUIET}
    dmt.sample(model, n_draws=8, out=tmp_path / "run", **options)
    resumed = dmt.resume(tmp_path / "run", n_draws=20, **QUIET)
    whole, stored = dmt.sample(model, n_draws=20, **options), dmt.load(tmp_path / "run")
    assert stored.model.fingerprint() == whole.model.fingerprint()
    for draws in (resumed, stored):
        np.testing.assert_array_equal(draws.states, whole.states, strict=True)
        np.testing.assert_array_equal(draws.mean(), whole.mean())
    assert dmt.sample(stored.model, init=stored.final_state, n_draws=1, warmup=0, **QUIET).n_draws


ONE = np.ones((1, 1)), [0], [0]


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda: dmt.RBM(*ONE, visible="gaussian", hidden="gaussian"), "grows without bound"),
        (lambda: dmt.RBM([[-1.1]], [0], [0], visible="gaussian", hidden="relu"), "without bound"),
        (lambda: dmt.RBM(*ONE, hidden_precision=[1]), "binary units have no hidden_precision"),
        (lambda: dmt.RBM(*ONE, hidden="relu", hidden_precision=[0]), "values of 0 or less"),
        (lambda: dmt.RBM(*ONE, visible="relu"), "visible='relu' is not known"),
        (lambda: dmt.sample(dmt.RBM(*ONE), temperature=0), "temperature"),
        (lambda: dmt.sample(dmt.RBM(*ONE), clamp_hidden={1: 1}), "a unit in clamp_hidden"),
        (lambda: dmt.sample(dmt.RBM(*ONE), clamp_hidden={0: 0.5}), "cannot take"),
        (lambda: dmt.sample(dmt.RBM(*ONE, hidden="relu"), clamp_hidden={0: -1}), "below 0"),
        (lambda: dmt.sample(dmt.Ising(np.zeros((2, 2))), temperature=2), "only to an RBM"),
        (lambda: dmt.exact_expectations(small_rbm("gaussian", "relu")), "a discrete layer"),
        (lambda: dmt.check_exact(small_rbm("gaussian", "binary")), "counts states"),
    ],
)
def test_what_cannot_be_done_is_a_clear_error(use, message):
    with pytest.raises(dmt.InputError, match=message):
        use()


def test_biases_may_be_rows_and_parameters_may_need_detaching():
    class Parameter:
        def detach(self):
            return self

        def cpu(self):
            return np.ones((1, 3), np.float32)

    model = dmt.RBM(np.ones((2, 3)), np.zeros((1, 2)), Parameter())
    assert (model.visible_bias.shape, model.hidden_bias.tolist()) == ((2,), [1, 1, 1])
