"""The paper's layout, one actor for each temperature, gives the same bits as a single thread."""

import numpy as np
from sklearn.datasets import load_digits

import distributed_mt as dmt

N_TEMPERATURES = 4
PLACES = {
    "1 thread": {"n_workers": 1},
    "2 threads": {"n_workers": 2},
    f"{N_TEMPERATURES} actors": {"cluster": "local", "n_workers": N_TEMPERATURES},
}


def main() -> None:
    data = load_digits().data / 16
    ladder = {"n_chains": 100, "n_temperatures": N_TEMPERATURES, "seed": 7, "progress": False}
    results = []
    for name, place in PLACES.items():
        model = dmt.train(data, n_hidden=16, epochs=5, **ladder, **place).model
        states = dmt.sample(model, n_draws=50, warmup=20, **ladder, **place).states
        print(f"{name:<10} model {model.fingerprint()[:16]}, {states.sum()} units on in the draws")
        results.append((model.fingerprint(), states))
    first_model, first_states = results[0]
    if not all(m == first_model and np.array_equal(s, first_states) for m, s in results):
        raise SystemExit("The results differ.")
    print("All identical.")


if __name__ == "__main__":
    main()
