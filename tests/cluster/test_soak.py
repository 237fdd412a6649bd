import pytest

from cluster import soak, soak_driver
from tests import oracles


@pytest.mark.ray
@pytest.mark.usefixtures("namespaces")
@pytest.mark.slow
def test_training_outlives_a_killed_node_and_takes_up_its_replacement():
    run, _ = soak.soak(["node killed"], seed=0)
    assert oracles.same_run(run, soak_driver.undisturbed(run.metrics.num_rows))
