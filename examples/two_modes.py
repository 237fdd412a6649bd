"""Where tempering matters: a model with two distant modes, which Gibbs sampling never leaves."""

import numpy as np

import distributed_mt as dmt


def main() -> None:
    # All units on or all off. The small extra bias makes "on" the heavier mode.
    weights = np.full((30, 6), 2.0)
    model = dmt.RBM(weights, -weights.sum(axis=1) / 2 + 0.04, -weights.sum(axis=0) / 2)
    print(f"{'exact':<6} {dmt.exact_expectations(model).visible.mean():.3f}")
    for method in ("gibbs", "pt", "mt", "mtw"):
        draws = dmt.sample(
            model, method=method, n_chains=100, n_draws=5000, init=np.zeros(30), progress=False
        )
        print(f"{method:<6} {draws.mean().mean():.3f}   {draws.diagnostics.returns} returns")


if __name__ == "__main__":
    main()
