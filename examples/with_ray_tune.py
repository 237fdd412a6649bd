"""Search for a learning rate with Ray Tune. Each trial trains on the CPUs that Tune gives it.

Usage: python examples/with_ray_tune.py ROWS [--epochs N]

It needs `pip install "ray[tune]"`, and a Ray that is running: see docs/cluster-setup.md.
"""

import argparse
import tempfile

import ray
from ray import tune

import distributed_mt as dmt


def trial(config: dict, data: dmt.Data, epochs: int) -> None:
    cut, scores = len(data) * 4 // 5, []

    def report(epoch: dmt.Epoch) -> None:
        scores.append(epoch.metrics.validation_likelihood)
        tune.report({"likelihood": max(scores)})  # that of the epoch that is kept

    # On the trajectory, a model of any size has a likelihood after each epoch.
    dmt.train(
        data[:cut], validation=data[cut:], keep_best=True, tempering="trajectory", epochs=epochs,
        callback=report, cluster="auto", progress=False, **config,
    )  # fmt: skip


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", help="in random order, since the last fifth is held out")
    parser.add_argument("--epochs", type=int, default=20)
    arguments = parser.parse_args()
    ray.init(address="auto")
    bound = tune.with_parameters(trial, data=dmt.read_data(arguments.rows), epochs=arguments.epochs)
    with tempfile.TemporaryDirectory() as folder:
        results = tune.Tuner(
            tune.with_resources(bound, tune.PlacementGroupFactory([{"CPU": 1}] * 2)),
            param_space={"n_hidden": 16, "learning_rate": tune.grid_search([0.05, 0.2])},
            run_config=tune.RunConfig(storage_path=folder, verbose=0),
        ).fit()
        best = results.get_best_result("likelihood", "max")
    print(f"Best: {best.config}, with a held-out likelihood of {best.metrics['likelihood']:.2f}")


if __name__ == "__main__":
    main()
