import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture(autouse=True, scope="package")
def one_thread():
    """On a busy machine, BLAS threads that wait for one another slow small fits badly."""
    with threadpool_limits(1):
        yield
