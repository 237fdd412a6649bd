import numpy as np
import pytest

import distributed_mt as dmt
from cluster.local_cluster import why_unavailable

from .running import SETTINGS


@pytest.fixture(scope="session")
def namespaces():
    if reason := why_unavailable():
        pytest.skip(reason)


@pytest.fixture(scope="session")
def data_file(tmp_path_factory):
    file = tmp_path_factory.mktemp("data") / "rows.npy"
    np.save(file, np.random.default_rng(0).random((200, 12)))
    return file


@pytest.fixture(scope="session")
def fingerprint(data_file):
    """That of the model trained in this process."""
    return dmt.train(data_file, **SETTINGS, progress=False).model.fingerprint()
