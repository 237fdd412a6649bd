"""Other libraries' files. rbms wrote its own; Julia's are written here, by its source."""

import json
import sys
from itertools import product
from pathlib import Path

import h5py
import numpy as np
import pytest
from scipy.special import logsumexp

import distributed_mt as dmt

FIXTURES = Path(__file__).parents[1] / "fixtures" / "rbms"


def written(path, **data_sets):
    with h5py.File(path, "w") as file:
        for name, values in data_sets.items():
            file[name] = values
    return path


@pytest.mark.parametrize(("name", "visible"), [("bernoulli", "binary"), ("potts", "categorical")])
def test_a_model_of_rbms_has_the_free_energies_that_rbms_gave_its_last_update(name, visible):
    theirs = json.loads((FIXTURES / "free_energies.json").read_text())[name]
    model = dmt.load(FIXTURES / f"{name}.h5")
    assert model.visible == visible
    np.testing.assert_allclose(
        model.free_energy(theirs["rows"]), theirs["free_energies"], atol=1e-5
    )
    scores = dmt.analysis.score(FIXTURES / f"{name}.h5", theirs["rows"])["score"]
    np.testing.assert_allclose(scores, -model.free_energy(theirs["rows"]))


@pytest.mark.parametrize("axes", [(0, 1, 2), (1, 0, 2)])
def test_an_untyped_file_of_rbms_has_its_states_on_the_shorter_axis(tmp_path, axes):
    weights = np.arange(30.0).reshape(5, 3, 2)
    stored = weights.transpose(axes)
    arrays = {"weight_matrix": stored, "vbias": stored[..., 0], "hbias": np.zeros(2)}
    model = dmt.load(written(tmp_path / "m", **{f"update_7/{k}": x for k, x in arrays.items()}))
    assert model.weights.tolist() == weights.tolist()
    assert model.visible_bias.tolist() == weights[..., 0].tolist()


@pytest.mark.filterwarnings("ignore::distributed_mt.ReliabilityWarning")
def test_a_published_model_of_a_chain_samples_with_its_neighbours_correlated(shared_data):
    path = shared_data / "models" / "rbms_blume_250.h5"
    draws = dmt.sample(path, method="gibbs", n_chains=64, n_draws=50, warmup=50, progress=False)
    assert draws.model.weights.shape == (51, 3, 250)
    correlations = np.corrcoef(draws.states.reshape(-1, 51).T)
    assert np.diag(correlations, 1).mean() > 0.015 > abs(np.diag(correlations, 10).mean())


def julia_energy(kind, par, x):
    """A unit's own energy at the values `x`."""
    if kind in ("Binary", "Spin", "Potts"):
        return -par[0] * x
    if kind in ("Gaussian", "ReLU"):
        return abs(par[1]) * x**2 / 2 - par[0] * x
    if kind == "dReLU":
        sides = (julia_energy("ReLU", par[k::2], x) for k in (0, 1))
        return np.where(x >= 0, *sides)
    theta, gamma, delta, xi = np.insert(par, 1, 1) if kind == "nsReLU" else par
    factor = 1 / (1 + np.sign(x) * xi)
    if kind != "pReLU":
        factor = (1 + abs(xi)) / (1 + np.maximum(2 * np.sign(x) * xi, 0))
    return factor * (abs(gamma) * x**2 / 2 - delta * abs(x)) - theta * x


@pytest.mark.parametrize(
    ("rbm_type", "visible", "hidden", "n_parameters"),
    [
        ("RBM", "Binary", "Binary", 1),
        ("RBM", "Spin", "Gaussian", 2),
        ("RBM", "Potts", "dReLU", 4),
        ("CenteredRBM", "Binary", "ReLU", 2),
        ("CenteredRBM", "Potts", "pReLU", 4),
        ("StandardizedRBM", "Potts", "xReLU", 4),
        ("StandardizedRBM", "Spin", "nsReLU", 3),
        ("StandardizedRBM", "Gaussian", "Spin", 1),
    ],
)
def test_a_model_from_julia_has_the_distribution_of_its_energy(
    tmp_path, rbm_type, visible, hidden, n_parameters
):
    rng, size = np.random.default_rng(0), (3, 2) if visible == "Potts" else (2,)

    def signed(*shape):
        return rng.uniform(0.5, 0.9, shape) * rng.choice([-1, 1], shape)

    arrays = {
        "weights": signed(*size, 3),
        "visible_par": signed(1 + (visible == "Gaussian"), *size),
        "hidden_par": signed(n_parameters, 3),
    }
    if rbm_type != "RBM":
        arrays |= {"offset_v": signed(*size), "offset_h": signed(3)}
    if rbm_type == "StandardizedRBM":
        arrays |= {"scale_v": 1 + rng.random(size), "scale_h": 1 + rng.random(3)}
    path = written(
        tmp_path / "julia.h5", rbm_hdf5_file_format_version="1.0.0", rbm_type=rbm_type,
        visible_type=visible, hidden_type=hidden, **{name: x.T for name, x in arrays.items()},
    )  # fmt: skip

    values = {"Binary": (0, 1), "Spin": (-1, 1), "Potts": (0, 1, 2)}
    line = np.arange(-40 + 0.001, 40, 0.002)
    h = np.array(values.get(hidden, line[line > 0] if hidden == "ReLU" else line))
    rows, energies = list(product(values.get(visible, (-0.5, 2.0)), repeat=2)), []
    scaled_h = (h[:, None] - arrays.get("offset_h", 0)) / arrays.get("scale_h", np.ones(3))
    own_h = np.array([julia_energy(hidden, par, h) for par in arrays["hidden_par"].T]).T
    for row in rows:
        v = np.eye(3)[list(row)].T if visible == "Potts" else np.array(row)
        scaled_v = (v - arrays.get("offset_v", 0)) / arrays.get("scale_v", 1)
        inputs = np.tensordot(scaled_v, arrays["weights"], len(size))
        own = julia_energy(visible, arrays["visible_par"], v).sum()
        energies.append(own - logsumexp(inputs * scaled_h - own_h, axis=0).sum())
    assert np.ptp(dmt.load(path).free_energy(rows) - energies) < 1e-5


@pytest.mark.parametrize(
    ("data_sets", "message"),
    [
        ({"samples": [1]}, "not a model of rbms"),
        ({"model_type": "IIRBM", "update_1/vbias": [1]}, "'IIRBM' models cannot be opened"),
        ({"update_1/vbias": [1]}, "damaged .it lacks weight_matrix"),
        ({"rbm_type": "RBM", "visible_type": "Potts", "hidden_type": "Potts"}, "no counterpart"),
        ({"rbm_type": "RBM", "rbm_hdf5_file_format_version": "2.0.0"}, "only version 1"),
    ],
)
def test_other_files_are_refused_by_name(tmp_path, data_sets, message):
    with pytest.raises(dmt.InputError, match=f"other.h5.*{message}"):
        dmt.load(written(tmp_path / "other.h5", **data_sets))


def test_a_file_that_is_cut_short_is_refused(tmp_path):
    (tmp_path / "cut.h5").write_bytes((FIXTURES / "potts.h5").read_bytes()[:3000])
    with pytest.raises(dmt.InputError, match="damaged"):
        dmt.load(tmp_path / "cut.h5")


def test_without_h5py_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "h5py", None)
    with pytest.raises(dmt.InputError, match=r"distributed-mt\[hdf5\]"):
        dmt.load(FIXTURES / "potts.h5")
