import numpy as np
import pytest

import distributed_mt as dmt

ALIGNMENT = ">wild/24-30 a note\nmkAC-DwE\n>second\n..ACED.E\n>=third<b>\n..CCE-.A\n"


@pytest.fixture
def alignment(tmp_path):
    path = tmp_path / "family.a2m"
    path.write_text(ALIGNMENT)
    return path


@pytest.fixture
def family(alignment):
    """A model of five sites, which are the residues 26, 27, a gap, 28 and 30."""
    data, rng = dmt.read_data(alignment), np.random.default_rng(3)
    shape = (data.n_units, len(data.alphabet))
    return dmt.RBM(
        0.5 * rng.normal(size=(*shape, 3)), rng.normal(size=shape), rng.normal(size=3),
        alphabet=data.alphabet, hidden="drelu", focus=data.focus,
    )  # fmt: skip
