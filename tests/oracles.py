"""Slow, obvious twins of the fast code, in plain NumPy, and the small models that tests share."""

import itertools

import numpy as np
from scipy import stats
from scipy.special import expit, logsumexp

import distributed_mt as dmt


def random_rbm(n_visible, n_hidden, seed=0, scale=1.0, **extras):
    rng = np.random.default_rng(seed)
    return dmt.RBM(
        scale * rng.normal(size=(n_visible, n_hidden)),
        scale * rng.normal(size=n_visible),
        scale * rng.normal(size=n_hidden),
        **extras,
    )


def two_mode_rbm():
    """All on or all off, at about 3 to 1, with a barrier that Gibbs sampling does not cross."""
    weights = np.full((12, 4), 3.0) + np.random.default_rng(1).normal(0, 0.2, (12, 4))
    return dmt.RBM(weights, -weights.sum(axis=1) / 2 + 0.09, -weights.sum(axis=0) / 2)


def prototype_rows(n_rows=120, n_units=20, seed=0):
    """Noisy copies of three patterns."""
    rng = np.random.default_rng(seed)
    patterns = np.random.default_rng(99).random((3, n_units)) < 0.5
    return patterns[rng.integers(3, size=n_rows)] ^ (rng.random((n_rows, n_units)) < 0.05)


def patterns(n_units):
    """Every state, with unit 0 varying fastest."""
    return np.array(list(itertools.product([0.0, 1.0], repeat=n_units)))[:, ::-1]


def state_numbers(states):
    """The row of `patterns` that each state is."""
    return np.asarray(states, np.int64) @ 2 ** np.arange(np.shape(states)[-1])


def energy(model, visible, hidden):
    couplings = ((visible @ model.weights) * hidden).sum(axis=-1)
    return -couplings - visible @ model.visible_bias - hidden @ model.hidden_bias


def joint_states(model):
    """Every (visible, hidden) pair, with the visible units varying fastest."""
    return np.split(patterns(model.n_visible + model.n_hidden), [model.n_visible], axis=1)


def log_partition(model):
    return logsumexp(-energy(model, *joint_states(model)))


def tempered(model, beta=1.0, reference=None):
    """p_β ∝ p_ref^(1 - β) p^β over `joint_states`."""
    visible, hidden = joint_states(model)
    logs = -beta * energy(model, visible, hidden)
    if reference is not None:
        logs += (1 - beta) * (visible @ reference.visible + hidden @ reference.hidden)
    return np.exp(logs - logsumexp(logs))


def expectations(model):
    """E[v], E[h] and E[v ⊗ h]."""
    (visible, hidden), p = joint_states(model), tempered(model)
    return p @ visible, p @ hidden, (p[:, None] * visible).T @ hidden


def statistics(model, visible, weights):
    """Weighted sums of v ⊗ p(h | v), v and p(h | v)."""
    hidden = expit(visible @ model.weights + model.hidden_bias)
    return (weights[:, None] * visible).T @ hidden, weights @ visible, weights @ hidden


def fits(numbers, probabilities):
    """Whether independent draws pass a χ² test that the truth fails once in 10,000 times."""
    counts = np.bincount(np.ravel(numbers), minlength=len(probabilities))
    expected = probabilities * counts.sum()
    rare = expected < 5
    if rare.any():
        counts, expected = (np.append(x[~rare], x[rare].sum()) for x in (counts, expected))
    return stats.chisquare(counts, expected).pvalue > 1e-4


def philox(counter, key):
    """Philox4x32-10 on Python integers."""
    (c0, c1, c2, c3), (k0, k1), low = counter, key, 0xFFFFFFFF
    for _ in range(10):
        first, second = c0 * 0xD2511F53, c2 * 0xCD9E8D57
        c0, c1, c2, c3 = (
            (second >> 32) ^ c1 ^ k0,
            second & low,
            (first >> 32) ^ c3 ^ k1,
            first & low,
        )
        k0, k1 = (k0 + 0x9E3779B9) & low, (k1 + 0xBB67AE85) & low
    return c0, c1, c2, c3


def random_words(seed, purpose, tick, ladder, temperature, n_blocks):
    """32-bit words in the order that the kernels use them, 32 to a block."""
    words = []
    for block in range(n_blocks):
        counters = [
            (purpose << 24 | position, ladder, tick % 2**32, temperature << 16 | tick >> 32)
            for position in range(8 * block, 8 * block + 8)
        ]
        outputs = np.array([philox(c, (seed % 2**32, seed >> 32)) for c in counters], np.uint32)
        words += [*outputs[:, :2].ravel(), *outputs[:, 2:].ravel()]
    return np.array(words, np.uint32)


def same_run(first, second):
    """Whether two training runs agree in every bit that does not measure time."""
    metrics = [run.metrics.drop_columns("seconds") for run in (first, second)]
    return (
        first.model.fingerprint() == second.model.fingerprint()
        and metrics[0].equals(metrics[1])
        and first.diagnostics.to_json() == second.diagnostics.to_json()
    )


def _roots(states):
    return np.sqrt(np.abs(states.sum(axis=1)))


def same_draws(first, second):
    """Whether two sampling runs agree in every bit that does not measure time."""
    names = {
        "none": [],
        "cold": ["states", "energies"],
        "all": ["all_states", "all_energies", "weights"],
    }
    return (
        all(
            np.array_equal(getattr(first, n), getattr(second, n))
            for n in names[first.settings.keep]
        )
        and (
            first.settings.keep != "all"
            or np.array_equal(first.expectation(_roots), second.expectation(_roots))
        )
        and np.array_equal(first.mean(), second.mean())
        and np.array_equal(first.standard_error(), second.standard_error(), equal_nan=True)
        and (first.settings.betas, str(first.log_partition))
        == (second.settings.betas, str(second.log_partition))
        and np.array_equal(first.final_state.packed, second.final_state.packed)
        and first.diagnostics.to_json() == second.diagnostics.to_json()
    )


def random_potts(n_units, n_states, n_hidden, seed=0, scale=1.0, **extras):
    rng = np.random.default_rng(seed)
    shapes = (n_units, n_states, n_hidden), (n_units, n_states), n_hidden
    return dmt.RBM(*(scale * rng.normal(size=shape) for shape in shapes), **extras)


def random_ising(n_spins, seed=0, scale=0.5, **extras):
    rng = np.random.default_rng(seed)
    upper = np.triu(scale * rng.normal(size=(n_spins, n_spins)))
    return dmt.Ising(upper + upper.T, scale * rng.normal(size=n_spins), **extras)


SMALL_MODELS = {
    "binary": lambda: random_rbm(5, 3),
    "spin": lambda: random_rbm(5, 3, scale=0.6, visible="spin"),
    "categorical": lambda: random_potts(4, 3, 3, alphabet="ACG"),
    "ising": lambda: random_ising(6),
}


def inputs(model, states):
    """The vector that a state puts into the energy: itself, or its one-hot form."""
    if model.coding.alphabet is None:
        return np.asarray(states, float)
    return np.eye(len(model.alphabet))[states].reshape(len(states), -1)


def log_weights(model, states):
    """log p + log Z for states of any built-in model, straight from its definition."""
    v = inputs(model, states)
    if isinstance(model, dmt.Ising):
        return ((v @ model.couplings) * v).sum(axis=1) / 2 + v @ model.fields
    fields = v @ model.weights.reshape(-1, model.n_hidden) + model.hidden_bias
    hidden = patterns(model.n_hidden)
    return v @ model.visible_bias.ravel() + logsumexp(fields @ hidden.T, axis=1)


def enumerated(model, clamp=None):
    """Every state that agrees with a mapping of clamped units, their probabilities, and log Z."""
    clamp, values = clamp or {}, model.coding.values
    choices = [[clamp[unit]] if unit in clamp else values for unit in range(model.n_visible)]
    states = np.array(list(itertools.product(*choices)))
    logs = log_weights(model, states)
    return states, np.exp(logs - logsumexp(logs)), logsumexp(logs)


def follows(draws, states, probabilities):
    """Whether independent draws are all among `states`, and pass `fits`."""
    number = {state.tobytes(): n for n, state in enumerate(states.astype(np.int8))}
    numbers = [number.get(draw.tobytes()) for draw in np.ascontiguousarray(draws, np.int8)]
    return None not in numbers and fits(numbers, probabilities)


def planted_rbm(n_units, masses, sharpness, seed=0):
    """A mode for each of `masses`, far from the others, with its visible logits ± `sharpness`."""
    weights = np.random.default_rng(seed).choice([-1, 1], (n_units, len(masses))) * sharpness
    # A hidden unit for each, with a bias that makes both none of them and two of them far lighter.
    alone = np.logaddexp(0, weights).sum(axis=0)
    return dmt.RBM(weights, np.zeros(n_units), np.log(masses) - alone + n_units * (np.log(2) + 0.2))
