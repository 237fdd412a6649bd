"""Block Gibbs sampling by other means, all in float32.

A rival takes a model, the chains' visible units and a number of sweeps. It returns a function
that moves its chains on by that many sweeps, and gives their visible units.
"""

import importlib.util
from collections.abc import Callable
from importlib.metadata import version

import numpy as np
from sklearn.neural_network import BernoulliRBM

import distributed_mt as dmt

Advance = Callable[[], np.ndarray]
Rival = Callable[[dmt.RBM, np.ndarray, int], Advance]


def with_sklearn(model: dmt.RBM, start: np.ndarray, n_sweeps: int) -> Advance:
    """`BernoulliRBM.gibbs`."""
    rival = BernoulliRBM(model.n_hidden, random_state=0)
    rival.components_ = np.ascontiguousarray(model.weights.T, np.float32)
    rival.intercept_visible_ = model.visible_bias.astype(np.float32)
    rival.intercept_hidden_ = model.hidden_bias.astype(np.float32)
    visible = start.astype(np.float32)

    def advance() -> np.ndarray:
        for _ in range(n_sweeps):
            visible[:] = rival.gibbs(visible)  # booleans would be made float64
        return visible

    return advance


def with_numpy(model: dmt.RBM, start: np.ndarray, n_sweeps: int) -> Advance:
    """Careful NumPy: no allocation, no division and as few passes as will do."""
    rng = np.random.default_rng(0)
    visible, hidden = start.astype(np.float32), np.empty((len(start), model.n_hidden), np.float32)
    halves = [
        (
            source, layer, np.ascontiguousarray(-weights, np.float32), bias.astype(np.float32),
            np.empty_like(layer),
        )
        for source, layer, weights, bias in (
            (visible, hidden, model.weights, model.hidden_bias),
            (hidden, visible, model.weights.T, model.visible_bias),
        )
    ]  # fmt: skip

    def advance() -> np.ndarray:
        with np.errstate(over="ignore", invalid="ignore"):
            for _ in range(n_sweeps):
                for source, layer, negated, bias, work in halves:
                    np.matmul(source, negated, out=work)  # on if u (1 + exp(-field)) < 1
                    work -= bias
                    np.exp(work, out=work)
                    work += 1
                    work *= rng.random(dtype=np.float32, out=layer)
                    np.less(work, 1, out=layer)
        return visible

    return advance


def with_rbms(model: dmt.RBM, start: np.ndarray, n_sweeps: int) -> Advance:
    """The PyTorch library `rbms`: `BBRBM.sample_state`."""
    import torch
    from rbms.bernoulli_bernoulli.classes import BBRBM

    torch.set_num_threads(1)
    arrays = model.weights, model.visible_bias, model.hidden_bias, start
    *parameters, visible = (torch.tensor(array, dtype=torch.float32) for array in arrays)
    rival = BBRBM(*parameters)
    chains = rival.init_chains(len(start), start_v=visible)

    def advance() -> np.ndarray:
        chains.update(rival.sample_state(chains, n_sweeps))
        return chains["visible"].numpy()

    return advance


def with_thrml(model: dmt.RBM, start: np.ndarray, n_sweeps: int) -> Advance:
    """JAX's `thrml`: the RBM as an Ising model in two blocks, compiled and mapped over chains."""
    import equinox
    import jax
    import jax.numpy as jnp
    from thrml import Block, SamplingSchedule, SpinNode, sample_states
    from thrml.models import IsingEBM, IsingSamplingProgram

    visible, hidden = ([SpinNode() for _ in range(count)] for count in model.weights.shape)
    couplings = model.weights / 4  # a unit is (spin + 1) / 2
    biases = [model.visible_bias / 2 + couplings.sum(1), model.hidden_bias / 2 + couplings.sum(0)]
    ising = IsingEBM(
        visible + hidden, [(one, other) for one in visible for other in hidden],
        jnp.asarray(np.concatenate(biases)), jnp.asarray(couplings.ravel()), jnp.array(1.0),
    )  # fmt: skip
    blocks = [Block(hidden), Block(visible)]
    program = IsingSamplingProgram(ising, blocks, clamped_blocks=[])
    schedule = SamplingSchedule(n_warmup=n_sweeps, n_samples=1, steps_per_sample=1)

    @equinox.filter_jit
    def run(key: jax.Array, layers: list[jax.Array]) -> tuple[jax.Array, list[jax.Array]]:
        keys = jax.random.split(key, len(start) + 1)
        chain = jax.vmap(lambda k, state: sample_states(k, program, schedule, state, [], blocks))
        return keys[0], [samples[:, 0] for samples in chain(keys[1:], layers)]

    layers = [jnp.zeros((len(start), model.n_hidden), bool), jnp.asarray(start, bool)]
    key = jax.random.key(0)

    def advance() -> np.ndarray:
        nonlocal key, layers
        key, layers = run(key, layers)
        return np.asarray(layers[1])

    return advance


def installed() -> dict[str, Rival]:
    """The rivals that can be imported here, by name."""
    rivals = {"scikit-learn": with_sklearn, "careful NumPy": with_numpy}
    for name, rival in (("rbms", with_rbms), ("thrml", with_thrml)):
        if importlib.util.find_spec(name):
            rivals[f"{name} {version(name)}"] = rival
        else:
            print(f"{name} is not installed, and is left out")
    return rivals
