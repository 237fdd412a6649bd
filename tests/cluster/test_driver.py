import pytest

import distributed_mt as dmt
from cluster.driver import train_or_resume

from .running import SETTINGS


def press_ctrl_c(epoch):
    raise KeyboardInterrupt


@pytest.mark.parametrize("scheme", ["", "file://"])
def test_a_restarted_job_goes_on_to_the_same_bits(data_file, fingerprint, tmp_path, scheme):
    data, out = str(data_file), f"{scheme}{tmp_path}/run"
    with pytest.raises(KeyboardInterrupt):
        train_or_resume(data, out, cluster=None, callback=press_ctrl_c, **SETTINGS)
    assert dmt.load(out).model.fingerprint() != fingerprint
    assert train_or_resume(data, out, cluster=None).model.fingerprint() == fingerprint
